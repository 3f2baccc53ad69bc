import csv
import errno
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat
from scipy.ndimage import gaussian_filter

from genmc.io.channels import append_raw
from genmc.io.requests import ScanRequest
from genmc.io.settings import build, flag
from genmc.optics.spectra import deoxyhaemoglobin, oxyhaemoglobin
from genmc.oximetry.files import read_scan
from genmc.reporting import scan_report
from genmc.reporting.scan_files import analyse_files

SETTINGS = {
    "pa": "690.npy; 850.npy",
    "pa_axes": "frame,depth,lateral",
    "pa_pixel_mm": "0.1",
    "wavelengths_nm": "690 850",
    "energies": "1 1",
    "skin_type": "IV",
    "skin_line": "skin.csv",
    "block_frames": "2",
    "interval_draws": "0",
}


def command(**changes):
    values = {name: value for name, value in (SETTINGS | changes).items() if value}
    return "so2 " + " ".join(
        f"--{name.replace('_', '-')} {value.replace(';', '')}" for name, value in values.items()
    )


def analysed(allow_unused=False, **changes):
    return analyse_files(build(ScanRequest, SETTINGS | changes), allow_unused=allow_unused)


def vein(**changes):
    (reading,) = (reading for reading in analysed(**changes).readings if reading.reported)
    return reading


