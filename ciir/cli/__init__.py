"""The command line: parsing and printing. Commands import what they need, so that `--help` is quick."""

import sys

import typer

from ciir.cli import inspection, learning, runs, searching, use
from ciir.cli.terminal import plain
from ciir.errors import CiirError

app = typer.Typer(
    help="Connect datasets that were never paired, through class-indexed addresses.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(use.sample, use.route, use.translate, use.explore),
    *(learning.train, learning.attach, learning.contrastive, learning.triplets),
    *(searching.index, searching.search),
    *(runs.demo, runs.reproduce, runs.fetch, runs.evaluate),
    *(inspection.compare, inspection.codes, inspection.info),
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="ciir")
    except (CiirError, OSError) as error:
        sys.exit("\n".join(map(plain, f"ciir: {error}".split("\n"))))
