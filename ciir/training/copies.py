"""Augmented copies of a train split, for the stages that learn to draw."""

import dataclasses

import jax
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from ciir.data.arrays import to_uint8
from ciir.data.augment import Augmentation, Jitter
from ciir.data.dataset import Dataset
from ciir.nn.batched import Batched
from ciir.recipes import Recipe
from ciir.training.loop import Trainer

GROWTH, FEWEST, MOST = 4, 2000, 50_000  # of a whole train split


def with_copies(trainer: Trainer, dataset: Dataset, recipe: Recipe) -> Dataset:
    """The dataset with each class of its train split topped up to one size.

    That is `recipe.augmented_per_index`, or less for a dataset that is small or has many classes.
    """
    train = dataset.train
    classes = [np.flatnonzero(train.labels == k) for k in np.unique(train.labels)]
    size = min(
        recipe.augmented_per_index, max(GROWTH * len(train), FEWEST) // len(classes), MOST // len(classes)
    )
    sources = np.concatenate([np.resize(rows, max(size - len(rows), 0)) for rows in classes])
    if not sources.size:
        return dataset
    gentler = jax.tree.map(lambda amount: amount * recipe.augmentation, dataset.modality.augmentation)
    augment = Batched(_augmented, (gentler, trainer.key(f"copies.{dataset.name}")))
    enlarged = train[np.concatenate([np.arange(len(train)), sources])]
    copies = augment(train.x[sources], np.arange(len(sources)))
    enlarged.x[len(train) :] = to_uint8(copies) if train.x.dtype == np.uint8 else copies
    return dataclasses.replace(dataset, train=enlarged)


def _augmented(weights: tuple[Augmentation | Jitter, PRNGKeyArray], x: Array, rows: Array) -> Array:
    augmentation, key = weights
    return augmentation(jax.random.fold_in(key, rows[0]), x, sharp=True)
