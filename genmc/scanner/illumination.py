"""Exact light in a specimen, kept on disk so that it is simulated once."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genmc.io.atomic import atomic_file
from genmc.optics import Domain, Probe, Tissue
from genmc.scanner.specimen import Specimen
from genmc.transport import Engine, monte_carlo

WAVELENGTHS_NM = (690.0, 850.0)
"""The paper's."""


def illuminate(
    specimen: Specimen,
    wavelengths_nm: Sequence[float] = WAVELENGTHS_NM,
    photons: float = 5e6,
    engine: Engine | None = None,
    domain: Domain | None = None,
    probe: Probe | None = None,
    cache: str | Path | None = None,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Return the (wavelength, depth, lateral) true fluence in a specimen. See `exact_fluence`."""
    tissues = [specimen.tissue(wavelength_nm) for wavelength_nm in wavelengths_nm]
    return exact_fluence(tissues, photons, engine, domain, probe, cache, progress)


def exact_fluence(
    tissues: Sequence[Tissue],
    photons: float,
    engine: Engine | None = None,
    domain: Domain | None = None,
    probe: Probe | None = None,
    cache: str | Path | None = None,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Return (tissue, depth, lateral) Monte Carlo fluence, each map seeded by all that defines it.

    With a `cache` folder, a map that is there already is read, and a new one is added.
    """
    domain, probe = domain or Domain(), probe or Probe()
    maps = []
    for tissue in tissues:
        # Rounded, so that the last bit of another machine's arithmetic gives the same name.
        settings = repr((tissue.table.round(7).tolist(), tissue.shape, tissue.pixel_mm, float(photons)))
        name = hashlib.sha256(tissue.index.tobytes() + f"{settings}{domain}{probe}".encode()).hexdigest()[:24]
        path = None if cache is None else Path(cache, f"{name}.npy")
        if path is not None and path.exists():
            maps.append(np.load(path))
            continue
        seed = int(name[:12], 16)
        maps.append(
            monte_carlo(tissue, probe, photons, seed, domain=domain, engine=engine, progress=progress)
        )
        if path is not None:
            with atomic_file(path) as partial:
                np.save(partial, maps[-1])
    return np.stack(maps)
