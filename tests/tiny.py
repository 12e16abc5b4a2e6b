"""A corpus and recipes small enough to train in seconds. As a script, it starts one run."""

import dataclasses
import sys

import numpy as np

import ciir
from ciir.recipes import Stage

CLASSES = 4


def blobs(name, side=12, channels=1, classes=CLASSES, per_class=60):
    """Each class is a fixed pattern, under a brightness and a tilt that vary."""
    rng = np.random.default_rng(list(name.encode()))
    patterns = np.kron(rng.random((classes, 4, 4, channels)) > 0.5, np.ones((side // 4, side // 4, 1)))
    labels = np.arange(classes * per_class) % classes
    gain, tilt = rng.uniform(0, 0.3, (2, len(labels), 1, 1, 1))
    x = (0.35 + gain) * patterns[labels] + tilt * np.linspace(0, 1, side)[:, None]
    return x + rng.uniform(0, 0.04, x.shape), labels


def dataset(name, **options):
    return ciir.Dataset.from_arrays(*blobs(name, **options), name=name)


def corpus():
    coded = dataset("coded", classes=16, per_class=20)
    coded = dataclasses.replace(coded, superclasses=tuple(k // 2 for k in range(16)))
    return ciir.Corpus("tiny", (dataset("a"), dataset("b")), (dataset("c"),), coded)


def recipe(name="paper", steps=100, changes=None):
    full = ciir.get_recipe(name)
    small = {
        "steps": steps,
        "channels": (8,),
        "blocks": 0,
        "hidden": 32,
        "batch_size": 16,
        "learning_rate": 0.01,
    }
    stages = [stage for stage, settings in vars(full).items() if isinstance(settings, Stage)]
    cut = {f"{stage}.{key}": value for stage in stages for key, value in small.items()}
    cut |= {
        "dim": 48,
        "receiver.candidates": 4,
        "alignment.style": 2 * bool(full.alignment.style),
    }
    return full.replace(cut | {"augmented_per_index": min(full.augmented_per_index, 50)} | (changes or {}))


if __name__ == "__main__":
    from ciir.training import loop

    ciir.configure()
    loop.SECONDS_BETWEEN_SAVES = 0
    ciir.reproduce(sys.argv[1], recipe(), data=corpus())
