"""What an address space and a joint space have in common."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from ciir import runtime
from ciir.data.arrays import ValueRange
from ciir.data.modality import as_samples
from ciir.errors import unknown
from ciir.space import storage
from ciir.space.member import Member
from ciir.space.tower import Tower

M = TypeVar("M", Member, Tower)


class Space(Generic[M]):
    """Datasets by name, which never change."""

    def __init__(self, members: Iterable[M], recipe: str):
        self._members: dict[str, M] = {member.name: member for member in members}
        self.recipe = recipe

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self.datasets)}; recipe {self.recipe!r})"

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(self._members)

    @property
    def members(self) -> tuple[M, ...]:
        return tuple(self._members.values())

    @property
    def euclidean(self) -> bool:
        """Whether embeddings are compared by their distance, and not by their dot product."""
        return self.members[0].euclidean

    def member(self, name: str) -> M:
        if name not in self._members:
            raise unknown("dataset", name, self._members)
        return self._members[name]

    def classes(self, dataset: str) -> tuple[str | None, ...]:
        """Class names, in address order, with None at an address that the dataset lacks."""
        return self.member(dataset).classes

    def embed(self, x: Any, source: str, *, value_range: ValueRange = None) -> np.ndarray:
        """Vectors for search, which compare across datasets. No label is needed."""
        member = self.member(source)
        return member.embed(as_samples(member.modality, x, value_range))

    def save(self, folder: str | os.PathLike[str], half: bool = False) -> None:
        """Write the space atomically, as safetensors and JSON. `half` rounds its networks to float16.

        Among several hosts, only the first writes.
        """
        if runtime.is_primary():
            storage.save(Path(folder), self.members, self.recipe, half)
