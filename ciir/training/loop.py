"""The one training loop. A stage brings its model, loss and data."""

import logging
import threading
import time
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import jax
import numpy as np
from flax import nnx
from jax.experimental import multihost_utils

from ciir import runtime
from ciir.errors import CiirError
from ciir.nn.batched import forget_programs
from ciir.nn.blueprint import Blueprint, Network, build
from ciir.progress import progress_bar
from ciir.recipes import Stage
from ciir.training.checkpoints import Checkpoints, Fingerprint, Progress, digest
from ciir.training.job import Job, PlacedJob
from ciir.training.steps import Programs

log = logging.getLogger("ciir")
T = TypeVar("T")
Callback = Callable[
    [str, int, float], object
]  # a stage's name, its step, and its mean loss since the last call

SECONDS_BETWEEN_SAVES = 10.0


class Trainer:
    """Trains stages. With `checkpoints` it resumes them, and reuses those that have not changed."""

    def __init__(
        self, seed: int = 0, checkpoints: Checkpoints | None = None, callback: Callback | None = None
    ):
        if not 0 <= seed < 2**32:
            raise CiirError(f"A seed lies between 0 and {2**32 - 1}, not {seed}.")
        self.seed = seed
        self.losses: dict[str, np.ndarray] = {}
        self._checkpoints = checkpoints
        self._callback, self._calling = callback, threading.Lock()
        self._programs = Programs()
        forget_programs()
        self._digests: dict[str, str] = {}
        self._stopping = threading.Event()

    def key(self, name: str) -> jax.Array:
        """A key that depends on the seed and the name, and not on what else is trained."""
        return jax.random.fold_in(jax.random.key(self.seed), np.uint32(zlib.crc32(name.encode())))

    def build(self, name: str, stage: Stage, default: Network, **sizes: Any) -> Any:
        """The stage's network, untrained. `sizes` are the blueprint's fields that the data decides."""
        blueprint = Blueprint(
            channels=stage.channels,
            blocks=stage.blocks,
            hidden=stage.hidden,
            shortcut=stage.shortcut,
            **sizes,
        )
        return build(stage.network or default, blueprint, nnx.Rngs(self.key(f"{name} weights")))

    def train(self, job: Job) -> Any:
        """The job's model after training. The model in the job is unchanged."""
        run = PlacedJob(job, self._programs, self.key(job.name))
        fingerprint = {f"the stage {name}": self._digests.get(name, "") for name in job.after}
        progress = run.fresh_progress()
        if self._checkpoints:
            fingerprint |= run.fingerprint(progress)  # on every host, because it runs a shared program
        if self._checkpoints and runtime.is_primary():
            progress = self._checkpoints.restore(job.name, fingerprint, progress)
        progress = _as_on_primary(progress, run)
        if progress.state is not None:
            progress = self._finish(run, progress, fingerprint)
        self._digests[job.name] = digest(progress.chosen)
        self.losses[job.name] = progress.losses
        return run.structure.assemble(jax.device_put(jax.device_get(progress.chosen)))

    def side_by_side(self, tasks: Iterable[Callable[[], T]]) -> list[T]:
        """The results of independent tasks. A failure or Ctrl-C stops the others at their next chunk."""
        with ThreadPoolExecutor(runtime.parallel_tasks()) as pool:
            futures = [pool.submit(task) for task in tasks]
            try:
                wait(futures, return_when=FIRST_EXCEPTION)
            finally:
                if not all(future.done() for future in futures):
                    self._stopping.set()
        errors = [error for future in futures if (error := future.exception())]
        if errors:
            raise min(errors, key=lambda error: isinstance(error, CancelledError))
        return [future.result() for future in futures]

    def _finish(self, run: PlacedJob, progress: Progress, fingerprint: Fingerprint) -> Progress:
        name, started = run.job.name, time.monotonic()
        saved_at = started

        def save(progress: Progress) -> None:
            if self._checkpoints and runtime.is_primary():
                self._checkpoints.save(name, fingerprint, progress)

        try:
            with progress_bar(name, run.steps, progress.step) as advance:
                for later in run.chunks(progress, self._stopping):
                    advance(int(later.step - progress.step))
                    since, progress = progress.step, later
                    if self._callback and runtime.is_primary():
                        with self._calling:  # stages run in threads, and trackers expect one
                            self._callback(
                                name, int(later.step), float(later.losses[since : later.step].mean())
                            )
                    if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                        save(progress)
                        saved_at = time.monotonic()
            progress = progress._replace(state=None)
        finally:
            if progress.step or progress.state is None:
                save(progress)
        log.info("%s: %d steps in %.1f s", name, run.steps, time.monotonic() - started)
        return progress


def _as_on_primary(progress: Progress, run: PlacedJob) -> Progress:
    """Only the primary process reads checkpoints, so hosts need no shared disk."""
    if jax.process_count() == 1:
        return progress
    whole = progress._replace(state=progress.state or run.fresh_progress().state)
    whole = multihost_utils.broadcast_one_to_all(whole)
    return whole._replace(state=None) if whole.step == run.steps else whole
