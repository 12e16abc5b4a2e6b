import dataclasses
import errno
import functools
import logging
import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tiny
from flax import nnx

import ciir
from ciir.losses import cross_entropy, pixel_error
from ciir.nn.dense import Dense
from ciir.nn.networks import PrivatePair
from ciir.recipes import Stage
from ciir.training import loop
from ciir.training.batches import Matched, Rows
from ciir.training.checkpoints import Checkpoints, digest
from ciir.training.job import Job
from ciir.training.loop import Trainer
from ciir.training.unified import unified_job

X = np.random.default_rng(0).normal(size=(64, 3)).astype(np.float32)
TARGET = 1.0


def loss(model, batch, given, key):
    return jnp.mean((model(batch["x"]) - TARGET * batch["x"].sum(axis=1, keepdims=True)) ** 2)


def job(**changes):
    stage = Stage(steps=100, learning_rate=0.1, batch_size=16)
    return dataclasses.replace(Job("line", stage, Dense(3, 1, nnx.Rngs(0)), loss, Rows({"x": X})), **changes)


def train(folder, job, seed=0):
    return Trainer(seed, Checkpoints(folder)).train(job)


@pytest.fixture(autouse=True)
def log(caplog, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    caplog.set_level(logging.INFO, "ciir")
    return caplog


def test_it_learns():
    np.testing.assert_allclose(Trainer().train(job()).kernel[...], 1, atol=0.02)


def test_a_full_disk_stops_it_and_it_resumes_to_the_same_weights(tmp_path, monkeypatch, log):
    writes = []

    def fill_up(descriptor):
        writes.append(descriptor)
        if len(writes) > 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(ciir.CiirError, match="No space left on device"):  # noqa: PT012
        patch.setattr(os, "fsync", fill_up)
        train(tmp_path, job())
    assert [path.name for path in tmp_path.iterdir()] == ["line.safetensors"]
    assert digest(train(tmp_path, job())) == digest(Trainer().train(job()))
    assert "resuming at step 50" in log.text


def test_a_non_finite_loss_stops_it_and_keeps_the_last_good_state(tmp_path, log):
    def runaway(model, batch, given, key):
        return jnp.log(3 - model.bias[0])  # falls until the bias passes 3

    for _ in range(2):
        with pytest.raises(ciir.CiirError, match="line stopped being finite between steps 25 and 50"):
            train(tmp_path, job(loss=runaway))
    assert "resuming at step 25" in log.text


def test_each_kind_of_change_trains_again_and_is_named(tmp_path, monkeypatch, log):
    def reason(changed, seed=0):
        train(tmp_path, job())
        log.clear()
        train(tmp_path, changed, seed)
        return log.messages[0]

    assert "reused" in reason(job())
    assert "its settings" in reason(job(stage=dataclasses.replace(job().stage, weight_decay=0.1)))
    assert "its data" in reason(job(source=Rows({"x": X + 1})))
    assert "its frozen inputs" in reason(job(given=2.0))
    assert "its seed" in reason(job(), seed=1)
    train(tmp_path, job())
    monkeypatch.setitem(globals(), "TARGET", 2.0)  # an edit that the function's own text does not show
    np.testing.assert_allclose(train(tmp_path, job()).kernel[...], 2, atol=0.05)
    assert "a change in its code" in log.text


def test_a_damaged_checkpoint_is_trained_again(tmp_path, log):
    before = digest(train(tmp_path, job()))
    path = tmp_path / "line.safetensors"
    path.write_bytes(path.read_bytes()[:-9])
    assert digest(train(tmp_path, job())) == before
    assert "damaged" in log.text


def test_the_checkpoint_is_chosen_on_validation():
    def prefers_untrained(model, batch, given, key):
        return loss(model, batch, given, key)

    slow = job(stage=Stage(steps=100, learning_rate=0.01, batch_size=16))
    chosen = Trainer().train(dataclasses.replace(slow, score=prefers_untrained, validation=slow.source))
    assert loss(chosen, {"x": X}, None, None) > 1.2 * loss(Trainer().train(slow), {"x": X}, None, None)


def test_matched_batches_share_an_address_and_no_instance(corpus):
    split = corpus.base[0].train
    batch = jax.jit(Matched.draw, static_argnums=2)(Matched.of([split, split]), jax.random.key(0), 64)
    label_of = {x.tobytes(): label for x, label in zip(split.x, split.labels, strict=True)}
    for xs in batch["xs"]:
        assert [label_of[x.tobytes()] for x in np.rint(255 * np.asarray(xs)).astype(np.uint8)] == batch[
            "address"
        ].tolist()
    assert np.mean((batch["xs"][0] == batch["xs"][1]).all(axis=(1, 2, 3))) < 0.2


def test_the_unified_loss_has_the_plain_formulas_value_and_gradient(corpus):
    trainer, recipe, key = Trainer(), tiny.recipe(), jax.random.key(0)
    sizes = {**corpus.base[0].sizes, "dim": recipe.dim, "embedding": 4}
    decoders = [trainer.build(name, recipe.private, PrivatePair, **sizes).decoder for name in "ab"]
    unified = unified_job(trainer, corpus.base, decoders, recipe)
    batch = jax.jit(Matched.draw, static_argnums=2)(unified.source, key, 8)

    def plain(encoder, batch, given, key):
        total, address = 0, batch["address"]
        for source, x in enumerate(batch["xs"]):
            representations, logits = encoder(x)
            total += given.index_weight * cross_entropy(logits, address)
            for target, decoder in enumerate(decoders):
                outputs = decoder(representations[jnp.arange(8), address], address)
                total += (1 if source == target else given.cross_weight) * pixel_error(
                    outputs, batch["xs"][target]
                )
        return total / 2

    ours, expected = (
        jax.jit(jax.value_and_grad(f))(unified.model, batch, unified.given, key)
        for f in (unified.loss, plain)
    )
    jax.tree.map(functools.partial(np.testing.assert_allclose, rtol=1e-3, atol=1e-7), ours, expected)
