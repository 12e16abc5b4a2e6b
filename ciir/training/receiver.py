"""Stage 3: a receiver that learns each sample from its representation alone. No label is in a batch."""

import numpy as np
from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.nn.networks import Receiver
from ciir.recipes import Recipe
from ciir.training.batches import Batch, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer
from ciir.training.reconstruction import Reconstruction


def receiver_loss(receiver: Receiver, batch: Batch, error: Reconstruction, key: PRNGKeyArray) -> Array:
    return error(receiver(batch["z"]), batch["x"])


def receiver_job(
    trainer: Trainer, dataset: Dataset, z: np.ndarray, recipe: Recipe, after: str = "unified"
) -> Job:
    """`z` holds the representations of the train split, which the frozen encoder `after` gave."""
    name, stage = f"receiver.{dataset.name}", recipe.receiver
    receiver = trainer.build(name, stage, Receiver, **dataset.sizes, dim=z.shape[1])
    rows, error = Rows({"x": dataset.train.x, "z": z}), Reconstruction.of(dataset.modality, stage)
    return Job(name, stage, receiver, receiver_loss, rows, error, [after])
