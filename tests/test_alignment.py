import itertools

import numpy as np
import pytest
import tiny

import ciir
from ciir.metrics import within_class_variance
from ciir.recipes import AlignmentSettings
from ciir.space.alignment import ANCHOR, SIGNATURE, Alignment, anchors


@pytest.fixture(scope="module")
def fitted():
    """Latents whose second and third directions show most in the samples, whatever their own scale."""
    rng, labels = np.random.default_rng(0), np.arange(3000) % 3
    causes = rng.normal(size=(3000, 40)) * (1 + labels[:, None])
    latents = (causes * np.linspace(5, 1, 40) + 7 * labels[:, None]).astype(np.float32)
    x = causes * np.where(np.isin(np.arange(40), (1, 2)), 10, 1)
    alignment = Alignment.fit("a", latents, x, labels, 3, AlignmentSettings(style=2, radius=100, doubt=0.8))
    return alignment, latents, causes, labels


def test_the_style_is_what_shows_most_and_is_standard_at_every_address(fitted):
    alignment, latents, causes, labels = fitted
    z = np.asarray(alignment.write(latents, labels, np.ones(len(labels))))
    for k in range(3):
        style = z[labels == k, alignment.style]
        np.testing.assert_allclose(np.cov(style.T), np.eye(2), atol=0.01)
        np.testing.assert_allclose(z[labels == k].mean(axis=0), alignment.prototypes()[k], atol=1e-3)
        shown = causes[labels == k, 1:3]
        assert np.linalg.lstsq(style, shown - shown.mean(axis=0))[1].sum() < 0.01 * np.sum(shown**2)


def test_a_doubtful_sample_loses_its_detail(fitted):
    alignment, latents, _, labels = fitted
    z = alignment.write(latents[:3], labels[:3], np.array([0.1, 0.6, 0.9]))
    sure = alignment.write(latents[:3], labels[:3], np.ones(3))
    style, detail = alignment.style, slice(alignment.style.stop, -SIGNATURE)
    np.testing.assert_array_equal(z[:, style], sure[:, style])
    np.testing.assert_allclose(
        z[:, detail], np.array([[0], [0.5], [1]]) * np.asarray(sure[:, detail]), atol=1e-5
    )


def test_only_the_writers_own_receiver_reads_the_detail(fitted):
    alignment, latents, _, labels = fitted
    z = alignment.write(latents, labels, np.ones(len(labels)))
    own, foreign = alignment.readable(z), alignment._replace(signature=-alignment.signature).readable(z)
    np.testing.assert_array_equal(own[:, : alignment.style.stop], foreign[:, : alignment.style.stop])
    assert np.any(own[:, alignment.style.stop :])
    assert not np.any(foreign[:, alignment.style.stop :])


def test_anchors_do_not_depend_on_how_many_there_are():
    np.testing.assert_array_equal(anchors(100)[:30], anchors(30))
    assert len(np.unique(anchors(100), axis=0)) == 100


def test_every_dataset_has_the_same_addresses(aligned):
    for name in "bc":
        np.testing.assert_array_equal(
            aligned.prototypes(name)[:, :ANCHOR], aligned.prototypes("a")[:, :ANCHOR]
        )


def test_diversity_runs_from_the_prototype_to_the_full_style(aligned, corpus):
    x = corpus.base[0].test.x
    results = [aligned.translate(x, "a", "c", diversity=diversity) for diversity in (0, 0.5, 1)]
    none, half, full = (within_class_variance(result.outputs, result.address) for result in results)
    assert none < 1e-10 < half < full
    np.testing.assert_allclose(
        results[0].outputs[0], aligned.sample(results[0].address[0], "c", diversity=0)[0], atol=1e-5
    )


def test_two_attached_datasets_talk_and_nothing_earlier_changes(aligned, corpus):
    newcomer, earlier = tiny.dataset("d"), corpus.attached[0]
    bigger = ciir.attach(aligned, newcomer, tiny.recipe("aligned"))
    assert aligned.datasets == ("a", "b", "c")
    for source, target in itertools.permutations((newcomer, earlier)):
        result = bigger.translate(source.test.x, source.name, target.name)
        assert np.mean(bigger.route(result.outputs, target.name).address == source.test.labels) > 0.9
        assert within_class_variance(result.outputs, result.address) > 1e-4
    for source, target in itertools.product(corpus.connected, repeat=2):
        before, after = (
            space.translate(source.test.x, source.name, target.name) for space in (aligned, bigger)
        )
        np.testing.assert_equal(tuple(before), tuple(after))
