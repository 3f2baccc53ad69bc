"""The optical properties of each kind of tissue, from its chromophores.

No value here is the paper's, whose tables we do not have. Where measurements in vivo disagree with fits to
excised tissue, we follow the former. "Jacques" is Phys. Med. Biol. 58:R37 (2013), and "Jonasson" the cohorts
of J. Biomed. Opt. 23:121608 (2018) and 28:115001 (2023).
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np

from genmc.optics import spectra
from genmc.optics.checks import check_count, check_number
from genmc.optics.medium import PROPERTIES, Medium

SKIN_TYPES = ("I", "II", "III", "IV", "V", "VI")
"""Fitzpatrick's names of skin types 1 to 6."""

# In vivo, epidermal melanin absorbs 0.3 to 1.2 per mm at 694 nm in Caucasian and Asian skin, and about 2.5 in
# African skin (Norvang et al., Lasers Med. Sci. 12:99, 1997). Even ratios between types are our assumption.
MELANOSOME_FRACTIONS = tuple(np.geomspace(0.3, 2.5, len(SKIN_TYPES)) / spectra.melanosomes(694))
"""Share of the epidermis that melanosomes fill, for each skin type."""
MELANIN_PER_SKIN_TYPE = MELANOSOME_FRACTIONS[1] / MELANOSOME_FRACTIONS[0]
"""Factor on melanin from one skin type to the next."""

EPIDERMIS_MM = 0.1
SKIN_MM = 2.0
"""Our default thickness of epidermis and dermis together."""
WATER_N = 1.33
_PIVOT_NM = 770  # Where a change of scattering's power leaves scattering as it was.


class Role(StrEnum):
    """What a region is made of. `Role(name)` takes any letter case, and spaces for underscores."""

    GEL = "gel"
    SKIN = "skin"  # Epidermis and dermis as one layer.
    EPIDERMIS = "epidermis"
    DERMIS = "dermis"
    FAT = "fat"
    MUSCLE = "muscle"
    SOFT_TISSUE = "soft_tissue"
    ARTERY = "artery"
    VEIN = "vein"
    INTRALIPID = "intralipid"
    TUBE = "tube"

    @classmethod
    def _missing_(cls, value: object) -> "Role":
        name = "_".join(str(value).upper().replace("-", " ").split())
        if name not in cls.__members__:
            raise ValueError(f"{value!r} is not a role. Choose from: {', '.join(cls)}.")
        return cls[name]


@dataclass(frozen=True)
class Change:
    """How one subject's tissue differs from its recipe, at every wavelength.

    Attributes:
        so2: Saturation of its blood, or Q of a tube, from 0 to 1. None keeps the recipe's.
        melanin: Factor on the melanin of the skin type.
        blood: Factor on haemoglobin, or on the sulfates of a tube or the ink of a phantom.
        water: Factor on water.
        fat: Factor on fat.
        scattering: Factor on reduced scattering at 770 nm, midway between the usual 690 and 850 nm.
        scattering_power: Added to the power b with which scattering falls with wavelength.
    """

    so2: float | None = None
    melanin: float = 1.0
    blood: float = 1.0
    water: float = 1.0
    fat: float = 1.0
    scattering: float = 1.0
    scattering_power: float = 0.0

    def __post_init__(self) -> None:
        if self.so2 is not None:
            check_number("so2", self.so2, 0, 1, "It is a fraction, not a percentage.")
        for name in ("melanin", "blood", "water", "fat", "scattering"):
            check_number(f"The factor on {name}", getattr(self, name), 0, 100)
        check_number("scattering_power", self.scattering_power, -2, 2)

    def scattering_at(self, wavelength_nm: float) -> float:
        """Return the factor on reduced scattering at a wavelength."""
        return self.scattering * (wavelength_nm / _PIVOT_NM) ** -self.scattering_power


@dataclass(frozen=True)
class Recipe:
    """A tissue as volume fractions (Jacques, equation 12) and a scattering law, a (λ / 500 nm)^-b.

    A `g` of None is skin's, 0.62 + 0.00029 λ (van Gemert et al. 1989).
    """

    blood: float
    so2: float
    water: float
    fat: float
    musp_500_per_mm: float
    scattering_power: float
    g: float | None
    n: float


