import dataclasses
import json
import sys
from pathlib import Path

import field_events
import numpy as np
import own
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import ciir
from ciir.metrics import majority_share
from ciir.results import read_rows

QUICK = ciir.JointSettings(steps=100, channels=(8,), hidden=32, dim=8, batch_size=16, learning_rate=0.01)
OPTIONS = [
    f"--set={key}={getattr(QUICK, key)}" for key in ("steps", "channels", "hidden", "dim", "learning_rate")
]


@pytest.fixture
def index(aligned, corpus):
    index = ciir.Index(aligned)
    for dataset in corpus.base:
        index.add(dataset.test.x, dataset.name)
    return index


def test_search_is_exact_and_crosses_datasets(index, aligned, corpus):
    queries, items = corpus.attached[0].test, corpus.base[1].test
    expected = aligned.embed(queries.x, "c") @ aligned.embed(items.x, "b").T
    found = index.search(queries.x, "c", k=5, within="b")
    np.testing.assert_allclose(
        [[hit.score for hit in hits] for hits in found], -np.sort(-expected)[:, :5], atol=1e-5
    )
    assert np.mean([items.labels[int(hits[0].id)] for hits in found] == queries.labels) > 0.9
    assert len(index.search(queries.x[:1], "c", k=10**9)[0]) == len(index) == 2 * len(items)
    assert len(index.search(queries.x[:1], "c", k=999, within="a")[0]) == len(items)
    assert index.search(queries.x[:1], "c", within="c") == [[]]


def test_a_doubtful_item_ranks_below_the_sure_ones(index, corpus):
    test = corpus.base[0].test
    first, second = (test.x[test.labels == k] / 255 for k in (0, 1))
    index.add((first[:1] + second[:1]) / 2, "a", ids=["blend"])
    ranked = [hit.id for hit in index.search(first[:1], "a", k=99, within="a")[0]]
    assert ranked.index("blend") >= len(first)


def test_items_are_added_later_and_replaced_by_id(index, aligned, corpus, tmp_path):
    index.save(tmp_path)
    index, x, count = ciir.Index.load(tmp_path, aligned), corpus.attached[0].test.x, len(index)
    index.add(x[:2], "c", ids=["one", "two"], labels=["old", "old"])
    index.add(x[2:3], "c", ids=["one"], labels=["new"])
    index.save(tmp_path)
    index = ciir.Index.load(tmp_path, aligned)
    assert len(index) == count + 2
    assert index.search(x[2:3], "c", k=1, within="c")[0][0][:3] == ("one", "c", "new")
    assert len(list(tmp_path.glob("*.faiss"))) == 1


def test_an_index_refuses_another_model_and_survives_an_attachment(aligned, paper_run, corpus, tmp_path):
    base = ciir.AddressSpace(aligned.members[:2], "aligned")
    (index := ciir.Index(base)).add(corpus.base[0].test.x, "a")
    index.save(tmp_path)
    assert ciir.Index.load(tmp_path, aligned).search(corpus.attached[0].test.x[:1], "c")[0]
    renamed = ciir.AddressSpace([dataclasses.replace(aligned.bank, name="z")], "aligned")
    for other in (ciir.load(paper_run), renamed):
        with pytest.raises(ciir.CiirError, match="another model"):
            ciir.Index.load(tmp_path, other)
    (vectors,) = tmp_path.glob("*.faiss")
    vectors.write_bytes(vectors.read_bytes()[:-4])
    with pytest.raises(ciir.CiirError, match="damaged"):
        ciir.Index.load(tmp_path, aligned)


