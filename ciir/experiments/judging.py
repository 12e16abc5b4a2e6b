"""Evaluating a space that is already trained."""

import dataclasses
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ciir.data.dataset import Corpus
from ciir.data.public.catalogue import Folder
from ciir.errors import CiirError
from ciir.evaluation import protocols
from ciir.evaluation.judges import train_judges
from ciir.experiments.folder import DATA_FOLDER, RunFolder
from ciir.experiments.pipeline import data_hashes, drawn_from, finish, report_on
from ciir.experiments.runs import corpus_named, saved_recipe
from ciir.nn.blueprint import Network
from ciir.results import Row
from ciir.space import storage
from ciir.space.address_space import AddressSpace, load
from ciir.training.checkpoints import digest
from ciir.training.loop import Trainer


def evaluate(
    folder: str | os.PathLike[str],
    *,
    data: Folder | Corpus = None,
    out: Folder = None,
    seed: int | None = None,
    modules: Mapping[str, Network] | None = None,
) -> list[Row]:
    """The tables that need only the saved space, with a report in `out` if that is given.

    A run's own splits, seed and judges are used. A bare space gets the default splits and new judges.
    """
    space, home = load(folder, modules), storage.find(Path(folder)).resolve()
    run = RunFolder(home.parent)
    saved = run.settings() if home.name == "space" else {}
    recipe, run_seed, tuning = saved_recipe(saved), saved.get("seed", 0), saved.get("tuning", False)
    seed = run_seed if seed is None else seed
    name = saved.get("corpus", "demo" if space.bank.name == "digits" else "public")
    corpus = corpus_named(name, data or saved.get(DATA_FOLDER), recipe)
    corpus = _held_by(space, corpus.for_tuning() if tuning else corpus)
    settings = {"corpus": corpus.name, "seed": seed, "name": space.recipe, "tuning": tuning}
    settings |= {"evaluates": storage.read_manifest(home)["sha256"], "data": digest(data_hashes(corpus))}
    settings |= {
        key: value for key, value in recipe.settings().items() if key.startswith(("data.", "judge."))
    }

    with (
        tempfile.TemporaryDirectory() as scratch,
        (target := RunFolder(Path(out or scratch))).claimed(settings),
    ):
        trainer = Trainer(seed, target.checkpoints(run.path if saved else None, seed))
        judges = train_judges(trainer, corpus.connected, recipe)
        extras = protocols.Extras(drawn_from=drawn_from(Trainer(run_seed), corpus, recipe) if saved else {})
        findings = protocols.evaluate(space, corpus, judges, extras, seed)
        report = report_on(findings, trainer, corpus, settings)
        if out:
            finish(target, report)
    return report.rows


def _held_by(space: AddressSpace, corpus: Corpus) -> Corpus:
    """The corpus without the datasets that the space lacks."""
    held = {member.name: (member.modality.shape, member.classes) for member in space.members}
    base, attached = (
        tuple(d for d in group if held.get(d.name) == (d.modality.shape, d.classes))
        for group in (corpus.base, corpus.attached)
    )
    if not base or base[0].name != space.bank.name:
        raise CiirError(
            f"There is no test data for {space.bank.name}. Pass its corpus to ciir.evaluate(data=...)."
        )
    return dataclasses.replace(corpus, base=base, attached=attached)
