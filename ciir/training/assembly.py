"""The stages in order: fitting a base, and attaching a dataset to a frozen space."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from ciir.data.dataset import Dataset
from ciir.errors import CiirError
from ciir.metrics import class_deviations, class_means
from ciir.nn.batched import Batched
from ciir.nn.networks import select
from ciir.recipes import Recipe, get_recipe
from ciir.space.address_space import AddressSpace
from ciir.space.alignment import Alignment
from ciir.space.calibration import Calibration
from ciir.space.member import Member
from ciir.space.wiring import Adapted, Aligned, Native, Wiring
from ciir.training.adapters import train_read_adapter, train_write_adapter
from ciir.training.attached_latent import train_attached_pair
from ciir.training.classifier import classifier_job
from ciir.training.copies import with_copies
from ciir.training.loop import Trainer
from ciir.training.private import train_private_decoder
from ciir.training.receiver import receiver_job
from ciir.training.shared_receiver import shared_receiver_job
from ciir.training.unified import unified_job


class Base(NamedTuple):
    space: AddressSpace
    private_decoders: dict[str, Any]  # needed for training and for one table, so not part of the space


def fit(datasets: Sequence[Dataset], recipe: str | Recipe = "aligned", seed: int = 0) -> AddressSpace:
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

    def train_generators() -> Any:
        enlarged = [with_copies(trainer, dataset, recipe) for dataset in datasets]
        decoders = trainer.side_by_side(partial(train_private_decoder, trainer, d, recipe) for d in enlarged)
        encoder = trainer.train(unified_job(trainer, enlarged, decoders, recipe))
        tasks = (partial(_receiving_side, trainer, d, encoder, recipe, "unified") for d in enlarged)
        return decoders, trainer.side_by_side(tasks)

    def train_routers() -> Any:
        jobs = (classifier_job(trainer, "router", d, d.train, recipe.router) for d in datasets)
        return trainer.side_by_side(partial(trainer.train, job) for job in jobs)

    (decoders, sides), routers = trainer.side_by_side([train_generators, train_routers])
    space = AddressSpace(map(_member, datasets, routers, sides), recipe.name)
    return Base(space, dict(zip(space.datasets, decoders, strict=True)))


def attach_dataset(trainer: Trainer, space: AddressSpace, dataset: Dataset, recipe: Recipe) -> AddressSpace:
    _check_joinable(dataset, space.datasets, space.addresses)
    dataset = dataclasses.replace(dataset, train=dataset.train.first_per_class(recipe.attached_per_index))
    # The space, not the recipe, decides how a newcomer must write.
    wiring = space.bank.wiring
    style = wiring.alignment.to_style.shape[-1] if isinstance(wiring, Aligned) else 0
    recipe = recipe.replace({"alignment.style": style})

    def train_router() -> Any:
        return trainer.train(
            classifier_job(trainer, "attached_router", dataset, dataset.train, recipe.attached_router)
        )

    def train_generators() -> Any:
        enlarged = with_copies(trainer, dataset, recipe)
        pair = train_attached_pair(trainer, enlarged, space.dim, recipe)
        if style:
            return _receiving_side(
                trainer, enlarged, pair["encoder"], recipe, f"attached_latent.{dataset.name}"
            )
        return _adapted_side(trainer, dataset, pair, space.bank, recipe)

    member = _member(dataset, *trainer.side_by_side([train_router, train_generators]))
    return AddressSpace([*space.members, member], space.recipe)


class _Side(NamedTuple):
    """A member but for its router, which is trained alongside."""

    wiring: Wiring
    prototypes: np.ndarray
    spread: np.ndarray


def _receiving_side(trainer: Trainer, dataset: Dataset, encoder: Any, recipe: Recipe, after: str) -> _Side:
    train, addresses = dataset.train, len(dataset.classes)
    z = encode(encoder, train.x, train.labels)
    if not recipe.alignment.style:
        receiver = trainer.train(receiver_job(trainer, dataset, z, recipe))
        prototypes, spread = (
            measure(z, train.labels, addresses) for measure in (class_means, class_deviations)
        )
        return _Side(Native(None, encoder, receiver), prototypes, spread)
    alignment = Alignment.fit(dataset.name, z, train.x, train.labels, addresses, recipe.alignment)
    z = Batched(_as_received, alignment)(z, train.labels)
    critic = _train_critic(trainer, dataset, recipe) if recipe.receiver.perceptual_weight else None
    job = shared_receiver_job(trainer, dataset, z, recipe, after, alignment.style, critic)
    receiver = trainer.train(job)
    return _Side(Aligned(None, encoder, receiver, alignment), alignment.prototypes(), alignment.spread())


def _adapted_side(trainer: Trainer, dataset: Dataset, pair: Any, bank: Member, recipe: Recipe) -> _Side:
    noise = np.full_like(bank.spread, recipe.write_adapter.noise * np.sqrt(np.mean(bank.spread**2)))
    critic = _train_critic(trainer, dataset, recipe)
    latents = encode(pair["encoder"], dataset.train.x, dataset.train.labels)
    write = train_write_adapter(
        trainer, dataset, latents, bank.prototypes, noise, pair["decoder"], critic, recipe
    )
    read = train_read_adapter(trainer, dataset, latents, recipe)
    return _Side(
        Adapted(None, pair["encoder"], pair["decoder"], read, write, bank.prototypes), bank.prototypes, noise
    )


def _train_critic(trainer: Trainer, dataset: Dataset, recipe: Recipe) -> Any:
    return trainer.train(classifier_job(trainer, "critic", dataset, dataset.train, recipe.critic))


def _check_joinable(dataset: Dataset, names: Sequence[str], addresses: int) -> None:
    if dataset.name.casefold() in (name.casefold() for name in names):
        raise CiirError(
            f"The space already has a dataset named {dataset.name!r}. Give this one another name."
        )
    if len(dataset.classes) != addresses:
        raise CiirError(
            f"{dataset.name} has {len(dataset.classes)} classes, and the space has {addresses} addresses."
        )


def encode(encoder: Any, x: np.ndarray, addresses: np.ndarray) -> np.ndarray:
    """An address encoder's own output for each sample, at its address."""
    return Batched(_selected, encoder)(x, addresses)


def _selected(encoder: Any, x: Array, addresses: Array) -> Array:
    return select(encoder(x)[0], addresses)


def _as_received(alignment: Alignment, latents: Array, addresses: Array) -> Array:
    return alignment.readable(alignment.write(latents, addresses, belief=jnp.ones(len(latents))))


def _member(dataset: Dataset, router: Any, side: _Side) -> Member:
    wiring, train, validation = side.wiring._replace(router=router), dataset.train, dataset.validation
    classify = Batched(type(wiring).classify, wiring)
    (_, train_features), (logits, features) = classify(train.x), classify(validation.x)
    calibration = Calibration.fit(train_features, train.labels, logits, features, validation.labels)
    return Member(
        dataset.name, dataset.modality, dataset.classes, wiring, calibration, side.prototypes, side.spread
    )
