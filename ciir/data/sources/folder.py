"""A folder for each class, with or without train/ and test/ above them."""

import logging
from collections import Counter
from pathlib import Path

from ciir.data.modality import KINDS_BY_SUFFIX
from ciir.data.preparation import kind_of_files
from ciir.data.sources.labelled import SPLIT_NAMES, Labelled
from ciir.errors import CiirError
from ciir.folders import files_under, subfolders

log = logging.getLogger("ciir")


def read_folder(root: Path) -> Labelled:
    if not root.is_dir():
        raise CiirError(f"There is no folder {root}.")
    above = {folder: SPLIT_NAMES.get(folder.name.casefold()) for folder in subfolders(root)}
    if not any(
        split == "train" and subfolders(folder) for folder, split in above.items()
    ):  # or a class, train
        if "train" in above.values() and all(above.values()):
            raise CiirError(f"{root} has splits without classes. Put a folder for each class inside them.")
        above = {root: "train"}
    if strays := [folder for folder, split in above.items() if split is None]:
        raise CiirError(f"{strays[0]} stands beside train/, and is no validation/ or test/. Move it away.")
    found = {
        (folder, split): files_under(folder) for top, split in above.items() for folder in subfolders(top)
    }
    everything = [path for paths in found.values() for path in paths]
    kind = kind_of_files([path for path in everything if path.suffix.lower() in KINDS_BY_SUFFIX])
    if kind is None:
        raise CiirError(f"{root} needs a subfolder for each class, with files: {' '.join(KINDS_BY_SUFFIX)}.")
    rows = []
    for (folder, split), paths in found.items():
        own = [(path, folder.name, split) for path in paths if path.suffix.lower() in kind.suffixes]
        if not own and split == "train":
            raise CiirError(f"{folder} holds no {kind.kind} file. Fill it, or move it away.")
        rows += own
    ignored = Counter(path.suffix.lower() for path in everything if path.suffix.lower() not in kind.suffixes)
    ignored["outside a class's folder"] = sum(
        path.suffix.lower() in kind.suffixes for top in above for path in top.glob("[!.]*")
    )
    if ignored.total():
        log.warning(
            "%s: ignoring files: %s", root, ", ".join(f"{n} {what}" for what, n in (+ignored).items())
        )
    paths, labels, splits = map(list, zip(*rows, strict=True))
    return Labelled(paths, labels, splits=splits)
