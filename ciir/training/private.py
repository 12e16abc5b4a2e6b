"""Stage 1: a private autoencoder for each dataset, of which only the decoder is kept."""

from typing import Any

from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.nn.networks import PrivatePair
from ciir.recipes import Recipe
from ciir.training.batches import Batch, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer
from ciir.training.reconstruction import Reconstruction


def private_loss(pair: PrivatePair, batch: Batch, error: Reconstruction, key: PRNGKeyArray) -> Array:
    return error(pair.decoder(pair.encode(batch["x"]), batch["address"]), batch["x"])


def train_private_decoder(trainer: Trainer, dataset: Dataset, recipe: Recipe) -> Any:
    name, stage = f"private.{dataset.name}", recipe.private
    pair = trainer.build(name, stage, PrivatePair, **dataset.sizes, dim=recipe.dim, embedding=stage.embedding)
    rows = Rows({"x": dataset.train.x, "address": dataset.train.labels})
    return trainer.train(
        Job(name, stage, pair, private_loss, rows, Reconstruction.of(dataset.modality, stage))
    ).decoder
