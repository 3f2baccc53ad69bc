"""How far sO2 is misread when a vessel that runs along the image is modelled in two dimensions.

The truth is a cylinder in MCX, 5 mm under type II skin and 4 mm of gel. In two dimensions the vessel is
left out, or a sheet whose absorption is the background's plus a share of the step to blood's.
"""

import argparse
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scenes import ENGINES
from tabulate import tabulate

from genmc.anatomy import LABELS, Anatomy, Role, from_skin_line
from genmc.optics import Domain, spectra
from genmc.transport import Light, Scene
from genmc.transport.mcx import McxEngine

WAVELENGTHS_NM = (690, 850)
SHARES = np.array([0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0])
PIXEL_MM, CENTRE_DEPTH_MM, SKIN_TYPE = 0.1, 9.0, 2
# Walls keep MCX's volume small, and every model has the same ones.
DOMAIN = Domain(depth_mm=22.0, lateral_mm=36.0, elevation_mm=28.1, slice_mm=0.3)
BACKGROUND = from_skin_line(4.0, (120, 160), PIXEL_MM)


def vessel(diameter_mm: float) -> tuple[Anatomy, NDArray, tuple[int, int]]:
    """Return the sheet, the cylinder's (depth, lateral, elevation) labels, and the rows of both walls."""
    rows = round(diameter_mm / PIXEL_MM)
    top = round(CENTRE_DEPTH_MM / PIXEL_MM) - rows // 2
    from_axis = np.arange(BACKGROUND.shape[0])[:, None, None] + 0.5 - top - rows / 2
    inside = np.hypot(from_axis, np.arange(-rows, rows + 1)) < rows / 2
    sheet = BACKGROUND.painted(inside.any(axis=2), Role.VEIN, LABELS[Role.VEIN])
    return sheet, np.where(inside, LABELS[Role.VEIN], BACKGROUND.labels[..., None]), (top, top + rows)


def at_walls(light: Light, walls: tuple[int, int]) -> NDArray:
    """Return (wall, setting) fluence, averaged over the rows on either side of each wall."""
    return np.array([light.fluence[:, row - 1 : row + 1].mean(axis=(1, 2)) for row in walls])


def so2_error(truth: NDArray, model: NDArray, so2: float) -> NDArray:
    """Return in points what blood reads under (wavelength, ...) true fluence, less its saturation."""
    signal = (truth / model).T * spectra.blood(WAVELENGTHS_NM, so2)
    basis = np.stack([spectra.blood(WAVELENGTHS_NM, 1.0), spectra.blood(WAVELENGTHS_NM, 0.0)])
    oxygenated, deoxygenated = (signal @ np.linalg.inv(basis)).T
    return 100 * (oxygenated / (oxygenated + deoxygenated) - so2)


def main() -> None:
    """Print the error at each wall of each vessel, for each model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["cuda", "opencl"], default="cuda", help="MCX's")
    parser.add_argument("--engine", choices=ENGINES, default="builtin", help="for the 2D models")
    parser.add_argument("--photons", type=float, default=2e7)
    parser.add_argument("--diameters-mm", type=float, nargs="+", default=[0.5, 1, 2, 3])
    parser.add_argument("--so2", type=float, nargs="+", default=[0.6, 0.98])
    options = parser.parse_args()
    mcx, engine, photons = McxEngine(options.backend), ENGINES[options.engine], int(options.photons)

    without_vessel = [
        engine.run(Scene(BACKGROUND.tissue(nm, SKIN_TYPE), domain=DOMAIN), photons) for nm in WAVELENGTHS_NM
    ]
    table = []
    for diameter_mm in options.diameters_mm:
        sheet, cylinder, walls = vessel(diameter_mm)
        truths, models = [], []
        for nm, left_out in zip(WAVELENGTHS_NM, without_vessel, strict=True):
            scene = Scene(sheet.tissue(nm, SKIN_TYPE), domain=DOMAIN)
            is_blood = np.array(list(scene.tissue.media)) == LABELS[Role.VEIN]
            blood = np.array([[spectra.blood(nm, so2)] for so2 in options.so2])
            background = scene.tissue.media[LABELS[Role.SOFT_TISSUE]].mua_per_mm
            diluted = (background + SHARES * (blood - background)).reshape(-1, 1)
            true_scene, sheet_scene = (
                replace(scene, mua_settings_per_mm=np.where(is_blood, mua, scene.mua_per_mm))
                for mua in (blood, diluted)
            )
            truths.append(at_walls(mcx.run_volume(true_scene, cylinder, photons, seed=nm), walls)[..., None])
            sheets = at_walls(engine.run(sheet_scene, photons), walls).reshape(2, len(blood), -1)
            models.append(np.insert(sheets, 0, at_walls(left_out, walls), axis=2))
        for wall, name in enumerate(["top", "bottom"]):
            for case, so2 in enumerate(options.so2):
                errors = so2_error(np.array(truths)[:, wall, case], np.array(models)[:, wall, case], so2)
                table.append([name, f"{diameter_mm:g} mm", f"{so2:.0%}", *errors])
    headers = ["Wall", "Diameter", "sO2", "Left out", *(f"Sheet, {share:.0%}" for share in SHARES)]
    print(f"sO2 read less the truth, in points, with {photons:.0e} photons a map:\n")
    print(tabulate(sorted(table, key=lambda row: row[0] != "top"), headers, "github", floatfmt="+.1f"))


if __name__ == "__main__":
    main()
