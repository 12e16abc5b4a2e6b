"""A labelled dataset with its four splits, and the corpus that an experiment runs on."""

from __future__ import annotations

import dataclasses
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ciir.data.classes import ClassMap, mapped
from ciir.data.image import DEFAULT_SIDE
from ciir.data.labelling import split_up
from ciir.data.modality import Modality
from ciir.data.preparation import Preparation
from ciir.data.sources.archives import read_npz, read_tfds
from ciir.data.sources.folder import read_folder
from ciir.data.sources.labelled import Labelled
from ciir.data.sources.table import Dialect, read_table
from ciir.data.splits import Split
from ciir.errors import CiirError
from ciir.metrics import SSIM_WINDOW
from ciir.results import MEAN

SPLITS = ("train", "validation", "judge", "test")
Location = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Label `k` is the class `classes[k]`, which is None for an address that the dataset lacks.

    The space learns from `train` and is tuned on `validation`. Only a judge learns from `judge`, and
    `test` only reports. Every `from_` method takes `seed`, which cuts the splits; `class_map`, under
    which classes that are left out or merged may be too small to split; and the fields of `Preparation`.
    """

    name: str
    modality: Modality
    classes: tuple[str | None, ...]
    train: Split
    validation: Split
    judge: Split
    test: Split
    superclasses: tuple[int, ...] = ()  # of each class, where they form a hierarchy
    class_map: ClassMap | None = None  # says where its classes go, until it is placed

    def __post_init__(self) -> None:
        check_name(self.name)
        if len(self.modality.shape) == 3 and min(self.modality.shape[:2]) < SSIM_WINDOW:
            raise CiirError(f"Samples of {self.name} must be at least {SSIM_WINDOW} pixels a side.")

    @classmethod
    def from_arrays(
        cls, x: Any, labels: Any, *, name: str, groups: Any = None, splits: Any = None, **options: Any
    ) -> Dataset:
        """Images, vectors `[N, D]`, texts or file paths, with labels that are numbers or names.

        `groups` keeps samples with one value in one split. `splits` names each sample's own.
        """
        return _built(Labelled(x, labels, groups, splits), name, **options)

    @classmethod
    def from_folder(cls, folder: Location, *, name: str | None = None, **options: Any) -> Dataset:
        """A subfolder for each class, with or without train/ and test/ above them."""
        return _built(read_folder(Path(folder)), name or name_of(folder), **options)

    @classmethod
    def from_csv(
        cls,
        path: Location,
        *,
        name: str | None = None,
        label: str | None = None,
        inputs: str | Sequence[str] = (),
        group: str | None = None,
        **options: Any,
    ) -> Dataset:
        """The columns `inputs` hold texts, file paths or numbers. It also takes the fields of `Dialect`."""
        dialect = Dialect.among(options)
        options = {key: value for key, value in options.items() if key not in vars(dialect)}
        labelled = read_table(
            Path(path), label, [inputs] if isinstance(inputs, str) else inputs, group, dialect
        )
        return _built(labelled, name or name_of(path), decimal=dialect.decimal, **options)

    @classmethod
    def from_npz(cls, path: Location, *, name: str | None = None, **options: Any) -> Dataset:
        """The arrays `x` and `y`, or those that `inputs`, `label` and `group` name."""
        return _from_archive(read_npz, Path(path), name or name_of(path), **options)

    @classmethod
    def from_tfds(cls, folder: Location, *, name: str | None = None, **options: Any) -> Dataset:
        """A prepared dataset's folder, such as `~/tensorflow_datasets/beans/0.1.0`."""
        return _from_archive(
            read_tfds, Path(folder), name or name_of(Path(folder).resolve().parent), **options
        )

    @property
    def splits(self) -> dict[str, Split]:
        return {name: getattr(self, name) for name in SPLITS}

    @property
    def names(self) -> list[str]:
        """Of the classes that it has."""
        return [name for name in self.classes if name is not None]

    @property
    def sizes(self) -> dict[str, Any]:
        """The fields of a network's blueprint that the dataset decides."""
        return {"shape": self.modality.shape, "addresses": len(self.classes)}

    def placed(self, class_map: ClassMap, addresses: int) -> Dataset:
        """The dataset with its classes at those of `addresses` addresses."""
        places = mapped(self.name, self.names, class_map, addresses)
        table = np.array(
            [-1 if (k := places.get(name or "")) is None else k for name in self.classes], np.int32
        )
        moved = {
            name: Split(split.x, table[split.labels], split.sources) for name, split in self.splits.items()
        }
        splits = {name: split[split.labels >= 0] for name, split in moved.items()}
        classes = tuple(
            " + ".join(name for name in places if places[name] == k) or None for k in range(addresses)
        )
        return Dataset(self.name, self.modality, classes, superclasses=(), class_map=None, **splits)

    def limited_to(self, per_class: int) -> Dataset:
        """The dataset with at most that many training samples of each class."""
        return dataclasses.replace(self, train=self.train.first_per_class(per_class))

    def for_tuning(self) -> Dataset:
        """The dataset without its judge and test splits: train and validation stand in for them."""
        return dataclasses.replace(self, judge=self.train, test=self.validation)


@dataclass(frozen=True)
class Corpus:
    """The datasets of an experiment. The first of `base` supplies the prototype bank."""

    name: str
    base: tuple[Dataset, ...]
    attached: tuple[Dataset, ...] = ()
    coded: Dataset | None = None  # has more classes than there are addresses

    @property
    def connected(self) -> tuple[Dataset, ...]:
        return self.base + self.attached

    def for_tuning(self) -> Corpus:
        base, attached = (tuple(d.for_tuning() for d in group) for group in (self.base, self.attached))
        return Corpus(self.name, base, attached, self.coded and self.coded.for_tuning())


def check_name(name: str) -> None:
    """A dataset's name becomes part of file names."""
    if not re.fullmatch(r"\w[\w -]{0,63}", name) or name == MEAN:
        raise CiirError(
            f"A dataset cannot be named {name!r}: use up to 64 letters, digits, spaces, _ and -, "
            "and not 'mean', which tables use for the average."
        )


def name_of(path: Location) -> str:
    """
    >>> name_of("scans/X-rays (old).csv")
    'X-rays _old'
    """
    path = Path(os.path.abspath(path))  # noqa: PTH100
    stem = unicodedata.normalize("NFC", path.name if path.is_dir() else path.stem)
    return re.sub(r"[^\w -]+", "_", stem)[:64].strip("_ -") or "data"


def _from_archive(
    read: Any,
    path: Path,
    name: str,
    label: str | None = None,
    inputs: str | None = None,
    group: str | None = None,
    **options: Any,
) -> Dataset:
    labelled = read(path, label, inputs, group)
    if not options.get("size") and max(np.shape(labelled.samples[:1])[1:3], default=0) > DEFAULT_SIDE:
        options["size"] = DEFAULT_SIDE  # as for image files
    return _built(labelled, name, **options)


def _built(
    labelled: Labelled, name: str, seed: int = 0, class_map: ClassMap | None = None, **preparation: Any
) -> Dataset:
    check_name(name)
    how = Preparation(**preparation, columns=labelled.columns)
    modality, classes, splits = split_up(labelled, name, how, class_map, seed)
    return Dataset(name, modality, classes, superclasses=(), class_map=class_map, **splits)
