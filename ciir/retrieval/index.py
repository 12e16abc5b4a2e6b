"""Exact search among items of any of a space's datasets."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ciir.data.arrays import ValueRange
from ciir.data.modality import are_paths, as_batch
from ciir.errors import CiirError, needs_extra
from ciir.ranking import at_unit_length
from ciir.retrieval import storage
from ciir.space.address_space import AddressSpace
from ciir.space.base import Space
from ciir.training.checkpoints import digest

JOIN = "+"  # between the datasets of an item that joins several; no dataset's name has it


class Hit(NamedTuple):
    id: str
    dataset: str
    label: str | None  # the class that was given, or else the one that an address space routed it to
    score: float  # a dot product, or the negative of a Euclidean distance


class Index:
    """Samples are given with the name of their dataset.

    A mapping from several names to samples that belong together row by row joins them, as their sum.
    """

    def __init__(self, space: Space[Any]):
        try:
            import faiss
        except ModuleNotFoundError as error:
            raise needs_extra("search") from error
        self.space = space
        self._faiss: Any = faiss
        self._vectors: Any = None
        self._items = storage.Items([], [], [])
        self._selectors: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._items.ids)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], space: Space[Any]) -> Index:
        """`space` is the one that made it, or that one with datasets attached."""
        index = cls(space)
        models, index._items, index._vectors = storage.load(Path(folder))
        indexed, given = (
            {name for joined in set(index._items.datasets) for name in joined.split(JOIN)},
            _models(space),
        )
        for name, model in models.items():
            if given.get(name) != model and (name in given or name in indexed):
                raise CiirError(
                    f"The index in {folder} was made by another model, with its own {name}. "
                    "Give the space that made it, or build the index again."
                )
        return index

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the index atomically."""
        if not self:
            raise CiirError("The index is empty, so there is nothing to save.")
        storage.save(Path(folder), _models(self.space), self._items, self._vectors)

    def add(
        self,
        x: Any,
        source: str | None = None,
        *,
        ids: Sequence[Any] | None = None,
        labels: Sequence[Any] | None = None,
        value_range: ValueRange = None,
    ) -> None:
        """An item replaces one of its dataset with its id. Without `ids`, files take their paths."""
        samples = _by_dataset(x, source)
        embeddings, (name, first) = self._embed(samples, value_range), next(iter(samples.items()))
        if ids is None and are_paths(self.space.member(name).modality, as_batch(first)):
            ids = [Path(path).absolute() for path in as_batch(first)]
        self.add_embeddings(embeddings, list(samples), ids, labels)

    def add_embeddings(
        self,
        embeddings: np.ndarray,
        sources: Sequence[str],
        ids: Sequence[Any] | None,
        labels: Sequence[Any] | None,
    ) -> None:
        """As `add`, for the sum of the space's own embeddings of `sources`."""
        dataset, count = self._joined(sources), len(embeddings)
        held = {i: row for row, (i, d) in enumerate(zip(*self._items[:2], strict=True)) if d == dataset}
        if ids is None:
            start = 1 + max((int(each) for each in held if each.isdecimal()), default=-1)
            ids = range(start, start + count)
        ids, labels = list(map(str, ids)), [None] * count if labels is None else labels
        if not len(set(ids)) == len(ids) == len(labels) == count:
            raise CiirError(f"{count} items need {count} distinct ids, and as many labels if any.")
        routed = self._routed(embeddings, sources[0])
        labels = [guess if label is None else str(label) for label, guess in zip(labels, routed, strict=True)]

        if self._vectors is None:
            kind = self._faiss.IndexFlatL2 if self.space.euclidean else self._faiss.IndexFlatIP
            self._vectors = kind(embeddings.shape[1])
        if replaced := {held[each] for each in ids if each in held}:
            self._vectors.remove_ids(np.array(sorted(replaced)))
            self._items = storage.Items(
                *([v for row, v in enumerate(c) if row not in replaced] for c in self._items)
            )
        self._vectors.add(self._scaled(embeddings, len(sources)))
        for column, values in zip(self._items, (ids, [dataset] * count, labels), strict=True):
            column.extend(values)
        self._selectors.clear()

    def search(
        self,
        x: Any,
        source: str | None = None,
        *,
        k: int = 10,
        within: str | None = None,
        value_range: ValueRange = None,
    ) -> list[list[Hit]]:
        """For each query, the `k` nearest items, or all that there are. `within` keeps to one dataset."""
        samples = _by_dataset(x, source)
        return self.search_embeddings(self._embed(samples, value_range), list(samples), k, within)

    def search_embeddings(
        self, embeddings: np.ndarray, sources: Sequence[str], k: int, within: str | None
    ) -> list[list[Hit]]:
        if k < 1:
            raise CiirError(f"k must be 1 or more, not {k}.")
        options = None if within is None else self._faiss.SearchParameters(sel=self._selector(within))
        if not self:
            return [[] for _ in embeddings]
        scores, rows = self._vectors.search(
            self._scaled(embeddings, len(sources)), min(k, len(self)), params=options
        )
        scores = -np.sqrt(np.maximum(scores, 0)) if self.space.euclidean else scores
        ids, datasets, labels = self._items
        return [
            [
                Hit(ids[row], datasets[row], labels[row], score)
                for row, score in zip(*found, strict=True)
                if row >= 0
            ]
            for found in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    def _embed(self, samples: Mapping[str, Any], value_range: ValueRange) -> np.ndarray:
        return summed([self.space.embed(x, name, value_range=value_range) for name, x in samples.items()])

    def _scaled(self, sums: np.ndarray, parts: int) -> np.ndarray:
        """A sum at the scale of one embedding, so that joined and single items rank fairly."""
        if parts > 1 and not (self.space.euclidean or isinstance(self.space, AddressSpace)):
            return at_unit_length(sums)
        return sums / np.float32(parts)

    def _routed(self, embeddings: np.ndarray, source: str) -> list[str | None]:
        if not isinstance(self.space, AddressSpace):
            return [None] * len(embeddings)
        classes = self.space.classes(source)
        return [classes[k] for k in embeddings[:, : self.space.addresses].argmax(axis=1).tolist()]

    def _joined(self, sources: Sequence[str]) -> str:
        return JOIN.join(self.space.member(name).name for name in sources)

    def _selector(self, within: str) -> Any:
        if within not in self._selectors:
            wanted = set(self._joined(within.split(JOIN)).split(JOIN))
            chosen = {name for name in set(self._items.datasets) if wanted <= set(name.split(JOIN))}
            bits = np.packbits(
                np.array([name in chosen for name in self._items.datasets], bool), bitorder="little"
            )
            self._selectors[within] = self._faiss.IDSelectorBitmap(bits)
        return self._selectors[within]


def summed(embeddings: Sequence[np.ndarray]) -> np.ndarray:
    if len(counts := sorted({len(each) for each in embeddings})) > 1:
        raise CiirError(f"Joined datasets need equally many samples, not {' and '.join(map(str, counts))}.")
    return sum(embeddings[1:], embeddings[0])


def _by_dataset(x: Any, source: str | None) -> Mapping[str, Any]:
    if isinstance(x, Mapping) and x and source is None:
        return x
    if source is None:
        raise CiirError("Name the samples' dataset as source, or pass a mapping from names to samples.")
    return {source: x}


def _models(space: Space[Any]) -> dict[str, str]:
    return {member.name: digest(member.weights) for member in space.members}
