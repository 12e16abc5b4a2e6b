"""CIIR: connect datasets that were never paired, through class-indexed addresses."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ciir.data.audio import Audio as Audio
    from ciir.data.augment import Augmentation as Augmentation
    from ciir.data.classes import ClassMapNeeded as ClassMapNeeded
    from ciir.data.dataset import Corpus as Corpus
    from ciir.data.dataset import Dataset as Dataset
    from ciir.data.image import Image as Image
    from ciir.data.public.catalogue import load_dataset as load_dataset
    from ciir.data.public.catalogue import public_corpus as public_corpus
    from ciir.data.text import Text as Text
    from ciir.data.vector import Vector as Vector
    from ciir.errors import CiirError as CiirError
    from ciir.experiments.judging import evaluate as evaluate
    from ciir.experiments.own_runs import train as train
    from ciir.experiments.runs import demo as demo
    from ciir.experiments.runs import reproduce as reproduce
    from ciir.experiments.runs import rerun as rerun
    from ciir.recipes import JointSettings as JointSettings
    from ciir.recipes import Recipe as Recipe
    from ciir.recipes import get_recipe as get_recipe
    from ciir.retrieval.index import Index as Index
    from ciir.runtime import configure as configure
    from ciir.space.address_space import AddressSpace as AddressSpace
    from ciir.space.loading import JointSpace as JointSpace
    from ciir.space.loading import load as load
    from ciir.space.loading import load_any as load_any
    from ciir.training.assembly import attach as attach
    from ciir.training.assembly import fit as fit
    from ciir.training.contrastive import fit_contrastive as fit_contrastive
    from ciir.training.triplets import fit_triplets as fit_triplets

__version__ = "0.2.0"

# Imported on first use, so that the command line starts without JAX.
_EXPORTS = {
    "data.audio": ["Audio"],
    "data.augment": ["Augmentation"],
    "data.classes": ["ClassMapNeeded"],
    "data.dataset": ["Corpus", "Dataset"],
    "data.image": ["Image"],
    "data.public.catalogue": ["load_dataset", "public_corpus"],
    "data.text": ["Text"],
    "data.vector": ["Vector"],
    "errors": ["CiirError"],
    "experiments.judging": ["evaluate"],
    "experiments.own_runs": ["train"],
    "experiments.runs": ["demo", "reproduce", "rerun"],
    "recipes": ["JointSettings", "Recipe", "get_recipe"],
    "retrieval.index": ["Index"],
    "runtime": ["configure"],
    "space.address_space": ["AddressSpace"],
    "space.loading": ["JointSpace", "load", "load_any"],
    "training.assembly": ["attach", "fit"],
    "training.contrastive": ["fit_contrastive"],
    "training.triplets": ["fit_triplets"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ciir' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ciir.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
