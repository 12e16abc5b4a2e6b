"""Checks that a dishonest result would fail."""

import dataclasses

import jax
import numpy as np
import pytest
import tiny
from safetensors.numpy import load_file

import ciir
from ciir.data.splits import Split
from ciir.evaluation.judges import train_judges
from ciir.experiments.folder import RunFolder
from ciir.experiments.pipeline import train_space
from ciir.results import read_rows
from ciir.space.storage import read_manifest
from ciir.training.assembly import fit_base
from ciir.training.checkpoints import digest
from ciir.training.loop import Trainer
from ciir.training.receiver import receiver_job
from ciir.training.shared_receiver import shared_receiver_job


class Watching(Trainer):
    """Keeps every job, and a digest of each stage's result as it was when the stage ended."""

    def __init__(self):
        super().__init__()
        self.jobs, self.results = {}, {}

    def train(self, job):
        model = super().train(job)
        self.jobs[job.name], self.results[job.name] = job, (model, digest(model))
        return model


@pytest.fixture(scope="module", params=["paper", "aligned"])
def scrambled(request, corpus):
    """A space trained anew, with noise in place of every test and judge sample and label."""
    rng = np.random.default_rng(0)

    def scramble(dataset):
        noise = {
            name: Split.of(rng.integers(0, 256, split.x.shape, np.uint8), rng.permutation(split.labels))
            for name, split in (("judge", dataset.judge), ("test", dataset.test))
        }
        return dataclasses.replace(dataset, **noise)

    groups = (tuple(map(scramble, group)) for group in (corpus.base, corpus.attached))
    trainer = Watching()
    space, extras = train_space(
        trainer, ciir.Corpus("tiny", *groups, scramble(corpus.coded)), tiny.recipe(request.param)
    )
    return trainer, space, extras


def test_the_test_and_judge_splits_do_not_shape_the_space(scrambled, request, tmp_path):
    _, space, _ = scrambled
    space.save(tmp_path)
    assert read_manifest(tmp_path) == read_manifest(request.getfixturevalue(f"{space.recipe}_run"))


def test_frozen_weights_are_bit_identical_after_every_later_stage(scrambled):
    trainer, space, extras = scrambled
    assert all(digest(model) == then for model, then in trainer.results.values())
    for name in ("a", "b"):
        wiring = space.member(name).wiring
        assert digest(wiring.encoder) == trainer.results["unified"][1]
        assert digest(wiring.receiver) == digest(trainer.results[f"receiver.{name}"][0])
        assert digest(extras.private_decoders[name]) == digest(trainer.results[f"private.{name}"][0].decoder)


def test_frozen_weights_are_no_part_of_a_stages_state(scrambled, request):
    trainer, space, _ = scrambled
    saved = load_file(request.getfixturevalue(f"{space.recipe}_run") / "stages" / "unified.safetensors")
    weights = [array.shape for name, array in saved.items() if name.startswith(".chosen[")]
    assert sorted(weights) == sorted(leaf.shape for leaf in jax.tree.leaves(space.bank.wiring.encoder))
    assert len(trainer.jobs["unified"].given.decoders) == 2


@pytest.mark.parametrize("name", ["paper", "aligned"])
def test_no_label_reaches_a_receiver(corpus, aligned, name):
    """Given the representations, a receiver comes out the same when the labels are gone."""
    dataset, recipe = corpus.base[0], tiny.recipe(name, steps=25)
    z, wiring = aligned.write(dataset.train.x, "a", dataset.train.labels), aligned.member("a").wiring

    def trained(dataset):
        trainer = Trainer()
        if name == "paper":
            return trainer.train(receiver_job(trainer, dataset, z, recipe))
        return trainer.train(shared_receiver_job(trainer, dataset, z, recipe, "", wiring.alignment.style))

    unlabelled = dataclasses.replace(dataset, train=Split.of(dataset.train.x, np.zeros(len(z))))
    assert digest(trained(dataset)) == digest(trained(unlabelled))


@pytest.mark.parametrize("name", ["paper", "aligned"])
def test_an_untrained_space_scores_at_chance(corpus, name, paper_run, tmp_path):
    judging = Trainer(0, RunFolder(tmp_path).checkpoints(paper_run, 0))
    judges = train_judges(judging, corpus.base, tiny.recipe())
    scores = []
    for seed in range(4):
        space = fit_base(Trainer(seed), corpus.base, tiny.recipe(name, steps=0)).space
        for dataset in corpus.base:
            x, labels = dataset.test.x, dataset.test.labels
            outputs = (space.realize(space.write(x, dataset.name, k), dataset.name) for k in (labels, None))
            scores.append([np.mean(judges[dataset.name](each).address == labels) for each in outputs])
    assert np.mean(scores, axis=0) == pytest.approx(1 / tiny.CLASSES, abs=0.13)


def test_a_trained_space_scores_and_its_controls_do_not(run):
    means = {
        (r.table, r.metric, r.condition): r for r in read_rows(run / "results.json") if r.source == "mean"
    }
    assert means["realization", "ARA", "input-dependent"].value > 90
    assert means["substitution", "ARA", "another sample"].value > 90
    assert means["substitution", "ARA", "zero vector"].value == pytest.approx(25)
    assert means["substitution", "ARA", "random vector"].value == pytest.approx(25, abs=15)
    assert means["private_decoders", "diversity retention", "own prototypes"].value == 0


def test_a_transfer_is_blind_to_the_test_labels(run, corpus):
    """With every label wrong, whatever used them would still look right."""

    def relabelled(dataset):
        test = dataclasses.replace(dataset.test, labels=(dataset.test.labels + 1) % tiny.CLASSES)
        return dataclasses.replace(dataset, test=test)

    base, attached = (tuple(map(relabelled, group)) for group in (corpus.base, corpus.attached))
    rows = ciir.evaluate(run, data=ciir.Corpus("tiny", base, attached, corpus.coded))
    right = {row.key: row.value for row in read_rows(run / "results.json")}
    transfers = [row for row in rows if row.key[:2] == ("transfer", "end-to-end") and "c" in row.key]
    assert len(transfers) == 4
    assert all(row.value < 15 and right[row.key] > 50 for row in transfers)
