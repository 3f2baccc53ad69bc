"""One training step for plain regression, and one for the paper's adversarial loss.

Neither step reads a value back from the device, so the host can queue work ahead of a GPU.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

from genmc.metrics import paper_scores, tissue_psnr
from genmc.networks.patchgan import PatchGan
from genmc.networks.registry import build_named
from genmc.networks.scales import decode, encode
from genmc.optics.medium import PROPERTIES
from genmc.training.hardware import tune_process
from genmc.training.losses import build_loss
from genmc.training.optimizers import build_optimizer
from genmc.training.replay import Replayed

Batch = tuple[Tensor, Tensor]
"""(batch, 4, depth, lateral) property maps and (batch, 1, depth, lateral) fluence."""

DISCRIMINATORS = {"patchgan": PatchGan, "pix2pix": PatchGan}


class RegressionModule(LightningModule):
    """Trains a generator on a loss alone.

    Args:
        generator: From property maps to the target scale.
        config: The settings of conf/train.yaml.
    """

    def __init__(self, generator: nn.Module, config: Mapping[str, Any]) -> None:
        super().__init__()
        # The adversarial module has no choice, and this way both clip and step by the same code.
        self.automatic_optimization = False
        self.config = config
        self.generator = generator.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.loss = build_loss(config["loss"])
        self.scale = config["scale"]
        self.returns_fluence = getattr(generator, "returns_fluence", False)

    @property
    def model_scale(self) -> str:
        """The scale in which the trained generator's output is to be read."""
        return "absolute" if self.returns_fluence and self.scale != "relative" else self.scale

    def configure_optimizers(self) -> list[Optimizer]:
        return [
            build_optimizer(network.parameters(), self.config["optimizer"]) for network in self.children()
        ]

    def on_fit_start(self) -> None:
        tune_process(self.device)

    def on_train_epoch_start(self) -> None:
        # Mirroring and any dropout then repeat after a resume, with no random state to store.
        seeds = np.random.SeedSequence([self.config["seed"], self.current_epoch, self.global_rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        if self.config["mirror"] and torch.rand(()) < 0.5:
            batch = batch[0].flip(-1), batch[1].flip(-1)
        return {name: loss.detach() for name, loss in self.learn(batch).items()}

    def learn(self, batch: Batch) -> dict[str, Tensor]:
        """Take one step with each optimiser, and return the losses by name."""
        properties, prediction, label = self.predict(batch)
        loss = self.loss(prediction, label, in_tissue(properties))
        self.descend(loss, self.generator)
        return {"reconstruction": loss}

    def predict(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the properties, the prediction and the label, the last two in the target scale.

        Where the properties were padded to suit the network, the label was not, and all are cropped to it.
        """
        properties, fluence = batch
        properties = properties.contiguous(memory_format=torch.channels_last)
        prediction = _crop(self.generator(properties).float(), fluence)
        if self.returns_fluence:
            prediction = encode(prediction, self.scale)
        return _crop(properties, fluence), prediction, encode(fluence, self.scale)

    def descend(self, loss: Tensor, network: nn.Module) -> None:
        """Step the optimiser of `network` down the gradient of `loss`."""
        optimizers = self.optimizers()
        optimizer = optimizers[network is not self.generator] if isinstance(optimizers, list) else optimizers
        self.differentiate(loss, network)
        optimizer.step()
        optimizer.zero_grad()

    def differentiate(self, loss: Tensor, network: nn.Module) -> None:
        """Leave the clipped gradient of `loss` on the weights of `network`."""
        self.manual_backward(loss)
        if self.config["clip_norm"] is not None:
            nn.utils.clip_grad_norm_(network.parameters(), self.config["clip_norm"])

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        """Return each image's "scores" by name, and the "prediction" and "reference" behind them."""
        # In float32, as a saved model runs.
        with torch.autocast(self.device.type, enabled=False):
            properties, prediction, label = self.predict(batch)
            prediction, reference = decode(prediction, self.scale), decode(label, self.scale)
            scores = paper_scores(prediction, reference)
            if self.scale != "relative":
                scores["tissue_psnr"] = tissue_psnr(prediction, reference, in_tissue(properties))
        return {"scores": scores, "prediction": prediction, "reference": reference}


class ReplayedModule(RegressionModule):
    """Plain regression whose forward and backward passes are one CUDA graph for each shape of batch."""

    def on_train_start(self) -> None:
        self._replayed_gradient = Replayed(self._gradient)

    def on_validation_model_zero_grad(self) -> None:
        """Keep the gradients, which Lightning would free while the graphs still write to them."""

    def learn(self, batch: Batch) -> dict[str, Tensor]:
        loss = self._replayed_gradient(*batch)
        self.optimizers().step()  # type: ignore[union-attr]
        return {"reconstruction": loss}

    def _gradient(self, *batch: Tensor) -> Tensor:
        self.generator.zero_grad(set_to_none=False)  # A graph writes to the same tensors each time.
        properties, prediction, label = self.predict((batch[0], batch[1]))
        loss = self.loss(prediction, label, in_tissue(properties))
        self.differentiate(loss, self.generator)
        return loss.detach()


class AdversarialModule(RegressionModule):
    """Trains a conditional GAN on binary cross-entropy plus β times the loss (the paper's equation 1)."""

    def __init__(self, generator: nn.Module, config: Mapping[str, Any]) -> None:
        super().__init__(generator, config)
        discriminator = build_named("discriminator", DISCRIMINATORS, config["discriminator"])
        self.discriminator = discriminator.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def learn(self, batch: Batch) -> dict[str, Tensor]:
        properties, prediction, label = self.predict(batch)
        # Real and generated maps go through together, which halves the kernel launches.
        logits = self.discriminator(torch.cat([properties] * 2), torch.cat([label, prediction.detach()]))
        real, generated = logits.float().chunk(2)
        judging = _cross_entropy_with_real(torch.cat([real, -generated]))
        self.descend(judging, self.discriminator)

        self.discriminator.requires_grad_(False)
        adversarial = _cross_entropy_with_real(self.discriminator(properties, prediction).float())
        reconstruction = self.loss(prediction, label, in_tissue(properties))
        self.descend(adversarial + self.config["beta"] * reconstruction, self.generator)
        self.discriminator.requires_grad_(True)
        return {"reconstruction": reconstruction, "adversarial": adversarial, "discriminator": judging}


def build_module(generator: nn.Module, config: Mapping[str, Any]) -> RegressionModule:
    """Return the module for the config's discriminator, or raise ValueError."""
    adversarial = config["discriminator"]["name"] != "none"
    if config["cuda_graph"]:
        if adversarial or config["trainer"]["devices"] != 1:
            raise ValueError("cuda_graph=true needs discriminator=none and trainer.devices=1.")
        return ReplayedModule(generator, config)
    return (AdversarialModule if adversarial else RegressionModule)(generator, config)


def in_tissue(properties: Tensor) -> Tensor:
    """Return the (batch, 1, depth, lateral) mask of the pixels that scatter."""
    return properties[:, PROPERTIES.index("musp_per_mm"), None] > 0


def _cross_entropy_with_real(logits: Tensor) -> Tensor:
    return functional.softplus(-logits).mean()


def _crop(maps: Tensor, like: Tensor) -> Tensor:
    if maps.shape[-2:] == like.shape[-2:]:
        return maps
    left = (maps.shape[-1] - like.shape[-1]) // 2
    return maps[..., : like.shape[-2], left : left + like.shape[-1]]
