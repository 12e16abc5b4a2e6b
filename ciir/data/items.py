"""Unlabelled samples on disk: files, folders of them, and the rows of a table or an array."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ciir.data.arrays import read_npy, to_unit
from ciir.data.modality import Modality, read_file
from ciir.data.sources import table
from ciir.data.text import Text
from ciir.errors import CiirError, concerning
from ciir.files import files_under

BATCH = 512
Input = Path | str  # a string is a text


class Item(NamedTuple):
    origin: Input
    row: int | None  # counted from 0, in a file of many samples
    x: np.ndarray  # prepared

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


def _items_of(modality: Modality, origin: Input) -> Iterator[Item]:
    if isinstance(origin, str):
        if not isinstance(modality, Text):
            raise CiirError(f"A text cannot stand for a sample of the kind {modality.kind}.")
        samples, many = [origin], False
    else:
        samples, many = _samples_in(modality, origin)
    with concerning(str(origin)[:200]):
        x = modality.prepare(samples, getattr(modality, "value_range", None) if many else None)
    return (Item(origin, row if many else None, sample) for row, sample in enumerate(x))


def _samples_in(modality: Modality, path: Path) -> tuple[Any, bool]:
    """A file's samples, and whether it is a file of many."""
    if path.suffix.lower() in table.SUFFIXES and len(modality.shape) == 1:
        rows = table.Table(path)
        columns = getattr(modality, "columns", ()) or rows.inputs()
        return rows.samples(columns, numeric=not isinstance(modality, Text)), True
    if path.suffix.lower() == ".npy" and (x := read_npy(path)).ndim > 1:
        return x, True
    return [read_file(modality, path)], False
