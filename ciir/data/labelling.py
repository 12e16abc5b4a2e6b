"""From labelled samples, as a reader gives them, to classes and prepared splits."""

import unicodedata
from typing import Any

import numpy as np

from ciir.data.arrays import by_position
from ciir.data.classes import MAX_CLASSES, ClassMap, mapped
from ciir.data.modality import Modality
from ciir.data.partition import partition
from ciir.data.preparation import Preparation, prepared
from ciir.data.sources.labelled import SPLIT_NAMES, Labelled
from ciir.data.splits import Split
from ciir.errors import CiirError, concerning
from ciir.folders import natural_order


def split_up(
    labelled: Labelled, dataset: str, how: Preparation, class_map: ClassMap | None, seed: int
) -> tuple[Modality, tuple[str, ...], dict[str, Split]]:
    """Classes that `class_map` leaves out are never read, and those that it merges are split as one."""
    samples, count = by_position(labelled.samples), len(labelled.samples)
    with concerning(dataset):
        names = _as_names(labelled.labels, count, "label")
        groups = None if labelled.groups is None else _as_names(labelled.groups, count, "group")
        given = np.full(count, "train") if labelled.splits is None else _as_splits(labelled.splits, count)
        classes = sorted(set(names), key=natural_order)
        if len(classes) < 2 or (len(classes) > MAX_CLASSES and not class_map):
            raise CiirError(
                f"there must be 2 to {MAX_CLASSES} classes, not {len(classes):,}. Check the labels."
            )
    places = mapped(dataset, classes, class_map or _numbered(classes), MAX_CLASSES)
    if (kept := np.flatnonzero([places[name] is not None for name in names])).size < count:
        samples = [samples[row] for row in kept]
        names, given, groups = names[kept], given[kept], None if groups is None else groups[kept]
    indices = _numbered([name for name in classes if places[name] is not None])
    addresses = np.array([places[name] for name in names])
    _, firsts, strata = np.unique(addresses, return_index=True, return_inverse=True)
    with concerning(dataset):
        modality, x = prepared(samples, how)
        rows = partition(x, strata, names[firsts].tolist(), groups, given, seed)
        if x.ndim == 2:
            modality, x = prepared(samples, how, learn_from=rows["train"])
    pool = Split(x, np.array([indices[name] for name in names], np.int32), kept)
    return modality, tuple(indices), {split: pool[chosen] for split, chosen in rows.items()}


def _numbered(classes: list[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(classes)}


def _as_names(values: Any, count: int, what: str) -> np.ndarray:
    values = np.asarray(values, dtype=object)
    if values.shape != (count,):
        raise CiirError(f"{count} samples need {count} {what}s, not {list(values.shape)}.")
    names = np.empty(count, object)
    for row, value in enumerate(values):
        if value is None or str(value) in ("", "<NA>") or value != value:
            raise CiirError(f"sample {row} has no {what}.")
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        names[row] = unicodedata.normalize("NFC", value.decode() if isinstance(value, bytes) else str(value))
    return names


def _as_splits(values: Any, count: int) -> np.ndarray:
    names = [name.casefold() for name in _as_names(values, count, "split")]
    if strangers := sorted(set(names) - SPLIT_NAMES.keys()):
        raise CiirError(f"a split is train, validation or test, not {strangers[0]!r}.")
    return np.array([SPLIT_NAMES[name] for name in names])
