"""A run's folder: claiming it, its settings and its log."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ciir import runtime
from ciir.errors import CiirError
from ciir.files import locked, write_json
from ciir.space import storage
from ciir.training.checkpoints import Checkpoints

log = logging.getLogger("ciir")
SETTINGS, RESULTS, STAGES = "settings.json", "results.json", "stages"
DATA_FOLDER, SOURCES = "data_folder", "sources"  # settings that are only remembered, since the data may move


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

    @classmethod
    def around(cls, space: Path) -> "RunFolder | None":
        """The run that the space in `space`, or in its space/ folder, was trained in."""
        home = storage.find(space).resolve()
        return run if home.name == "space" and (run := cls(home.parent)).settings() else None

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
            if saved.get(key) != value and key not in (DATA_FOLDER, SOURCES)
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
        with locked(self.path):
            self.check_usable(settings)  # again, for a run that finished in between
            for leftover in self.path.rglob(".*.partial"):
                leftover.unlink()
            write_json(self.path / SETTINGS, settings)
            with _logging_to(self.path / "log.txt"):
                yield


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
