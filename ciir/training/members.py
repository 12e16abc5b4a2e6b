"""From a frozen encoder to a member of the space: its receiving side, and its calibration."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from ciir.data.dataset import Dataset
from ciir.metrics import class_deviations, class_means
from ciir.nn.batched import Batched
from ciir.nn.networks import select
from ciir.recipes import Recipe
from ciir.space.alignment import Alignment
from ciir.space.calibration import Calibration
from ciir.space.member import Member
from ciir.space.wiring import Adapted, Aligned, Native, Wiring
from ciir.training.adapters import train_read_adapter, train_write_adapter
from ciir.training.classifier import classifier_job
from ciir.training.loop import Trainer
from ciir.training.receiver import receiver_job
from ciir.training.shared_receiver import shared_receiver_job


class Side(NamedTuple):
    """A member but for its router, which is trained alongside."""

    wiring: Wiring
    prototypes: np.ndarray
    spread: np.ndarray


def receiving_side(trainer: Trainer, dataset: Dataset, encoder: Any, recipe: Recipe, after: str) -> Side:
    train, addresses = dataset.train, len(dataset.classes)
    z = encode(encoder, train.x, train.labels)
    if not recipe.alignment.style:
        receiver = trainer.train(receiver_job(trainer, dataset, z, recipe, after))
        prototypes, spread = (
            measure(z, train.labels, addresses) for measure in (class_means, class_deviations)
        )
        return Side(Native(None, encoder, receiver), prototypes, spread)
    alignment = Alignment.fit(dataset.name, z, train.x, train.labels, addresses, recipe.alignment)
    z = Batched(_as_received, alignment)(z, train.labels)
    receiver = trainer.train(shared_receiver_job(trainer, dataset, z, recipe, after, alignment.style))
    return Side(Aligned(None, encoder, receiver, alignment), alignment.prototypes(), alignment.spread())


def adapted_side(trainer: Trainer, dataset: Dataset, pair: Any, bank: Member, recipe: Recipe) -> Side:
    noise = np.full_like(bank.spread, recipe.write_adapter.noise * np.sqrt(np.mean(bank.spread**2)))
    critic = trainer.train(classifier_job(trainer, "critic", dataset, dataset.train, recipe.critic))
    latents = encode(pair["encoder"], dataset.train.x, dataset.train.labels)
    write = train_write_adapter(
        trainer, dataset, latents, bank.prototypes, noise, pair["decoder"], critic, recipe
    )
    read = train_read_adapter(trainer, dataset, latents, recipe)
    wiring = Adapted(None, pair["encoder"], pair["decoder"], read, write, bank.prototypes)
    return Side(wiring, bank.prototypes, noise)


def encode(encoder: Any, x: np.ndarray, addresses: np.ndarray) -> np.ndarray:
    """An address encoder's own output for each sample, at its address."""
    return Batched(_selected, encoder)(x, addresses)


def _selected(encoder: Any, x: Array, addresses: Array) -> Array:
    return select(encoder(x)[0], addresses)


def _as_received(alignment: Alignment, latents: Array, addresses: Array) -> Array:
    return alignment.readable(alignment.write(latents, addresses, belief=jnp.ones(len(latents))))


def calibrated_member(dataset: Dataset, router: Any, side: Side) -> Member:
    wiring = side.wiring._replace(router=router)
    calibration = Calibration.fit(Batched(type(wiring).classify, wiring), dataset.train, dataset.validation)
    return Member(
        dataset.name, dataset.modality, dataset.classes, wiring, calibration, side.prototypes, side.spread
    )
