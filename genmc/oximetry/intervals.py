"""How far each vessel's reading may be from the truth."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from genmc.optics.spread import draw_changes
from genmc.oximetry.lighting import FluenceSource, ModelledScan

COVERAGE = 0.9
METHOD_SD = 0.01
"""What remains when the optics are known: the vessel's shape and the skin's thickness."""
ROUGH_SD = 0.03
"""The same, for a vessel of assumed size or one that runs along the image."""
INDEPENDENT_PIXELS = 2.0  # A wall is about this many times the size of the point-spread function.
_NUDGE = 0.05  # The change of filling over which feedback is measured.
_MAX_FEEDBACK = 0.8  # At 1 the interval would have no ends.


def margins(
    modelled: ModelledScan, source: FluenceSource, so2: NDArray[np.float64], draws: int
) -> tuple[NDArray[np.float64], str]:
    """Return half the width of each vessel's 90 % interval, and a caveat or "".

    The scan is read again under `draws` tissues from the spread of `optics.spread`, and with the noise and
    clutter of its signal. A wrong reading also fills the vessel wrongly, which enlarges both.

    Args:
        modelled: The measurement under its model.
        source: Only ratios between its maps count, so it need not be the one that gave `so2`.
        so2: (vessel,) settled saturation.
        draws: Number of tissues.
    """
    measurement = modelled.measurement
    signals = measurement.mean_signals
    lighting = modelled.shine(source, so2)
    reading = lighting.read(signals)

    # One seed, so that a scan always gets the same intervals.
    rng, strays, caveat = np.random.default_rng(0), [], ""
    for _ in range(draws):
        try:
            strays.append(modelled.shine(source, so2, draw_changes(rng)).read(signals) - reading)
        except ValueError as refusal:  # A surrogate may cover the subject, and not the whole spread.
            caveat = str(refusal)
    if refused := draws - len(strays):
        enough = refused <= draws // 4
        outcome = "they may be too narrow" if enough else "there are no intervals"
        caveat = f"{refused} of the {draws} tissues drawn for intervals were refused, so {outcome}. {caveat}"
        if not enough:
            return np.full_like(so2, np.nan), caveat
    variance = np.mean(np.square(strays), axis=0)

    # Only the part of a disturbance that is in phase with the signal changes its amplitude.
    disturbance = measurement.noise**2 / len(measurement.motion) + measurement.clutter
    steps = np.sqrt(disturbance / (2 * INDEPENDENT_PIXELS))[:, None] * np.eye(signals.shape[1])
    variance += np.sum((lighting.read(signals[:, None] + steps) - reading[:, None]) ** 2, axis=1)

    nudge = np.where(so2 > 0.5, -_NUDGE, _NUDGE)
    feedback = ((modelled.shine(source, so2 + nudge).read(signals) - reading) / nudge).clip(0, _MAX_FEEDBACK)
    rest = np.array([METHOD_SD if v.sized and not v.runs_along else ROUGH_SD for v in measurement.vessels])
    sd = np.sqrt(variance / (1 - feedback) ** 2 + rest**2)
    return stdtrit(len(strays), (1 + COVERAGE) / 2) * sd, caveat
