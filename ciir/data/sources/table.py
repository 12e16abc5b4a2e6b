"""A CSV file, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ciir.data.preparation import names_files
from ciir.data.sources.labelled import SPLIT_NAMES, Labelled
from ciir.errors import CiirError
from ciir.files import read_text

SUFFIXES = (".csv", ".tsv")
INPUT_COLUMNS = ("text", "path", "file", "filename", "image", "audio")
PATH_COLUMNS, LABEL_COLUMNS = INPUT_COLUMNS[1:], ("label", "class")
# As inputs, these would give a sorted file's labels away.
_IDENTIFIER = re.compile(r"|index|unnamed: \d+|(.*[ _])?id")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


@dataclass(frozen=True)
class Dialect:
    """What a file does not say about itself."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    skip_rows: int = 0

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Dialect":
        return cls(**{key: options[key] for key in vars(cls()) if key in options})


class Table:
    """The cells under the header, without empty rows. Columns are named in any letter case."""

    def __init__(self, path: Path, dialect: Dialect = Dialect()):
        self.path, self.dialect = path, dialect
        lines = io.StringIO(read_text(path, dialect.encoding), newline="").readlines()[dialect.skip_rows :]
        # The header's commonest mark, among those that most lines have.
        filled = [line for line in lines[:100] if line.strip()]
        marks = [mark for mark in ",;\t" if 2 * sum(mark in line for line in filled) > len(filled)] or [","]
        opening = next((line for line in filled if any(mark in line for mark in marks)), "")
        try:
            reader = csv.reader(
                lines, delimiter=dialect.delimiter or max(marks, key=opening.count), strict=True
            )
            rows = {n: [cell.strip() for cell in row] for n, row in enumerate(reader, 1 + dialect.skip_rows)}
        except (csv.Error, TypeError, ValueError) as error:
            raise CiirError(
                f"Cannot read {path} as CSV: {error}. Check its quotes, or --delimiter."
            ) from error
        rows = {number: row for number, row in rows.items() if any(row)}
        if len(rows) < 2:
            raise CiirError(f"{path} needs a header and rows under it.")
        wide = [number for number, row in rows.items() if sum(map(bool, row)) > 1]
        top = wide[0] if 2 * len(wide) > len(rows) else min(rows)  # under any title
        self.header = [name.casefold() for name in rows[top]]
        self.rows = {number: row for number, row in rows.items() if number > top}
        if all(map(_NUMBER.fullmatch, self.header)) and not _counts_rows(self.header):
            raise CiirError(f"{path} starts with numbers. Give it a header row that names its columns.")

    def column(self, name: str, option: str) -> list[str]:
        if self.header.count(key := name.strip().casefold()) != 1:
            raise CiirError(
                f"{self.path} needs one column {name!r}, and has {', '.join(map(repr, self.header[:20]))}. "
                f"Name it with {option}. If that is not the header, see --skip-rows and --delimiter."
            )
        index = self.header.index(key)
        return [row[index] if index < len(row) else "" for row in self.rows.values()]

    def filled(self, name: str, option: str) -> list[str]:
        if "" in (cells := self.column(name, option)):
            raise self.error(cells.index(""), f"{name!r} is empty. Fill it in, or delete the row")
        return cells

    def samples(self, columns: Sequence[str], numeric: bool | None = None) -> Any:
        """Vectors, paths or texts, as the columns hold."""
        cells = [self.column(name, "--input") for name in columns]
        if long := [index for index, row in enumerate(self.rows.values()) if any(row[len(self.header) :])]:
            raise self.error(long[0], "more cells than the header has. Quote them, or see --delimiter")
        kinds = set(map(_mostly_numbers, cells)) if numeric is None else {numeric}
        if kinds == {True}:
            return np.column_stack([self._numbers(*pair) for pair in zip(columns, cells, strict=True)])
        if True in kinds:
            raise CiirError(
                f"{self.path} mixes numbers and text in {', '.join(columns)}. Choose with --input."
            )
        if not any(
            name.casefold() in PATH_COLUMNS or names_files(column, self.path.parent)
            for name, column in zip(columns, cells, strict=True)
        ):
            return [" ".join(parts) for parts in zip(*cells, strict=True)]
        if len(columns) > 1:
            raise CiirError(
                f"A column of paths in {self.path} must be the only --input. Make a dataset of each."
            )
        return [self.path.parent / cell.replace("\\", "/") for cell in self.filled(columns[0], "--input")]

    def inputs(self, taken: Sequence[str | None] = ()) -> tuple[str, ...]:
        """The columns that hold the samples, when the user has named none."""
        taken = [*LABEL_COLUMNS, "group", "split", *(name.casefold() for name in taken if name)]
        others = [name for name in self.header if name not in taken and not _IDENTIFIER.fullmatch(name)]
        named = [name for name in others if name in INPUT_COLUMNS]
        if len(named or others) == 1:
            return tuple(named or others)
        columns = [self.column(name, "--input") for name in others]
        if named or not others or not all(map(_mostly_numbers, columns)) or any(map(_counts_rows, columns)):
            raise CiirError(
                f"Which of {', '.join(self.header[:20])} in {self.path} are inputs? Say so with --input."
            )
        return tuple(others)

    @property
    def label_column(self) -> str | None:
        return next((name for name in LABEL_COLUMNS if name in self.header), None)

    def error(self, index: int, cause: str) -> CiirError:
        return CiirError(f"{self.path}, row {list(self.rows)[index]}: {cause}.")

    def _numbers(self, name: str, cells: list[str]) -> np.ndarray:
        decimal = self.dialect.decimal
        if decimal is None and (commas := [cell for cell in cells if "," in cell]):
            decimal = ","
            if all(map(_GROUPED.fullmatch, commas)) or any("." in cell for cell in cells):
                cause = f"the comma of {commas[0]!r} in {name!r} may mark thousands. Give --decimal , or ."
                raise self.error(cells.index(commas[0]), cause)
        plain = [cell.translate(str.maketrans(".,", ",.")) for cell in cells] if decimal == "," else cells
        plain = [cell.replace(",", "") if _GROUPED.fullmatch(cell) else cell for cell in plain]
        values = np.array([float(cell) if _NUMBER.fullmatch(cell) else np.nan for cell in plain])
        if (bad := np.flatnonzero(~np.isfinite(values))).size:
            raise self.error(
                bad[0], f"{cells[bad[0]]!r} in {name!r} is no number. Mend it, or delete the row"
            )
        return values


