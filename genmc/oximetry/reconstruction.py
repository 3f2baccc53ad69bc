"""Fourier-domain (Stolt) reconstruction for a linear array.

A plane wave of wavenumber k = f / c that meets the array with lateral wavenumber kx came from the image's
component at kz = sqrt(k² - kx²). An unsteered ultrasound pulse adds k to that on its way down.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.sparse import csr_array

from genmc.optics.checks import check_choice, check_number
from genmc.oximetry.scan import ChannelData, Geometry

Mode = Literal["photoacoustic", "ultrasound"]
_TRIPS = {"photoacoustic": 1, "ultrasound": 2}  # How often the sound crosses the tissue.

PIXEL_MM = 0.1
"""Pitch of every image that the pipeline makes."""
TAPS = 5
"""Frequency bins from which each value of the image's spectrum is interpolated."""
_LOW_EDGE_MHZ, _HIGH_EDGE_MHZ = 2, 3  # Widths of the band's gradual edges.
_RAMP_SAMPLES = 8  # At each end of a record.
_SPARE_ROWS = 32


@dataclass(frozen=True)
class Acoustics:
    """How sound travels to the array. The defaults are customary values.

    Attributes:
        sound_speed_m_per_s: In tissue.
        standoff_speed_m_per_s: In the water or gel above it.
        standoff_mm: Thickness of that layer. None takes it from the skin line, or is 0 where there is none.
        band_mhz: Frequencies outside this band are dropped, with a gradual edge inside it.
    """

    sound_speed_m_per_s: float = 1540.0
    standoff_speed_m_per_s: float = 1480.0
    standoff_mm: float | None = None
    band_mhz: tuple[float, float] = (0.5, 13.0)

    def __post_init__(self) -> None:
        for name in ("sound_speed_m_per_s", "standoff_speed_m_per_s"):
            check_number(name, getattr(self, name), 900, 2000, "Give it in m/s, such as 1540.")
        if self.standoff_mm is not None:
            check_number("standoff_mm", self.standoff_mm, 0, 100)
        if np.shape(self.band_mhz) != (2,):
            raise ValueError("band_mhz must be two frequencies, (lowest, highest).")
        low_mhz = check_number("band_mhz", self.band_mhz[0], 0, 50, "Give it in MHz.")
        check_number("The top of band_mhz", self.band_mhz[1], low_mhz + 1, 100, "Give it in MHz.")
        object.__setattr__(self, "band_mhz", tuple(self.band_mhz))


def recorded_field_mm(channels: Geometry, mode: Mode, acoustics: Acoustics) -> tuple[float, float]:
    """Return the (depth, lateral) extent that a recording covers."""
    elements, samples = channels.elements, channels.samples
    one_way_us = (samples - channels.time_zero_samples) / channels.sampling_mhz / _TRIPS[mode]
    return one_way_us * acoustics.sound_speed_m_per_s / 1000, elements * channels.pitch_mm


