"""Finding a user's files, without the clutter that systems leave among them."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from ciir.errors import CiirError

_CLUTTER = re.compile(
    r"\.|__MACOSX$|@eaDir$|thumbs\.db$|desktop\.ini$|(readme|licen[cs]e)\.(txt|md)$", re.IGNORECASE
)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """
    >>> sorted(["take 10", "take 2"], key=natural_order)
    ['take 2', 'take 10']
    """
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))], name


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not _CLUTTER.match(path.name))


def files_under(folder: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """The files with one of `suffixes` in any letter case, at any depth, in order, without clutter."""

    def refuse(error: OSError) -> None:
        raise CiirError(f"Cannot read {error.filename}: {error.strerror}.")

    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link that leads back
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _CLUTTER.match(name))
        paths = (Path(parent, name) for name in names if not _CLUTTER.match(name))
        wanted = (path for path in paths if suffixes is None or path.suffix.lower() in suffixes)
        found += sorted(wanted, key=lambda path: (natural_order(path.stem), path.name))
    return found
