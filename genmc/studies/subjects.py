"""The paper's Figure 4: two subjects in detail, simulated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from tqdm import tqdm

from genmc.optics.checks import check_count
from genmc.optics.recipes import SKIN_TYPES, check_skin_type
from genmc.oximetry import PIXEL_MM
from genmc.reporting.boxplots import SO2_LABEL
from genmc.reporting.figures import (
    SIGNAL_LABEL,
    add_colour_bar,
    journal_style,
    new_figure,
    plain,
    replace_row,
    show_signal,
)
from genmc.reporting.results import Results
from genmc.reporting.scan_figures import show_so2
from genmc.reporting.tables import Cell, Table, number
from genmc.scanner import WAVELENGTHS_NM, random_subject
from genmc.studies.findings import FC_MC, Finding
from genmc.studies.scans import Examination, ScanStudy, refusal_note
from genmc.studies.study import Materials


@dataclass(frozen=True)
class Subjects(ScanStudy):
    """One subject of each skin type listed.

    Attributes:
        skin_types: Fitzpatrick types.
        seed: Of the first subject. The others follow it.
    """

    skin_types: Sequence[int | str]
    seed: int

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "seed", check_count("seed", self.seed, 0, 2**32))
        if np.ndim(self.skin_types) != 1:
            raise ValueError("skin_types must be a list, such as [IV,V].")
        names = [SKIN_TYPES[check_skin_type(each) - 1] for each in self.skin_types]
        object.__setattr__(self, "skin_types", list(dict.fromkeys(names)))

    def run(self, materials: Materials, results: Results) -> None:
        """Add a figure `subject_TYPE` for each, and the table `subjects`."""
        rows: list[dict[str, Cell]] = []
        refusals = []
        for seed, skin_type in enumerate(tqdm(self.skin_types, desc="Subjects", leave=False), self.seed):
            scan = self.examine(random_subject(seed, skin_type), materials, seed)
            results.add_figure(
                f"subject_{skin_type}", _draw(scan, f"Simulated subject of skin type {skin_type}")
            )
            refusals.append(scan.refusals)
            found = scan.findings()
            for position, vessel in enumerate(scan.specimen.inclusions):
                under_mm = scan.specimen.depth_under_surface_mm(vessel)
                row: dict[str, Cell] = {"Skin type": skin_type, "Vessel": vessel.role}
                row |= {"Depth (mm)": number(under_mm, ".1f"), "Truth": number(100 * vessel.so2, ".1f")}
                rows.append(row | (found[position].cells() if position in found else {}))
        note = f"Depth is under the skin. Dashes mean too little signal. {refusal_note(refusals)}"
        results.add_table("subjects", Table("sO2 (%) in simulated subjects", rows, note.strip()))


@journal_style()
def _draw(scan: Examination, title: str) -> Figure:
    name, result = scan.leading
    figure, axes = new_figure(3, 4, (2.8, 2.4))
    figure.suptitle(title)
    amplitude = result.measurement.amplitude
    for panel, signal, nm in zip(axes[0], amplitude, WAVELENGTHS_NM, strict=False):
        image = show_signal(panel, signal, PIXEL_MM, amplitude.max(), f"Signal, {nm:g} nm")
    add_colour_bar(image, SIGNAL_LABEL)
    scan.show_fluence(axes[0, 2:])

    maps = [(result, "LU", "LU"), (result, "LU*", "LU*"), (result, "FC", f"FC-{name}")]
    for panel, shown in zip(axes[1], [*maps, (scan.results[FC_MC], "FC", FC_MC)], strict=True):
        show_so2(panel, *shown)

    found, inclusions = scan.findings(), scan.specimen.inclusions
    readings = scan.specimen.match(result.readings)
    for position, panel in enumerate(replace_row(axes[2], len(inclusions))):
        reading, role = readings[position], inclusions[position].role
        if reading is not None and position in found:
            _draw_frames(panel, found[position], f"{reading.vessel.name}: {role}")
        else:
            panel.set_title(f"{role.capitalize()}: too little signal")
            panel.set_axis_off()
    legend = next(panel.get_legend_handles_labels() for panel in figure.axes[::-1] if panel.has_data())
    figure.legend(*legend, loc="outside lower center", ncols=8)
    return figure


def _draw_frames(axes: Axes, finding: Finding, title: str) -> None:
    for method, frames in finding.frames.items():
        style = ":" if method == FC_MC else "-"
        axes.plot(np.arange(1, len(frames) + 1), frames, style, label=plain(method))
    axes.axhline(finding.truth, color="black", linestyle="--", linewidth=0.8, label="Truth")
    axes.set(xlabel="Frame", ylabel=SO2_LABEL, title=title)
