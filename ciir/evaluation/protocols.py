"""Which protocols run on which datasets, and the means over them."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ciir import runtime
from ciir.data.dataset import Corpus, Dataset
from ciir.evaluation import baselines, class_codes, doubt, realization, retrieval, substitution, transfer
from ciir.evaluation.figures import means
from ciir.evaluation.paper import beside_paper
from ciir.evaluation.subject import Subject
from ciir.nn.batched import Batched
from ciir.progress import progress_bar
from ciir.results import AddressMap, Finding, Row
from ciir.space.address_space import AddressSpace

MAPPED_SAMPLES = 300  # of each dataset
Plan = list[tuple[list[Iterable[Finding]], bool]]  # groups of protocols, and whether their rows are averaged


@dataclass(frozen=True)
class Extras:
    """What a run has besides its space. Tables that need a missing one are left out."""

    private_decoders: Mapping[str, Any] = field(default_factory=dict)
    fixed_vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    expansion: Any = None
    drawn_from: Mapping[str, np.ndarray] = field(default_factory=dict)  # where that is not the train split


def evaluate(
    space: AddressSpace, corpus: Corpus, judges: Mapping[str, Batched], extras: Extras, seed: int
) -> list[Finding]:
    """Every table's rows and exhibits, on the test splits. The corpus may lack some datasets."""
    subjects = [
        Subject(d, space.member(d.name), judges[d.name], extras.drawn_from.get(d.name, d.train.x))
        for d in corpus.connected
    ]
    base, attached = subjects[: len(corpus.base)], subjects[len(corpus.base) :]
    pairs = [(a, b) for a, b in itertools.permutations(subjects, 2) if b.member.holds[a.labels].any()]
    absent = [member for member in space.members if member.name not in judges]
    # Macro means cover the base.
    plan: Plan = [
        ([realization.real_data(subject) for subject in subjects], False),
        ([realization.realization(subject, space) for subject in base], len(base) > 1),
        ([realization.realization(s, space) for s in attached if s.member.carries_style], False),
        ([substitution.substitution(subject, seed) for subject in base], len(base) > 1),
        ([transfer.transfer(*pair, space, seed) for pair in pairs], True),
        ([transfer.without_data(subject, other, seed) for subject in subjects for other in absent], False),
        ([transfer.diversity_sweep(*pair, seed) for pair in pairs], True),
        ([realization.sampling(subject, seed) for subject in subjects], len(subjects) > 1),
        ([doubt.doubt(subject, subjects, absent, seed) for subject in subjects], len(subjects) > 1),
        ([retrieval.across_datasets(space, corpus.connected)], True),
    ]
    if corpus.coded:
        plan += _the_papers_own(space, base, attached, corpus.coded, extras, seed)
    with progress_bar("evaluation", sum(len(group) for group, _ in plan)) as advance:
        findings = [finding for group, averaged in plan for finding in _run(group, averaged, advance)]
    findings += [*_worst_retention(findings), _address_map(subjects)]
    if corpus.name != "public":
        return findings
    return [beside_paper(finding) if isinstance(finding, Row) else finding for finding in findings]


def _the_papers_own(
    space: AddressSpace,
    base: list[Subject],
    attached: list[Subject],
    coded: Dataset,
    extras: Extras,
    seed: int,
) -> Plan:
    bank, decoders, vectors, expansion = (
        base[0],
        extras.private_decoders,
        extras.fixed_vectors,
        extras.expansion,
    )
    with_bank = [pair for subject in attached for pair in ((bank, subject), (subject, bank))]
    return [
        ([baselines.against_prototypes(s, decoders[s.name]) for s in base if s.name in decoders], True),
        ([baselines.against_fixed_vectors(bank, vectors)] if vectors else [], False),
        ([transfer.interventions(*pair, space, seed) for pair in with_bank], False),
        ([transfer.attached_side(subject, bank, seed) for subject in attached], False),
        ([class_codes.code_properties(coded, space.addresses)], False),
        ([class_codes.spelling(subject, coded, space.bank, seed) for subject in base + attached], True),
        ([class_codes.expansion(base, coded, expansion, space.addresses)] if expansion else [], False),
    ]


def _run(
    protocols: list[Iterable[Finding]], averaged: bool, advance: Callable[[float], None]
) -> Iterator[Finding]:
    findings: list[Finding] = []
    with ThreadPoolExecutor(min(runtime.parallel_tasks(), 4)) as pool:  # each holds a test split's outputs
        for found in pool.map(lambda protocol: list(protocol), protocols):
            findings += found
            advance(1)
    if averaged:
        yield from means(finding for finding in findings if isinstance(finding, Row))
    yield from findings


def _worst_retention(findings: Iterable[Finding]) -> list[Row]:
    retentions = [f for f in findings if isinstance(f, Row) and f.metric == "transfer retention"]
    worst = sorted(retentions, key=lambda row: row.value or 0)[:1]
    return [replace(row, source="", target="", condition="worst pair") for row in worst]


def _address_map(subjects: list[Subject]) -> AddressMap:
    return AddressMap(
        {subject.name: subject.written[:MAPPED_SAMPLES] for subject in subjects},
        {subject.name: subject.labels[:MAPPED_SAMPLES] for subject in subjects},
    )
