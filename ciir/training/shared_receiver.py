"""Stage 3 of the aligned recipe: a receiver that also realizes other datasets' styles. It sees no label.

Half of each batch is the dataset's own representations. The other half has a random style and no detail,
as if another dataset had written it. No sample belongs to those, so each output is pulled towards the one
that it already resembles most, among the samples whose representations lie near. Pulling it towards all of
them would draw their blurred mean.
"""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.metrics import unit
from ciir.nn.batched import Batched
from ciir.nn.networks import Receiver
from ciir.recipes import Recipe
from ciir.training.batches import Batch, take_rows
from ciir.training.job import Job
from ciir.training.loop import Trainer
from ciir.training.receiver import receiver_job
from ciir.training.reconstruction import Reconstruction

POOL = 20_000  # samples, at most, among which a step looks for candidates
CHOICE = 20  # samples of an address for each candidate, so that candidates are near and of that address


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Pool:
    """Train samples in random order, with what the loss needs of them."""

    x: Any
    outlines: Any
    shared: Any  # the anchor and style of each
    error: Reconstruction
    reach: Any
    style_start: int = field(metadata={"static": True})
    candidates: int = field(metadata={"static": True})


def shared_receiver_loss(receiver: Receiver, batch: Batch, pool: Pool, key: PRNGKeyArray) -> Array:
    own, width = len(batch["z"]) // 2, pool.shared.shape[1]
    anchors = batch["z"][own:, : pool.style_start]
    style = jax.random.normal(key, (len(anchors), width - pool.style_start))
    foreign = jnp.hstack([anchors, style, jnp.zeros_like(batch["z"][own:, width:])])
    raw = receiver(jnp.vstack([batch["z"][:own], foreign]))
    outputs = pool.error.finish(raw[own:])
    # A point's neighbours lie mostly towards the centre, which would shrink the variety.
    near = _near(jnp.hstack([anchors, pool.reach * style]), pool.shared, pool.candidates)
    rows = _most_alike(_outlines(jax.lax.stop_gradient(outputs)), pool, near)
    return pool.error(raw, jnp.concatenate([batch["x"][:own], take_rows(pool.x, rows)]))


def shared_receiver_job(
    trainer: Trainer, dataset: Dataset, z: np.ndarray, recipe: Recipe, after: str, style: slice
) -> Job:
    job, stage = receiver_job(trainer, dataset, z, recipe, after), recipe.receiver
    anchors = len(np.unique(z[:, : style.start], axis=0))
    candidates = min(stage.candidates, max(1, min(POOL, len(z)) // anchors // CHOICE))
    size = min(POOL, len(z)) // candidates * candidates
    rows = np.random.default_rng(trainer.seed).permutation(len(z))[:size]
    x = dataset.train.x[rows]
    pool = Pool(
        x=x,
        outlines=Batched.of(_outlines)(x),
        shared=z[rows, : style.stop],
        error=job.given,
        reach=stage.reach,
        style_start=style.start,
        candidates=candidates,
    )
    return dataclasses.replace(job, loss=shared_receiver_loss, given=pool)


def _near(queries: Float[Array, "n d"], points: Float[Array, "m d"], count: int) -> Int[Array, "n count"]:
    """The nearest point in each of `count` equal parts: much like the nearest `count`, without a sort."""
    distances = jnp.sum(points**2, axis=1)[None] - 2 * queries @ points.T
    nearest = distances.reshape(len(queries), count, -1).argmin(axis=2)
    return nearest + (jnp.arange(count) * (len(points) // count))[None]


def _most_alike(outlines: Float[Array, "n d"], pool: Pool, rows: Int[Array, "n count"]) -> Int[Array, " n"]:
    likeness = jnp.sum(take_rows(pool.outlines, rows) * outlines[:, None], axis=2)
    return jnp.take_along_axis(rows, likeness.argmax(axis=1, keepdims=True), axis=1)[:, 0]


def _outlines(x: Float[Array, "n ..."]) -> Float[Array, "n d"]:
    """Edges, at unit length. Likeness in plain pixels would mostly be that of the backgrounds."""
    if x.ndim == 2:
        return unit(x)
    grey = x.mean(axis=-1)
    edges = (
        4 * grey[:, 2:-2, 2:-2]
        - grey[:, 4:, 2:-2]
        - grey[:, :-4, 2:-2]
        - grey[:, 2:-2, 4:]
        - grey[:, 2:-2, :-4]
    )
    return unit(edges.reshape(len(x), -1))
