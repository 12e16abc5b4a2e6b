"""Training steps, ours and the twin's in turn."""

import dataclasses
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

import jax
import numpy as np
import torch
import twin
import workloads
from torch.utils.flop_counter import FlopCounterMode
from workloads import Timing

from ciir.nn.networks import PrivatePair
from ciir.recipes import PAPER
from ciir.training.batches import random_below
from ciir.training.classifier import classifier_job
from ciir.training.job import CHUNK, Job, PlacedJob
from ciir.training.loop import Trainer
from ciir.training.receiver import receiver_job
from ciir.training.steps import Programs
from ciir.training.unified import unified_job

ROUNDS = 7
CHUNKS = 20 if twin.DEVICE == "cuda" else 1  # in each round


def measure() -> Iterator[Timing]:
    peak = _product_rate()
    yield Timing("a plain 4096² matrix product", peak / 1e9, "GFLOP/s", {})
    for name, job in jobs().items():
        mismatch = _loss_mismatch(name, job)
        if not mismatch < 2e-3:
            raise SystemExit(f"The twin of {name} is not our network: its loss differs by {mismatch:.1e}.")
        flops, steps, compiling = _flops(name, job), {}, {}
        for mode in ("ours", *twin.MODES):
            started = time.perf_counter()
            steps[mode] = _our_round(job) if mode == "ours" else _twin_round(name, job, mode)
            compiling[mode] = round(time.perf_counter() - started, 1)
        rounds = [
            {mode: _seconds(step) / CHUNKS / CHUNK for mode, step in steps.items()} for _ in range(ROUNDS)
        ]
        medians = {mode: statistics.median(times[mode] for times in rounds) for mode in steps}
        ours, best = medians["ours"], min(twin.MODES, key=medians.__getitem__)
        details = {
            "ms a step": {mode: round(1e3 * seconds, 3) for mode, seconds in medians.items()},
            "twin's best mode": best,
            "seconds to compile": compiling,
            "GFLOP/s": round(flops / ours / 1e9),
            "share of the plain product": round(flops / ours / peak, 3),
            "relative loss mismatch": mismatch,
        }
        yield Timing(f"training {name}, against the twin", medians[best] / ours, "×", details)


def jobs() -> dict[str, Job]:
    trainer, base = Trainer(), workloads.base()
    recipe = workloads.with_steps(PAPER, 10**5).replace({f"{name}.max_epochs": 10**4 for name in twin.TWINS})
    pairs = [
        trainer.build(d.name, recipe.private, PrivatePair, **d.sizes, dim=recipe.dim, embedding=64)
        for d in base
    ]
    z = np.random.default_rng(0).standard_normal((len(base[0].train), recipe.dim), np.float32)
    return {
        "unified": unified_job(trainer, base, [pair.decoder for pair in pairs], recipe),
        "receiver": receiver_job(trainer, base[0], z, recipe),
        "judge": classifier_job(trainer, "judge", base[0], base[0].train, recipe.judge),
    }


def _our_round(job: Job) -> Callable[[], object]:
    """Through the product's own loop, with its batches, augmentation and checks."""
    placed = PlacedJob(job, Programs(), jax.random.key(0))
    chunks = placed.chunks(placed.fresh_progress(), threading.Event())
    next(chunks)
    return lambda: [next(chunks).step for _ in range(CHUNKS)]


def _twin_round(name: str, job: Job, mode: str) -> Callable[[], object]:
    step = twin.stepper(twin.build(name, job), job, mode)
    return lambda: [step() for _ in range(CHUNKS * CHUNK)]


def _loss_mismatch(name: str, job: Job) -> float:
    """On the same batch, and on weights that a few steps have moved away from their zeros."""
    short = dataclasses.replace(job, stage=dataclasses.replace(job.stage, steps=CHUNK), score=None)
    job, key = dataclasses.replace(job, model=Trainer().train(short)), jax.random.key(1)
    batch = jax.jit(type(job.source).draw, static_argnums=2)(job.source, key, job.stage.batch_size)
    ours = float(jax.jit(job.loss)(job.model, batch, job.given, key))
    if name == "unified":
        batch["turn"] = random_below(key, len(batch["xs"]) - 1)
    return abs(twin.build(name, job)(**jax.tree.map(twin.tensor, batch)).item() / ours - 1)


def _flops(name: str, job: Job) -> int:
    """Those of the true convolutions, without the padding that our formulation multiplies."""
    model = twin.build(name, job)
    with FlopCounterMode(display=False) as counter:
        model(**model.draw(job.stage.batch_size)).backward()
    return counter.get_total_flops()


def _product_rate() -> float:
    a = jax.random.normal(jax.random.key(0), (4096, 4096))
    product = partial(jax.jit(lambda a: a @ a), a)
    return 2 * 4096**3 / min(_seconds(lambda: product().block_until_ready()) for _ in range(5))


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    if twin.DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - started
