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
from genmc.reporting.results import Results
from genmc.reporting.tables import Row, Table, mean_and_sd
from genmc.studies.findings import FC_MC, KINDS, Finding, draw_findings, errors_by_method
from genmc.studies.references import Example, wavelength_pairs
from genmc.studies.scoring import error_cell
from genmc.studies.study import Materials, Study

_TITLE = "sO2 from ideal, simulated signals"


@dataclass(frozen=True)
class VesselSo2(Study):
    """LU, LU* and FC on signals that are each vessel's true absorption times its reference fluence.

    Attributes:
        energies: Relative pulse energies at 690 and 850 nm.
    """

    energies: Sequence[float]

    def __post_init__(self) -> None:
        check_energies(self.energies, len(SO2_WAVELENGTHS_NM))

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table and the figure `so2`."""
        vessels: list[tuple[Role, Finding]] = []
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

        kinds = {name: [finding for role, finding in vessels if role is kind] for name, kind in KINDS.items()}
        # Each vessel comes once for every absorption setting.
        results.add_figure("so2", draw_findings(kinds, _TITLE, independent=False))
        rows: list[Row] = [
            {
                "Method": name,
                "Error (points)": mean_and_sd(errors, ".1f"),
                "Size": error_cell(errors[~np.isnan(errors)]),
                "Unread": int(np.isnan(errors).sum()),
            }
            for name, errors in errors_by_method([finding for _, finding in vessels]).items()
        ]
        note = (
            "Error is mean ± SD, and its size median / 95th percentile. The tissue is known exactly. Signals "
            "come from one half-run and FC-MC uses the other, so its error is Monte Carlo noise."
        )
        results.add_table("so2", Table(f"{_TITLE}, in {len(vessels)} vessels", rows, note))

    def _read(
        self, pair: Sequence[Example], sources: Mapping[str, NDArray]
    ) -> Iterator[tuple[Role, Finding]]:
        """Yield the role of each lit vessel, and what each method reads in it."""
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
                    "LU": unmix(signals, nm, clip=False),
                    "LU*": unmix(signals, nm, energies=self.energies),
                }
                for name, maps in {**sources, FC_MC: other_half}.items():
                    readings[name] = unmix(signals, nm, maps[:, region].mean(axis=1), self.energies)
                percent = {name: 100 * float(so2) for name, so2 in readings.items()}
                yield role, Finding(100 * float(unmix(mua, nm)), percent, {})
