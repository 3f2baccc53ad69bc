"""What a user drew on a scan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from scipy import ndimage

from genmc.anatomy import Anatomy, Role, pixel_centres
from genmc.optics.tissue import check_labels
from genmc.oximetry.frames import onto_grid
from genmc.oximetry.reconstruction import PIXEL_MM
from genmc.oximetry.scan import Images
from genmc.oximetry.vessels import MAX_VESSELS, Vessel

WIDEST_ARRAY_MM = 60.0
FILLED_ROLES = (Role.ARTERY, Role.VEIN, Role.TUBE)


@dataclass(frozen=True, eq=False)
class Outlines:
    """Drawn structures, in the pose of the first frame. Whatever is left out is found automatically.

    Attributes:
        skin_lines_mm: Each a (point, 2) array of lateral position from the probe's centre, and depth. Fluence
            is averaged over them. A line continues flat past its ends.
        anatomy: A whole tissue model, in place of skin lines. Its arteries, veins and tubes are the vessels.
        vessels: One frame of whole numbers: 0 for none, and another number for each vessel. Separate patches
            of one number are separate vessels.
    """

    skin_lines_mm: Sequence[ArrayLike] = ()
    anatomy: Anatomy | None = None
    vessels: Images | None = None

    def __post_init__(self) -> None:
        if self.anatomy is not None and len(self.skin_lines_mm):
            raise ValueError("Give either `skin_line` or `mask`, not both.")
        for line in map(np.asarray, self.skin_lines_mm):
            if line.ndim != 2 or line.shape[1] != 2 or not line.size or not np.isfinite(line).all():
                raise ValueError("A skin line must be a finite (point, 2) array of lateral_mm and depth_mm.")

    def skin_on(self, shape: tuple[int, int]) -> NDArray[np.float64] | None:
        """Return the (line, lateral) depth of the drawn skin on the pipeline's grid, if any was drawn."""
        if self.anatomy is not None:
            gel = self.anatomy.resampled(shape, PIXEL_MM).mask(Role.GEL)
            return np.logical_and.accumulate(gel).sum(axis=0)[None] * PIXEL_MM
        lateral_mm, lines = pixel_centres(shape, PIXEL_MM)[1], []
        for line in map(np.asarray, self.skin_lines_mm):
            across_mm, depth_mm = line[np.argsort(line[:, 0])].T
            covered_mm = min(across_mm[-1], lateral_mm[-1]) - max(across_mm[0], lateral_mm[0])
            # Each is the mark of a line in pixels, or of one measured from the image's left edge.
            too_short = covered_mm < np.ptp(lateral_mm) / 4
            too_long = np.ptp(across_mm) > max(2 * covered_mm, WIDEST_ARRAY_MM)
            one_sided = across_mm[0] * across_mm[-1] >= 0
            if too_short or too_long or one_sided:
                raise ValueError(
                    f"The skin line runs from {across_mm[0]:g} to {across_mm[-1]:g} mm, but the image from "
                    f"{lateral_mm[0]:.1f} to {lateral_mm[-1]:.1f}. Give it in mm, with the probe at 0, "
                    "across a quarter of the image or more."
                )
            if depth_mm.min() < -1 or np.median(depth_mm) >= shape[0] * PIXEL_MM:
                raise ValueError(
                    f"The skin line is {depth_mm.min():g} to {depth_mm.max():g} mm deep, outside the "
                    f"{shape[0] * PIXEL_MM:g} mm image. Give it in mm below the transducer face."
                )
            lines.append(np.interp(lateral_mm, across_mm, depth_mm).clip(0))
        return np.stack(lines) if lines else None

    def vessels_on(self, shape: tuple[int, int]) -> list[Vessel] | None:
        """Return the drawn vessels on the pipeline's grid, if any were drawn."""
        if self.vessels is not None:
            drawn = check_labels(self.vessels.frames[:1][0])
            labels = onto_grid(drawn, self.vessels, shape, Image.Resampling.NEAREST)
            if len(used := np.unique(labels[labels != 0])) > MAX_VESSELS:
                raise ValueError(f"`vessels` has {len(used)} labels, past the limit of {MAX_VESSELS}.")
            if not len(used):
                raise ValueError("`vessels` marks no pixel of the analysed field. Check its coordinates.")
            masks = [(f"Region {label:.0f}", labels == label) for label in used]
        elif self.anatomy is not None and self.anatomy.mask(*FILLED_ROLES).any():
            # By coordinates, since a vessel at the mask's edge must not continue as its tissues do.
            grid = Images(self.anatomy.labels[None], (self.anatomy.pixel_mm, self.anatomy.pixel_mm))
            masks = [
                (role.capitalize(), onto_grid(self.anatomy.mask(role), grid, shape) >= 0.5)
                for role in FILLED_ROLES
            ]
        else:
            return None
        vessels: list[Vessel] = []
        for name, mask in masks:
            patches, count = ndimage.label(mask, np.ones((3, 3)))
            if len(vessels) + count > MAX_VESSELS:
                raise ValueError(f"Over the limit of {MAX_VESSELS} vessels are drawn. Remove any specks.")
            for number in range(1, count + 1):
                vessels.append(Vessel(f"{name} ({number})" if count > 1 else name, patches == number))
        return vessels

    def vessels_beyond(self, shape: tuple[int, int]) -> bool:
        """Return whether any drawn vessel reaches outside the pipeline's grid."""
        if self.vessels is not None:
            drawn = self.vessels.frames[:1][0]
            pitch_mm, origin_mm = self.vessels.pixel_mm, self.vessels.origin_mm
        elif self.anatomy is not None:
            drawn = self.anatomy.mask(*FILLED_ROLES)
            pitch_mm, origin_mm = (self.anatomy.pixel_mm, self.anatomy.pixel_mm), (0, 0)
        else:
            return False
        rows, columns = np.nonzero(drawn)
        depth_mm = origin_mm[0] + (rows + 0.5) * pitch_mm[0]
        lateral_mm = origin_mm[1] + (columns + 0.5 - drawn.shape[1] / 2) * pitch_mm[1]
        return bool(np.any((depth_mm > shape[0] * PIXEL_MM) | (2 * np.abs(lateral_mm) > shape[1] * PIXEL_MM)))

    def tissue_on(self, shape: tuple[int, int]) -> Anatomy | None:
        """Return the drawn anatomy on the pipeline's grid, with the nearest tissue in its vessels."""
        if self.anatomy is None:
            return None
        anatomy = self.anatomy.resampled(shape, PIXEL_MM)
        nearest = ndimage.distance_transform_edt(
            anatomy.mask(*FILLED_ROLES), return_distances=False, return_indices=True
        )
        return replace(anatomy, labels=anatomy.labels[tuple(nearest)])
