"""Exact light in a specimen, kept on disk so that it is simulated once."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genmc.io.atomic import atomic_file
from genmc.optics import Domain, Probe, Tissue
from genmc.scanner.specimen import WAVELENGTHS_NM, Specimen
from genmc.transport import Engine, monte_carlo


def illuminate(
    specimen: Specimen,
    wavelengths_nm: Sequence[float] = WAVELENGTHS_NM,
    photons: float = 5e6,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Return the (wavelength, depth, lateral) true fluence in a specimen, in 1/mm².

    For another probe or engine, or a cache, give `specimen.tissues()` to `exact_fluence`.
    """
    return exact_fluence(specimen.tissues(wavelengths_nm), photons, progress=progress)


def exact_fluence(
    tissues: Sequence[Tissue],
    photons: float,
    *,
    engine: Engine | None = None,
    domain: Domain | None = None,
    probe: Probe | None = None,
    cache: str | Path | None = None,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Return (tissue, depth, lateral) Monte Carlo fluence in 1/mm², each map seeded by all that defines it.

    With a `cache` folder, a map that is there already is read, whichever engine made it, and a new one is
    added. The other arguments are those of `monte_carlo`.
    """
    domain, probe = domain or Domain(), probe or Probe()

    def fluence(tissue: Tissue) -> NDArray[np.float32]:
        name = _fingerprint(tissue, photons, domain, probe)
        path = None if cache is None else Path(cache, f"{name}.npy")
        if path is not None and path.exists():
            return np.load(path)
        seed = int(name[:12], 16)
        simulated = monte_carlo(tissue, probe, photons, seed, domain=domain, engine=engine, progress=progress)
        if path is not None:
            with atomic_file(path) as partial:
                np.save(partial, simulated)
        return simulated

    return np.stack([fluence(tissue) for tissue in tissues])


def _fingerprint(tissue: Tissue, photons: float, domain: Domain, probe: Probe) -> str:
    # Rounded, so that the last bit of another machine's arithmetic gives the same name.
    settings = repr((tissue.table.round(7).tolist(), tissue.shape, tissue.pixel_mm, float(photons)))
    return hashlib.sha256(tissue.index.tobytes() + f"{settings}{domain}{probe}".encode()).hexdigest()[:24]
