"""The image modality."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
import PIL.Image
import PIL.ImageOps
from jaxtyping import Array

from ciir import losses, metrics
from ciir.data.arrays import to_uint8
from ciir.data.augment import Augmentation
from ciir.errors import CiirError

GENTLE = Augmentation(rotation=0.1, zoom=0.08, shift_x=0.05, shift_y=0.05)


def clip_to_unit(outputs: Array) -> Array:
    return jnp.clip(outputs, 0, 1)


def encode_png(grid: np.ndarray) -> bytes:
    """A PNG file of one `[H, W, C]` grid."""
    file = io.BytesIO()
    PIL.Image.fromarray(to_uint8(grid[..., 0] if grid.shape[-1] == 1 else grid)).save(file, "PNG")
    return file.getvalue()


@dataclass(frozen=True)
class Image:
    """Pictures of one working size, grey (1 channel) or colour (3)."""

    height: int
    width: int
    channels: int = 1
    augmentation: Augmentation = GENTLE

    kind: ClassVar[str] = "image"
    suffixes: ClassVar[tuple[str, ...]] = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif")
    error = staticmethod(losses.pixel_error)
    similarity = staticmethod(metrics.ssim)
    finish = staticmethod(clip_to_unit)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.height, self.width, self.channels

    def read(self, path: Path) -> np.ndarray:
        try:
            with PIL.Image.open(path) as file:
                picture = _opaque_8_bit(PIL.ImageOps.exif_transpose(file))
        except (OSError, ValueError, PIL.Image.DecompressionBombError) as error:
            raise CiirError(f"Cannot read {path} as an image: {error}") from error
        picture = picture.convert("L" if self.channels == 1 else "RGB")
        picture = picture.resize((self.width, self.height), PIL.Image.Resampling.LANCZOS)
        return np.asarray(picture).reshape(self.shape)

    def files(self, output: np.ndarray) -> dict[str, bytes]:
        return {".png": encode_png(output)}


def _opaque_8_bit(picture: PIL.Image.Image) -> PIL.Image.Image:
    if picture.mode.startswith("I"):  # Pillow's own conversion clips 16 bits at 255
        return PIL.Image.fromarray(to_uint8(np.clip(np.asarray(picture) / 65535, 0, 1)))
    if picture.mode == "F":
        raise ValueError("its floating-point pixels have no fixed range; save it with 8 or 16 bits")
    picture = picture.convert("RGBA")
    # Strokes on a transparent ground are laid on the shade that they stand out from.
    grey, alpha = np.asarray(picture.convert("LA")).reshape(-1, 2).T.astype(float)
    ground = "black" if grey @ alpha > 127 * alpha.sum() else "white"
    return PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, ground), picture)
