"""How near the whole pipeline comes to the truth, from the channel data of simulated cohorts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from genmc.optics.checks import check_count
from genmc.optics.recipes import SKIN_TYPES
from genmc.oximetry import METHODS, FluenceSource, Processing, Reading, Result, analyse
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import journal_style, new_figure
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Numbers, Row, Table, number
from genmc.scanner import WAVELENGTHS_NM, Inclusion, Scanner, Specimen, exact_fluence, random_subject
from genmc.scanner.specimen import LATERALS_MM
from genmc.scanner.subjects import Spread
from genmc.studies.study import Materials, Study

COHORTS: tuple[Spread, ...] = ("narrow", "wide")
_NAN = float("nan")


@dataclass
class _Subject:
    """What one scan gave. Values of sO2 are in points."""

    vessels: list[dict[str, float]]
    skin_errors_mm: NDArray[np.floating] = field(default_factory=lambda: np.empty(0))
    false_vessels: int = 0
    result: Result | None = None
    failure: str = ""


@dataclass(frozen=True)
class OximetryAccuracy(Study):
    """Error on a cohort whose tissue strays a little from its recipes, and coverage on one that strays fully.

    The pipeline gets channel data, pulse energies and the skin type, with every setting at its default.

    Attributes:
        subjects: In each cohort. Their skin types go from I to VI in turn.
        first_seed: Of the first subject. The pipeline was tuned on seeds under 1000.
        photons: For each map of a subject's true light.
        frames: Block-averaged frames of each scan.
        compared: Subjects whose final tissue model is also lit by Monte Carlo.
        compared_photons: For each of those maps.
        threads: Scans that are analysed side by side.
    """

    subjects: int
    first_seed: int
    photons: float
    frames: int
    compared: int
    compared_photons: float
    threads: int

    needs_test_set: ClassVar[bool] = False
    needs_engine: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for name in ("subjects", "photons", "frames", "compared_photons", "threads"):
            check_count(name, getattr(self, name), 1, 1e12)
        check_count("first_seed", self.first_seed, 0, 2**32)
        check_count("compared", self.compared, 0, self.subjects)

    def run(self, materials: Materials, results: Results) -> None:
        """Add `oximetry_accuracy` and `oximetry_fc_mc`, and write every vessel to `oximetry_vessels`."""
        surrogate = materials.models[0].surrogate
        exact = partial(
            exact_fluence, engine=materials.engine, probe=surrogate.card.probe, cache=materials.light_cache
        )
        cohorts: dict[str, list[_Subject]] = {}
        with ThreadPoolExecutor(self.threads) as pool:
            for position, spread in enumerate(COHORTS):
                scans = []
                for count in tqdm(range(self.subjects), f"The {spread} cohort", unit=" subjects", delay=1):
                    seed = self.first_seed + position * self.subjects + count
                    subject = random_subject(seed, 1 + count % len(SKIN_TYPES), spread)
                    truth = exact([subject.tissue(nm) for nm in WAVELENGTHS_NM], self.photons)
                    keep = position == 0 and count < self.compared
                    scans.append(pool.submit(self._scan, subject, truth, seed, surrogate.predict, keep))
                    if count >= 2 * self.threads:  # Or the maps of a whole cohort would wait in memory.
                        scans[count - 2 * self.threads].result()
                cohorts[spread] = [scan.result() for scan in scans]

        rows = [
            {"Cohort": name} | {key: number(value, ".4g") for key, value in vessel.items()}
            for name, cohort in cohorts.items()
            for subject in cohort
            for vessel in subject.vessels
        ]
        Table("Every simulated vessel, with sO2 in %", rows).save(results.folder, "oximetry_vessels")
        results.add_table("oximetry_accuracy", self._summary(cohorts))
        results.add_figure("oximetry_accuracy", _figure(cohorts))
        if kept := [subject.result for subject in cohorts[COHORTS[0]] if subject.result]:
            source = partial(exact, photons=self.compared_photons)
            results.add_table("oximetry_fc_mc", self._beside_monte_carlo(kept, source))

    def _scan(
        self, subject: Specimen, light: NDArray, seed: int, fluence: FluenceSource, keep: bool
    ) -> _Subject:
        scan = Scanner().scan(subject, light, frames=self.frames, seed=seed)
        try:
            result = analyse(scan, subject.model, fluence, Processing(block_frames=1))
        except ValueError as refusal:
            unread = [_record(seed, subject, inclusion, None) for inclusion in subject.inclusions]
            return _Subject(unread, failure=f"Subject {seed} was refused: {refusal}")
        matched = subject.match(result.readings)
        skin_mm = result.measurement.skin_mm
        margin = (len(LATERALS_MM) - len(skin_mm)) // 2
        return _Subject(
            [_record(seed, subject, *pair) for pair in zip(subject.inclusions, matched, strict=True)],
            np.abs(skin_mm - subject.surface_mm[margin : margin + len(skin_mm)]),
            sum(reading.reported and reading not in matched for reading in result.readings),
            result if keep else None,
        )

    def _summary(self, cohorts: dict[str, list[_Subject]]) -> Table:
        columns = {f"{name.capitalize()} spread": _scores(cohort) for name, cohort in cohorts.items()}
        rows: list[Row] = [
            {"Score": score} | {name: scores[score] for name, scores in columns.items()}
            for score in next(iter(columns.values()))
        ]
        note = (
            f"{self.subjects} subjects a cohort from seed {self.first_seed}, {self.frames} frames each, with "
            f"true light from {self.photons:g} photons. Errors are of the reported vessels; pairs are the "
            "median / 95th percentile of their size."
        )
        failures = [subject.failure for cohort in cohorts.values() for subject in cohort if subject.failure]
        return Table("sO2 from the channel data of simulated subjects", rows, " ".join([note, *failures]))

    def _beside_monte_carlo(self, kept: Sequence[Result], exact: FluenceSource) -> Table:
        differences = [
            100 * (fast.so2 - slow.so2)
            for result in tqdm(kept, "FC-MC", unit=" subjects", delay=1)
            for fast, slow in zip(result.readings, result.with_fluence(exact).readings, strict=True)
            if fast.reported
        ]
        row: Row = {
            "Vessels": len(differences),
            "Mean difference": number(_mean(differences), ".2f"),
            "Mean size": number(_mean(np.abs(differences)), ".2f"),
            "Largest": number(max(np.abs(differences), default=_NAN), ".2f"),
        }
        note = f"{len(kept)} subjects, each final tissue model lit by {self.compared_photons:g} photons."
        return Table("The surrogate's reading less FC-MC, in points", [row], note)


def _record(seed: int, subject: Specimen, inclusion: Inclusion, reading: Reading | None) -> dict[str, float]:
    low, high = reading.interval if reading else (_NAN, _NAN)
    return {
        "Seed": seed,
        "Skin type": subject.skin_type or 0,
        "Stand-off (mm)": float(subject.surface_mm.min()),
        "Depth (mm)": inclusion.depth_mm - float(subject.surface_at(inclusion.lateral_mm)),
        "Diameter (mm)": 2 * inclusion.radius_mm,
        "Found diameter (mm)": reading.vessel.diameter_mm if reading else _NAN,
        "SNR (dB)": reading.snr_db if reading else _NAN,
        "Truth": 100 * inclusion.so2,
        **{method: 100 * reading.by_method[method] if reading else _NAN for method in METHODS},
        "Low": 100 * low,
        "High": 100 * high,
    }


def _reported(cohort: Sequence[_Subject]) -> dict[str, NDArray[np.float64]]:
    """Return each column of the vessels that have a reading."""
    vessels = [vessel for subject in cohort for vessel in subject.vessels]
    return {key: np.array([v[key] for v in vessels if not np.isnan(v["FC"])]) for key in vessels[0]}


def _scores(cohort: Sequence[_Subject]) -> dict[str, Cell]:
    # A vessel that was never found counts as the weakest.
    snr_db = np.nan_to_num([v["SNR (dB)"] for subject in cohort for v in subject.vessels], nan=0.0)
    read = _reported(cohort)
    error, dark = read["FC"] - read["Truth"], read["Skin type"] > 3
    covered = (read["Low"] <= read["Truth"]) & (read["Truth"] <= read["High"])
    return {
        "Vessels": len(snr_db),
        "Reported (%)": number(100 * len(error) / len(snr_db), ".1f"),
        "Reported where there is no vessel": sum(subject.false_vessels for subject in cohort),
        "Median SNR of all vessels (dB)": number(np.median(snr_db), ".1f"),
        **{f"{method} error (points)": _sizes(read[method] - read["Truth"], ".1f") for method in METHODS},
        "Mean FC error, types I to III": number(_mean(error[~dark]), "+.2f"),
        "Mean FC error, types IV to VI": number(_mean(error[dark]), "+.2f"),
        "Coverage of the 90 % intervals (%)": number(100 * _mean(covered), ".1f"),
        "Interval width (points)": _sizes(read["High"] - read["Low"], ".1f"),
        "Skin line error (mm)": _sizes(np.concatenate([subject.skin_errors_mm for subject in cohort]), ".2f"),
    }


@journal_style()
def _figure(cohorts: dict[str, list[_Subject]]) -> Figure:
    narrow, wide = (_reported(cohorts[name]) for name in COHORTS)
    figure, ((agreement, by_type, by_depth),) = new_figure(1, 3, (2.6, 2.5))
    for method in METHODS[1:]:
        agreement.plot(narrow["Truth"], narrow[method], ".", markersize=2.5, label=method)
    agreement.axline((50, 50), slope=1, color="black", linewidth=0.6)
    agreement.set(xlabel="True sO₂ (%)", ylabel="Reading (%)", title="Narrow spread")
    agreement.legend(markerscale=3)
    error = narrow["FC"] - narrow["Truth"]
    groups = {name: error[narrow["Skin type"] == kind] for kind, name in enumerate(SKIN_TYPES, 1)}
    draw_boxes(by_type, groups, "FC less truth (points)", truth=0.0)
    by_type.set(xlabel="Skin type", title="Narrow spread")
    by_depth.vlines(
        wide["Depth (mm)"], wide["Low"] - wide["Truth"], wide["High"] - wide["Truth"], "0.8", lw=0.6
    )
    by_depth.plot(wide["Depth (mm)"], wide["FC"] - wide["Truth"], ".", markersize=2.5)
    by_depth.axhline(0, color="black", linestyle="--", linewidth=0.8)
    by_depth.set(
        xlabel="Depth under the skin (mm)",
        ylabel="FC less truth (points)",
        title="Wide spread, 90 % intervals",
    )
    figure.suptitle("Simulated subjects, from channel data")
    return figure


def _mean(values: ArrayLike) -> float:
    return float(np.mean(np.asarray(values))) if np.size(values) else _NAN


def _sizes(values: NDArray[np.floating], spec: str) -> Numbers:
    median, high = np.percentile(np.abs(values), [50, 95]) if len(values) else (_NAN, _NAN)
    return Numbers({"median": float(median), "95th percentile": float(high)}, spec)
