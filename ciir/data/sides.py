"""Unlabelled samples that come in pairs, from a folder, a table or an array for each side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ciir.data.arrays import read_npy
from ciir.data.modality import KINDS_BY_SUFFIX
from ciir.data.opening import Source
from ciir.data.preparation import Preparation, kind_of_files
from ciir.data.sources import table
from ciir.errors import CiirError
from ciir.folders import files_under


def read_sides(sources: Sequence[Source]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Each side's samples, and its options of `Preparation`."""
    samples: dict[str, Any] = {}
    options, folders = {}, {}
    for source in sources:
        path, given = Path(source.location), source.options
        options[source.name] = {key: given[key] for key in vars(Preparation()) if key in given}
        if path.is_dir():
            files = files_under(path, KINDS_BY_SUFFIX)
            kind = kind_of_files(files)
            samples[source.name] = folders[path] = [f for f in files if f.suffix.lower() in kind.suffixes]
        elif path.suffix.lower() in table.SUFFIXES:
            rows = table.Table(path, table.Dialect.among(given))
            columns = options[source.name]["columns"] = tuple(given.get("inputs") or rows.inputs())
            samples[source.name] = rows.samples(columns)
        else:
            samples[source.name] = read_npy(path)
    check_same_names(folders)
    return samples, options


def check_same_names(folders: dict[Path, list[Path]]) -> None:
    """Files of several folders belong together if they differ only in their suffixes."""
    names = {root: {f.relative_to(root).with_suffix("") for f in files} for root, files in folders.items()}
    for root, own in names.items():
        if lacking := sorted(set().union(*names.values()) - own):
            raise CiirError(
                f"{root} has no partner for {lacking[0]}. Partners have one name in every folder."
            )
        if len(own) < len(folders[root]):
            raise CiirError(f"{root} has files that differ only in their suffixes. Keep one of each.")
