"""All that a scan shows before any model of light: aligned images, the skin, and each vessel's signal."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from genmc.anatomy import Anatomy
from genmc.oximetry.blocks import Blocks
from genmc.oximetry.frames import Processing
from genmc.oximetry.notes import measurement_notes, search_notes
from genmc.oximetry.outlines import Outlines
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.scan import ChannelData, Scan
from genmc.oximetry.skin import find_skin
from genmc.oximetry.vessel_finding import find_vessels
from genmc.oximetry.vessels import Footprint, Vessel

MAX_SNR_DB = 100.0
"""Images without noise are given this much, below their peak."""
_SMOOTHED_PIXELS = 2  # The vessel finder's smoothing makes each pixel worth about this many.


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

    Args:
        scan: What was recorded.
        processing: By default `Processing()`.
        outlines: Any skin or vessels that were drawn.
        progress: Show the time left on a long scan.

    Raises:
        NoSkinError: No skin was drawn, and the ultrasound shows none.
    """
    processing, outlines = processing or Processing(), outlines or Outlines()
    shape = processing.shape(scan)
    lines_mm, drawn_vessels = outlines.skin_on(shape), outlines.vessels_on(shape)
    if lines_mm is None and scan.ultrasound is None:
        raise ValueError("The skin cannot be found without ultrasound. Give `us`, `skin_line` or `mask`.")
    if processing.acoustics.standoff_mm is None:
        rough_mm = Blocks(scan, processing).rough_skin() if lines_mm is None else lines_mm
        processing = processing.under_standoff(float(np.median(rough_mm)))
    blocks = Blocks(scan, processing)

    def counted(task: str) -> Iterable[int]:
        return tqdm(range(blocks.count), task, unit=" blocks", delay=1, leave=False, disable=not progress)

    aligned = blocks.align(counted("Aligning"))
    power, noise, bmode, motion = aligned
    if lines_mm is None:
        assert bmode is not None
        lines_mm = find_skin(bmode, (PIXEL_MM, PIXEL_MM))[None]
    noise = np.maximum(noise, power.max(axis=(1, 2)) / 10 ** (MAX_SNR_DB / 10))
    if not noise.all():
        raise ValueError(f"The frames at {scan.wavelengths_nm[noise.argmin()]:g} nm are blank.")

    strength = np.tensordot(1 / (len(noise) * noise.astype(np.float32)), power, 1)
    vessels = drawn_vessels
    if vessels is None:
        scatter = (_SMOOTHED_PIXELS * blocks.count * len(noise)) ** -0.5
        vessels = find_vessels(strength, lines_mm.mean(axis=0), scatter, bmode)
    footprints = tuple(Footprint.of(vessel, strength) for vessel in vessels)
    flat = power.reshape(len(power), -1)
    clutter = np.reshape([np.median(flat[:, f.around], axis=1) for f in footprints], (-1, len(noise))).clip(0)
    powers = np.empty((len(vessels), blocks.count, len(noise)))
    frames = blocks.aligned_powers(counted("Reading vessels"), motion) if blocks.count > 1 else [power]
    for block, frame in enumerate(frames if vessels else ()):
        powers[:, block] = [footprint.mean(frame) for footprint in footprints] - clutter
    notes = list(measurement_notes(blocks, aligned, outlines, lines_mm))
    if drawn_vessels is None:
        notes += search_notes([strength.flat[f.pixels].max() for f in footprints], processing.min_snr_db)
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
        notes=tuple(notes),
        reconstructed=any(isinstance(r, ChannelData) for r in (*scan.photoacoustic, scan.ultrasound)),
    )
