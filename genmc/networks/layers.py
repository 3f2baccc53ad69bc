"""What the paper's generators and discriminators share, so that only their architectures differ."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from genmc.optics.checks import check_count, choose
from genmc.optics.medium import PROPERTIES

FEATURES = len(PROPERTIES)
MAX_WIDTH = 256

Norm = Callable[..., nn.Module]


def check_width(width: int) -> int:
    """Return the number of channels of a first layer, or raise ValueError."""
    return check_count("width", width, 1, MAX_WIDTH, "The paper's is 64.")


class Features(nn.Module):
    """Brings (batch, 4, depth, lateral) property maps to a range of about 0 to 1.

    Absorption spans four decades between gel and dark epidermis, so the coefficients are log-compressed.
    """

    knees: Tensor
    gains: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("knees", torch.tensor([0.01, 1.0, 1.0, 1.0]).view(-1, 1, 1), persistent=False)
        self.register_buffer("gains", torch.tensor([0.25, 0.6, 1.0, 1.0]).view(-1, 1, 1), persistent=False)

    def forward(self, properties: Tensor) -> Tensor:
        return torch.log1p(properties / self.knees) * self.gains


class InstanceNorm(nn.GroupNorm):
    """Batch normalisation as it acts in training at batch 1, kept at any batch size and in evaluation.

    Batch normalisation itself switches to running statistics in evaluation, which a network that was trained
    on one image at a time has never seen.
    """

    def __init__(self, channels: int, affine: bool = True) -> None:
        super().__init__(channels, channels, affine=affine)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or (len(x) > 1 and not x.is_cpu):
            return torch.group_norm(x, self.num_groups, self.weight, self.bias, self.eps)
        # The same numbers from batch norm's kernel, which is far quicker in bfloat16 and channels-last.
        return (
            self._one_image(x) if len(x) == 1 else torch.cat([self._one_image(each) for each in x.split(1)])
        )

    def _one_image(self, x: Tensor) -> Tensor:
        return torch.batch_norm(x, self.weight, self.bias, None, None, True, 0.0, self.eps, True)


def find_norm(name: str) -> Norm:
    """Return the normalisation layer "instance" or "batch", to be called with a number of channels."""
    return choose("norm", name, {"instance": InstanceNorm, "batch": nn.BatchNorm2d})


class Head(nn.Module):
    """A generator's last layer, which gives one positive channel.

    It stays in float32 under mixed precision, since bfloat16 would put steps of up to 0.8 % into the map. It
    ends in a ReLU with a rounded corner: behind a sharp one, most deep tissue goes to exactly zero and stays.
    """

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return functional.softplus(self.layer(x.float()), beta=10)
