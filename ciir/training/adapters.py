"""Stage 5, second part: the adapters between the frozen base and an attached dataset's latents."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.losses import cross_entropy, squared_error
from ciir.metrics import class_deviations, class_means
from ciir.nn.networks import ReadAdapter, WriteAdapter
from ciir.recipes import Recipe
from ciir.training.batches import Batch, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer


class WriteTargets(NamedTuple):
    """Gaussians by address, `[addresses, dim]`, on the base's side and on the attached dataset's."""

    prototypes: Any
    noise: Any
    means: Any
    deviations: Any
    decoder: Any
    finish: Callable[[Array], Array]
    critic: Any
    critic_weight: float


def write_adapter_loss(adapter: WriteAdapter, batch: Batch, given: WriteTargets, key: PRNGKeyArray) -> Array:
    """One draw of noise makes both the input and the target. With two, the best answer is the mean."""
    address = batch["address"]
    noise = jax.random.normal(key, (len(address), given.means.shape[1]))
    latent = adapter(given.prototypes[address] + given.noise[address] * noise)
    target = given.means[address] + given.deviations[address] * noise
    logits, _ = given.critic(given.finish(given.decoder(latent)))
    mismatch = squared_error(latent, target) / jnp.mean(given.deviations**2)
    return mismatch + given.critic_weight * cross_entropy(logits, address)


def read_adapter_loss(adapter: ReadAdapter, batch: Batch, given: None, key: PRNGKeyArray) -> Array:
    return cross_entropy(adapter(batch["latent"]), batch["address"])


def train_write_adapter(
    trainer: Trainer,
    dataset: Dataset,
    latents: np.ndarray,
    prototypes: np.ndarray,
    noise: np.ndarray,
    decoder: Any,
    critic: Any,
    recipe: Recipe,
) -> WriteAdapter:
    name, stage, labels = f"write_adapter.{dataset.name}", recipe.write_adapter, dataset.train.labels
    adapter = trainer.build(name, stage, WriteAdapter, **dataset.sizes, dim=latents.shape[1])
    means, deviations = (
        measure(latents, labels, len(prototypes)) for measure in (class_means, class_deviations)
    )
    finish = Partial(dataset.modality.finish)
    given = WriteTargets(prototypes, noise, means, deviations, decoder, finish, critic, stage.critic_weight)
    after = ["unified", f"attached_latent.{dataset.name}", f"critic.{dataset.name}"]
    return trainer.train(
        Job(name, stage, adapter, write_adapter_loss, Rows({"address": labels}), given, after)
    )


def train_read_adapter(
    trainer: Trainer, dataset: Dataset, latents: np.ndarray, recipe: Recipe
) -> ReadAdapter:
    name, stage = f"read_adapter.{dataset.name}", recipe.read_adapter
    adapter = trainer.build(name, stage, ReadAdapter, **dataset.sizes, dim=latents.shape[1])
    rows = Rows({"latent": latents, "address": dataset.train.labels})
    after = [f"attached_latent.{dataset.name}"]
    return trainer.train(Job(name, stage, adapter, read_adapter_loss, rows, after=after))
