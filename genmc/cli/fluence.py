"""`genmc fluence`: from a mask to fluence maps and a figure, by surrogate, by Monte Carlo or by both."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from genmc.anatomy import Anatomy, pixel_centres
from genmc.io.arrays import write_arrays
from genmc.io.atomic import new_folder
from genmc.io.requests import BOTH, MONTE_CARLO, SURROGATE, FluenceRequest, UnmixingRequest
from genmc.io.stack import MAX_LENGTHS
from genmc.io.tables import write_csv
from genmc.optics import Tissue
from genmc.optics.checks import check_count
from genmc.oximetry.files_light import LightSource
from genmc.oximetry.files_tissue import read_drawn, read_measured, with_skin
from genmc.oximetry.files_unused import refuse_unused, unused_in_mask
from genmc.reporting.figures import save_figure
from genmc.reporting.mask_fluence import compare_methods, draw_maps
from genmc.reporting.tables import Row, Table, number


def run(request: FluenceRequest, output: Path) -> None:
    """Write the maps, a figure and tables into `output`, and print the tables."""
    drawn = read_drawn(request.mask, request.layout, request.tissue)
    refuse_unused(unused_in_mask(request, drawn))
    anatomy = with_skin(drawn, request.tissue, UnmixingRequest())
    tissues = _tissues(anatomy, request)
    light, relative = LightSource(request.light, progress=True), False
    maps: dict[str, NDArray[np.float32]] = {}
    seconds: dict[str, float] = {}
    with new_folder(output) as folder:
        if request.method != MONTE_CARLO:
            surrogate = light.surrogate()
            maps["Surrogate"], seconds["Surrogate"] = _timed(surrogate.predict, tissues)
            relative = surrogate.card.scale == "relative"
        if request.method != SURROGATE:
            # The first run loads the compiled engine, which is no part of a map's time.
            light.simulate(tissues[0], photons=1)
            halves, seconds["Monte Carlo"] = _timed(partial(light.simulate, batches=2), tissues)
            if relative:
                halves /= halves.mean(axis=1, keepdims=True).max(axis=(2, 3), keepdims=True)
            maps["Monte Carlo"] = halves.mean(axis=1)

        rows: list[Row] = [{"Method": name, "Seconds a map": number(s, ".3g")} for name, s in seconds.items()]
        tables = {"times": Table("Time", rows)}
        if request.method == BOTH:
            tables |= compare_methods(anatomy, tissues, request.wavelengths_nm, maps["Surrogate"], halves)
        for name, table in tables.items():
            write_csv(folder / f"{name}.csv", table.records())
        depth_mm, lateral_mm = pixel_centres(anatomy.shape, anatomy.pixel_mm)
        arrays = {name.lower().replace(" ", "_"): values for name, values in maps.items()}
        coordinates = {
            "wavelengths_nm": np.array(request.wavelengths_nm),
            "depth_mm": depth_mm.ravel(),
            "lateral_mm": lateral_mm,
        }
        for suffix in (".npz", ".mat"):
            write_arrays(folder / f"fluence{suffix}", {**arrays, **coordinates, "relative": relative})
        figure = save_figure(draw_maps(tissues, request.wavelengths_nm, maps, relative), folder, "fluence")
    print(*tables.values(), f"Maps: {output / 'fluence.npz'}\nFigure: {output / figure.name}", sep="\n\n")


def _tissues(anatomy: Anatomy, request: FluenceRequest) -> list[Tissue]:
    check_count("The number of `wavelengths_nm`", len(request.wavelengths_nm), 1, MAX_LENGTHS["wavelength"])
    measured = read_measured(request.tissue, request.wavelengths_nm, anatomy.roles.values())
    return [
        anatomy.tissue(nm, request.tissue.skin_type, {role: media[nm] for role, media in measured.items()})
        for nm in request.wavelengths_nm
    ]


def _timed(
    compute: Callable[[Tissue], NDArray[np.float32]], tissues: Sequence[Tissue]
) -> tuple[NDArray[np.float32], float]:
    start = perf_counter()
    maps = [compute(tissue) for tissue in tissues]
    return np.stack(maps), (perf_counter() - start) / len(tissues)
