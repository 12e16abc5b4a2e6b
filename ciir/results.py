"""What an evaluation yields: flat rows of figures, and the exhibits that the report draws."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ciir.errors import CiirError
from ciir.files import write_json

MEAN = "mean"  # stands for the dataset in a row that averages over datasets or pairs


@dataclass(frozen=True)
class Row:
    """One figure. Shares are in percent; `source` and `target` are datasets, `MEAN` or ""."""

    table: str
    metric: str
    source: str
    target: str
    condition: str
    value: float | None  # None, with its floor and ceiling, where it is not measured
    n: int
    floor: float | None  # what the dumbest procedure scores
    ceiling: float | None  # the best possible, or the real-data reference
    paper: float | None = None
    spread: float | None = None  # standard deviation over seeds, where there were several

    @property
    def key(self) -> tuple[str, str, str, str, str]:
        return self.table, self.metric, self.source, self.target, self.condition


@dataclass(frozen=True)
class Grid:
    """Rows of samples beside their captions: pictures `[N, H, W, C]` in [0, 1], or texts."""

    section: str
    title: str
    rows: dict[str, np.ndarray | list[str]]


@dataclass(frozen=True)
class Confusion:
    """Counts, with the expected class by row and the judged class by column."""

    title: str
    classes: tuple[str | None, ...]
    counts: np.ndarray


@dataclass(frozen=True)
class AddressMap:
    """Representations `[N, D]` and their addresses `[N]`, by dataset."""

    representations: dict[str, np.ndarray]
    addresses: dict[str, np.ndarray]


Finding = Row | Grid | Confusion | AddressMap


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    write_json(path, [dataclasses.asdict(row) for row in rows])


def read_rows(path: Path) -> list[Row]:
    try:
        return [Row(**fields) for fields in json.loads(path.read_bytes())]
    except (OSError, ValueError, TypeError) as error:
        raise CiirError(f"Cannot read results from {path}: {error}") from error