def test_without_faiss_the_message_names_the_extra(aligned, monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.raises(ciir.CiirError, match=r"\[search\]"):
        ciir.Index(aligned)


def test_the_commands_index_folders_and_joined_items(clinic, command, tmp_path):
    options = "--space", clinic / "run", "--index", tmp_path / "index"
    assert command("index", clinic / "xrays", "--from=xrays", *options)[0] == 0
    assert (
        "holds 160"
        in command("index", clinic / "xrays", clinic / "coughs", "--from=xrays", "--from=coughs", *options)[1]
    )
    search = "search", "purr and milk", "--from=notes", "-k3", *options
    hits = list(map(json.loads, command(*search, "--in=coughs", "--json")[1].splitlines()))
    assert [(hit["dataset"], hit["class"], Path(hit["id"]).parent.name) for hit in hits] == [
        ("xrays+coughs", "cat", "cat")
    ] * 3
    status, table, _ = command(
        *search, clinic / "xrays/cat/0.png", "--from=xrays", "--picture", tmp_path / "hits.png"
    )
    assert (status, table.count("/cat/")) == (0, 3)
    assert (tmp_path / "hits.png").is_file()
    assert "another model" in command("search", "x.png", "--from=mnist", "--index", tmp_path / "index")[0]


def test_contrastive_towers_find_partners(command, tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 6))
    np.save(tmp_path / "left.npy", x)
    pd.DataFrame(x[:, ::-1] * 9 + 100, columns=list("uvwxyz")).to_csv(tmp_path / "right.csv")
    sides = tmp_path / "left.npy", tmp_path / "right.csv"
    assert command("contrastive", *sides, "--out", tmp_path / "run", *OPTIONS, "--set=linear=1")[0] == 0
    assert [(row.value > 90, row.floor, row.n) for row in read_rows(tmp_path / "run/results.json")] == [
        (True, 4, 50)
    ] * 2
    options = "--space", tmp_path / "run", "--index", tmp_path / "index"
    command("index", sides[1], "--from=right", *options)
    hits = map(
        json.loads, command("search", sides[0], "--from=left", "-k1", "--json", *options)[1].splitlines()
    )
    assert np.mean([hit["query"].split("#")[1] == hit["id"].split("#")[1] for hit in hits]) > 0.9
    assert "joint space" in command("route", sides[0], "--from=left", *options[:2])[0]
    with pytest.raises(ciir.CiirError, match="same number of samples"):
        ciir.fit_contrastive({"a": x, "b": x[1:]})


def test_triplets_join_datasets_of_which_one_lacks_a_class(clinic, command, tmp_path):
    own.save_texts(tmp_path / "notes.csv", own.NAMES[:3])
    sources = clinic / "xrays", tmp_path / "notes.csv"
    assert command("triplets", *sources, "--out", tmp_path / "run", *OPTIONS)[0] == 0
    rows = {row.key: row.value for row in read_rows(tmp_path / "run/results.json")}
    assert rows["retrieval", "mAP@R", "mean", "mean", ""] > 95
    before, after = (
        rows["triplets", "triplet accuracy, cosine", "notes", "notes", f"{when} training"]
        for when in ("before", "after")
    )
    assert before < 80 < 95 < after


def test_a_euclidean_space_is_searched_by_distance(tmp_path):
    x, labels = own.vectors()
    settings = QUICK.replace({"distance": "euclidean", "margin": 1})
    ciir.fit_triplets([ciir.Dataset.from_arrays(x, labels, name="v")], settings).save(tmp_path)
    space = ciir.load_any(tmp_path)
    (index := ciir.Index(space)).add(x[1:], "v", labels=labels[1:])
    hits, distances = (
        index.search(x[:1], "v", k=20)[0],
        cdist(space.embed(x[:1], "v"), space.embed(x[1:], "v")),
    )
    np.testing.assert_allclose([-hit.score for hit in hits], np.sort(distances[0])[:20], atol=1e-3)
    assert {hit.label for hit in hits} == {"0"}


def test_rows_that_cycle_through_the_classes_are_no_collapse():
    x = np.eye(4)[np.arange(1600) % 4]
    space = ciir.fit_contrastive({"a": x, "b": x}, QUICK)
    assert (space.embed(x[:4], "a") @ space.embed(x[:4], "b").T).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_a_collapse_is_reported():
    """With labels that mean nothing, one point for all is what the hardest triplets lead to."""
    x = np.random.default_rng(0).normal(size=(2000, 2))
    with pytest.raises(ciir.CiirError, match="collapsed"):
        ciir.fit_triplets(
            [ciir.Dataset.from_arrays(x, np.arange(2000) % 4, name="v")], QUICK.replace({"spread_weight": 0})
        )


def test_the_field_events_floors_and_ceilings_are_the_published_ones(real_data):
    test = pd.read_csv(real_data / "field_events/notes.csv").query("split == 'test'")
    assert [round(field_events.ceiling(test, line), 4) for line in (True, False)] == [0.2659, 0.16]
    assert majority_share(pd.factorize(test.kind)[0]) == 0.442
