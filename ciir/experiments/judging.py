"""Evaluating a space that is already trained."""

import dataclasses
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ciir.data.dataset import Corpus
from ciir.data.public.catalogue import Folder, public_corpus
from ciir.errors import CiirError
from ciir.evaluation import protocols
from ciir.evaluation.judges import train_judges
from ciir.experiments.folder import RunFolder
from ciir.experiments.pipeline import finish, report_on
from ciir.nn.blueprint import Network
from ciir.recipes import get_recipe
from ciir.results import Row
from ciir.space import storage
from ciir.space.address_space import AddressSpace, load
from ciir.training.loop import Trainer

_REPLACEABLE = (".loss", ".network")


def evaluate(
    folder: str | os.PathLike[str],
    *,
    data: Folder | Corpus = None,
    out: Folder = None,
    seed: int | None = None,
    modules: Mapping[str, Network] | None = None,
) -> list[Row]:
    """The tables that need only the saved space, with a report in `out` if that is given.

    In a run's folder, its splits, seed and judges are used. Otherwise, or for another seed, judges are trained.
    """
    space, run = load(folder, modules), RunFolder(storage.find(Path(folder)).resolve().parent)
    saved = run.settings()
    judging = {
        k: v for k, v in saved.items() if k.startswith(("data.", "judge.")) and not k.endswith(_REPLACEABLE)
    }
    recipe, seed = get_recipe("paper").replace(judging), saved.get("seed", 0) if seed is None else seed
    if isinstance(data, Corpus):
        corpus = data
    elif "digits" in space.datasets:
        from ciir.data.demo import demo_corpus  # scikit-learn is slow to import

        corpus = demo_corpus()
    else:
        corpus = public_corpus(data, recipe.data)
    corpus = _held_by(space, corpus.for_tuning() if saved.get("tuning") else corpus)
    settings = {
        "corpus": corpus.name,
        "seed": seed,
        "name": space.recipe,
        "tuning": saved.get("tuning", False),
    }
    settings |= {"evaluates": storage.read_manifest(Path(folder))["sha256"], **judging}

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
