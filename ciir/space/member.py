"""One dataset in a space. Base or attached, it looks the same from outside."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array

from ciir.data.modality import Modality
from ciir.metrics import unit
from ciir.nn.batched import Batched
from ciir.space.calibration import Calibration
from ciir.space.wiring import Adapted, Wiring

LIKENESS = 0.1  # the weight of style and detail in a search, against that of sharing an address


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    modality: Modality
    classes: tuple[str | None, ...]
    wiring: Wiring
    calibration: Calibration
    prototypes: np.ndarray  # [addresses, dim]
    spread: np.ndarray  # [addresses, dim]: the standard deviation of new representations

    euclidean: ClassVar[bool] = False

    @property
    def weights(self) -> Wiring:
        return self.wiring

    @functools.cached_property
    def holds(self) -> np.ndarray:
        """Whether it has a class at each address."""
        return np.array([name is not None for name in self.classes])

    @property
    def carries_style(self) -> bool:
        """Whether representations that pass to or from this dataset depend on the input."""
        return not isinstance(self.wiring, Adapted)

    @functools.cached_property
    def route(self) -> Batched:
        return Batched(_route, (self.wiring, self.calibration))

    @functools.cached_property
    def write(self) -> Batched:
        return Batched(type(self.wiring).write, self.wiring)

    @functools.cached_property
    def send(self) -> Batched:
        """Routing and writing in one program, which shares what they have in common."""
        return Batched(_send, (self.wiring, self.calibration))

    @functools.cached_property
    def realize(self) -> Batched:
        return Batched(_realize, (self.wiring, Partial(self.modality.finish)))

    @functools.cached_property
    def embed(self) -> Batched:
        """The belief in each address, then the direction from the prototype.

        The dot product of two is the probability that they share an address, plus a little for likeness.
        So an item that its router doubts ranks low.
        """
        return Batched(_embed, (self.wiring, self.calibration, self.prototypes))

    def draw(self, addresses: np.ndarray, seed: int, diversity: float = 1.0) -> np.ndarray:
        """New representations at `addresses`: the prototype plus Gaussian noise."""
        noise = np.random.default_rng(seed).standard_normal(
            (len(addresses), self.spread.shape[1]), np.float32
        )
        return self.prototypes[addresses] + diversity * self.spread[addresses] * noise


def _route(weights: tuple[Wiring, Calibration], x: Array) -> tuple[Array, Array, Array]:
    wiring, calibration = weights
    return calibration.route(x, *wiring.classify(x))


def _send(weights: tuple[Wiring, Calibration], x: Array) -> tuple[Array, ...]:
    routing = _route(weights, x)
    return *routing, weights[0].write(x, routing[0])


def _embed(weights: tuple[Wiring, Calibration, Array], x: Array) -> Array:
    wiring, calibration, prototypes = weights
    beliefs = calibration.beliefs(wiring.classify(x)[0])
    address = beliefs.argmax(axis=-1)
    return jnp.hstack([beliefs, LIKENESS**0.5 * unit(wiring.write(x, address) - prototypes[address])])


def _realize(weights: tuple[Wiring, Callable[[Array], Array]], z: Array) -> Any:
    wiring, finish = weights
    return finish(wiring.realize(z))
