"""The paper's Figure 5 for a user's own scans, listed in a CSV file."""

import difflib
import logging
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from genmc.io import settings, tables
from genmc.io.requests import ScanRequest
from genmc.optics.checks import check_count, check_number
from genmc.oximetry import Reading
from genmc.reporting.results import Results
from genmc.reporting.scan_files import analyse_files
from genmc.reporting.tables import Cell, Table
from genmc.scanner import exact_fluence
from genmc.studies.cohort import INCLUDED, TOO_LITTLE_SIGNAL, report_cohort
from genmc.studies.findings import FC_MC, Finding
from genmc.studies.study import Materials, Study
from genmc.transport.engine import MAX_PHOTONS

log = logging.getLogger(__name__)

_ARTERY_COLUMNS = ("artery_depth_mm", "artery_lateral_mm")
_OWN_COLUMNS = ("subject", "spo2", *_ARTERY_COLUMNS)
_SCAN_COLUMNS = tuple(name for _, name, _ in settings.list_settings(ScanRequest))
_ALIASES = {
    "subject": "id|name|(subject|participant)(_id)?",
    "spo2": "sp_?o[2₂](_percent)?|pulse_ox(imeter)?",
}
_ARTERY_WITHIN_MM = 1.5


@dataclass(frozen=True)
class UserCohort(Study):
    """Each row of a CSV file is a subject. Its columns are the settings of `genmc so2`, and four more.

    `subject` is a name, and `spo2` any pulse-oximeter readings in %. `artery_depth_mm` and
    `artery_lateral_mm` say which vessel is the artery. Paths start at the file's folder.

    Attributes:
        csv: The file.
        reference_photons: For each map of FC-MC, or None to leave it out.
    """

    needs_test_set = False
    needs_engine = True

    csv: str | None
    reference_photons: float | None

    def __post_init__(self) -> None:
        if self.reference_photons is not None:
            check_count("reference_photons", self.reference_photons, 1, MAX_PHOTONS)
        path, columns = self._table.path, self._table.columns
        if {"model", "method"} & columns.keys():
            raise ValueError(
                f"{path}: one model serves the whole cohort. Drop model and method, and use models=."
            )
        for name in self._ignored:
            for close in difflib.get_close_matches(name, (*_OWN_COLUMNS, *_SCAN_COLUMNS), 1, 0.8):
                raise ValueError(
                    f"{path} has a column {name!r}. Call it {close!r}, or something less like it."
                )
        seen = {""}
        for row, name in enumerate(columns["subject"]):
            if name in seen:
                raise ValueError(
                    f"{self._table.where(row)}: give the subject a name of its own, not {name!r}."
                )
            seen.add(name)

    @cached_property
    def _table(self) -> tables.Table:
        if self.csv is None:
            raise ValueError("Give the cohort's file: study.user_cohort.csv=subjects.csv.")
        return tables.read_table(Path(str(self.csv)).expanduser(), ["subject", "pa"], _ALIASES)

    @property
    def _ignored(self) -> list[str]:
        return [name for name in self._table.columns if name not in (*_OWN_COLUMNS, *_SCAN_COLUMNS)]

    def run(self, materials: Materials, results: Results) -> None:
        """Write each subject's report, the table `cohort_selection`, and all that `report_cohort` does."""
        reports = results.folder / "subjects"
        if reports.exists():
            raise ValueError(f"{reports} holds the reports of an earlier run. Choose another results_dir.")
        included, rows = {}, []
        for row, name in enumerate(
            tqdm(self._table.columns["subject"], "Cohort", unit=" subjects", leave=False)
        ):
            folder = reports / f"{row + 1:03d}"
            try:
                findings = self._examine(row, materials, folder)
            except Exception as error:  # Whatever is wrong with one subject, the others keep their results.
                outcome = f"Failed: {error}"
                log.warning("%s: %s", name, outcome, exc_info=not isinstance(error, ValueError | OSError))
            else:
                outcome, included[name] = INCLUDED if findings else TOO_LITTLE_SIGNAL, findings
            entry: dict[str, Cell] = {"Subject": name, "Skin type": self._cells(row).get("skin_type", "")}
            report = str(folder.relative_to(results.folder)) if folder.exists() else ""
            rows.append(entry | {"Report": report, "Outcome": outcome})
        note = (
            "Where no artery is given, it is taken to be the vessel of highest sO2, which flatters the "
            "agreement with a pulse oximeter."
        )
        if self._ignored:
            note += f" Columns not used: {', '.join(self._ignored)}."
        results.add_table("cohort_selection", Table("Subjects", rows, note))
        if not included:
            raise ValueError(f"Every subject failed. {self._table.where(0)}: {rows[0]['Outcome']}")
        report_cohort(results, included, "cohort", "pulse oximeter")

    def _cells(self, row: int) -> dict[str, str]:
        return {name: cells[row] for name, cells in self._table.columns.items() if cells[row]}

    def _examine(self, row: int, materials: Materials, folder: Path) -> dict[str, Finding]:
        """Return a subject's mean finding in its "Veins" and its "Arteries", where it has those."""
        cells, model = self._cells(row), materials.models[0]
        spo2 = [
            check_number("spo2", settings.number(word), 50, 100, "Give it in %.")
            for word in cells.get("spo2", "").replace("%", " ").replace(";", " ").split()
        ]
        place_mm = [self._table.number(name, row) for name in _ARTERY_COLUMNS if name in cells]
        if len(place_mm) == 1:
            raise ValueError(f"Give both {' and '.join(_ARTERY_COLUMNS)}, or neither.")
        values = {name: cells[name] for name in _SCAN_COLUMNS if name in cells} | {"model": model.path}
        request = settings.build(ScanRequest, values, self._table.path.parent)
        result = analyse_files(request, folder, allow_unused=True)  # A column is often filled for all rows.

        sources = {f"FC-{model.name}": result}
        if self.reference_photons is not None:
            exact = partial(
                exact_fluence,
                photons=self.reference_photons,
                engine=materials.engine,
                domain=model.surrogate.card.domain,
                probe=materials.probe,
            )
            sources[FC_MC] = result.with_fluence(exact)
        reported = {at: reading for at, reading in enumerate(result.readings) if reading.reported}
        artery = _find_artery(reported, place_mm)
        kinds = {
            "Veins": ([at for at in reported if at != artery], np.nan),
            "Arteries": ([at for at in reported if at == artery], float(np.mean(spo2)) if spo2 else np.nan),
        }
        return {
            kind: Finding.mean(
                [Finding.of(truth, {n: r.readings[at] for n, r in sources.items()}) for at in own]
            )
            for kind, (own, truth) in kinds.items()
            if own
        }


def _find_artery(readings: dict[int, Reading], place_mm: list[float]) -> int | None:
    """Return the vessel at a (depth, lateral) place, or with no place the one of highest sO2."""
    if not place_mm:
        return max(readings, key=lambda at: readings[at].so2, default=None)
    apart_mm = {
        at: np.hypot(each.vessel.depth_mm - place_mm[0], each.vessel.lateral_mm - place_mm[1])
        for at, each in readings.items()
    }
    return min(
        (at for at in readings if apart_mm[at] < _ARTERY_WITHIN_MM), key=apart_mm.__getitem__, default=None
    )
