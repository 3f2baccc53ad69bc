"""B-modes and reconstructed frames, placed under the probe."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from genmc.io.pictures import Picture, Region, open_picture
from genmc.io.settings import number, renaming, setting
from genmc.io.stack import IMAGE_PLANE, Stack
from genmc.optics.checks import check_count, check_number

PIXEL_RANGE_MM = (0.002, 0.8)
"""Plausible pitches. The 1 x 1 that programs write when they know none lies outside."""


@dataclass(frozen=True)
class Layout:
    """What an image file may leave open. Whatever is given here overrides the file.

    The order of the axes is that of the header for NRRD, MHA and NIfTI, or that which NumPy or MATLAB shows.
    """

    axes: str | None = setting(str, "names of the stored axes, such as lateral,depth; a minus reverses one")
    pixel_mm: float | Sequence[float] | None = setting(number, "pitch, or depth and lateral pitch", many=True)
    key: str | None = setting(str, "the array's name, in a file that holds several")
    frame: float | None = setting(number, "the one frame or slice to use, counted from 0")
    crop: Sequence[float] | None = setting(number, "top, bottom, left and right pixel to keep", many=True)
    top_mm: float | None = setting(number, "depth of the top edge; by default it is the transducer face")


@dataclass(frozen=True)
class Images:
    """(frame, depth, lateral) frames centred on the probe, their two pitches and their top edge's depth."""

    frames: Stack
    pixel_mm: tuple[float, float]
    top_mm: float


def read_images(path: str | Path, *, linear: bool = False, **layout: Any) -> Images:
    """Open a B-mode or, if they must be `linear` in pressure, reconstructed frames.

    The other keywords are the fields of `Layout`.
    """
    path, given = Path(path), Layout(**layout)
    picture = open_picture(path, given.key, as_labels=False)
    if linear and picture.for_display:
        raise ValueError(
            f"{path} is a picture made for display, but sO2 needs values linear in pressure. Give the "
            "channel data, or the reconstructed values as an array, a volume or a greyscale TIFF."
        )
    return place(path, picture, given)


def naming_layout(prefix: str) -> AbstractContextManager[None]:
    """Put `prefix` before the fields of `Layout` that a message asks for, where several files have one."""
    return renaming(lambda name: f"`{prefix}{name}`" if name in Layout.__annotations__ else None)


def place(path: Path, picture: Picture, layout: Layout) -> Images:
    """Put an opened picture under the probe, by what it states and what `layout` adds."""
    frames = Stack.of(path, picture.stored, layout.axes or picture.axes, IMAGE_PLANE)
    _, rows, columns = frames.shape
    region = _choose_region(path, picture, layout, rows, columns)
    top, bottom, left, right = (0, rows, 0, columns)
    if layout.crop is not None:
        if len(layout.crop) != 4:
            raise ValueError(f"`crop` must be top, bottom, left and right pixels, not {layout.crop}.")
        top = check_count("The top of `crop`", layout.crop[0], 0, rows - 1)
        bottom = check_count("The bottom of `crop`", layout.crop[1], top + 1, rows)
        left = check_count("The left of `crop`", layout.crop[2], 0, columns - 1)
        right = check_count("The right of `crop`", layout.crop[3], left + 1, columns)
    elif region:
        top, bottom, left, right = max(region.box[0], region.face_row), *region.box[1:]
    frames = replace(frames, window=(slice(top, bottom), slice(left, right)))
    if layout.frame is not None:
        frame = check_count("`frame`", layout.frame, 0, len(frames) - 1)
        frames = frames.only(frame, frame + 1)

    stated_mm = region.pixel_mm if region else None
    if stated_mm is None and picture.spacing_mm:
        depth, lateral = (picture.spacing_mm[frames.axes.index(axis)] for axis in IMAGE_PLANE)
        stated_mm = depth, lateral
    pixel_mm = _pitch_mm(path, layout.pixel_mm, stated_mm)
    if layout.top_mm is not None:
        return Images(frames, pixel_mm, check_number("`top_mm`", layout.top_mm, -100, 100))
    return Images(frames, pixel_mm, (top - region.face_row) * pixel_mm[0] if region else 0.0)


def _choose_region(path: Path, picture: Picture, layout: Layout, rows: int, columns: int) -> Region | None:
    """Return the ultrasound region that `layout` points at, if the file has one that can be trusted."""
    # Some scanners count their last pixel from 1.
    if any(region.box[1] > rows + 1 or region.box[3] > columns + 1 for region in picture.regions):
        if layout.pixel_mm is None:
            raise ValueError(
                f"{path} describes a region larger than its {rows} x {columns} pixels, so it was resized and "
                "its pitch is stale. Give `pixel_mm`, and `crop` to leave out the margins."
            )
        return None
    regions = picture.regions
    if layout.crop is not None and len(layout.crop) == 4:
        row, column = sum(layout.crop[:2]) / 2, sum(layout.crop[2:]) / 2
        regions = tuple(r for r in regions if r.box[0] <= row < r.box[1] and r.box[2] <= column < r.box[3])
    # A colour-flow box is a region of its own, inside the B-mode's.
    outer = {r.box: r for r in regions if not any(_surrounds(other.box, r.box) for other in regions)}
    if len(outer) > 1:
        boxes = " or ".join(" ".join(map(str, box)) for box in outer)
        raise ValueError(f"{path} shows {len(outer)} images side by side. Give `crop`: {boxes}.")
    return next(iter(outer.values()), None)


def _surrounds(outer: Sequence[int], inner: Sequence[int]) -> bool:
    return outer != inner and all(outer[i] <= inner[i] and inner[i + 1] <= outer[i + 1] for i in (0, 2))


def _pitch_mm(
    path: Path, given_mm: float | Sequence[float] | None, stated_mm: tuple[float, float] | None
) -> tuple[float, float]:
    ask = "Give `pixel_mm`: one pitch in mm, or the depth and lateral pitches."
    low, high = PIXEL_RANGE_MM
    if given_mm is not None:
        if np.size(given_mm) not in (1, 2):
            raise ValueError(f"{given_mm} is not a pitch. {ask}")
        depth, lateral = (
            check_number("`pixel_mm`", p, low, high, ask) for p in np.resize(given_mm, 2).tolist()
        )
        return depth, lateral
    if stated_mm is None:
        raise ValueError(f"{path} does not state its pixel pitch. {ask}")
    if not low <= min(stated_mm) <= max(stated_mm) <= high:
        raise ValueError(
            f"{path} states pixels of {stated_mm[0]:g} x {stated_mm[1]:g} mm, which is a placeholder or in "
            f"another unit. {ask}"
        )
    return stated_mm
