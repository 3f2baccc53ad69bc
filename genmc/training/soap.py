"""SOAP (Vyas et al., 2024, arXiv:2409.11321): Adam in the eigenbasis of each layer's gradient covariance.

Layers of one shape are stacked and stepped together, in one CUDA graph on a GPU. Implementations that loop
over layers spend several times longer launching kernels than a small network does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from genmc.optics.checks import check_count, check_number
from genmc.training.replay import Replayed

_EPSILON = 1e-12
_SIDES = ("outputs", "inputs")


class Soap(Optimizer):
    """SOAP for convolutions and matrices, and plain Adam for biases.

    Args:
        params: What to train, as one group.
        lr: Learning rate.
        betas: Decay of the mean gradient, and of its square and covariances.
        weight_decay: Decoupled from the gradient, as in AdamW. Biases have none.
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
        beta_mean, beta_square = (check_number("optimizer.betas", beta, 0, 1 - 1e-6) for beta in betas)
        settings = {
            "lr": lr,
            "betas": (beta_mean, beta_square),
            "weight_decay": check_number("optimizer.weight_decay", weight_decay, 0, 1e3),
            "refresh_steps": check_count("optimizer.refresh_steps", refresh_steps, 1, 1e9),
        }
        super().__init__(params, settings | {"steps": 0})
        by_shape = defaultdict(list)
        for weights in self.param_groups[0]["params"]:
            by_shape[weights.shape].append(weights)
        self._stacks: list[list[Tensor]] = list(by_shape.values())
        self._replayed_update = Replayed(self._update)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        (group,) = self.param_groups
        group["steps"] = steps = group["steps"] + 1
        (beta_mean, beta_square), device = group["betas"], group["params"][0].device
        unbiasing = (1 - beta_square**steps) ** 0.5 / (1 - beta_mean**steps)
        with torch.autocast(device.type, enabled=False):
            gradients = torch.cat([layer.grad.flatten() for layers in self._stacks for layer in layers])  # type: ignore[union-attr]
            # One overflow would poison the covariances for good.
            self._replayed_update(
                gradients.nan_to_num(0, 0, 0), *(gradients.new_full((), x) for x in (group["lr"], unbiasing))
            )
            early_power_of_two = steps < group["refresh_steps"] and steps.bit_count() == 1
            if early_power_of_two or steps % group["refresh_steps"] == 0:
                for state in self.state.values():
                    for side in _SIDES if _SIDES[0] in state else ():
                        mixing = _improve_basis(state[f"{side} basis"], state[side])
                        square = state["square"]
                        square.copy_(mixing.mT @ square if side == _SIDES[0] else square @ mixing)
                    if steps == 1:  # Its squares were taken before there was a basis.
                        state["square"].zero_()
        return loss

    def _update(self, gradients: Tensor, lr: Tensor, unbiasing: Tensor) -> Tensor:
        sizes = [len(layers) * layers[0].numel() for layers in self._stacks]
        for layers, own in zip(self._stacks, gradients.split(sizes), strict=True):
            shape, is_matrix = layers[0].shape, layers[0].ndim > 1
            own = own.view(len(layers), shape[0], -1) if is_matrix else own
            step = self._direction(own, self.state[layers[0]], unbiasing).view(len(layers), *shape)
            if is_matrix:
                step += self.param_groups[0]["weight_decay"] * torch.stack(layers)
            torch._foreach_sub_(layers, (lr * step).unbind())
        return lr

    def _direction(self, gradients: Tensor, state: dict[str, Tensor], unbiasing: Tensor) -> Tensor:
        """Return the step for (layer, output, input) gradients, or for flat ones."""
        beta_mean, beta_square = self.param_groups[0]["betas"]
        sides = dict(zip(_SIDES, (gradients, gradients.mT), strict=True)) if gradients.ndim == 3 else {}
        if not state:
            state.update(mean=torch.zeros_like(gradients), square=torch.zeros_like(gradients))
            for side, matrices in sides.items():
                identity = torch.eye(matrices.shape[1], device=matrices.device).repeat(len(matrices), 1, 1)
                state.update({side: torch.zeros_like(identity), f"{side} basis": identity})
        mean = state["mean"].lerp_(gradients, 1 - beta_mean)
        for side, matrices in sides.items():
            state[side].baddbmm_(matrices, matrices.mT, beta=beta_square, alpha=1 - beta_square)
        if sides:
            left, right = state["outputs basis"], state["inputs basis"]
            gradients, mean = left.mT @ gradients @ right, left.mT @ mean @ right
        square = state["square"].mul_(beta_square).addcmul_(gradients, gradients, value=1 - beta_square)
        # Just after a new basis the mean and the square can disagree; Adam's own steps stay within about 1.
        direction = (unbiasing * mean / (square.sqrt() + _EPSILON)).clamp(-2, 2)
        return left @ direction @ right.mT if sides else direction


def _improve_basis(bases: Tensor, covariances: Tensor) -> Tensor:
    """Move orthonormal bases toward the eigenvectors by a power iteration.

    Returns:
        (layer, old, new) shares of each old vector's variance that go to each new one.
    """
    scale = covariances.diagonal(dim1=1, dim2=2).amax(1)[:, None, None].clamp_min(1e-30)
    # The ridge leaves alone any direction that has had no gradient.
    # The product is in float64 because TF32 would lose the small eigenvalues.
    powered = (covariances / scale).double() @ bases.double() + 1e-6 * bases
    improved = torch.linalg.qr(powered).Q.float()
    mixing = (bases.mT @ improved) ** 2
    bases.copy_(improved)
    return mixing
