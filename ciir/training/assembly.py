"""The stages in order: fitting a base, and attaching a dataset to a frozen space."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from ciir.data.dataset import Dataset
from ciir.errors import CiirError
from ciir.recipes import Recipe, get_recipe
from ciir.space.address_space import AddressSpace
from ciir.space.wiring import Aligned
from ciir.training.attached_latent import train_attached_pair
from ciir.training.classifier import classifier_job
from ciir.training.copies import with_copies
from ciir.training.loop import Trainer
from ciir.training.members import adapted_side, calibrated_member, receiving_side
from ciir.training.private import train_private_decoder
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
        tasks = (partial(receiving_side, trainer, d, encoder, recipe, "unified") for d in enlarged)
        return decoders, trainer.side_by_side(tasks)

    def train_routers() -> Any:
        jobs = (classifier_job(trainer, "router", d, d.train, recipe.router) for d in datasets)
        return trainer.side_by_side(partial(trainer.train, job) for job in jobs)

    (decoders, sides), routers = trainer.side_by_side([train_generators, train_routers])
    space = AddressSpace(map(calibrated_member, datasets, routers, sides), recipe.name)
    return Base(space, dict(zip(space.datasets, decoders, strict=True)))


def attach_dataset(trainer: Trainer, space: AddressSpace, dataset: Dataset, recipe: Recipe) -> AddressSpace:
    _check_joinable(dataset, space.datasets, space.addresses)
    dataset = dataset.limited_to(recipe.attached_per_index)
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
            return receiving_side(
                trainer, enlarged, pair["encoder"], recipe, f"attached_latent.{dataset.name}"
            )
        return adapted_side(trainer, dataset, pair, space.bank, recipe)

    member = calibrated_member(dataset, *trainer.side_by_side([train_router, train_generators]))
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
