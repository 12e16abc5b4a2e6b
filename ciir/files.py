"""Reading files, and writes that a kill or a full disk cannot leave half done."""

import hashlib
import itertools
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from ciir.errors import CiirError


def cache_folder() -> Path:
    """Where downloads, prepared arrays and compiled programs are kept: `CIIR_CACHE`, if set."""
    return Path(os.environ.get("CIIR_CACHE") or platformdirs.user_cache_dir("ciir"))


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    try:
        return path.read_text(encoding)
    except OSError as error:
        raise CiirError(f"Cannot read {path}: {error.strerror}.") from error
    except (UnicodeError, LookupError) as error:
        raise CiirError(
            f"Cannot read {path} in the encoding {encoding}. Save it as UTF-8, or for a dataset give "
            "--encoding, such as cp1252 or utf-16."
        ) from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold `folder` against other processes. A killed process lets go of it."""
    import filelock  # slow to import

    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise CiirError(f"Another process is running in {folder}. Wait, or choose another --out.") from None
    except OSError as error:
        raise CiirError(f"Cannot write in {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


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


def write_atomically(path: Path, content: bytes | str, durable: bool = True) -> None:
    """Replace `path` with `content`, or leave it as it was. A `durable` file also survives a power cut."""
    partial = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.partial")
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


def _hashed_path(folder: Path, pattern: str, sha256: str) -> Path:
    """`pattern`, with the hash's first digits for its `*`. Whatever a manifest says, it stays in `folder`."""
    return folder / pattern.replace("*", f"{int(sha256, 16):064x}"[:16])


def write_with_manifest(
    manifest: Path, description: dict[str, Any], pattern: str, content: bytes, indent: int | None
) -> None:
    """New content gets a new name, so replacing the manifest switches from old to new at once."""
    sha256 = hashlib.sha256(content).hexdigest()
    write_atomically(current := _hashed_path(manifest.parent, pattern, sha256), content)
    write_atomically(manifest, json.dumps({"sha256": sha256} | description, indent=indent) + "\n")
    for outdated in set(manifest.parent.glob(pattern.replace("*", "[0-9a-f]" * 16))) - {current}:
        outdated.unlink()


def read_hashed(folder: Path, pattern: str, sha256: str) -> bytes:
    content = (path := _hashed_path(folder, pattern, sha256)).read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise ValueError(f"{path.name} is truncated or altered")
    return content


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
