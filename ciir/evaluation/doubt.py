"""Whether confidence can be trusted, and which strangers a dataset's router notices."""

from collections.abc import Iterator, Sequence

import numpy as np

from ciir import metrics
from ciir.errors import CiirError
from ciir.evaluation.figures import Figure, percent, rows
from ciir.evaluation.subject import Subject
from ciir.results import Row
from ciir.space.address_space import sampled
from ciir.space.calibration import FAMILIAR_SHARE
from ciir.space.member import Member

STRANGERS = 500  # of each other dataset, at most


def doubt(
    subject: Subject, subjects: Sequence[Subject], absent: Sequence[Member], seed: int
) -> Iterator[Row]:
    """A dataset of the same kind whose data is `absent` is stood in for by its receiver's outputs."""
    member, modality = subject.member, subject.member.modality
    address, confidence, familiar = member.route(subject.x)
    right = address == subject.labels
    error = 100 * metrics.calibration_error(confidence, right)
    figures = {
        "passed as familiar": percent(familiar, 0, FAMILIAR_SHARE),
        "calibration error": Figure(error, len(right), 100 * (1 - right.mean()), 0),
    }
    yield from rows("doubt", subject.name, subject.name, "real", figures)

    def caught(source: str, condition: str, x: np.ndarray) -> Iterator[Row]:
        figure = percent(~member.route(x)[2], 1 - familiar.mean(), 1)
        return rows("doubt", source, subject.name, condition, {"caught as unfamiliar": figure})

    shades = np.linspace(0, 1, 5 if len(modality.shape) == 3 else 1)
    blanks = [""] if modality.kind == "text" else np.multiply.outer(shades, np.ones(modality.shape))
    yield from caught(subject.name, "blank", modality.prepare(blanks))
    strangers = [
        (other.member, "another dataset", other.x[:STRANGERS]) for other in subjects if other is not subject
    ]
    strangers += [
        (
            other,
            "another dataset's outputs",
            sampled(other, np.resize(np.flatnonzero(other.holds), 100), 100, 1, seed),
        )
        for other in absent
        if other.modality.kind == modality.kind
    ]
    for other, condition, x in strangers:
        if other.modality.kind == modality.kind:
            try:
                yield from caught(other.name, condition, modality.prepare(other.modality.present(x)))
            except CiirError:
                continue  # its shape alone gives it away
