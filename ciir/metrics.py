"""Measures of outputs, as pure functions. Shares lie in [0, 1]."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

SSIM_WINDOW = 11
Labels = Int[np.ndarray, " n"]


def ssim(a: Float[Array, "n h w c"], b: Float[Array, "n h w c"]) -> Float[Array, " n"]:
    """Structural similarity of each pair: Gaussian 11-pixel window, σ 1.5, range 1."""
    height, width = a.shape[1:3]
    if min(height, width) < SSIM_WINDOW:
        raise ValueError(f"SSIM needs at least {SSIM_WINDOW} pixels a side, not {height}×{width}.")
    rows, columns = _gaussian_windows(height), _gaussian_windows(width)

    def blur(x: Array) -> Array:
        # The variances below are small differences, which a GPU's default precision would spoil.
        return jnp.einsum("ih,nhwc,jw->ncij", rows, x, columns, precision="highest")

    mean_a, mean_b = blur(a), blur(b)
    variances = blur(a * a + b * b) - mean_a**2 - mean_b**2
    covariance = blur(a * b) - mean_a * mean_b
    luminance = (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
    structure = (2 * covariance + 0.03**2) / (variances + 0.03**2)
    return jnp.mean(luminance * structure, axis=(1, 2, 3))


def _gaussian_windows(size: int) -> Float[np.ndarray, "positions size"]:
    offsets = np.arange(size) - np.arange(size - SSIM_WINDOW + 1)[:, None] - SSIM_WINDOW // 2
    weights = np.exp(-0.5 * (offsets / 1.5) ** 2) * (np.abs(offsets) <= SSIM_WINDOW // 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def unit(x: Float[Array, "n d"]) -> Float[Array, "n d"]:
    """Rows at length 1. The epsilon keeps a zero row, and its gradient, finite."""
    return x / jnp.sqrt(jnp.sum(x**2, axis=-1, keepdims=True) + 1e-9)


def cosine(a: Float[Array, "n d"], b: Float[Array, "n d"]) -> Float[Array, " n"]:
    return jnp.sum(unit(a) * unit(b), axis=-1)


def accuracy(predicted: Labels, expected: Labels) -> float:
    return float(np.mean(predicted == expected))


def balanced_accuracy(predicted: Labels, expected: Labels) -> float:
    """Accuracy with every class weighing the same.

    >>> balanced_accuracy(np.array([0, 0, 0, 0]), np.array([0, 0, 0, 1]))
    0.5
    """
    return float(np.mean([np.mean(predicted[expected == k] == k) for k in np.unique(expected)]))


def calibration_error(confidence: Float[np.ndarray, " n"], right: np.ndarray, bins: int = 10) -> float:
    """The gap between confidence and accuracy, averaged over equal ranges of confidence by their samples.

    >>> calibration_error(np.array([0.75, 0.75]), np.array([True, False]))
    0.25
    """
    ranges = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(ranges, confidence - right)).sum() / len(right))


def majority_share(labels: Labels) -> float:
    """The accuracy of always answering the most frequent class."""
    return float(np.bincount(labels).max() / len(labels))


def confusion_counts(predicted: Labels, expected: Labels, classes: int) -> Int[np.ndarray, "classes classes"]:
    return np.bincount(expected * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_means(
    x: Float[np.ndarray, "n ..."], labels: Labels, classes: int
) -> Float[np.ndarray, "classes ..."]:
    """Zero for a class without samples."""
    return np.stack([x[labels == k].sum(axis=0) / max(int(np.sum(labels == k)), 1) for k in range(classes)])


def class_deviations(
    x: Float[np.ndarray, "n ..."], labels: Labels, classes: int
) -> Float[np.ndarray, "classes ..."]:
    return np.sqrt(class_means((x - class_means(x, labels, classes)[labels]) ** 2, labels, classes))


def within_class_variance(x: Float[np.ndarray, "n ..."], labels: Labels) -> float:
    """The variance within each class, averaged over dimensions and then over classes."""
    variances = []
    for k in np.unique(labels):
        group = x[labels == k]
        group -= group[0].copy()  # so that the variance of identical outputs is exactly zero
        group -= group.mean(axis=0)
        variances.append(np.square(group, out=group).mean())
    return float(np.mean(variances))


def nearest_rows(x: Float[np.ndarray, "n d"], others: Float[np.ndarray, "m d"]) -> Int[np.ndarray, " n"]:
    return np.argmin(np.einsum("md,md->m", others, others)[None] / 2 - x @ others.T, axis=1)


def nearest_distances(
    x: Float[np.ndarray, "n ..."], others: Float[np.ndarray, "m ..."]
) -> Float[np.ndarray, " n"]:
    """The root-mean-square difference between each sample and the nearest of `others`."""
    x, others = x.reshape(len(x), -1), others.reshape(len(others), -1)
    return np.sqrt(np.mean((x - others[nearest_rows(x, others)]) ** 2, axis=1))


def frechet_distance(a: Float[np.ndarray, "n d"], b: Float[np.ndarray, "m d"]) -> float:
    """The Fréchet distance between Gaussians fitted to two sets of features.

    The usual matrix square root turns complex or NaN on singular covariances (few samples, dead
    features). Singular values of the centred features' factors give the same trace and stay finite.
    """

    def factor(x: np.ndarray) -> np.ndarray:
        return np.asarray(np.linalg.qr((x - x.mean(axis=0)) / np.sqrt(max(len(x) - 1, 1)), mode="r"))

    a, b = a.astype(np.float64), b.astype(np.float64)
    root_a, root_b = factor(a), factor(b)
    spread = np.sum(root_a**2) + np.sum(root_b**2) - 2 * np.linalg.norm(root_a @ root_b.T, "nuc")
    return float(np.sum((a.mean(axis=0) - b.mean(axis=0)) ** 2) + max(spread, 0))
