"""A whole split kept on the training device, for a network too quick for any loader to feed."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.utils.data import Dataset
from tqdm import tqdm

from genmc.datasets.dataset import DatasetSamples
from genmc.optics.resampling import resample
from genmc.surrogate.grid import PIXEL_MM, to_network_grid
from genmc.training.modules import Batch

if TYPE_CHECKING:
    from genmc.training.loading import Pairs

_THREADS = 8


class Resident(Dataset[Batch]):
    """The batches of `pairs`, from 16-bit copies on a device: about 5 bytes for each pixel of each map.

    The maps of a case share their scattering and index, so those are read, resampled and kept once.
    """

    def __init__(self, pairs: "Pairs", device: torch.device) -> None:
        if not isinstance(pairs.samples, DatasetSamples):
            raise ValueError("resident=true needs a simulated dataset. Use resident=false with this data.")
        dataset = pairs.samples.dataset
        self.shapes, self.settings = pairs.shapes, dataset.settings
        # A split never parts the maps of a case, so each case is a run of `settings` indices.
        cases = [position // self.settings for position in pairs.positions[:: self.settings]]
        case_shapes = self.shapes[:: self.settings]
        counts: dict[object, int] = defaultdict(int)
        self.slots = np.empty(len(cases), np.int64)
        for number, shape in enumerate(case_shapes):
            self.slots[number], counts[shape] = counts[shape], counts[shape] + 1

        def empty(count: int, *shape: int, dtype: torch.dtype = torch.float16) -> torch.Tensor:
            return torch.empty(count, *shape, dtype=dtype, device=device)

        self.stores = {
            (grid, label): (
                empty(counts[grid, label], self.settings, *grid),
                empty(counts[grid, label], 3, *grid),
                # Fluence needs float32's range, and its noise is far above the rounding.
                empty(counts[grid, label], self.settings, *label, dtype=torch.bfloat16),
            )
            for grid, label in set(case_shapes)
        }

        def load(number: int) -> None:
            case, shape = dataset[cases[number]], case_shapes[number]
            parts = (case.tables[:, :, 0], case.tables[0, :, 1:].T)
            maps = [
                to_network_grid(part.astype(np.float32).take(case.index, 1), case.pixel_mm) for part in parts
            ]
            maps.append(resample(case.fluence, case.pixel_mm, shape[1], PIXEL_MM, smooth=True))
            for store, values in zip(self.stores[shape], maps, strict=True):
                store[self.slots[number]] = torch.from_numpy(values).to(device)

        with ThreadPoolExecutor(_THREADS) as pool:
            list(tqdm(pool.map(load, range(len(cases))), "Loading", len(cases), leave=False, delay=1))

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, indices: Sequence[int]) -> Batch:
        absorption, shared, fluence = self.stores[self.shapes[indices[0]]]
        cases, settings = np.divmod(indices, self.settings)
        where = torch.from_numpy(np.stack([self.slots[cases], settings]))
        # From pinned memory the copy does not wait for the device's queue.
        slot, setting = where.pin_memory().to(fluence.device, non_blocking=True) if fluence.is_cuda else where
        properties = torch.cat([absorption[slot, setting, None], shared[slot]], 1)
        return properties.float(), fluence[slot, setting, None].float()
