"""How near the whole pipeline comes to the truth, from the channel data of simulated cohorts."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from typing import ClassVar, TypeVar

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from genmc.anatomy import pixel_centres
from genmc.optics import Tissue
from genmc.optics.checks import check_count
from genmc.optics.recipes import SKIN_TYPES
from genmc.oximetry import METHODS, PIXEL_MM, FluenceSource, Processing, Reading, Scan, analyse
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import journal_style, new_figure
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Numbers, Row, Table, number
from genmc.scanner import WAVELENGTHS_NM, Inclusion, Scanner, Specimen, exact_fluence, random_subject
from genmc.scanner.subjects import Spread
from genmc.studies.study import Materials, Study

COHORTS: tuple[Spread, ...] = ("narrow", "wide", "layered")
_NAN = float("nan")
_Outcome = TypeVar("_Outcome")


@dataclass(frozen=True)
class _CohortStudy(Study):
    """Scans of simulated subjects, analysed from channel data, pulse energies and the skin type alone.

    Attributes:
        subjects: In each cohort. Their skin types go from I to VI in turn.
        first_seed: Of the first subject. The pipeline was tuned on seeds under 1000.
        photons: For each map of a subject's true light.
        frames: Block-averaged frames of each scan.
        threads: Subjects that are worked on side by side.
    """

    subjects: int
    first_seed: int
    photons: float
    frames: int
    threads: int

    needs_test_set: ClassVar[bool] = False
    needs_engine: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            check_count(name, value, 0 if name == "first_seed" else 1, 1e12)

    def cohort(self, spread: Spread) -> Iterator[tuple[int, Specimen]]:
        """Yield the seed and the subject of each member. A larger cohort starts with a smaller one."""
        for count in range(self.subjects):
            seed = self.first_seed + count * len(COHORTS) + COHORTS.index(spread)
            yield seed, random_subject(seed, 1 + count % len(SKIN_TYPES), spread)

    def _each(
        self, spread: Spread, materials: Materials, score: Callable[[int, Specimen, Scan], _Outcome]
    ) -> list[_Outcome]:
        def scan_and_score(member: tuple[int, Specimen]) -> _Outcome:
            seed, subject = member
            light = _exact(materials, self.photons, [subject.tissue(nm) for nm in WAVELENGTHS_NM])
            return score(seed, subject, Scanner().scan(subject, light, frames=self.frames, seed=seed))

        with ThreadPoolExecutor(self.threads) as pool:
            outcomes = pool.map(scan_and_score, self.cohort(spread))
            return list(tqdm(outcomes, f"The {spread} cohort", self.subjects, unit=" subjects", delay=1))


@dataclass(frozen=True)
class OximetryAccuracy(_CohortStudy):
    """Error and interval coverage on cohorts whose tissue strays from the model in each of three ways."""

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table and the figure `oximetry_accuracy`, and write every vessel to `oximetry_vessels`."""
        score = partial(_score, materials.models[0].surrogate.predict)
        cohorts: dict[str, list[_Subject]] = {name: self._each(name, materials, score) for name in COHORTS}
        vessels = [
            {"Cohort": name} | {key: number(value, ".5g") for key, value in vessel.items()}
            for name, cohort in cohorts.items()
            for subject in cohort
            for vessel in subject.vessels
        ]
        Table("Every simulated vessel, with sO2 in %", vessels).save(results.folder, "oximetry_vessels")

        columns = {name.capitalize(): _scores(cohort) for name, cohort in cohorts.items()}
        rows: list[Row] = [
            {"Score": name} | {cohort: scores[name] for cohort, scores in columns.items()}
            for name in next(iter(columns.values()))
        ]
        note = (
            f"{self.subjects} subjects a cohort from seed {self.first_seed}, {self.frames} frames each, with "
            f"true light from {self.photons:g} photons. Errors are of the reported vessels; pairs are the "
            "median / 95th percentile of their size."
        )
        failures = [subject.failure for cohort in cohorts.values() for subject in cohort if subject.failure]
        title = "sO2 from the channel data of simulated subjects"
        results.add_table("oximetry_accuracy", Table(title, rows, " ".join([note, *failures])))
        results.add_figure("oximetry_accuracy", _figure(cohorts))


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
            fast = analyse(scan, subject.model, fluence, _ONE_FRAME_BLOCKS, interval_draws=0)
            slow = fast.with_fluence(partial(_exact, materials, self.compared_photons))
            return [
                {"Seed": seed, "Depth (mm)": a.depth_under_skin_mm, "FC": 100 * a.so2, "FC-MC": 100 * b.so2}
                for a, b in zip(fast.readings, slow.readings, strict=True)
                if a.reported
            ]

        vessels = list(chain.from_iterable(self._each("narrow", materials, compare)))
        rows = [{key: number(value, ".5g") for key, value in vessel.items()} for vessel in vessels]
        Table("Every vessel, with sO2 in %", rows).save(results.folder, "oximetry_fc_mc_vessels")
        differences = np.array([vessel["FC"] - vessel["FC-MC"] for vessel in vessels])
        row: Row = {
            "Vessels": len(differences),
            "Mean difference": number(_mean(differences), "+.2f"),
            "Mean size": number(_mean(np.abs(differences)), ".2f"),
            "Largest": number(max(np.abs(differences), default=_NAN), ".2f"),
        }
        note = f"{self.subjects} simulated subjects, with {self.compared_photons:g} photons a map."
        results.add_table("oximetry_fc_mc", Table("The surrogate's sO2 less FC-MC, in points", [row], note))


_ONE_FRAME_BLOCKS = Processing(block_frames=1)  # The scanner's frames are block averages already.


@dataclass
class _Subject:
    """What one scan gave, with sO2 in %."""

    vessels: list[dict[str, float]]
    skin_errors_mm: NDArray[np.floating] = field(default_factory=lambda: np.empty(0))
    false_vessels: int = 0
    failure: str = ""


def _exact(materials: Materials, photons: float, tissues: list[Tissue]) -> NDArray[np.float32]:
    probe = materials.models[0].surrogate.card.probe
    return exact_fluence(tissues, photons, materials.engine, probe=probe, cache=materials.light_cache)


def _score(fluence: FluenceSource, seed: int, subject: Specimen, scan: Scan) -> _Subject:
    try:
        result = analyse(scan, subject.model, fluence, _ONE_FRAME_BLOCKS)
    except ValueError as refusal:
        unread = [_record(seed, subject, inclusion, None) for inclusion in subject.inclusions]
        return _Subject(unread, failure=f"Subject {seed} was refused: {refusal}")
    matched, skin_mm = subject.match(result.readings), result.measurement.skin_mm
    return _Subject(
        [_record(seed, subject, *pair) for pair in zip(subject.inclusions, matched, strict=True)],
        np.abs(skin_mm - subject.surface_at(pixel_centres((1, len(skin_mm)), PIXEL_MM)[1])),
        sum(reading.reported and reading not in matched for reading in result.readings),
    )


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
    narrow, wide = (_reported(cohorts[name]) for name in ("narrow", "wide"))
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
