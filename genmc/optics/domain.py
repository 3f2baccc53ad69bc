"""The volume in which light travels, and the slice of it that is reported."""

from dataclasses import dataclass

from genmc.optics.checks import check_number


@dataclass(frozen=True)
class Domain:
    """Walls around a tissue. The default has none but the transducer face.

    Attributes:
        depth_mm: Depth of an absorbing floor, or None for no floor.
        lateral_mm: Width between absorbing side walls, centred on the probe, or None.
        elevation_mm: Width between absorbing walls in elevation, centred on the imaging plane, or None.
        slice_mm: Fluence is averaged over this much elevation about the imaging plane.
        face_reflectance: Share of the light returning to depth 0 that is mirrored back. The rest is lost.
    """

    depth_mm: float | None = None
    lateral_mm: float | None = None
    elevation_mm: float | None = None
    slice_mm: float = 1.0
    face_reflectance: float = 0.0

    def __post_init__(self) -> None:
        for name in ("depth_mm", "lateral_mm", "elevation_mm"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0.01, 1000.0)
        check_number("slice_mm", self.slice_mm, 0.01, self.elevation_mm or 1000.0)
        check_number("face_reflectance", self.face_reflectance, 0.0, 1.0)


PAPER_BOX = Domain(depth_mm=27.0, lateral_mm=25.6, elevation_mm=11.4, slice_mm=0.1)
"""The paper's 256 x 270 x 114 volume and its one 0.1 mm slice. That its walls absorb is our reading."""
