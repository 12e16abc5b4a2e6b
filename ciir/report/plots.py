"""The report's plots."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ciir.results import MEAN, AddressMap, Confusion

matplotlib.rcParams["text.parse_math"] = False  # a class may be called $5
_READABLE = 12  # classes, up to which a matrix has room for its numbers
_MARKERS = "osD^v<>PX*"


def confusion(matrix: Confusion) -> Figure:
    figure = Figure(figsize=(4.4, 4.4))
    axes = figure.add_axes((0.2, 0.18, 0.76, 0.74), title=matrix.title)
    shares = 100 * matrix.counts / np.maximum(matrix.counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(range(len(shares)), fontsize=7, labels=map(str, range(len(shares))))
    axes.set_yticks(range(len(shares)), fontsize=7, labels=[(name or "")[:16] for name in matrix.classes])
    axes.set_xlabel(f"judged address (% of the row; n = {matrix.counts.sum():,})")
    for row, column in np.argwhere((shares >= 0.5) & (len(shares) <= _READABLE)):
        colour = "white" if shares[row, column] > 50 else "black"
        axes.text(column, row, f"{shares[row, column]:.0f}", ha="center", va="center", size=7, color=colour)
    return figure


def address_map(points: AddressMap) -> Figure:
    """The first two principal components of the address centres, which keep true distances along them."""
    z, addresses = (
        np.concatenate(list(part.values())) for part in (points.representations, points.addresses)
    )
    centres = np.stack([z[addresses == k].mean(axis=0) for k in np.unique(addresses)])
    plane = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2][:2].T
    figure = Figure(figsize=(12, 5.5))
    by_address, by_dataset = figure.subplots(1, 2, gridspec_kw={"left": 0.04, "right": 0.99, "wspace": 0.1})
    for index, (name, representations) in enumerate(points.representations.items()):
        x, y = (representations @ plane).T
        style = {"marker": _MARKERS[index % len(_MARKERS)], "s": 8, "alpha": 0.6, "linewidths": 0}
        by_address.scatter(x, y, c=[f"C{k}" for k in points.addresses[name]], **style)
        by_dataset.scatter(x, y, color=f"C{index}", **style)
    for k, (x, y) in zip(np.unique(addresses), centres @ plane, strict=True):
        by_address.text(x, y, str(k), size=14, weight="bold", ha="center", va="center")
    by_address.set_title("Coloured by address")
    by_dataset.set_title("Coloured by dataset")
    names = list(points.representations)
    marks = [Line2D([], [], color=f"C{index}", marker="o", ls="") for index in range(len(names))]
    by_dataset.legend(marks, [f" {name}" for name in names])  # a leading underscore would hide one
    return figure


def loss_curves(losses: Mapping[str, np.ndarray]) -> Figure:
    """A panel for each kind of stage. Curves are means over 25 steps."""
    kinds = sorted({name.split(".")[0] for name, curve in losses.items() if len(curve)})
    height = max(1, math.ceil(len(kinds) / 4))
    figure = Figure(figsize=(12, 2.7 * height))
    figure.subplots_adjust(
        left=0.05, right=0.99, top=1 - 0.12 / height, bottom=0.12 / height, hspace=0.35, wspace=0.25
    )
    for index, kind in enumerate(kinds, start=1):
        axes = figure.add_subplot(height, 4, index, title=kind)
        for name, curve in sorted(losses.items()):
            if name.split(".")[0] == kind and (window := min(25, len(curve))):
                smooth = curve[: len(curve) // window * window].reshape(-1, window).mean(axis=1)
                axes.plot(window * np.arange(1, len(smooth) + 1), smooth, label=f" {name.split('.')[-1]}")
        axes.legend(fontsize=7)
    return figure


def accuracy_against_diversity(rows: Sequence[Any]) -> Figure:
    """The mean over all pairs, and each pair faintly."""
    figure = Figure(figsize=(7, 4.5))
    axes = figure.add_subplot(xlabel="diversity retention (%)", ylabel="end-to-end accuracy (%)")
    for pair in dict.fromkeys((row.source, row.target) for row in rows):
        own = [row for row in rows if (row.source, row.target) == pair]
        variety, accuracy = ([r for r in own if r.metric == m] for m in ("diversity retention", "end-to-end"))
        x, y = [row.value for row in variety], [row.value for row in accuracy]
        if pair[0] != MEAN:
            axes.plot(x, y, color="0.8", linewidth=0.7, zorder=1)
            continue
        axes.plot(x, y, "o-", label="mean over pairs")
        axes.axhline(accuracy[0].ceiling, linestyle=":", label="routing accuracy")
        for row, point in zip(accuracy, zip(x, y, strict=True), strict=True):
            axes.annotate(row.condition.split()[-1], point, (3, 6), textcoords="offset points")
        axes.legend()
    return figure
