import os
from functools import cache

import numpy as np
import pytest

from genmc.optics import Medium, Tissue
from genmc.transport import BuiltinEngine, CudaEngine
from genmc.transport.mcx import McxEngine

ENGINES = {
    "builtin": BuiltinEngine,
    "cuda": CudaEngine,
    "mcx": lambda: McxEngine("cuda"),
    "mcxcl": lambda: McxEngine("opencl"),
}


@cache
def _obstacle(name):
    try:
        ENGINES[name]().check_available()
    except ValueError as error:
        return str(error)
    return None


def _available(name):
    """Return an engine, or skip: unless GENMC_TEST_ENGINES lists it, as it does in CI."""
    if obstacle := _obstacle(name):
        required = name in os.environ.get("GENMC_TEST_ENGINES", "").split(",")
        (pytest.fail if required else pytest.skip)(obstacle)
    return ENGINES[name]()


@pytest.fixture(params=ENGINES)
def any_engine(request):
    return _available(request.param)


@pytest.fixture(params=["builtin", "cuda"])
def engine(request):
    """Our own photon code, on each processor."""
    return _available(request.param)


@pytest.fixture(params=["mcx", "mcxcl"])
def mcx(request):
    return _available(request.param)


@pytest.fixture(scope="session")
def limb():
    """Sloping skin in partial contact, and a vessel to one side: no symmetry hides a swapped axis."""
    depth_mm, lateral_mm = (np.indices((32, 48)) + 0.5) * 0.25
    labels = np.digitize(depth_mm - 0.3 * (lateral_mm - 3), [0, 1.5])
    labels[np.hypot(depth_mm - 4, lateral_mm - 3.5) < 1.2] = 3
    media = {
        0: Medium(0.001, 0.0, n=1.33),
        1: Medium(0.1, 2.0, g=0.8, n=1.42),
        2: Medium(0.04, 0.8, g=0.85, n=1.37),
        3: Medium(0.5, 1.5, g=0.95, n=1.36),
    }
    return Tissue(labels, media, 0.25)


@pytest.fixture(scope="session")
def assert_same_light():
    def check(first, second, blocks=(4, 4)):
        """Hold two (batch, depth, lateral) sets of maps to the same mean, in blocks and in all.

        The bounds are in standard errors, and allow for their being estimated from some 16 batches.
        """
        for shape, bound in ((blocks, 5.0), ((1, 1), 4.0)):
            means = [
                maps.reshape(len(maps), shape[0], -1, shape[1], maps.shape[2] // shape[1]).mean(axis=(2, 4))
                for maps in (first, second)
            ]
            error = np.sqrt(sum(mean.var(axis=0, ddof=1) / len(mean) for mean in means))
            np.testing.assert_array_less(np.abs(means[0].mean(axis=0) - means[1].mean(axis=0)), bound * error)
        assert error < 0.02 * first.mean(), "The maps are too noisy to tell a difference."

    return check
