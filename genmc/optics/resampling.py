"""Moving maps between pixel grids that share the transducer face and the probe's centre."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


def resample(
    maps: NDArray[np.floating],
    pixel_mm: float,
    shape: tuple[int, int],
    new_pixel_mm: float,
    smooth: bool = False,
) -> NDArray[np.float32]:
    """Average (..., depth, lateral) maps over the pixels of another grid.

    A thin layer keeps its value times thickness. Past the old field, edge pixels continue.

    Args:
        maps: Values on the old grid.
        pixel_mm: Old pitch.
        shape: New (depth, lateral) size in pixels.
        new_pixel_mm: New pitch.
        smooth: Interpolate linearly where the new pixels are smaller, for a field that has no steps.
    """
    maps = np.asarray(maps, dtype=np.float32)
    *leading, rows, columns = maps.shape
    ratio = round(new_pixel_mm / pixel_mm, 9)
    if ratio == 1 and (rows, columns) == shape:
        return maps
    margin, off_centre = divmod(shape[1] - columns, 2)
    if ratio == 1 and not off_centre:  # The pixels line up, so nothing is averaged.
        kept = maps[..., : shape[0], max(-margin, 0) : columns + min(margin, 0)]
        padding = [(0, shape[0] - kept.shape[-2]), (max(margin, 0),) * 2]
        return np.pad(kept, [(0, 0)] * len(leading) + padding, mode="edge")
    down = _overlaps(rows, shape[0], ratio, smooth, centred=False)
    across = _overlaps(columns, shape[1], ratio, smooth, centred=True)
    resampled = np.empty((*leading, *shape), np.float32)
    for position in np.ndindex(*leading):
        resampled[position] = (across @ (down @ maps[position]).T).T
    return resampled


@lru_cache(maxsize=64)
def _overlaps(old_count: int, new_count: int, ratio: float, smooth: bool, centred: bool) -> csr_array:
    """Return each old pixel's (new, old) share of each new one; `ratio` is new over old pitch."""
    centres = (np.arange(new_count) + 0.5) * ratio + centred * (old_count - new_count * ratio) / 2
    # A box as wide as an old pixel, slid over steps, is linear interpolation.
    width = max(ratio, 1.0) if smooth else ratio
    starts = centres[:, None] - width / 2
    old = np.floor(starts) + np.arange(int(np.ceil(width)) + 1)
    shares = (np.minimum(starts + width, old + 1) - np.maximum(starts, old)) / width
    new, tap = np.nonzero(shares > 1e-6)
    source = old[new, tap].clip(0, old_count - 1).astype(np.intp)
    return csr_array((shares[new, tap].astype(np.float32), (new, source)), shape=(new_count, old_count))
