"""The saved form of an index: `index.json`, which names one FAISS file."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ciir.errors import CiirError
from ciir.files import write_atomically

FORMAT = 1
MANIFEST = "index.json"
_FLAT = (b"IxFI", b"IxF2")  # how a flat index starts; other kinds may name files to open


class Items(NamedTuple):
    ids: list[Any]
    datasets: list[Any]
    labels: list[Any]


def save(folder: Path, models: dict[str, str], items: Items, vectors: Any) -> None:
    import faiss

    if (folder / MANIFEST).exists():
        _manifest(folder)  # another program's file of that name is not replaced
    content = faiss.serialize_index(vectors).tobytes()
    sha256 = hashlib.sha256(content).hexdigest()
    # New vectors get a new name, so replacing the manifest switches to them at once.
    write_atomically(current := _vectors_path(folder, sha256), content)
    manifest = {"format": FORMAT, "sha256": sha256, "models": models, **items._asdict()}
    write_atomically(folder / MANIFEST, json.dumps(manifest))
    for outdated in set(folder.glob(f"vectors-{'[0-9a-f]' * 16}.faiss")) - {current}:
        outdated.unlink()


def load(folder: Path) -> tuple[dict[str, str], Items, Any]:
    """A digest of each dataset's networks, the items, and their vectors."""
    import faiss

    manifest = _manifest(folder)
    try:
        content = _vectors_path(folder, f"{int(manifest['sha256'], 16):064x}").read_bytes()
        if hashlib.sha256(content).hexdigest() != manifest["sha256"] or not content.startswith(_FLAT):
            raise ValueError("its vectors are truncated or altered")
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


def _vectors_path(folder: Path, sha256: str) -> Path:
    return folder / f"vectors-{sha256[:16]}.faiss"
