"""Predicted fluence maps beside their Monte Carlo reference."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from genmc.optics import Tissue
from genmc.reporting.figures import (
    COLOURS,
    FLUENCE_DECADES,
    FLUENCE_LABEL,
    add_colour_bar,
    journal_style,
    new_figure,
    plain,
    replace_row,
    show_fluence,
    show_map,
)

REFERENCE_NAME = "Monte Carlo"
PROFILE_WIDTH_MM = 1.0
_MUA_RANGE_PER_MM = (1e-3, 3.0)
_LINE_STYLES = ("-", "--", "-.", ":")


@journal_style()
def compare_fluence(
    tissue: Tissue, reference: NDArray, predictions: Mapping[str, NDArray], label: str = FLUENCE_LABEL
) -> Figure:
    """Draw a row of maps, a row of error maps, and a row of profiles across the tissue's boundaries.

    Args:
        tissue: What the maps were made from.
        reference: (depth, lateral) Monte Carlo map.
        predictions: Maps on the same scale, by name.
        label: Name and unit of that scale.
    """
    figure, axes = new_figure(3, len(predictions) + 1)
    peak, pixel_mm = float(reference.max()), tissue.pixel_mm
    for panel, (name, fluence) in zip(
        axes[0], [(REFERENCE_NAME, reference), *predictions.items()], strict=True
    ):
        image = show_fluence(panel, fluence, pixel_mm, peak, name)
    add_colour_bar(image, label)

    show_absorption(axes[1, 0], tissue)
    errors = {name: 100 * (fluence - reference) / peak for name, fluence in predictions.items()}
    limit = max(float(np.percentile(np.abs(list(errors.values())), 99.5)), 0.1)
    for panel, (name, error) in zip(axes[1, 1:], errors.items(), strict=True):
        image = show_map(panel, error, pixel_mm, f"{name}: error", cmap="RdBu_r", vmin=-limit, vmax=limit)
    add_colour_bar(image, "Error (% of the peak)", extend="both")

    for panel in axes[:2, 1:].flat:
        panel.set_ylabel("")
    linear, logarithmic = replace_row(axes[2], 2)
    for panel in (linear, logarithmic):
        draw_profiles(panel, tissue, reference, predictions, label)
    linear.set_ylim(bottom=0)
    logarithmic.set(yscale="log", ylim=(peak / 10**FLUENCE_DECADES, 2 * peak))
    logarithmic.legend([], [])  # One serves both.
    return figure


def show_absorption(axes: Axes, tissue: Tissue) -> None:
    """Draw a tissue's absorption, and the line along which profiles are taken."""
    mua = tissue.property_maps()[0].clip(*_MUA_RANGE_PER_MM)
    image = show_map(axes, mua, tissue.pixel_mm, "Tissue", cmap="cividis", norm=LogNorm(*_MUA_RANGE_PER_MM))
    axes.axvline(0.0, color="white", linestyle=":", linewidth=0.8)
    add_colour_bar(image, "Absorption (1/mm)")


def draw_profiles(
    axes: Axes, tissue: Tissue, reference: NDArray, predictions: Mapping[str, NDArray], label: str
) -> None:
    """Plot each map against depth over the central millimetre, with a grey line at each tissue boundary."""
    rows, columns = tissue.shape
    half_width = max(round(PROFILE_WIDTH_MM / tissue.pixel_mm / 2), 1)
    centre = slice(max(columns // 2 - half_width, 0), columns // 2 + half_width)
    depth_mm = (np.arange(rows) + 0.5) * tissue.pixel_mm
    for row in np.flatnonzero(np.diff(tissue.labels[:, columns // 2])):
        axes.axvline((row + 1) * tissue.pixel_mm, color="0.8", linewidth=0.6)
    lines = axes.plot(depth_mm, reference[:, centre].mean(axis=1), color="black")
    for position, fluence in enumerate(predictions.values()):
        colour, style = COLOURS[position % len(COLOURS)], _LINE_STYLES[position % len(_LINE_STYLES)]
        lines += axes.plot(depth_mm, fluence[:, centre].mean(axis=1), color=colour, linestyle=style)
    axes.legend(lines, [plain(name) for name in (REFERENCE_NAME, *predictions)], loc="upper right")
    axes.set(xlabel="Depth (mm)", ylabel=label, xlim=(0, tissue.field_mm[0]))
