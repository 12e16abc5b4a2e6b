"""Datasets placed at the addresses of a new space, or of one that is frozen."""

from collections.abc import Mapping, Sequence

from ciir.data.classes import MAX_CLASSES, ClassMap, ClassMapNeeded, Names, Placement, mapped, matched
from ciir.data.dataset import Dataset
from ciir.errors import CiirError, unknown


def placed_together(datasets: Sequence[Dataset], class_maps: Mapping[str, ClassMap]) -> list[Dataset]:
    """At as many addresses as they need. Those with a map go first, then the larger before the smaller."""
    names = [dataset.name for dataset in datasets]
    if not datasets:
        raise CiirError("A space needs at least one dataset.")
    check_distinct(names)
    class_maps = {**{d.name: d.class_map for d in datasets if d.class_map}, **class_maps}
    if strangers := [name for name in class_maps if name not in names]:
        raise unknown("dataset in the class map:", strangers[0], names)
    drafts = {
        d.name: Placement(mapped(d.name, d.names, class_maps[d.name], MAX_CLASSES), {})
        for d in datasets
        if d.name in class_maps
    }
    free = sorted((d for d in datasets if d.name not in drafts), key=lambda d: -len(d.names))
    taken = [k + 1 for draft in drafts.values() for k in draft.addresses.values() if k is not None]
    addresses = max([*taken, *(len(dataset.names) for dataset in free)])
    placed = {d.name: d.placed(drafts[d.name].addresses, addresses) for d in datasets if d.name in drafts}
    for dataset in free:
        drafts[dataset.name] = matched(dataset.names, [d.classes for d in placed.values()], addresses)
        placed[dataset.name] = dataset.placed(drafts[dataset.name].addresses, addresses)
    if doubtful := [name for name, draft in drafts.items() if draft.doubts]:
        raise ClassMapNeeded(_partly(doubtful[0]), drafts)
    return [placed[name] for name in names]


def placed_beside(dataset: Dataset, others: Mapping[str, Names], class_map: ClassMap | None) -> Dataset:
    """At the addresses of a frozen space, whose datasets have the classes `others`."""
    check_distinct([*others, dataset.name])
    addresses = len(next(iter(others.values())))
    if class_map := class_map or dataset.class_map:
        return dataset.placed(class_map, addresses)
    draft = matched(dataset.names, list(others.values()), addresses)
    if len(dataset.names) > addresses:
        cause = (
            f"{dataset.name} has {len(dataset.names)} classes, and the space has {addresses} addresses. "
            "Make a larger space with ciir train, or merge classes or leave some out."
        )
        raise ClassMapNeeded(cause, {dataset.name: draft})
    if draft.doubts:
        raise ClassMapNeeded(_partly(dataset.name), {dataset.name: draft})
    return dataset.placed(draft.addresses, addresses)


def check_distinct(names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        if name.casefold() in map(str.casefold, names[:index]):
            raise CiirError(f"The space already has a dataset named {name!r}. Give this one another name.")


def _partly(name: str) -> str:
    return (
        f"The class names of {name} match the others' only in part, and a wrong pairing would go unnoticed."
    )
