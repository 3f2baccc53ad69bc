"""Time oximetry on arrays: live frames, and whole scans of the usual and ten times the length."""

import argparse
import time
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
from tabulate import tabulate

from genmc.oximetry import ChannelData, Scan, Stream, analyse
from genmc.scanner import WAVELENGTHS_NM, Scanner, random_subject
from genmc.surrogate import Surrogate

POSES = 16
BLOCK_FRAMES = 12


@dataclass
class Looped:
    """`count` frames that go round a shorter stack from `start`, standing in for a long file."""

    frames: np.ndarray
    count: int
    start: int = 0
    repeats: int = 1

    @property
    def shape(self) -> tuple[int, ...]:
        return self.count, *self.frames.shape[1:]

    def __getitem__(self, wanted: slice) -> np.ndarray:
        return self.frames.take(self.start + np.arange(self.count)[wanted] // self.repeats, 0, mode="wrap")


def looped(scan: Scan, count: int, start: int = 0) -> Scan:
    """Return `count` frames of each wavelength, and twice as many of ultrasound."""

    def loop(recording: ChannelData, repeats: int) -> ChannelData:
        return replace(recording, frames=Looped(recording.frames, count * repeats, start, repeats))

    return replace(
        scan, photoacoustic=[loop(r, 1) for r in scan.photoacoustic], ultrasound=loop(scan.ultrasound, 2)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live-frames", type=int, default=200)
    parser.add_argument("--scan-frames", type=int, nargs="*", default=[1536, 15360], help="in each mode")
    arguments = parser.parse_args()

    subject, fluence = random_subject(0, "IV", standoff_mm=6), Surrogate.load().predict
    light = np.stack(fluence([subject.tissue(nm) for nm in WAVELENGTHS_NM]))
    rows = []

    live, stream, seconds = Scanner().scan(subject, light, frames=POSES), Stream(subject.model, fluence), []
    for frame in range(POSES + arguments.live_frames):
        newest, start = looped(live, 1, frame), time.perf_counter()
        result = stream.update(newest)
        result.so2_map()
        vessels = len(result.readings)
        seconds.append(time.perf_counter() - start)
    settled = np.array(seconds[POSES:])
    speed = f"{1 / settled.mean():.1f} frames/s; 99th percentile {1000 * np.quantile(settled, 0.99):.0f} ms"
    rows.append(["`Stream.update`, with the map and the readings", vessels, speed, "-"])

    recorded = Scanner().scan(subject, light, frames=POSES, block_frames=BLOCK_FRAMES)
    for count in arguments.scan_frames:
        scan, start = looped(recorded, count // 2), time.perf_counter()
        vessels = len(analyse(scan, subject.model, fluence).readings)
        speed = f"{time.perf_counter() - start:.1f} s"
        tracemalloc.start()  # In a run of its own, since tracing is slow.
        analyse(scan, subject.model, fluence)
        peak = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
        tracemalloc.stop()
        rows.append([f"`analyse`, {count:,} frames in each mode", vessels, speed, peak])
    print(tabulate(rows, ["Call", "Vessels", "Speed", "Peak of arrays (MB)"], "github"))


if __name__ == "__main__":
    main()
