"""From recordings of any kind to block-averaged images on one grid."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from genmc.io.stack import MAX_FRAMES
from genmc.optics.checks import check_count, check_number
from genmc.oximetry.reconstruction import PIXEL_MM, Acoustics, Mode, cached_reconstructor, recorded_field_mm
from genmc.oximetry.scan import ChannelData, Images, Recording, Scan

DYNAMIC_RANGE_DB = 50.0
MIN_FIELD_MM = 4.0
_READ_VALUES = 2**23
_WHITE_QUANTILE = 0.999  # Of a B-mode, so that a few bright specks do not dim the rest.
_NOISE_SQUARE_PIXELS = 8


@dataclass(frozen=True)
class Processing:
    """How a scan becomes images.

    Attributes:
        acoustics: For the reconstruction of channel data.
        block_frames: Consecutive photoacoustic frames that are averaged into one. The default is the paper's.
        correct_motion: Move every frame back to the pose of the first.
        field_mm: The (depth, lateral) extent that is analysed, or less where the scan covers less.
        min_snr_db: Vessels and pixels below this signal-to-noise ratio are not reported.
    """

    acoustics: Acoustics = field(default_factory=Acoustics)
    block_frames: int = 12
    correct_motion: bool = True
    field_mm: tuple[float, float] = (32.0, 35.2)
    min_snr_db: float = 6.0

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "block_frames", check_count("block_frames", self.block_frames, 1, MAX_FRAMES)
        )
        check_number("min_snr_db", self.min_snr_db, -20, 100)
        if np.shape(self.field_mm) != (2,):
            raise ValueError("field_mm must be two sides, (depth, lateral).")
        for side_mm in self.field_mm:
            check_number("field_mm", side_mm, MIN_FIELD_MM, 100)

    def shape(self, scan: Scan) -> tuple[int, int]:
        """Return the (depth, lateral) pixels in which a scan is analysed."""
        sides_mm = [self.field_mm]
        for recording in scan.photoacoustic:
            if isinstance(recording, ChannelData):
                sides_mm.append(recorded_field_mm(recording.geometry, "photoacoustic", self.acoustics))
            else:
                depth_mm, width_mm = np.multiply(recording.frames.shape[1:], recording.pixel_mm)
                sides_mm.append(
                    (recording.origin_mm[0] + depth_mm, 2 * abs(recording.origin_mm[1]) + width_mm)
                )
        depth_mm, width_mm = np.min(sides_mm, axis=0)
        if min(depth_mm, width_mm) < MIN_FIELD_MM:
            raise ValueError(
                f"The photoacoustic frames cover only {depth_mm:.3g} x {width_mm:.3g} mm, under "
                f"{MIN_FIELD_MM:g} mm a side. Check their pitch, sampling rate and axes."
            )
        return int(depth_mm / PIXEL_MM + 1e-6), int(width_mm / PIXEL_MM + 1e-6)

    def under_standoff(self, standoff_mm: float) -> "Processing":
        """Return these settings with the stand-off's thickness filled in, unless it was given."""
        if self.acoustics.standoff_mm is not None:
            return self
        # Rounding moves depths by 0.01 mm at most, and lets a live stream keep its reconstructors.
        return replace(self, acoustics=replace(self.acoustics, standoff_mm=round(2 * standoff_mm) / 2))


