"""Each score of a fluence map, defined once.

The image scores take (batch, 1, depth, lateral) tensors and return one value for each image, so that a mean
of them does not depend on the batch size. `Reference` holds the scores that allow for Monte Carlo noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import uniform_filter
from torch import Tensor
from torchmetrics.functional import mean_squared_error
from torchmetrics.functional.image import peak_signal_noise_ratio, structural_similarity_index_measure

from genmc.optics.resampling import resample
from genmc.optics.spectra import blood

BLOCK_MM = 0.8
BLOCKS_PER_MERGED_SIDE = 4
MAX_BLOCK_STANDARD_ERROR = 0.005
MIN_SHARE_OF_PEAK = 1e-3
VEIN_SO2 = 0.75
SO2_WAVELENGTHS_NM = (690.0, 850.0)

_IMAGE_AXES = (1, 2, 3)


def _peak(maps: Tensor) -> Tensor:
    # A network that has collapsed to zero gets a poor score, not NaN.
    return maps.amax(_IMAGE_AXES, keepdim=True).clamp_min(torch.finfo(maps.dtype).tiny)


def _psnr(prediction: Tensor, reference: Tensor) -> Tensor:
    # Without `dim`, torchmetrics pools the squared error over the batch.
    return peak_signal_noise_ratio(prediction, reference, data_range=1.0, reduction="none", dim=_IMAGE_AXES)


def paper_scores(prediction: Tensor, reference: Tensor) -> dict[str, Tensor]:
    """Return the paper's (batch,) "psnr" in dB, "ssim" and "rmse", with each map over its own maximum.

    SSIM has a Gaussian window of 11 pixels with σ = 1.5 and a range of 1, and includes the border.
    """
    prediction, reference = (maps / _peak(maps) for maps in (prediction.float(), reference.float()))
    # SSIM subtracts convolutions that nearly cancel, which bfloat16 and a GPU's TensorFloat-32 would ruin.
    exact = [maps.double() if maps.is_cuda else maps for maps in (prediction, reference)]
    with torch.autocast(reference.device.type, enabled=False):
        ssim = structural_similarity_index_measure(exact[0], exact[1], data_range=1.0, reduction="none")
    rmse = mean_squared_error(
        prediction.flatten(1).T, reference.flatten(1).T, squared=False, num_outputs=len(reference)
    )
    return {"psnr": _psnr(prediction, reference), "ssim": torch.as_tensor(ssim), "rmse": rmse.reshape(-1)}


def tissue_psnr(prediction: Tensor, reference: Tensor, in_tissue: Tensor) -> Tensor:
    """Return the (batch,) PSNR in dB of absolute fluence on the pixels that scatter.

    The peak is the reference's maximum on those pixels.
    """
    prediction, reference = (maps.float() * in_tissue for maps in (prediction, reference))
    peak = _peak(reference)
    # The zeroed pixels have diluted the mean squared error by the tissue's share of the image.
    return _psnr(prediction / peak, reference / peak) + 10 * in_tissue.float().mean(_IMAGE_AXES).log10()


def pooled_psnr(squared_errors: ArrayLike) -> float:
    """Return the PSNR in dB of a family's `Reference.noise_free_error`, pooled before the logarithm.

    It is NaN where the error is too small for the references to show, and so the estimate is not positive.
    """
    pooled = np.mean(np.asarray(squared_errors, dtype=float))
    return float(-10 * np.log10(pooled)) if pooled > 0 else np.nan


def median_and_95th(errors: ArrayLike) -> tuple[float, float]:
    """Return the median and the 95th percentile of the size of `errors`, or NaN if there are none."""
    sizes = np.abs(errors)
    median, high = np.percentile(sizes, [50, 95]) if sizes.size else (np.nan, np.nan)
    return float(median), float(high)


@dataclass(frozen=True, eq=False)
class Reference:
    """A Monte Carlo map against which (depth, lateral) predictions are scored.

    Attributes:
        batches: (batch, depth, lateral) independent estimates of fluence. With one, its noise is unknown,
            and is taken as none.
        in_tissue: (depth, lateral) mask of the pixels that scatter.
        pixel_mm: Side of the pixels.
    """

    batches: NDArray[np.float32]
    in_tissue: NDArray[np.bool_]
    pixel_mm: float

    @cached_property
    def fluence(self) -> NDArray[np.float32]:
        """(depth, lateral) mean over the batches."""
        return self.batches.mean(axis=0)

    def noise_free_error(self, prediction: NDArray[np.floating], where: NDArray[np.bool_]) -> float:
        """Return the mean squared error in a region, over its squared peak, without the reference's noise.

        For two independent half-runs a and b, the mean of (p - a)(p - b) is unbiased for it. One map's
        estimate can be negative, so pool them with `pooled_psnr`.
        """
        errors = (prediction[where] - self.batches[:, where].astype(float)) / self.fluence[where].max()
        half = max(len(errors) // 2, 1)
        return float(np.mean(errors[:half].mean(axis=0) * errors[-half:].mean(axis=0)))

    @cached_property
    def scored(self) -> NDArray[np.bool_]:
        """Mask of the 0.8 mm blocks wholly in tissue, and above 1e-3 of the peak there."""
        peak = self.fluence.max(where=self.in_tissue, initial=0.0)
        inside = self._blocks(self.in_tissue) > 1 - 1e-4
        return inside & (self._blocks(self.fluence) > MIN_SHARE_OF_PEAK * peak)

    @cached_property
    def noisy(self) -> NDArray[np.bool_]:
        """Mask of the scored blocks whose standard error exceeds 0.5 %."""
        if len(self.batches) < 2:
            return np.zeros_like(self.scored)
        blocks = self._blocks(self.batches)[:, self.scored].astype(float)
        variance = np.zeros(self.scored.shape)
        variance[self.scored] = blocks.var(axis=0, ddof=1) / len(blocks) / blocks.mean(axis=0) ** 2
        # Two batches often agree by chance, so each block takes the mean variance of its neighbourhood.
        neighbours = uniform_filter(self.scored.astype(float), 3)
        return self.scored & (uniform_filter(variance, 3) > MAX_BLOCK_STANDARD_ERROR**2 * neighbours)

    def relative_errors(self, prediction: NDArray[np.floating]) -> NDArray[np.float64]:
        """Return prediction / reference - 1 for each scored block. A noisy one takes its 3.2 mm block's."""
        return self.block_ratios(prediction, self.scored, self.noisy) - 1

    def block_ratios(
        self, prediction: NDArray[np.floating], scored: NDArray[np.bool_], merged: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """Return prediction / reference on the `scored` blocks, over 3.2 mm for those that are `merged`."""
        rows, columns = np.array(np.nonzero(scored)) // BLOCKS_PER_MERGED_SIDE
        parent = rows * scored.shape[1] + columns
        predicted, exact = (
            np.where(merged[scored], np.bincount(parent, values)[parent], values)
            for values in self._blocks(np.stack([prediction, self.fluence]))[:, scored]
        )
        return predicted / exact

    def _blocks(self, maps: NDArray) -> NDArray[np.float32]:
        rows, columns = (max(int(side * self.pixel_mm / BLOCK_MM + 1e-6), 1) for side in self.in_tissue.shape)
        return resample(maps, self.pixel_mm, (rows, columns), BLOCK_MM)


def so2_errors(
    predictions: Sequence[NDArray[np.floating]], references: Sequence[Reference]
) -> NDArray[np.float64]:
    """Return what a 75 % vein reads, less 75, in points, on each block scored at both wavelengths.

    Args:
        predictions: (depth, lateral) maps at 690 and 850 nm, with which the vein's signals are compensated.
        references: The light that the vein really receives at those wavelengths, on one anatomy.
    """
    scored = np.all([reference.scored for reference in references], axis=0)
    merged = np.any([reference.noisy for reference in references], axis=0)
    ratios = np.array(
        [
            reference.block_ratios(prediction, scored, merged)
            for prediction, reference in zip(predictions, references, strict=True)
        ]
    )
    spectra = np.stack([blood(SO2_WAVELENGTHS_NM, so2) for so2 in (1.0, 0.0)], axis=1)
    vein = blood(SO2_WAVELENGTHS_NM, VEIN_SO2)
    # A block predicted to be dark gets a wrong reading rather than none, so that it still counts.
    oxy, deoxy = np.linalg.solve(spectra, vein[:, None] / ratios.clip(1e-12))
    return 100 * (oxy / (oxy + deoxy) - VEIN_SO2)
