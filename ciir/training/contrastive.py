"""A joint space from samples that come in pairs, by InfoNCE over the batch."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from ciir.data.dataset import check_name
from ciir.data.preparation import Preparation, prepared
from ciir.errors import CiirError, concerning, unknown
from ciir.losses import info_nce
from ciir.recipes import JointSettings
from ciir.space.loading import JointSpace
from ciir.training.batches import Batch, Rows, augmented
from ciir.training.job import Job
from ciir.training.loop import Callback, Trainer
from ciir.training.towers import View, check_spread, joint_space, untrained_towers


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Paired:
    """The same random rows of every view, each under its own augmentation."""

    rows: Rows
    augmentations: tuple[Any, ...]

    def __len__(self) -> int:
        return len(self.rows)

    def draw(self, key: PRNGKeyArray, size: int) -> Batch:
        row_key, augment_key = jax.random.split(key)
        batch = self.rows.draw(row_key, size)
        return {"xs": augmented(augment_key, self.augmentations, [batch[str(i)] for i in range(len(batch))])}


def contrastive_loss(towers: Sequence[Any], batch: Batch, temperature: float, key: PRNGKeyArray) -> Array:
    embeddings = [tower(x) for tower, x in zip(towers, batch["xs"], strict=True)]
    return jnp.stack([info_nce(a, b, temperature) for a, b in itertools.combinations(embeddings, 2)]).mean()


def fit_contrastive(
    samples: Mapping[str, Any],
    settings: JointSettings = JointSettings(),
    seed: int = 0,
    *,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    callback: Callback | None = None,
) -> JointSpace:
    """A tower for each name in `samples`, whose lists or arrays belong together row by row.

    `options` holds, by name, the fields of `Preparation`.
    """
    return train_contrastive(Trainer(seed, callback=callback), views_of(samples, options or {}), settings)


def views_of(
    samples: Mapping[str, Any], options: Mapping[str, Mapping[str, Any]], learn_from: np.ndarray | None = None
) -> list[View]:
    counts = {name: len(each) for name, each in samples.items()}
    if len(counts) < 2 or len(set(counts.values())) > 1 or min(counts.values()) < 2:
        raise CiirError(f"Pairs need two or more sides with the same number of samples, not {counts}.")
    if strangers := [name for name in options if name not in samples]:
        raise unknown("side", strangers[0], samples)
    views = []
    for name, each in samples.items():
        check_name(name)
        with concerning(name):
            views.append(View(name, *prepared(each, Preparation(**options.get(name, {})), learn_from)))
    return views


def train_contrastive(trainer: Trainer, views: Sequence[View], settings: JointSettings) -> JointSpace:
    rows = Rows({str(index): view.x for index, view in enumerate(views)})
    source = Paired(rows, tuple(view.modality.augmentation for view in views))
    towers = untrained_towers(trainer, views, settings)
    towers = trainer.train(
        Job("contrastive", settings, towers, contrastive_loss, source, settings.temperature)
    )
    space = joint_space("contrastive", views, towers, cosine=True)
    if settings.steps:
        check_spread(space, {view.name: view.x for view in views})
    return space
