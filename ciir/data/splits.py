"""Cutting labelled samples into disjoint splits."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ciir.errors import CiirError

T = TypeVar("T", np.ndarray, "Split")


@dataclass(frozen=True, eq=False)
class Split:
    """Prepared samples, their labels, and the source (a row, a clip) that each came from."""

    x: np.ndarray
    labels: np.ndarray
    sources: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, labels: np.ndarray, first_source: int = 0) -> Split:
        return cls(np.ascontiguousarray(x), labels.astype(np.int32), first_source + np.arange(len(x)))

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: np.ndarray | slice) -> Split:
        return Split(self.x[rows], self.labels[rows], self.sources[rows])

    def first_per_class(self, count: int) -> Split:
        return self[rank_in_class(self.labels) < count]

    def digest(self) -> str:
        return hashlib.sha256(self.x.tobytes() + self.labels.tobytes()).hexdigest()


def some_rows(rows: T, count: int) -> T:
    """At most `count`, always the same, and at random: a stride could meet one class alone."""
    return rows[np.random.default_rng(0).permutation(len(rows))[:count]]


def rank_in_class(labels: np.ndarray) -> np.ndarray:
    """How many earlier samples have each sample's label.

    >>> rank_in_class(np.array([1, 0, 1, 1])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def first_equal_rows(x: np.ndarray) -> np.ndarray:
    """
    >>> first_equal_rows(np.array([[5], [7], [5]])).tolist()
    [0, 1, 0]
    """
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(sample.tobytes(), row) for row, sample in enumerate(x)], int)


def without_duplicates(pool: Split, elsewhere: Split) -> Split:
    """`pool` with each sample once, and without the samples that stand `elsewhere`."""
    first = first_equal_rows(np.concatenate([elsewhere.x, pool.x]))
    return pool[(first == np.arange(len(first)))[len(elsewhere) :]]


def cut(pool: Split, sizes: Sequence[int | np.ndarray], rng: np.random.Generator, name: str) -> list[Split]:
    """Random disjoint splits with `sizes` samples per class, and a last one with the rest.

    A size is one number, or one for each class.
    """
    pool = pool[rng.permutation(len(pool))]
    counts, ranks = np.bincount(pool.labels), rank_in_class(pool.labels)
    ends = np.cumsum([np.broadcast_to(size, counts.shape) for size in sizes], axis=0)
    if (short := np.flatnonzero(counts <= ends[-1])).size:
        k = short[0]
        raise CiirError(
            f"Class {k} of {name} has {counts[k]} samples, and its splits need {ends[-1][k] + 1}."
        )
    part = (ranks >= ends[:, pool.labels]).sum(axis=0)
    return [pool[part == index] for index in range(len(sizes) + 1)]


def hold_out_groups(
    pool: Split, group: Callable[[np.ndarray], np.ndarray], share: float, rng: np.random.Generator
) -> tuple[Split, Split]:
    """Whole groups, `share` of each class's, and the rest. `group` numbers one class's samples."""
    held = np.zeros(len(pool), bool)
    for k in np.unique(pool.labels):
        rows = np.flatnonzero(pool.labels == k)
        groups = group(pool.x[rows])
        names = np.unique(groups)
        held[rows] = np.isin(groups, rng.choice(names, max(1, round(share * len(names))), replace=False))
    return pool[held], pool[~held]
