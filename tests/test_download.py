import functools
import hashlib
import http.server
import socket
import threading
import zipfile

import pytest

import ciir
from ciir.data.public import catalogue
from ciir.data.public.download import Remote, download_all


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "served.bin").write_bytes(b"digits" * 100_000)
    with zipfile.ZipFile(tmp_path / "served.zip", "w") as archive:
        archive.writestr("a.csv", "1,2")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_fetch_downloads_what_is_missing_and_only_that(server, tmp_path, monkeypatch, command):
    remote = Remote(f"{server}/served.bin", sha256(b"digits" * 100_000))
    monkeypatch.setitem(catalogue.PUBLIC_SETS, "fsdd", catalogue.PublicSet(None, ("clips.bin",), remote))
    assert command("fetch", "fsdd", "--data", tmp_path / "data")[0] == 0
    assert (tmp_path / "data/fsdd/clips.bin").read_bytes() == b"digits" * 100_000
    (tmp_path / "served.bin").unlink()
    assert command("fetch", "fsdd", "--data", tmp_path / "data")[0] == 0


@pytest.mark.parametrize(
    ("file", "checks", "cause"),
    [
        ("served.bin", {"sha256": sha256(b"other")}, "does not match"),
        ("served.zip", {"members": {"a.csv": sha256(b"other")}}, "checksum of a.csv"),
        ("absent.bin", {}, "404"),
    ],
)
def test_a_bad_download_leaves_no_file(server, tmp_path, file, checks, cause):
    with pytest.raises(ciir.CiirError, match=cause):
        download_all([(tmp_path / "data" / file, Remote(f"{server}/{file}", **checks))])
    assert not list((tmp_path / "data").iterdir())


def test_offline_a_run_names_every_missing_file_before_it_starts(tmp_path, monkeypatch, command):
    with socket.socket() as closed:  # every request goes to this port, where nothing listens
        closed.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        message, _, _ = command("reproduce", "--data", tmp_path / "data", "--out", tmp_path / "run")
    assert "cannot be reached" in message
    for name, public in catalogue.PUBLIC_SETS.items():
        for file in public.files:
            assert (
                f"{file}\n    from {public.remote(file).url}\n    into {tmp_path / 'data' / name}" in message
            )
    assert not (tmp_path / "run").exists()
