"""Dense layers, and the initial weights of every layer."""

import itertools
import math

import jax
import numpy as np
from flax import nnx
from jaxtyping import Array, Float


def random_weights(rngs: nnx.Rngs, shape: tuple[int, ...], gain: float) -> Array:
    """Normal weights of variance `gain` / fan-in.

    NumPy draws them because `jax.random` would compile a program for every shape.
    """
    key, deviation = rngs.params(), math.sqrt(gain / math.prod(shape[:-1]))
    if isinstance(key, jax.core.Tracer):  # under `eval_shape`, as when a saved space is loaded
        return jax.random.normal(key, shape) * deviation
    generator = np.random.default_rng(np.asarray(jax.random.key_data(key)))
    return jax.device_put(generator.standard_normal(shape, np.float32) * deviation)


class Dense(nnx.Module):
    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs, gain: float = 2):
        self.kernel = nnx.Param(random_weights(rngs, (inputs, outputs), gain))
        self.bias = nnx.Param(random_weights(rngs, (outputs,), gain=0))

    def __call__(self, x: Float[Array, "n inputs"]) -> Float[Array, "n outputs"]:
        return x @ self.kernel[...] + self.bias[None]


class Embedding(nnx.Module):
    """One learned vector for each index."""

    def __init__(self, count: int, dim: int, rngs: nnx.Rngs, deviation: float = 1):
        self.vectors = nnx.Param(random_weights(rngs, (count, dim), gain=count * deviation**2))

    def __call__(self, indices: Array) -> Float[Array, "n dim"]:
        # A product, since a gather's gradient is a scatter, which a GPU does not repeat bit for bit.
        return jax.nn.one_hot(indices, self.vectors.shape[0]) @ self.vectors[...]


class Perceptron(nnx.Module):
    """Dense layers of the given widths, with a ReLU between each two."""

    def __init__(self, widths: tuple[int, ...], rngs: nnx.Rngs):
        self.hidden = nnx.List([Dense(a, b, rngs) for a, b in itertools.pairwise(widths[:-1])])
        self.output = Dense(widths[-2], widths[-1], rngs, gain=1)

    def __call__(self, x: Float[Array, "n inputs"]) -> Float[Array, "n outputs"]:
        for layer in self.hidden:
            x = jax.nn.relu(layer(x))
        return self.output(x)
