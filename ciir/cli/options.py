"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ciir.errors import CiirError

Data = Annotated[
    Path | None,
    Option(metavar="DIR", help="One subfolder for each public set. [default: $CIIR_DATA, or the cache]"),
]
Space = Annotated[
    Path | None, Option(metavar="DIR", help="A saved space, or its run's folder. [default: the shipped one]")
]
Texts = Annotated[list[str] | None, Option("--text", metavar="TEXT", help="A text, in place of a file.")]
StartFrom = Annotated[
    Path | None, Option("--from", metavar="RUN", help="Reuse this run's stages where nothing changed.")
]
Tuning = Annotated[
    bool, Option("--tuning", help="Report on validation data, and leave the test split alone.")
]
Source = Annotated[str, Option("--from", metavar="NAME", help="The dataset that the files belong to.")]
Target = Annotated[str, Option("--to", metavar="NAME", help="The dataset to realize them in.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds everything random.")]
Diversity = Annotated[float, Option(help="From the address's prototype (0) to the full style (1).")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change a setting. `ciir info RECIPE` lists them."),
]


def parse_changes(changes: list[str] | None) -> dict[str, str]:
    """
    >>> parse_changes(["unified.steps=10"])
    {'unified.steps': '10'}
    """
    if malformed := [change for change in changes or () if "=" not in change]:
        raise CiirError(f"--set takes NAME=VALUE, such as unified.steps=500, not {malformed[0]!r}.")
    return dict(change.split("=", 1) for change in changes or ())
