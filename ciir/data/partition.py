"""A user's samples in four splits, with duplicates and groups kept together."""

from collections.abc import Sequence

import numpy as np

from ciir.data.splits import Split, cut, first_equal_rows
from ciir.errors import CiirError

SHARES = {"validation": 0.1, "judge": 0.2, "test": 0.15}  # train takes the rest
MIN_CLASS_SIZE = 10


def partition(
    x: np.ndarray,
    labels: np.ndarray,
    classes: Sequence[str],
    groups: np.ndarray | None,
    given: np.ndarray,
    seed: int,
) -> dict[str, np.ndarray]:
    """Each split's rows, in random order. `given` names each row's split; the others are cut from train."""
    rng, first = np.random.default_rng(seed), first_equal_rows(x)
    held = {name: np.flatnonzero(given == name) for name in SHARES if name in given}
    for name, rows in held.items():
        if len(np.unique(labels[rows])) < 2:
            raise CiirError(f"the {name} split needs samples of at least 2 classes.")
        if groups is not None and (shared := np.intersect1d(groups[rows], groups[given != name])).size:
            raise CiirError(f"the group {shared[0]!r} is in the {name} split and another. Keep it in one.")
    # A sample that a given split holds is not learned from.
    pool = np.flatnonzero((given == "train") & ~np.isin(first, first[given != "train"]))
    distinct = pool[np.sort(np.unique(first[pool], return_index=True)[1])]
    counts = np.bincount(labels[distinct], minlength=len(classes))
    if counts.min() < MIN_CLASS_SIZE:
        raise CiirError(
            f"class {classes[int(counts.argmin())]!r} has {counts.min()} distinct samples to split, and "
            f"needs {MIN_CLASS_SIZE}. Add some, or merge it or leave it out with a class map."
        )
    shares = {name: share for name, share in SHARES.items() if name not in held}
    if groups is None:
        sizes = [np.rint(counts * share).astype(int) for share in shares.values()]
        repeats = np.setdiff1d(pool, distinct)
        chosen = (part.x for part in cut(Split.of(distinct, labels[distinct]), sizes, rng, ""))
        parts = [np.concatenate([rows, repeats[np.isin(first[repeats], first[rows])]]) for rows in chosen]
    else:
        pool = rng.permutation(pool)
        part = _by_group(linked(groups[pool], first[pool]), labels[pool], [*shares.values()], classes, rng)
        parts = [pool[part == index] for index in range(len(shares) + 1)]
    return dict(zip([*shares, "train"], parts, strict=True)) | {
        k: rng.permutation(v) for k, v in held.items()
    }


def linked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number that rows share when a chain of equal keys, of either kind, links them."""
    from scipy.sparse import coo_array, csgraph  # slow to import

    a, b = (np.unique(keys, return_inverse=True)[1] for keys in (first, second))
    links = coo_array((np.ones(len(a)), (a, len(a) + b)), shape=(2 * len(a), 2 * len(a)))
    return np.unique(csgraph.connected_components(links, directed=False)[1][a], return_inverse=True)[1]


def _by_group(
    units: np.ndarray,
    labels: np.ndarray,
    shares: list[float],
    classes: Sequence[str],
    rng: np.random.Generator,
) -> np.ndarray:
    """Each row's split. Largest first, a unit goes where its classes are absent, or else most wanted."""
    sizes = np.zeros((units.max() + 1, len(classes)))
    np.add.at(sizes, (units, labels), 1)
    wanted = np.outer([*shares, 1 - sum(shares)], sizes.sum(axis=0))
    filled, part = np.zeros_like(wanted), np.zeros(len(sizes), int)
    for unit in np.lexsort((rng.random(len(sizes)), -sizes.sum(axis=1))):
        absent = (filled == 0) @ (sizes[unit] > 0).astype(int)
        part[unit] = np.lexsort(((wanted - filled) @ sizes[unit], absent))[-1]
        filled[part[unit]] += sizes[unit]
    if (lacking := np.flatnonzero((filled == 0).any(axis=0))).size:
        raise CiirError(
            f"class {classes[lacking[0]]!r} has {np.count_nonzero(sizes[:, lacking[0]])} groups that "
            f"share no sample, too few for all {len(wanted)} splits. Add groups, or use finer ones."
        )
    return part[units]
