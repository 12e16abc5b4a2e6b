"""A run's results on disk: one self-contained page, and the tables as Markdown and LaTeX."""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from matplotlib.figure import Figure

from ciir.data.image import encode_png
from ciir.files import write_atomically
from ciir.report import pictures, plots, tables
from ciir.report.sections import SECTIONS
from ciir.results import AddressMap, Confusion, Finding, Grid, Row


class Report(NamedTuple):
    title: str
    notices: Sequence[str]
    findings: Sequence[Finding]
    losses: Mapping[str, np.ndarray]
    about: Mapping[str, Mapping[str, Any]]  # the settings, the environment and the data's hashes
    classes: Mapping[str, Sequence[str | None]]

    @property
    def rows(self) -> list[Row]:
        return [finding for finding in self.findings if isinstance(finding, Row)]


class _Part(NamedTuple):
    title: str
    note: str
    pictures: list[tuple[str, str]]  # captions and data URLs
    headline: tables.Table | None = None
    whole: tables.Table | None = None
    texts: Sequence[tuple[str, list[str], list[tuple[Any, ...]]]] = ()  # captions, headers and rows of cells


def write_report(folder: Path, report: Report) -> None:
    whole = [tables.results_table(rows) for rows in tables.by_table(report.rows).values()]
    sections = (f"## {table.title}\n\n{table.note}\n\n{tables.markdown(table)}" for table in whole)
    write_atomically(
        folder / "tables.md", "\n".join([*(f"{notice}\n" for notice in report.notices), *sections])
    )
    write_atomically(
        folder / "tables.tex",
        "\n\n".join([*map(tables.latex_text, report.notices), *map(tables.latex, whole)]),
    )
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    write_atomically(
        folder / "report.html",
        template.render(
            **report._asdict(), parts=list(_parts(report)), addresses=tables.class_table(report.classes)
        ),
    )


def _parts(report: Report) -> Iterator[_Part]:
    grids = [finding for finding in report.findings if isinstance(finding, Grid)]
    for name, rows in tables.by_table(report.rows).items():
        own = [grid for grid in grids if grid.section == name]
        shown = [
            (grid.title, _data_url(pictures.sheet_png(grid.rows))) for grid in own if not _has_text(grid)
        ]
        if name == "diversity":
            shown.append(("", _data_url(plots.accuracy_against_diversity(rows))))
        texts = [(grid.title, list(grid.rows), _cells(grid)) for grid in own if _has_text(grid)]
        headline, whole = map(tables.results_table, (tables.headline(rows), rows))
        yield _Part(*SECTIONS[name], shown, headline, whole, texts)

    matrices = [plots.confusion(finding) for finding in report.findings if isinstance(finding, Confusion)]
    maps = [plots.address_map(finding) for finding in report.findings if isinstance(finding, AddressMap)]
    for title, note, figures in (
        ("Confusion matrices", "What the target's judge sees, for each true class of the input.", matrices),
        ("The address space", "Test samples at their addresses, on the plane that best parts those.", maps),
        ("Loss curves", "Training loss against the step.", [plots.loss_curves(report.losses)]),
    ):
        if figures:
            yield _Part(title, note, [("", _data_url(figure)) for figure in figures])


def _has_text(grid: Grid) -> bool:
    return any(isinstance(row, list) for row in grid.rows.values())


def _cells(grid: Grid) -> list[tuple[Any, ...]]:
    """A line for each sample, of texts and of `{"picture": its data URL}`."""
    columns = (
        row if isinstance(row, list) else [{"picture": _data_url(encode_png(sample))} for sample in row]
        for row in grid.rows.values()
    )
    return list(zip(*columns, strict=True))


def _data_url(picture: Figure | bytes) -> str:
    if isinstance(picture, Figure):
        picture.savefig(file := io.BytesIO(), format="png", dpi=86)
        picture = file.getvalue()
    return pictures.data_url(picture)
