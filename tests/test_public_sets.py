import gzip
import itertools
import shutil

import librosa
import numpy as np
import pytest
import scipy.io

import ciir
from ciir.data.public import catalogue, readers
from ciir.recipes import DataSettings

SMALL = DataSettings(train=3, attached_train=3, validation=2)


def write_mnist(folder, seed=0):
    rng = np.random.default_rng(seed)
    (folder / "mnist").mkdir(exist_ok=True)
    arrays = [a for n in (80, 20) for a in (rng.integers(0, 256, (n, 28, 28)), np.arange(n) % 10)]
    for name, array in zip(catalogue.PUBLIC_SETS["mnist"].files, arrays, strict=True):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (folder / "mnist" / name).write_bytes(gzip.compress(header + array.astype(np.uint8).tobytes()))


def test_svhn_label_10_reaches_address_0(tmp_path):
    (tmp_path / "svhn").mkdir()
    for seed, name in enumerate(catalogue.PUBLIC_SETS["svhn"].files):
        stored = np.arange(80) % 10 + 1
        x = np.random.default_rng(seed).integers(0, 256, (32, 32, 3, 80), np.uint8)
        x[0, 0, 0] = stored
        scipy.io.savemat(tmp_path / "svhn" / name, {"X": x, "y": stored[:, None].astype(np.uint8)})
    for split in ciir.load_dataset("svhn", tmp_path, SMALL).splits.values():
        assert set(split.labels[split.x[:, 0, 0, 0] == 10]) == {0}
        assert set(split.labels[split.x[:, 0, 0, 0] == 3]) == {3}


def test_the_cache_serves_only_the_same_source_and_settings(tmp_path, monkeypatch):
    write_mnist(tmp_path)
    first = ciir.load_dataset("mnist", tmp_path, SMALL)
    with monkeypatch.context() as patch:
        patch.setattr(readers, "_read_idx", None)
        assert ciir.load_dataset("mnist", tmp_path, SMALL).train.digest() == first.train.digest()
    assert len(ciir.load_dataset("mnist", tmp_path, DataSettings(train=4, validation=2)).train) == 40
    write_mnist(tmp_path, seed=1)
    assert ciir.load_dataset("mnist", tmp_path, SMALL).train.digest() != first.train.digest()


@pytest.mark.parametrize("damage", [lambda content: content[:200], lambda _: b"<html>", lambda _: b""])
def test_a_damaged_file_is_named(tmp_path, damage):
    write_mnist(tmp_path)
    path = tmp_path / "mnist" / "train-images-idx3-ubyte.gz"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ciir.CiirError, match=r"Cannot read mnist .*train-images"):
        ciir.load_dataset("mnist", tmp_path, SMALL)


def test_swapped_files_are_refused(tmp_path):
    write_mnist(tmp_path)
    shutil.copy(tmp_path / "mnist/t10k-labels-idx1-ubyte.gz", tmp_path / "mnist/train-labels-idx1-ubyte.gz")
    with pytest.raises(ciir.CiirError, match="numbers of images and of labels differ"):
        ciir.load_dataset("mnist", tmp_path, SMALL)


def test_no_mel_filter_is_empty():
    assert (readers.SPOKEN_DIGITS.mel_filters.max(axis=1) > 0).all()


def test_spectrograms_are_librosas():
    audio = readers.SPOKEN_DIGITS
    wave = audio.centred(np.random.default_rng(0).normal(size=9000) * np.linspace(0, 1, 9000))
    frames = np.lib.stride_tricks.sliding_window_view(wave, audio.window)[:: audio.hop]
    power = np.abs(np.fft.rfft(frames * librosa.filters.get_window("hann", audio.window))) ** 2
    mel = librosa.filters.mel(sr=8000, n_fft=audio.window, n_mels=36) @ power.T
    expected = np.clip(1 + 10 * np.log10(mel / mel.max()) / audio.floor_db, 0, 1)
    assert expected.shape == (36, 36)
    np.testing.assert_allclose(audio.spectrogram(wave)[..., 0] / 255, expected, atol=0.003)


@pytest.mark.parametrize("name", catalogue.PUBLIC_SETS)
def test_real_splits_share_no_sample_or_source(real_data, name):
    for a, b in itertools.combinations(ciir.load_dataset(name, real_data).splits.values(), 2):
        assert not set(a.sources) & set(b.sources)
        assert not {x.tobytes() for x in a.x} & {x.tobytes() for x in b.x}


@pytest.mark.parametrize("name", ["mnist", "fashion_mnist", "fsdd", "sign_mnist"])
def test_every_address_has_500_training_samples(real_data, name):
    assert np.bincount(ciir.load_dataset(name, real_data).train.labels).tolist() == [500] * 10


def test_sign_mnist_validates_on_photos_that_it_never_trained_on(real_data):
    signs = ciir.load_dataset("sign_mnist", real_data)
    assert signs.classes == tuple("ABCDEFGHIK")
    for k in range(10):
        train, validation = (split.x[split.labels == k] for split in (signs.train, signs.validation))
        photos = readers.source_photos(np.concatenate([train, validation]))
        assert not set(photos[: len(train)]) & set(photos[len(train) :])


def test_only_fsdds_training_clips_are_augmented(real_data):
    splits = ciir.load_dataset("fsdd", real_data).splits
    counts = {name: (len(split), len(set(split.sources))) for name, split in splits.items()}
    assert counts == {
        "train": (5000, 1500),
        "validation": (300, 300),
        "judge": (900, 900),
        "test": (300, 300),
    }
