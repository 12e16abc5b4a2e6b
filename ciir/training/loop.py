"""The one training loop. A stage brings its model, loss and data."""

import logging
import math
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from flax import nnx
from jax.experimental import multihost_utils

from ciir import runtime
from ciir.errors import CiirError
from ciir.nn.blueprint import Blueprint, Network, build
from ciir.progress import progress_bar
from ciir.recipes import Stage
from ciir.training.batches import Source
from ciir.training.checkpoints import Checkpoints, Fingerprint, Progress, digest
from ciir.training.steps import Loss, Programs, Structure, fresh_moments

log = logging.getLogger("ciir")
T = TypeVar("T")

CHUNK = 25  # steps in one call of the compiled program
VALIDATION_CHECKS = 4
VALIDATION_BATCHES = 8
SECONDS_BETWEEN_SAVES = 10.0


@dataclass(frozen=True)
class Job:
    """One stage's training. `loss` and `score` are called as `(model, batch, given, key)`."""

    name: str
    stage: Stage
    model: Any
    loss: Loss
    source: Source
    given: Any = None  # frozen networks and weights of the loss: no gradient, no optimiser state
    after: Sequence[str] = ()  # the stages that it depends on
    score: Loss | None = None  # chooses the checkpoint, on `validation`; higher is better
    validation: Source | None = None


class Trainer:
    """Trains stages. With `checkpoints` it resumes them, and reuses those that have not changed."""

    def __init__(self, seed: int = 0, checkpoints: Checkpoints | None = None):
        if not 0 <= seed < 2**32:
            raise CiirError(f"A seed lies between 0 and {2**32 - 1}, not {seed}.")
        self.seed = seed
        self.losses: dict[str, np.ndarray] = {}
        self._checkpoints = checkpoints if runtime.is_primary() else None
        self._programs = Programs()
        self._digests: dict[str, str] = {}
        self._stopping = threading.Event()

    def key(self, name: str) -> jax.Array:
        """A key that depends on the seed and the name, and not on what else is trained."""
        return jax.random.fold_in(jax.random.key(self.seed), np.uint32(zlib.crc32(name.encode())))

    def build(self, name: str, stage: Stage, default: Network, **sizes: Any) -> Any:
        """The stage's network, untrained. `sizes` are the blueprint's fields that the data decides."""
        blueprint = Blueprint(channels=stage.channels, blocks=stage.blocks, hidden=stage.hidden, **sizes)
        return build(stage.network or default, blueprint, nnx.Rngs(self.key(f"{name} weights")))

    def train(self, job: Job) -> Any:
        """The job's model after training. The model in the job is unchanged."""
        run = _Run(job, self._programs, self.key(job.name))
        fingerprint = {f"the stage {name}": self._digests.get(name, "") for name in job.after}
        progress = run.fresh_progress()
        if self._checkpoints:
            fingerprint |= run.fingerprint(progress)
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

    def _finish(self, run: "_Run", progress: Progress, fingerprint: Fingerprint) -> Progress:
        name, started = run.job.name, time.monotonic()
        saved_at = started

        def save(progress: Progress) -> None:
            if self._checkpoints:
                self._checkpoints.save(name, fingerprint, progress)

        try:
            with progress_bar(name, run.steps, progress.step) as advance:
                for later in run.chunks(progress, self._stopping):
                    advance(int(later.step - progress.step))
                    progress = later
                    if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                        save(progress)
                        saved_at = time.monotonic()
            progress = progress._replace(state=None)
        finally:
            if progress.step or progress.state is None:
                save(progress)
        log.info("%s: %d steps in %.1f s", name, run.steps, time.monotonic() - started)
        return progress


