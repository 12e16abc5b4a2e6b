"""Samples laid out as pictures."""

from collections.abc import Mapping

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from ciir.data.arrays import to_uint8
from ciir.data.image import encode_png

CELL, GAP, CAPTION = 48, 2, 130  # pixels


def sheet_png(rows: Mapping[str, np.ndarray]) -> bytes:
    """Each row of grids `[N, H, W, C]` beside its caption, enlarged without smoothing."""
    pitch = CELL + GAP
    picture = PIL.Image.new(
        "RGB", (CAPTION + pitch * max(map(len, rows.values())), pitch * len(rows)), "white"
    )
    pen, font = PIL.ImageDraw.Draw(picture), PIL.ImageFont.load_default(14)
    for row, (caption, samples) in enumerate(rows.items()):
        pen.text((0, row * pitch + CELL / 2), caption, "black", font, anchor="lm")
        for column, sample in enumerate(to_uint8(samples)):
            cell = PIL.Image.fromarray(np.broadcast_to(sample, (*sample.shape[:2], 3)))
            picture.paste(
                cell.resize((CELL, CELL), PIL.Image.Resampling.NEAREST),
                (CAPTION + column * pitch, row * pitch),
            )
    return encode_png(np.asarray(picture))
