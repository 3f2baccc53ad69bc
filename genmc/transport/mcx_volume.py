"""A scene as the voxels, media and sources that MCX takes. Nothing here needs MCX itself."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq

from genmc.optics import Probe
from genmc.transport.engine import Scene

MAX_VOXELS = 2**29  # About 10 GB in MCX.
MAX_TABLE_ROWS = 4000  # MCX's constant memory: a row for each medium and four for each emitter.
WALL_ERROR = 1e-3
"""Share of the deepest pixels' fluence that a wall may take where the domain has none."""

_ZENITH_QUANTILES = 2048
_LID_MUA_PER_VOXEL = 100.0
_LEAST_MUA_PER_VOXEL = 1e-5
_TIME_LIMIT_S = 1e-7  # Over 20 m of path.
_WAY_OUT = "or use the built-in engine (engine=builtin)."


def padding_mm(scene: Scene) -> tuple[float, float]:
    """Return how far (below, beside) the field a wall must stand to take only `WALL_ERROR` of its light.

    In diffusion theory a wall acts as a negative mirror image of the source. Light from a source on the
    surface falls off as exp(-µeff r) / r², so the image must be far enough to be that much weaker.
    """
    tissue = scene.tissue
    media = tissue.index[tissue.scatters]
    if media.size == 0:
        return 0.0, 0.0
    mua, musp = scene.mua_per_mm.min(axis=0)[media], tissue.table[media, 1]
    mueff_per_mm = np.median(np.sqrt(3 * mua * (mua + musp)))
    depth_mm = max(tissue.field_mm[0], 10 / np.median(mua + musp))  # Nearer in, light is not yet diffuse.

    def excess(image_mm: float) -> float:
        return (depth_mm / image_mm) ** 2 * math.exp(-mueff_per_mm * (image_mm - depth_mm)) - WALL_ERROR

    image_mm = brentq(excess, depth_mm, depth_mm / WALL_ERROR)
    return (image_mm - depth_mm) / 2, math.sqrt(image_mm**2 - depth_mm**2) / 2


def zenith_quantiles_rad(probe: Probe) -> NDArray[np.float64]:
    """Return the angle to the beam's axis at evenly spaced probabilities from 0 to 1."""
    probability = np.linspace(0, 1, _ZENITH_QUANTILES)
    if probe.beam == "cone":
        return 2 * np.arcsin(np.sqrt(probability) * np.sin(probe.divergence_rad / 2))
    uniform = (np.arange(512) + 0.5) / 512
    angles_rad = probe.divergence_rad * np.outer(np.sqrt(-2 * np.log(uniform)), uniform)
    return np.quantile(np.arccos(np.cos(angles_rad)), probability)


