import numpy as np
import pytest
from scipy import ndimage

from genmc.oximetry import Processing, measure
from genmc.scanner import WAVELENGTHS_NM, Scanner, random_subject


@pytest.fixture(scope="session")
def fading():
    """A quick, noise-free stand-in for light: it fades down each column, and spreads."""

    def source(tissues):
        mua, musp = np.stack([tissue.property_maps()[:2] for tissue in tissues], axis=1)
        step = np.sqrt(3 * mua * musp) * tissues[0].pixel_mm
        return 1e-3 * np.exp(-ndimage.uniform_filter(np.cumsum(step, axis=1), (0, 21, 21)))

    return source


@pytest.fixture(scope="session")
def subject():
    return random_subject(3, "V", spread="none")


@pytest.fixture(scope="session")
def scan(subject, fading):
    light = fading([subject.tissue(nm) for nm in WAVELENGTHS_NM])
    return Scanner().scan(subject, light, frames=4, block_frames=2)


@pytest.fixture(scope="session")
def measurement(scan):
    return measure(scan, Processing(block_frames=2))
