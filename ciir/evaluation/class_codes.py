"""More classes than addresses: the codes themselves, and how well receivers spell them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jaxtyping import Array

from ciir import codes, metrics
from ciir.data.dataset import Dataset
from ciir.evaluation.figures import Figure, percent, rows
from ciir.evaluation.subject import Subject
from ciir.nn.batched import Batched
from ciir.results import Finding, Grid, Row
from ciir.space.member import Member

DRAWS_PER_CLASS = 10
EXPANDED_SAMPLES = 2000  # at most


def code_properties(coded: Dataset, addresses: int) -> Iterator[Row]:
    """Floors are those of the dumbest code, which gives every class one word."""
    count, groups = len(coded.classes), coded.superclasses
    for kind, code in codes.codes_for(count, groups, addresses).items():
        dumb = np.zeros_like(code)
        recovery, dumb_recovery = (100 * codes.round_trip_recovery(c) for c in (code, dumb))
        figures = {
            "round-trip recovery": Figure(recovery, count, dumb_recovery, 100),
            "collisions": Figure(codes.collisions(code), count, codes.collisions(dumb), 0),
        }
        if kind == "hierarchical":
            prefix = codes.arithmetic_code(max(groups) + 1, addresses).shape[1]
            consistency, floor = (100 * codes.prefix_consistency(c, groups, prefix) for c in (code, dumb))
            figures["prefix consistency"] = Figure(consistency, count, floor, 100)
        yield from rows("codes", coded.name, "", kind, figures)


def spelling(subject: Subject, coded: Dataset, bank: Member, seed: int) -> Iterator[Row]:
    """The bank's representations through one receiver. With prototypes, it rests on one output an address."""
    prototypes_seen = subject.read(bank.prototypes)
    for kind, code in codes.codes_for(len(coded.classes), coded.superclasses, len(bank.prototypes)).items():
        figures = _spelled(subject, prototypes_seen[code], code)
        yield from rows("spelling", coded.name, subject.name, f"{kind}, prototypes", figures)
        words = code.repeat(DRAWS_PER_CLASS, axis=0)
        seen = subject.read(bank.draw(words.ravel(), seed)).reshape(words.shape)
        yield from rows(
            "spelling", coded.name, subject.name, f"{kind}, sampled", _spelled(subject, seen, words)
        )


def expansion(subjects: Sequence[Subject], coded: Dataset, encoder: Any, addresses: int) -> Iterator[Finding]:
    """The encoder is told the class, so the diversity within a class says whether it uses the image."""
    test = coded.test.first_per_class(EXPANDED_SAMPLES // len(coded.classes))
    words = codes.arithmetic_code(len(coded.classes), addresses)[test.labels]
    z = Batched(_expanded, encoder)(test.x, test.labels)
    class_and_position = (test.labels[:, None] * words.shape[1] + np.arange(words.shape[1])).ravel()
    shown = np.argsort(test.labels, kind="stable")[:: max(1, len(test) // 10) + 1]
    pictures, results = {coded.name: coded.modality.display(test.x[shown].repeat(words.shape[1], axis=0))}, []
    for subject in subjects:
        outputs = subject.member.realize(z.reshape(-1, z.shape[-1]))
        verdict = subject.judge(outputs)
        figures = _spelled(subject, verdict.address.reshape(words.shape), words)
        figures["variation with the image"] = subject.diversity(outputs, verdict, class_and_position)[
            "diversity retention"
        ]
        results.append(figures)
        yield from rows("expansion", coded.name, subject.name, "", figures)
        pictures[subject.name] = subject.display(
            np.concatenate(outputs.reshape(*words.shape, *outputs.shape[1:])[shown])
        )
    yield from rows(
        "expansion", coded.name, "", "best receiver", max(results, key=lambda figures: figures["ARA"])
    )
    yield Grid("expansion", "Each image, and the addresses of its code", pictures)


def _spelled(subject: Subject, seen: np.ndarray, words: np.ndarray) -> dict[str, Figure]:
    commonest_word = metrics.majority_share(np.unique(words, axis=0, return_inverse=True)[1].ravel())
    whole = percent((seen == words).all(axis=1), commonest_word, subject.judge_accuracy ** words.shape[1])
    return {"ARA": subject.realization(seen.ravel(), words.ravel()), "CRA": whole}


def _expanded(encoder: Any, x: Array, labels: Array) -> Array:
    return encoder(x, labels)
