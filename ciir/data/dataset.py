"""A labelled dataset with its four splits, and the corpus that an experiment runs on."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ciir.data.arrays import ValueRange, as_grids, to_uint8
from ciir.data.image import Image
from ciir.data.modality import Modality, as_samples
from ciir.data.splits import Split, cut, without_duplicates
from ciir.errors import CiirError
from ciir.metrics import SSIM_WINDOW
from ciir.results import MEAN

SPLITS = ("train", "validation", "judge", "test")
MIN_CLASS_SIZE = 10


@dataclass(frozen=True, eq=False)
class Dataset:
    """Class `k` of `classes` goes to address `k`.

    The space learns from `train` and is tuned on `validation`. Only a judge learns from `judge`, and
    `test` only reports.
    """

    name: str
    modality: Modality
    classes: tuple[str, ...]
    train: Split
    validation: Split
    judge: Split
    test: Split
    superclasses: tuple[int, ...] = ()  # of each class, where they form a hierarchy

    def __post_init__(self) -> None:
        check_name(self.name)
        if min(self.modality.shape[:2]) < SSIM_WINDOW:
            raise CiirError(f"Samples of {self.name} must be at least {SSIM_WINDOW} pixels a side.")

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        labels: Any,
        *,
        name: str,
        modality: Modality | None = None,
        value_range: ValueRange = None,
        seed: int = 0,
    ) -> Dataset:
        """Samples and their labels (numbers or names), which go to addresses in natural order.

        Exact duplicates are dropped. Each class is cut into 55% train, 10% validation, 15% test and
        20% judge. Without a `modality`, the samples are images of the size that they have.
        """
        x = as_grids(x, None, value_range) if modality is None else as_samples(modality, x, value_range)
        classes, indices = _class_indices(labels, len(x), name)
        pool = without_duplicates(Split.of(to_uint8(x), indices))
        counts = np.bincount(pool.labels, minlength=len(classes))
        if counts.min() < MIN_CLASS_SIZE:
            raise CiirError(
                f"Class {classes[counts.argmin()]!r} of {name} has {counts.min()} distinct samples, "
                f"and splitting needs {MIN_CLASS_SIZE}."
            )
        sizes = [np.rint(counts * share).astype(int) for share in (0.1, 0.2, 0.15)]
        validation, judge, test, train = cut(pool, sizes, np.random.default_rng(seed), name)
        return cls(name, modality or Image(*x.shape[1:]), classes, train, validation, judge, test)

    @property
    def splits(self) -> dict[str, Split]:
        return {name: getattr(self, name) for name in SPLITS}

    @property
    def sizes(self) -> dict[str, Any]:
        """The fields of a network's blueprint that the dataset decides."""
        return {"shape": self.modality.shape, "addresses": len(self.classes)}

    def limited_to(self, per_class: int) -> Dataset:
        """The dataset with at most that many training samples of each class."""
        return dataclasses.replace(self, train=self.train.first_per_class(per_class))

    def for_tuning(self) -> Dataset:
        """The dataset without its judge and test splits: train and validation stand in for them."""
        return dataclasses.replace(self, judge=self.train, test=self.validation)


@dataclass(frozen=True)
class Corpus:
    """The datasets of an experiment. The first of `base` supplies the prototype bank."""

    name: str
    base: tuple[Dataset, ...]
    attached: tuple[Dataset, ...]
    coded: Dataset  # has more classes than there are addresses

    @property
    def connected(self) -> tuple[Dataset, ...]:
        return self.base + self.attached

    def for_tuning(self) -> Corpus:
        base, attached = (tuple(d.for_tuning() for d in group) for group in (self.base, self.attached))
        return Corpus(self.name, base, attached, self.coded.for_tuning())


def check_name(name: str) -> None:
    """A dataset's name becomes part of file names."""
    if not re.fullmatch(r"\w[\w -]{0,63}", name) or name == MEAN:
        raise CiirError(
            f"A dataset cannot be named {name!r}: use up to 64 letters, digits, spaces, _ and -, "
            "and not 'mean', which tables use for the average."
        )


def _class_indices(labels: Any, count: int, name: str) -> tuple[tuple[str, ...], np.ndarray]:
    labels = np.asarray(labels, dtype=object)
    if labels.shape != (count,):
        raise CiirError(f"{name} has {count} samples, so it needs {count} labels, not {list(labels.shape)}.")
    for row, label in enumerate(labels):
        if label is None or label != label or label == "":
            raise CiirError(f"Sample {row} of {name} has no label.")
    classes = tuple(sorted({str(label) for label in labels}, key=_natural_order))
    if len(classes) < 2:
        raise CiirError(f"{name} needs at least 2 classes.")
    address = {label: k for k, label in enumerate(classes)}
    return classes, np.array([address[str(label)] for label in labels])


def _natural_order(label: str) -> tuple[list[str | int], str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", label))], label
