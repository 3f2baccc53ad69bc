"""A scan's report: one page that stands alone, with tables and arrays beside it."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from genmc.anatomy import pixel_centres
from genmc.io.arrays import write_arrays
from genmc.io.atomic import atomic_file
from genmc.io.settings import flag, renamed
from genmc.io.tables import write_csv
from genmc.oximetry import METHODS, PIXEL_MM, Result
from genmc.reporting.figures import journal_style
from genmc.reporting.scan_figures import draw_light, draw_so2, draw_vessels, quantity_label
from genmc.reporting.tables import Row, Table, number, span

REPORT_NAME = "report.html"
_SCREEN_DPI = 170


def write_report(
    result: Result,
    folder: str | Path,
    assumptions: Sequence[str] = (),
    settings: Mapping[str, object] | None = None,
) -> None:
    """Write report.html, vessels.csv, frames.csv, skin_line.csv, maps.npz and maps.mat into `folder`.

    Args:
        result: From `genmc.oximetry.analyse`.
        folder: Files of those names in it are replaced.
        assumptions: Sentences to list after the result's own.
        settings: Listed at the end of the page. Of a path, only its last part is shown.
    """
    folder = Path(folder)
    _write_tables(result, folder)
    _write_maps(result, folder)
    with atomic_file(folder / REPORT_NAME) as partial:
        partial.write_text(_page(result, assumptions, settings or {}), encoding="utf-8")


def _write_tables(result: Result, folder: Path) -> None:
    vessels = vessel_table(result)
    write_csv(folder / "vessels.csv", vessels.records(), () if vessels.rows else ["Vessel"])
    write_csv(
        folder / "frames.csv", list(_frame_rows(result)), ["Vessel", "Block", *(f"{m} (%)" for m in METHODS)]
    )
    line = zip(pixel_centres(result.fluence.shape[1:], PIXEL_MM)[1], result.measurement.skin_mm, strict=True)
    write_csv(folder / "skin_line.csv", [{"lateral_mm": x, "depth_mm": z} for x, z in line])


def _write_maps(result: Result, folder: Path) -> None:
    measurement = result.measurement
    depth_mm, lateral_mm = pixel_centres(result.fluence.shape[1:], PIXEL_MM)
    maps = {
        "so2": result.so2_map("FC"),
        "so2_lu": result.so2_map("LU"),
        "so2_lu_star": result.so2_map("LU*"),
        "amplitude": measurement.amplitude,
        "fluence": result.fluence,
        "wavelengths_nm": measurement.wavelengths_nm,
        "depth_mm": depth_mm.ravel(),
        "lateral_mm": lateral_mm,
        "motion": measurement.motion,
    } | ({} if measurement.bmode is None else {"bmode": measurement.bmode})
    for suffix in (".npz", ".mat"):
        write_arrays(folder / f"maps{suffix}", {name: np.asarray(a, np.float32) for name, a in maps.items()})


def _page(result: Result, assumptions: Sequence[str], settings: Mapping[str, object]) -> str:
    template = files("genmc.reporting").joinpath("scan_report.html.jinja").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(template).render(
        result=result,
        quantity=result.model.spectra.quantity,
        notes=[renamed(note, flag) for note in result.notes],
        vessels=vessel_table(result),
        assumptions=[*result.assumptions, *assumptions],
        so2_figure=_data_address(draw_so2(result)),
        light_figure=_data_address(draw_light(result)),
        vessel_figure=_data_address(draw_vessels(result)),
        settings={flag(name): _shown(value) for name, value in settings.items()},
        version=version("genmc"),
    )


def vessel_table(result: Result) -> Table:
    """Return a row for each vessel. One below the signal-to-noise criterion has no readings."""
    rows: list[Row] = []
    for reading in result.readings:
        vessel, (low, high) = reading.vessel, reading.interval
        rows.append(
            {
                "Vessel": vessel.name,
                quantity_label(result): number(100 * reading.so2, ".1f"),
                "90 % interval": span(100 * low, 100 * high, ".1f"),
                "LU* (%)": number(100 * reading.by_method["LU*"], ".1f"),
                "LU (%)": number(100 * reading.by_method["LU"], ".1f"),
                "SNR (dB)": number(reading.snr_db, ".0f"),
                "Lateral (mm)": number(vessel.lateral_mm, ".1f"),
                "Depth (mm)": number(vessel.depth_mm, ".1f"),
                "Under skin (mm)": number(reading.depth_under_skin_mm, ".1f"),
                "Diameter (mm)": number(vessel.diameter_mm, ".1f"),
            }
        )
    note = "LU is plain unmixing, and LU* adds energy normalisation. Neither allows for the fluence."
    return Table("Vessels", rows, note) if rows else Table("No vessel was found.", rows)


def _frame_rows(result: Result) -> Iterator[dict[str, object]]:
    for reading in (reading for reading in result.readings if reading.reported):
        for block in range(len(reading.frames["FC"])):
            values = {f"{method} (%)": 100 * reading.frames[method][block] for method in METHODS}
            yield {"Vessel": reading.vessel.name, "Block": block + 1, **values}


@journal_style()
def _data_address(figure: Figure | None) -> str | None:
    if figure is None:
        return None
    figure.savefig(png := io.BytesIO(), format="png", dpi=_SCREEN_DPI)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join("=".join(item) if isinstance(item, tuple) else _shown(item) for item in value)
    # Reports get passed on, and folders are often named after people.
    return value.name if isinstance(value, Path) else f"{value:g}" if isinstance(value, float) else str(value)
