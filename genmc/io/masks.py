"""Label maps that users drew."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from genmc.io.images import Layout, place
from genmc.io.pictures import COLOUR_FLAG, open_picture
from genmc.optics.tissue import MAX_MEDIA, MAX_SIDE_PIXELS, check_labels

_MAX_LISTED = 16
Meaning = TypeVar("Meaning")


@dataclass(frozen=True)
class Mask:
    """(depth, lateral) labels on square pixels from the transducer face down, and any names the file has."""

    path: Path
    labels: NDArray[np.int32]
    pixel_mm: float
    names: Mapping[int, str]

    def lookup(self, values: Mapping[Any, Meaning]) -> dict[int, Meaning]:
        """Return the value of each label in the mask that has one.

        Args:
            values: Keyed by a label's number, its colour as "#rrggbb", or its name in the file.
        """
        by_key = {str(key).strip().lower(): value for key, value in values.items()}
        found = {}
        for label in np.unique(self.labels).tolist():
            name = self.names.get(label, f"#{label:02x}{label:02x}{label:02x}").lower()
            if keys := [key for key in (_key_of(label), name) if key in by_key]:
                found[label] = by_key[keys[0]]
        return found

    def assign(self, roles: Mapping[Any, Meaning], hint: str = "") -> dict[int, Meaning]:
        """Return `lookup` of `roles`, or raise ValueError that lists the labels which it leaves out."""
        assigned = self.lookup(roles)
        missing = [label for label in np.unique(self.labels).tolist() if label not in assigned]
        if len(missing) > _MAX_LISTED:
            raise ValueError(f"{self.path} has {len(missing)} labels that `roles` leaves out. Is it a mask?")
        if missing:
            listed = ", ".join(map(self._describe, missing))
            raise ValueError(f"Give `roles` for these labels of {self.path}: {listed}. {hint}".rstrip())
        return assigned

    def _describe(self, label: int) -> str:
        name = f"{self.names[label]!r}, " if label in self.names else ""
        return f"{_key_of(label)} ({name}{np.count_nonzero(self.labels == label)} pixels)"


def read_mask(path: str | Path, **layout: Any) -> Mask:
    """Read a label map, with the fields of `Layout` as keywords.

    Oblong pixels are cut to their shorter side. A mask that starts below the face has its top row continued
    up to it.
    """
    path, given = Path(path), Layout(**layout)
    picture = open_picture(path, given.key, as_labels=True)
    images = place(path, picture, given)
    if (slices := len(images.frames) * images.frames.length("wavelength")) > 1:
        raise ValueError(f"{path} holds {slices} slices. Give `frame`, from 0 to {slices - 1}.")
    labels = images.frames[:][0]
    if (count := len(np.unique(labels))) > MAX_MEDIA or np.any(labels != np.floor(labels)):
        raise ValueError(
            f"{path} is not a mask: it has {count} different values, where a mask has up to {MAX_MEDIA} "
            "whole numbers or colours. Save the labels without smoothing or lossy compression."
        )
    (depth_pitch_mm, lateral_pitch_mm), pixel_mm = images.pixel_mm, min(images.pixel_mm)
    rows = round((images.top_mm + labels.shape[0] * depth_pitch_mm) / pixel_mm)
    columns = round(labels.shape[1] * lateral_pitch_mm / pixel_mm)
    if not 0 < rows <= MAX_SIDE_PIXELS >= columns:
        raise ValueError(
            f"{path} would be {rows} x {columns} square pixels of {pixel_mm:g} mm below the transducer, "
            f"where 1 to {MAX_SIDE_PIXELS} a side are allowed. Check `pixel_mm`, or give `crop`."
        )
    down = ((np.arange(rows) + 0.5) * pixel_mm - images.top_mm) / depth_pitch_mm
    across = (np.arange(columns) + 0.5 - columns / 2) * pixel_mm / lateral_pitch_mm + labels.shape[1] / 2
    square = labels.take(down.astype(int), 0, mode="clip").take(across.astype(int), 1, mode="clip")
    return Mask(path, check_labels(square), pixel_mm, picture.names)


def _key_of(label: int) -> str:
    return f"#{label - COLOUR_FLAG:06x}" if label >= COLOUR_FLAG else str(label)
