"""How well a space's embeddings serve search. It may be an address space or a joint space."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ciir import metrics, ranking
from ciir.data.arrays import to_unit
from ciir.data.dataset import Dataset
from ciir.data.splits import some_rows
from ciir.evaluation.figures import Figure, percent, rows
from ciir.results import Row
from ciir.space.base import Space

SAMPLES = 1000  # of a test split, at most


def across_datasets(space: Space[Any], datasets: Sequence[Dataset]) -> Iterator[Row]:
    """Every dataset queries every other. A query whose class the other lacks is left out."""
    tests = {dataset.name: some_rows(dataset.test, SAMPLES) for dataset in datasets}
    embedded = {name: space.member(name).embed(test.x) for name, test in tests.items()}
    for source, target in itertools.permutations(tests, 2):
        relevant = tests[source].labels[:, None] == tests[target].labels
        if (answerable := relevant.any(axis=1)).any():
            scored = ranking.scores(embedded[source][answerable], embedded[target], space.euclidean)
            at_random = np.random.default_rng(0).random(scored.shape)
            figures = {}
            for metric, measure in (("precision@1", ranking.precision_at_1), ("mAP@R", ranking.map_at_r)):
                value, floor = (100 * measure(each, relevant[answerable]) for each in (scored, at_random))
                figures[metric] = Figure(value, len(scored), floor, 100)
            yield from rows("retrieval", source, target, "", figures)


def hard_triplets(spaces: Mapping[str, Space[Any]], dataset: Dataset) -> Iterator[Row]:
    """The same triplets under each of `spaces`, whose keys become the conditions."""
    test = some_rows(dataset.test, SAMPLES)
    reference = to_unit(test.x).reshape(len(test), -1)
    triplets = ranking.hard_triplets(reference, test.labels, np.random.default_rng(0))
    for condition, space in spaces.items() if len(triplets) else ():
        embeddings = space.member(dataset.name).embed(test.x)
        figures = {
            f"triplet accuracy, {distance}": Figure(
                100 * ranking.triplet_accuracy(embeddings, triplets, distance), len(triplets), 50, 100
            )
            for distance in ranking.DISTANCES
        }
        yield from rows("triplets", dataset.name, dataset.name, condition, figures)


def probe(space: Space[Any], dataset: Dataset) -> Iterator[Row]:
    embed, train, test = space.member(dataset.name).embed, dataset.train, dataset.test
    hits = ranking.class_mean_probe(embed(train.x), train.labels, embed(test.x)) == test.labels
    figure = percent(hits, metrics.majority_share(test.labels), 1)
    yield from rows("probe", dataset.name, dataset.name, "", {"accuracy": figure})


def matching(space: Space[Any], pairs: Mapping[str, np.ndarray]) -> Iterator[Row]:
    """`pairs` holds prepared samples that belong together row by row."""
    embedded = {name: space.member(name).embed(x) for name, x in pairs.items()}
    for source, target in itertools.permutations(pairs, 2):
        rooms, size = ranking.rooms(embedded[source]).shape[:2]
        figure = Figure(
            100 * ranking.matching(embedded[source], embedded[target]), rooms * size, 100 / size, 100
        )
        yield from rows("matching", source, target, "", {"partner found": figure})
