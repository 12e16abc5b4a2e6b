"""Rows of results as tables of text, and those as Markdown, LaTeX or a terminal's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from ciir.report.sections import SECTIONS
from ciir.results import MEAN, Row

SHORT_TABLE = 12  # rows, up to which a table is always shown whole
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"→": r"$\to$", "±": r"$\pm$", "é": r"\'e"},
}


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    cells: list[list[str]]
    text_columns: int = 3  # the rest hold numbers
    note: str = ""


def by_table(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Rows by their table, in the report's order."""
    grouped: dict[str, list[Row]] = {name: [] for name in SECTIONS}
    for row in rows:
        grouped[row.table].append(row)
    return {name: group for name, group in grouped.items() if group}


def headline(rows: Sequence[Row]) -> list[Row]:
    """Of a long table, the summaries and what the paper also gives."""
    chosen = [row for row in rows if row.paper is not None or row.source in (MEAN, "") or not row.n]
    return chosen if chosen and len(rows) > SHORT_TABLE else list(rows)


def results_table(rows: Sequence[Row]) -> Table:
    header = ("Figure", "Data", "Condition", "Ours", "Paper", "Floor", "Ceiling", "n")
    title, note = SECTIONS[rows[0].table]
    return Table(title, header, [[*_names(row), value(row), *context(row)] for row in rows], note=note)


def comparison_table(runs: Mapping[str, Sequence[Row]], rows: Sequence[Row]) -> Table:
    """`rows`' figures in each of two runs. The floor, ceiling and count are those of `rows`."""
    first, second = ({row.key: row for row in run} for run in runs.values())
    cells = []
    for row in rows:
        a, b = first.get(row.key), second.get(row.key)
        before, after = (each.value if each else None for each in (a, b))
        change = "" if before is None or after is None else number(after - before, row.metric, sign="+")
        cells.append([*_names(row), value(a), value(b), change, *context(row)])
    header = ("Figure", "Data", "Condition", *runs, "Change", "Paper", "Floor", "Ceiling", "n")
    return Table(SECTIONS[rows[0].table].title, header, cells)


def class_table(classes: Mapping[str, Sequence[str | None]]) -> Table:
    """Each dataset's class at each address."""
    cells = [
        [str(k), *(name or "–" for name in names)]
        for k, names in enumerate(zip(*classes.values(), strict=True))
    ]
    return Table("Classes and addresses", ("Address", *classes), cells, 1 + len(classes))


def number(amount: float | None, metric: str, sign: str = "") -> str:
    """
    >>> number(0.71234, "SSIM"), number(94.681, "ARA"), number(None, "ARA")
    ('0.712', '94.68', '')
    """
    places = (
        0 if metric == "collisions" else 3 if metric.startswith(("SSIM", "cosine", "L1", "distance")) else 2
    )
    return "" if amount is None else f"{amount:{sign}.{places}f}"


def value(row: Row | None) -> str:
    if row is None or row.value is None:
        return "not measured"
    return " ± ".join(number(part, row.metric) for part in (row.value, row.spread) if part is not None)


def context(row: Row) -> list[str]:
    return [*(number(part, row.metric) for part in (row.paper, row.floor, row.ceiling)), f"{row.n:,}"]


def markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        # An underscore inside a word is no emphasis, and dataset names are full of them.
        return "| " + " | ".join(re.sub(r"[\\|*`<\[]|\b_|_\b", r"\\\g<0>", cell) for cell in cells) + " |\n"

    rule = ["---"] * table.text_columns + ["--:"] * (len(table.header) - table.text_columns)
    return "".join(map(line, [table.header, rule, *table.cells]))


def latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def latex(table: Table) -> str:
    """A `longtable`, which needs the packages booktabs and longtable."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(latex_text, cells)) + " \\\\\n"

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    return (
        f"\\begin{{longtable}}{{{columns}}}\n\\caption{{{table.title}}} \\\\\n"
        f"\\toprule\n{line(table.header)}\\midrule\n\\endhead\n"
        f"{''.join(map(line, table.cells))}\\bottomrule\n\\end{{longtable}}\n"
        f"{latex_text(table.note)}\n"
    )


def show(tables: Iterable[Table]) -> None:
    """Print tables on standard output."""
    console = Console()
    if not console.is_terminal:
        console.width = 250  # a file has no width to wrap at
    for title, header, cells, text_columns, note in tables:
        table = rich.table.Table(
            title=Text(title, "table.title"),
            title_justify="left",
            box=rich.box.SIMPLE_HEAD,
            collapse_padding=True,
        )
        for index, name in enumerate(header):
            table.add_column(Text(name), justify="left" if index < text_columns else "right", overflow="fold")
        for row in cells:
            table.add_row(*map(Text, row))
        console.print(table, *[Text(note + "\n")] * bool(note))


def _names(row: Row) -> list[str]:
    return [row.metric, " → ".join(dict.fromkeys(filter(None, (row.source, row.target)))), row.condition]
