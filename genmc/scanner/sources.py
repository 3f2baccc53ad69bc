"""Where a specimen's sound comes from, as points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from genmc.anatomy import Role
from genmc.optics import Tissue
from genmc.oximetry import PIXEL_MM
from genmc.scanner.specimen import DEPTHS_MM, LATERALS_MM, SHAPE, Specimen

STEP_MM = 0.03  # A quarter of the shortest wavelength of sound.
SCATTERERS_PER_MM2 = 16.0
# Our assumptions, chosen to look like B-modes of a forearm.
ECHOES = {
    Role.GEL: 0.0,
    Role.SKIN: 2.5,
    Role.EPIDERMIS: 2.5,
    Role.DERMIS: 2.5,
    Role.FAT: 0.6,
    Role.MUSCLE: 1.0,
    Role.SOFT_TISSUE: 1.0,
    Role.ARTERY: 0.05,
    Role.VEIN: 0.05,
    Role.INTRALIPID: 0.5,
    Role.TUBE: 0.0,
}
SURFACE_ECHO = 0.6
SPECKS, SPECK_ECHO = 20, 6.0
MOTTLING, MOTTLING_MM = 0.1, 0.4
"""Relative standard deviation, and size, of unevenness in the skin's signal."""


class Sources(NamedTuple):
    """Points that send sound.

    Attributes:
        points_mm: (point, 2) depth and lateral position.
        normals: (point, 2) unit normal of the boundary that each lies on; zeros for a scatterer.
        strengths: (point,) for a boundary, the rise in initial pressure along the normal times its length.
    """

    points_mm: NDArray[np.float64]
    normals: NDArray[np.float64]
    strengths: NDArray[np.float64]


def absorbing_edges(
    specimen: Specimen, tissue: Tissue, fluence: NDArray[np.floating], rng: np.random.Generator
) -> Sources:
    """Return the steps in initial pressure, µa x fluence, along every boundary.

    Light fades over millimetres and the transducer hears wavelengths of tenths of one, so by the divergence
    theorem these steps carry all the sound that it records.
    """
    laterals_mm = np.arange(LATERALS_MM[0], LATERALS_MM[-1], STEP_MM)
    curves = [np.stack([top_mm, laterals_mm], axis=1) for top_mm, _ in specimen.boundaries(laterals_mm)]
    noise = ndimage.gaussian_filter1d(rng.standard_normal(len(laterals_mm)), MOTTLING_MM / STEP_MM)
    mottling = [1 + MOTTLING * noise / noise.std()] * len(curves)
    for inclusion in specimen.inclusions:
        half_mm = inclusion.radius_mm * np.array([1, inclusion.aspect])
        angles = np.linspace(0, 2 * np.pi, int(2 * np.pi * half_mm[1] / STEP_MM), endpoint=False)
        circle = np.stack([np.sin(angles), np.cos(angles)], axis=1)
        curves.append((inclusion.depth_mm, inclusion.lateral_mm) + half_mm * circle)
        mottling.append(np.ones(len(angles)))

    mua_per_mm = np.zeros(max(tissue.media) + 1)
    mua_per_mm[list(tissue.media)] = tissue.table[:, 0]
    parts = []
    for points_mm, uneven in zip(curves, mottling, strict=True):
        tangents_mm = np.gradient(points_mm, axis=0)
        lengths_mm = np.hypot(*tangents_mm.T)
        normals = tangents_mm[:, ::-1] * (1, -1) / lengths_mm[:, None]
        ahead, behind = (mua_per_mm[specimen.labels_at(*(points_mm + s * normals).T)] for s in (1e-3, -1e-3))
        pixels = (points_mm - (DEPTHS_MM[0, 0], LATERALS_MM[0])) / PIXEL_MM
        light = ndimage.map_coordinates(fluence, pixels.T, order=1, mode="nearest")
        # Monte Carlo noise from pixel to pixel is no texture of the tissue.
        light = ndimage.gaussian_filter1d(light, 1.5 * PIXEL_MM / STEP_MM, mode="nearest")
        parts.append((points_mm, normals, (ahead - behind) * light * uneven * lengths_mm))
    return Sources(*map(np.concatenate, zip(*parts, strict=True)))


def scatterers(specimen: Specimen, rng: np.random.Generator) -> Sources:
    """Return what echoes ultrasound: speckle in the tissue, its surface, and specks in the gel."""
    depth_mm, width_mm = np.array(SHAPE) * PIXEL_MM
    count = int(SCATTERERS_PER_MM2 * depth_mm * width_mm)
    speckle_mm = rng.uniform((0, -width_mm / 2), (depth_mm, width_mm / 2), (count, 2))
    echoes = np.zeros(max(specimen.anatomy.roles) + 1)
    echoes[list(specimen.anatomy.roles)] = [ECHOES[role] for role in specimen.anatomy.roles.values()]
    speckle = echoes[specimen.labels_at(*speckle_mm.T)] * rng.standard_normal(count)

    along_mm = np.arange(-width_mm / 2, width_mm / 2, 2 * STEP_MM)
    specks_mm = rng.uniform(-width_mm / 2, width_mm / 2, SPECKS)
    points_mm = np.concatenate(
        [
            speckle_mm,
            np.stack([specimen.surface_at(along_mm), along_mm], axis=1),
            np.stack([specimen.surface_at(specks_mm) * rng.uniform(0.2, 0.95, SPECKS), specks_mm], axis=1),
        ]
    )
    strengths = np.concatenate([speckle, np.full(len(along_mm), SURFACE_ECHO), np.full(SPECKS, SPECK_ECHO)])
    heard = (strengths != 0) & (points_mm[:, 0] > 0)
    return Sources(points_mm[heard], np.zeros((heard.sum(), 2)), strengths[heard])
