"""Losses, as pure functions that return the mean over a batch."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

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


def cross_entropy(
    logits: Float[Array, "n classes"], labels: Int[Array, " n"], smoothing: float = 0
) -> Scalar:
    """Cross-entropy against `labels`, with a share `smoothing` of each spread over all classes."""
    classes = logits.shape[-1]
    targets = jax.nn.one_hot(labels, classes) * (1 - smoothing) + smoothing / classes
    return -jnp.mean(jnp.sum(targets * jax.nn.log_softmax(logits), axis=-1))


def squared_error(outputs: Float[Array, "*shape"], targets: Float[Array, "*shape"]) -> Scalar:
    return jnp.mean((outputs - targets) ** 2)
