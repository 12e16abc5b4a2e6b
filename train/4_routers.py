"""Stage 4: routers trained with a focal loss.

python train/4_routers.py EARLIER_RUN NEW_RUN
"""

import sys

import jax
import jax.numpy as jnp

import ciir


def focal_loss(router, batch, smoothing, key):
    logits, _ = router(batch["x"])
    log_p = jnp.sum(jax.nn.log_softmax(logits) * jax.nn.one_hot(batch["address"], logits.shape[1]), axis=1)
    return -jnp.mean((1 - jnp.exp(log_p)) ** 2 * log_p)


ciir.configure()
ciir.rerun(sys.argv[1], sys.argv[2], {"router.loss": focal_loss})
