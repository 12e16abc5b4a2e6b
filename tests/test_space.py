import json
import shutil
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
import tiny

import ciir
from ciir.results import read_rows
from ciir.space.storage import read_manifest


def test_the_public_interface(run, corpus):
    space, test = ciir.load(run), corpus.base[0].test
    n = len(test)
    assert space.datasets == ("a", "b", "c")
    assert space.classes("c") == ("0", "1", "2", "3")
    routing = space.route(test.x, source="a")
    assert np.mean(routing.address == test.labels) > 0.9
    assert routing.confidence.shape == routing.familiar.shape == (n,)
    z = space.write(test.x, source="a")
    np.testing.assert_allclose(z, space.write(test.x, source="a", address=routing.address), atol=1e-5)
    np.testing.assert_allclose(
        space.translate(test.x, "a", "b").outputs, space.realize(z, target="b"), atol=1e-5
    )
    assert space.prototypes("a").shape == (4, 48)
    drawn = space.sample(3, target="c", n=8, seed=0)
    assert drawn.shape == (8, 12, 12, 1)
    assert 0 <= drawn.min() <= drawn.max() <= 1
    np.testing.assert_array_equal(drawn, space.sample(3, target="c", n=8))
    assert not np.array_equal(drawn, space.sample(3, target="c", n=8, seed=1))
    assert space.translate(test.x[:0], "a", "c").outputs.shape == (0, 12, 12, 1)


def test_every_accepted_form_of_an_array_gives_the_same_answer(aligned, corpus):
    x = corpus.base[0].test.x
    expected = aligned.write(x, "a")
    for form, value_range in [
        (x[..., 0], None),
        (jnp.asarray(x / 255), None),
        (x * 1.0, (0, 255)),
        (x / 127.5 - 1, (-1, 1)),
    ]:
        np.testing.assert_allclose(aligned.write(form, "a", value_range=value_range), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x * 1.0, "value_range"),
        (lambda x: x / 127.5 - 1, "value_range"),
        (lambda x: x.transpose(0, 3, 1, 2), "channels last"),
        (lambda x: x[0], "batch axis"),
        (lambda x: x[0, ..., 0], "batch axis"),
        (
            lambda x: x * np.where(np.arange(len(x)) == 2, np.nan, 0).reshape(-1, 1, 1, 1),
            "Sample 2 holds NaN",
        ),
    ],
)
def test_arrays_that_could_be_misread_are_refused(aligned, corpus, change, cause):
    with pytest.raises(ciir.CiirError, match=cause):
        aligned.route(change(corpus.base[0].test.x), "a")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda space: space.sample(4, "a"), "Address 4 does not exist"),
        (lambda space: space.write(np.zeros((1, 12, 12)), "a", address=-1), "Address -1"),
        (lambda space: space.sample(0, "aa"), "Did you mean 'a'"),
        (lambda space: space.sample(0, "a", diversity=2), "from 0 to 1"),
        (lambda space: space.realize(np.zeros((1, 3)), "a"), r"\[N, 48\]"),
        (lambda space: ciir.attach(space, tiny.dataset("A")), "already has a dataset"),
    ],
)
def test_bad_calls_are_refused(aligned, call, cause):
    with pytest.raises(ciir.CiirError, match=cause):
        call(aligned)


def test_saving_what_was_loaded_changes_nothing(run, tmp_path):
    ciir.load(run).save(tmp_path)
    assert read_manifest(tmp_path) == read_manifest(run)
    assert str(run) not in (tmp_path / "space.json").read_text()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda manifest: manifest.update(format=99), "Upgrade ciir"),
        (lambda manifest: manifest.pop("datasets"), "lacks 'datasets'"),
        (
            lambda manifest: manifest["networks"]["a/wiring/router"].update(hidden=5),
            "a/wiring/router/level/bias",
        ),
        (lambda manifest: manifest["networks"]["a/wiring/router"].update(name="eval"), "lacks 'eval'"),
    ],
)
def test_an_altered_manifest_is_refused(aligned_run, tmp_path, edit, cause):
    shutil.copytree(aligned_run / "space", tmp_path, dirs_exist_ok=True)
    edit(manifest := read_manifest(tmp_path))
    (tmp_path / "space.json").write_text(json.dumps(manifest))
    with pytest.raises(ciir.CiirError, match=cause):
        ciir.load(tmp_path).route(np.zeros((1, 12, 12)), "a")


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
def test_a_truncated_space_is_refused(aligned_run, tmp_path, pattern):
    shutil.copytree(aligned_run / "space", tmp_path, dirs_exist_ok=True)
    (path,) = tmp_path.glob(pattern)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(ciir.CiirError, match="damaged"):
        ciir.load(tmp_path)


@pytest.mark.parametrize("name", ["format-1-paper", "format-1-aligned"])
def test_a_stored_space_still_opens_and_gives_the_same_outputs(name):
    folder = Path(__file__).parent / "stored" / name
    space, stored = ciir.load(folder), np.load(folder / "outputs.npz")
    for source, target in ("ab", "ac", "ca"):
        result = space.translate(stored[source], source, target)
        np.testing.assert_allclose(result.outputs, stored[source + target], atol=1e-3)


def test_a_datasets_name_in_a_manifest_cannot_steer_a_path(aligned_run, tmp_path):
    shutil.copytree(aligned_run / "space", tmp_path, dirs_exist_ok=True)
    manifest = read_manifest(tmp_path)
    manifest["datasets"][0]["name"] = "../a"
    (tmp_path / "space.json").write_text(json.dumps(manifest))
    with pytest.raises(ciir.CiirError, match="cannot be named"):
        ciir.load(tmp_path)


def test_a_stored_run_is_evaluated_by_its_own_judges_to_its_own_figures(corpus, tmp_path):
    folder = Path(__file__).parent / "stored" / "format-1-run"
    now = {row.key: row.value for row in ciir.evaluate(folder, data=corpus, out=tmp_path)}
    then = {row.key: row.value for row in read_rows(folder / "results.json") if row.key in now}
    assert (tmp_path / "log.txt").read_text().count(": reused") == 3
    assert len(then) > 200
    assert {key: now[key] for key in then} == pytest.approx(then, rel=0.02, abs=0.01)


def test_a_stored_space_of_every_modality_still_opens_and_gives_the_same_outputs():
    folder = Path(__file__).parent / "stored" / "format-2-own"
    space, stored = ciir.load(folder), np.load(folder / "outputs.npz")
    assert space.classes("levels") == ("<b>Owl", "CAT", None, None)
    for target in space.datasets:
        result = space.translate(stored["texts"], "notes", target)
        assert result.familiar.tolist() == stored["familiar"].tolist()
        if target == "notes":
            assert result.outputs == stored[target].tolist()
        else:
            np.testing.assert_allclose(result.outputs, stored[target], atol=1e-2)


def test_a_stored_joint_space_and_its_index_still_open():
    folder = Path(__file__).parent / "stored" / "format-2-joint"
    (hits,) = ciir.Index.load(folder, ciir.load_any(folder)).search(["bark bone"], "notes", k=5)
    assert {hit.label for hit in hits} == {"1"}
