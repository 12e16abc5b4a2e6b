"""Measures of embeddings, as pure functions. Shares lie in [0, 1]."""

import numpy as np
from jaxtyping import Bool, Float, Int

from ciir.metrics import Labels, class_means

Embeddings = Float[np.ndarray, "n d"]
Scores = Float[np.ndarray, "queries items"]
DISTANCES = ("cosine", "Euclidean", "Manhattan")
HARDEST = 10  # a mined positive or negative is one of so many
ROOM = 25  # candidates, among which an item's partner is sought


def scores(queries: Embeddings, items: Embeddings, euclidean: bool) -> Scores:
    """Higher is nearer: dot products, or what ranks as the negative distance does."""
    return queries @ items.T - euclidean * np.sum(items**2, axis=1) / 2


def precision_at_1(scored: Scores, relevant: Bool[np.ndarray, "queries items"]) -> float:
    return float(relevant[np.arange(len(scored)), scored.argmax(axis=1)].mean())


def map_at_r(scored: Scores, relevant: Bool[np.ndarray, "queries items"]) -> float:
    """The precision at each hit among a query's first R items, summed, over R: its count of relevant items.

    >>> map_at_r(np.array([[3, 2, 1]]), np.array([[False, True, True]]))
    0.25
    """
    r = relevant.sum(axis=1)
    ranks = np.arange(1, r.max() + 1)
    hits = np.take_along_axis(relevant, np.argsort(-scored, axis=1)[:, : r.max()], axis=1) & (
        ranks <= r[:, None]
    )
    return float(np.mean(np.sum(hits * np.cumsum(hits, axis=1) / ranks, axis=1) / r))


def hard_triplets(reference: Embeddings, labels: Labels, rng: np.random.Generator) -> Int[np.ndarray, "t 3"]:
    """For each anchor, one of its ten furthest positives and one of its ten nearest negatives, by cosine."""
    similarities, triplets = at_unit_length(reference) @ at_unit_length(reference).T, []
    for anchor, similarity in enumerate(similarities):
        order = np.argsort(similarity, kind="stable")
        same = labels[order] == labels[anchor]
        positives, negatives = order[same & (order != anchor)][:HARDEST], order[~same][-HARDEST:]
        if positives.size and negatives.size:
            triplets.append((anchor, rng.choice(positives), rng.choice(negatives)))
    return np.array(triplets, int).reshape(-1, 3)


def triplet_accuracy(embeddings: Embeddings, triplets: Int[np.ndarray, "t 3"], distance: str) -> float:
    """The share of anchors that lie nearer to their positive than to their negative."""
    anchors, *others = (at_unit_length(embeddings) if distance == "cosine" else embeddings)[triplets.T]
    positive, negative = (
        np.linalg.norm(anchors - x, 1 if distance == "Manhattan" else 2, axis=1) for x in others
    )
    return float(np.mean(positive < negative))


def rooms(x: np.ndarray) -> np.ndarray:
    """Consecutive rooms of 25, or one of all if there are fewer. A last, smaller room is left out."""
    size = min(ROOM, len(x))
    return x[: len(x) // size * size].reshape(-1, size, *x.shape[1:])


def matching(queries: Embeddings, partners: Embeddings) -> float:
    """The share of queries whose own partner scores highest in its room. A tie counts as a fair draw."""
    scored = np.einsum("rqd,rpd->rqp", rooms(queries), rooms(partners))
    best = scored == scored.max(axis=2, keepdims=True)
    return float(np.mean(np.einsum("rqq->rq", best) / best.sum(axis=2)))


def class_mean_probe(train: Embeddings, train_labels: Labels, test: Embeddings) -> Labels:
    """For each of `test`, the class whose mean in `train` has the highest cosine with it."""
    classes, indices = np.unique(train_labels, return_inverse=True)
    return classes[np.argmax(test @ at_unit_length(class_means(train, indices, len(classes))).T, axis=1)]


def at_unit_length(x: Embeddings) -> Embeddings:
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-12)
