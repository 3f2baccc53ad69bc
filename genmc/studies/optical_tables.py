"""Our counterparts of the paper's Tables 2 and 3, printed from the values in use."""

from dataclasses import dataclass

from genmc.datasets.optics import RANGES
from genmc.metrics import SO2_WAVELENGTHS_NM
from genmc.optics.recipes import EPIDERMIS_MM, MELANOSOME_FRACTIONS, SKIN_MM, SKIN_TYPES, Role, medium
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Numbers, Table, number, span
from genmc.studies.study import Materials, Study

_HEADINGS = ("Absorption (1/mm)", "Reduced scattering (1/mm)", "g", "n")
_OURS = "These values are ours, not the paper's."


@dataclass(frozen=True)
class OpticalTables(Study):
    """The ranges from which optical properties are drawn, and the skin of each Fitzpatrick type."""

    needs_test_set = False

    def run(self, materials: Materials, results: Results) -> None:
        """Add the tables `optical_ranges` and `skin_types`."""
        ranges: list[dict[str, Cell]] = [
            {"Medium": role, **{h: span(*limit, "g") for h, limit in zip(_HEADINGS, limits, strict=True)}}
            for role, limits in RANGES.items()
        ]
        note = f"{_OURS} data.optics=ranges draws within them, and they hold every recipe with its spread."
        results.add_table("optical_ranges", Table("Optical ranges, 650 to 1000 nm", ranges, note))

        types: list[dict[str, Cell]] = [
            {
                "Skin type": name,
                "Melanosomes in the epidermis (%)": number(100 * fraction, ".1f"),
                "Epidermis absorption (1/mm)": _at_both(Role.EPIDERMIS, name, "mua_per_mm", ".2f"),
                "One-layer absorption (1/mm)": _at_both(Role.SKIN, name, "mua_per_mm", ".3f"),
                _HEADINGS[1]: _at_both(Role.SKIN, name, "musp_per_mm", ".2f"),
            }
            for name, fraction in zip(SKIN_TYPES, MELANOSOME_FRACTIONS, strict=True)
        ]
        note = (
            f"{_OURS} One layer is the mean of {SKIN_MM:g} mm of skin with {EPIDERMIS_MM:g} mm of epidermis."
        )
        results.add_table("skin_types", Table("Skin at 690 / 850 nm", types, note))


def _at_both(role: Role, skin_type: str, name: str, spec: str) -> Numbers:
    return Numbers(
        {f"{nm:g} nm": getattr(medium(role, nm, skin_type), name) for nm in SO2_WAVELENGTHS_NM}, spec
    )
