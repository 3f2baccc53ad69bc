"""SOAP (Vyas et al., 2024, arXiv:2409.11321): Adam in the eigenbasis of each layer's gradient covariance.

Layers of one shape are stacked and stepped together. A small network on a GPU waits on kernel launches, and
the implementations that loop over layers launch more than the network itself does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

_EPSILON = 1e-12


class Soap(Optimizer):
    """SOAP for convolutions and matrices, and plain Adam for biases.

    Args:
        params: What to train.
        lr: Learning rate.
        betas: Decay of the mean gradient, and of its square and covariances.
        weight_decay: Decoupled from the gradient, as in AdamW.
        refresh_steps: Steps between new eigenbases. They come more often at the start.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float,
        betas: tuple[float, float],
        weight_decay: float,
        refresh_steps: int,
    ) -> None:
        by_shape = defaultdict(list)
        for weights in params:
            by_shape[weights.shape].append(weights)
        defaults = {
            "lr": lr,
            "betas": tuple(betas),
            "weight_decay": weight_decay,
            "refresh_steps": refresh_steps,
        }
        super().__init__([{"params": alike} for alike in by_shape.values()], defaults)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            layers = group["params"]
            with torch.autocast(layers[0].device.type, enabled=False):
                gradients = torch.stack([layer.grad for layer in layers])
                step = self._direction(gradients.flatten(2) if gradients.ndim > 2 else gradients, group)
            if group["weight_decay"] and gradients.ndim > 2:
                torch._foreach_mul_(layers, 1 - group["lr"] * group["weight_decay"])
            # In the layers' own memory order, which is the fast path of the next call.
            step = torch.empty_like(gradients.flatten(0, 1), memory_format=_order(layers[0])).copy_(
                step.reshape(-1, *layers[0].shape[1:])
            )
            torch._foreach_add_(layers, step.chunk(len(layers)), alpha=-group["lr"])
        return loss

    def _direction(self, gradients: Tensor, group: dict[str, Any]) -> Tensor:
        """Return the step of (layer, output, input) gradients, or of (layer, output) ones."""
        state, (beta_mean, beta_square) = self.state[group["params"][0]], group["betas"]
        if not state:
            state.update(step=0, mean=torch.zeros_like(gradients), square=torch.zeros_like(gradients))
        state["step"] = steps = state["step"] + 1
        mean = state["mean"].lerp_(gradients, 1 - beta_mean)
        if rotates := gradients.ndim == 3:
            for side, matrices in (("outputs", gradients), ("inputs", gradients.mT)):
                if steps == 1:
                    state[side] = matrices @ matrices.mT * (1 - beta_square)
                else:
                    state[side].baddbmm_(matrices, matrices.mT, beta=beta_square, alpha=1 - beta_square)
                if steps % group["refresh_steps"] == 0 or (
                    steps < group["refresh_steps"] and steps.bit_count() == 1
                ):
                    state[f"{side} basis"] = _eigenbasis(state[side], state.get(f"{side} basis"))
            left, right = state["outputs basis"], state["inputs basis"]
            gradients, mean = left.mT @ gradients @ right, left.mT @ mean @ right
        square = state["square"].mul_(beta_square).addcmul_(gradients, gradients, value=1 - beta_square)
        direction = mean / square.sqrt().add_(_EPSILON)
        # Just after a new basis the mean and the square can disagree; Adam's own steps stay within about 1.
        direction.mul_((1 - beta_square**steps) ** 0.5 / (1 - beta_mean**steps)).clamp_(-2, 2)
        return left @ direction @ right.mT if rotates else direction


def _eigenbasis(covariances: Tensor, previous: Tensor | None) -> Tensor:
    """Improve orthonormal bases by a step of power iteration, which keeps their vectors in order."""
    identity = torch.eye(covariances.shape[-1], device=covariances.device)
    previous = identity if previous is None else previous
    scale = covariances.diagonal(dim1=1, dim2=2).amax(1)[:, None, None].clamp_min(1e-30)
    # The ridge leaves alone any direction that has had no gradient.
    return torch.linalg.qr((covariances / scale + 1e-6 * identity) @ previous).Q


def _order(weights: Tensor) -> torch.memory_format:
    return torch.contiguous_format if weights.is_contiguous() else torch.channels_last
