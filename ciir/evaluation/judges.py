"""Judges: one classifier for each dataset, which learns from that dataset's judge split alone."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array

from ciir.data.dataset import Dataset
from ciir.nn.batched import Batched
from ciir.recipes import Recipe
from ciir.training.classifier import classifier_job
from ciir.training.loop import Trainer


class Verdict(NamedTuple):
    """The address that a judge sees in each sample, and the features that it sees it in."""

    address: Any
    features: Any


def train_judges(trainer: Trainer, datasets: Sequence[Dataset], recipe: Recipe) -> dict[str, Batched]:
    """By dataset, a function from samples to their `Verdict`."""

    def train(dataset: Dataset) -> tuple[str, Batched]:
        job = classifier_job(trainer, "judge", dataset, dataset.judge, recipe.judge)
        return dataset.name, Batched(_verdict, trainer.train(job))

    return dict(trainer.side_by_side(partial(train, dataset) for dataset in datasets))


def _verdict(classifier: Any, x: Array) -> Verdict:
    logits, features = classifier(x)
    return Verdict(logits.argmax(axis=-1).astype(np.int32), features)
