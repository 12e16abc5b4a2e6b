"""Real cases of `ciir train` and `ciir attach`, with default settings, on files as users have them.

python eval/own_data.py --data DIR --json eval/results/cases.json
"""

import argparse
import dataclasses
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import case_files
import numpy as np

import ciir
from ciir.results import Row, read_rows, write_rows

NOTES = "--label kind {data}/field_events/notes.csv"
CASES = {
    "5000 images": "attach files/house_numbers",
    "other letters": "attach files/other_letters",
    "notes": f"attach {NOTES}",
    "20 a class": "attach files/few_clothes",
    "24 addresses": "train files/signed files/printed",
    "folders": "train files/spoken files/clothes",
    "built-in readers": "train fsdd fashion_mnist",
}
KEPT = ("end-to-end", "routing accuracy", "judge accuracy", "ARA", "diversity retention")


def with_mnist(out: Path, data: Path) -> list[Row]:
    """The attach run has no MNIST to judge with, so it is measured again with that data."""
    datasets = ciir.load_dataset("mnist", data), ciir.Dataset.from_folder(out / "files/other_letters")
    return ciir.evaluate(out / "other letters", data=ciir.Corpus("letters", datasets))


def unseen_classes(out: Path, data: Path) -> Iterator[Row]:
    """Letters that a dataset of ten was never shown."""
    space = ciir.load(out / "other letters")
    for name in ("sign_mnist", "other_letters"):
        seen = space.classes(name)
        real, unseen = (
            space.route(case_files.signs(data, "test", letters)[0], name).familiar
            for letters in (seen, set(case_files.SIGNED) - set(seen))
        )
        caught, floor = (100 * float(np.mean(~each)) for each in (unseen, real))
        yield Row(
            "doubt", "caught as unfamiliar", name, name, "held-out classes", caught, len(unseen), floor, 100
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the public sets' folder, with field_events")
    parser.add_argument("--out", type=Path, default=Path("runs/cases"))
    parser.add_argument("--json", type=Path, required=True, help="a file to write the figures to")
    options = parser.parse_args()
    out, data = options.out, options.data.resolve()
    ciir.configure()
    if not (out / "files").exists():
        case_files.save_all(out / "files", data)
    rows, seconds = (
        {},
        json.loads((out / "seconds.json").read_bytes()) if (out / "seconds.json").exists() else {},
    )
    for name, command in CASES.items():
        if not (out / name / "results.json").exists():
            started, arguments = time.monotonic(), [word.format(data=data) for word in command.split()]
            subprocess.run(
                [sys.executable, "-m", "ciir", *arguments, "--data", data, "--out", name], cwd=out, check=True
            )
            seconds[name] = round(time.monotonic() - started)
            (out / "seconds.json").write_text(json.dumps(seconds, indent=1) + "\n")
        rows[name] = read_rows(out / name / "results.json")
    rows["other letters"] = with_mnist(out, data)
    kept = [
        dataclasses.replace(row, table=name)
        for name, found in rows.items()
        for row in found
        if row.n and row.metric in KEPT and row.table in ("real_data", "transfer", "sampling")
    ]
    times = [Row(name, "seconds", "", "", "", value, 1, None, None) for name, value in seconds.items()]
    write_rows(options.json, [*kept, *times, *unseen_classes(out, data)])


if __name__ == "__main__":
    main()
