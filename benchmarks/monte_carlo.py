"""The built-in engine's speed beside MCX's (pmcxcl) on the same cores. About four minutes on two.

Ours is timed from the call to the map. MCX is given its kernel's time alone, at the fastest of several thread
settings. Both play roulette below a weight of 0.02 and use no shortcut.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scenes import speed_scene, untuned_scenes
from tabulate import tabulate

from genmc.transport import BuiltinEngine, Scene
from genmc.transport.mcx_process import Tally, run_mcx
from genmc.transport.mcx_volume import McxVolume

PLAIN = BuiltinEngine(splitting=0.0, roulette_weight=0.02)
CORES = len(os.sched_getaffinity(0))
MCX_TUNINGS = [
    {},
    {"optlevel": 4},
    *(
        {"optlevel": 4, "autopilot": 0, "nblocksize": block, "nthread": block * groups * CORES}
        for block, groups in [(1, 1), (1, 16), (16, 4), (64, 4)]
    ),
]
BATCHES, BLOCK_PIXELS = 16, 10
NOISE_DEPTHS_MM = {"1 mm under the skin": 4, "at a depth of 15 mm": 15}
FIRST_MAP = """
import numpy as np, genmc
genmc.monte_carlo(genmc.Tissue(np.zeros((256, 256)), {0: genmc.Medium(0.015, 1.0)}, 0.1), photons=1000)
"""


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """Return the median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times)


def our_rate(engine: BuiltinEngine, scene: Scene, photons: float) -> float:
    """Return photons/ms, once the code is compiled."""
    engine.run(scene, 1000)
    return photons / seconds(partial(engine.run, scene, photons)) / 1e3


def mcx_runs(scene: Scene, photons: float, changes: list[Mapping[str, Any]]) -> list[Tally]:
    """Return one run for each change to the adapter's settings."""
    volume = McxVolume(scene)
    common = {"nphoton": int(photons), "prop": volume.properties(scene.mua_per_mm[0])}
    runs = [{"seed": 1 + seed, **change} for seed, change in enumerate(changes)]
    tallies = run_mcx("opencl", volume.settings | common, runs, volume.slice_weights)
    return [tally._replace(in_slice=tally.in_slice[volume.field]) for tally in tallies]


def mcx_rates(scene: Scene, photons: float, tunings: list[Mapping[str, Any]]) -> list[float]:
    """Return photons/ms for each tuning, from the faster of two runs, since the first may compile."""
    changes = [{"minenergy": PLAIN.roulette_weight, **tuning} for tuning in tunings for _ in range(2)]
    times_ms = np.reshape([tally.kernel_ms for tally in mcx_runs(scene, photons, changes)], (-1, 2))
    return (photons / times_ms.min(axis=1)).tolist()


def seconds_to_one_percent(batches: NDArray, run_seconds: float) -> list[float]:
    """Return the time to a standard error of 1 % in the central 1 mm blocks at each depth."""
    times = []
    for depth_mm in NOISE_DEPTHS_MM.values():
        strip = batches[:, depth_mm * BLOCK_PIXELS : (depth_mm + 1) * BLOCK_PIXELS, 28:-28]
        blocks = strip.reshape(len(batches), BLOCK_PIXELS, -1, BLOCK_PIXELS).mean(axis=(1, 3), dtype=float)
        variance = blocks.var(axis=0, ddof=1).mean() / len(batches) / blocks.mean() ** 2
        times.append(run_seconds * variance / 0.01**2)
    return times


def noise_table(photons: float, mcx_photons: float, tuning: Mapping[str, Any]) -> str:
    """Return the times to equal noise. MCX runs without roulette here, which would bias its deep fluence."""
    scene = speed_scene()
    tallies = mcx_runs(scene, mcx_photons / BATCHES, [tuning] * BATCHES)
    mcx_seconds = sum(tally.kernel_ms for tally in tallies) / 1e3
    times = {"MCX": seconds_to_one_percent(np.array([tally.in_slice for tally in tallies]), mcx_seconds)}
    engines = {
        "Built-in, as timed above": PLAIN,
        "Built-in, defaults but `splitting=0`": BuiltinEngine(splitting=0.0),
        "Built-in, defaults": BuiltinEngine(),
        "Built-in, `splitting=1`": BuiltinEngine(splitting=1.0),
    }
    for name, engine in engines.items():
        start = time.perf_counter()
        light = engine.run(scene, photons, batches=4 * BATCHES)
        times[name] = seconds_to_one_percent(light.batches[:, 0], time.perf_counter() - start)
    rows = [
        [name, *(f"{own:,.1f} s ({mcx / own:.0f} x)" for own, mcx in zip(row, times["MCX"], strict=True))]
        for name, row in times.items()
    ]
    return tabulate(rows, ["Time to 1 % noise in 1 mm blocks", *NOISE_DEPTHS_MM], "github")


def python(script: str, **variables: str) -> str:
    """Return what a script prints in a new process."""
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=Path(__file__).parent, env=os.environ | variables, text=True)


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="factor on every count of photons")
    scale = parser.parse_args().scale
    photons, mcx_photons = round(5e6 * scale), round(2e5 * scale)

    tuning = MCX_TUNINGS[np.argmax(mcx_rates(speed_scene(), mcx_photons / 4, MCX_TUNINGS))]
    rates = {
        name: (our_rate(PLAIN, scene, photons), *mcx_rates(scene, mcx_photons, [tuning]))
        for name, scene in {"Speed scene": speed_scene(), **untuned_scenes()}.items()
    }
    script = f"from monte_carlo import *; print(our_rate(PLAIN, speed_scene(), {photons}))"
    avx2_rate = float(python(script, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=""))
    rates["Speed scene, ours held to AVX2"] = avx2_rate, rates["Speed scene"][1]
    rows = [[name, ours, mcx, ours / mcx] for name, (ours, mcx) in rates.items()]
    print(f"Photons/ms on {CORES} cores. MCX's fastest settings: {tuning or 'its defaults'}\n")
    print(
        tabulate(rows, ["Scene", "Built-in", "MCX", "Ratio"], "github", floatfmt=("", ",.0f", ".1f", ".0f"))
    )

    print(f"\n{noise_table(2 * photons, 4 * mcx_photons, tuning)}\n", flush=True)

    one, two = (our_rate(replace(PLAIN, threads=count), speed_scene(), photons) for count in (1, 2))
    rows = [
        ["Two threads over one", f"{two / one:.2f} x ({two:,.0f} and {one:,.0f} photons/ms)"],
        ["A new process, to its first map of 1,000 photons", f"{seconds(partial(python, FIRST_MAP)):.2f} s"],
    ]
    print(tabulate(rows, ["Built-in engine", ""], "github"))


if __name__ == "__main__":
    main()
