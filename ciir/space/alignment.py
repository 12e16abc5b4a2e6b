"""The aligned recipe's change of coordinates, which gives every dataset the same addresses and style.

A representation is four blocks, in this order:

- the *anchor* of its address, which is fixed and the same in every dataset;
- the *style*: the input's main ways of varying, scaled to a standard normal at each address, so that
  any dataset's style is a likely one for any receiver;
- the *detail*: what else it takes to rebuild the input;
- the *signature* of the dataset that wrote it. A receiver reads the detail only under its own.
"""

from __future__ import annotations

import zlib
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from ciir.errors import CiirError
from ciir.metrics import class_means
from ciir.recipes import AlignmentSettings

ANCHOR, SIGNATURE = 24, 8  # dimensions
ANCHOR_LENGTH = 6.0
RIDGE = 1e-4  # share of the mean variance, added so that a direction without any is not amplified


class Alignment(NamedTuple):
    anchors: Any  # [addresses, ANCHOR]
    centres: Any  # [addresses, dim]: the encoder's mean output
    to_style: Any  # [addresses, dim, style]
    to_detail: Any  # [dim, detail]
    signature: Any  # [SIGNATURE]
    radius: Any  # the longest style that is written
    doubt: (
        Any  # the router's probabilities of the address at which a sample keeps none, and all, of its detail
    )

    @classmethod
    def fit(
        cls,
        name: str,
        latents: np.ndarray,
        x: np.ndarray,
        labels: np.ndarray,
        addresses: int,
        settings: AlignmentSettings,
    ) -> Alignment:
        """In closed form, from the frozen encoder's `latents` of the train samples `x`."""
        dim, style = latents.shape[1], settings.style
        if (detail := dim - ANCHOR - SIGNATURE - style) < 0:
            raise CiirError(
                f"With alignment.style at {style}, dim must be at least {dim - detail}, not {dim}."
            )
        centres = class_means(latents, labels, addresses)
        centred = (latents - centres[labels]).astype(np.float64)
        axes, strengths = _by_variance_explained(centred, x.reshape(len(x), -1))
        main = axes[:, :style]
        to_style = [main @ _whitening(centred[labels == k] @ main) for k in range(addresses)]
        # Weak directions stay short, so that a receiver does not learn its training samples by them.
        to_detail = (axes * np.sqrt(strengths / (strengths[style - 1] or 1)))[:, style : style + detail]
        signature = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(SIGNATURE)
        radius, doubt = settings.radius * np.sqrt(style), (settings.doubt / 2, settings.doubt)
        values = (
            anchors(addresses),
            centres,
            to_style,
            to_detail,
            signature / np.linalg.norm(signature),
            radius,
            doubt,
        )
        return cls(*(np.asarray(value, np.float32) for value in values))

    @property
    def style(self) -> slice:
        return slice(ANCHOR, ANCHOR + self.to_style.shape[-1])

    def prototypes(self) -> np.ndarray:
        """The mean representations: by construction, those with no style and no detail."""
        prototypes = np.zeros(self.centres.shape, np.float32)
        prototypes[:, :ANCHOR], prototypes[:, -SIGNATURE:] = self.anchors, self.signature
        return prototypes

    def spread(self) -> np.ndarray:
        spread = np.zeros(self.centres.shape, np.float32)
        spread[:, self.style] = 1
        return spread

    def write(
        self, latents: Float[Array, "n dim"], addresses: Int[Array, " n"], belief: Float[Array, " n"]
    ) -> Float[Array, "n dim"]:
        """`belief` is the probability that each sample belongs at its address.

        What sets a sample apart at an address where it does not belong is mostly that it looks like another
        class. So its detail fades as the belief falls.
        """
        centred = latents - self.centres[addresses]
        styles = jnp.einsum("nd,kds->nks", centred, self.to_style)
        style = jnp.take_along_axis(styles, addresses[:, None, None], axis=1)[:, 0]
        style /= jnp.maximum(1, jnp.linalg.norm(style, axis=1, keepdims=True) / self.radius)
        none, whole = self.doubt
        kept = jnp.where(belief >= whole, 1, jnp.maximum(belief - none, 0) / (whole - none))[:, None]
        signature = jnp.broadcast_to(self.signature, (len(latents), SIGNATURE))
        return jnp.hstack([self.anchors[addresses], style, kept * (centred @ self.to_detail), signature])

    def readable(self, z: Float[Array, "n dim"]) -> Float[Array, "n dim"]:
        """What this dataset's receiver is shown: no signature, and no detail under another's signature."""
        own = jax.nn.relu(
            1 - 4 * jnp.sum((z[:, -SIGNATURE:] - self.signature[None]) ** 2, axis=1, keepdims=True)
        )
        shared, detail = z[:, : self.style.stop], z[:, self.style.stop : -SIGNATURE]
        return jnp.hstack([shared, own * detail, jnp.zeros((len(z), SIGNATURE))])


def anchors(addresses: int) -> np.ndarray:
    """Orthogonal while there is room, then in random directions. Each depends on its address alone."""
    directions = np.vstack([np.eye(ANCHOR), np.random.default_rng(0).standard_normal((addresses, ANCHOR))])[
        :addresses
    ]
    return ANCHOR_LENGTH * directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _by_variance_explained(centred: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latents' directions, at unit variance, in order of the deviation that they explain in `x`."""
    whitening = _whitening(centred)
    explained = (centred @ whitening / len(x)).astype(np.float32).T @ x.astype(np.float32)
    variances, rotation = np.linalg.eigh((explained @ explained.T).astype(np.float64))
    return whitening @ rotation[:, ::-1], np.sqrt(np.maximum(variances[::-1], 0))


def _whitening(centred: np.ndarray) -> np.ndarray:
    """The symmetric map to unit covariance, which turns the axes least."""
    variances, axes = np.linalg.eigh(centred.T @ centred / max(len(centred), 1))
    return axes / np.sqrt(np.maximum(variances, 0) + RIDGE * variances.mean() + 1e-12) @ axes.T
