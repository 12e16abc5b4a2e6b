"""Small datasets of every modality, as a user has them."""

import numpy as np
import PIL.Image
import soundfile
import tiny

from ciir.data.arrays import to_uint8
from ciir.recipes import Stage

NAMES = ("cat", "dög 2", "dög 10", "<b>owl")
WORDS = ("purr whiskers milk", "bark bone leash", "growl kennel fetch", "hoot night feathers")
FILLER = "the a seen heard today again outside".split()  # noqa: SIM905


def save_pictures(folder, names=NAMES, per_class=20):
    x, labels = tiny.blobs(folder.name, classes=len(names), per_class=per_class)
    for index, (sample, label) in enumerate(zip(to_uint8(x[..., 0]), labels, strict=True)):
        (folder / names[label]).mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(sample).save(folder / names[label] / f"{index // len(names)}.png")
    return folder


def tone(hertz, seconds=0.3, rate=16000, level=0.3):
    return level * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)


def save_sounds(folder, names=NAMES, per_class=20):
    """The classes differ in loudness, or above the band of a telephone."""
    rng = np.random.default_rng(0)
    for name, (hertz, level) in zip(names, ((500, 0.5), (500, 0.01), (4500, 0.3), (7000, 0.3)), strict=False):
        (folder / name).mkdir(parents=True)
        for index in range(per_class):
            wave = tone(
                hertz * rng.uniform(0.97, 1.03), rng.uniform(0.2, 0.3), level=level * rng.uniform(0.8, 1)
            )
            soundfile.write(folder / name / f"{index}.wav", wave, 16000)
    return folder


def texts(count=160, classes=4):
    rng, labels = np.random.default_rng(0), np.arange(count) % classes
    return [
        " ".join([*rng.choice(WORDS[k].split(), 2, False), *rng.choice(FILLER, 3)]) for k in labels
    ], labels


def save_texts(path, names=NAMES):
    rows = [f"{names[label]},{text}" for text, label in zip(*texts(classes=len(names)), strict=True)]
    path.write_text("\n".join(["label,text", *rows]), "utf-8")
    return path


def vectors(count=160, classes=4):
    labels = np.arange(count) % classes
    return 1000 + 50 * np.eye(6)[labels] + np.random.default_rng(0).normal(0, 3, (count, 6)), labels


def quick(steps=100):
    """Options that cut the aligned recipe down to seconds."""
    recipe = tiny.recipe("aligned", steps)
    stages = [name for name, stage in vars(recipe).items() if isinstance(stage, Stage)]
    keys = [
        f"{s}.{key}"
        for s in stages
        for key in ("steps", "channels", "blocks", "hidden", "batch_size", "learning_rate")
    ]
    keys += ["dim", "alignment.style", "augmented_per_index"]
    return [f"--set={key}={recipe.settings()[key]}" for key in keys]