class Reconstructor:
    """Turns frames of one geometry into complex images of `shape` at 0.1 mm. Make it once, call it often.

    The magnitude of an image is its envelope. Depths are right at and below the stand-off's lower face.
    """

    def __init__(self, channels: Geometry, mode: Mode, shape: tuple[int, int], acoustics: Acoustics) -> None:
        elements, samples = channels.elements, channels.samples
        self._shape, self._blank = shape, channels.blank_samples
        self._padded = fft.next_fast_len(elements * 5 // 4), fft.next_fast_len(2 * samples, real=True)
        step_mhz = channels.sampling_mhz / self._padded[1]
        low_mhz, high_mhz = acoustics.band_mhz[0], min(acoustics.band_mhz[1], channels.sampling_mhz / 2)
        if high_mhz <= low_mhz:
            raise ValueError(f"band_mhz starts above half the sampling rate, {high_mhz:g} MHz.")
        self._bins = int(high_mhz / step_mhz) + 1

        # The period in depth holds the whole record, so that nothing wraps into the image.
        depth_mm, _ = recorded_field_mm(channels, mode, acoustics)
        self._rows = fft.next_fast_len(max(shape[0], int(depth_mm / PIXEL_MM)) + _SPARE_ROWS)
        self._columns = round(self._padded[0] * channels.pitch_mm / PIXEL_MM)
        if shape[1] > self._columns:
            raise ValueError(f"An image {shape[1] * PIXEL_MM:g} mm wide is wider than the array can see.")
        cycles = np.rint(fft.fftfreq(self._padded[0]) * self._padded[0]).astype(np.intp)
        lateral_bins = np.flatnonzero(2 * np.abs(cycles) < min(self._columns, self._padded[0]))
        self._lateral_targets = cycles[lateral_bins] % self._columns

        trips = _TRIPS[mode]
        speed, standoff_speed = acoustics.sound_speed_m_per_s / 1000, acoustics.standoff_speed_m_per_s / 1000
        kx = cycles[lateral_bins, None] / (self._padded[0] * channels.pitch_mm)
        kz = np.arange(1, trips * high_mhz / speed * self._rows * PIXEL_MM)[None] / (self._rows * PIXEL_MM)
        k = np.hypot(kx, kz) if trips == 1 else (kx**2 + kz**2) / (2 * kz)
        frequency_mhz = k * speed

        cosine = np.maximum(kz / k - (trips - 1), 0)
        weight = cosine * _edge((frequency_mhz - low_mhz) / _LOW_EDGE_MHZ)
        weight = weight * _edge((high_mhz - frequency_mhz) / _HIGH_EDGE_MHZ)
        # Tapers keep the side lobes of the skin, often 100 times brighter than a vessel, off the vessels.
        weight = weight * _edge(2 * (1 - np.abs(kx) / np.abs(kx).max()))
        standoff_k = frequency_mhz / standoff_speed
        standoff_kz = np.sqrt(np.maximum(standoff_k**2 - kx**2, 0)) + (trips - 1) * standoff_k
        first_column_mm = ((elements - 1) * channels.pitch_mm - (shape[1] - 1) * PIXEL_MM) / 2
        # Phase shifts, in turn, for time zero, the stand-off's speed, and the first pixel's centre.
        turns = (
            frequency_mhz * (channels.time_zero_samples - samples / 2) / channels.sampling_mhz
            + (acoustics.standoff_mm or 0) * (standoff_kz - kz)
            + kz * PIXEL_MM / 2
            + kx * first_column_mm
        )
        weight = weight * np.exp(2j * np.pi * turns) * 2 * speed / (trips * channels.sampling_mhz)
        weight /= self._rows * PIXEL_MM * self._padded[0]

        # Interpolating in frequency with a plain kernel would leave ghosts of the skin as bright as a vessel.
        position = frequency_mhz / step_mhz
        bins = np.ceil(position - TAPS / 2)[..., None].astype(np.intp) + np.arange(TAPS)
        about_middle = np.exp(1j * np.pi * np.arange(self._bins) * samples / self._padded[1])
        shares = _kernel(bins - position[..., None]) * (bins >= 0) * (bins < self._bins)
        bins = bins.clip(0, self._bins - 1)
        values = (weight[..., None] * shares * about_middle[bins]).astype(np.complex64)
        # Wavenumbers a whole period apart have the same values on the pixels, and are added.
        targets = np.arange(len(kx))[:, None] * self._rows + np.arange(1, kz.size + 1) % self._rows
        lateral, depth, _ = used = values.nonzero()
        self._mapping = csr_array(
            (values[used], (targets[lateral, depth], lateral_bins[lateral] * self._bins + bins[used])),
            shape=(len(kx) * self._rows, self._padded[0] * self._bins),
        )
        self._window = _window(channels, self._padded[1], trips)

    def __call__(self, frame: NDArray) -> NDArray[np.complex64]:
        """Return the (depth, lateral) image of one (element, sample) frame."""
        signals = np.asarray(frame, dtype=np.float32)
        signals = (signals - signals[:, self._blank :].mean(axis=1, keepdims=True)) * self._window
        spectrum = fft.rfft(signals, self._padded[1])[:, : self._bins]
        spectrum = fft.fft(spectrum, self._padded[0], axis=0)
        mapped = (self._mapping @ spectrum.ravel()).reshape(-1, self._rows)
        rows = fft.ifft(mapped, norm="forward", overwrite_x=True)[:, : self._shape[0]]
        wide = np.zeros((self._shape[0], self._columns), np.complex64)
        wide[:, self._lateral_targets] = rows.T
        return fft.ifft(wide, norm="forward", overwrite_x=True)[:, : self._shape[1]]


cached_reconstructor = lru_cache(maxsize=6)(Reconstructor)
"""Making one takes as long as ten frames do."""


def reconstruct(
    channels: ChannelData, mode: Mode = "photoacoustic", acoustics: Acoustics | None = None
) -> NDArray[np.complex64]:
    """Return (frame, depth, lateral) complex images at 0.1 mm of all that was recorded.

    Their magnitude is the envelope, and their real part the band-limited pressure or echo.
    """
    check_choice("mode", mode, _TRIPS)
    acoustics = acoustics or Acoustics()
    depth_mm, width_mm = recorded_field_mm(channels.geometry, mode, acoustics)
    shape = int(depth_mm / PIXEL_MM), int(width_mm / PIXEL_MM)
    reconstructor = cached_reconstructor(channels.geometry, mode, shape, acoustics)
    images = np.empty((channels.frames.shape[0], *shape), np.complex64)
    for frame in range(len(images)):
        images[frame] = reconstructor(channels.frames[frame : frame + 1][0])
    return images


def _window(channels: Geometry, padded_samples: int, trips: int) -> NDArray[np.float32]:
    """Return (element, sample) weights that taper a record's ends, and undo the droop of `_kernel`."""
    elements, samples = channels.elements, channels.samples
    sample, element = np.arange(samples), np.arange(elements) + 0.5
    offsets = np.linspace(-TAPS / 2, TAPS / 2, 16 * TAPS + 1)
    waves = np.cos(2 * np.pi * np.outer((sample - samples / 2) / padded_samples, offsets))
    droop = np.trapezoid(waves * _kernel(offsets), offsets)
    rise = _edge((sample + 1 - channels.blank_samples) / _RAMP_SAMPLES)
    in_time = rise * _edge((samples - sample) / _RAMP_SAMPLES) / droop
    across = _edge(np.minimum(element, elements - element) / (elements / 16 / trips**2))
    return np.outer(across, in_time).astype(np.float32)


def _edge(position: NDArray[np.floating]) -> NDArray[np.floating]:
    """Rise smoothly from 0 at position 0 to 1 at position 1."""
    return np.sin(np.pi / 2 * np.clip(position, 0, 1)) ** 2


def _kernel(offset: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return the "exponential of a semicircle" of non-uniform FFTs, which is exact to 1e-4 here."""
    return np.exp(2.3 * TAPS * (np.sqrt(np.maximum(1 - (2 * offset / TAPS) ** 2, 0)) - 1))
