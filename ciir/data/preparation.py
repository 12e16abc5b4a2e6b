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

from ciir.data.arrays import (
    ValueRange,
    as_grids,
    as_numbers,
    by_position,
    check_finite,
    check_memory,
    of_mixed_sizes,
    to_uint8,
)
from ciir.data.audio import Audio
from ciir.data.image import DEFAULT_SIDE, MAX_SIDE, MIN_SIDE, Image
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
    decimal: str | None = None  # of that table, if it had to be told

    def __post_init__(self) -> None:
        if self.size is not None and not MIN_SIDE <= self.size <= MAX_SIDE:
            raise CiirError(f"size runs from {MIN_SIDE} to {MAX_SIDE}, not {self.size}.")


def kind_of_files(samples: Sequence[Any]) -> Any:
    """The modality class whose files most of `samples` name, or None if they are no file names."""
    kinds = Counter(KINDS_BY_SUFFIX.get(Path(sample).suffix.lower()) for sample in samples)
    # Texts and vectors beside as many pictures or sounds are their transcripts or features.
    return max(kinds, key=lambda kind: kinds[kind] / (3 if kind in (Text, Vector) else 1), default=None)


def names_files(texts: Sequence[str], folder: Path = Path()) -> bool:
    """Taken for texts, paths would give the class away by their folders."""
    return bool(kind_of_files(texts)) or all(os.path.isfile(folder / text) for text in texts[:5])  # noqa: PTH113


def prepared(
    samples: Any, how: Preparation, learn_from: np.ndarray | None = None
) -> tuple[Modality, np.ndarray]:
    """The modality and the prepared samples. A vocabulary or a scale comes from the rows `learn_from`."""
    modality, samples = how.modality, by_position(samples)
    if modality is None:
        modality, samples = _suiting(samples, how, slice(None) if learn_from is None else learn_from)
    if how.columns and isinstance(modality, Text | Vector):
        modality = dataclasses.replace(modality, columns=how.columns)
    if isinstance(modality, Vector):
        check_memory("The samples", 4 * len(samples) * modality.shape[0])
        return dataclasses.replace(modality, decimal=how.decimal), as_samples(modality, samples)
    check_memory("The samples", len(samples) * math.prod(modality.shape))
    return modality, to_uint8(as_samples(modality, samples, how.value_range))


def _suiting(samples: Any, how: Preparation, rows: np.ndarray | slice) -> tuple[Modality, Any]:
    if not len(samples):
        raise CiirError("There are no samples.")
    if isinstance(samples[0], str | os.PathLike):
        samples = list(samples)
        if odd := [row for row, sample in enumerate(samples) if not isinstance(sample, str | os.PathLike)]:
            raise CiirError(f"Sample {odd[0]} is {samples[odd[0]]!r}, and no text or path.")
        if isinstance(samples[0], os.PathLike) or names_files(samples):
            kind, paths = kind_of_files(samples), [Path(sample) for sample in samples]
            if kind is None:
                raise CiirError(
                    f"Cannot read files like {paths[0]}. Known kinds: {' '.join(KINDS_BY_SUFFIX)}."
                )
            if kind is Image:
                return dataclasses.replace(Image.suiting(paths, how.size), ink=how.ink), paths
            if kind is Audio:
                return dataclasses.replace(Audio.suiting(paths, how.size), normalize=how.normalize), paths
            samples = read_files(kind, paths)
    if isinstance(samples[0], str):
        return Text.suiting(np.array(samples, object)[rows]), samples
    if of_mixed_sizes(samples):
        shapes = np.array([as_grids([sample], how.value_range).shape[1:] for sample in samples])
        height, width = np.median(shapes[:, :2], axis=0).tolist()
        image = Image.sized(height, width, int(shapes[:, 2].max()), how.size or DEFAULT_SIDE)
        return dataclasses.replace(image, ink=how.ink, value_range=how.value_range), samples
    if (x := as_numbers(samples)).ndim == 2:
        check_finite(x)
        return Vector.suiting(x[rows]), x
    return _for_grids(x, how), x


def _for_grids(x: np.ndarray, how: Preparation) -> Modality:
    if x.dtype == np.uint8 and x.max() == 1 and not how.value_range:
        raise CiirError("uint8 runs to 255, and these samples reach only 1. Give value_range=(0, 1).")
    height, width, channels = as_grids(x[:1], how.value_range).shape[1:]
    image = Image(height, width, channels)
    if how.size or min(height, width) < SSIM_WINDOW or max(height, width) > MAX_SIDE:
        image = Image.sized(height, width, channels, how.size or min(max(height, width), MAX_SIDE))
    return dataclasses.replace(image, ink=how.ink, value_range=how.value_range)
