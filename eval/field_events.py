"""Notes and frames that come in pairs: contrastive towers, beside CIIR with the pairing thrown away.

python eval/field_events.py DIR/field_events --json eval/results/field_events.json
"""

import argparse
import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

import ciir
from ciir import metrics, ranking
from ciir.data.augment import Jitter
from ciir.experiments.runs import mean_over_seeds
from ciir.results import Row, write_rows

SEEDS = 5
FRAME_RANGE = (-0.16, 1.19)
# These, and the features, were chosen by cross-validation within the training rows.
LINEAR = ciir.JointSettings(
    linear=1, dim=12, steps=600, batch_size=256, learning_rate=0.005, weight_decay=3.0, temperature=0.25
)
DEEP = ciir.JointSettings(dim=12, steps=1000, channels=(16, 32), weight_decay=3.0, temperature=0.3)
WORD_DROPOUT, FEATURE_NOISE = 0.2, 0.5


def frame_features(frames: np.ndarray) -> np.ndarray:
    """Which two columns hold the stripe, whether it is dark, and how bright the spots beside it are."""
    frames = (frames - FRAME_RANGE[0]) / (FRAME_RANGE[1] - FRAME_RANGE[0])
    stripes = frames.mean(axis=1).reshape(-1, 6, 2).mean(axis=2)
    level = np.median(stripes, axis=1, keepdims=True)
    dark, contrast = stripes.min(axis=1, keepdims=True) < 0.6 * level, (stripes - level)[:, :5]
    line = np.exp(60 * np.where(dark, -contrast, contrast))
    line /= line.sum(axis=1, keepdims=True)
    stripe = np.pad(np.where(dark, contrast, 0.07) * line, ((0, 0), (0, 1))).repeat(2, axis=1)
    rest = frames - stripe[:, None] - 0.345  # the training frames' ground
    # The spots that tell the kinds apart lie in the stripe's second column, and in the two after it.
    spots, first = gaussian_filter(rest, (0, 0.9, 0.9), mode="constant").max(axis=1), 2 * line.argmax(axis=1)
    near = first[:, None] + np.arange(4)
    beside = [np.take_along_axis(each, near, axis=1) for each in (spots, rest.mean(axis=1))]
    return np.column_stack([line, dark, *beside])


def ceiling(events: pd.DataFrame, with_line: bool) -> float:
    """The mean of 1 ÷ the number of candidates that a note cannot tell from its own frame."""
    kind, line, named = (ranking.rooms(events[name].to_numpy()) for name in ("kind", "line", "line_written"))
    alike = kind[:, :, None] == kind[:, None]
    if with_line:
        alike &= (line[:, :, None] == line[:, None]) | (named[:, :, None] == 0)
    return float(np.mean(1 / alike.sum(axis=2)))


def embeddings(
    events: pd.DataFrame, frames: np.ndarray, seed: int
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each model's name, and its embeddings of every note and every frame."""
    train, notes, features = (
        (events.split == "train").to_numpy(),
        events.text.tolist(),
        frame_features(frames),
    )
    known = events.text[train].tolist()
    text = dataclasses.replace(ciir.Text.suiting(known), augmentation=Jitter(drop=WORD_DROPOUT))
    vector = dataclasses.replace(
        ciir.Vector.suiting(features[train]), augmentation=Jitter(noise=FEATURE_NOISE)
    )
    image = ciir.Image(12, 12, augmentation=ciir.Augmentation(shift_y=0.4))
    pixels = (frames - FRAME_RANGE[0]) / (FRAME_RANGE[1] - FRAME_RANGE[0])
    for name, x, modality, settings in (
        ("contrastive, linear on 14 frame features", features, vector, LINEAR),
        ("contrastive, deep on pixels", pixels, image, DEEP),
    ):
        options = {"notes": {"modality": text}, "frames": {"modality": modality}}
        space = ciir.fit_contrastive({"notes": known, "frames": x[train]}, settings, seed, options=options)
        yield name, space.embed(notes, "notes"), space.embed(x, "frames")

    datasets = [
        ciir.Dataset.from_arrays(x, events.kind, name=name, splits=events.split, seed=seed + index)
        for index, (name, x) in enumerate({"notes": notes, "frames": features}.items())
    ]
    space = ciir.fit(datasets, seed=seed)
    yield "CIIR on the kinds, unpaired", space.embed(notes, "notes"), space.embed(features, "frames")


def measured(events: pd.DataFrame, frames: np.ndarray, seed: int) -> Iterator[Row]:
    train, labels = (events.split == "train").to_numpy(), pd.factorize(events.kind)[0]
    test, count, commonest = ~train, int(np.sum(~train)), metrics.majority_share(labels[~train])
    for model, notes, pictures in embeddings(events, frames, seed):
        found, best = (
            ranking.matching(notes[test], pictures[test]),
            ceiling(events[test], "CIIR" not in model),
        )
        yield Row("field events", "matching", "notes", "frames", model, found, count, 1 / ranking.ROOM, best)
        for side, each in {"note": notes, "frame": pictures, "joint": notes + pictures}.items():
            right = metrics.accuracy(
                ranking.class_mean_probe(each[train], labels[train], each[test]), labels[test]
            )
            yield Row("field events", f"probe: {side}", "", "", model, right, count, commonest, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds notes.csv and frames.npy")
    parser.add_argument("--json", type=Path, help="a file to write the figures to")
    options = parser.parse_args()
    ciir.configure()
    events, frames = pd.read_csv(options.folder / "notes.csv"), np.load(options.folder / "frames.npy")
    rows = mean_over_seeds([list(measured(events, frames, seed)) for seed in range(SEEDS)])
    print(pd.DataFrame(rows)[["condition", "metric", "value", "spread", "floor", "ceiling", "n"]].to_string())
    if options.json:
        write_rows(options.json, rows)


if __name__ == "__main__":
    main()
