"""The physics that `genmc_fast` is given, as torch operations that export with it.

The bare offsets and factors only bring each feature to about zero mean and unit size. Trained weights depend
on every one of them.
"""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from genmc.networks.registry import MAX_SIDE_PIXELS, PIXEL_MM
from genmc.optics import Domain, Medium, Probe, Tissue
from genmc.optics.medium import USUAL_G

CELL_PIXELS = 4
PIXEL_FEATURES, CELL_FEATURES = 4, 16
TYPICAL_FLUENCE_PER_MM2 = 3e-3

_CELL_MM = CELL_PIXELS * PIXEL_MM
_SPREAD_SLICES_MM = (1.0, 5.0, 12.0, 40.0)
_SMOOTHING_CELLS = 9


class Beams(nn.Module):
    """The probe's light in a clear medium: on the imaging plane, and how it spreads in elevation.

    The buffers follow from the probe, so fine-tuning for another one does not copy them.
    """

    plane: Tensor
    cells: Tensor

    def __init__(self, probe: Probe, plane_slice_mm: float, photons: float) -> None:
        super().__init__()
        side = MAX_SIDE_PIXELS // CELL_PIXELS
        plane = torch.empty(1, 1, MAX_SIDE_PIXELS, MAX_SIDE_PIXELS)
        cells = torch.empty(1, len(_SPREAD_SLICES_MM) + 2, side, side)
        if not plane.is_meta:  # A model file is about to fill them.
            plane[0, 0] = torch.tensor(_clear_fluence(probe, plane_slice_mm, 1, photons))
            for channel, slice_mm in enumerate(_SPREAD_SLICES_MM):
                spread = torch.tensor(_clear_fluence(probe, slice_mm, CELL_PIXELS, photons / 10))
                cells[0, channel] = torch.log(spread / TYPICAL_FLUENCE_PER_MM2 + 0.01) / 2 + 1
            centres_mm = (torch.arange(side) + 0.5) * _CELL_MM
            cells[0, -2] = torch.log1p(centres_mm[:, None]) - 2
            cells[0, -1] = (centres_mm - side * _CELL_MM / 2).abs() / 8 - 1
        self.register_buffer("plane", plane, persistent=False)
        self.register_buffer("cells", cells, persistent=False)

    def forward(self, rows: int, columns: int) -> tuple[Tensor, Tensor]:
        """Return the fluence in each pixel of a field, and the features of each cell, position among them."""
        plane = _crop(self.plane, rows, columns)
        return plane, _crop(self.cells, rows // CELL_PIXELS, columns // CELL_PIXELS)


def describe_pixels(mua: Tensor, musp: Tensor, n: Tensor) -> tuple[Tensor, Tensor]:
    """Return (batch, 4, depth, lateral) features, and roughly the share of a beam left unscattered."""
    unscattered = torch.exp(musp.cumsum(2) * (-2 * PIXEL_MM))
    # Absorption is all but linear here, so that a thin epidermis counts by its absorption times thickness.
    return torch.cat([mua / (0.25 * mua + 0.5), musp, n - 1.38, unscattered], 1), unscattered


def describe_cells(properties: Tensor) -> tuple[Tensor, Tensor]:
    """Return (batch, 10, depth / 4, lateral / 4) features, and a smooth guess at log attenuation."""
    # As a convolution, which ONNX Runtime runs several times faster than pooling.
    mean = torch.eye(properties.shape[1], device=properties.device)[..., None, None] / CELL_PIXELS**2
    mean = mean.repeat(1, 1, CELL_PIXELS, CELL_PIXELS)
    mua, musp, g, n = functional.conv2d(properties, mean, stride=CELL_PIXELS).split(1, 1)
    diffuse_per_mm = torch.sqrt(3 * mua * musp)
    # Light goes round small strong absorbers, so their shadows are capped and blurred.
    smooth_per_mm = functional.avg_pool2d(
        diffuse_per_mm.clamp(max=1.5),
        (1, _SMOOTHING_CELLS),
        1,
        (0, _SMOOTHING_CELLS // 2),
        count_include_pad=False,
    )
    depths = torch.cat([mua, musp, smooth_per_mm], 1).cumsum(2) * _CELL_MM
    absorbed, scattered, attenuated = depths.split(1, 1)
    attenuated = attenuated - smooth_per_mm * (_CELL_MM / 2)
    features = [
        torch.log(mua + 1e-3) * 0.5 + 2,
        torch.log(musp + 0.2),
        (g - USUAL_G) * musp.clamp(max=0.2) * 30,
        (n - 1.38) * 20,
        diffuse_per_mm.clamp(max=1.5) * 2,
        torch.log(absorbed + 0.02) * 0.5,
        torch.log(scattered + 1) - 1.5,
        torch.exp(absorbed * -1) * 2 - 1,
        torch.exp(scattered * -0.3) * 2 - 1,
        attenuated.clamp(max=15) * 0.25,
    ]
    return torch.cat(features, 1), -attenuated


def _crop(maps: Tensor, rows: int, columns: int) -> Tensor:
    left = (maps.shape[3] - columns) // 2
    return maps.narrow(2, 0, rows).narrow(3, left, columns)


@lru_cache(maxsize=16)
def _clear_fluence(
    probe: Probe, slice_mm: float, pixels_per_cell: int, photons: float
) -> NDArray[np.float32]:
    from genmc.transport import monte_carlo  # Not at the top, since loading a model needs no Numba.

    side = MAX_SIDE_PIXELS // pixels_per_cell
    clear = Tissue(np.zeros((side, side)), {0: Medium(0, 0)}, pixels_per_cell * PIXEL_MM)
    fluence = monte_carlo(clear, probe, round(photons), domain=Domain(slice_mm=slice_mm), progress=True)
    return (fluence + fluence[:, ::-1]) / 2  # Every probe is symmetric, so this halves the variance.
