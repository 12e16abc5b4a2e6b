"""Commands that train on a user's own data."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ciir.cli.options import Changes, Data, Seed, Space, StartFrom, Tuning, parse_changes
from ciir.cli.reading import Reading, with_reading_options
from ciir.cli.terminal import plain, show, start
from ciir.errors import CiirError

if TYPE_CHECKING:
    from ciir.data.dataset import Dataset
    from ciir.recipes import DataSettings
    from ciir.space.address_space import AddressSpace

_FORMS = "a folder of classes, a .csv, an .npz, a prepared TFDS folder, or a public set. NAME=PATH names it."
Datasets = Annotated[list[str], Argument(metavar="DATASET...", help=f"Each is {_FORMS}")]
Out = Annotated[Path, Option(metavar="DIR", help="The run's folder. A broken run there is resumed.")]
Classes = Annotated[Path | None, Option(metavar="FILE", help="A class map: each class's address.")]


@with_reading_options
def train(
    reading: Reading,
    datasets: Datasets,
    out: Out,
    classes: Classes = None,
    recipe: Annotated[str, Option(metavar="NAME", help="aligned or paper.")] = "aligned",
    data: Data = None,
    seed: Seed = 0,
    changes: Changes = None,
    start_from: StartFrom = None,
    tuning: Tuning = False,
) -> None:
    """Connect datasets in a new space.

    An option for reading applies to every dataset, or as NAME=VALUE to one.
    """
    from ciir.recipes import get_recipe

    chosen = get_recipe(recipe).replace(parse_changes(changes))
    start()
    from ciir.experiments.own_runs import Launch, train_placed

    placed, sources = _read(datasets, reading, classes, (data, chosen.data), out, None)
    show(train_placed(Launch(out, seed, tuning, start_from, sources=sources), placed, chosen, None), out)


@with_reading_options
def attach(
    reading: Reading,
    dataset: Annotated[str, Argument(metavar="DATASET", help=f"It is {_FORMS}")],
    out: Out,
    space: Space = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="[default: the file's]")] = None,
    classes: Classes = None,
    data: Data = None,
    seed: Seed = 0,
    changes: Changes = None,
    start_from: StartFrom = None,
    tuning: Tuning = False,
) -> None:
    """Add a dataset to a frozen space. The result is a new space, and the old one stays as it is."""
    start()
    from ciir.experiments.folder import SOURCES, RunFolder
    from ciir.experiments.own_runs import Launch, train_placed
    from ciir.recipes import get_recipe
    from ciir.space.loading import load

    onto, earlier = load(space), space and RunFolder.around(space)
    if earlier and earlier.path == out.resolve():
        raise CiirError(f"{out} holds the space that is attached to. Choose another --out.")
    recipe = get_recipe(onto.recipe).replace(parse_changes(changes))
    placed, sources = _read([dataset], reading, classes, (data, recipe.data), out, onto, name)
    sources = [*(earlier.settings().get(SOURCES, ()) if earlier else ()), *sources]
    show(train_placed(Launch(out, seed, tuning, start_from, sources=sources), placed, recipe, onto), out)


@with_reading_options
def triplets(
    reading: Reading,
    datasets: Datasets,
    out: Out,
    classes: Classes = None,
    data: Data = None,
    seed: Seed = 0,
    changes: Changes = None,
    tuning: Tuning = False,
) -> None:
    """Learn a joint space for search from labelled datasets, by batch-hard triplets."""
    from ciir.recipes import DataSettings, JointSettings

    settings = JointSettings().replace(parse_changes(changes))
    start()
    from ciir.experiments.joint_runs import run_triplets
    from ciir.experiments.own_runs import Launch

    placed, _ = _read(datasets, reading, classes, (data, DataSettings()), out, None)
    show(run_triplets(Launch(out, seed, tuning), placed, settings), out)


@with_reading_options
def contrastive(
    reading: Reading,
    sides: Annotated[
        list[str],
        Argument(metavar="SIDE...", help="Each is a folder, an .npy or a .csv. NAME=PATH names it."),
    ],
    out: Out,
    seed: Seed = 0,
    changes: Changes = None,
) -> None:
    """Learn a joint space for search from samples that come in pairs.

    Rows pair up in order, and the files of two folders by their names.
    """
    from ciir.recipes import JointSettings

    settings = JointSettings().replace(parse_changes(changes))
    start()
    from ciir.data.sides import read_sides
    from ciir.experiments.joint_runs import run_contrastive
    from ciir.experiments.own_runs import Launch

    show(run_contrastive(Launch(out, seed), *read_sides(_sources(sides, reading)), settings), out)


def _sources(arguments: list[str], reading: Reading, name: str | None = None) -> list[Any]:
    from ciir.data.opening import Source
    from ciir.data.placing import check_distinct

    sources = [dataclasses.replace(s, name=name or s.name) for s in map(Source.parse, arguments)]
    names = [source.name for source in sources]
    check_distinct(names)
    return [dataclasses.replace(source, options=reading.options(source.name, names)) for source in sources]


def _read(
    arguments: list[str],
    reading: Reading,
    classes: Path | None,
    public: tuple[Path | None, "DataSettings"],
    out: Path,
    onto: "AddressSpace | None",
    name: str | None = None,
) -> tuple[list["Dataset"], list[Any]]:
    """The datasets at their addresses, which are printed, and their sources as a run remembers them."""
    from ciir.experiments.sources import opened
    from ciir.report import tables

    sources = [source.with_public(*public) for source in _sources(arguments, reading, name)]
    datasets, saved = opened(sources, classes, onto, out)
    earlier = {member.name: member.classes for member in onto.members} if onto else {}
    tables.show([tables.class_table(earlier | {dataset.name: dataset.classes for dataset in datasets})])
    print(*map(_described, datasets), sep="\n", flush=True)
    return datasets, saved


def _described(dataset: "Dataset") -> str:
    modality, counts = dataset.modality, (f"{len(split):,} {name}" for name, split in dataset.splits.items())
    columns = getattr(modality, "columns", ())
    origin = f" from {', '.join(columns[:12])}{', …' * (len(columns) > 12)}" if columns else ""
    return plain(
        f"{dataset.name}: {modality.kind} {'×'.join(map(str, modality.shape))}{origin}; {', '.join(counts)}"
    )
