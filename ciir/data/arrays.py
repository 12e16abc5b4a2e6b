"""Checks on the arrays that users pass as images or spectrograms."""

from typing import Any

import numpy as np

from ciir.errors import CiirError

ValueRange = tuple[float, float] | None


def as_grids(
    samples: Any, shape: tuple[int, ...] | None = None, value_range: ValueRange = None
) -> np.ndarray:
    """`samples` as `[N, H, W, C]`, uint8 or float32 in [0, 1]. What could be misread is refused."""
    try:
        x = np.asarray(samples)
    except ValueError as error:
        raise CiirError("Samples must all have one shape.") from error
    if x.dtype.kind not in "uifb":
        raise CiirError(f"Samples must be numbers, not {x.dtype}. File paths need a modality to read them.")
    if shape is not None and x.shape == (0,):
        return np.zeros((0, *shape), np.uint8)
    given = x.shape
    x = x[..., None] if x.ndim == 3 else x
    fits = x.ndim == 4 and (x.shape[-1] in (1, 3) if shape is None else x.shape[1:] == shape)
    if not fits:
        wanted = "H, W, 1 or 3" if shape is None else ", ".join(map(str, shape))
        raise CiirError(
            f"Samples must have the shape [N, {wanted}], with a batch axis first and channels last, "
            f"not {list(given)}."
        )
    return _in_unit_range(x, value_range) if x.size else x.astype(np.uint8)


def to_uint8(x: np.ndarray) -> np.ndarray:
    return x if x.dtype == np.uint8 else np.rint(x * 255).astype(np.uint8)


def to_unit(x: np.ndarray) -> np.ndarray:
    return x.astype(np.float32) / 255 if x.dtype == np.uint8 else x


def _in_unit_range(x: np.ndarray, value_range: ValueRange) -> np.ndarray:
    if x.dtype == np.uint8 and value_range is None:
        return x
    low, high = value_range or (0, 1)
    if not low < high:
        raise CiirError(f"value_range must be (low, high) with low below high, not {value_range}.")
    least, most = float(x.min()), float(x.max())
    if not np.isfinite([least, most]).all():
        row = np.argmin(np.isfinite(x).reshape(len(x), -1).all(axis=1))
        raise CiirError(f"Sample {row} holds NaN or infinity.")
    rounding = 1e-4 * (high - low)
    if least < low - rounding or most > high + rounding:
        raise CiirError(
            f"Samples range from {least:g} to {most:g}, outside [{low:g}, {high:g}]. "
            "Give their range, such as value_range=(0, 255)."
        )
    x = x.astype(np.float32, copy=False)
    return x if value_range is None else (x - np.float32(low)) / np.float32(high - low)
