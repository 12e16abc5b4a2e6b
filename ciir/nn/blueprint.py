"""The sizes that a network is built from, which are saved beside its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flax import nnx

from ciir.recipes.settings import callable_name


@dataclass(frozen=True)
class Blueprint:
    shape: tuple[int, ...]  # of one sample
    addresses: int
    channels: tuple[int, ...]
    blocks: int
    hidden: int
    shortcut: int = 0
    dim: int = 0  # of a representation, in the networks that take or give one
    embedding: int = 0  # width of a learned embedding of the label, in the networks that take one
    labels: int = 0  # how many labels it embeds
    positions: int = 1  # addresses in a class code
    keeps_level: bool = False  # a classifier of grids is told each one's mean and deviation

    @property
    def flat(self) -> bool:
        return len(self.shape) == 1


@dataclass(frozen=True)
class Origin:
    """How to build a network again."""

    module: str
    name: str
    blueprint: Blueprint


Network = Callable[[Blueprint, nnx.Rngs], Any]


def build(network: Network, blueprint: Blueprint, rngs: nnx.Rngs) -> Any:
    """A new network that remembers its `origin`."""
    model = network(blueprint, rngs)
    model.origin = Origin(network.__module__, callable_name(network), blueprint)
    return model
