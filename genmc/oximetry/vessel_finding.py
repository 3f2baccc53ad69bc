"""Finding vessels in a photoacoustic image.

A transducer of limited bandwidth and view hears a vessel's top and bottom walls, and little of its inside.
Lengths here are in pixels of 0.1 mm.
"""

from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import gammainccinv

from genmc.oximetry.vessels import MAX_VESSELS, MIN_LENGTH, Vessel, smoothed, under_skin

MAX_HEIGHT = 50
ASSUMED_HEIGHT = 10  # Where neither image shows the size.
MIN_STRENGTH = 1.5  # Of a wall's power over the noise's, however many frames are averaged.
FALSE_ALARMS = 1e-7  # For each pixel.
MIN_CONTRAST = 6.0  # Of a wall's power over the valleys beside it and above it.
MIN_PROMINENCE = 25.0  # Over the median around it. The peaks of side lobes reach about 15.
MIN_DARKNESS = 8.0  # Of a lumen in the B-mode, in standard deviations times its radius.
MAX_RANGE_DB = 32.0  # Under the strongest vessel. Its grating lobes look like walls, and are mostly fainter.
BLURRED_RANGE_DB = 20.0  # The same, for a peak that is thicker than the strongest vessel's walls.
_PAD = MAX_HEIGHT + 10
_SIDE_MARGIN = 15  # Nearer to the image's side, one cannot tell a wall from the end of a streak.
_REACH = 20  # How far to each side a wall's valleys are sought.
_MAX_WALL_THICKNESS = 7  # A wall is as thin as the pulse. Anything thicker is a whole vessel, seen filled.
_SIDE_LOBE_FACTOR = 4  # A peak whose outline takes in one this much stronger is a side lobe of that.
_WALL_END_FACTOR = 8  # A long wall ends where it is this much weaker than at its peak.
_MIN_DISC_RADIUS, _RIM = 4, 5  # Of a lumen in the B-mode, and of the ring that it is compared with.


