"""What a user should know about how a scan was measured."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from genmc.oximetry.blocks import Aligned, Blocks
from genmc.oximetry.outlines import Outlines
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.scan import ChannelData, Images
from genmc.oximetry.skin import blank_margin
from genmc.oximetry.vessel_finding import BLURRED_RANGE_DB, MAX_RANGE_DB

_LARGE_MOTION_MM = 2.0
_SHALLOWEST_VESSEL_MM = 1.0  # Under the skin. Blanking that ends above this hides nothing.


def measurement_notes(
    blocks: Blocks, aligned: Aligned, outlines: Outlines, skin_lines_mm: NDArray
) -> Iterator[str]:
    """Yield a sentence on each part of a scan that was left out, or that its readings cannot allow for."""
    scan, bmode, motion = blocks.scan, aligned.bmode, aligned.motion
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
        blank_mm = blank_us * blocks.processing.acoustics.sound_speed_m_per_s / 1000
        if blank_mm > skin_lines_mm.min() + _SHALLOWEST_VESSEL_MM:
            yield f"The top {blank_mm:.1f} mm is blanked or not recorded, which hides any vessel there."
    if (moved_mm := np.hypot(motion[:, 0], motion[:, 1]).max()) > _LARGE_MOTION_MM:
        yield f"The tissue moves by up to {moved_mm:.1f} mm, but one fluence map serves all frames."
    if outlines.vessels_beyond(blocks.shape):
        yield "Drawn vessels outside the analysed field are left out. Enlarge `field_mm` to read them."


def search_notes(peaks: Sequence[float], min_snr_db: float) -> Iterator[str]:
    """Yield a sentence if a readable vessel may have gone unfound, given the found ones' power over noise."""
    if not peaks:
        yield "No vessel stands out from the noise. Average more with `block_frames`, or draw `vessels`."
    elif 10 * np.log10(max(peaks)) > min_snr_db + MAX_RANGE_DB:
        yield (
            f"Signals over {MAX_RANGE_DB:g} dB under the strongest vessel's, or {BLURRED_RANGE_DB:g} dB if "
            "they are blurred, are taken for its artefacts. To read such a vessel, draw `vessels`."
        )
