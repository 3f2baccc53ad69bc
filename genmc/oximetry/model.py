"""What is known or assumed about the tissue of a scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from genmc.anatomy import Anatomy, Change, Layers, Role, from_skin_line
from genmc.optics import Medium
from genmc.optics.recipes import SKIN_TYPES, check_skin_type
from genmc.oximetry.outlines import FILLED_ROLES
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.unmixing import HAEMOGLOBIN, Spectra

PAPER_LAYERS = tuple(Layers(skin_layers=1, skin_mm=skin_mm) for skin_mm in (1.5, 2.0, 2.5))
"""The paper's three skins of one layer, over which it averages fluence."""

_TRIAL_SHAPE = (64, 2)  # Just enough pixels to hold the skin and what lies under it.


@dataclass(frozen=True, eq=False)
class TissueModel:
    """What is known or assumed about a subject.

    Attributes:
        skin_type: Fitzpatrick type, 1 to 6 or "I" to "VI". None for a phantom, or for measured skin.
        layers: What lies under the skin line. With several, or several lines, they are paired and their
            fluence is averaged.
        spectra: What the vessels hold.
        measured: For any role, a `Medium` at each wavelength in nm, or a `Change` of its recipe. Intervals
            take these as exact. Vessels and tubes cannot be given: their absorption is what is sought.
        model_vessels: Put the vessels into the tissue, so that their own absorption is compensated.
    """

    skin_type: int | str | None
    layers: Layers | Sequence[Layers] = field(default_factory=Layers)
    spectra: Spectra = HAEMOGLOBIN
    measured: Mapping[Role, Change | Mapping[float, Medium]] = field(default_factory=dict)
    model_vessels: bool = True

    def __post_init__(self) -> None:
        if self.skin_type is not None:
            object.__setattr__(self, "skin_type", check_skin_type(self.skin_type))
        object.__setattr__(self, "measured", {Role(role): known for role, known in self.measured.items()})
        if sought := [role for role in self.measured if role in FILLED_ROLES]:
            raise ValueError(f"The {sought[0]}'s absorption is what is sought. Leave it out of `properties`.")
        if not self.all_layers:
            raise ValueError("layers must hold at least one Layers.")

    @property
    def all_layers(self) -> tuple[Layers, ...]:
        """`layers`, as a tuple even if there is one."""
        return (self.layers,) if isinstance(self.layers, Layers) else tuple(self.layers)

    @property
    def holds_vessels(self) -> bool:
        """Whether vessels go into the tissue, which needs their absorption in 1/mm."""
        return self.model_vessels and self.spectra.per_mm

    def check(self, wavelengths_nm: Sequence[float], anatomy: Anatomy | None = None) -> None:
        """Raise ValueError unless this describes its layers, or a drawn anatomy, at these wavelengths."""
        self.spectra.at(wavelengths_nm)
        anatomy = anatomy or from_skin_line(0.0, _TRIAL_SHAPE, PIXEL_MM, self.all_layers[0])
        for wavelength_nm in wavelengths_nm:
            anatomy.media(wavelength_nm, self.skin_type, self.changes(wavelength_nm))

    def changes(self, wavelength_nm: float) -> dict[Role, Change | Medium]:
        """Return what was measured at one wavelength."""
        changes: dict[Role, Change | Medium] = {}
        for role, known in self.measured.items():
            if not isinstance(known, Change) and wavelength_nm not in known:
                raise ValueError(f"The measured {role} has no values at {wavelength_nm:g} nm. Add them.")
            changes[role] = known if isinstance(known, Change) else known[wavelength_nm]
        return changes

    def assumptions(self, drawn: bool) -> list[str]:
        """Return the model in sentences, for a mask that was `drawn` or else for its layers."""
        sentences = ["The tissue is the drawn mask."] if drawn else [_describe(x) for x in self.all_layers]
        if self.skin_type is not None:
            sentences.append(f"The skin is of type {SKIN_TYPES[int(self.skin_type) - 1]}.")
        if self.measured:
            sentences.append(f"Optical properties are as given for: {', '.join(self.measured)}.")
        rest = "Other optical properties" if self.measured else "Optical properties"
        sentences.append(f"{rest} follow our recipes from the literature.")
        sentences.append("The imaging plane extends unchanged in elevation.")
        if self.holds_vessels:
            sentences.append("Each vessel's own absorption is part of the model.")
        else:
            sentences.append("Vessels are not in the model, so their own absorption colours their readings.")
        return sentences


def _describe(layers: Layers) -> str:
    parts = []
    if layers.skin_layers:
        merged = ", as one layer" if layers.skin_layers == 1 else ""
        parts.append(f"{layers.skin_mm:g} mm of skin ({layers.epidermis_mm:g} mm of it epidermis{merged})")
    if layers.fat_mm:
        parts.append(f"{layers.fat_mm:g} mm of fat")
    parts.append(layers.beneath.replace("_", " "))
    return f"Under the surface: {', then '.join(parts)}."
