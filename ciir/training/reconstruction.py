"""The reconstruction loss that every drawing stage uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from jax.tree_util import Partial
from jaxtyping import Array

from ciir.data.modality import Modality
from ciir.recipes import Stage


class Reconstruction(NamedTuple):
    """A modality's measures, as a pytree. Called on raw outputs and their targets, it is the loss."""

    error: Callable[..., Array]
    finish: Callable[..., Array]
    similarity: Callable[..., Array]
    similarity_weight: Any  # None leaves the term uncomputed

    @classmethod
    def of(cls, modality: Modality, stage: Stage) -> Reconstruction:
        error, finish, similarity = map(Partial, (modality.error, modality.finish, modality.similarity))
        return cls(error, finish, similarity, stage.similarity_weight or None)

    def __call__(self, outputs: Array, targets: Array) -> Array:
        loss = self.error(outputs, targets)
        if self.similarity_weight is not None:
            loss += self.similarity_weight * (1 - self.similarity(self.finish(outputs), targets).mean())
        return loss
