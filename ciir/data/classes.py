"""Which address each class goes to. A wrong pairing still scores perfectly, so doubt stops everything."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ciir.errors import CiirError, unknown

MAX_CLASSES = 200
ClassMap = Mapping[str, int | None]  # classes at one address are merged, and None leaves one out
Names = Sequence[str | None]  # a dataset's classes by address
_NUMBERS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905


class Placement(NamedTuple):
    addresses: dict[str, int | None]
    doubts: dict[str, str]  # by class, what a person should check; empty if nothing is in doubt


class ClassMapNeeded(CiirError):
    """`drafts` holds a guess for each dataset."""

    def __init__(self, cause: str, drafts: Mapping[str, Placement]):
        guesses = {name: draft.addresses for name, draft in drafts.items() if draft.doubts}
        super().__init__(f"{cause} Check this guess, and pass it as a class map: {guesses}")
        self.cause, self.drafts = cause, drafts


def mapped(
    dataset: str, classes: Sequence[str], class_map: ClassMap, addresses: int
) -> dict[str, int | None]:
    """`class_map` for `classes`, checked."""
    given = {unicodedata.normalize("NFC", str(name)): address for name, address in class_map.items()}
    for name, address in given.items():
        if address is None:
            continue
        if name not in classes:
            raise unknown(f"class of {dataset} in the class map:", name, classes)
        if isinstance(address, bool) or address not in range(addresses):
            raise CiirError(
                f"The class map sends {name!r} of {dataset} to {address!r}. "
                f"Addresses run from 0 to {addresses - 1}."
            )
    if absent := [name for name in classes if name not in given]:
        raise CiirError(f"The class map lacks {absent[0]!r} of {dataset}. Give it an address, or skip it.")
    if len(set(given.values()) - {None}) < 2:
        raise CiirError(f"The class map leaves {dataset} fewer than 2 classes.")
    return {name: None if (address := given[name]) is None else int(address) for name in classes}


def matched(classes: Sequence[str], others: Sequence[Names], addresses: int) -> Placement:
    """By name if all names are among the `others`', and in their own order if they share nothing."""
    known = [(name, address) for names in others for address, name in enumerate(names) if name is not None]
    places = defaultdict(set)
    for name, address in known:
        places[_key(name)].add(address)
    for names in others:  # the very same names settle it, where keys collide as those of "a" and "A" do
        if set(classes) <= set(names) and all(
            n != c or k == names.index(c) for c in classes for n, k in known
        ):
            return Placement({name: names.index(name) for name in classes}, {})
    exact = [places[_key(name)] for name in classes]
    if all(len(found) == 1 for found in exact) and len(set().union(*exact)) == len(classes):
        return Placement({name: min(found) for name, found in zip(classes, exact, strict=True)}, {})

    scored = [(_likeness(name, other), name, other, k) for name in classes for other, k in known]
    alike = sorted((entry for entry in scored if entry[0]), key=lambda entry: -entry[0])
    # A shared letter, as in "T" and "T-shirt", counts only when many classes share one.
    if all(score < 0.5 for score, *_ in alike) and 2 * len({name for _, name, *_ in alike}) <= len(classes):
        alike = []
    guess: dict[str, int | None] = {}
    doubts = dict.fromkeys(classes, "resembles no class of the space") if alike else {}
    for _, name, other, address in alike:
        if name not in guess:
            doubts[name] = f"resembles {other!r}, at {address}"
            guess |= {} if address in guess.values() else {name: address}
    free = iter([address for address in range(addresses) if address not in guess.values()])
    guess = {name: guess[name] if name in guess else next(free, None) for name in classes}
    return Placement(guess, doubts | {name: "no address is left" for name in classes if guess[name] is None})


def _key(name: str) -> str:
    """Without case, separators and Unicode form. A sign or a point in a number is no separator."""
    return re.sub(r"[\s_]|[-./](?!\d)|(?<=[^\W\d])[-./]", "", unicodedata.normalize("NFKC", name).casefold())


def _words(name: str) -> set[str]:
    """Without accents, and with numbers in one spelling."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    found = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())
    return {str(int(w)) if w.isdecimal() else str(_NUMBERS.index(w)) if w in _NUMBERS else w for w in found}


def _likeness(a: str, b: str) -> float:
    """0 for names that share nothing, below 0.5 for a short word, and above it for more."""
    if _key(a) == _key(b):
        return 3
    first, second = _words(a), _words(b)
    if first == second and first:
        return 2
    alike = {word for word in first if any(_spelled_alike(word, other) for other in second)}
    overlap = len(first & second | alike) / max(len(first | second), 1)
    if alike or _spelled_alike(_key(a), _key(b)):
        return 0.5 + overlap + difflib.SequenceMatcher(None, _key(a), _key(b)).ratio() / 4
    return overlap / 2


def _spelled_alike(a: str, b: str) -> bool:
    """Equal but for an ending or a slip. Short words differ by a letter by chance, as cat and coat do."""
    short, long = sorted((a, b), key=len)
    if len(short) >= 3 and long.startswith(short) and len(long) <= len(short) + 3:
        return True
    return len(short) >= 5 and bool(difflib.get_close_matches(a, [b], 1, 0.8))
