"""Stage 6: an encoder from a sample and its known class to the representations of that class's code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, PRNGKeyArray

from ciir.codes import arithmetic_code
from ciir.data.dataset import Dataset
from ciir.nn.networks import ExpansionEncoder
from ciir.recipes import Recipe
from ciir.space.address_space import AddressSpace
from ciir.space.wiring import Wiring
from ciir.training.batches import Batch, Matched, Rows
from ciir.training.job import Job
from ciir.training.loop import Trainer


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Spelled:
    """Coded samples, each with an independent sample of every base dataset at each address of its code."""

    rows: Rows
    code: Any
    targets: Matched

    def __len__(self) -> int:
        return len(self.rows)

    def draw(self, key: PRNGKeyArray, size: int) -> Batch:
        row_key, target_key = jax.random.split(key)
        batch = self.rows.draw(row_key, size)
        return batch | {"xs": self.targets.at(target_key, self.code[batch["label"]].ravel())}


def expansion_loss(
    encoder: ExpansionEncoder,
    batch: Batch,
    given: Sequence[tuple[Wiring, Callable[..., Array]]],
    key: PRNGKeyArray,
) -> Array:
    z = encoder(batch["x"], batch["label"])
    z = z.reshape(-1, z.shape[-1])
    errors = [error(wiring.realize(z), x) for (wiring, error), x in zip(given, batch["xs"], strict=True)]
    return jnp.stack(errors).mean()


def train_expansion(
    trainer: Trainer, coded: Dataset, base: Sequence[Dataset], space: AddressSpace, recipe: Recipe
) -> ExpansionEncoder:
    stage, code = recipe.expansion, arithmetic_code(len(coded.classes), space.addresses).astype(np.int32)
    sizes = {"shape": coded.modality.shape, "addresses": space.addresses, "dim": space.dim}
    encoder = trainer.build(
        "expansion",
        stage,
        ExpansionEncoder,
        **sizes,
        embedding=stage.embedding,
        labels=len(code),
        positions=code.shape[1],
    )
    rows = Rows({"x": coded.train.x, "label": coded.train.labels})
    source = Spelled(rows, code, Matched.of([dataset.train for dataset in base]))
    # Without their routers, so that a changed router does not train this stage again.
    members = [space.member(dataset.name) for dataset in base]
    given = [(member.wiring._replace(router=None), Partial(member.modality.error)) for member in members]
    after = [f"receiver.{dataset.name}" for dataset in base]
    return trainer.train(Job("expansion", stage, encoder, expansion_loss, source, given, after))
