"""Sound from points to a linear array, summed along rays in the time domain, in two dimensions."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from genmc.oximetry import Acoustics
from genmc.scanner.sources import Sources

OVERSAMPLING = 4
ATTENUATION_DB_PER_MM_MHZ = 0.05  # Customary for soft tissue; applied at the centre frequency.


@dataclass(frozen=True)
class Transducer:
    """A linear array. The defaults are those of the AcousticX scanner, but for the last two, which we assume.

    Attributes:
        bandwidth: Full width at half maximum of its one-way response, over the centre frequency.
        fill: Width of an element over the pitch.
    """

    elements: int = 128
    pitch_mm: float = 0.315
    centre_mhz: float = 7.0
    samples: int = 1024
    photoacoustic_mhz: float = 40.0
    ultrasound_mhz: float = 20.0
    time_zero_samples: int = 25
    bandwidth: float = 0.8
    fill: float = 0.9

    def response(self, frequency_mhz: NDArray[np.floating]) -> NDArray[np.floating]:
        """Return its one-way gain."""
        offset = (frequency_mhz / self.centre_mhz - 1) / self.bandwidth
        return 2 ** (-4 * offset**2) * -np.expm1(-((5 * frequency_mhz / self.centre_mhz) ** 2))


def receive(
    sources: Sources,
    surface_mm: NDArray[np.float64],
    transducer: Transducer,
    acoustics: Acoustics,
    pulse_echo: bool,
) -> NDArray[np.float32]:
    """Return one noise-free (element, sample) frame.

    Args:
        sources: Edges that a light pulse heats or, with `pulse_echo`, scatterers that a plane wave meets.
        surface_mm: (point, 2) depth and ascending lateral position of the line between gel and tissue.
        transducer: The array.
        acoustics: The two speeds of sound.
        pulse_echo: Record ultrasound.
    """
    rate_mhz = OVERSAMPLING * (transducer.ultrasound_mhz if pulse_echo else transducer.photoacoustic_mhz)
    speed = acoustics.sound_speed_m_per_s / 1000
    # Room after the record, so that no pulse wraps round to its start.
    padded = fft.next_fast_len(transducer.samples * 9 // 8, real=True)
    steps = np.zeros((transducer.elements, OVERSAMPLING * padded))
    half_mm = transducer.elements * transducer.pitch_mm / 2
    _add_arrivals(
        steps[:, : OVERSAMPLING * (transducer.samples + padded) // 2],
        *sources,
        np.interp(np.linspace(-half_mm, half_mm, 1024), surface_mm[:, 1], surface_mm[:, 0]),
        transducer.pitch_mm,
        transducer.fill,
        rate_mhz / speed,
        rate_mhz / (acoustics.standoff_speed_m_per_s / 1000),
        ATTENUATION_DB_PER_MM_MHZ * transducer.centre_mhz * np.log(10) / 20,
        0.0 if pulse_echo else float(OVERSAMPLING * transducer.time_zero_samples),
        pulse_echo,
    )
    frequency_mhz = np.arange(1, padded // 2 + 1) * rate_mhz / steps.shape[1]
    # The far field of the 2D Green's function; then the integral that turns pairs of steps into arrivals.
    gain = 1 / (speed * np.sqrt(16j * np.pi**2 * frequency_mhz / speed))
    gain *= transducer.response(frequency_mhz) ** (1 + pulse_echo)
    gain *= np.clip(10 * (1 - frequency_mhz / frequency_mhz[-1]), 0, 1)
    gain *= rate_mhz**2 / (2j * np.pi * frequency_mhz * OVERSAMPLING)
    spectrum = fft.rfft(steps.astype(np.float32))[:, : padded // 2 + 1] * np.append(0, gain)
    return fft.irfft(spectrum.astype(np.complex64), padded)[:, : transducer.samples]


@numba.njit(cache=True, fastmath=True, nogil=True)
def _add_arrivals(
    steps: NDArray[np.float64],
    points_mm: NDArray[np.float64],
    normals: NDArray[np.float64],
    strengths: NDArray[np.float64],
    gel_mm: NDArray[np.float64],
    pitch_mm: float,
    fill: float,
    tissue_samples_per_mm: float,
    gel_samples_per_mm: float,
    attenuation_per_mm: float,
    start: float,
    pulse_echo: bool,
) -> None:
    """Add each arrival as a step up and a step down, as far apart as it takes to cross the element."""
    elements, samples = steps.shape
    per_mm = (len(gel_mm) - 1) / (elements * pitch_mm)

    def gel_at(lateral_mm: float) -> float:
        return gel_mm[min(max(int(lateral_mm * per_mm + len(gel_mm) / 2), 0), len(gel_mm) - 1)]

    for element in range(elements):
        element_mm = (element - (elements - 1) / 2) * pitch_mm
        for point in range(len(strengths)):
            depth_mm, lateral_mm = max(points_mm[point, 0], 1e-3), points_mm[point, 1]
            across_mm = lateral_mm - element_mm
            if abs(across_mm) > 3 * depth_mm + pitch_mm:  # Past 70°, which the element barely hears.
                continue
            range_mm = np.sqrt(depth_mm**2 + across_mm**2)
            gel_above = min(max(gel_at(lateral_mm), 0.0) / depth_mm, 1.0)
            # By Fermat's principle, the bend at the surface changes the time only in second order.
            gel_share = min(max(gel_at(element_mm + across_mm * gel_above), 0.0) / depth_mm, 1.0)
            in_gel_mm, path_mm, facing = gel_share * range_mm, range_mm, 1.0
            if pulse_echo:
                in_gel_mm, path_mm = in_gel_mm + gel_above * depth_mm, path_mm + depth_mm
            else:
                facing = (normals[point, 0] * depth_mm + normals[point, 1] * across_mm) / range_mm
            in_tissue_mm = path_mm - in_gel_mm
            arrival = start + in_gel_mm * gel_samples_per_mm + in_tissue_mm * tissue_samples_per_mm
            crossing = max(fill * pitch_mm * abs(across_mm) / range_mm * tissue_samples_per_mm, 0.01)
            if arrival < crossing / 2 or arrival + crossing / 2 >= samples - 1:
                continue
            height = strengths[point] * facing * np.exp(-attenuation_per_mm * in_tissue_mm) / crossing
            height *= depth_mm / (range_mm * np.sqrt(range_mm))
            for sign in (1.0, -1.0):
                time = arrival - sign * crossing / 2
                sample = int(time)
                steps[element, sample] += sign * height * (sample + 1 - time)
                steps[element, sample + 1] += sign * height * (time - sample)
