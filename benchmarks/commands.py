"""The commands that interfaces.py times. Each function writes the input, and returns the arguments."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from processes import measure

ROOT = Path(__file__).parents[1]
GENMC = ["-c", "from genmc.cli.main import main; main()"]
BLOCKS, BLOCK_FRAMES, FRAME_BYTES = 8, 12, 128 * 1024 * 2
# Ultrasound has twice the frames of either wavelength.
COPIES = {"example_OBP_PA_Wave1_1.raw": 1, "example_OBP_PA_Wave2_1.raw": 1, "example_OBP_B_1.raw": 2}
SCAN = "--wavelengths-nm 690 850 --energies example/energies.csv --pitch-mm 0.315 --skin-type IV"
MASK = "--axes depth,lateral --roles 0=gel 1=skin 2=muscle --skin-type III"
WRITE_MASK = """
import sys, numpy as np
side = int(sys.argv[1])
depth_mm, lateral_mm = np.indices((side, side)) * 38 / side
np.save("mask.npy", np.digitize(depth_mm - np.sin(lateral_mm / 3), [6, 8]).astype(np.uint8))
"""
NARROW_UNET = "generator=unet generator.width=8 trainer.max_epochs=1 trainer.limit_val_batches=8"


class Case(NamedTuple):
    """A command, and the sizes at which it is timed."""

    prepare: Callable[[Path, int], list[str]]
    unit: str = ""
    sizes: tuple[int, ...] = (1,)


def fluence(folder: Path, side: int) -> list[str]:
    """A 38 mm mask, at two wavelengths."""
    measure(["-c", WRITE_MASK, str(side)], folder)
    return [*GENMC, "fluence", "mask.npy", "--pixel-mm", str(38 / side), *MASK.split(), "-o", f"maps-{side}"]


def so2(folder: Path, frames: int) -> list[str]:
    """AcousticX files, whose blocks sway to and fro through the poses of the example."""
    if not (folder / "example").exists():
        measure([*GENMC, "example", "-o", "example", "--blocks", str(BLOCKS)], folder)
    sway = [*range(BLOCKS), *range(BLOCKS - 2, 0, -1)]
    for name, copies in COPIES.items():
        with (folder / "example" / name).open("rb") as source, (folder / name).open("wb") as target:
            for block in range(frames // (2 * BLOCK_FRAMES)):
                source.seek(sway[block % len(sway)] * BLOCK_FRAMES * FRAME_BYTES)
                target.write(source.read(BLOCK_FRAMES * FRAME_BYTES) * copies)
    *pa, us = COPIES
    return [*GENMC, "so2", "--pa", *pa, "--us", us, *SCAN.split(), "-o", f"result-{frames}"]


def example(folder: Path, blocks: int) -> list[str]:
    """A simulated scan."""
    return [*GENMC, "example", "--blocks", str(blocks), "-o", f"example-{blocks}"]


def simulate(folder: Path, anatomies: int) -> list[str]:
    """So few photons that all else shows. `monte_carlo` has their cost."""
    sizes = [f"data.anatomies={anatomies}", "data.settings=4", "data.photons=1e4"]
    return [str(ROOT / "simulate.py"), "data=vessels", *sizes, f"data.path=set-{anatomies}"]


def _dataset(folder: Path, anatomies: int) -> str:
    measure(simulate(folder, anatomies), folder)
    return f"data.path=set-{anatomies}"


def train(folder: Path, anatomies: int) -> list[str]:
    """A narrow UNet, for as many steps as the dataset has anatomies."""
    steps = f"trainer.limit_train_batches={anatomies}"
    return [str(ROOT / "train.py"), _dataset(folder, anatomies), *NARROW_UNET.split(), steps]


def evaluate(folder: Path, anatomies: int) -> list[str]:
    """The default studies of the shipped model, on the dataset's test tenth."""
    return [str(ROOT / "evaluate.py"), _dataset(folder, anatomies)]


ANATOMIES = (10, 40, 400)
CASES = {
    "genmc --help": Case(lambda *_: [*GENMC, "--help"]),
    "genmc fluence": Case(fluence, "pixels a side", (128, 547, 1730)),
    "genmc so2": Case(so2, "frames in each mode", (192, 1536, 15_360)),
    "genmc example": Case(example, "blocks", (1, 8, 80)),
    "genmc export": Case(lambda *_: [*GENMC, "export", "-o", "onnx"]),
    "train.py --help": Case(lambda *_: [str(ROOT / "train.py"), "--help"]),
    "simulate.py": Case(simulate, "anatomies x 4 maps at 1e4 photons", ANATOMIES),
    "train.py": Case(train, "of those, and as many steps of a narrow UNet", ANATOMIES),
    "evaluate.py": Case(evaluate, "of those, a tenth of them scored", ANATOMIES),
}
