"""What commands share: their start, and their printing."""

import logging
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from ciir.errors import CiirError

if TYPE_CHECKING:
    from ciir.results import Row


def start(distributed: bool = False) -> None:
    """Set JAX up, and send the log to the terminal."""
    from ciir import progress, runtime

    runtime.configure()
    if distributed:
        runtime.join_hosts()
    if runtime.is_primary():
        logging.getLogger("ciir").addHandler(progress.LOG_HANDLER)


def show(rows: list["Row"], out: Path | None) -> None:
    from ciir.report import tables

    tables.show(tables.results_table(tables.headline(group)) for group in tables.by_table(rows).values())
    if rows and out:
        print(f"Every row, and the pictures: {out / 'report.html'}")


def each_or_error(results: Iterable[Any], use: Callable[[Any], object]) -> Exit:
    """A bad file is reported and the rest go on. Raise what this returns, which is 1 after a bad file."""
    failed = False
    for result in results:
        if isinstance(result, CiirError):
            failed = True
            print(f"ciir: {plain(result)}", file=sys.stderr)
        else:
            use(result)
    return Exit(int(failed))


def plain(text: object) -> str:
    r"""One line, in which a name from a file cannot steer the terminal.

    >>> plain("é\x1b[2J\n")
    'é\\x1b[2J\\n'
    """
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
