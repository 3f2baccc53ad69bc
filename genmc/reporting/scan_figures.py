"""The figures of one scan's report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from genmc.anatomy import pixel_centres
from genmc.oximetry import METHODS, PIXEL_MM, Result
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import (
    COLOURS,
    FLUENCE_LABEL,
    add_colour_bar,
    journal_style,
    new_figure,
    plain,
    show_fluence,
    show_map,
)

MAX_WAVELENGTHS_SHOWN = 4
MAX_VESSELS_SHOWN = 12
_SKIN_COLOUR = COLOURS[4]
_LEAST_RANGE_DB = 20.0


def quantity_label(result: Result) -> str:
    """Return the name and unit of what was unmixed, such as "sO2 (%)"."""
    return f"{result.model.spectra.quantity} (%)"


def shown_wavelengths(wavelengths_nm: Sequence[float]) -> NDArray[np.intp]:
    """Return the positions of up to four wavelengths, from the shortest to the longest."""
    ranks = np.linspace(0, len(wavelengths_nm) - 1, min(len(wavelengths_nm), MAX_WAVELENGTHS_SHOWN))
    return np.argsort(wavelengths_nm)[ranks.round().astype(int)]


def show_so2(axes: Axes, result: Result, method: str = "FC", title: str = "") -> None:
    """Draw a method's sO2 over the B-mode, with the skin line and each vessel ringed in its own colour."""
    measurement, so2 = result.measurement, 100 * result.so2_map(method)
    backdrop = np.zeros_like(so2) if measurement.bmode is None else measurement.bmode
    # Dimmed, so that the colours stand out from bright speckle.
    show_map(axes, backdrop, PIXEL_MM, cmap="gray", vmin=0, vmax=1.5)
    image = show_map(axes, so2, PIXEL_MM, title, cmap="plasma", vmin=0, vmax=100, interpolation="nearest")
    add_colour_bar(image, plain(quantity_label(result)))
    axes.autoscale(False)
    depth_mm, lateral_mm = pixel_centres(so2.shape, PIXEL_MM)
    axes.plot(lateral_mm, measurement.skin_mm, color=_SKIN_COLOUR, linestyle="--")
    for reading in (reading for reading in result.readings if reading.reported):
        vessel, colour = reading.vessel, image.to_rgba(np.array([100 * reading.by_method[method]]))
        axes.contour(lateral_mm, depth_mm.ravel(), vessel.region, [0.5], colors=colour, linewidths=0.8)
        axes.annotate(
            plain(vessel.name.removeprefix("Vessel ")),
            (vessel.lateral_mm, vessel.depth_mm + vessel.diameter_mm / 2 + 0.5),
            color="white",
            ha="center",
            va="top",
            path_effects=[withStroke(linewidth=1.5, foreground="black")],
        )


@journal_style()
def draw_so2(result: Result) -> Figure:
    """Draw the compensated sO2 over the B-mode."""
    figure, axes = new_figure(1, 1, (5.6, 4.3))
    show_so2(axes[0, 0], result)
    return figure


@journal_style()
def draw_light(result: Result) -> Figure:
    """Draw the photoacoustic amplitude above the modelled fluence, at up to four wavelengths."""
    amplitude, wavelengths_nm = result.measurement.amplitude, result.measurement.wavelengths_nm
    shown = shown_wavelengths(wavelengths_nm)
    figure, axes = new_figure(2, len(shown), (3.3, 2.6))
    decibels = 20 * np.log10(np.maximum(amplitude[shown] / result.measurement.noise[shown, None, None], 1))
    # The skin is often a hundred times brighter than the vessels, and would leave them black.
    top_db = max([_LEAST_RANGE_DB, *(reading.snr_db + 6 for reading in result.readings)])
    for (upper, lower), position, image in zip(axes.T, shown, decibels, strict=True):
        nm, fluence = f"{wavelengths_nm[position]:g} nm", result.fluence[position]
        signal = show_map(upper, image, PIXEL_MM, f"Signal, {nm}", cmap="magma", vmin=0, vmax=top_db)
        light = show_fluence(lower, fluence, PIXEL_MM, result.fluence.max(), f"Fluence, {nm}")
    add_colour_bar(signal, "Amplitude over noise (dB)", extend="max")
    add_colour_bar(light, FLUENCE_LABEL)
    return figure


@journal_style()
def draw_vessels(result: Result) -> Figure | None:
    """Draw each reported vessel over time beside its box plots, or return None if there is none."""
    readings = [reading for reading in result.readings if reading.reported][:MAX_VESSELS_SHOWN]
    if not readings:
        return None
    label = plain(quantity_label(result))
    figure, axes = new_figure(len(readings), 2, (3.3, 1.7))
    axes[0, 0].get_gridspec().set_width_ratios([2.4, 1])
    for (course, boxes), reading in zip(axes, readings, strict=True):
        percent = {method: 100 * reading.frames[method] for method in METHODS}
        for method, values in percent.items():
            course.plot(np.arange(1, len(values) + 1), values, marker=".", markersize=3, label=method)
        if np.isfinite(reading.interval).all():
            band = 100 * np.array(reading.interval)
            course.axhspan(*band, color=COLOURS[METHODS.index("FC")], alpha=0.15, lw=0, label="90 % interval")
        course.set(xlabel="Block of frames", ylabel=label)
        course.set_title(plain(reading.vessel.name), loc="left")
        course.locator_params(axis="x", integer=True, min_n_ticks=1)
        boxes.sharey(course)
        draw_boxes(boxes, percent, label="")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=len(METHODS) + 1)
    return figure
