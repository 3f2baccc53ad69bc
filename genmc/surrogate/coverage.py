"""What a model was trained for, and the refusal of anything else."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from genmc.optics import Tissue
from genmc.optics.medium import PROPERTIES
from genmc.surrogate.grid import PIXEL_MM, network_shape

Range = tuple[float, float]

_MEDIUM = "a scattering medium's "
_CLEAR = "a clear medium's "
_STAND_OFF = "the stand-off in mm"
_GEL = "the gel's mua_per_mm"
_DEPTH, _WIDTH = "the padded field's depth in mm", "the padded field's width in mm"
# Less of these is no harder than the least in training.
_FROM_ZERO = (_CLEAR + "mua_per_mm", _MEDIUM + "mua_per_mm", "the tissue's mean mua_per_mm", _GEL)
_COLUMNS = 64  # Enough to judge the bulk of a tissue.


class OutsideCoverageError(ValueError):
    """A tissue is unlike anything that the model was trained on."""


@dataclass(frozen=True)
class Coverage:
    """The range of each of a tissue's measures in a model's training data.

    This catches wrong units and wrong scenes. A tissue inside every range can still have a strange shape.
    """

    ranges: Mapping[str, Range]

    @classmethod
    def of(cls, samples: Iterable[tuple[NDArray[np.float32], float]]) -> "Coverage":
        """Return the coverage of (4, depth, lateral) property maps, each with its pixel size in mm."""
        ranges: dict[str, Range] = {}
        for maps, pixel_mm in samples:
            columns = maps[:, :, :: _stride(maps.shape[2])]
            measures = _measure(columns.reshape(len(PROPERTIES), -1), columns, maps.shape[1:], pixel_mm)
            for name, (low, high) in measures.items():
                known = ranges.get(name, (low, high))
                ranges[name] = min(low, known[0]), max(high, known[1])
        return cls({name: _rounded_outward(name, *limits) for name, limits in ranges.items()})

    def check(self, tissue: Tissue) -> None:
        """Raise OutsideCoverageError, with the value, the range and the way out, for a tissue outside."""
        media = tissue.table.T
        columns = media[:2].take(tissue.index[:, :: _stride(tissue.shape[1])], axis=1)
        for name, values in _measure(media, columns, tissue.shape, tissue.pixel_mm).items():
            low, high = self.ranges.get(name, (math.inf, -math.inf))
            if outside := [value for value in values if not low - 1e-6 <= value <= high + 1e-6]:
                trained = f"on {low:g} to {high:g}" if name in self.ranges else "without any"
                raise OutsideCoverageError(
                    f"Here {name} is {outside[0]:.4g}, but the model was trained {trained}. "
                    "Use Monte Carlo for this tissue, or train a model on data that covers it."
                )


def _stride(columns: int) -> int:
    return max(columns // _COLUMNS, 1)


def _measure(
    media: NDArray[np.floating], columns: NDArray[np.floating], shape: tuple[int, ...], pixel_mm: float
) -> dict[str, Range]:
    """Return the range of each measure, from (4, medium) properties and some columns of their maps."""
    depth, width = network_shape((shape[0], shape[1]), pixel_mm)
    singles = {_DEPTH: depth * PIXEL_MM, _WIDTH: width * PIXEL_MM}
    in_tissue = columns[1] > 0
    singles[_STAND_OFF] = float(np.append(in_tissue.any(axis=1), True).argmax() * pixel_mm)
    # Clear tubes may absorb far more than the gel, which is what covers most of the face.
    singles[_GEL] = float(np.median(columns[0, 0] * ~in_tissue[0]))
    if in_tissue.any():
        # An absorption that is usual in a thin epidermis is not in the bulk.
        for name, values in zip(PROPERTIES[:2], columns, strict=False):
            singles[f"the tissue's mean {name}"] = float(values[in_tissue].mean())
    else:
        singles[_STAND_OFF] = math.inf

    measures = {}
    scatters = media[1] > 0
    for kind, chosen, names in ((_MEDIUM, scatters, PROPERTIES), (_CLEAR, ~scatters, ("mua_per_mm", "n"))):
        for name in names if chosen.any() else ():
            values = media[PROPERTIES.index(name)][chosen]
            measures[kind + name] = float(values.min()), float(values.max())
    return measures | {name: (value, value) for name, value in singles.items()}


def _rounded_outward(name: str, low: float, high: float) -> Range:
    def rounded(value: float, direction: int) -> float:
        if value == 0 or math.isinf(value):
            return value
        digits = 2 if name.endswith("per_mm") else 3
        scale = 10.0 ** (digits - 1 - math.floor(math.log10(abs(value))))
        return direction * math.ceil(direction * value * scale - 1e-4) / scale

    return 0.0 if name in _FROM_ZERO else rounded(low, -1), rounded(high, 1)
