"""Speed of `Surrogate.predict`, beside the paper-size generator in the same run.

python benchmarks/surrogate.py [--device cuda]
"""

import argparse
import subprocess
import sys
import timeit
from collections.abc import Callable

import numpy as np
import torch
from calls import limb
from tabulate import tabulate

from genmc import Surrogate
from genmc.cli.hydra_app import compose
from genmc.networks import build_generator

FIRST_MAP = """
import numpy as np, genmc
media = {0: genmc.Medium(0.001, 0, n=1.33), 1: genmc.Medium(0.02, 1.0)}
genmc.Surrogate.load().predict(genmc.Tissue(np.indices((256, 256))[0] > 30, media, 0.1))
# Not getrusage, whose peak starts at the parent's.
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def median_ms(call: Callable[[], object], repeats: int) -> float:
    """Return the median time of a call that has been warmed up."""
    return 1e3 * float(np.median(timeit.repeat(call, number=1, repeat=repeats + 2)[2:]))


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    usual, surrogate = limb((256, 256), 0.1)(), Surrogate.load(device=device)
    cases = {
        "256 x 256 at 0.1 mm": [usual],
        "100 x 100 at 0.1 mm": [limb((100, 100), 0.1)()],
        "320 x 384 at 0.1 mm": [limb((320, 384), 0.1)()],
        "450 x 450 at 0.1 mm": [limb((450, 450), 0.1)()],
        "547 x 547 at 0.0695 mm": [limb((547, 547), 0.0695)()],
        "1280 x 1280 at 0.02 mm": [limb((1280, 1280), 0.02)()],
        "64 maps of 256 x 256, for each": [usual] * 64,
    }
    rows = [
        [name, median_ms(lambda maps=maps: surrogate.predict(maps), max(100 // len(maps), 3)) / len(maps)]
        for name, maps in cases.items()
    ]

    settings = compose("train", ["generator=genmc"])["generator"]
    generator = build_generator(settings.pop("name"), settings).to(device).eval()
    properties = torch.from_numpy(usual.property_maps())[None]
    with torch.inference_mode():
        paper_ms = median_ms(lambda: generator(properties.to(device)).cpu(), 7)
    rows.append(["Paper-size `genmc`, eager float32, 256 x 256", paper_ms])
    print(tabulate(rows, [f"Map, on {device}", "ms"], "github", floatfmt=".2f"))
    print(f"\nAt 256 x 256 the surrogate is {paper_ms / rows[0][1]:.0f} times faster.")

    if device == "cpu":
        command = [sys.executable, "-c", FIRST_MAP]
        peak_mb = int(subprocess.check_output(command)) / 1024
        seconds = median_ms(lambda: subprocess.check_output(command), 3) / 1e3
        print(f"A new process gives its first map in {seconds:.2f} s and {peak_mb:.0f} MB.")


if __name__ == "__main__":
    main()
