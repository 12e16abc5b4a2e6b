"""The address space that users hold. It does inference only, and never changes."""

from typing import Any, NamedTuple

import numpy as np

from ciir.data.arrays import ValueRange
from ciir.data.modality import as_samples
from ciir.errors import CiirError
from ciir.metrics import nearest_rows
from ciir.space.base import Space
from ciir.space.calibration import Routing
from ciir.space.member import Member


class Translation(NamedTuple):
    """The source samples' routing, and their outputs in the target dataset."""

    address: np.ndarray
    confidence: np.ndarray
    familiar: np.ndarray
    outputs: Any
    missing: np.ndarray  # the target has no class at the address, so the output is blank


class AddressSpace(Space[Member]):
    """Datasets that meet at class-indexed addresses.

    Images and spectrograms are arrays `[N, H, W, C]` or `[N, H, W]` (uint8, or floats in [0, 1] or in
    `value_range`), and come out as floats in [0, 1]. Texts are lists of strings, and vectors are `[N, D]`.
    A list of file paths works wherever samples do.
    """

    @property
    def bank(self) -> Member:
        """The first dataset, whose prototypes are the prototype bank."""
        return self.members[0]

    @property
    def addresses(self) -> int:
        return self.bank.prototypes.shape[0]

    @property
    def dim(self) -> int:
        return self.bank.prototypes.shape[1]

    def prototypes(self, dataset: str) -> np.ndarray:
        """The dataset's mean representation at each address, `[addresses, dim]`."""
        return self.member(dataset).prototypes.copy()

    def route(self, x: Any, source: str, *, value_range: ValueRange = None) -> Routing:
        """Each sample's address, from the sample alone."""
        member = self.member(source)
        return Routing(*member.route(as_samples(member.modality, x, value_range)))

    def write(
        self, x: Any, source: str, address: Any = None, *, value_range: ValueRange = None
    ) -> np.ndarray:
        """Representations `[N, dim]` at `address`: one for all, one for each, or routed if left out."""
        member = self.member(source)
        x = as_samples(member.modality, x, value_range)
        return member.send(x)[-1] if address is None else member.write(x, _held(member, address, len(x)))

    def realize(self, z: Any, target: str) -> Any:
        """Representations as samples of `target`. It takes no label, ever."""
        z, member = np.asarray(z, np.float32), self.member(target)
        if z.shape[1:] != (self.dim,):
            raise CiirError(f"Representations must have the shape [N, {self.dim}], not {list(z.shape)}.")
        if not np.isfinite(z).all():
            raise CiirError("Representations must not hold NaN or infinity.")
        if not member.holds.all():
            _held(member, nearest_rows(z, member.prototypes), len(z))
        return member.modality.present(member.realize(z))

    def translate(
        self,
        x: Any,
        source: str,
        target: str,
        *,
        address: Any = None,
        diversity: float = 1.0,
        seed: int = 0,
        value_range: ValueRange = None,
    ) -> Translation:
        """Route unlabelled samples of `source`, and realize them in `target`.

        `diversity` runs from the address's prototype (0) to the input's full style (1). `address` sends the
        samples there instead; the routing that is returned is still the router's.
        """
        writer, receiver = self.member(source), self.member(target)
        x = as_samples(writer.modality, x, value_range)
        address = None if address is None else _held(writer, address, len(x))
        result = transferred(writer, receiver, x, diversity, seed, address)
        return result._replace(outputs=receiver.modality.present(result.outputs))

    def sample(self, address: Any, target: str, n: int = 1, *, diversity: float = 1.0, seed: int = 0) -> Any:
        """`n` new outputs of `target`, at one address or at one each."""
        member = self.member(target)
        return member.modality.present(sampled(member, address, n, diversity, seed))


def transferred(
    writer: Member, receiver: Member, x: np.ndarray, diversity: float, seed: int, address: Any = None
) -> Translation:
    """`translate`, from prepared samples to prepared samples."""
    diversity = _checked(diversity)
    routed, confidence, familiar, z = writer.send(x)
    address, z = (routed, z) if address is None else (address, writer.write(x, address))
    if receiver.carries_style:
        prototypes = writer.prototypes[address]
        z = prototypes + diversity * (z - prototypes)
    else:
        z = receiver.draw(address, seed, diversity)
    outputs, missing = receiver.realize(z), ~receiver.holds[address]
    outputs[missing] = 0
    return Translation(routed, confidence, familiar, outputs, missing)


def sampled(member: Member, address: Any, n: int, diversity: float, seed: int) -> np.ndarray:
    """`sample`, as prepared samples."""
    if n < 0:
        raise CiirError(f"n must be 0 or more, not {n}.")
    return member.realize(member.draw(_held(member, address, n), seed, _checked(diversity)))


def _held(member: Member, address: Any, count: int) -> np.ndarray:
    """An address for each of `count` samples, checked, because JAX would clamp one in silence."""
    address, addresses = np.asarray(address), len(member.classes)
    if address.dtype.kind not in "iu" or address.shape not in ((), (count,)):
        raise CiirError(f"address must be one whole number, or one for each of the {count} samples.")
    if (outside := address[(address < 0) | (address >= addresses)]).size:
        raise CiirError(f"Address {outside[0]} does not exist: they run from 0 to {addresses - 1}.")
    if (lacking := address[~member.holds[address]]).size:
        raise CiirError(f"{member.name} has no class at address {lacking[0]}.")
    return np.broadcast_to(address, (count,)).astype(np.int32)


def _checked(diversity: float) -> float:
    if not 0 <= diversity <= 1:
        raise CiirError(f"diversity runs from 0 to 1, not {diversity}.")
    return float(diversity)