def rows(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def _files(genmc, signals, limb, bmode):
    np.save("690.npy", signals[0])
    np.save("850.npy", signals[1])
    Path("skin.csv").write_text("lateral_mm,depth_mm\n-10,5\n10,5\n")
    Image.fromarray(limb).save("limb.png")
    Image.fromarray(bmode).save("bmode.png")


def test_the_command_writes_a_page_that_stands_alone_and_files_that_agree(genmc):
    printed = genmc(command(interval_draws="4") + " -o 'Zoë = 1'")
    (row,) = rows("Zoë = 1/vessels.csv")
    assert float(row["sO2 (%)"]) == pytest.approx(60, abs=2)
    assert float(row["90 % interval low"]) < float(row["sO2 (%)"]) < float(row["90 % interval high"])
    assert (float(row["Depth (mm)"]), float(row["Lateral (mm)"])) == pytest.approx((9, -3), abs=0.3)
    assert len(rows("Zoë = 1/frames.csv")) == 2

    page = Path("Zoë = 1/report.html").read_text(encoding="utf-8")
    assert all(f"{float(row['sO2 (%)']):.1f}" in text for text in (page, printed))
    assert "The mean pulse energy is 1 at 690 nm, 1 at 850 nm." in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 3
    with np.load("Zoë = 1/maps.npz") as maps:
        assert np.nanmedian(maps["so2"]) == pytest.approx(0.6, abs=0.03)
        np.testing.assert_array_equal(loadmat("Zoë = 1/maps.mat")["fluence"], maps["fluence"])
    assert vein(skin_line="Zoë = 1/skin_line.csv").so2 == pytest.approx(float(row["sO2 (%)"]) / 100, abs=1e-5)


def test_half_the_energy_and_signal_and_either_order_give_the_same_so2(signals):
    np.save("half.npy", signals[0] / 2)
    Path("energies.csv").write_text("Wavelength (nm);Energy (mJ)\n850;0,2\n690;0,1\n")
    np.save("both.npy", signals[::-1].transpose(3, 2, 0, 1))
    alike = [
        vein(pa="half.npy; 850.npy", energies="0.5 1"),
        vein(pa="half.npy; 850.npy", energies="energies.csv"),
        vein(pa="850.npy; half.npy", energies="energies.csv", wavelengths_nm="850 690"),
        vein(pa="both.npy", pa_axes="lateral,depth,wavelength,frame", wavelengths_nm="850 690"),
    ]
    assert [reading.so2 for reading in alike] == pytest.approx([vein().so2] * 4, abs=1e-4)


def test_one_chosen_frame_takes_its_own_pulse_energy(signals):
    np.save("bright.npy", signals[0] * np.array([1, 1, 1, 2])[:, None, None])
    pulses = "".join(f"{frame},690,{1 + (frame == 3)}\n{frame},850,1\n" for frame in range(4))
    Path("pulses.csv").write_text(f"frame,wavelength_nm,energy\n{pulses}")
    reading = vein(pa="bright.npy; 850.npy", energies="pulses.csv", pa_frame=3)
    assert reading.so2 == pytest.approx(0.6, abs=0.02)


def test_a_header_is_neither_contradicted_nor_ignored_in_silence():
    with h5py.File("scan.hdf5", "w") as file:
        file["binary_time_series_data"] = np.zeros((16, 64, 2, 1))
        file["meta_data/acquisition_wavelengths"] = [850, 700]
        file["meta_data/speed_of_sound"] = 1.54

    def read(**values):
        return read_scan(
            build(ScanRequest, {"pa": "scan.hdf5", "pitch_mm": 0.3, "sampling_mhz": 40} | values)
        )

    with pytest.raises(ValueError, match=r"Give `sound_speed_m_per_s`: scan\.hdf5 states 1\.54"):
        read(energies="1 1")
    for typed in ({"energies": "1 3"}, {"energies": "1 1", "wavelengths_nm": "690 850"}):
        with pytest.raises(ValueError, match="hold 850, then 700 nm"):
            read(sound_speed_m_per_s=1500, **typed)
    assert read(sound_speed_m_per_s=1500, energies="1 1")[0].wavelengths_nm == (850, 700)
    scan, processing = read(sound_speed_m_per_s=1500, energies="3 1", wavelengths_nm="850 690")
    assert (scan.wavelengths_nm, processing.acoustics.sound_speed_m_per_s) == ((850, 690), 1500)


def test_a_tiff_of_values_is_read_and_one_of_colours_is_refused(refused, signals):
    for name, frames in zip(("a.tif", "b.tif"), signals, strict=True):
        Image.fromarray(frames[0]).save(name)
    assert vein(pa="a.tif; b.tif").so2 == pytest.approx(0.6, abs=0.02)
    Image.open("bmode.png").convert("RGB").save("b.tif")
    assert "b.tif is a picture made for display" in refused(command(pa="a.tif b.tif"))


def test_images_on_different_grids_are_aligned_by_coordinates(signals):
    np.save("deep.npy", signals[:, :, 30:])
    moved = {"pa": "deep.npy", "pa_axes": "wavelength,frame,depth,lateral", "pa_top_mm": 3}
    reading = vein(**moved, skin_line="", us="bmode.png", us_pixel_mm="0.05 0.2")
    assert reading.depth_under_skin_mm == pytest.approx(4, abs=0.3)
    assert reading.so2 == pytest.approx(0.6, abs=0.02)


def test_a_mask_or_drawn_regions_give_the_vessel():
    masked = vein(
        skin_line="", mask="limb.png", mask_pixel_mm=0.1, roles="0=gel; 1=skin; 2=Soft tissue; 3=vein"
    )
    drawn = vein(vessels="limb.png", mask_pixel_mm=0.1, vessel_labels="3")
    assert (masked.vessel.name, drawn.vessel.name) == ("Vein", "Region 3")
    assert (masked.so2, drawn.so2) == pytest.approx((0.6, 0.6), abs=0.02)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda limb: limb, "would fill 69 %"),
        (lambda limb: 255 * (limb != 3), "would fill 100 %"),
        (lambda limb: gaussian_filter(255.0 * (limb == 3), 0.5), "as smoothed edges leave"),
    ],
)
def test_regions_that_are_no_vessels_are_refused(refused, limb, draw, message):
    Image.fromarray(draw(limb).astype(np.uint8)).save("regions.png")
    assert message in refused(command(vessels="regions.png", mask_pixel_mm="0.1"))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (np.flipud, "along its bottom edge, but the probe is at the top. Check --mask-axes"),
        (np.transpose, "along its left edge"),
        (lambda limb: limb * (limb != 2), "nothing but gel around its skin and vessels"),
    ],
)
def test_a_mask_that_is_turned_or_lacks_its_tissue_is_refused(refused, limb, draw, message):
    Image.fromarray(draw(limb)).save("mask.png")
    roles = "0=gel 1=skin 2=soft_tissue 3=vein"
    assert message in refused(command(skin_line="", mask="mask.png", mask_pixel_mm="0.1", roles=roles))


def test_images_in_decibels_or_scaled_one_by_one_are_refused_and_saturated_ones_questioned(refused, signals):
    (only_note,) = analysed().notes
    assert "taken for its artefacts" in only_note
    scaled = np.abs(signals) / np.abs(signals).max(axis=(1, 2, 3), keepdims=True)
    stacked = {"pa": "both.npy", "pa_axes": "wavelength,frame,depth,lateral"}
    np.save("both.npy", scaled)
    assert "was scaled to its own maximum" in refused(command(**stacked))
    np.save("both.npy", (2 * scaled).clip(max=1))
    assert "peak at 1 at every wavelength" in analysed(**stacked).notes[0]
    np.save("both.npy", 20 * np.log10(scaled.clip(1e-3)))
    assert "as in decibels" in refused(command(**stacked))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (lambda signals: signals[0], "the same values in 690.npy and 850.npy"),
        (lambda signals: signals[1].swapaxes(1, 2), "have (160, 200) and (200, 160) pixels"),
        (lambda signals: signals[1] * 1e30, "Rescale all by one factor"),
    ],
)
def test_a_wavelength_that_is_a_copy_turned_or_overflows_is_refused(refused, signals, second, message):
    np.save("850.npy", second(signals))
    assert message in refused(command())


