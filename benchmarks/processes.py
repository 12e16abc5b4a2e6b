"""Whole runs from an empty cache, and how fitting grows with the samples and the datasets."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import jax
import workloads
from workloads import Timing

import ciir


def cold_run(what: str, *arguments: str) -> Timing:
    with tempfile.TemporaryDirectory() as cache:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments], env=os.environ | {"CIIR_CACHE": cache}, stdout=sys.stderr
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{what} failed.")
    return Timing(what, seconds, "s", {"peak GB": round(usage.ru_maxrss / 1e6, 2)})


def command(name: str, out: Path, *options: str) -> Timing:
    if out.exists():
        raise SystemExit(f"{out} exists, and a resumed run would not be a cold one.")
    return cold_run(f"ciir {name}, cold", "-m", "ciir", *name.split(), "--out", str(out), *options)


def scale() -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        for datasets, samples in ((2, 1000), (2, 10000), (20, 1000)):
            what, note = f"ciir.fit, {datasets} datasets of {samples:,}", Path(folder, "compiling")
            timing = cold_run(what, __file__, str(datasets), str(samples), str(note))
            yield timing._replace(
                details=timing.details | {"thread-seconds compiling": int(note.read_text())}
            )


def _fit(datasets: int, samples: int, note: Path) -> None:
    """Steps grow with the samples, so that every stage sees each sample 3.2 times."""
    ciir.configure()
    compiling: list[float] = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, seconds, **_: compiling.append(seconds * event.endswith("backend_compile_duration"))
    )
    recipe = workloads.with_steps(ciir.get_recipe("paper"), samples // 20)
    ciir.fit([workloads.dataset(f"set{index}", train=samples) for index in range(datasets)], recipe)
    note.write_text(f"{sum(compiling):.0f}")


if __name__ == "__main__":
    _fit(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