class _Run:
    """A job, with its data on the device."""

    def __init__(self, job: Job, programs: Programs, key: jax.Array):
        self.job, self.programs = job, programs
        graph, parameters, other = nnx.split(job.model, nnx.Param, ...)
        if jax.tree.leaves(other):
            raise CiirError(f"The network of {job.name} may hold only nnx.Param: no statistics and no keys.")
        self.initial, tree = jax.tree.flatten(parameters)
        self.structure = Structure(graph, tree)
        self.loss = job.stage.loss or job.loss
        self.rates = learning_rates(job.stage, len(job.source))
        self.steps = len(self.rates)
        self.key = jax.random.wrap_key_data(programs.place(np.asarray(jax.random.key_data(key))))
        on_host = jax.device_get((job.source, job.validation, job.given))
        self.source, self.validation, self.given = programs.place(on_host)

    def fresh_progress(self) -> Progress:
        weights = jax.device_get(self.initial)
        state = weights, fresh_moments(weights)
        return Progress(np.int32(0), np.zeros(self.steps, np.float32), weights, np.float32(-np.inf), state)

    def chunks(self, progress: Progress, stopping: threading.Event) -> Iterator[Progress]:
        """The progress after each further chunk of steps."""
        step, losses, chosen, chosen_score, state = progress
        state = self.programs.place(state)
        check_every = CHUNK * math.ceil(self.steps / CHUNK / VALIDATION_CHECKS)
        for start in range(int(step), self.steps, CHUNK):
            if stopping.is_set():
                raise CancelledError
            end = min(start + CHUNK, self.steps)
            drawn = self.programs.draw(*self._draw_arguments(self.source, start, end))
            state, *report = self.programs.update(*self._update_arguments(state, drawn, start, end))
            latest, finite = jax.device_get(report)
            if not (finite and np.isfinite(latest).all()):
                raise CiirError(
                    f"The loss of {self.job.name} stopped being finite between steps {start} and {end}. "
                    "The last good state is kept. Lower its learning_rate, or check its loss."
                )
            losses = np.concatenate([losses[:start], latest, losses[end:]])
            if self.job.score is None:
                chosen = state[0]
            elif end % check_every == 0 or end == self.steps:
                drawn = self.programs.draw(*self._draw_arguments(self.validation, 0, VALIDATION_BATCHES))
                score = jax.device_get(self.programs.score(*self._score_arguments(state[0], drawn)))
                if not score <= chosen_score:
                    chosen, chosen_score = state[0], score
            yield Progress(np.int32(end), losses, chosen, chosen_score, state if end < self.steps else None)

    def fingerprint(self, fresh: Progress) -> Fingerprint:
        """Digests of all that decides the result.

        Code is digested as the program that JAX traces from it. That covers every function, closure and
        constant that the loss reaches, and nothing that it does not.
        """
        programs, state, end = self.programs, self.programs.place(fresh.state), min(CHUNK, self.steps)
        draw = programs.draw.lower(*self._draw_arguments(self.source, 0, end))
        drawn = programs.draw(*self._draw_arguments(self.source, 0, end))
        traced = [draw, programs.update.lower(*self._update_arguments(state, drawn, 0, end))]
        if self.job.score:
            drawn = programs.draw(*self._draw_arguments(self.validation, 0, VALIDATION_BATCHES))
            traced.append(programs.score.lower(*self._score_arguments(state[0], drawn)))
        settings = {
            name: value for name, value in vars(self.job.stage).items() if name not in ("loss", "network")
        }
        return {
            "its settings": digest(repr(settings), self.rates),
            "its seed or initial weights": digest(jax.random.key_data(self.key), fresh.chosen),
            "its code": digest([program.as_text() for program in traced], Path(__file__).read_text("utf-8")),
            "its data": digest(self.job.source, self.job.validation),
            "its frozen inputs": digest(self.job.given),
        }

    def _draw_arguments(self, source: Source, start: int, end: int) -> tuple[Any, ...]:
        return self.job.stage.batch_size, source, self.key, np.arange(start, end, dtype=np.uint32)

    def _update_arguments(self, state: Any, drawn: Any, start: int, end: int) -> tuple[Any, ...]:
        adam = np.array([self.job.stage.momentum, self.job.stage.weight_decay], np.float32)
        return self.loss, self.structure, state, self.given, drawn, self.rates[start:end], adam

    def _score_arguments(self, weights: list[Any], drawn: Any) -> tuple[Any, ...]:
        return self.job.score, self.structure, weights, self.given, drawn


def learning_rates(stage: Stage, samples: int) -> np.ndarray:
    """The rate of every step: up over the first twentieth, level until half way, then down to zero."""
    steps = min(stage.steps, CHUNK * math.ceil(stage.max_epochs * samples / stage.batch_size / CHUNK))
    shape = np.interp((np.arange(steps) + 0.5) / max(steps, 1), [0, 0.05, 0.5, 1], [0, 1, 1, 0])
    return (stage.learning_rate * shape).astype(np.float32)


def _as_on_primary(progress: Progress, run: _Run) -> Progress:
    """Only the primary process reads checkpoints, so hosts need no shared disk."""
    if jax.process_count() == 1:
        return progress
    whole = progress._replace(state=progress.state or run.fresh_progress().state)
    whole = multihost_utils.broadcast_one_to_all(whole)
    return whole._replace(state=None) if whole.step == run.steps else whole
