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
from ciir.losses import squared_error
from ciir.nn.batched import Batched
from ciir.nn.networks import Discriminator, Receiver
from ciir.recipes import Recipe, Stage
from ciir.training.batches import Batch, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Objective:
    """The modality's measures, and the weights of the loss. A term of weight 0 is None, and not computed."""

    error: Callable[..., Array]
    finish: Callable[..., Array]
    similarity: Callable[..., Array]
    critic: Any
    weights: dict[str, Any]
    style: tuple[int, int] | None = field(metadata={"static": True})  # its dimensions, if they are aligned


def receiver_loss(networks: dict[str, Any], batch: Batch, given: Objective, key: PRNGKeyArray) -> Array:
    x, z, weights = batch["x"], batch["z"], given.weights
    style_key, grain_key = jax.random.split(key)
    foreign = slice(len(z) // 2, None)
    if given.style:
        z = z.at[foreign].set(_as_if_foreign(z[foreign], *given.style, weights["style_noise"], style_key))
    raw = networks["receiver"](z)
    loss, outputs = given.error(raw, x), given.finish(raw)
    if weights["similarity_weight"] is not None:
        loss += weights["similarity_weight"] * (1 - given.similarity(outputs, x).mean())
    if weights["perceptual_weight"] is not None:
        # Under grain, neither a faint outline nor a pattern that only this critic sees will do.
        grainy = outputs[foreign] + weights["grain"] * jax.random.normal(grain_key, outputs[foreign].shape)
        loss += weights["perceptual_weight"] * squared_error(given.critic(grainy)[1], batch["features"][foreign]) / weights["scale"]
    if weights["adversarial_weight"] is not None:
        contest = adversarial_loss(networks["discriminator"], outputs[foreign], x[foreign], z[foreign])
        loss += weights["adversarial_weight"] * contest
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
    style: slice | None = None,
    critic: Any = None,
    after: str = "unified",
) -> Job:
    """`z` holds the representations of the train split, which the frozen encoder `after` gave."""
    name, stage, modality = f"receiver.{dataset.name}", recipe.receiver, dataset.modality
    sizes = {**dataset.sizes, "dim": z.shape[1]}
    networks = {"receiver": trainer.build(name, stage, Receiver, **sizes)}
    if stage.adversarial_weight:
        shape = Stage(channels=stage.discriminator_channels, hidden=128)
        networks["discriminator"] = trainer.build(f"discriminator.{dataset.name}", shape, Discriminator, **sizes)
    arrays = {"x": dataset.train.x, "z": z}
    weights = {term: value or None for term, value in vars(stage).items() if term.endswith("_weight")}
    weights |= {"style_noise": stage.style_noise, "grain": stage.grain}
    if critic is not None:
        arrays["features"] = Batched(_features, critic)(dataset.train.x)
        weights["scale"] = float(arrays["features"].var(axis=0).mean()) + 1e-9
    measures = map(Partial, (modality.error, modality.finish, modality.similarity))
    objective = Objective(*measures, critic, weights, style and (style.start, style.stop))  # type: ignore[call-arg,arg-type]
    return Job(name, stage, networks, receiver_loss, Rows(arrays), objective, [after])


def _as_if_foreign(z: Array, start: int, stop: int, noise: Array, key: PRNGKeyArray) -> Array:
    """Without the detail, and with the style moved at random, so that styles between samples are learned too."""
    style = jnp.sqrt(1 - noise**2) * z[:, start:stop] + noise * jax.random.normal(key, (len(z), stop - start))
    return jnp.hstack([z[:, :start], style, jnp.zeros_like(z[:, stop:])])


def _features(critic: Any, x: Array) -> Array:
    return critic(x)[1]
