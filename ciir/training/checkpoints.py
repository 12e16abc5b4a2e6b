"""Each stage's saved state, and the decision whether it is still that stage's."""

import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import safetensors.numpy

from ciir.errors import CiirError
from ciir.files import write_atomically

log = logging.getLogger("ciir")

# A digest of each thing that decides a stage's weights, by a name that the log can use.
Fingerprint = dict[str, str]


class Progress(NamedTuple):
    step: Any
    losses: Any  # of every step, 0 beyond `step`
    chosen: list[Any]  # the weights that the stage returns: the latest, or the best on validation
    chosen_score: Any
    state: Any  # the weights and Adam's moments, or None once the stage is finished


def digest(*contents: Any) -> str:
    """One hash of pytrees of arrays, text and numbers."""
    hashed = hashlib.sha256()
    for leaf in jax.tree.leaves(contents):
        array = np.frombuffer(leaf.encode(), np.uint8) if isinstance(leaf, str) else np.asarray(leaf)
        hashed.update(f"{array.dtype}{array.shape}".encode())
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()[:24]


@dataclass(frozen=True)
class Checkpoints:
    """One file for each stage in `folder`. Stages that are missing there may come from `earlier`."""

    folder: Path
    earlier: Path | None = None
    sealed: bool = False  # the run is finished, so no stage in `folder` may change
    excused: tuple[str, ...] = ()  # parts of a fingerprint that may differ

    def restore(self, name: str, fingerprint: Fingerprint, fresh: Progress) -> Progress:
        """The stage's saved progress if nothing that it depends on has changed, or else `fresh`."""
        reason = "nothing is saved"
        for folder in filter(None, (self.earlier, self.folder)[::-1]):
            try:
                with safetensors.safe_open(folder / f"{name}.safetensors", "numpy") as file:
                    saved = json.loads(file.metadata()["fingerprint"])
                    arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            except FileNotFoundError:
                continue
            except safetensors.SafetensorError:
                reason = "its saved state is damaged"
                continue
            if changed := [
                part
                for part in fingerprint
                if saved.get(part) != fingerprint[part] and part not in self.excused
            ]:
                reason = f"of a change in {', '.join(changed)}"
                self._refuse_if_sealed(name, reason)
                continue
            progress = _unflattened(arrays, fresh)
            if folder != self.folder:
                self.save(name, fingerprint, progress)
            what = "reused" if progress.state is None else f"resuming at step {progress.step}"
            log.info("%s: %s, from %s", name, what, folder.parent)
            return progress
        self._refuse_if_sealed(name, reason)
        log.info("%s: training, because %s", name, reason)
        return fresh

    def save(self, name: str, fingerprint: Fingerprint, progress: Progress) -> None:
        leaves = jax.tree.leaves_with_path(progress)
        arrays = {jax.tree_util.keystr(path): np.asarray(leaf, order="C") for path, leaf in leaves}
        content = safetensors.numpy.save(arrays, {"fingerprint": json.dumps(fingerprint)})
        write_atomically(self.folder / f"{name}.safetensors", content)

    def _refuse_if_sealed(self, name: str, reason: str) -> None:
        if self.sealed:
            run = self.folder.parent
            raise CiirError(
                f"{run} is a finished run, and its stage {name} would differ because {reason}. "
                f"Choose another --out, and add --from {run} to reuse what is unchanged."
            )


def _unflattened(arrays: dict[str, np.ndarray], fresh: Progress) -> Progress:
    like = fresh._replace(state=None) if arrays[".step"] == len(arrays[".losses"]) else fresh
    return jax.tree.map_with_path(lambda path, _: arrays[jax.tree_util.keystr(path)], like)
