"""The audio modality: clips as log-mel spectrograms."""

from __future__ import annotations

import functools
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import numpy as np

from ciir import losses, metrics
from ciir.data.arrays import ValueRange, as_grids, as_numbers, to_uint8, wrong_shape
from ciir.data.augment import Augmentation
from ciir.data.image import clip_to_unit, encode_png
from ciir.data.synthesis import griffin_lim, spectrum
from ciir.errors import CiirError

MAX_SECONDS = 60
ALONG_TIME = Augmentation(shift_x=0.08)


@dataclass(frozen=True)
class Audio:
    """Clips, centred in a window of `frames`. Row 0 is the lowest band."""

    sample_rate: int = 8000
    mels: int = 36
    frames: int = 36
    window: int = 320
    hop: int = 144
    floor_db: float = 90.0  # this far below full scale, or below a normalized clip's own peak, is 0
    silence: float = 0.02  # ends below this share of the peak are trimmed from a normalized or overlong clip
    augmentation: Augmentation = ALONG_TIME
    normalize: bool = False  # loudness is divided out

    kind: ClassVar[str] = "audio"
    suffixes: ClassVar[tuple[str, ...]] = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aif", ".aiff")
    similarity_name: ClassVar[str] = "SSIM"
    error = staticmethod(losses.pixel_error)
    similarity = staticmethod(metrics.ssim)
    finish = staticmethod(clip_to_unit)

    @classmethod
    def suiting(cls, paths: Sequence[Path], size: int | None) -> Audio:
        """With the files' whole band, and long enough for 99% of them."""
        rate, seconds = 0, []
        for path in paths:
            with _opened(path, str(path)) as sound:
                rate = max(rate, sound.samplerate)
                seconds.append(sound.frames / sound.samplerate)
        mels, frames = size or (36 if rate <= 8000 else 48), size or 36
        hop = math.ceil(np.quantile(seconds, 0.99) * rate / (frames + 1))
        # A millisecond for each band leaves none of them without a frequency.
        return cls(rate, mels, frames, window=max(2 * hop, mels * rate // 1000), hop=hop)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mels, self.frames, 1

    @property
    def keeps_level(self) -> bool:
        return not self.normalize

    @functools.cached_property
    def mel_filters(self) -> np.ndarray:
        from librosa.filters import mel  # slow to import, and only needed for clips

        return mel(sr=self.sample_rate, n_fft=self.window, n_mels=self.mels)

    @property
    def _full_scale(self) -> float:
        return (self.window / 4) ** 2 * float(self.mel_filters.max())

    def read(self, path: Path) -> np.ndarray:
        return self.spectrogram(self.waveform(path, str(path)))

    def prepare(self, samples: Any, value_range: ValueRange = None) -> np.ndarray:
        x = as_numbers(samples)
        if x.shape[1:] not in (self.shape, self.shape[:2]):
            shape = wrong_shape(x, ", ".join(map(str, self.shape)))
            raise CiirError(f"{shape} An array is a spectrogram: pass sound as file paths.")
        return as_grids(x, value_range)

    def present(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def display(self, samples: np.ndarray) -> np.ndarray:
        return samples[:, ::-1]

    def files(self, output: np.ndarray) -> dict[str, bytes]:
        import soundfile

        soundfile.write(file := io.BytesIO(), self.sound(output), self.sample_rate, format="WAV")
        return {".png": encode_png(output[::-1]), ".wav": file.getvalue()}

    def waveform(self, file: Path | BinaryIO, name: str) -> np.ndarray:
        """A sound file's samples, in mono at this modality's rate."""
        import soxr

        with _opened(file, name) as sound:
            wave, rate = sound.read(dtype="float32", always_2d=True).mean(axis=1), sound.samplerate
        if not np.isfinite(wave).all():
            raise CiirError(f"{name} holds NaN or infinity. Save it anew, or remove it.")
        return wave if rate == self.sample_rate else soxr.resample(wave, rate, self.sample_rate)

    def spectrogram(self, wave: np.ndarray) -> np.ndarray:
        """The uint8 log-mel spectrogram of a clip, with the values of `librosa.feature.melspectrogram`."""
        if not wave.any():
            return np.zeros(self.shape, np.uint8)
        power = np.abs(spectrum(self.centred(wave), self.window, self.hop)) ** 2
        mel = self.mel_filters @ power.T + 1e-30  # keeps the logarithm of digital silence finite
        decibels = 10 * np.log10(mel / (mel.max() if self.normalize else self._full_scale))
        return to_uint8(np.clip(1 + decibels / self.floor_db, 0, 1))[..., None]

    def sound(self, output: np.ndarray) -> np.ndarray:
        """A waveform for a spectrogram in [0, 1]. The bands hold no pitch, so speech comes out whispered."""
        filters, levels = self.mel_filters, output[..., 0].astype(float)
        mel = self._full_scale * (10 ** (levels * self.floor_db / 10) - 1) / 10 ** (self.floor_db / 10)
        power = (mel.T / filters.sum(axis=1)) @ (filters / (filters.sum(axis=0) + 1e-20))
        wave = griffin_lim(np.sqrt(power), self.window, self.hop)
        return wave / max(np.abs(wave).max() / 0.9, 1e-3 if self.normalize else 1)

    def centred(self, wave: np.ndarray) -> np.ndarray:
        """The clip, padded around its middle or cut around its loudest part."""
        length = self.window + self.hop * (self.frames - 1)
        if self.normalize or len(wave) > length:
            loud = np.flatnonzero(np.abs(wave) >= self.silence * np.abs(wave).max())
            wave = wave[loud[0] : loud[-1] + 1]
        if (missing := length - len(wave)) >= 0:
            return np.pad(wave, (missing // 2, missing - missing // 2))
        energy = np.cumsum(np.square(wave, dtype=np.float64))
        start = int(np.argmax(energy[length:] - energy[:-length]))
        return wave[start : start + length]


@contextmanager
def _opened(file: Path | BinaryIO, name: str) -> Iterator[Any]:
    import soundfile

    try:
        with soundfile.SoundFile(file) as sound:
            if sound.frames > MAX_SECONDS * sound.samplerate:
                raise CiirError(
                    f"{name} is longer than the limit of {MAX_SECONDS} seconds. Cut it into clips."
                )
            if not sound.frames:
                raise CiirError(f"{name} holds no sound. Remove it.")
            yield sound
    except soundfile.SoundFileError as error:
        cause = str(error).rpartition(": ")[2].rstrip(".")
        raise CiirError(f"Cannot read {name} as sound: {cause}. Save it as WAV, or remove it.") from error


def perturbed(wave: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A clip played up to 12% faster or slower, with its treble tilted and faint noise added."""
    positions = np.arange(0, len(wave) - 1, np.exp(rng.uniform(-0.12, 0.12)))
    wave = np.interp(positions, np.arange(len(wave)), wave)
    wave = wave + rng.uniform(-0.4, 0.4) * np.roll(wave, 1)
    return wave + rng.normal(0, rng.uniform(0, 0.003) * np.abs(wave).max(), len(wave))
