import os
import subprocess
import sys
from pathlib import Path

import jax
import own
import pytest
import tiny
from hypothesis import settings

import ciir
from ciir import cli

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
jax.config.update("jax_numpy_rank_promotion", "raise")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ.pop("CIIR_DATA", None)
    os.environ["CIIR_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    # The networks are tiny, so nearly all of the time would go to optimising their programs.
    os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
    jax.config.update("jax_disable_most_optimizations", True)
    ciir.configure()


@pytest.fixture(scope="session")
def corpus():
    return tiny.corpus()


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory, corpus):
    folder = tmp_path_factory.mktemp("runs") / "paper"
    ciir.reproduce(folder, tiny.recipe(), data=corpus)
    return folder


@pytest.fixture(scope="session")
def aligned_run(tmp_path_factory, corpus):
    folder = tmp_path_factory.mktemp("runs") / "aligned"
    ciir.reproduce(folder, tiny.recipe("aligned"), data=corpus)
    return folder


@pytest.fixture(params=["paper", "aligned"])
def run(request):
    return request.getfixturevalue(f"{request.param}_run")


@pytest.fixture(scope="session")
def aligned(aligned_run):
    return ciir.load(aligned_run)


@pytest.fixture(scope="session")
def shipped():
    return ciir.load()


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """Folders of pictures and of sounds, a table of texts, and the `run` that the command line trains."""
    folder = tmp_path_factory.mktemp("clinic")
    sources = (
        own.save_pictures(folder / "xrays"),
        own.save_sounds(folder / "coughs"),
        own.save_texts(folder / "notes.csv"),
    )
    arguments = ["train", *map(str, sources), "--size=coughs=16", "--out", str(folder / "run"), *own.quick()]
    cli.app(arguments, standalone_mode=False)
    return folder


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command line, and gives its exit status or message, its output and its errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ciir", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def start_run():
    started = []

    def start(folder):
        script = [sys.executable, Path(__file__).with_name("tiny.py"), folder]
        started.append(subprocess.Popen(script))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public sets are not beside the checkout")
    return folder
