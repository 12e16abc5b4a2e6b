"""Every setting of a run, as frozen dataclasses."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ciir.errors import CiirError, unknown


def _positive(default: Any) -> Any:
    return field(default=default, metadata={"positive": True})


@dataclass(frozen=True)
class DataSettings:
    """How many samples per index the public sets' splits take, and the seed that cuts them."""

    train: int = _positive(500)
    attached_train: int = _positive(1500)
    validation: int = _positive(200)
    seed: int = 0


@dataclass(frozen=True)
class AlignmentSettings:
    """How encoders' outputs become representations that every dataset shares."""

    style: int = 0  # dimensions that pass between datasets; 0 turns alignment off
    radius: float = _positive(1.3)  # of the longest style, against a typical one
    doubt: float = 0.6  # below this probability of its address, a sample's detail fades; 0 keeps it all


@dataclass(frozen=True)
class Stage:
    """How one network is built and trained.

    `loss(model, batch, given, key)` and `network(blueprint, rngs)` replace the stage's own.
    """

    steps: int = 1000
    max_epochs: int = _positive(200)  # ends the stage sooner on a small dataset
    full_size: int = 0  # samples; with fewer, the stage takes a like share of its steps
    batch_size: int = _positive(64)
    learning_rate: float = _positive(2e-3)
    weight_decay: float = 0.0
    channels: tuple[int, ...] = _positive((32, 64, 64))  # one entry for each halving of the grid
    blocks: int = 0  # residual 3×3 convolutions on the second grid
    hidden: int = _positive(256)
    shortcut: int = 0  # 1 adds a linear path between samples and representations
    similarity_weight: float = 0.0  # of 1 − SSIM, in a reconstruction loss
    loss: Callable[..., Any] | None = None
    network: Callable[..., Any] | None = None


@dataclass(frozen=True)
class EmbeddingStage(Stage):
    embedding: int = _positive(64)


@dataclass(frozen=True)
class IndexedStage(Stage):
    index_weight: float = 0.05  # of the auxiliary index logits' cross-entropy


@dataclass(frozen=True)
class AttachedStage(IndexedStage):
    decoder: Callable[..., Any] | None = None  # replaces the decoder, as `network` does the encoder


@dataclass(frozen=True)
class UnifiedStage(IndexedStage):
    cross_targets: int = 2
    cross_weight: float = 0.5


@dataclass(frozen=True)
class ReceiverStage(Stage):
    """The fields below apply only with alignment."""

    candidates: int = _positive(40)  # samples that an output of a random style may choose its target from
    reach: float = 1.7  # how far out along the style they are sought


@dataclass(frozen=True)
class ClassifierStage(Stage):
    learning_rate: float = _positive(3e-3)
    weight_decay: float = 0.05
    hidden: int = _positive(128)
    smoothing: float = 0.1
    flat_weight_decay: float = 2.0  # for texts and vectors, whose dense layers overfit sooner


@dataclass(frozen=True)
class WriteAdapterStage(Stage):
    noise: float = _positive(0.5)  # relative to the spread of the bank's own representations
    critic_weight: float = 0.1


@dataclass(frozen=True)
class JointSettings(Stage):
    """Of towers that learn a joint space, by InfoNCE over pairs or by batch-hard triplets."""

    steps: int = 2000
    learning_rate: float = _positive(3e-3)
    weight_decay: float = 0.05
    hidden: int = _positive(128)
    dim: int = _positive(32)
    linear: int = 0  # 1 makes each tower one linear map
    temperature: float = _positive(0.2)  # pairs only; the rest are for triplets
    per_label: int = _positive(4)  # samples of each dataset in a batch
    margin: float = 0.0  # 0 makes it soft
    spread_weight: float = 2.0  # of a penalty on each tower's deviation in a batch, below 1
    distance: str = "cosine"  # or euclidean

    def __post_init__(self) -> None:
        if self.distance not in ("cosine", "euclidean"):
            raise unknown("distance", self.distance, ("cosine", "euclidean"))

    def replace(self, changes: Mapping[str, Any]) -> JointSettings:
        return _changed(self, changes)

    def settings(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in vars(self).items()}


@dataclass(frozen=True)
class Recipe:
    """The settings of every stage. `replace` changes any of them by its dotted name."""

    name: str
    private: EmbeddingStage
    unified: UnifiedStage
    receiver: ReceiverStage
    router: ClassifierStage
    attached_router: ClassifierStage
    attached_latent: AttachedStage
    critic: ClassifierStage
    write_adapter: WriteAdapterStage
    read_adapter: Stage
    fixed_vectors: Stage
    expansion: EmbeddingStage
    judge: ClassifierStage
    data: DataSettings = DataSettings()
    dim: int = _positive(128)
    attached_per_index: int = _positive(500)
    augmented_per_index: int = 0  # the stages that draw get augmented copies, up to this many samples
    augmentation: float = 0.5  # of those copies, as a share of what the dataset's classifiers get
    alignment: AlignmentSettings = AlignmentSettings()

    def replace(self, changes: Mapping[str, Any]) -> Recipe:
        """A copy with settings changed. Values may be text, as on the command line.

        >>> from ciir.recipes import PAPER
        >>> PAPER.replace({"unified.channels": "8,16"}).unified.channels
        (8, 16)
        """
        return _changed(self, changes)

    def settings(self) -> dict[str, Any]:
        """Every setting by its dotted name, as JSON values. Functions and classes are given by name."""
        flat: dict[str, Any] = {}
        for name, value in vars(self).items():
            if dataclasses.is_dataclass(value):
                flat |= {f"{name}.{inner}": _plain(setting) for inner, setting in vars(value).items()}
            else:
                flat[name] = _plain(value)
        return flat


def callable_name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _plain(value: Any) -> Any:
    if callable(value):
        return callable_name(value)
    return list(value) if isinstance(value, tuple) else value


def _changed(settings: Any, changes: Mapping[str, Any]) -> Any:
    for name, value in changes.items():
        if name not in (known := settings.settings()):
            raise unknown("setting", name, known, list_all=False)
        settings = _replaced(settings, name.split("."), value, name)
    return settings


def _replaced(settings: Any, path: list[str], value: Any, name: str) -> Any:
    head, *rest = path
    if rest:
        return dataclasses.replace(settings, **{head: _replaced(getattr(settings, head), rest, value, name)})
    (spec,) = (spec for spec in dataclasses.fields(settings) if spec.name == head)
    return dataclasses.replace(settings, **{head: _parsed(value, spec, name)})


def _parsed(value: Any, spec: dataclasses.Field[Any], name: str) -> Any:
    if spec.default is None:
        if value is not None and not callable(value):
            raise CiirError(f"{name} takes a function or a class, so it can only be set from Python.")
        return value
    if spec.type == "str":
        return str(value)
    several = isinstance(spec.default, tuple)
    kind = float if spec.type == "float" else int
    positive = spec.metadata.get("positive", False)
    try:
        numbers = [kind(part) for part in str(value).strip("[](), ").split(",")]
    except ValueError:
        numbers = []
    in_range = all(math.isfinite(n) and (n > 0 if positive else n >= 0) for n in numbers)
    if not numbers or not in_range or (len(numbers) > 1 and not several):
        wanted = "whole numbers with commas" if several else "a number" if kind is float else "a whole number"
        raise CiirError(f"{name} takes {wanted}, {'above 0' if positive else '0 or more'}, not {value!r}.")
    return tuple(numbers) if several else numbers[0]
