"""The random lines and inclusions that the training families are made of."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from genmc.anatomy.skin import pixel_centres

Window = tuple[slice, slice]
Region = tuple[Window, NDArray[np.bool_]]
"""A part of the image, and the pixels within it that a shape covers. Small shapes so cost little."""


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw a value whose logarithm is uniform."""
    return low * (high / low) ** rng.random()


def rough_line(rng: np.random.Generator, columns: int, correlation_pixels: float) -> NDArray[np.float64]:
    """Draw (lateral,) heights with a Gaussian distribution and autocorrelation, and an RMS of 1."""
    sigma = correlation_pixels / 2
    margin = int(4 * sigma + 0.5)
    heights = gaussian_filter1d(rng.standard_normal(columns + 2 * margin), sigma)
    return heights[margin : margin + columns] * np.sqrt(2 * np.sqrt(np.pi) * sigma)


def radius_map(
    depth_mm: NDArray[np.float32],
    lateral_mm: NDArray[np.float32],
    semi_axes_mm: tuple[float, float],
    angle_rad: float,
    wobble: NDArray[np.float64] | None = None,
) -> NDArray[np.floating]:
    """Return a (depth, lateral) radius that is 1 on a turned ellipse about the origin.

    `wobble` holds relative changes of its outline, at even steps around it.
    """
    cosine, sine = float(np.cos(angle_rad)), float(np.sin(angle_rad))
    along = (lateral_mm * cosine + depth_mm * sine) / float(semi_axes_mm[0])
    across = (depth_mm * cosine - lateral_mm * sine) / float(semi_axes_mm[1])
    radius = np.sqrt(along * along + across * across)
    if wobble is None:
        return radius
    step = (np.arctan2(across, along) / (2 * np.pi) + 0.5) * (len(wobble) - 1)
    return radius / (1 + wobble.astype(np.float32))[(step + 0.5).astype(np.intp)]


def closed_wobble(rng: np.random.Generator, rms: float) -> NDArray[np.float64]:
    """Draw smooth relative changes of an outline, for `radius_map`."""
    changes = gaussian_filter1d(rng.standard_normal(1024), rng.uniform(30, 80), mode="wrap")
    return np.clip(rms * (changes - changes.mean()) / changes.std(), -0.5, 0.5)


def ellipse(
    shape: tuple[int, int],
    pixel_mm: float,
    centre_mm: tuple[float, float],
    semi_axes_mm: tuple[float, float],
    angle_rad: float = 0.0,
    wobble: NDArray[np.float64] | None = None,
) -> Region:
    """Return an ellipse at a (depth, lateral) centre, whose first axis is `angle_rad` from the lateral."""
    depth_mm, lateral_mm = pixel_centres(shape, pixel_mm)
    depth_mm, lateral_mm = depth_mm - float(centre_mm[0]), lateral_mm - float(centre_mm[1])
    reach_mm = max(semi_axes_mm) * (1 if wobble is None else 1 + wobble.max())
    rows, columns = (
        slice(*np.searchsorted(a.ravel(), (-reach_mm, reach_mm))) for a in (depth_mm, lateral_mm)
    )
    radius = radius_map(depth_mm[rows], lateral_mm[columns], semi_axes_mm, angle_rad, wobble)
    return (rows, columns), radius < 1


def sheet(
    shape: tuple[int, int], pixel_mm: float, line_mm: NDArray[np.float64], thickness_mm: float
) -> Region:
    """Return a band about a line of one depth for each column, as a vessel that runs along the image."""
    depth_mm, _ = pixel_centres(shape, pixel_mm)
    return (slice(None), slice(None)), np.abs(depth_mm - line_mm.astype(np.float32)) < thickness_mm / 2
