"""The runs that users start: the paper's experiment, and the demo."""

import dataclasses
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ciir import runtime
from ciir.data.dataset import Corpus
from ciir.data.placing import check_distinct
from ciir.data.public.catalogue import Folder, data_folder, public_corpus
from ciir.errors import CiirError
from ciir.experiments.folder import DATA_FOLDER, RunFolder
from ciir.experiments.pipeline import data_hashes, finish, report_on, train_and_evaluate
from ciir.recipes import PAPER, Recipe, for_demo, get_recipe
from ciir.report.page import Report
from ciir.results import Row
from ciir.space import storage
from ciir.training.checkpoints import digest
from ciir.training.loop import Callback, Trainer

log = logging.getLogger("ciir")
CODE_SETTINGS = (".loss", ".network", ".decoder")
DEMO_DATASETS = ("digits", "shapes", "dial_tones", "printed_digits")


def reproduce(
    out: str | os.PathLike[str],
    recipe: str | Recipe = "paper",
    *,
    data: Folder | Corpus = None,
    seed: int = 0,
    seeds: int = 1,
    start_from: Folder = None,
    tuning: bool = False,
    callback: Callback | None = None,
) -> list[Row]:
    """Train every stage, evaluate, and write the run into `out`. A broken run there is resumed.

    `data` is the folder of the public sets, or a corpus. Stages that would come out the same are taken from
    the run `start_from`. With `tuning`, validation data is reported and no test or judge sample is touched.
    """
    recipe = get_recipe(recipe)
    if seeds < 1:
        raise CiirError(f"A run needs at least one seed, not {seeds}.")
    earlier, folder = Path(start_from) if start_from else None, RunFolder(Path(out))
    inherited = RunFolder(earlier).settings() if earlier else {}
    if earlier and not inherited and runtime.is_primary():
        raise CiirError(f"{earlier} holds no run to start from.")
    name = data.name if isinstance(data, Corpus) else "public"
    settings = {"corpus": name, "seed": seed, "seeds": seeds, "tuning": tuning, **recipe.settings()}
    folder.check_usable(settings)  # before the data, which may take long
    data = data or (inherited | folder.settings()).get(DATA_FOLDER)
    corpus = corpus_named(name, data, recipe)
    check_distinct([dataset.name for dataset in corpus.connected])
    corpus = corpus.for_tuning() if tuning else corpus
    settings["data"] = digest(data_hashes(corpus))
    if not isinstance(data, Corpus):
        settings[DATA_FOLDER] = str(data_folder(data).resolve())

    def run_seed(folder: RunFolder, seed: int) -> Report:
        own, started = settings | {"seed": seed, "seeds": 1}, time.monotonic()
        trainer = Trainer(seed, folder.checkpoints(earlier, seed), callback)
        with folder.claimed(own):
            report = report_on(train_and_evaluate(trainer, corpus, recipe, folder), trainer, corpus, own)
            finish(folder, report)
            log.info("seed %d: finished in %.0f s", seed, time.monotonic() - started)
        return report

    return (run_seed(folder, seed) if seeds == 1 else _over_seeds(folder, settings, run_seed)).rows


def demo(
    out: str | os.PathLike[str],
    recipe: str | Recipe = "paper",
    changes: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Row]:
    """`reproduce` on small built-in sets, with the recipe cut to their size and then given `changes`."""
    recipe = for_demo(get_recipe(recipe)).replace(changes or {})
    return reproduce(out, recipe, data=corpus_named("demo", None, recipe), **options)


def rerun(
    earlier: str | os.PathLike[str],
    out: str | os.PathLike[str],
    changes: Mapping[str, Any],
    data: Folder | Corpus = None,
) -> list[Row]:
    """The run `earlier` again, with `changes` to its settings. Only what they affect is trained."""
    if not (saved := RunFolder(Path(earlier)).settings()):
        raise CiirError(f"{earlier} holds no run to start from.")
    if lost := [
        name
        for name, value in saved.items()
        if name.endswith(CODE_SETTINGS) and value and name not in changes
    ]:
        raise CiirError(f"{earlier} used your own {lost[0]}, and runs store no code. Give it again, or None.")
    recipe = saved_recipe(saved).replace(changes)
    options = {name: saved[name] for name in ("seed", "seeds", "tuning") if name in saved}
    if saved["corpus"] != "public":
        data = corpus_named(saved["corpus"], data, recipe)
    return reproduce(out, recipe, data=data, start_from=earlier, **options)


def saved_recipe(settings: Mapping[str, Any]) -> Recipe:
    """The recipe that a run's settings describe, but for any code of the user's."""
    names = [name for name in PAPER.settings() if name in settings and not name.endswith(CODE_SETTINGS)]
    return PAPER.replace({name: settings[name] for name in names})


def corpus_named(name: str, data: Folder | Corpus, recipe: Recipe) -> Corpus:
    if isinstance(data, Corpus):
        return data
    if name == "demo":
        from ciir.data.demo import demo_corpus  # scikit-learn is slow to import

        return demo_corpus()
    if name != "public":
        raise CiirError(f"The corpus {name!r} is your own. Pass it as data=..., from Python.")
    return public_corpus(data, recipe.data)


def _over_seeds(
    folder: RunFolder, settings: dict[str, Any], run_seed: Callable[[RunFolder, int], Report]
) -> Report:
    """A run for each seed, in a subfolder. Above them: the means, and the first's space and pictures."""
    seeds = range(settings["seed"], settings["seed"] + settings["seeds"])
    with folder.claimed(settings):
        first, *others = (run_seed(RunFolder(folder.path / f"seed-{seed}"), seed) for seed in seeds)
        exhibits = [finding for finding in first.findings if not isinstance(finding, Row)]
        notice = f"Figures are the mean ± standard deviation of {len(seeds)} seeds. Pictures are the first's."
        report = first._replace(
            findings=[*mean_over_seeds([report.rows for report in (first, *others)]), *exhibits],
            notices=[*first.notices, notice],
            about={**first.about, "settings": settings},
        )
        if runtime.is_primary():
            storage.copy(folder.path / f"seed-{seeds[0]}", folder.path / "space")
        finish(folder, report)
    return report


def mean_over_seeds(runs: Sequence[Sequence[Row]]) -> list[Row]:
    """Each figure's mean and sample standard deviation. `n` stays the count in one run."""
    merged = []
    for rows in zip(*runs, strict=True):
        figures = np.array([(row.value, row.floor, row.ceiling) for row in rows])
        (value, floor, ceiling), spread = figures.mean(axis=0).tolist(), float(figures[:, 0].std(ddof=1))
        merged.append(dataclasses.replace(rows[0], value=value, floor=floor, ceiling=ceiling, spread=spread))
    return merged
