"""Stage 3: a receiver that learns each sample from its representation alone."""

from collections.abc import Callable

import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.nn.networks import Receiver
from ciir.recipes import Recipe
from ciir.training.batches import Batch, Rows
from ciir.training.loop import Job, Trainer


def receiver_loss(receiver: Receiver, batch: Batch, error: Callable[..., Array], key: PRNGKeyArray) -> Array:
    return error(receiver(batch["z"]), batch["x"])


def receiver_job(trainer: Trainer, dataset: Dataset, z: np.ndarray, recipe: Recipe) -> Job:
    """`z` holds the frozen encoder's representations of the train split. No label is in a batch."""
    name, stage = f"receiver.{dataset.name}", recipe.receiver
    receiver = trainer.build(name, stage, Receiver, **dataset.sizes, dim=recipe.dim)
    rows = Rows({"x": dataset.train.x, "z": z})
    return Job(name, stage, receiver, receiver_loss, rows, Partial(dataset.modality.error), after=["unified"])
