"""What all figures share: one style, maps with axes in mm, and saving as PNG and PDF."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.rcsetup import cycler
from numpy.typing import NDArray

from genmc.io.atomic import atomic_file

# Okabe and Ito's palette, which stays distinct with every common colour-vision deficiency.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999", "#F0E442")
FLUENCE_LABEL = "Fluence (1/mm²)"
FLUENCE_DECADES = 4
SIGNAL_LABEL = "Amplitude (dB)"
_SIGNAL_RANGE_DB = 50

_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.w_pad": 0.07,
    "figure.constrained_layout.h_pad": 0.06,
    "image.cmap": "viridis",
    "legend.frameon": False,
    "legend.fontsize": 7,
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,  # Journals refuse the default Type 3 fonts.
    "savefig.dpi": 300,
}


@contextmanager
def journal_style() -> Iterator[None]:
    """Draw in the project's style, leaving the user's own settings alone. Also a decorator."""
    with mpl.rc_context(_STYLE):
        yield


def plain(text: str) -> str:
    """Return a user's name so that Matplotlib prints it as it is, and not as mathematics."""
    return text.replace("$", r"\$")


def new_figure(rows: int, columns: int, panel_inches: tuple[float, float] = (2.3, 2.0)) -> tuple[Figure, Any]:
    """Return a figure and its (rows, columns) array of axes, each of about (width, height)."""
    figure = Figure(figsize=(columns * panel_inches[0], rows * panel_inches[1]), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def replace_row(row: Sequence[Axes], columns: int) -> list[Axes]:
    """Return `columns` new axes in the place of a whole row."""
    place = row[0].get_subplotspec()
    assert place is not None
    for axes in row:
        axes.remove()
    return list(
        place.get_gridspec()[place.rowspan.start, :].subgridspec(1, columns).subplots(squeeze=False)[0]
    )


def show_map(axes: Axes, image: NDArray, pixel_mm: float, title: str = "", **imshow: Any) -> AxesImage:
    """Draw a (depth, lateral) map with axes in mm. Other keywords go to `imshow`."""
    axes.set(xlabel="Lateral (mm)", ylabel="Depth (mm)", title=plain(title))
    depth_mm, width_mm = np.multiply(image.shape[:2], pixel_mm)
    return axes.imshow(image, extent=(-width_mm / 2, width_mm / 2, depth_mm, 0.0), **imshow)


def show_fluence(axes: Axes, fluence: NDArray, pixel_mm: float, peak: float, title: str = "") -> AxesImage:
    """Draw a (depth, lateral) fluence map on a logarithmic scale that spans four decades below `peak`."""
    floor = peak / 10**FLUENCE_DECADES
    return show_map(axes, np.maximum(fluence, floor), pixel_mm, title, norm=LogNorm(floor, peak))


def show_signal(axes: Axes, amplitude: NDArray, pixel_mm: float, peak: float, title: str = "") -> AxesImage:
    """Draw a (depth, lateral) photoacoustic amplitude in decibels below `peak`."""
    decibels = 20 * np.log10(np.maximum(amplitude / peak, 10 ** (-_SIGNAL_RANGE_DB / 20)))
    return show_map(axes, decibels, pixel_mm, title, cmap="magma", vmin=-_SIGNAL_RANGE_DB, vmax=0)


def add_colour_bar(image: AxesImage, label: str, **colorbar: Any) -> None:
    """Put a colour bar, as tall as the map, to the right of it."""
    bar = image.axes.inset_axes((1.04, 0.0, 0.05, 1.0))
    image.axes.figure.colorbar(image, cax=bar, label=label, **colorbar)


@journal_style()
def save_figure(figure: Figure, folder: Path, name: str) -> Path:
    """Write `name`.png and `name`.pdf, and return the PNG's path."""
    logging.getLogger("fontTools").setLevel(logging.WARNING)  # It reports every glyph that goes into a PDF.
    for kind in ("png", "pdf"):
        with atomic_file(folder / f"{name}.{kind}") as partial:
            figure.savefig(partial, format=kind)
    return folder / f"{name}.png"
