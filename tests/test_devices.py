"""Several devices and several processes give one device's space, within rounding."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import tiny

import ciir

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
