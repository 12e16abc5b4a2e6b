"""A space applied to files on disk: any number of them, one batch in memory at a time."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ciir.data.items import Input, Item, batches, read_items
from ciir.errors import CiirError
from ciir.files import write_new
from ciir.space.address_space import AddressSpace, sampled, transferred

Record = dict[str, Any]


def route_files(space: AddressSpace, inputs: Sequence[Input], source: str) -> Iterator[Record | CiirError]:
    """A record for each sample, or the error that reading its file gave."""
    member = space.member(source)
    for batch in batches(read_items(member.modality, inputs)):
        if isinstance(batch, CiirError):
            yield batch
        else:
            yield from _records(batch[0], member.classes, *member.route(batch[1]))


def translate_files(
    space: AddressSpace,
    inputs: Sequence[Input],
    source: str,
    target: str,
    out: Path,
    diversity: float,
    seed: int,
) -> Iterator[Record | CiirError]:
    """As `route_files`, with outputs written under `out`, in the inputs' own folder structure."""
    writer, receiver = space.member(source), space.member(target)
    folders = [os.path.abspath(p if p.is_dir() else p.parent) for p in inputs if isinstance(p, Path)]  # noqa: PTH100
    root = os.path.commonpath(folders or ["."])
    for index, batch in enumerate(batches(read_items(writer.modality, inputs))):
        if isinstance(batch, CiirError):
            yield batch
            continue
        items, x = batch
        *routing, outputs, missing = transferred(writer, receiver, x, diversity, seed + index)
        records, outputs = _records(items, writer.classes, *routing), receiver.modality.present(outputs)
        for item, record, output, lacks in zip(items, records, outputs, missing.tolist(), strict=True):
            files = (
                []
                if lacks
                else write_new(out / f"{_stem(item, root)}.{target}", receiver.modality.files(output))
            )
            record |= {"missing": lacks, "outputs": list(map(str, files))}
            yield record | ({"text": output} if isinstance(output, str) else {})


def sample_files(
    space: AddressSpace,
    addresses: Sequence[int] | None,
    targets: Sequence[str] | None,
    n: int,
    out: Path,
    diversity: float,
    seed: int,
) -> dict[str, np.ndarray | list[str]]:
    """Write `n` new outputs for each address and target, and return them by target, ready to show."""
    members, shown = [space.member(name) for name in targets or space.datasets], {}
    for member in members:
        # Only a target that was asked for by name must have every address that was.
        lacking = () if targets and addresses else np.flatnonzero(~member.holds)
        wanted = np.repeat([k for k in addresses or range(space.addresses) if k not in lacking], n).astype(
            int
        )
        outputs = sampled(member, wanted, len(wanted), diversity, seed)
        for index, (address, output) in enumerate(zip(wanted, member.modality.present(outputs), strict=True)):
            write_new(out / member.name / f"{address}_{index % n}", member.modality.files(output))
        shown[member.name] = member.modality.display(outputs)
    return shown


def _stem(item: Item, root: str) -> str:
    """It stays under `out`: no text becomes part of it, and no way up that a table's path takes."""
    parts = ("text",) if isinstance(item.origin, str) else Path(os.path.relpath(item.origin, root)).parts
    stem = Path(*(part for part in parts if part != os.pardir)).with_suffix("")
    return str(stem) if item.row is None else f"{stem}-{item.row}"


def _records(items: Sequence[Item], classes: Sequence[str | None], *routing: np.ndarray) -> Iterator[Record]:
    for item, address, confidence, familiar in zip(items, *(part.tolist() for part in routing), strict=True):
        yield {
            "file": item.name,
            "address": address,
            "class": classes[address],
            "confidence": round(confidence, 4),
            "familiar": familiar,
        }
