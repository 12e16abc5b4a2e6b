"""Runs on a user's own datasets: a new space, or one more dataset in a frozen one, with a judged report."""

import dataclasses
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ciir import runtime
from ciir.data.class_map_file import drafted
from ciir.data.classes import ClassMap, Placement
from ciir.data.dataset import Corpus, Dataset
from ciir.evaluation.judges import train_judges
from ciir.evaluation.protocols import Extras, evaluate
from ciir.experiments.folder import SOURCES, RunFolder
from ciir.experiments.pipeline import data_hashes, drawn_from, finish, report_on
from ciir.experiments.sources import placed
from ciir.files import write_atomically
from ciir.recipes import Recipe, get_recipe
from ciir.results import Finding, Row
from ciir.space.address_space import AddressSpace
from ciir.space.base import Space
from ciir.training.assembly import attach_dataset, fit_base
from ciir.training.checkpoints import digest
from ciir.training.loop import Callback, Trainer

log = logging.getLogger("ciir")
OWN = "your own"
Work = Callable[[Trainer], tuple[Space[Any], Callable[[], list[Finding]]]]  # a space, and its evaluation


@dataclasses.dataclass(frozen=True)
class Launch:
    """How a run is started, whatever it trains."""

    out: Path
    seed: int = 0
    tuning: bool = False
    start_from: Path | None = None
    callback: Callback | None = None
    sources: Sequence[Mapping[str, Any]] = ()  # from which `evaluate` reads the data again

    def corpus(self, datasets: Sequence[Dataset]) -> Corpus:
        corpus = Corpus(OWN, tuple(datasets))
        return corpus.for_tuning() if self.tuning else corpus

    def run(self, corpus: Corpus, settings: Mapping[str, Any], work: Work) -> list[Row]:
        folder = RunFolder(self.out)
        own = {"corpus": OWN, "seed": self.seed, "tuning": self.tuning, "data": digest(data_hashes(corpus))}
        settings = {**own, **settings, SOURCES: list(self.sources)}
        trainer = Trainer(self.seed, folder.checkpoints(self.start_from, self.seed), self.callback)
        with folder.claimed(settings):
            space, judge = work(trainer)
            if not runtime.is_primary():
                return []
            if not folder.finished:
                space.save(folder.path / "space")
                write_atomically(folder.path / "classes.toml", _classes(space, self.sources))
            report = report_on(judge(), trainer, corpus, settings, space)
            finish(folder, report)
        return report.rows


def train(
    out: str | os.PathLike[str],
    datasets: Sequence[Dataset],
    recipe: str | Recipe | None = None,
    *,
    onto: AddressSpace | None = None,
    class_maps: Mapping[str, ClassMap] | None = None,
    seed: int = 0,
    tuning: bool = False,
    callback: Callback | None = None,
) -> list[Row]:
    """`fit`, or `attach` if `onto` is a space, with the space and a judged report written into `out`."""
    recipe = get_recipe(recipe or (onto.recipe if onto else "aligned"))
    launch = Launch(Path(out), seed, tuning, callback=callback)
    return train_placed(launch, placed(datasets, onto, class_maps or {}), recipe, onto)


def train_placed(
    launch: Launch, datasets: Sequence[Dataset], recipe: Recipe, onto: AddressSpace | None
) -> list[Row]:
    corpus = launch.corpus([d.limited_to(recipe.attached_per_index) for d in datasets] if onto else datasets)
    if onto and (used := len(corpus.base[0].train)) < len(datasets[0].train):
        log.warning(
            "Training on %d of %d samples: raise attached_per_index for more.", used, len(datasets[0].train)
        )

    def train_space(trainer: Trainer) -> AddressSpace:
        if onto:
            return attach_dataset(trainer, onto, corpus.base[0], recipe)
        return fit_base(trainer, corpus.base, recipe).space

    def work(trainer: Trainer) -> Any:
        tasks: list[Any] = [
            partial(train_space, trainer),
            partial(train_judges, trainer, corpus.base, recipe),
        ]
        space, judges = trainer.side_by_side(tasks)

        def judge() -> list[Finding]:
            extras = Extras(drawn_from=drawn_from(trainer, corpus, recipe))
            return evaluate(space, corpus, judges, extras, launch.seed)

        return space, judge

    frozen = {"onto": digest([member.weights for member in onto.members])} if onto else {}
    classes = {"classes": {dataset.name: list(dataset.classes) for dataset in datasets}}
    return launch.run(corpus, recipe.settings() | frozen | classes, work)


def _classes(space: Space[Any], sources: Sequence[Mapping[str, Any]]) -> str:
    """A class map that would give these addresses again."""
    maps = {m.name: {name: k for k, name in enumerate(m.classes) if name} for m in space.members}
    maps |= {source["name"]: source["class_map"] for source in sources if source["class_map"]}
    return drafted({name: Placement(dict(each), {}) for name, each in maps.items()}, "Each class's address.")