def test_measured_properties_replace_the_recipe():
    Path("measured.csv").write_text(
        "role,wavelength_nm,mua_per_mm,musp_per_mm\ndermis,690,0.01,2\ndermis,850,0.02,1\n"
    )
    media = analysed(properties="measured.csv").tissues[1].media.values()
    assert (0.02, 1) in [(medium.mua_per_mm, medium.musp_per_mm) for medium in media]
    Path("measured.csv").write_text(Path("measured.csv").read_text().replace("dermis", "muscle"))
    with pytest.raises(ValueError, match="gives muscle, but this tissue takes values only for"):
        analysed(properties="measured.csv")


def test_own_spectra_read_as_ours_and_their_names_stay_text(genmc):
    name = "<img>$x^$"
    values = "".join(f"{10 * deoxyhaemoglobin(nm)},{nm},{10 * oxyhaemoglobin(nm)}\n" for nm in (690, 850))
    Path("<b>.csv").write_text(f"Hb,lambda/nm,{name}\n{values}")
    genmc(command(spectra="<b>.csv", spectra_columns=f"{name} hb", spectra_unit="per-cm", output="own"))
    assert float(rows("own/vessels.csv")[0][f"Share of {name} (%)"]) == pytest.approx(
        100 * vein().so2, abs=1e-3
    )
    page = Path("own/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;.csv" in page
    assert not re.search("<b>|<img>", page)


def test_unequal_frame_counts_use_the_common_ones_and_say_so(signals):
    np.save("short.npy", signals[1, :3])
    result = analysed(pa="690.npy; short.npy", block_frames=1)
    assert len(result.readings[0].frames["FC"]) == 3
    assert any("4 and 3 frames" in note for note in result.notes)


def test_monte_carlo_agrees_with_the_surrogate_and_takes_its_intervals():
    reading = vein(method="monte-carlo", photons=3e5, model_vessels=False, interval_draws=4)
    assert 0 < abs(reading.so2 - vein(model_vessels=False).so2) < 0.05
    assert reading.interval[0] < reading.so2 < reading.interval[1]


def test_monte_carlo_serves_a_probe_that_the_surrogate_does_not():
    result = analysed(method="monte-carlo", probe="fibre", photons=2e4, model_vessels=False, interval_draws=4)
    assert any("no intervals" in note for note in result.notes)
    assert np.isfinite(result.readings[0].so2)


def test_a_scan_without_vessels_still_gets_a_report(genmc):
    np.save("noise.npy", np.random.default_rng(0).normal(size=(2, 160, 200)))
    printed = genmc(command(pa="noise.npy", pa_axes="wavelength,depth,lateral", output="none"))
    assert not any(row["sO2 (%)"] for row in rows("none/vessels.csv"))
    assert "none/report.html" in printed


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"energies": ""}, "Give --energies: the pulse energy at each of 690, 850 nm"),
        ({"energies": "1"}, "Give --energies"),
        ({"energies": "0 1"}, "above 0"),
        ({"energies": "1e20 1e20"}, "Use another unit"),
        ({"energies": "missing.csv"}, "missing.csv: No such file"),
        ({"wavelengths_nm": ""}, "Give --wavelengths-nm"),
        ({"wavelengths_nm": "0.69 0.85"}, "in nm"),
        ({"wavelengths_nm": "750 1064"}, "650 to 1000"),
        ({"wavelengths_nm": "690,850"}, "--wavelengths-nm: '690,850'"),
        ({"pa": "850.npy 690.npy"}, "the files of --pa are at 850 and 690 nm"),
        ({"skin_type": ""}, "--skin-type is missing. Give the Fitzpatrick type"),
        ({"skin_type": "VII"}, "--skin-type is 'VII'"),
        ({"background": "gel"}, "--background cannot be 'gel'. Choose from"),
        ({"us_axes": "-depth,lateral"}, "joined by = if it starts with a minus"),
        ({"sound_speed_m_per_s": "1.54"}, "--sound-speed-m-per-s is 1.54, outside"),
        ({"band_mhz": "3"}, "--band-mhz must be two"),
        ({"skin_line": ""}, "Give --us, --skin-line or --mask"),
        ({"skin_line": "", "us": "bmode.png"}, "Give --us-pixel-mm"),
        ({"pa": ""}, "Give --pa"),
        ({"pa": "690.npy"}, "holds one wavelength"),
        ({"pa": "690.npy ./690.npy"}, "one file twice"),
        ({"pa": "690.npy nothing.npy"}, "nothing.npy: No such file"),
        ({"pa": "690.npy ."}, "Is a directory"),
        ({"pa": "bmode.png limb.png"}, "linear in pressure"),
        ({"us": "690.npy"}, "is both --pa and --us"),
        ({"interval_draws": "2"}, "--interval-draws is 2"),
        ({"pa_axes": ""}, "Give --pa-axes"),
        ({"pa_axes": "depth,lateral,frame"}, "Check their pitch, sampling rate and axes"),
        ({"pa_axes": "frame,channel,time"}, "--pa-pixel-mm is for images"),
        ({"pa_pixel_mm": "0.0001"}, "--pa-pixel-mm is 0.0001"),
        ({"mask": "limb.png", "mask_pixel_mm": "0.1", "skin_line": ""}, "Give --roles for these labels"),
        ({"probe": "fibre"}, "trained for another probe"),
        ({"model": "skin.csv"}, "not a GenMC model"),
        ({"spectra": "skin.csv"}, "no header with the columns wavelength_nm"),
        ({"skin_typ": "IV"}, "unrecognized arguments: --skin-typ"),
    ],
)
def test_a_mistake_gets_one_message(refused, changes, message):
    assert message in refused(command(**changes))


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
def test_a_flag_that_would_have_no_effect_is_refused(refused, situation, unused, value):
    message = refused(command(**situation | {unused: value}))
    assert message.startswith(f"Error: {flag(unused)} has no effect")
    assert message.count("no effect") == 1


