import numpy as np
import pytest

from genmc.optics import spectra
from genmc.optics.recipes import MELANIN_PER_SKIN_TYPE, Change, Role, check_skin_type, medium
from genmc.optics.spread import SPREADS, TRUNCATION_SD, draw_changes


def test_blood_agrees_with_measured_whole_blood():
    # Bosschaart et al., Lasers Med. Sci. 29:453 (2014), which our table does not come from.
    assert spectra.blood([690, 850], 1.0) == pytest.approx([0.13, 0.49], rel=0.16)
    assert spectra.blood([690, 850], 0.0) == pytest.approx([1.17, 0.42], rel=0.16)


def test_haemoglobin_has_its_isosbestic_point_near_800_nm():
    wavelengths_nm = np.arange(650, 1001)
    crossings = np.diff(spectra.oxyhaemoglobin(wavelengths_nm) > spectra.deoxyhaemoglobin(wavelengths_nm))
    assert wavelengths_nm[1:][crossings] == pytest.approx([798], abs=3)


def test_skin_follows_measurements_in_vivo():
    dermis = medium(Role.DERMIS, 850)
    assert 0.0035 < dermis.mua_per_mm < 0.0048
    assert dermis.musp_per_mm == pytest.approx(1.2, rel=0.01)
    epidermis = [medium(Role.EPIDERMIS, 694, skin_type).mua_per_mm for skin_type in range(1, 7)]
    assert epidermis == sorted(epidermis)
    assert (epidermis[0], epidermis[-1]) == pytest.approx((0.3, 2.5), rel=0.01)


@pytest.mark.parametrize(
    ("role", "mua_per_mm", "musp_per_mm"),
    [
        (Role.FAT, (0.0023, 0.0037), (1.48, 1.29)),
        (Role.MUSCLE, (0.0250, 0.0280), (0.96, 0.80)),
        (Role.SOFT_TISSUE, (0.0090, 0.0130), (1.25, 0.96)),
        (Role.ARTERY, (0.167, 0.563), (1.78, 1.55)),
        (Role.VEIN, (0.386, 0.517), (1.78, 1.55)),
        (Role.INTRALIPID, (0.0019, 0.0055), (1.17, 0.93)),
        (Role.TUBE, (0.70, 1.10), (0, 0)),
    ],
)
def test_recipes_match_values_worked_out_from_their_sources(role, mua_per_mm, musp_per_mm):
    media = [medium(role, wavelength_nm) for wavelength_nm in (690, 850)]
    assert [m.mua_per_mm for m in media] == pytest.approx(mua_per_mm, rel=0.02)
    assert [m.musp_per_mm for m in media] == pytest.approx(musp_per_mm, rel=0.01)


def test_a_change_of_scattering_power_pivots_between_the_wavelengths():
    steeper = Change(scattering=2, scattering_power=0.5)
    ratios = [
        medium("fat", nm, None, steeper).musp_per_mm / medium("fat", nm).musp_per_mm for nm in (690, 770)
    ]
    assert ratios == pytest.approx([2 * (770 / 690) ** 0.5, 2])


def test_one_step_of_melanin_is_the_next_skin_type():
    darker = medium(Role.SKIN, 690, 3, Change(melanin=MELANIN_PER_SKIN_TYPE))
    assert darker.mua_per_mm == pytest.approx(medium(Role.SKIN, 690, 4).mua_per_mm)


def test_drawn_people_have_the_stated_spread():
    rng = np.random.default_rng(0)
    logs = (
        np.log([draw_changes(rng)[Role.FAT].scattering for _ in range(2000)]) / SPREADS[Role.FAT].scattering
    )
    assert np.abs(logs).max() <= TRUNCATION_SD
    assert (logs.mean(), logs.std()) == pytest.approx((0, 0.88), abs=0.05)  # A normal cut at 2 SD.


@pytest.mark.parametrize("typed", [4, 4.0, "4", "IV", " iv "])
def test_skin_types_are_read_as_people_type_them(typed):
    assert check_skin_type(typed) == 4


def test_roles_are_read_as_people_type_them():
    assert Role("Soft tissue") is Role("SOFT-TISSUE") is Role.SOFT_TISSUE


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: medium(Role.SKIN, 690), "Fitzpatrick"),
        (lambda: medium(Role.SKIN, 690, 7), "I to VI"),
        (lambda: medium(Role.SKIN, 690, "dark"), "I to VI"),
        (lambda: medium(Role.FAT, 532), "650 to 1000"),
        (lambda: spectra.water([690e-9]), "in nm"),
        (lambda: spectra.water(float("nan")), "in nm"),
        (lambda: medium(Role.TUBE, 980), "ends at 950"),
        (lambda: medium("bone", 690), "Choose from"),
        (lambda: Change(so2=75), "not a percentage"),
    ],
)
def test_bad_values_are_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
