"""One dataset in a space. Base or attached, it looks the same from outside."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array

from ciir.data.modality import Modality
from ciir.nn.batched import Batched
from ciir.space.calibration import Calibration
from ciir.space.wiring import Adapted, Wiring


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    modality: Modality
    classes: tuple[str, ...]
    wiring: Wiring
    calibration: Calibration
    prototypes: np.ndarray  # [addresses, dim]
    spread: np.ndarray  # [addresses, dim]: the standard deviation of new representations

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

    def draw(self, addresses: np.ndarray, seed: int, diversity: float = 1.0) -> np.ndarray:
        """New representations at `addresses`: the prototype plus Gaussian noise."""
        noise = np.random.default_rng(seed).standard_normal(
            (len(addresses), self.spread.shape[1]), np.float32
        )
        return self.prototypes[addresses] + diversity * self.spread[addresses] * noise


def _route(weights: tuple[Wiring, Calibration], x: Array) -> tuple[Array, Array, Array]:
    wiring, calibration = weights
    return calibration.route(*wiring.classify(x))


def _send(weights: tuple[Wiring, Calibration], x: Array) -> tuple[Array, ...]:
    routing = _route(weights, x)
    return *routing, weights[0].write(x, routing[0])


def _realize(weights: tuple[Wiring, Callable[[Array], Array]], z: Array) -> Any:
    wiring, finish = weights
    return finish(wiring.realize(z))
