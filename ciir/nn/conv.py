"""Convolutions with one set of weights and the fastest lowering for each platform."""

import functools
import math

import jax.numpy as jnp
from flax import nnx
from jax import lax
from jaxtyping import Array, Float

from ciir.nn.dense import random_weights

Grid = Float[Array, "n h w c"]
Kernel = Float[Array, "k k c o"]


def convolve(x: Grid, kernel: Kernel, padding: int) -> Grid:
    """A stride-1 convolution over `x` padded with zeros."""
    return lax.platform_dependent(
        x,
        kernel,
        cpu=functools.partial(convolve_by_product, padding=padding),
        default=functools.partial(convolve_natively, padding=padding),
    )


def convolve_natively(x: Grid, kernel: Kernel, padding: int) -> Grid:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (1, 1), [(padding, padding)] * 2, dimension_numbers=layout)


def convolve_by_product(x: Grid, kernel: Kernel, padding: int) -> Grid:
    """The convolution as one matrix product, because XLA's own is up to 50 times slower in a CPU loop.

    The kernel's columns are gathered before the product and its rows summed after it. That moves 2k
    copies of the grid through memory, where gathering whole patches moves k².
    """
    size, _, inputs, outputs = kernel.shape
    n, height, width, _ = x.shape
    out_height, out_width = (side + 2 * padding - size + 1 for side in (height, width))
    x = jnp.pad(x, ((0, 0), (0, 0), (padding, padding), (0, 0)))
    columns = jnp.concatenate([x[:, :, j : j + out_width] for j in range(size)], axis=-1)
    matrix = kernel.transpose(1, 2, 0, 3).reshape(size * inputs, size * outputs)
    rows = (columns.reshape(-1, size * inputs) @ matrix).reshape(n, height, out_width, size * outputs)
    rows = jnp.pad(rows, ((0, 0), (padding, padding), (0, 0), (0, 0)))
    shifted = (rows[:, i : i + out_height, :, i * outputs : (i + 1) * outputs] for i in range(size))
    return functools.reduce(jnp.add, shifted)


class Conv(nnx.Module):
    """A stride-1 convolution with a bias."""

    def __init__(self, inputs: int, outputs: int, size: int, padding: int, rngs: nnx.Rngs, gain: float = 2):
        self.kernel = nnx.Param(random_weights(rngs, (size, size, inputs, outputs), gain))
        self.bias = nnx.Param(random_weights(rngs, (outputs,), gain=0))
        self.padding = padding

    def __call__(self, x: Grid) -> Grid:
        return convolve(x, self.kernel[...], self.padding) + self.bias[None, None, None]


class Downsample(nnx.Module):
    """A 4×4 convolution of stride 2, as a 2×2 one over blocks of 2×2 pixels. Odd sides round up."""

    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs):
        self.conv = Conv(4 * inputs, outputs, size=2, padding=0, rngs=rngs)

    def __call__(self, x: Grid) -> Grid:
        n, height, width, channels = x.shape
        x = jnp.pad(x, ((0, 0), (1, 1 + height % 2), (1, 1 + width % 2), (0, 0)))
        rows, columns = math.ceil(height / 2) + 1, math.ceil(width / 2) + 1
        blocks = x.reshape(n, rows, 2, columns, 2 * channels).swapaxes(2, 3)
        return self.conv(blocks.reshape(n, rows, columns, 4 * channels))


class Upsample(nnx.Module):
    """A transposed 4×4 convolution of stride 2, as a 2×2 one and a pixel shuffle, cropped to `size`."""

    def __init__(self, inputs: int, outputs: int, size: tuple[int, int], rngs: nnx.Rngs, gain: float = 2):
        self.kernel = nnx.Param(random_weights(rngs, (2, 2, inputs, 4 * outputs), gain))
        self.bias = nnx.Param(random_weights(rngs, (outputs,), gain=0))
        self.size = size

    def __call__(self, x: Grid) -> Grid:
        blocks = convolve(x, self.kernel[...], padding=1)
        n, rows, columns, _ = blocks.shape
        pixels = blocks.reshape(n, rows, columns, 2, -1).swapaxes(2, 3).reshape(n, 2 * rows, 2 * columns, -1)
        return pixels[:, 1 : 1 + self.size[0], 1 : 1 + self.size[1]] + self.bias[None, None, None]
