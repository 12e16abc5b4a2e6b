"""Stage 3: a receiver that learns each sample from its representation alone. No label is in a batch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.nn.networks import Discriminator, Receiver
from ciir.recipes import Recipe, Stage
from ciir.training.batches import Batch, Rows
from ciir.training.loop import Job, Trainer


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Objective:
    """The modality's measures, and the weights of the loss. A term of weight 0 is None, and not computed."""

    error: Callable[..., Array]
    finish: Callable[..., Array]
    similarity: Callable[..., Array]
    similarity_weight: float | None
    adversarial_weight: float | None
    noise: float | None
    shared: int | None = field(metadata={"static": True})  # dimensions that other datasets write too


def receiver_loss(networks: dict[str, Any], batch: Batch, given: Objective, key: PRNGKeyArray) -> Array:
    x, z = batch["x"], batch["z"]
    if given.noise is not None:
        z += given.noise * jax.random.normal(key, z.shape)
    half = len(z) // 2
    if given.shared is not None:  # half the batch arrives as it would from another dataset
        z = z.at[half:, given.shared :].set(0)
    raw = networks["receiver"](z)
    loss = given.error(raw, x)
    outputs = given.finish(raw)
    if given.similarity_weight is not None:
        loss += given.similarity_weight * (1 - given.similarity(outputs, x).mean())
    if given.adversarial_weight is not None:
        loss += given.adversarial_weight * adversarial_loss(
            networks["discriminator"], outputs[half:], x[half:], z[half:]
        )
    return loss


def adversarial_loss(discriminator: Discriminator, outputs: Array, real: Array, z: Array) -> Array:
    """Both players' least-squares losses in one, so that one loop trains both: each sees the other frozen."""
    seen = discriminator(jnp.concatenate([real, jax.lax.stop_gradient(outputs)]), jnp.concatenate([z, z]))
    telling_apart = jnp.mean((seen[: len(z)] - 1) ** 2 + seen[len(z) :] ** 2)
    fooling = jnp.mean((jax.lax.stop_gradient(discriminator)(outputs, z) - 1) ** 2)
    return telling_apart + fooling


def receiver_job(
    trainer: Trainer,
    dataset: Dataset,
    z: np.ndarray,
    recipe: Recipe,
    shared: int | None = None,
    after: str = "unified",
) -> Job:
    """`z` holds the representations of the train split, which the frozen encoder `after` gave."""
    name, stage, modality = f"receiver.{dataset.name}", recipe.receiver, dataset.modality
    sizes = {**dataset.sizes, "dim": z.shape[1]}
    networks = {"receiver": trainer.build(name, stage, Receiver, **sizes)}
    if stage.adversarial_weight:
        shape = Stage(channels=stage.discriminator_channels, hidden=128)
        networks["discriminator"] = trainer.build(
            f"discriminator.{dataset.name}", shape, Discriminator, **sizes
        )
    measures = map(Partial, (modality.error, modality.finish, modality.similarity))
    weights = (weight or None for weight in (stage.similarity_weight, stage.adversarial_weight, stage.noise))
    objective = Objective(*measures, *weights, shared)  # type: ignore[call-arg,arg-type]
    return Job(name, stage, networks, receiver_loss, Rows({"x": dataset.train.x, "z": z}), objective, [after])
