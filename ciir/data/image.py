"""The image modality."""

from __future__ import annotations

import dataclasses
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
import PIL.Image
import PIL.ImageOps
from jaxtyping import Array

from ciir import losses, metrics
from ciir.data import ink
from ciir.data.arrays import ValueRange, as_grids, of_mixed_sizes, to_uint8, to_unit, wrong_shape
from ciir.data.augment import Augmentation
from ciir.errors import CiirError

GENTLE = Augmentation(rotation=0.15, zoom=0.1, shift_x=0.07, shift_y=0.07)
DEFAULT_SIDE, MIN_SIDE, MAX_SIDE = 32, 12, 128  # of a working size
MAX_PIXELS = 64_000_000  # of a file


def clip_to_unit(outputs: Array) -> Array:
    return jnp.clip(outputs, 0, 1)


def encode_png(grid: np.ndarray) -> bytes:
    """A PNG file of one `[H, W, C]` grid."""
    file = io.BytesIO()
    as_picture(grid).save(file, "PNG")
    return file.getvalue()


@dataclass(frozen=True)
class Image:
    """Pictures, stretched to one working size, grey (1 channel) or colour (3)."""

    height: int
    width: int
    channels: int = 1
    augmentation: Augmentation = GENTLE
    ink: bool = False  # strokes are made light on dark, scaled and centred, as MNIST's are
    white: int = 65535  # in 16-bit files, of which X-rays and the like use only a part
    keeps_level: bool = True  # whether classifiers are told a sample's brightness and contrast
    value_range: ValueRange = None  # of the arrays that it was made from, which array files then have too

    kind: ClassVar[str] = "image"
    suffixes: ClassVar[tuple[str, ...]] = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif")
    similarity_name: ClassVar[str] = "SSIM"
    error = staticmethod(losses.pixel_error)
    similarity = staticmethod(metrics.ssim)
    finish = staticmethod(clip_to_unit)

    @classmethod
    def sized(cls, height: float, width: float, channels: int, longest: int) -> Image:
        """With that aspect, and that `longest` side."""
        height, width = (
            max(MIN_SIDE, round(side * longest / max(height, width))) for side in (height, width)
        )
        return cls(height, width, channels)

    @classmethod
    def suiting(cls, paths: Sequence[Path], size: int | None) -> Image:
        """With the files' median aspect, their colour if any has some, and the bits that they use."""
        sides, colour, brightest = [], False, 0
        for path in paths:
            with _opened(path) as file:
                upright = file.format != "JPEG" or file.getexif().get(0x0112, 1) < 5
                sides.append(file.size[::-1] if upright else file.size)
                if file.mode.startswith("I"):
                    brightest = max(brightest, int(np.asarray(file).max()))
                elif not colour and file.mode not in ("1", "L", "LA", "F"):
                    file.thumbnail((64, 64))
                    colour = np.ptp(np.asarray(file.convert("RGB")), axis=-1).max() > 8  # above JPEG's noise
        height, width = np.median(sides, axis=0).tolist()
        image = cls.sized(height, width, 3 if colour else 1, size or min(DEFAULT_SIDE, max(height, width)))
        return dataclasses.replace(image, white=2 ** (brightest.bit_length() or 16) - 1)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.height, self.width, self.channels

    def read(self, path: Path) -> np.ndarray:
        with _opened(path) as file:
            file.draft(None, (16 * max(self.shape),) * 2)  # decodes a large JPEG several times sooner
            picture = _opaque_8_bit(PIL.ImageOps.exif_transpose(file), self.white)
        return self._fitted(picture)

    def prepare(self, samples: Any, value_range: ValueRange = None) -> np.ndarray:
        if of_mixed_sizes(samples):
            return np.concatenate([to_unit(self.prepare([each], value_range)) for each in samples])
        x = as_grids(samples, value_range)
        if self.channels == 3 and len(x) == 3 and np.ndim(samples) == 3:
            raise wrong_shape(np.asarray(samples), "H, W, 3")  # three grey pictures, or one's three channels?
        if x.shape[1:] != self.shape:
            return np.array([self._fitted(as_picture(each)) for each in x], np.uint8).reshape(-1, *self.shape)
        if self.ink and (odd := np.flatnonzero(~ink.is_normal(x))).size:
            x = to_unit(x).copy()
            x[odd] = to_unit(np.array([self._fitted(as_picture(each)) for each in x[odd]]))
        return x

    def present(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def display(self, samples: np.ndarray) -> np.ndarray:
        return samples

    def files(self, output: np.ndarray) -> dict[str, bytes]:
        return {".png": encode_png(output)}

    def _fitted(self, picture: PIL.Image.Image) -> np.ndarray:
        size = self.width, self.height
        if self.ink:
            picture = ink.normalized(picture.convert("L"), size)
        picture = picture.convert("L" if self.channels == 1 else "RGB")
        return np.asarray(picture.resize(size, PIL.Image.Resampling.LANCZOS, reducing_gap=8)).reshape(
            self.shape
        )


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise ValueError(f"it has more than the limit of {MAX_PIXELS:,} pixels")
            yield file
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise CiirError(f"Cannot read {path} as an image: {error}. Save it anew, or remove it.") from error


def as_picture(grid: np.ndarray) -> PIL.Image.Image:
    return PIL.Image.fromarray(to_uint8(grid[..., 0] if grid.shape[-1] == 1 else grid))


def _opaque_8_bit(picture: PIL.Image.Image, white: int) -> PIL.Image.Image:
    if picture.mode.startswith("I"):  # Pillow's own conversion clips 16 bits at 255
        levels = np.asarray(picture)
        if np.mean(levels > white) > 0.01:
            raise ValueError(f"its values reach {levels.max()}, and the dataset's files reached only {white}")
        return PIL.Image.fromarray(to_uint8(np.clip(levels / white, 0, 1)))
    if picture.mode == "F":
        raise ValueError("its floating-point pixels have no fixed range, so it needs 8 or 16 bits")
    if not picture.has_transparency_data:
        return picture
    picture = picture.convert("RGBA")
    # Strokes on a transparent ground are laid on the shade that they stand out from.
    grey, alpha = np.asarray(picture.convert("LA")).reshape(-1, 2).T.astype(np.float32)
    ground = "black" if grey @ alpha > 127 * alpha.sum() else "white"
    return PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, ground), picture)
