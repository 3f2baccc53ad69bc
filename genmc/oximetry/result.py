"""sO2 maps and vessel readings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from genmc.anatomy import pixel_centres
from genmc.optics import Tissue
from genmc.optics.checks import check_choice
from genmc.oximetry.lighting import FluenceSource, Lighting, ModelledScan
from genmc.oximetry.measurement import Measurement
from genmc.oximetry.model import TissueModel
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.unmixing import METHODS, first_share
from genmc.oximetry.vessels import Vessel, under_skin

MIN_LIGHT = 1e-4
"""Pixels with less than this share of a map's greatest fluence are masked."""
SKIN_TAIL, SKIN_TAIL_MM = 0.01, 0.7
"""So are those with less than this share of the skin's own signal, this far into what is read: its tail."""
IMPLAUSIBLE = 0.05
"""A reading further outside 0 to 1 than this, and than its interval, is questioned."""
UNSETTLED = 0.02
"""So is one this far from the saturation that its vessel was filled with."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One vessel's saturation, as fractions. All are NaN unless it is `reported`.

    Attributes:
        snr_db: Its signal over the noise of one frame, at its weakest wavelength.
        reported: It has light, lies clear of the skin, and meets the signal-to-noise criterion.
        depth_under_skin_mm: Of its centre.
        interval: The 90 % interval of `so2`, or NaN if none was asked for.
        by_method: LU, LU* and FC, from the mean signal over all frames.
        frames: The same, as (frame,) arrays.
    """

    vessel: Vessel
    snr_db: float
    reported: bool
    depth_under_skin_mm: float
    interval: tuple[float, float]
    by_method: Mapping[str, float]
    frames: Mapping[str, NDArray[np.float64]]

    @property
    def so2(self) -> float:
        """With fluence compensation."""
        return self.by_method["FC"]


