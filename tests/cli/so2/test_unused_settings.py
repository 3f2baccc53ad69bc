import numpy as np
import pytest
from PIL import Image

from genmc.io.settings import flag

MASKED = {"skin_line": "", "mask": "limb.png", "mask_pixel_mm": "0.1"}
LIVING = MASKED | {"roles": "0=gel 1=skin 2=soft_tissue 3=vein"}
PHANTOM = {"background": "intralipid", "skin_type": ""}


@pytest.mark.parametrize(
    ("situation", "unused", "value"),
    [
        ({}, "roles", "0=gel"),
        ({}, "vessel_labels", "3"),
        ({}, "mask_top_mm", "0"),
        ({}, "us_pixel_mm", "0.1"),
        ({}, "us_key", "bmode"),
        ({}, "spectra_unit", "per-cm"),
        ({}, "time_zero_samples", "25"),
        ({}, "pitch_mm", "0.3"),
        ({}, "sound_speed_m_per_s", "1500"),
        ({"us": "bmode.png", "us_pixel_mm": "0.05 0.2"}, "us_sampling_mhz", "20"),
        (PHANTOM, "skin_mm", "1"),
        (LIVING, "skin_mm", "1"),
        (LIVING, "background", "muscle"),
    ],
)
def test_a_flag_that_would_have_no_effect_is_refused(command, refused, situation, unused, value):
    message = refused(command(**situation | {unused: value}))
    assert message.startswith(f"Error: {flag(unused)} has no effect")
    assert message.count("no effect") == 1


@pytest.mark.parametrize(
    ("situation", "key", "cause"),
    [
        ({}, "pa_key", ".hdf5), not 690.npy or 850.npy"),
        ({"us": "bmode.png", "us_pixel_mm": "0.05 0.2"}, "us_key", ".hdf5), not bmode.png"),
        (LIVING, "mask_key", "files of named arrays (.npz, .mat, .h5, .hdf5), not limb.png"),
    ],
)
def test_a_key_is_refused_for_a_format_that_has_none(command, refused, situation, key, cause):
    message = refused(command(**situation | {key: "scan"}))
    assert message.startswith(f"Error: {flag(key)} has no effect")
    assert cause in message


def test_a_cohort_notes_a_key_for_an_unnamed_array(analysed, bmode):
    np.save("bmode.npy", bmode)
    us = {"us": "bmode.npy", "us_axes": "depth,lateral", "us_pixel_mm": "0.05 0.2"}
    notes = analysed(**us, pa_key="pa", us_key="us", allow_unused=True).notes
    assert [note.partition(" has no effect")[0] for note in notes[:2]] == ["`pa_key`", "`us_key`"]
    with pytest.raises(ValueError, match="is both `pa` and `us`"):
        analysed(**us | {"us": "690.npy"}, us_key="us", allow_unused=True)


def test_a_cohort_never_takes_images_for_channel_data(analysed):
    for name in ("690.raw", "850.raw"):
        np.ones((256, 256), np.float32).tofile(name)  # Exactly the size of an AcousticX frame.
    for images in ({"pa": "690.raw; 850.raw", "pa_axes": ""}, {"pa_axes": "frame,channel,time"}):
        with pytest.raises(ValueError, match="`pa_pixel_mm` is for images"):
            analysed(**images, pitch_mm="0.315", sampling_mhz="40", allow_unused=True)


@pytest.mark.parametrize("vessels", ["regions.png", "regions.npy"])
def test_a_shared_key_is_taken_if_one_of_its_files_has_keys(vein, limb, vessels):
    np.savez("drawn.npz", labels=limb, other=limb.T)
    Image.fromarray(limb * (limb == 3)).save("regions.png")
    np.save("regions.npy", limb * (limb == 3))
    files = {"mask": "drawn.npz", "vessels": vessels, "roles": "0=gel; 1=skin; 2=muscle; 3=vein"}
    reading = vein(**MASKED | files, mask_key="labels", mask_axes="depth,lateral")
    assert reading.so2 == pytest.approx(0.6, abs=0.03)


def test_a_vessel_label_that_is_not_drawn_is_refused_or_else_noted(command, analysed, refused):
    drawn = {"vessels": "limb.png", "mask_pixel_mm": "0.1", "vessel_labels": "3 7"}
    assert "'7' in --vessel-labels has no effect: limb.png has no such label." in refused(command(**drawn))
    assert "Put spaces between labels." in refused(command(**drawn | {"vessel_labels": "3,7"}))
    result = analysed(**drawn, allow_unused=True)
    assert result.notes[0].startswith("'7' in `vessel_labels` has no effect")
    assert [reading.vessel.name for reading in result.readings] == ["Region 3"]


def test_skin_thickness_acts_on_a_mask_that_is_drawn_without_skin(vein):
    bare = MASKED | {"roles": "0=gel; 1=muscle; 2=muscle; 3=vein; 9=skin"}
    assert vein(**bare, skin_mm=1).so2 != vein(**bare, skin_mm=3).so2
