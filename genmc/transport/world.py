"""A scene as the photon code reads it: flat tables, with lengths in pixels.

x runs along the columns from the image's left edge, y from the imaging plane, and z down the rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genmc.transport.boxes import uniform_boxes
from genmc.transport.engine import Scene

_NO_WALL_MM = 4000.0  # Without walls, light this far out is counted as lost to infinity.
_CLEAR_FREE_PATH = 1e20
_FREE_ROAM_MM = 6.0  # Further than this from the reported slice, photons are thinned by roulette.
_MAX_GAIN = 256.0


class World(NamedTuple):
    """Everything that is the same for all photons of a run."""

    medium: NDArray[np.uint8]  # (pixel,)
    boxes: NDArray[np.uint16]  # (pixel, 4)
    gain: NDArray[np.float32]  # (pixel,) how much a photon there is worth to the map
    x_edges: NDArray[np.float32]  # The outermost pixels reach to the walls.
    z_edges: NDArray[np.float32]
    free_path: NDArray[np.float32]  # (medium,) mean path between scatterings
    g: NDArray[np.float32]
    n: NDArray[np.float32]
    mua: NDArray[np.float32]  # (medium, setting)
    emitters: NDArray[np.float32]  # (emitter, 4) x, y and the beam's y and z cosines
    rows: np.float32
    columns: np.float32
    y_wall: np.float32
    half_slice: np.float32
    emitter_width: np.float32
    emitter_length: np.float32
    cone_beam: bool
    divergence_rad: np.float32
    face_reflectance: np.float32
    roulette_weight: np.float32
    free_roam: np.float32


def build_world(scene: Scene, splitting: float, roulette_weight: float) -> World:
    """Tabulate a scene."""
    tissue, probe, domain = scene.tissue, scene.probe, scene.domain
    rows, columns = tissue.shape
    per_mm = 1 / tissue.pixel_mm
    _, musp_per_mm, g, n = tissue.table.T

    x_edges, z_edges = np.arange(columns + 1.0), np.arange(rows + 1.0)
    beyond_image = max(((domain.lateral_mm or _NO_WALL_MM) * per_mm - columns) / 2, 0)
    x_edges[[0, -1]] += -beyond_image, beyond_image
    z_edges[-1] = max((domain.depth_mm or _NO_WALL_MM) * per_mm, rows)

    f32 = np.float32
    return World(
        medium=tissue.index.flatten(),
        boxes=uniform_boxes(tissue.index).reshape(-1, 4),
        gain=_gain(scene, splitting).ravel(),
        x_edges=x_edges.astype(f32),
        z_edges=z_edges.astype(f32),
        free_path=((1 - g) / np.maximum(musp_per_mm / per_mm, 1 / _CLEAR_FREE_PATH)).astype(f32),
        g=g.astype(f32),
        n=n.astype(f32),
        mua=np.ascontiguousarray(scene.mua_per_mm.T / per_mm, f32),
        emitters=(scene.emitters_inside()[0] * (per_mm, per_mm, 1, 1) + (columns / 2, 0, 0, 0)).astype(f32),
        rows=f32(rows),
        columns=f32(columns),
        y_wall=f32((domain.elevation_mm or _NO_WALL_MM) * per_mm / 2),
        half_slice=f32(domain.slice_mm * per_mm / 2),
        emitter_width=f32(probe.emitter_size_mm[0] * per_mm),
        emitter_length=f32(probe.emitter_size_mm[1] * per_mm),
        cone_beam=probe.beam == "cone",
        divergence_rad=f32(probe.divergence_rad),
        face_reflectance=f32(domain.face_reflectance),
        roulette_weight=f32(roulette_weight),
        free_roam=f32(max(_FREE_ROAM_MM, *np.abs(probe.row_elevations_mm)) * per_mm),
    )


def _gain(scene: Scene, splitting: float) -> NDArray[np.float32]:
    """Return the inverse of a rough guess at fluence, to the power `splitting`.

    A poor guess costs time and never accuracy, since weights make up for every split and every roulette.
    """
    tissue = scene.tissue
    musp_per_mm = tissue.table[:, 1]
    diffuse_per_mm = np.sqrt(3 * scene.mua_per_mm.min(axis=0) * musp_per_mm)
    # The 0.1 stands for spreading. Light goes round small strong absorbers, hence the cap.
    fading_per_mm = np.minimum(diffuse_per_mm + 0.1 * (musp_per_mm > 0), 0.6)
    per_pixel = (splitting * tissue.pixel_mm * fading_per_mm).astype(np.float32)
    return np.exp(np.minimum(per_pixel[tissue.index].cumsum(axis=0), np.float32(np.log(_MAX_GAIN))))
