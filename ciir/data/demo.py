"""The demo's datasets: scikit-learn's handwritten digits, and four that are generated."""

import dataclasses
from collections.abc import Callable

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from sklearn.datasets import load_digits

from ciir.data.arrays import to_uint8
from ciir.data.audio import Audio
from ciir.data.dataset import Corpus, Dataset
from ciir.data.modality import Modality

SIDE = 16
CANVAS = 4 * SIDE  # drawn large and shrunk, for smooth edges
DIGITS = tuple("0123456789")
TONES = Audio(mels=24, frames=12, window=256, hop=128, floor_db=40.0, normalize=True)
# Each shape is a list of strokes through points of the square [-1, 1]².
SHAPES: dict[str, list[list[tuple[float, float]]]] = {
    "arrow": [[(0, 1), (0, -1)], [(-0.8, -0.1), (0, -1), (0.8, -0.1)]],
    "bars": [[(-1, -0.6), (1, -0.6)], [(-1, 0.6), (1, 0.6)]],
    "corner": [[(-0.8, -1), (-0.8, 0.9), (1, 0.9)]],
    "cross": [[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]],
    "diamond": [[(0, -1), (1, 0), (0, 1), (-1, 0), (0, -1)]],
    "plus": [[(0, -1), (0, 1)], [(-1, 0), (1, 0)]],
    "square": [[(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]],
    "tee": [[(-1, -0.9), (1, -0.9)], [(0, -0.9), (0, 1)]],
    "triangle": [[(0, -1), (1, 0.9), (-1, 0.9), (0, -1)]],
    "zigzag": [[(-1, 1), (-0.6, -1), (0.6, 1), (1, -1)]],
}
Draw = Callable[[int, np.random.Generator], np.ndarray]


def demo_corpus() -> Corpus:
    base = (
        _handwritten_digits(),
        _generated("shapes", _shape, tuple(SHAPES), 150),
        _generated("dial_tones", _dial_tone, DIGITS, 150, TONES),
    )
    printed = _generated("printed_digits", _printed_digit, DIGITS, 200)
    stripes = _generated("stripes", _stripes, tuple(f"angle {k // 5}, pitch {k % 5}" for k in range(100)), 20)
    stripes = dataclasses.replace(stripes, superclasses=tuple(k // 5 for k in range(100)))
    return Corpus("demo", base, (printed,), stripes)


def _handwritten_digits() -> Dataset:
    digits = load_digits()
    x = [_resized(PIL.Image.fromarray(to_uint8(image / 16))) for image in digits.images]
    return Dataset.from_arrays(np.stack(x), digits.target, name="digits")


def _generated(
    name: str, draw: Draw, classes: tuple[str, ...], per_class: int, modality: Modality | None = None
) -> Dataset:
    rng = np.random.default_rng(list(name.encode()))
    labels = np.repeat(np.arange(len(classes)), per_class)
    x = np.stack([draw(k, rng) for k in labels.tolist()])
    return Dataset.from_arrays(x, [classes[k] for k in labels], name=name, modality=modality)


def _shape(k: int, rng: np.random.Generator) -> np.ndarray:
    picture = PIL.Image.new("L", (CANVAS, CANVAS))
    transform = (np.diag(rng.uniform(0.25, 0.36, 2)) + rng.normal(0, 0.025, (2, 2))) * CANVAS
    centre, width = CANVAS * rng.uniform(0.44, 0.56, 2), int(rng.integers(5, 10))
    for stroke in list(SHAPES.values())[k]:
        points = np.array(stroke) @ transform + centre
        PIL.ImageDraw.Draw(picture).line(points.ravel().tolist(), 255, width, joint="curve")
    return _resized(picture)


def _dial_tone(k: int, rng: np.random.Generator) -> np.ndarray:
    row, column = divmod(k - 1, 3) if k else (3, 1)
    hertz = np.array([(697, 770, 852, 941)[row], (1209, 1336, 1477)[column]]) * rng.uniform(0.99, 1.01)
    time = np.arange(rng.integers(500, 1600)) / TONES.sample_rate
    wave = rng.uniform(0.4, 1, 2) @ np.sin(2 * np.pi * hertz[:, None] * time)
    return TONES.spectrogram(wave + rng.normal(0, rng.uniform(0.01, 0.15), len(time)))


def _printed_digit(k: int, rng: np.random.Generator) -> np.ndarray:
    paper, ink = tuple(rng.integers(150, 256, 3).tolist()), tuple(rng.integers(0, 110, 3).tolist())
    picture = PIL.Image.new("RGB", (CANVAS, CANVAS), paper)
    font = PIL.ImageFont.load_default(int(rng.integers(52, 66)))
    x, y = CANVAS * rng.uniform(0.45, 0.55, 2)
    weight = int(rng.integers(1, 4))
    PIL.ImageDraw.Draw(picture).text((x, y), str(k), ink, font, anchor="mm", stroke_width=weight)
    return _resized(picture.rotate(rng.uniform(-12, 12), fillcolor=paper))


def _stripes(k: int, rng: np.random.Generator) -> np.ndarray:
    angle, pitch = np.pi * (k // 5) / 20, 0.5 + 0.4 * (k % 5)
    rows, columns = np.mgrid[:SIDE, :SIDE]
    phase = pitch * (rows * np.cos(angle) + columns * np.sin(angle)) + rng.uniform(0, 2 * np.pi)
    return to_uint8(0.5 + rng.uniform(0.2, 0.5) * np.sin(phase))


def _resized(picture: PIL.Image.Image) -> np.ndarray:
    return np.asarray(picture.resize((SIDE, SIDE), PIL.Image.Resampling.BICUBIC))
