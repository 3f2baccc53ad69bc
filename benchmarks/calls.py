"""The public calls that interfaces.py times. Each function makes a call's input, and returns the call.

`python calls.py` writes a simulated scan to the working folder. `python calls.py NAME SIZE` then prints the
seconds to a first result, imports included, and those of a repeated call. So each function has its imports.
"""

import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from statistics import median
from typing import Any, NamedTuple

Call = Callable[[], object]
POSES, BLOCK_FRAMES = 16, 12
WAVELENGTHS_NM, SKIN_TYPE = (690.0, 850.0), "IV"
REPEAT_FOR_S = 1.5


class Case(NamedTuple):
    """A call, and the sizes at which it is timed."""

    prepare: Callable[[int], Call]
    unit: str
    sizes: tuple[int, ...]


@dataclass
class Looped:
    """`count` frames that go round a shorter stack from `start`, standing in for a long file."""

    frames: Any
    count: int
    start: int = 0
    repeats: int = 1

    @property
    def shape(self) -> tuple[int, ...]:
        return self.count, *self.frames.shape[1:]

    def __getitem__(self, wanted: slice) -> Any:
        positions = [self.start + frame // self.repeats for frame in range(self.count)[wanted]]
        return self.frames.take(positions, 0, mode="wrap")


def write_scan() -> None:
    """Save channel data of three vessels in `POSES` poses, and compile the engine."""
    import numpy as np

    from genmc.scanner import Scanner, illuminate, random_subject

    subject = random_subject(0, SKIN_TYPE, standoff_mm=6)
    scan = Scanner().scan(subject, illuminate(subject, photons=1e6), frames=POSES)
    np.save("frames.npy", [recording.frames for recording in (*scan.photoacoustic, scan.ultrasound)])


def _scan(frames: int, repeats: int = 1, start: int = 0) -> Any:
    """Return that scan with `frames` in each recording, holding each pose for `repeats` of them."""
    import numpy as np

    from genmc.oximetry import ChannelData, Scan
    from genmc.scanner import Scanner

    scanner, array = Scanner(), Scanner().transducer
    *pa, us = (Looped(stack, frames, start, repeats) for stack in np.load("frames.npy", mmap_mode="r"))
    photoacoustic = [
        ChannelData(f, array.pitch_mm, array.photoacoustic_mhz, array.time_zero_samples) for f in pa
    ]
    return Scan(
        WAVELENGTHS_NM, photoacoustic, scanner.energies, ChannelData(us, array.pitch_mm, array.ultrasound_mhz)
    )


def limb(shape: tuple[int, int], pixel_mm: float) -> Call:
    """Return a call that makes gel over wavy skin and soft tissue."""
    import numpy as np

    from genmc import Medium, Tissue

    depth_mm, lateral_mm = (pixels * pixel_mm for pixels in np.indices(shape, sparse=True))
    labels = np.digitize(depth_mm - 0.3 * np.sin(lateral_mm), [3, 5])
    media = {0: Medium(0.001, 0, n=1.33), 1: Medium(0.08, 2.0), 2: Medium(0.015, 1.0)}
    return lambda: Tissue(labels, media, pixel_mm)


def _square_limb(side: int) -> Call:
    return limb((side, side), 25.6 / side)


def _image(side: int, shift: int = 0) -> Any:
    """Return a B-mode of gel over speckle, `shift` pixels to the side."""
    import numpy as np

    speckle = np.random.default_rng(0).random((side // 2, side // 2)).repeat(2, 0).repeat(2, 1)
    return np.roll((0.3 + speckle) * (np.arange(len(speckle)) > side / 5)[:, None], shift, axis=1)


def monte_carlo(photons: int) -> Call:
    import genmc

    tissue = _square_limb(256)()
    return lambda: genmc.monte_carlo(tissue, photons=photons)


def predict(side: int) -> Call:
    import genmc

    tissue, surrogate = _square_limb(side)(), genmc.Surrogate.load()
    return lambda: surrogate.predict(tissue)


def unmix(side: int) -> Call:
    import numpy as np

    import genmc

    pa, fluence = 1 + np.random.default_rng(0).random((2, 2, side, side), np.float32)
    return lambda: genmc.unmix(pa, WAVELENGTHS_NM, fluence)


def reconstruct(frames: int) -> Call:
    from genmc import oximetry

    channels = _scan(frames).photoacoustic[0]
    return lambda: oximetry.reconstruct(channels)


def register(side: int) -> Call:
    from genmc.oximetry import Registration, undo_motion

    reference, moved = _image(side), _image(side, shift=3)
    return lambda: undo_motion(moved, Registration(reference)(moved))


def find_skin(side: int) -> Call:
    from genmc import oximetry

    bmode = _image(side)
    return lambda: oximetry.find_skin(bmode, (32 / side, 32 / side))


def find_vessels(vessels: int) -> Call:
    import numpy as np

    from genmc import oximetry

    strength = np.random.default_rng(0).normal(0, 0.1, (320, 352)).astype(np.float32)
    for position in range(vessels):
        row, column = 60 + 80 * (position % 3), 30 + 32 * (position // 3)
        strength[[row, row + 12], column - 2 : column + 3] = 100
    return lambda: oximetry.find_vessels(strength, np.full(352, 2.0), 0.1)


def analyse(frames: int) -> Call:
    from genmc import oximetry

    scan = _scan(frames // 2, BLOCK_FRAMES)
    scan = replace(scan, ultrasound=_scan(frames, 2 * BLOCK_FRAMES).ultrasound)
    return lambda: oximetry.analyse(scan, oximetry.TissueModel(SKIN_TYPE)).readings


def stream(frames: int) -> Call:
    from genmc.oximetry import Stream, TissueModel

    live, turns = Stream(TissueModel(SKIN_TYPE)), count()
    scans = [_scan(frames, frames, pose) for pose in range(POSES)]

    def update() -> object:
        result = live.update(scans[next(turns) % POSES])
        return result.so2_map(), result.readings

    return update


SIDES = (80, 256, 810)
CASES = {
    "Tissue": Case(_square_limb, "pixels a side", SIDES),
    "monte_carlo": Case(monte_carlo, "photons, with no walls", (100_000, 5_000_000, 50_000_000)),
    "Surrogate.predict": Case(predict, "pixels a side", SIDES),
    "unmix": Case(unmix, "pixels a side", SIDES),
    "reconstruct": Case(reconstruct, "frames", (1, 64, 640)),
    "Registration, undo_motion": Case(register, "pixels a side", SIDES),
    "find_skin": Case(find_skin, "pixels a side", SIDES),
    "find_vessels": Case(find_vessels, "vessels", (1, 3, 30)),
    "analyse": Case(analyse, "frames in each mode", (24, 1536, 15_360)),
    "Stream.update": Case(stream, "frames averaged into one", (1, 12, 120)),
}


def main(name: str, size: str) -> None:
    """Print the seconds to a first result, and the median of those that follow."""
    start = time.perf_counter()
    call = CASES[name].prepare(int(size))
    call_s = timeit.timeit(call, number=1)
    first_s, again_s = time.perf_counter() - start, []
    # A long call is not worth repeating: its start-up is lost in it.
    while call_s < 5 and sum(again_s) < REPEAT_FOR_S:
        again_s.append(timeit.timeit(call, number=1))
    print(first_s, median(again_s or [call_s]))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else write_scan()
