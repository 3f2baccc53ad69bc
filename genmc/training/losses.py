"""Losses between a prediction and its label.

Each takes (batch, 1, depth, lateral) predictions and labels in the target scale and a mask of the pixels that
scatter, and returns a scalar.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from genmc.networks.registry import build_named
from genmc.optics.checks import check_number

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


class L1:
    """The mean absolute error. Its optimum is the median of noisy labels, which is too low at depth."""

    def __call__(self, prediction: Tensor, label: Tensor, in_tissue: Tensor) -> Tensor:
        return functional.l1_loss(prediction, label)


class Mse:
    """The mean squared error."""

    def __call__(self, prediction: Tensor, label: Tensor, in_tissue: Tensor) -> Tensor:
        return functional.mse_loss(prediction, label)


@dataclass(frozen=True)
class Unbiased:
    """A relative error whose optimum is the mean of noisy labels.

    For a prediction p and a label y, the gradient on log p is w (1 - y / p). That is linear in y, so it
    vanishes at the labels' mean however noisy they are. The weight depends on p alone and takes no gradient:

        w = p² / (p² + (floor x peak)²) + peak_weight x (p / peak)²

    where the peak is the prediction's maximum in tissue.

    Attributes:
        floor: Share of the peak below which the relative error fades out.
        peak_weight: Weight of the term that serves tissue PSNR.
        clear_weight: Factor on pixels that do not scatter.
        max_ratio: Limit on y / p in the gradient. It biases the optimum wherever it acts, so keep it far out.
    """

    floor: float
    peak_weight: float
    clear_weight: float
    max_ratio: float

    def __post_init__(self) -> None:
        check_number("loss.floor", self.floor, 1e-6, 1)
        check_number("loss.peak_weight", self.peak_weight, 0, 1e6)
        check_number("loss.clear_weight", self.clear_weight, 0, 1e3)
        check_number("loss.max_ratio", self.max_ratio, 2, 1e9)

    def __call__(self, prediction: Tensor, label: Tensor, in_tissue: Tensor) -> Tensor:
        with torch.no_grad():
            peak = (prediction * in_tissue).amax((1, 2, 3), keepdim=True)
            # The label steps in only for a prediction that is all but dark, or a map with no tissue.
            peak = peak.maximum(self.floor * label.amax((1, 2, 3), keepdim=True)).clamp_min(1e-12)
            level = torch.hypot(prediction, self.floor * peak)
            weight = level**-2 + self.peak_weight / peak**2  # w / p²
            weight = torch.where(in_tissue, weight, self.clear_weight * weight)
            label = label.minimum(self.max_ratio * level)
        return (weight * (prediction - label) ** 2).mean() / 2


LOSSES: dict[str, Callable[..., Loss]] = {"l1": L1, "mse": Mse, "unbiased": Unbiased}


def build_loss(settings: Mapping[str, Any]) -> Loss:
    """Return the loss that `settings["name"]` names, or raise ValueError."""
    return build_named("loss", LOSSES, settings)