def find_vessels(
    strength: NDArray[np.floating],
    skin_mm: NDArray[np.floating],
    scatter: float,
    bmode: NDArray[np.floating] | None = None,
) -> list[Vessel]:
    """Return the vessels under a skin line, from left to right.

    A wall is a peak that stands above the noise and above all that surrounds it. Each top wall is paired with
    the first wall straight below it, or else with the dark disc under it in the B-mode.

    Args:
        strength: (depth, lateral) signal power at 0.1 mm, with the noise's mean taken off, over that mean.
        skin_mm: (lateral,) depth of the skin.
        scatter: Standard deviation of `strength` where there is only noise.
        bmode: Ultrasound on the same grid.
    """
    smooth = smoothed(strength)
    # The power of noise follows a gamma law, whose tail is long when few frames are averaged.
    floor = max(gammainccinv(scatter**-2, FALSE_ALARMS) * scatter**2 - 1, MIN_STRENGTH)
    walls = _Walls(smooth, scatter, bmode)
    candidates = (smooth > floor) & under_skin((len(smooth), len(skin_mm)), skin_mm)
    peaks = walls.peaks(candidates[: -ASSUMED_HEIGHT // 2])
    claimed = np.zeros(strength.shape, bool)
    found: dict[Vessel, _Peak] = {}
    # From the top down, so that a round vessel claims its bottom wall before that can pass for a top one.
    attempts = chain(product([walls.crossing], sorted(peaks)), product([walls.running_along], peaks))
    for outline, (row, column) in attempts:
        if claimed[row, column] or len(found) == MAX_VESSELS:
            continue
        if (vessel := outline(row + _PAD, column + _PAD)) is None:
            continue
        box = vessel.surroundings(margin=4)
        inside = vessel.region[box]
        is_own_peak = smooth[box][inside].max() < _SIDE_LOBE_FACTOR * smooth[row, column]
        if is_own_peak and claimed[box][inside].mean() < 0.5:
            claimed[box] |= ndimage.maximum_filter(inside, 7)
            found[vessel] = _Peak(smooth[row, column], sum(walls.extent(row + _PAD, column + _PAD)))
    if not found:
        return []
    strongest = max(found.values())
    vessels = [vessel for vessel, peak in found.items() if not peak.is_lobe_of(strongest)]
    vessels.sort(key=lambda vessel: vessel.lateral_mm)
    return [replace(vessel, name=f"Vessel {number}") for number, vessel in enumerate(vessels, 1)]


class _Peak(NamedTuple):
    """The top wall of a vessel."""

    power: float
    thickness: int

    def is_lobe_of(self, strongest: "_Peak") -> bool:
        """Return whether it is better explained as a grating lobe, which is faint and out of focus."""
        blurred = strongest.thickness <= _MAX_WALL_THICKNESS and self.thickness > 1.5 * strongest.thickness
        return self.power < strongest.power / 10 ** ((BLURRED_RANGE_DB if blurred else MAX_RANGE_DB) / 10)


class _Walls:
    """An image with a margin of `_PAD`, in whose pixels the top wall of each vessel is given."""

    def __init__(
        self, smooth: NDArray[np.floating], scatter: float, bmode: NDArray[np.floating] | None
    ) -> None:
        self.field, self.scatter, self.bmode = np.pad(smooth, _PAD), scatter, bmode
        self._followed: set[tuple[int, int]] = set()

    def peaks(self, candidates: NDArray[np.bool_]) -> list[tuple[int, int]]:
        """Return the image's own rows and columns of the strongest local maxima, in that order."""
        rows, columns = np.divmod(np.flatnonzero(candidates), candidates.shape[1])
        values = self.field[rows + _PAD, columns + _PAD]
        # A few neighbours of a few candidates cost far less than a maximum filter over the image.
        for down, across in product((0, -1, 1, -2, 2), (0, -1, 1, -3, 3, -5, 5)):
            kept = values >= self.field[rows + _PAD + down, columns + _PAD + across]
            rows, columns, values = rows[kept], columns[kept], values[kept]
        strongest = np.argsort(-values)[: 10 * MAX_VESSELS]
        return list(zip(rows[strongest].tolist(), columns[strongest].tolist(), strict=True))

    def extent(self, row: int, column: int) -> list[int]:
        """Return how far above and below a peak the power has fallen by 6 dB."""
        faded = self.field[:, column] < self.field[row, column] / 4
        return [int(np.argmax(faded[row::way])) for way in (-1, 1)]

    def crossing(self, row: int, column: int) -> Vessel | None:
        """Return the round vessel whose top wall is at this peak, if it is one."""
        field, peak = self.field, self.field[row, column]
        if not _PAD + _SIDE_MARGIN <= column < field.shape[1] - _PAD - _SIDE_MARGIN:
            return None
        crest = field[row - 4 : row + 4, column - _REACH : column + _REACH + 1].max(axis=0)
        valley = max(crest[:_REACH].min(), crest[_REACH + 1 :].min(), field[row - 9 : row - 3, column].min())
        if peak < MIN_CONTRAST * valley:
            return None
        if peak < MIN_PROMINENCE * np.median(field[row - 6 : row + 15, column - 30 : column + 31]):
            return None
        below = field[row - 1 : row + MAX_HEIGHT + 2, column - _REACH - 1 : column + _REACH + 2]
        left, middle, right = np.split(below, [_REACH, -_REACH], axis=1)
        beside = np.maximum(left.min(axis=1), right.min(axis=1))
        top = row + _vertex(field[row - 1 : row + 2, column])
        up, down = self.extent(row, column)
        height: float | None
        if (bottom := self._bottom_wall(middle.max(axis=1), beside)) is not None:
            height = row + bottom - top
        elif up + down > _MAX_WALL_THICKNESS:
            top, height = row - up + 0.5, up + down - 1
        else:
            height = self._dark_disc(row - _PAD, column - _PAD)
        radius = min(height or ASSUMED_HEIGHT, MAX_HEIGHT) / 2
        rows, columns = np.ogrid[int(top) : int(top + 2 * radius) + 2, column - _PAD : column + _PAD]
        inside = np.hypot(rows - top - radius, columns - column) < radius
        vessel = self._vessel(rows, columns, inside, sized=bool(height))
        return replace(vessel, circle=(top + radius - _PAD, column - _PAD, radius))

    def running_along(self, row: int, column: int) -> Vessel | None:
        """Return the long vessel whose top wall is brightest at this peak, if it is one."""
        if (column, row) in self._followed:
            return None
        field, peak, wall = self.field, self.field[row, column], {column: row}
        faintest = peak / _WALL_END_FACTOR
        for way in (-1, 1):
            at_row, at_column = row, column + way
            while (brightest := max(near := field[at_row - 1 : at_row + 2, at_column].tolist())) > faintest:
                if brightest > peak:
                    return None
                at_row = wall[at_column] = at_row - 1 + near.index(brightest)
                at_column += way
        self._followed.update(wall.items())
        if len(wall) < MIN_LENGTH:
            return None
        columns, rows = np.array(sorted(wall.items())).T
        profile = np.median(field[rows + np.arange(-1, MAX_HEIGHT + 2)[:, None], columns], axis=1)
        around = np.median(profile)
        # Without a bottom wall, this is the boundary between two tissues.
        height = self._bottom_wall(profile, np.full_like(profile, 2 * around))
        if height is None or profile[1] < max(MIN_PROMINENCE * around, profile[4:].max() / 2):
            return None
        return self._vessel(rows + np.arange(round(height))[:, None], columns, True, sized=True)

    def _vessel(self, rows: NDArray, columns: NDArray, inside: NDArray | bool, sized: bool) -> Vessel:
        region = np.zeros(self.field.shape, bool)
        region[rows, columns] = inside
        return Vessel("", region[_PAD:-_PAD, _PAD:-_PAD].copy(), sized)

    def _bottom_wall(self, profile: NDArray[np.floating], around: NDArray[np.floating]) -> float | None:
        """Return how far below the top wall, at index 1 of a profile, the next wall lies."""
        inner = profile[1:-1]
        walls = (inner >= profile[:-2]) & (inner > profile[2:]) & (inner > profile[1] / 100)
        background = np.maximum(around[1:-1], np.minimum.accumulate(inner)).clip(0)
        walls &= inner > 3 * self.scatter + 3 * background
        if not walls.any():
            return None
        # A weak one that a later one dwarfs is a ripple in the lumen.
        first = int(np.argmax(walls & (inner > min(inner[walls].max() / 4, profile[1] / 8))))
        return first + _vertex(profile[first : first + 3])

    def _dark_disc(self, row: int, column: int) -> float | None:
        """Return the height of the darkest disc in the B-mode that hangs from one of its pixels."""
        if self.bmode is None:
            return None
        half_width = MAX_HEIGHT // 2 + _RIM
        first_row, first_column = max(row - _RIM, 0), max(column - half_width, 0)
        patch = self.bmode[first_row : row + MAX_HEIGHT + _RIM, first_column : column + half_width + 1]
        rows, columns = np.indices(patch.shape)
        darkness = {}
        for radius in range(_MIN_DISC_RADIUS, MAX_HEIGHT // 2 + 1):
            outside = np.hypot(first_row + rows - row - radius, first_column + columns - column) - radius
            lumen, rim = patch[outside < 0], patch[(outside >= 0) & (outside < _RIM)]
            darkness[radius] = (rim.mean() - lumen.mean()) * radius / (rim.std() + 1e-6)
        best = max(darkness, key=darkness.__getitem__)
        return 2.0 * best if darkness[best] > MIN_DARKNESS else None


def _vertex(values: NDArray[np.floating]) -> float:
    """Return where the parabola through three values peaks, from the middle one."""
    before, at, after = values.tolist()
    return (after - before) / (2 * (2 * at - before - after) or 1.0)
