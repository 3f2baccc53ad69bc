"""Finding the skin surface in a B-mode."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, ndimage

from genmc.optics.checks import check_number

STRIP_MM = 0.8  # Columns are averaged into strips this wide, which evens out speckle.
MAX_SLOPE = 1.2
MIN_CONTRAST = 7.0  # Of the grey range over the change between strips. Speckle or noise alone gives about 4.
MIN_STEP = 0.1  # The least rise in brightness across the surface, on a scale of 0 to 1.
CONTACT_MM = 0.35  # A gap thinner than this cannot be told from none.
_TISSUE_LEVEL = 0.65  # Anything brighter on the way down counts against a path, as tissue above it.
_PASSING_COST_PER_MM = 0.1
_BEND_COST_PER_MM2 = 0.2
_EDGE_REACH_MM = 1.0  # How far from a line the edge itself is sought.
_EDGE_MM = 0.15  # Brightness is compared over this much on either side of it.
_EDGE_BEND_COST_PER_MM2 = 5.0
_ECHO_LEAD_MM = 0.08  # An echo starts a little before the surface that makes it.


class NoSkinError(ValueError):
    """The image shows no credible skin surface."""


def find_skin(bmode: ArrayLike, pixel_mm: tuple[float, float]) -> NDArray[np.float64]:
    """Return the (lateral,) depth of the skin surface below the image's top edge, in mm.

    The surface is the smooth path with dark gel or the transducer above it, lasting brightness below it and
    the least brightness passed on the way down. A speck in the gel is too narrow to pull the path to it.

    Args:
        bmode: (depth, lateral) image as displayed: log-compressed, with the gel dark, on any scale.
        pixel_mm: (depth, lateral) pitch.

    Raises:
        NoSkinError: No such path stands out across half of the image.
    """
    image = np.asarray(bmode, dtype=np.float32)
    if image.ndim != 2 or np.shape(pixel_mm) != (2,) or not np.isfinite(image).all():
        raise ValueError("Give a finite 2D (depth, lateral) B-mode, and its (depth, lateral) pitch in mm.")
    row_mm, column_mm = (check_number("pixel_mm", pitch, 0.002, 0.5, "Give it in mm.") for pitch in pixel_mm)
    if min(len(image) * row_mm, image.shape[1] * column_mm) < 4:
        raise ValueError("The B-mode is under 4 mm a side, too small to find skin in. Check its pitch.")

    def rows(length_mm: float) -> int:
        return max(1, round(length_mm / row_mm))

    count = round(image.shape[1] * column_mm / max(STRIP_MM, column_mm))
    edges = np.arange(count + 1) * image.shape[1] // count
    strips = _by_strip(image, edges)
    smooth = ndimage.uniform_filter1d(strips, rows(1.0), axis=0)
    dark, bright = np.percentile(smooth, [5, 98])
    if bright - dark <= MIN_CONTRAST * np.median(np.abs(np.diff(smooth, axis=1))):
        raise NoSkinError(_message("it shows only noise or even speckle"))
    strips = np.clip((strips - dark) / (bright - dark), 0, None)

    # What is brighter than the strips on either side is a speck, and the cube dims its side lobes.
    level = np.minimum(np.minimum(strips, 1), ndimage.median_filter(strips, (1, 3), mode="nearest"))
    step = _rise(level**3, above=rows(0.3), below=rows(1.0))
    # Gel at the face is darker than any tissue, so even dim echoes there, past the ring-down, mean contact.
    top = blank_margin(image)
    near = level[top:][: rows(1.3)]
    # But a rise from dark to bright within that reach is the surface under a thin layer of gel.
    gap = _rise(near, above=rows(0.2), below=rows(0.3))[rows(0.2) : -rows(0.3)].max(axis=0, initial=0)
    step[: top + rows(0.3)] = 0
    step[top] = np.minimum(3 * near[rows(0.3) :].mean(axis=0), 1) * (1 if top else 1 - 2.2 * gap**2)
    passed_mm = np.cumsum(np.maximum(level - _TISSUE_LEVEL, 0), axis=0) * row_mm
    score = step - _PASSING_COST_PER_MM * passed_mm
    path = _best_path(score, rows(MAX_SLOPE * STRIP_MM), _BEND_COST_PER_MM2 * row_mm**2)
    if np.median(step[path, np.arange(count)]) < MIN_STEP:
        raise NoSkinError(_message("no bright band runs across half of it"))

    touching = path * row_mm < CONTACT_MM - _ECHO_LEAD_MM
    line_mm = _smooth(path * row_mm, stiffness=10, outlier_mm=0.15)
    scaled = (image - dark) / (bright - dark)
    for _ in range(2):  # The second pass reaches an edge that the path left by more than a millimetre.
        edge_mm = np.where(touching, 0, _edge_near(line_mm, scaled, row_mm, edges))
        line_mm = _smooth(edge_mm, stiffness=1.5, outlier_mm=0.1)
    line_mm += _ECHO_LEAD_MM
    return _by_column(np.where(line_mm < CONTACT_MM, 0, line_mm), edges).clip(0)


def blank_margin(bmode: NDArray[np.floating]) -> int:
    """Return how many rows at the top are blank, if the picture then starts at once, as after a margin."""
    lit = (bmode > bmode.min() + 0.02 * np.ptp(bmode)).mean(axis=1)
    first = int(np.argmax(lit > 0.5))
    return first if 1 < first < 0.75 * len(bmode) and lit[: first - 1].max() < 0.05 else 0


def _edge_near(
    line_mm: NDArray[np.floating], image: NDArray[np.floating], row_mm: float, edges: NDArray[np.integer]
) -> NDArray[np.floating]:
    """Return the depth in each strip of the rising edge that runs most nearly parallel to a line."""
    reach, half = round(_EDGE_REACH_MM / row_mm), max(1, round(_EDGE_MM / row_mm))
    offsets = np.arange(-reach, reach + 1)
    # Straightened along the line, a sloping edge stays sharp in a strip, and its slope costs nothing.
    places = np.broadcast_arrays(_by_column(line_mm, edges) / row_mm + offsets[:, None], np.arange(edges[-1]))
    band = _by_strip(ndimage.map_coordinates(image, places, order=1).clip(0), edges)
    # Log compression spreads an echo upward, so the edge is placed on a steeper scale.
    band = np.minimum(band, 1) ** 6
    edge = (2 * _rise(band, half, half) + _rise(band, half, 3 * half)) / 3
    edge *= np.abs(edge)  # So that a specular echo bends the line, and speckle does not.
    edge[:half] = -np.inf
    edge -= 1e-3 * np.abs(offsets[:, None]) * row_mm  # Of equal edges, the nearest wins.
    return (
        line_mm + row_mm * offsets[_best_path(edge, max(1, reach // 2), _EDGE_BEND_COST_PER_MM2 * row_mm**2)]
    )


def _smooth(line_mm: NDArray[np.floating], stiffness: float, outlier_mm: float) -> NDArray[np.float64]:
    """Return a smoothing spline of the strips' depths, which ignores outliers and keeps its end slopes."""
    ones = np.ones(len(line_mm) - 2)
    # The diagonals of the squared second difference.
    bending = stiffness * np.stack([np.convolve(ones, k) for k in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])])
    weights = np.ones(len(line_mm))
    for _ in range(3):
        fitted_mm = linalg.solveh_banded(
            bending + np.outer([1, 0, 0], weights), weights * line_mm, lower=True
        )
        weights = 1 / (1 + ((line_mm - fitted_mm) / outlier_mm) ** 2)
    return fitted_mm


