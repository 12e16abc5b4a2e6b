"""Samples laid out as pictures."""

import base64
import importlib.util
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from ciir.data.image import as_picture, encode_png

CELL, GAP, CAPTION = 48, 2, 130  # pixels
TEXT_CELL = 96


def sheet_png(rows: Mapping[str, Sequence[Any] | np.ndarray]) -> bytes:
    """Each row of samples beside its caption. A sample is a grid, enlarged without smoothing, or a text."""
    cell = TEXT_CELL if any(isinstance(sample, str) for row in rows.values() for sample in row) else CELL
    pitch = cell + GAP
    sheet = PIL.Image.new("RGB", (CAPTION + pitch * max(map(len, rows.values())), pitch * len(rows)), "white")
    pen, large, small = PIL.ImageDraw.Draw(sheet), _font(14), _font(10)
    for row, (caption, samples) in enumerate(rows.items()):
        pen.text(
            (0, row * pitch + cell / 2), textwrap.fill(caption, 16, max_lines=2), "black", large, anchor="lm"
        )
        for column, sample in enumerate(samples):
            corner = CAPTION + column * pitch, row * pitch
            if isinstance(sample, str):
                pen.text(corner, textwrap.fill(sample, 15, max_lines=7), "black", small, spacing=2)
            else:
                sheet.paste(enlarged(sample, cell), corner)
    return encode_png(np.asarray(sheet))


def enlarged(grid: np.ndarray, longest: int) -> PIL.Image.Image:
    height, width = (round(side * longest / max(grid.shape[:2])) for side in grid.shape[:2])
    return as_picture(grid).resize((width, height), PIL.Image.Resampling.NEAREST)


def data_url(content: bytes, kind: str = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _font(size: int) -> PIL.ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has no accents. It is found without the slow import."""
    package: Any = importlib.util.find_spec("matplotlib")
    return PIL.ImageFont.truetype(
        Path(package.origin).with_name("mpl-data") / "fonts/ttf/DejaVuSans.ttf", size
    )
