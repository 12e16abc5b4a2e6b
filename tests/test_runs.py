import json
import re
import time

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import tiny
from flax import nnx

import ciir
from ciir.evaluation import paper
from ciir.experiments import runs
from ciir.experiments.runs import mean_over_seeds
from ciir.nn.dense import Dense
from ciir.results import Row, read_rows
from ciir.space.storage import read_manifest
from ciir.training import classifier


def trained_stages(folder):
    return dict(re.findall(r"(\S+): training, because (.*)", (folder / "log.txt").read_text()))


def test_a_run_folder_holds_everything(run):
    table = pd.read_json(run / "results.json")
    assert np.isfinite(table[["value", "n", "floor", "ceiling"]]).all(axis=None)
    assert (table.n > 0).all()
    assert not table.duplicated(["table", "metric", "source", "target", "condition"]).any()
    assert table.paper.isna().all()  # this is not the paper's data
    page = (run / "report.html").read_text()
    assert all(f"<figcaption>{a} → {b}<" in page for a in "abc" for b in "abc" if a != b)
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert r"a $\to$ b" in (run / "tables.tex").read_text()
    assert "| a → b |" in (run / "tables.md").read_text()
    provenance = json.loads((run / "provenance.json").read_text())
    assert provenance["environment"].keys() >= {"device", "precision", "libraries"}
    assert tiny.dataset("a").test.digest() in provenance["data"]["a"]["test"]


def test_every_kind_of_figure_in_the_paper_is_measured(paper_run):
    ours = {(row.table, row.metric, row.condition) for row in read_rows(paper_run / "results.json")}
    assert {(table, metric, condition) for table, metric, _, _, condition in paper.FIGURES} <= ours


def test_a_killed_run_resumes_to_the_same_figures_and_bars_a_second_process(
    paper_run, corpus, tmp_path, start_run
):
    process, deadline = start_run(tmp_path), time.monotonic() + 200
    while not (tmp_path / "stages" / "unified.safetensors").exists():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.001)
    process.send_signal(19)  # stopped, it still holds the folder
    with pytest.raises(ciir.CiirError, match="Another process"):
        ciir.reproduce(tmp_path, tiny.recipe(), data=corpus)
    process.kill()
    process.wait()
    assert not (tmp_path / "results.json").exists()
    assert ciir.reproduce(tmp_path, tiny.recipe(), data=corpus) == read_rows(paper_run / "results.json")
    assert "private.a: reused" in (tmp_path / "log.txt").read_text()


def test_a_finished_run_is_never_overwritten(paper_run, corpus, monkeypatch):
    before = (paper_run / "results.json").read_bytes(), read_manifest(paper_run)
    with pytest.raises(ciir.CiirError, match=r"other settings \(router.steps 100 → 50\)"):
        ciir.reproduce(paper_run, tiny.recipe(changes={"router.steps": 50}), data=corpus)
    other_data = ciir.Corpus(
        "tiny", (tiny.dataset("a", per_class=50), corpus.base[1]), corpus.attached, corpus.coded
    )
    with pytest.raises(ciir.CiirError, match=r"other settings \(data "):
        ciir.reproduce(paper_run, tiny.recipe(), data=other_data)
    with monkeypatch.context() as patch, pytest.raises(ciir.CiirError, match=r"its stage .* its code"):  # noqa: PT012
        patch.setattr(classifier, "cross_entropy", lambda logits, *_: jnp.mean(logits**2))
        ciir.reproduce(paper_run, tiny.recipe(), data=corpus)
    with pytest.raises(ciir.CiirError, match="another kind of run"):
        ciir.evaluate(paper_run, data=corpus, out=paper_run)
    assert before == ((paper_run / "results.json").read_bytes(), read_manifest(paper_run))


def test_a_rerun_reads_the_earlier_runs_data_folder(corpus, tmp_path, monkeypatch):
    folders = []
    monkeypatch.setattr(runs, "public_corpus", lambda data, _: folders.append(str(data)) or corpus)
    monkeypatch.setattr(runs, "train_and_evaluate", lambda *_: [])
    ciir.reproduce(tmp_path / "first", data=tmp_path / "data")
    ciir.rerun(tmp_path / "first", tmp_path / "second", {})
    assert folders == [str(tmp_path / "data")] * 2


def test_a_folder_of_other_files_is_refused(corpus, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ciir.CiirError, match="no run's folder"):
        ciir.reproduce(tmp_path, tiny.recipe(), data=corpus)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


class LinearReceiver(nnx.Module):
    def __init__(self, blueprint, rngs):
        self.layer, self.shape = (
            Dense(blueprint.dim, int(np.prod(blueprint.shape)), rngs, 0.01),
            blueprint.shape,
        )

    def __call__(self, z):
        return self.layer(z).reshape(-1, *self.shape)


def squared_loss(adapter, batch, given, key):
    return jnp.mean((adapter(batch["latent"]) - jnp.eye(tiny.CLASSES)[batch["address"]]) ** 2)


def test_a_changed_network_or_loss_trains_only_what_depends_on_it(paper_run, corpus, tmp_path, command):
    changes = {"receiver.network": LinearReceiver, "read_adapter.loss": squared_loss}
    ciir.rerun(paper_run, tmp_path, changes, data=corpus)
    reasons = trained_stages(tmp_path)
    fixed = {"fixed_vectors.frozen_receiver", "fixed_vectors.trained_receiver"}
    assert reasons.keys() == {"receiver.a", "receiver.b", "read_adapter.c", "expansion"} | fixed
    assert reasons["read_adapter.c"] == "of a change in its code"
    assert "the stage receiver.a" in reasons["expansion"]

    with pytest.raises(ciir.CiirError, match=r"modules=\{'LinearReceiver'"):
        ciir.load(tmp_path)
    assert ciir.load(tmp_path, modules={"LinearReceiver": LinearReceiver}).sample(0, "a").shape == (
        1,
        12,
        12,
        1,
    )
    status, output, _ = command("compare", paper_run, tmp_path)
    assert status == 0
    assert "receiver.network: None → LinearReceiver" in output
    assert re.search(r"SSIM +mean +input-dependent +0\.\d+ +0\.\d+ +[-+]0\.\d+", output)


def test_evaluating_the_saved_space_gives_the_runs_figures(aligned_run, corpus):
    rows = ciir.evaluate(aligned_run / "space", data=corpus)
    assert {row.table for row in rows} >= {"realization", "transfer", "spelling"}
    assert set(rows) <= set(read_rows(aligned_run / "results.json"))


def test_several_seeds_give_a_mean_and_a_spread(paper_run, corpus, tmp_path):
    rows = ciir.reproduce(tmp_path, tiny.recipe(), data=corpus, seeds=2, start_from=paper_run)
    first, second = (read_rows(tmp_path / f"seed-{seed}" / "results.json") for seed in (0, 1))
    assert first == read_rows(paper_run / "results.json") != second
    assert rows == read_rows(tmp_path / "results.json") == mean_over_seeds([first, second])
    assert read_manifest(tmp_path) == read_manifest(paper_run)


def test_the_spread_is_the_sample_standard_deviation():
    (row,) = mean_over_seeds([[Row("t", "m", "", "", "", value, 9, 0, 100)] for value in (1, 2, 3)])
    assert (row.value, row.spread, row.n) == (2, 1, 9)
