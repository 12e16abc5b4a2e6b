"""A dataset under evaluation: its test split, its part of the space and its judge."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array

from ciir import metrics
from ciir.data.arrays import to_unit
from ciir.data.dataset import Dataset
from ciir.data.splits import some_rows
from ciir.evaluation.figures import Figure, percent
from ciir.evaluation.judges import Verdict
from ciir.nn.batched import Batched
from ciir.results import Grid
from ciir.space.member import Member

DISTRIBUTION_SAMPLES = 2000  # at most, on each side of a distance between sets
NEAREST_SAMPLES = 200
SHOWN = 24  # samples in a row of pictures, at most


class Subject:
    """Its methods measure outputs that are meant to be samples of this dataset."""

    def __init__(self, dataset: Dataset, member: Member, judge: Batched, drawn_from: np.ndarray):
        """`drawn_from` holds the samples that its receiver learned from, augmented copies included."""
        self.name, self.dataset, self.member, self.judge = dataset.name, dataset, member, judge
        # Shuffled, so that the first rows are a random sample and never a choice of ours.
        test = some_rows(dataset.test, len(dataset.test))
        self.x, self.labels = to_unit(test.x), test.labels
        self.real: Verdict = judge(self.x)
        self.judge_accuracy = metrics.accuracy(self.real.address, self.labels)
        self._drawn_from = drawn_from
        self.class_means = metrics.class_means(
            to_unit(dataset.train.x), dataset.train.labels, len(dataset.classes)
        )
        classes = np.unique(self.labels)[:SHOWN]
        each = 2 if 2 * len(classes) <= SHOWN else 1
        self.shown = np.concatenate([np.flatnonzero(self.labels == k)[:each] for k in classes])

    @cached_property
    def written(self) -> np.ndarray:
        """The test samples' representations at their known addresses."""
        return self.member.write(self.x, self.labels)

    def display(self, samples: np.ndarray) -> np.ndarray | list[str]:
        return self.dataset.modality.display(samples)

    def grid(self, section: str, rows: Mapping[str, np.ndarray]) -> Grid:
        return Grid(section, self.name, {caption: self.display(x) for caption, x in rows.items()})

    def read(self, z: np.ndarray) -> np.ndarray:
        """The address that the judge sees in each representation's output."""
        return self.judge(self.member.realize(z)).address

    def realization(self, seen: np.ndarray, requested: np.ndarray) -> Figure:
        return percent(seen == requested, metrics.majority_share(requested), self.judge_accuracy)

    def diversity(self, outputs: np.ndarray, verdict: Verdict, addresses: np.ndarray) -> dict[str, Figure]:
        """Variance within each address, against the real test samples'.

        Outputs are grouped by the address that made them, so that wrong routing never counts as variety.
        """
        pixels, features = self._real_variances
        shares = {
            "diversity retention": metrics.within_class_variance(outputs, addresses) / pixels,
            "feature diversity": metrics.within_class_variance(verdict.features, addresses) / features,
        }
        return {name: Figure(100 * share, len(outputs), 0, 100) for name, share in shares.items()}

    def fidelity(self, outputs: np.ndarray) -> dict[str, Figure]:
        """Outputs against the test samples that they came from. The floor is the class-mean sample's."""
        similarity, error = self._compared(outputs)
        dumb_similarity, dumb_error = self._class_mean_fidelity
        return {
            self.dataset.modality.similarity_name: Figure(similarity, len(outputs), dumb_similarity, 1),
            "L1": Figure(error, len(outputs), dumb_error, 0),
        }

    def realism(self, outputs: np.ndarray, verdict: Verdict) -> dict[str, Figure]:
        """How near the outputs lie to the test split as a whole, and to any single training sample."""
        n = min(DISTRIBUTION_SAMPLES, len(outputs), len(self.x) // 2)
        # The last test samples, since the first outputs may be reconstructions of the first.
        real, class_means = self.real.features[-n:], self.judge(self.class_means).features
        sets = verdict.features[:n], class_means[self.labels[:n]], self.real.features[:n]
        distance, floor, reference = (metrics.frechet_distance(features, real) for features in sets)
        few = outputs[:NEAREST_SAMPLES]
        return {
            "Fréchet distance (judge features)": Figure(distance, n, floor, reference),
            "distance to nearest training sample": Figure(
                self._nearest(few), len(few), 0, self._real_nearest
            ),
        }

    def _nearest(self, x: np.ndarray) -> float:
        parts = np.array_split(self._drawn_from, 1 + len(self._drawn_from) // 1000)  # to stay in the cache
        return float(np.min([metrics.nearest_distances(x, to_unit(part)) for part in parts], axis=0).mean())

    @cached_property
    def _real_nearest(self) -> float:
        return self._nearest(self.x[:NEAREST_SAMPLES])

    @cached_property
    def _real_variances(self) -> tuple[float, float]:
        pixels, features = (
            metrics.within_class_variance(x, self.labels) for x in (self.x, self.real.features)
        )
        return pixels or np.inf, features or np.inf  # one sample a class has no variety to retain

    @cached_property
    def _class_mean_fidelity(self) -> tuple[float, float]:
        return self._compared(self.class_means[self.labels])

    def _compared(self, outputs: np.ndarray) -> tuple[float, float]:
        similarity, error = Batched(_pairwise, Partial(self.dataset.modality.similarity))(outputs, self.x)
        return float(similarity.mean()), float(error.mean())


def _pairwise(similarity: Callable[[Array, Array], Array], a: Array, b: Array) -> tuple[Array, Array]:
    return similarity(a, b), abs(a - b).reshape(len(a), -1).mean(axis=1)
