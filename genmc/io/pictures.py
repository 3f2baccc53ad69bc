"""Picture and volume formats: their pixels, and what their headers state about them."""

import gzip
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genmc.io.arrays import ARRAY_SUFFIXES, StoredArray, choose_array, open_arrays, parsing

_VOLUME_SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd", ".nii", ".nii.gz")
_PHOTO_SUFFIXES = (".png", ".tif", ".tiff")
PICTURE_SUFFIXES = (*_VOLUME_SUFFIXES, *_PHOTO_SUFFIXES, ".dcm", *ARRAY_SUFFIXES)

COLOUR_FLAG = 1 << 24
"""Set in the label of a colour, beside its 0xRRGGBB, so that no colour shares a label with a grey."""

_DICOM_2D_IMAGE, _DICOM_CM = 1, 3

Box = tuple[int, int, int, int]
"""(top, bottom, left, right) in pixels; bottom and right are the first ones left out."""


@dataclass(frozen=True)
class Region:
    """A part of an ultrasound screen that shows tissue, with its (depth, lateral) pitch."""

    box: Box
    pixel_mm: tuple[float, float]
    face_row: int


@dataclass(frozen=True)
class Picture:
    """What a file states.

    Attributes:
        axes: The names of the stored axes, where the format fixes them.
        spacing_mm: The pitch along each stored axis, where the header has one.
        regions: The calibrated parts of an ultrasound DICOM.
        names: The names that a segmentation program gave to labels, or their colours in a palette.
        for_display: The values are colours or screen brightness, and no measurement.
    """

    stored: StoredArray
    axes: str | None = None
    spacing_mm: tuple[float, ...] | None = None
    regions: tuple[Region, ...] = ()
    names: Mapping[int, str] = field(default_factory=dict)
    for_display: bool = False


def open_picture(path: Path, key: str | None, as_labels: bool) -> Picture:
    """Open any format of `PICTURE_SUFFIXES`. Colours become labels if `as_labels`, or else brightness."""
    name = path.name.lower()
    if name.endswith(ARRAY_SUFFIXES):
        return Picture(choose_array(path, open_arrays(path), key))
    with parsing(path):
        if name.endswith(_VOLUME_SUFFIXES):
            return _open_volume(path, as_labels)
        if name.endswith(_PHOTO_SUFFIXES):
            return _open_photo(path, as_labels)
        from pydicom.misc import is_dicom

        if name.endswith(".dcm") or is_dicom(path):  # Scanners often leave the suffix out.
            return _open_dicom(path, as_labels)
    raise ValueError(f"{path} is not a known image format. Save it as one of {', '.join(PICTURE_SUFFIXES)}.")


def _colour_labels(rgb: NDArray[Any]) -> NDArray[np.int32]:
    """Return the label of each RGB or RGBA colour: its level if it is grey, or else its flagged 0xRRGGBB.

    Transparent pixels are 0, whatever colour the drawing program left in them.
    """
    visible = np.all(rgb[..., 3:] != 0, axis=-1, keepdims=True)
    red, green, blue = np.moveaxis(rgb[..., :3].astype(np.int32) * visible, -1, 0)
    return np.where((red == green) & (green == blue), red, COLOUR_FLAG | red << 16 | green << 8 | blue)


def _from_colour(rgb: NDArray[Any], as_labels: bool) -> NDArray[Any]:
    return _colour_labels(rgb) if as_labels else rgb[..., :3].mean(axis=-1, dtype=np.float32)


def _open_volume(path: Path, as_labels: bool) -> Picture:
    import SimpleITK

    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()

    header = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    parts = reader.GetNumberOfComponents()

    def load() -> NDArray[Any]:
        values = SimpleITK.GetArrayFromImage(reader.Execute())
        if "vox_offset" in header:
            _check_nifti_size(
                path, float(header["vox_offset"]) + values.size * int(header["bitpix"]) / 8 / parts
            )
        # ITK gives NumPy the header's axes in reverse.
        return (_from_colour(values, as_labels) if parts in (3, 4) else values).T

    stored = StoredArray.loaded_whole(path, reader.GetSize(), load)
    return Picture(stored, spacing_mm=reader.GetSpacing(), names=_label_names(header), for_display=parts > 1)


