import numpy as np
import pytest
from scipy import fft, special

from genmc.anatomy import Layers, Role
from genmc.oximetry import Acoustics
from genmc.scanner import (
    Inclusion,
    Scanner,
    Specimen,
    Transducer,
    exact_fluence,
    illuminate,
    random_subject,
    tube_phantom,
)
from genmc.scanner.propagation import receive
from genmc.scanner.sources import absorbing_edges
from genmc.scanner.specimen import DEPTHS_MM, LATERALS_MM, SHAPE
from genmc.transport import Engine


def test_a_heated_cylinder_sounds_as_the_wave_equation_says():
    tube = Inclusion(Role.TUBE, 0.5, depth_mm=12.0, lateral_mm=1.0, radius_mm=0.7)
    in_water = Specimen(np.full(SHAPE[1], 31.0), Layers(skin_layers=0, beneath=Role.GEL), (tube,), None)
    tissue, transducer = in_water.tissue(690), Transducer(fill=0.0)
    edges = absorbing_edges(in_water, tissue, np.ones(SHAPE), np.random.default_rng(0))
    surface_mm = np.stack([in_water.surface_mm, LATERALS_MM], axis=1)
    heard = receive(edges, surface_mm, transducer, Acoustics(1480, 1480), pulse_echo=False)

    frequency_mhz = fft.rfftfreq(4096, 1 / 40)[1:]
    k = 2 * np.pi * frequency_mhz / 1.48
    for element in (50, 67, 90):
        range_mm = np.hypot(12, (element - 63.5) * 0.315 - 1)
        exact = np.pi * 0.7 / (2 * 1.48) * special.j1(0.7 * k) * special.hankel2(0, k * range_mm)
        exact *= np.ptp(tissue.table[:, 0]) * transducer.response(frequency_mhz) * 12 / range_mm
        expected = np.roll(40 * fft.irfft(np.append(0, exact)), 25)[:1024]
        np.testing.assert_allclose(heard[element], expected, atol=0.04 * np.abs(expected).max())


@pytest.mark.parametrize("seed", range(6))
def test_subjects_are_as_stated_and_their_pixels_follow_their_outlines(seed):
    subject = random_subject(seed, 3)
    for vessel in subject.inclusions:
        assert 2 <= subject.depth_under_surface_mm(vessel) <= 10
        assert 0.5 <= vessel.so2 <= 1
    assert all(0.8 <= c.melanin <= 1.2 and 0.75 <= c.scattering <= 1.25 for c in subject.changes.values())
    points = (axis.ravel() for axis in np.broadcast_arrays(DEPTHS_MM, LATERALS_MM))
    assert np.mean(subject.labels_at(*points) != subject.anatomy.labels.ravel()) < 1e-3
    assert random_subject(seed, 6, "wide").inclusions == subject.inclusions


def test_a_seed_gives_the_same_frames_in_any_wavelength_order():
    phantom, light = tube_phantom(0.8), np.full((2, *SHAPE), 1e-3)
    forward = Scanner(energies=(1, 2)).scan(phantom, light, (690, 850), frames=1)
    backward = Scanner(energies=(2, 1)).scan(phantom, light, (850, 690), frames=1)
    np.testing.assert_array_equal(forward.photoacoustic[0].frames, backward.photoacoustic[1].frames)


def test_a_block_average_has_the_scanners_noise():
    scan = Scanner(noise=7).scan(tube_phantom(1), np.zeros((2, *SHAPE)), frames=1, block_frames=12)
    assert scan.photoacoustic[0].frames[:].mean(axis=0).std() == pytest.approx(7, rel=0.01)


def test_light_is_simulated_once_for_each_tissue(tmp_path, monkeypatch):
    first = exact_fluence(tube_phantom(0.8).tissues(), 500, cache=tmp_path)
    exact_fluence(tube_phantom(0.25).tissues([690]), 500, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 3
    np.testing.assert_array_equal(illuminate(tube_phantom(0.8), photons=500), first)
    monkeypatch.delattr(Engine, "run")
    again = exact_fluence(tube_phantom(0.8).tissues([850, 690]), 500, cache=tmp_path)
    np.testing.assert_array_equal(again, first[::-1])
