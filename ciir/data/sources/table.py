"""A CSV file, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ciir.data.preparation import kind_of_files
from ciir.data.sources.labelled import SPLIT_NAMES, Labelled
from ciir.errors import CiirError
from ciir.files import read_text

SUFFIXES = (".csv", ".tsv")
INPUT_COLUMNS = ("text", "path", "file", "filename", "image", "audio")
ROW_NUMBERS = ("", "id", "index")  # as inputs, they would give a sorted file's labels away
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Dialect:
    """What a file does not say about itself."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    skip_rows: int = 0


class Table:
    """The cells under the header, without empty rows. Columns are named in any letter case."""

    def __init__(self, path: Path, dialect: Dialect = Dialect()):
        self.path, self.dialect = path, dialect
        lines = io.StringIO(read_text(path, dialect.encoding), newline="").readlines()[dialect.skip_rows :]
        opening = next((line for line in lines if re.search("[,;\t]", line)), "")
        try:
            reader = csv.reader(
                lines, delimiter=dialect.delimiter or max(",;\t", key=opening.count), strict=True
            )
            rows = {n: [cell.strip() for cell in row] for n, row in enumerate(reader, 1 + dialect.skip_rows)}
        except (csv.Error, TypeError, ValueError) as error:
            raise CiirError(
                f"Cannot read {path} as CSV: {error}. Check its quotes, or --delimiter."
            ) from error
        rows = {number: row for number, row in rows.items() if any(row)}
        if len(rows) < 2:
            raise CiirError(f"{path} needs a header and rows under it.")
        top = next((number for number, row in rows.items() if sum(map(bool, row)) > 1), min(rows))  # no title
        self.header = [name.casefold() for name in rows[top]]
        self.rows = {number: row for number, row in rows.items() if number > top}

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
        if numeric is None and len(cells) == 1 and kind_of_files(cells[0]):
            paths = [
                self.path.parent / cell.replace("\\", "/") for cell in self.filled(columns[0], "--input")
            ]
            if absent := [index for index, path in enumerate(paths) if not path.is_file()]:
                raise self.error(
                    absent[0], f"there is no file {paths[absent[0]]}. Paths start at the CSV's folder"
                )
            return paths
        return [" ".join(parts) for parts in zip(*cells, strict=True)]

    def inputs(self, taken: Sequence[str | None] = ()) -> tuple[str, ...]:
        """The columns that hold the samples, when the user has named none."""
        others = [
            name for name in self.header if name not in {*ROW_NUMBERS, *(str(t).casefold() for t in taken)}
        ]
        named = [name for name in others if name in INPUT_COLUMNS]
        if len(named or others) != 1 and (
            named or not all(_mostly_numbers(self.column(n, "--input")) for n in others)
        ):
            raise CiirError(
                f"Which of {', '.join(others[:20])} in {self.path} are inputs? Say so with --input."
            )
        if not others:
            raise CiirError(f"{self.path} has no column of inputs.")
        return tuple(named or others)

    def error(self, index: int, cause: str) -> CiirError:
        return CiirError(f"{self.path}, row {list(self.rows)[index]}: {cause}.")

    def _numbers(self, name: str, cells: list[str]) -> np.ndarray:
        decimal = self.dialect.decimal
        if decimal is None and (commas := [cell for cell in cells if "," in cell]):
            decimal = ","
            if all(map(_THOUSANDS.fullmatch, commas)) or any("." in cell for cell in cells):
                cause = f"the comma of {commas[0]!r} in {name!r} may mark thousands. Give --decimal , or ."
                raise self.error(cells.index(commas[0]), cause)
        plain = [
            c.replace(".", "").replace(",", ".") if decimal == "," else c.replace(",", "") for c in cells
        ]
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
    label = label or next((name for name in ("label", "class") if name in table.header), "label")
    group = group or ("group" if "group" in table.header and "group" not in (label, *inputs) else None)
    labels, groups = table.filled(label, "--label"), table.filled(group, "--group") if group else None
    splits = table.filled("split", "") if "split" in table.header else None
    if odd := [index for index, split in enumerate(splits or ()) if split.casefold() not in SPLIT_NAMES]:
        raise table.error(odd[0], "the split must be train, validation or test")
    columns = tuple(inputs) or table.inputs([label, group, "split"])
    if label.casefold() in map(str.casefold, columns):
        raise CiirError(f"The label column {label!r} of {path} cannot also be an input.")
    return Labelled(table.samples(columns), labels, groups, splits, columns)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[:1000] if cell]
    return 2 * sum(bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell)) for cell in filled) > len(filled)
