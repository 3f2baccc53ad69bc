"""A vessel, and the pixels from which its signal is read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from genmc.anatomy import pixel_centres
from genmc.oximetry.reconstruction import PIXEL_MM

MAX_VESSELS = 100
UNDER_SKIN_MM = 0.8  # Down to here, the signal is melanin's.
MIN_LENGTH = 40  # In pixels, of a vessel that runs along the image.
BLUR = 2  # In pixels, how far a wall's signal spreads to either side of it.
_CLUTTER_FROM, _CLUTTER_TO = 5, 12  # In pixels from a vessel, where its clutter is measured.


@dataclass(frozen=True, eq=False)
class Vessel:
    """A vessel's lumen, as a (depth, lateral) mask at 0.1 mm, whose size is assumed unless it is `sized`."""

    name: str
    region: NDArray[np.bool_]
    sized: bool = True
    circle: tuple[float, float, float] | None = None
    """The row, column and radius that it was found to have, which are finer than its pixels."""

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

    def nearest_wall(self, places: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the point of its wall that is nearest to each of (2, pixel) rows and columns around it."""
        if self.circle is not None:
            row, column, radius = self.circle
            angle = np.arctan2(places[0] - row, places[1] - column)
            return np.stack([row + radius * np.sin(angle), column + radius * np.cos(angle)])
        box = self.surroundings(margin=BLUR)
        corner, region = np.array([[box[0].start], [box[1].start]]), self.region[box]
        in_lumen, around = (
            ndimage.distance_transform_edt(side, return_distances=False, return_indices=True)[
                :, *(places - corner)
            ]
            for side in (~region, region)
        )
        beyond = corner + np.where(self.region[*places], around, in_lumen)
        # The wall is half a pixel short of the first pixel beyond it.
        return beyond + (places - beyond) / (2 * np.hypot(*(places - beyond)))


@dataclass(frozen=True, eq=False)
class Footprint:
    """The pixels that hold a vessel's signal, as flat indices, with weights that add up to 1."""

    pixels: NDArray[np.intp]
    weights: NDArray[np.floating]
    around: NDArray[np.intp]
    """Nearby pixels, which show the clutter that the vessel lies in."""
    origins: NDArray[np.float64]
    """(2, pixel) row and column where each one's signal arose: at the nearest wall, or else in itself."""

    @classmethod
    def of(cls, vessel: Vessel, strength: NDArray[np.floating]) -> "Footprint":
        """Return the pixels on or in a vessel that are within 6 dB of its greatest `strength`, a power."""
        box = vessel.surroundings(margin=_CLUTTER_TO)
        distance = ndimage.distance_transform_edt(~vessel.region[box])
        local = np.maximum(smoothed(strength[box]), 1e-30)
        rows, columns = np.indices(local.shape)
        flat = (box[0].start + rows) * strength.shape[1] + box[1].start + columns
        chosen = (distance <= BLUR) & (local >= local[distance <= BLUR].max() / 4)
        ring = distance > min(_CLUTTER_FROM, distance.max() - 1)
        weights = local[chosen].astype(np.float64)
        places = np.array(np.divmod(flat[chosen], strength.shape[1]))
        walls = vessel.nearest_wall(places)
        origins = np.where(np.hypot(*(walls - places)) <= BLUR, walls, places)
        return cls(flat[chosen], weights / weights.sum(), flat[ring], origins)

    def mean(self, images: NDArray) -> NDArray[np.float64]:
        """Return the weighted mean of each of some (..., depth, lateral) images."""
        return images.reshape(*images.shape[:-2], -1)[..., self.pixels] @ self.weights

    def light(self, fluence: NDArray) -> NDArray[np.float64]:
        """Return the root mean square of (wavelength, depth, lateral) fluence where the signal arose.

        Blur carries a wall's signal to pixels that the vessel's own absorption shades more, or less.
        """
        at_origins = [
            ndimage.map_coordinates(each, self.origins, float, order=1, mode="nearest") for each in fluence
        ]
        return np.sqrt(np.square(at_origins) @ self.weights)


def under_skin(shape: tuple[int, int], skin_mm: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Return the (depth, lateral) pixels that lie deep enough for the skin's own signal not to hide blood."""
    return pixel_centres(shape, PIXEL_MM)[0] > (skin_mm + UNDER_SKIN_MM).astype(np.float32)


def smoothed(strength: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return a (depth, lateral) image averaged over about the size of the point-spread function."""
    return ndimage.gaussian_filter(strength, (0.5, 1.5), truncate=2)
