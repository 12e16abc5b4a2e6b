"""A space applied to files on disk: any number of them, one batch in memory at a time."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ciir.data.modality import Modality, read_file
from ciir.errors import CiirError
from ciir.files import files_under, write_atomically
from ciir.space.address_space import AddressSpace

BATCH = 512
Record = dict[str, Any]


def route_files(space: AddressSpace, paths: Sequence[Path], source: str) -> Iterator[Record | CiirError]:
    """A record for each file, or the error that reading it gave."""
    for files, x, errors in _batches(space.member(source).modality, paths):
        yield from errors
        yield from _records(files, space.classes(source), *space.route(x, source))


def translate_files(
    space: AddressSpace,
    paths: Sequence[Path],
    source: str,
    target: str,
    out: Path,
    diversity: float,
    seed: int,
) -> Iterator[Record | CiirError]:
    """As `route_files`, with outputs written under `out`, in the inputs' own folder structure."""
    modality = space.member(target).modality
    root = os.path.commonpath([os.path.abspath(p if p.is_dir() else p.parent) for p in paths])  # noqa: PTH100
    for index, (files, x, errors) in enumerate(_batches(space.member(source).modality, paths)):
        yield from errors
        *routing, outputs = space.translate(x, source, target, diversity=diversity, seed=seed + index)
        for record, output in zip(_records(files, space.classes(source), *routing), outputs, strict=True):
            stem = out / f"{os.path.splitext(os.path.relpath(record['file'], root))[0]}.{target}"  # noqa: PTH122
            yield record | {"outputs": list(map(str, write_new(stem, modality.files(output))))}


def sample_files(
    space: AddressSpace,
    addresses: Sequence[int] | None,
    targets: Sequence[str] | None,
    n: int,
    out: Path,
    diversity: float,
    seed: int,
) -> dict[str, np.ndarray]:
    """Write `n` new outputs for each address and target, and return them by target."""
    members, drawn = [space.member(name) for name in targets or space.datasets], {}
    for member in members:
        wanted = np.repeat(addresses or range(space.addresses), n)
        drawn[member.name] = space.sample(wanted, member.name, len(wanted), diversity=diversity, seed=seed)
        for index, (address, output) in enumerate(zip(wanted, drawn[member.name], strict=True)):
            write_new(out / member.name / f"{address}_{index % n}", member.modality.files(output))
    return drawn


def write_new(stem: Path, contents: Mapping[str, bytes]) -> list[Path]:
    """Write a file for each suffix. Where other content has the name, a number is added, so none is lost."""
    for attempt in itertools.count(1):
        name = stem.name if attempt == 1 else f"{stem.name}-{attempt}"
        files = {stem.with_name(name + suffix): content for suffix, content in contents.items()}
        if all(
            not path.exists() or (path.is_file() and path.read_bytes() == new) for path, new in files.items()
        ):
            break
    for path, content in files.items():
        write_atomically(path, content, durable=False)
    return list(files)


def _batches(modality: Modality, paths: Sequence[Path]) -> Iterator[tuple[list[Path], Any, list[CiirError]]]:
    files = [
        file for path in paths for file in (files_under(path, modality.suffixes) if path.is_dir() else [path])
    ]
    if not files:
        raise CiirError(f"There is no {modality.kind} file in {', '.join(map(str, paths))}.")
    for start in range(0, len(files), BATCH):
        read, samples, errors = [], [], []
        for file in files[start : start + BATCH]:
            try:
                samples.append(read_file(modality, file))
                read.append(file)
            except CiirError as error:
                errors.append(error)
        yield read, samples, errors


def _records(files: Sequence[Path], classes: Sequence[str], *routing: np.ndarray) -> Iterator[Record]:
    for file, address, confidence, familiar in zip(files, *(part.tolist() for part in routing), strict=True):
        yield {
            "file": str(file),
            "address": address,
            "class": classes[address],
            "confidence": round(confidence, 4),
            "familiar": familiar,
        }
