import numpy as np
import pytest

from genmc.optics.resampling import resample


@pytest.mark.parametrize("pixel_mm", [0.01925, 0.05, 0.0695, 0.13, 0.4])
def test_a_thin_layer_keeps_its_value_times_thickness(pixel_mm):
    side = round(8 / pixel_mm)
    layer = np.zeros((side, side))
    layer[side // 3] = 7.0
    resampled = resample(layer, pixel_mm, (90, 40), 0.1)
    np.testing.assert_allclose(resampled.sum(axis=0) * 0.1, 7.0 * pixel_mm, rtol=1e-5)


def test_a_larger_field_continues_the_edges_about_the_probe():
    maps = np.random.default_rng(0).random((2, 5, 4))
    expected = np.pad(maps, ((0, 0), (0, 3), (2, 2)), mode="edge")
    np.testing.assert_allclose(resample(maps, 0.1, (8, 8), 0.1), expected, rtol=1e-6)


def test_a_smaller_field_is_cut_about_the_probe():
    maps = np.random.default_rng(0).random((5, 8)).astype(np.float32)
    np.testing.assert_array_equal(resample(maps, 0.1, (3, 4), 0.1), maps[:3, 2:6])
    np.testing.assert_allclose(
        resample(maps, 0.1, (3, 3), 0.1), (maps[:3, 2:5] + maps[:3, 3:6]) / 2, rtol=1e-6
    )


def test_smooth_resampling_follows_a_ramp_between_old_pixels():
    ramp = np.tile((np.arange(10)[:, None] + 0.5) * 0.4, (1, 3))
    fine = resample(ramp, 0.4, (40, 12), 0.1, smooth=True)
    np.testing.assert_allclose(fine[2:-2, 0], (np.arange(2, 38) + 0.5) * 0.1, rtol=1e-5)
