"""What a kind of data must provide, so that no stage has to know which kind it trains on."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
from jaxtyping import Array

from ciir.data.arrays import ValueRange, as_grids
from ciir.data.audio import Audio
from ciir.data.augment import Augmentation
from ciir.data.image import Image
from ciir.errors import CiirError


class Modality(Protocol):
    """A frozen dataclass, whose fields are saved with the space."""

    kind: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]  # of the files that are taken from a folder

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one sample."""

    @property
    def augmentation(self) -> Augmentation: ...

    def read(self, path: Path) -> np.ndarray:
        """One sample from a file."""

    def files(self, output: np.ndarray) -> dict[str, bytes]:
        """The files that present one output, by suffix."""

    @property
    def error(self) -> Callable[..., Array]:
        """The reconstruction loss of a decoder's raw outputs and their targets."""

    @property
    def finish(self) -> Callable[..., Array]:
        """A decoder's raw outputs as samples."""

    @property
    def similarity(self) -> Callable[..., Array]:
        """A score for each pair of samples, 1 where they are equal."""


MODALITIES: dict[str, Any] = {modality.kind: modality for modality in (Image, Audio)}


def as_samples(modality: Modality, samples: Any, value_range: ValueRange = None) -> np.ndarray:
    """An array or a list of file paths, checked and in the modality's shape."""
    if isinstance(samples, str | os.PathLike):
        samples = [samples]
    if (
        isinstance(samples, list | tuple)
        and samples
        and all(isinstance(s, str | os.PathLike) for s in samples)
    ):
        return np.stack([read_file(modality, Path(sample)) for sample in samples])
    return as_grids(samples, modality.shape, value_range)


def read_file(modality: Modality, path: Path) -> np.ndarray:
    if not path.is_file():
        raise CiirError(f"There is no file {path}.")
    return modality.read(path)


def modality_to_json(modality: Any) -> dict[str, Any]:
    return {"kind": modality.kind, **dataclasses.asdict(modality)}


def modality_from_json(fields: dict[str, Any]) -> Modality:
    fields = {**fields, "augmentation": Augmentation(**fields["augmentation"])}
    return MODALITIES[fields.pop("kind")](**fields)
