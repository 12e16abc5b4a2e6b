"""A run's own datasets: opening and placing them, and finding them again later."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ciir.data.class_map_file import drafted, read_class_maps
from ciir.data.classes import ClassMap, ClassMapNeeded
from ciir.data.dataset import Dataset
from ciir.data.opening import Source
from ciir.data.placing import check_distinct, placed_beside, placed_together
from ciir.data.public.catalogue import Folder
from ciir.errors import CiirError
from ciir.files import write_new
from ciir.space.address_space import AddressSpace
from ciir.training.checkpoints import digest


def opened(
    sources: Sequence[Source], class_map_file: Path | None, onto: AddressSpace | None, out: Path
) -> tuple[list[Dataset], list[dict[str, Any]]]:
    """The datasets at their addresses, and their sources as a run remembers them.

    Where a class map is needed, a draft is written beside `out`.
    """
    maps = read_class_maps(class_map_file) if class_map_file else {}
    check_distinct([*(onto.datasets if onto else ()), *(source.name for source in sources)])
    sources = [dataclasses.replace(source, class_map=maps.get(source.name)) for source in sources]
    datasets = [source.open() for source in sources]
    saved = [dataclasses.asdict(s) | {"digest": _digest(d)} for s, d in zip(sources, datasets, strict=True)]
    try:
        return placed(datasets, onto, maps), saved
    except ClassMapNeeded as needed:
        (draft,) = write_new(Path(f"{out.resolve()}.classes"), {".toml": drafted(needed.drafts).encode()})
        raise CiirError(f"{needed.cause} Check the guesses in {draft}, and pass it as --classes.") from None


def placed(
    datasets: Sequence[Dataset], onto: AddressSpace | None, maps: Mapping[str, ClassMap]
) -> list[Dataset]:
    if onto is None:
        return placed_together(datasets, maps)
    if len(datasets) != 1:
        raise CiirError(f"Attach one dataset at a time, not {len(datasets)}.")
    if maps and datasets[0].name not in maps:
        raise CiirError(
            f"The class map is for {', '.join(maps)}, and this dataset is named {datasets[0].name}."
        )
    return [placed_beside(datasets[0], {m.name: m.classes for m in onto.members}, maps.get(datasets[0].name))]


def reopened(saved: Mapping[str, Any], data: Folder) -> Dataset:
    dataset = Source(saved["name"], saved["location"], saved["options"], saved["class_map"]).open(data)
    if _digest(dataset) != saved["digest"]:
        raise CiirError(
            f"{saved['location']} has changed since training, so its test split may not be unseen."
        )
    return dataset


def _digest(dataset: Dataset) -> str:
    return digest([split.digest() for split in dataset.splits.values()])