def _check_nifti_size(path: Path, expected_bytes: float) -> None:
    """ITK fills the missing part of a truncated NIfTI file with zeros, and says nothing."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        if file.seek(0, os.SEEK_END) < expected_bytes:
            raise EOFError("it ends early")


def _label_names(header: Mapping[str, str]) -> dict[int, str]:
    """Return the label names that MITK or 3D Slicer wrote into a header."""
    groups = json.loads(header.get("org.mitk.multilabel.segmentation.labelgroups", "[]"))
    names = {label["value"]: label["name"] for group in groups for label in group["labels"]}
    for key, value in header.items():
        if segment := re.fullmatch(r"(Segment\d+)_LabelValue", key):
            names[int(value)] = header.get(f"{segment[1]}_Name", "")
    return names


def _open_photo(path: Path, as_labels: bool) -> Picture:
    from PIL import Image, ImageSequence

    def one_frame(frame: Image.Image) -> NDArray[Any]:
        # In a mask, the indices into a palette are the labels.
        if len(frame.getbands()) > 1 or (frame.mode == "P" and not as_labels):
            return _from_colour(np.asarray(frame.convert("RGBA")), as_labels)
        return np.asarray(frame)

    def load() -> NDArray[Any]:
        with Image.open(path) as image:
            return np.stack([one_frame(frame) for frame in ImageSequence.Iterator(image)])

    with Image.open(path) as image:
        shape = (getattr(image, "n_frames", 1), image.height, image.width)
        palette = bytes(image.getpalette() or ())
        for_display = image.format != "TIFF" or len(image.getbands()) > 1 or image.mode == "P"
    colours = {label: f"#{palette[3 * label : 3 * label + 3].hex()}" for label in range(len(palette) // 3)}
    # Dots per inch describe a printout, so they are no pitch.
    stored = StoredArray.loaded_whole(path, shape, load)
    return Picture(stored, "frame,depth,lateral", names=colours, for_display=for_display)


def _open_dicom(path: Path, as_labels: bool) -> Picture:
    import pydicom
    from pydicom.pixels import apply_color_lut, pixel_array

    header = pydicom.dcmread(path, stop_before_pixels=True)

    def load() -> NDArray[Any]:
        values = pixel_array(path)
        if header.PhotometricInterpretation == "PALETTE COLOR" and not as_labels:
            return _from_colour(apply_color_lut(values, header), as_labels)
        if header.PhotometricInterpretation == "MONOCHROME1" and not as_labels:
            return values.max() - values
        return _from_colour(values, as_labels) if header.SamplesPerPixel == 3 else values

    regions = tuple(
        Region(
            box=(
                region.RegionLocationMinY0,
                region.RegionLocationMaxY1 + 1,
                region.RegionLocationMinX0,
                region.RegionLocationMaxX1 + 1,
            ),
            pixel_mm=(10 * region.PhysicalDeltaY, 10 * region.PhysicalDeltaX),
            face_row=region.RegionLocationMinY0 + region.get("ReferencePixelY0", 0),
        )
        for region in header.get("SequenceOfUltrasoundRegions", [])
        if region.RegionSpatialFormat == _DICOM_2D_IMAGE
        and region.PhysicalUnitsXDirection == region.PhysicalUnitsYDirection == _DICOM_CM
    )
    shape = (int(header.get("NumberOfFrames") or 1), header.Rows, header.Columns)
    spacing_mm = (1.0, *map(float, header.PixelSpacing)) if header.get("PixelSpacing") else None
    stored = StoredArray.loaded_whole(path, shape, load)
    return Picture(stored, "frame,depth,lateral", spacing_mm, regions, for_display=True)
