"""The whole method on one corpus, for one seed: every stage, then every table."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ciir import runtime
from ciir.data.dataset import Corpus, Dataset
from ciir.errors import CiirError
from ciir.evaluation.judges import train_judges
from ciir.evaluation.protocols import Extras, evaluate
from ciir.experiments.folder import RESULTS, RunFolder
from ciir.files import write_json
from ciir.recipes import Recipe
from ciir.report.page import Report, write_report
from ciir.report.sections import NOTICES
from ciir.results import Finding, write_rows
from ciir.space.address_space import AddressSpace
from ciir.space.base import Space
from ciir.training.assembly import attach_dataset, fit_base
from ciir.training.copies import with_copies
from ciir.training.expansion import train_expansion
from ciir.training.fixed_vectors import train_fixed_vectors
from ciir.training.loop import Trainer

log = logging.getLogger("ciir")
SMALL_CLASS = 15  # samples in a split


def train_and_evaluate(trainer: Trainer, corpus: Corpus, recipe: Recipe, folder: RunFolder) -> list[Finding]:
    tasks: list[Any] = [
        partial(train_space, trainer, corpus, recipe),
        partial(train_judges, trainer, corpus.connected, recipe),
    ]
    (space, extras), judges = trainer.side_by_side(tasks)
    if not runtime.is_primary():
        return []
    if not folder.finished:
        space.save(folder.path / "space")
    extras = dataclasses.replace(extras, drawn_from=drawn_from(trainer, corpus, recipe))
    return evaluate(space, corpus, judges, extras, trainer.seed)


def drawn_from(trainer: Trainer, corpus: Corpus, recipe: Recipe) -> dict[str, np.ndarray]:
    """The samples that each dataset's decoders learn from."""
    datasets = (*corpus.base, *(dataset.limited_to(recipe.attached_per_index) for dataset in corpus.attached))
    return {dataset.name: with_copies(trainer, dataset, recipe).train.x for dataset in datasets}


def train_space(trainer: Trainer, corpus: Corpus, recipe: Recipe) -> tuple[AddressSpace, Extras]:
    if len({len(dataset.classes) for dataset in corpus.connected}) > 1 or not (coded := corpus.coded):
        raise CiirError(
            "The paper's experiment needs a coded dataset, and equally many classes. Use ciir.train."
        )
    base, private_decoders = fit_base(trainer, corpus.base, recipe)

    def attach_all() -> AddressSpace:
        space = base
        for dataset in corpus.attached:
            space = attach_dataset(trainer, space, dataset, recipe)
        return space

    def train_extras() -> Extras:
        fixed = partial(train_fixed_vectors, trainer, corpus.base[0], base.bank, recipe)
        vectors = {"FV-FR": fixed(train_receiver=False), "FV-TR": fixed(train_receiver=True)}
        return Extras(private_decoders, vectors, train_expansion(trainer, coded, corpus.base, base, recipe))

    tasks: list[Any] = [attach_all, train_extras]
    space, extras = trainer.side_by_side(tasks)
    return space, extras


def data_hashes(corpus: Corpus) -> dict[str, dict[str, str]]:
    return {
        dataset.name: {name: f"{len(s)} samples, sha256 {s.digest()}" for name, s in dataset.splits.items()}
        for dataset in filter(None, (*corpus.connected, corpus.coded))
    }


def report_on(
    findings: Sequence[Finding],
    trainer: Trainer,
    corpus: Corpus,
    settings: Mapping[str, Any],
    space: Space[Any] | None = None,
) -> Report:
    kinds = (corpus.name, "tuning" if settings["tuning"] else "")
    notices = [NOTICES[kind] for kind in kinds if kind in NOTICES]
    notices += filter(None, map(_small_count, corpus.connected))
    for notice in notices:
        log.info(notice)
    about = {"environment": runtime.environment(), "data": data_hashes(corpus), "settings": settings}
    title = f"CIIR: recipe {settings['name']}, {corpus.name} data"
    classes = {each.name: each.classes for each in (space.members if space else corpus.connected)}
    return Report(title, notices, findings, trainer.losses, about, classes)


def _small_count(dataset: Dataset) -> str | None:
    train, test = (np.unique(s.labels, return_counts=True)[1].min() for s in (dataset.train, dataset.test))
    if min(train, test) >= SMALL_CLASS:
        return None
    return (
        f"Small count: {dataset.name} has as few as {train} training and {test} test samples in a class. One "
        f"test sample is {100 / len(dataset.test):.1f} points, so its figures and its calibration are rough."
    )


def finish(folder: RunFolder, report: Report) -> None:
    if runtime.is_primary():
        write_json(
            folder.path / "provenance.json", {part: report.about[part] for part in ("environment", "data")}
        )
        write_report(folder.path, report)
        write_rows(folder.path / RESULTS, report.rows)
