"""Print the speed table. Run nothing else on the machine meanwhile."""

import argparse
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import inference
import processes
import search
from workloads import Timing

from ciir import runtime

# Whole processes come first: a child's peak memory is never reported below its parent's.
PARTS = ("demo", "paper", "aligned", "scale", "inference", "search", "training")


def measure(part: str, data: str | None, runs: Path) -> Iterator[Timing]:
    if part == "training":
        import training  # the only part that needs PyTorch

        yield from training.measure()
    elif part == "inference":
        yield from inference.measure()
    elif part == "search":
        yield from search.measure()
    elif part == "scale":
        yield from processes.scale()
    elif part == "demo":
        yield processes.command("demo", runs / part)
    elif data:
        yield processes.command(f"reproduce --recipe {part}", runs / part, "--data", data)
    else:
        print(f"ciir reproduce --recipe {part}: not measured, because it needs --data")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--data", help="the public sets' folder")
    parser.add_argument("--keep", type=Path, help="a folder to keep the timed runs in")
    parser.add_argument("--json", type=Path, help="a file to write the figures to; other parts' figures stay")
    options = parser.parse_args()
    saved = json.loads(options.json.read_bytes()) if options.json and options.json.exists() else {}
    os.environ.setdefault(
        "XLA_PYTHON_CLIENT_PREALLOCATE", "false"
    )  # PyTorch and child processes share the GPU
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"CIIR_CACHE": scratch, "TORCHINDUCTOR_CACHE_DIR": scratch}
        runtime.configure()
        for part in sorted(options.only, key=PARTS.index):
            timings = []
            for timing in measure(part, options.data, options.keep or Path(scratch)):
                print(
                    f"{timing.what:<46}{timing.value:>11,.2f} {timing.unit:<9} {timing.details or ''}",
                    flush=True,
                )
                timings.append(timing._asdict())
            saved[part] = {"environment": runtime.environment(), "timings": timings}
            if options.json:
                options.json.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
