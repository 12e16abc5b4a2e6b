"""Downloading the upstream files that a data folder lacks."""

import hashlib
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ciir.errors import CiirError
from ciir.progress import progress_bar

TIMEOUT_SECONDS = (4, 30)  # to connect, and between two reads


@dataclass(frozen=True)
class Remote:
    url: str
    sha256: str | None = None
    # For a zip that its server packs anew, the files inside carry the checksums.
    members: Mapping[str, str] = field(default_factory=dict)


def download_all(missing: Sequence[tuple[Path, Remote]]) -> None:
    """Download each file. The first failure stops it, and names everything that is still missing."""
    for index, (path, remote) in enumerate(missing):
        try:
            _download(path, remote)
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            listing = "".join(
                f"\n  {path.name}\n    from {remote.url}\n    into {path.parent}"
                for path, remote in missing[index:]
            )
            raise CiirError(
                f"Cannot download {path.name}: {_cause(error)}\n"
                f"Run `ciir fetch` on a machine with a network, or put these files in place:{listing}"
            ) from error


def _download(path: Path, remote: Remote) -> None:
    import pooch
    import requests

    def stream(url: str, partial: str, _: object) -> None:
        with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            size = int(response.headers.get("content-length", 0)) or None
            with Path(partial).open("wb") as file, progress_bar(path.name, size) as advance:
                for block in response.iter_content(1 << 18):
                    advance(file.write(block))
        _check_members(partial, remote.members)

    pooch.get_logger().setLevel("WARNING")
    path.parent.mkdir(parents=True, exist_ok=True)
    # pooch moves the file into place only when it is whole and its checksum matches.
    pooch.retrieve(remote.url, remote.sha256, path.name, path.parent, downloader=stream)


def _check_members(archive: str, members: Mapping[str, str]) -> None:
    for name, sha256 in members.items():
        with zipfile.ZipFile(archive) as files:
            if hashlib.sha256(files.read(name)).hexdigest() != sha256:
                raise ValueError(f"the checksum of {name} does not match.")


def _cause(error: Exception) -> str:
    import requests

    unreachable = isinstance(error, requests.ConnectionError | requests.Timeout)
    return "the server cannot be reached." if unreachable else str(error)
