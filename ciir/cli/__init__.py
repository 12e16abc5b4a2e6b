"""The command line: parsing and printing. Commands import what they need, so that `--help` is quick."""

import sys

import typer

from ciir.cli import inspection, runs, use
from ciir.errors import CiirError

app = typer.Typer(
    help="Connect datasets that were never paired, through class-indexed addresses.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(runs.demo, runs.reproduce, runs.fetch, runs.evaluate),
    *(use.route, use.translate, use.sample),
    *(inspection.compare, inspection.codes, inspection.info),
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="ciir")
    except CiirError as error:
        sys.exit(f"ciir: {error}")
