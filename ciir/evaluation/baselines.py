"""Input-dependent representations against prototypes, and against learned fixed vectors."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array

from ciir.evaluation.figures import rows
from ciir.evaluation.subject import Subject
from ciir.metrics import class_means
from ciir.nn.batched import Batched
from ciir.results import Finding
from ciir.training.members import encode


def against_prototypes(subject: Subject, private_decoder: Any) -> Iterator[Finding]:
    """The encoder's own outputs and their means, through the private decoder, which is told the index."""
    decode = Batched(_decoded, (private_decoder, Partial(subject.dataset.modality.finish)))
    labels, train, encoder = subject.labels, subject.dataset.train, subject.member.wiring.encoder
    prototypes = class_means(
        encode(encoder, train.x, train.labels), train.labels, len(subject.member.classes)
    )
    conditions = {
        "input-dependent": decode(encode(encoder, subject.x, labels), labels),
        "own prototypes": decode(prototypes, np.arange(len(prototypes)))[labels],
    }
    for condition, outputs in conditions.items():
        figures = subject.fidelity(outputs) | subject.diversity(outputs, subject.judge(outputs), labels)
        yield from rows("private_decoders", subject.name, subject.name, condition, figures)
    pictures = {name: x[subject.shown] for name, x in ({"input": subject.x} | conditions).items()}
    yield subject.grid("private_decoders", pictures)


def against_fixed_vectors(subject: Subject, baselines: Mapping[str, np.ndarray]) -> Iterator[Finding]:
    """`baselines` holds, by name, one output for each address. Their count is the sample count."""
    labels, addresses = subject.labels, np.unique(subject.labels)
    conditions = {"CIIR": (subject.member.realize(subject.written), labels)}
    conditions |= {name: (outputs[addresses], addresses) for name, outputs in baselines.items()}
    for condition, (outputs, requested) in conditions.items():
        verdict = subject.judge(outputs)
        figures = {"ARA": subject.realization(verdict.address, requested)}
        figures |= subject.diversity(outputs, verdict, requested)
        yield from rows("fixed_vectors", subject.name, subject.name, condition, figures)
    yield subject.grid("fixed_vectors", baselines)


def _decoded(weights: tuple[Any, Callable[[Array], Array]], z: Array, addresses: Array) -> Array:
    decoder, finish = weights
    return finish(decoder(z, addresses))
