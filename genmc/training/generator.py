"""A run's generator: how it starts, and what is recorded about it."""

import inspect
import json
import time
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import nn

from genmc.datasets.dataset import DatasetSamples
from genmc.networks.registry import build_generator, find_generator
from genmc.optics import Probe
from genmc.surrogate import Coverage, ModelCard, load_network
from genmc.surrogate.grid import SIDES_PIXELS
from genmc.surrogate.model_file import SHIPPED, SHIPPED_MODEL
from genmc.training.loading import Pairs
from genmc.training.modules import RegressionModule, build_module

_BEAM_SETTINGS = ("probe", "slice_mm", "beam_photons")  # These describe the light, and shape no weight.
_COVERAGE_SAMPLES = 2048


def untrained_module(config: Mapping[str, Any], probe: Probe) -> RegressionModule:
    """Return the config's networks for a probe, initialised from its seed."""
    torch.manual_seed(config["seed"])
    return build_module(
        build_generator(config["generator"]["name"], _generator_settings(config, probe)), config
    )


def initial_network(config: Mapping[str, Any], scale: str) -> nn.Module | None:
    """Return the generator that `init` names, once it is shown to be the kind that the config describes."""
    if config["init"] is None:
        return None
    network, card = load_network(SHIPPED_MODEL if config["init"] == SHIPPED else str(config["init"]))
    needed = [f"generator={card.generator}"] if card.generator != config["generator"]["name"] else []
    needed += [
        f"generator.{key}={json.dumps(value, separators=(',', ':'))}"
        for key, value in card.settings.items()
        if key not in _BEAM_SETTINGS and value != config["generator"].get(key)
    ]
    needed += [f"scale={card.scale}"] if card.scale != scale else []
    if needed:
        raise ValueError(f"init={config['init']} is another network. Add {' '.join(needed)} to match it.")
    return network


def describe(module: RegressionModule, training: Pairs) -> ModelCard:
    """Return the card of the module's generator, with the coverage of its training maps."""
    config, samples, positions = module.config, training.samples, training.positions
    # At random, since a stride could meet the same absorption setting, and so skin type, in every case.
    spread = (samples[at] for at in np.random.default_rng(0).permutation(positions)[:_COVERAGE_SAMPLES])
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


def latency_ms(generator: nn.Module, device: torch.device) -> float:
    """Return the shortest of three float32 forward passes on one map of the smallest grid."""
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


def _generator_settings(config: Mapping[str, Any], probe: Probe) -> dict[str, Any]:
    settings = dict(config["generator"])
    if "probe" in inspect.signature(find_generator(settings.pop("name"))).parameters:
        settings["probe"] = asdict(probe)
    return settings
