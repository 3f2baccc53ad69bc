"""Absorption of chromophores from 650 to 1000 nm, in 1/mm. `spectra.csv` cites each tabulated source.

Every function takes one wavelength in nm or an array of them, and returns values of that shape.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike, NDArray

WAVELENGTH_RANGE_NM = (650.0, 1000.0)
SULFATE_LIMIT_NM = 950.0

# ln(10) x 150 g/L / 64,500 g/mol, from 1/cm to 1/mm (Jacques, Phys. Med. Biol. 58:R37, 2013).
_BLOOD_PER_EXTINCTION = np.log(10) * 150 / 64_500 / 10


def check_wavelengths(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return the wavelengths as an array, or raise ValueError unless the spectra cover them all."""
    wavelengths = np.asarray(wavelength_nm)
    low, high = WAVELENGTH_RANGE_NM
    if wavelengths.dtype.kind not in "iuf" or not np.all((wavelengths >= low) & (wavelengths <= high)):
        raise ValueError(
            f"Wavelengths must be in nm, from {low:g} to {high:g}, not {wavelengths.tolist()!r}."
        )
    return wavelengths.astype(np.float64)


def oxyhaemoglobin(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return the absorption of fully oxygenated whole blood, at 150 g/L."""
    return _BLOOD_PER_EXTINCTION * _tabulated("hbo2", wavelength_nm)


def deoxyhaemoglobin(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return the absorption of fully deoxygenated whole blood, at 150 g/L."""
    return _BLOOD_PER_EXTINCTION * _tabulated("hb", wavelength_nm)


def blood(wavelength_nm: ArrayLike, so2: float) -> NDArray[np.float64]:
    """Return the absorption of whole blood at a saturation from 0 to 1."""
    return so2 * oxyhaemoglobin(wavelength_nm) + (1 - so2) * deoxyhaemoglobin(wavelength_nm)


def water(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return the absorption of pure water."""
    return _tabulated("water", wavelength_nm)


def fat(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return the absorption of pure fat."""
    return _tabulated("fat", wavelength_nm)


def melanosomes(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return the absorption inside melanosomes (Jacques 2013, equation 8)."""
    return 51.9 * (check_wavelengths(wavelength_nm) / 500) ** -3


def copper_sulfate(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return a stand-in for the absorption of the 0.5 M stock, which mimics HbO2. It ends at 950 nm."""
    return _tabulated("copper", wavelength_nm)


def nickel_sulfate(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return a stand-in for the absorption of the 2.2 M stock, which mimics Hb. It ends at 950 nm."""
    return _tabulated("nickel", wavelength_nm)


def sulfates(wavelength_nm: ArrayLike, q: float) -> NDArray[np.float64]:
    """Return the absorption of a mixture in which copper stock is the share `q` of the volume."""
    return q * copper_sulfate(wavelength_nm) + (1 - q) * nickel_sulfate(wavelength_nm)


def india_ink(wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    """Return the absorption of undiluted ink. Our assumption, 350 at 690 nm; brands differ severalfold."""
    return 350 * (check_wavelengths(wavelength_nm) / 690) ** -0.9


@cache
def _table() -> NDArray[np.void]:
    lines = files("genmc.optics").joinpath("spectra.csv").read_text(encoding="utf-8").splitlines()
    return np.genfromtxt([line for line in lines if not line.startswith("#")], delimiter=",", names=True)


def _tabulated(name: str, wavelength_nm: ArrayLike) -> NDArray[np.float64]:
    wavelengths, table = check_wavelengths(wavelength_nm), _table()
    known = ~np.isnan(table[name])
    table_nm = table["nm"][known]
    if np.any(wavelengths > table_nm[-1]):
        raise ValueError(f"Our {name} spectrum ends at {table_nm[-1]:g} nm. Give measured values past that.")
    return np.interp(wavelengths, table_nm, table[name][known])
