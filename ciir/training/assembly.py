"""The stages in order: fitting a base, and attaching a dataset to a frozen space."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array

from ciir.data.dataset import Dataset
from ciir.errors import CiirError
from ciir.metrics import class_deviations, class_means
from ciir.nn.batched import Batched
from ciir.nn.networks import select
from ciir.recipes import Recipe, get_recipe
from ciir.space.address_space import AddressSpace
from ciir.space.calibration import Calibration
from ciir.space.member import Member
from ciir.space.wiring import Adapted, Native, Wiring
from ciir.training.adapters import train_read_adapter, train_write_adapter
from ciir.training.attached_latent import train_attached_pair
from ciir.training.classifier import classifier_job
from ciir.training.loop import Trainer
from ciir.training.private import train_private_decoder
from ciir.training.receiver import receiver_job
from ciir.training.unified import unified_job


class Base(NamedTuple):
    space: AddressSpace
    private_decoders: dict[str, Any]  # needed for training and for one table, so not part of the space


def fit(datasets: Sequence[Dataset], recipe: str | Recipe = "paper", seed: int = 0) -> AddressSpace:
    """A new space that connects `datasets`. The first supplies the prototype bank."""
    return fit_base(Trainer(seed), datasets, get_recipe(recipe)).space


def attach(
    space: AddressSpace, dataset: Dataset, recipe: str | Recipe | None = None, seed: int = 0
) -> AddressSpace:
    """A space that also holds `dataset`. Nothing in `space` is trained or changed."""
    return attach_dataset(Trainer(seed), space, dataset, get_recipe(recipe or space.recipe))


def fit_base(trainer: Trainer, datasets: Sequence[Dataset], recipe: Recipe) -> Base:
    if not datasets:
        raise CiirError("A space needs at least one dataset.")
    for index, dataset in enumerate(datasets):
        _check_joinable(dataset, [earlier.name for earlier in datasets[:index]], len(datasets[0].classes))

    def train_router(dataset: Dataset) -> Any:
        return trainer.train(classifier_job(trainer, "router", dataset, dataset.train, recipe.router))

    def train_receiver(dataset: Dataset, encoder: Any) -> tuple[Any, np.ndarray]:
        z = _representations(encoder, dataset)
        return trainer.train(receiver_job(trainer, dataset, z, recipe)), z

    def train_generators() -> Any:
        decoders = trainer.side_by_side(partial(train_private_decoder, trainer, d, recipe) for d in datasets)
        encoder = trainer.train(unified_job(trainer, datasets, decoders, recipe))
        return decoders, encoder, trainer.side_by_side(partial(train_receiver, d, encoder) for d in datasets)

    def train_routers() -> Any:
        return trainer.side_by_side(partial(train_router, dataset) for dataset in datasets)

    (decoders, encoder, receivers), routers = trainer.side_by_side([train_generators, train_routers])
    members = []
    for dataset, router, (receiver, z) in zip(datasets, routers, receivers, strict=True):
        prototypes, spread = class_means(z, dataset.train.labels), class_deviations(z, dataset.train.labels)
        members.append(_member(dataset, Native(router, encoder, receiver), prototypes, spread))
    space = AddressSpace(members, recipe.name)
    return Base(space, dict(zip(space.datasets, decoders, strict=True)))


def attach_dataset(trainer: Trainer, space: AddressSpace, dataset: Dataset, recipe: Recipe) -> AddressSpace:
    _check_joinable(dataset, space.datasets, space.addresses)
    dataset = dataclasses.replace(dataset, train=dataset.train.first_per_class(recipe.attached_per_index))
    bank = space.bank
    noise = np.full_like(bank.spread, recipe.write_adapter.noise * np.sqrt(np.mean(bank.spread**2)))

    def train_router() -> Any:
        stage = recipe.attached_router
        return trainer.train(classifier_job(trainer, "attached_router", dataset, dataset.train, stage))

    def train_adapters() -> Any:
        pair = train_attached_pair(trainer, dataset, space.dim, recipe)
        critic = trainer.train(classifier_job(trainer, "critic", dataset, dataset.train, recipe.critic))
        latents = _representations(pair.encoder, dataset)
        write = train_write_adapter(
            trainer, dataset, latents, bank.prototypes, noise, pair.decoder, critic, recipe
        )
        return pair, train_read_adapter(trainer, dataset, latents, recipe), write

    router, (pair, read, write) = trainer.side_by_side([train_router, train_adapters])
    member = _member(dataset, Adapted(router, pair, read, write, bank.prototypes), bank.prototypes, noise)
    return AddressSpace([*space.members, member], space.recipe)


def _check_joinable(dataset: Dataset, names: Sequence[str], addresses: int) -> None:
    if dataset.name.casefold() in (name.casefold() for name in names):
        raise CiirError(
            f"The space already has a dataset named {dataset.name!r}. Give this one another name."
        )
    if len(dataset.classes) != addresses:
        raise CiirError(
            f"{dataset.name} has {len(dataset.classes)} classes, and the space has {addresses} addresses."
        )


def _representations(encoder: Any, dataset: Dataset) -> np.ndarray:
    return Batched(_selected, encoder)(dataset.train.x, dataset.train.labels)


def _selected(encoder: Any, x: Array, addresses: Array) -> Array:
    return select(encoder(x)[0], addresses)


def _member(dataset: Dataset, wiring: Wiring, prototypes: np.ndarray, spread: np.ndarray) -> Member:
    classify, train, validation = Batched(type(wiring).classify, wiring), dataset.train, dataset.validation
    calibration = Calibration.fit(
        classify(train.x)[1], train.labels, *classify(validation.x), validation.labels
    )
    return Member(dataset.name, dataset.modality, dataset.classes, wiring, calibration, prototypes, spread)
