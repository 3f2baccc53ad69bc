"""Fluence by the diffusion approximation, the usual cheap alternative to Monte Carlo.

The anatomy does not change along elevation, so a cosine series turns the 3D equation into one 2D equation for
each wavenumber k: -∇·(D ∇φ) + (µa + D k²) φ = S, with D = 1 / (3 (µa + µs')). The source S is where the
probe's beams first scatter. Light that diffuses into the gel or the face is lost, by a Robin condition.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.linalg import solveh_banded

from genmc.optics import Domain, Probe, Tissue
from genmc.optics.resampling import resample

CELL_MM = 0.4
_MARGIN_MM = 12.0  # Solved beyond the image where there is no wall.
_OPEN_ELEVATION_MM = 50.0
_SOURCE_BLUR_MM = 0.7  # Along elevation. It ends the series without ringing.
_MIN_TRANSPORT_PER_MM = 0.2  # Diffusion has no meaning in a clear tube.
_LIT_HALF_WIDTH_MM = 5.0
_RAYS = 20_000


def diffusion(tissue: Tissue, probe: Probe, domain: Domain) -> NDArray[np.float32]:
    """Return (depth, lateral) fluence in 1/mm², as `monte_carlo` does."""
    depth_mm = domain.depth_mm or tissue.field_mm[0] + _MARGIN_MM
    width_mm = domain.lateral_mm or tissue.field_mm[1] + 2 * _MARGIN_MM
    shape = (round(depth_mm / CELL_MM), round(width_mm / CELL_MM))
    mua, musp, _, n = resample(tissue.property_maps(), tissue.pixel_mm, shape, CELL_MM).astype(float)
    in_gel = np.cumsum(musp, axis=0) == 0

    half_mm = (domain.elevation_mm or _OPEN_ELEVATION_MM) / 2
    wavenumbers = np.arange(0.5, 3 / _SOURCE_BLUR_MM * half_mm / np.pi) * np.pi / half_mm
    blur = np.exp(-((wavenumbers * _SOURCE_BLUR_MM) ** 2) / 2)
    weights = blur * np.sinc(wavenumbers * domain.slice_mm / (2 * np.pi)) / half_mm
    unscattered = _unscattered_modes(mua + musp, probe, wavenumbers, half_mm)

    diffusivity = 1 / (3 * np.maximum(mua + musp, _MIN_TRANSPORT_PER_MM))
    bands = _conduction_bands(diffusivity, n, in_gel)
    diagonal = bands[0].copy()
    diffuse = np.zeros(shape)
    for wavenumber, weight, mode in zip(wavenumbers, weights, unscattered, strict=True):
        bands[0] = diagonal + (mua + diffusivity * wavenumber**2).ravel()
        source = (musp * mode).ravel()
        diffuse += weight * solveh_banded(bands, source, lower=True, check_finite=False).reshape(shape)

    # The gel is lit by the nearest tissue, a glowing strip that fills less of the view from further away.
    height_mm, nearest = ndimage.distance_transform_edt(in_gel, CELL_MM, return_indices=True)
    view = np.arctan2(_LIT_HALF_WIDTH_MM, height_mm) / (np.pi / 2)
    fluence = view * diffuse[tuple(nearest)] + np.tensordot(weights, unscattered, 1)
    return resample(fluence.clip(0), CELL_MM, tissue.shape, tissue.pixel_mm, smooth=True)


def _unscattered_modes(
    transport_per_mm: NDArray, probe: Probe, wavenumbers: NDArray, half_mm: float
) -> NDArray[np.float64]:
    """Return the (wavenumber, depth, lateral) cosine transform of the fluence of straight rays."""
    rows, columns = transport_per_mm.shape
    (lateral_mm, elevation_mm), (across, along, down) = _rays(probe)
    energy = np.full(len(down), 1 / _RAYS)
    modes = np.zeros((len(wavenumbers), rows, columns))
    for row in range(rows):
        path_mm = (row + 0.5) * CELL_MM / down
        column = np.floor((lateral_mm + path_mm * across) / CELL_MM + columns / 2).astype(int)
        off_plane_mm = elevation_mm + path_mm * along
        live = (energy > 1e-4 / _RAYS) & (column >= 0) & (column < columns) & (np.abs(off_plane_mm) < half_mm)
        attenuation = transport_per_mm[row, column[live]] + 1e-9
        lost = energy[live] * -np.expm1(-attenuation * CELL_MM / down[live])
        energy[live] -= lost
        fluence = lost / attenuation / CELL_MM**2
        for mode, wavenumber in zip(modes, wavenumbers, strict=True):
            mode[row] = np.bincount(column[live], fluence * np.cos(wavenumber * off_plane_mm[live]), columns)
    return modes


def _rays(probe: Probe) -> tuple[NDArray, NDArray]:
    """Return (2, ray) lateral and elevation origins, and (3, ray) cosines, of the rays that go down."""
    rng = np.random.default_rng(0)
    emitters = np.resize(probe.emitters(), (_RAYS, 4)).T
    origins_mm = emitters[:2] + np.array(probe.emitter_size_mm)[:, None] * (rng.random((2, _RAYS)) - 0.5)
    if probe.beam == "cone":
        polar = np.arccos(rng.uniform(np.cos(probe.divergence_rad), 1, _RAYS))
    else:
        polar = rng.rayleigh(probe.divergence_rad, _RAYS) * rng.uniform(-1, 1, _RAYS)
    azimuth = rng.uniform(0, 2 * np.pi, _RAYS)
    forward, across, up = np.cos(polar), np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth)
    cosines = np.stack(
        [across, forward * emitters[2] + up * emitters[3], forward * emitters[3] - up * emitters[2]]
    )
    downward = cosines[2] > 0
    return origins_mm[:, downward], cosines[:, downward]


def _conduction_bands(diffusivity: NDArray, n: NDArray, in_gel: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return -∇·(D ∇) over the cells in row order, as the lower bands of a symmetric matrix."""
    rows, columns = diffusivity.shape
    outside = np.pad(in_gel, 1, constant_values=True)
    resistance, n = np.pad(CELL_MM / (2 * diffusivity), 1, mode="edge"), np.pad(n, 1, mode="edge")
    bands = np.zeros((columns + 1, rows, columns))
    here = np.s_[1:-1, 1:-1]
    for down, across in ((-1, 0), (0, -1), (0, 1), (1, 0)):
        there = np.s_[1 + down : rows + 1 + down, 1 + across : columns + 1 + across]
        # Groenhuis's fit to the share of diffuse light that a step down in index turns back.
        ratio = np.maximum(n[here] / n[there], 1.0)
        reflected = -1.44 / ratio**2 + 0.71 / ratio + 0.668 + 0.0636 * ratio
        beyond = np.where(outside[there], 2 * (1 + reflected) / (1 - reflected), resistance[there])
        conductance = 1 / (resistance[here] + beyond) / CELL_MM
        bands[0] += conductance
        if (offset := down * columns + across) > 0:
            bands[offset] = -conductance * ~(outside[here] | outside[there])
    return bands.reshape(columns + 1, -1)
