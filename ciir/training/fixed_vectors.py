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
from ciir.space.wiring import Wiring
from ciir.training.batches import Batch, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer

VECTOR_SCALE = 10  # the vectors have far to go, at a learning rate that must also suit the receiver


def fixed_vectors_loss(
    trained: dict[str, Any],
    batch: Batch,
    given: tuple[Wiring, Callable[..., Array]],
    key: PRNGKeyArray,
) -> Array:
    wiring, error = given
    return error(_realized(trained, wiring, batch["address"]), batch["x"])


def train_fixed_vectors(
    trainer: Trainer, dataset: Dataset, member: Member, recipe: Recipe, train_receiver: bool
) -> np.ndarray:
    """The output at each address, with the receiver frozen (FV-FR) or a copy of it trained along (FV-TR)."""
    name, stage = f"fixed_vectors.{'trained' if train_receiver else 'frozen'}_receiver", recipe.fixed_vectors
    # Without the router, so that a changed router does not train this stage again.
    wiring: Any = member.wiring._replace(router=None)
    trained = {"vectors": trainer.build(name, stage, FixedVectors, **dataset.sizes, dim=recipe.dim)}
    trained |= {"receiver": wiring.receiver} if train_receiver else {}
    rows = Rows({"x": dataset.train.x, "address": dataset.train.labels})
    given = wiring, Partial(dataset.modality.error)
    trained = trainer.train(
        Job(name, stage, trained, fixed_vectors_loss, rows, given, [f"receiver.{dataset.name}"])
    )
    outputs = Batched(_outputs, (trained, wiring, Partial(dataset.modality.finish)))
    return outputs(np.arange(len(dataset.classes)))


def _realized(trained: dict[str, Any], wiring: Any, addresses: Array) -> Array:
    receiver = trained.get("receiver", wiring.receiver)
    return wiring._replace(receiver=receiver).realize(VECTOR_SCALE * trained["vectors"](addresses))


def _outputs(weights: tuple[dict[str, Any], Wiring, Callable[[Array], Array]], addresses: Array) -> Array:
    trained, wiring, finish = weights
    return finish(_realized(trained, wiring, addresses))
