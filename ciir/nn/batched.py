"""Inference on any number of samples, in bounded memory and without new compilations."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax.tree_util import Partial

from ciir import runtime


class Batched:
    """`function(weights, *arrays)`, compiled and run over the arrays' rows a batch at a time.

    Only two programs exist: one for a single row, and one for a full batch, which the last rows are
    padded to. Arrays of uint8 arrive as floats in [0, 1]. Results are NumPy arrays.
    """

    def __init__(self, function: Callable[..., Any], weights: Any):
        # Flattened once: walking an NNX graph on every call costs more than one sample's arithmetic.
        leaves, structure = jax.tree.flatten(weights)
        self._leaves = jax.device_put(leaves)
        self._program = _program(function, structure)
        # On a CPU, small batches stay in a core's cache, and threads keep every core busy.
        self._batch_size = 32 if jax.default_backend() == "cpu" else 1024

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Batched":
        """For a function of the arrays alone."""
        return cls(Partial.__call__, Partial(function))

    def __call__(self, *arrays: np.ndarray) -> Any:
        count = len(arrays[0])
        size = 1 if count == 1 else self._batch_size

        def run(start: int) -> Any:
            return self._program(
                self._leaves, *(_padded(array[start : start + size], size) for array in arrays)
            )

        def store(start: int, outputs: Any) -> None:
            for result, leaf in zip(results, jax.tree.leaves(outputs), strict=True):
                result[start : start + size] = np.asarray(leaf)[: count - start]

        first, structure = jax.tree.flatten(run(0))
        results = [np.empty((count, *leaf.shape[1:]), leaf.dtype) for leaf in first]
        store(0, first)
        if count > size:
            with ThreadPoolExecutor(runtime.parallel_tasks()) as pool:
                list(pool.map(lambda start: store(start, run(start)), range(size, count, size)))
        return jax.tree.unflatten(structure, results)


@functools.lru_cache(maxsize=256)
def _program(function: Callable[..., Any], structure: Any) -> Callable[..., Any]:
    """Datasets of one shape have one structure, and so share a program."""
    return jax.jit(lambda leaves, *arrays: function(jax.tree.unflatten(structure, leaves), *arrays))


def forget_programs() -> None:
    """Trace every network again when it is next used, in case its code was edited in this process."""
    _program.cache_clear()


def _padded(rows: np.ndarray, size: int) -> np.ndarray:
    batch = np.zeros((size, *rows.shape[1:]), np.int32 if rows.dtype.kind == "i" else np.float32)
    batch[: len(rows)] = rows / np.float32(255) if rows.dtype == np.uint8 else rows
    return batch
