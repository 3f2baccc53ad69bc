"""The GPU's photon loop: the CPU's functions, with one lane to a thread."""

from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from numba import cuda
from numba.extending import overload
from numpy import uint32 as u32
from numpy import uint64 as u64

from genmc.transport.events import REVIEW_EVERY_STEPS, Tally, add, launch, meet_face, record_step, review
from genmc.transport.flight import NO_FACE, Lanes, draw, fly, lanes_dtype, scatter
from genmc.transport.world import World

_BLOCK_THREADS = 64  # Small, because one long-lived photon keeps its whole block on the chip.
_MAX_BLOCKS = 2048
_PHOTONS_PER_THREAD = 32
_WAITING_SPLITS = 8
_LANE = lanes_dtype(1)
_COMPILING = Lock()  # Or threads that start together would each compile the kernel.


def trace(world: World, photons: int, seed: np.random.SeedSequence) -> Tally:
    """Follow photons to their ends on a stream of their own, so that calls from several threads overlap."""
    stream = cuda.stream()
    on_device = World._make(
        cuda.to_device(part, stream) if isinstance(part, np.ndarray) else part for part in world
    )
    tally = np.zeros((len(world.medium) + 2, world.mua.shape[1]))
    device_tally = cuda.to_device(tally, stream)
    launched = cuda.to_device(np.zeros(1, np.int64), stream)
    blocks = min(-(-photons // (_BLOCK_THREADS * _PHOTONS_PER_THREAD)), _MAX_BLOCKS)
    with _COMPILING:
        kernel = build_kernel(tally.shape[1])[blocks, _BLOCK_THREADS, stream]
        kernel(on_device, device_tally, launched, photons, *seed.generate_state(2, u64))
    stream.synchronize()
    return device_tally.copy_to_host(tally)


@overload(add, target="cuda", strict=False)
def _add_on_gpu(tally: object, row: object, setting: object, amount: object) -> object:
    def add_atomically(tally: Tally, row: u32, setting: int, amount: np.float32) -> None:
        cuda.atomic.add(tally, (row, setting), np.float64(amount))

    return add_atomically


@cuda.jit(device=True)
def _split_mix(key: u64, photon: int) -> u64:
    """Return the SplitMix64 output that a photon's number selects."""
    z = u64(key + u64(photon) * u64(0x9E3779B97F4A7C15))
    z = u64((z ^ (z >> u64(30))) * u64(0xBF58476D1CE4E5B9))
    z = u64((z ^ (z >> u64(27))) * u64(0x94D049BB133111EB))
    return z ^ (z >> u64(31))


@cuda.jit(device=True)
def _get_stream(lanes: Lanes) -> tuple[u32, u32, u32, u32]:
    return lanes.random0[0], lanes.random1[0], lanes.random2[0], lanes.random3[0]


@cuda.jit(device=True)
def _set_stream(lanes: Lanes, words: tuple[u32, u32, u32, u32]) -> None:
    lanes.random0[0], lanes.random1[0], lanes.random2[0], lanes.random3[0] = words


@cache
def build_kernel(settings: int) -> Any:
    """Return the kernel for a number of absorption settings, which sizes each thread's own memory."""

    @cuda.jit(fastmath=True)
    def kernel(world: World, tally: Tally, launched: Any, photons: int, low_key: u64, high_key: u64) -> None:
        current, waiting = cuda.local.array(1, _LANE), cuda.local.array(_WAITING_SPLITS, _LANE)
        depths = cuda.local.array((1, settings), np.float32)
        waiting_depths = cuda.local.array((_WAITING_SPLITS, settings), np.float32)
        lanes, alive, splits = current[0], False, 0
        # Local memory starts as garbage. A NaN here would reach the first photon, which then never ends.
        lanes.chance[0] = lanes.azimuth[0] = np.float32(0)
        while True:
            if not alive and splits:
                splits -= 1
                stream = _get_stream(lanes)
                current[0] = waiting[splits]
                _set_stream(lanes, stream)
                for setting in range(settings):
                    depths[0, setting] = waiting_depths[splits, setting]
            elif not alive:
                # Seeded by its number, a photon takes the same path whichever thread picks it up.
                photon = cuda.atomic.add(launched, 0, 1)
                if photon >= photons:
                    return
                low, high = _split_mix(low_key, photon), _split_mix(high_key, photon)
                _set_stream(lanes, (u32(low), u32(low >> u64(32)), u32(high), u32(high >> u64(32))))
                launch(lanes, 0, depths, world)

            # Threads launch and review together, since a warp pays for whatever any one of them does.
            for _ in range(REVIEW_EVERY_STEPS):
                scatter(lanes, 0)
                draw(lanes, 0)
                fly(lanes, 0, world.y_wall, world.half_slice)
                if lanes.in_slice[0]:
                    record_step(lanes, 0, depths, world, tally)
                alive = lanes.face[0] == NO_FACE or meet_face(lanes, 0, depths, world, tally)
                if not alive:
                    break

            if alive:
                going_on = review(lanes, 0, depths, world, splits < _WAITING_SPLITS)
                alive = going_on > 0
                if going_on == 2:
                    waiting[splits] = current[0]
                    for setting in range(settings):
                        waiting_depths[splits, setting] = depths[0, setting]
                    splits += 1

    return kernel
