"""Losses, as pure functions that return the mean over a batch."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ciir.metrics import unit

Scalar = Float[Array, ""]


def pixel_error(outputs: Float[Array, "*shape"], targets: Float[Array, "*shape"]) -> Scalar:
    """L1 plus squared error, for outputs that will be clipped to [0, 1].

    Overshooting a target that lies on a bound is free, because clipping removes it. This gives clean
    backgrounds without a sigmoid, whose saturation lets an L1 loss collapse to all black.

    >>> float(pixel_error(jnp.array([-3.0, 0.5]), jnp.array([0.0, 1.0])))
    0.375
    """
    overshoots = ((targets <= 0) & (outputs < 0)) | ((targets >= 1) & (outputs > 1))
    error = jnp.where(overshoots, 0, outputs - targets)
    return jnp.mean(jnp.abs(error) + error**2)


def word_error(logits: Float[Array, "n words"], present: Float[Array, "n words"]) -> Scalar:
    """Binary cross-entropy for each word that is present, so that its scale suits any vocabulary."""
    return jnp.sum(jax.nn.softplus(logits) - present * logits) / jnp.maximum(jnp.sum(present), 1)


def cross_entropy(
    logits: Float[Array, "n classes"], labels: Int[Array, " n"], smoothing: float = 0
) -> Scalar:
    """Cross-entropy against `labels`, with a share `smoothing` of each spread over all classes."""
    classes = logits.shape[-1]
    targets = jax.nn.one_hot(labels, classes) * (1 - smoothing) + smoothing / classes
    return -jnp.mean(jnp.sum(targets * jax.nn.log_softmax(logits), axis=-1))


def squared_error(outputs: Float[Array, "*shape"], targets: Float[Array, "*shape"]) -> Scalar:
    return jnp.mean((outputs - targets) ** 2)


def info_nce(a: Float[Array, "n d"], b: Float[Array, "n d"], temperature: float) -> Scalar:
    """Each row must find its partner in the other batch by cosine, both ways."""
    logits, partners = unit(a) @ unit(b).T / temperature, jnp.arange(len(a))
    return (cross_entropy(logits, partners) + cross_entropy(logits.T, partners)) / 2


def batch_hard_triplet(
    embeddings: Float[Array, "n d"], labels: Int[Array, " n"], margin: float | None, cosine: bool
) -> Scalar:
    """Each anchor's furthest positive against its nearest negative. A `margin` of None is the soft one.

    The mean is over anchors that have both, and is 0 if none has. Rows with a negative label are ignored.
    """
    if cosine:
        distances = 1 - unit(embeddings) @ unit(embeddings).T
    else:
        # The epsilon keeps the gradient finite between duplicate rows.
        distances = jnp.sqrt(jnp.sum((embeddings[:, None] - embeddings[None]) ** 2, axis=-1) + 1e-12)
    same, both = labels[:, None] == labels[None], (labels[:, None] >= 0) & (labels[None] >= 0)
    positives, negatives = both & same & ~jnp.eye(len(labels), dtype=bool), both & ~same
    furthest = jnp.max(jnp.where(positives, distances, 0), axis=1)
    nearest = jnp.min(jnp.where(negatives, distances, distances.max()), axis=1)
    gap, usable = furthest - nearest, positives.any(axis=1) & negatives.any(axis=1)
    penalties = jax.nn.softplus(gap) if margin is None else jax.nn.relu(gap + margin)
    return jnp.sum(usable * penalties) / jnp.maximum(usable.sum(), 1)
