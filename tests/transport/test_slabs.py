"""Slabs under a normal beam in air, against published values and adding-doubling."""

import iadpython
import numpy as np
import pytest

from genmc.optics import Domain, Medium, Probe, Tissue
from genmc.transport import Scene

AIR = Medium(0.0, 0.0, n=1.0)
PENCIL = Probe(1, 0.0, (0.0,), tilt_deg=90.0, divergence_rad=0.0)
PIXEL_MM, WIDTH_MM = 0.1, 60.1
# Wang, Jacques & Zheng, Comput. Methods Programs Biomed. 47:131 (1995): µa, µs, g and thickness.
MCML_LAYERS = [(0.1, 10, 0.9, 1.0), (0.1, 1, 0.0, 1.0), (0.2, 1, 0.7, 2.0)]


def slab(layers, n, air_beneath=True):
    """Return one row of air over layers, in a field and slice wide enough to hold all their light."""
    media = [AIR, *(Medium(mua, mus * (1 - g), g, n) for mua, mus, g, _ in layers), AIR]
    rows = [1, *(round(layer[3] / PIXEL_MM) for layer in layers), int(air_beneath)]
    labels = np.tile(np.repeat(range(len(media)), rows)[:, None], round(WIDTH_MM / PIXEL_MM))
    return Scene(Tissue(labels, dict(enumerate(media)), PIXEL_MM), PENCIL, Domain(slice_mm=WIDTH_MM))


def share(expected, photons, reference_error):
    """Allow four standard errors of a count of photons, which weighting only lessens, and the reference's."""
    return pytest.approx(expected, abs=4 * np.sqrt(expected * (1 - expected) / photons) + reference_error)


def test_van_de_hulst_thin_slab(engine):
    light = engine.run(slab([(1, 9, 0.75, 0.2)], n=1.0), 4e6)
    assert light.reflected[0] == share(0.09739, 4e6, 1e-5)
    assert light.transmitted[0] == share(0.66096, 4e6, 1e-5)


def test_giovanelli_half_space(engine):
    light = engine.run(slab([(1, 9, 0.0, 0.1)], n=1.5, air_beneath=False), 2e6)
    assert light.reflected[0] == share(0.2600, 2e6, 1e-4)
    assert light.transmitted[0] == pytest.approx(0, abs=1e-9)


def test_mcml_three_layers(engine):
    light = engine.run(slab(MCML_LAYERS, n=1.37), 2e6)
    photons = 1 / (1 / 2e6 + 1 / 1e6)  # The published run had 1e6.
    assert light.reflected[0] == share(0.2375 + 0.02437, photons, 1e-4)
    assert light.transmitted[0] == share(0.0965, photons, 1e-4)

    depth_fluence = light.fluence[0, 1:-1].sum(axis=1) * PIXEL_MM * WIDTH_MM
    published = {
        0: 2.799,
        2: 2.813,
        5: 2.650,
        9: 2.204,
        14: 1.544,
        19: 0.960,
        20: 0.866,
        29: 0.554,
        39: 0.419,
    }
    # Either run has a standard error of 0.15 % near the top and 0.3 % at the bottom.
    assert depth_fluence[list(published)] == pytest.approx(list(published.values()), rel=0.01)
    absorbed = np.add.reduceat(depth_fluence, [0, 10, 20]) * PIXEL_MM * [layer[0] for layer in MCML_LAYERS]
    assert absorbed.tolist() == [share(value, photons, 1e-4) for value in (0.2612, 0.1488, 0.2316)]


@pytest.mark.parametrize("seed", range(8))
def test_random_slabs_match_adding_doubling(engine, seed):
    rng = np.random.default_rng(seed)
    mua, musp, g, n = rng.uniform([0.02, 0.3, -0.3, 1.0], [0.5, 3.0, 0.9, 1.6])
    mus, thickness_mm = musp / (1 - g), rng.integers(1, 30) * PIXEL_MM
    sample = iadpython.Sample(a=mus / (mua + mus), b=(mua + mus) * thickness_mm, g=g, n=n, quad_pts=24)
    reflected, transmitted, _, _ = sample.rt()
    light = engine.run(slab([(mua, mus, g, thickness_mm)], n), 5e5, seed)
    assert light.reflected[0] == share(reflected, 5e5, 2e-4)
    assert light.transmitted[0] == share(transmitted, 5e5, 2e-4)
