"""Readings by every method, of simulated and real scans alike, and their paired statistics."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from genmc.anatomy import Role
from genmc.oximetry import Reading
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import journal_style, new_figure
from genmc.reporting.statistics import Agreement
from genmc.reporting.tables import Cell, number, span

FC_MC = "FC-MC"
KINDS = {"Veins": Role.VEIN, "Arteries": Role.ARTERY}
AGREEMENT_NOTE = (
    "Differences are in points. The interval is the mean's, and 95 % of single differences lie within the "
    "limits. n.s. alone does not show agreement."
)


@dataclass(frozen=True)
class Finding:
    """What each method read in one vessel or tube, or on average in several, in %.

    Attributes:
        truth: NaN where it is unknown.
        by_method: From the mean signal, under LU, LU* and FC-SOURCE. NaN where there is no reading.
        frames: The same, as (frame,) arrays.
    """

    truth: float
    by_method: Mapping[str, float]
    frames: Mapping[str, NDArray[np.float64]]

    @classmethod
    def of(cls, truth: float, readings: Mapping[str, Reading]) -> "Finding":
        """Gather one vessel's readings, given under the FC name of each source of fluence."""
        first = next(iter(readings.values()))
        chosen = {name: (first, name) for name in ("LU", "LU*")}
        chosen |= {name: (reading, "FC") for name, reading in readings.items()}
        return cls(
            truth,
            {name: 100 * reading.by_method[method] for name, (reading, method) in chosen.items()},
            {name: 100 * reading.frames[method] for name, (reading, method) in chosen.items()},
        )

    @classmethod
    def mean(cls, findings: Sequence["Finding"]) -> "Finding":
        """Average the findings of one scan."""
        methods = findings[0].by_method
        return cls(
            float(np.mean([each.truth for each in findings])),
            {name: float(np.mean([each.by_method[name] for each in findings])) for name in methods},
            {name: np.mean([each.frames[name] for each in findings], axis=0) for name in methods},
        )

    def cells(self) -> dict[str, Cell]:
        """Return the reading of each method."""
        return {name: number(value, ".1f") for name, value in self.by_method.items()}


def by_method(findings: Sequence[Finding]) -> dict[str, NDArray[np.float64]]:
    """Return each method's (finding,) readings."""
    methods = dict.fromkeys(name for each in findings for name in each.by_method)
    return {name: np.array([each.by_method.get(name, np.nan) for each in findings]) for name in methods}


def errors_by_method(findings: Sequence[Finding]) -> dict[str, NDArray[np.float64]]:
    """Return each method's (finding,) readings less their truth."""
    return {name: readings - _truths(findings) for name, readings in by_method(findings).items()}


def _truths(findings: Sequence[Finding]) -> NDArray[np.float64]:
    return np.array([each.truth for each in findings])


def surrogate_pairs(methods: Iterable[str]) -> list[tuple[str, str]]:
    """Return each surrogate's FC with FC-MC, where there is one: the pairs that the paper tests."""
    names = list(methods)
    return [(name, FC_MC) for name in names if name.startswith("FC") and name != FC_MC and FC_MC in names]


@journal_style()
def draw_findings(
    kinds: Mapping[str, Sequence[Finding]], title: str, truth_name: str = "truth", independent: bool = True
) -> Figure:
    """Draw a box for each method: a panel for each kind of vessel, and one of all the known errors.

    Only findings that are `independent` of each other get t-tests.
    """
    every = [finding for findings in kinds.values() for finding in findings]
    figure, (axes,) = new_figure(1, len(kinds) + 1, (1.3 + 0.3 * len(by_method(every)), 3.2))
    figure.suptitle(f"{title}. Dashed line and band: the {truth_name}'s median and IQR")
    for panel, (kind, findings) in zip(axes, kinds.items(), strict=False):
        panel.set_title(f"{kind} (n = {len(findings)})")
        if findings:
            readings, truth = by_method(findings), _truths(findings)
            tests = surrogate_pairs(readings) if independent else []
            draw_boxes(panel, readings, truth=truth[~np.isnan(truth)], tests=tests)
    if errors := errors_by_method(every):
        draw_boxes(axes[-1], errors, f"Reading less {truth_name} (points)", truth=0.0)
    axes[-1].set_title("Errors")
    return figure


def agreement_rows(findings: Sequence[Finding], truth_name: str = "truth") -> list[dict[str, Cell]]:
    """Compare each method with the truth and each surrogate with FC-MC, with a finding as the unit."""
    readings = by_method(findings)
    pairs = [*((name, truth_name) for name in readings), *surrogate_pairs(readings)]
    readings[truth_name] = _truths(findings)
    agreements = {f"{one} less {other}": Agreement.of(readings[one], readings[other]) for one, other in pairs}
    return [
        {
            "Difference": name,
            "n": agreement.pairs,
            "Mean": number(agreement.mean_difference, "+.2f"),
            "95 % interval": span(*agreement.interval, "+.2f"),
            "Limits of agreement": span(*agreement.limits, "+.2f"),
            "Paired t-test": agreement.mark,
        }
        for name, agreement in agreements.items()
        if agreement.pairs
    ]
