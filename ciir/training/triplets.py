"""A joint space from labelled datasets, by batch-hard triplets across all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from ciir.data.classes import ClassMap
from ciir.data.dataset import Dataset
from ciir.data.placing import placed_together
from ciir.errors import CiirError
from ciir.losses import batch_hard_triplet
from ciir.metrics import unit
from ciir.recipes import JointSettings
from ciir.space.loading import JointSpace
from ciir.training.batches import Batch, Matched, augmented
from ciir.training.job import Job
from ciir.training.loop import Callback, Trainer
from ciir.training.towers import View, check_spread, joint_space, untrained_towers


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ByLabel:
    """`per_label` samples of each dataset for as many labels as fit. A label that one lacks is marked -1."""

    samples: Matched
    augmentations: tuple[Any, ...]
    per_label: int = field(metadata={"static": True})

    def __len__(self) -> int:
        return len(self.samples)

    def draw(self, key: PRNGKeyArray, size: int) -> Batch:
        label_key, sample_key, augment_key = jax.random.split(key, 3)
        counts = self.samples.counts
        chosen = jax.random.permutation(label_key, counts.shape[1])[: size // self.per_label]
        labels = jnp.repeat(chosen, self.per_label)
        xs = augmented(augment_key, self.augmentations, self.samples.at(sample_key, labels))
        return {"xs": xs, "labels": tuple(jnp.where(counts[:, labels] > 0, labels[None], -1))}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Mining:
    margin: float | None
    spread_weight: float
    cosine: bool = field(metadata={"static": True})


def triplet_loss(towers: Sequence[Any], batch: Batch, mining: Mining, key: PRNGKeyArray) -> Array:
    """Where most hard triplets are wrong, one point for all scores best. The last term forbids it."""
    embeddings = [tower(x) for tower, x in zip(towers, batch["xs"], strict=True)]
    loss = batch_hard_triplet(
        jnp.vstack(embeddings), jnp.hstack(batch["labels"]), mining.margin, mining.cosine
    )
    variances = jnp.stack([(unit(each) if mining.cosine else each).var(axis=0).sum() for each in embeddings])
    # A deviation's slope, unlike a variance's, does not vanish at the point. The epsilon keeps it finite.
    return loss + mining.spread_weight * jax.nn.relu(1 - jnp.sqrt(variances + 1e-6)).mean()


def fit_triplets(
    datasets: Sequence[Dataset],
    settings: JointSettings = JointSettings(),
    seed: int = 0,
    *,
    class_maps: Mapping[str, ClassMap] | None = None,
    callback: Callback | None = None,
) -> JointSpace:
    """A tower for each dataset, learned from its train split. Classes are paired as `fit` pairs them."""
    return train_triplets(
        Trainer(seed, callback=callback), placed_together(datasets, class_maps or {}), settings
    )


def train_triplets(trainer: Trainer, datasets: Sequence[Dataset], settings: JointSettings) -> JointSpace:
    if settings.batch_size < 2 * settings.per_label or settings.per_label * len(datasets) < 2:
        raise CiirError("A batch needs 2 labels with 2 samples each. Raise batch_size or per_label.")
    views = [View(d.name, d.modality, d.train.x, d.classes) for d in datasets]
    samples = Matched.of([dataset.train for dataset in datasets], len(datasets[0].classes))
    source = ByLabel(samples, tuple(view.modality.augmentation for view in views), settings.per_label)
    mining, towers = (
        Mining(settings.margin or None, settings.spread_weight, settings.distance == "cosine"),
        untrained_towers(trainer, views, settings),
    )
    towers = trainer.train(Job("triplets", settings, towers, triplet_loss, source, mining))
    space = joint_space("triplets", views, towers, mining.cosine)
    if settings.steps:
        check_spread(space, {view.name: view.x for view in views})
    return space
