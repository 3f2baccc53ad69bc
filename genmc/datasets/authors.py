"""The training data of the paper's authors: a stack of property maps and a stack of relative fluence."""

import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from genmc.datasets.restack import SourceStack
from genmc.datasets.samples import Grid, Sample, Scale
from genmc.io.atomic import PARTIAL_PREFIX, atomic_file
from genmc.io.stack import MAX_FRAMES
from genmc.optics import PAPER_BOX, Medium, Probe
from genmc.optics.checks import check_number
from genmc.optics.medium import MAX_MUA_PER_MM, MAX_MUSP_PER_MM
from genmc.optics.recipes import WATER_N
from genmc.optics.tissue import MAX_SIDE_PIXELS, check_pixel

_AXES = ("map", "property", "depth", "lateral")
_PROPERTY_COUNTS = {"properties": 3, "fluence": 1}


class AuthorsSamples:
    """The authors' stacks as `Samples`. On first use they are checked, and unpacked to `data.unpacked`.

    The files hold absorption, reduced scattering and a constant Grueneisen parameter, which we drop. They
    lack g and n, so every pixel gets those of a default `Medium`, and water's n where nothing scatters.
    They have no labels either, so maps count as one anatomy where their boundaries are the same.

    Args:
        path: A .npz or .mat file.
        data: The keys of conf/data/authors.yaml.
        probe: The light source that made the maps.
    """

    scale: Scale = "relative"
    domain = PAPER_BOX

    def __init__(self, path: Path, data: Mapping[str, Any], probe: Probe) -> None:
        if not path.is_file():
            raise FileNotFoundError(f"There is no file {path.absolute()}. Give the authors' as data.path.")
        self.probe, self._path, self._pixel_mm = probe, path, check_pixel(data["pixel_mm"])
        self._unit_mm = check_number("data.unit_mm", data["unit_mm"], 1e-3, 1e3)
        stacks = {name: SourceStack.open(path, str(data["keys"][name])) for name in _PROPERTY_COUNTS}
        self._sides = {
            name: _name_axes(stacks[name], data["axes"], n) for name, n in _PROPERTY_COUNTS.items()
        }
        if {**self._sides["fluence"], "property": 3} != self._sides["properties"]:
            raise ValueError(f"The properties and the fluence in {path} differ in size: {self._sides}.")

        origin = path.resolve(), path.stat().st_size, path.stat().st_mtime_ns, data["keys"], self._sides
        name = f"{path.stem}-{hashlib.sha256(repr(origin).encode()).hexdigest()[:12]}"
        self._folder = Path(data["unpacked"]).expanduser().absolute() / name
        self._folder.mkdir(parents=True, exist_ok=True)
        ids_path = self._folder / f"anatomy_ids_{self._unit_mm:g}.npy"
        with FileLock(self._folder / ".lock"):  # Jobs of a sweep share one copy.
            for leftover in self._folder.glob(f"{PARTIAL_PREFIX}*"):
                leftover.unlink()
            for name, stack in stacks.items():
                if not (self._folder / name).exists():
                    map_axis = _stored_axes(stack, data["axes"]).index("map")
                    stack.copy_by_map(map_axis, self._folder / name)
            if not ids_path.exists():
                ids = [self._check_and_identify(position) for position in range(len(self))]
                with atomic_file(ids_path) as partial:
                    np.save(partial, np.unique(ids, return_inverse=True)[1])
        self.anatomy_ids: NDArray[np.int64] = np.load(ids_path)

    @property
    def grids(self) -> list[Grid]:
        """The grid of each map."""
        sides = self._sides["fluence"]
        return [Grid((sides["depth"], sides["lateral"]), self._pixel_mm)] * len(self)

    def __len__(self) -> int:
        return self._sides["fluence"]["map"]

    def __getitem__(self, position: int) -> Sample:
        mua, musp, _ = self._read("properties", position) / np.float32(self._unit_mm)
        maps = np.stack([mua, musp, np.full_like(mua, Medium.g), np.where(musp > 0, Medium.n, WATER_N)])
        fluence = self._read("fluence", position)[0]
        return Sample(maps.astype(np.float32), np.ascontiguousarray(fluence / fluence.max()), self._pixel_mm)

    def _read(self, name: str, position: int) -> NDArray[np.float32]:
        """Return a map as (property, depth, lateral)."""
        sides = {axis: side for axis, side in self._sides[name].items() if axis != "map"}
        count = math.prod(sides.values())
        first = count * range(len(self))[position]  # The range raises IndexError, as a sequence must.
        values = np.fromfile(self._folder / name, np.float32, count, offset=first * np.float32().itemsize)
        return values.reshape(*sides.values()).transpose([list(sides).index(axis) for axis in _AXES[1:]])

    def _check_and_identify(self, position: int) -> str:
        """Return a fingerprint of a map's boundaries, or raise ValueError if it cannot be trained on."""
        where = f"map {position} of {self._path}"
        fluence, coefficients = self._read("fluence", position), self._read("properties", position)[:2]
        if not (np.isfinite(fluence).all() and fluence.min() >= 0 and fluence.max() > 0):
            raise ValueError(
                f"The fluence in {where} is negative, NaN, infinite or all zero. Remove that map."
            )
        limits = {"Absorption": MAX_MUA_PER_MM, "Reduced scattering": MAX_MUSP_PER_MM}
        for (name, limit), values in zip(limits.items(), coefficients / self._unit_mm, strict=True):
            for value in (values.min(), values.max()):
                hint = "For coefficients per cm, set data.unit_mm=10."
                check_number(f"{name} per mm in {where}", float(value), 0, limit, hint)
        edges = np.concatenate([np.diff(coefficients, axis=axis).any(axis=0).ravel() for axis in (1, 2)])
        # Where properties vary from pixel to pixel, boundaries tell nothing apart.
        return hashlib.sha256((coefficients if edges.mean() > 0.5 else edges).tobytes()).hexdigest()


def _stored_axes(stack: SourceStack, axes: str) -> list[str]:
    """Return the names of a stack's axes in the order of storage. Fluence need not have a property axis."""
    names = [
        name
        for name in str(axes).lower().replace(",", " ").split()
        if len(stack.shape) == 4 or name != "property"
    ]
    return names[::-1] if stack.column_major else names


def _name_axes(stack: SourceStack, axes: str, properties: int) -> dict[str, int]:
    """Return the length of each of `_AXES` in the order of storage, or raise ValueError."""
    names = _stored_axes(stack, axes)
    sides = dict(zip(names, stack.shape, strict=False))
    sides.setdefault("property", 1)
    if len(names) != len(stack.shape) or set(sides) != set(_AXES) or sides["property"] != properties:
        shown = stack.shape[::-1] if stack.column_major else stack.shape
        raise ValueError(
            f"{stack.key} in {stack.path} has shape {shown}, which is not {axes} with {properties} on the "
            f"property axis. Give data.axes: the order of {', '.join(_AXES)}."
        )
    for axis, limit in (("map", MAX_FRAMES), ("depth", MAX_SIDE_PIXELS), ("lateral", MAX_SIDE_PIXELS)):
        check_number(f"The {axis} axis of {stack.key}", sides[axis], 1, limit, "Check data.axes.")
    return sides
