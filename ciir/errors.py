"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class CiirError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


@contextmanager
def concerning(subject: str) -> Iterator[None]:
    """Put `subject` before the message of an error from code that does not know it."""
    try:
        yield
    except CiirError as error:
        raise CiirError(f"{subject}: {error}") from error


def needs_extra(extra: str) -> CiirError:
    return CiirError(f'This needs an optional part of ciir. In its clone, run: pip install ".[{extra}]"')


def unknown(kind: str, name: str, known: Iterable[str], list_all: bool = True) -> CiirError:
    """The error for a name that is not among `known`, suggesting the nearest.

    >>> print(unknown("dataset", "mnsit", ["mnist", "fsdd"]))
    Unknown dataset 'mnsit'. Did you mean 'mnist'? Choose from: mnist, fsdd.
    """
    known = list(known)
    hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, known, n=1))
    choices = f" Choose from: {', '.join(known)}." if list_all else ""
    return CiirError(f"Unknown {kind} {name!r}.{hint}{choices}")
