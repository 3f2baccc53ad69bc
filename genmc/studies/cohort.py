"""The paper's Figure 5: veins and arteries of a cohort, simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from tqdm import tqdm

from genmc.anatomy import Role
from genmc.optics.checks import check_count
from genmc.optics.recipes import SKIN_TYPES, check_skin_type
from genmc.oximetry import NoSkinError
from genmc.reporting.figures import journal_style, new_figure
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Table, mean_and_sd, number
from genmc.scanner import random_subject
from genmc.studies.findings import AGREEMENT_NOTE, Finding, agreement_rows, by_method, draw_findings
from genmc.studies.scans import ScanStudy, refusal_note
from genmc.studies.study import Materials

KINDS = {"Veins": Role.VEIN, "Arteries": Role.ARTERY}
_MAX_SUBJECTS = 10_000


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
        check_count("seed", self.seed, 0, 2**32)
        for skin_type, count in self.subjects.items():
            check_skin_type(skin_type)
            check_count(f"subjects.{skin_type}", count, 0, _MAX_SUBJECTS)

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table `cohort_selection`, and all that `report_cohort` does."""
        types = [check_skin_type(kind) for kind, count in self.subjects.items() for _ in range(int(count))]
        included: dict[str, dict[str, Finding]] = {}
        counts = {
            kind: {"Scanned": 0, "No skin found": 0, "Too little signal": 0, "Included": 0} for kind in types
        }
        refusals = []
        for seed, kind in enumerate(tqdm(types, desc="Cohort", unit=" subjects", leave=False), self.seed):
            counts[kind]["Scanned"] += 1
            try:
                scan = self.examine(random_subject(seed, kind), materials, seed)
            except NoSkinError:
                counts[kind]["No skin found"] += 1
                continue
            refusals.append(scan.refusals)
            roles, found = [each.role for each in scan.specimen.inclusions], scan.findings()
            own = {name: [found[at] for at in found if roles[at] is role] for name, role in KINDS.items()}
            counts[kind]["Included" if all(own.values()) else "Too little signal"] += 1
            if all(own.values()):
                subject = f"{seed - self.seed + 1} (type {SKIN_TYPES[kind - 1]})"
                included[subject] = {name: Finding.mean(findings) for name, findings in own.items()}
        rows: list[dict[str, Cell]] = [{"Skin type": SKIN_TYPES[kind - 1], **counts[kind]} for kind in counts]
        note = f"A subject needs the artery and a vein with enough signal. {refusal_note(refusals)}"
        results.add_table("cohort_selection", Table("Selection of the simulated cohort", rows, note.strip()))
        report_cohort(results, included, "simulated cohort", "truth")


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
    results.add_figure(
        "cohort", _draw(kinds, f"{title.capitalize()}. Dashed line and band: {truth_name}'s median and IQR")
    )


@journal_style()
def _draw(kinds: Mapping[str, Sequence[Finding]], title: str) -> Figure:
    figure, (axes,) = new_figure(1, len(kinds), (3.2, 3.2))
    for panel, (kind, findings) in zip(axes, kinds.items(), strict=True):
        draw_findings(panel, findings, kind)
    figure.suptitle(title)
    return figure
