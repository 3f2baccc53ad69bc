"""The paper's Figure 3: tubes of sulfates in Intralipid, simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tqdm import tqdm

from genmc.optics import spectra
from genmc.optics.checks import check_number
from genmc.oximetry import PIXEL_MM, Result
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import (
    FLUENCE_LABEL,
    SIGNAL_LABEL,
    add_colour_bar,
    journal_style,
    new_figure,
    replace_row,
    show_map,
    show_signal,
)
from genmc.reporting.fluence_comparison import draw_profiles, show_absorption
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Table, number
from genmc.scanner import tube_phantom
from genmc.studies.findings import AGREEMENT_NOTE, FC_MC, Finding, agreement_rows, surrogate_pairs
from genmc.studies.scans import Examination, ScanStudy, refusal_note
from genmc.studies.study import Materials

_Q_LABEL = "Q (%)"
_MAX_GAIN = 100.0  # Dividing by less light than this allows would only show noise.


@dataclass(frozen=True)
class Phantom(ScanStudy):
    """Four tubes at each level of Q.

    Attributes:
        q_percent: The share of copper stock in each phantom's tubes.
    """

    q_percent: Sequence[float]

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.ndim(self.q_percent) != 1 or not self.q_percent:
            raise ValueError("q_percent must be a list, such as [25,80,100].")
        for q in self.q_percent:
            check_number("q_percent", q, 0, 100)

    def run(self, materials: Materials, results: Results) -> None:
        """Add the figure `phantom`, and the tables `phantom_tubes` and `phantom_agreement`."""
        scans = {
            q: self.examine(tube_phantom(q / 100), materials, seed)
            for seed, q in enumerate(tqdm(self.q_percent, desc="Phantoms", unit=" scans", leave=False))
        }
        rows: list[dict[str, Cell]] = []
        for q, scan in scans.items():
            specimen, found = scan.specimen, scan.findings()
            readings = specimen.match(scan.leading[1].readings)
            for position, (tube, reading) in enumerate(zip(specimen.inclusions, readings, strict=True)):
                rows.append(
                    {
                        "True Q (%)": number(q, "g"),
                        "Depth (mm)": number(specimen.depth_under_surface_mm(tube), ".0f"),
                        "SNR (dB)": number(reading.snr_db if reading else np.nan, ".0f"),
                        **(found[position].cells() if position in found else {}),
                    }
                )
        note = f"The sulfate spectra are stand-ins. {refusal_note(scan.refusals for scan in scans.values())}"
        results.add_table("phantom_tubes", Table("Q (%) in each simulated tube", rows, note.strip()))
        tubes = [finding for scan in scans.values() for finding in scan.findings().values()]
        title = "Agreement in the simulated phantoms, with the tube as the unit"
        results.add_table("phantom_agreement", Table(title, agreement_rows(tubes), AGREEMENT_NOTE))
        results.add_figure("phantom", _draw(scans))


@journal_style()
def _draw(scans: Mapping[float, Examination]) -> Figure:
    shown = list(scans)[len(scans) // 2]
    (name, result), exact = scans[shown].leading, scans[shown].results[FC_MC]
    figure, axes = new_figure(3, 4, (2.8, 2.4))
    figure.suptitle(f"Simulated phantom. Images are of Q = {shown:g} % at 690 nm")
    _draw_spectra(axes[0, 0], list(scans))
    assert result.measurement.bmode is not None
    add_colour_bar(
        show_map(axes[0, 1], result.measurement.bmode, PIXEL_MM, "B-mode", cmap="gray"), "Grey level"
    )
    show_absorption(axes[0, 2], result.tissues[0])
    axes[0, 2].set_title("Segmentation")
    draw_profiles(axes[0, 3], result.tissues[0], exact.fluence[0], {name: result.fluence[0]}, FLUENCE_LABEL)
    axes[0, 3].set_title("Profile on the dotted line")
    scans[shown].show_fluence(axes[1, :2])
    _draw_compensation(axes[1, 2:], result)

    for panel, (q, scan) in zip(replace_row(axes[2], len(scans)), scans.items(), strict=True):
        if tubes := list(scan.findings().values()):
            frames = Finding.mean(tubes).frames
            draw_boxes(panel, frames, _Q_LABEL, q, surrogate_pairs(frames))
        panel.set_title(f"Q = {q:g} %: each frame's mean of {len(tubes)} tubes")
    return figure


def _draw_spectra(axes: Axes, q_percent: Sequence[float]) -> None:
    wavelengths_nm = np.linspace(spectra.WAVELENGTH_RANGE_NM[0], spectra.SULFATE_LIMIT_NM)
    for q in q_percent:
        axes.plot(wavelengths_nm, spectra.sulfates(wavelengths_nm, q / 100), label=f"Q = {q:g} %")
    axes.set(
        xlabel="Wavelength (nm)", ylabel="Absorption (1/mm)", title="Spectra (stand-ins)", ylim=(0, None)
    )
    axes.legend()


def _draw_compensation(axes: Sequence[Axes], result: Result) -> None:
    amplitude, fluence = result.measurement.amplitude[0], result.fluence[0]
    compensated = amplitude / np.maximum(fluence, fluence.max() / _MAX_GAIN)
    for panel, signal, title in zip(axes, (amplitude, compensated), ("Before", "After"), strict=True):
        image = show_signal(panel, signal, PIXEL_MM, signal.max(), f"{title} compensation")
    add_colour_bar(image, SIGNAL_LABEL)
