"""The stages in order: fitting a base, and attaching a dataset to a frozen space."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from ciir.data.classes import ClassMap
from ciir.data.dataset import Dataset
from ciir.data.placing import placed_beside, placed_together
from ciir.errors import CiirError, unknown
from ciir.nn.blueprint import Network
from ciir.recipes import Recipe, get_recipe
from ciir.space.address_space import AddressSpace
from ciir.space.member import Member
from ciir.space.wiring import Aligned
from ciir.training.attached_latent import train_attached_pair
from ciir.training.classifier import classifier_job
from ciir.training.copies import with_copies
from ciir.training.loop import Callback, Trainer
from ciir.training.members import adapted_side, calibrated_member, receiving_side
from ciir.training.private import train_private_decoder
from ciir.training.unified import unified_job

ByDataset = Mapping[str, Network] | None


class Base(NamedTuple):
    space: AddressSpace
    private_decoders: dict[str, Any]  # needed for training and for one table, so not part of the space


def fit(
    datasets: Sequence[Dataset],
    recipe: str | Recipe = "aligned",
    seed: int = 0,
    *,
    class_maps: Mapping[str, ClassMap] | None = None,
    encoders: ByDataset = None,
    receivers: ByDataset = None,
    callback: Callback | None = None,
) -> AddressSpace:
    """A new space that connects `datasets`, with as many addresses as they need.

    `class_maps`, and your own `encoders` and `receivers`, are given by dataset name.
    """
    datasets = placed_together(datasets, class_maps or {})
    return fit_base(Trainer(seed, callback=callback), datasets, get_recipe(recipe), encoders, receivers).space


def attach(
    space: AddressSpace,
    dataset: Dataset,
    recipe: str | Recipe | None = None,
    seed: int = 0,
    *,
    class_map: ClassMap | None = None,
    encoder: Network | None = None,
    receiver: Network | None = None,
    callback: Callback | None = None,
) -> AddressSpace:
    """A space that also holds `dataset`. Nothing in `space` is trained or changed."""
    dataset = placed_beside(dataset, {member.name: member.classes for member in space.members}, class_map)
    recipe = _with_networks(get_recipe(recipe or space.recipe), encoder, receiver)
    return attach_dataset(Trainer(seed, callback=callback), space, dataset, recipe)


def fit_base(
    trainer: Trainer,
    datasets: Sequence[Dataset],
    recipe: Recipe,
    encoders: ByDataset = None,
    receivers: ByDataset = None,
) -> Base:
    """`datasets` are placed at their addresses.

    The unified encoder takes grids, one of every dataset at each address. A dataset that cannot supply
    those, or that brings its own encoder, is trained as an attached one is.
    """
    encoders, receivers, names = encoders or {}, receivers or {}, [dataset.name for dataset in datasets]
    if strangers := [name for name in (*encoders, *receivers) if name not in names]:
        raise unknown("dataset", strangers[0], names)
    recipes = {name: _with_networks(recipe, encoders.get(name), receivers.get(name)) for name in names}
    shared = [d for d in datasets if len(d.modality.shape) == 3 and all(d.classes) and d.name not in encoders]
    if not recipe.alignment.style and datasets[0] not in shared:
        raise CiirError(
            f"Under the recipe {recipe.name}, the first dataset must be images or sound, with a class at "
            "every address and no encoder of its own. Put another first, or use aligned."
        )
    members, decoders = _unified_members(trainer, shared, recipe, recipes) if shared else ({}, {})
    apart, bank = [d for d in datasets if d not in shared], members.get(names[0])
    tasks = (partial(_own_member, trainer, d, recipes[d.name], "router", bank) for d in apart)
    members |= {member.name: member for member in trainer.side_by_side(tasks)}
    return Base(AddressSpace([members[name] for name in names], recipe.name), decoders)


def attach_dataset(trainer: Trainer, space: AddressSpace, dataset: Dataset, recipe: Recipe) -> AddressSpace:
    """`dataset` is placed at the space's addresses."""
    # The space, not the recipe, decides how a newcomer must write.
    wiring = space.bank.wiring
    style = wiring.alignment.to_style.shape[-1] if isinstance(wiring, Aligned) else 0
    recipe = recipe.replace({"alignment.style": style, "dim": space.dim})
    dataset = dataset.limited_to(recipe.attached_per_index)
    member = _own_member(trainer, dataset, recipe, "attached_router", space.bank)
    return AddressSpace([*space.members, member], space.recipe)


def _unified_members(
    trainer: Trainer, datasets: Sequence[Dataset], recipe: Recipe, recipes: Mapping[str, Recipe]
) -> tuple[dict[str, Member], dict[str, Any]]:
    """The members and their private decoders, by name."""

    def train_generators() -> Any:
        enlarged = [with_copies(trainer, dataset, recipe) for dataset in datasets]
        decoders = trainer.side_by_side(partial(train_private_decoder, trainer, d, recipe) for d in enlarged)
        encoder = trainer.train(unified_job(trainer, enlarged, decoders, recipe))
        tasks = (partial(receiving_side, trainer, d, encoder, recipes[d.name], "unified") for d in enlarged)
        return decoders, trainer.side_by_side(tasks)

    def train_routers() -> Any:
        jobs = (classifier_job(trainer, "router", d, d.train, recipe.router) for d in datasets)
        return trainer.side_by_side(partial(trainer.train, job) for job in jobs)

    (decoders, sides), routers = trainer.side_by_side([train_generators, train_routers])
    members = {member.name: member for member in map(calibrated_member, datasets, routers, sides)}
    return members, dict(zip(members, decoders, strict=True))


def _own_member(trainer: Trainer, dataset: Dataset, recipe: Recipe, router: str, bank: Any) -> Member:
    """With an encoder of its own, and the router of the stage named `router`. Adapters need the `bank`."""

    def train_router() -> Any:
        return trainer.train(classifier_job(trainer, router, dataset, dataset.train, getattr(recipe, router)))

    def train_generators() -> Any:
        enlarged = with_copies(trainer, dataset, recipe)
        pair = train_attached_pair(trainer, enlarged, recipe)
        if recipe.alignment.style:
            return receiving_side(
                trainer, enlarged, pair["encoder"], recipe, f"attached_latent.{dataset.name}"
            )
        return adapted_side(trainer, dataset, pair, bank, recipe)

    return calibrated_member(dataset, *trainer.side_by_side([train_router, train_generators]))


def _with_networks(recipe: Recipe, encoder: Network | None, receiver: Network | None) -> Recipe:
    """With the paper's adapters, the encoder's own decoder serves as the receiver."""
    networks = {
        "attached_latent.network": encoder,
        "attached_latent.decoder": receiver,
        "receiver.network": receiver,
    }
    return recipe.replace({name: network for name, network in networks.items() if network})
