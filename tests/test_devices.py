"""Several devices and several processes give one device's space, within rounding."""

import functools
import os
import socket
import subprocess
import sys

import jax
import numpy as np
import pytest
import tiny

import ciir
from ciir.experiments.pipeline import train_space
from ciir.training.job import PlacedJob
from ciir.training.loop import Trainer
from ciir.training.steps import Programs

FIT = """
import sys, jax, tiny, ciir
from pathlib import Path
from ciir import runtime
from ciir.experiments.folder import RunFolder
from ciir.training.assembly import fit_base
from ciir.training.loop import Trainer

ciir.configure()
if sys.argv[2] == "hosts":
    runtime.join_hosts()
assert jax.device_count() == 2
folder = RunFolder(Path(sys.argv[1]))
with folder.claimed({"corpus": "tiny", "seed": 0}):
    for _ in range(2):  # the second time, from the checkpoints that only the primary process has
        trainer = Trainer(0, folder.checkpoints(None, 0))
        space = fit_base(trainer, tiny.corpus().base, tiny.recipe(steps=25)).space
    space.save(folder.path / "space")
"""


def start(folder, kind, **environment):
    environment |= {"PYTHONPATH": os.path.dirname(tiny.__file__)}  # noqa: PTH120
    return subprocess.Popen([sys.executable, "-c", FIT, folder, kind], env=os.environ | environment)


def finish(*processes):
    try:
        assert [process.wait(200) for process in processes] == [0] * len(processes)
    finally:
        for process in processes:
            process.kill()


@pytest.fixture(scope="module")
def matches_one_device(corpus):
    x, single = corpus.base[0].test.x, ciir.fit(corpus.base, tiny.recipe(steps=25))

    def check(folder):
        ours, theirs = (space.translate(x, "a", "b") for space in (single, ciir.load(folder)))
        np.testing.assert_array_equal(ours.address, theirs.address)
        np.testing.assert_allclose(ours.outputs, theirs.outputs, atol=2e-3)

    return check


def test_two_devices(tmp_path, matches_one_device):
    finish(start(tmp_path, "devices", JAX_NUM_CPU_DEVICES="2"))
    matches_one_device(tmp_path)


def test_two_processes_of_which_one_writes(tmp_path, matches_one_device):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    job = {
        "JAX_COORDINATOR_ADDRESS": address,
        "JAX_COORDINATOR_BIND_ADDRESS": address,
        "CIIR_NUM_PROCESSES": "2",
    }
    finish(*(start(tmp_path / rank, "hosts", CIIR_PROCESS_ID=rank, **job) for rank in "01"))
    matches_one_device(tmp_path / "0")
    assert not (tmp_path / "1").exists()


class Exporting(Trainer):
    """Exports each kind of stage for accelerators, and trains nothing."""

    def __init__(self):
        super().__init__()
        self.exported = {}

    def train(self, job):
        if (kind := job.name.split(".")[0]) not in self.exported:
            programs, export = Programs(), functools.partial(jax.export.export, platforms=("cuda", "tpu"))
            placed = PlacedJob(job, programs, jax.random.key(0))
            drawing = placed.draw_arguments(placed.source, 0, 2)
            export(programs.draw)(*drawing)
            arguments = placed.update_arguments(
                placed.fresh_progress().state, programs.draw.eval_shape(*drawing), 0, 2
            )
            self.exported[kind] = export(programs.update)(*arguments).mlir_module()
        return job.model


@pytest.mark.parametrize("name", ["paper", "aligned"])
def test_every_stage_exports_for_cuda_and_tpu_with_native_convolutions(corpus, name):
    train_space(trainer := Exporting(), corpus, tiny.recipe(name))
    assert trainer.exported.keys() >= {"private", "unified", "receiver", "router", "expansion"}
    assert all(
        ("stablehlo.convolution" in text) == (kind != "read_adapter")
        for kind, text in trainer.exported.items()
    )
