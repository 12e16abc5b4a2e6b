"""Commands that use a trained space."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ciir.cli.options import AsJson, Diversity, Seed, Source, Space, Target, Texts
from ciir.cli.terminal import each_or_error, plain
from ciir.errors import needs_extra

if TYPE_CHECKING:
    from ciir.space.address_space import AddressSpace

Files = Annotated[
    list[Path] | None,
    Argument(metavar="FILE...", help="Files, folders of them, or a .csv or .npy of samples."),
]
Outputs = Annotated[Path, Option("--out", metavar="DIR", help="Where the outputs go.")]


def route(
    source: Source, files: Files = None, texts: Texts = None, space: Space = None, as_json: AsJson = False
) -> None:
    """Say which address each file goes to."""
    from ciir.space.filing import route_files

    raise each_or_error(
        route_files(_open(space), [*(files or ()), *(texts or ())], source), _printer(as_json)
    )


def translate(
    source: Source,
    target: Target,
    out: Outputs,
    files: Files = None,
    texts: Texts = None,
    space: Space = None,
    diversity: Diversity = 1.0,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Realize each file in another dataset."""
    from ciir.space.filing import translate_files

    records = translate_files(
        _open(space), [*(files or ()), *(texts or ())], source, target, out, diversity, seed
    )
    raise each_or_error(records, _printer(as_json))


def sample(
    addresses: Annotated[list[int] | None, Argument(metavar="[ADDRESS]...", help="[default: all]")] = None,
    targets: Annotated[list[str] | None, Option("--to", metavar="NAME", help="[default: all]")] = None,
    n: Annotated[int, Option("-n", min=1, max=1000, metavar="N", help="Outputs for each address.")] = 2,
    space: Space = None,
    out: Outputs = Path("samples"),
    diversity: Diversity = 1.0,
    seed: Seed = 0,
) -> None:
    """Draw new outputs from addresses."""
    from ciir.files import write_new
    from ciir.report.pictures import sheet_png
    from ciir.space.filing import sample_files

    drawn = sample_files(_open(space), addresses, targets, n, out, diversity, seed)
    overview = write_new(out / "overview", {".png": sheet_png({name: x[:100] for name, x in drawn.items()})})
    print(f"{sum(map(len, drawn.values()))} outputs are in {out}. See {overview[0]}")


def explore(
    space: Space = None,
    index: Annotated[Path | None, Option(metavar="DIR", help="An index to search.")] = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="[default: the first free from 7860]")
    ] = None,
) -> None:
    """Try a space in the browser, on this machine alone."""
    try:
        from ciir.explorer.page import serve
    except ModuleNotFoundError as error:
        raise needs_extra("explore") from error

    serve(_open(space), index, port)


def _open(folder: Path | None) -> "AddressSpace":
    from ciir import runtime
    from ciir.space.loading import load

    runtime.configure()
    return load(folder)


def _printer(as_json: bool) -> Callable[[dict[str, Any]], None]:
    return lambda record: print(json.dumps(record) if as_json else plain(_sentence(record)))


def _sentence(record: dict[str, Any]) -> str:
    line = "{file}: address {address} ({class}), confidence {confidence:.2f}".format(**record)
    line += "" if record["familiar"] else ", UNFAMILIAR"
    if record.get("missing"):
        return f"{line} → MISSING: the target has no class at this address"
    line += f" → {', '.join(record['outputs'])}" if "outputs" in record else ""
    return f"{line}: {record['text']}" if "text" in record else line
