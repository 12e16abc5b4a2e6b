import json
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import ciir
from ciir.data.image import encode_png
from ciir.recipes import PAPER, Stage


def test_help_imports_no_heavy_library():
    code = "import sys, ciir.cli; print({'jax', 'numpy', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_export_resolves():
    assert [getattr(ciir, name).__name__ for name in ciir.__all__] == ciir.__all__


def test_the_demo_runs_and_says_that_it_is_one(command, tmp_path):
    untrained = [f"--set={name}.steps=0" for name, stage in vars(PAPER).items() if isinstance(stage, Stage)]
    status, output, _ = command("demo", "--out", tmp_path, *untrained)
    assert status == 0
    assert "digits → printed_digits" in output
    assert "This is demo data" in (tmp_path / "report.html").read_text()
    assert ciir.load(tmp_path).datasets == ("digits", "shapes", "dial_tones", "printed_digits")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reproduce --recipe papr", "Did you mean 'paper'"),
        ("reproduce --set unified.step=3", "Did you mean 'unified.steps'"),
        ("reproduce --set unified.steps=many", "a whole number"),
        ("reproduce --set unified.batch_size=0", "above 0"),
        ("reproduce --set unified.loss=mine", "only be set from Python"),
        ("reproduce --set steps", "NAME=VALUE"),
        ("reproduce --from nowhere", "no run to start from"),
        ("evaluate nowhere", "holds no space"),
        ("compare nowhere else", "Cannot read results"),
        ("codes oak", "Unknown CIFAR-100 class"),
        ("info nowhere", "neither a folder nor a recipe"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    message, _, _ = command(*arguments.split())
    assert cause in message
    assert "\n" not in message
    assert not list(tmp_path.iterdir())


def test_codes(command):
    expected = {
        "class": 52,
        "name": "oak_tree",
        "superclass": "trees",
        "arithmetic": [5, 2],
        "hierarchical": [1, 7, 1],
    }
    assert json.loads(command("codes", "52", "--json")[1]) == expected


def test_info(command, aligned_run):
    assert "unified.cross_targets = 2" in command("info", "paper")[1]
    assert "c: kind image, height 12" in command("info", aligned_run)[1]
    assert "device: CPU" in command("info")[1]


def test_translate_takes_folders_goes_past_a_bad_file_and_loses_nothing(
    command, aligned_run, aligned, corpus, tmp_path
):
    x = corpus.base[0].test.x[:3]
    names = ["a/1.png", "b/1.PNG", "b/1.webp"]
    for name, sample in zip(names, x, strict=True):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(encode_png(sample))
    (tmp_path / "in/a/0.png").write_bytes(b"")
    (tmp_path / "in/a/.hidden.png").write_bytes(b"")
    status, output, errors = command(
        "translate",
        tmp_path / "in",
        "--from=a",
        "--to=b",
        "--space",
        aligned_run,
        "--out",
        tmp_path / "out",
        "--json",
    )
    assert status == 1
    assert errors.count("\n") == 1
    assert "0.png" in errors
    records, expected = [json.loads(line) for line in output.splitlines()], aligned.translate(x, "a", "b")
    assert [record["address"] for record in records] == expected.address.tolist()
    written = [np.asarray(PIL.Image.open(record["outputs"][0])) / 255 for record in records]
    np.testing.assert_allclose(written, expected.outputs[..., 0], atol=0.003)


def test_sample_draws_every_address_of_every_dataset(command, aligned_run, tmp_path):
    assert command("sample", "--space", aligned_run, "--out", tmp_path, "-n", 3)[0] == 0
    assert len(list(tmp_path.glob("[abc]/*.png"))) == 3 * 4 * 3
    assert (tmp_path / "overview.png").is_file()


def test_a_table_of_paths_goes_past_a_missing_file_and_stays_inside_out(
    command, aligned_run, corpus, tmp_path
):
    (tmp_path / "a.png").write_bytes(encode_png(corpus.base[0].test.x[0]))
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/list.csv").write_text("path\ngone.png\n../a.png\n")
    options = "--from=a", "--to=b", "--space", aligned_run, "--out", tmp_path / "out"
    status, _, errors = command("translate", tmp_path / "meta/list.csv", *options)
    assert (status, "gone.png" in errors) == (1, True)
    assert list(tmp_path.rglob("*.b.png")) == [tmp_path / "out/a.b.png"]
