"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable


class CiirError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


def unknown(kind: str, name: str, known: Iterable[str], list_all: bool = True) -> CiirError:
    """The error for a name that is not among `known`, suggesting the nearest.

    >>> print(unknown("dataset", "mnsit", ["mnist", "fsdd"]))
    Unknown dataset 'mnsit'. Did you mean 'mnist'? Choose from: mnist, fsdd.
    """
    known = list(known)
    hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, known, n=1))
    choices = f" Choose from: {', '.join(known)}." if list_all else ""
    return CiirError(f"Unknown {kind} {name!r}.{hint}{choices}")
