"""Channel data of a linear array: AcousticX, IPASC, or any array file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genmc.io.arrays import ARRAY_SUFFIXES, StoredArray, choose_array, open_arrays
from genmc.io.stack import CHANNEL_PLANE, Stack

# AcousticX's layout is that of two independent public readers. The vendor publishes none.
RAW_FRAME_SHAPE = (128, 1024)
RAW_DTYPE = np.dtype("<i2")
RAW_PHOTOACOUSTIC = {"sampling_mhz": 40.0, "time_zero_samples": 25, "blank_samples": 200}
RAW_ULTRASOUND = {"sampling_mhz": 20.0}

PLAUSIBLE = {
    "sampling_mhz": (5.0, 500.0),
    "pitch_mm": (0.02, 2.0),
    "sound_speed_m_per_s": (900.0, 2500.0),
    "wavelengths_nm": (200.0, 3000.0),
}
"""Each range is narrower than a factor of 1000, so a value fits it in one unit at most."""

_IPASC_DATA = "binary_time_series_data"
_IPASC_WAVELENGTHS = ("meta_data/acquisition_wavelengths", "meta_data/acquisition_optical_wavelengths")
_IPASC_ENERGIES = "meta_data/pulse_energy"
_IPASC_AXES = ("channel", "time", "wavelength", "frame")


@dataclass(frozen=True)
class Channels:
    """(frame, channel, time) samples, with channels from left to right.

    Attributes:
        stated: What the file or its format says, by the keys of `PLAUSIBLE` and `RAW_PHOTOACOUSTIC`,
            and (wavelength, frame) "energies".
        implausible: The values, as stored, that are left out of `stated`.
    """

    frames: Stack
    stated: Mapping[str, Any] = field(default_factory=dict)
    implausible: Mapping[str, Any] = field(default_factory=dict)

    def require(self, name: str, hint: str = "") -> Any:
        """Return the stated value called `name`, or raise ValueError that asks for it."""
        if name in self.stated:
            return self.stated[name]
        problem = "does not state it"
        if name in self.implausible:
            problem = f"states {self.implausible[name]}, which is implausible"
        raise ValueError(f"Give `{name}`: {self.frames.path} {problem}. {hint}".rstrip())


def holds_channels(path: Path, axes: str | None, key: str | None) -> bool:
    """Return whether a file holds channel data rather than images, by `axes` or else by its format."""
    if path.suffix.lower() not in ARRAY_SUFFIXES:
        return path.suffix.lower() == ".raw"
    if axes is not None:
        return any(name in axes.lower() for name in CHANNEL_PLANE)
    arrays = open_arrays(path)
    if _known_key(arrays, key):
        return True
    raise ValueError(
        f"{path} does not say which axis is which. Give `axes`: a name for each axis of its shape "
        f"{choose_array(path, arrays, key).shape}, in that order, joined by commas. Channel data has channel "
        "and time, images have depth and lateral, and either may have frame and wavelength."
    )


def read_channels(
    path: str | Path, axes: str | None = None, key: str | None = None, ultrasound: bool = False
) -> Channels:
    """Open channel data, without reading its samples.

    Args:
        path: An AcousticX .raw file or its MATLAB export, an IPASC HDF5 file, or any array file.
        axes: Names of the stored axes, such as "time,channel,frame", where the format does not fix them.
        key: The array's name, in a file that holds several.
        ultrasound: Whether these are plane-wave echoes rather than photoacoustic signals.
    """
    path = Path(path)
    if ("_obp_pa_" if ultrasound else "_obp_b_") in path.name.lower():
        kind, setting = ("photoacoustic", "pa") if ultrasound else ("ultrasound", "us")
        raise ValueError(f"By its name, {path} is AcousticX's {kind} file. Give it as `{setting}`.")
    acousticx = RAW_ULTRASOUND if ultrasound else RAW_PHOTOACOUSTIC
    if path.suffix.lower() == ".raw":
        return Channels(
            Stack.of(path, _open_raw(path), axes or "frame,-channel,time", CHANNEL_PLANE), acousticx
        )
    arrays = open_arrays(path)
    known = _known_key(arrays, key)
    if known == _IPASC_DATA:
        return _read_ipasc(path, arrays, axes)
    if known is None:
        return Channels(Stack.of(path, choose_array(path, arrays, key), axes, CHANNEL_PLANE))
    axes = axes or ",".join(("time", "channel", "frame")[: len(arrays[known].shape)])
    timing = {name: value for name, value in acousticx.items() if name != "sampling_mhz"}
    channels = Channels(Stack.of(path, arrays[known], axes, CHANNEL_PLANE), timing)
    channels = _state(channels, "sampling_mhz", _values(arrays, "Fs"), 1e-6, 1)
    return _state(channels, "pitch_mm", _values(arrays, "Pitch"), 1e3, 1)


def append_raw(path: Path, frames: NDArray[Any]) -> None:
    """Add (frame, channel, time) samples, which must fit 16 bits, to an AcousticX .raw file."""
    with path.open("ab") as file:
        file.write(frames[:, ::-1].astype(RAW_DTYPE).tobytes())


def _known_key(arrays: Mapping[str, StoredArray], key: str | None) -> str | None:
    return next((name for name in (_IPASC_DATA, "Sinogram") if name in arrays and key in (None, name)), None)


def _open_raw(path: Path) -> StoredArray:
    frame_bytes, size = RAW_DTYPE.itemsize * int(np.prod(RAW_FRAME_SHAPE)), path.stat().st_size
    if size == 0 or size % frame_bytes:
        raise ValueError(
            f"{path} has {size:,} bytes: {size // frame_bytes} AcousticX frames of {frame_bytes:,} bytes and "
            f"{size % frame_bytes:,} more. It is cut short or of another format. Copy it again."
        )
    shape = (size // frame_bytes, *RAW_FRAME_SHAPE)

    def read(part: tuple[slice, ...]) -> NDArray[Any]:
        # Mapped anew for each part, so that the pages already read leave this process's memory.
        return np.asarray(np.memmap(path, RAW_DTYPE, "r", shape=shape)[part])

    return StoredArray(shape, read)


def _read_ipasc(path: Path, arrays: Mapping[str, StoredArray], axes: str | None) -> Channels:
    data = arrays[_IPASC_DATA]
    frames = Stack.of(path, data, axes or ",".join(_IPASC_AXES[: len(data.shape)]), CHANNEL_PLANE)
    channels = _state(Channels(frames), "sampling_mhz", _values(arrays, "meta_data/ad_sampling_rate"), 1e-6)
    channels = _state(channels, "sound_speed_m_per_s", _values(arrays, "meta_data/speed_of_sound"), 1)
    # The standard says metres, and files in use say nm.
    channels = _state(channels, "wavelengths_nm", _values(arrays, *_IPASC_WAVELENGTHS), 1e9, 1)
    energies = arrays[_IPASC_ENERGIES].read(()) if _IPASC_ENERGIES in arrays else np.zeros(1)
    shape = frames.length("wavelength"), len(frames)
    # Anything less than one for each pulse could be by wavelength or by frame.
    if np.squeeze(energies).shape == tuple(n for n in shape if n > 1) and np.all(energies > 0):
        channels = replace(channels, stated={**channels.stated, "energies": energies.reshape(shape)})
    names = sorted(name for name in arrays if name.endswith("/detector_position"))
    if len(names) != frames.length("channel") or len(names) < 2:
        return channels
    # Shorter names first, for numbers without leading zeros.
    steps_m = np.diff([arrays[name].read(()).ravel() for name in sorted(names, key=len)], axis=0)
    step_m = steps_m.mean(axis=0)
    if np.abs(steps_m - step_m).max() > 0.02 * np.linalg.norm(step_m):
        raise ValueError(
            f"The detectors of {path} are not evenly spaced along a line, and only a linear array can be "
            "reconstructed here. Give reconstructed images instead."
        )
    if axes is None and step_m[np.abs(step_m).argmax()] < 0:
        channels = replace(channels, frames=replace(frames, flipped=frozenset({"channel"})))
    return _state(channels, "pitch_mm", np.array([np.linalg.norm(step_m)]), 1e3)


def _values(arrays: Mapping[str, StoredArray], *names: str) -> NDArray[Any] | None:
    return next((arrays[name].read(()).ravel() for name in names if name in arrays), None)


def _state(channels: Channels, name: str, values: NDArray[Any] | None, *to_our_unit: float) -> Channels:
    """Record a file's value in whichever of its possible units makes it plausible."""
    if values is None or values.size == 0:
        return channels
    low, high = PLAUSIBLE[name]
    for factor in to_our_unit:
        ours = [float(f"{factor * value:.7g}") for value in values.tolist()]
        if all(low <= value <= high for value in ours) and (name == "wavelengths_nm" or len(ours) == 1):
            value = ours if name == "wavelengths_nm" else ours[0]
            return replace(channels, stated={**channels.stated, name: value})
    shown = ", ".join(f"{value:g}" for value in values[:8])
    return replace(channels, implausible={**channels.implausible, name: shown})
