"""The tissues and the light that follow when a model is laid over a measurement."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genmc.anatomy import Change, Role, from_skin_line
from genmc.optics import Medium, Tissue
from genmc.optics.recipes import WATER_N, medium
from genmc.oximetry.measurement import Measurement
from genmc.oximetry.model import TissueModel
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.unmixing import first_share

FluenceSource = Callable[[list[Tissue]], Iterable[ArrayLike]]
"""Gives a (depth, lateral) fluence map for each tissue, as `Surrogate.predict` does."""

SHEET_SHARE = 0.2
"""A vessel along the image is an endless sheet in 2D, so it gets this share of its extra absorption."""


class ModelledScan:
    """A model laid over one measurement, which gives tissues and light for any filling of the vessels."""

    def __init__(self, measurement: Measurement, model: TissueModel) -> None:
        self.measurement, self.model = measurement, model
        self._matrix = model.spectra.at(measurement.wavelengths_nm)
        self._shape = measurement.amplitude.shape[1:]
        lines_mm, layers = list(measurement.skin_lines_mm), list(model.all_layers)
        count = max(len(lines_mm), len(layers))
        if measurement.anatomy is not None:
            self._anatomies = [measurement.anatomy]
        elif {len(lines_mm), len(layers)} <= {1, count}:
            pairs = zip(lines_mm * (count // len(lines_mm)), layers * (count // len(layers)), strict=True)
            self._anatomies = [from_skin_line(line, self._shape, PIXEL_MM, under) for line, under in pairs]
        else:
            raise ValueError(
                f"{len(lines_mm)} skin lines cannot be paired with {len(layers)} values of `skin_mm`."
            )
        self._first_label = max(max(anatomy.roles) for anatomy in self._anatomies) + 1
        self._vessels = measurement.vessels if model.holds_vessels else ()
        self._labels = [anatomy.labels.copy() for anatomy in self._anatomies]
        for labels in self._labels:
            for label, vessel in enumerate(self._vessels, self._first_label):
                labels[vessel.region] = label
        self._in_phantom = Role.INTRALIPID in self._anatomies[0].roles.values()

    def tissues(
        self, so2: NDArray, strays: Mapping[Role, Change] | None = None
    ) -> tuple[list[Tissue], NDArray]:
        """Return the tissues, by anatomy and then wavelength, and the (vessel, wavelength) µa outside walls.

        Args:
            so2: (vessel,) saturation with which to fill them.
            strays: Departures from the recipes, for the roles that were not measured.
        """
        wavelengths_nm, footprints = self.measurement.wavelengths_nm, self.measurement.footprints
        around = np.zeros((len(self._anatomies), len(so2), len(wavelengths_nm)))
        tissues = []
        for position, (anatomy, labels) in enumerate(zip(self._anatomies, self._labels, strict=True)):
            for column, nm in enumerate(wavelengths_nm):
                media = anatomy.media(nm, self.model.skin_type, {**(strays or {}), **self.model.changes(nm)})
                filling = Medium(0.0, 0.0, n=WATER_N) if self._in_phantom else medium(Role.VEIN, nm)
                for row, vessel in enumerate(self._vessels):
                    brightest = footprints[row].pixels[footprints[row].weights.argmax()]
                    outside = around[position, row, column] = media[anatomy.labels.flat[brightest]].mua_per_mm
                    inside = self._matrix[column] @ (so2[row], 1 - so2[row])
                    mua_per_mm = outside + (inside - outside) * (SHEET_SHARE if vessel.runs_along else 1)
                    media[self._first_label + row] = replace(filling, mua_per_mm=mua_per_mm)
                tissues.append(Tissue(labels, media, PIXEL_MM))
        return tissues, around.mean(axis=0)

    def shine(
        self, source: FluenceSource, so2: NDArray, strays: Mapping[Role, Change] | None = None
    ) -> "Lighting":
        """Return the light in the tissues for this filling of the vessels."""
        tissues, around = self.tissues(so2, strays)
        maps = [np.asarray(fluence, dtype=np.float32) for fluence in source(tissues)]
        if [fluence.shape for fluence in maps] != [self._shape] * len(tissues):
            raise ValueError(f"The fluence source must give a map of shape {self._shape} for each tissue.")
        count = len(self._matrix)
        fluence = np.stack([sum(maps[start + count :: count], maps[start]) for start in range(count)])
        fluence /= len(self._anatomies)
        at_vessels = np.array([footprint.light(fluence) for footprint in self.measurement.footprints])
        # A wall's signal is the step in absorption across it.
        matrices = self._matrix - around[:, :, None]
        return Lighting(so2, tuple(tissues[:count]), fluence, at_vessels.reshape(-1, count), matrices)


@dataclass(frozen=True, eq=False)
class Lighting:
    """The light in one version of the tissue model.

    Attributes:
        so2: (vessel,) saturation that the vessels were filled with.
        tissues: One for each wavelength; the first anatomy's, if fluence was averaged over several.
        fluence: (wavelength, depth, lateral).
        at_vessels: (vessel, wavelength) fluence where each one's signal arose.
        matrices: (vessel, wavelength, 2) spectra to unmix each with.
    """

    so2: NDArray[np.float64]
    tissues: tuple[Tissue, ...]
    fluence: NDArray[np.float32]
    at_vessels: NDArray[np.float64]
    matrices: NDArray[np.float64]

    def read(self, signals: NDArray[np.floating]) -> NDArray[np.float64]:
        """Return the unclipped (vessel, ...) saturation of (vessel, ..., wavelength) signals."""
        light = np.where(self.at_vessels > 0, self.at_vessels, np.nan)
        shares = [
            first_share((s / at).T, m).T for s, at, m in zip(signals, light, self.matrices, strict=True)
        ]
        return np.reshape(shares, signals.shape[:-1])


@cache
def shipped_surrogate() -> FluenceSource:
    """Return the default fluence source."""
    from genmc.surrogate import Surrogate  # Only when needed: unmixing alone must start quickly.

    return Surrogate.load().predict
