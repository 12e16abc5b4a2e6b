"""Runs that learn a joint space from pairs or triplets, with a report on held-out samples."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ciir.data.dataset import Dataset
from ciir.data.partition import SHARES, first_equal_rows
from ciir.errors import CiirError
from ciir.evaluation import retrieval
from ciir.evaluation.figures import means
from ciir.experiments.own_runs import Launch
from ciir.ranking import ROOM
from ciir.recipes import JointSettings
from ciir.results import Finding, Row
from ciir.training.checkpoints import digest
from ciir.training.contrastive import train_contrastive
from ciir.training.loop import Trainer
from ciir.training.towers import View
from ciir.training.triplets import train_triplets


def run_contrastive(launch: Launch, views: Sequence[View], settings: JointSettings) -> list[Row]:
    """15% of the distinct pairs, and at least one room of them, are held out for matching."""
    first = first_equal_rows(np.column_stack([first_equal_rows(view.x) for view in views]))
    distinct = np.random.default_rng(0).permutation(np.unique(first))
    if len(distinct) < 2 * ROOM:
        raise CiirError(f"There are {len(distinct)} distinct pairs. Training and measuring need {2 * ROOM}.")
    held = distinct[: max(ROOM, round(SHARES["test"] * len(distinct)))]

    def work(trainer: Trainer) -> Any:
        space = train_contrastive(
            trainer, [v._replace(x=v.x[~np.isin(first, held)]) for v in views], settings
        )
        return space, lambda: list(retrieval.matching(space, {view.name: view.x[held] for view in views}))

    data = digest([(view.name, view.x) for view in views])
    return launch.run(launch.corpus([]), {"name": "contrastive", **settings.settings(), "data": data}, work)


def run_triplets(launch: Launch, datasets: Sequence[Dataset], settings: JointSettings) -> list[Row]:
    """`datasets` are placed together."""
    corpus = launch.corpus(datasets)

    def work(trainer: Trainer) -> Any:
        before = train_triplets(Trainer(trainer.seed), corpus.base, dataclasses.replace(settings, steps=0))
        after = train_triplets(trainer, corpus.base, settings)

        def judge() -> list[Finding]:
            pairs = list(retrieval.across_datasets(after, corpus.base))
            findings: list[Finding] = [*means(pairs), *pairs]
            for d in corpus.base:
                findings += retrieval.hard_triplets({"before training": before, "after training": after}, d)
                findings += retrieval.probe(after, {d.name: d.train}, {d.name: d.test})
            return findings

        return after, judge

    return launch.run(corpus, {"name": "triplets", **settings.settings()}, work)
