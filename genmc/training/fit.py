"""One training run, from a plain config to a model file."""

import copy
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import filelock
import torch
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from genmc.datasets import open_samples
from genmc.io.atomic import PARTIAL_PREFIX
from genmc.optics import Probe
from genmc.surrogate.model_file import SHIPPED
from genmc.training.callbacks import Progress, Recorder
from genmc.training.generator import describe, initial_network, latency_ms, untrained_module
from genmc.training.loading import TrainingData
from genmc.training.modules import RegressionModule
from genmc.training.optimizers import Schedule
from genmc.training.run import RECORD_NAME, DivergedError, Run
from genmc.training.settings import check_resumable, check_settings
from genmc.training.trainer import build_trainer, quiet_lightning, wandb_logger

log = logging.getLogger(__name__)


def check(config: Mapping[str, Any]) -> None:
    """Raise ValueError for any bad setting of conf/train.yaml that can be told without the dataset."""
    check_settings(config)
    _build_schedule(config)
    with torch.device("meta"):
        module = untrained_module(config, Probe())
    module.configure_optimizers()
    initial_network(config, module.model_scale)
    build_trainer(config)


def train(config: Mapping[str, Any], folder: str | Path) -> Run:
    """Train a run, resume it after its last whole epoch, or return at once if it is finished.

    Args:
        config: The plain settings of conf/train.yaml.
        folder: Gets run.json, the best model and the last checkpoint.

    Raises:
        DivergedError: The run diverged, now or earlier. Its best model stays in the folder.
        ValueError: A setting is bad, or the folder holds another run, which is left as it is.
    """
    check_settings(config)
    config, folder = _with_absolute_paths(config), Path(folder).absolute()
    samples = open_samples(config["data"])
    if samples.scale == "relative" and config["scale"] != "relative":
        raise ValueError("This data has each map over its own maximum. Train on it with scale=relative.")
    data, schedule = TrainingData(samples, config), _build_schedule(config)
    module = untrained_module(config, samples.probe)
    if (initial := initial_network(config, module.model_scale)) is not None:
        module.generator.load_state_dict(initial.state_dict())
    parameters = sum(weights.numel() for weights in module.generator.parameters())
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / ".lock", blocking=False):
            run = _claim(Run(folder, config, data.digest(), parameters), schedule.is_constant)
            if run.status == "unfinished":
                _fit(run, module, data, schedule)
    except filelock.Timeout:
        raise ValueError(f"Another process is training in {folder}. Wait for it, or use another.") from None
    if run.status == "diverged":
        kept = f"Its best model is kept in {run.model_path}" if run.validation else "It has no model yet"
        raise DivergedError(f"Training diverged {run.problem}. {kept}. Lower optimizer.lr, or set clip_norm.")
    return run


def _claim(new: Run, extendable: bool) -> Run:
    """Return the run to go on with: the one in the folder, once it is shown to be the same, or `new`."""
    # A start that failed before it had any weights must not refuse the corrected settings.
    if not (new.model_path.exists() or new.checkpoint_path.exists()):
        return new
    if not (new.folder / RECORD_NAME).exists():
        raise ValueError(
            f"{new.folder} already holds weights, but no {RECORD_NAME}. Train into a new folder."
        )
    run = Run.read(new.folder)
    check_resumable(run, new.config, new.data_digest, extendable)
    if run.status == "finished" and new.config["trainer"]["max_epochs"] > run.config["trainer"]["max_epochs"]:
        run.status = "unfinished"
    run.config = new.config
    for leftover in run.folder.glob(f"{PARTIAL_PREFIX}*"):
        leftover.unlink()
    return run


def _fit(run: Run, module: RegressionModule, data: TrainingData, schedule: Schedule) -> None:
    card = describe(module, data.training)
    with wandb_logger(run) as logger, quiet_lightning():
        trainer = build_trainer(
            run.config, [schedule, Recorder(run, card, schedule), Progress(schedule)], logger
        )
        run.write()
        try:
            trainer.fit(module, data, ckpt_path=run.checkpoint_path if run.checkpoint_path.exists() else None)
        except MisconfigurationException as error:
            raise ValueError(f"Bad trainer settings: {error}") from None
        except torch.OutOfMemoryError:
            raise ValueError(
                "The device ran out of memory. Lower batch_size, or set resident=false."
            ) from None
        except SystemExit:
            # Lightning's answer to Ctrl-C and to SIGTERM, the latter with a status of success.
            log.warning("To go on after the last whole epoch, train with resume=%s", run.folder)
            raise KeyboardInterrupt from None
        # Under DDP, another process kept the record.
        vars(run).update(vars(Run.read(run.folder)))
        if run.validation:
            run.latency_ms = latency_ms(module.generator, trainer.strategy.root_device)
        if run.status != "diverged":
            if not run.validation:
                raise ValueError(
                    "Training ended before any validation, with no model. Raise trainer.max_time."
                )
            if run.config["onnx"]:
                from genmc.surrogate.onnx_export import add_graph

                add_graph(run.model_path)
            run.status = "finished"
        run.write()


def _with_absolute_paths(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy with which the run resumes from any working directory."""
    config = copy.deepcopy(dict(config))
    config["data"]["path"] = str(Path(str(config["data"]["path"])).expanduser().absolute())
    if config["init"] not in (None, SHIPPED):
        config["init"] = str(Path(str(config["init"])).expanduser().absolute())
    return config


def _build_schedule(config: Mapping[str, Any]) -> Schedule:
    return Schedule(
        config["schedule"]["warmup"], config["schedule"]["final_factor"], config["trainer"]["max_time"]
    )
