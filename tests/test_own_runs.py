"""`train` and `attach` on every modality, through the command line."""

import json
import shutil

import jax
import numpy as np
import own
import pytest
import soundfile
import tiny
from flax import nnx
from hypothesis import given, settings
from hypothesis import strategies as st

import ciir
from ciir.nn.dense import Dense
from ciir.nn.networks import AddressEncoder
from ciir.results import read_rows
from ciir.space.member import Member


@pytest.fixture(scope="module")
def attached(clinic):
    """The clinic, with vectors of only two of its classes."""
    x, labels = own.vectors(classes=2)
    dataset = ciir.Dataset.from_arrays(x, np.array(["CAT", "<b>Owl"])[labels], name="levels")
    ciir.train(clinic / "more", [dataset], tiny.recipe("aligned"), onto=ciir.load(clinic / "run"))
    return clinic / "more"


def test_every_modality_drives_every_other(clinic):
    rows = read_rows(clinic / "run/results.json")
    transfers = [row for row in rows if row.key[:2] == ("transfer", "end-to-end") and row.source != "mean"]
    assert len(transfers) == 6
    assert min(row.value for row in transfers) > 80
    space = ciir.load(clinic / "run")
    assert {space.classes(name) for name in space.datasets} == {("<b>owl", "cat", "dög 2", "dög 10")}
    assert set(space.translate([clinic / "xrays/cat/0.png"], "xrays", "notes").outputs[0].split()) & {
        "purr",
        "milk",
        "whiskers",
    }


def test_the_report_flags_small_counts_and_keeps_names_as_text(clinic):
    page = (clinic / "run/report.html").read_text()
    assert "Small count: xrays" in page
    assert "&lt;b&gt;owl" in page
    assert "<b>" not in page
    assert '"dög 10" = 3' in (clinic / "run/classes.toml").read_text()


def test_attaching_changes_no_earlier_output_and_marks_what_it_cannot_measure(clinic, attached):
    before, after = ciir.load(clinic / "run"), ciir.load(attached)
    for target in before.datasets:
        old, new = (space.translate(own.texts()[0], "notes", target) for space in (before, after))
        for a, b in zip(old, new, strict=True):
            np.testing.assert_array_equal(a, b)
    unmeasured = {
        (row.source, row.target) for row in read_rows(attached / "results.json") if row.value is None
    }
    assert unmeasured == {pair for name in before.datasets for pair in ((name, "levels"), ("levels", name))}
    assert "not measured" in (attached / "report.html").read_text()


def test_an_address_that_the_target_lacks_is_marked_and_never_drawn(attached, command, tmp_path):
    space = ciir.load(attached)
    assert space.classes("levels") == ("<b>Owl", "CAT", None, None)
    result = space.translate(own.WORDS, "notes", "levels")
    assert result.missing.tolist() == [False, True, True, False]
    np.testing.assert_allclose(result.outputs[0], 1000 + 50 * np.eye(6)[0], atol=15)  # in the user's units
    assert set(space.route(np.random.default_rng(0).normal(0, 5000, (99, 6)), "levels").address) == {0, 1}
    for call in (
        lambda: space.sample(2, "levels"),
        lambda: space.realize(space.prototypes("notes"), "levels"),
    ):
        with pytest.raises(ciir.CiirError, match="no class at address 2"):
            call()
    options = "--from=notes", "--to=levels", "--space", attached, "--out", tmp_path
    assert "MISSING" in command("translate", "--text", own.WORDS[1], *options)[1]
    assert not list(tmp_path.iterdir())
    assert command("sample", "--space", attached, "--out", tmp_path)[0] == 0
    assert len(list(tmp_path.glob("levels/*.npy"))) == 4


def test_a_table_of_texts_becomes_sounds_that_can_be_played(clinic, command, tmp_path):
    (tmp_path / "new.csv").write_text("Text\nPurr! Milk.\nlorem ipsum\n")
    options = "--from=notes", "--to=coughs", "--space", clinic / "run", "--out", tmp_path, "--json"
    known, strange = map(json.loads, command("translate", tmp_path / "new.csv", *options)[1].splitlines())
    assert (known["class"], strange["familiar"]) == ("cat", False)
    wave, rate = soundfile.read(known["outputs"][1])
    assert np.abs(np.fft.rfft(wave)).argmax() * rate / len(wave) == pytest.approx(500, rel=0.25)


