"""What happens around the steps: progress, logs, the best model, checkpoints and stopping on divergence."""

import io
import math
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch
from matplotlib import colormaps
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.loggers import WandbLogger
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor
from tqdm import tqdm

from genmc.io.atomic import atomic_file
from genmc.surrogate import ModelCard, save_model
from genmc.training.modules import RegressionModule
from genmc.training.optimizers import Schedule, batches_done, batches_planned
from genmc.training.run import Run

_DECADES_SHOWN = 4
_ERROR_SHOWN = 0.5


class Recorder(Callback):
    """Keeps a run's folder and its W&B run up to date, and stops the run if it diverges.

    Args:
        run: The record so far.
        card: Saved with each best model.
        schedule: Has the run's clock.
    """

    def __init__(self, run: Run, card: ModelCard, schedule: Schedule) -> None:
        self.run, self.card, self.schedule = run, card, schedule
        self.losses: list[Mapping[str, Tensor]] = []
        self.scores: list[Mapping[str, Tensor]] = []
        self.peaks: list[Tensor] = []

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        self.losses.append(outputs)
        if len(self.losses) >= trainer.log_every_n_steps:  # type: ignore[attr-defined]
            self._report_losses(trainer)

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self.losses:
            self._report_losses(trainer)
        self.scores, self.peaks = [], []

    def on_validation_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any
    ) -> None:
        if not self.scores and isinstance(trainer.logger, WandbLogger) and self.run.status != "diverged":
            image = comparison_image(outputs["reference"][0, 0], outputs["prediction"][0, 0])
            caption = f"Reference and prediction over {_DECADES_SHOWN} decades; error to ±{_ERROR_SHOWN:.0%}"
            trainer.logger.log_image("val/sample", [image], batches_done(trainer), caption=[caption])
        self.scores.append(outputs["scores"])
        self.peaks.append(outputs["prediction"].max())

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        scores = _means(self.scores)
        if any(math.isnan(score) for score in scores.values()):
            self._stop(trainer, "its validation scores are not numbers")
        elif torch.stack(self.peaks).max() <= 0:
            self._stop(trainer, "it predicts no light anywhere")
        run, step = self.run, batches_done(trainer)
        if run.status == "diverged" or not trainer.is_global_zero:
            return
        if scores[run.config["monitor"]] > run.score:
            card = replace(
                self.card, provenance={**self.card.provenance, "steps": step, "validation": scores}
            )
            save_model(run.model_path, cast(RegressionModule, module).generator, card)
            run.validation = scores
        # After a kill, the steps since the last checkpoint are taken again.
        run.curve = [point for point in run.curve if point["step"] < step]
        run.curve.append({"step": step, "epoch": trainer.current_epoch + 1, **scores})
        run.steps, run.seconds = step, self.schedule.time_elapsed()
        run.write()
        _log(trainer, "val", scores)
        summary = ", ".join(f"{name} {score:.4g}" for name, score in scores.items())
        tqdm.write(f"Epoch {trainer.current_epoch + 1}, step {step}, validation: {summary}")

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self.run.status != "diverged":
            trainer.save_checkpoint(self.run.checkpoint_path, weights_only=False)

    def _report_losses(self, trainer: Trainer) -> None:
        losses = _means(self.losses)
        self.losses = []
        _log(trainer, "train", losses | {"lr": trainer.optimizers[0].param_groups[0]["lr"]})
        # Each process has seen other batches, and all must stop together.
        if trainer.strategy.reduce_boolean_decision(not math.isfinite(sum(losses.values())), all=False):
            self._stop(trainer, "its loss is no longer finite")

    def _stop(self, trainer: Trainer, reason: str) -> None:
        trainer.should_stop = True
        if self.run.status != "diverged":
            self.run.status, self.run.problem = "diverged", f"by step {batches_done(trainer)}: {reason}"
            if trainer.is_global_zero:
                self.run.write()


class Progress(Callback):
    """One bar with the time left for the whole run, where Lightning's has that of an epoch."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar = tqdm(
            desc="Training",
            total=batches_planned(trainer),
            initial=batches_done(trainer),
            unit="step",
            smoothing=0,
            mininterval=0.5 if sys.stderr.isatty() else 5,
            disable=not trainer.is_global_zero,
        )

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if (left := self.schedule.time_remaining()) is not None:
            done = batches_done(trainer)
            in_time = done + round(done * max(left, 0) / self.schedule.time_elapsed())
            self.bar.total = min(batches_planned(trainer), in_time)
        self.bar.update()

    def on_train_end(self, *_: Any) -> None:
        self.bar.close()

    def on_exception(self, *_: Any) -> None:
        if hasattr(self, "bar"):
            self.bar.close()


class SafeCheckpoints(TorchCheckpointIO):
    """Checkpoints that a kill cannot leave half written, and that load without running pickled code."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        saved = io.BytesIO()  # On a full disk, torch's own writer hides the cause behind a RuntimeError.
        torch.save(checkpoint, saved)
        with atomic_file(path) as partial:
            partial.write_bytes(saved.getbuffer())

    def load_checkpoint(
        self, path: Any, map_location: Any = None, weights_only: Any = None
    ) -> dict[str, Any]:
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged file raises many kinds.
            raise ValueError(
                f"{path} is damaged, or holds more than weights. Delete it to train the run from its start."
            ) from error


def comparison_image(reference: Tensor, prediction: Tensor) -> np.ndarray:
    """Return two (depth, lateral) maps and their relative difference side by side, as 8-bit RGB."""
    maps = (torch.stack([reference, prediction]) / reference.max()).clamp_min(10.0**-_DECADES_SHOWN)
    exact, predicted = maps.nan_to_num().cpu().numpy()
    panels = [colormaps["viridis"](1 + np.log10(m) / _DECADES_SHOWN, bytes=True) for m in (exact, predicted)]
    panels.append(colormaps["RdBu_r"](0.5 + (predicted / exact - 1) / (2 * _ERROR_SHOWN), bytes=True))
    return np.hstack(panels)[..., :3]


def _means(records: list[Mapping[str, Tensor]]) -> dict[str, float]:
    return {name: torch.hstack([record[name] for record in records]).mean().item() for name in records[0]}


def _log(trainer: Trainer, stage: str, values: Mapping[str, float]) -> None:
    if trainer.logger is not None:
        trainer.logger.log_metrics(
            {f"{stage}/{name}": v for name, v in values.items()}, batches_done(trainer)
        )
