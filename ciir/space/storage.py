"""The saved form of a space: `space.json`, which names one safetensors file of weights."""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax import nnx

from ciir.data.dataset import check_name
from ciir.data.modality import modality_from_json, modality_to_json
from ciir.errors import CiirError
from ciir.files import read_hashed, write_with_manifest
from ciir.nn import networks
from ciir.nn.blueprint import Blueprint, Network, build
from ciir.space.alignment import Alignment
from ciir.space.calibration import Calibration
from ciir.space.member import Member
from ciir.space.migration import from_format_1
from ciir.space.tower import Tower
from ciir.space.wiring import Adapted, Aligned, Native

FORMAT = 2
MANIFEST, _WEIGHTS = "space.json", "weights-*.safetensors"
SHIPPED = Path(__file__).parent.parent / "shipped"
_DESCRIPTION = ("name", "modality", "classes")  # a member's other fields hold its weights
_RECORDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Native, Adapted, Aligned, Alignment, Calibration)
}
_BUILT_IN = {
    name: value
    for name, value in vars(networks).items()
    if getattr(value, "__module__", "") == networks.__name__
}


def find(folder: Path) -> Path:
    """The folder of the space, given that folder or its run's."""
    for candidate in (folder, folder / "space"):
        if (candidate / MANIFEST).is_file():
            return candidate
    raise CiirError(f"{folder} holds no space: there is no {MANIFEST} in it or in its space/ folder.")


def save(folder: Path, members: Sequence[Member | Tower], recipe: str, half: bool = False) -> None:
    arrays: dict[str, np.ndarray] = {}
    origins: dict[str, Any] = {}
    names: dict[int, str] = {}  # so that a network which datasets share is stored once

    def store(name: str, part: Any) -> Any:
        if isinstance(part, tuple):
            fields = {role: store(f"{name}/{role}", inner) for role, inner in part._asdict().items()}  # type: ignore[attr-defined]
            return {"type": type(part).__name__, **fields}
        if not isinstance(part, nnx.Module):
            arrays[name] = np.asarray(part, order="C")
        elif (name := names.setdefault(id(part), name)) not in origins:
            origin = part.origin  # type: ignore[attr-defined]
            built_in = origin.module == networks.__name__
            origins[name] = {
                "name": origin.name,
                "built_in": built_in,
                **dataclasses.asdict(origin.blueprint),
            }
            for leaf, variable in _leaves(name, part):
                arrays[leaf] = np.asarray(variable[...], np.float16 if half else None, order="C")
        return name

    datasets = [
        {
            "name": member.name,
            "classes": member.classes,
            "modality": modality_to_json(member.modality),
            **{role: store(f"{member.name}/{role}", getattr(member, role)) for role in _weight_roles(member)},
        }
        for member in members
    ]
    manifest = {"format": FORMAT, "recipe": recipe, "datasets": datasets, "networks": origins}
    write_with_manifest(folder / MANIFEST, manifest, _WEIGHTS, safetensors.numpy.save(arrays), indent=1)


def copy(source: Path, folder: Path) -> None:
    manifest = read_manifest(source)
    weights = read_hashed(find(source), _WEIGHTS, manifest["sha256"])
    write_with_manifest(folder / MANIFEST, manifest, _WEIGHTS, weights, indent=1)


def read_manifest(folder: Path) -> dict[str, Any]:
    with _reading(folder := find(folder)):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise CiirError(
                f"{folder} has format {manifest['format']}, and this ciir reads {FORMAT}. Upgrade ciir."
            )
        return {key: manifest[key] for key in ("format", "recipe", "sha256", "datasets", "networks")}


def load(folder: Path, modules: Mapping[str, Network]) -> tuple[list[Any], str]:
    manifest = read_manifest(folder)
    with _reading(folder := find(folder)):
        parts: dict[str, Any] = safetensors.numpy.load(read_hashed(folder, _WEIGHTS, manifest["sha256"]))
        if manifest["format"] == 1:
            from_format_1(manifest, parts)
        parts |= {
            name: _network(name, origin, parts, modules) for name, origin in manifest["networks"].items()
        }
        return [_member(fields, parts) for fields in manifest["datasets"]], manifest["recipe"]


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise CiirError(f"The space in {folder} is damaged: it lacks {error}.") from error
    except (OSError, ValueError, TypeError, safetensors.SafetensorError) as error:
        raise CiirError(f"The space in {folder} is damaged: {error}.") from error


def _member(fields: dict[str, Any], parts: dict[str, Any]) -> Member | Tower:
    def restore(stored: Any) -> Any:
        if isinstance(stored, str):
            return parts[stored]
        return _RECORDS[stored["type"]](**{role: restore(stored[role]) for role in stored if role != "type"})

    check_name(fields["name"])
    kind = Tower if "network" in fields else Member
    weights = {role: restore(fields[role]) for role in _weight_roles(kind)}
    return kind(fields["name"], modality_from_json(fields["modality"]), tuple(fields["classes"]), **weights)


def _weight_roles(member: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(member) if field.name not in _DESCRIPTION]


def _network(
    name: str, origin: dict[str, Any], arrays: dict[str, Any], modules: Mapping[str, Network]
) -> Any:
    sizes: dict[str, Any] = {
        field: tuple(value) if isinstance(value, list) else value for field, value in origin.items()
    }
    kind, known = sizes.pop("name"), _BUILT_IN if sizes.pop("built_in") else modules
    if known is modules and kind not in modules:
        raise CiirError(
            f"{name} is a network of your own. Pass it in: ciir.load(..., modules={{{kind!r}: ...}})."
        )
    model = nnx.eval_shape(lambda: build(known[kind], Blueprint(**sizes), nnx.Rngs(0)))
    leaves = dict(_leaves(name, model))
    if extra := [leaf for leaf in arrays if leaf.startswith(f"{name}/") and leaf not in leaves]:
        raise CiirError(f"The space holds {extra[0]}, which the network {kind} has no place for.")
    for leaf, variable in leaves.items():
        saved, wanted = arrays[leaf], variable.get_value()
        saved = saved.astype(wanted.dtype) if saved.dtype == np.float16 else saved
        if (saved.shape, saved.dtype) != (wanted.shape, wanted.dtype):
            raise CiirError(
                f"{leaf} is saved as {saved.dtype}{saved.shape}, not {wanted.dtype}{wanted.shape}."
            )
        variable.set_value(jax.device_put(saved))
    return model


def _leaves(name: str, model: nnx.Module) -> list[tuple[str, Any]]:
    nodes = nnx.iter_graph(model)
    return [
        ("/".join(map(str, (name, *path))), node) for path, node in nodes if isinstance(node, nnx.Variable)
    ]
