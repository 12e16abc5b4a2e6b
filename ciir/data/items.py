"""Unlabelled samples on disk: files, folders of them, and the rows of a table or an array."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ciir.data.arrays import read_npy, to_unit
from ciir.data.modality import Modality, read_file
from ciir.data.sources import table
from ciir.data.text import Text
from ciir.errors import CiirError, concerning
from ciir.folders import files_under

BATCH = 512
Input = Path | str  # a string is a text


class Item(NamedTuple):
    origin: Input
    row: int | None  # counted from 0, in a file of many samples
    x: np.ndarray  # prepared
    label: str | None = None  # from a table's label column

    @property
    def name(self) -> str:
        return str(self.origin) if self.row is None else f"{self.origin}#{self.row}"


def read_items(modality: Modality, inputs: Sequence[Input]) -> Iterator[Item | CiirError]:
    """Each sample, or the error that reading its file gave."""
    found: list[Input] = []
    for each in inputs:
        found += files_under(each, modality.suffixes) if isinstance(each, Path) and each.is_dir() else [each]
    if not found:
        raise CiirError(
            f"There is no {modality.kind} file in {', '.join(map(str, inputs)) or 'the arguments'}."
        )
    for origin in found:
        try:
            yield from _items_of(modality, origin)
        except CiirError as error:
            yield error


def batches(found: Iterable[Item | CiirError]) -> Iterator[tuple[list[Item], np.ndarray] | CiirError]:
    """Items with their samples as one array, a bounded number at a time, and the errors among them."""
    found = iter(found)
    while batch := list(itertools.islice(found, BATCH)):
        yield from (each for each in batch if isinstance(each, CiirError))
        if items := [each for each in batch if isinstance(each, Item)]:
            yield items, np.stack([to_unit(item.x) for item in items])


def _items_of(modality: Modality, origin: Input) -> Iterator[Item | CiirError]:
    if isinstance(origin, str):
        if not isinstance(modality, Text):
            raise CiirError(f"A text cannot stand for a sample of the kind {modality.kind}.")
        yield Item(origin, None, modality.prepare([origin])[0])
    elif origin.suffix.lower() in table.SUFFIXES:
        yield from _rows_of(modality, origin)
    elif origin.suffix.lower() == ".npy" and (samples := read_npy(origin)).ndim > 1:
        with concerning(str(origin)):
            x = modality.prepare(samples, getattr(modality, "value_range", None))
        yield from (Item(origin, row, sample) for row, sample in enumerate(x))
    else:
        sample = read_file(modality, origin)
        with concerning(str(origin)):
            x = modality.prepare([sample])
        yield Item(origin, None, x[0])


def _rows_of(modality: Modality, path: Path) -> Iterator[Item | CiirError]:
    rows = table.Table(path, table.Dialect(decimal=getattr(modality, "decimal", None)))
    samples = rows.samples(
        getattr(modality, "columns", ()) or rows.inputs(), False if isinstance(modality, Text) else None
    )
    labels = rows.column(rows.label_column, "") if rows.label_column else [""] * len(samples)
    if len(samples) and isinstance(samples[0], Path):
        for label, item in zip(labels, read_items(modality, samples), strict=False):
            yield item._replace(label=label or None) if isinstance(item, Item) else item
        return
    with concerning(str(path)):
        x = modality.prepare(samples)
    yield from (Item(path, row, sample, labels[row] or None) for row, sample in enumerate(x))
