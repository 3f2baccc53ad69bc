"""Test anatomy, from shape generators that no training family uses.

Published scores rest on these, so they are frozen: a test holds their fingerprints. Training draws filtered
noise, parabolas and ellipses; here are splines, sinusoids, creases, ledges, superellipses and curved tubes.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from genmc.anatomy.families import paper_skin
from genmc.anatomy.model import VESSEL_ROLES, Anatomy
from genmc.anatomy.skin import LABELS, ROLES, Layers, distance_below, from_distance, pixel_centres
from genmc.anatomy.sources import Drawn, OnGrid
from genmc.optics.recipes import Role

# Surface, (depth, lateral) field in mm, pitch in mm, stand-off in mm (below 0 is pressed flat), skin layers.
_LAYOUTS = (
    ("spline", (25.6, 25.6), 0.1, 3.0, 2),
    ("waves", (20.0, 38.0), 0.1, -5.0, 2),
    ("arc", (38.0, 38.0), 0.125, 11.0, 2),
    ("crease", (10.0, 10.0), 0.05, 1.0, 2),
    ("arc", (18.0, 30.0), 0.075, -0.8, 2),
    ("ledge", (45.0, 45.0), 0.15, 19.0, 1),
    ("waves", (30.0, 16.0), 0.1, 6.0, 1),
    ("digit", (30.0, 28.0), 0.1, 4.5, 2),
    ("spline", (40.0, 22.0), 0.2, 14.0, 2),
    ("crease", (15.0, 42.0), 0.12, -0.3, 1),
)

# Ranges of the surface's radius, the stand-off, the skin's thickness and the surface's ripple, all in mm.
_SITES = {
    "forearm": ((30, 50), (1, 8), (1.5, 2.5), (0.05, 0.2)),
    "wrist": ((18, 30), (2, 9), (1.2, 2.0), (0.2, 0.5)),
    "neck": ((50, 90), (-1, 4), (1.8, 3.0), (0.1, 0.4)),
    "finger": ((9, 12), (2, 7), (1.5, 3.0), (0.02, 0.1)),
}


@dataclass(frozen=True)
class HeldOut:
    """The surrogate's test set. Each of ten layouts comes once layered and once, drawn anew, with vessels."""

    def draw(self, rng: np.random.Generator, number: int) -> Drawn:
        """Draw one anatomy."""
        surface, field_mm, pixel_mm, standoff_mm, skin_layers = _LAYOUTS[number // 2 % len(_LAYOUTS)]
        shape = round(field_mm[0] / pixel_mm), round(field_mm[1] / pixel_mm)
        lateral_mm = pixel_centres(shape, pixel_mm)[1].astype(np.float64)
        if surface == "digit":
            distance_mm = _digit(rng, shape, pixel_mm, standoff_mm)
        else:
            line_mm = _SURFACES[surface](rng, lateral_mm)
            distance_mm = distance_below(line_mm - line_mm.min() + standoff_mm, shape, pixel_mm)
        fat_mm, beneath = (rng.uniform(1, 6), Role.MUSCLE) if rng.random() < 0.6 else (0.0, Role.SOFT_TISSUE)
        layers = Layers(skin_layers, rng.uniform(1.2, 2.8), rng.uniform(0.07, 0.15), fat_mm, beneath)
        anatomy = from_distance(distance_mm, pixel_mm, layers, 1 + 0.12 * _spline(rng, lateral_mm))
        if number % 2 == 0:
            return Drawn(anatomy, "layered", number)
        return Drawn(_with_vessels(rng, anatomy, distance_mm), "vessels", number)


@dataclass(frozen=True)
class Sites(OnGrid):
    """Four simulated sites in turn, in the paper's model of gel, one skin layer and soft tissue.

    The sites are among those that the paper imaged. Their dimensions are our assumptions.
    """

    def draw(self, rng: np.random.Generator, number: int) -> Drawn:
        """Draw one anatomy."""
        site = list(_SITES)[number % len(_SITES)]
        radius_mm, standoff_mm, skin_mm, ripple_mm = (rng.uniform(*limits) for limits in _SITES[site])
        depth_mm, lateral_mm = pixel_centres(self.shape, self.pixel_mm)
        from_axis_mm = np.hypot(depth_mm - standoff_mm - radius_mm, lateral_mm - rng.uniform(-3, 3))
        distance_mm = np.minimum(radius_mm - from_axis_mm + ripple_mm * _waves(rng, lateral_mm), depth_mm)
        layers = paper_skin(rng)
        thickness = skin_mm / layers.skin_mm * (1 + 0.1 * _spline(rng, lateral_mm))
        return Drawn(from_distance(distance_mm, self.pixel_mm, layers, thickness), site, number)


def _spline(rng: np.random.Generator, lateral_mm: NDArray[np.floating]) -> NDArray[np.float64]:
    knots_mm = np.linspace(lateral_mm[0], lateral_mm[-1], 6)
    return CubicSpline(knots_mm, rng.uniform(-1.2, 1.2, len(knots_mm)), bc_type="natural")(lateral_mm)


def _waves(rng: np.random.Generator, lateral_mm: NDArray[np.floating]) -> NDArray[np.float64]:
    periods_mm = np.array([[17.0], [7.0], [2.5]]) * rng.uniform(0.8, 1.25, (3, 1))
    return np.array([0.7, 0.25, 0.05]) @ np.sin(2 * np.pi * (lateral_mm / periods_mm + rng.random((3, 1))))


def _arc(rng: np.random.Generator, lateral_mm: NDArray[np.floating]) -> NDArray[np.float64]:
    radius_mm = lateral_mm[-1] * rng.uniform(1.5, 2.5)
    return -np.sqrt(radius_mm**2 - (lateral_mm - rng.uniform(-0.3, 0.3) * lateral_mm[-1]) ** 2)


def _crease(rng: np.random.Generator, lateral_mm: NDArray[np.floating]) -> NDArray[np.float64]:
    from_crease_mm = np.abs(lateral_mm - rng.uniform(-0.4, 0.4) * lateral_mm[-1])
    return rng.uniform(0.5, 1.0) * np.exp(-from_crease_mm / 1.5) + rng.uniform(-0.12, 0.12) * lateral_mm


def _ledge(rng: np.random.Generator, lateral_mm: NDArray[np.floating]) -> NDArray[np.float64]:
    return rng.uniform(1, 2) * np.tanh((lateral_mm - rng.uniform(-5, 5)) / rng.uniform(3, 6))


_SURFACES = {"spline": _spline, "waves": _waves, "arc": _arc, "crease": _crease, "ledge": _ledge}


def _digit(
    rng: np.random.Generator, shape: tuple[int, int], pixel_mm: float, standoff_mm: float
) -> NDArray[np.float32]:
    """Return the distance into a box with rounded corners that has gel all round it."""
    depth_mm, lateral_mm = pixel_centres(shape, pixel_mm)
    corner_mm, flat_height_mm, flat_width_mm = rng.uniform(6, 7.5), rng.uniform(0.5, 2), rng.uniform(1.5, 3.5)
    down_mm = np.abs(depth_mm - standoff_mm - corner_mm - flat_height_mm) - flat_height_mm
    across_mm = np.abs(lateral_mm - rng.uniform(-2, 2)) - flat_width_mm
    return corner_mm - np.hypot(np.maximum(down_mm, 0), np.maximum(across_mm, 0))


def _with_vessels(rng: np.random.Generator, anatomy: Anatomy, distance_mm: NDArray[np.float32]) -> Anatomy:
    """Add two to five superellipses and, to half of the anatomies, a curved tube along the image."""
    depth_mm, lateral_mm = pixel_centres(anatomy.shape, anatomy.pixel_mm)
    points_mm = np.stack(np.broadcast_arrays(depth_mm, lateral_mm), axis=-1).astype(np.float64)
    sites_mm = points_mm[(distance_mm > 1.5) & (distance_mm < 9)]
    regions = []
    for centre_mm in sites_mm[rng.integers(len(sites_mm), size=rng.integers(2, 6))]:
        semi_axes_mm = rng.uniform(0.25, 1.7) * np.array([1, rng.uniform(1, 1.8)])
        regions.append((np.abs((points_mm - centre_mm) / semi_axes_mm) ** rng.uniform(1.6, 3)).sum(-1) < 1)
    if rng.random() < 0.5:
        start_mm, bend_mm, end_mm = sorted(sites_mm[rng.integers(len(sites_mm), size=3)], key=lambda p: p[1])
        along = np.linspace(0, 1, 400)[:, None]
        axis_mm = (1 - along) ** 2 * start_mm + 2 * along * (1 - along) * bend_mm + along**2 * end_mm
        regions.append(
            np.isfinite(KDTree(axis_mm).query(points_mm, distance_upper_bound=rng.uniform(0.3, 1))[0])
        )
    labels = anatomy.labels.copy()
    for position, region in enumerate(regions):
        labels[region & (distance_mm > 0.6)] = LABELS[VESSEL_ROLES[position % 2]]
    return replace(anatomy, labels=labels, roles=ROLES)
