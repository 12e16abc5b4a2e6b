"""Stage 2: one encoder for every dataset, trained through the frozen private decoders."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from ciir.data.dataset import Dataset
from ciir.losses import cross_entropy
from ciir.nn.networks import AddressEncoder, select
from ciir.recipes import Recipe
from ciir.training.batches import Batch, Matched, random_below
from ciir.training.job import Job
from ciir.training.loop import Trainer
from ciir.training.reconstruction import Reconstruction

SCORED_SOURCES = 3  # for each decoder, so that the work grows with the datasets and not with their pairs


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Targets:
    """Each dataset's frozen decoder and its modality's measures, and the weights of the loss."""

    decoders: tuple[Any, ...]
    errors: tuple[Reconstruction, ...]
    cross_weight: float
    index_weight: float
    cross_targets: int = field(metadata={"static": True})


def unified_loss(encoder: AddressEncoder, batch: Batch, targets: Targets, key: PRNGKeyArray) -> Array:
    """Own reconstruction, cross reconstruction of an independent sample, and the auxiliary index."""
    z, index_loss = _encode(encoder, batch)
    count, crossings = len(z), targets.cross_targets
    # Rotating all sources by the same random offsets gives every decoder as many, so shapes stay fixed.
    offsets = 1 + (random_below(key, max(count - 1, 1)) + jnp.arange(crossings)) % max(count - 1, 1)
    offsets = jnp.concatenate([jnp.zeros(1, int), offsets])
    loss, address = targets.index_weight * index_loss, batch["address"]
    for target, (x, decoder, error) in enumerate(
        zip(batch["xs"], targets.decoders, targets.errors, strict=True)
    ):
        if crossings:
            own, *cross = _errors(decoder, error, z[(target - offsets) % count], address, x)
            loss += (own + targets.cross_weight * sum(cross) / crossings) / count
        else:
            loss += error(decoder(z[target], address), x) / count
    return loss


def cross_module_similarity(
    encoder: AddressEncoder, batch: Batch, targets: Targets, key: PRNGKeyArray
) -> Array:
    """The mean SSIM of other datasets through each decoder, against that decoder's own sample."""
    z, _ = _encode(encoder, batch)
    scores = []
    for target, x in enumerate(batch["xs"]):
        others = jnp.roll(z, -target, axis=0)[1 : 1 + SCORED_SOURCES]
        outputs = _decode(targets.decoders[target], others, batch["address"])
        similarity = jax.vmap(targets.errors[target].similarity, in_axes=(0, None))
        scores.append(similarity(targets.errors[target].finish(outputs), x).mean())
    return jnp.stack(scores).mean()


def unified_job(
    trainer: Trainer, datasets: Sequence[Dataset], decoders: Sequence[Any], recipe: Recipe
) -> Job:
    stage, modalities = recipe.unified, [dataset.modality for dataset in datasets]
    heights, widths, channels = zip(*(modality.shape for modality in modalities), strict=True)
    shape, addresses = (min(heights), min(widths), max(channels)), len(datasets[0].classes)
    targets = Targets(
        decoders=tuple(decoders),
        errors=tuple(Reconstruction.of(modality, stage) for modality in modalities),
        cross_weight=stage.cross_weight,
        index_weight=stage.index_weight,
        cross_targets=min(stage.cross_targets, len(datasets) - 1),
    )
    return Job(
        name="unified",
        stage=stage,
        model=trainer.build(
            "unified", stage, AddressEncoder, shape=shape, addresses=addresses, dim=recipe.dim
        ),
        loss=unified_loss,
        source=Matched.of([dataset.train for dataset in datasets]),
        given=targets,
        after=[f"private.{dataset.name}" for dataset in datasets],
        score=cross_module_similarity if targets.cross_targets else None,
        validation=Matched.of([dataset.validation for dataset in datasets]),
    )


def _encode(encoder: AddressEncoder, batch: Batch) -> tuple[Float[Array, "datasets n dim"], Array]:
    """Each dataset's selected representations, and the index loss. Datasets of one shape share a pass."""
    xs, index_loss = batch["xs"], jnp.zeros(())
    z: dict[int, Array] = {}
    for shape in dict.fromkeys(x.shape for x in xs):
        group = [index for index, x in enumerate(xs) if x.shape == shape]
        address = jnp.tile(batch["address"], len(group))
        representations, logits = encoder(jnp.concatenate([xs[index] for index in group]))
        z |= dict(zip(group, jnp.split(select(representations, address), len(group)), strict=True))
        index_loss += cross_entropy(logits, address) * len(group) / len(xs)
    return jnp.stack([z[index] for index in range(len(xs))]), index_loss


def _errors(
    decoder: Any, error: Reconstruction, z: Float[Array, "sources n dim"], address: Array, x: Array
) -> Float[Array, " sources"]:
    """Each source's error through a frozen decoder.

    Its gradient is taken at once, while the decoder's activations are still in the processor's cache, and
    comes back through a term of value zero.
    """
    fixed = jax.lax.stop_gradient(z)
    errors, slopes = jax.lax.map(jax.value_and_grad(lambda z: error(decoder(z, address), x)), fixed)
    return errors + jnp.einsum("snd,snd->s", slopes, z - fixed)


def _decode(decoder: Any, z: Float[Array, "sources n dim"], address: Array) -> Float[Array, "sources n ..."]:
    outputs = decoder(z.reshape(-1, z.shape[-1]), jnp.tile(address, len(z)))
    return outputs.reshape(*z.shape[:2], *outputs.shape[1:])