@pytest.mark.parametrize(
    ("situation", "key", "cause"),
    [
        ({}, "pa_key", "690.npy holds one array, which has no name"),
        ({"us": "bmode.png", "us_pixel_mm": "0.05 0.2"}, "us_key", ".hdf5), not bmode.png"),
        (LIVING, "mask_key", "files of named arrays (.npz, .mat, .h5, .hdf5), not limb.png"),
    ],
)
def test_a_key_is_refused_for_a_format_that_has_none(refused, situation, key, cause):
    message = refused(command(**situation | {key: "scan"}))
    assert message.startswith(f"Error: {flag(key)} has no effect")
    assert cause in message


def test_a_shared_key_is_taken_if_one_of_its_files_has_keys(limb):
    np.savez("drawn.npz", labels=limb, other=limb.T)
    Image.fromarray(limb * (limb == 3)).save("regions.png")
    files = {"mask": "drawn.npz", "vessels": "regions.png", "roles": "0=gel; 1=skin; 2=muscle; 3=vein"}
    reading = vein(**MASKED | files, mask_key="labels", mask_axes="depth,lateral")
    assert reading.so2 == pytest.approx(0.6, abs=0.03)


def test_a_vessel_label_that_is_not_drawn_is_refused_or_else_noted(refused):
    drawn = {"vessels": "limb.png", "mask_pixel_mm": "0.1", "vessel_labels": "3 7"}
    assert "'7' in --vessel-labels has no effect: limb.png has no such label." in refused(command(**drawn))
    assert "Put spaces between labels." in refused(command(**drawn | {"vessel_labels": "3,7"}))
    result = analysed(**drawn, allow_unused=True)
    assert result.notes[0].startswith("'7' in `vessel_labels` has no effect")
    assert [reading.vessel.name for reading in result.readings] == ["Region 3"]


def test_skin_thickness_acts_on_a_mask_that_is_drawn_without_skin():
    bare = MASKED | {"roles": "0=gel; 1=muscle; 2=muscle; 3=vein; 9=skin"}
    assert vein(**bare, skin_mm=1).so2 != vein(**bare, skin_mm=3).so2


def test_nan_in_a_late_frame_names_its_file(refused, signals):
    np.save("850.npy", np.where(np.arange(4)[:, None, None] == 3, np.nan, signals[1]))
    assert "850.npy holds NaN" in refused(command(output="out"))


def test_raw_files_are_asked_for_their_pitch_and_checked_for_length(refused):
    for name in ("1.raw", "2.raw"):
        append_raw(Path(name), np.zeros((2, 128, 1024)))
    raw = command(pa="1.raw 2.raw", pa_axes="", pa_pixel_mm="")
    assert "Give --pitch-mm: 1.raw does not state it. It is 0.315" in refused(raw)
    Path("2.raw").write_bytes(bytes(300_000))
    assert "2.raw has 300,000 bytes" in refused(f"{raw} --pitch-mm 0.315")


def test_earlier_results_are_never_overwritten(refused):
    Path("out").mkdir()
    Path("out/vessels.csv").write_text("earlier")
    assert "Choose a new output folder" in refused(command(output="out"))
    assert Path("out/vessels.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "Free some space"),
        (OSError(errno.EROFS, "Read-only file system"), "Write to another folder"),
        (KeyboardInterrupt(), "Interrupted"),
    ],
)
def test_a_failure_while_writing_leaves_nothing(refused, monkeypatch, fault, message):
    def fail(*_):
        raise fault

    monkeypatch.setattr(scan_report, "write_arrays", fail)
    assert message in refused(command(output="out"))
