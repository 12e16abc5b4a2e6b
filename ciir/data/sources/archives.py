"""Arrays in an .npz file, and datasets that TensorFlow Datasets has prepared."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from ciir.data.arrays import check_memory
from ciir.data.sources.labelled import SPLIT_NAMES, Labelled
from ciir.errors import CiirError

_SAMPLES, _LABELS = (
    ("x", "samples", "images", "data", "features", "texts"),
    ("y", "labels", "label", "targets"),
)
TFDS_MARK = "dataset_info.json"


def read_npz(path: Path, label: str | None, inputs: str | None, group: str | None) -> Labelled:
    """`x` and `y`, or those with `_train` and `_test`. Pickled objects are refused, so no code runs."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_memory(str(path), sum(member.file_size for member in archive.infolist()))
        with np.load(path, allow_pickle=False) as file:
            arrays = {name.casefold(): file[name] for name in file}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise CiirError(f"Cannot read {path}: {error}. Save plain arrays with numpy.savez.") from error

    def find(names: tuple[str, ...], split: str) -> np.ndarray | None:
        keys = (
            key for name in names for key in ((f"{name}_{split}", f"{split}_{name}") if split else (name,))
        )
        return next((arrays[key] for key in map(str.casefold, keys) if key in arrays), None)

    wanted = [
        (inputs,) if inputs else _SAMPLES,
        (label,) if label else _LABELS,
        *([(group,)] if group else []),
    ]
    splits = [split for split in SPLIT_NAMES if find(wanted[0], split) is not None] or [""]
    parts = [[part for split in splits if (part := find(names, split)) is not None] for names in wanted]
    if any(len(found) < len(splits) for found in parts):
        raise CiirError(
            f"{path} needs the arrays {' and '.join(names[0] for names in wanted)}, and has "
            f"{', '.join(arrays) or 'none'}. Name yours with --input and --label."
        )
    try:
        samples, labels, *groups = map(np.concatenate, parts)
    except ValueError as error:
        raise CiirError(f"The arrays in {path} need a batch axis, and one shape in every split.") from error
    given = np.repeat([split or "train" for split in splits], list(map(len, parts[0])))
    return Labelled(
        samples, labels[:, 0] if labels.shape[1:] == (1,) else labels, next(iter(groups), None), given
    )


def read_tfds(folder: Path, label: str | None, inputs: str | None, group: str | None) -> Labelled:
    """The folder of one version, in a format with random access, such as ArrayRecord."""
    import tensorflow_datasets as tfds  # slow to import

    if not (folder / TFDS_MARK).is_file():
        raise CiirError(f"{folder} has no {TFDS_MARK}. Give the folder of one version of a prepared dataset.")
    try:
        builder = tfds.builder_from_directory(folder)
        sources = {
            name: builder.as_data_source(split=name) for name in builder.info.splits if name in SPLIT_NAMES
        }
    except (OSError, ValueError, NotImplementedError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise CiirError(
            f"Cannot read {folder}: {cause} Prepare it with file_format='array_record'."
        ) from error
    features, supervised = builder.info.features, builder.info.supervised_keys or (None, "label")
    inputs = inputs or supervised[0] or next((name for name in ("image", "text") if name in features), "")
    label = label or supervised[1]
    if not {inputs, label, group or label} <= set(features):
        raise CiirError(f"{folder} has the features {', '.join(features)}. Choose with --input and --label.")
    names, size, rows = getattr(features[label], "names", None), 0, []
    for split, source in sources.items():
        for example in source:
            sample, index = example[inputs], example[label]
            check_memory(str(folder), size := size + np.asarray(sample).nbytes)
            if not names or index >= 0:  # -1 marks a sample whose label is withheld
                sample = sample.decode() if isinstance(sample, bytes) else sample
                rows.append((sample, names[index] if names else index, example.get(group), split))
    if not rows:
        raise CiirError(f"{folder} has no labelled sample in a split named train, validation or test.")
    samples, labels, groups, splits = map(list, zip(*rows, strict=True))
    return Labelled(samples, labels, groups if group else None, splits)
