"""The paper's adversarial baseline: the generator of Isola et al. (2017)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from genmc.networks.layers import FEATURES, Features, Head, check_width, find_norm
from genmc.networks.registry import register

_FEW_PIXELS = 64


class Down(nn.Conv2d):
    """A 4 x 4 convolution that halves each side.

    The inner layers have millions of weights and a few pixels. There a CPU spends its time reordering the
    weights for its convolution kernel, so training takes one matrix product with them as they lie.
    """

    def __init__(self, before: int, after: int, bias: bool) -> None:
        super().__init__(before, after, 4, 2, 1, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu and x[:, 0].numel() <= 4 * _FEW_PIXELS):
            return super().forward(x)
        patches = functional.pad(x, (1, 1, 1, 1)).unfold(2, 4, 2).unfold(3, 4, 2)
        y = functional.linear(patches.movedim(1, -1).flatten(3), _as_matrix(self.weight), self.bias)
        return y.movedim(-1, 1)


class Up(nn.ConvTranspose2d):
    """A 4 x 4 transposed convolution that doubles each side, with the same short cut as `Down`."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, 4, 2, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        if not (self.training and x.is_cpu and x[:, 0].numel() <= _FEW_PIXELS):
            return super().forward(x)
        patches = x.flatten(2).mT.contiguous() @ _as_matrix(self.weight)
        patches = patches.unflatten(2, (16, -1)).permute(0, 3, 2, 1).flatten(1, 2)
        y = functional.fold(patches, (2 * x.shape[2], 2 * x.shape[3]), 4, padding=1, stride=2)
        return y.contiguous(memory_format=torch.channels_last)


@register("pix2pix")
class Pix2Pix(nn.Module):
    """Eight strided convolutions down and eight transposed ones up, with skip connections.

    Like the other generators, it has no dropout and no tanh, since fluence is neither random nor bounded.

    Args:
        width: Channels of the first layer; 64 gives the paper's 54.4 M parameters.
        norm: "instance" or "batch".
    """

    def __init__(self, width: int, norm: str) -> None:
        super().__init__()
        layer = find_norm(norm)
        widths = [check_width(width) * factor for factor in (1, 2, 4, 8, 8, 8, 8, 8)]
        self.features = Features()
        self.down = nn.ModuleList([Down(FEATURES, widths[0], bias=True)])
        self.up = nn.ModuleList()
        for level, (fine, coarse) in enumerate(pairwise(widths), start=2):
            innermost = level == len(widths)
            self.down.append(
                nn.Sequential(
                    nn.LeakyReLU(0.2),
                    Down(fine, coarse, bias=innermost),
                    # One pixel is left there, and normalising it would leave nothing.
                    nn.Identity() if innermost else layer(coarse),
                )
            )
            up = Up(coarse if innermost else 2 * coarse, fine)
            self.up.insert(0, nn.Sequential(nn.ReLU(), up, layer(fine)))
        self.head = Head(nn.ConvTranspose2d(2 * widths[0], 1, 4, 2, 1))

    def forward(self, properties: Tensor) -> Tensor:
        x = self.features(properties)
        skips = []
        for level in self.down:
            skips.append(x)
            odd_rows, odd_columns = (side % 2 for side in x.shape[-2:])
            x = level(functional.pad(x, (0, odd_columns, 0, odd_rows)) if odd_rows or odd_columns else x)
        for level, skip in zip(self.up, skips[:0:-1], strict=True):
            x = torch.cat([skip, _crop(level(x), skip)], dim=1)
        return _crop(self.head(x.relu()), properties)


def _crop(x: Tensor, like: Tensor) -> Tensor:
    return x if x.shape[-2:] == like.shape[-2:] else x[..., : like.shape[-2], : like.shape[-1]]


def _as_matrix(weight: Tensor) -> Tensor:
    # A view, for channels-last weights.
    return weight.movedim(1, -1).flatten(1)
