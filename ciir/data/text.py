"""The text modality: short texts as the set of their words."""

from __future__ import annotations

import functools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from ciir import losses, metrics
from ciir.data.arrays import ValueRange, to_unit
from ciir.data.augment import Jitter
from ciir.errors import CiirError
from ciir.files import read_text

MAX_WORDS = 4000  # in a vocabulary
MAX_CHARACTERS = 10_000  # in a text
WORD_DROPOUT = Jitter(drop=0.1)


def words(text: str) -> list[str]:
    """Without case or punctuation. In a script without spaces, each wide character is a word.

    >>> words("Sayaç_DURMUŞ, 水表!")
    ['sayaç', 'durmuş', '水', '表']
    """
    return "".join(map(_spaced, unicodedata.normalize("NFKC", text).casefold())).split()


@functools.cache
def _spaced(character: str) -> str:
    if unicodedata.category(character)[0] in "PZC":
        return " "
    return f" {character} " if unicodedata.east_asian_width(character) == "W" else character


def likely_words(logits: Array) -> Array:
    """1 for each word that is at least half as likely as the likeliest, with its probability's gradient."""
    chances = jax.nn.sigmoid(logits)
    chosen = (chances >= chances.max(axis=-1, keepdims=True) / 2).astype(jnp.float32)
    return chosen + (chances - jax.lax.stop_gradient(chances))


@dataclass(frozen=True)
class Text:
    """Which words of `vocabulary` a text has. Others are ignored."""

    vocabulary: tuple[str, ...]
    augmentation: Jitter = WORD_DROPOUT
    columns: tuple[str, ...] = ()  # of a table that holds such texts

    kind: ClassVar[str] = "text"
    suffixes: ClassVar[tuple[str, ...]] = (".txt",)
    similarity_name: ClassVar[str] = "cosine"
    keeps_level: ClassVar[bool] = False
    error = staticmethod(losses.word_error)
    similarity = staticmethod(metrics.cosine)
    finish = staticmethod(likely_words)

    @classmethod
    def suiting(cls, texts: Iterable[str]) -> Text:
        """With the commonest words, in the order in which they tend to stand, which outputs then have."""
        places = defaultdict(list)
        for text in map(words, texts):
            for index, word in enumerate(text):
                places[word].append((index + 0.5) / len(text))
        if not places:
            raise CiirError("The texts hold no words.")
        commonest = sorted(places, key=lambda word: (-len(places[word]), word))[:MAX_WORDS]
        return cls(tuple(sorted(commonest, key=lambda word: fmean(places[word]))))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.vocabulary),)

    @functools.cached_property
    def _indices(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.vocabulary)}

    @staticmethod
    def read(path: Path) -> str:
        return _short(read_text(path), str(path))

    def prepare(self, samples: Any, value_range: ValueRange = None) -> np.ndarray:
        x = np.zeros((len(samples), *self.shape), np.uint8)
        for row, text in enumerate(samples):
            if not isinstance(text, str):
                raise CiirError(
                    f"Samples must be a list of texts, and sample {row} is {type(text).__name__}."
                )
            x[row, [self._indices[w] for w in words(_short(text, f"Sample {row}")) if w in self._indices]] = (
                255
            )
        return x

    def present(self, outputs: np.ndarray) -> list[str]:
        return [" ".join(self.vocabulary[i] for i in np.flatnonzero(row > 0.5)) for row in to_unit(outputs)]

    def display(self, samples: np.ndarray) -> list[str]:
        return self.present(samples)

    def files(self, output: str) -> dict[str, bytes]:
        return {".txt": f"{output}\n".encode()}


def _short(text: str, name: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise CiirError(f"{name} is longer than the limit of {MAX_CHARACTERS:,} characters. Cut it up.")
    return text
