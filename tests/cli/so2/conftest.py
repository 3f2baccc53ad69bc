from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from genmc.io.requests import ScanRequest
from genmc.io.settings import build, flag
from genmc.reporting.scan_files import analyse_files

SETTINGS = {
    "pa": "690.npy; 850.npy",
    "pa_axes": "frame,depth,lateral",
    "pa_pixel_mm": "0.1",
    "wavelengths_nm": "690 850",
    "energies": "1 1",
    "skin_type": "IV",
    "skin_line": "skin.csv",
    "block_frames": "2",
    "interval_draws": "0",
}


@pytest.fixture(autouse=True)
def _files(genmc, signals, limb, bmode):
    np.save("690.npy", signals[0])
    np.save("850.npy", signals[1])
    Path("skin.csv").write_text("lateral_mm,depth_mm\n-10,5\n10,5\n")
    Image.fromarray(limb).save("limb.png")
    Image.fromarray(bmode).save("bmode.png")


@pytest.fixture
def command():
    """Return the command line of `SETTINGS` with changes. An empty value leaves its flag out."""

    def line(**changes):
        values = {name: value for name, value in (SETTINGS | changes).items() if value}
        return "so2 " + " ".join(f"{flag(name)} {value.replace(';', '')}" for name, value in values.items())

    return line


@pytest.fixture
def analysed():
    """Return the result of `SETTINGS` with changes, and write nothing."""

    def run(allow_unused=False, **changes):
        return analyse_files(build(ScanRequest, SETTINGS | changes), allow_unused=allow_unused)

    return run


@pytest.fixture
def vein(analysed):
    """Return the only reading that such a result reports."""

    def read(**changes):
        (reading,) = (reading for reading in analysed(**changes).readings if reading.reported)
        return reading

    return read
