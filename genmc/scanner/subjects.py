"""Simulated subjects and phantoms. Their sizes are our assumptions, except where marked as the paper's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from genmc.anatomy import Change, Layers, Role
from genmc.anatomy.model import VESSEL_ROLES
from genmc.optics.checks import check_choice, check_number
from genmc.optics.recipes import check_skin_type
from genmc.optics.spread import draw_changes
from genmc.oximetry import PIXEL_MM, Acoustics
from genmc.scanner.specimen import LATERALS_MM, Inclusion, Specimen

Spread = Literal["none", "narrow", "wide", "layered"]

SO2_RANGES = {Role.ARTERY: (0.9, 1.0), Role.VEIN: (0.5, 0.9)}
DEPTH_RANGE_MM = (2.0, 10.0)
"""Of a vessel's centre under the skin."""
MAX_STANDOFF_MM = 18.0
CONTACT_SHARE = 0.2
# Their order decides which draws each one gets, and so what a seed means.
_STRAYING_ROLES = (Role.EPIDERMIS, Role.DERMIS, Role.SOFT_TISSUE, *VESSEL_ROLES, Role.FAT, Role.MUSCLE)


def random_subject(
    seed: int, skin_type: int | str, spread: Spread = "narrow", standoff_mm: float | None = None
) -> Specimen:
    """Return a limb with an artery and two veins, 0.6 to 3 mm high, under skin 1.5 to 2.5 mm thick.

    Args:
        seed: The same seed gives the same subject, whatever is then done with it.
        skin_type: Fitzpatrick type.
        spread: How far its tissues stray from their recipes. "narrow" is within ±20 % for melanin and ±25 %
            for each tissue's other concentrations and scattering. "wide" is all that intervals allow for.
            "layered" is narrow, but with up to 4 mm of fat over muscle where the model has soft tissue.
        standoff_mm: Gel above the skin's highest point. By default 2 to 10 mm, or for one in five contact.
    """
    skin_type = check_skin_type(skin_type)
    check_choice("spread", spread, get_args(Spread))
    shape_rng, optics_rng = np.random.default_rng(seed).spawn(2)
    # Drawn even where it is given, so that the rest of the subject stays the same.
    drawn_mm = shape_rng.uniform(2, 10) * (shape_rng.random() > CONTACT_SHARE)
    standoff_mm = drawn_mm if standoff_mm is None else _check_standoff(standoff_mm)
    surface_mm = (standoff_mm + _limb_outline(shape_rng)) * (standoff_mm > 0)
    layers = Layers(skin_mm=shape_rng.uniform(1.5, 2.5))

    vessels: list[Inclusion] = []
    while len(vessels) < 3:
        role = Role.VEIN if vessels else Role.ARTERY
        under_mm, lateral_mm = shape_rng.uniform(*DEPTH_RANGE_MM), shape_rng.uniform(-10, 10)
        vessel = Inclusion(
            role,
            so2=shape_rng.uniform(*SO2_RANGES[role]),
            depth_mm=under_mm + float(np.interp(lateral_mm, LATERALS_MM, surface_mm)),
            lateral_mm=lateral_mm,
            radius_mm=shape_rng.uniform(0.3, min(1.5, under_mm - 1.5)),
            aspect=shape_rng.uniform(1.0, 1.4) if role is Role.VEIN else 1.0,
        )
        if all(_gap_mm(vessel, other) > 0.5 for other in vessels):
            vessels.append(vessel)

    changes: dict[Role, Change] = {}
    if spread == "wide":
        changes = draw_changes(optics_rng)
    elif spread != "none":
        melanin = optics_rng.uniform(0.8, 1.2)
        for role in _STRAYING_ROLES:
            blood, water, fat, scattering = optics_rng.uniform(0.75, 1.25, 4)
            changes[role] = Change(melanin=melanin, blood=blood, water=water, fat=fat, scattering=scattering)
    if spread == "layered":
        layers = replace(layers, fat_mm=shape_rng.uniform(0, 4), beneath=Role.MUSCLE)
    return Specimen(surface_mm, layers, tuple(vessels), skin_type, changes)


def flat_subject(
    skin_type: int | str,
    depths_mm: Sequence[float] = (3.0, 6.0, 10.0),
    so2: float = 0.75,
    standoff_mm: float = 6.0,
) -> Specimen:
    """Return flat skin that follows its recipes, over 1 mm veins side by side at `depths_mm` under it."""
    standoff_mm = _check_standoff(standoff_mm)
    laterals_mm = np.linspace(-11, 11, 2 * len(depths_mm) + 1)[1::2].tolist()
    veins = tuple(
        Inclusion(Role.VEIN, so2, standoff_mm + check_number("depths_mm", under_mm, 1, 13), lateral_mm, 0.5)
        for under_mm, lateral_mm in zip(depths_mm, laterals_mm, strict=True)
    )
    return Specimen(np.full(len(LATERALS_MM), standoff_mm), Layers(), veins, check_skin_type(skin_type))


def tube_phantom(q: float) -> Specimen:
    """Return the paper's four 0.5 mm tubes of sulfates in Intralipid under water, with Q from 0 to 1.

    The tubes lie 3 to 12 mm deep under 6 mm of water, and have no walls.
    """
    water_mm, q = 6.0, check_number("q", q, 0, 1, "It is a fraction, not a percentage.")
    places_mm = ((3.0, -7.5), (6.0, -2.5), (9.0, 2.5), (12.0, 7.5))
    tubes = tuple(Inclusion(Role.TUBE, q, water_mm + under, lateral, 0.25) for under, lateral in places_mm)
    return Specimen(
        np.full(len(LATERALS_MM), water_mm),
        Layers(skin_layers=0, beneath=Role.INTRALIPID),
        tubes,
        skin_type=None,
        acoustics=Acoustics(sound_speed_m_per_s=Acoustics.standoff_speed_m_per_s),
    )


def _limb_outline(rng: np.random.Generator) -> NDArray[np.float64]:
    """Return a tilted, curved and wavy line whose highest point is at depth 0."""
    waves = ndimage.gaussian_filter1d(rng.standard_normal(len(LATERALS_MM)), 2.5 / PIXEL_MM, mode="wrap")
    outline_mm = (
        rng.uniform(-0.08, 0.08) * LATERALS_MM
        + LATERALS_MM**2 / (2 * rng.uniform(50, 300))
        + waves * rng.uniform(0.05, 0.25) / waves.std()
    )
    return outline_mm - outline_mm.min()


def _gap_mm(first: Inclusion, second: Inclusion) -> float:
    apart_mm = np.hypot(first.depth_mm - second.depth_mm, first.lateral_mm - second.lateral_mm)
    return float(apart_mm) - first.radius_mm * first.aspect - second.radius_mm * second.aspect


def _check_standoff(standoff_mm: float) -> float:
    return check_number("standoff_mm", standoff_mm, 0, MAX_STANDOFF_MM)
