"""Optimisers, and the learning rate over a run."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Timer
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from torch.optim import Optimizer

from genmc.networks.registry import build_named
from genmc.optics.checks import check_number
from genmc.training.soap import Soap

OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    "Adam": partial(torch.optim.Adam, fused=True),
    "AdamW": partial(torch.optim.AdamW, fused=True),
    "Soap": Soap,
}
"""By the name in conf/optimizer. Each is called with `params` and that file's other keys."""


def build_optimizer(parameters: Iterable[torch.nn.Parameter], settings: Mapping[str, Any]) -> Optimizer:
    """Return the optimiser that `settings["name"]` names, or raise ValueError."""
    check_number("optimizer.lr", settings["lr"], 1e-12, float("inf"))
    try:
        optimizer = build_named("optimizer", OPTIMIZERS, {**settings, "params": parameters})
    except (TypeError, IndexError) as error:
        raise ValueError(f"Bad optimizer settings {dict(settings)}: {error}.") from None
    for group in optimizer.param_groups:
        group["initial_lr"] = group["lr"]
    return optimizer


class Schedule(Timer):
    """A linear warm-up of the learning rate, then a linear decay, until the epochs or the time run out.

    The rate is a function of the run's progress alone, so a resumed run has nothing to restore.

    Args:
        warmup: Share of the run in which the rate rises from zero.
        final_factor: Multiple of the rate that is left at the end.
        max_time: Lightning's limit on the training time, or None.
    """

    def __init__(self, warmup: float, final_factor: float, max_time: dict[str, int] | str | None) -> None:
        try:
            super().__init__(max_time, verbose=False)
        except (AttributeError, MisconfigurationException, TypeError):
            raise ValueError(f"trainer.max_time must be like {{minutes:20}}, not {max_time!r}.") from None
        self.warmup = check_number("schedule.warmup", warmup, 0, 0.99, "It is a share of the run.")
        self.final_factor = check_number("schedule.final_factor", final_factor, 0, 1)

    @property
    def is_constant(self) -> bool:
        """Whether the rate is the same however long the run is."""
        return self.warmup == 0 and self.final_factor == 1

    def factor(self, progress: float) -> float:
        """Return the multiple of the learning rate at a share of the run."""
        if progress < self.warmup:
            return progress / self.warmup
        return 1 + (self.final_factor - 1) * (min(progress, 1) - self.warmup) / (1 - self.warmup)

    def on_train_batch_start(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        progress = (batches_done(trainer) + 0.5) / batches_planned(trainer)
        if (left := self.time_remaining()) is not None:
            spent = self.time_elapsed()
            # Every process must take the same step, though their clocks differ.
            progress = max(progress, trainer.strategy.broadcast(spent / (spent + left)))
        for optimizer in trainer.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["initial_lr"] * self.factor(progress)


def batches_done(trainer: Trainer) -> int:
    """Return the batches trained so far. Lightning's own count adds up the steps of all optimisers."""
    return trainer.global_step // len(trainer.optimizers)


def batches_planned(trainer: Trainer) -> int:
    """Return the batches of all epochs."""
    return int(trainer.num_training_batches) * (trainer.max_epochs or 1)