def test_near_names_stop_before_training_with_a_map_that_can_be_passed_back(clinic, command, tmp_path):
    own.save_pictures(tmp_path / "sketches", ("Cats", "fish", "owl"))
    arguments = (
        "attach",
        tmp_path / "sketches",
        "--space",
        clinic / "run",
        "--out",
        tmp_path / "out",
        *own.quick(0),
    )
    assert "match the others' only in part" in command(*arguments)[0]
    assert not (tmp_path / "out").exists()
    draft = tmp_path / "out.classes.toml"
    draft.write_text(edited := draft.read_text().replace('"fish" = 2', '"fish" = "skip"'))
    command(*arguments)
    assert draft.read_text() == edited
    assert command(*arguments, "--classes", draft)[0] == 0
    assert ciir.load(tmp_path / "out").classes("sketches") == ("owl", "Cats", None, None)

    measured = {
        (row.source, row.target) for row in ciir.evaluate(tmp_path / "out") if row.table == "transfer"
    }
    assert ("coughs", "sketches") in measured
    shutil.copy(clinic / "xrays/cat/0.png", tmp_path / "sketches/owl/new.png")
    rows = ciir.evaluate(tmp_path / "out")  # its test split may no longer be unseen
    assert {row.value for row in rows if "sketches" in row.key[2:4] and row.table == "transfer"} == {None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train mnsit --out new", "Did you mean 'mnist'"),
        ("train xrays xrays --out new", "already has a dataset"),
        ("train xrays --size 500 --out new", "from 12 to 128"),
        ("train xrays --ink xray --out new", "Did you mean 'xrays'"),
        ("train xrays --group patient --out new", "has no groups"),
        ("train notes.csv --label notes=kind --out new", "one column 'kind'"),
        ("train xrays --out coughs", "no run's folder"),
        ("attach xrays --space run --out new", "already has a dataset"),
        ("attach xrays --name ../x --space run --out new", "cannot be named"),
        ("attach xrays --name x --space run --out run", "Choose another --out"),
        ("route xrays --from xray --space run", "Did you mean 'xrays'"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(clinic, command, monkeypatch, arguments, cause):
    monkeypatch.chdir(clinic)
    before = {path: path.stat().st_mtime_ns for path in clinic.rglob("*")}
    message = command(*arguments.split())[0]
    assert cause in message
    assert "\n" not in message
    assert {path: path.stat().st_mtime_ns for path in clinic.rglob("*")} == before


class Encoder(AddressEncoder):
    pass


class Receiver(nnx.Module):
    def __init__(self, blueprint, rngs):
        self.layer = Dense(blueprint.dim, blueprint.shape[0], rngs, 0.01)

    def __call__(self, z):
        return self.layer(z)


@pytest.mark.parametrize("name", ["paper", "aligned"])
def test_vectors_and_texts_attach_under_either_recipe_with_networks_of_ones_own(name, request, tmp_path):
    (x, labels), space = own.vectors(), ciir.load(request.getfixturevalue(f"{name}_run"))
    dataset = ciir.Dataset.from_arrays(x, labels, name="v")
    ciir.attach(space, dataset, tiny.recipe(name), encoder=Encoder, receiver=Receiver).save(tmp_path)
    with pytest.raises(ciir.CiirError, match="network of your own"):
        ciir.load(tmp_path, {"Encoder": Encoder})
    space = ciir.load(tmp_path, {"Encoder": Encoder, "Receiver": Receiver})
    pictures = space.translate(x, "v", "a").outputs
    assert np.mean(space.translate(pictures, "a", "v").outputs.argmax(axis=1) == labels) > 0.9


def test_brightness_alone_can_be_the_class_and_classes_may_be_very_unequal():
    labels = np.repeat([0, 1, 2], [600, 60, 12])
    x = 0.2 + 0.25 * labels[:, None, None] + np.random.default_rng(0).uniform(0, 0.1, (len(labels), 12, 12))
    space = ciir.fit([ciir.Dataset.from_arrays(x, labels, name="a")], tiny.recipe("aligned"))
    assert space.route(x[[0, 600, -1]], "a").address.tolist() == [0, 1, 2]
    np.testing.assert_allclose(
        space.sample([0, 1, 2], "a", 3).mean(axis=(1, 2, 3)), [0.25, 0.5, 0.75], atol=0.06
    )


@settings(max_examples=8)
@given(st.permutations(range(4)), st.lists(st.text(min_size=1), min_size=4, max_size=4), st.booleans())
def test_saving_and_loading_keeps_every_name_setting_and_weight(
    attached, tmp_path_factory, order, names, half
):
    space, folder = ciir.load(attached), tmp_path_factory.mktemp("saved")
    members = [space.members[index] for index in order]
    members = [
        Member(**{key: vars(m)[key] for key in Member.__match_args__} | {"classes": tuple(names)})
        for m in members
    ]
    ciir.AddressSpace(members, "aligned").save(folder, half)
    for before, after in zip(members, ciir.load(folder).members, strict=True):
        assert (before.name, before.classes, before.modality) == (after.name, after.classes, after.modality)
        for a, b in zip(*(jax.tree.leaves((m.wiring, m.calibration)) for m in (before, after)), strict=True):
            np.testing.assert_allclose(a, b, rtol=half * 1e-3, atol=half * 1e-7)
