import numpy as np
import pytest

from genmc.anatomy import Anatomy, Change, Layers, Role, from_mask, from_skin_line
from genmc.optics import Medium
from genmc.optics.recipes import medium

MELANIN_DEPTH = 0.1 * (medium(Role.EPIDERMIS, 690, 5).mua_per_mm - medium(Role.DERMIS, 690).mua_per_mm)


def melanin_depth(anatomy):
    """Melanin's absorption times thickness, down an average column."""
    changes = {role: Medium(0, 1) for role in (Role.GEL, Role.SOFT_TISSUE, Role.VEIN)}
    with_skin = anatomy.tissue(690, 5, changes).property_maps()[0]
    dermis = anatomy.mask(Role.SKIN, Role.EPIDERMIS, Role.DERMIS) * medium(Role.DERMIS, 690).mua_per_mm
    return (with_skin - dermis).sum(axis=0).mean() * anatomy.pixel_mm


def sloping(slope, pixel_mm, layers=None):
    shape = round(24 / pixel_mm), round(16 / pixel_mm)
    return from_skin_line(2.03 + slope * pixel_mm * np.arange(shape[1]), shape, pixel_mm, layers)


@pytest.mark.parametrize("pixel_mm", [0.04, 0.07, 0.1, 0.2, 0.4])
@pytest.mark.parametrize("slope", [0, 0.37, 0.83])
@pytest.mark.parametrize("skin_layers", [1, 2])
def test_a_skin_line_keeps_the_melanin_on_any_grid_and_slope(pixel_mm, slope, skin_layers):
    anatomy = sloping(slope, pixel_mm, Layers(skin_layers))
    assert melanin_depth(anatomy) == pytest.approx(MELANIN_DEPTH * np.hypot(1, slope), rel=0.04)


@pytest.mark.parametrize("pixel_mm", [0.03, 0.07, 0.2])
@pytest.mark.parametrize("slope", [0, 0.37, 0.83])
@pytest.mark.parametrize("skin_layers", [1, 2])
@pytest.mark.parametrize("drawn", [Layers(0), Layers(1, skin_mm=0.5), Layers(1, skin_mm=4)])
def test_a_mask_gets_one_epidermis_however_its_skin_was_drawn(pixel_mm, slope, skin_layers, drawn):
    mask = sloping(slope, pixel_mm, drawn)
    anatomy = from_mask(mask.labels, mask.roles, pixel_mm, Layers(skin_layers))
    assert melanin_depth(anatomy) == pytest.approx(MELANIN_DEPTH * np.hypot(1, slope), rel=0.02)


@pytest.mark.parametrize("pixel_mm", [0.02, 0.1, 0.25])
def test_resampling_keeps_the_melanin_and_leaves_no_holes(pixel_mm):
    fine = sloping(0.37, 0.04)
    coarse = fine.resampled((round(24 / pixel_mm), round(16 / pixel_mm)), pixel_mm)
    assert coarse.mask(Role.EPIDERMIS).any(axis=0).all()
    assert melanin_depth(coarse) == pytest.approx(melanin_depth(fine), rel=0.01)


def test_layers_lie_in_order_at_their_depths():
    anatomy = from_skin_line(1.0, (80, 4), 0.1, Layers(fat_mm=3, beneath="muscle"))
    expected = ["gel"] * 10 + ["epidermis"] + ["dermis"] * 19 + ["fat"] * 30 + ["muscle"] * 20
    assert [anatomy.roles[label] for label in anatomy.labels[:, 0]] == expected


@pytest.mark.parametrize("depth_mm", [-2, 0, 0.05, 1.25])
def test_contact_and_half_pixel_depths_have_one_row_of_epidermis(depth_mm):
    assert (from_skin_line(depth_mm, (40, 8), 0.1).mask(Role.EPIDERMIS).sum(axis=0) == 1).all()


def test_skin_is_painted_at_the_face_and_not_around_stray_gel_or_over_vessels():
    labels = np.full((60, 40), 7)
    labels[40, 20], labels[8:14, 10:16] = 0, 3
    anatomy = from_mask(labels, {0: "gel", 3: "vein", 7: "muscle"}, 0.1)
    assert np.array_equal(np.unique(np.nonzero(anatomy.mask(Role.EPIDERMIS))[0]), [0])
    assert np.nonzero(anatomy.mask(Role.DERMIS))[0].max() == 19
    assert np.array_equal(anatomy.labels == 3, labels == 3)


@pytest.mark.parametrize("role", ["intralipid", "epidermis"])
def test_phantoms_and_masks_with_an_epidermis_stay_as_drawn(role):
    labels = np.repeat([0, 1], 10)[:, None].repeat(8, axis=1)
    assert np.array_equal(from_mask(labels, {0: "gel", 1: role}, 0.1).labels, labels)


def test_a_label_overrides_its_role_and_measured_skin_serves_both_layers():
    anatomy = from_skin_line(0, (30, 8), 0.2)
    for column, label in ((2, 20), (5, 21)):
        anatomy = anatomy.painted(np.arange(8) == column, Role.VEIN, label)
    measured = Medium(0.05, 2.0)
    media = anatomy.media(690, changes={"vein": Change(so2=0.5), 21: Change(so2=0.98), Role.SKIN: measured})
    assert media[20] == medium(Role.VEIN, 690, change=Change(so2=0.5))
    assert media[21] == medium(Role.ARTERY, 690)
    assert media[anatomy.labels[0, 0]] == media[anatomy.labels[3, 0]] == measured


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Anatomy(np.eye(3), {1: Role.FAT}, 0.1), r"Labels \[0\] have no role"),
        (lambda: from_skin_line([1, np.nan], (8, 2), 0.5), "not finite"),
        (lambda: from_skin_line([1, 2, 3], (8, 2), 0.5), "one depth or 2"),
        (lambda: from_skin_line(40, (64, 64), 0.1), "mm, not pixels"),
        (lambda: from_skin_line(1, (10**6, 10**6), 0.1), "4096"),
        (lambda: from_skin_line(0, (8, 2), 0.5).tissue(690, 1, {"skin": 1.2}), "Change or a Medium"),
        (lambda: Layers(epidermis_mm=100), "part of skin_mm"),
    ],
)
def test_bad_anatomy_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
