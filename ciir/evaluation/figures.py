"""A figure with its sample count, floor and ceiling, and the rows that are made of figures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ciir.results import MEAN, Row


class Figure(NamedTuple):
    value: float
    n: int
    floor: float
    ceiling: float


def percent(hits: np.ndarray, floor: float, ceiling: float) -> Figure:
    """The share of true values. `floor` and `ceiling` are shares too."""
    return Figure(100 * float(np.mean(hits)), len(hits), 100 * floor, 100 * ceiling)


def rows(
    table: str, source: str, target: str, condition: str, figures: Mapping[str, Figure]
) -> Iterator[Row]:
    for metric, (value, n, floor, ceiling) in figures.items():
        yield Row(table, metric, source, target, condition, float(value), n, float(floor), float(ceiling))


def not_measured(table: str, metric: str, source: str, target: str, condition: str) -> Row:
    return Row(table, metric, source, target, condition, None, 0, None, None)


def means(parts: Iterable[Row]) -> Iterator[Row]:
    """For each metric and condition, the mean over datasets or pairs, each weighing the same."""
    groups: dict[tuple[str, ...], list[Any]] = defaultdict(list)
    for row in parts:
        groups[row.table, row.metric, row.condition].append(row)
    for (table, metric, condition), group in groups.items():
        value, floor, ceiling = map(fmean, zip(*((r.value, r.floor, r.ceiling) for r in group), strict=True))
        yield Row(table, metric, MEAN, MEAN, condition, value, sum(row.n for row in group), floor, ceiling)
