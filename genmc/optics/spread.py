"""How far real tissue strays from its recipe."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from genmc.optics.recipes import MELANIN_PER_SKIN_TYPE, RECIPES, Change, Role

TRUNCATION_SD = 2.0
"""Factors are log-normal, cut off at this many standard deviations."""


class Spread(NamedTuple):
    """Standard deviations between people of the fields of a `Change`; for a factor, of its logarithm."""

    scattering: float
    # The 0.12 to 0.41 % of Jacques's four rows of skin in vivo, which we assume of other tissue too.
    blood: float = float(np.log([0.20, 0.34, 0.41, 0.12]).std())
    # The rest are our assumptions.
    water: float = 0.15
    fat: float = 0.15
    scattering_power: float = 0.25
    so2: float = 0.08


def _log_sd(mean: float, sd: float) -> float:
    return float(np.sqrt(np.log1p((sd / mean) ** 2)))


# Measured scattering, as mean and SD: skin in vivo at 850 nm (Jonasson 2018), and fat and soft tissue across
# the studies that Jacques collects. Muscle borrows soft tissue's.
SPREADS: Mapping[Role, Spread] = {
    Role.SKIN: Spread(_log_sd(1.13, 0.27)),
    Role.FAT: Spread(_log_sd(1.84, 0.90)),
    Role.MUSCLE: Spread(_log_sd(1.89, 1.02)),
    Role.SOFT_TISSUE: Spread(_log_sd(1.89, 1.02)),
}
"""The spread of each bulk tissue. Skin's holds for its two layers together."""


def draw_changes(rng: np.random.Generator, skin_types: float = 1.0) -> dict[Role, Change]:
    """Draw one person's tissue, as `changes` for `Anatomy.tissue`.

    Melanin is log-uniform over `skin_types` either way, and the rest follows `SPREADS`.
    """
    melanin = MELANIN_PER_SKIN_TYPE ** rng.uniform(-skin_types, skin_types)
    spreads = np.array(list(SPREADS.values()))
    tail = ndtr(-TRUNCATION_SD)
    shifts = spreads * ndtri(rng.uniform(tail, 1 - tail, spreads.shape))
    changes = {}
    for role, shift in zip(SPREADS, map(Spread._make, shifts.tolist()), strict=True):
        changes[role] = Change(
            so2=RECIPES[Role.DERMIS if role is Role.SKIN else role].so2 + shift.so2,
            melanin=melanin,
            blood=math.exp(shift.blood),
            water=math.exp(shift.water),
            fat=math.exp(shift.fat),
            scattering=math.exp(shift.scattering),
            scattering_power=shift.scattering_power,
        )
    return changes
