"""Each public set, from its upstream files to its four splits."""

import gzip
import io
import re
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import scipy.io
from scipy.sparse.csgraph import connected_components

from ciir.data.arrays import to_uint8
from ciir.data.audio import Audio, perturbed
from ciir.data.augment import Augmentation
from ciir.data.dataset import Dataset
from ciir.data.image import Image
from ciir.data.public import cifar100_classes
from ciir.data.splits import Split, cut, hold_out_groups, without_duplicates
from ciir.recipes import DataSettings

DIGITS = tuple("0123456789")
CLOTHES = (
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)
SIGNS = tuple("ABCDEFGHIK")
SIGN_LABELS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10)  # label 9 would be J, which is a movement
SIGN_TABLES = ("sign_mnist_train.csv", "sign_mnist_test.csv")
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

SPOKEN_DIGITS = Audio(
    floor_db=60.0, augmentation=Augmentation(zoom=0.05, shift_x=0.08, gamma=0.3), normalize=True
)
HANDWRITING = Augmentation(rotation=0.2, zoom=0.12, shear=0.15, shift_x=0.07, shift_y=0.07)
CATALOGUE = Augmentation(rotation=0.03, zoom=0.05, shift_x=0.03, shift_y=0.03, gamma=0.5)
HANDS = Augmentation(rotation=0.2, zoom=0.15, shear=0.1, shift_x=0.1, shift_y=0.1, gamma=0.8)
STREET = Augmentation(rotation=0.15, zoom=0.15, shear=0.2, shift_x=0.06, shift_y=0.08, gamma=0.8, invert=0.5)


def read_mnist(files: list[Path], settings: DataSettings) -> Dataset:
    return _read_idx_set(
        "mnist", Image(28, 28, 1, HANDWRITING, ink=True, keeps_level=False), DIGITS, files, settings
    )


def read_fashion_mnist(files: list[Path], settings: DataSettings) -> Dataset:
    return _read_idx_set(
        "fashion_mnist", Image(28, 28, 1, CATALOGUE, keeps_level=False), CLOTHES, files, settings
    )


def read_fsdd(files: list[Path], settings: DataSettings) -> Dataset:
    """Clips are split by take before any is augmented, and only training clips are."""
    audio, clips = SPOKEN_DIGITS, {}
    with tarfile.open(files[0], "r|gz") as archive:
        for member in archive:
            if match := re.search(r"recordings/(\d)_(\w+)_(\d+)\.wav$", member.name):
                wave = audio.waveform(io.BytesIO(_member_bytes(archive, member)), member.name)
                clips[int(match[1]), match[2], int(match[3])] = wave
    names = sorted(clips)
    waves, takes = [clips[name] for name in names], np.array([take for *_, take in names])
    pool = Split.of(np.stack([audio.spectrogram(wave) for wave in waves]), np.array([n[0] for n in names]))
    test, validation, judge, train = (pool[np.digitize(takes, (5, 10, 25)) == part] for part in range(4))

    rng = np.random.default_rng(settings.seed)
    rows = [np.resize(rng.permutation(train.sources[train.labels == k]), settings.train) for k in range(10)]
    train = pool[np.stack(rows, axis=1).ravel()]
    repeats = np.setdiff1d(np.arange(len(train)), np.unique(train.sources, return_index=True)[1])
    for row in repeats:
        train.x[row] = audio.spectrogram(perturbed(waves[train.sources[row]], rng))
    return Dataset("fsdd", audio, DIGITS, train, validation, judge, test)


