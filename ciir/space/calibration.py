"""How sure a router is, and whether it has seen a sample's like before."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from ciir.data.arrays import to_unit
from ciir.data.splits import Split, some_rows
from ciir.metrics import class_means
from ciir.nn.batched import Batched

FAMILIAR_SHARE = 0.95  # of real validation samples
AXES, AXES_SAMPLES = 32, 2000  # the principal axes of the samples, and how many they are found from
NEVER = -1e9  # the logit of an address that the dataset lacks


class Routing(NamedTuple):
    """Each sample's address, the probability that it is right, and whether the sample fits its dataset."""

    address: np.ndarray
    confidence: np.ndarray
    familiar: np.ndarray


class Calibration(NamedTuple):
    """A sample is familiar if it is not blank, and four signs of strangeness stay low together.

    Each alone misses some: a router takes a stranger for a class, and linear axes fit any smooth picture.
    """

    temperature: Any
    offsets: Any  # [addresses], added to the logits
    whitening: Any  # [features, features]
    centres: Any  # [addresses, features], whitened
    mean: Any  # of the flattened samples
    axes: Any  # [values, axes]
    deviations: Any  # along those
    least_contrast: Any  # the standard deviation within a sample, below which it is blank
    typical: Any  # each sign's median on validation data
    weights: Any  # which bring each sign's 95th percentile to 1
    limit: Any  # of their sum

    @classmethod
    def fit(cls, classify: Batched, train: Split, validation: Split) -> Calibration:
        """The centres and axes come from the train split, and every threshold from validation."""
        (_, train_features), (logits, features) = classify(train.x), classify(validation.x)
        present = np.isin(np.arange(logits.shape[1]), train.labels)
        centres = class_means(train_features, train.labels, len(present))
        variances, turn = np.linalg.eigh(np.cov(train_features - centres[train.labels], rowvar=False))
        whitening = turn / np.sqrt(variances + 0.01 * variances.mean() + 1e-9)  # dead features have none
        x = to_unit(some_rows(train.x, AXES_SAMPLES)).reshape(-1, train.x[0].size)
        values = (
            _temperature(logits[:, present], (np.cumsum(present) - 1)[validation.labels]),
            np.where(present, 0, NEVER),
            whitening,
            centres @ whitening,
            x.mean(axis=0),
            *_principal_axes(x - x.mean(axis=0)),
            _least_contrast(x.std(axis=1)),
        )
        unset = cls._make(np.asarray(value, np.float32) for value in (*values, 0, 0, 0))
        signs = Batched(cls.signs, unset)(validation.x, logits, features)
        typical, high = np.quantile(signs, (0.5, FAMILIAR_SHARE), axis=0).astype(np.float32)
        weights = 1 / np.maximum(high - typical, 0.1)
        limit = np.quantile(np.maximum(signs - typical, 0) @ weights, FAMILIAR_SHARE, method="higher")
        return unset._replace(typical=typical, weights=weights, limit=np.asarray(limit + 1e-4, np.float32))

    def beliefs(self, logits: Array) -> Float[Array, "n addresses"]:
        return jax.nn.softmax((logits + self.offsets[None]) / self.temperature)

    def route(self, x: Array, logits: Array, features: Array) -> tuple[Array, Array, Array]:
        strangeness = jax.nn.relu(self.signs(x, logits, features) - self.typical[None]) @ self.weights
        familiar = (strangeness <= self.limit) & (x.reshape(len(x), -1).std(axis=1) >= self.least_contrast)
        return (logits + self.offsets[None]).argmax(axis=-1), self.beliefs(logits).max(axis=-1), familiar

    def signs(self, x: Array, logits: Array, features: Array) -> Float[Array, "n 4"]:
        logits, x = logits + self.offsets[None], x.reshape(len(x), -1) - self.mean[None]
        along = x @ self.axes
        from_class = jnp.sum((features @ self.whitening - self.centres[logits.argmax(axis=-1)]) ** 2, axis=-1)
        off_axes = jnp.sum((x - along @ self.axes.T) ** 2, axis=-1)
        on_axes = jnp.sum((along / self.deviations[None]) ** 2, axis=-1)
        hesitation = 1 - jax.nn.softmax(logits).max(axis=-1)
        return jnp.log(jnp.stack([from_class, off_axes, on_axes, hesitation], axis=1) + 1e-6)


def _least_contrast(contrasts: np.ndarray) -> float:
    """A few blanks among the training samples are mistakes. Many are a class, and so are familiar."""
    real = contrasts[contrasts > 1e-6]
    return float(np.quantile(real, 0.005, method="lower")) / 2 if len(real) > 0.95 * len(contrasts) else 0


def _principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By power iteration, with the standard deviation along each."""
    count = min(AXES, centred.shape[1] // 2, len(centred) // 4)
    axes = np.random.default_rng(0).standard_normal((centred.shape[1], count), np.float32)
    for _ in range(5):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes, (centred @ axes).std(axis=0) + 1e-3


def _temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """The one of least cross-entropy. A trace of smoothing stops a faultless split claiming certainty."""
    targets = np.eye(logits.shape[1])[labels] + 1 / logits.size

    def cross_entropy(temperature: float) -> float:
        shifted = (logits - logits.max(axis=1, keepdims=True)) / temperature
        return -np.sum(targets * (shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))))

    return float(min(np.geomspace(0.1, 10, 101), key=cross_entropy))
