"""All that a scan shows before any model of light: aligned images, the skin, and each vessel's signal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from genmc.anatomy import Anatomy
from genmc.oximetry.frames import Imager, Processing, noise_power
from genmc.oximetry.motion import Registration, undo_motion
from genmc.oximetry.outlines import Outlines
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.scan import ChannelData, Images, Scan
from genmc.oximetry.skin import blank_margin, find_skin
from genmc.oximetry.vessel_finding import find_vessels
from genmc.oximetry.vessels import Footprint, Vessel

MAX_SNR_DB = 100.0
"""Images without noise are given this much, below their peak."""
LARGE_MOTION_MM = 2.0


@dataclass(frozen=True, eq=False)
class Measurement:
    """A scan on one (depth, lateral) grid at 0.1 mm, in the pose of its first frame.

    A frame here is the average of one block. Photoacoustic values are envelopes over the pulse energy, with
    the mean power of the noise taken off.

    Attributes:
        processing: The settings used, with the stand-off filled in.
        wavelengths_nm: In the order of every wavelength axis.
        energies: (wavelength,) mean pulse energy.
        bmode: (depth, lateral) mean B-mode from 0 to 1, or None.
        amplitude: (wavelength, depth, lateral) root mean square over the frames.
        noise: (wavelength,) root mean square of one frame's background.
        motion: (frame, 3) pose in depth_mm, lateral_mm and degrees.
        skin_lines_mm: (line, lateral) depth of the skin.
        anatomy: The drawn tissue, without its vessels, or None.
        vessels: Found or given.
        footprints: Where each vessel's signal is read.
        powers: (vessel, frame, wavelength) squared signal over the clutter's, which noise can make negative.
        clutter: (vessel, wavelength) that clutter's power.
        notes: What the user should know.
        reconstructed: Whether any image was made from channel data, and so rests on the sound speeds.
    """

    processing: Processing
    wavelengths_nm: tuple[float, ...]
    energies: NDArray[np.float64]
    bmode: NDArray[np.float32] | None
    amplitude: NDArray[np.float32]
    noise: NDArray[np.float64]
    motion: NDArray[np.float64]
    skin_lines_mm: NDArray[np.float64]
    anatomy: Anatomy | None
    vessels: tuple[Vessel, ...]
    footprints: tuple[Footprint, ...]
    powers: NDArray[np.float64]
    clutter: NDArray[np.float64]
    notes: tuple[str, ...]
    reconstructed: bool

    @property
    def skin_mm(self) -> NDArray[np.float64]:
        """(lateral,) depth of the skin, as the mean of its lines."""
        return self.skin_lines_mm.mean(axis=0)

    @property
    def signals(self) -> NDArray[np.float64]:
        """(vessel, frame, wavelength) amplitude."""
        return np.sqrt(self.powers.clip(0))

    @property
    def mean_signals(self) -> NDArray[np.float64]:
        """(vessel, wavelength) amplitude over all frames."""
        return np.sqrt(self.powers.mean(axis=1).clip(0))

    @property
    def snr_db(self) -> NDArray[np.float64]:
        """(vessel,) signal over the noise of one frame, at the wavelength where that is least."""
        return 20 * np.log10((self.mean_signals / self.noise).min(axis=1).clip(10 ** (-MAX_SNR_DB / 20)))


def measure(
    scan: Scan, processing: Processing | None = None, outlines: Outlines | None = None, progress: bool = False
) -> Measurement:
    """Average blocks, reconstruct, correct motion, normalise energy, and find the skin and the vessels.

    The frames are read twice, a block at a time, so memory does not grow with their number.

    Raises:
        NoSkinError: No skin was drawn, and the ultrasound shows none.
    """
    processing, outlines = processing or Processing(), outlines or Outlines()
    shape = processing.shape(scan)
    lines_mm, drawn_vessels = outlines.skin_on(shape), outlines.vessels_on(shape)
    if lines_mm is None and scan.ultrasound is None:
        raise ValueError("The skin cannot be found without ultrasound. Give `us`, `skin_line` or `mask`.")
    if processing.acoustics.standoff_mm is None:
        rough_mm = _Blocks(scan, processing).rough_skin() if lines_mm is None else lines_mm
        processing = processing.under_standoff(float(np.median(rough_mm)))
    blocks = _Blocks(scan, processing)

    def counted(task: str) -> Iterable[int]:
        return tqdm(range(blocks.count), task, unit=" blocks", delay=1, leave=False, disable=not progress)

    power, noise, bmode, motion = blocks.align(counted("Aligning"))
    if lines_mm is None:
        assert bmode is not None
        lines_mm = find_skin(bmode, (PIXEL_MM, PIXEL_MM))[None]
    noise = np.maximum(noise, power.max(axis=(1, 2)) / 10 ** (MAX_SNR_DB / 10))
    if not noise.all():
        raise ValueError(f"The frames at {scan.wavelengths_nm[noise.argmin()]:g} nm are blank.")

    strength = np.tensordot(1 / (len(noise) * noise.astype(np.float32)), power, 1)
    vessels = drawn_vessels
    if vessels is None:
        # Smoothing makes each pixel worth about two.
        vessels = find_vessels(
            strength, lines_mm.mean(axis=0), (2 * blocks.count * len(noise)) ** -0.5, bmode
        )
    footprints = tuple(Footprint.of(vessel, strength) for vessel in vessels)
    flat = power.reshape(len(power), -1)
    clutter = np.reshape([np.median(flat[:, f.around], axis=1) for f in footprints], (-1, len(noise))).clip(0)
    powers = np.empty((len(vessels), blocks.count, len(noise)))
    frames = blocks.aligned_powers(counted("Reading vessels"), motion) if blocks.count > 1 else [power]
    for block, frame in enumerate(frames if vessels else ()):
        powers[:, block] = [footprint.mean(frame) for footprint in footprints] - clutter
    return Measurement(
        processing=processing,
        wavelengths_nm=tuple(map(float, scan.wavelengths_nm)),
        energies=blocks.energies.mean(axis=1),
        bmode=bmode,
        amplitude=np.sqrt(power.clip(0)),
        noise=np.sqrt(noise),
        motion=motion,
        skin_lines_mm=lines_mm,
        anatomy=outlines.tissue_on(shape),
        vessels=tuple(vessels),
        footprints=footprints,
        powers=powers,
        clutter=clutter,
        notes=tuple(_notes(blocks, outlines, bmode, motion, lines_mm, bool(vessels))),
        reconstructed=any(isinstance(r, ChannelData) for r in (*scan.photoacoustic, scan.ultrasound)),
    )


class _Blocks:
    """A scan's block-averaged images, made when they are asked for."""

    def __init__(self, scan: Scan, processing: Processing) -> None:
        self.scan, self.processing, self.shape = scan, processing, processing.shape(scan)
        self.size = min(processing.block_frames, scan.frame_count)
        self.count = scan.frame_count // self.size
        energies = np.asarray(scan.energies, dtype=np.float64)
        each = (
            energies if energies.ndim == 2 else np.repeat(energies[:, None], self.size * self.count, axis=1)
        )
        self.energies = each[:, : self.size * self.count].reshape(len(each), self.count, -1).mean(axis=2)
        self.ultrasound_frames = 0 if scan.ultrasound is None else scan.ultrasound.frames.shape[0]

    def rough_skin(self) -> NDArray[np.float64]:
        """Return the skin line of the first block, taking all above it to be stand-off."""
        assert self.scan.ultrasound is not None
        given = self.processing.acoustics
        in_gel = replace(given, sound_speed_m_per_s=given.standoff_speed_m_per_s)
        bmode = Imager(self.scan.ultrasound, "ultrasound", self.shape, in_gel)(self._ultrasound_range(0))
        return find_skin(bmode, (PIXEL_MM, PIXEL_MM))

    def align(self, blocks: Iterable[int]) -> tuple[NDArray, NDArray, NDArray | None, NDArray]:
        """Return the mean power, noise power and B-mode in the first block's pose, and each block's pose."""
        power, noise = np.zeros((len(self.energies), *self.shape), np.float32), np.zeros(len(self.energies))
        bmode, motion = np.zeros(self.shape, np.float32), np.zeros((self.count, 3))
        ultrasound = self.scan.ultrasound and Imager(
            self.scan.ultrasound, "ultrasound", self.shape, self.processing.acoustics
        )
        live = self.ultrasound_frames >= self.count
        for block in blocks:
            frame, frame_noise = self._powers(block)
            guide = ultrasound(self._ultrasound_range(block)) if ultrasound and live else None
            if self.processing.correct_motion and self.count > 1:
                # Without ultrasound of each block, the photoacoustic image is the only witness of motion.
                witness = np.sqrt(frame.mean(axis=0).clip(0)) if guide is None else guide**2
                if block == 0:
                    registration = Registration(witness)
                else:
                    motion[block] = registration(witness)
            power += [undo_motion(image, motion[block]) for image in frame]
            noise += frame_noise
            if guide is not None:
                bmode += undo_motion(guide, motion[block]) / self.count
        if ultrasound and not live:
            bmode = ultrasound(range(1))
        return power / self.count, noise / self.count, bmode if ultrasound else None, motion

    def aligned_powers(self, blocks: Iterable[int], motion: NDArray) -> Iterator[NDArray[np.float32]]:
        """Yield each block's (wavelength, depth, lateral) power in the first one's pose."""
        for block in blocks:
            yield np.stack([undo_motion(image, motion[block]) for image in self._powers(block)[0]])

    def _powers(self, block: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        frames, acoustics = range(block * self.size, (block + 1) * self.size), self.processing.acoustics
        power = np.stack(
            [Imager(r, "photoacoustic", self.shape, acoustics)(frames) for r in self.scan.photoacoustic]
        )
        power /= self.energies[:, block, None, None].astype(np.float32) ** 2
        noise = np.fromiter(map(noise_power, power, self.scan.photoacoustic), np.float32)
        return power - noise[:, None, None], noise

    def _ultrasound_range(self, block: int) -> range:
        per_block = self.ultrasound_frames * self.size / self.scan.frame_count
        start = int(block * per_block)
        return range(start, max(int((block + 1) * per_block), start + 1))


def _notes(
    blocks: _Blocks,
    outlines: Outlines,
    bmode: NDArray | None,
    motion: NDArray,
    lines_mm: NDArray,
    has_vessels: bool,
) -> Iterator[str]:
    scan = blocks.scan
    counts = [recording.frames.shape[0] for recording in scan.photoacoustic]
    if len(set(counts)) > 1:
        yield f"There are {' and '.join(map(str, counts))} frames; {min(counts)} of each are used."
    if blocks.size < blocks.processing.block_frames:
        yield f"There are fewer frames than a block of {blocks.processing.block_frames}; all make one block."
    if spare := scan.frame_count % blocks.size:
        yield f"The last block has only {spare} of {blocks.size} frames, and is left out."
    if isinstance(scan.ultrasound, Images) and bmode is not None and (blank := blank_margin(bmode)):
        yield (
            f"The top {blank * PIXEL_MM:.1f} mm of the ultrasound image is blank, and is taken for gel. "
            "If it is a margin of the picture, crop it."
        )
    first = scan.photoacoustic[0]
    if isinstance(first, ChannelData):
        blank_us = (first.blank_samples - first.time_zero_samples) / first.sampling_mhz
        if (
            blank_mm := blank_us * blocks.processing.acoustics.sound_speed_m_per_s / 1000
        ) > lines_mm.min() + 1:
            yield f"The top {blank_mm:.1f} mm is blanked or not recorded, which hides any vessel there."
    if (moved_mm := np.hypot(motion[:, 0], motion[:, 1]).max()) > LARGE_MOTION_MM:
        yield f"The tissue moves by up to {moved_mm:.1f} mm, but one fluence map serves all frames."
    if outlines.vessels_beyond(blocks.shape):
        yield "Drawn vessels outside the analysed field are left out. Enlarge `field_mm` to read them."
    if not has_vessels:
        yield "No vessel stands out from the noise. Average more with `block_frames`, or draw `vessels`."
