"""Class codes: more classes than addresses, each spelled as a sequence of addresses."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

Code = Int[np.ndarray, "classes positions"]


def arithmetic_code(classes: int, addresses: int) -> Code:
    """Each class's index, written in base `addresses`.

    >>> arithmetic_code(100, 10)[52].tolist()
    [5, 2]
    """
    return _digits(np.arange(classes), addresses)


def hierarchical_code(superclasses: Sequence[int], addresses: int) -> Code:
    """Each class's superclass, followed by its rank within that superclass.

    >>> hierarchical_code([11, 0, 11], 10).tolist()
    [[1, 1, 0], [0, 0, 0], [1, 1, 1]]
    """
    groups = np.asarray(superclasses)
    ranks = np.tril(groups[:, None] == groups, k=-1).sum(axis=1)
    return np.hstack([_digits(groups, addresses), _digits(ranks, addresses)])


def codes_for(classes: int, superclasses: Sequence[int], addresses: int) -> dict[str, Code]:
    """The arithmetic code and, where the classes form a hierarchy, the hierarchical one."""
    hierarchical = {"hierarchical": hierarchical_code(superclasses, addresses)} if superclasses else {}
    return {"arithmetic": arithmetic_code(classes, addresses)} | hierarchical


def decode(code: Code, words: Int[np.ndarray, "n positions"]) -> Int[np.ndarray, " n"]:
    """The first class that each word spells, or -1 where it spells none."""
    matches = (words[:, None] == code).all(axis=-1)
    return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)


def round_trip_recovery(code: Code) -> float:
    """The share of classes that decoding their own word gives back."""
    return float(np.mean(decode(code, code) == np.arange(len(code))))


def collisions(code: Code) -> int:
    """How many classes have a word that an earlier class already took."""
    return len(code) - len(np.unique(code, axis=0))


def prefix_consistency(code: Code, superclasses: Sequence[int], length: int) -> float:
    """The share of classes whose first `length` addresses are shared by their superclass and no one else."""
    groups = np.asarray(superclasses)
    same_prefix = (code[:, None, :length] == code[:, :length]).all(axis=-1)
    return float(np.mean((same_prefix == (groups[:, None] == groups)).all(axis=1)))


def _digits(numbers: Int[np.ndarray, " n"], base: int) -> Code:
    if base < 2:
        raise ValueError(f"A code needs at least 2 addresses, not {base}.")
    width = 1
    while base**width <= numbers.max():
        width += 1
    return numbers[:, None] // base ** np.arange(width)[::-1] % base
