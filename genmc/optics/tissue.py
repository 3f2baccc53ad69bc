"""A label map whose labels are media."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genmc.optics.checks import check_number
from genmc.optics.medium import PROPERTIES, Medium

MAX_SIDE_PIXELS = 4096
MAX_FIELD_MM = 500.0
MAX_MEDIA = 255


def check_labels(labels: ArrayLike) -> NDArray[np.int32]:
    """Return a read-only copy of a (depth, lateral) map of whole numbers, or raise ValueError."""
    array = np.asarray(labels)
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"Labels must be a 2D (depth, lateral) array with pixels, not shape {array.shape}.")
    if max(array.shape) > MAX_SIDE_PIXELS:
        raise ValueError(
            f"Labels of shape {array.shape} exceed the limit of {MAX_SIDE_PIXELS} pixels a side."
        )
    if array.dtype.kind not in "biuf":
        raise ValueError(f"Labels must be whole numbers, not {array.dtype}.")
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int32, order="C")
    if not np.array_equal(whole, array):
        raise ValueError(f"Labels must be whole numbers that fit 32 bits, not {array[whole != array][0]}.")
    whole.flags.writeable = False
    return whole


def index_labels(labels: NDArray[np.int32]) -> tuple[list[int], NDArray[np.uint8]]:
    """Return a map's ascending labels and each pixel's position among them, or raise ValueError."""
    # Every label starts a run along some row, and runs are far fewer than pixels.
    flat = labels.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    used, run_index = np.unique(flat[starts], return_inverse=True)
    if len(used) > MAX_MEDIA:
        raise ValueError(f"The map has {len(used)} labels, past the limit of {MAX_MEDIA}. Is it a mask?")
    index = np.repeat(run_index.astype(np.uint8), np.diff(starts, append=flat.size))
    return used.tolist(), index.reshape(labels.shape)


def check_pixel(pixel_mm: float) -> float:
    """Return a plausible pixel pitch, or raise ValueError."""
    return check_number("pixel_mm", pixel_mm, 0.002, 10.0, "Give one pitch, in mm, for square pixels.")


class Tissue:
    """The optical properties of an imaging plane at one wavelength.

    The plane extends unchanged along elevation, and its edge pixels continue sideways and downward.

    Args:
        labels: (depth, lateral) whole numbers. Row 0 starts at the transducer face.
        media: The medium of each label, 0 included. Labels that no pixel has are dropped.
        pixel_mm: Side of the square pixels.

    Attributes:
        media: The media in use, by ascending label.
        index: (depth, lateral) position of each pixel's medium in `media` and `table`.
        table: (medium, 4) absorption, reduced scattering, g and n.
    """

    def __init__(self, labels: ArrayLike, media: Mapping[int, Medium], pixel_mm: float) -> None:
        self.labels = check_labels(labels)
        self.pixel_mm = check_pixel(pixel_mm)
        if max(self.field_mm) > MAX_FIELD_MM:
            raise ValueError(
                f"The field is {max(self.field_mm):g} mm a side, past the limit of {MAX_FIELD_MM:g} mm. "
                "Check pixel_mm."
            )
        used, self.index = index_labels(self.labels)
        if not isinstance(media, Mapping):
            raise ValueError("media must map each label to a Medium, such as {0: gel, 1: skin}.")
        if missing := [label for label in used if not isinstance(media.get(label), Medium)]:
            raise ValueError(f"Labels {missing} have no Medium. Every label, 0 included, needs one.")
        self.media: Mapping[int, Medium] = MappingProxyType({label: media[label] for label in used})
        self.table = np.array(
            [[getattr(medium, name) for name in PROPERTIES] for medium in self.media.values()]
        )
        self.index.flags.writeable = self.table.flags.writeable = False

    @property
    def shape(self) -> tuple[int, int]:
        """Pixels in (depth, lateral)."""
        return self.labels.shape[0], self.labels.shape[1]

    @property
    def field_mm(self) -> tuple[float, float]:
        """Extent in (depth, lateral)."""
        return self.shape[0] * self.pixel_mm, self.shape[1] * self.pixel_mm

    @property
    def scatters(self) -> NDArray[np.bool_]:
        """(depth, lateral) mask of tissue proper: the pixels that scatter."""
        return (self.table[:, 1] > 0)[self.index]

    def property_maps(self) -> NDArray[np.float32]:
        """Return (4, depth, lateral) absorption, reduced scattering, g and n."""
        return self.table.T.astype(np.float32).take(self.index, axis=1)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Tissue, (self.labels, dict(self.media), self.pixel_mm)

    def __repr__(self) -> str:
        return f"Tissue(shape={self.shape}, media={dict(self.media)}, pixel_mm={self.pixel_mm:g})"
