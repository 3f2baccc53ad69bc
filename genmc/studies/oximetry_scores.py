"""Readings of simulated subjects against their truth, pooled into scores and a figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from genmc.anatomy import pixel_centres
from genmc.optics.recipes import SKIN_TYPES
from genmc.oximetry import METHODS, PIXEL_MM, FluenceSource, Processing, Reading, Scan, analyse
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import journal_style, new_figure
from genmc.reporting.tables import Cell, number
from genmc.scanner import Inclusion, Specimen
from genmc.studies.scoring import error_cell

ONE_FRAME_BLOCKS = Processing(block_frames=1)
"""The scanner's frames are block averages already."""
_LAST_LIGHT_TYPE = 3


@dataclass
class ScoredSubject:
    """What one scan gave.

    Attributes:
        vessels: For each true vessel, its truth and its readings by column, with sO2 in %.
        skin_errors_mm: (lateral,) distance of the found skin line from the true one.
        false_vessels: Readings that were reported where there is no vessel.
        failure: Why the scan was refused, if it was.
    """

    vessels: list[dict[str, float]]
    skin_errors_mm: NDArray[np.floating] = field(default_factory=lambda: np.empty(0))
    false_vessels: int = 0
    failure: str = ""


def score_subject(fluence: FluenceSource, seed: int, subject: Specimen, scan: Scan) -> ScoredSubject:
    """Analyse a subject's scan given only its skin type. A refusal leaves all its vessels unread."""
    try:
        result = analyse(scan, subject.model, fluence, ONE_FRAME_BLOCKS)
    except ValueError as refusal:
        unread = [_record(seed, subject, inclusion, None) for inclusion in subject.inclusions]
        return ScoredSubject(unread, failure=f"Subject {seed} was refused: {refusal}")
    matched, skin_mm = subject.match(result.readings), result.measurement.skin_mm
    return ScoredSubject(
        [_record(seed, subject, *pair) for pair in zip(subject.inclusions, matched, strict=True)],
        np.abs(skin_mm - subject.surface_at(pixel_centres((1, len(skin_mm)), PIXEL_MM)[1])),
        sum(reading.reported and reading not in matched for reading in result.readings),
    )


def _record(seed: int, subject: Specimen, inclusion: Inclusion, reading: Reading | None) -> dict[str, float]:
    low, high = reading.interval if reading else (np.nan, np.nan)
    return {
        "Seed": seed,
        "Skin type": subject.skin_type or 0,
        "Stand-off (mm)": float(subject.surface_mm.min()),
        "Depth (mm)": subject.depth_under_surface_mm(inclusion),
        "Diameter (mm)": 2 * inclusion.radius_mm,
        "Found diameter (mm)": reading.vessel.diameter_mm if reading else np.nan,
        "SNR (dB)": reading.snr_db if reading else np.nan,
        "Truth": 100 * inclusion.so2,
        **{method: 100 * reading.by_method[method] if reading else np.nan for method in METHODS},
        "Low": 100 * low,
        "High": 100 * high,
    }


def _reported(cohort: Sequence[ScoredSubject]) -> dict[str, NDArray[np.float64]]:
    """Return each column of the vessels that have a reading."""
    vessels = [vessel for subject in cohort for vessel in subject.vessels]
    return {key: np.array([v[key] for v in vessels if not np.isnan(v["FC"])]) for key in vessels[0]}


def cohort_cells(cohort: Sequence[ScoredSubject]) -> dict[str, Cell]:
    """Return each score of a cohort, by its heading."""
    # A vessel that was never found counts as the weakest.
    snr_db = np.nan_to_num([v["SNR (dB)"] for subject in cohort for v in subject.vessels], nan=0.0)
    read = _reported(cohort)
    error, dark = read["FC"] - read["Truth"], read["Skin type"] > _LAST_LIGHT_TYPE
    covered = (read["Low"] <= read["Truth"]) & (read["Truth"] <= read["High"])
    skin_errors_mm = np.concatenate([subject.skin_errors_mm for subject in cohort])
    return {
        "Vessels": len(snr_db),
        "Reported (%)": number(100 * len(error) / len(snr_db), ".1f"),
        "Reported where there is no vessel": sum(subject.false_vessels for subject in cohort),
        "Median SNR of all vessels (dB)": number(np.median(snr_db), ".1f"),
        **{f"{method} error (points)": error_cell(read[method] - read["Truth"], ".1f") for method in METHODS},
        "Mean FC error, types I to III": number(mean_or_nan(error[~dark]), "+.2f"),
        "Mean FC error, types IV to VI": number(mean_or_nan(error[dark]), "+.2f"),
        "Coverage of the 90 % intervals (%)": number(100 * mean_or_nan(covered), ".1f"),
        "Interval width (points)": error_cell(read["High"] - read["Low"], ".1f"),
        "Skin line error (mm)": error_cell(skin_errors_mm, ".2f"),
        "Skin line within 0.2 mm (%)": number(100 * mean_or_nan(skin_errors_mm <= 0.2), ".1f"),
    }


@journal_style()
def draw_cohorts(cohorts: dict[str, list[ScoredSubject]]) -> Figure:
    """Draw the narrow cohort against its truth and by skin type, and the wide one's intervals by depth."""
    narrow, wide = (_reported(cohorts[name]) for name in ("narrow", "wide"))
    figure, ((agreement, by_type, by_depth),) = new_figure(1, 3, (2.6, 2.5))
    for method in METHODS[1:]:
        agreement.plot(narrow["Truth"], narrow[method], ".", markersize=2.5, label=method)
    agreement.axline((50, 50), slope=1, color="black", linewidth=0.6)
    agreement.set(xlabel="True sO₂ (%)", ylabel="Reading (%)", title="Narrow spread")
    agreement.legend(markerscale=3)
    error = narrow["FC"] - narrow["Truth"]
    groups = {name: error[narrow["Skin type"] == kind] for kind, name in enumerate(SKIN_TYPES, 1)}
    draw_boxes(by_type, groups, "FC less truth (points)", truth=0.0)
    by_type.set(xlabel="Skin type", title="Narrow spread")
    by_depth.vlines(
        wide["Depth (mm)"], wide["Low"] - wide["Truth"], wide["High"] - wide["Truth"], "0.8", lw=0.6
    )
    by_depth.plot(wide["Depth (mm)"], wide["FC"] - wide["Truth"], ".", markersize=2.5)
    by_depth.axhline(0, color="black", linestyle="--", linewidth=0.8)
    by_depth.set(
        xlabel="Depth under the skin (mm)",
        ylabel="FC less truth (points)",
        title="Wide spread, 90 % intervals",
    )
    figure.suptitle("Simulated subjects, from channel data")
    return figure


def mean_or_nan(values: ArrayLike) -> float:
    """Return the mean, or NaN for no values."""
    return float(np.mean(np.asarray(values))) if np.size(values) else np.nan
