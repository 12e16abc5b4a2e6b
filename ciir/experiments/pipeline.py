"""The whole method on one corpus, for one seed: every stage, then every table."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ciir import runtime
from ciir.data.dataset import Corpus
from ciir.evaluation.judges import train_judges
from ciir.evaluation.protocols import Extras, evaluate
from ciir.experiments.folder import RESULTS, RunFolder
from ciir.files import write_json
from ciir.recipes import Recipe
from ciir.report.page import Report, write_report
from ciir.report.sections import NOTICES
from ciir.results import Finding, write_rows
from ciir.space.address_space import AddressSpace
from ciir.training.assembly import attach_dataset, fit_base
from ciir.training.expansion import train_expansion
from ciir.training.fixed_vectors import train_fixed_vectors
from ciir.training.loop import Trainer


def train_and_evaluate(trainer: Trainer, corpus: Corpus, recipe: Recipe, folder: RunFolder) -> list[Finding]:
    tasks: list[Any] = [
        partial(train_space, trainer, corpus, recipe),
        partial(train_judges, trainer, corpus.connected, recipe),
    ]
    (space, extras), judges = trainer.side_by_side(tasks)
    space.save(folder.path / "space")
    return evaluate(space, corpus, judges, extras, trainer.seed) if runtime.is_primary() else []


def train_space(trainer: Trainer, corpus: Corpus, recipe: Recipe) -> tuple[AddressSpace, Extras]:
    base, private_decoders = fit_base(trainer, corpus.base, recipe)

    def attach_all() -> AddressSpace:
        space = base
        for dataset in corpus.attached:
            space = attach_dataset(trainer, space, dataset, recipe)
        return space

    def train_extras() -> Extras:
        fixed = partial(train_fixed_vectors, trainer, corpus.base[0], base.bank, recipe)
        vectors = {"FV-FR": fixed(train_receiver=False), "FV-TR": fixed(train_receiver=True)}
        return Extras(
            private_decoders, vectors, train_expansion(trainer, corpus.coded, corpus.base, base, recipe)
        )

    tasks: list[Any] = [attach_all, train_extras]
    space, extras = trainer.side_by_side(tasks)
    return space, extras


def report_on(
    findings: Sequence[Finding], trainer: Trainer, corpus: Corpus, settings: Mapping[str, Any]
) -> Report:
    data = {
        dataset.name: {
            name: f"{len(split)} samples, sha256 {split.digest()}" for name, split in dataset.splits.items()
        }
        for dataset in (*corpus.connected, corpus.coded)
    }
    notices = [
        NOTICES[name] for name in (corpus.name, settings.get("tuning") and "tuning") if name in NOTICES
    ]
    about = {"environment": runtime.environment(), "data": data, "settings": settings}
    return Report(
        f"CIIR: recipe {settings['name']}, {corpus.name} data", notices, findings, trainer.losses, about
    )


def finish(folder: RunFolder, report: Report) -> None:
    if runtime.is_primary():
        write_json(
            folder.path / "provenance.json", {part: report.about[part] for part in ("environment", "data")}
        )
        write_report(folder.path, report)
        write_rows(folder.path / RESULTS, report.rows)
