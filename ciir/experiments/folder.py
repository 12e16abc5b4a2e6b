"""A run's folder: claiming it, its settings and its log."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from ciir import runtime
from ciir.errors import CiirError
from ciir.files import write_json
from ciir.training.checkpoints import Checkpoints

log = logging.getLogger("ciir")
SETTINGS, RESULTS, STAGES = "settings.json", "results.json", "stages"
DATA_FOLDER = "data_folder"  # a setting that is only remembered, since the data may move


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def finished(self) -> bool:
        """The results are the last file that a run writes."""
        return (self.path / RESULTS).is_file()

    def settings(self) -> dict[str, Any]:
        """What the run was started with, or nothing if this folder holds no run."""
        try:
            settings = json.loads((self.path / SETTINGS).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError) as error:
            raise CiirError(f"Cannot read {self.path / SETTINGS}: {error}") from error
        return settings if isinstance(settings, dict) and {"corpus", "seed"} <= settings.keys() else {}

    def checkpoints(self, start_from: Path | None, seed: int) -> Checkpoints:
        if start_from and (start_from / f"seed-{seed}").is_dir():
            start_from /= f"seed-{seed}"
        return Checkpoints(self.path / STAGES, start_from and start_from / STAGES, sealed=self.finished)

    def check_usable(self, settings: Mapping[str, Any]) -> None:
        """Refuse a folder in which a run with `settings` would overwrite something finished."""
        if not runtime.is_primary():
            return
        saved = self.settings()
        if saved and ("evaluates" in saved) != ("evaluates" in settings):
            raise CiirError(f"{self.path} holds another kind of run. Choose another --out.")
        if not saved and (self.path.is_file() or any(self.path.glob("[!.]*"))):
            raise CiirError(f"{self.path} is not empty and is no run's folder. Choose another --out.")
        changes = [
            f"{key} {saved.get(key)} → {value}"
            for key, value in settings.items()
            if saved.get(key) != value and key != DATA_FOLDER
        ]
        if changes and self.finished:
            raise CiirError(
                f"{self.path} holds a finished run with other settings ({', '.join(changes[:3])}"
                f"{', …' * (len(changes) > 3)}). Choose another --out, and add --from {self.path} to reuse "
                "what is unchanged."
            )

    @contextmanager
    def claimed(self, settings: Mapping[str, Any]) -> Iterator[None]:
        """Hold the folder for one run, and copy the log into it. A killed process lets go of it."""
        if not runtime.is_primary():
            yield
            return
        self.check_usable(settings)
        lock = filelock.FileLock(self.path / ".lock", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise CiirError(f"Another process is running in {self.path}. Choose another --out.") from None
        except OSError as error:
            raise CiirError(f"Cannot write in {self.path}: {error.strerror}.") from error
        try:
            self.check_usable(settings)  # again, for a run that finished in between
            for leftover in self.path.rglob(".*.partial"):
                leftover.unlink()
            write_json(self.path / SETTINGS, settings)
            with _logging_to(self.path / "log.txt"):
                yield
        finally:
            lock.release()


class _QuietFileHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk, the next checkpoint stops the run with one clear line."""

    def close(self) -> None:
        with suppress(OSError):
            super().close()


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler, level = _QuietFileHandler(path, encoding="utf-8", delay=True), log.level
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.setLevel(level)
        log.removeHandler(handler)
        handler.close()
