"""The two losses and the retrieval measures, against formulas written out in loops."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from ciir import ranking
from ciir.losses import batch_hard_triplet, info_nce

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, 60, 5)).astype(np.float32)
LABELS = RNG.integers(0, 3, 60)


def test_info_nce():
    logits = (1 - cdist(A, B, "cosine")) / 0.2
    expected = np.mean([logsumexp(m[i]) - m[i, i] for m in (logits, logits.T) for i in range(len(A))])
    assert jax.jit(info_nce)(A, B, 0.2) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("margin", [None, 0.3])
@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
def test_batch_hard_triplet(margin, distance):
    labels, distances, penalties = (
        np.array([*np.arange(10) % 3, 7, -1, -1]),
        cdist(A[:11], A[:11], distance),
        [],
    )
    for i in range(10):
        gap = max(distances[i, j] for j in range(11) if labels[j] == labels[i] and j != i)
        gap -= min(distances[i, j] for j in range(11) if labels[j] != labels[i])
        penalties.append(np.log1p(np.exp(gap)) if margin is None else max(gap + margin, 0))
    loss = jax.jit(batch_hard_triplet, static_argnums=3)(A[:13], labels, margin, distance == "cosine")
    assert loss == pytest.approx(np.mean(penalties), rel=1e-5)


@pytest.mark.parametrize("cosine", [True, False])
@pytest.mark.parametrize(
    ("x", "labels", "expected"),
    [
        (np.ones((4, 3)), [0, 0, 1, 1], np.log(2)),
        (np.zeros((4, 3)), [0, 0, 1, 1], np.log(2)),
        (A[:4, :3], [0, 0, 0, 0], 0),
        (A[:4, :3], [0, 1, 2, 3], 0),
    ],
    ids=["duplicates", "zeros", "one class", "no positive"],
)
def test_degenerate_batches_stay_finite(x, labels, expected, cosine):
    loss, gradient = jax.value_and_grad(batch_hard_triplet)(jnp.float32(x), jnp.array(labels), None, cosine)
    assert loss == pytest.approx(expected, abs=1e-5)
    assert np.isfinite(gradient).all()


def test_precision_at_1_and_map_at_r():
    firsts, averages = [], []
    for label, distances in zip(LABELS, cdist(A, B), strict=True):
        hits = [LABELS[j] == label for j in np.argsort(distances)]
        firsts.append(hits[0])
        averages.append(sum(np.mean(hits[: i + 1]) for i in range(sum(hits)) if hits[i]) / sum(hits))
    scored, relevant = ranking.scores(A, B, euclidean=True), LABELS[:, None] == LABELS
    assert ranking.precision_at_1(scored, relevant) == pytest.approx(np.mean(firsts))
    assert ranking.map_at_r(scored, relevant) == pytest.approx(np.mean(averages))


@pytest.mark.parametrize(
    ("ours", "scipys"), [("cosine", "cosine"), ("Euclidean", "euclidean"), ("Manhattan", "cityblock")]
)
def test_mined_triplets_are_hard_and_their_accuracy_is_right(ours, scipys):
    triplets, reference, distances = (
        ranking.hard_triplets(A, LABELS, RNG),
        cdist(A, A, "cosine"),
        cdist(B, B, scipys),
    )
    assert len(triplets) == len(A)
    for a, p, n in triplets:
        assert LABELS[a] == LABELS[p] != LABELS[n]
        assert np.sum(reference[a, LABELS[a] == LABELS] > reference[a, p]) < 10
        assert np.sum(reference[a, LABELS[a] != LABELS] < reference[a, n]) < 10
    expected = np.mean([distances[a, p] < distances[a, n] for a, p, n in triplets])
    assert ranking.triplet_accuracy(B, triplets, ours) == pytest.approx(expected)


def test_matching_has_its_floor_and_ceiling():
    assert ranking.matching(np.ones((60, 2)), np.ones((60, 2))) == pytest.approx(1 / 25)
    assert ranking.matching(np.eye(60), np.eye(60)) == 1
    expected = np.mean([np.argmax(B[i // 25 * 25 :][:25] @ (A + B)[i]) == i % 25 for i in range(50)])
    assert ranking.matching(A + B, B) == pytest.approx(expected)


def test_the_class_mean_probe():
    means = [A[k == LABELS].mean(axis=0) for k in range(3)]
    np.testing.assert_array_equal(
        ranking.class_mean_probe(A, LABELS + 5, B), 5 + cdist(B, means, "cosine").argmin(1)
    )