def read_table(
    path: Path, label: str | None, inputs: Sequence[str], group: str | None, dialect: Dialect
) -> Labelled:
    table = Table(path, dialect)
    label = label or table.label_column or "label"
    group = group or (
        "group" if "group" in set(table.header) - set(map(str.casefold, (label, *inputs))) else None
    )
    labels, groups = table.filled(label, "--label"), table.filled(group, "--group") if group else None
    splits = table.filled("split", "") if "split" in table.header else None
    if odd := [index for index, split in enumerate(splits or ()) if split.casefold() not in SPLIT_NAMES]:
        raise table.error(odd[0], "the split must be train, validation or test")
    columns = tuple(inputs) or table.inputs([label, group])
    if label.casefold() in map(str.casefold, columns):
        raise CiirError(f"The label column {label!r} of {path} cannot also be an input.")
    samples = table.samples(columns)
    if absent := [
        index for index, each in enumerate(samples) if isinstance(each, Path) and not each.is_file()
    ]:
        raise table.error(
            absent[0], f"there is no file {samples[absent[0]]}. Paths start at the CSV's folder"
        )
    return Labelled(samples, labels, groups, splits, columns)


def _counts_rows(cells: Sequence[str]) -> bool:
    return all(map(str.isdecimal, cells)) and bool((np.diff(np.array(cells, float)) > 0).all())


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[:1000] if cell]
    return 2 * sum(bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell)) for cell in filled) > len(filled)
