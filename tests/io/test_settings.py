from pathlib import Path

import pytest

from genmc.io.requests import ScanRequest
from genmc.io.settings import build


def test_a_row_of_text_and_python_values_give_the_same_request():
    row = {
        "pa": "690 nm.raw; 850 nm.raw",
        "wavelengths_nm": "690 850",
        "energies": "1;3,2",
        "pitch_mm": "0,315",
        "mask": "mask.png",
        "roles": "0=gel; Blood vessel=vein",
        "correct_motion": "No",
        "us_pixel_mm": "0.1",
        "skin_line": "",
    }
    values = {
        "pa": [Path("study/690 nm.raw"), "study/850 nm.raw"],
        "wavelengths_nm": [690, 850],
        "energies": (1, 3.2),
        "pitch_mm": 0.315,
        "mask": "study/mask.png",
        "roles": {0: "gel", "Blood vessel": "vein"},
        "correct_motion": False,
        "us_pixel_mm": 0.1,
    }
    request = build(ScanRequest, row, folder="study")
    assert request == build(ScanRequest, values)
    assert (request.energies, request.us_layout.pixel_mm, request.pa_layout.pixel_mm) == (
        (1, 3.2),
        (0.1,),
        None,
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"skintype": "IV"}, "Is it `skin_type`"),
        ({"wavelengths_nm": "690,850"}, "`wavelengths_nm`: '690,850' is not one plain number"),
        ({"pitch_mm": "0.3 mm"}, "Leave out units"),
        ({"energies": ["nan", 1]}, "`energies`: 'nan'"),
        ({"roles": "0=gel,1=skin"}, "Write them apart"),
        ({"pa": "a_850nm.npy; a_690nm.npy", "wavelengths_nm": "690 850"}, "are at 850 and 690 nm"),
        ({"pa": "850/a.mat; 690/a.mat", "wavelengths_nm": "690 850"}, "are at 850 and 690 nm"),
        ({"method": "fast"}, "surrogate or monte-carlo"),
        ({"clip": "maybe"}, "neither yes nor no"),
    ],
)
def test_a_mistake_names_its_setting(values, message):
    with pytest.raises(ValueError, match=message):
        build(ScanRequest, values)


@pytest.mark.parametrize("pa", ["850_690_a.npy; 850_690_b.npy", "850/1.raw; 850/2.raw", "850_690.npy"])
def test_names_that_do_not_tell_the_files_apart_leave_the_order_to_the_user(pa):
    assert build(ScanRequest, {"pa": pa, "wavelengths_nm": "690 850"}).wavelengths_nm == (690, 850)


def test_a_tilde_is_the_home_folder_or_part_of_a_name():
    assert build(ScanRequest, {"pa": "~/a.raw; ~scan.raw"}).pa == (Path.home() / "a.raw", Path("~scan.raw"))
