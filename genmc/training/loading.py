"""From samples on disk to batches on the network's grid."""

import hashlib
import multiprocessing
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset, Sampler

from genmc.datasets import Grid, Samples, split
from genmc.optics.resampling import resample
from genmc.surrogate.grid import PIXEL_MM, network_shape
from genmc.training.modules import Batch
from genmc.training.resident import Resident


class Pairs(Dataset[Batch]):
    """Some of a source's maps on the network's grid, read from disk a batch at a time.

    Attributes:
        shapes: For each map, the (depth, lateral) size of its properties and that of its fluence. The
            properties may be padded to suit the network, but no fluence is known outside the field.
    """

    def __init__(self, samples: Samples, positions: Sequence[int]) -> None:
        self.samples, self.positions = samples, positions
        grids = samples.grids
        self.shapes = [(network_shape(*grids[at]), _label_shape(grids[at])) for at in positions]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, indices: Sequence[int]) -> Batch:
        properties, labels = [], []
        for index in indices:
            maps, fluence, pixel_mm = self.samples[self.positions[index]]
            maps_shape, label_shape = self.shapes[index]
            properties.append(resample(maps, pixel_mm, maps_shape, PIXEL_MM))
            labels.append(resample(fluence, pixel_mm, label_shape, PIXEL_MM, smooth=True))
        return torch.from_numpy(np.stack(properties)), torch.from_numpy(np.stack(labels)[:, None])


class ShapeBatches(Sampler[list[int]]):
    """Shuffled batches of indices that share a shape. The order depends on the seed and the epoch alone.

    Each of `processes` gets every so-many-th batch, and the first few repeat to give all as many.
    """

    def __init__(
        self, shapes: Sequence[Hashable], size: int, seed: int, rank: int = 0, processes: int = 1
    ) -> None:
        self.size, self.seed, self.rank, self.processes = size, seed, rank, processes
        self.epoch = 0
        self.groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, shape in enumerate(shapes):
            self.groups[shape].append(index)

    def set_epoch(self, epoch: int) -> None:
        """Choose the order; Lightning calls this before each epoch."""
        self.epoch = epoch

    def __len__(self) -> int:
        batches = sum(-(-len(group) // self.size) for group in self.groups.values())
        return -(-batches // self.processes)

    def __iter__(self) -> Iterator[list[int]]:
        rng = np.random.default_rng([self.seed, self.epoch])
        groups = [rng.permutation(group).tolist() for group in self.groups.values()]
        batches = [group[at : at + self.size] for group in groups for at in range(0, len(group), self.size)]
        order = np.resize(rng.permutation(len(batches)), len(self) * self.processes)
        return (batches[at] for at in order[self.rank :: self.processes])


class TrainingData(LightningDataModule):
    """The training and validation parts of a source. Its test part is never read.

    Args:
        samples: The source.
        config: The settings of conf/train.yaml.
    """

    def __init__(self, samples: Samples, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.config = config
        parts = split(samples.anatomy_ids)
        self.training = Pairs(samples, parts.train.tolist())
        self.validation = Pairs(samples, parts.validation.tolist())

    def digest(self) -> str:
        """Return a short text that differs between datasets, from the split and its first and last map."""
        digest = hashlib.sha256(np.array(self.training.positions, np.int64).tobytes())
        for position in (self.training.positions[0], self.training.positions[-1]):
            digest.update(self.training.samples[position].fluence.tobytes())
        return digest.hexdigest()[:16]

    def train_dataloader(self) -> DataLoader:
        trainer, config = self.trainer, self.config
        assert trainer is not None
        batches = ShapeBatches(
            self.training.shapes,
            config["batch_size"],
            config["seed"],
            trainer.global_rank,
            trainer.world_size,
        )
        # After a resume, Lightning starts the workers before it sets the epoch.
        batches.set_epoch(trainer.fit_loop.epoch_progress.current.processed)  # type: ignore[attr-defined]
        return self._loader(self.training, batches)

    def val_dataloader(self) -> DataLoader:
        batches = ShapeBatches(self.validation.shapes, self.config["batch_size"], seed=0)
        # A list has no epoch, so limit_val_batches takes the same maps each time, from across the anatomies.
        # Every process scores all of them, which keeps the mean exact.
        return self._loader(self.validation, list(batches))

    def _loader(self, pairs: Pairs, batches: ShapeBatches | list[list[int]]) -> DataLoader:
        assert self.trainer is not None
        device, workers = self.trainer.strategy.root_device, self.config["workers"]
        # With a generator of its own, the loader draws nothing from the one that mirrors batches.
        common: dict[str, Any] = {"sampler": batches, "batch_size": None, "generator": torch.Generator()}
        if self.config["resident"]:
            return DataLoader(Resident(pairs, device), **common)
        return DataLoader(
            pairs,
            num_workers=workers,
            multiprocessing_context=_spawning() if workers else None,
            persistent_workers=workers > 0,
            pin_memory=device.type == "cuda",
            **common,
        )


def _spawning() -> multiprocessing.context.SpawnContext:
    """Return a way to start workers afresh, since a fork of a process with threads can deadlock."""
    # In a joblib sweep they would inherit a default start method that they do not know.
    if multiprocessing.get_start_method(allow_none=True) == "loky":
        multiprocessing.set_start_method("spawn", force=True)
    return multiprocessing.get_context("spawn")


def _label_shape(grid: Grid) -> tuple[int, int]:
    rows, columns = (int(side * grid.pixel_mm / PIXEL_MM + 1e-6) for side in grid.shape)
    # The network's width is even, and both are centred on the probe.
    return rows, columns - columns % 2
