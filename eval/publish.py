"""Write the docs' tables from the results in eval/results.

    python eval/publish.py [--paper RUN] [--aligned RUN] [--aligned-500 RUN] [--ablation DIR]

A run that is named has its results, and its picture of every pair, copied in first.
"""

import argparse
import io
import json
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import PIL.Image

import ciir
from ciir.data.image import encode_png
from ciir.report import tables
from ciir.report.pictures import sheet_png
from ciir.results import MEAN, Row, read_rows

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "eval" / "results"
FRECHET, NEAREST = "Fréchet distance (judge features)", "distance to nearest training sample"
OWN, PAIRS = (MEAN, MEAN, "input-dependent"), (MEAN, MEAN, "label-free")
HEADLINE = {
    "Own receiver: macro ARA": ("realization", "ARA", *OWN),
    "… diversity retention": ("realization", "diversity retention", *OWN),
    "… SSIM": ("realization", "SSIM", *OWN),
    "… L1": ("realization", "L1", *OWN),
    "MNIST → SVHN, end to end": ("transfer", "end-to-end", "mnist", "svhn", "label-free"),
    "SVHN → MNIST, end to end": ("transfer", "end-to-end", "svhn", "mnist", "label-free"),
    "All 20 pairs, end to end": ("transfer", "end-to-end", *PAIRS),
    "… their diversity retention": ("transfer", "diversity retention", *PAIRS),
}
FURTHER = {
    "All 20 pairs: feature diversity": ("transfer", "feature diversity", *PAIRS),
    "Worst pair's transfer retention": ("transfer", "transfer retention", "", "", "worst pair"),
    "Own receiver: routed ARA": ("realization", "ARA", MEAN, MEAN, "routed"),
    "Same input, another address: ARA": ("substitution", "ARA", MEAN, MEAN, "same input, another address"),
    **{
        f"CRA over five receivers: {condition}": ("spelling", "CRA", MEAN, MEAN, condition)
        for condition in (
            f"{c}, {z}" for z in ("prototypes", "sampled") for c in ("arithmetic", "hierarchical")
        )
    },
}


def results(name: str) -> dict[tuple[str, ...], Row]:
    return {row.key: row for row in read_rows(RESULTS / f"{name}.json")}


def side_by_side(figures: dict[str, tuple[str, ...]], *runs: str) -> tables.Table:
    """The floor, ceiling and count are the last run's."""
    loaded = [results(run) for run in runs]
    cells = []
    for label, key in figures.items():
        paper, *context = tables.context(loaded[-1][key])
        cells.append([label, paper, *(tables.value(run[key]) for run in loaded), *context])
    return tables.Table(
        "", ("Test split", "The paper", *(f"Our {run}" for run in runs), "Floor", "Ceiling", "n"), cells, 1
    )


def the_papers_figures() -> tables.Table:
    rows = [
        row for row in results("paper").values() if row.paper is not None or "upper bound" in row.condition
    ]
    table = tables.results_table(rows)
    cells = [[row.table.replace("_", " "), *line] for row, line in zip(rows, table.cells, strict=True)]
    return tables.Table("", ("Table", *table.header), cells, 4)


def realism() -> tables.Table:
    """Each target's outputs, from MNIST or, for MNIST, from Fashion-MNIST."""
    paper, aligned = results("paper"), results("aligned")
    targets = [row.target for row in aligned.values() if row.metric == "judge accuracy"]
    cells = []
    for metric in (FRECHET, NEAREST):
        for target in targets:
            key = ("transfer", metric, targets[target == targets[0]], target, "label-free")
            own = aligned["realization", metric, target, target, "input-dependent"]
            figures = map(tables.value, (paper[key], aligned[key], own))
            cells.append([metric, target, *figures, *tables.context(aligned[key])[1:]])
    header = (
        "Figure",
        "Target",
        "paper, transfer",
        "aligned, transfer",
        "aligned, own",
        "Floor",
        "Real data",
        "n",
    )
    return tables.Table("", header, cells, 2)


