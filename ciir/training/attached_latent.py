"""Stage 5, first part: an attached dataset's own address encoder and label-free decoder."""

from dataclasses import replace
from typing import Any

from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.losses import cross_entropy
from ciir.nn.networks import AddressEncoder, Receiver, select
from ciir.recipes import Recipe
from ciir.training.batches import Batch, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer
from ciir.training.reconstruction import Reconstruction


def attached_latent_loss(
    pair: dict[str, Any], batch: Batch, given: tuple[Reconstruction, float], key: PRNGKeyArray
) -> Array:
    error, index_weight = given
    latents, logits = pair["encoder"](batch["x"])
    outputs = pair["decoder"](select(latents, batch["address"]))
    return error(outputs, batch["x"]) + index_weight * cross_entropy(logits, batch["address"])


def train_attached_pair(trainer: Trainer, dataset: Dataset, recipe: Recipe) -> dict[str, Any]:
    """The encoder and the decoder."""
    name, stage = f"attached_latent.{dataset.name}", recipe.attached_latent
    sizes = {**dataset.sizes, "dim": recipe.dim}
    pair = {
        "encoder": trainer.build(name, stage, AddressEncoder, **sizes),
        "decoder": trainer.build(f"{name} decoder", replace(stage, network=stage.decoder), Receiver, **sizes),
    }
    rows = Rows({"x": dataset.train.x, "address": dataset.train.labels})
    given = Reconstruction.of(dataset.modality, stage), stage.index_weight
    return trainer.train(Job(name, stage, pair, attached_latent_loss, rows, given))
