"""Checks on the arrays that users pass as samples."""

from pathlib import Path
from typing import Any

import numpy as np

from ciir.errors import CiirError

ValueRange = tuple[float, float] | None
NARROWEST = 5  # pixels; a narrower axis is most likely the channels of one sample
MAX_BYTES = 4 * 2**30  # of one dataset's samples


def by_position(samples: Any) -> Any:
    """pandas would index rows by their labels, and iterate over a table's column names."""
    return samples.to_numpy() if hasattr(samples, "to_numpy") else samples


def of_mixed_sizes(samples: Any) -> bool:
    """Whether it is a list of pictures that make no one array."""
    shapes = {getattr(each, "shape", ()) for each in samples} if isinstance(samples, list | tuple) else set()
    return len(shapes) > 1 and min(map(len, shapes)) > 1


def as_numbers(samples: Any) -> np.ndarray:
    try:
        x = np.asarray(samples)
    except ValueError as error:
        raise CiirError("Samples must all have one shape.") from error
    if x.dtype.kind not in "uifb":
        raise CiirError(f"Samples must be numbers or file paths, not {x.dtype}.")
    return x


def as_grids(samples: Any, value_range: ValueRange = None) -> np.ndarray:
    """`samples` as `[N, H, W, C]`, uint8 or float32 in [0, 1]. What could be misread is refused."""
    given = as_numbers(samples)
    x = given[..., None] if given.ndim == 3 else given
    if x.ndim != 4 or x.shape[-1] not in (1, 3) or min(x.shape[1:3]) < NARROWEST:
        raise wrong_shape(given, "H, W, 1 or 3")
    return _in_unit_range(x, value_range) if x.size else x.astype(np.uint8)


def wrong_shape(x: np.ndarray, wanted: str) -> CiirError:
    order = " and channels last" * ("," in wanted)
    return CiirError(
        f"Samples must have the shape [N, {wanted}], with a batch axis first{order}, not {list(x.shape)}."
    )


def check_finite(x: np.ndarray) -> None:
    if not (finite := np.isfinite(x)).all():
        raise CiirError(f"Sample {np.argmin(finite.reshape(len(x), -1).all(axis=1))} holds NaN or infinity.")


def check_memory(what: str, size: int) -> None:
    if size > MAX_BYTES:
        raise CiirError(
            f"{what} would take {size / 2**30:.1f} GB, and the limit is {MAX_BYTES // 2**30} GB. "
            "Use fewer samples, or a smaller size."
        )


def read_npy(path: Path) -> np.ndarray:
    try:
        x = np.lib.format.open_memmap(path, "r")  # maps and never unpickles
    except (OSError, ValueError, EOFError) as error:
        raise CiirError(f"Cannot read {path} as an array of numbers: {error}") from error
    check_memory(str(path), x.nbytes)
    return np.array(x)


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
    check_finite(x)
    least, most, rounding = float(x.min()), float(x.max()), 1e-4 * (high - low)
    if least < low - rounding or most > high + rounding:
        raise CiirError(
            f"Samples range from {least:g} to {most:g}, outside [{low:g}, {high:g}]. "
            "Give their range, such as value_range=(0, 255) or --value-range 0,255."
        )
    x = x.astype(np.float32, copy=False)
    return x if value_range is None else (x - np.float32(low)) / np.float32(high - low)
