"""A warm query, from a picture to its ten nearest items, against collections of two sizes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from inference import median_seconds
from workloads import Timing

import ciir


def measure() -> Iterator[Timing]:
    space, rng = ciir.load(), np.random.default_rng(0)
    x = space.sample(np.arange(1000) % space.addresses, "fashion_mnist", 1000)
    index, embeddings = ciir.Index(space), space.embed(x, "fashion_mnist")
    for size in (100_000, 1_000_000):
        # An exact search takes as long for any vectors, so the collection repeats 1,000 with noise.
        more = embeddings[rng.integers(0, 1000, size - len(index))]
        more += rng.standard_normal(more.shape, np.float32) / 100
        for name, half in zip(("mnist", "svhn"), np.split(more, 2), strict=True):
            index.add_embeddings(half, [name], None, None)
        everywhere, one = (
            partial(index.search, x[:1], "fashion_mnist", within=name) for name in (None, "svhn")
        )
        details = {"in half of them, ms": round(1e3 * median_seconds(one, 30), 1)}
        yield Timing(f"index.search, {size:,} items", 1e3 * median_seconds(everywhere, 30), "ms", details)
