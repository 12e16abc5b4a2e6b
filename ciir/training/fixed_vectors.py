"""The baseline that replaces each representation by one learned vector for its address."""

from collections.abc import Callable
from typing import Any

import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.nn.batched import Batched
from ciir.nn.networks import FixedVectors
from ciir.recipes import Recipe
from ciir.space.member import Member
from ciir.training.batches import Batch, Rows
from ciir.training.loop import Job, Trainer


def fixed_vectors_loss(
    trained: dict[str, Any],
    batch: Batch,
    given: tuple[dict[str, Any], Callable[..., Array]],
    key: PRNGKeyArray,
) -> Array:
    frozen, error = given
    parts = frozen | trained
    return error(parts["receiver"](parts["vectors"](batch["address"])), batch["x"])


def train_fixed_vectors(
    trainer: Trainer, dataset: Dataset, member: Member, recipe: Recipe, train_receiver: bool
) -> np.ndarray:
    """The output at each address, with the receiver frozen (FV-FR) or a copy of it trained along (FV-TR)."""
    name, stage = f"fixed_vectors.{'trained' if train_receiver else 'frozen'}_receiver", recipe.fixed_vectors
    vectors = {"vectors": trainer.build(name, stage, FixedVectors, **dataset.sizes, dim=recipe.dim)}
    receiver = {"receiver": member.wiring.receiver}  # type: ignore[union-attr]
    trained, frozen = (vectors | receiver, {}) if train_receiver else (vectors, receiver)
    rows = Rows({"x": dataset.train.x, "address": dataset.train.labels})
    given = frozen, Partial(dataset.modality.error)
    job = Job(name, stage, trained, fixed_vectors_loss, rows, given, after=[f"receiver.{dataset.name}"])
    parts = frozen | trainer.train(job)
    return Batched(_outputs, (parts, Partial(dataset.modality.finish)))(np.arange(len(dataset.classes)))


def _outputs(weights: tuple[dict[str, Any], Callable[[Array], Array]], addresses: Array) -> Array:
    parts, finish = weights
    return finish(parts["receiver"](parts["vectors"](addresses)))