def read_sign_mnist(files: list[Path], settings: DataSettings) -> Dataset:
    def table(name: str) -> tuple[np.ndarray, np.ndarray]:
        with zipfile.ZipFile(files[0]) as archive, archive.open(name) as file:
            rows = np.loadtxt(file, np.uint8, delimiter=",", skiprows=1, ndmin=2)
        rows = rows[np.isin(rows[:, 0], SIGN_LABELS)]
        return rows[:, 1:].reshape(len(rows), 28, 28, 1), np.searchsorted(SIGN_LABELS, rows[:, 0])

    pool, test = _pool_and_test(*map(table, SIGN_TABLES))
    rng = np.random.default_rng(settings.seed)
    validation, pool = hold_out_groups(pool, source_photos, 0.15, rng)
    train, judge = cut(pool, [settings.train], rng, "sign_mnist")
    return Dataset(
        "sign_mnist", Image(28, 28, 1, HANDS, keeps_level=False), SIGNS, train, validation, judge, test
    )


def source_photos(x: np.ndarray) -> np.ndarray:
    """A number for each Sign MNIST row that its near-copies share."""
    return connected_components(np.corrcoef(x.reshape(len(x), -1)) > 0.95, directed=False)[1]


def read_svhn(files: list[Path], settings: DataSettings) -> Dataset:
    def table(path: Path) -> tuple[np.ndarray, np.ndarray]:
        content = scipy.io.loadmat(path)
        return np.moveaxis(content["X"], -1, 0), content["y"].ravel() % 10  # the digit 0 is stored as 10

    pool, test = _pool_and_test(*map(table, files))
    sizes = [settings.attached_train, settings.validation]
    train, validation, judge = cut(pool, sizes, np.random.default_rng(settings.seed), "svhn")
    return Dataset(
        "svhn", Image(32, 32, 3, STREET, keeps_level=False), DIGITS, train, validation, judge, test
    )


def read_cifar100(files: list[Path], settings: DataSettings) -> Dataset:
    """Grey images. No CIFAR image is ever judged, so the judge split is empty."""
    tables = {}
    with tarfile.open(files[0], "r|gz") as archive:
        for member in archive:
            if (name := Path(member.name).name) in ("train.bin", "test.bin"):
                rows = np.frombuffer(_member_bytes(archive, member), np.uint8).reshape(-1, 2 + 3 * 32 * 32)
                grey = np.einsum("nchw,c->nhw", rows[:, 2:].reshape(-1, 3, 32, 32), LUMA / 255)
                tables[name] = to_uint8(grey[..., None]), rows[:, 1]
    pool, test = _pool_and_test(tables["train.bin"], tables["test.bin"])
    sizes = [np.bincount(pool.labels) // 10]
    validation, rest = cut(pool, sizes, np.random.default_rng(settings.seed), "cifar100")
    train, classes = rest.first_per_class(settings.train), cifar100_classes.CLASSES
    modality = Image(32, 32, 1)
    return Dataset(
        "cifar100", modality, classes, train, validation, pool[:0], test, cifar100_classes.SUPERCLASSES
    )


def _read_idx_set(
    name: str, modality: Image, classes: tuple[str, ...], files: list[Path], settings: DataSettings
) -> Dataset:
    train_x, train_labels, test_x, test_labels = map(_read_idx, files)
    pool, test = _pool_and_test((train_x[..., None], train_labels), (test_x[..., None], test_labels))
    sizes = [settings.train, settings.validation]
    train, validation, judge = cut(pool, sizes, np.random.default_rng(settings.seed), name)
    return Dataset(name, modality, classes, train, validation, judge, test)


def _read_idx(path: Path) -> np.ndarray:
    content = gzip.decompress(path.read_bytes())
    if content[:3] != b"\0\0\x08":
        raise ValueError(f"{path.name} is not an idx file of bytes")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def _pool_and_test(
    train: tuple[np.ndarray, np.ndarray], test: tuple[np.ndarray, np.ndarray]
) -> tuple[Split, Split]:
    """The official test split, whole, and the training file without any sample that it repeats."""
    if any(len(x) != len(labels) for x, labels in (train, test)):
        raise ValueError("the numbers of images and of labels differ")
    official = Split.of(*test, first_source=len(train[0]))
    return without_duplicates(Split.of(*train), elsewhere=official), official


def _member_bytes(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    if not member.isfile() or (file := archive.extractfile(member)) is None:
        raise ValueError(f"{member.name} is not a file")
    return file.read()
