"""The scripts beside the package, and the tables that one of them writes."""

import functools
import re
import runpy
import sys
from pathlib import Path

import publish
import pytest

import ciir
from ciir.experiments import pipeline, runs

ROOT = Path(__file__).parent.parent
STAGES = ("private.a", "unified", "receiver.a", "router.a", "write_adapter.c", "expansion")


@pytest.mark.parametrize(
    ("script", "stage"), list(zip(sorted(ROOT.glob("train/[0-9]*.py")), STAGES, strict=True)), ids=STAGES
)
def test_each_stage_script_trains_its_stage(script, stage, paper_run, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", list(map(str, (script, paper_run, tmp_path))))
    monkeypatch.setattr(runs, "rerun", functools.partial(ciir.rerun, data=corpus))
    monkeypatch.setattr(runs, "finish", lambda *_: None)  # the report is slow, and tested elsewhere
    monkeypatch.setattr(pipeline, "evaluate", lambda *_: [])
    runpy.run_path(str(script))
    log = (tmp_path / "log.txt").read_text()
    assert f" {stage}: training, because of a change" in log
    assert " judge.a: reused" in log


@pytest.mark.parametrize("page", publish.PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_has_the_current_figures_and_no_dead_link(page):
    text = page.read_text("utf-8")
    assert publish.with_current_tables(text) == text
    assert [
        link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()
    ] == []
