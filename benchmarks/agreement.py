"""Absolute fluence from our engine against MCX's, in 2 mm depth bands, with standard errors."""

import argparse
import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scenes import BOX, ENGINES, agreement_scenes, speed_scene
from tabulate import tabulate

from genmc.optics import PAPER_BOX, Domain
from genmc.transport import Engine, Scene
from genmc.transport.mcx import McxEngine

BAND_MM, BATCHES = 2.0, 10
RESOLVED = 0.003  # A band shows a difference of 1 % only if its standard error is well under that.
HEADERS = ["Bands resolved", "Largest difference there", "RMS of all bands, in standard errors"]


def bands(batches: NDArray, pixel_mm: float) -> NDArray:
    """Return the (batch, band) mean fluence of (batch, 1, depth, lateral) maps."""
    profiles, rows = batches[:, 0].mean(axis=2, dtype=np.float64), round(BAND_MM / pixel_mm)
    return profiles[:, : profiles.shape[1] // rows * rows].reshape(len(profiles), -1, rows).mean(axis=2)


def difference(ours: NDArray, reference: NDArray) -> tuple[NDArray, NDArray]:
    """Return each band's relative difference and its standard error, from two sets of batches."""
    variance = sum(batches.var(axis=0, ddof=1) / len(batches) for batches in (ours, reference))
    return ours.mean(axis=0) / reference.mean(axis=0) - 1, np.sqrt(variance) / reference.mean(axis=0)


def summary(relative: NDArray, error: NDArray) -> list[str]:
    """Return the cells under `HEADERS`."""
    resolved = np.flatnonzero(error < RESOLVED)
    in_errors = f"{np.sqrt(np.mean((relative / error) ** 2)):.2f}"
    if resolved.size == 0:
        return ["none", "", in_errors]
    worst = resolved[np.abs(relative[resolved]).argmax()]
    return [
        f"{resolved.size}, to {(resolved[-1] + 1) * BAND_MM:g} mm",
        f"{100 * relative[worst]:+.2f} ± {100 * error[worst]:.2f} %",
        in_errors,
    ]


def against_mcx(engines: list[Engine], mcx: McxEngine, photons: float, mcx_photons: float) -> None:
    """Print a row for each scene and engine as it ends, with every band's difference."""
    # Larger pixels keep the volume that stands for no walls small.
    groups = {"box": agreement_scenes(BOX, 0.1), "unbounded": agreement_scenes(Domain(), 0.2)}
    scenes = {f"{name}, {walls}": scene for walls, group in groups.items() for name, scene in group.items()}
    print(f"Ours at {photons:.0e} photons against {mcx} at {mcx_photons:.0e}:\n")
    headers = ["Scene", "Engine", *HEADERS, "Reflected, ours / MCX", "Each band from the top, in %"]
    print(tabulate([], headers, "github"))
    for seed, (name, scene) in enumerate(scenes.items()):
        reference = mcx.run(scene, mcx_photons, seed, BATCHES)
        for engine in engines:
            lights = engine.run(scene, photons, seed, BATCHES), reference
            relative, error = difference(*(bands(light.batches, scene.tissue.pixel_mm) for light in lights))
            reflected = " / ".join(f"{light.reflected[0]:.4f}" for light in lights)
            each = ", ".join(f"{r:+.2f} ± {e:.2f}" for r, e in 100 * np.stack([relative, error], axis=1))
            cells = [name, type(engine).__name__, *summary(relative, error), reflected, each]
            print(f"| {' | '.join(cells)} |", flush=True)


def paper_volume(engines: list[Engine], photons: float) -> None:
    """Print the time that each engine takes for one map of the paper's protocol."""
    scene, table = replace(speed_scene(), domain=PAPER_BOX), []
    for engine in engines:
        engine.run(scene, 1000)
        start = time.perf_counter()
        fluence = engine.run(scene, photons).fluence
        seconds = time.perf_counter() - start
        table.append([engine, f"{seconds:.1f}", f"{photons / seconds / 1e3:,.0f}", f"{fluence.mean():.4e}"])
    print(f"The paper's volume and slice at {photons:.0e} photons, from the call to the map:\n")
    print(tabulate(table, ["Engine", "s", "Photons/ms", "Mean fluence"], "github", disable_numparse=True))


def long_run(engine: Engine, scene: Scene, photons: float) -> None:
    """Print one run against many short ones, whose tallies and random streams stay far from any limit."""
    parts = 32
    whole = bands(engine.run(scene, photons, seed=0).batches, scene.tissue.pixel_mm)[0]
    short = bands(engine.run(scene, photons / 4, seed=1, batches=parts).batches, scene.tissue.pixel_mm)
    # The long run has a quarter of the variance of the short ones' mean.
    error = short.std(axis=0, ddof=1) * np.sqrt(1.25 / parts) / short.mean(axis=0)
    print(f"{engine}, one run of {photons:.0e} photons against {parts} of {photons / 4 / parts:.1e}:\n")
    print(tabulate([summary(whole / short.mean(axis=0) - 1, error)], HEADERS, "github"))


def main() -> None:
    """Run one of the checks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["mcx", "paper", "long"], nargs="?", default="mcx")
    parser.add_argument("--engines", choices=ENGINES, nargs="+", default=["builtin"])
    parser.add_argument("--backend", choices=["cuda", "opencl"], default="cuda", help="MCX's")
    parser.add_argument("--photons", type=float, help="by default 1e8, or 1e9 in the long run")
    parser.add_argument("--mcx-photons", type=float, default=1e8, help="in the comparison with MCX")
    options = parser.parse_args()
    engines, mcx = [ENGINES[name] for name in options.engines], McxEngine(options.backend)
    if options.check == "mcx":
        against_mcx(engines, mcx, options.photons or 1e8, options.mcx_photons)
    elif options.check == "paper":
        paper_volume([*engines, mcx], options.photons or 1e8)
    else:
        for engine in engines:
            long_run(engine, speed_scene(), options.photons or 1e9)


if __name__ == "__main__":
    main()
