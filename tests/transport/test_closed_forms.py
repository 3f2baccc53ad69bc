"""Probes, walls and units, in every engine, against light that can be worked out by hand."""

import iadpython
import numpy as np
import pytest

from genmc.optics import Domain, Medium, Probe, Tissue
from genmc.transport import Scene

PHOTONS = 200_000
SHARE_ERROR = 4 * 0.5 / np.sqrt(PHOTONS)  # Four standard errors of any share of the photons.


def clear(mua_per_mm=0.0, shape=(40, 40), pixel_mm=0.25):
    return Tissue(np.zeros(shape), {0: Medium(mua_per_mm, 0.0, n=1.33)}, pixel_mm)


def downward(**changes):
    return Probe(1, 0.0, (0.0,), tilt_deg=90.0, beam="cone", **{"divergence_rad": 0.0} | changes)


@pytest.mark.parametrize("pixel_mm", [0.1, 0.2])
def test_a_collimated_rectangle_follows_beer_and_lambert(any_engine, pixel_mm):
    side = round(4 / pixel_mm)
    tissue, domain = clear(0.3, (side, side), pixel_mm), Domain(depth_mm=4.0, slice_mm=1.0)
    light = any_engine.run(Scene(tissue, downward(emitter_size_mm=(2.0, 4.0)), domain), PHOTONS)
    depth_mm = (np.arange(side) + 0.5) * pixel_mm
    beam = light.fluence[0][:, side // 4 : -side // 4]
    assert beam.mean(axis=1) == pytest.approx(np.exp(-0.3 * depth_mm) / 8, rel=0.025)
    assert beam.sum() == pytest.approx(light.fluence.sum(), rel=1e-3)
    assert light.transmitted[0] == pytest.approx(np.exp(-0.3 * 4), rel=1e-3)
    assert light.reflected[0] == 0


def test_tilted_bundles_cross_in_the_imaging_plane(any_engine):
    probe = Probe.fibre_bundle(size_mm=(6.0, 1.0), gap_mm=6.0, tilt_deg=60.0, divergence_rad=0.0)
    profile = any_engine.run(Scene(clear(), probe), PHOTONS).fluence[0].sum(axis=1) * 0.25
    assert np.average(np.arange(40) + 0.5, weights=profile) * 0.25 == pytest.approx(3 * np.sqrt(3), abs=0.02)
    # Every photon crosses the 1 mm slice once, at 60 degrees to its normal.
    assert profile.sum() * 0.25 == pytest.approx(1 / np.cos(np.radians(60)), rel=2e-3)


@pytest.mark.parametrize("size_mm", [(0.0, 0.0), (1.0, 0.5)])
@pytest.mark.parametrize(("beam", "divergence_rad"), [("zgaussian", 0.6), ("cone", 1.2)])
def test_beams_follow_their_law(any_engine, beam, divergence_rad, size_mm):
    u1, u2, u3 = np.random.default_rng(0).random((3, 5 * PHOTONS))
    polar_rad = {
        "zgaussian": divergence_rad * np.sqrt(-2 * np.log(u1)) * (1 - 2 * u2),
        "cone": np.arccos(1 - u1 * (1 - np.cos(divergence_rad))),
    }[beam]
    tilt_rad = np.radians(55)
    down = np.sin(tilt_rad) * np.cos(polar_rad) + np.cos(tilt_rad) * np.sin(polar_rad) * np.cos(
        2 * np.pi * u3
    )

    # Absorption leaves nothing of the light that would reach the far walls.
    probe = Probe(2, 1.0, (-1.0, 1.0), 55.0, beam, divergence_rad, size_mm)
    scene = Scene(clear(0.5, (2, 8), 1.0), probe, Domain(2.0, lateral_mm=60.0, elevation_mm=60.0))
    light = any_engine.run(scene, PHOTONS)
    assert light.reflected[0] == pytest.approx(np.mean(down < 0), abs=SHARE_ERROR / 2)
    assert light.transmitted[0] == pytest.approx(np.exp(-1 / down[down > 0]).sum() / len(down), abs=1.2e-3)


def test_an_upright_interface_reflects_as_fresnel_says(any_engine):
    labels = np.tile([0, 0, 0, 0, 0, 1, 1], (4, 1))
    tissue = Tissue(labels, {0: Medium(0.0, 0.0, n=1.6), 1: Medium(50.0, 0.0, n=1.2)}, 1.0)
    scene = Scene(tissue, downward(divergence_rad=np.pi / 2), Domain(depth_mm=60.0, elevation_mm=121.0))
    light = any_engine.run(scene, PHOTONS)
    # Half of the light heads for the interface, with cosines that are uniform.
    cosines = (np.arange(10_000) + 0.5) / 10_000
    entering = np.mean(1 - iadpython.fresnel_reflection(1.6, cosines, 1.2)) / 2
    assert 1 - light.transmitted[0] - light.reflected[0] == pytest.approx(entering, abs=SHARE_ERROR)


@pytest.mark.parametrize("face_reflectance", [0.0, 1.0])
def test_energy_is_absorbed_reflected_or_transmitted(any_engine, limb, face_reflectance):
    box = Domain(*limb.field_mm, elevation_mm=11.0, slice_mm=11.0, face_reflectance=face_reflectance)
    light = any_engine.run(Scene(limb, domain=box), PHOTONS / 4)
    absorbed = (light.fluence[0] * limb.property_maps()[0]).sum() * limb.pixel_mm**2 * box.slice_mm
    assert absorbed + light.reflected[0] + light.transmitted[0] == pytest.approx(1, abs=SHARE_ERROR)
    assert (light.reflected[0] == 0) == (face_reflectance == 1)
    # Of 38 emitters a row, 20 lie beyond the walls.
    assert light.transmitted[0] > 20 / 38


def test_slight_absorption_changes_fluence_slightly(any_engine):
    mua_per_mm = np.array([[0], [1e-7], [2e-6], [1e-5], [1e-3]])
    scene = Scene(clear(pixel_mm=0.1), downward(emitter_size_mm=(4.0, 0.8)), Domain(4.0), mua_per_mm)
    fluence = any_engine.run(scene, 20_000).fluence.mean(axis=(1, 2))
    assert fluence == pytest.approx(np.exp(-2 * mua_per_mm[:, 0]) / 4, rel=4e-3)