# Skin scatters 3.22 per mm at 475 nm and 1.20 at 850 nm in vivo, half of what fits to excised skin give, and
# the dermis absorbs 0.0035 to 0.0048 per mm at 850 nm, which leaves no room for a baseline (Jonasson).
# Other fractions and scattering laws are from Jacques, Tables 1 to 3. Our assumptions: soft tissue's
# composition, the water of epidermis and muscle, the dermis's saturation, and g and n of deep tissue.
RECIPES = {
    Role.EPIDERMIS: Recipe(0.0, 0.0, 0.2, 0.0, 2.95, 1.696, None, 1.42),
    Role.DERMIS: Recipe(0.002, 0.75, 0.65, 0.0, 2.95, 1.696, None, 1.39),
    Role.FAT: Recipe(0.0054, 0.76, 0.11, 0.69, 1.84, 0.672, 0.9, 1.46),
    Role.MUSCLE: Recipe(0.0503, 0.641, 0.7, 0.0, 1.30, 0.926, 0.93, 1.37),
    Role.SOFT_TISSUE: Recipe(0.02, 0.7, 0.65, 0.1, 1.89, 1.286, 0.9, 1.37),
    Role.ARTERY: Recipe(1.0, 0.98, 0.0, 0.0, 2.20, 0.660, 0.983, 1.37),
    Role.VEIN: Recipe(1.0, 0.75, 0.0, 0.0, 2.20, 0.660, 0.983, 1.37),
    Role.GEL: Recipe(0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.9, WATER_N),
}
PHANTOM_INK_FRACTION = 4e-6  # The paper's 0.0004 %.
DEFAULT_Q = 0.8  # The middle one of the paper's three mixtures.


def check_skin_type(skin_type: int | str | None) -> int:
    """Return a Fitzpatrick type as 1 to 6, given as 4, "4", "IV" or "iv", or raise ValueError."""
    hint = "Give the Fitzpatrick type, I to VI or 1 to 6."
    name = str(skin_type).strip().upper()
    if name in SKIN_TYPES:
        return SKIN_TYPES.index(name) + 1
    if skin_type is None or (isinstance(skin_type, str) and not name.isdecimal()):
        raise ValueError(f"The skin type is {skin_type!r}. {hint}")
    return check_count("The skin type", int(name) if name.isdecimal() else skin_type, 1, 6, hint)


def medium(
    role: Role, wavelength_nm: float, skin_type: int | str | None = None, change: Change | None = None
) -> Medium:
    """Return a role's optical properties. Only skin and epidermis need a skin type."""
    role, change = Role(role), change or Change()
    wavelength_nm = check_number("wavelength_nm", wavelength_nm, *spectra.WAVELENGTH_RANGE_NM)
    if role is Role.SKIN:
        layers = (medium(layer, wavelength_nm, skin_type, change) for layer in (Role.EPIDERMIS, Role.DERMIS))
        return mix(*layers, share=EPIDERMIS_MM / SKIN_MM)
    if role is Role.INTRALIPID:
        return _intralipid(wavelength_nm, change)
    if role is Role.TUBE:
        q = DEFAULT_Q if change.so2 is None else change.so2
        return Medium(change.blood * float(spectra.sulfates(wavelength_nm, q)), 0.0, n=WATER_N)
    recipe = RECIPES[role]
    so2 = recipe.so2 if change.so2 is None else change.so2
    oxy, deoxy, water, fat, melanosomes = _absorbers(wavelength_nm)
    mua_per_mm = (
        change.blood * recipe.blood * (so2 * oxy + (1 - so2) * deoxy)
        + change.water * recipe.water * water
        + change.fat * recipe.fat * fat
    )
    if role is Role.EPIDERMIS:
        mua_per_mm += change.melanin * MELANOSOME_FRACTIONS[check_skin_type(skin_type) - 1] * melanosomes
    musp_per_mm = recipe.musp_500_per_mm * (wavelength_nm / 500) ** -recipe.scattering_power
    g = 0.62 + 0.00029 * wavelength_nm if recipe.g is None else recipe.g
    return Medium(float(mua_per_mm), change.scattering_at(wavelength_nm) * musp_per_mm, g, recipe.n)


def mix(first: Medium, second: Medium, *, share: float) -> Medium:
    """Return the thickness-weighted mean of two layers, of which `first` makes up `share`."""
    pairs = ((getattr(first, name), getattr(second, name)) for name in PROPERTIES)
    return Medium(*(other + share * (value - other) for value, other in pairs))


@lru_cache(maxsize=64)
def _absorbers(wavelength_nm: float) -> tuple[float, ...]:
    each = (spectra.oxyhaemoglobin, spectra.deoxyhaemoglobin, spectra.water, spectra.fat, spectra.melanosomes)
    return tuple(float(spectrum(wavelength_nm)) for spectrum in each)


def _intralipid(wavelength_nm: float, change: Change) -> Medium:
    """Return the paper's phantom, whose "1 % Intralipid" we read as 1 % lipid."""
    # A tenth of the 10 % stock of van Staveren et al., Appl. Opt. 30:4507 (1991).
    mus_per_mm, g = 0.1 * 2.54e8 * wavelength_nm**-2.4, 1.1 - 0.00058 * wavelength_nm
    ink_per_mm = change.blood * PHANTOM_INK_FRACTION * spectra.india_ink(wavelength_nm)
    mua_per_mm = ink_per_mm + change.water * spectra.water(wavelength_nm)
    return Medium(float(mua_per_mm), change.scattering_at(wavelength_nm) * mus_per_mm * (1 - g), g, WATER_N)
