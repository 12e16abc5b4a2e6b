"""Stage 1: private pairs that learn from noisy inputs.

python train/1_private_pairs.py EARLIER_RUN NEW_RUN
"""

import sys

import jax

import ciir


def denoising_loss(pair, batch, error, key):
    noisy = batch["x"] + 0.1 * jax.random.normal(key, batch["x"].shape)
    return error(pair.decoder(pair.encode(noisy), batch["address"]), batch["x"])


ciir.configure()
ciir.rerun(sys.argv[1], sys.argv[2], {"private.loss": denoising_loss})
