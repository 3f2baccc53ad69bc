"""From a scan to sO2, all at once or live."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from genmc.optics.checks import check_count
from genmc.optics.recipes import RECIPES, Role
from genmc.oximetry.frames import Processing
from genmc.oximetry.intervals import margins
from genmc.oximetry.lighting import FluenceSource, Lighting, ModelledScan, shipped_surrogate
from genmc.oximetry.measurement import Measurement, measure
from genmc.oximetry.model import TissueModel
from genmc.oximetry.outlines import Outlines
from genmc.oximetry.result import Result
from genmc.oximetry.scan import Scan

INTERVAL_DRAWS = 32
FIRST_GUESS = RECIPES[Role.VEIN].so2
SETTLED = 0.002
"""A vessel has settled once its reading is this near its filling."""
MAX_ROUNDS = 6
SAME_VESSEL_MM = 1.0
_STALLED = 0.8  # A gap that keeps this share of its size over a round is Monte Carlo noise.
_MAX_FEEDBACK = 0.6  # Keeps a noisy slope from throwing the next filling far.


def analyse(
    scan: Scan,
    model: TissueModel,
    fluence: FluenceSource | None = None,
    processing: Processing | None = None,
    outlines: Outlines | None = None,
    *,
    interval_draws: int = INTERVAL_DRAWS,
    interval_fluence: FluenceSource | None = None,
    clip: bool = True,
    progress: bool = False,
) -> Result:
    """Return sO2 maps and a reading for each vessel of a scan: `measure`, then `estimate`.

    Those two describe the arguments. Maps are (depth, lateral) at 0.1 mm, and sO2 is a fraction.
    """
    model.check(scan.wavelengths_nm, outlines.anatomy if outlines else None)
    check_draws(interval_draws)
    measurement = measure(scan, processing, outlines, progress)
    return estimate(
        measurement,
        model,
        fluence,
        interval_draws=interval_draws,
        interval_fluence=interval_fluence,
        clip=clip,
    )


def estimate(
    measurement: Measurement,
    model: TissueModel,
    fluence: FluenceSource | None = None,
    *,
    interval_draws: int = INTERVAL_DRAWS,
    interval_fluence: FluenceSource | None = None,
    clip: bool = True,
) -> Result:
    """Compensate a measurement for fluence, refilling the model's vessels until their readings settle.

    Args:
        measurement: From `measure`.
        model: What is assumed about the tissue.
        fluence: Any function from tissues to their maps; by default the shipped surrogate.
        interval_draws: Tissues that are drawn for the intervals, or 0 for none.
        interval_fluence: A quicker source for those and for a first estimate, where `fluence` is Monte Carlo.
        clip: Keep FC within 0 to 1, as the last step.
    """
    draws, source = check_draws(interval_draws), fluence or shipped_surrogate()
    modelled = ModelledScan(measurement, model)
    so2 = np.full(len(measurement.vessels), FIRST_GUESS)
    if interval_fluence is not None:
        so2 = _settle(modelled, interval_fluence, so2).so2
    lighting = _settle(modelled, source, so2)
    half_widths, caveat = np.full_like(so2, np.nan), ""
    if draws and measurement.vessels:
        half_widths, caveat = margins(modelled, interval_fluence or source, lighting.so2, draws)
    return Result(measurement, model, lighting, half_widths, clip, caveat)


class Stream:
    """Live oximetry, with the skin, the vessels and the fluence found anew in each frame.

    A vessel is filled with its reading of the frame before, so it settles over the first few frames.
    The arguments are those of `analyse`.
    """

    def __init__(
        self, model: TissueModel, fluence: FluenceSource | None = None, processing: Processing | None = None
    ) -> None:
        self._model, self._source = model, fluence or shipped_surrogate()
        self._processing = processing or Processing()
        self._last: Result | None = None

    def update(self, scan: Scan, outlines: Outlines | None = None) -> Result:
        """Return the result, without intervals, of the newest frames, which are averaged into one.

        Raises:
            NoSkinError: The probe is off the skin. The stream can go on.
        """
        last, self._last = self._last, None
        processing = replace(self._processing, block_frames=scan.frame_count)
        if last is not None:
            processing = processing.under_standoff(float(np.median(last.measurement.skin_mm)))
        measurement = measure(scan, processing, outlines)
        so2 = np.full(len(measurement.vessels), FIRST_GUESS)
        for row, vessel in enumerate(measurement.vessels):
            for before in last.readings if last else ():
                down_mm = vessel.depth_mm - before.vessel.depth_mm
                across_mm = vessel.lateral_mm - before.vessel.lateral_mm
                if before.reported and np.hypot(down_mm, across_mm) < SAME_VESSEL_MM:
                    so2[row] = before.so2
        lighting = ModelledScan(measurement, self._model).shine(self._source, so2)
        self._last = Result(measurement, self._model, lighting, np.full_like(so2, np.nan), clip=True)
        return self._last


def _settle(modelled: ModelledScan, source: FluenceSource, so2: NDArray[np.float64]) -> Lighting:
    """Solve reading(filling) = filling for every vessel at once, by secants."""
    signals = modelled.measurement.mean_signals
    last_gap = np.inf
    previous: tuple[NDArray[np.float64], NDArray[np.float64]] | None = None
    for _ in range(MAX_ROUNDS if modelled.model.holds_vessels else 1):
        lighting = modelled.shine(source, so2)
        reading = np.nan_to_num(lighting.read(signals), nan=FIRST_GUESS)
        gap = np.abs(reading.clip(0, 1) - so2).max(initial=0)
        if gap < SETTLED or gap > _STALLED * last_gap:
            break
        feedback = np.zeros_like(so2)
        if previous is not None:
            moved = so2 - previous[0]
            # Over a small step, the change is that of the neighbours or of Monte Carlo noise.
            np.divide(reading - previous[1], moved, out=feedback, where=np.abs(moved) > 2 * SETTLED)
        previous, last_gap = (so2, reading), gap
        so2 = (so2 + (reading - so2) / (1 - feedback.clip(0, _MAX_FEEDBACK))).clip(0, 1)
    return lighting


def check_draws(draws: int) -> int:
    """Return a usable `interval_draws`, or raise ValueError."""
    return check_count("interval_draws", draws, 4, 10_000, "Give 0 for no intervals.") if draws else 0
