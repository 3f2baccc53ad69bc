"""A scan's frames as block averages, and their alignment."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genmc.oximetry.frames import Imager, Processing, noise_power
from genmc.oximetry.motion import Registration, undo_motion
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.scan import Scan
from genmc.oximetry.skin import find_skin


class Aligned(NamedTuple):
    """The mean over a scan's blocks, in the pose of the first.

    Attributes:
        power: (wavelength, depth, lateral) over the pulse energy squared, less the noise's.
        noise_power: (wavelength,) of one block's background.
        bmode: (depth, lateral) from 0 to 1, or None without ultrasound.
        motion: (block, 3) pose of each.
    """

    power: NDArray[np.floating]
    noise_power: NDArray[np.floating]
    bmode: NDArray[np.float32] | None
    motion: NDArray[np.float64]


class Blocks:
    """A scan's block-averaged images, made when they are asked for.

    Attributes:
        size: Frames in each block.
        count: Whole blocks.
        energies: (wavelength, block) mean pulse energy.
    """

    def __init__(self, scan: Scan, processing: Processing) -> None:
        self.scan, self.processing, self.shape = scan, processing, processing.shape(scan)
        self.size = min(processing.block_frames, scan.frame_count)
        self.count = scan.frame_count // self.size
        energies = np.asarray(scan.energies, dtype=np.float64)
        used = self.size * self.count
        by_frame = energies[:, :used] if energies.ndim == 2 else np.repeat(energies[:, None], used, axis=1)
        self.energies = by_frame.reshape(len(by_frame), self.count, -1).mean(axis=2)
        self._ultrasound_frames = 0 if scan.ultrasound is None else scan.ultrasound.frames.shape[0]

    def rough_skin(self) -> NDArray[np.float64]:
        """Return the skin line of the first block, taking all above it to be stand-off."""
        assert self.scan.ultrasound is not None
        given = self.processing.acoustics
        in_gel = replace(given, sound_speed_m_per_s=given.standoff_speed_m_per_s)
        bmode = Imager(self.scan.ultrasound, "ultrasound", self.shape, in_gel)(self._ultrasound_range(0))
        return find_skin(bmode, (PIXEL_MM, PIXEL_MM))

    def align(self, blocks: Iterable[int]) -> Aligned:
        """Find each block's pose, and average the blocks in the first one's."""
        power, noise = np.zeros((len(self.energies), *self.shape), np.float32), np.zeros(len(self.energies))
        bmode, motion = np.zeros(self.shape, np.float32), np.zeros((self.count, 3))
        ultrasound = self.scan.ultrasound and Imager(
            self.scan.ultrasound, "ultrasound", self.shape, self.processing.acoustics
        )
        each_has_bmode = self._ultrasound_frames >= self.count
        for block in blocks:
            frame, frame_noise = self._powers(block)
            guide = ultrasound(self._ultrasound_range(block)) if ultrasound and each_has_bmode else None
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
        if ultrasound and not each_has_bmode:
            bmode = ultrasound(range(1))
        return Aligned(power / self.count, noise / self.count, bmode if ultrasound else None, motion)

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
        per_block = self._ultrasound_frames * self.size / self.scan.frame_count
        start = int(block * per_block)
        return range(start, max(int((block + 1) * per_block), start + 1))
