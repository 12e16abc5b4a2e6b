"""Each table of the docs, from the results in eval/results."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from ciir.report import tables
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


def listed(header: str, rows: Iterable[tuple[str, Row]]) -> tables.Table:
    cells = [[label, tables.value(row), *tables.context(row)[1:]] for label, row in rows]
    return tables.Table("", (header, "Measured", "Floor", "Ceiling", "n"), cells, 1)


def cases() -> tables.Table:
    rows = results("cases").values()
    wanted = [
        r for r in rows if r.metric in ("routing accuracy", "end-to-end", "seconds") and r.source != MEAN
    ]
    order, cells = list(dict.fromkeys(row.table for row in wanted)), []
    for row in sorted(wanted, key=lambda row: order.index(row.table)):
        if row.metric == "seconds":
            cells.append([row.table, "the whole command", "", f"{row.value} s", "", "", ""])
        elif row.source != "mnist" or row.target != "mnist":
            data = " → ".join(dict.fromkeys((row.source, row.target)))
            cells.append([row.table, row.metric, data, tables.value(row), *tables.context(row)[1:]])
    return tables.Table("", ("Case", "Figure", "Data", "Measured", "Floor", "Ceiling", "n"), cells, 3)


def doubt() -> tables.Table:
    shipped = [row for row in results("shipped").values() if row.table == "doubt"]
    rows = [(f"{r.metric}: {r.condition}", r) for r in shipped if r.source == MEAN]
    worst = min((r for r in shipped if r.condition == "another dataset"), key=lambda row: row.value)
    rows.append((f"… at worst, {worst.source} given to {worst.target}", worst))
    unseen = [row for row in results("cases").values() if row.table == "doubt"]
    return listed(
        "Figure", rows + [(f"{r.metric}: 14 held-out letters, given to {r.target}", r) for r in unseen]
    )


def field_events() -> tables.Table:
    rows = list(results("field_events").values())
    cells = [["published, linear on 15 frame features", "0.1660", "0.8940", "0.6140", "0.8660", "0.2659"]]
    for model in dict.fromkeys(row.condition for row in rows):
        own = [row for row in rows if row.condition == model]
        cells.append(
            [model, *(f"{row.value:.4f} ± {row.spread:.4f}" for row in own), f"{own[0].ceiling:.4f}"]
        )
    cells += [["floor", *(f"{row.floor:.4f}" for row in own), ""], ["n", *(str(row.n) for row in own), ""]]
    return tables.Table("", ("", *(row.metric for row in own), "ceiling of matching"), cells, 1)


def joint_spaces() -> tables.Table:
    rows = [row for row in results("joint_spaces").values() if row.source == MEAN]
    models, cells = list(dict.fromkeys(row.condition for row in rows)), []
    for metric in dict.fromkeys(row.metric for row in rows):
        own = [row for row in rows if row.metric == metric]
        label = f"class-mean probe, {metric}" if own[0].table == "probe" else metric
        cells.append([label, *map(tables.value, own), *tables.context(own[0])[1:]])
    return tables.Table("", ("Mean over pairs or datasets", *models, "Floor", "Ceiling", "n"), cells, 1)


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
    "shipped": lambda: listed(
        "Test split", ((name, results("shipped")[key]) for name, key in HEADLINE.items())
    ),
    "cases": cases,
    "doubt": doubt,
    "field-events": field_events,
    "joint-spaces": joint_spaces,
}
