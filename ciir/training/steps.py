"""The compiled programs of the training loop."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, PRNGKeyArray

from ciir.training.batches import Batch, Source

Loss = Callable[[Any, Batch, Any, PRNGKeyArray], Array]

# By default XLA also hands sums to its matrix library, which is slower at them than XLA's own loops.
_CPU_OPTIONS = {
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_DOT,LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"
}


class Structure(NamedTuple):
    """What a model's list of weights needs to become the model again."""

    graph: nnx.GraphDef[Any]
    tree: Any

    def assemble(self, weights: list[Any]) -> Any:
        return nnx.merge(self.graph, jax.tree.unflatten(self.tree, weights))


class Programs:
    """Drawing batches, updating on them and scoring, over every visible device.

    Stages of one shape share compilations within an instance. A new instance traces every loss again,
    so a function that was edited in a live process is never served from an old trace.
    """

    def __init__(self) -> None:
        mesh = Mesh(np.array(jax.devices()), ("batch",), axis_types=(AxisType.Auto,))
        self.replicated = NamedSharding(mesh, PartitionSpec())
        by_sample = NamedSharding(mesh, PartitionSpec(None, "batch"))
        self.draw = jax.jit(functools.partial(_draw, by_sample), static_argnums=(0,))
        self.update = jax.jit(
            functools.partial(_update),
            static_argnums=(0, 1),
            out_shardings=self.replicated,
            compiler_options=_CPU_OPTIONS if jax.default_backend() == "cpu" else None,
        )
        self.score = jax.jit(functools.partial(_score), static_argnums=(0, 1), out_shardings=self.replicated)

    def place(self, tree: Any) -> Any:
        # Across hosts a Python float is compared with its float32 copy, and found to differ.
        return jax.device_put(
            jax.tree.map(lambda x: np.float32(x) if isinstance(x, float) else x, tree), self.replicated
        )


def fresh_moments(weights: list[Any]) -> Any:
    """Adam's state before the first step, made without running a program for every shape."""
    shapes = jax.eval_shape(_optimizer(0.0, 0.0).init, weights)
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)


def _optimizer(learning_rate: Any, weight_decay: Any) -> optax.GradientTransformation:
    return optax.adamw(learning_rate, b2=0.99, weight_decay=weight_decay)


def _draw(
    sharding: NamedSharding, size: int, source: Source, key: PRNGKeyArray, steps: Array
) -> tuple[Batch, PRNGKeyArray]:
    """The batches and loss keys of many steps at once. A step's key comes from its number alone."""

    def for_step(step: Array) -> tuple[Batch, PRNGKeyArray]:
        batch_key, loss_key = jax.random.split(jax.random.fold_in(key, step))
        return source.draw(batch_key, size), loss_key

    batches, keys = jax.vmap(for_step)(steps)
    return jax.lax.with_sharding_constraint(batches, sharding), keys


def _update(
    loss: Loss,
    structure: Structure,
    state: tuple[list[Array], Any],
    given: Any,
    drawn: tuple[Batch, PRNGKeyArray],
    learning_rates: Array,
    weight_decay: Array,
) -> tuple[tuple[list[Array], Any], Array, Array]:
    """The weights and moments after a step on each batch, the losses, and whether the weights are finite."""

    def step(state: tuple[list[Array], Any], inputs: Any) -> tuple[tuple[list[Array], Any], Array]:
        (weights, moments), ((batch, key), learning_rate) = state, inputs
        value, gradients = jax.value_and_grad(lambda w: loss(structure.assemble(w), batch, given, key))(
            weights
        )
        updates, moments = _optimizer(learning_rate, weight_decay).update(gradients, moments, weights)
        return (optax.apply_updates(weights, updates), moments), value

    state, losses = jax.lax.scan(step, state, (drawn, learning_rates))
    return state, losses, jnp.isfinite(sum(jnp.sum(weight) for weight in state[0]))


def _score(score: Loss, structure: Structure, weights: list[Array], given: Any, drawn: Any) -> Array:
    model = structure.assemble(weights)
    return jnp.mean(jax.lax.map(lambda inputs: score(model, inputs[0], given, inputs[1]), drawn))
