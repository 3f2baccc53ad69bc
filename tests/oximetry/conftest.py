from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from genmc.anatomy import Role
from genmc.oximetry import Processing, measure
from genmc.scanner import WAVELENGTHS_NM, Inclusion, Scanner, random_subject


@pytest.fixture(scope="session")
def fading():
    """A quick, noise-free stand-in for light: it fades down each column, and spreads."""

    def source(tissues):
        mua, musp = np.stack([tissue.property_maps()[:2] for tissue in tissues], axis=1)
        step = (0.4 * np.sqrt(3 * mua * musp) + 1.5 * mua * (musp > 0)) * tissues[0].pixel_mm
        return 2e-3 * np.exp(-ndimage.uniform_filter(np.cumsum(step, axis=1), (0, 21, 21)))

    return source


@pytest.fixture(scope="session")
def subject():
    vessels = (
        Inclusion(Role.ARTERY, 0.96, depth_mm=11.5, lateral_mm=-8.0, radius_mm=1.2),
        Inclusion(Role.VEIN, 0.8, depth_mm=10.2, lateral_mm=8.0, radius_mm=0.4),
        Inclusion(Role.VEIN, 0.55, depth_mm=14.0, lateral_mm=7.0, radius_mm=0.8, aspect=1.2),
    )
    return replace(random_subject(3, "V", spread="none"), inclusions=vessels)


@pytest.fixture(scope="session")
def scan(subject, fading):
    light = fading([subject.tissue(nm) for nm in WAVELENGTHS_NM])
    return Scanner(noise=1).scan(subject, light, frames=4, block_frames=2)


@pytest.fixture(scope="session")
def measurement(scan):
    return measure(scan, Processing(block_frames=2))
