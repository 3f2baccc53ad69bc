"""The figure and tables of a user's mask. Fluence arrays are (wavelength, depth, lateral)."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.ndimage import label, uniform_filter

from genmc.anatomy import Anatomy, pixel_centres
from genmc.anatomy.model import VESSEL_ROLES
from genmc.optics import Tissue
from genmc.oximetry import unmix
from genmc.reporting.figures import (
    FLUENCE_DECADES,
    FLUENCE_LABEL,
    add_colour_bar,
    journal_style,
    new_figure,
    show_fluence,
    show_map,
)
from genmc.reporting.scan_figures import shown_wavelengths
from genmc.reporting.tables import Numbers, Row, Table, number

_ERROR_RANGE_PERCENT = 20
_ERROR_SMOOTHING_MM = 0.8


@journal_style()
def draw_maps(
    tissues: Sequence[Tissue], wavelengths_nm: Sequence[float], maps: Mapping[str, NDArray], relative: bool
) -> Figure:
    """Draw a row for each wavelength: the tissue, each method's map and, of two, the first one's error."""
    shown, pixel_mm = shown_wavelengths(wavelengths_nm), tissues[0].pixel_mm
    figure, axes = new_figure(len(shown), 2 * len(maps), (3.0, 2.4))
    peak = max(float(values.max()) for values in maps.values())
    for row, position in zip(axes, shown, strict=True):
        absorption, title = tissues[position].property_maps()[0], f"Tissue, {wavelengths_nm[position]:g} nm"
        image = show_map(
            row[0], absorption, pixel_mm, title, cmap="cividis", norm=LogNorm(1e-3, 1, clip=True)
        )
        add_colour_bar(image, "Absorption (1/mm)", extend="both")
        for panel, (name, values) in zip(row[1:], maps.items(), strict=False):
            image = show_fluence(panel, values[position], pixel_mm, peak, name)
        add_colour_bar(image, "Fluence over its maximum" if relative else FLUENCE_LABEL)
        if len(maps) == 2:
            size = max(round(_ERROR_SMOOTHING_MM / pixel_mm), 1)
            first, second = (uniform_filter(values[position], size) for values in maps.values())
            lit = tissues[position].scatters & (second > peak / 10**FLUENCE_DECADES)
            error = 100 * (first / np.where(lit, second, np.nan) - 1)
            limits = {"vmin": -_ERROR_RANGE_PERCENT, "vmax": _ERROR_RANGE_PERCENT}
            image = show_map(row[-1], error, pixel_mm, "Surrogate's error in tissue", cmap="RdBu_r", **limits)
            add_colour_bar(image, f"Over {_ERROR_SMOOTHING_MM:g} mm (%)", extend="both")
    return figure


def compare_methods(
    anatomy: Anatomy,
    tissues: Sequence[Tissue],
    wavelengths_nm: Sequence[float],
    predicted: NDArray[np.float32],
    halves: NDArray[np.float32],
) -> dict[str, Table]:
    """Return tables of a surrogate's errors against (wavelength, 2, depth, lateral) Monte Carlo half-runs."""
    tables = {"errors": _errors(tissues, wavelengths_nm, predicted, halves)}
    if len(set(wavelengths_nm)) == len(wavelengths_nm) > 1 and anatomy.mask(*VESSEL_ROLES).any():
        tables["vessels"] = _vessels(anatomy, tissues, wavelengths_nm, predicted, halves.mean(axis=1))
    return tables


def _errors(
    tissues: Sequence[Tissue], wavelengths_nm: Sequence[float], predicted: NDArray, halves: NDArray
) -> Table:
    from genmc.metrics import Reference, median_and_95th, pooled_psnr  # Loads torch.

    rows: list[Row] = []
    for tissue, nm, prediction, batches in zip(tissues, wavelengths_nm, predicted, halves, strict=True):
        reference = Reference(batches, tissue.scatters, tissue.pixel_mm)
        median, high = median_and_95th(100 * reference.relative_errors(prediction))
        psnr = pooled_psnr(reference.noise_free_error(prediction, tissue.scatters))
        rows.append(
            {
                "Wavelength (nm)": f"{nm:g}",
                "Tissue PSNR (dB)": number(psnr, ".1f"),
                "Relative error (%)": Numbers({"median": median, "95th percentile": high}, ".1f"),
            }
        )
    note = "The PSNR leaves out Monte Carlo's noise. The error, as median / 95th percentile, includes it."
    return Table("The surrogate against Monte Carlo", rows, note)


def _vessels(
    anatomy: Anatomy,
    tissues: Sequence[Tissue],
    wavelengths_nm: Sequence[float],
    predicted: NDArray,
    exact: NDArray,
) -> Table:
    absorption = np.stack([tissue.property_maps()[0] for tissue in tissues])
    depth_mm, lateral_mm = np.broadcast_arrays(*pixel_centres(anatomy.shape, anatomy.pixel_mm))
    rows: list[Row] = []
    for inside in _each_vessel(anatomy):
        signal = (absorption[:, inside] * exact[:, inside]).mean(axis=1)
        so2 = {
            "True": unmix(absorption[:, inside].mean(axis=1), wavelengths_nm),
            "Uncompensated": unmix(signal, wavelengths_nm),
            "With the surrogate": unmix(signal, wavelengths_nm, predicted[:, inside].mean(axis=1)),
        }
        rows.append(
            {
                "Lateral (mm)": number(lateral_mm[inside].mean(), ".1f"),
                "Depth (mm)": number(depth_mm[inside].mean(), ".1f"),
                **{name: number(100 * float(value), ".1f") for name, value in so2.items()},
            }
        )
    note = "Each signal is absorption times Monte Carlo fluence, with no acoustics and no noise."
    return Table("sO2 (%) of each vessel, from simulated signals", rows, note)


def _each_vessel(anatomy: Anatomy) -> Iterator[NDArray[np.bool_]]:
    for role in VESSEL_ROLES:
        patches, count = label(anatomy.mask(role), np.ones((3, 3)))
        yield from (patches == patch for patch in range(1, count + 1))
