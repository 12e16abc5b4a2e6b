"""The layers at which a network meets samples, chosen by their shape."""

from typing import Any

from flax import nnx

from ciir.nn.blueprint import Blueprint
from ciir.nn.dense import Dense
from ciir.nn.flat import FlatHead, FlatStem
from ciir.nn.grid import GridHead, GridShortcut, GridStem


def stem(blueprint: Blueprint, rngs: nnx.Rngs) -> Any:
    """Samples to `hidden` features."""
    return FlatStem(blueprint, rngs) if blueprint.flat else GridStem(blueprint, rngs)


def shortcut(blueprint: Blueprint, rngs: nnx.Rngs) -> Any:
    """A linear map from samples to representations, if the blueprint asks for one."""
    if not blueprint.shortcut:
        return None
    return (
        Dense(blueprint.shape[0], blueprint.dim, rngs, 1) if blueprint.flat else GridShortcut(blueprint, rngs)
    )


def head(inputs: int, blueprint: Blueprint, rngs: nnx.Rngs) -> Any:
    """Vectors of `inputs` numbers to raw outputs."""
    return FlatHead(inputs, blueprint, rngs) if blueprint.flat else GridHead(inputs, blueprint, rngs)
