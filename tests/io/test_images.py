import json

import h5py
import numpy as np
import pydicom
import pytest
import SimpleITK
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

from genmc.io import arrays
from genmc.io.arrays import write_arrays
from genmc.io.images import read_images
from genmc.io.masks import read_mask

SQUARE = np.triu(np.arange(36, dtype=np.uint8).reshape(6, 6) % 5)
ROWS_ARE_DEPTH = {"axes": "depth,lateral", "pixel_mm": 0.1}


def save_volume(path, values, spacing_mm, header=()):
    volume = SimpleITK.GetImageFromArray(values.T)
    volume.SetSpacing(spacing_mm)
    for key, value in dict(header).items():
        volume.SetMetaData(key, value)
    SimpleITK.WriteImage(volume, str(path), useCompression=path.suffix != ".nii")
    return path


def save_dicom(path, values, regions):
    """Write a DICOM. A region is (top, last row, left, last column, cm per pixel, face offset)."""
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.UltrasoundImageStorage
    dataset.set_pixel_data(values, "MONOCHROME2", 8)
    dataset.SequenceOfUltrasoundRegions = [pydicom.Dataset() for _ in regions]
    for item, region in zip(dataset.SequenceOfUltrasoundRegions, regions, strict=True):
        item.RegionLocationMinY0, item.RegionLocationMaxY1 = region[:2]
        item.RegionLocationMinX0, item.RegionLocationMaxX1 = region[2:4]
        item.PhysicalDeltaX = item.PhysicalDeltaY = region[4]
        item.ReferencePixelY0, item.RegionSpatialFormat = region[5], 1
        item.PhysicalUnitsXDirection = item.PhysicalUnitsYDirection = 3
    dataset.save_as(path, enforce_file_format=True)
    return path


def test_an_asymmetric_square_is_the_same_in_every_format(tmp_path, save_matlab_v73):
    folder = tmp_path / "Zoë's scans = new"
    write_arrays(folder / "v5.mat", {"labels": SQUARE.astype(float), "gain": 2.0})
    write_arrays(folder / "a.npz", {"labels": SQUARE})
    savemat(folder / "struct.mat", {"scan": {"labels": SQUARE, "name": "wrist"}})
    save_matlab_v73(folder / "v73.mat", {"labels": SQUARE, "gain": 2.0})
    np.save(folder / "a.npy", np.asfortranarray(SQUARE))
    with h5py.File(folder / "a.h5", "w") as file:
        file["scan/labels"] = SQUARE
    for name in ("a.nrrd", "a.mha", "a.nii.gz"):
        save_volume(folder / name, SQUARE, (1, 1))
    for name in ("a.PNG", "a.tif"):
        Image.fromarray(SQUARE).save(folder / name)
    save_dicom(folder / "IM0001", SQUARE, [])
    assert len(list(folder.iterdir())) == 12
    for path in folder.iterdir():
        np.testing.assert_array_equal(read_mask(path, **ROWS_ARE_DEPTH).labels, SQUARE, err_msg=path.name)


@settings(max_examples=24, derandomize=True, deadline=None)
@given(order=st.permutations(range(4)), flip=st.booleans(), start=st.integers(0, 4))
def test_frames_come_back_from_any_order_of_axes(tmp_path_factory, order, flip, start):
    frames = np.arange(2 * 5 * 3 * 4).reshape(2, 5, 3, 4)
    names = ["wavelength", "frame", "-depth" if flip else "depth", "lateral"]
    path = tmp_path_factory.mktemp("axes") / "frames.npy"
    np.save(path, (frames[:, :, ::-1] if flip else frames).transpose(order))
    stacks = read_images(
        path, axes=",".join(names[axis] for axis in order), pixel_mm=0.1
    ).frames.by_wavelength()
    np.testing.assert_array_equal(
        [stack[start : start + 2] for stack in stacks], frames[:, start : start + 2]
    )


def test_a_volume_is_asked_for_its_axes_then_its_pitch_then_its_slice(tmp_path):
    path = save_volume(tmp_path / "a.nrrd", np.stack([SQUARE.T * 0, SQUARE.T], axis=-1), (1, 1, 1))
    layout = {}
    for message, answer in [
        (r"Give `axes`.*\(6, 6, 2\)", {"axes": "lateral,depth,frame"}),
        ("1 x 1 mm, which is a placeholder", {"pixel_mm": 0.07}),
        ("Give `frame`, from 0 to 1", {"frame": 1}),
    ]:
        with pytest.raises(ValueError, match=message):
            read_mask(path, **layout)
        layout |= answer
    np.testing.assert_array_equal(read_mask(path, **layout).labels, SQUARE)


def test_each_pitch_follows_its_axis_and_a_mask_gets_square_pixels(tmp_path):
    path = save_volume(tmp_path / "a.mha", SQUARE.T, (0.1, 0.05))
    assert read_images(path, axes="lateral,depth").pixel_mm == (0.05, 0.1)
    mask = read_mask(path, axes="lateral,depth", top_mm=0.1)
    assert mask.pixel_mm == 0.05
    np.testing.assert_array_equal(mask.labels, np.repeat(SQUARE, 2, axis=1)[[0, 0, 0, 1, 2, 3, 4, 5]])


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_roles_go_by_colour(tmp_path, mode):
    picture = Image.fromarray(np.array([[0, 1], [2, 2]], np.uint8))
    picture.putpalette([0, 0, 0, 0, 128, 0, 128, 0, 0])
    picture.convert(mode).save(tmp_path / "a.png")
    mask = read_mask(tmp_path / "a.png", pixel_mm=0.1)
    roles = mask.assign({"#000000": "gel", "#008000": "vein", "#800000": "fat"})
    assert [[roles[label] for label in row] for row in mask.labels.tolist()] == [
        ["gel", "vein"],
        ["fat", "fat"],
    ]
    with pytest.raises(ValueError, match=r"#800000.*2 pixels"):
        mask.assign({0: "gel", "#008000": "vein"})


