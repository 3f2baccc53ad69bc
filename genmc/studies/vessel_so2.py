"""What each source of fluence does to the sO2 of the test set's vessels, with no scanner in the way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from genmc.anatomy import Role
from genmc.anatomy.model import VESSEL_ROLES
from genmc.metrics import MIN_SHARE_OF_PEAK, SO2_WAVELENGTHS_NM
from genmc.oximetry import unmix
from genmc.oximetry.scan import check_energies
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import journal_style, new_figure
from genmc.reporting.results import Results
from genmc.reporting.tables import Table, mean_and_sd
from genmc.studies.references import Example, wavelength_pairs
from genmc.studies.scoring import error_cell
from genmc.studies.study import Materials, Study

_TITLE = "sO2 from ideal signals"
_TRUTH = "Truth"


@dataclass(frozen=True)
class VesselSo2(Study):
    """LU, LU* and FC on signals that are each vessel's true absorption times its reference fluence.

    Attributes:
        energies: Relative pulse energies at 690 and 850 nm.
    """

    energies: Sequence[float]

    def __post_init__(self) -> None:
        check_energies(self.energies, len(SO2_WAVELENGTHS_NM))

    @journal_style()
    def run(self, materials: Materials, results: Results) -> None:
        """Add the table and the figure `so2`."""
        vessels: list[tuple[Role, dict[str, float]]] = []
        for examples in materials.references:
            for positions in wavelength_pairs(examples):
                pair = [examples[position] for position in positions]
                sources = {
                    f"FC-{m.name}": np.stack([m.predict(e.tissue) for e in pair]) for m in materials.models
                }
                vessels += self._read(pair, sources)
        if not vessels:
            note = (
                "This test set has no lit vessels at both 690 and 850 nm. data=heldout and data=tuning have."
            )
            results.add_table("so2", Table(_TITLE, [], note))
            return

        roles = np.array([role for role, _ in vessels])
        readings = {name: np.array([each[name] for _, each in vessels]) for name in vessels[0][1]}
        truth = readings.pop(_TRUTH)
        errors = {name: values - truth for name, values in readings.items()}
        figure, (axes,) = new_figure(1, 3, (1.2 + 0.25 * len(readings), 2.8))
        for panel, role, title in zip(axes, (Role.VEIN, Role.ARTERY), ("Veins", "Arteries"), strict=False):
            own = roles == role
            draw_boxes(panel, {name: values[own] for name, values in readings.items()}, truth=truth[own])
            panel.set_title(f"{title} (n = {own.sum()})")
        draw_boxes(axes[2], errors, "Reading less truth (points)", truth=0.0)
        axes[2].set_title("All vessels")
        figure.suptitle(f"Simulated {_TITLE}. Dashed line and band: median and IQR of the truth")
        results.add_figure("so2", figure)

        rows = [
            {
                "Method": name,
                "Error (points)": mean_and_sd(each, ".1f"),
                "Size": error_cell(each[~np.isnan(each)]),
            }
            | {"Unread": int(np.isnan(each).sum())}
            for name, each in errors.items()
        ]
        note = (
            "Error is mean ± SD, and its size median / 95th percentile. The tissue is known exactly. Signals "
            "come from one half-run and FC-MC uses the other, so its error is Monte Carlo noise."
        )
        results.add_table("so2", Table(f"{_TITLE}, in {len(vessels)} simulated vessels", rows, note))

    def _read(
        self, pair: Sequence[Example], sources: Mapping[str, NDArray]
    ) -> Iterator[tuple[Role, dict[str, float]]]:
        """Yield the role of each lit vessel, and its sO2 in % by each method."""
        light, other_half = (np.stack([e.reference.batches[half] for e in pair]) for half in (0, -1))
        dark = MIN_SHARE_OF_PEAK * light[:, pair[0].tissue.scatters].max(axis=1)
        for label, role in pair[0].roles.items():
            if role not in VESSEL_ROLES:
                continue
            mua = np.array([example.tissue.media[label].mua_per_mm for example in pair])
            regions, count = ndimage.label(pair[0].tissue.labels == label)
            for region in (regions == number for number in range(1, count + 1)):
                fluence = light[:, region].mean(axis=1)
                if np.any(fluence < dark):
                    continue
                signals, nm = mua * fluence * self.energies, SO2_WAVELENGTHS_NM
                readings = {
                    _TRUTH: unmix(mua, nm),
                    "LU": unmix(signals, nm, clip=False),
                    "LU*": unmix(signals, nm, energies=self.energies),
                }
                for name, maps in {**sources, "FC-MC": other_half}.items():
                    readings[name] = unmix(signals, nm, maps[:, region].mean(axis=1), self.energies)
                yield role, {name: 100 * float(so2) for name, so2 in readings.items()}
