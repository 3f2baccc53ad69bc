"""The built-in engine, on CPU threads."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np
from tqdm import tqdm

from genmc.optics.checks import check_count, check_number
from genmc.transport import cpu_kernel
from genmc.transport.engine import Engine, Light, Scene
from genmc.transport.events import REFLECTED, TRANSMITTED, Tally
from genmc.transport.threads import map_in_threads
from genmc.transport.world import World, build_world

Chunk = tuple[int, np.random.SeedSequence]
"""A number of photons and their seed."""


@dataclass(frozen=True, kw_only=True)
class TracingEngine(Engine):
    """Our photon code, on whichever processor a subclass runs it. No setting biases the result.

    Attributes:
        splitting: How much of the fading with depth to make up by splitting photons, from 0 to 1. More gives
            less noise at depth and takes longer for each photon.
        roulette_weight: Photons worth less than this play Russian roulette.
    """

    splitting: float = 0.5
    roulette_weight: float = 0.2

    def __post_init__(self) -> None:
        check_number("splitting", self.splitting, 0, 1)
        check_number("roulette_weight", self.roulette_weight, 1e-6, 0.5)

    def _simulate(
        self, scene: Scene, batch_photons: int, batch_seeds: list[np.random.SeedSequence], progress: bool
    ) -> Light:
        world = build_world(scene, self.splitting, self.roulette_weight)
        count = -(-batch_photons // self._chunk_photons(world, batch_photons * len(batch_seeds)))
        sizes = [(batch_photons + position) // count for position in range(count)]
        tallies = self._trace(world, ((size, seed.spawn(1)[0]) for seed in batch_seeds for size in sizes))

        share_inside = scene.emitters_inside()[1]
        per_photon = share_inside / batch_photons
        # Path in pixels, over a pixel's volume within the slice.
        to_fluence = per_photon / (scene.tissue.pixel_mm * scene.domain.slice_mm)
        settings = len(scene.mua_per_mm)
        batches = np.empty((len(batch_seeds), settings, *scene.tissue.shape), np.float32)
        escaped = np.zeros((2, settings))
        total = batch_photons * len(batches)
        with tqdm(
            total=total, unit=" photons", unit_scale=True, delay=1, leave=False, disable=not progress
        ) as bar:
            for batch in batches:
                tally = next(tallies)
                bar.update(sizes[0])
                for size in sizes[1:]:
                    tally += next(tallies)
                    bar.update(size)
                np.multiply(
                    tally[:REFLECTED].T, to_fluence, out=batch.reshape(settings, -1), casting="same_kind"
                )
                escaped += tally[REFLECTED:] * per_photon / len(batches)
        return Light(batches, escaped[REFLECTED], escaped[TRANSMITTED] + 1 - share_inside)

    @abstractmethod
    def _chunk_photons(self, world: World, photons: int) -> int:
        """Return the most photons to trace in one go, out of a run of `photons`."""

    @abstractmethod
    def _trace(self, world: World, chunks: Iterator[Chunk]) -> Iterator[Tally]:
        """Yield the tally of each chunk, in order."""


@dataclass(frozen=True, kw_only=True)
class BuiltinEngine(TracingEngine):
    """Vectorised Monte Carlo on the CPU. A seed gives the same map at any thread count.

    Attributes:
        threads: None for every core that the process may use, or NUMBA_NUM_THREADS where that is set.
    """

    threads: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threads is not None:
            check_count("threads", self.threads, 1, 4096)

    def _chunk_photons(self, world: World, photons: int) -> int:
        # Enough chunks to keep threads level, each worth the clearing and adding of its tally, and none so
        # long that Ctrl-C lags. The thread count plays no part, or it would change the map.
        tally_size = len(world.medium) * world.mua.shape[1]
        return min(max(photons // 128, tally_size // 16, 2**14), 2**19)

    def _trace(self, world: World, chunks: Iterator[Chunk]) -> Iterator[Tally]:
        threads = int(self.threads or numba.config.NUMBA_NUM_THREADS)
        return map_in_threads(lambda chunk: cpu_kernel.trace(world, *chunk), chunks, threads, ahead=2)
