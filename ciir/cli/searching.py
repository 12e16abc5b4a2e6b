"""Commands that build an index, and search it."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ciir.cli.options import AsJson, Space, Texts
from ciir.cli.terminal import each_or_error, plain, start

Sources = Annotated[
    list[str],
    Option("--from", metavar="NAME", help="The inputs' dataset. Several, with one input each, join them."),
]
Folder = Annotated[Path, Option("--index", "--out", metavar="DIR", help="The index's folder.")]
PICTURED = 20  # queries and hits, at most


def index(
    sources: Sources,
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Files, folders, .csv or .npy.")
    ] = None,
    texts: Texts = None,
    space: Space = None,
    folder: Folder = Path("index"),
) -> None:
    """Embed a collection and add it to an index, which is made if there is none."""
    start()
    from ciir.files import locked
    from ciir.retrieval.filing import Embedded, embed_files
    from ciir.retrieval.index import Index
    from ciir.retrieval.storage import MANIFEST
    from ciir.space.loading import load_any

    empty = Index(load_any(space))

    def add(found: Embedded) -> None:
        with locked(folder):
            held = Index.load(folder, empty.space) if (folder / MANIFEST).exists() else empty
            held.add_embeddings(found.embeddings, sources, found.ids, found.labels)
            held.save(folder)
        print(f"{len(found.ids):,} items are added, and {folder} holds {len(held):,}.")

    raise each_or_error(embed_files(empty.space, [*(files or ()), *(texts or ())], sources), add)


def search(
    sources: Sources,
    queries: Annotated[
        list[str] | None, Argument(metavar="QUERY...", help="A file or a folder, or a text.")
    ] = None,
    texts: Texts = None,
    within: Annotated[str | None, Option("--in", metavar="NAME", help="[default: every dataset]")] = None,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="Items for each query.")] = 10,
    space: Space = None,
    folder: Folder = Path("index"),
    as_json: AsJson = False,
    picture: Annotated[Path | None, Option(metavar="FILE", help="Also draw the items, as a PNG.")] = None,
) -> None:
    """Find the nearest items of any dataset."""
    start()
    from ciir.files import write_new
    from ciir.report import tables
    from ciir.report.pictures import sheet_png
    from ciir.retrieval.filing import Embedded, displayed, embed_files
    from ciir.retrieval.index import Index
    from ciir.space.loading import load_any

    held = Index.load(folder, load_any(space))
    takes_text = any(held.space.member(name).modality.kind == "text" for name in sources)
    inputs = [*(_as_input(query, takes_text) for query in queries or ()), *(texts or ())]

    def answer(found: Embedded) -> None:
        results = dict(
            zip(found.ids, held.search_embeddings(found.embeddings, sources, k, within), strict=True)
        )
        for query, hits in results.items():
            records: list[dict[str, Any]] = [
                {
                    "rank": rank,
                    "id": hit.id,
                    "dataset": hit.dataset,
                    "class": hit.label,
                    "score": round(hit.score, 4),
                }
                for rank, hit in enumerate(hits, start=1)
            ]
            if as_json:
                print(*(json.dumps({"query": query} | record) + "\n" for record in records), sep="", end="")
            else:
                cells = [
                    [plain("" if cell is None else cell) for cell in record.values()] for record in records
                ]
                tables.show(
                    [tables.Table(plain(query), ("Rank", "Item", "Dataset", "Class", "Score"), cells, 4)]
                )
        if picture:
            first = enumerate(list(results.items())[:PICTURED], start=1)
            rows = {
                f"{n}. {Path(query).name}": displayed(held.space, hits[:PICTURED])
                for n, (query, hits) in first
            }
            print(f"See {write_new(picture.with_suffix(''), {'.png': sheet_png(rows)})[0]}", file=sys.stderr)

    raise each_or_error(embed_files(held.space, inputs, sources), answer)


def _as_input(query: str, takes_text: bool) -> Path | str:
    """A query that looks like a file's name stays one, so that a mistyped path is not searched as words."""
    from ciir.data.modality import KINDS_BY_SUFFIX

    is_path = os.path.exists(query) or Path(query).suffix.lower() in (*KINDS_BY_SUFFIX, ".csv")  # noqa: PTH110
    return Path(query) if is_path or not takes_text else query
