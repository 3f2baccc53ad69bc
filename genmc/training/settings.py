"""Checks of a run's plain settings, alone and against those of the run that it resumes."""

import math
from collections.abc import Mapping
from typing import Any

from genmc.datasets.folder import differences
from genmc.networks.scales import check_scale
from genmc.optics.checks import check_choice, check_count, check_flag, check_number
from genmc.training.run import Run

MONITORS = ("psnr", "tissue_psnr")
PRECISIONS = ("auto", "bf16-mixed", "32-true")

# These decide the weights. The data is compared by its content instead, so that its folder may move.
_DECISIVE = (
    *("generator", "discriminator", "loss", "optimizer", "schedule", "trainer"),
    *("seed", "batch_size", "scale", "beta", "mirror", "resident", "monitor", "clip_norm", "init"),
)
_FREE = ("trainer.accelerator", "trainer.log_every_n_steps", "trainer.profiler", "trainer.benchmark")


def check_settings(config: Mapping[str, Any]) -> None:
    """Raise ValueError for a bad value among the settings that no constructor checks."""
    trainer, scale = config["trainer"], check_scale(config["scale"])
    for name, value, low, high in (
        ("seed", config["seed"], 0, 2**32 - 1),
        ("batch_size", config["batch_size"], 1, 4096),
        ("workers", config["workers"], 0, 256),
        ("trainer.max_epochs", trainer["max_epochs"], 1, 1e6),
        ("trainer.log_every_n_steps", trainer["log_every_n_steps"], 1, 1e6),
    ):
        check_count(name, value, low, high)
        if not isinstance(value, int):
            raise ValueError(f"Write {name} as a whole number, {int(value)}.")
    for name in ("limit_train_batches", "limit_val_batches"):
        check_number(
            f"trainer.{name}", trainer[name], 1e-6, math.inf, "Give a count, or a share such as 0.1."
        )
    if "max_steps" in trainer:
        raise ValueError("trainer.max_steps counts a discriminator's steps too. Use max_epochs or max_time.")
    every = trainer.get("check_val_every_n_epoch", 1)
    check_count(
        "trainer.check_val_every_n_epoch", every, 1, trainer["max_epochs"], "Validation picks the model."
    )
    check_number("beta", config["beta"], 0, 1e6)
    if config["clip_norm"] is not None:
        check_number("clip_norm", config["clip_norm"], 1e-9, math.inf, "Use null for no clipping.")
    for name in ("mirror", "resident", "cuda_graph", "onnx"):
        check_flag(name, config[name])
    check_flag("trainer.benchmark", trainer["benchmark"])
    if not isinstance(config["schedule"], Mapping) or set(config["schedule"]) != {"warmup", "final_factor"}:
        raise ValueError(f"Set schedule.warmup and schedule.final_factor, not {config['schedule']!r}.")
    check_choice("monitor", config["monitor"], MONITORS)
    check_choice("trainer.precision", trainer["precision"], PRECISIONS)
    check_choice("logger.mode", config["logger"]["mode"], ("offline", "online", "disabled"))
    if scale == "relative" and config["monitor"] == "tissue_psnr":
        raise ValueError("Tissue PSNR needs absolute fluence, which scale=relative drops. Use monitor=psnr.")
    if scale == "log" and config["loss"]["name"] == "unbiased":
        raise ValueError("No loss is unbiased on the logarithm of noisy labels. Change loss or scale.")


def check_resumable(run: Run, config: Mapping[str, Any], data_digest: str, extendable: bool) -> None:
    """Raise ValueError unless going on with `run` gives what `config` would give from the start.

    Args:
        run: What the folder holds.
        config: The settings asked for now.
        data_digest: Of the data asked for now.
        extendable: Whether the epochs so far would be the same in a longer run.
    """
    free: tuple[str, ...] = _FREE
    if extendable and config["trainer"]["max_epochs"] > run.config["trainer"]["max_epochs"]:
        free += ("trainer.max_epochs",)
    old, new = ({name: settings[name] for name in _DECISIVE} for settings in (run.config, config))
    changes = [change for change in differences(old, new) if not change.startswith(free)]
    if data_digest != run.data_digest:
        changes.append("the data differs")
    if changes:
        raise ValueError(
            f"{run.folder} holds a run with other settings: {'; '.join(changes[:4])}. "
            "Train into a new folder, with init= to start from its model."
        )
