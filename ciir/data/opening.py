"""A dataset as a command line names it, in a form that a run can save and open again."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ciir.data.classes import ClassMap
from ciir.data.dataset import Dataset, name_of
from ciir.data.public.catalogue import PUBLIC_SETS, Folder, data_folder, load_dataset
from ciir.data.sources import table
from ciir.data.sources.archives import TFDS_MARK
from ciir.errors import CiirError, unknown
from ciir.recipes import DataSettings

_ANY = ("size", "ink", "normalize", "value_range")
_NAMED = (*_ANY, "label", "inputs", "group")


@dataclass(frozen=True)
class Source:
    name: str
    location: str  # an absolute path, or a public set's name
    options: dict[str, Any] = field(default_factory=dict)  # those that its form has no use for are ignored
    class_map: ClassMap | None = None

    @classmethod
    def parse(cls, argument: str) -> Source:
        """`PATH`, `NAME=PATH`, or a public set's name. A folder of that name here needs `./` before it."""
        name, _, location = ("", "", argument) if Path(argument).exists() else argument.rpartition("=")
        if location in PUBLIC_SETS:
            return cls(name or location, location)
        path = Path(location).expanduser().absolute()
        if not path.exists():
            hint = unknown("public set", location, PUBLIC_SETS)
            raise CiirError(
                f"There is no file or folder {location}." + (f" {hint}" if location.isidentifier() else "")
            )
        return cls(
            name or name_of(path.resolve().parent if (path / TFDS_MARK).is_file() else path), str(path)
        )

    def with_public(self, data: Folder, settings: DataSettings) -> Source:
        """With where a public set's files are, and how its splits are cut."""
        options = {"data": str(data_folder(data).resolve()), "settings": dataclasses.asdict(settings)}
        return dataclasses.replace(self, options=options) if self.location in PUBLIC_SETS else self

    def open(self, data: Folder = None) -> Dataset:
        if self.location in PUBLIC_SETS:
            settings = DataSettings(**self.options.get("settings", {}))
            dataset = load_dataset(self.location, data or self.options.get("data"), settings)
            return dataclasses.replace(dataset, name=self.name, class_map=self.class_map)
        path = Path(self.location)
        if path.suffix.lower() in table.SUFFIXES:
            return Dataset.from_csv(path, **self._given((*_NAMED, *vars(table.Dialect()))))
        if path.suffix.lower() == ".npz" or (path / TFDS_MARK).is_file():
            given = self._given(_NAMED)
            given["inputs"] = next(iter(given.get("inputs", ())), None)
            return (Dataset.from_tfds if path.is_dir() else Dataset.from_npz)(path, **given)
        if path.is_file():
            raise CiirError(f"{path} is no dataset. Give a folder of classes, a .csv or an .npz file.")
        if self.options.get("group"):
            raise CiirError(f"The folder {path} has no groups. List its files in a CSV with a group column.")
        return Dataset.from_folder(path, **self._given(_ANY))

    def _given(self, known: Collection[str]) -> dict[str, Any]:
        options = {key: value for key, value in self.options.items() if key in known}
        return {"name": self.name, "class_map": self.class_map, **options}
