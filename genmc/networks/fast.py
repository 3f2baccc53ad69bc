"""`genmc_fast`: a small U-Net that corrects a physical guess at fluence."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from genmc.networks.fast_physics import (
    CELL_FEATURES,
    CELL_PIXELS,
    PIXEL_FEATURES,
    TYPICAL_FLUENCE_PER_MM2,
    Beams,
    describe_cells,
    describe_pixels,
)
from genmc.networks.registry import register
from genmc.optics import Probe
from genmc.optics.checks import check_count, check_flag, choose

_ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU}
_LEVELS = 4


class Residual(nn.Module):
    """A 3 x 3 convolution and a 1 x 1 one, added to the input. It starts as the identity."""

    def __init__(self, width: int, activation: nn.Module, dilation: int = 1) -> None:
        super().__init__()
        self.spread = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.activation = activation
        self.mix = _zeroed(nn.Conv2d(width, width, 1))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.mix(self.activation(self.spread(features)))


@register("genmc_fast")
class FastGenerator(nn.Module):
    """Fluence as scattered light plus what is left of the probe's beams, each corrected in the logarithm.

    The U-Net works on cells of 4 x 4 pixels and coarser, and a per-cell head gives every pixel its own value.

    Args:
        probe: The fields of the `Probe` to serve.
        widths: Channels at cells of 0.4, 0.8, 1.6 and 3.2 mm. Multiples of 16 run fastest on a CPU.
        encoder_blocks: Residual blocks at each of those levels on the way down.
        decoder_blocks: The same for the first three on the way up.
        head_width: Hidden channels of the head.
        activation: "relu" or "silu".
        slice_mm: The training data's slice, over which the beams are averaged too.
        beam_photons: Spent once on the probe's light in a clear medium.
        attenuation_guess: Predict a correction to depth-integrated attenuation. Off only for ablation.
        unscattered_term: Add the probe's beams as a known term. Off only for ablation.
    """

    returns_fluence = True

    def __init__(
        self,
        probe: Mapping[str, Any],
        widths: Sequence[int],
        encoder_blocks: Sequence[int],
        decoder_blocks: Sequence[int],
        head_width: int,
        activation: str,
        slice_mm: float,
        beam_photons: float,
        attenuation_guess: bool,
        unscattered_term: bool,
    ) -> None:
        super().__init__()
        widths = _check_counts("widths", widths, _LEVELS, 1)
        encoder_blocks = _check_counts("encoder_blocks", encoder_blocks, _LEVELS, 0)
        decoder_blocks = _check_counts("decoder_blocks", decoder_blocks, _LEVELS - 1, 0)
        head_width = check_count("generator.head_width", head_width, 1, 4096)
        act = choose("activation", activation, _ACTIVATIONS)()
        self.attenuation_guess = check_flag("generator.attenuation_guess", attenuation_guess)
        self.unscattered_term = check_flag("generator.unscattered_term", unscattered_term)

        def blocks(width: int, count: int, reach: int = 1) -> nn.Sequential:
            return nn.Sequential(*(Residual(width, act, reach if block % 2 else 1) for block in range(count)))

        self.beams = Beams(
            Probe(**probe), slice_mm, check_count("generator.beam_photons", beam_photons, 1000, 1e11)
        )
        self.from_pixels = nn.Conv2d(PIXEL_FEATURES, widths[0], CELL_PIXELS, CELL_PIXELS)
        self.from_cells = nn.Conv2d(CELL_FEATURES, widths[0], 1)
        # Every other block of the coarsest level is dilated, so that each cell sees the whole field.
        self.encoder = nn.ModuleList(map(blocks, widths, encoder_blocks, [1] * (_LEVELS - 1) + [2]))
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.decoder = nn.ModuleList(map(blocks, widths, decoder_blocks))
        self.head = nn.Sequential(nn.Conv2d(widths[0], head_width, 1), act)
        self.to_pixels = _zeroed(nn.Conv2d(head_width, 2 * CELL_PIXELS**2, 1))
        self.to_pixels_linearly = _zeroed(nn.Conv2d(widths[0], 2 * CELL_PIXELS**2, 1))

    def forward(self, properties: Tensor) -> Tensor:
        """Map (batch, 4, depth, lateral) properties at 0.1 mm to (batch, 1, depth, lateral) fluence in 1/mm².

        Sides are multiples of 32 pixels, up to 480.
        """
        with torch.autocast(properties.device.type, enabled=False):
            mua, musp, _, n = properties.contiguous().split(1, 1)
            beam, beam_cells = self.beams(properties.shape[2], properties.shape[3])
            pixels, unscattered = describe_pixels(mua, musp, n)
            cells, log_attenuation = describe_cells(properties)
            cells = torch.cat([cells, beam_cells.expand(cells.shape[0], -1, -1, -1)], 1)

        features = self._unet(self.from_pixels(pixels) + self.from_cells(cells))
        corrections = self.to_pixels(self.head(features)) + self.to_pixels_linearly(features)

        corrections = corrections.float().clamp(max=20)  # One wild pixel must not overflow a training run.
        log_scattered, log_beam = functional.pixel_shuffle(corrections, CELL_PIXELS).split(1, 1)
        if self.attenuation_guess:
            log_scattered = log_scattered + _enlarge(log_attenuation, CELL_PIXELS)
        # Diffuse fluence over n² is what stays continuous across a change of index.
        fluence = torch.exp(log_scattered) * n * n * (TYPICAL_FLUENCE_PER_MM2 / 4)
        return fluence + torch.exp(log_beam) * unscattered * beam if self.unscattered_term else fluence

    def _unet(self, features: Tensor) -> Tensor:
        skips = []
        for encode, down in zip(self.encoder, self.down, strict=False):
            skips.append(encode(features))
            features = down(skips[-1])
        features = self.encoder[-1](features)
        for level in reversed(range(_LEVELS - 1)):
            features = self.decoder[level](skips[level] + _enlarge(self.up[level](features), 2))
        return features


def _enlarge(maps: Tensor, factor: int) -> Tensor:
    return functional.interpolate(maps, scale_factor=factor, mode="bilinear")


def _zeroed(layer: nn.Conv2d) -> nn.Conv2d:
    for weights in layer.parameters():
        nn.init.zeros_(weights)
    return layer


def _check_counts(name: str, counts: Sequence[int], length: int, least: int) -> list[int]:
    if not isinstance(counts, Sequence) or len(counts) != length:
        raise ValueError(f"generator.{name} must list {length} whole numbers, not {counts!r}.")
    return [check_count(f"generator.{name}", count, least, 4096) for count in counts]
