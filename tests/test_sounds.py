"""Ordinary sound files give the same answer as clean ones."""

import io

import numpy as np
import own
import pytest
import soundfile
import soxr

import ciir

FORMS = {
    "stereo.wav": lambda wave: (np.stack([wave, wave / 2], axis=1), 8000),
    "44100.wav": lambda wave: (soxr.resample(wave, 8000, 44100), 44100),
    "48000.WAV": lambda wave: (soxr.resample(wave, 8000, 48000), 48000, "PCM_24"),
    "a.flac": lambda wave: (wave, 8000),
    "a.mp3": lambda wave: (soxr.resample(wave, 8000, 44100), 44100),
    "quiet.wav": lambda wave: (wave / 15, 8000),
    "padded.wav": lambda wave: (np.pad(wave, 8000), 8000),
}


@pytest.fixture(scope="module")
def spoken(shipped):
    """The ten digits, as the space itself says them."""
    audio = shipped.member("fsdd").modality
    outputs = shipped.sample(np.arange(10), "fsdd", 10, diversity=0)
    return [soundfile.read(io.BytesIO(audio.files(output)[".wav"]))[0] for output in outputs]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reaches_the_right_address(name, shipped, spoken, tmp_path):
    paths = [tmp_path / f"{digit}-{name}" for digit in range(10)]
    for path, wave in zip(paths, spoken, strict=True):
        soundfile.write(path, *FORMS[name](wave))
    assert shipped.route(paths, "fsdd").address.tolist() == list(range(10))


def test_silence_is_unfamiliar(shipped, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(8000), 8000)
    assert not shipped.route([tmp_path / "a.wav"], "fsdd").familiar


def test_defaults_keep_the_band_and_the_loudness_and_outputs_can_be_played(tmp_path):
    soundfile.write(tmp_path / "a.wav", own.tone(15000, 2, 44100), 44100)
    audio = ciir.Audio.suiting([tmp_path / "a.wav"], None)
    loud, quiet = (audio.spectrogram(own.tone(15000, 2, 44100, level)) / 255 for level in (0.3, 0.03))
    assert loud.max() - quiet.max() == pytest.approx(20 / audio.floor_db, abs=0.01)
    wave, rate = soundfile.read(io.BytesIO(audio.files(loud)[".wav"]))
    assert len(wave) / rate == pytest.approx(2, abs=0.01)
    assert np.abs(np.fft.rfft(wave)).argmax() * rate / len(wave) == pytest.approx(15000, rel=0.08)
    assert wave.std() == pytest.approx(0.3 / 2**0.5, rel=0.4)


@pytest.mark.parametrize(
    ("wave", "cause"),
    [(np.zeros(61_000), "limit of 60 seconds"), (np.zeros(0), "no sound"), ([np.nan], "NaN")],
)
def test_bad_clips_are_named(wave, cause, tmp_path):
    soundfile.write(tmp_path / "a.wav", wave, 1000, "FLOAT")
    with pytest.raises(ciir.CiirError, match=f"a.wav.*{cause}"):
        ciir.Audio().read(tmp_path / "a.wav")


def test_a_waveform_is_not_taken_for_a_spectrogram():
    with pytest.raises(ciir.CiirError, match="pass sound as file paths"):
        ciir.Audio().prepare(np.zeros((1, 8000)))
