"""Evaluating a space that is already trained."""

import dataclasses
import logging
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ciir.data.dataset import Corpus, Dataset
from ciir.data.modality import modality_to_json
from ciir.data.public.catalogue import PUBLIC_SETS, Folder, load_dataset
from ciir.errors import CiirError
from ciir.evaluation import protocols
from ciir.evaluation.judges import train_judges
from ciir.experiments.folder import DATA_FOLDER, SOURCES, RunFolder
from ciir.experiments.own_runs import OWN
from ciir.experiments.pipeline import data_hashes, drawn_from, finish, report_on
from ciir.experiments.runs import DEMO_DATASETS, corpus_named, saved_recipe
from ciir.experiments.sources import reopened
from ciir.nn.blueprint import Network
from ciir.recipes import Recipe
from ciir.results import Row
from ciir.space import storage
from ciir.space.address_space import AddressSpace
from ciir.space.loading import load
from ciir.space.member import Member
from ciir.training.checkpoints import digest
from ciir.training.loop import Trainer

log = logging.getLogger("ciir")
# Settings that change what a prepared value means.
_COORDINATES = ("vocabulary", "means", "sample_rate", "hop", "normalize")


def evaluate(
    folder: Folder = None,
    *,
    data: Folder | Corpus = None,
    out: Folder = None,
    seed: int | None = None,
    modules: Mapping[str, Network] | None = None,
) -> list[Row]:
    """The tables that need only the saved space, with a report in `out` if that is given.

    A run's own splits, seed and judges are used. A bare space gets the default splits and new judges.
    A run on your own data reads it again from where it was, and with `data` also the space's public sets.
    """
    home = Path(folder or storage.SHIPPED)
    space, run = load(home, modules), RunFolder.around(home)
    saved = run.settings() if run else {}
    recipe, run_seed, tuning = saved_recipe(saved), saved.get("seed", 0), saved.get("tuning", False)
    seed = run_seed if seed is None else seed
    corpus = _held_by(space, _corpus(space, saved, data, recipe))
    corpus = corpus.for_tuning() if tuning else corpus
    settings = {"corpus": corpus.name, "seed": seed, "name": space.recipe, "tuning": tuning}
    settings |= {
        "evaluates": storage.read_manifest(home)["sha256"],
        "data": digest(data_hashes(corpus)),
    }
    settings |= {
        key: value for key, value in recipe.settings().items() if key.startswith(("data.", "judge."))
    }

    with (
        tempfile.TemporaryDirectory() as scratch,
        (target := RunFolder(Path(out or scratch))).claimed(settings),
    ):
        # A run's own judges stay its judges, whichever release trained them.
        checkpoints = target.checkpoints(run.path if run else None, seed)
        trainer = Trainer(seed, dataclasses.replace(checkpoints, excused=("its settings", "its code")))
        judges = train_judges(trainer, corpus.connected, recipe)
        extras = protocols.Extras(drawn_from=drawn_from(Trainer(run_seed), corpus, recipe) if saved else {})
        findings = protocols.evaluate(space, corpus, judges, extras, seed)
        report = report_on(findings, trainer, corpus, settings, space)
        if out:
            finish(target, report)
    return report.rows


def _corpus(space: AddressSpace, saved: Mapping[str, Any], data: Folder | Corpus, recipe: Recipe) -> Corpus:
    if isinstance(data, Corpus):
        return data
    public = [name for name in space.datasets if name in PUBLIC_SETS]
    name = saved.get("corpus", "demo" if space.datasets[:4] == DEMO_DATASETS else "public" if public else OWN)
    if name != OWN and (saved or name == "demo" or space.datasets[0] == next(iter(PUBLIC_SETS))):
        return corpus_named(name, data or saved.get(DATA_FOLDER), recipe)
    datasets, errors = {}, []
    for source in saved.get(SOURCES, ()):
        try:
            datasets[source["name"]] = reopened(source, data)
        except CiirError as error:
            errors.append(error)
    if errors and not datasets:
        raise errors[-1]
    for each in errors:
        log.warning("%s Its rows are not measured.", each)
    if data or os.environ.get("CIIR_DATA") or not saved:
        datasets |= {name: load_dataset(name, data) for name in public if name not in datasets}
    return Corpus(OWN, tuple(datasets[name] for name in space.datasets if name in datasets))


def _held_by(space: AddressSpace, corpus: Corpus) -> Corpus:
    """The corpus without the datasets that the space lacks, and with the others at their addresses."""

    def held(datasets: tuple[Dataset, ...]) -> tuple[Dataset, ...]:
        found = (_as_held(d, space.member(d.name)) for d in datasets if d.name in space.datasets)
        return tuple(filter(None, found))

    if not (base := held(corpus.base)):
        raise CiirError(
            f"There is no test data for {space.bank.name}. Evaluate the run that trained it, or pass "
            "data=ciir.Corpus(...) from Python."
        )
    attached = held(corpus.attached)
    complete = base[0].name == space.bank.name and all(all(d.classes) for d in base + attached)
    return Corpus(corpus.name, base, attached, corpus.coded if complete else None)


def _as_held(dataset: Dataset, member: Member) -> Dataset | None:
    """None for another dataset that only has the member's name."""
    class_map = dataset.class_map or {
        name: k for k, name in enumerate(member.classes) if name in dataset.names
    }
    if dataset.modality.kind != member.modality.kind or len(class_map) < len(dataset.names):
        log.warning(
            "%s has other classes than in the space, and is left out. Read it with its class_map.",
            member.name,
        )
        return None
    ours, theirs = (modality_to_json(each.modality) for each in (member, dataset))
    if dataset.modality.shape != member.modality.shape or any(
        ours.get(k) != theirs.get(k) for k in _COORDINATES
    ):
        raise CiirError(
            f"{dataset.name} is prepared otherwise than in the space. "
            f"Make it with modality=space.member({dataset.name!r}).modality."
        )
    return dataclasses.replace(dataset.placed(class_map, len(member.classes)), modality=member.modality)
