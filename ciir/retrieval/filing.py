"""An index applied to files on disk."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ciir.data.items import Input, batches, read_items
from ciir.data.sides import check_same_names
from ciir.errors import CiirError
from ciir.folders import files_under
from ciir.retrieval.index import JOIN, Hit, summed
from ciir.space.base import Space


class Embedded(NamedTuple):
    ids: list[str]
    labels: list[str | None]  # from a table, or a file's folder if that is one of the dataset's classes
    embeddings: np.ndarray


def embed_files(
    space: Space[Any], inputs: Sequence[Input], sources: Sequence[str]
) -> Iterator[Embedded | CiirError]:
    """The errors of bad files, and then the rest. Several `sources` take one input each, and are joined."""
    inputs = [each.absolute() if isinstance(each, Path) else each for each in inputs]
    if len(sources) == 1:
        yield from _embedded(space.member(sources[0]), inputs)
        return
    if len(inputs) != len(sources):
        raise CiirError(
            f"Joining {len(sources)} datasets takes one input for each --from, not {len(inputs)}."
        )
    members, files = (
        [space.member(name) for name in sources],
        [each for each in inputs if isinstance(each, Path)],
    )
    texts = [each for each in inputs if isinstance(each, str)]
    # Texts go to the datasets of text, wherever those stand.
    inputs = [
        texts.pop(0) if texts and (m.modality.kind == "text" or not files) else files.pop(0) for m in members
    ]
    sides = list(zip(members, inputs, strict=True))
    check_same_names(
        {p: files_under(p, m.modality.suffixes) for m, p in sides if isinstance(p, Path) and p.is_dir()}
    )
    parts = []
    for member, each in sides:
        for part in _embedded(member, [each]):
            if isinstance(part, CiirError):
                raise part  # going on would pair the rest wrongly
            parts.append(part)
    yield parts[0]._replace(embeddings=summed([part.embeddings for part in parts]))


def displayed(space: Space[Any], hits: Sequence[Hit]) -> list[Any]:
    """Each hit's picture or text, read again from its file. Where there is none, its id."""
    files: dict[tuple[str, str], dict[str, Any]] = {}
    shown = []
    for hit in hits:
        member = space.member(hit.dataset.split(JOIN)[0])
        path = Path(hit.id if _is_file(hit.id) else hit.id.rpartition("#")[0])
        if (key := (member.name, str(path))) not in files:
            found = read_items(member.modality, [path]) if _is_file(str(path)) else ()
            files[key] = {item.name: item.x for item in found if not isinstance(item, CiirError)}
        x = files[key].get(hit.id)
        shown.append(hit.id if x is None else member.modality.display(x[None])[0])
    return shown


def _is_file(name: str) -> bool:
    return os.path.isabs(name) and os.path.isfile(name)  # noqa: PTH113, PTH117


def _embedded(member: Any, inputs: Sequence[Input]) -> Iterator[Embedded | CiirError]:
    labels: dict[str, str | None] = {}
    embeddings = {}
    for batch in batches(read_items(member.modality, inputs)):
        if isinstance(batch, CiirError):
            yield batch
            continue
        for item, embedding in zip(batch[0], member.embed(batch[1]), strict=True):
            folder = item.origin.parent.name if isinstance(item.origin, Path) and item.row is None else ""
            labels[item.name] = item.label or (folder if folder in member.classes else None)
            embeddings[item.name] = embedding
    if labels:
        yield Embedded(list(labels), list(labels.values()), np.stack(list(embeddings.values())))
