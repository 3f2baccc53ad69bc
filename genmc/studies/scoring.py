"""Scoring any source of fluence against a test set, and pooling its scores into the cells of a table."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from genmc import metrics
from genmc.optics import Tissue
from genmc.reporting.tables import Cell, Numbers, mean_and_sd, number
from genmc.studies.references import Example, References, wavelength_pairs

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


SCALE_NOTE = "Maps with no absolute scale are given the one that fits best, except for sO2."


class Method(NamedTuple):
    """A source of maps, and whether they are absolute fluence."""

    predict: Callable[[Tissue], NDArray[np.floating]]
    is_absolute: bool = True


@dataclass
class Score:
    """The scores of one map. `genmc.metrics` defines them.

    Attributes:
        paper: Its "psnr", "ssim" and "rmse".
        shape_error: Noise-free squared error of the whole map, at the scale that fits the reference best.
        tissue_error: Noise-free squared error of absolute fluence in tissue.
        relative_errors: (block,) as fractions.
        merged: (block,) which of those were scored on 3.2 mm blocks.
        so2_errors: (block,) in points. A pair of maps keeps them with its 690 nm one.
    """

    family: str
    skin_type: int | None
    paper: dict[str, float]
    shape_error: float
    tissue_error: float
    relative_errors: NDArray[np.floating]
    merged: NDArray[np.bool_]
    so2_errors: NDArray[np.floating] = field(default_factory=lambda: np.empty(0))


def score(references: References, methods: Mapping[str, Method]) -> dict[str, list[Score]]:
    """Return each method's score on each test map. One anatomy is in memory at a time."""
    scores: dict[str, list[Score]] = {name: [] for name in methods}
    for examples in tqdm(references, desc="Scoring", unit=" anatomies", delay=1, leave=False):
        for name, method in methods.items():
            maps = [method.predict(example.tissue) for example in examples]
            absolute = method.is_absolute and references.is_absolute
            own = [_score(*pair, absolute) for pair in zip(maps, examples, strict=True)]
            for pair in wavelength_pairs(examples):
                own[pair[0]].so2_errors = metrics.so2_errors(
                    [maps[position] for position in pair], [examples[position].reference for position in pair]
                )
            scores[name] += own
    return scores


def _score(prediction: NDArray[np.floating], example: Example, is_absolute: bool) -> Score:
    reference = example.reference
    images = (torch.from_numpy(np.array(maps))[None, None] for maps in (prediction, reference.fluence))
    everywhere = np.ones_like(reference.in_tissue)
    absolute = prediction if is_absolute else _fitted(prediction, reference.fluence, reference.in_tissue)
    return Score(
        example.family,
        example.skin_type,
        {name: float(value) for name, value in metrics.paper_scores(*images).items()},
        reference.noise_free_error(_fitted(prediction, reference.fluence, everywhere), everywhere),
        reference.noise_free_error(absolute, reference.in_tissue),
        reference.relative_errors(absolute),
        reference.noisy[reference.scored],
    )


def _fitted(prediction: NDArray, reference: NDArray, where: NDArray[np.bool_]) -> NDArray:
    """Return the multiple of a map with the least squared error in a region."""
    power = np.square(prediction).sum(where=where)
    return prediction * ((prediction * reference).sum(where=where) / power) if power else prediction


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return the items under their keys, in the order in which those first appear."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


PAPER_COLUMNS = {"psnr": ("PSNR (dB)", ".2f"), "ssim": ("SSIM", ".3f"), "rmse": ("RMSE", ".4f")}
"""Heading and format of each of the paper's scores."""


def paper_cells(scores: Iterable[Mapping[str, float]]) -> dict[str, Cell]:
    """Return the mean ± SD of the paper's scores."""
    listed = list(scores)
    return {
        heading: mean_and_sd([each[name] for each in listed], spec)
        for name, (heading, spec) in PAPER_COLUMNS.items()
    }


def shape_psnr(scores: Sequence[Score]) -> float:
    """Return the PSNR in dB that neither the reference's noise nor a map's scale affects."""
    return metrics.pooled_psnr([each.shape_error for each in scores])


def relative_errors_percent(scores: Sequence[Score]) -> NDArray[np.floating]:
    """Return the relative error of every block of every map."""
    return 100 * np.concatenate([each.relative_errors for each in scores])


def tissue_cells(scores: Sequence[Score]) -> dict[str, Cell]:
    """Return the pooled scores of absolute fluence in tissue."""
    tissue_psnr = metrics.pooled_psnr([each.tissue_error for each in scores])
    cells: dict[str, Cell] = {
        "Tissue PSNR (dB)": number(tissue_psnr, ".1f"),
        "Relative error (%)": error_cell(relative_errors_percent(scores)),
    }
    if (so2_errors := np.concatenate([each.so2_errors for each in scores])).size:
        cells["sO2 error (points)"] = error_cell(so2_errors)
    return cells


def error_cell(errors: NDArray[np.floating], spec: str = ".2f") -> Numbers:
    """Return the median and the 95th percentile of the size of `errors`."""
    median, high = metrics.median_and_95th(errors)
    return Numbers({"median": median, "95th percentile": high}, spec)
