"""The manual's Python blocks and `ciir` commands, as written.

Stages are cut to 50 steps, and a tiny corpus stands in for the public sets. A command with a placeholder
for the data's folder is not run.
"""

import re
import runpy
import shlex
import shutil
import sys

import numpy as np
import own
import publish
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ciir.data.image import encode_png
from ciir.experiments import runs
from ciir.explorer import page as explorer
from ciir.training import job


def examples(page):
    found = []
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        commands = (
            shlex.split(line, comments=True) for line in block.splitlines() if line.startswith("ciir ")
        )
        found += [block] if language == "python" else [words[1:] for words in commands if "DIR" not in words]
    return found


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, corpus, shipped):
    """What the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    rates = job.learning_rates
    monkeypatch.setattr(job, "learning_rates", lambda stage, samples: rates(stage, samples)[:50])
    monkeypatch.setattr(runs, "public_corpus", lambda *_: corpus)
    monkeypatch.setattr(explorer.gr.Blocks, "launch", lambda *_, **__: None)
    for name in ("xrays", "sketches", "photos"):
        own.save_pictures(tmp_path / name)
    shutil.copy(own.save_sounds(tmp_path / "coughs") / "cat/0.wav", "cough.wav")
    shutil.copy("cough.wav", "seven.wav")
    own.save_texts(tmp_path / "notes.csv")
    np.save("frames.npy", own.vectors()[0])
    (tmp_path / "seven.png").write_bytes(encode_png(shipped.sample(7, "mnist")[0]))


@pytest.mark.parametrize("page", list(filter(examples, publish.PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, command):
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            assert command(*example)[0] == 0, example


def test_the_tensorboard_example_logs_every_stage(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", "run"])
    runpy.run_path(str(publish.ROOT / "train/track_with_tensorboard.py"))
    events = EventAccumulator("run-events").Reload()
    assert {"unified", "receiver.digits", "judge.shapes"} <= set(events.Tags()["scalars"])
    first, second = events.Scalars("private.digits")
    assert (first.step, second.step) == (25, 50)
    assert first.value > second.value > 0
