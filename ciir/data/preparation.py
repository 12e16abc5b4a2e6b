"""Choosing the modality, and its settings, that suit a user's samples."""

import dataclasses
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ciir.data.arrays import ValueRange, as_grids, as_numbers, check_finite, check_memory, to_uint8
from ciir.data.audio import Audio
from ciir.data.image import MAX_SIDE, MIN_SIDE, Image
from ciir.data.modality import KINDS_BY_SUFFIX, Modality, as_samples, read_files
from ciir.data.text import Text
from ciir.data.vector import Vector
from ciir.errors import CiirError
from ciir.metrics import SSIM_WINDOW


@dataclass(frozen=True)
class Preparation:
    """A user's choices. One that does not apply to the samples' kind has no effect."""

    modality: Modality | None = None  # replaces `size`, `ink` and `normalize`
    size: int | None = None  # an image's longest side, or both sides of a spectrogram
    ink: bool = False
    normalize: bool = False
    value_range: ValueRange = None
    columns: tuple[str, ...] = ()  # of the table that the samples stood in

    def __post_init__(self) -> None:
        if self.size is not None and not MIN_SIDE <= self.size <= MAX_SIDE:
            raise CiirError(f"size runs from {MIN_SIDE} to {MAX_SIDE}, not {self.size}.")


def kind_of_files(samples: Sequence[Any]) -> Any:
    """The modality class whose files most of `samples` name, or None if they are no file names."""
    kinds = Counter(KINDS_BY_SUFFIX.get(Path(sample).suffix.lower()) for sample in samples)
    return max(kinds, key=kinds.__getitem__, default=None)


def prepared(samples: Any, how: Preparation) -> tuple[Modality, np.ndarray]:
    """The modality and the prepared samples."""
    modality = how.modality
    if modality is None:
        modality, samples = _suiting(samples, how)
    if how.columns and isinstance(modality, Text | Vector):
        modality = dataclasses.replace(modality, columns=how.columns)
    flat = isinstance(modality, Vector)
    check_memory("The samples", len(samples) * math.prod(modality.shape) * (4 if flat else 1))
    x = as_samples(modality, samples, how.value_range)
    return modality, x if flat else to_uint8(x)


def _suiting(samples: Any, how: Preparation) -> tuple[Modality, Any]:
    if not len(samples):
        raise CiirError("There are no samples.")
    if not isinstance(next(iter(samples)), str | os.PathLike):
        return _for_numbers(as_numbers(samples), how), samples
    samples = list(samples)
    if strangers := [row for row, sample in enumerate(samples) if not isinstance(sample, str | os.PathLike)]:
        raise CiirError(f"Sample {strangers[0]} is {samples[strangers[0]]!r}, and no text or path.")
    kind = kind_of_files(samples)
    if kind in (None, Text) and isinstance(samples[0], str):
        return Text.suiting(samples), samples
    paths = [Path(sample) for sample in samples]
    if kind is Image:
        return dataclasses.replace(Image.suiting(paths, how.size), ink=how.ink), paths
    if kind is Audio:
        return dataclasses.replace(Audio.suiting(paths, how.size), normalize=how.normalize), paths
    if kind is None:
        raise CiirError(f"Cannot read files like {paths[0]}. Known kinds: {' '.join(KINDS_BY_SUFFIX)}.")
    contents = read_files(kind, paths)
    return Text.suiting(contents) if kind is Text else _for_numbers(as_numbers(contents), how), contents


def _for_numbers(x: np.ndarray, how: Preparation) -> Modality:
    if x.ndim == 2:
        check_finite(x)
        return Vector.suiting(x)
    if x.dtype == np.uint8 and x.max() == 1 and not how.value_range:
        raise CiirError("uint8 runs to 255, and these samples reach only 1. Give value_range=(0, 1).")
    height, width, channels = as_grids(x[:1], how.value_range).shape[1:]
    image = Image(height, width, channels)
    if how.size or min(height, width) < SSIM_WINDOW or max(height, width) > MAX_SIDE:
        image = Image.sized(height, width, channels, how.size or min(max(height, width), MAX_SIDE))
    return dataclasses.replace(image, ink=how.ink, value_range=how.value_range)
