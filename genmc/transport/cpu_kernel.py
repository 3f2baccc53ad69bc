"""The CPU's photon loop: vector passes over all lanes, then events for the few lanes that have one."""

from pathlib import Path
from typing import Any
from zlib import crc32

import numba
import numpy as np
from llvmlite import ir
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic
from numpy import uint64 as u64
from numpy.typing import NDArray

from genmc.transport.arithmetic import FAST_MATH, inlined
from genmc.transport.events import REVIEW_EVERY_STEPS, Depths, Tally, launch, meet_face, record_step, review
from genmc.transport.flight import PHOTON_WORDS, STREAM_WORDS, Lanes, draw, fly, lanes_dtype, scatter
from genmc.transport.world import World

_GROUP = 64  # Lanes whose flags fill one word.
_LAUNCH_LANES = 2 * _GROUP  # The lanes beyond these take split photons.
_LANES = 5 * _GROUP
_DTYPE = lanes_dtype(_LANES)


def trace(world: World, photons: int, seed: np.random.SeedSequence) -> Tally:
    """Follow photons to their ends on the calling thread, without the GIL."""
    # A vector that straddles two cache lines loads at half speed.
    memory = np.zeros(_DTYPE.itemsize + 64, np.uint8)
    memory = memory[-memory.ctypes.data % 64 :][: _DTYPE.itemsize]
    words = memory.view(np.uint32).reshape(-1, _LANES)
    words[:STREAM_WORDS] = seed.generate_state(STREAM_WORDS * _LANES).reshape(-1, _LANES)
    settings = world.mua.shape[1]
    tally = np.zeros((len(world.medium) + 2, settings))
    _trace(memory.view(_DTYPE), words, np.zeros((_LANES, settings), np.float32), world, tally, photons)
    return tally


@intrinsic
def _flag_bits(typing_context: Any, flags: Any, first: Any) -> Any:
    """Return a word with one bit for each non-zero flag of a group, which LLVM makes a vector comparison."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        group = ir.VectorType(ir.IntType(32), _GROUP)
        values = builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), group.as_pointer()), align=4)
        return builder.bitcast(
            builder.icmp_unsigned("!=", values, ir.Constant(group, None)), ir.IntType(_GROUP)
        )

    return numba.uint64(flags, numba.intp), generate


@inlined
def _copy_photon(words: NDArray[np.uint32], depths: Depths, source: int, target: int) -> None:
    for field in range(STREAM_WORDS, STREAM_WORDS + PHOTON_WORDS):
        words[field, u64(target)] = words[field, u64(source)]
    for setting in range(depths.shape[1]):
        depths[u64(target), setting] = depths[u64(source), setting]


@inlined
def _photon_loop(
    records: Any, words: NDArray[np.uint32], depths: Depths, world: World, tally: Tally, photons: int
) -> None:
    lanes: Lanes = records[0]
    y_wall, half_slice = world.y_wall, world.half_slice
    live = passes = 0
    while photons or live:
        while photons and live < _LAUNCH_LANES:
            launch(lanes, u64(live), depths, world)
            live, photons = live + 1, photons - 1

        # Whole vectors only. Separate loops keep the chains short enough for the core to overlap them.
        width = min((live + 15) & -16, _LANES)
        for i in range(width):
            scatter(lanes, i)
        for i in range(width):
            draw(lanes, i)
        for i in range(width):
            fly(lanes, i, y_wall, half_slice)

        # From the last lane down, so that the photon that fills a gap has had its turn.
        for first in range((live - 1) & -_GROUP, -1, -_GROUP):
            in_use = ~u64(0) >> u64(max(first + _GROUP - live, 0))
            waiting = _flag_bits(lanes.in_slice, first) & in_use
            while waiting:
                record_step(lanes, u64(first) + trailing_zeros(waiting), depths, world, tally)
                waiting &= waiting - u64(1)
            waiting, gone = _flag_bits(lanes.face, first) & in_use, u64(0)
            while waiting:
                bit = trailing_zeros(waiting)
                if not meet_face(lanes, u64(first) + bit, depths, world, tally):
                    gone |= u64(1) << bit
                waiting &= waiting - u64(1)
            while gone:
                bit = u64(_GROUP - 1) - leading_zeros(gone)
                live -= 1
                _copy_photon(words, depths, live, first + np.int64(bit))
                gone ^= u64(1) << bit

        passes += 1
        if passes % REVIEW_EVERY_STEPS == 0:
            for i in range(live - 1, -1, -1):
                going_on = review(lanes, u64(i), depths, world, live < _LANES)
                if going_on == 0:
                    live -= 1
                    _copy_photon(words, depths, live, i)
                elif going_on == 2:
                    _copy_photon(words, depths, i, live)
                    live += 1


def _compile(source_checksum: int) -> Any:
    """Return the kernel. Numba's cache watches only this file and the closure, hence the checksum."""

    @numba.njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy", _nrt=False)
    def kernel(records: Any, words: Any, depths: Depths, world: World, tally: Tally, photons: int) -> int:
        _photon_loop(records, words, depths, world, tally, photons)
        return source_checksum

    return kernel


_SOURCES = [Path(__file__).with_name(f"{name}.py") for name in ("arithmetic", "boxes", "events", "flight")]
_trace = _compile(crc32(b"".join(source.read_bytes() for source in _SOURCES)))
