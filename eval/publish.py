"""Write the docs' tables from the results in eval/results.

    python eval/publish.py [--paper RUN] [--aligned RUN] [--aligned-500 RUN] [--shipped RUN]

A run that is named has its results copied in first. A recipe's also gets its picture of every pair.
"""

import argparse
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
from doc_tables import RESULTS, ROOT, TABLES

import ciir
from ciir.data.image import encode_png
from ciir.report import tables
from ciir.report.pictures import sheet_png

PAGES = (ROOT / "README.md", ROOT / "ciir/shipped/README.md", *sorted(ROOT.glob("docs/*.md")))


def with_current_tables(text: str) -> str:
    """A page with each table between `<!-- table: NAME -->` and `<!-- end -->` written anew."""
    pattern = r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)"
    return re.sub(
        pattern, lambda m: f"{m[1]}\n{tables.markdown(TABLES[m[2]]())}\n{m[3]}", text, flags=re.DOTALL
    )


def every_pair(run: Path, data: str | None) -> bytes:
    """A random test sample of each class of each dataset, above its output in every other dataset."""
    space, rng, rows = ciir.load(run), np.random.default_rng(0), {}
    for source in space.datasets:
        test = ciir.load_dataset(source, data).test
        x = test.x[[rng.choice(np.flatnonzero(test.labels == k)) for k in range(space.addresses)]]
        rows[source] = {source: space.member(source).modality.display(x)} | {
            f"to {target.name}": target.modality.display(space.translate(x, source, target.name).outputs)
            for target in space.members
            if target.name != source
        }
    pictures = [np.asarray(PIL.Image.open(io.BytesIO(sheet_png(block)))) for block in rows.values()]
    pictures = [np.pad(p, ((0, 14), (0, 14), (0, 0)), constant_values=255) for p in pictures]
    pictures += [np.full_like(pictures[0], 255)] * (len(pictures) % 2)
    return encode_png(np.vstack([np.hstack(pictures[i : i + 2]) for i in range(0, len(pictures), 2)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("paper", "aligned", "aligned-500", "shipped"):
        parser.add_argument(f"--{name}", type=Path, dest=name)
    parser.add_argument("--data", help="the public sets' folder")
    options = vars(parser.parse_args())
    data = options.pop("data")
    for name, run in options.items():
        if run and json.loads((run / "settings.json").read_bytes())["tuning"]:
            parser.error(f"{run} is a tuning run, and the tables are of the test split.")
        if run:
            shutil.copy(run / "results.json", RESULTS / f"{name}.json")
        if run and name in ("paper", "aligned"):
            shutil.copy(run / "provenance.json", RESULTS / f"{name}-provenance.json")
            (RESULTS / f"{name}.png").write_bytes(every_pair(run, data))
    for page in PAGES:
        page.write_text(with_current_tables(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
