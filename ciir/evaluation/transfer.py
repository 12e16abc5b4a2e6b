"""Unlabelled samples of one dataset, realized in another."""

from collections.abc import Iterator

import numpy as np

from ciir import metrics
from ciir.evaluation.figures import Figure, not_measured, percent, rows
from ciir.evaluation.subject import Subject
from ciir.evaluation.substitution import random_like
from ciir.nn.batched import Batched
from ciir.results import Confusion, Finding, Grid, Row
from ciir.space.address_space import AddressSpace, transferred
from ciir.space.member import Member
from ciir.space.wiring import Adapted

DIVERSITIES = (0.0, 0.25, 0.5, 0.75, 1.0)
SWEEP_SAMPLES = 256  # for each pair and each diversity
INTERVENTION_SAMPLES = 2000


def transfer(source: Subject, target: Subject, space: AddressSpace, seed: int) -> Iterator[Finding]:
    names, (x, labels) = (source.name, target.name), _in_common(source, target)
    address, _, _, outputs, _ = transferred(source.member, target.member, x, 1, seed)
    verdict = target.judge(outputs)
    seen, dumb = verdict.address, metrics.majority_share(labels)
    routing = metrics.accuracy(address, labels)
    end_to_end = percent(seen == labels, dumb, routing)
    balanced = (metrics.balanced_accuracy(predicted, labels) for predicted in (seen, address))
    chance = 100 / len(np.unique(labels))
    figures = {
        "end-to-end": end_to_end,
        "end-to-end, balanced": Figure(100 * next(balanced), len(labels), chance, 100 * next(balanced)),
        "transfer retention": _retention(end_to_end),
        **target.diversity(outputs, verdict, address),
        **target.realism(outputs, verdict),
    }
    yield from rows("transfer", *names, "label-free", figures)
    yield _pictures(source, target.member, seed)
    if space.bank.name in names:
        counts = metrics.confusion_counts(seen, labels, space.addresses)
        yield Confusion(" → ".join(names), source.member.classes, counts)


def without_data(subject: Subject, other: Member, seed: int) -> Iterator[Finding]:
    """Transfers with a dataset whose test split and judge are not at hand."""
    for names in ((subject.name, other.name), (other.name, subject.name)):
        yield not_measured("transfer", "end-to-end", *names, "label-free")
    yield _pictures(subject, other, seed)


def diversity_sweep(source: Subject, target: Subject, seed: int) -> Iterator[Row]:
    names, (x, labels) = (source.name, target.name), (a[:SWEEP_SAMPLES] for a in _in_common(source, target))
    for diversity in DIVERSITIES:
        address, _, _, outputs, _ = transferred(source.member, target.member, x, diversity, seed)
        verdict = target.judge(outputs)
        bounds = metrics.majority_share(labels), metrics.accuracy(address, labels)
        figures = {
            "end-to-end": percent(verdict.address == labels, *bounds),
            "diversity retention": target.diversity(outputs, verdict, address)["diversity retention"],
        }
        yield from rows("diversity", *names, f"diversity {diversity:g}", figures)


def interventions(source: Subject, target: Subject, space: AddressSpace, seed: int) -> Iterator[Row]:
    """The target's side alone: known addresses pick the bank's prototypes, which are then tampered with."""
    rng, labels = np.random.default_rng(seed), source.labels[:INTERVENTION_SAMPLES]
    addresses = np.unique(labels)
    permuted = np.roll(addresses, 1)[np.searchsorted(addresses, labels)]

    def prototypes(addresses: np.ndarray) -> np.ndarray:
        if target.member.carries_style:
            return space.bank.prototypes[addresses]
        return target.member.draw(addresses, seed)  # a write adapter is always given its noise

    z = prototypes(labels)
    conditions = {
        "correct prototype": (z, labels),
        "permuted prototype": (prototypes(permuted), permuted),
        "zero vector": (np.zeros_like(z), labels),
        "random vector": (random_like(z, rng), labels),
    }
    for condition, (z, requested) in conditions.items():
        # Repeats of one representation are no further evidence.
        figures = {"ARA": target.realization(target.read(z), requested)._replace(n=len(np.unique(z, axis=0)))}
        yield from rows("interventions", source.name, target.name, condition, figures)


def attached_side(attached: Subject, bank: Subject, seed: int) -> Iterator[Row]:
    """The two figures of the paper's that need the attached dataset's labels."""
    member, labels = attached.member, attached.labels
    outputs = member.realize(member.draw(labels, seed))
    figures = {metric: figure for metric, figure in attached.fidelity(outputs).items() if metric != "L1"}
    yield from rows("interventions", bank.name, attached.name, "against a real sample of the class", figures)

    # The true label selects the latent, and so leaks the answer into what reads it.
    address = labels
    if isinstance(member.wiring, Adapted):
        address = Batched(Adapted.read, member.wiring)(attached.x, labels).argmax(axis=-1)
    seen = bank.read(member.write(attached.x, address))
    figure = percent(seen == labels, metrics.majority_share(labels), metrics.accuracy(address, labels))
    yield from rows(
        "interventions", attached.name, bank.name, "true label given: upper bound", {"end-to-end": figure}
    )


def _in_common(source: Subject, target: Subject) -> tuple[np.ndarray, np.ndarray]:
    """The source's test samples whose class the target has, and their labels."""
    held = target.member.holds[source.labels]
    return (source.x, source.labels) if held.all() else (source.x[held], source.labels[held])


def _pictures(source: Subject, target: Member, seed: int) -> Grid:
    x = source.x[source.shown]
    outputs = target.modality.display(transferred(source.member, target, x, 1, seed).outputs)
    return Grid(
        "transfer", f"{source.name} → {target.name}", {source.name: source.display(x), target.name: outputs}
    )


def _retention(end_to_end: Figure) -> Figure:
    routing = end_to_end.ceiling or np.inf
    return Figure(100 * end_to_end.value / routing, end_to_end.n, 100 * end_to_end.floor / routing, 100)