class Imager:
    """Makes images of one recording on the pipeline's grid.

    A photoacoustic image is power, the square of the envelope, since noise adds to that. An ultrasound
    image is a B-mode from 0 to 1.
    """

    def __init__(
        self, recording: Recording, mode: Mode, shape: tuple[int, int], acoustics: Acoustics
    ) -> None:
        self._recording, self._mode, self._shape, self._acoustics = recording, mode, shape, acoustics
        self._white: float | None = None

    def __call__(self, frames: range) -> NDArray[np.float32]:
        """Return the (depth, lateral) image of the mean of these frames."""
        recording = self._recording
        mean = average(recording, frames)
        if isinstance(recording, ChannelData):
            reconstruct = cached_reconstructor(recording.geometry, self._mode, self._shape, self._acoustics)
            image = np.abs(reconstruct(mean)) ** 2
        elif self._mode == "photoacoustic":
            image = onto_grid(np.abs(mean) ** 2, recording, self._shape)
        else:
            image = onto_grid(mean.real - mean.real.min(), recording, self._shape)
        if self._mode == "photoacoustic":
            return image
        # One scale for all frames, or a change of gain would look like motion.
        self._white = self._white or float(np.quantile(image[::2, ::2], _WHITE_QUANTILE)) or None
        image = image / (self._white or 1.0)
        if isinstance(recording, ChannelData):
            image = 1 + 10 / DYNAMIC_RANGE_DB * np.log10(image + 1e-12)
        return image.clip(0, 1)


def average(recording: Recording, frames: range) -> NDArray[np.inexact]:
    """Return the mean of consecutive frames, reading a bounded number at a time."""
    stack = recording.frames
    step = max(1, _READ_VALUES // (stack.shape[1] * stack.shape[2]))
    parts = (np.asarray(stack[start : min(start + step, frames.stop)]) for start in frames[::step])
    total = sum(
        part.sum(axis=0, dtype=np.complex64 if part.dtype.kind == "c" else np.float32) for part in parts
    )
    if not np.isfinite(total).all():
        raise ValueError(
            f"Frames {frames.start + 1} to {frames.stop} hold NaN or infinite values. Replace those with 0."
        )
    return np.asarray(total) / np.float32(len(frames))


def onto_grid(
    image: NDArray, images: Images, shape: tuple[int, int], resampling: int = Image.Resampling.BILINEAR
) -> NDArray[np.float32]:
    """Return one frame of `images` on the pipeline's grid, by its coordinates, with 0 beyond its edges."""
    covered, source_box = _overlap(images, shape)
    placed = np.zeros(shape, np.float32)
    picture = Image.fromarray(np.ascontiguousarray(image, dtype=np.float32))
    placed[covered] = np.asarray(picture.resize(placed[covered].shape[::-1], resampling, source_box))
    return placed


def noise_power(power: NDArray[np.float32], recording: Recording) -> float:
    """Return the mean power of an image's background: the median over 0.8 mm squares of its deeper half."""
    if isinstance(recording, Images):
        power = power[_overlap(recording, (power.shape[0], power.shape[1]))[0]]
    deeper_half = Image.fromarray(power[len(power) // 2 :])
    return float(np.median(np.asarray(deeper_half.reduce(_NOISE_SQUARE_PIXELS))))


def _overlap(
    images: Images, shape: tuple[int, int]
) -> tuple[tuple[slice, slice], tuple[float, float, float, float]]:
    """Return the grid's pixels that the images cover, and their left, top, right and bottom in the images."""
    pitch_mm, size = np.array(images.pixel_mm), np.array(images.frames.shape[1:])
    corner_mm = np.array(images.origin_mm) + np.array([0, shape[1] * PIXEL_MM - size[1] * pitch_mm[1]]) / 2
    first = np.maximum(np.ceil(corner_mm / PIXEL_MM - 1e-6), 0).astype(int)
    last = np.minimum(np.floor((corner_mm + size * pitch_mm) / PIXEL_MM + 1e-6), shape).astype(int)
    if np.any(last <= first):
        raise ValueError(
            f"An image that starts {images.origin_mm[0]:g} mm deep and is centred {images.origin_mm[1]:g} mm "
            "from the probe lies outside the analysed field, which is "
            f"{shape[0] * PIXEL_MM:g} mm deep and {shape[1] * PIXEL_MM:g} mm wide. Check its coordinates."
        )
    edges = (np.stack([first, last]) * PIXEL_MM - corner_mm) / pitch_mm
    (top, left), (bottom, right) = edges.clip(0, size).tolist()
    return (slice(first[0], last[0]), slice(first[1], last[1])), (left, top, right, bottom)
