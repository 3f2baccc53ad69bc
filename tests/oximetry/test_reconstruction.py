import numpy as np
import pytest

from genmc.oximetry import Acoustics, ChannelData, reconstruct

ELEMENTS_MM = (np.arange(128) - 63.5) * 0.3


def pulses(arrivals_us, sampling_mhz=40.0, time_zero=0.0):
    late_us = (np.arange(1024) - time_zero) / sampling_mhz - np.reshape(arrivals_us, (1, -1, 1))
    return np.exp(-((late_us / 0.15) ** 2)) * np.cos(2 * np.pi * 5 * late_us)


def brightest_mm(image):
    row, column = np.unravel_index(np.abs(image).argmax(), image.shape)
    return (row + 0.5) / 10, (column + 0.5 - image.shape[1] / 2) / 10


@pytest.mark.parametrize(("mode", "sampling_mhz"), [("photoacoustic", 40), ("ultrasound", 20)])
@pytest.mark.parametrize("point_mm", [(8.05, -9.05), (21.35, 4.25)])
def test_a_point_appears_where_it_is(mode, sampling_mhz, point_mm):
    path_mm = np.hypot(point_mm[0], ELEMENTS_MM - point_mm[1]) + point_mm[0] * (mode == "ultrasound")
    channels = ChannelData(pulses(path_mm / 1.5, sampling_mhz, 25), 0.3, sampling_mhz, time_zero_samples=25)
    assert brightest_mm(reconstruct(channels, mode, Acoustics(1500))[0]) == pytest.approx(point_mm, abs=0.051)


def test_the_standoff_has_its_own_speed():
    channels = ChannelData(pulses(np.full(128, 15 / 1.4 + 5.05 / 1.6)), 0.3, 40)
    image = reconstruct(channels, acoustics=Acoustics(1600, 1400, standoff_mm=15))[0]
    assert brightest_mm(image)[0] == pytest.approx(20.05)


def test_a_bright_layer_keeps_its_amplitude_and_leaves_no_ghosts():
    image = reconstruct(ChannelData(pulses(np.full(128, 7.05 / 1.54)), 0.3, 40))[0]
    profile = np.abs(image[:, 192])
    assert profile[70] == pytest.approx(1, abs=0.05)
    assert profile[90:].max() < 1e-3


def test_offsets_and_blanked_interference_change_nothing():
    clean = pulses(np.hypot(15, ELEMENTS_MM) / 1.54)
    spoilt = clean + np.random.default_rng(0).uniform(-50, 50, (1, 128, 1))
    spoilt[..., :200] = 1000
    first, second = (reconstruct(ChannelData(x, 0.3, 40, blank_samples=200)) for x in (clean, spoilt))
    np.testing.assert_allclose(first, second, atol=1e-3 * np.abs(first).max())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ChannelData(np.zeros((128, 1024)), 0.3, 40), "3D"),
        (lambda: ChannelData(np.zeros((1, 2048, 128)), 0.3, 40), "order of the axes"),
        (lambda: ChannelData(np.zeros((1, 128, 1024)), 3e-4, 40), "in mm"),
        (lambda: ChannelData(np.zeros((1, 128, 1024)), 0.3, 4e7), "in MHz"),
        (lambda: Acoustics(1.54), "in m/s"),
    ],
)
def test_implausible_geometry_is_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
