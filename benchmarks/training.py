"""Time a training step of the paper's networks as train.py takes it, beside eager float32.

    python benchmarks/training.py [--device cuda] [--steps 40] [--generators genmc]

The baseline is a bare torch loop over one batch that is already on the device. The tuned step also pays for
Lightning and for reading each map from disk.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch.nn import functional

from genmc.cli.hydra_app import Config, compose
from genmc.datasets import Job, open_samples
from genmc.networks import build_generator
from genmc.training.loading import Pairs, TrainingData
from genmc.training.modules import Batch, RegressionModule, build_module, in_tissue
from genmc.training.trainer import build_trainer, quiet_lightning

WARMUP_STEPS = 5


def clock() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def mean_seconds(work: Callable[[int], object], repeats: int) -> float:
    for count in range(WARMUP_STEPS):
        work(count)
    start = clock()
    for count in range(repeats):
        work(count)
    return (clock() - start) / repeats


def new_module(config: Config) -> RegressionModule:
    settings = dict(config["generator"])
    return build_module(build_generator(settings.pop("name"), settings), config)


def eager_seconds(config: Config, batch: Batch, device: str, steps: int) -> float:
    # In evaluation mode the networks use torch's stock layers, and compute the same.
    module = new_module(config).to(device, memory_format=torch.contiguous_format).eval()
    properties, label = (maps.to(device) for maps in batch)
    optimizers = {network: torch.optim.Adam(network.parameters(), 2e-4) for network in module.children()}

    def descend(loss: torch.Tensor, network: torch.nn.Module) -> None:
        optimizers[network].zero_grad()
        loss.backward(inputs=list(network.parameters()))
        optimizers[network].step()

    def judge(maps: torch.Tensor, truth: float) -> torch.Tensor:
        logits = module.discriminator(properties, maps)
        return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, truth))

    def step(_: int) -> None:
        prediction = module.generator(properties)
        loss = module.loss(prediction, label, in_tissue(properties))
        if len(optimizers) > 1:
            descend((judge(label, 1) + judge(prediction.detach(), 0)) / 2, module.discriminator)
            loss = judge(prediction, 1) + config["beta"] * loss
        descend(loss, module.generator)

    return mean_seconds(step, steps)


class Stopwatch(Callback):
    def on_train_batch_end(self, trainer: Trainer, _: LightningModule, *step: Any) -> None:
        done = step[-1] + 1
        if done == WARMUP_STEPS:
            self.start = clock()
        elif done == trainer.num_training_batches:
            self.seconds = (clock() - self.start) / (done - WARMUP_STEPS)


def tuned_seconds(config: Config, data: TrainingData) -> tuple[float, str]:
    stopwatch = Stopwatch()
    trainer = build_trainer(config, [stopwatch])
    with quiet_lightning():
        trainer.fit(new_module(config), data)
    return stopwatch.seconds, trainer.precision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--generators", nargs="+", default=["genmc", "unet", "pix2pix"])
    arguments = parser.parse_args()
    steps = WARMUP_STEPS + arguments.steps

    with tempfile.TemporaryDirectory() as folder:
        overrides = [f"data.path='{folder}'", f"data.anatomies={steps // 10 + 3}", "data.photons=2e4"]
        Job(compose("simulate", overrides)).run(progress=False)
        overrides += [f"trainer.accelerator={arguments.device}", "trainer.max_epochs=1"]
        overrides += [f"trainer.limit_train_batches={steps}", "trainer.limit_val_batches=0"]
        where = (
            torch.cuda.get_device_name()
            if arguments.device == "cuda"
            else f"{torch.get_num_threads()} threads"
        )
        print(f"{where}, torch {torch.__version__}\n")
        print("| Generator | Eager float32 (ms) | train.py (ms) | Precision | Speed-up | Loading's share |")
        print("|---|---|---|---|---|---|")
        configs = {name: compose("train", [*overrides, f"generator={name}"]) for name in arguments.generators}
        samples = open_samples(compose("train", overrides)["data"])
        pairs = Pairs(samples, range(steps))
        loading = mean_seconds(lambda count: pairs[[count]], steps)
        # These come first, since training throws switches that last as long as the process.
        baselines = [
            eager_seconds(config, pairs[[0]], arguments.device, arguments.steps)
            for config in configs.values()
        ]
        for (name, config), eager in zip(configs.items(), baselines, strict=True):
            tuned, precision = tuned_seconds(config, TrainingData(samples, config))
            cells = [f"{1e3 * eager:.1f}", f"{1e3 * tuned:.1f}", precision, f"{eager / tuned:.2f}"]
            print(f"| {name} | {' | '.join(cells)} | {loading / tuned:.1%} |", flush=True)


if __name__ == "__main__":
    main()
