"""Whether a receiver follows the representation that it is given, and nothing else."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ciir.evaluation.figures import percent, rows
from ciir.evaluation.subject import Subject
from ciir.results import Row


def substitution(subject: Subject, seed: int) -> Iterator[Row]:
    rng, labels, z = np.random.default_rng(seed), subject.labels, subject.written
    donors = _of_another_class(labels, rng)
    other = labels[donors]
    own_reading = subject.read(z)

    def report(condition: str, seen: np.ndarray, substituted: bool) -> Iterator[Row]:
        figures = {"ARA": subject.realization(seen, other if substituted else labels)}
        if substituted:
            # A receiver that ignores its representation and knows the input would retain every address.
            figures["original retained"] = percent(seen == labels, 1, 0)
        return rows("substitution", subject.name, subject.name, condition, figures)

    yield from report("unsubstituted", own_reading, False)
    yield from report("another sample", own_reading[donors], True)
    yield from report(
        "same input, another address", subject.read(subject.member.write(subject.x, other)), True
    )
    one_output = subject.read(np.zeros_like(z[:1]))
    yield from (replace(row, n=1) for row in report("zero vector", one_output.repeat(len(z)), False))
    yield from report("random vector", subject.read(random_like(z, rng)), False)


def random_like(z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gaussian vectors of the length that `z`'s have on average."""
    return rng.standard_normal(z.shape, np.float32) * np.sqrt(np.mean(z**2))


def _of_another_class(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    donors = rng.permutation(len(labels))
    while (same := np.flatnonzero(labels[donors] == labels)).size:
        donors[same] = rng.integers(len(labels), size=len(same))
    return donors
