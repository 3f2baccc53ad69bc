"""The small tables that go with a scan: skin lines, pulse energies, optical properties and spectra."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genmc.io.tables import Table, plain_name, read_table
from genmc.optics.medium import PROPERTIES, Medium
from genmc.optics.recipes import Role, medium
from genmc.optics.spectra import WAVELENGTH_RANGE_NM

_ALIASES = {
    "wavelength_nm": r"(wave_?length|lambda|λ)_(in_)?nm",
    "energy": r"(pulse_)?energy(_(in_)?([mµμun]_?)?j)?",
    "lateral_mm": r"(lateral|x)_(in_)?mm",
    "depth_mm": r"(depth|z)_(in_)?mm",
}


def read_skin_lines(path: str | Path) -> list[NDArray[np.float64]]:
    """Read the skin's surface from the columns lateral_mm and depth_mm, one line for each value of frame.

    Returns:
        For each line, (point, 2) lateral_mm and depth_mm from left to right.
    """
    table = read_table(path, ["lateral_mm", "depth_mm"], _ALIASES)
    lateral_mm, depth_mm = table.numbers("lateral_mm"), table.numbers("depth_mm")
    frames = table.numbers("frame") if "frame" in table.columns else np.zeros(len(table))
    return [_curve(table, np.flatnonzero(frames == f), lateral_mm, depth_mm) for f in np.unique(frames)]


def read_energies(path: str | Path, wavelengths_nm: Sequence[float]) -> NDArray[np.float64]:
    """Read pulse energies, in any one unit, from the columns wavelength_nm, energy and optionally frame.

    Returns:
        (wavelength, frame) energies where there is a frame column, or else (wavelength,).
    """
    table = read_table(path, ["wavelength_nm", "energy"], _ALIASES)
    listed_nm, energy = table.numbers("wavelength_nm"), table.numbers("energy")
    _refuse(table, energy <= 0, "energy must be above 0.")
    for units in (table.columns[name] for name in ("unit", "units") if name in table.columns):
        _refuse(table, np.array(units) != units[0], "the unit changes. Give all energies in one unit.")
    if missing := [f"{nm:g}" for nm in wavelengths_nm if nm not in listed_nm]:
        raise ValueError(f"{table.path} has no energy at {', '.join(missing)} nm. Add a row for each.")
    if "frame" not in table.columns:
        return np.interp(wavelengths_nm, *_curve(table, np.arange(len(table)), listed_nm, energy).T)
    frames = table.numbers("frame")
    series = [_curve(table, np.flatnonzero(listed_nm == nm), frames, energy) for nm in wavelengths_nm]
    if any(np.any(each[:, 0] != frames.min() + np.arange(len(each))) for each in series):
        raise ValueError(f"{table.path} skips a frame. Number each wavelength's frames 0, 1, 2 and so on.")
    return np.array([each[: min(map(len, series)), 1] for each in series])


def read_properties(path: str | Path, wavelengths_nm: Sequence[float]) -> dict[Role, dict[float, Medium]]:
    """Read media from the columns role, wavelength_nm, mua_per_mm, musp_per_mm, and optionally g, n.

    Where g or n is left out, that of the role's recipe stays.
    """
    table = read_table(path, ["role", "wavelength_nm", *PROPERTIES[:2]], _ALIASES)
    media: dict[Role, dict[float, Medium]] = {}
    for row, nm in enumerate(table.numbers("wavelength_nm").tolist()):
        optional = [name for name in PROPERTIES[2:] if name in table.columns and table.columns[name][row]]
        values = {name: table.number(name, row) for name in (*PROPERTIES[:2], *optional)}
        try:
            role = Role(table.columns["role"][row])
            measured = replace(_usual(role, nm), **values)
        except ValueError as error:
            raise ValueError(f"{table.where(row)}: {error}") from None
        if media.setdefault(role, {}).setdefault(nm, measured) != measured:
            raise ValueError(f"{table.where(row)}: {role} already has other values at {nm:g} nm. Keep one.")
    if missing := [
        f"{role} at {nm:g} nm" for role in media for nm in wavelengths_nm if nm not in media[role]
    ]:
        raise ValueError(f"{table.path} has no values for {', '.join(missing)}. Add a row for each.")
    return media


def read_spectra(path: str | Path, columns: Sequence[str]) -> list[NDArray[np.float64]]:
    """Read the two `columns` against wavelength_nm, each as (point, 2) by rising wavelength."""
    table = read_table(path, ["wavelength_nm"], _ALIASES)
    names = [plain_name(column) for column in columns]
    others = [name for name in table.columns if name != "wavelength_nm"]
    if len(set(names)) != 2 or not set(names) <= set(others):
        raise ValueError(
            f"Give `spectra_columns`: two of {', '.join(others)} in {table.path}. The result is the share of "
            "the first, as sO2 is that of oxyhaemoglobin."
        )
    rows = np.arange(len(table))
    return [_curve(table, rows, table.numbers("wavelength_nm"), table.numbers(name)) for name in names]


def _usual(role: Role, wavelength_nm: float) -> Medium:
    """Return a medium with a role's g and n, which no skin type changes. A tube holds water, as gel does."""
    within_nm = float(np.clip(wavelength_nm, *WAVELENGTH_RANGE_NM))
    return medium(Role.GEL if role is Role.TUBE else role, within_nm, skin_type=1)


def _curve(
    table: Table, rows: NDArray[np.intp], x: NDArray[np.float64], y: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the (point, 2) x and y of `rows` by rising x, each once."""
    points, first = np.unique(np.stack([x[rows], y[rows]], axis=1), axis=0, return_index=True)
    if len(points) < 2:
        raise ValueError(f"{table.where(rows[0])}: a curve needs at least 2 points. Add more.")
    if (clashes := np.flatnonzero(np.diff(points[:, 0]) == 0)).size:
        place = table.where(rows[first[clashes[0] : clashes[0] + 2].max()])
        raise ValueError(f"{place}: there is already another value at {points[clashes[0], 0]:g}. Keep one.")
    return points


def _refuse(table: Table, bad: NDArray[np.bool_], problem: str) -> None:
    if bad.any():
        raise ValueError(f"{table.where(int(bad.argmax()))}: {problem}")