@dataclass(frozen=True, eq=False)
class Result:
    """A measurement under a model of its light.

    Attributes:
        lighting: The light in the final tissue model.
        margins: (vessel,) half the width of each interval.
        clip: FC stays within 0 to 1.
        caveat: On the intervals, if there is one.
    """

    measurement: Measurement
    model: TissueModel
    lighting: Lighting
    margins: NDArray[np.float64]
    clip: bool
    caveat: str = ""

    @property
    def fluence(self) -> NDArray[np.float32]:
        """(wavelength, depth, lateral) in the final tissue model."""
        return self.lighting.fluence

    @property
    def tissues(self) -> tuple[Tissue, ...]:
        """The final tissue model at each wavelength."""
        return self.lighting.tissues

    @property
    def assumptions(self) -> list[str]:
        """What the readings rest on, in sentences."""
        acoustics = self.measurement.processing.acoustics
        sentences = self.model.assumptions(drawn=self.measurement.anatomy is not None)
        if self.measurement.reconstructed:
            sentences.append(
                f"Sound travels at {acoustics.sound_speed_m_per_s:g} m/s, under {acoustics.standoff_mm:g} mm "
                f"of stand-off at {acoustics.standoff_speed_m_per_s:g} m/s."
            )
        return sentences

    @property
    def notes(self) -> list[str]:
        """What the user should know, in sentences."""
        notes = list(self.measurement.notes)
        if self.caveat:
            notes.append(self.caveat)
        if self.model.model_vessels and not self.model.holds_vessels:
            notes.append("The spectra are not in 1/mm, so the vessels' own absorption is not compensated.")
        names: dict[str, list[str]] = defaultdict(list)
        unclipped = self.lighting.read(self.measurement.mean_signals)
        columns = unclipped, self.lighting.so2, self.margins, self._in_skin
        for reading, *values in zip(self.readings, *columns, strict=True):
            for remark in self._remarks(reading, *values):
                names[remark].append(reading.vessel.name)
        return notes + [f"{', '.join(named)}: {remark}" for remark, named in names.items()]

    @cached_property
    def _in_skin(self) -> NDArray[np.bool_]:
        measurement = self.measurement
        deep = under_skin(self.tissues[0].shape, measurement.skin_mm)
        return np.array([footprint.mean(deep) < 0.5 for footprint in measurement.footprints], bool)

    def _remarks(
        self, reading: Reading, unclipped: float, filled: float, margin: float, in_skin: bool
    ) -> Iterator[str]:
        if in_skin:
            yield "the signal is the skin's own, so there is no reading. Check the drawing."
            return
        if not reading.reported:
            least_db = self.measurement.processing.min_snr_db
            cause = f"the signal is under {least_db:g} dB" if reading.snr_db < least_db else "no light"
            yield f"{cause}, so there is no reading."
            return
        clipped = np.clip(unclipped, 0, 1)
        if abs(unclipped - clipped) > np.fmax(margin, IMPLAUSIBLE):
            yield "far outside 0 to 100 %. Check `energies` and the order of `wavelengths_nm`."
        if self.model.holds_vessels and abs(clipped - filled) > UNSETTLED:
            yield f"not settled, as the reading is over {100 * UNSETTLED:g} points from the model's filling."
        if not reading.vessel.sized:
            yield "no bottom wall shows, so the size is assumed. Draw it in `vessels`."
        if reading.vessel.runs_along:
            yield "runs along the image, which a 2D model holds only roughly."

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        """One for each vessel of the measurement."""
        measurement = self.measurement
        # The mean signal goes through each method as one more frame.
        signals = np.concatenate([measurement.mean_signals[:, None], measurement.signals], axis=1)
        unclipped = self.lighting.read(signals)
        reported = (measurement.snr_db >= measurement.processing.min_snr_db) & np.isfinite(unclipped[:, 0])
        reported &= ~self._in_skin
        plain = {method: self._uncompensated(signals.T, method).T for method in ("LU", "LU*")}
        shares = {
            method: np.where(reported[:, None], values, np.nan)
            for method, values in {**plain, "FC": self._clipped(unclipped)}.items()
        }
        ends = self._clipped(shares["FC"][:, :1] + np.outer(self.margins, (-1, 1)))
        lateral_mm = pixel_centres(self.tissues[0].shape, PIXEL_MM)[1]
        return tuple(
            Reading(
                vessel,
                float(measurement.snr_db[row]),
                bool(reported[row]),
                vessel.depth_mm - float(np.interp(vessel.lateral_mm, lateral_mm, measurement.skin_mm)),
                (float(ends[row, 0]), float(ends[row, 1])),
                {method: float(values[row, 0]) for method, values in shares.items()},
                {method: values[row, 1:] for method, values in shares.items()},
            )
            for row, vessel in enumerate(measurement.vessels)
        )

    def so2_map(self, method: str = "FC") -> NDArray[np.float64]:
        """Return (depth, lateral) saturation by "LU", "LU*" or "FC".

        It is NaN without signal or light, and in the gel and the top 0.8 mm, where the signal is melanin's.
        """
        check_choice("method", method, METHODS)
        measurement = self.measurement
        least = measurement.noise * 10 ** (measurement.processing.min_snr_db / 20)
        shown = np.all(measurement.amplitude >= least[:, None, None].astype(np.float32), axis=0)
        shown &= np.all(self.fluence > MIN_LIGHT * self.fluence.max(axis=(1, 2), keepdims=True), axis=0)
        deep, total = under_skin(shown.shape, measurement.skin_mm), measurement.amplitude.sum(axis=0)
        above_tail = total > SKIN_TAIL * total.max(axis=0, where=~deep, initial=0)
        shown &= (deep & above_tail) | under_skin(shown.shape, measurement.skin_mm + SKIN_TAIL_MM)
        signals, so2 = measurement.amplitude[:, shown], np.full(shown.shape, np.nan)
        if method == "FC":
            matrix = self.model.spectra.at(measurement.wavelengths_nm)
            so2[shown] = self._clipped(first_share(signals / self.fluence[:, shown], matrix))
        else:
            so2[shown] = self._uncompensated(signals, method)
        return so2

    def with_fluence(self, source: FluenceSource) -> "Result":
        """Return the result, without intervals, when the same final tissue model is lit by another source."""
        lighting = ModelledScan(self.measurement, self.model).shine(source, self.lighting.so2)
        return replace(self, lighting=lighting, margins=np.full_like(self.margins, np.nan), caveat="")

    def _uncompensated(self, signals: NDArray[np.floating], method: str) -> NDArray[np.float64]:
        matrix = self.model.spectra.at(self.measurement.wavelengths_nm)
        if method == "LU":
            return first_share((signals.T * self.measurement.energies).T, matrix)
        return np.minimum(first_share(signals, matrix), 1)

    def _clipped(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        return shares.clip(0, 1) if self.clip else shares
