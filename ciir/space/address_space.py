"""The address space that users hold. It does inference only, and never changes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ciir import runtime
from ciir.data.arrays import ValueRange
from ciir.data.modality import as_samples
from ciir.errors import CiirError, unknown
from ciir.nn.blueprint import Network
from ciir.space import storage
from ciir.space.calibration import Routing
from ciir.space.member import Member


class Translation(NamedTuple):
    """The source samples' routing, and their outputs in the target dataset."""

    address: np.ndarray
    confidence: np.ndarray
    familiar: np.ndarray
    outputs: np.ndarray


class AddressSpace:
    """Datasets that meet at class-indexed addresses.

    Samples are arrays `[N, H, W, C]` or `[N, H, W]` (uint8, or floats in [0, 1] or in `value_range`), or a
    list of file paths. Outputs are floats in [0, 1], `[N, H, W, C]`.
    """

    def __init__(self, members: Iterable[Member], recipe: str):
        self._members = {member.name: member for member in members}
        self.recipe = recipe
        self.addresses, self.dim = self.bank.prototypes.shape

    def __repr__(self) -> str:
        return f"AddressSpace({', '.join(self.datasets)}; {self.addresses} addresses, recipe {self.recipe!r})"

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(self._members)

    @property
    def members(self) -> tuple[Member, ...]:
        return tuple(self._members.values())

    @property
    def bank(self) -> Member:
        """The first dataset, whose prototypes are the prototype bank."""
        return self.members[0]

    def member(self, name: str) -> Member:
        if name not in self._members:
            raise unknown("dataset", name, self._members)
        return self._members[name]

    def classes(self, dataset: str) -> tuple[str, ...]:
        """Class names, in address order."""
        return self.member(dataset).classes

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
        return member.send(x)[-1] if address is None else member.write(x, self._addresses(address, len(x)))

    def realize(self, z: Any, target: str) -> np.ndarray:
        """Representations as samples of `target`. It takes no label, ever."""
        z = np.asarray(z, np.float32)
        if z.shape[1:] != (self.dim,):
            raise CiirError(f"Representations must have the shape [N, {self.dim}], not {list(z.shape)}.")
        if not np.isfinite(z).all():
            raise CiirError("Representations must not hold NaN or infinity.")
        return self.member(target).realize(z)

    def translate(
        self,
        x: Any,
        source: str,
        target: str,
        *,
        diversity: float = 1.0,
        seed: int = 0,
        value_range: ValueRange = None,
    ) -> Translation:
        """Route unlabelled samples of `source`, and realize them in `target`.

        `diversity` runs from the address's prototype (0) to the input's full style (1).
        """
        writer, receiver, diversity = self.member(source), self.member(target), _checked(diversity)
        x = as_samples(writer.modality, x, value_range)
        address, confidence, familiar, z = writer.send(x)
        if receiver.carries_style:
            prototypes = writer.prototypes[address]
            z = prototypes + diversity * (z - prototypes)
        else:
            z = receiver.draw(address, seed, diversity)
        return Translation(address, confidence, familiar, receiver.realize(z))

    def sample(
        self, address: Any, target: str, n: int = 1, *, diversity: float = 1.0, seed: int = 0
    ) -> np.ndarray:
        """`n` new outputs of `target`, at one address or at one each."""
        if n < 0:
            raise CiirError(f"n must be 0 or more, not {n}.")
        member = self.member(target)
        return member.realize(member.draw(self._addresses(address, n), seed, _checked(diversity)))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the space atomically, as safetensors and JSON. Among several hosts, only the first writes."""
        if runtime.is_primary():
            storage.save(Path(folder), self.members, self.recipe)

    def _addresses(self, address: Any, count: int) -> np.ndarray:
        address = np.asarray(address)
        if address.dtype.kind not in "iu" or address.shape not in ((), (count,)):
            raise CiirError(f"address must be one whole number, or one for each of the {count} samples.")
        # JAX would clamp these in silence.
        if (outside := address[(address < 0) | (address >= self.addresses)]).size:
            raise CiirError(f"Address {outside[0]} does not exist: they run from 0 to {self.addresses - 1}.")
        return np.broadcast_to(address, (count,)).astype(np.int32)


def load(folder: str | os.PathLike[str], modules: Mapping[str, Network] | None = None) -> AddressSpace:
    """The space saved in `folder`, or in the run there.

    A space never imports code. If it was trained with networks of your own, pass them as `modules`, by name.
    """
    return AddressSpace(*storage.load(Path(folder), modules or {}))


def _checked(diversity: float) -> float:
    if not 0 <= diversity <= 1:
        raise CiirError(f"diversity runs from 0 to 1, not {diversity}.")
    return float(diversity)
