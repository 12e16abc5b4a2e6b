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
from ciir.experiments.folder import RunFolder
from ciir.experiments.pipeline import finish, report_on
from ciir.experiments.runs import corpus_named, saved_recipe
from ciir.nn.blueprint import Network
from ciir.results import Row
from ciir.space import storage
from ciir.space.address_space import AddressSpace, load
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

    A run's own splits, seed and judges are used. For a bare space or another seed, judges are trained.
    """
    space, run = load(folder, modules), RunFolder(storage.find(Path(folder)).resolve().parent)
    saved = run.settings()
    recipe, seed = saved_recipe(saved), saved.get("seed", 0) if seed is None else seed
    corpus = corpus_named(
        saved.get("corpus", "demo" if space.bank.name == "digits" else "public"), data, recipe
    )
    corpus = _held_by(space, corpus.for_tuning() if saved.get("tuning") else corpus)
    settings = {
        "corpus": corpus.name,
        "seed": seed,
        "name": space.recipe,
        "tuning": saved.get("tuning", False),
    }
    settings |= {"evaluates": storage.read_manifest(Path(folder))["sha256"]}
    settings |= {
        name: value for name, value in recipe.settings().items() if name.startswith(("data.", "judge."))
    }

    with (
        tempfile.TemporaryDirectory() as scratch,
        (target := RunFolder(Path(out or scratch))).claimed(settings),
    ):
        trainer = Trainer(seed, target.checkpoints(run.path if saved else None, seed))
        judges = train_judges(trainer, corpus.connected, recipe)
        findings = protocols.evaluate(space, corpus, judges, protocols.Extras(), seed)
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
