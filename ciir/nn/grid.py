"""The stem and the head for samples that are grids: images and spectrograms."""

import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from ciir.nn.blueprint import Blueprint
from ciir.nn.conv import Conv, Downsample, Grid, Upsample
from ciir.nn.dense import Dense


class GridStem(nnx.Module):
    """Grids of any size to `hidden` features. Sizes meet by adaptive pooling."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        widths = (blueprint.shape[-1], *blueprint.channels)
        self.levels = nnx.List([Downsample(a, b, rngs) for a, b in itertools.pairwise(widths)])
        self.block_level = _block_level(blueprint)
        self.blocks = _residual_blocks(blueprint, rngs)
        self.pooled = _grid_sizes(blueprint)[-1]
        self.channels = widths[0]
        self.output = Dense(math.prod(self.pooled) * widths[-1], blueprint.hidden, rngs)

    def __call__(self, x: Grid) -> Float[Array, "n hidden"]:
        x = jnp.broadcast_to(x, (*x.shape[:-1], self.channels))  # grey among colour
        for level, downsample in enumerate(self.levels, start=1):
            x = jax.nn.relu(downsample(x))
            if level == self.block_level:
                x = _refine(x, self.blocks)
        return jax.nn.relu(self.output(adaptive_pool(x, self.pooled).reshape(len(x), -1)))


class GridShortcut(nnx.Module):
    """A linear map from grids of any size. It learns fine detail many times sooner than a stem does."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.shape = blueprint.shape
        self.layer = Dense(math.prod(blueprint.shape), blueprint.dim, rngs, gain=1)

    def __call__(self, x: Grid) -> Float[Array, "n dim"]:
        x = jnp.broadcast_to(adaptive_pool(x, self.shape[:2]), (len(x), *self.shape))
        return self.layer(4 * (x.reshape(len(x), -1) - 0.5))


class GridHead(nnx.Module):
    """Vectors to grids, whose values the modality clips to [0, 1]."""

    def __init__(self, inputs: int, blueprint: Blueprint, rngs: nnx.Rngs):
        widths = (blueprint.shape[-1], *blueprint.channels)
        sizes = _grid_sizes(blueprint)
        self.start = (*sizes[-1], widths[-1])
        self.hidden = Dense(inputs, blueprint.hidden, rngs)
        self.spread = Dense(blueprint.hidden, math.prod(self.start), rngs)
        self.levels = nnx.List(
            [
                Upsample(widths[level + 1], widths[level], sizes[level], rngs, gain=2 if level else 0.02)
                for level in range(len(blueprint.channels))
            ]
        )
        self.block_level = _block_level(blueprint)
        self.blocks = _residual_blocks(blueprint, rngs)
        self.shortcut = Dense(inputs, math.prod(blueprint.shape), rngs, 0.001) if blueprint.shortcut else None

    def __call__(self, z: Float[Array, "n inputs"]) -> Grid:
        x = self.spread(jax.nn.relu(self.hidden(z))).reshape(len(z), *self.start)
        for level in range(len(self.levels), 0, -1):
            x = jax.nn.relu(x)
            if level == self.block_level:
                x = _refine(x, self.blocks)
            x = self.levels[level - 1](x)
        return x + self.shortcut(z).reshape(x.shape) if self.shortcut else x


def adaptive_pool(x: Grid, size: tuple[int, ...]) -> Grid:
    """Averages over `size` windows that cover the grid, overlapping where they do not divide it."""
    if x.shape[1:3] == size:
        return x
    return jnp.einsum("ih,nhwc,jw->nijc", _windows(x.shape[1], size[0]), x, _windows(x.shape[2], size[1]))


def _windows(side: int, count: int) -> Float[np.ndarray, "count side"]:
    edges = np.arange(count + 1)[:, None] * side / count
    inside = (np.arange(side) >= np.floor(edges[:-1])) & (np.arange(side) < np.ceil(edges[1:]))
    return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)


def _grid_sizes(blueprint: Blueprint) -> list[tuple[int, int]]:
    height, width = blueprint.shape[:2]
    scales = (2**level for level in range(len(blueprint.channels) + 1))
    return [(math.ceil(height / scale), math.ceil(width / scale)) for scale in scales]


def _block_level(blueprint: Blueprint) -> int:
    return min(2, len(blueprint.channels))


def _residual_blocks(blueprint: Blueprint, rngs: nnx.Rngs) -> nnx.List:
    width = blueprint.channels[_block_level(blueprint) - 1]
    return nnx.List([Conv(width, width, 3, 1, rngs, gain=0.5) for _ in range(blueprint.blocks)])


def _refine(x: Grid, blocks: nnx.List) -> Grid:
    for block in blocks:
        x = jax.nn.relu(x + block(x))
    return x
