"""Writes that a kill or a full disk cannot leave half done, and the cache folder."""

import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from ciir.errors import CiirError


def cache_folder() -> Path:
    """Where downloads, prepared arrays and compiled programs are kept: `CIIR_CACHE`, if set."""
    return Path(os.environ.get("CIIR_CACHE") or platformdirs.user_cache_dir("ciir"))


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CiirError(f"Cannot write {path}: {error.strerror}. What was saved before is kept.") from error


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
