"""The conditional discriminator of the paper and of Pix2Pix (Isola et al., 2017)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from genmc.networks.layers import FEATURES, Features, InstanceNorm, check_width
from genmc.optics.checks import check_count


class PatchGan(nn.Module):
    """Judges, patch by patch, whether a map is the Monte Carlo fluence of a tissue.

    Args:
        width: Channels of the first layer.
        depth: Number of stride-2 layers. A verdict covers 16 pixels a side at depth 1, 34 at 2, 70 at 3 and
            142 at 4.
    """

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        depth = check_count("depth", depth, 1, 5)
        widths = [check_width(width) * min(2**level, 8) for level in range(depth + 1)]
        self.features = Features()
        self.layers = nn.Sequential(nn.Conv2d(FEATURES + 1, widths[0], 4, 2, 1), nn.LeakyReLU(0.2, True))
        for level, (before, after) in enumerate(pairwise(widths), start=1):
            # Of the two stride-1 layers, this one adds the row and column that the last takes away.
            stride, padding = (2, 1) if level < depth else (1, 2)
            self.layers.append(nn.Conv2d(before, after, 4, stride, padding, bias=False))
            self.layers.extend([InstanceNorm(after), nn.LeakyReLU(0.2, True)])
        self.layers.append(nn.Conv2d(widths[-1], 1, 4, 1, 1))

    def forward(self, properties: Tensor, maps: Tensor) -> Tensor:
        """Return the (batch, 1, depth / 2**depth, lateral / 2**depth) logits that `maps` are real."""
        x = torch.cat([self.features(properties), maps], dim=1)
        # A one-channel map has no layout of its own, so the concatenation would fall back to channels-first.
        return self.layers(x.contiguous(memory_format=torch.channels_last))
