"""Light sources, as data that every engine reads alike."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from genmc.optics.checks import check_choice, check_count, check_number

MAX_EMITTERS = 900  # MCX's constant memory holds about this many beside 255 media.


@dataclass(frozen=True)
class Probe:
    """Rows of equal emitters on the transducer face, leaning toward the imaging plane.

    The default is the paper's two LED bars of 2 x 38. That their inner rows lie 4 mm from the imaging
    plane is our assumption: it leaves room for the transducer.

    Attributes:
        emitters_per_row: Emitters along the lateral axis, centred on the image.
        pitch_mm: Lateral distance between neighbours.
        row_elevations_mm: Signed distance of each row from the imaging plane.
        tilt_deg: Angle between the beams and the face; 90 points straight down.
        beam: Law of the angle to the beam's axis. "zgaussian" is MCX's, divergence x sqrt(-2 ln U1) x
            (1 - 2 U2) for uniform U. "cone" is uniform in solid angle up to the divergence.
        divergence_rad: Scale of that law, in the medium under the emitter. Zero is collimated.
        emitter_size_mm: (lateral, elevation) sides of each emitter's rectangle on the face.
    """

    emitters_per_row: int = 38
    pitch_mm: float = 0.7
    row_elevations_mm: tuple[float, ...] = (-5.25, -4.0, 4.0, 5.25)
    tilt_deg: float = 55.0
    beam: Literal["zgaussian", "cone"] = "zgaussian"
    divergence_rad: float = 0.6
    emitter_size_mm: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if np.ndim(self.row_elevations_mm) != 1 or len(self.row_elevations_mm) == 0:
            raise ValueError("row_elevations_mm must list at least one row, such as [-4, 4].")
        if np.shape(self.emitter_size_mm) != (2,):
            raise ValueError("emitter_size_mm must be two sides, (lateral, elevation).")
        check_choice("beam", self.beam, ("zgaussian", "cone"))
        rows = tuple(check_number("row_elevations_mm", row, -100, 100) for row in self.row_elevations_mm)
        checked = {
            "row_elevations_mm": rows,
            "emitters_per_row": check_count(
                "emitters_per_row", self.emitters_per_row, 1, MAX_EMITTERS // len(rows)
            ),
            "pitch_mm": check_number("pitch_mm", self.pitch_mm, 0, 100),
            "tilt_deg": check_number(
                "tilt_deg", self.tilt_deg, 1, 179, "The beams would point away from the tissue."
            ),
            "divergence_rad": check_number(
                "divergence_rad", self.divergence_rad, 0, np.pi / 2, "It is in radians, not degrees."
            ),
            "emitter_size_mm": tuple(
                check_number("emitter_size_mm", s, 0, 200) for s in self.emitter_size_mm
            ),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def fibre_bundle(
        cls,
        size_mm: tuple[float, float] = (30.0, 1.25),
        gap_mm: float = 10.0,
        tilt_deg: float = 60.0,
        divergence_rad: float = 0.17,
    ) -> "Probe":
        """Return two rectangular laser outlets, with centres `gap_mm` apart across the imaging plane."""
        gap_mm = check_number("gap_mm", gap_mm, 0, 200)
        return cls(1, 0.0, (-gap_mm / 2, gap_mm / 2), tilt_deg, "cone", divergence_rad, size_mm)

    def emitters(self) -> NDArray[np.float64]:
        """Return (emitter, 4) lateral_mm, elevation_mm, and the beam's elevation and depth cosines."""
        lateral_mm = (np.arange(self.emitters_per_row) - (self.emitters_per_row - 1) / 2) * self.pitch_mm
        lateral_mm, elevation_mm = (grid.ravel() for grid in np.meshgrid(lateral_mm, self.row_elevations_mm))
        tilt_rad = np.radians(self.tilt_deg)
        # A row on the imaging plane has no side, and leans toward positive elevation.
        toward_plane = np.where(elevation_mm > 0, -1.0, 1.0) * np.cos(tilt_rad)
        return np.stack(
            [lateral_mm, elevation_mm, toward_plane, np.full_like(lateral_mm, np.sin(tilt_rad))], 1
        )
