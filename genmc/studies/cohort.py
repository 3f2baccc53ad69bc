"""The paper's Figure 5: veins and arteries of a cohort, simulated."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from genmc.optics.checks import check_count
from genmc.optics.recipes import SKIN_TYPES, check_skin_type
from genmc.oximetry import NoSkinError
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Table, mean_and_sd, number
from genmc.scanner import random_subject
from genmc.studies.findings import AGREEMENT_NOTE, KINDS, Finding, agreement_rows, by_method, draw_findings
from genmc.studies.scans import ScanStudy, refusal_note
from genmc.studies.study import Materials

INCLUDED, TOO_LITTLE_SIGNAL, _NO_SKIN = "Included", "Too little signal", "No skin found"
_MAX_SUBJECTS = 10_000


class _Volunteer(NamedTuple):
    outcome: str
    findings: Mapping[str, Finding]
    refusals: Mapping[str, str]


@dataclass(frozen=True)
class Cohort(ScanStudy):
    """Subjects with an artery and two veins. One counts if the artery and a vein have enough signal.

    Attributes:
        subjects: How many there are of each skin type.
        seed: Of the first subject. The others follow it.
    """

    subjects: Mapping[str, int]
    seed: int

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "seed", check_count("seed", self.seed, 0, 2**32))
        for skin_type, count in self.subjects.items():
            check_skin_type(skin_type)
            check_count(f"subjects.{skin_type}", count, 0, _MAX_SUBJECTS)

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table `cohort_selection`, and all that `report_cohort` does."""
        types = [check_skin_type(kind) for kind, count in self.subjects.items() for _ in range(int(count))]
        members = list(enumerate(types, self.seed))
        volunteers = materials.examine_each(lambda each: self._volunteer(materials, *each), members, "Cohort")
        outcomes = {kind: Counter[str]() for kind in types}
        included = {}
        for position, (kind, volunteer) in enumerate(zip(types, volunteers, strict=True)):
            outcomes[kind].update(["Scanned", volunteer.outcome])
            if volunteer.outcome == INCLUDED:
                included[f"{position + 1} (type {SKIN_TYPES[kind - 1]})"] = volunteer.findings
        columns = ("Scanned", _NO_SKIN, TOO_LITTLE_SIGNAL, INCLUDED)
        rows: list[dict[str, Cell]] = [
            {"Skin type": SKIN_TYPES[kind - 1], **{column: counts[column] for column in columns}}
            for kind, counts in outcomes.items()
        ]
        note = "A subject needs the artery and a vein with enough signal. "
        note += refusal_note(volunteer.refusals for volunteer in volunteers)
        results.add_table("cohort_selection", Table("Selection of the simulated cohort", rows, note.strip()))
        report_cohort(results, included, "simulated cohort", "truth")

    def _volunteer(self, materials: Materials, seed: int, skin_type: int) -> _Volunteer:
        try:
            scan = self.examine(random_subject(seed, skin_type), materials, seed)
        except NoSkinError:
            return _Volunteer(_NO_SKIN, {}, {})
        roles, found = [each.role for each in scan.specimen.inclusions], scan.findings()
        own = {name: [found[at] for at in found if roles[at] is role] for name, role in KINDS.items()}
        if not all(own.values()):
            return _Volunteer(TOO_LITTLE_SIGNAL, {}, scan.refusals)
        return _Volunteer(INCLUDED, {name: Finding.mean(each) for name, each in own.items()}, scan.refusals)


def report_cohort(
    results: Results, subjects: Mapping[str, Mapping[str, Finding]], title: str, truth_name: str
) -> None:
    """Add the figure `cohort`, and the tables `cohort_subjects`, `cohort` and `cohort_agreement`.

    Args:
        results: Where they go.
        subjects: By name, each subject's mean finding in its "Veins" and in its "Arteries".
        title: What to call the cohort.
        truth_name: What to call the findings' truth.
    """
    heading = truth_name.capitalize()
    each_subject: list[dict[str, Cell]] = [
        {"Subject": name, "Vessels": kind, heading: number(finding.truth, ".1f"), **finding.cells()}
        for name, findings in subjects.items()
        for kind, finding in findings.items()
    ]
    Table(f"sO2 (%) of each subject of the {title}", each_subject).save(results.folder, "cohort_subjects")
    kinds = {kind: [own[kind] for own in subjects.values() if kind in own] for kind in KINDS}
    means: list[dict[str, Cell]] = [
        {
            "Vessels": kind,
            heading: mean_and_sd([each.truth for each in findings], ".1f"),
            **{method: mean_and_sd(values, ".1f") for method, values in by_method(findings).items()},
        }
        for kind, findings in kinds.items()
    ]
    results.add_table("cohort", Table(f"sO2 (%) of the {title}, as mean ± SD over subjects", means))
    rows = [
        {"Vessels": kind, **row} for kind, own in kinds.items() for row in agreement_rows(own, truth_name)
    ]
    agreement = Table(f"Agreement in the {title}, with the subject as the unit", rows, AGREEMENT_NOTE)
    results.add_table("cohort_agreement", agreement)
    results.add_figure("cohort", draw_findings(kinds, title.capitalize(), truth_name))
