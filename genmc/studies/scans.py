"""Studies on the virtual scanner: a specimen is lit, scanned, and read as a user's scan would be."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from matplotlib.axes import Axes
from numpy.typing import NDArray

from genmc.metrics import paper_scores
from genmc.optics.checks import check_count
from genmc.oximetry import PIXEL_MM, Measurement, Outlines, Processing, Result, estimate, measure
from genmc.reporting.figures import FLUENCE_LABEL, add_colour_bar, show_fluence
from genmc.reporting.fluence_comparison import REFERENCE_NAME
from genmc.scanner import Scanner, Specimen
from genmc.scanner.acquisition import MAX_RAW_FRAMES
from genmc.studies.findings import FC_MC, Finding
from genmc.studies.scoring import group
from genmc.studies.study import Materials, Study
from genmc.surrogate import OutsideCoverageError
from genmc.transport.engine import MAX_PHOTONS


@dataclass(frozen=True)
class Examination:
    """One specimen's scan under each source of fluence.

    Attributes:
        results: Under FC-MODEL for each model that took the tissue, and then under FC-MC.
        refusals: The reason of each model that did not, by its name.
    """

    specimen: Specimen
    results: Mapping[str, Result]
    refusals: Mapping[str, str]

    @property
    def leading(self) -> tuple[str, Result]:
        """The name and the result of the first model. FC-MC is on its final tissue."""
        name, result = next(iter(self.results.items()))
        return name.removeprefix("FC-"), result

    def findings(self) -> dict[int, Finding]:
        """Return what was read in each inclusion that was found with enough signal, by its position."""
        readings = self.leading[1].readings
        findings = {}
        for position, reading in enumerate(self.specimen.match(readings)):
            if reading is not None and reading.reported:
                row = readings.index(reading)  # Every result has the same vessels, in one order.
                by_source = {name: result.readings[row] for name, result in self.results.items()}
                findings[position] = Finding.of(100 * self.specimen.inclusions[position].so2, by_source)
        return findings

    def show_fluence(self, axes: Sequence[Axes]) -> None:
        """Draw the 690 nm fluence of Monte Carlo and of the first model, with the paper's PSNR."""
        name, result = self.leading
        predicted, exact = result.fluence[0], self.results[FC_MC].fluence[0]
        psnr = paper_scores(*(torch.from_numpy(each)[None, None] for each in (predicted, exact)))["psnr"]
        show_fluence(axes[0], exact, PIXEL_MM, exact.max(), f"{REFERENCE_NAME}, 690 nm")
        image = show_fluence(axes[1], predicted, PIXEL_MM, exact.max(), f"{name}: PSNR {psnr.item():.1f} dB")
        add_colour_bar(image, FLUENCE_LABEL)


@dataclass(frozen=True)
class ScanStudy(Study):
    """The settings that studies on the virtual scanner share. The scanner has the first model's probe.

    Attributes:
        frames: Averaged frames in each scan.
        photons: For the true light, at each wavelength.
        reference_photons: For each map of FC-MC.
        field_mm: The (depth, lateral) extent that is analysed.
    """

    needs_test_set = False
    needs_engine = True

    frames: int
    photons: float
    reference_photons: float
    field_mm: Sequence[float]

    def __post_init__(self) -> None:
        check_count("frames", self.frames, 1, MAX_RAW_FRAMES)
        check_count("photons", self.photons, 1, MAX_PHOTONS)
        check_count("reference_photons", self.reference_photons, 1, MAX_PHOTONS)
        self._processing()

    def _processing(self) -> Processing:
        # The scanner gives each block's average as one frame.
        return Processing(block_frames=1, field_mm=tuple(self.field_mm))  # type: ignore[arg-type]

    def scan(
        self, specimen: Specimen, light: NDArray, seed: int = 0, outlines: Outlines | None = None
    ) -> Measurement:
        """Scan a specimen under its true light, and find whatever is not outlined."""
        scan = Scanner().scan(specimen, light, frames=self.frames, seed=seed)
        return measure(scan, replace(self._processing(), acoustics=specimen.acoustics), outlines)

    def examine(self, specimen: Specimen, materials: Materials, seed: int = 0) -> Examination:
        """Scan a specimen, and compensate it with each model and with Monte Carlo."""
        measurement = self.scan(specimen, materials.exact_fluence(specimen.tissues(), self.photons), seed)
        results, refusals = {}, {}
        for model in materials.models:
            if model.surrogate.card.probe != materials.probe:
                refusals[model.name] = "It was trained for another probe than the first model's."
                continue
            try:
                result = estimate(measurement, specimen.model, model.surrogate.predict, interval_draws=0)
            except OutsideCoverageError as error:
                refusals[model.name] = str(error)
            else:
                results[f"FC-{model.name}"] = result
        if not results:
            raise ValueError(f"No model serves this study's tissue. {next(iter(refusals.values()))}")
        monte_carlo = partial(materials.exact_fluence, photons=self.reference_photons)
        results[FC_MC] = next(iter(results.values())).with_fluence(monte_carlo)
        return Examination(specimen, results, refusals)


def refusal_note(refusals: Iterable[Mapping[str, str]]) -> str:
    """Return sentences on the models that refused any of these scans, with one reason for each."""
    by_model = group((pair for each in refusals for pair in each.items()), lambda pair: pair[0])
    return " ".join(f"{name} refused {len(own)} of the scans. {own[0][1]}" for name, own in by_model.items())
