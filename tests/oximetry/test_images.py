"""Motion, skin and vessels, on pictures drawn here."""

import numpy as np
import pytest
from scipy import ndimage

from genmc.anatomy import pixel_centres
from genmc.oximetry import NoSkinError, Registration, find_skin, find_vessels, undo_motion

SHAPE = (200, 300)
DEPTH_MM, LATERAL_MM = pixel_centres(SHAPE, 0.1)


def speckle(shape, seed=0):
    parts = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal((2, *shape)), (0, 1, 1))
    return np.hypot(*parts) / parts.std()


@pytest.mark.parametrize("pose", [(0.03, -0.07, 0.2), (-1.5, 2.0, -2.5)])
def test_rigid_motion_is_found_and_undone(pose):
    rng = np.random.default_rng(0)
    blobs = rng.uniform((0, -15), (20, 15), (150, 2))

    def picture(points):
        down = np.exp(-((DEPTH_MM - points[:, 0]) ** 2) / 0.2)
        return down @ np.exp(-((LATERAL_MM - points[:, 1, None]) ** 2) / 0.2)

    turned = (blobs[:, 1] + 1j * blobs[:, 0]) * np.exp(1j * np.radians(pose[2]))
    reference, moved = picture(blobs), picture(np.stack([turned.imag, turned.real], axis=1) + pose[:2])
    found = Registration(reference)(moved + 0.03 * rng.standard_normal(SHAPE))
    assert found == pytest.approx(pose, abs=0.03)
    assert np.abs(undo_motion(moved, found) - reference)[30:-30, 40:-40].max() < 0.1


def test_a_blank_image_has_not_moved():
    assert not Registration(np.zeros(SHAPE))(np.zeros(SHAPE)).any()


@pytest.mark.parametrize("pixel_mm", [(0.1, 0.1), (0.02, 0.15)])
@pytest.mark.parametrize("standoff_mm", [0, 6])
def test_skin_is_found_past_specks_and_above_a_brighter_fascia(pixel_mm, standoff_mm):
    depth_mm, lateral_mm = np.ogrid[pixel_mm[0] / 2 : 20 : pixel_mm[0], -15 : 15 : pixel_mm[1]]
    line_mm = (standoff_mm > 0) * (standoff_mm + np.sin(lateral_mm / 4) + 0.1 * lateral_mm)
    under_mm = depth_mm - line_mm
    echo = np.select([under_mm < 0, under_mm < 2, np.abs(under_mm - 6) < 0.4], [0.02, 1, 3], 0.3)
    for across_mm in (-9, -2, 3, 4, 11):
        echo += 3 * (np.hypot(under_mm + 1.2, lateral_mm - across_mm) < 0.3)
    bmode = np.log(echo * speckle(echo.shape) + 0.01)
    assert np.abs(find_skin(bmode, pixel_mm) - line_mm[0])[10:-10].max() < 0.2


@pytest.mark.parametrize(
    "line_mm",
    [2 + LATERAL_MM**2 / 40, 0.8 + 0 * LATERAL_MM, 5 - np.exp(-((LATERAL_MM / 2.5) ** 2))],
    ids=["steep sides", "thin gel", "raised vein"],
)
def test_the_skin_line_keeps_its_shape(line_mm):
    surface_echo = 3 * np.exp(-(((DEPTH_MM - line_mm) / 0.1) ** 2))
    echo = np.select([line_mm > DEPTH_MM, line_mm + 2 > DEPTH_MM], [0.02, 1], 0.3)
    bmode = np.log(echo * speckle(SHAPE) + surface_echo + 0.01)
    assert np.abs(find_skin(bmode, (0.1, 0.1)) - line_mm).max() < 0.2


@pytest.mark.parametrize(
    "image", [np.zeros(SHAPE), np.log(speckle(SHAPE)), np.hypot(DEPTH_MM - 9, LATERAL_MM) < 3]
)
def test_no_credible_skin_is_said(image):
    with pytest.raises(NoSkinError, match="skin_line"):
        find_skin(image, (0.1, 0.1))


def wall(depth_mm, lateral_mm=0.0, length_mm=0.35):
    return np.exp(-(((DEPTH_MM - depth_mm) / 0.1) ** 2) - ((LATERAL_MM - lateral_mm) / length_mm) ** 2)


def found(strength, bmode=None):
    noise = 0.2 * np.random.default_rng(0).standard_normal(SHAPE)
    return find_vessels(strength + noise + 1e4 * wall(3, 0, 99), np.full(SHAPE[1], 3.0), 0.2, bmode)


def test_walls_pair_into_vessels_even_one_above_another():
    vessels = found(300 * wall(6, -4) + 60 * wall(7.2, -4) + 40 * wall(9, -4) + 9 * wall(11, -4))
    sizes = sorted((v.depth_mm, v.lateral_mm, v.diameter_mm) for v in vessels)
    np.testing.assert_allclose(sizes, [(6.6, -4, 1.2), (10, -4, 2)], atol=0.11)
    assert not any(vessel.runs_along for vessel in vessels)


def test_a_faint_blurred_patch_is_a_grating_lobe_only_beside_a_vessel_with_sharp_walls():
    def patch(lateral_mm):
        return np.exp(-(((DEPTH_MM - 12) / 0.4) ** 2) - ((LATERAL_MM - lateral_mm) / 0.5) ** 2)

    faint = 20 * patch(8) + 20 * wall(8, 3)
    for strong, laterals_mm in ((wall(6, -4), [-4, 3]), (patch(-4), [-4, 3, 8])):
        vessels = found(5000 * strong + faint)
        np.testing.assert_allclose([vessel.lateral_mm for vessel in vessels], laterals_mm, atol=0.2)


def test_an_artery_between_two_veins_is_found():
    vessels = found(sum(100 * wall(6, across) + 30 * wall(7.4, across) for across in (-1.8, 0, 1.8)))
    assert [vessel.lateral_mm for vessel in vessels] == pytest.approx([-1.8, 0, 1.8], abs=0.06)


def test_the_bmode_gives_the_size_where_the_bottom_wall_is_lost():
    lumen = np.hypot(DEPTH_MM - 9.5, LATERAL_MM) < 1.5
    (guessed,) = found(20 * wall(8), np.log(speckle(SHAPE)))
    (seen,) = found(20 * wall(8), np.log(speckle(SHAPE)) - lumen)
    assert (guessed.sized, seen.sized) == (False, True)
    assert seen.diameter_mm == pytest.approx(3, abs=0.25)


def test_a_filled_disc_is_one_vessel():
    (vessel,) = found(100.0 * (np.hypot(DEPTH_MM - 9, LATERAL_MM - 2) < 1.5) * np.exp(-(DEPTH_MM - 7.5) / 2))
    assert (vessel.depth_mm, vessel.lateral_mm, vessel.diameter_mm) == pytest.approx((9, 2, 3), abs=0.35)


def test_two_long_walls_are_a_vessel_along_the_image_and_one_is_not():
    assert not found(100 * wall(7, 0, 8))
    (vessel,) = found(100 * wall(7, 0, 8) + 20 * wall(8.5, 0, 8))
    assert vessel.runs_along
    assert vessel.diameter_mm == pytest.approx(1.5, abs=0.11)
