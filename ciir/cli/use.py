"""Commands that use a trained space."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ciir.cli.options import AsJson, Diversity, Seed, Source, Space, Target
from ciir.errors import CiirError

if TYPE_CHECKING:
    from ciir.space.address_space import AddressSpace

Files = Annotated[list[Path], Argument(metavar="FILE...", help="Files, or folders of them.")]
Outputs = Annotated[Path, Option("--out", metavar="DIR", help="Where the outputs go.")]


def route(files: Files, source: Source, space: Space, as_json: AsJson = False) -> None:
    """Say which address each file goes to."""
    from ciir.space.filing import route_files

    _print_all(route_files(_open(space), files, source), as_json)


def translate(
    files: Files,
    source: Source,
    target: Target,
    space: Space,
    out: Outputs,
    diversity: Diversity = 1.0,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Realize each file in another dataset."""
    from ciir.space.filing import translate_files

    _print_all(translate_files(_open(space), files, source, target, out, diversity, seed), as_json)


def sample(
    space: Space,
    addresses: Annotated[list[int] | None, Argument(metavar="[ADDRESS]...", help="[default: all]")] = None,
    targets: Annotated[list[str] | None, Option("--to", metavar="NAME", help="[default: all]")] = None,
    n: Annotated[int, Option("-n", min=1, max=1000, metavar="N", help="Outputs for each address.")] = 2,
    out: Outputs = Path("samples"),
    diversity: Diversity = 1.0,
    seed: Seed = 0,
) -> None:
    """Draw new outputs from addresses."""
    from ciir.report.pictures import sheet_png
    from ciir.space.filing import sample_files, write_new

    drawn = sample_files(_open(space), addresses, targets, n, out, diversity, seed)
    overview = write_new(out / "overview", {".png": sheet_png({name: x[:100] for name, x in drawn.items()})})
    print(f"{sum(map(len, drawn.values()))} outputs are in {out}. See {overview[0]}")


def _open(folder: Path) -> "AddressSpace":
    from ciir import runtime
    from ciir.space.address_space import load

    runtime.configure()
    return load(folder)


def _print_all(records: Iterator[dict[str, Any] | CiirError], as_json: bool) -> None:
    """A bad file is reported, the rest go on, and the exit status is 1."""
    failed = False
    for record in records:
        if isinstance(record, CiirError):
            failed = True
            print(f"ciir: {record}", file=sys.stderr)
        else:
            print(json.dumps(record) if as_json else _sentence(record))
    if failed:
        raise Exit(1)


def _sentence(record: dict[str, Any]) -> str:
    line = "{file}: address {address} ({class}), confidence {confidence:.2f}".format(**record)
    line += "" if record["familiar"] else ", UNFAMILIAR"
    return f"{line} → {', '.join(record['outputs'])}" if "outputs" in record else line
