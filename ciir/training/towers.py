"""What the two ways to learn a joint space share: a tower for each dataset, and the check for a collapse."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ciir.data.modality import Modality
from ciir.data.splits import some_rows
from ciir.errors import CiirError
from ciir.nn.networks import DeepTower, LinearTower
from ciir.recipes import JointSettings
from ciir.space.loading import JointSpace
from ciir.space.tower import Tower
from ciir.training.loop import Trainer

COLLAPSED = 0.05  # the embeddings' spread, as a share of their length or of 1 if they are shorter
CHECKED_SAMPLES = 512


class View(NamedTuple):
    """One tower's training samples."""

    name: str
    modality: Modality
    x: np.ndarray
    classes: tuple[str | None, ...] = ()


def untrained_towers(trainer: Trainer, views: Sequence[View], settings: JointSettings) -> list[Any]:
    network = LinearTower if settings.linear else DeepTower
    return [
        trainer.build(
            f"tower.{name}",
            settings,
            network,
            shape=modality.shape,
            addresses=settings.dim,
            keeps_level=modality.keeps_level,
        )
        for name, modality, *_ in views
    ]


def joint_space(recipe: str, views: Sequence[View], networks: Sequence[Any], cosine: bool) -> JointSpace:
    towers = (
        Tower(view.name, view.modality, view.classes, network, np.float32(cosine))
        for view, network in zip(views, networks, strict=True)
    )
    return JointSpace(towers, recipe)


def check_spread(space: JointSpace, samples: Mapping[str, np.ndarray]) -> None:
    for name, x in samples.items():
        embeddings = space.member(name).embed(some_rows(x, CHECKED_SAMPLES))
        spread, length = np.sqrt(embeddings.var(axis=0).sum()), np.linalg.norm(embeddings, axis=1).mean()
        if spread < COLLAPSED * max(length, 1):
            raise CiirError(
                f"The embeddings of {name} collapsed to a point (spread {spread:.2g}, length {length:.2g}). "
                "Lower learning_rate. For triplets, also raise spread_weight, or check the labels."
            )
