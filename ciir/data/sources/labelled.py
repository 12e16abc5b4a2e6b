"""What every reader gives."""

from typing import Any, NamedTuple

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class Labelled(NamedTuple):
    samples: Any  # an array, texts or paths
    labels: Any
    groups: Any = None
    splits: Any = None  # the name of each sample's
    columns: tuple[str, ...] = ()  # of the table that the samples stood in
