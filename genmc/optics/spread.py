"""How far real tissue strays from its recipe."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from genmc.optics.recipes import MELANIN_PER_SKIN_TYPE, RECIPES, Change, Role

TRUNCATION_SD = 2.0
"""Factors are log-normal, cut off at this many standard deviations."""


class Spread(NamedTuple):
    """Standard deviations between people, of the logarithm of each factor of a `Change`, and of sO2."""

    blood: float
    water: float
    fat: float
    scattering: float
    so2: float


def _log_sd(mean: float, sd: float) -> float:
    return float(np.sqrt(np.log1p((sd / mean) ** 2)))


# Scattering is measured: skin by Jonasson 2018 (in vivo, 850 nm), fat and soft tissue across the studies that
# Jacques collects; muscle borrows soft tissue's. Blood follows the 0.12 to 0.41 % of his four rows of skin
# in vivo. That this carries over to other tissue, and the spreads of water, fat and sO2, are our assumptions.
_BLOOD_SD = float(np.log([0.20, 0.34, 0.41, 0.12]).std())
SPREADS: Mapping[Role, Spread] = {
    Role.SKIN: Spread(_BLOOD_SD, 0.15, 0.15, _log_sd(1.13, 0.27), 0.08),
    Role.FAT: Spread(_BLOOD_SD, 0.15, 0.15, _log_sd(1.84, 0.90), 0.08),
    Role.MUSCLE: Spread(_BLOOD_SD, 0.15, 0.15, _log_sd(1.89, 1.02), 0.08),
    Role.SOFT_TISSUE: Spread(_BLOOD_SD, 0.15, 0.15, _log_sd(1.89, 1.02), 0.08),
}
"""The spread of each bulk tissue. Skin's holds for its two layers together."""


def draw_changes(rng: np.random.Generator, skin_types: float = 1.0, scale: float = 1.0) -> dict[Role, Change]:
    """Draw one person's tissue, as `changes` for `Anatomy.tissue`.

    Args:
        rng: Source of randomness.
        skin_types: Melanin is log-uniform over this many skin types either way.
        scale: Factor on every standard deviation in `SPREADS`.
    """
    melanin = MELANIN_PER_SKIN_TYPE ** rng.uniform(-skin_types, skin_types)
    changes = {}
    for role, spread in SPREADS.items():
        normal = rng.standard_normal(len(spread))
        while (outside := np.abs(normal) > TRUNCATION_SD).any():
            normal[outside] = rng.standard_normal(outside.sum())
        *log_factors, so2_shift = scale * normal * spread
        so2 = RECIPES[Role.DERMIS if role is Role.SKIN else role].so2 + so2_shift
        changes[role] = Change(min(max(so2, 0.0), 1.0), melanin, *np.exp(log_factors).tolist())
    return changes
