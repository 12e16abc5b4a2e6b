import jax
import numpy as np
import pytest
from flax import nnx

from ciir.data.augment import Augmentation
from ciir.nn import conv
from ciir.nn.batched import Batched
from ciir.nn.blueprint import Blueprint
from ciir.nn.networks import AddressEncoder, Receiver


@pytest.mark.parametrize(("size", "padding"), [(2, 0), (2, 1), (3, 1)])
def test_both_lowerings_of_a_convolution_agree(size, padding):
    rng = np.random.default_rng(0)
    x, kernel = rng.random((2, 5, 7, 3), np.float32), rng.random((size, size, 3, 4), np.float32)

    def with_gradients(convolve):
        return jax.jit(jax.value_and_grad(lambda *a: (convolve(*a, padding) ** 2).mean(), (0, 1)))(x, kernel)

    results = (jax.tree.leaves(with_gradients(f)) for f in (conv.convolve_by_product, conv.convolve_natively))
    for ours, native in zip(*results, strict=True):
        np.testing.assert_allclose(ours, native, rtol=1e-4)


def test_one_encoder_takes_several_sizes_and_a_receiver_gives_odd_ones():
    blueprint = Blueprint((13, 21, 1), addresses=5, channels=(4, 4), blocks=1, hidden=8, dim=6)
    encoder, receiver = (network(blueprint, nnx.Rngs(0)) for network in (AddressEncoder, Receiver))
    for side in (28, 36):
        assert jax.eval_shape(encoder, np.zeros((2, side, side, 1)))[0].shape == (2, 5, 6)
    assert jax.eval_shape(receiver, np.zeros((2, 6))).shape == (2, 13, 21, 1)


def test_any_number_of_samples_runs_in_two_programs():
    traced = []

    def scaled(weight, x):
        traced.append(len(x))
        return weight * x

    batched = Batched(scaled, np.float32(2))
    for count in (0, 1, 2, 31, 32, 33, 1000):
        x = np.arange(count, dtype=np.float32)
        np.testing.assert_array_equal(batched(x), 2 * x)
    assert len(traced) == 2


def test_augmentation_moves_pixels_only_when_asked():
    x, key = np.random.default_rng(0).random((4, 12, 16, 3), np.float32), jax.random.key(0)
    augmented = jax.jit(Augmentation.__call__, static_argnames="sharp")
    for sharp in (False, True):
        np.testing.assert_allclose(augmented(Augmentation(), key, x, sharp=sharp), x, atol=1e-4)
    assert np.abs(augmented(Augmentation(shift_x=0.2), key, x) - x).mean() > 0.1
