import h5py
import numpy as np
import pytest
from scipy.io import savemat

from genmc.io import stack
from genmc.io.channels import append_raw, holds_channels, read_channels

FRAMES = np.random.default_rng(0).integers(-2000, 2000, (3, 128, 1024), np.int16)


def save_ipasc(path, lateral_m, depth_m=None, **meta_data):
    samples = np.arange(len(lateral_m) * 5 * 2 * 3, dtype=np.float32).reshape(-1, 5, 2, 3)
    with h5py.File(path, "w") as file:
        file["binary_time_series_data"] = samples
        for name, value in meta_data.items():
            file[f"meta_data/{name}"] = value
        for element, x in enumerate(lateral_m):
            z = 0 if depth_m is None else depth_m[element]
            file[f"meta_data_device/detectors/{element}/detector_position"] = [x, 0, z]
    return samples


def test_raw_is_little_endian_with_its_channels_reversed(tmp_path):
    path = tmp_path / "wrist_OBP_PA_Wave1_64.raw"
    path.write_bytes(FRAMES[:, ::-1].astype("<i2").tobytes())
    channels = read_channels(path)
    np.testing.assert_array_equal(channels.frames[1:9], FRAMES[1:])
    assert channels.stated == {"sampling_mhz": 40, "time_zero_samples": 25, "blank_samples": 200}
    append_raw(tmp_path / "ours.raw", FRAMES[:2])
    append_raw(tmp_path / "ours.raw", FRAMES[2:])
    assert (tmp_path / "ours.raw").read_bytes() == path.read_bytes()


def test_truncated_raw_is_refused_with_the_sizes(tmp_path):
    (tmp_path / "a.raw").write_bytes(FRAMES.tobytes()[:-144])
    with pytest.raises(
        ValueError, match="786,288 bytes: 2 AcousticX frames of 262,144 bytes and 262,000 more"
    ):
        read_channels(tmp_path / "a.raw")


def test_ultrasound_given_as_photoacoustic_is_refused(tmp_path):
    append_raw(tmp_path / "wrist_OBP_B_64.raw", FRAMES)
    assert read_channels(tmp_path / "wrist_OBP_B_64.raw", ultrasound=True).stated == {"sampling_mhz": 20}
    with pytest.raises(ValueError, match="ultrasound file"):
        read_channels(tmp_path / "wrist_OBP_B_64.raw")


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_the_matlab_export_states_its_geometry(tmp_path, save_matlab_v73, version):
    save = savemat if version == "5" else save_matlab_v73
    save(tmp_path / "a.mat", {"Sinogram": FRAMES.T, "Fs": 4e7, "Pitch": 0.000315})
    channels = read_channels(tmp_path / "a.mat")
    np.testing.assert_array_equal(channels.frames[2:], FRAMES[2:])
    assert (channels.stated["sampling_mhz"], channels.stated["pitch_mm"]) == (40, 0.315)


@pytest.mark.parametrize(
    "wavelengths",
    [{"acquisition_wavelengths": [8.5e-7, 6.9e-7]}, {"acquisition_optical_wavelengths": [850, 690]}],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_ipasc_gives_wavelengths_energies_and_channels_from_left_to_right(tmp_path, wavelengths, direction):
    path, energies = tmp_path / "a.hdf5", [[1, 2, 3], [4, 5, 6]]
    lateral_m = direction * 3e-4 * np.arange(12)
    samples = save_ipasc(path, lateral_m, ad_sampling_rate=4e7, pulse_energy=energies, **wavelengths)
    stated = (channels := read_channels(path)).stated
    assert holds_channels(path, None, None)
    assert (stated["wavelengths_nm"], stated["sampling_mhz"], stated["pitch_mm"]) == ([850, 690], 40, 0.3)
    assert stated["energies"].tolist() == energies
    np.testing.assert_array_equal(channels.frames.by_wavelength()[1][2:3][0], samples[::direction, :, 1, 2])


def test_interleaved_frames_are_the_same_in_blocks_that_straddle_what_was_read_ahead(tmp_path, monkeypatch):
    samples = np.arange(4 * 5 * 11).reshape(4, 5, 11)
    np.save(tmp_path / "a.npy", samples)
    monkeypatch.setattr(stack, "_READ_AHEAD_VALUES", 4 * 5 * 4)
    frames = read_channels(tmp_path / "a.npy", "channel,time,frame").frames.only(1, 10)
    for start, stop in [(0, 2), (2, 4), (3, 6), (0, 9), (7, 12), (9, 12)]:
        np.testing.assert_array_equal(frames[start:stop], samples.transpose(2, 0, 1)[1:10][start:stop])


def test_ipasc_placeholders_are_asked_for(tmp_path):
    save_ipasc(tmp_path / "a.hdf5", [0, 3e-4], ad_sampling_rate=1.2234, acquisition_wavelengths=[2, 2])
    channels = read_channels(tmp_path / "a.hdf5")
    with pytest.raises(ValueError, match=r"Give `sampling_mhz`.*states 1\.2234, which is implausible"):
        channels.require("sampling_mhz")
    assert "wavelengths_nm" not in channels.stated
    assert "energies" not in channels.stated


def test_a_curved_array_is_refused(tmp_path):
    angles = np.linspace(-1, 1, 8)
    save_ipasc(tmp_path / "a.hdf5", 0.04 * np.sin(angles), 0.04 * np.cos(angles))
    with pytest.raises(ValueError, match="only a linear array"):
        read_channels(tmp_path / "a.hdf5")


def test_a_plain_array_is_asked_whether_it_is_channels_or_images(tmp_path):
    np.save(tmp_path / "a.npy", FRAMES)
    with pytest.raises(ValueError, match=r"Give `axes`.*channel and time, images have depth and lateral"):
        holds_channels(tmp_path / "a.npy", None, None)
    assert holds_channels(tmp_path / "a.npy", "frame,channel,time", None)
    assert not holds_channels(tmp_path / "a.npy", "frame,depth,lateral", None)
