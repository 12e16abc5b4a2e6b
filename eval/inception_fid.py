"""Inception FID of MNIST → SVHN, to set beside the paper's 62.50 (19.66 for real against real).

pip install timm
python eval/inception_fid.py runs/paper runs/aligned --json eval/results/inception_fid.json
"""

import argparse
import json
from pathlib import Path

import numpy as np
import timm
import torch

import ciir
from ciir.data.arrays import to_unit
from ciir.metrics import class_means, frechet_distance

SAMPLES = 2000


def features(model: torch.nn.Module, x: np.ndarray) -> np.ndarray:
    config = timm.data.resolve_model_data_config(model)
    mean, deviation = (torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
    batches = []
    for batch in torch.tensor(to_unit(x)).permute(0, 3, 1, 2).split(20):
        batch = torch.nn.functional.interpolate((batch - mean) / deviation, 299, mode="bilinear")
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            batches.append(model(batch).float().numpy())
    return np.concatenate(batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("spaces", nargs="+", type=Path)
    parser.add_argument("--data", help="the public sets' folder")
    parser.add_argument("--json", type=Path, help="a file to write the figures to")
    options = parser.parse_args()
    model = timm.create_model("inception_v3.tv_in1k", pretrained=True, num_classes=0)
    model = model.eval().to(memory_format=torch.channels_last)
    mnist, svhn = (ciir.load_dataset(name, options.data) for name in ("mnist", "svhn"))
    rng = np.random.default_rng(0)
    digits, shuffled = mnist.test[rng.permutation(len(mnist.test))[:SAMPLES]], rng.permutation(len(svhn.test))
    real, other = (features(model, svhn.test.x[rows]) for rows in shuffled[: 2 * SAMPLES].reshape(2, -1))

    means = class_means(to_unit(svhn.train.x), svhn.train.labels, len(svhn.classes))
    sets = {"other test images": other, "class means": features(model, means)[digits.labels]}
    for folder in options.spaces:
        sets[folder.name] = features(model, ciir.load(folder).translate(digits.x, "mnist", "svhn").outputs)
    figures = {name: round(frechet_distance(each, real), 2) for name, each in sets.items()}
    print(
        f"FID against {SAMPLES:,} real test images:", *(f"  {k}: {v}" for k, v in figures.items()), sep="\n"
    )
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()
