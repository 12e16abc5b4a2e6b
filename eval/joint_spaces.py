"""CIIR, triplets and contrastive towers on the five datasets, at equal training time.

    python eval/joint_spaces.py --data DIR --json eval/results/joint_spaces.json

CIIR trains all but its receivers, which search does not use. Each baseline gets as many steps as fit in that
time, so run nothing else.
"""

import argparse
import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ciir
from ciir.evaluation import retrieval
from ciir.evaluation.figures import means
from ciir.results import MEAN, Row, write_rows

PAIRS = 15_000  # as many as the largest train split has samples
# Chosen in short trials on validation data.
SHARED = {"max_epochs": 10**6, "channels": (32, 48, 64)}
TRIPLETS = ciir.JointSettings(batch_size=10, per_label=1, margin=0.3, learning_rate=0.001).replace(SHARED)
CONTRASTIVE = ciir.JointSettings().replace(SHARED)


def contrastive(datasets: Sequence[ciir.Dataset], settings: ciir.JointSettings, **options: Any) -> Any:
    """On samples that are matched at random within a class."""
    rng, labels = np.random.default_rng(0), np.arange(PAIRS) % len(datasets[0].classes)
    samples = {}
    for dataset in datasets:
        rows = np.empty(PAIRS, int)
        for k in np.unique(labels):
            own = np.resize(np.flatnonzero(dataset.train.labels == k), np.sum(labels == k))
            rows[labels == k] = rng.permutation(own)
        samples[dataset.name] = dataset.train.x[rows]
    modalities = {dataset.name: {"modality": dataset.modality} for dataset in datasets}
    return ciir.fit_contrastive(samples, settings, options=modalities, **options)


def within(seconds: float, fit: Callable[..., Any], settings: ciir.JointSettings) -> tuple[Any, float]:
    """A space with as many steps as a short trial says will fit, and the time that it took."""
    times: list[float] = []
    fit(settings.replace({"steps": 150}), callback=lambda *_: times.append(time.monotonic()))
    steps, started = 25 * round(seconds / np.median(np.diff(times))), time.monotonic()
    return fit(settings.replace({"steps": steps})), time.monotonic() - started


def measured(name: str, space: Any, datasets: Sequence[ciir.Dataset], seconds: float) -> Iterator[Row]:
    rows = list(retrieval.across_datasets(space, datasets))
    for dataset in datasets:
        rows += retrieval.hard_triplets({"": space}, dataset)
        rows += retrieval.probe(space, dataset)
    yield from (dataclasses.replace(row, condition=name) for row in (*means(rows), *rows))
    yield Row("time", "seconds of training", MEAN, MEAN, name, seconds, 1, None, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="the public sets' folder")
    parser.add_argument("--json", type=Path, help="a file to write the figures to")
    parser.add_argument("--tuning", action="store_true", help="report on validation data")
    options = parser.parse_args()
    ciir.configure()
    corpus = ciir.public_corpus(options.data)
    datasets = (corpus.for_tuning() if options.tuning else corpus).connected
    started = time.monotonic()
    recipe = ciir.get_recipe("aligned").replace({"receiver.steps": 0})
    space = ciir.attach(ciir.fit(corpus.base, recipe), corpus.attached[0], recipe)
    seconds = time.monotonic() - started
    rows = list(measured("CIIR", space, datasets, seconds))
    rows += measured(
        "untrained towers", ciir.fit_triplets(datasets, TRIPLETS.replace({"steps": 0})), datasets, 0
    )
    for name, fit, settings in (
        ("triplets", ciir.fit_triplets, TRIPLETS),
        ("contrastive", contrastive, CONTRASTIVE),
    ):
        space, took = within(seconds, partial(fit, datasets), settings)
        rows += measured(name, space, datasets, took)
    print(
        pd.DataFrame(rows).query("source == @MEAN").pivot(index="metric", columns="condition", values="value")
    )
    if options.json:
        write_rows(options.json, rows)


if __name__ == "__main__":
    main()
