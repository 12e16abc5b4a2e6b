"""Random changes to a batch, on the device."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Augmentation:
    """The largest change of each kind. The fields are traced, so datasets of one shape share a program."""

    rotation: float = 0.0  # radians
    zoom: float = 0.0  # log of the factor, drawn for each axis
    shear: float = 0.0
    shift_x: float = 0.0  # share of the width
    shift_y: float = 0.0  # share of the height
    gamma: float = 0.0  # bend of the tone curve, at most 1
    invert: float = 0.0  # probability of a negative

    def __call__(
        self, key: PRNGKeyArray, x: Float[Array, "n h w c"], sharp: bool = False
    ) -> Float[Array, "n h w c"]:
        """`sharp` avoids the blur of linear interpolation, which a decoder would learn, and costs more."""
        n, height, width, channels = x.shape
        draws = jax.random.uniform(key, (8, len(x), 1, 1), minval=-1, maxval=1)
        angle, shear = self.rotation * draws[0], self.shear * draws[1]
        down = (jnp.arange(height)[None, :, None] - (height - 1) / 2) * jnp.exp(self.zoom * draws[2])
        right = (jnp.arange(width)[None, None, :] - (width - 1) / 2) * jnp.exp(self.zoom * draws[3])
        rows = jnp.cos(angle) * down + jnp.sin(angle) * right
        columns = jnp.cos(angle) * right + (shear - jnp.sin(angle)) * down
        rows += (height - 1) / 2 + height * self.shift_y * draws[4]
        columns += (width - 1) / 2 + width * self.shift_x * draws[5]
        if sharp:
            x = jnp.clip(jax.image.resize(x, (n, 3 * height, 3 * width, channels), "lanczos3"), 0, 1)
            rows, columns = 3 * rows + 1, 3 * columns + 1
        x = jax.vmap(_interpolate)(x, rows, columns)
        x += self.gamma * draws[6, ..., None] * x * (1 - x)
        return jnp.where((draws[7, ..., None] + 1) / 2 < self.invert, 1 - x, x)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Jitter:
    """The augmentation of flat samples."""

    noise: float = 0.0  # standard deviation
    drop: float = 0.0  # probability that a feature becomes 0

    def __call__(self, key: PRNGKeyArray, x: Float[Array, "n d"], sharp: bool = False) -> Float[Array, "n d"]:
        noise_key, drop_key = jax.random.split(key)
        kept = jax.random.uniform(drop_key, x.shape) >= self.drop
        return kept * x + self.noise * jax.random.normal(noise_key, x.shape)


def _interpolate(
    image: Float[Array, "h w c"], rows: Float[Array, "h w"], columns: Float[Array, "h w"]
) -> Float[Array, "h w c"]:
    def channel(plane: Array) -> Array:
        return jax.scipy.ndimage.map_coordinates(plane, [rows, columns], order=1, mode="nearest")

    return jax.vmap(channel, in_axes=-1, out_axes=-1)(image)
