import shlex

import numpy as np
import pytest

from genmc import Surrogate
from genmc.anatomy import Change, Role, from_skin_line, pixel_centres
from genmc.cli.main import main
from genmc.optics.spectra import blood

SHAPE, PIXEL_MM, SKIN_MM = (160, 200), 0.1, 5.0
VEIN_DEPTH_MM, VEIN_LATERAL_MM, VEIN_SO2 = 9.0, -3.0, 0.6


@pytest.fixture
def genmc(tmp_path, monkeypatch, capsys):
    """Run a command line in a new working folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        main(shlex.split(line))
        return capsys.readouterr().out

    return run


@pytest.fixture
def refused(genmc, tmp_path, capsys):
    """Run a command line that must fail with one line and write nothing, and return that line."""

    def run(line):
        before = set(tmp_path.rglob("*"))
        with pytest.raises(SystemExit) as stop:
            genmc(line)
        (message,) = capsys.readouterr().err.splitlines()
        assert stop.value.code > 0
        assert set(tmp_path.rglob("*")) == before
        return message

    return run


@pytest.fixture(scope="session")
def limb():
    """(depth, lateral) labels at 0.1 mm: 0 gel, 1 skin, 2 soft tissue, and 3 a vein left of the centre."""
    depth_mm, lateral_mm = pixel_centres(SHAPE, PIXEL_MM)
    labels = np.broadcast_to(np.digitize(depth_mm, [SKIN_MM, SKIN_MM + 2]), SHAPE).astype(np.uint8)
    labels[np.hypot(depth_mm - VEIN_DEPTH_MM, lateral_mm - VEIN_LATERAL_MM) < 0.6] = 3
    return labels


@pytest.fixture(scope="session")
def signals(limb):
    """(wavelength, frame, depth, lateral) images of the 60 % vein under type IV skin, at unit energy."""
    anatomy = from_skin_line(SKIN_MM, SHAPE, PIXEL_MM).painted(limb == 3, Role.VEIN)
    tissues = [anatomy.tissue(nm, "IV", {Role.VEIN: Change(so2=VEIN_SO2)}) for nm in (690, 850)]
    clean = (
        np.stack(Surrogate.load().predict(tissues)) * blood([690, 850], VEIN_SO2)[:, None, None] * (limb == 3)
    )
    noise = np.random.default_rng(0).normal(0, clean.max() / 300, (2, 4, *SHAPE))
    return (clean[:, None] + noise).astype(np.float32)


@pytest.fixture(scope="session")
def bmode(limb):
    """The limb's B-mode on a grid of its own: 0.05 mm in depth and 0.2 mm across."""
    echo = np.array([0, 220, 130, 20])[limb.repeat(2, axis=0)[:, ::2]]
    return (echo * np.random.default_rng(0).uniform(0.7, 1, echo.shape)).astype(np.uint8)
