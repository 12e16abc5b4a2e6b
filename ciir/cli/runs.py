"""Commands that download, run the paper's experiment, or evaluate."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ciir.cli.options import Changes, Data, Seed, StartFrom, Tuning, parse_changes
from ciir.cli.terminal import show, start

RecipeName = Annotated[str, Option("--recipe", metavar="NAME", help="paper or aligned.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run's folder. A broken run there is resumed.")]
Seeds = Annotated[int, Option(min=1, metavar="N", help="Run this many seeds, and report mean and spread.")]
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
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A saved space, or its run. [default: the shipped one]")
    ] = None,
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
