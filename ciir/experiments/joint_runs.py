"""Runs that learn a joint space from pairs or triplets, with a report on held-out samples."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ciir.data.dataset import Dataset
from ciir.data.partition import SHARES, linked
from ciir.data.splits import first_equal_rows
from ciir.errors import CiirError
from ciir.evaluation import retrieval
from ciir.evaluation.figures import means
from ciir.experiments.own_runs import Launch
from ciir.ranking import ROOM
from ciir.recipes import JointSettings
from ciir.results import Finding, Row
from ciir.training.checkpoints import digest
from ciir.training.contrastive import train_contrastive, views_of
from ciir.training.loop import Trainer
from ciir.training.triplets import train_triplets


def run_contrastive(
    launch: Launch, samples: Mapping[str, Any], options: Mapping[str, Any], settings: JointSettings
) -> list[Row]:
    """15% of the distinct pairs, and at least one room of them, are held out for matching."""
    views = views_of(samples, options)
    equal = [first_equal_rows(view.x) for view in views]
    # A picture with five captions stays on one side. Short texts repeat by chance, so they link nothing.
    linking = (rows for rows, view in zip(equal, views, strict=True) if view.modality.kind != "text")
    units = functools.reduce(linked, linking, first_equal_rows(np.column_stack(equal)))
    distinct = np.random.default_rng(0).permutation(np.unique(units, return_index=True)[1])
    if len(distinct) < 2 * ROOM:
        raise CiirError(f"There are {len(distinct)} distinct pairs. Training and measuring need {2 * ROOM}.")
    held = distinct[: max(ROOM, round(SHARES["test"] * len(distinct)))]
    train = np.flatnonzero(~np.isin(units, units[held]))
    views = views_of(samples, options, train) if any(view.x.ndim == 2 for view in views) else views

    def work(trainer: Trainer) -> Any:
        space = train_contrastive(trainer, [view._replace(x=view.x[train]) for view in views], settings)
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
                findings += retrieval.probe(after, d)
            return findings

        return after, judge

    return launch.run(corpus, {"name": "triplets", **settings.settings()}, work)
