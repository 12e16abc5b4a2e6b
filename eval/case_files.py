"""The public sets, saved as the files that users have."""

import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from matplotlib import font_manager

import ciir

FONTS = ("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono", "STIXGeneral", "cmr10", "cmss10", "cmtt10")
SIGNED = [letter for letter in ascii_uppercase if letter not in "JZ"]


def save_images(folder: Path, x: np.ndarray, labels: Iterable[str], prefix: str = "") -> None:
    for index, (sample, label) in enumerate(zip(x, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(sample.squeeze()).save(folder / label / f"{prefix}{index}.png")


def signs(data: Path, split: str, letters: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    with zipfile.ZipFile(data / "sign_mnist" / "sign-language-mnist.zip") as archive:
        rows = np.loadtxt(archive.open(f"sign_mnist_{split}.csv"), np.uint8, delimiter=",", skiprows=1)
    names = np.array(list(ascii_uppercase))[rows[:, 0]]
    wanted = np.isin(names, list(letters))
    return rows[wanted, 1:].reshape(-1, 28, 28), names[wanted]


def save_signs(folder: Path, data: Path, letters: Iterable[str]) -> None:
    """With the official splits. A random one would put near-copies of each photo on both sides."""
    for split in ("train", "test"):
        save_images(folder / split, *signs(data, split, letters))


def save_printed_letters(folder: Path, per_class: int = 300) -> None:
    rng, labels, pictures = np.random.default_rng(0), np.repeat(SIGNED, per_class), []
    fonts = [font_manager.findfont(name) for name in FONTS]
    for letter in labels:
        paper, ink = int(rng.integers(180, 256)), int(rng.integers(0, 80))
        picture = PIL.Image.new("L", (84, 84), paper)
        font = PIL.ImageFont.truetype(rng.choice(fonts), int(rng.integers(54, 72)))
        place, weight = tuple(rng.uniform(38, 46, 2)), int(rng.integers(0, 3))
        PIL.ImageDraw.Draw(picture).text(place, letter, ink, font, anchor="mm", stroke_width=weight)
        pictures.append(picture.rotate(rng.uniform(-10, 10), fillcolor=paper).resize((28, 28)))
    save_images(folder, np.stack(pictures), labels)


def save_spoken_digits(folder: Path, data: Path) -> None:
    """Takes 0 to 4 are the official test split."""
    with tarfile.open(next((data / "fsdd").glob("*.tar.gz"))) as archive:
        for member in archive:
            if (name := Path(member.name)).suffix == ".wav":
                digit, _, take = name.stem.split("_")
                path = folder / ("test" if int(take) < 5 else "train") / digit / name.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())


def save_some(folder: Path, dataset: ciir.Dataset, per_class: int) -> None:
    split = dataset.judge.first_per_class(per_class)
    save_images(folder, split.x, np.array(dataset.classes)[split.labels])


def save_all(folder: Path, data: Path) -> None:
    fashion = ciir.load_dataset("fashion_mnist", data)
    save_signs(folder / "other_letters", data, SIGNED[10:20])
    save_signs(folder / "signed", data, SIGNED)
    save_printed_letters(folder / "printed")
    save_spoken_digits(folder / "spoken", data)
    for name, split in fashion.splits.items():
        place = folder / "clothes" / ("test" if name == "test" else "train")
        save_images(place, split.x, np.array(fashion.classes)[split.labels], prefix=name)
    save_some(folder / "few_clothes", fashion, 20)
    save_some(folder / "house_numbers", ciir.load_dataset("svhn", data), 500)
