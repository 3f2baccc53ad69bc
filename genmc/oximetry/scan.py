"""What a scanner records, as arrays with their geometry."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from genmc.io.stack import MAX_LENGTHS
from genmc.optics.checks import check_count, check_number


class Frames(Protocol):
    """A 3D stack that is read a few frames at a time: an array, an HDF5 dataset or a reader of a file."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, frames: slice, /) -> NDArray: ...


def _check_stack(frames: Frames, *plane: str) -> None:
    shape, axes = getattr(frames, "shape", ()), ", ".join(plane)
    limits = tuple(MAX_LENGTHS[axis] for axis in ("frame", *plane))
    if len(shape) != 3 or 0 in shape:
        raise ValueError(f"Frames must be a 3D (frame, {axes}) array with values, not shape {shape}.")
    if any(size > limit for size, limit in zip(shape, limits, strict=True)):
        raise ValueError(
            f"Frames of shape {shape} exceed the limit of {limits} for (frame, {axes}). "
            "Check the order of the axes."
        )


class Geometry(NamedTuple):
    """All of `ChannelData` but its values."""

    elements: int
    samples: int
    pitch_mm: float
    sampling_mhz: float
    time_zero_samples: float
    blank_samples: int


@dataclass(frozen=True, eq=False)
class ChannelData:
    """What a linear array recorded after each light pulse, or after each unsteered plane wave.

    Attributes:
        frames: (frame, element, sample), with elements from the image's left to its right.
        pitch_mm: Distance between elements.
        sampling_mhz: Sampling rate.
        time_zero_samples: Position of the pulse in the record. Negative if recording starts after it.
        blank_samples: This many samples at the start hold interference, and are ignored.
    """

    frames: Frames
    pitch_mm: float
    sampling_mhz: float
    time_zero_samples: float = 0.0
    blank_samples: int = 0

    def __post_init__(self) -> None:
        _check_stack(self.frames, "channel", "time")
        _, elements, samples = self.frames.shape
        if elements < 16 or samples < 64:
            raise ValueError(
                f"{elements} elements of {samples} samples are too few for an image: 16 of 64 are needed. "
                "The axes must be (frame, element, sample)."
            )
        check_number("pitch_mm", self.pitch_mm, 0.02, 2.0, "Give the element pitch in mm.")
        check_number("sampling_mhz", self.sampling_mhz, 2.0, 500.0, "Give the sampling rate in MHz.")
        check_number("time_zero_samples", self.time_zero_samples, -samples, samples - 32)
        check_count("blank_samples", self.blank_samples, 0, samples - 32)

    @property
    def geometry(self) -> Geometry:
        """Its sizes and settings."""
        _, elements, samples = self.frames.shape
        return Geometry(
            elements,
            samples,
            self.pitch_mm,
            self.sampling_mhz,
            self.time_zero_samples,
            int(self.blank_samples),
        )


@dataclass(frozen=True, eq=False)
class Images:
    """Reconstructed frames, or a single image as one frame.

    Attributes:
        frames: (frame, depth, lateral). Photoacoustic values must be linear in pressure. Ultrasound is a
            B-mode as displayed: log-compressed, with the gel dark.
        pixel_mm: (depth, lateral) pitch.
        origin_mm: Depth of the top edge below the transducer face, and lateral position of the image's
            centre from the probe's.
    """

    frames: Frames
    pixel_mm: tuple[float, float]
    origin_mm: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        _check_stack(self.frames, "depth", "lateral")
        if np.shape(self.pixel_mm) != (2,) or np.shape(self.origin_mm) != (2,):
            raise ValueError("pixel_mm and origin_mm must each be two numbers, (depth, lateral).")
        for pitch_mm, offset_mm in zip(self.pixel_mm, self.origin_mm, strict=True):
            check_number("pixel_mm", pitch_mm, 0.002, 1.0, "Give the pitch in mm.")
            check_number("origin_mm", offset_mm, -100.0, 100.0)


Recording = ChannelData | Images


@dataclass(frozen=True, eq=False)
class Scan:
    """One acquisition. All its recordings span the same stretch of time.

    Attributes:
        wavelengths_nm: Two or more, in any order.
        photoacoustic: One recording for each wavelength.
        energies: Pulse energy in any one unit: (wavelength,), or (wavelength, frame) for each pulse.
        ultrasound: Any number of frames, or None where the skin is given as a line or a mask.
    """

    wavelengths_nm: Sequence[float]
    photoacoustic: Sequence[Recording]
    energies: Sequence[float] | NDArray[np.floating]
    ultrasound: Recording | None = None

    def __post_init__(self) -> None:
        count = len(check_wavelengths(self.wavelengths_nm))
        if len(self.photoacoustic) != count:
            raise ValueError(
                f"There are {count} wavelengths but {len(self.photoacoustic)} photoacoustic recordings."
            )
        if not all(isinstance(recording, Recording) for recording in self.photoacoustic):
            raise ValueError("Wrap each photoacoustic recording in ChannelData or Images.")
        if not isinstance(self.ultrasound, Recording | None):
            raise ValueError("Wrap the ultrasound recording in ChannelData or Images.")
        energies = check_energies(self.energies, count)
        if energies.ndim == 2 and energies.shape[1] < self.frame_count:
            raise ValueError(f"There are {self.frame_count} frames but energies for {energies.shape[1]}.")

    @property
    def frame_count(self) -> int:
        """Photoacoustic frames that every wavelength has."""
        return min(recording.frames.shape[0] for recording in self.photoacoustic)


def check_wavelengths(wavelengths_nm: Sequence[float]) -> tuple[float, ...]:
    """Return two or more different wavelengths as floats, or raise ValueError."""
    if np.ndim(wavelengths_nm) != 1 or not 2 <= len(wavelengths_nm) <= MAX_LENGTHS["wavelength"]:
        raise ValueError(f"Give 2 to {MAX_LENGTHS['wavelength']} wavelengths, such as [690, 850].")
    checked = tuple(check_number("A wavelength", nm, 200, 2500, "Give it in nm.") for nm in wavelengths_nm)
    if len(set(checked)) < len(checked):
        raise ValueError(f"The wavelengths {list(checked)} repeat. Average the frames of each one first.")
    return checked


def check_energies(energies: Sequence[float] | NDArray[np.floating], count: int) -> NDArray[np.float64]:
    """Return (wavelength,) or (wavelength, frame) pulse energies, or raise ValueError."""
    if energies is None:
        raise ValueError(
            "Give `energies`, the pulse energy at each wavelength: sO2 depends on their ratio. "
            "If the frames are already normalised, give 1 for each."
        )
    array = np.asarray(energies, dtype=np.float64)
    if array.ndim not in (1, 2) or len(array) != count:
        raise ValueError(f"Energies must have shape ({count},) or ({count}, frames), not {array.shape}.")
    if not np.all(np.isfinite(array) & (array > 0)):
        raise ValueError("Every pulse energy must be a finite number above 0.")
    return array
