"""Random datasets of the real ones' shapes. Speed does not depend on what the pixels show."""

from typing import Any, NamedTuple

import numpy as np

import ciir
from ciir.recipes import Recipe, Stage

BASE_SIDES = (28, 28, 36, 28)


class Timing(NamedTuple):
    what: str
    value: float
    unit: str
    details: dict[str, Any]


def dataset(name: str, side: int = 28, train: int = 5000) -> ciir.Dataset:
    count, rng = round(train / 0.55), np.random.default_rng(list(name.encode()))
    return ciir.Dataset.from_arrays(
        rng.integers(0, 256, (count, side, side), np.uint8), np.arange(count) % 10, name=name
    )


def base(train: int = 5000) -> list[ciir.Dataset]:
    return [dataset(f"set{index}", side, train) for index, side in enumerate(BASE_SIDES)]


def with_steps(recipe: Recipe, steps: int) -> Recipe:
    return recipe.replace(
        {f"{name}.steps": steps for name, stage in vars(recipe).items() if isinstance(stage, Stage)}
    )
