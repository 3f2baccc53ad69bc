from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from genmc.io.channels import append_raw
from genmc.io.requests import ScanRequest
from genmc.io.settings import build
from genmc.oximetry.files import read_scan


def test_half_the_energy_and_signal_and_either_order_give_the_same_so2(vein, signals):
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


def test_one_chosen_frame_takes_its_own_pulse_energy(vein, signals):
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


def test_a_tiff_of_values_is_read_and_one_of_colours_is_refused(command, vein, refused, signals):
    for name, frames in zip(("a.tif", "b.tif"), signals, strict=True):
        Image.fromarray(frames[0]).save(name)
    assert vein(pa="a.tif; b.tif").so2 == pytest.approx(0.6, abs=0.02)
    Image.open("bmode.png").convert("RGB").save("b.tif")
    assert "b.tif is a picture made for display" in refused(command(pa="a.tif b.tif"))


def test_images_on_different_grids_are_aligned_by_coordinates(vein, signals):
    np.save("deep.npy", signals[:, :, 30:])
    moved = {"pa": "deep.npy", "pa_axes": "wavelength,frame,depth,lateral", "pa_top_mm": 3}
    reading = vein(**moved, skin_line="", us="bmode.png", us_pixel_mm="0.05 0.2")
    assert reading.depth_under_skin_mm == pytest.approx(4, abs=0.3)
    assert reading.so2 == pytest.approx(0.6, abs=0.02)


def test_images_in_decibels_or_scaled_one_by_one_are_refused_and_saturated_ones_questioned(
    command, analysed, refused, signals
):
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
def test_a_wavelength_that_is_a_copy_turned_or_overflows_is_refused(
    command, refused, signals, second, message
):
    np.save("850.npy", second(signals))
    assert message in refused(command())


def test_unequal_frame_counts_use_the_common_ones_and_say_so(analysed, signals):
    np.save("short.npy", signals[1, :3])
    result = analysed(pa="690.npy; short.npy", block_frames=1)
    assert len(result.readings[0].frames["FC"]) == 3
    assert any("4 and 3 frames" in note for note in result.notes)


def test_nan_in_a_late_frame_names_its_file(command, refused, signals):
    np.save("850.npy", np.where(np.arange(4)[:, None, None] == 3, np.nan, signals[1]))
    assert "850.npy holds NaN" in refused(command(output="out"))


def test_raw_files_are_asked_for_their_pitch_and_checked_for_length(command, refused):
    for name in ("1.raw", "2.raw"):
        append_raw(Path(name), np.zeros((2, 128, 1024)))
    raw = command(pa="1.raw 2.raw", pa_axes="", pa_pixel_mm="")
    assert "Give --pitch-mm: 1.raw does not state it. It is 0.315" in refused(raw)
    Path("2.raw").write_bytes(bytes(300_000))
    assert "2.raw has 300,000 bytes" in refused(f"{raw} --pitch-mm 0.315")
