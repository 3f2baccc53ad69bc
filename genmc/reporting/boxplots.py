"""Box plots of readings by method, against their truth."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from genmc.reporting.figures import COLOURS, plain
from genmc.reporting.statistics import Agreement

SO2_LABEL = "sO₂ (%)"


def draw_boxes(
    axes: Axes,
    readings: Mapping[str, ArrayLike],
    label: str = SO2_LABEL,
    truth: ArrayLike | None = None,
    tests: Iterable[tuple[str, str]] = (),
) -> None:
    """Draw a box for each name: the IQR, the median, and whiskers to the last values within 1.5 IQR.

    Args:
        axes: Where to draw.
        readings: Values by name. NaN is left out.
        label: Of the value axis, with its unit.
        truth: The true value, or one for each unit: then the line is their median, and a band their IQR.
        tests: Pairs of names to join with the result of a paired t-test.
    """
    values = [np.ravel(np.asarray(each, dtype=float)) for each in readings.values()]
    drawn = axes.boxplot(
        [each[np.isfinite(each)] for each in values],
        whis=1.5,
        widths=0.6,
        patch_artist=True,
        medianprops={"color": "black"},
        flierprops={"marker": ".", "markersize": 2},
    )
    for position, box in enumerate(drawn["boxes"]):
        box.set(facecolor=COLOURS[position % len(COLOURS)], linewidth=0.6)
    names = list(readings)
    axes.set_xticks(range(1, len(names) + 1), map(plain, names), rotation=30, ha="right")
    axes.set_ylabel(label)
    if truth is not None and np.size(truth):
        low, median, high = np.percentile(np.asarray(truth), [25, 50, 75])
        axes.axhspan(low, high, color="0.9", zorder=0)
        axes.axhline(median, color="black", linestyle="--", linewidth=0.8, zorder=1, label="Truth")
    for first, second in tests:
        if mark := Agreement.of(readings[first], readings[second]).mark:
            _bracket(axes, names.index(first) + 1, names.index(second) + 1, mark)


def _bracket(axes: Axes, left: float, right: float, mark: str) -> None:
    bottom, top = axes.get_ylim()
    step = 0.03 * (top - bottom)
    axes.plot([left, left, right, right], [top, top + step, top + step, top], color="black", linewidth=0.6)
    axes.text((left + right) / 2, top + 1.3 * step, mark, ha="center", va="bottom", fontsize="small")
    axes.set_ylim(bottom, top + 4 * step)
