"""The paper's comparison of generators: Table 1, Figure 2, and ablations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genmc.metrics import median_and_95th
from genmc.networks.scales import encode
from genmc.reporting.figures import FLUENCE_LABEL
from genmc.reporting.fluence_comparison import compare_fluence
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Table, mean_and_sd, number
from genmc.studies.models import Model
from genmc.studies.references import Example
from genmc.studies.scoring import (
    PAPER_COLUMNS,
    Method,
    Score,
    group,
    paper_cells,
    relative_errors_percent,
    score,
    shape_psnr,
    tissue_cells,
)
from genmc.studies.study import Materials, Study

_SHAPE_PSNR = "Shape PSNR (dB)"
_SHAPE_NOTE = (
    "Shape PSNR scales each map to fit its reference, pools the squared errors and, where the reference has "
    "two half-runs, removes its noise."
)
_BLANK = "A map of zeros"
_MODELS_PER_FIGURE = 5


@dataclass(frozen=True)
class Scores(Study):
    """PSNR, SSIM and RMSE of each model, over all test maps and for each family or site."""

    def run(self, materials: Materials, results: Results) -> None:
        """Add the tables `scores` and, where there are several families, `scores_by_family`."""
        scores = materials.scores
        by_family = [
            {"Family": family, **_row(model, own)}
            for model in materials.models
            for family, own in group(scores[model.name], lambda each: each.family).items()
        ]
        if len(by_family) > len(materials.models):
            by_family.sort(key=lambda row: str(row["Family"]))
            results.add_table("scores_by_family", Table("Scores for each family of anatomy", by_family))
        note = (
            f"Mean ± SD, with each map over its own maximum. {_SHAPE_NOTE} "
            f"Errors are median / 95th percentile. {materials.caveats}"
        )
        rows = [_row(model, scores[model.name]) for model in materials.models]
        # A small bright peak flatters every model, so show what knowing nothing scores.
        blank = score(
            materials.references, {_BLANK: Method(lambda tissue: np.zeros(tissue.shape, np.float32))}
        )
        rows.append({"Model": _BLANK, **paper_cells(each.paper for each in blank[_BLANK])})
        results.add_table("scores", Table(f"Scores on {materials.references}", rows, note.strip()))


def _row(model: Model, scores: Sequence[Score]) -> dict[str, Cell]:
    return {
        "Model": model.name,
        **paper_cells(each.paper for each in scores),
        _SHAPE_PSNR: number(shape_psnr(scores), ".1f"),
        **tissue_cells(scores),
    }


@dataclass(frozen=True)
class Ablations(Study):
    """The scores of each variant, with their spread over its seeds."""

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table `ablations`."""
        rows = []
        for variant, models in group(materials.models, lambda model: model.variant).items():
            seeds = [materials.scores[model.name] for model in models]
            means = [
                {n: float(np.mean([each.paper[n] for each in own])) for n in PAPER_COLUMNS} for own in seeds
            ]
            medians = [median_and_95th(relative_errors_percent(own))[0] for own in seeds]
            rows.append(
                {
                    "Variant": variant,
                    "Seeds": len(seeds),
                    **paper_cells(means),
                    _SHAPE_PSNR: mean_and_sd([shape_psnr(own) for own in seeds], ".1f"),
                    "Median relative error (%)": mean_and_sd(medians, ".1f"),
                }
            )
        note = f"Mean ± SD over the seeds, of each run's mean. {_SHAPE_NOTE} {materials.caveats}"
        results.add_table("ablations", Table(f"Ablations on {materials.references}", rows, note.strip()))


@dataclass(frozen=True)
class FluenceMaps(Study):
    """Maps, error maps and profiles of each model, on the first test map of each family."""

    def run(self, materials: Materials, results: Results) -> None:
        """Add a figure `fluence_FAMILY` for each family and each five models."""
        first: dict[str, Example] = {}
        for examples in materials.references:
            first.setdefault(examples[0].family, examples[0])
        for start in range(0, len(materials.models), _MODELS_PER_FIGURE):
            models = materials.models[start : start + _MODELS_PER_FIGURE]
            relative = not (materials.references.is_absolute and all(model.is_absolute for model in models))
            scale, label = ("relative", "Fluence / maximum") if relative else ("absolute", FLUENCE_LABEL)
            for family, example in first.items():
                maps = {model.name: encode(model.predict(example.tissue), scale) for model in models}
                figure = compare_fluence(
                    example.tissue, encode(example.reference.fluence, scale), maps, label
                )
                page = f"_{start // _MODELS_PER_FIGURE + 1}" if start else ""
                results.add_figure(f"fluence_{family}{page}", figure)
