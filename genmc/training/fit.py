"""One training run, from a plain config to a model file."""

import copy
import inspect
import json
import logging
import math
import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
import torch
from torch import nn

from genmc.datasets import open_samples
from genmc.datasets.dataset import DatasetSamples
from genmc.io.atomic import PARTIAL_PREFIX
from genmc.networks.registry import build_generator, find_generator
from genmc.optics import Probe
from genmc.surrogate import Coverage, ModelCard, load_network
from genmc.surrogate.grid import SIDES_PIXELS
from genmc.surrogate.model_file import MODEL_NAME, SHIPPED_MODEL
from genmc.training.callbacks import Progress, Recorder
from genmc.training.loading import TrainingData
from genmc.training.modules import RegressionModule, build_module
from genmc.training.optimizers import Schedule
from genmc.training.run import CHECKPOINT_NAME, RECORD_NAME, DivergedError, Run
from genmc.training.settings import check_resumable, check_settings
from genmc.training.trainer import build_trainer, quiet_lightning, wandb_logger

log = logging.getLogger(__name__)

_COVERAGE_SAMPLES = 2048


def check(config: Mapping[str, Any]) -> None:
    """Raise ValueError for any bad setting of conf/train.yaml that can be told without the dataset."""
    check_settings(config)
    _build_schedule(config)
    with torch.device("meta"):
        module = _build_module(config, Probe())
    module.configure_optimizers()
    _initial_network(config, module.model_scale)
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
    module = _build_module(config, samples.probe)
    if (initial := _initial_network(config, module.model_scale)) is not None:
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
    if not (new.folder / RECORD_NAME).exists():
        if others := [name for name in (MODEL_NAME, CHECKPOINT_NAME) if (new.folder / name).exists()]:
            raise ValueError(f"{new.folder} already holds a {others[0]}. Train into a new folder.")
        return new
    run = Run.read(new.folder)
    check_resumable(run, new.config, new.data_digest, extendable)
    if run.status == "finished" and new.config["trainer"]["max_epochs"] > run.config["trainer"]["max_epochs"]:
        run.status = "unfinished"
    run.config = new.config
    for leftover in run.folder.glob(f"{PARTIAL_PREFIX}*"):
        leftover.unlink()
    return run


def _fit(run: Run, module: RegressionModule, data: TrainingData, schedule: Schedule) -> None:
    card = _card(run, module, data)
    with wandb_logger(run) as logger, quiet_lightning():
        trainer = build_trainer(run.config, [schedule, Recorder(run, card, schedule), Progress()], logger)
        run.write()
        try:
            trainer.fit(module, data, ckpt_path=run.checkpoint_path if run.checkpoint_path.exists() else None)
        except (
            SystemExit
        ):  # Lightning's answer to Ctrl-C and to SIGTERM, the latter with a status of success.
            log.warning("To go on after the last whole epoch, train with resume=%s", run.folder)
            raise KeyboardInterrupt from None
        # Under DDP, another process kept the record.
        vars(run).update(vars(Run.read(run.folder)))
        if run.validation:
            run.latency_ms = _latency_ms(module.generator, trainer.strategy.root_device)
        if run.status != "diverged":
            if run.config["onnx"]:
                from genmc.surrogate.onnx_export import add_graph

                add_graph(run.model_path)
            run.status = "finished"
        run.write()


def _with_absolute_paths(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy with which the run resumes from any working directory."""
    config = copy.deepcopy(dict(config))
    config["data"]["path"] = str(Path(str(config["data"]["path"])).expanduser().absolute())
    if config["init"] not in (None, "shipped"):
        config["init"] = str(Path(str(config["init"])).expanduser().absolute())
    return config


def _build_schedule(config: Mapping[str, Any]) -> Schedule:
    return Schedule(
        config["schedule"]["warmup"], config["schedule"]["final_factor"], config["trainer"]["max_time"]
    )


def _generator_settings(config: Mapping[str, Any], probe: Probe) -> dict[str, Any]:
    settings = dict(config["generator"])
    if "probe" in inspect.signature(find_generator(settings.pop("name"))).parameters:
        settings["probe"] = asdict(probe)
    return settings


def _build_module(config: Mapping[str, Any], probe: Probe) -> RegressionModule:
    torch.manual_seed(config["seed"])
    return build_module(
        build_generator(config["generator"]["name"], _generator_settings(config, probe)), config
    )


def _initial_network(config: Mapping[str, Any], scale: str) -> nn.Module | None:
    """Return the generator that `init` names, once it is shown to be the kind that the config describes."""
    if config["init"] is None:
        return None
    network, card = load_network(SHIPPED_MODEL if config["init"] == "shipped" else str(config["init"]))
    needed = [f"generator={card.generator}"] if card.generator != config["generator"]["name"] else []
    needed += [
        f"generator.{key}={json.dumps(value, separators=(',', ':'))}"
        for key, value in card.settings.items()
        if key != "probe" and value != config["generator"].get(key)
    ]
    needed += [f"scale={card.scale}"] if card.scale != scale else []
    if needed:
        raise ValueError(f"init={config['init']} is another network. Add {' '.join(needed)} to match it.")
    return network


def _card(run: Run, module: RegressionModule, data: TrainingData) -> ModelCard:
    config, samples, positions = run.config, data.training.samples, data.training.positions
    spread = (samples[at] for at in positions[:: math.ceil(len(positions) / _COVERAGE_SAMPLES)])
    provenance = {name: config[name] for name in ("loss", "discriminator", "optimizer", "batch_size", "seed")}
    provenance |= {
        "data": config["data"]["name"],
        "training_maps": len(positions),
        "fine_tuned": bool(config["init"]),
    }
    if isinstance(samples, DatasetSamples):
        provenance["dataset"] = str(samples.dataset)
    return ModelCard(
        generator=config["generator"]["name"],
        settings=_generator_settings(config, samples.probe),
        scale=module.model_scale,
        probe=samples.probe,
        domain=samples.domain,
        coverage=Coverage.of((sample.maps, sample.pixel_mm) for sample in spread),
        provenance=provenance,
    )


def _latency_ms(generator: nn.Module, device: torch.device) -> float:
    generator = generator.to(device).eval()
    soft_tissue = torch.tensor([0.015, 1.0, 0.9, 1.4], device=device)
    properties = soft_tissue.repeat(1, SIDES_PIXELS[0], SIDES_PIXELS[0], 1).movedim(-1, 1)
    seconds = []
    with torch.inference_mode():
        for _ in range(3):
            start = time.perf_counter()
            generator(properties).cpu()
            seconds.append(time.perf_counter() - start)
    return 1e3 * min(seconds)
