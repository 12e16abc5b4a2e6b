"""What a kind of data must provide, so that no stage has to know which kind it trains on."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
from jaxtyping import Array

from ciir import runtime
from ciir.data.arrays import ValueRange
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
    """Samples or a list of file paths, prepared. To a text dataset, a string is a text and never a path."""
    samples = [samples] if isinstance(samples, str | os.PathLike) else samples
    if isinstance(samples, list | tuple):
        if not samples:
            return np.zeros((0, *modality.shape), np.uint8)
        paths = (os.PathLike,) if isinstance(modality, Text) else (str, os.PathLike)
        if all(isinstance(sample, paths) for sample in samples):
            return modality.prepare(read_files(modality, [Path(sample) for sample in samples]))
    return modality.prepare(samples, value_range)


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
