"""The ways that a dataset's networks are wired to route, write and realize. Each is a pytree of weights."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from ciir.nn.networks import Addresses, Logits, Representations, Samples, select
from ciir.space.alignment import Alignment


class Native(NamedTuple):
    """A dataset of the base: it writes through the unified encoder, and has a receiver."""

    router: Any
    encoder: Any
    receiver: Any

    def classify(self, x: Samples) -> tuple[Logits, Array]:
        return self.router(x)

    def write(self, x: Samples, addresses: Addresses) -> Representations:
        return select(self.encoder(x)[0], addresses)

    def realize(self, z: Representations) -> Samples:
        return self.receiver(z)


class Adapted(NamedTuple):
    """A dataset attached by the paper's adapters. Only prototypes cross between it and the base."""

    router: Any
    encoder: Any
    decoder: Any
    read_adapter: Any
    write_adapter: Any
    bank: Any

    def classify(self, x: Samples) -> tuple[Logits, Array]:
        logits, features = self.router(x)
        return self.read(x, logits.argmax(axis=-1)), features

    def write(self, x: Samples, addresses: Addresses) -> Representations:
        return jnp.take(self.bank, addresses, axis=0)

    def realize(self, z: Representations) -> Samples:
        return self.decoder(self.write_adapter(z))

    def read(self, x: Samples, selected: Addresses) -> Logits:
        return self.read_adapter(select(self.encoder(x)[0], selected))


class Aligned(NamedTuple):
    """A dataset of the aligned recipe. If it is attached, the encoder is its own."""

    router: Any
    encoder: Any
    receiver: Any
    alignment: Alignment

    def classify(self, x: Samples) -> tuple[Logits, Array]:
        return self.router(x)

    def write(self, x: Samples, addresses: Addresses) -> Representations:
        beliefs = jax.nn.softmax(self.router(x)[0])
        belief = jnp.take_along_axis(beliefs, addresses[:, None], axis=1)[:, 0]
        return self.alignment.write(select(self.encoder(x)[0], addresses), addresses, belief)

    def realize(self, z: Representations) -> Samples:
        return self.receiver(self.alignment.readable(z))


Wiring = Native | Adapted | Aligned