def _by_strip(image: NDArray[np.floating], edges: NDArray[np.integer]) -> NDArray[np.floating]:
    return np.add.reduceat(image, edges[:-1], axis=1) / np.diff(edges)


def _by_column(line: NDArray[np.floating], edges: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return a value for each column from one for each strip, with the slope kept out to the sides."""
    centres = (edges[:-1] + edges[1:]) / 2
    centres, line = (np.pad(values, 1, "reflect", reflect_type="odd") for values in (centres, line))
    return np.interp(np.arange(edges[-1]) + 0.5, centres, line)


def _rise(strips: NDArray[np.floating], above: int, below: int) -> NDArray[np.floating]:
    """Return the mean below each row's top edge less the mean above it. Outside the image is dark."""
    total = np.cumsum(np.pad(strips, ((above + 1, below), (0, 0))), axis=0)
    before, at, after = (total[start : start + len(strips)] for start in (0, above, above + below))
    return (after - at) / below - (at - before) / above


def _best_path(score: NDArray[np.floating], reach: int, bend_cost: float) -> NDArray[np.intp]:
    """Return the row in each column that maximises the score less `bend_cost` x each squared step."""
    rows, columns = score.shape
    steps = np.arange(-reach, reach + 1)
    padded = np.full(rows + 2 * reach, -np.inf)
    reachable = sliding_window_view(padded, len(steps))
    came_from = np.zeros((columns, rows), np.intp)
    total = score[:, 0]
    for column in range(1, columns):
        padded[reach:-reach] = total
        options = reachable - bend_cost * steps**2
        came_from[column] = options.argmax(axis=1)
        total = score[:, column] + options[np.arange(rows), came_from[column]]
    path = [total.argmax()]
    for column in range(columns - 1, 0, -1):
        path.append(path[-1] + steps[came_from[column, path[-1]]])
    return np.array(path[::-1])


def _message(reason: str) -> str:
    return f"The ultrasound image has no credible skin surface: {reason}. Give `skin_line` or `mask` instead."
