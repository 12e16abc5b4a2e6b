"""How sure a router is, and whether it has seen a sample's like before."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from ciir.metrics import class_means

FAMILIAR_SHARE = 0.95  # of real validation samples


class Routing(NamedTuple):
    """Each sample's address, the probability that it is right, and whether the sample fits its dataset."""

    address: np.ndarray
    confidence: np.ndarray
    familiar: np.ndarray


class Calibration(NamedTuple):
    temperature: Any
    whitening: Any  # [features, features]
    centres: Any  # [addresses, features], whitened
    radius: Any  # squared Mahalanobis distance from its centre, within which a sample is familiar

    @classmethod
    def fit(
        cls,
        train_features: np.ndarray,
        train_labels: np.ndarray,
        logits: np.ndarray,
        features: np.ndarray,
        labels: np.ndarray,
    ) -> Calibration:
        """The centres come from the train split. The temperature and the radius come from validation."""
        centres = class_means(train_features, train_labels, logits.shape[1])
        variances, axes = np.linalg.eigh(np.cov(train_features - centres[train_labels], rowvar=False))
        whitening = axes / np.sqrt(variances + 0.01 * variances.mean() + 1e-9)  # dead features have none
        distances = np.sum(((features - centres[logits.argmax(axis=1)]) @ whitening) ** 2, axis=1)
        radius = np.quantile(distances, FAMILIAR_SHARE)
        values = _temperature(logits, labels), whitening, centres @ whitening, radius
        return cls(*(np.asarray(value, np.float32) for value in values))

    def route(self, logits: Array, features: Array) -> tuple[Array, Array, Array]:
        address = logits.argmax(axis=-1)
        distance = jnp.sum((features @ self.whitening - self.centres[address]) ** 2, axis=-1)
        return address, jax.nn.softmax(logits / self.temperature).max(axis=-1), distance <= self.radius


def _temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """The one of least cross-entropy. A trace of smoothing stops a faultless split claiming certainty."""
    candidates = np.geomspace(0.1, 10, 101)
    shifted = (logits - logits.max(axis=1, keepdims=True)) / candidates[:, None, None]
    log_probabilities = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    targets = np.eye(logits.shape[1])[labels] + 1 / logits.size
    return float(candidates[np.argmax((targets * log_probabilities).sum(axis=(1, 2)))])