class McxVolume:
    """A scene on MCX's (lateral, elevation, depth) grid, out to its walls or far enough to have none.

    MCX knows one refractive index outside its volume, so a face without reflection is a lid: a layer of
    voxels that each match the index beneath and absorb at once. What it absorbs is the reflected energy.

    Args:
        scene: What to simulate.
        labels: (depth, lateral, elevation) labels to use in place of the tissue's, centred on the imaging
            plane. Their edge voxels continue outward.

    Attributes:
        settings: MCX's configuration, less the photons, the seed and `properties`.
        slice_weights: (elevation,) weights that average over the domain's slice.
        field: Where the tissue lies in a (depth, lateral) plane of the volume.
        lid_labels: The rows of `properties` that make the lid.
    """

    def __init__(self, scene: Scene, labels: ArrayLike | None = None) -> None:
        tissue, domain = scene.tissue, scene.domain
        if domain.face_reflectance not in (0, 1):
            raise ValueError(
                f"MCX's face absorbs or mirrors all light. Set face_reflectance to 0 or 1, {_WAY_OUT}"
            )
        self._scene = scene
        index = tissue.index[..., None] if labels is None else self._index_of(np.asarray(labels))
        lid = int(domain.face_reflectance == 0)
        below, beside, elevation = self._extent(None if labels is None else index.shape[2])
        if lid:
            self._lid_n, lid_index = np.unique(tissue.table[index[0], 3], return_inverse=True)
            index = np.concatenate([len(tissue.media) + lid_index[None], index]).astype(np.uint16)
        else:
            self._lid_n = np.empty(0)
        ahead = (elevation - index.shape[2]) // 2
        margins = [(0, below), (ahead, elevation - index.shape[2] - ahead), (beside, beside)]
        # Label 0 is outside MCX's domain.
        voxels = np.pad(index.transpose(0, 2, 1) + 1, margins, mode="edge").T

        self.field = np.s_[lid : lid + tissue.shape[0], beside : beside + tissue.shape[1]]
        self.lid_labels = np.s_[1 + len(tissue.media) :]
        half_slice = domain.slice_mm / tissue.pixel_mm / 2
        faces = np.clip(np.arange(elevation + 1) - elevation / 2, -half_slice, half_slice)
        self.slice_weights: list[float] = (np.diff(faces) / (2 * half_slice)).tolist()
        self.settings: dict[str, Any] = {
            "vol": voxels,
            "unitinmm": tissue.pixel_mm,
            "outputtype": "fluence",
            "tstart": 0.0,
            "tend": _TIME_LIMIT_S,
            "tstep": _TIME_LIMIT_S,
            "minenergy": 0.0,  # MCX's roulette books each survivor's gain in weight as negative fluence.
            "isreflect": 1,
            "bc": "aaaaaa" if lid else "aamaaa",
            "issavedet": 0,
            **self._sources(origin=np.array([voxels.shape[0] / 2, elevation / 2, lid + 1e-3])),
        }

    def properties(self, mua_per_mm: NDArray[np.float64]) -> NDArray[np.float32]:
        """Return MCX's table of µa, µs, g and n, for one (medium,) setting of absorption."""
        tissue = self._scene.tissue
        _, musp_per_mm, g, n = tissue.table.T
        # MCX finds fluence as lost weight over µa, which float32 rounds by up to 10 % where µa is slight
        # but not zero. At 0.1 mm pixels this moves µa by at most 5e-5 per mm.
        least_per_mm = _LEAST_MUA_PER_VOXEL / tissue.pixel_mm
        mua_per_mm = np.where(mua_per_mm < least_per_mm / 2, 0, np.maximum(mua_per_mm, least_per_mm))
        media = np.stack([mua_per_mm, musp_per_mm / (1 - g), g, n], axis=1)
        lids = [[_LID_MUA_PER_VOXEL / tissue.pixel_mm, 0, 1, lid_n] for lid_n in self._lid_n]
        return np.array([[0, 0, 1, 1], *media, *lids], dtype=np.float32)

    def _index_of(self, labels: NDArray) -> NDArray[np.uint8]:
        tissue = self._scene.tissue
        if labels.ndim != 3 or labels.shape[:2] != tissue.shape or labels.size == 0:
            raise ValueError(f"labels must have shape {(*tissue.shape, 'elevation')}, not {labels.shape}.")
        if not np.isin(labels, list(tissue.media)).all():
            raise ValueError(f"labels may hold only those of the tissue, {list(tissue.media)}.")
        return np.searchsorted(list(tissue.media), labels).astype(np.uint8)

    def _extent(self, planes: int | None) -> tuple[int, int, int]:
        """Return the voxels to add below the field and on each side of it, and those along elevation."""
        tissue, probe, domain = self._scene.tissue, self._scene.probe, self._scene.domain
        pixel_mm = tissue.pixel_mm
        below_mm, beside_mm = padding_mm(self._scene)
        lit_mm = np.abs(probe.emitters()[:, :2]).max(axis=0) + np.array(probe.emitter_size_mm) / 2

        def voxels(name: str, core: int, open_mm: float, sides: int) -> int:
            """Return the voxels to add to each side of `core`, to reach the wall or else `open_mm`."""
            wall_mm = getattr(domain, name)
            if wall_mm is None:
                return math.ceil(max(open_mm / pixel_mm - core / sides, 0)) + 1
            margin = (wall_mm / pixel_mm - core) / sides
            if margin < -1e-3 or abs(margin - round(margin)) > 1e-3:
                raise ValueError(
                    f"MCX needs walls on the faces of its voxels, and {name}={wall_mm:g} is not {core} "
                    f"pixels of {pixel_mm:g} mm with whole pixels around them. Change either, {_WAY_OUT}"
                )
            return round(margin)

        # An odd or even count of planes puts the faces of the slice, or else the walls, on those of voxels.
        planes = planes or 2 - round((domain.elevation_mm or domain.slice_mm) / pixel_mm) % 2
        depth_mm, width_mm = tissue.field_mm
        below = voxels("depth_mm", tissue.shape[0], depth_mm + below_mm, 1)
        beside = voxels("lateral_mm", tissue.shape[1], max(lit_mm[0], width_mm / 2) + beside_mm, 2)
        ahead = voxels("elevation_mm", planes, max(lit_mm[1], domain.slice_mm / 2) + beside_mm, 2)
        shape = (tissue.shape[1] + 2 * beside, planes + 2 * ahead, tissue.shape[0] + below)
        if math.prod(shape) > MAX_VOXELS:
            raise ValueError(
                f"MCX would need {shape} voxels to hold this light, past the limit of {MAX_VOXELS:.2g}. "
                f"Use larger pixels or a domain with walls, {_WAY_OUT}"
            )
        return below, beside, shape[1]

    def _sources(self, origin: NDArray[np.float64]) -> dict[str, Any]:
        """Return the emitters, in voxels from the volume's corner, for a face centred on `origin`."""
        probe, pixel_mm = self._scene.probe, self._scene.tissue.pixel_mm
        emitters, _ = self._scene.emitters_inside()
        if len(self._scene.tissue.media) + len(self._lid_n) + 4 * len(emitters) > MAX_TABLE_ROWS:
            raise ValueError(f"MCX cannot hold so many media and emitters. Use fewer, {_WAY_OUT}")
        size = np.array(probe.emitter_size_mm) / pixel_mm
        position, direction, first, second = np.zeros((4, len(emitters), 4), dtype=np.float32)
        position[:] = [*origin, 1.0]
        position[:, :2] += emitters[:, :2] / pixel_mm - size / 2
        direction[:, 1:3] = emitters[:, 2:]
        sources = {"issrcfrom0": 1, "srcpos": position, "srcdir": direction, "srcparam1": first}
        if probe.beam == "zgaussian" and not size.any():
            first[:, 0] = probe.divergence_rad
            return sources | {"srctype": "zgaussian"}
        first[:, 0], second[:, 1] = size
        if probe.divergence_rad:
            sources["angleinvcdf"] = (zenith_quantiles_rad(probe) / np.pi).astype(np.float32)
        return sources | {"srctype": "planar", "srcparam2": second}
