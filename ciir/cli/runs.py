"""Commands that download, train or evaluate."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ciir.cli.options import Changes, Data, Seed, parse_changes

if TYPE_CHECKING:
    from ciir.results import Row

RecipeName = Annotated[str, Option("--recipe", metavar="NAME", help="paper or aligned.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run's folder. A broken run there is resumed.")]
Seeds = Annotated[int, Option(min=1, metavar="N", help="Run this many seeds, and report mean and spread.")]
StartFrom = Annotated[
    Path | None, Option("--from", metavar="RUN", help="Reuse this run's stages where nothing changed.")
]
Tuning = Annotated[
    bool, Option("--tuning", help="Report on validation data, and leave the test split alone.")
]
Distributed = Annotated[bool, Option("--distributed", help="Train together with a job's other processes.")]


def demo(
    out: Out = None,
    recipe: RecipeName = "paper",
    seed: Seed = 0,
    seeds: Seeds = 1,
    changes: Changes = None,
    start_from: StartFrom = None,
    distributed: Distributed = False,
) -> None:
    """Run the whole pipeline on small built-in data, with no download."""
    start(distributed)
    from ciir.experiments import runs

    out = out or Path("runs/demo")
    show(runs.demo(out, recipe, parse_changes(changes), seed=seed, seeds=seeds, start_from=start_from), out)


def reproduce(
    recipe: RecipeName = "paper",
    data: Data = None,
    out: Out = None,
    seed: Seed = 0,
    seeds: Seeds = 1,
    changes: Changes = None,
    start_from: StartFrom = None,
    tuning: Tuning = False,
    distributed: Distributed = False,
) -> None:
    """Train and evaluate on the paper's six datasets."""
    from ciir.recipes import get_recipe

    chosen = get_recipe(recipe).replace(parse_changes(changes))
    start(distributed)
    from ciir.experiments import runs

    out = out or Path("runs") / recipe
    show(
        runs.reproduce(out, chosen, data=data, seed=seed, seeds=seeds, start_from=start_from, tuning=tuning),
        out,
    )


def fetch(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="[default: all six]")] = None,
    data: Data = None,
) -> None:
    """Download the public sets' missing files, and do nothing else."""
    from ciir.data.public import catalogue

    catalogue.fetch(names or catalogue.PUBLIC_SETS, data)
    print(f"The files are in {catalogue.data_folder(data)}")


def evaluate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A saved space, or its run's folder.")],
    data: Data = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write a report there.")] = None,
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="Of the judges. [default: the run's]")
    ] = None,
) -> None:
    """Measure a saved space on the test splits."""
    start()
    from ciir.experiments import judging

    show(judging.evaluate(folder, data=data, out=out, seed=seed), out)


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
