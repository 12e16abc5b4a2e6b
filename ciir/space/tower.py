"""One dataset in a joint space that was learned from pairs or triplets."""

import functools
from dataclasses import dataclass
from typing import Any

from jaxtyping import Array

from ciir.data.modality import Modality
from ciir.metrics import unit
from ciir.nn.batched import Batched


@dataclass(frozen=True, eq=False)
class Tower:
    name: str
    modality: Modality
    classes: tuple[str | None, ...]
    network: Any
    normalized: Any  # 1 if embeddings have unit length and are compared by cosine, or else 0

    @property
    def euclidean(self) -> bool:
        return not self.normalized

    @property
    def weights(self) -> Any:
        return self.network

    @functools.cached_property
    def embed(self) -> Batched:
        return Batched(_as_it_is if self.euclidean else _at_unit_length, self.network)


def _as_it_is(network: Any, x: Array) -> Array:
    return network(x)


def _at_unit_length(network: Any, x: Array) -> Array:
    return unit(network(x))
