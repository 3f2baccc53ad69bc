"""What the virtual scanner looks at: layers under a surface, with vessels or tubes among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from genmc.anatomy import LABELS, Anatomy, Change, Layers, Role, from_skin_line, pixel_centres
from genmc.optics import Tissue
from genmc.oximetry import HAEMOGLOBIN, PIXEL_MM, SULFATES, Acoustics, Reading, TissueModel

WAVELENGTHS_NM = (690.0, 850.0)
"""The paper's."""
SHAPE = (320, 416)
"""Pixels of every specimen, which is a little wider than the array."""
DEPTHS_MM, LATERALS_MM = pixel_centres(SHAPE, PIXEL_MM)
FIRST_INCLUSION_LABEL = len(Role)
MATCH_MM = 0.5
"""A found vessel whose centre lies this near an inclusion is that inclusion."""


@dataclass(frozen=True)
class Inclusion:
    """A vessel or a tube that crosses the imaging plane.

    Attributes:
        role: Artery, vein or tube.
        so2: Its true saturation, or Q, from 0 to 1.
        depth_mm: Of its centre, below the transducer face.
        lateral_mm: Of its centre, from the probe's.
        radius_mm: Half its height.
        aspect: Its width over its height.
    """

    role: Role
    so2: float
    depth_mm: float
    lateral_mm: float
    radius_mm: float
    aspect: float = 1.0

    def holds(
        self, depth_mm: NDArray | float, lateral_mm: NDArray | float, margin_mm: float = 0.0
    ) -> NDArray[np.bool_]:
        """Return which points lie inside it, or within about `margin_mm` of it."""
        across_mm = (lateral_mm - self.lateral_mm) / self.aspect
        return np.hypot(depth_mm - self.depth_mm, across_mm) < self.radius_mm + margin_mm


@dataclass(frozen=True, eq=False)
class Specimen:
    """A simulated subject or phantom, with everything that is true of it.

    Attributes:
        surface_mm: (lateral,) depth of the surface at each column of `SHAPE`.
        layers: What lies under it.
        inclusions: Its vessels or tubes.
        skin_type: Fitzpatrick type, or None for a phantom.
        changes: How its tissues differ from their recipes, by role.
        acoustics: Its speeds of sound.
    """

    surface_mm: NDArray[np.floating]
    layers: Layers
    inclusions: tuple[Inclusion, ...]
    skin_type: int | None
    changes: Mapping[Role, Change] = field(default_factory=dict)
    acoustics: Acoustics = field(default_factory=Acoustics)

    @cached_property
    def anatomy(self) -> Anatomy:
        """Its label map at 0.1 mm, in which each inclusion has a label of its own."""
        anatomy = from_skin_line(self.surface_mm, SHAPE, PIXEL_MM, self.layers)
        for label, inclusion in enumerate(self.inclusions, FIRST_INCLUSION_LABEL):
            anatomy = anatomy.painted(inclusion.holds(DEPTHS_MM, LATERALS_MM), inclusion.role, label)
        return anatomy

    @property
    def model(self) -> TissueModel:
        """The model of a user who knows only the skin type, or what the phantom is made of."""
        if self.skin_type is not None:
            return TissueModel(self.skin_type, spectra=HAEMOGLOBIN)
        return TissueModel(None, self.layers, SULFATES)

    def tissue(self, wavelength_nm: float) -> Tissue:
        """Return its true optical properties."""
        own = {
            label: replace(self.changes.get(inclusion.role, Change()), so2=inclusion.so2)
            for label, inclusion in enumerate(self.inclusions, FIRST_INCLUSION_LABEL)
        }
        return self.anatomy.tissue(wavelength_nm, self.skin_type, {**self.changes, **own})

    def tissues(self, wavelengths_nm: Sequence[float] = WAVELENGTHS_NM) -> list[Tissue]:
        """Return its true optical properties at each wavelength."""
        return [self.tissue(wavelength_nm) for wavelength_nm in wavelengths_nm]

    def depth_under_surface_mm(self, inclusion: Inclusion) -> float:
        """Return how far an inclusion's centre lies below the surface."""
        return inclusion.depth_mm - float(self.surface_at(inclusion.lateral_mm))

    def surface_at(self, lateral_mm: NDArray | float) -> NDArray[np.float64]:
        """Return the depth of the surface at any lateral positions."""
        return np.interp(lateral_mm, LATERALS_MM, self.surface_mm)

    def boundaries(self, lateral_mm: NDArray) -> list[tuple[NDArray[np.float64], Role]]:
        """Return each layer's upper depth at these lateral positions, with its role, from the top down."""
        layers = self.layers
        skins = ([], [Role.SKIN], [Role.EPIDERMIS, Role.DERMIS])[layers.skin_layers]
        skin_mm = layers.skin_mm if skins else 0.0
        tops = list(zip((0.0, layers.drawn_epidermis_mm(PIXEL_MM)), skins, strict=False))
        if layers.fat_mm:
            tops.append((skin_mm, Role.FAT))
        tops.append((skin_mm + layers.fat_mm, layers.beneath))
        # Thicknesses are along the surface's normal, so a slope stretches them in depth.
        stretch = np.interp(lateral_mm, LATERALS_MM, np.hypot(1, np.gradient(self.surface_mm, PIXEL_MM)))
        return [(self.surface_at(lateral_mm) + top_mm * stretch, role) for top_mm, role in tops]

    def labels_at(self, depth_mm: NDArray, lateral_mm: NDArray) -> NDArray[np.intp]:
        """Return the label of `anatomy` at any points, free of its pixels' steps."""
        labels = np.full(len(depth_mm), LABELS[Role.GEL])
        for top_mm, role in self.boundaries(lateral_mm):
            labels[depth_mm >= top_mm] = LABELS[role]
        for label, inclusion in enumerate(self.inclusions, FIRST_INCLUSION_LABEL):
            labels[inclusion.holds(depth_mm, lateral_mm)] = label
        return labels

    def match(self, readings: Sequence[Reading]) -> list[Reading | None]:
        """Return for each inclusion the strongest reading whose vessel is centred in it, or None."""
        return [
            max(
                (r for r in readings if inclusion.holds(r.vessel.depth_mm, r.vessel.lateral_mm, MATCH_MM)),
                key=lambda reading: reading.snr_db,
                default=None,
            )
            for inclusion in self.inclusions
        ]
