"""Opening a saved space."""

import os
from collections.abc import Mapping
from pathlib import Path

from ciir.errors import CiirError
from ciir.nn.blueprint import Network
from ciir.space import storage
from ciir.space.address_space import AddressSpace
from ciir.space.base import Space
from ciir.space.tower import Tower

Folder = str | os.PathLike[str] | None
Modules = Mapping[str, Network] | None


class JointSpace(Space[Tower]):
    """A tower for each dataset, learned from pairs or triplets. It embeds, and cannot route or realize."""


def load(folder: Folder = None, modules: Modules = None) -> AddressSpace:
    """The address space saved in `folder`, or in the run there, or else the one shipped with the package.

    A space never imports code. If it was trained with networks of your own, pass them as `modules`, by name.
    """
    if not isinstance(space := load_any(folder, modules), AddressSpace):
        raise CiirError(f"{folder} is a joint space, which only embeds. Use index, search or ciir.load_any.")
    return space


def load_any(folder: Folder = None, modules: Modules = None) -> AddressSpace | JointSpace:
    """As `load`, for an address space or a joint space."""
    members, recipe = storage.load(storage.SHIPPED if folder is None else Path(folder), modules or {})
    return JointSpace(members, recipe) if isinstance(members[0], Tower) else AddressSpace(members, recipe)
