"""A trained space: warm calls from Python, and whole processes."""

import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import workloads
from workloads import Timing

import ciir
from ciir.data.image import encode_png
from ciir.recipes import RECIPES


def measure() -> Iterator[Timing]:
    base, attached = workloads.base(train=600), workloads.dataset("attached", 32, train=600)
    x = base[0].train.x.repeat(2, axis=0)[:1000]
    for name, recipe in RECIPES.items():
        recipe = workloads.with_steps(recipe, 0).replace({"augmented_per_index": 0})
        space = ciir.attach(ciir.fit(base, recipe), attached, recipe)
        batch, one = (partial(space.translate, samples, "set0", "set1") for samples in (x, x[:1]))
        yield Timing(
            f"space.translate, {name}, batch of 1,000", 1000 / median_seconds(batch, 15), "a second", {}
        )
        yield Timing(f"space.translate, {name}, one sample", 1e3 * median_seconds(one, 500), "ms", {})

    with tempfile.TemporaryDirectory() as folder:
        space.save(folder)
        Path(folder, "in.png").write_bytes(encode_png(x[0]))
        commands = {
            "ciir translate, one file": "translate in.png --from set0 --to set1 --space . --out out",
            "ciir sample, every address of the shipped space": "sample",
            "ciir --help": "--help",
        }
        for what, arguments in commands.items():
            command = [sys.executable, "-m", "ciir", *arguments.split()]
            run = partial(subprocess.run, command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            first = timeit.timeit(run, number=1)
            yield Timing(what, median_seconds(run, 5), "s", {"first run": round(first, 2)})


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=repeats + 1)[1:])
