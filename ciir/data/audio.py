"""The audio modality: clips as log-mel spectrograms."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, ClassVar

import numpy as np

from ciir import losses, metrics
from ciir.data.arrays import to_uint8
from ciir.data.augment import Augmentation
from ciir.data.image import clip_to_unit, encode_png
from ciir.errors import CiirError

MAX_SECONDS = 60
ALONG_TIME = Augmentation(zoom=0.05, shift_x=0.08, gamma=0.3)


@dataclass(frozen=True)
class Audio:
    """Clips, trimmed of silence and centred in a window of `frames`. Row 0 is the lowest band."""

    sample_rate: int = 8000
    mels: int = 36
    frames: int = 36
    window: int = 320
    hop: int = 144
    floor_db: float = 60.0  # this far below the clip's own peak is 0
    silence: float = 0.02  # ends below this share of the peak amplitude are trimmed
    augmentation: Augmentation = ALONG_TIME

    kind: ClassVar[str] = "audio"
    suffixes: ClassVar[tuple[str, ...]] = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aif", ".aiff")
    error = staticmethod(losses.pixel_error)
    similarity = staticmethod(metrics.ssim)
    finish = staticmethod(clip_to_unit)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mels, self.frames, 1

    @functools.cached_property
    def mel_filters(self) -> np.ndarray:
        from librosa.filters import mel  # slow to import, and only needed for clips

        return mel(sr=self.sample_rate, n_fft=self.window, n_mels=self.mels)

    def read(self, path: Path) -> np.ndarray:
        return self.spectrogram(self.waveform(path, str(path)))

    def files(self, output: np.ndarray) -> dict[str, bytes]:
        return {".png": encode_png(output[::-1])}

    def waveform(self, file: Path | BinaryIO, name: str) -> np.ndarray:
        """A sound file's samples, in mono at this modality's rate."""
        import soundfile
        import soxr

        try:
            with soundfile.SoundFile(file) as sound:
                if sound.frames > MAX_SECONDS * sound.samplerate:
                    raise CiirError(f"{name} is longer than the limit of {MAX_SECONDS} seconds.")
                wave, rate = sound.read(dtype="float32", always_2d=True).mean(axis=1), sound.samplerate
        except soundfile.SoundFileError as error:
            raise CiirError(f"Cannot read {name} as sound: {error}") from error
        if not wave.size or not np.isfinite(wave).all():
            raise CiirError(f"{name} holds no samples, or some that are not finite.")
        return wave if rate == self.sample_rate else soxr.resample(wave, rate, self.sample_rate)

    def spectrogram(self, wave: np.ndarray) -> np.ndarray:
        """The uint8 log-mel spectrogram of a clip, relative to its own peak.

        These are the values of `librosa.feature.melspectrogram`, whose first call compiles for 20 seconds.
        """
        if not wave.any():
            return np.zeros(self.shape, np.uint8)
        frames = np.lib.stride_tricks.sliding_window_view(self.centred(wave), self.window)[:: self.hop]
        power = np.abs(np.fft.rfft(frames * np.hanning(self.window + 1)[:-1])) ** 2
        mel = self.mel_filters @ power.T + 1e-30  # keeps the logarithm of digital silence finite
        decibels = 10 * np.log10(mel / mel.max())
        return to_uint8(np.clip(1 + decibels / self.floor_db, 0, 1))[..., None]

    def centred(self, wave: np.ndarray) -> np.ndarray:
        """The clip without its silent ends, padded around its middle or cut around its loudest part."""
        length = self.window + self.hop * (self.frames - 1)
        loud = np.flatnonzero(np.abs(wave) >= self.silence * np.abs(wave).max())
        wave = wave[loud[0] : loud[-1] + 1]
        if (missing := length - len(wave)) >= 0:
            return np.pad(wave, (missing // 2, missing - missing // 2))
        energy = np.cumsum(np.square(wave, dtype=np.float64))
        start = int(np.argmax(energy[length:] - energy[:-length]))
        return wave[start : start + length]


def perturbed(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A clip played up to 12% faster or slower, with its treble tilted and faint noise added."""
    positions = np.arange(0, len(wave) - 1, np.exp(rng.uniform(-0.12, 0.12)))
    wave = np.interp(positions, np.arange(len(wave)), wave)
    wave = wave + rng.uniform(-0.4, 0.4) * np.roll(wave, 1)
    return wave + rng.normal(0, rng.uniform(0, 0.003) * np.abs(wave).max(), len(wave))
