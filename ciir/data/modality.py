"""What a kind of data must provide, so that no stage has to know which kind it trains on."""

import dataclasses
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
from jaxtyping import Array

from ciir import runtime
from ciir.data.arrays import ValueRange, by_position
from ciir.data.audio import Audio
from ciir.data.augment import Augmentation, Jitter
from ciir.data.image import Image
from ciir.data.text import Text
from ciir.data.vector import Vector
from ciir.errors import CiirError


class Modality(Protocol):
    """A frozen dataclass, whose fields are saved with the space."""

    kind: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]  # of the files that are taken from a folder
    similarity_name: ClassVar[str]

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one prepared sample: a grid `(H, W, C)`, or `(D,)`."""

    @property
    def augmentation(self) -> Augmentation | Jitter: ...

    @property
    def keeps_level(self) -> bool:
        """Whether classifiers, which standardize each grid, are told what that takes away."""

    def read(self, path: Path) -> Any:
        """One sample from a file, as a user would pass it."""

    def prepare(self, samples: Any, value_range: ValueRange = None) -> np.ndarray:
        """A user's samples, checked and as the networks take them. uint8 stands for [0, 1]."""

    def present(self, outputs: np.ndarray) -> Any:
        """The reverse of `prepare`."""

    def display(self, samples: np.ndarray) -> np.ndarray | list[str]:
        """Prepared samples as pictures or texts."""

    def files(self, output: Any) -> dict[str, bytes]:
        """The files of one presented output, by suffix."""

    @property
    def error(self) -> Callable[..., Array]:
        """The reconstruction loss of a decoder's raw outputs and their targets."""

    @property
    def finish(self) -> Callable[..., Array]:
        """A decoder's raw outputs as prepared samples."""

    @property
    def similarity(self) -> Callable[..., Array]:
        """A score for each pair of samples, 1 where they are equal."""


MODALITIES: dict[str, Any] = {modality.kind: modality for modality in (Image, Audio, Text, Vector)}
KINDS_BY_SUFFIX = {suffix: kind for kind in MODALITIES.values() for suffix in kind.suffixes}


def as_samples(modality: Modality, samples: Any, value_range: ValueRange = None) -> np.ndarray:
    """Samples or a list of file paths, prepared."""
    samples = as_batch(samples)
    if isinstance(samples, list | tuple) and not samples:
        return np.zeros((0, *modality.shape), np.uint8)
    if are_paths(modality, samples):
        return modality.prepare(read_files(modality, [Path(sample) for sample in samples]))
    # Masks and counts, which uint8's own range would leave black.
    saved = getattr(modality, "value_range", None)
    if saved and getattr(samples, "dtype", None) == np.uint8 and samples.max(initial=0) <= saved[1] < 255:
        value_range = value_range or saved
    return modality.prepare(samples, value_range)


def as_batch(samples: Any) -> Any:
    samples = by_position(samples)
    if isinstance(samples, np.ndarray) and samples.ndim == 1 and samples.dtype.kind in "OU":
        return samples.tolist()
    return [samples] if isinstance(samples, str | os.PathLike) else samples


def are_paths(modality: Modality, samples: Any) -> bool:
    """To a text dataset, a string is never a path, so that a server's users cannot name its files."""
    if not isinstance(samples, list | tuple) or not all(isinstance(s, str | os.PathLike) for s in samples):
        return False
    if not isinstance(modality, Text) or all(isinstance(sample, os.PathLike) for sample in samples):
        return True
    if all(re.fullmatch(r"(\S+|.*/.*)\.txt", str(sample), re.IGNORECASE) for sample in samples):
        raise CiirError(f"{samples[0]!r} looks like a file's name. To have it read, pass a pathlib.Path.")
    return False


def read_file(modality: Modality, path: Path) -> Any:
    if not path.is_file():
        raise CiirError(f"There is no file {path}.")
    return modality.read(path)


def read_files(modality: Modality, paths: Sequence[Path]) -> list[Any]:
    with ThreadPoolExecutor(runtime.parallel_tasks()) as pool:
        return list(pool.map(lambda path: read_file(modality, path), paths))


def modality_to_json(modality: Any) -> dict[str, Any]:
    return {"kind": modality.kind, **dataclasses.asdict(modality)}


def modality_from_json(saved: dict[str, Any]) -> Modality:
    fields = {name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()}
    kind = MODALITIES[str(fields.pop("kind"))]
    return kind(**fields | {"augmentation": type(kind.augmentation)(**saved["augmentation"])})
