"""Commands that only print."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ciir.cli.options import AsJson
from ciir.errors import CiirError, unknown


def compare(
    a: Annotated[Path, Argument(metavar="A", help="A run's folder, or its results.json.")],
    b: Annotated[Path, Argument(metavar="B", help="Another.")],
    everything: Annotated[bool, Option("--all", help="Show every row, not only the headline ones.")] = False,
) -> None:
    """Set two runs side by side."""
    from ciir.report import tables
    from ciir.results import read_rows

    runs = {
        name: read_rows(path / "results.json" if path.is_dir() else path)
        for name, path in (("A", a), ("B", b))
    }
    print(f"A: {a}\nB: {b}")
    if (a / "settings.json").is_file() and (b / "settings.json").is_file():
        first, second = (json.loads((path / "settings.json").read_bytes()) for path in (a, b))
        for name in first | second:
            if first.get(name) != second.get(name):
                print(f"  {name}: {first.get(name)} → {second.get(name)}")
    print()
    groups = tables.by_table({row.key: row for run in runs.values() for row in run}.values()).values()
    tables.show(
        tables.comparison_table(runs, rows if everything else tables.headline(rows)) for rows in groups
    )


def codes(
    classes: Annotated[list[str] | None, Argument(metavar="[CLASS]...", help="Names or numbers.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the address codes of CIFAR-100's classes."""
    from ciir.codes import codes_for
    from ciir.data.public.cifar100_classes import CLASSES, HIERARCHY, SUPERCLASSES
    from ciir.report import tables

    indices = {key: index for index, name in enumerate(CLASSES) for key in (name, str(index))}
    if strangers := [name for name in classes or () if name not in indices]:
        raise unknown("CIFAR-100 class", strangers[0], indices, list_all=False)
    both = codes_for(len(CLASSES), SUPERCLASSES, addresses=10)
    records = [
        {"class": k, "name": CLASSES[k], "superclass": list(HIERARCHY)[SUPERCLASSES[k]]}
        | {kind: code[k].tolist() for kind, code in both.items()}
        for k in (indices[name] for name in classes or CLASSES)
    ]
    if as_json:
        print(*map(json.dumps, records), sep="\n")
    else:
        cells = [list(map(str, record.values())) for record in records]
        tables.show([tables.Table("CIFAR-100's codes", list(records[0]), cells)])


def info(
    what: Annotated[str | None, Argument(metavar="[DIR | RECIPE]", help="[default: this machine]")] = None,
) -> None:
    """Describe a saved space, a recipe's settings, or this installation."""
    from ciir.recipes import RECIPES, JointSettings

    known: dict[str, Any] = {**RECIPES, "contrastive": JointSettings(), "triplets": JointSettings()}
    if what in known and not Path(what).is_dir():
        print(*(f"{name} = {value}" for name, value in known[what].settings().items()), sep="\n")
    elif what is None:
        from ciir.files import cache_folder
        from ciir.runtime import environment
        from ciir.space.storage import SHIPPED

        facts = environment() | {"cache": cache_folder(), "recipes": ", ".join(RECIPES)}
        print(*(f"{name}: {value}" for name, value in facts.items()), sep="\n")
        print("\nThe shipped space:")
        _describe_space(SHIPPED)
    elif Path(what).is_dir():
        _describe_space(Path(what))
    else:
        raise CiirError(f"{what} is neither a folder nor a recipe ({', '.join(RECIPES)}).")


def _describe_space(folder: Path) -> None:
    from ciir.report import tables
    from ciir.space import storage

    manifest = storage.read_manifest(folder)
    print(f"recipe {manifest['recipe']}, format {manifest['format']}")
    for dataset in manifest["datasets"]:
        settings = {
            name: f"({len(value):,})" if isinstance(value, list) and len(value) > 4 else value
            for name, value in dataset["modality"].items()
            if name != "augmentation" and value not in (None, [])
        }
        print(f"{dataset['name']}: {', '.join(f'{name} {value}' for name, value in settings.items())}")
    if (table := tables.class_table({each["name"]: each["classes"] for each in manifest["datasets"]})).cells:
        tables.show([table])
