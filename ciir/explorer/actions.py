"""What the explorer's controls do, apart from the page that shows them."""

import base64
import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ciir.codes import codes_for
from ciir.data.modality import as_samples
from ciir.data.public.cifar100_classes import CLASSES, SUPERCLASSES
from ciir.errors import CiirError
from ciir.report.pictures import data_url, enlarged
from ciir.retrieval.filing import displayed
from ciir.retrieval.index import Index
from ciir.space.address_space import AddressSpace, sampled, transferred
from ciir.space.member import Member

SIDE = 112  # pixels
_CARDS = jinja2.Template(Path(__file__).with_name("cards.html").read_text("utf-8"), autoescape=True)


def recording(rate_and_samples: tuple[int, np.ndarray]) -> bytes:
    import soundfile

    soundfile.write(file := io.BytesIO(), *rate_and_samples[::-1], "PCM_32", format="WAV")
    return file.getvalue()


def drawing(url: str) -> bytes:
    return base64.b64decode(url.partition(",")[2])


def example(member: Member) -> np.ndarray:
    rng = np.random.default_rng()
    return sampled(member, rng.choice(np.flatnonzero(member.holds)), 1, 1, int(rng.integers(2**32)))


def prepared_input(member: Member, given: Any) -> np.ndarray:
    """One sample from a file, a file's content, a typed text, or typed numbers."""
    if isinstance(given, bytes):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "input")).write_bytes(given)
            return as_samples(member.modality, [path])
    if member.modality.kind == "vector":
        try:
            given = [float(number) for number in given.replace(",", " ").split()]
        except ValueError as error:
            raise CiirError("Type the numbers with decimal points, and spaces or commas between.") from error
    return (
        as_samples(member.modality, [given]) if isinstance(given, Path) else member.modality.prepare([given])
    )


def translated(space: AddressSpace, source: str, x: np.ndarray, address: int | None, diversity: float) -> str:
    """The routing of one sample, and its output in every dataset."""
    writer = space.member(source)
    cards = [_card("What the networks see", writer.modality.display(x)[0])]
    for member in space.members:
        result = transferred(
            writer, member, x, diversity, 0, None if address is None else np.array([address])
        )
        used = int(result.address[0]) if address is None else address
        cards.append(_output_card(member, result.outputs, used))
    routed = int(result.address[0])
    heading = f"Address {routed} ({writer.classes[routed]}), confidence {result.confidence[0]:.0%}"
    heading += "" if address is None else f". Sent to address {address} instead"
    warning = "" if result.familiar[0] else f"Unfamiliar: this does not look like {source}."
    return _CARDS.render(heading=heading, warning=warning, cards=cards)


def spelled(space: AddressSpace, name: str, code: str, target: str, diversity: float) -> str:
    """A CIFAR-100 class's code, with an output for each of its addresses."""
    member, word = (
        space.member(target),
        codes_for(len(CLASSES), SUPERCLASSES, space.addresses)[code][CLASSES.index(name)],
    )
    cards = [
        _output_card(member, sampled(member, k, 1, diversity, seed) if member.holds[k] else None, k)
        for seed, k in enumerate(word.tolist())
    ]
    return _CARDS.render(heading=f"{name} is {' '.join(map(str, word))}", cards=cards)


def searched(index: Index, source: str, x: np.ndarray, within: str | None, k: int) -> str:
    (hits,) = index.search_embeddings(index.space.member(source).embed(x), [source], k, within)
    cards = [
        _card(f"{hit.dataset}: {hit.label}, {hit.score:.3f}", shown, note=hit.id)
        for hit, shown in zip(hits, displayed(index.space, hits), strict=True)
    ]
    return _CARDS.render(heading=f"The {len(hits)} nearest of {len(index):,} items", cards=cards)


def message(text: object) -> str:
    return _CARDS.render(warning=str(text), cards=())


def address_choices(classes: Sequence[str | None]) -> list[tuple[str, int]]:
    return [(f"{address}: {name}", address) for address, name in enumerate(classes) if name is not None]


def _output_card(member: Member, outputs: Any, address: int) -> dict[str, Any]:
    if not member.holds[address]:
        return _card(member.name, f"No class at address {address}")
    sound = member.modality.files(member.modality.present(outputs)[0]).get(".wav")
    card = _card(f"{member.name}: {member.classes[address]}", member.modality.display(outputs)[0])
    return card | {"sound": sound and data_url(sound, "audio/wav")}


def _card(caption: str, shown: np.ndarray | str, note: str = "") -> dict[str, Any]:
    if isinstance(shown, str):
        return {"caption": caption, "text": shown, "note": note}
    enlarged(shown, SIDE).save(file := io.BytesIO(), "PNG")
    return {"caption": caption, "picture": data_url(file.getvalue()), "note": note}
