"""The cheap ways to get fluence that a surrogate has to beat, each given its best chance."""

import time
from collections.abc import Callable
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from genmc.optics import Domain, Probe, Tissue
from genmc.studies.diffusion import diffusion
from genmc.studies.models import Model
from genmc.studies.references import References
from genmc.studies.scoring import Method
from genmc.transport import monte_carlo

_SPREAD_MM = 4.0  # How far light strays sideways from the ends of the probe.
_SMOOTHING_MM = 0.5
_PILOT_PHOTONS = 100_000
_TIMED_ANATOMIES = 8


def cheap_alternatives(references: References, model: Model) -> dict[str, Method]:
    """Return Beer-Lambert, diffusion, and Monte Carlo that takes as long as `model`, by name."""
    probe, domain = references.probe, references.domain
    photons = equal_time_photons(references, model)
    seeds = count()
    return {
        "Beer-Lambert": Method(lambda tissue: beer_lambert(tissue, probe), is_absolute=False),
        "Diffusion": Method(lambda tissue: diffusion(tissue, probe, domain)),
        f"Monte Carlo, {photons:,} photons": Method(
            lambda tissue: smoothed_monte_carlo(tissue, probe, domain, photons, next(seeds))
        ),
    }


def beer_lambert(tissue: Tissue, probe: Probe) -> NDArray[np.floating]:
    """Return exp(-∫ µeff dz) under the probe's footprint, with µeff = √(3 µa (µa + µs')) in tissue."""
    mua, musp, _, _ = tissue.property_maps()
    per_pixel = tissue.pixel_mm * np.where(musp > 0, np.sqrt(3 * mua * (mua + musp)), mua)
    lateral_mm = (np.arange(tissue.shape[1]) - (tissue.shape[1] - 1) / 2) * tissue.pixel_mm
    outlets_mm = probe.emitters()[:, :1] + probe.emitter_size_mm[0] * np.linspace(-0.5, 0.5, 16)
    footprint = np.exp(-(((lateral_mm - outlets_mm.reshape(-1, 1)) / _SPREAD_MM) ** 2) / 2).mean(axis=0)
    return footprint * np.exp(per_pixel / 2 - per_pixel.cumsum(axis=0))


def smoothed_monte_carlo(tissue: Tissue, probe: Probe, domain: Domain, photons: int, seed: int) -> NDArray:
    """Return a few photons' fluence, blurred within tissue and within gel to tame its noise."""
    noisy = monte_carlo(tissue, probe, photons, seed, domain=domain)
    smooth = np.empty_like(noisy)
    for region in (tissue.scatters, ~tissue.scatters):
        layers = np.stack([noisy * region, region])
        total, weight = ndimage.gaussian_filter(layers, _SMOOTHING_MM / tissue.pixel_mm, axes=(1, 2))
        smooth[region] = total[region] / weight[region]
    return smooth


def equal_time_photons(references: References, model: Model) -> int:
    """Return how many photons the built-in engine traces while `model` predicts a map, on this machine.

    The engine is charged at its rate in a long run, and not for its set-up or for the smoothing.
    """
    tissues = [examples[0].tissue for examples in islice(references, _TIMED_ANATOMIES)]

    def seconds(make: Callable[[Tissue], object]) -> float:
        make(tissues[0])  # Compiling and loading are no part of either time.
        start = time.perf_counter()
        for tissue in tissues:
            make(tissue)
        return time.perf_counter() - start

    pilot = seconds(lambda t: monte_carlo(t, references.probe, _PILOT_PHOTONS, domain=references.domain))
    return int(float(f"{_PILOT_PHOTONS * seconds(model.predict) / pilot:.2g}"))
