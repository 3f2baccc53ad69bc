"""Ways to draw the optical properties of an anatomy.

A case's settings differ in absorption alone, so that one set of photon paths serves them all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genmc.anatomy import Anatomy, Change, Role
from genmc.anatomy.shapes import log_uniform
from genmc.optics.medium import PROPERTIES
from genmc.optics.recipes import EPIDERMIS_MM, SKIN_TYPES, WATER_N
from genmc.optics.spectra import SULFATE_LIMIT_NM, WAVELENGTH_RANGE_NM
from genmc.optics.spread import draw_changes


class Optics(NamedTuple):
    """(setting, medium, 4) properties, by ascending label, and what they stand for where that is known."""

    tables: NDArray[np.float64]
    wavelength_nm: float | None = None
    skin_types: tuple[int, ...] | None = None


class Ranges(NamedTuple):
    """Limits of each property. The coefficients and 1 - g are drawn log-uniformly, and n uniformly."""

    mua_per_mm: tuple[float, float]
    musp_per_mm: tuple[float, float]
    g: tuple[float, float]
    n: tuple[float, float]


# Our choice: what the literature reports from 650 to 1000 nm, widened to hold every recipe with its spread.
_DEEP = Ranges((0.0004, 0.25), (0.2, 4.5), (0.45, 0.96), (1.32, 1.49))
_BLOOD = Ranges((0.05, 3.0), (0.8, 3.0), (0.85, 0.988), (1.33, 1.43))
RANGES = {
    Role.GEL: Ranges((0.0001, 0.08), (0.0, 0.0), (0.9, 0.9), (1.30, 1.42)),
    Role.SKIN: Ranges((0.0015, 3.0), (0.45, 5.5), (0.7, 0.96), (1.33, 1.48)),
    Role.EPIDERMIS: Ranges((0.015, 15.0), (0.45, 8.0), (0.7, 0.96), (1.33, 1.48)),
    Role.DERMIS: Ranges((0.0003, 0.3), (0.45, 5.5), (0.7, 0.96), (1.33, 1.48)),
    Role.FAT: _DEEP,
    Role.MUSCLE: _DEEP,
    Role.SOFT_TISSUE: _DEEP,
    Role.ARTERY: _BLOOD,
    Role.VEIN: _BLOOD,
    Role.INTRALIPID: _DEEP._replace(n=(1.32, 1.37)),
    Role.TUBE: Ranges((0.03, 3.0), (0.0, 0.0), (0.9, 0.9), (1.32, 1.43)),
}
_USUAL_DEEP_MUS_PER_MM = 20.0  # Run time goes with µs, so few anatomies scatter more than this at depth.
_SETTING_SPREAD = 4.0  # The weakest absorber sets the run time, so a case's settings stay within this factor.


def physiological(
    rng: np.random.Generator, anatomy: Anatomy, settings: int, wavelength_nm: float | None
) -> Optics:
    """Draw a skin type and concentrations for each setting, and a wavelength unless one is given."""
    types = np.resize(rng.permutation(len(SKIN_TYPES)) + 1, settings).tolist()
    people = [_person(rng, melanin_spread=1.0) for _ in range(settings)]
    return _from_recipes(rng, anatomy, wavelength_nm, types, people)


def skin_types(
    rng: np.random.Generator, anatomy: Anatomy, settings: int, wavelength_nm: float | None
) -> Optics:
    """Draw one person, whose settings are the skin types in order."""
    types = [setting % len(SKIN_TYPES) + 1 for setting in range(settings)]
    return _from_recipes(rng, anatomy, wavelength_nm, types, [_person(rng, melanin_spread=0.0)] * settings)


def ranges(rng: np.random.Generator, anatomy: Anatomy, settings: int, wavelength_nm: float | None) -> Optics:
    """Draw every property of every medium from `RANGES`, with no regard to wavelength."""
    tables = np.empty((settings, len(anatomy.roles), len(PROPERTIES)))
    most_deep_mus_per_mm = _USUAL_DEEP_MUS_PER_MM if rng.random() < 0.85 else np.inf
    for column, role in zip(tables.swapaxes(0, 1), anatomy.roles.values(), strict=True):
        limits = RANGES[role]
        musp_per_mm = log_uniform(rng, *limits.musp_per_mm) if limits.musp_per_mm[0] else 0.0
        least_turn = 1 - limits.g[1]
        if limits.g == _DEEP.g:
            least_turn = max(least_turn, musp_per_mm / most_deep_mus_per_mm)
        column[:, 1:] = musp_per_mm, 1 - log_uniform(rng, least_turn, 1 - limits.g[0]), rng.uniform(*limits.n)
        column[:, 0] = _absorptions(rng, limits.mua_per_mm, settings)
        if role is Role.EPIDERMIS:  # On coarse pixels it is drawn too thick, and diluted to match.
            column[:, 0] *= min(EPIDERMIS_MM / anatomy.pixel_mm, 1.0)
        if role is Role.GEL:
            column[rng.random(settings) < 0.15, 0] = 0.0
            column[:, 3] = WATER_N if rng.random() < 0.6 else column[0, 3]
    if rng.random() < 0.3:  # Many users give all tissue one index, and then nothing reflects inside it.
        tables[tables[..., 1] > 0, 3] = rng.uniform(1.33, 1.45)
    return Optics(tables)


def mixed(rng: np.random.Generator, anatomy: Anatomy, settings: int, wavelength_nm: float | None) -> Optics:
    """Draw half of the anatomies as `physiological` and half as `ranges`."""
    return (physiological if rng.random() < 0.5 else ranges)(rng, anatomy, settings, wavelength_nm)


OPTICS = {draw.__name__: draw for draw in (physiological, skin_types, ranges, mixed)}


def _person(rng: np.random.Generator, melanin_spread: float) -> dict[Role, Change]:
    changes = draw_changes(rng, skin_types=melanin_spread)
    haemoglobin, blood_scattering = rng.uniform(0.75, 1.25, 2)
    changes[Role.ARTERY] = Change(rng.uniform(0.9, 1.0), blood=haemoglobin, scattering=blood_scattering)
    changes[Role.VEIN] = Change(rng.uniform(0.45, 0.9), blood=haemoglobin, scattering=blood_scattering)
    changes[Role.TUBE] = Change(rng.random(), blood=rng.uniform(0.5, 1.25))
    changes[Role.INTRALIPID] = Change(blood=log_uniform(rng, 0.3, 10), scattering=log_uniform(rng, 0.6, 1.6))
    return changes


def _from_recipes(
    rng: np.random.Generator,
    anatomy: Anatomy,
    wavelength_nm: float | None,
    types: list[int],
    people: list[dict[Role, Change]],
) -> Optics:
    roles = set(anatomy.roles.values())
    if wavelength_nm is None:
        low_nm, high_nm = WAVELENGTH_RANGE_NM
        wavelength_nm = rng.uniform(low_nm, SULFATE_LIMIT_NM if Role.TUBE in roles else high_nm)
    settings = (anatomy.media(wavelength_nm, *person).values() for person in zip(types, people, strict=True))
    tables = np.array([[[getattr(medium, name) for name in PROPERTIES] for medium in s] for s in settings])
    tables[:, :, 1:] = tables[0, :, 1:]
    has_melanin = not roles.isdisjoint((Role.SKIN, Role.EPIDERMIS))
    return Optics(tables, wavelength_nm, tuple(types) if has_melanin else None)


def _absorptions(rng: np.random.Generator, limits: tuple[float, float], count: int) -> NDArray[np.float64]:
    """Draw values near one another, each of which is log-uniform within the limits."""
    low, high = np.log(limits)
    logs = rng.uniform(low, high) + np.log(_SETTING_SPREAD) * rng.uniform(-1, 1, count)
    return np.exp(high - np.abs(high - low - np.abs(logs - low)))  # Mirrored at both limits.
