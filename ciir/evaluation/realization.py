"""Each dataset through its own label-free receiver."""

from collections.abc import Iterator

import numpy as np

from ciir import metrics
from ciir.evaluation.figures import percent, rows
from ciir.evaluation.subject import Subject
from ciir.results import Confusion, Finding
from ciir.space.address_space import AddressSpace


def real_data(subject: Subject) -> Iterator[Finding]:
    """What the judge and the router make of real test samples."""
    labels, routing = subject.labels, subject.member.route(subject.x)
    for metric, seen in (("judge accuracy", subject.real.address), ("routing accuracy", routing[0])):
        figure = percent(seen == labels, metrics.majority_share(labels), 1)
        yield from rows("real_data", subject.name, subject.name, "", {metric: figure})


def realization(subject: Subject, space: AddressSpace) -> Iterator[Finding]:
    name, member, labels = subject.name, subject.member, subject.labels
    outputs = member.realize(subject.written)
    verdict = subject.judge(outputs)
    figures = {
        "ARA": subject.realization(verdict.address, labels),
        **subject.diversity(outputs, verdict, labels),
        **subject.fidelity(outputs),
        **subject.realism(outputs, verdict),
    }
    yield from rows("realization", name, name, "input-dependent", figures)

    routed = subject.read(member.send(subject.x)[-1])
    yield from rows("realization", name, name, "routed", {"ARA": subject.realization(routed, labels)})

    prototypes, addresses = member.realize(space.bank.prototypes), np.unique(labels)
    figure = subject.realization(subject.judge(prototypes).address[addresses], addresses)
    yield from rows("realization", name, name, "bank prototypes", {"ARA": figure})

    shown = subject.shown
    pictures = {
        "input": subject.x[shown],
        "output": outputs[shown],
        "bank prototype": prototypes[labels[shown]],
    }
    yield subject.grid("realization", pictures)
    counts = metrics.confusion_counts(verdict.address, labels, space.addresses)
    yield Confusion(f"{name}, own receiver", member.classes, counts)


def sampling(subject: Subject, seed: int) -> Iterator[Finding]:
    """New outputs, drawn from each address with no input."""
    labels = subject.labels[:2000]
    outputs = subject.member.realize(subject.member.draw(labels, seed))
    verdict = subject.judge(outputs)
    figures = {
        "ARA": subject.realization(verdict.address, labels),
        **subject.diversity(outputs, verdict, labels),
        **subject.realism(outputs, verdict),
    }
    yield from rows("sampling", subject.name, subject.name, "", figures)
    shown = subject.member.realize(subject.member.draw(subject.labels[subject.shown], seed))
    yield subject.grid("sampling", {"sample": shown})
