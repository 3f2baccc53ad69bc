"""Time and peak memory of writing, reading and training on a dataset, at the usual size and ten times it.

The large set has few photons, which changes its time and not its memory. It needs 9 GB of temporary disk.
"""

import argparse
import tempfile
from pathlib import Path

from processes import measure
from tabulate import tabulate

SIMULATE, TRAIN = (str(Path(__file__).parents[1] / script) for script in ("simulate.py", "train.py"))
SHORT_TRAINING = [
    "generator=unet",
    "generator.width=4",
    "trainer.max_epochs=1",
    "trainer.limit_train_batches=200",
    "trainer.limit_val_batches=20",
    "logger.mode=disabled",
]
READ_EVERY_MAP = """
import sys
from genmc.datasets import Dataset, split
samples = Dataset(sys.argv[1]).samples
for part in split(samples.anatomy_ids):
    for position in part:
        samples[position]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anatomies", type=int, default=365)
    parser.add_argument("overrides", nargs="*", help="for simulate.py, such as data=vessels")
    args = parser.parse_args()
    rows = []
    for anatomies, photons in ((args.anatomies, 300_000), (10 * args.anatomies, 1000)):
        sizes = [f"data.anatomies={anatomies}", "data.settings=16", f"data.photons={photons}"]
        with tempfile.TemporaryDirectory() as folder:
            writing = measure([SIMULATE, *args.overrides, *sizes, "data.path=set"], folder)
            reading = measure(["-c", READ_EVERY_MAP, "set"], folder)
            training = measure([TRAIN, *args.overrides, *sizes, "data.path=set", *SHORT_TRAINING], folder)
            size_gb = sum(path.stat().st_size for path in Path(folder).rglob("*.h5")) / 1e9
        rows.append(
            [16 * anatomies, anatomies, photons, *writing[:2], *reading[:2], training.peak_mb, size_gb]
        )
    costs = ["Simulate, s", "Its peak, MB", "Read all, s", "Its peak, MB", "Training peak, MB", "Disk, GB"]
    headers = ["Maps", "Anatomies", "Photons", *costs]
    print(tabulate(rows, headers, "github", floatfmt=[".0f"] * 8 + [".1f"], intfmt=","))


if __name__ == "__main__":
    main()
