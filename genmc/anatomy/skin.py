"""Anatomy from a surface: a traced skin line, a drawn mask or a field of distances."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.special import ndtr

from genmc.anatomy.model import BULK_ROLES, SKIN_ROLES, Anatomy
from genmc.optics.checks import check_count, check_number
from genmc.optics.recipes import EPIDERMIS_MM, SKIN_MM, Role
from genmc.optics.tissue import MAX_SIDE_PIXELS, check_pixel

ROLES = dict(enumerate(Role))
LABELS = {role: label for label, role in ROLES.items()}
"""The label of each role in the anatomy that we draw. Gel is 0."""

_SLOPE_SMOOTHING_MM = 0.5  # A traced line jitters by a pixel, which is no slope of the skin.
_STRAY_GEL_MM2 = 1.0  # A smaller pool inside the tissue is a slip of the pen, and gets no skin.


@dataclass(frozen=True)
class Layers:
    """What lies under a surface. Thicknesses are measured along its normal.

    Attributes:
        skin_layers: 2 for epidermis and dermis apart, 1 for their thickness-weighted mean, 0 for no skin.
        skin_mm: Epidermis and dermis together.
        epidermis_mm: The layer that holds the melanin.
        fat_mm: Fat under the skin.
        beneath: What fills the rest.
    """

    skin_layers: int = 2
    skin_mm: float = SKIN_MM
    epidermis_mm: float = EPIDERMIS_MM
    fat_mm: float = 0.0
    beneath: Role = Role.SOFT_TISSUE

    def __post_init__(self) -> None:
        check_count("skin_layers", self.skin_layers, 0, 2)
        check_number("skin_mm", self.skin_mm, 0.1, 20)
        check_number("epidermis_mm", self.epidermis_mm, 0.01, self.skin_mm, "It is part of skin_mm.")
        check_number("fat_mm", self.fat_mm, 0, 200)
        object.__setattr__(self, "beneath", Role(self.beneath))

    def drawn_epidermis_mm(self, pixel_mm: float) -> float:
        """Return the epidermis's thickness rounded up to whole pixels, so that it has no holes."""
        return math.ceil(self.epidermis_mm / pixel_mm - 1e-3) * pixel_mm


def pixel_centres(shape: tuple[int, int], pixel_mm: float) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return (depth, 1) depths below the face and (lateral,) offsets from the probe's centre, in mm."""
    depth_mm = (np.arange(shape[0], dtype=np.float32)[:, None] + 0.5) * np.float32(pixel_mm)
    return depth_mm, (np.arange(shape[1], dtype=np.float32) - (shape[1] - 1) / 2) * np.float32(pixel_mm)


def distance_below(line_mm: ArrayLike, shape: tuple[int, int], pixel_mm: float) -> NDArray[np.float32]:
    """Return each pixel's distance under a line of one depth for each column, along the line's normal.

    Where the line rises above the face, the probe presses it flat.
    """
    line = np.maximum(np.broadcast_to(line_mm, shape[1:]), 0.0)
    smooth = ndimage.gaussian_filter1d(line, _SLOPE_SMOOTHING_MM / pixel_mm, mode="nearest")
    cosine = 1 / np.hypot(1, np.gradient(smooth, pixel_mm))
    return (pixel_centres(shape, pixel_mm)[0] - line.astype(np.float32)) * cosine.astype(np.float32)


def from_distance(
    distance_mm: NDArray[np.floating], pixel_mm: float, layers: Layers, thickness: ArrayLike = 1.0
) -> Anatomy:
    """Lay the layers under a surface.

    Args:
        distance_mm: (depth, lateral) distance of each pixel's centre from the surface, negative in the gel.
        pixel_mm: Side of the square pixels.
        layers: What lies under the surface.
        thickness: Factor on the depth of the skin's and the fat's lower edges, for each column or pixel.
    """
    skin_mm = layers.skin_mm if layers.skin_layers else 0.0
    drawn_mm = layers.drawn_epidermis_mm(pixel_mm)
    # A surface through the very centre of a row must not lose or double a layer to rounding.
    distance_mm = distance_mm + np.float32(1e-3 * pixel_mm)
    thickness = np.asarray(thickness, dtype=np.float32)
    labels = np.full(distance_mm.shape, LABELS[layers.beneath], np.uint8)
    labels[distance_mm < (skin_mm + layers.fat_mm) * thickness] = LABELS[Role.FAT]
    labels[distance_mm < skin_mm * thickness] = LABELS[Role.DERMIS if layers.skin_layers == 2 else Role.SKIN]
    if layers.skin_layers == 2:
        labels[distance_mm < drawn_mm] = LABELS[Role.EPIDERMIS]
    labels[distance_mm < 0] = LABELS[Role.GEL]
    shares = {
        Role.EPIDERMIS: min(layers.epidermis_mm / drawn_mm, 1.0),
        Role.SKIN: layers.epidermis_mm / layers.skin_mm,
    }
    return Anatomy(labels, ROLES, pixel_mm, shares)


