import jax
import numpy as np
import pytest
import scipy.linalg
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from ciir import codes, losses, metrics
from ciir.data.public.cifar100_classes import SUPERCLASSES


@pytest.mark.parametrize("shape", [(28, 28, 1), (32, 32, 3), (11, 36, 1)])
def test_ssim_agrees_with_scikit_image(shape):
    rng = np.random.default_rng(0)
    a = rng.random((3, *shape), np.float32)
    b = np.clip(a + rng.normal(0, 0.2, a.shape), 0, 1).astype(np.float32)
    options = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "data_range": 1}
    expected = [structural_similarity(x, y, channel_axis=-1, **options) for x, y in zip(a, b, strict=True)]
    np.testing.assert_allclose(jax.jit(metrics.ssim)(a, b), expected, atol=1e-5)


def test_ssim_refuses_images_smaller_than_its_window():
    with pytest.raises(ValueError, match="11 pixels"):
        metrics.ssim(np.zeros((1, 8, 8, 1)), np.zeros((1, 8, 8, 1)))


def test_frechet_distance_agrees_with_the_textbook_formula():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(400, 6)), rng.normal(size=(300, 6)) @ rng.normal(size=(6, 6)) + 1
    ca, cb = np.cov(a.T), np.cov(b.T)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(ca + cb - 2 * scipy.linalg.sqrtm(ca @ cb).real)
    assert metrics.frechet_distance(a, b) == pytest.approx(expected)


def test_frechet_distance_is_finite_with_fewer_samples_than_features():
    a = np.random.default_rng(0).normal(size=(300, 512)) * (np.arange(512) % 2)
    assert metrics.frechet_distance(a, a) == pytest.approx(0, abs=1e-6)
    assert metrics.frechet_distance(a, a + 1) == pytest.approx(512)


def test_variance_within_classes_ignores_differences_between_them():
    x, labels = np.array([[0.0], [2], [10], [10]]), np.array([0, 0, 1, 1])
    assert metrics.within_class_variance(x, labels) == 0.5


def test_nearest_distance_exposes_copies():
    train = np.random.default_rng(0).random((50, 4, 4, 1), np.float32)
    assert metrics.nearest_distances(train[:9], train).max() == 0
    assert metrics.nearest_distances(train[:9] + 0.01, train) == pytest.approx(0.01, rel=1e-3)


def test_cross_entropy_under_jit_and_vmap():
    logits, labels = np.random.default_rng(0).normal(size=(2, 5, 3)), np.array([0, 1, 2, 1, 0])
    log_p = scipy.special.log_softmax(logits, axis=-1)
    expected = -0.9 * log_p[:, np.arange(5), labels].mean(axis=1) - 0.1 * log_p.mean(axis=(1, 2))
    got = jax.jit(jax.vmap(lambda each: losses.cross_entropy(each, labels, 0.1)))(logits)
    np.testing.assert_allclose(got, expected, rtol=1e-5)


def test_cifar_100_codes_are_exact():
    both = codes.codes_for(100, SUPERCLASSES, 10)
    assert both["arithmetic"][52].tolist() == [5, 2]
    assert both["hierarchical"][52].tolist() == [1, 7, 1]  # oak_tree, the second of the trees
    assert [(codes.round_trip_recovery(code), codes.collisions(code)) for code in both.values()] == [
        (1, 0)
    ] * 2
    assert codes.prefix_consistency(both["hierarchical"], SUPERCLASSES, 2) == 1
    assert codes.prefix_consistency(both["arithmetic"], SUPERCLASSES, 1) == 0


def test_classes_without_a_hierarchy_have_one_code():
    assert codes.codes_for(30, (), 4).keys() == {"arithmetic"}


@given(st.lists(st.integers(0, 30), min_size=1, max_size=60), st.integers(2, 12))
def test_any_code_decodes_to_its_class(superclasses, addresses):
    for code in codes.codes_for(len(superclasses), superclasses, addresses).values():
        assert code.max() < addresses
        assert codes.decode(code, code).tolist() == list(range(len(superclasses)))