def test_roles_go_by_the_names_in_a_header(tmp_path):
    groups = json.dumps([{"labels": [{"name": "Coupling Medium", "value": 1}]}])
    header = {"org.mitk.multilabel.segmentation.labelgroups": groups}
    path = save_volume(tmp_path / "a.nrrd", np.eye(2, dtype=np.uint8), (0.1, 0.1), header)
    assert read_mask(path, axes="depth,lateral").assign({"coupling medium": "gel", 0: "fat"}) == {
        0: "fat",
        1: "gel",
    }


def test_dicom_is_cut_to_its_region_and_starts_at_the_face(tmp_path):
    screen = np.arange(120, dtype=np.uint8).reshape(10, 12)
    colour_box = (5, 6, 3, 4, 0.02, -2)
    images = read_images(save_dicom(tmp_path / "a.dcm", screen, [(1, 8, 2, 9, 0.02, 2), colour_box]))
    np.testing.assert_array_equal(images.frames[:][0], screen[3:9, 2:10])
    assert (images.pixel_mm, images.top_mm) == ((0.2, 0.2), 0)
    assert read_images(save_dicom(tmp_path / "zoom.dcm", screen, [(0, 9, 0, 11, 0.02, -10)])).top_mm == 2


def test_dicom_with_doubtful_regions_asks(tmp_path):
    screen = np.zeros((10, 12), np.uint8)
    two = save_dicom(tmp_path / "two.dcm", screen, [(0, 9, 0, 5, 0.02, 0), (0, 9, 6, 11, 0.01, 0)])
    with pytest.raises(ValueError, match="Give `crop`: 0 10 0 6 or 0 10 6 12"):
        read_images(two)
    assert read_images(two, crop=(0, 10, 6, 12)).pixel_mm == (0.1, 0.1)
    with pytest.raises(ValueError, match="stale"):
        read_images(save_dicom(tmp_path / "resized.dcm", screen, [(0, 19, 0, 23, 0.02, 0)]))
    with pytest.raises(ValueError, match="does not state its pixel pitch"):
        read_images(save_dicom(tmp_path / "bare.dcm", screen, []))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.zeros((0, 4)), "no array|empty"),
        (np.zeros(9), "no array"),
        (np.zeros((3, 3, 3)), "do not describe"),
        (np.full((3, 3), np.nan), "NaN"),
        (np.full((3, 3), np.inf), "infinite"),
        (np.full((3, 3), 0.5), "not a mask"),
        (np.arange(400).reshape(20, 20), "not a mask"),
        (np.full((3, 3), 1j), "complex"),
        (np.full((3, 3), "a"), "real numbers"),
        (np.zeros((5000, 2), np.uint8), "past the limit of 4096"),
    ],
)
def test_arrays_that_are_no_mask_are_refused(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(ValueError, match=message):
        read_mask(tmp_path / "a.npy", **ROWS_ARE_DEPTH)


@pytest.mark.parametrize("keep", [0, 0.6])
@pytest.mark.parametrize(
    "name", ["a.npy", "a.npz", "a.mat", "a.png", "a.mha", "a.nrrd", "a.nii", "a.nii.gz", "a.dcm"]
)
def test_empty_and_truncated_files_are_named(tmp_path, name, keep):
    path, labels = tmp_path / name, np.random.default_rng(0).integers(0, 9, (64, 64), np.uint8)
    if name == "a.npy":
        np.save(path, labels)
    elif name == "a.png":
        Image.fromarray(labels).save(path)
    elif name == "a.dcm":
        save_dicom(path, labels, [])
    elif name in ("a.npz", "a.mat"):
        write_arrays(path, {"labels": labels})
    else:
        save_volume(path, labels, (1, 1))
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"{name} could not be read"):
        read_mask(path, **ROWS_ARE_DEPTH)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_pickled_code_never_runs(tmp_path, name, save):
    save(tmp_path / name, np.full((2, 2), Touch(tmp_path / "ran")))
    with pytest.raises(ValueError, match="could not be read"):
        read_mask(tmp_path / name, **ROWS_ARE_DEPTH)
    assert not (tmp_path / "ran").exists()


def test_a_compressed_array_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "a.npz", SQUARE)
    monkeypatch.setattr(arrays, "MAX_LOADED_VALUES", 35)
    monkeypatch.setattr(np, "load", None)
    with pytest.raises(ValueError, match="past the limit"):
        read_mask(tmp_path / "a.npz", **ROWS_ARE_DEPTH)


def test_several_arrays_ask_for_a_key(tmp_path):
    write_arrays(tmp_path / "a.mat", {"first": SQUARE, "second": SQUARE.T})
    with pytest.raises(ValueError, match=r"Give `key`.*first \(6, 6\), second"):
        read_mask(tmp_path / "a.mat", **ROWS_ARE_DEPTH)
    np.testing.assert_array_equal(
        read_mask(tmp_path / "a.mat", key="second", **ROWS_ARE_DEPTH).labels, SQUARE.T
    )


def test_transparent_pixels_are_label_0_whatever_their_colour(tmp_path):
    layer = np.array([[255, 255, 255, 0], [9, 9, 9, 255]], np.uint8)[SQUARE.clip(0, 1)]
    Image.fromarray(layer).save(tmp_path / "layer.png")
    np.testing.assert_array_equal(read_mask(tmp_path / "layer.png", pixel_mm=0.1).labels, 9 * (SQUARE > 0))
