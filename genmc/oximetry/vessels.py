"""Vessels in a photoacoustic image, found or given.

A transducer of limited bandwidth and view hears a vessel's top and bottom walls, and little of its inside.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import gammainccinv

from genmc.anatomy import pixel_centres
from genmc.oximetry.reconstruction import PIXEL_MM

MAX_VESSELS = 100
# Lengths below are in pixels of 0.1 mm.
UNDER_SKIN = 8  # Nearer than this, the skin's own signal hides a vessel.
MAX_HEIGHT = 50
ASSUMED_HEIGHT = 10  # Where the bottom wall is lost in noise.
MIN_LENGTH = 40  # Of a wall that runs along the image.
MIN_CONTRAST = 6.0  # Of a wall's power over that beside it and above it.
MIN_PROMINENCE = 25.0  # Over the median around it. The peaks of side lobes reach about 15.
MIN_STRENGTH = 1.5
FALSE_ALARMS = 1e-7  # For each pixel.
_PAD = MAX_HEIGHT + 10


@dataclass(frozen=True, eq=False)
class Vessel:
    """A vessel's lumen, as a (depth, lateral) mask at 0.1 mm."""

    name: str
    region: NDArray[np.bool_]

    @cached_property
    def _pixels(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return np.divmod(np.flatnonzero(self.region), self.region.shape[1])

    @property
    def depth_mm(self) -> float:
        """Of its centre, below the transducer face."""
        return float(self._pixels[0].mean() + 0.5) * PIXEL_MM

    @property
    def lateral_mm(self) -> float:
        """Of its centre, from the probe's."""
        return float(self._pixels[1].mean() + 0.5 - self.region.shape[1] / 2) * PIXEL_MM

    @property
    def diameter_mm(self) -> float:
        """Its greatest height."""
        return float(np.bincount(self._pixels[1]).max()) * PIXEL_MM

    @property
    def runs_along(self) -> bool:
        """Whether it lies in the imaging plane, rather than crossing it."""
        width = np.ptp(self._pixels[1]) + 1
        return bool(width >= max(MIN_LENGTH, 3 * self.diameter_mm / PIXEL_MM))

    def surroundings(self, margin: int) -> tuple[slice, slice]:
        """Return the box that holds it, with `margin` pixels on each side."""
        rows, columns = (slice(max(at.min() - margin, 0), at.max() + 1 + margin) for at in self._pixels)
        return rows, columns


@dataclass(frozen=True, eq=False)
class Footprint:
    """The pixels that hold a vessel's signal, as flat indices, with weights that add up to 1."""

    pixels: NDArray[np.intp]
    weights: NDArray[np.floating]
    around: NDArray[np.intp]
    """Nearby pixels, which show the clutter that the vessel lies in."""

    @classmethod
    def of(cls, vessel: Vessel, strength: NDArray[np.floating]) -> "Footprint":
        """Return the pixels on or in a vessel that are within 6 dB of its greatest `strength`, a power."""
        box = vessel.surroundings(margin=12)
        distance = ndimage.distance_transform_edt(~vessel.region[box])
        local = np.maximum(_smooth(strength[box]), 1e-30)
        rows, columns = np.indices(local.shape)
        flat = (box[0].start + rows) * strength.shape[1] + box[1].start + columns
        chosen = (distance <= 2) & (local >= local[distance <= 2].max() / 4)
        ring = distance > min(5, distance.max() - 1)
        weights = local[chosen].astype(np.float64)
        return cls(flat[chosen], weights / weights.sum(), flat[ring])

    def mean(self, images: NDArray) -> NDArray[np.float64]:
        """Return the weighted mean of each of some (..., depth, lateral) images."""
        return images.reshape(*images.shape[:-2], -1)[..., self.pixels] @ self.weights


def find_vessels(
    strength: NDArray[np.floating], skin_mm: NDArray[np.floating], scatter: float
) -> list[Vessel]:
    """Return the vessels under a skin line, from left to right.

    A wall is a peak that stands above the noise and above all that surrounds it. Each top wall is paired with
    the first wall straight below it.

    Args:
        strength: (depth, lateral) signal power at 0.1 mm, with the noise's mean taken off, over that mean.
        skin_mm: (lateral,) depth of the skin.
        scatter: Standard deviation of `strength` where there is only noise.
    """
    depth_mm, _ = pixel_centres(strength.shape, PIXEL_MM)
    smooth = _smooth(strength)
    # The power of noise follows a gamma law, whose tail is long when few frames are averaged.
    floor = max(gammainccinv(scatter**-2, FALSE_ALARMS) * scatter**2 - 1, MIN_STRENGTH)
    candidates = (smooth > floor) & (depth_mm > skin_mm + UNDER_SKIN * PIXEL_MM)
    rows, columns = np.nonzero(candidates & (smooth == ndimage.maximum_filter(smooth, (5, 11))))
    order = np.argsort(-smooth[rows, columns])[: 10 * MAX_VESSELS]
    field = np.pad(smooth, _PAD)
    claimed = np.zeros(strength.shape, bool)
    vessels: list[Vessel] = []
    peaks = sorted(zip(rows[order].tolist(), columns[order].tolist(), strict=True))
    for outline, (row, column) in product((_crossing, _running_along), peaks):
        if claimed[row, column] or len(vessels) == MAX_VESSELS:
            continue
        if (region := outline(field, row + _PAD, column + _PAD, scatter)) is None:
            continue
        vessel = Vessel("", region[_PAD:-_PAD, _PAD:-_PAD])
        box = vessel.surroundings(margin=4)
        # What takes in a far stronger wall, or another vessel, is a side lobe of that.
        inside = vessel.region[box]
        if smooth[box][inside].max() > 4 * smooth[row, column] or claimed[box][inside].mean() > 0.5:
            continue
        claimed[box] |= ndimage.maximum_filter(inside, 7)
        vessels.append(vessel)
    vessels.sort(key=lambda vessel: vessel.lateral_mm)
    return [Vessel(f"Vessel {number}", vessel.region.copy()) for number, vessel in enumerate(vessels, 1)]


def _crossing(field: NDArray[np.floating], row: int, column: int, scatter: float) -> NDArray[np.bool_] | None:
    """Return the round lumen whose top wall is at this peak, if it is one."""
    below = field[row - 1 : row + MAX_HEIGHT + 2]
    beside = np.maximum(*(below[:, start : start + 8].mean(axis=1) for start in (column - 21, column + 14)))
    peak = field[row, column]
    above = field[row - 9 : row - 3, column].min()
    if peak < MIN_CONTRAST * max(beside[:3].max(), above):
        return None
    if peak < MIN_PROMINENCE * np.median(field[row - 6 : row + 15, column - 30 : column + 31]):
        return None
    profile = below[:, column - 1 : column + 2].max(axis=1)
    height = _bottom_wall(profile, beside, scatter)
    top = row + _vertex(field[row - 1 : row + 2, column])
    if height is None:
        # A wall is as thin as the pulse. Anything thicker is a whole vessel, seen filled.
        up, down = (np.argmax(field[row::way, column] < peak / 4) for way in (-1, 1))
        top, height = (row - up + 0.5, up + down - 1) if up + down > 7 else (top, ASSUMED_HEIGHT)
    else:
        height += row - top
    rows, columns = np.ogrid[: len(field), : field.shape[1]]
    region = np.zeros(field.shape, bool)
    box = np.s_[int(top) : int(top + height) + 2, max(column - _PAD, 0) : column + _PAD]
    region[box] = np.hypot(rows[box[0]] - top - height / 2, columns[:, box[1]] - column) < height / 2
    return region


def _running_along(
    field: NDArray[np.floating], row: int, column: int, scatter: float
) -> NDArray[np.bool_] | None:
    """Return the long lumen whose top wall passes through this peak, if it is one."""
    peak, wall = field[row, column], {column: row}
    if peak < MIN_CONTRAST * field[row - 9 : row - 3, column].min():
        return None
    for way in (-1, 1):
        at_row, at_column = row, column + way
        while (near := field[at_row - 1 : at_row + 2, at_column]).max() > peak / 8:
            at_row = wall[at_column] = at_row - 1 + int(near.argmax())
            at_column += way
    columns, rows = np.array(sorted(wall.items())).T
    if len(wall) < MIN_LENGTH or field[rows, columns].max() > peak:
        return None
    profile = np.median(field[rows + np.arange(-1, MAX_HEIGHT + 2)[:, None], columns], axis=1)
    # Without a bottom wall, this is the boundary between two tissues or a side lobe.
    height = _bottom_wall(profile, np.full_like(profile, 2 * np.median(profile)), scatter)
    if (
        height is None
        or profile[1] < MIN_PROMINENCE * np.median(profile)
        or profile[4:].max() > 2 * profile[1]
    ):
        return None
    region = np.zeros(field.shape, bool)
    region[rows + np.arange(round(height))[:, None], columns] = True
    return region


def _bottom_wall(profile: NDArray[np.floating], around: NDArray[np.floating], scatter: float) -> float | None:
    """Return how far below the top wall, at index 1 of a profile, the next wall lies."""
    inner = profile[1:-1]
    walls = (inner >= profile[:-2]) & (inner > profile[2:]) & (inner > profile[1] / 100)
    lumen = np.minimum.accumulate(inner)
    walls &= inner > 2.5 * scatter + 2.5 * np.maximum(np.maximum(around[1:-1], lumen), 0)
    if not walls.any():
        return None
    # The first that is not dwarfed by a later one, which would make it a ripple in the lumen.
    first = int(np.argmax(walls & (inner > min(inner[walls].max() / 4, profile[1] / 8))))
    return first + _vertex(profile[first : first + 3])


def _vertex(values: NDArray[np.floating]) -> float:
    """Return where the parabola through three values peaks, from the middle one."""
    before, at, after = values.tolist()
    return (after - before) / (2 * (2 * at - before - after) or 1.0)


def _smooth(strength: NDArray[np.floating]) -> NDArray[np.floating]:
    return ndimage.gaussian_filter(strength, (0.5, 1.5), truncate=2)
