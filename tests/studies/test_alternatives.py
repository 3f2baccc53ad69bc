import numpy as np
import pytest

from genmc import Medium, Probe, Tissue, monte_carlo
from genmc.optics import Domain
from genmc.studies.alternatives import beer_lambert
from genmc.studies.diffusion import diffusion


def slab(standoff_rows):
    labels = np.tile(np.arange(64)[:, None] >= standoff_rows, 64)
    return Tissue(labels, {0: Medium(0, 0, n=1.33), 1: Medium(0.02, 1.0, g=0.7)}, pixel_mm=0.2)


@pytest.mark.parametrize("standoff_rows", [0, 16])
def test_diffusion_agrees_with_monte_carlo_away_from_the_surface(standoff_rows):
    tissue = slab(standoff_rows)
    maps = diffusion(tissue, Probe(), Domain()), monte_carlo(tissue, photons=2e5)
    approximate, exact = (fluence[32:].reshape(4, -1).mean(axis=1) for fluence in maps)
    np.testing.assert_allclose(approximate, exact, rtol=0.15)  # The approximation itself errs by a tenth.


def test_beer_lambert_fades_at_the_effective_attenuation_and_not_in_gel():
    profile = beer_lambert(slab(16), Probe())[:, 32]
    assert profile[0] == profile[15]
    assert np.log(profile[20] / profile[25]) == pytest.approx(np.sqrt(3 * 0.02 * 1.02), rel=1e-4)
