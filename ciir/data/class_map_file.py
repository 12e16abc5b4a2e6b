"""Class maps as TOML, for a person to edit."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

from ciir.data.classes import ClassMap, Placement
from ciir.errors import CiirError
from ciir.files import read_text

SKIP = "skip"
_GUESSES = f'Guesses: check every line. Classes at one address are merged, and "{SKIP}" leaves one out.'


def drafted(drafts: Mapping[str, Placement], heading: str = _GUESSES) -> str:
    lines = [f"# {heading}"]
    for dataset, (addresses, doubts) in drafts.items():
        lines.append(f"\n[{_quoted(dataset)}]")
        for name, address in addresses.items():
            note = f"  # {doubts[name]}" if name in doubts else ""
            lines.append(f"{_quoted(name)} = {_quoted(SKIP) if address is None else address}{note}")
    return "\n".join(lines) + "\n"


def read_class_maps(path: Path) -> dict[str, ClassMap]:
    """By dataset."""
    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise CiirError(f'Cannot read the class map {path}: {error}. A line is like "cat" = 3.') from error
    if not all(isinstance(table, dict) for table in tables.values()):
        raise CiirError(f"The classes in {path} must stand under their dataset's name, such as [sketches].")
    return {
        dataset: {name: None if address == SKIP else address for name, address in table.items()}
        for dataset, table in tables.items()
    }


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
