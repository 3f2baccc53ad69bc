"""The paper's generator and its UNet baseline (Ronneberger et al., 2015), which share one skeleton."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from genmc.networks.layers import FEATURES, Features, Head, Norm, check_width, find_norm
from genmc.networks.registry import register
from genmc.optics.checks import check_flag

_PAPER_SIDE_PIXELS = 256


class Spade(nn.Module):
    """Normalisation whose gain and offset vary from pixel to pixel with the tissue (Park et al., 2019)."""

    def __init__(self, channels: int, hidden: int, norm: Norm) -> None:
        super().__init__()
        self.norm = norm(channels, affine=False)
        self.modulation = nn.Sequential(
            nn.Conv2d(FEATURES, hidden, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(hidden, 2 * channels, 3, padding=1),
        )

    def forward(self, x: Tensor, features: Tensor) -> Tensor:
        gain, offset = self.modulation(features).chunk(2, dim=1)
        return torch.addcmul(offset, self.norm(x), 1 + gain)


class Level(nn.Module):
    """Two 3 x 3 convolutions through `widths`, each normalised and rectified.

    With `spade_width` hidden channels, the normalisation is SPADE.
    """

    def __init__(self, widths: tuple[int, int, int], norm: Norm, spade_width: int = 0) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(before, after, 3, padding=1, bias=False) for before, after in pairwise(widths)
        )
        self.norms = nn.ModuleList(
            Spade(width, spade_width, norm) if spade_width else norm(width) for width in widths[1:]
        )

    def forward(self, x: Tensor, features: Tensor) -> Tensor:
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            x = convolution(x)
            x = (norm(x, features) if isinstance(norm, Spade) else norm(x)).relu_()
        return x


class Skeleton(nn.Module):
    """Max pooling down, bilinear interpolation up, and a skip connection across each level.

    Args:
        encoder: Channels at each resolution, from the finest.
        decoder: Channels after each level's two convolutions, from the coarsest.
        norm: "instance" or "batch".
        spade_width: Hidden channels of the decoder's SPADE, or 0 for none.
        coordinates: Add each pixel's position to the input.
    """

    def __init__(
        self,
        encoder: Sequence[int],
        decoder: Sequence[tuple[int, int]],
        norm: str,
        spade_width: int = 0,
        coordinates: bool = False,
    ) -> None:
        super().__init__()
        layer = find_norm(norm)
        self.coordinates = coordinates
        self.features = Features()
        self.down = nn.ModuleList(
            Level((before, after, after), layer)
            for before, after in pairwise([FEATURES + 2 * coordinates, *encoder])
        )
        below = [encoder[-1], *(after for _, after in decoder[:-1])]
        self.up = nn.ModuleList(
            Level((coarse + skip, *widths), layer, spade_width)
            for coarse, skip, widths in zip(below, encoder[-2::-1], decoder, strict=True)
        )
        self.head = Head(nn.Conv2d(decoder[-1][1], 1, 1))

    def forward(self, properties: Tensor) -> Tensor:
        features = self.features(properties)
        x = self.down[0](_with_coordinates(features) if self.coordinates else features, features)
        skips = []
        for level in self.down[1:]:
            skips.append((x, features))
            # Averaging keeps a thin epidermis in what SPADE sees of a coarse level.
            features = functional.avg_pool2d(features, 2, ceil_mode=True)
            x = level(functional.max_pool2d(x, 2, ceil_mode=True), features)
        for level, (skip, features) in zip(self.up, reversed(skips), strict=True):
            # On CUDA, autocast would widen this to float32, and with it the concatenation.
            with torch.autocast(x.device.type, enabled=False):
                x = functional.interpolate(x, skip.shape[-2:], mode="bilinear")
            x = level(torch.cat([skip, x], dim=1), features)
        return self.head(x)


def _with_coordinates(features: Tensor) -> Tensor:
    """Append depth and distance from the probe's centre, in the same units for every size of field."""
    batch, _, rows, columns = features.shape
    depth = torch.arange(rows, device=features.device)[:, None] + 0.5
    lateral = torch.arange(columns, device=features.device, dtype=depth.dtype)
    grid = torch.stack(torch.broadcast_tensors(depth, lateral - lateral.mean()), dim=-1) / _PAPER_SIDE_PIXELS
    # Stacked last and then moved, so that channels-last input stays channels-last.
    return torch.cat([features, grid.expand(batch, -1, -1, -1).permute(0, 3, 1, 2)], dim=1)


@register("unet")
class UNet(Skeleton):
    """The four-level regression baseline.

    Args:
        width: Channels of the first level; 64 gives the paper's 17.3 M parameters.
        norm: "instance" or "batch".
    """

    def __init__(self, width: int, norm: str) -> None:
        w = check_width(width)
        decoder = [(8 * w, 4 * w), (4 * w, 2 * w), (2 * w, w), (w, w)]
        super().__init__([w, 2 * w, 4 * w, 8 * w, 8 * w], decoder, norm)


@register("genmc")
class GenMC(Skeleton):
    """The paper's generator: a five-level UNet with a SPADE decoder and coordinate layers.

    Args:
        width: Channels of the first level; 64 gives the paper's 29.9 M parameters.
        spade: Condition the decoder's normalisation on the tissue.
        coordinates: Add each pixel's position to the input.
        norm: "instance" or "batch".
    """

    def __init__(self, width: int, spade: bool, coordinates: bool, norm: str) -> None:
        w = check_width(width)
        check_flag("generator.spade", spade)
        check_flag("generator.coordinates", coordinates)
        decoder = [(channels, channels) for channels in (8 * w, 4 * w, 2 * w, w, w)]
        spade_width = 2 * w if spade else 0
        super().__init__([w, 2 * w, 4 * w, 8 * w, 8 * w, 8 * w], decoder, norm, spade_width, coordinates)
