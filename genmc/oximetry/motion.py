"""Rigid motion between frames.

A pose is (depth_mm, lateral_mm, degrees): the tissue turned about the middle of the transducer face, the
image's right side going down for a positive angle, and then shifted.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from scipy import fft, ndimage

from genmc.oximetry.reconstruction import PIXEL_MM

SHRINKS = (4, 2, 1)
"""The factors by which the levels of the pyramid are smaller than the image."""
_POINTS = 2000  # The most that are followed at each level.
_MAX_STEPS = 20
_CONVERGED_PIXELS = 0.03
_OUTLIER_MISFITS = 3  # A point with this many times the mean misfit has half the weight.


class Registration:
    """Finds the pose of images against one (depth, lateral) reference, all at `pixel_mm`.

    Cross-correlation gives the shift roughly. Gauss-Newton steps on the reference's sharpest points then
    refine the pose from coarse to fine, giving little weight to points that do not follow the rest.
    """

    def __init__(self, reference: ArrayLike, pixel_mm: float = PIXEL_MM) -> None:
        self._shape, self._pixel_mm = np.shape(reference), pixel_mm
        if len(self._shape) != 2 or min(self._shape) < 8 * SHRINKS[0]:
            raise ValueError(f"Registration needs a 2D image of {8 * SHRINKS[0]} pixels a side or more.")
        pyramid = _pyramid(reference)
        self._coarse_spectrum = _spectrum(pyramid[0]).conj()
        self._levels = []
        for shrink, image in zip(SHRINKS, pyramid, strict=True):
            down, across = np.asarray(np.gradient(image, shrink * pixel_mm))
            sharpness = np.pad(np.hypot(down, across)[2:-2, 2:-2], 2).ravel()
            # A whole quarter, since the very sharpest lie on the skin and fix no shift along it.
            sharp = np.flatnonzero(sharpness > np.quantile(sharpness, 0.75))
            points = np.unravel_index(sharp[:: 1 + len(sharp) // _POINTS], image.shape)
            depth_mm = (points[0] + 0.5) * shrink * pixel_mm
            lateral_mm = ((points[1] + 0.5) * shrink - self._shape[1] / 2) * pixel_mm
            turn = np.radians(down[points] * lateral_mm - across[points] * depth_mm)
            slopes = np.stack([down[points], across[points], turn], axis=1)
            self._levels.append((np.stack([depth_mm, lateral_mm]), image[points], slopes))

    def __call__(self, image: ArrayLike) -> NDArray[np.float64]:
        """Return the (depth_mm, lateral_mm, degrees) pose of the tissue in a (depth, lateral) image."""
        if np.shape(image) != self._shape:
            raise ValueError(f"The image has shape {np.shape(image)}, but the reference {self._shape}.")
        pyramid = _pyramid(image)
        match = fft.irfft2(_spectrum(pyramid[0]) * self._coarse_spectrum, pyramid[0].shape)
        sizes = np.array(match.shape)
        shift = (np.unravel_index(match.argmax(), match.shape) + sizes // 2) % sizes - sizes // 2
        pose = np.append(shift * SHRINKS[0] * self._pixel_mm, 0.0)
        centre = np.array([[0], [self._shape[1] / 2]])
        for shrink, level, (points_mm, values, slopes) in zip(SHRINKS, pyramid, self._levels, strict=True):
            for _ in range(_MAX_STEPS if len(values) else 0):
                moved_mm = _rotation(pose[2]) @ points_mm + pose[:2, None]
                pixels = (moved_mm / self._pixel_mm + centre) / shrink - 0.5
                misfit = ndimage.map_coordinates(level, pixels, order=1, cval=np.nan) - values
                inside = np.isfinite(misfit)
                misfit, seen = misfit[inside], slopes[inside]
                if not misfit.any():
                    break
                weighted = seen.T / (1 + (misfit / (_OUTLIER_MISFITS * np.abs(misfit).mean())) ** 2)
                step = np.linalg.lstsq(weighted @ seen, weighted @ misfit, rcond=1e-6)[0]
                pose -= step
                if np.abs(step).max() < _CONVERGED_PIXELS * shrink * self._pixel_mm:
                    break
        return pose


def undo_motion(image: ArrayLike, pose: ArrayLike, pixel_mm: float = PIXEL_MM) -> NDArray[np.float32]:
    """Return a (depth, lateral) image moved back from `pose`, with 0 where it was out of view."""
    image, pose = np.ascontiguousarray(image, dtype=np.float32), np.asarray(pose, dtype=np.float64)
    if not pose.any():
        return image
    rotation, centre = _rotation(pose[2]), np.array([0, image.shape[1] / 2])
    (row_by_row, row_by_column), (column_by_row, column_by_column) = rotation
    row, column = centre - rotation @ centre + pose[:2] / pixel_mm
    moved = Image.fromarray(image).transform(
        image.shape[::-1],
        Image.Transform.AFFINE,
        (column_by_column, column_by_row, column, row_by_column, row_by_row, row),
        Image.Resampling.BILINEAR,
    )
    return np.asarray(moved)


def _rotation(degrees: float) -> NDArray[np.float64]:
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, sine], [-sine, cosine]])


def _pyramid(image: ArrayLike) -> list[NDArray[np.float32]]:
    picture = Image.fromarray(np.ascontiguousarray(image, dtype=np.float32))
    return [
        ndimage.gaussian_filter(np.asarray(picture.reduce(shrink)), 1.0, truncate=2) for shrink in SHRINKS
    ]


def _spectrum(image: NDArray[np.float32]) -> NDArray[np.complex64]:
    # Without its broad shading and its edges, which do not move with the tissue.
    detail = image - ndimage.uniform_filter(image, 9)
    return fft.rfft2(detail * np.sqrt(np.outer(*map(np.hanning, image.shape))))
