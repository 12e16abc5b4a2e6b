"""Writes that a kill or a full disk cannot leave half done, and the cache folder."""

import json
import os
import uuid
from collections.abc import Collection
from pathlib import Path
from typing import Any

import platformdirs

from ciir.errors import CiirError


def cache_folder() -> Path:
    """Where downloads, prepared arrays and compiled programs are kept: `CIIR_CACHE`, if set."""
    return Path(os.environ.get("CIIR_CACHE") or platformdirs.user_cache_dir("ciir"))


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files with one of `suffixes` in any letter case, at any depth, in order, without hidden ones."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return found


def write_atomically(path: Path, content: bytes | str, durable: bool = True) -> None:
    """Replace `path` with `content`, or leave it as it was. A `durable` file also survives a power cut."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CiirError(f"Cannot write {path}: {error.strerror}. What was saved before is kept.") from error


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
