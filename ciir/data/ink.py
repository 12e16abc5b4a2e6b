"""Handwriting as MNIST has it: light on dark, in a box of 5/7 of the side, with its mass in the middle."""

import numpy as np
import PIL.Image
import PIL.ImageFilter

from ciir.data.arrays import to_uint8, to_unit

BOX = 20 / 28
STROKE = 0.11  # the least width of a stroke, as a share of the box
FAINTEST = 0.08  # contrast, below which a picture is blank paper
_WORKING_BOX = 80  # pixels, at which strokes are thickened


def is_normal(x: np.ndarray) -> np.ndarray:
    """Which of the grids `[N, H, W, C]` are in that form already."""
    mass = to_unit(x).mean(axis=-1)
    centred, extents = [], []
    for axis in (1, 2):
        profile, inked = mass.sum(axis=axis), mass.max(axis=axis) > 0.2
        side = profile.shape[1]
        offset = profile @ (np.arange(side) - side / 2)
        centred.append(np.abs(offset) <= side / 20 * profile.sum(axis=1))
        extents.append(1 - (inked.argmax(axis=1) + inked[:, ::-1].argmax(axis=1)) / side)
    return np.all(centred, axis=0) & (np.abs(np.max(extents, axis=0) - BOX) < 0.12)


def normalized(picture: PIL.Image.Image, size: tuple[int, int]) -> PIL.Image.Image:
    """A grey picture of strokes of either shade, anywhere on plain paper.

    Any other picture stays as it is, because in this form it would pass for a familiar one.
    """
    canvas = PIL.Image.new("L", size)
    picture.thumbnail((640, 640))
    grey = to_unit(np.asarray(picture))
    strokes = grey - np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    strokes *= 1 if strokes.max() > -strokes.min() else -1
    if strokes.max() < FAINTEST:
        return canvas
    strokes /= strokes.max()
    paper, ink = np.mean(np.abs(strokes) < 0.25), np.mean(strokes > 0.5)
    if paper < 0.5 or paper + ink < 0.9:
        return picture
    strokes = np.maximum(strokes, 0)
    if picture.size == size:
        if is_normal(grey[None, ..., None])[0]:
            return picture
        if is_normal(strokes[None, ..., None])[0]:
            return PIL.Image.fromarray(to_uint8(strokes))

    # The lowest quarter is the paper's grain and shadows.
    picture = PIL.Image.fromarray(to_uint8(np.clip((strokes - 0.25) / 0.6, 0, 1)))
    picture = picture.crop(picture.point(lambda level: level > 50).getbbox())
    picture = _scaled(_thickened(_scaled(picture, _WORKING_BOX)), BOX * min(size))
    mass = np.asarray(picture, float)
    centre = (np.average(np.arange(mass.shape[1 - axis]), weights=mass.sum(axis) + 1e-9) for axis in (0, 1))
    left, top = (round(side / 2 - middle) for side, middle in zip(size, centre, strict=True))
    canvas.paste(picture, (left, top))
    return canvas


def _scaled(picture: PIL.Image.Image, longest: float) -> PIL.Image.Image:
    """At full contrast, which shrinking takes from a thin stroke."""
    width, height = (max(1, round(side * longest / max(picture.size))) for side in picture.size)
    levels = np.asarray(picture.resize((width, height), PIL.Image.Resampling.BICUBIC))
    return PIL.Image.fromarray(to_uint8(levels / max(levels.max(), 1)))


def _thickened(picture: PIL.Image.Image) -> PIL.Image.Image:
    inked = np.pad(np.asarray(picture) > 100, 1)
    outline = 0.8 * sum(np.diff(inked, axis=axis).sum() for axis in (0, 1))  # steps overstate a slant
    margin = round((STROKE * _WORKING_BOX - 2 * inked.sum() / max(outline, 1)) / 2)
    if margin < 1:
        return picture
    return PIL.Image.fromarray(np.pad(np.asarray(picture), margin)).filter(
        PIL.ImageFilter.MaxFilter(2 * margin + 1)
    )
