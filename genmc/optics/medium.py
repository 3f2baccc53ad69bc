"""The optical properties of one material at one wavelength."""

from dataclasses import dataclass

from genmc.optics.checks import check_number

PROPERTIES = ("mua_per_mm", "musp_per_mm", "g", "n")
"""Order of the property axis in every table and map."""

USUAL_G = 0.9
MAX_MUA_PER_MM = 50.0
# Twice the epidermis at 650 nm, so that most coefficients typed per cm are caught.
MAX_MUSP_PER_MM = 15.0
_UNIT_HINT = "Coefficients are per mm: divide a value per cm by 10."


@dataclass(frozen=True)
class Medium:
    """A homogeneous material at one wavelength.

    Attributes:
        mua_per_mm: Absorption coefficient.
        musp_per_mm: Reduced scattering coefficient, µs (1 - g). Zero for a clear medium such as gel.
        g: Henyey-Greenstein anisotropy.
        n: Refractive index.
    """

    mua_per_mm: float
    musp_per_mm: float
    g: float = USUAL_G
    n: float = 1.4

    def __post_init__(self) -> None:
        limits = {
            "mua_per_mm": (0.0, MAX_MUA_PER_MM, _UNIT_HINT),
            "musp_per_mm": (0.0, MAX_MUSP_PER_MM, f"{_UNIT_HINT} This is reduced scattering, µs (1 - g)."),
            "g": (-0.9, 0.995, ""),
            "n": (1.0, 2.0, ""),
        }
        if self.musp_per_mm == 0:
            # Tools write 0 or 1 for a clear medium's g. It has no meaning there, so it must change no result.
            check_number("g", self.g, -1, 1)
            object.__setattr__(self, "g", USUAL_G)
        for name, limit in limits.items():
            object.__setattr__(self, name, check_number(name, getattr(self, name), *limit))
