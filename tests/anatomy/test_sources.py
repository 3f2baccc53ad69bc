import numpy as np
import pytest
from PIL import Image

from genmc.anatomy import Role
from genmc.anatomy.mask_folder import MaskFolder
from genmc.anatomy.shapes import rough_line
from genmc.anatomy.sources import Limbs, PaperLayers, Wide

ROLES = {0: "gel", 1: "Skin", 2: "muscle"}


def draws(source, count):
    return [source.draw(np.random.default_rng(number), number) for number in range(count)]


def test_rough_lines_have_unit_height_and_a_gaussian_autocorrelation():
    heights = rough_line(np.random.default_rng(0), 200_000, correlation_pixels=10)
    assert heights.std() == pytest.approx(1, abs=0.02)
    assert np.mean(heights[10:] * heights[:-10]) == pytest.approx(np.exp(-1), abs=0.03)


def test_the_papers_models_have_two_or_three_layers_and_1_to_9_mm_of_skin():
    drawn = draws(PaperLayers((40, 25.6), 0.2, 10, contact_share=0.5), 60)
    assert {(d.family, *d.anatomy.roles.values()) for d in drawn} == {
        ("two_layer", Role.SKIN, Role.SOFT_TISSUE),
        ("three_layer", Role.GEL, Role.SKIN, Role.SOFT_TISSUE),
    }
    skin_mm = np.array(
        [d.anatomy.mask(Role.SKIN).sum(axis=0) * 0.2 for d in drawn if d.family == "two_layer"]
    )
    assert (skin_mm.min(), skin_mm.max()) == pytest.approx((1, 9), abs=0.3)
    assert np.ptp(skin_mm, axis=1).max() > 4
    assert all(0.1 / 3 <= d.anatomy.epidermis_shares[Role.SKIN] <= 0.3 / 1.6 for d in drawn)


@pytest.mark.parametrize("max_vessels", [0, 4])
def test_limbs_have_vessels_only_when_asked(max_vessels):
    for drawn in draws(Limbs((25.6, 25.6), 0.1, 5, 0.2, max_vessels), 15):
        assert {Role.EPIDERMIS, Role.DERMIS, Role.FAT, Role.MUSCLE} <= set(drawn.anatomy.roles.values())
        assert drawn.anatomy.mask(Role.ARTERY, Role.VEIN).any() == bool(max_vessels)


def test_the_wide_source_spans_the_shipped_models_coverage_on_its_grid():
    anatomies = [drawn.anatomy for drawn in draws(Wide(), 250)]
    assert {role for anatomy in anatomies for role in anatomy.roles.values()} == set(Role)
    assert {round(side * a.pixel_mm, 6) for a in anatomies for side in a.shape} == {25.6, 35.2, 48.0}
    gels = [anatomy.mask(Role.GEL) for anatomy in anatomies]
    standoffs_mm = [gel.all(axis=1).argmin() * a.pixel_mm for gel, a in zip(gels, anatomies, strict=True)]
    assert max(standoffs_mm) > 20
    assert {(gel[0].any(), gel[0].all()) for gel in gels} == {(False, False), (True, False), (True, True)}


def mask_folder(folder, roles=ROLES, **layout):
    return MaskFolder((6.4, 6.4), 0.1, str(folder), roles, {"pixel_mm": 0.05, **layout}, skin_layers=2)


@pytest.fixture
def labels():
    return np.repeat(np.uint8([0, 1, 2]), [20, 20, 40])[:, None].repeat(100, axis=1)


def test_masks_are_fitted_to_the_field_and_a_file_is_one_anatomy(tmp_path, labels):
    Image.fromarray(labels).save(tmp_path / "a.PNG")
    Image.fromarray(labels[10:]).save(tmp_path / "b.png")
    (tmp_path / "notes.txt").write_text("Not a mask.")
    drawn = draws(mask_folder(tmp_path), 4)
    assert [d.anatomy_id for d in drawn] == [0, 1, 0, 1]
    expected = ["gel"] * 10 + ["epidermis"] + ["dermis"] * 9 + ["muscle"] * 44
    assert [drawn[0].anatomy.roles[label] for label in drawn[0].anatomy.labels[:, 0]] == expected


def test_masks_are_found_under_the_home_folder_and_hidden_copies_are_not(tmp_path, labels, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".masks" / ".backup").mkdir(parents=True)
    for name in ("a.png", ".backup/a.png"):
        Image.fromarray(labels).save(tmp_path / ".masks" / name)
    assert mask_folder("~/.masks").files == [tmp_path / ".masks" / "a.png"]


def test_a_mask_on_its_side_is_refused(tmp_path, labels):
    Image.fromarray(labels.T).save(tmp_path / "a.png")
    with pytest.raises(ValueError, match="left edge"):
        mask_folder(tmp_path)


def test_a_volume_gives_its_slices(tmp_path, labels):
    np.save(tmp_path / "leg.npy", np.stack([labels[:60], labels[10:70]]))
    drawn = draws(mask_folder(tmp_path, axes="frame,depth,lateral"), 8)
    assert {int(d.anatomy.mask(Role.GEL)[:, 0].sum()) for d in drawn} == {5, 10}


def test_a_key_needs_one_mask_with_named_arrays(tmp_path, labels):
    np.save(tmp_path / "a.npy", labels)
    with pytest.raises(ValueError, match="key has no effect"):
        mask_folder(tmp_path, axes="depth,lateral", key="labels")
    np.savez(tmp_path / "b.npz", labels=labels, other=labels.T)
    assert mask_folder(tmp_path, axes="depth,lateral", key="labels").file_count == 2


def test_a_bad_folder_of_masks_is_refused_at_once(tmp_path, labels):
    with pytest.raises(ValueError, match="no masks"):
        mask_folder(tmp_path)
    Image.fromarray(labels).save(tmp_path / "a.png")
    Image.fromarray(labels + 1).save(tmp_path / "z.png")
    with pytest.raises(ValueError, match=r"z\.png: 3"):
        mask_folder(tmp_path)
