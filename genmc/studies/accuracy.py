"""Surrogates against exact Monte Carlo, beside the cheap ways to get fluence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genmc.optics.recipes import SKIN_TYPES
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Table, number
from genmc.studies.alternatives import cheap_alternatives
from genmc.studies.scoring import Score, group, paper_cells, score, shape_psnr, tissue_cells
from genmc.studies.study import Materials, Study

_NOTE = (
    "Tissue and shape PSNR pool the squared errors of a row's maps, less the noise that two half-runs show. "
    "The paper's PSNR is mean ± SD, noise included. Errors are median / 95th percentile on 0.8 mm "
    "blocks. Merged is the share of those whose standard error passes 0.5 %, and that count at 3.2 mm."
)


@dataclass(frozen=True)
class Accuracy(Study):
    """Tissue PSNR, relative error, sO2 error and the paper's PSNR, by family and by skin type.

    Attributes:
        alternatives: Also score Beer-Lambert, diffusion, and Monte Carlo given the first model's time.
    """

    alternatives: bool

    def run(self, materials: Materials, results: Results) -> None:
        """Add the tables `accuracy` and, where the maps have skin types, `accuracy_by_skin_type`."""
        references, scores, note = materials.references, dict(materials.scores), _NOTE
        if self.alternatives:
            scores |= score(references, cheap_alternatives(references, materials.models[0]))
            note += (
                " Beer-Lambert has no scale, and is given the one that fits each map best, except for sO2."
            )

        by_family, by_skin_type = [], []
        for name, maps in scores.items():
            for family, own in group(maps, lambda each: each.family).items():
                by_family.append({"Family": family, "Method": name, **_cells(own)})
                types = group((each for each in own if each.skin_type), lambda each: each.skin_type or 0)
                by_skin_type += [
                    {
                        "Family": family,
                        "Method": name,
                        "Skin type": SKIN_TYPES[kind - 1],
                        **_cells(types[kind]),
                    }
                    for kind in sorted(types)
                ]
        for name, rows in (("accuracy_by_skin_type", by_skin_type), ("accuracy", by_family)):
            if rows:
                rows.sort(key=lambda row: str(row["Family"]))
                results.add_table(
                    name, Table(f"Accuracy on {references}", rows, f"{note} {materials.caveats}")
                )


def _cells(scores: Sequence[Score]) -> dict[str, Cell]:
    merged = np.concatenate([each.merged for each in scores])
    return {
        **tissue_cells(scores),
        "Paper PSNR (dB)": paper_cells(each.paper for each in scores)["PSNR (dB)"],
        "Shape PSNR (dB)": number(shape_psnr(scores), ".1f"),
        "Merged (%)": number(100 * merged.mean() if merged.size else np.nan, ".0f"),
    }
