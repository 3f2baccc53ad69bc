"""The pixel grid on which every network works."""

import math

import numpy as np
from numpy.typing import NDArray

from genmc.networks.registry import MAX_SIDE_PIXELS, PIXEL_MM
from genmc.optics.resampling import resample

SIDES_PIXELS = (256, 352, MAX_SIDE_PIXELS)
"""A network sees its borders, so it serves only the sizes it was trained on. Fields are padded to these."""


def network_shape(shape: tuple[int, int], pixel_mm: float) -> tuple[int, int]:
    """Return the smallest (depth, lateral) grid that holds a field, or raise ValueError."""
    rows, columns = (math.ceil(side * pixel_mm / PIXEL_MM - 1e-3) for side in shape)
    if max(rows, columns) > SIDES_PIXELS[-1]:
        raise ValueError(
            f"The field is {shape[0] * pixel_mm:.4g} x {shape[1] * pixel_mm:.4g} mm, and networks serve "
            f"up to {SIDES_PIXELS[-1] * PIXEL_MM:g} mm a side. Check pixel_mm, crop, or use Monte Carlo."
        )
    depth, width = (min(side for side in SIDES_PIXELS if side >= needed) for needed in (rows, columns))
    return depth, width


def to_network_grid(maps: NDArray[np.floating], pixel_mm: float) -> NDArray[np.float32]:
    """Average (..., depth, lateral) property maps onto the grid, continuing their edge pixels."""
    return resample(maps, pixel_mm, network_shape((maps.shape[-2], maps.shape[-1]), pixel_mm), PIXEL_MM)
