"""One stage's training: what it is made of, and its steps on the device."""

import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import nnx

from ciir.errors import CiirError
from ciir.recipes import Stage
from ciir.training.batches import Source
from ciir.training.checkpoints import Fingerprint, Progress, digest
from ciir.training.steps import Loss, Programs, Structure, fresh_moments

CHUNK = 25  # steps in one call of the compiled program
FEWEST_STEPS = 400  # that a small dataset cuts a stage to
VALIDATION_CHECKS = 4
VALIDATION_BATCHES = 8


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


class PlacedJob:
    """A job, with its data on the device."""

    def __init__(self, job: Job, programs: Programs, key: jax.Array):
        self.job, self.programs = job, programs
        graph, parameters, *other = nnx.split(job.model, nnx.Param, ...)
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
            drawn = self.programs.draw(*self.draw_arguments(self.source, start, end))
            state, *report = self.programs.update(*self.update_arguments(state, drawn, start, end))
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
                drawn = self.programs.draw(*self.draw_arguments(self.validation, 0, VALIDATION_BATCHES))
                score = jax.device_get(self.programs.score(*self.score_arguments(state[0], drawn)))
                if not score <= chosen_score:
                    chosen, chosen_score = state[0], score
            yield Progress(np.int32(end), losses, chosen, chosen_score, state if end < self.steps else None)

    def fingerprint(self, fresh: Progress) -> Fingerprint:
        """Digests of all that decides the result.

        Code is digested as the program that JAX traces from it. That covers every function, closure and
        constant that the loss reaches, and nothing that it does not.
        """
        programs, state, end = self.programs, self.programs.place(fresh.state), min(CHUNK, self.steps)
        draw = programs.draw.lower(*self.draw_arguments(self.source, 0, end))
        drawn = programs.draw(*self.draw_arguments(self.source, 0, end))
        traced = [draw, programs.update.lower(*self.update_arguments(state, drawn, 0, end))]
        if self.job.score:
            drawn = programs.draw(*self.draw_arguments(self.validation, 0, VALIDATION_BATCHES))
            traced.append(programs.score.lower(*self.score_arguments(state[0], drawn)))
        settings = {
            name: value
            for name, value in vars(self.job.stage).items()
            if not (value is None or callable(value))
        }
        return {
            "its settings": digest(repr(settings), self.rates),
            "its seed or initial weights": digest(jax.random.key_data(self.key), fresh.chosen),
            "its code": digest([program.as_text() for program in traced], Path(__file__).read_text("utf-8")),
            "its data": digest(self.job.source, self.job.validation),
            "its frozen inputs": digest(self.job.given),
        }

    def draw_arguments(self, source: Source, start: int, end: int) -> tuple[Any, ...]:
        return self.job.stage.batch_size, source, self.key, np.arange(start, end, dtype=np.uint32)

    def update_arguments(self, state: Any, drawn: Any, start: int, end: int) -> tuple[Any, ...]:
        decay = np.float32(self.job.stage.weight_decay)
        return self.loss, self.structure, state, self.given, drawn, self.rates[start:end], decay

    def score_arguments(self, weights: list[Any], drawn: Any) -> tuple[Any, ...]:
        return self.job.score, self.structure, weights, self.given, drawn


def learning_rates(stage: Stage, samples: int) -> np.ndarray:
    """The rate of every step: up over the first twentieth, level until half way, then down to zero."""
    needed = min(
        stage.max_epochs * samples / stage.batch_size, stage.steps * samples / (stage.full_size or 1)
    )
    steps = min(stage.steps, CHUNK * math.ceil(max(needed, FEWEST_STEPS) / CHUNK))
    shape = np.interp((np.arange(steps) + 0.5) / max(steps, 1), [0, 0.05, 0.5, 1], [0, 1, 1, 0])
    return (stage.learning_rate * shape).astype(np.float32)
