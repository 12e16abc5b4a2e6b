"""Stage 5, first part: an attached dataset's own address encoder and label-free decoder."""

from collections.abc import Callable

from jax.tree_util import Partial
from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.losses import cross_entropy
from ciir.nn.networks import AttachedPair, select
from ciir.recipes import Recipe
from ciir.training.batches import Batch, Rows
from ciir.training.loop import Job, Trainer


def attached_latent_loss(
    pair: AttachedPair, batch: Batch, given: tuple[Callable[..., Array], float], key: PRNGKeyArray
) -> Array:
    error, index_weight = given
    latents, logits = pair.encoder(batch["x"])
    outputs = pair.decoder(select(latents, batch["address"]))
    return error(outputs, batch["x"]) + index_weight * cross_entropy(logits, batch["address"])


def train_attached_pair(trainer: Trainer, dataset: Dataset, dim: int, recipe: Recipe) -> AttachedPair:
    name, stage = f"attached_latent.{dataset.name}", recipe.attached_latent
    pair = trainer.build(name, stage, AttachedPair, **dataset.sizes, dim=dim)
    rows = Rows({"x": dataset.train.x, "address": dataset.train.labels})
    given = Partial(dataset.modality.error), stage.index_weight
    return trainer.train(Job(name, stage, pair, attached_latent_loss, rows, given))
