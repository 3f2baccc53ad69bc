"""Search new random scenes, out to the ends of the optical ranges, for the shipped model's worst maps.

python benchmarks/worst_cases.py [--anatomies 80] [--figure worst.png]
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate
from tqdm import trange

from genmc import Surrogate
from genmc.cli.hydra_app import compose
from genmc.datasets.recipe import Recipe
from genmc.metrics import Reference, median_and_95th
from genmc.surrogate import OutsideCoverageError

SHOWN = 5


def main() -> None:
    """Print the worst scenes by median relative error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anatomies", type=int, default=80)
    parser.add_argument("--figure")
    arguments = parser.parse_args()

    sizes = ["data.seed=9", "data.settings=4", "data.photons=1.5e6", "data.batches=2", "data.storage=float32"]
    recipe, surrogate = Recipe(compose("simulate", ["data=wide", *sizes])), Surrogate.load()
    worst, medians, refused = [], [], 0
    for number in trange(arguments.anatomies, disable=None):
        case, scored = recipe.simulate(number, progress=False), []
        for tissue, batches in zip(case.tissues, case.batches.swapaxes(0, 1), strict=True):
            try:
                predicted = surrogate.predict(tissue)
            except OutsideCoverageError:
                refused += 1
                continue
            reference = Reference(batches, tissue.scatters, tissue.pixel_mm)
            if (errors := reference.relative_errors(predicted)).size:
                scored.append((*median_and_95th(100 * errors), number, case.family, tissue))
        medians += [median for median, *_ in scored]
        worst += sorted(scored, key=lambda row: -row[0])[:1]

    worst = sorted(worst, key=lambda row: -row[0])[:SHOWN]
    rows = [
        [
            number,
            family,
            tissue.pixel_mm,
            tissue.scatters.any(axis=1).argmax() * tissue.pixel_mm,
            median,
            high,
        ]
        for median, high, number, family, tissue in worst
    ]
    headings = ["Scene", "Family", "Pitch (mm)", "Stand-off (mm)", "Median (%)", "95th (%)"]
    print(tabulate(rows, headings, "github", floatfmt=".3g"))
    middle, tail = np.percentile(medians, [50, 90])
    print(f"\nOf {len(medians)} maps, half have a median error under {middle:.1f} % and nine in ten under")
    print(f"{tail:.1f} %. Another {refused} were refused.")
    if arguments.figure:
        figure = Figure(figsize=(3 * SHOWN, 3), layout="constrained")
        for axes, (*_, number, _, tissue) in zip(figure.subplots(1, SHOWN), worst, strict=False):
            axes.imshow(np.log10(tissue.property_maps()[0] + 1e-4), vmin=-4, vmax=1)
            axes.set(title=f"Scene {number}: log absorption", xticks=[], yticks=[])
        figure.savefig(arguments.figure)


if __name__ == "__main__":
    main()
