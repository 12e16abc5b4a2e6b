"""Where batches come from. A source stays on the device, and a batch depends on its key alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, PRNGKeyArray

from ciir.data.augment import Augmentation, Jitter
from ciir.data.splits import Split

Batch = dict[str, Any]


class Source(Protocol):
    """A pytree of arrays that batches are drawn from."""

    def __len__(self) -> int: ...

    def draw(self, key: PRNGKeyArray, size: int) -> Batch: ...


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Rows:
    """Random rows of named arrays. The augmentation, if any, changes the array named `x`."""

    arrays: dict[str, Any]
    augmentation: Augmentation | Jitter | None = None

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def draw(self, key: PRNGKeyArray, size: int) -> Batch:
        row_key, augment_key = jax.random.split(key)
        rows = random_below(row_key, len(self), size)
        batch = {name: take_rows(array, rows) for name, array in self.arrays.items()}
        if self.augmentation is not None:
            batch["x"] = self.augmentation(augment_key, batch["x"])
        return batch


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Matched:
    """For each random address, one independent sample of every dataset: a shared index, never a pair."""

    samples: tuple[Any, ...]  # of each dataset, sorted by address
    counts: Any  # [datasets, addresses]

    @classmethod
    def of(cls, splits: Sequence[Split], addresses: int = 0) -> Matched:
        samples = tuple(split.x[np.argsort(split.labels, kind="stable")] for split in splits)
        counts = [np.bincount(split.labels, minlength=addresses) for split in splits]
        return cls(samples, np.stack(counts).astype(np.int32))

    def __len__(self) -> int:
        return max(map(len, self.samples))

    def draw(self, key: PRNGKeyArray, size: int) -> Batch:
        address_key, sample_key = jax.random.split(key)
        address = random_below(address_key, self.counts.shape[1], size)
        return {"address": address, "xs": self.at(sample_key, address)}

    def at(self, key: PRNGKeyArray, address: Array) -> tuple[Array, ...]:
        """A dataset that lacks an address gives its first sample there."""
        starts = jnp.cumsum(self.counts, axis=1) - self.counts
        counts = self.counts[:, address]
        rows = starts[:, address] + random_below(key, jnp.maximum(counts, 1), len(self.samples), len(address))
        rows = jnp.where(counts > 0, rows, 0)
        return tuple(take_rows(x, rows[index]) for index, x in enumerate(self.samples))


def augmented(key: PRNGKeyArray, augmentations: Sequence[Any], xs: Sequence[Array]) -> tuple[Array, ...]:
    keys = jax.random.split(key, len(xs))
    return tuple(change(key, x) for change, key, x in zip(augmentations, keys, xs, strict=True))


def random_below(key: PRNGKeyArray, limit: ArrayLike, *shape: int) -> Array:
    """Random indices. `jax.random.randint` takes three times as long to compile, for a bias of limit/2³²."""
    return (jax.random.bits(key, shape) % jnp.asarray(limit, jnp.uint32)).astype(jnp.int32)


def take_rows(array: Array, rows: Array) -> Array:
    taken = array.at[rows].get(mode="promise_in_bounds")
    return taken / np.float32(255) if array.dtype == jnp.uint8 else taken
