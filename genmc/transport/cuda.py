"""The built-in engine, on an NVIDIA GPU."""

from collections.abc import Iterator
from dataclasses import dataclass

from genmc.transport.builtin import Chunk, TracingEngine
from genmc.transport.events import Tally
from genmc.transport.world import World


@dataclass(frozen=True, kw_only=True)
class CudaEngine(TracingEngine):
    """The same photon code as `BuiltinEngine`, compiled for CUDA.

    A seed gives the same map up to the order of 64-bit sums, and a different one from the CPU's.
    """

    def check_available(self) -> None:
        from numba import cuda

        if not cuda.is_available():
            raise ValueError(
                "engine=cuda needs an NVIDIA GPU and the [cuda] extra. Without them, use engine=builtin."
            )

    def _chunk_photons(self, world: World, photons: int) -> int:
        return 2**26  # Each chunk ends with the GPU waiting for its longest photon, so few are better.

    def _trace(self, world: World, chunks: Iterator[Chunk]) -> Iterator[Tally]:
        self.check_available()
        from genmc.transport import cuda_kernel

        return (cuda_kernel.trace(world, *chunk) for chunk in chunks)
