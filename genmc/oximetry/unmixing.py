"""Linear unmixing of two absorbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genmc.optics import spectra as chromophores
from genmc.oximetry.scan import check_energies, check_wavelengths

METHODS = ("LU", "LU*", "FC")
"""The paper's methods: plain unmixing; with energy normalisation, cut at 100 %; with fluence compensation."""

MAX_CONDITION = 1000.0
"""Spectra with a greater condition number would turn any noise into the whole range of sO2."""


@dataclass(frozen=True, eq=False)
class Spectra:
    """Two absorbers, of which the first one's share is sought.

    Attributes:
        wavelengths_nm: (sample,) in any order. Values between them are interpolated.
        absorption: (2, sample), in any one unit.
        quantity: What the share is called.
        per_mm: The values are the absorption in 1/mm of a vessel filled with either absorber. Only then
            can a vessel be put back into the tissue model.
    """

    wavelengths_nm: ArrayLike
    absorption: ArrayLike
    quantity: str = "sO2"
    per_mm: bool = False

    def __post_init__(self) -> None:
        table_nm, values = np.asarray(self.wavelengths_nm, float), np.asarray(self.absorption, float)
        if table_nm.ndim != 1 or table_nm.size < 2 or values.shape != (2, table_nm.size):
            raise ValueError(
                f"Spectra need two absorbers at two or more wavelengths: shape (2, {table_nm.size}), "
                f"not {values.shape}."
            )
        if not (np.isfinite(table_nm).all() and np.isfinite(values).all() and values.min() >= 0):
            raise ValueError("Spectra must be finite and not negative.")
        if len(np.unique(table_nm)) < table_nm.size:
            raise ValueError("The spectra list a wavelength twice. Keep one row for each.")

    def at(self, wavelengths_nm: Sequence[float]) -> NDArray[np.float64]:
        """Return the (wavelength, 2) absorption, or raise ValueError if it cannot tell the two apart."""
        wanted_nm = np.array(check_wavelengths(wavelengths_nm))
        order = np.argsort(self.wavelengths_nm)
        table_nm = np.asarray(self.wavelengths_nm)[order]
        if wanted_nm.min() < table_nm[0] or wanted_nm.max() > table_nm[-1]:
            raise ValueError(
                f"The spectra cover {table_nm[0]:g} to {table_nm[-1]:g} nm, not all of {wanted_nm.tolist()}."
            )
        matrix = np.stack([np.interp(wanted_nm, table_nm, row[order]) for row in np.asarray(self.absorption)])
        if not np.linalg.cond(matrix) < MAX_CONDITION:
            raise ValueError(
                f"The two absorbers look alike at {wanted_nm.tolist()} nm. Use wavelengths further apart."
            )
        return matrix.T


_NM = np.arange(chromophores.WAVELENGTH_RANGE_NM[0], chromophores.WAVELENGTH_RANGE_NM[1] + 1)
_SULFATE_NM = _NM[_NM <= chromophores.SULFATE_LIMIT_NM]
HAEMOGLOBIN = Spectra(
    _NM, [chromophores.oxyhaemoglobin(_NM), chromophores.deoxyhaemoglobin(_NM)], per_mm=True
)
"""Whole blood, oxygenated and not, in 1/mm from 650 to 1000 nm."""
SULFATES = Spectra(
    _SULFATE_NM,
    [chromophores.copper_sulfate(_SULFATE_NM), chromophores.nickel_sulfate(_SULFATE_NM)],
    quantity="Q",
    per_mm=True,
)
"""Stand-ins for the paper's copper and nickel sulfate stocks, in 1/mm from 650 to 950 nm."""


def unmix(
    pa: ArrayLike,
    wavelengths_nm: Sequence[float],
    fluence: ArrayLike | None = None,
    energies: Sequence[float] | None = None,
    spectra: Spectra = HAEMOGLOBIN,
    clip: bool = True,
) -> NDArray[np.float64]:
    """Return sO2 as a fraction, from pa / (energy x fluence) = A c by least squares, as c[0] / sum(c).

    Args:
        pa: (wavelength, ...) photoacoustic amplitudes, such as (wavelength, depth, lateral).
        wavelengths_nm: Of each entry of `pa`, in any order.
        fluence: Of the same shape, on one scale for all wavelengths. None takes it to be uniform.
        energies: (wavelength,) pulse energies in any one unit. None means that `pa` is normalised already.
        spectra: The two absorbers.
        clip: Keep the result within 0 to 1.

    Returns:
        An array of shape (...), NaN where there is no signal or no light.
    """
    matrix = spectra.at(wavelengths_nm)
    signals = _real("pa", pa)
    if signals.shape[:1] != (len(matrix),):
        raise ValueError(
            f"pa has shape {signals.shape}, but its first axis must be the {len(matrix)} wavelengths."
        )
    if energies is not None:
        if np.ndim(energies) != 1:
            raise ValueError("Give one energy for each wavelength, such as [1, 3.2].")
        signals = (signals.T / check_energies(energies, len(matrix))).T
    if fluence is not None:
        light = _real("fluence", fluence)
        if light.shape != signals.shape:
            raise ValueError(f"fluence has shape {light.shape}, but pa {signals.shape}. Use one grid.")
        signals = signals / np.where((light > 0) & np.isfinite(light), light, np.nan)
    share = first_share(signals, matrix)
    return np.clip(share, 0, 1) if clip else share


def first_share(signals: NDArray[np.floating], matrix: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the first absorber's unclipped share in (wavelength, ...) signals, NaN where there is none."""
    with np.errstate(invalid="ignore"):
        first, second = np.tensordot(np.linalg.pinv(matrix), signals, 1)
        total = first + second
        return first / np.where(total > 0, total, np.nan)


def _real(name: str, values: ArrayLike) -> NDArray:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}. Of complex images, give abs().")
    return array
