"""The saved form of an index: `index.json`, which names one FAISS file."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ciir.errors import CiirError
from ciir.files import read_hashed, write_with_manifest

FORMAT = 1
MANIFEST, _VECTORS = "index.json", "vectors-*.faiss"
_FLAT = (b"IxFI", b"IxF2")  # how a flat index starts; other kinds may name files to open


class Items(NamedTuple):
    ids: list[Any]
    datasets: list[Any]
    labels: list[Any]


def save(folder: Path, models: dict[str, str], items: Items, vectors: Any) -> None:
    import faiss

    if (folder / MANIFEST).exists():
        _manifest(folder)  # another program's file of that name is not replaced
    manifest, content = (
        {"format": FORMAT, "models": models, **items._asdict()},
        faiss.serialize_index(vectors),
    )
    write_with_manifest(folder / MANIFEST, manifest, _VECTORS, content.tobytes(), indent=None)


def load(folder: Path) -> tuple[dict[str, str], Items, Any]:
    """A digest of each dataset's networks, the items, and their vectors."""
    import faiss

    manifest = _manifest(folder)
    try:
        if not (content := read_hashed(folder, _VECTORS, manifest["sha256"])).startswith(_FLAT):
            raise ValueError("its vectors are no flat index")
        vectors = faiss.deserialize_index(np.frombuffer(content, np.uint8))
        items = Items(*(manifest[column] for column in Items._fields))
        if set(map(len, items)) != {vectors.ntotal}:
            raise ValueError("its items and vectors differ in number")
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise CiirError(f"The index in {folder} is damaged: {error}.") from error
    return manifest["models"], items, vectors


def _manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise CiirError(f"{folder} holds no index. Make one with ciir index.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer, _ = manifest["format"] > FORMAT, dict(manifest["models"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CiirError(f"{folder / MANIFEST} is damaged, or is not ciir's: {error}.") from error
    if newer:
        raise CiirError(
            f"{folder} has format {manifest['format']}, and this ciir reads {FORMAT}. Upgrade ciir."
        )
    return manifest
