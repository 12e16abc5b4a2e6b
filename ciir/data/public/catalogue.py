"""The public sets by name: their files, and loading them through the cache."""

import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from scipy.io.matlab import MatReadError

from ciir.data.dataset import Corpus, Dataset
from ciir.data.public import readers
from ciir.data.public.cache import cached
from ciir.data.public.download import Remote, download_all
from ciir.errors import CiirError, unknown
from ciir.files import cache_folder
from ciir.recipes import DataSettings

Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class PublicSet:
    read: Callable[[list[Path], DataSettings], Dataset]
    files: tuple[str, ...]
    origin: str | Remote  # the TFDS builder that knows the files' URLs and checksums, or the one file

    def remote(self, file: str) -> Remote:
        if isinstance(self.origin, Remote):
            return self.origin
        import tensorflow_datasets as tfds  # slow to import, and only needed for a download

        catalogue = tfds.builder_cls(self.origin).url_infos
        return next(Remote(url, info.checksum) for url, info in catalogue.items() if info.filename == file)


_IDX_FILES = tuple(
    f"{split}-{part}-ubyte.gz" for split in ("train", "t10k") for part in ("images-idx3", "labels-idx1")
)
_FSDD = Remote(
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/v1.0.10.tar.gz",
    "feb479fad3a37883c3d21ed7f982281c2dd1c18d5aefd7e8a5d50f58023392aa",
)
_SIGN_MNIST = Remote(
    "https://www.kaggle.com/api/v1/datasets/download/datamunge/sign-language-mnist?datasetVersionNumber=1",
    members={
        "sign_mnist_train.csv": "4c2897f19fab2b0ae2a7e4fa82e969043315d9f3a1a9cc0948b576bf1189a7e5",
        "sign_mnist_test.csv": "0e9d67bae23e67f40728e0b63bf15ad4bd5175947b8a9fac5dd9f17ce133c47b",
    },
)
PUBLIC_SETS = {
    "mnist": PublicSet(readers.read_mnist, _IDX_FILES, "mnist"),
    "fashion_mnist": PublicSet(readers.read_fashion_mnist, _IDX_FILES, "fashion_mnist"),
    "fsdd": PublicSet(readers.read_fsdd, ("free-spoken-digit-dataset-1.0.10.tar.gz",), _FSDD),
    "sign_mnist": PublicSet(readers.read_sign_mnist, ("sign-language-mnist.zip",), _SIGN_MNIST),
    "svhn": PublicSet(readers.read_svhn, ("train_32x32.mat", "test_32x32.mat"), "svhn_cropped"),
    "cifar100": PublicSet(readers.read_cifar100, ("cifar-100-binary.tar.gz",), "cifar100"),
}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    zlib.error,
    tarfile.TarError,
    zipfile.BadZipFile,
    MatReadError,
)


def data_folder(data: Folder = None) -> Path:
    return Path(data or os.environ.get("CIIR_DATA") or cache_folder() / "data")


def fetch(names: Iterable[str] = PUBLIC_SETS, data: Folder = None) -> None:
    """Download whichever files of the named sets the data folder lacks."""
    missing = [(name, path) for name in names for path in _paths(name, data) if not path.is_file()]
    download_all([(path, PUBLIC_SETS[name].remote(path.name)) for name, path in missing])


def load_dataset(name: str, data: Folder = None, settings: DataSettings = DataSettings()) -> Dataset:
    """A public set with its four splits. Missing files are downloaded into `data`."""
    fetch([name], data)
    paths = _paths(name, data)
    try:
        return cached(name, paths, settings, lambda: _checked(PUBLIC_SETS[name].read(paths, settings)))
    except _DAMAGE as error:
        raise CiirError(
            f"Cannot read {name} from {paths[0].parent} ({', '.join(path.name for path in paths)}): {error}. "
            "Delete what is damaged, and it will be downloaded again."
        ) from error


def public_corpus(data: Folder = None, settings: DataSettings = DataSettings()) -> Corpus:
    """The paper's six datasets."""
    fetch(PUBLIC_SETS, data)
    *base, svhn, cifar100 = (load_dataset(name, data, settings) for name in PUBLIC_SETS)
    return Corpus("public", tuple(base), (svhn,), cifar100)


def _paths(name: str, data: Folder) -> list[Path]:
    if name not in PUBLIC_SETS:
        raise unknown("public set", name, PUBLIC_SETS)
    return [data_folder(data) / name / file for file in PUBLIC_SETS[name].files]


def _checked(dataset: Dataset) -> Dataset:
    """Files that users supply need not have upstream's bytes, so their structure is what gets checked."""
    for split in (dataset.train, dataset.test):
        if split.x.shape[1:] != dataset.modality.shape or split.x.dtype != "uint8":
            raise ValueError(f"its samples are {split.x.dtype} of shape {split.x.shape[1:]}")
        if set(split.labels.tolist()) != set(range(len(dataset.classes))):
            raise ValueError(f"its labels are not the {len(dataset.classes)} expected")
    return dataset
