"""How near the whole pipeline comes to the truth, from the channel data of simulated cohorts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from genmc.optics.checks import check_choice, check_count
from genmc.optics.recipes import SKIN_TYPES
from genmc.oximetry import Scan, analyse
from genmc.reporting.results import Results
from genmc.reporting.tables import Row, Table, number
from genmc.scanner import Scanner, Specimen, random_subject
from genmc.scanner.subjects import Spread
from genmc.studies.oximetry_scores import (
    ONE_FRAME_BLOCKS,
    ScoredSubject,
    cohort_cells,
    draw_cohorts,
    mean_or_nan,
    score_subject,
)
from genmc.studies.study import Materials, Study

COHORTS: tuple[Spread, ...] = ("narrow", "wide", "layered")
_Outcome = TypeVar("_Outcome")


@dataclass(frozen=True)
class _CohortStudy(Study):
    """Scans of simulated subjects, analysed from channel data, pulse energies and the skin type alone.

    Attributes:
        subjects: How many each cohort has. Their skin types go from I to VI in turn.
        noise: The scanner's, for each cohort.
        first_seed: Of the first subject. The pipeline was tuned on seeds under 1000.
        photons: For each map of a subject's true light.
        frames: Block-averaged frames of each scan.
    """

    subjects: Mapping[Spread, int]
    noise: Mapping[Spread, float]
    first_seed: int
    photons: float
    frames: int

    needs_test_set = False
    needs_engine = True

    def __post_init__(self) -> None:
        for name, least in (("first_seed", 0), ("photons", 1), ("frames", 1)):
            object.__setattr__(self, name, check_count(name, getattr(self, name), least, 1e12))
        if not (isinstance(self.subjects, Mapping) and isinstance(self.noise, Mapping)):
            raise ValueError("subjects and noise have a value for each cohort, as in subjects.narrow=10.")
        for spread, count in self.subjects.items():
            check_choice("A cohort", spread, COHORTS)
            check_count(f"subjects.{spread}", count, 1, 1e6)
            Scanner(noise=self.noise[spread])

    def cohort(self, spread: Spread) -> Iterator[tuple[int, Specimen]]:
        """Yield the seed and the subject of each member. A larger cohort starts with a smaller one."""
        for count in range(int(self.subjects[spread])):
            seed = self.first_seed + count * len(COHORTS) + COHORTS.index(spread)
            yield seed, random_subject(seed, 1 + count % len(SKIN_TYPES), spread)

    def _each(
        self, spread: Spread, materials: Materials, score: Callable[[int, Specimen, Scan], _Outcome]
    ) -> list[_Outcome]:
        def scan_and_score(member: tuple[int, Specimen]) -> _Outcome:
            seed, subject = member
            light = materials.exact_fluence(subject.tissues(), self.photons)
            scanner = Scanner(noise=self.noise[spread])
            return score(seed, subject, scanner.scan(subject, light, frames=self.frames, seed=seed))

        return materials.examine_each(scan_and_score, list(self.cohort(spread)), f"The {spread} cohort")


@dataclass(frozen=True)
class OximetryAccuracy(_CohortStudy):
    """Error and interval coverage on cohorts whose tissue strays from the model in each of three ways."""

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table and the figure `oximetry_accuracy`, and write every vessel to `oximetry_vessels`."""
        score = partial(score_subject, materials.models[0].surrogate.predict)
        cohorts: dict[str, list[ScoredSubject]] = {
            name: self._each(name, materials, score) for name in COHORTS
        }
        vessels = [
            {"Cohort": name} | {key: number(value, ".5g") for key, value in vessel.items()}
            for name, cohort in cohorts.items()
            for subject in cohort
            for vessel in subject.vessels
        ]
        Table("Every simulated vessel, with sO2 in %", vessels).save(results.folder, "oximetry_vessels")

        columns = {name.capitalize(): cohort_cells(cohort) for name, cohort in cohorts.items()}
        rows: list[Row] = [
            {"Score": name} | {cohort: scores[name] for cohort, scores in columns.items()}
            for name in next(iter(columns.values()))
        ]
        note = (
            f"Subjects from seed {self.first_seed}, with three vessels and {self.frames} frames each, and "
            f"true light from {self.photons:g} photons. Errors are of the reported vessels; pairs are the "
            "median / 95th percentile of their size."
        )
        failures = [subject.failure for cohort in cohorts.values() for subject in cohort if subject.failure]
        title = "sO2 from the channel data of simulated subjects"
        results.add_table("oximetry_accuracy", Table(title, rows, " ".join([note, *failures])))
        results.add_figure("oximetry_accuracy", draw_cohorts(cohorts))


@dataclass(frozen=True)
class BesideMonteCarlo(_CohortStudy):
    """The surrogate's readings of the narrow cohort, less those when Monte Carlo lights its final model.

    Attributes:
        compared_photons: For each of those maps.
    """

    compared_photons: float

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table `oximetry_fc_mc`, and write every vessel to `oximetry_fc_mc_vessels`."""

        def compare(seed: int, subject: Specimen, scan: Scan) -> list[dict[str, float]]:
            fluence = materials.models[0].surrogate.predict
            fast = analyse(scan, subject.model, fluence, ONE_FRAME_BLOCKS, interval_draws=0)
            slow = fast.with_fluence(partial(materials.exact_fluence, photons=self.compared_photons))
            return [
                {"Seed": seed, "Depth (mm)": a.depth_under_skin_mm, "FC": 100 * a.so2, "FC-MC": 100 * b.so2}
                for a, b in zip(fast.readings, slow.readings, strict=True)
                if a.reported
            ]

        subjects = self._each("narrow", materials, compare)
        vessels = list(chain.from_iterable(subjects))
        rows = [{key: number(value, ".5g") for key, value in vessel.items()} for vessel in vessels]
        Table("Every vessel, with sO2 in %", rows).save(results.folder, "oximetry_fc_mc_vessels")
        differences = np.array([vessel["FC"] - vessel["FC-MC"] for vessel in vessels])
        row: Row = {
            "Vessels": len(differences),
            "Mean difference": number(mean_or_nan(differences), "+.2f"),
            "Mean size": number(mean_or_nan(np.abs(differences)), ".2f"),
            "Largest": number(max(np.abs(differences), default=np.nan), ".2f"),
        }
        note = f"{len(subjects)} simulated subjects, with {self.compared_photons:g} photons a map."
        results.add_table("oximetry_fc_mc", Table("The surrogate's sO2 less FC-MC, in points", [row], note))
