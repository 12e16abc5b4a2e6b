"""The stem and the head for samples that are flat: bags of words and vectors."""

import jax
from flax import nnx
from jaxtyping import Array, Float

from ciir.nn.blueprint import Blueprint
from ciir.nn.dense import Dense, Perceptron


class FlatStem(nnx.Module):
    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.layer = Dense(blueprint.shape[0], blueprint.hidden, rngs, gain=0.5)

    def __call__(self, x: Float[Array, "n d"]) -> Float[Array, "n hidden"]:
        return jax.nn.relu(self.layer(x))


class FlatHead(nnx.Module):
    def __init__(self, inputs: int, blueprint: Blueprint, rngs: nnx.Rngs):
        self.layers = Perceptron((inputs, blueprint.hidden, blueprint.hidden, blueprint.shape[0]), rngs)

    def __call__(self, z: Float[Array, "n inputs"]) -> Float[Array, "n d"]:
        return self.layers(z)
