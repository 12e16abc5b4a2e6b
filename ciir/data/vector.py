"""The vector modality: measurements, or another model's embeddings."""

from __future__ import annotations

import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Array

from ciir import losses, metrics
from ciir.data.arrays import ValueRange, as_numbers, check_finite, read_npy, wrong_shape
from ciir.data.augment import Jitter
from ciir.errors import CiirError

MAX_FEATURES = 16_384
FURTHEST = 1e4  # standard deviations, beyond which float32 sums would overflow
FAINT_NOISE = Jitter(noise=0.05)


def as_they_are(outputs: Array) -> Array:
    return outputs


@dataclass(frozen=True)
class Vector:
    """Rows of numbers. Networks see each feature standardized, and users see their own units."""

    means: tuple[float, ...]
    deviations: tuple[float, ...]
    augmentation: Jitter = FAINT_NOISE
    columns: tuple[str, ...] = ()  # of a table that holds such vectors
    decimal: str | None = None  # its decimal mark, where that is ambiguous

    kind: ClassVar[str] = "vector"
    suffixes: ClassVar[tuple[str, ...]] = (".npy",)
    similarity_name: ClassVar[str] = "cosine"
    keeps_level: ClassVar[bool] = False
    error = staticmethod(losses.squared_error)
    similarity = staticmethod(metrics.cosine)
    finish = staticmethod(as_they_are)

    @classmethod
    def suiting(cls, x: np.ndarray) -> Vector:
        if not 0 < x.shape[1] <= MAX_FEATURES:
            raise CiirError(f"A vector has between 1 and {MAX_FEATURES:,} features, not {x.shape[1]:,}.")
        deviations = np.where(x.max(axis=0) > x.min(axis=0), x.std(axis=0, dtype=float), 1)
        return cls(tuple(x.mean(axis=0, dtype=float).tolist()), tuple(deviations.tolist()))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.means),)

    @staticmethod
    def read(path: Path) -> np.ndarray:
        x = read_npy(path).squeeze()
        if x.ndim != 1 or x.dtype.kind not in "uifb" or not np.isfinite(x).all():
            raise CiirError(f"{path} must hold one vector of finite numbers, not {x.dtype}{list(x.shape)}.")
        return x

    def prepare(self, samples: Any, value_range: ValueRange = None) -> np.ndarray:
        x = as_numbers(samples)
        if x.shape[1:] != self.shape:
            raise wrong_shape(x, str(self.shape[0]))
        check_finite(x)
        return np.clip((x - np.array(self.means)) / self.deviations, -FURTHEST, FURTHEST).astype(np.float32)

    def present(self, outputs: np.ndarray) -> np.ndarray:
        return outputs * self.deviations + self.means

    def display(self, samples: np.ndarray) -> np.ndarray:
        """Square heat maps, in which mid grey is the mean."""
        side = math.ceil(math.sqrt(samples.shape[1]))
        padded = np.pad(samples, ((0, 0), (0, side**2 - samples.shape[1])))
        return np.clip(0.5 + padded / 5, 0, 1).reshape(-1, side, side, 1)

    def files(self, output: np.ndarray) -> dict[str, bytes]:
        np.save(file := io.BytesIO(), output)
        return {".npy": file.getvalue()}
