"""The cache of prepared arrays, keyed by everything that they depend on."""

import hashlib
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import safetensors.numpy

from ciir.data.dataset import SPLITS, Dataset
from ciir.data.modality import modality_from_json, modality_to_json
from ciir.data.splits import Split
from ciir.files import cache_folder, write_atomically
from ciir.recipes import DataSettings

_PREPARING_CODE = Path(__file__).parent.parent
_PREPARING_LIBRARIES = ("numpy", "scipy", "librosa", "soundfile", "soxr")


def cached(name: str, sources: list[Path], settings: DataSettings, prepare: Callable[[], Dataset]) -> Dataset:
    """What `prepare` returns, from the cache unless a source, a setting or the preparing code changed."""
    key = hashlib.sha256(repr((settings, [version(library) for library in _PREPARING_LIBRARIES])).encode())
    for path in [*sources, *sorted(_PREPARING_CODE.rglob("*.py"))]:
        with path.open("rb") as file:
            key.update(hashlib.file_digest(file, "sha256").digest())
    path = cache_folder() / "prepared" / f"{name}-{key.hexdigest()[:24]}.safetensors"
    try:
        return read_prepared(path)
    except (FileNotFoundError, safetensors.SafetensorError):
        dataset = prepare()
        write_prepared(path, dataset)
        return dataset


def write_prepared(path: Path, dataset: Dataset) -> None:
    arrays = {
        f"{name}.{part}": a for name, split in dataset.splits.items() for part, a in vars(split).items()
    }
    about = [dataset.name, modality_to_json(dataset.modality), dataset.classes, dataset.superclasses]
    write_atomically(path, safetensors.numpy.save(arrays, {"dataset": json.dumps(about)}))


def read_prepared(path: Path) -> Dataset:
    with safetensors.safe_open(path, "numpy") as file:
        name, modality, classes, superclasses = json.loads(file.metadata()["dataset"])
        splits = {
            s: Split(*(file.get_tensor(f"{s}.{p}") for p in ("x", "labels", "sources"))) for s in SPLITS
        }
    return Dataset(
        name,
        modality_from_json(modality),
        tuple(classes),
        superclasses=tuple(superclasses),
        class_map=None,
        **splits,
    )
