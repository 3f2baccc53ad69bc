"""Time and peak memory of `genmc so2`, from AcousticX files to the report, at three lengths of scan.

The usual length is the paper's: 1,536 frames in each mode. Ten times that needs 8 GB of temporary disk.
"""

import argparse
import tempfile
from pathlib import Path

from datasets import measure
from tabulate import tabulate

GENMC = ["-c", "from genmc.cli.main import main; main()"]
BLOCKS, BLOCK_FRAMES, FRAME_BYTES = 8, 12, 128 * 1024 * 2
# Ultrasound has twice the frames of either wavelength.
COPIES = {"example_OBP_PA_Wave1_1.raw": 1, "example_OBP_PA_Wave2_1.raw": 1, "example_OBP_B_1.raw": 2}
SETTINGS = "--wavelengths-nm 690 850 --energies example/energies.csv --pitch-mm 0.315 --skin-type IV"


def lengthen(folder: Path, frames: int) -> None:
    """Write a scan of `frames` in each mode, whose blocks sway to and fro through the example's poses."""
    sway = [*range(BLOCKS), *range(BLOCKS - 2, 0, -1)]
    for name, copies in COPIES.items():
        with (folder / "example" / name).open("rb") as source, (folder / name).open("wb") as target:
            for block in range(frames // (2 * BLOCK_FRAMES)):
                source.seek(sway[block % len(sway)] * BLOCK_FRAMES * FRAME_BYTES)
                target.write(source.read(BLOCK_FRAMES * FRAME_BYTES) * copies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[192, 1536, 15_360])
    *pa, us = COPIES
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        lengths = parser.parse_args().frames
        measure([*GENMC, "example", "-o", "example", "--blocks", str(BLOCKS)], folder)
        for frames in lengths:
            lengthen(Path(folder), frames)
            command = ["so2", "--pa", *pa, "--us", us, *SETTINGS.split(), "-o", f"result-{frames}"]
            rows.append([frames, 2 * frames * FRAME_BYTES / 1e6, *measure([*GENMC, *command], folder)])
    headers = ["Frames in each mode", "Files, MB", "Time, s", "Peak memory, MB"]
    print(tabulate(rows, headers, "github", floatfmt=["", ",.0f", ".1f", ".0f"], intfmt=","))


if __name__ == "__main__":
    main()
