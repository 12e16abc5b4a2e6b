"""What each part of the recipe `aligned` buys: take one out, and measure on validation data.

    python eval/ablation.py --data DIR --json eval/results/ablation.json

To keep it short, it uses the three hardest datasets, small routers and shorter schedules.
"""

import argparse
import dataclasses
from pathlib import Path

import ciir
from ciir.results import write_rows

DRAWING_STAGES = ("private", "unified", "attached_latent", "receiver")
SHORTER = {
    **{f"{stage}.steps": 300 for stage in DRAWING_STAGES},
    **{f"{stage}.steps": 600 for stage in ("receiver", "router", "attached_router", "judge")},
    **{f"{stage}.channels": (16, 32, 64) for stage in ("router", "attached_router")},
    **{f"{stage}.full_size": 0 for stage in (*DRAWING_STAGES, "attached_router")},
    "attached_router.blocks": 0,
    "fixed_vectors.steps": 0,
    "expansion.steps": 0,
}
VARIANTS = {
    "all of it": {},
    "paper's coordinates and adapters": {"alignment.style": 0},
    "all 96 dimensions shared": {"alignment.style": 96},
    "no fading of doubtful detail": {"alignment.doubt": 0},
    "nearest sample as the target": {"receiver.candidates": 1},
    "no reach": {"receiver.reach": 1},
    "no SSIM loss": {f"{stage}.similarity_weight": 0 for stage in DRAWING_STAGES},
    "no shortcuts": {f"{stage}.shortcut": 0 for stage in DRAWING_STAGES},
    "no augmented copies": {"augmented_per_index": 0},
    "paper's cross and index losses": {"unified.cross_targets": 2, "unified.index_weight": 0.05},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="the public sets' folder")
    parser.add_argument("--out", type=Path, default=Path("runs/ablation"))
    parser.add_argument("--json", type=Path, required=True, help="a file to write the figures to")
    options = parser.parse_args()
    ciir.configure()
    public = ciir.public_corpus(options.data)
    base = tuple(dataset for dataset in public.base if dataset.name in ("fashion_mnist", "sign_mnist"))
    corpus = dataclasses.replace(public, name="ablation", base=base)
    recipe, first, rows = ciir.get_recipe("aligned").replace(SHORTER), None, []
    for name, changes in VARIANTS.items():
        folder = options.out / name.replace(" ", "-")
        found = ciir.reproduce(folder, recipe.replace(changes), data=corpus, start_from=first, tuning=True)
        means = [
            row
            for row in found
            if row.source == "mean" and row.condition in ("input-dependent", "label-free")
        ]
        rows += [dataclasses.replace(row, condition=name) for row in means if row.table != "private_decoders"]
        first = first or folder
        write_rows(options.json, rows)


if __name__ == "__main__":
    main()