def from_skin_line(
    depth_mm: ArrayLike, shape: tuple[int, int], pixel_mm: float, layers: Layers | None = None
) -> Anatomy:
    """Return gel above a skin line and layers below it, labelled as in `LABELS`.

    Args:
        depth_mm: Depth of the skin's surface: one value, or one for each column. Zero is contact.
        shape: (depth, lateral) size in pixels.
        pixel_mm: Side of the square pixels.
        layers: What lies under the line; by default two-layer skin over soft tissue.
    """
    pixel_mm = check_pixel(pixel_mm)
    rows, columns = (check_count("Each side in pixels", side, 2, MAX_SIDE_PIXELS) for side in shape)
    line_mm = np.asarray(depth_mm, dtype=np.float64)
    if line_mm.shape not in ((), (columns,)):
        raise ValueError(
            f"The skin line needs one depth or {columns}, not an array of shape {line_mm.shape}."
        )
    if not np.isfinite(line_mm).all():
        raise ValueError("The skin line has depths that are not finite. Fill its gaps first.")
    if line_mm.min() >= rows * pixel_mm:
        raise ValueError(
            f"The skin line starts at {line_mm.min():g} mm, below the {rows * pixel_mm:g} mm image. "
            "Give it in mm, not pixels."
        )
    return from_distance(distance_below(line_mm, (rows, columns), pixel_mm), pixel_mm, layers or Layers())


def from_mask(
    labels: ArrayLike, roles: Mapping[int, Role], pixel_mm: float, layers: Layers | None = None
) -> Anatomy:
    """Return a drawn mask with its skin made optically right. Its labels stay, and new ones follow them.

    A drawn `Role.SKIN` band becomes dermis under an epidermis, or with one skin layer gets the melanin of one
    epidermis, however thick it was drawn. Living tissue with no skin at all gets `layers.skin_mm` of it,
    around any vessels. A mask that has an epidermis of its own, and a phantom, stay as they are.

    Args:
        labels: (depth, lateral) whole numbers.
        roles: The role of each label.
        pixel_mm: Side of the square pixels.
        layers: Its skin settings apply; `skin_layers=0` leaves the mask as drawn.
    """
    drawn, layers = Anatomy(np.asarray(labels), roles, pixel_mm), layers or Layers()
    check_count("The mask's width in pixels", drawn.shape[1], 2, MAX_SIDE_PIXELS)
    living = drawn.mask(*SKIN_ROLES, *BULK_ROLES)
    if not layers.skin_layers or Role.EPIDERMIS in drawn.roles.values() or not living.any():
        return drawn
    outside = _outside(drawn)
    rind, rind_mm = _rind(outside, drawn.pixel_mm, layers.drawn_epidermis_mm(drawn.pixel_mm))
    epidermis, share = living & rind, layers.epidermis_mm / rind_mm
    anatomy = drawn
    if not drawn.mask(*SKIN_ROLES).any():
        distance_mm = (ndimage.distance_transform_edt(~outside)[1:] - 0.5) * drawn.pixel_mm
        anatomy = drawn.painted(living & (distance_mm < layers.skin_mm), Role.SKIN)
    skin_role = Role.SKIN if layers.skin_layers == 1 else Role.DERMIS
    roles = {label: skin_role if role in SKIN_ROLES else role for label, role in anatomy.roles.items()}
    if layers.skin_layers == 1:
        share *= epidermis.sum() / max(anatomy.mask(*SKIN_ROLES).sum(), 1)
        return replace(anatomy, roles=roles, epidermis_shares={Role.SKIN: min(share, 1.0)})
    anatomy = replace(anatomy, roles=roles, epidermis_shares={Role.EPIDERMIS: share})
    return anatomy.painted(epidermis, Role.EPIDERMIS)


def _outside(anatomy: Anatomy) -> NDArray[np.bool_]:
    """Return the gel without its stray pixels, under one more row that stands for the transducer face."""
    pools, _ = ndimage.label(np.pad(anatomy.mask(Role.GEL), ((1, 0), (0, 0)), constant_values=True))
    is_outside = np.bincount(pools.ravel()) * anatomy.pixel_mm**2 >= _STRAY_GEL_MM2
    is_outside[0], is_outside[pools[0, 0]] = False, True
    return is_outside[pools]


def _rind(
    outside: NDArray[np.bool_], pixel_mm: float, thickness_mm: float
) -> tuple[NDArray[np.bool_], float]:
    """Return an unbroken layer of about this thickness next to `_outside`, and its true mean thickness."""
    thickness = thickness_mm / pixel_mm
    blur = max(1.5, thickness / 2)
    margin = math.ceil(4 * blur)
    outside = np.pad(outside, ((margin, 0), (0, 0)), "edge")
    # A blurred edge is the normal distribution of the distance from it, which finds the surface between the
    # pixel steps. Its gradient sums to the surface's length.
    blurred = ndimage.gaussian_filter(outside.astype(np.float32), blur, mode="nearest")
    rind = ~outside & ((blurred > ndtr(-thickness / blur)) | ndimage.binary_dilation(outside))
    length = np.hypot(*np.gradient(blurred)).sum(dtype=np.float64)
    return rind[margin + 1 :], float(pixel_mm * rind.sum() / length)
