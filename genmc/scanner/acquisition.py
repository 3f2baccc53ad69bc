"""Acquisitions of a specimen, with noise, motion and unequal pulse energies."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from genmc.optics.checks import check_count, check_number
from genmc.oximetry import ChannelData, Scan
from genmc.oximetry.scan import check_energies
from genmc.scanner.propagation import Transducer, receive
from genmc.scanner.sources import Sources, absorbing_edges, scatterers
from genmc.scanner.specimen import LATERALS_MM, SHAPE, WAVELENGTHS_NM, Specimen

MAX_RAW_FRAMES = 8192  # 2 GB for each recording
PHOTOACOUSTIC_COUNTS = 1e6
"""Converter counts for a pressure of 1/mm³, at unit pulse energy."""
ULTRASOUND_COUNTS, ULTRASOUND_NOISE = 3000.0, 10.0
"""Converter counts for an echo of unit strength, and their standard deviation in a block's mean."""


@dataclass(frozen=True)
class Scanner:
    """An LED scanner with a linear array and plane-wave ultrasound.

    Attributes:
        energies: Relative pulse energy at each wavelength.
        noise: Standard deviation of a block-averaged photoacoustic sample, in counts. The default gives
            the vessels of `random_subject` a median signal-to-noise ratio of 20 dB.
        motion: The most that the tissue moves in (depth_mm, lateral_mm, degrees). Its light moves with it.
            In contact it only slides.
        transducer: The array.
    """

    energies: Sequence[float] = (1.0, 1.3)
    noise: float = 4.7
    motion: tuple[float, float, float] = (0.3, 0.5, 1.0)
    transducer: Transducer = field(default_factory=Transducer)

    def __post_init__(self) -> None:
        check_number("noise", self.noise, 0, 1e4)

    def poses(self, specimen: Specimen, frames: int, seed: int = 0) -> NDArray[np.float64]:
        """Return the true (frame, 3) depth_mm, lateral_mm and degrees of a scan: a sway from rest."""
        cycles, phases = np.random.default_rng([seed, 0]).uniform((0.7, 0), (3, 2 * np.pi), (3, 2)).T
        sway = np.sin(2 * np.pi * cycles * np.arange(frames)[:, None] / frames + phases) - np.sin(phases)
        under_gel = specimen.surface_mm.min() > 0
        limits = self.motion if under_gel else (0.0, self.motion[1], 0.0)
        return sway / (1 + np.abs(np.sin(phases))) * limits

    def scan(
        self,
        specimen: Specimen,
        light: NDArray[np.floating],
        wavelengths_nm: Sequence[float] = WAVELENGTHS_NM,
        frames: int = 64,
        block_frames: int = 1,
        seed: int = 0,
    ) -> Scan:
        """Return 16-bit channel data of `frames` x `block_frames` frames in each recording.

        Args:
            specimen: What is scanned.
            light: Its (wavelength, depth, lateral) fluence, from `illuminate`.
            wavelengths_nm: Of those maps.
            frames: Poses of the tissue.
            block_frames: Raw frames in each pose, so noisy that their mean has the scanner's `noise`.
            seed: Of speckle, motion and noise.
        """
        check_energies(self.energies, len(wavelengths_nm))
        frames = check_count("frames", frames, 1, MAX_RAW_FRAMES)
        block_frames = check_count("block_frames", block_frames, 1, MAX_RAW_FRAMES // frames)
        if np.shape(light) != (len(wavelengths_nm), *SHAPE):
            raise ValueError(f"light has shape {np.shape(light)}, not {(len(wavelengths_nm), *SHAPE)}.")
        poses, transducer = self.poses(specimen, frames, seed), self.transducer
        surface_mm = np.stack([specimen.surface_mm, LATERALS_MM], axis=1)

        def record(sources: Sources, counts: float, noise: float, wavelength_nm: float | None) -> NDArray:
            """Return the raw frames after light of this wavelength, or with None after a plane wave."""
            rng = np.random.default_rng([seed, 1, round(wavelength_nm or 0)])
            pulse_echo = wavelength_nm is None
            raw = np.empty((frames, block_frames, transducer.elements, transducer.samples), np.int16)
            for block, (*shift_mm, degrees) in zip(raw, poses, strict=True):
                cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
                turn = np.array([[cosine, -sine], [sine, cosine]])
                moved = Sources(
                    sources.points_mm @ turn + shift_mm, sources.normals @ turn, sources.strengths
                )
                clean = receive(
                    moved, surface_mm @ turn + shift_mm, transducer, specimen.acoustics, pulse_echo
                )
                hiss = rng.standard_normal(block.shape, np.float32) * np.float32(noise * block_frames**0.5)
                block[:] = np.rint(np.float32(counts) * clean + hiss).clip(-(2**15), 2**15 - 1)
            return raw.reshape(-1, *raw.shape[2:])

        photoacoustic = []
        for nm, fluence, energy in zip(wavelengths_nm, light, self.energies, strict=True):
            edges = absorbing_edges(specimen, specimen.tissue(nm), fluence, np.random.default_rng([seed, 2]))
            raw = record(edges, PHOTOACOUSTIC_COUNTS * energy, self.noise, nm)
            photoacoustic.append(
                ChannelData(
                    raw, transducer.pitch_mm, transducer.photoacoustic_mhz, transducer.time_zero_samples
                )
            )
        echoes = scatterers(specimen, np.random.default_rng([seed, 3]))
        raw = record(echoes, ULTRASOUND_COUNTS, ULTRASOUND_NOISE, None)
        ultrasound = ChannelData(raw, transducer.pitch_mm, transducer.ultrasound_mhz)
        return Scan(tuple(wavelengths_nm), photoacoustic, tuple(self.energies), ultrasound)
