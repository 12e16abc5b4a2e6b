"""The method's networks. Each is built as `Network(blueprint, rngs)`, and so is a user's replacement."""

import math

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int

from ciir.nn import ends
from ciir.nn.blueprint import Blueprint
from ciir.nn.dense import Dense, Embedding, Perceptron

Samples = Float[Array, "n ..."]
Representations = Float[Array, "n dim"]
Logits = Float[Array, "n addresses"]
Addresses = Int[Array, " n"]


def select(representations: Float[Array, "n addresses dim"], addresses: Addresses) -> Representations:
    """Each sample's representation at its address."""
    chosen = jax.nn.one_hot(addresses, representations.shape[1])
    return jnp.sum(representations * chosen[..., None], axis=1)


class PrivatePair(nnx.Module):
    """A dataset's own autoencoder, whose decoder is also told the index."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.stem = ends.stem(blueprint, rngs)
        self.latent = Dense(blueprint.hidden, blueprint.dim, rngs, gain=1)
        self.shortcut = ends.shortcut(blueprint, rngs)
        self.decoder = PrivateDecoder(blueprint, rngs)

    def encode(self, x: Samples) -> Representations:
        return self.latent(self.stem(x)) + (self.shortcut(x) if self.shortcut else 0)


class PrivateDecoder(nnx.Module):
    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.embedding = Embedding(blueprint.addresses, blueprint.embedding, rngs)
        self.head = ends.head(blueprint.dim + blueprint.embedding, blueprint, rngs)

    def __call__(self, z: Representations, addresses: Addresses) -> Samples:
        return self.head(jnp.concatenate([z, self.embedding(addresses)], axis=-1))


class AddressEncoder(nnx.Module):
    """A representation for every address, and auxiliary index logits. It is never told the index."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.stem = ends.stem(blueprint, rngs)
        # An address's own layer sees only its class's samples, so it just corrects one that all share.
        self.common = Dense(blueprint.hidden, blueprint.dim, rngs, gain=1)
        self.slots = Dense(blueprint.hidden, blueprint.addresses * blueprint.dim, rngs, gain=0)
        self.shortcut = ends.shortcut(blueprint, rngs)
        self.index = Dense(blueprint.hidden, blueprint.addresses, rngs, gain=1)

    def __call__(self, x: Samples) -> tuple[Float[Array, "n addresses dim"], Logits]:
        features = self.stem(x)
        logits = self.index(features)
        common = self.common(features) + (self.shortcut(x) if self.shortcut else 0)
        return common[:, None] + self.slots(features).reshape(*logits.shape, -1), logits


class Receiver(nnx.Module):
    """A sample from a representation alone."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.head = ends.head(blueprint.dim, blueprint, rngs)

    def __call__(self, z: Representations) -> Samples:
        return self.head(z)


class Classifier(nnx.Module):
    """Logits, and the features behind them: a router, a critic or a judge."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.stem = ends.stem(blueprint, rngs)
        self.output = Dense(blueprint.hidden, blueprint.addresses, rngs, gain=0.1)
        self.level = Dense(2, blueprint.hidden, rngs) if blueprint.keeps_level else None

    def __call__(self, x: Samples) -> tuple[Logits, Float[Array, "n hidden"]]:
        values = x.reshape(len(x), -1)
        # The epsilon keeps a blank grid from dividing by zero.
        features = self.stem(x if x.ndim == 2 else jax.nn.standardize(values, epsilon=1e-3).reshape(x.shape))
        if self.level:
            features += jax.nn.relu(self.level(4 * jnp.stack([values.mean(1) - 0.5, values.std(1)], axis=1)))
        return self.output(features), features


class DeepTower(nnx.Module):
    """Samples to a joint space, through a router's layers. The blueprint's `addresses` is its width."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.layers = Classifier(blueprint, rngs)

    def __call__(self, x: Samples) -> Representations:
        return self.layers(x)[0]


class LinearTower(nnx.Module):
    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.layer = Dense(math.prod(blueprint.shape), blueprint.addresses, rngs, gain=0.1)

    def __call__(self, x: Samples) -> Representations:
        return self.layer(x.reshape(len(x), -1))


class WriteAdapter(nnx.Module):
    """A noisy prototype of the base to a latent of an attached dataset."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.layers = Perceptron((blueprint.dim, blueprint.hidden, blueprint.hidden, blueprint.dim), rngs)
        self.shortcut = Dense(blueprint.dim, blueprint.dim, rngs, gain=0)

    def __call__(self, z: Representations) -> Representations:
        return self.layers(z) + self.shortcut(z)


class ReadAdapter(nnx.Module):
    """A latent of an attached dataset to address logits."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.layers = Perceptron((blueprint.dim, blueprint.hidden, blueprint.addresses), rngs)

    def __call__(self, latent: Representations) -> Logits:
        return self.layers(latent)


class FixedVectors(nnx.Module):
    """One learned vector for each address: the baseline that ignores the input."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.table = Embedding(blueprint.addresses, blueprint.dim, rngs, deviation=0.01)

    def __call__(self, addresses: Addresses) -> Representations:
        return self.table(addresses)


class ExpansionEncoder(nnx.Module):
    """A sample and its known class to a representation for each position of that class's code."""

    def __init__(self, blueprint: Blueprint, rngs: nnx.Rngs):
        self.stem = ends.stem(blueprint, rngs)
        self.embedding = Embedding(blueprint.labels, blueprint.embedding, rngs)
        inputs = blueprint.hidden + blueprint.embedding
        self.layers = Perceptron((inputs, blueprint.hidden, blueprint.positions * blueprint.dim), rngs)
        self.positions = blueprint.positions

    def __call__(self, x: Samples, labels: Int[Array, " n"]) -> Float[Array, "n positions dim"]:
        features = jnp.concatenate([self.stem(x), self.embedding(labels)], axis=-1)
        return self.layers(features).reshape(len(x), self.positions, -1)
