"""Monte Carlo light transport: the built-in engine, its CUDA form and the MCX adapter."""

import numpy as np
from numpy.typing import NDArray

from genmc.optics import Domain, Probe, Tissue
from genmc.transport.builtin import BuiltinEngine
from genmc.transport.cuda import CudaEngine
from genmc.transport.engine import Engine, Light, Scene

__all__ = ["BuiltinEngine", "CudaEngine", "Engine", "Light", "Scene", "monte_carlo"]


def monte_carlo(
    tissue: Tissue,
    probe: Probe | None = None,
    photons: float = 10_000_000,
    seed: int = 0,
    *,
    domain: Domain | None = None,
    engine: Engine | None = None,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Simulate the fluence in a tissue.

    For standard errors, escaped energy or several absorption settings at once, use `Engine.run`.

    Args:
        tissue: The imaging plane at one wavelength.
        probe: The light source; by default the LED bars of `Probe()`.
        photons: Noise falls with the square root of this.
        seed: The same seed gives the same map.
        domain: Walls and slice; by default unbounded, averaged over 1 mm of elevation.
        engine: By default `BuiltinEngine()`.
        progress: Show the time left on long runs.

    Returns:
        (depth, lateral) fluence in 1/mm² for each unit of emitted energy.
    """
    scene = Scene(tissue, probe or Probe(), domain or Domain())
    return (engine or BuiltinEngine()).run(scene, photons, seed, progress=progress).fluence[0]