def real_data() -> tables.Table:
    keys = {f"{key[2]}: {key[1]}": key for key in results("aligned") if key[0] == "real_data"}
    table = side_by_side(keys, "paper", "aligned")
    return table._replace(
        header=np.delete(table.header, 1).tolist(), cells=np.delete(table.cells, 1, 1).tolist()
    )


def ablation() -> tables.Table:
    rows = results("ablation")
    columns = {
        "Own ARA": ("realization", "ARA"),
        "SSIM": ("realization", "SSIM"),
        "Own diversity": ("realization", "diversity retention"),
        "Transfer retention": ("transfer", "transfer retention"),
        "Transfer diversity": ("transfer", "diversity retention"),
        "Transfer Fréchet": ("transfer", FRECHET),
    }
    variants = list(dict.fromkeys(key[-1] for key in rows))
    cells = [
        [name, *(tables.value(rows[*key, MEAN, MEAN, name]) for key in columns.values())] for name in variants
    ]
    context = [tables.context(rows[*key, MEAN, MEAN, variants[0]])[1:] for key in columns.values()]
    return tables.Table(
        "", ("", *columns), cells + np.transpose([["floor", "ceiling", "n"], *context]).tolist(), 1
    )


def inception() -> tables.Table:
    figures = json.loads((RESULTS / "inception_fid.json").read_bytes())
    cells = [
        [name, f"{fid:.1f}", f"{fid / figures['other test images']:.1f}×"] for name, fid in figures.items()
    ]
    return tables.Table("", ("Against 2,000 real test images", "FID", "Against real"), cells, 1)


def speed() -> tables.Table:
    def lines() -> Iterator[list[str]]:
        for part in json.loads((RESULTS / "speed.json").read_bytes()).values():
            for timing in part["timings"]:
                value = timing["value"]
                details = re.sub(r'[{}"]', "", json.dumps(timing["details"], ensure_ascii=False))
                yield [timing["what"], f"{value:,.{0 if value >= 20 else 2}f} {timing['unit']}", details]

    return tables.Table("", ("What", "Measured", "Details"), list(lines()), 3)


TABLES: dict[str, Callable[[], tables.Table]] = {
    "headline": lambda: side_by_side(HEADLINE, "paper", "aligned"),
    "recipes": lambda: side_by_side(HEADLINE | FURTHER, "paper", "aligned"),
    "equal-data": lambda: side_by_side(dict(list(HEADLINE.items())[4:]), "paper", "aligned-500"),
    "paper": the_papers_figures,
    "realism": realism,
    "real-data": real_data,
    "ablation": ablation,
    "inception": inception,
    "speed": speed,
}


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
        outputs = {f"to {t}": space.translate(x, source, t).outputs for t in space.datasets if t != source}
        rows[source] = {source: x} | outputs
    pictures = [np.asarray(PIL.Image.open(io.BytesIO(sheet_png(block)))) for block in rows.values()]
    pictures = [np.pad(p, ((0, 14), (0, 14), (0, 0)), constant_values=255) for p in pictures]
    pictures += [np.full_like(pictures[0], 255)] * (len(pictures) % 2)
    return encode_png(np.vstack([np.hstack(pictures[i : i + 2]) for i in range(0, len(pictures), 2)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("paper", "aligned", "aligned-500", "ablation"):
        parser.add_argument(f"--{name}", type=Path, dest=name)
    parser.add_argument("--data", help="the public sets' folder")
    options = vars(parser.parse_args())
    data = options.pop("data")
    for name, run in options.items():
        if run and name != "ablation" and json.loads((run / "settings.json").read_bytes())["tuning"]:
            parser.error(f"{run} is a tuning run, and the tables are of the test split.")
        if run:
            shutil.copy(
                run / ("ablation.json" if name == "ablation" else "results.json"), RESULTS / f"{name}.json"
            )
        if run and name in ("paper", "aligned"):
            shutil.copy(run / "provenance.json", RESULTS / f"{name}-provenance.json")
            (RESULTS / f"{name}.png").write_bytes(every_pair(run, data))
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        page.write_text(with_current_tables(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
