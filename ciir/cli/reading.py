"""The options that say how datasets are read. One set serves every command that takes datasets."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from ciir.errors import CiirError, unknown


def _option(flag: str, metavar: str, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text)


_FLAGS = ("ink", "normalize")  # whose values are names of datasets
Values = list[str] | None


@dataclass(frozen=True)
class Reading:
    """A value applies to every dataset, or as `NAME=VALUE` to one."""

    label: Annotated[Values, _option("--label", "COLUMN", "Holds the classes. [default: label]")] = None
    inputs: Annotated[Values, _option("--input", "COLUMN", "Holds texts, paths or numbers. Repeatable.")] = (
        None
    )
    group: Annotated[Values, _option("--group", "COLUMN", "Rows with one value here stay in one split.")] = (
        None
    )
    size: Annotated[Values, _option("--size", "N", "The working size's longest side. [default: 32]")] = None
    ink: Annotated[
        Values, _option("--ink", "NAME", "Invert, scale and centre its strokes, as MNIST does.")
    ] = None
    normalize: Annotated[
        Values, _option("--normalize", "NAME", "Divide out its loudness, and trim silence.")
    ] = None
    value_range: Annotated[Values, _option("--value-range", "LOW,HIGH", "Of images in arrays.")] = None
    delimiter: Annotated[Values, _option("--delimiter", "C", "Of a CSV. [default: its header's]")] = None
    decimal: Annotated[Values, _option("--decimal", "C", "A CSV's decimal mark: a point or a comma.")] = None
    encoding: Annotated[Values, _option("--encoding", "NAME", "Of a CSV. [default: UTF-8]")] = None
    skip_rows: Annotated[Values, _option("--skip-rows", "N", "Lines above a CSV's header.")] = None

    def options(self, name: str, names: list[str]) -> dict[str, Any]:
        """Those that apply to the dataset `name`, among the command's `names`."""
        options: dict[str, Any] = {}
        for key in _FLAGS:
            if strangers := [each for each in getattr(self, key) or () if each not in names]:
                raise unknown(f"dataset in --{key}:", strangers[0], names)
            options |= {key: True} if name in (getattr(self, key) or ()) else {}
        for key in (key for key in vars(self) if key not in _FLAGS):
            scoped = [_scoped(value, names) for value in getattr(self, key) or ()]
            if values := [v for scope, v in scoped if scope == name] or [
                v for scope, v in scoped if not scope
            ]:
                options[key] = values if key == "inputs" else _parsed(key, values[-1])
        return options


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with its parameter `reading` spread into an option for each field."""
    fields = dataclasses.fields(Reading)

    @functools.wraps(command)
    def spread(**given: Any) -> None:
        reading = Reading(**{field.name: given.pop(field.name) for field in fields})
        command(reading=reading, **given)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    parameters += [
        inspect.Parameter(field.name, keyword, default=None, annotation=field.type) for field in fields
    ]
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def _scoped(value: str, names: list[str]) -> tuple[str, str]:
    scope, sign, rest = value.partition("=")
    return (scope, rest) if sign and scope in names else ("", value)


def _parsed(key: str, value: str) -> Any:
    if key == "decimal" and value not in (".", ","):
        raise CiirError(f"--decimal takes a point or a comma, not {value!r}.")
    if key == "value_range":
        try:
            low, high = map(float, value.split(","))
        except ValueError:
            raise CiirError(f"--value-range takes two numbers, such as 0,255, not {value!r}.") from None
        return low, high
    if key not in ("size", "skip_rows"):
        return "\t" if value == r"\t" else value
    if not value.isdecimal():
        raise CiirError(f"--{key.replace('_', '-')} takes a whole number, or DATASET=NUMBER, not {value!r}.")
    return int(value)
