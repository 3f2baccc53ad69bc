"""For each pixel, a large rectangle around it that holds one medium.

A photon needs no look-up until it leaves its rectangle, so most steps never touch the label map.
"""

import numba
import numpy as np
from numpy.typing import NDArray

TOP, BOTTOM, LEFT, RIGHT = range(4)
_REUSE_MARGIN_PIXELS = 6


def uniform_boxes(index: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """Return (depth, lateral, 4) top, bottom, left and right pixel edges of each pixel's rectangle."""
    rows, columns = index.shape
    boxes = np.empty((rows, columns, 4), np.uint16)
    _fill(index, np.zeros((rows + 1, columns), np.int32), np.zeros((rows, columns), np.int32), boxes)
    return boxes


@numba.njit(cache=True, nogil=True, _nrt=False)
def _fill(
    index: NDArray[np.uint8], across: NDArray[np.int32], down: NDArray[np.int32], boxes: NDArray[np.uint16]
) -> None:
    rows, columns = index.shape
    # Running counts of changes of medium tell in constant time whether a rectangle has any: `across` sums
    # those between columns over all rows above, and `down` those between rows within each column.
    for row in range(rows):
        changes = 0
        for column in range(columns):
            changes += column > 0 and index[row, column] != index[row, column - 1]
            across[row + 1, column] = across[row, column] + changes
            if row > 0:
                down[row, column] = down[row - 1, column] + (index[row, column] != index[row - 1, column])

    for row in range(rows):
        top = bottom = left = right = 0
        for column in range(columns):
            clearance = min(
                row - top if top > 0 else rows,
                bottom - 1 - row if bottom < rows else rows,
                right - 1 - column if right < columns else columns,
                column - left if left > 0 else columns,
            )
            if clearance < _REUSE_MARGIN_PIXELS or column >= right:
                top, bottom, left, right = _grow(across, down, row, column)
            box = boxes[row, column]
            box[TOP], box[BOTTOM], box[LEFT], box[RIGHT] = top, bottom, left, right


@numba.njit(forceinline=True, _nrt=False)
def _grow(
    across: NDArray[np.int32], down: NDArray[np.int32], row: int, column: int
) -> tuple[int, int, int, int]:
    """Push the four sides out in turn, by strides that double on success and shrink on failure."""
    rows, columns = down.shape

    def is_uniform(top: int, bottom: int, left: int, right: int) -> bool:
        return (
            down[top, column] == down[bottom - 1, column]
            and across[bottom, right - 1] - across[top, right - 1] == across[bottom, left] - across[top, left]
        )

    def push(edge: int, wanted: int, fits: bool) -> tuple[int, int]:
        stride = abs(wanted - edge)
        return (wanted, 2 * stride) if fits else (edge, (stride + 2) // 4)

    top, bottom, left, right = row, row + 1, column, column + 1
    up = downward = leftward = rightward = 1
    while up or downward or leftward or rightward:
        wanted = max(top - up, 0)
        top, up = push(top, wanted, is_uniform(wanted, bottom, left, right))
        wanted = min(bottom + downward, rows)
        bottom, downward = push(bottom, wanted, is_uniform(top, wanted, left, right))
        wanted = max(left - leftward, 0)
        left, leftward = push(left, wanted, is_uniform(top, bottom, wanted, right))
        wanted = min(right + rightward, columns)
        right, rightward = push(right, wanted, is_uniform(top, bottom, left, wanted))
    return top, bottom, left, right
