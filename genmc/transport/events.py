"""What happens to a photon now and then: launch, a face, a tally, roulette and splitting.

`depths` holds each lane's optical depth of absorption, (lane, setting). Absorption only weights a path
and never shapes it, so one path serves every setting.
"""

import math

import numpy as np
from numba.extending import overload
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy.typing import NDArray

from genmc.transport.arithmetic import (
    HALF,
    ONE,
    TWO,
    ZERO,
    decay,
    inlined,
    larger,
    negative_log,
    root,
    sin_cos,
    smaller,
)
from genmc.transport.boxes import BOTTOM, LEFT, RIGHT, TOP
from genmc.transport.flight import X_FACE, Y_FACE, Z_FACE, Lanes, turn, uniform
from genmc.transport.world import World

Depths = NDArray[np.float32]
Tally = NDArray[np.float64]
"""(pixel + 2, setting) weighted path in each pixel, then the reflected and the transmitted weight."""

REFLECTED, TRANSMITTED = -2, -1
REVIEW_EVERY_STEPS = 32
_MAX_POINTS_PER_STEP = 64
_SPLIT_ABOVE = f32(2)
_HAIR = f32(2.0**-11)  # The least that still changes a position in the widest image.


def add(tally: Tally, row: u32, setting: int, amount: f32) -> None:
    """Add to a tally. Each target compiles its own, since the GPU's must be atomic."""
    tally[row, setting] += amount


@overload(add, target="cpu", strict=False, jit_options={"forceinline": True, "_nrt": False})
def _add_on_cpu(tally: object, row: object, setting: object, amount: object) -> object:
    return add


@inlined
def launch(lanes: Lanes, i: int, depths: Depths, world: World) -> None:
    """Start a new photon in a lane."""
    emitter = u32(smaller(uniform(lanes, i) * f32(len(world.emitters)), f32(len(world.emitters) - 1)))
    x, y = world.emitters[emitter, 0], world.emitters[emitter, 1]
    if world.emitter_width + world.emitter_length > ZERO:
        x += (uniform(lanes, i) - HALF) * world.emitter_width
        y += (uniform(lanes, i) - HALF) * world.emitter_length
    if world.cone_beam:
        cos_polar = ONE - uniform(lanes, i) * (ONE - sin_cos(world.divergence_rad / f32(math.pi))[1])
    else:
        polar_rad = world.divergence_rad * root(TWO * negative_log(uniform(lanes, i))) * uniform(lanes, i)
        half_turns = polar_rad / f32(math.pi)
        cos_polar = sin_cos(half_turns - TWO if half_turns > ONE else half_turns)[1]
    lanes.ux[i], lanes.uy[i], lanes.uz[i] = turn(
        ZERO, world.emitters[emitter, 2], world.emitters[emitter, 3], cos_polar, TWO * uniform(lanes, i) - ONE
    )
    lanes.x[i], lanes.y[i], lanes.z[i] = x, y, ZERO
    lanes.weight[i], lanes.path[i] = ONE, ZERO
    lanes.face[i] = Z_FACE
    for setting in range(depths.shape[1]):
        depths[i, setting] = ZERO
    pixel = _pixel_at(x, ZERO, world)
    _enter_medium(lanes, i, world.medium[pixel], world)
    _enter_box(lanes, i, pixel, world)


@inlined
def record_step(lanes: Lanes, i: int, depths: Depths, world: World, tally: Tally) -> None:
    """Tally the part of the last step that lay in the slice, at one random point of it.

    A clear medium has long steps, so it gets evenly spaced points, about one to a pixel.
    """
    start, end = _overlap(ZERO, lanes.step[i], lanes.y[i], lanes.uy[i], -world.half_slice, world.half_slice)
    points, length = 1, end - start
    if lanes.free_path[i] > f32(1e3):
        start, end = _overlap(start, end, lanes.x[i], lanes.ux[i], ZERO, world.columns)
        start, end = _overlap(start, end, lanes.z[i], lanes.uz[i], ZERO, world.rows)
        points = 1 + int(smaller(end - start, f32(_MAX_POINTS_PER_STEP)))
        length = (end - start) / f32(points)
    back = start + lanes.chance[i] * length
    for _ in range(points):
        x, z = lanes.x[i] - back * lanes.ux[i], lanes.z[i] - back * lanes.uz[i]
        if (x >= ZERO) & (x < world.columns) & (z >= ZERO) & (z < world.rows):
            pixel = u32(z) * u32(world.columns) + u32(x)
            _deposit(lanes, i, depths, world, tally, pixel, lanes.weight[i] * length, lanes.path[i] - back)
        back += length


@inlined
def meet_face(lanes: Lanes, i: int, depths: Depths, world: World, tally: Tally) -> bool:
    """Take a photon through or off the face that stopped it, and return whether it is still in the domain."""
    sideways = lanes.face[i] == X_FACE
    ux, uz = lanes.ux[i], lanes.uz[i]
    left, right, top, bottom = lanes.left[i], lanes.right[i], lanes.top[i], lanes.bottom[i]
    # The pixel beyond is found from the box, not the position, so that rounding cannot skip a medium.
    x_beyond = right + HALF if ux > ZERO else left - HALF
    z_beyond = bottom + HALF if uz > ZERO else top - HALF
    # Looking a hair ahead keeps a photon that sits exactly on a corner from circling it for ever.
    x_within = smaller(larger(lanes.x[i] + (_HAIR if ux > ZERO else -_HAIR), left), right - HALF)
    z_within = smaller(larger(lanes.z[i] + (_HAIR if uz > ZERO else -_HAIR), top), bottom - HALF)
    x, z = x_beyond if sideways else x_within, z_within if sideways else z_beyond

    at_wall = (x < world.x_edges[0]) | (x > world.x_edges[-1]) | (z > world.z_edges[-1])
    at_wall |= lanes.face[i] == Y_FACE
    if at_wall | (z < ZERO):
        if not at_wall and lanes.chance[i] < world.face_reflectance:
            lanes.uz[i] = -uz
            return True
        row = len(tally) + (TRANSMITTED if at_wall else REFLECTED)
        _deposit(lanes, i, depths, world, tally, u32(row), lanes.weight[i], lanes.path[i])
        return False

    pixel = _pixel_at(x, z, world)
    medium, next_medium = u32(lanes.medium[i]), world.medium[pixel]
    if next_medium != medium:
        ratio = world.n[medium] / world.n[next_medium]
        normal = ux if sideways else uz
        reflectance, cos_refracted = _fresnel(abs(normal), ratio)
        if lanes.chance[i] < reflectance:
            lanes.ux[i], lanes.uz[i] = -ux if sideways else ux, uz if sideways else -uz
            return True
        normal = cos_refracted if normal > ZERO else -cos_refracted
        lanes.ux[i], lanes.uz[i] = normal if sideways else ux * ratio, uz * ratio if sideways else normal
        lanes.uy[i] *= ratio
        _settle_absorption(lanes, i, depths, world)
        _enter_medium(lanes, i, next_medium, world)
    _enter_box(lanes, i, pixel, world)
    return True


@inlined
def review(lanes: Lanes, i: int, depths: Depths, world: World, may_split: bool) -> int:
    """Return how many photons go on from this one, 0 to 2, weighted so that the mean is unchanged."""
    medium, least_depth = u32(lanes.medium[i]), f32(math.inf)
    for setting in range(depths.shape[1]):
        least_depth = smaller(depths[i, setting] + world.mua[medium, setting] * lanes.path[i], least_depth)
    x, z = lanes.x[i], lanes.z[i]
    outside = larger(
        abs(lanes.y[i]) - world.half_slice, larger(larger(-x, x - world.columns), z - world.rows)
    )
    # Reaching a distance d costs d² steps, so thinning faster bounds the time even with no absorption.
    nearness = world.free_roam / larger(outside, world.free_roam)
    worth = lanes.weight[i] * decay(least_depth) * world.gain[_pixel_at(x, z, world)] * nearness**3
    if worth < world.roulette_weight:
        survival = larger(worth / (TWO * world.roulette_weight), f32(1 / 16))
        if uniform(lanes, i) >= survival:
            return 0
        lanes.weight[i] /= survival
    elif may_split and worth > _SPLIT_ABOVE:
        lanes.weight[i] *= HALF
        return 2
    return 1


@inlined
def _overlap(start: f32, end: f32, position: f32, cosine: f32, low: f32, high: f32) -> tuple[f32, f32]:
    """Narrow a span of distances back along a step to where one coordinate lay between `low` and `high`."""
    per_coordinate = ONE / (cosine if abs(cosine) > f32(1e-12) else f32(1e-12))
    to_low, to_high = (position - low) * per_coordinate, (position - high) * per_coordinate
    start = smaller(larger(smaller(to_low, to_high), start), end)  # Even an empty span stays on the step.
    return start, larger(smaller(larger(to_low, to_high), end), start)


@inlined
def _fresnel(cos_incident: f32, ratio: f32) -> tuple[f32, f32]:
    """Return the unpolarised reflectance and the refracted cosine; `ratio` is this index over the next."""
    # Past the critical angle the root is zero, and both amplitudes are one.
    cos_refracted = root(ONE - ratio * ratio + ratio * ratio * cos_incident * cos_incident)
    s = (ratio * cos_incident - cos_refracted) / (ratio * cos_incident + cos_refracted)
    p = (cos_incident - ratio * cos_refracted) / (cos_incident + ratio * cos_refracted)
    return HALF * (s * s + p * p), cos_refracted


@inlined
def _pixel_at(x: f32, z: f32, world: World) -> u32:
    """Return the nearest pixel, since edge pixels continue outward."""
    row = u32(smaller(larger(z, ZERO), world.rows - ONE))
    return u32(row * u32(world.columns) + u32(smaller(larger(x, ZERO), world.columns - ONE)))


@inlined
def _enter_box(lanes: Lanes, i: int, pixel: u32, world: World) -> None:
    lanes.left[i], lanes.right[i] = (
        world.x_edges[world.boxes[pixel, LEFT]],
        world.x_edges[world.boxes[pixel, RIGHT]],
    )
    lanes.top[i], lanes.bottom[i] = (
        world.z_edges[world.boxes[pixel, TOP]],
        world.z_edges[world.boxes[pixel, BOTTOM]],
    )


@inlined
def _enter_medium(lanes: Lanes, i: int, medium: int, world: World) -> None:
    lanes.medium[i], lanes.free_path[i], lanes.g[i] = medium, world.free_path[medium], world.g[medium]


@inlined
def _settle_absorption(lanes: Lanes, i: int, depths: Depths, world: World) -> None:
    medium, path = u32(lanes.medium[i]), lanes.path[i]
    for setting in range(depths.shape[1]):
        depths[i, setting] += world.mua[medium, setting] * path
    lanes.path[i] = ZERO


@inlined
def _deposit(
    lanes: Lanes, i: int, depths: Depths, world: World, tally: Tally, row: u32, amount: f32, path: f32
) -> None:
    """Add `amount` to a row of the tally, less what each setting had absorbed `path` into this medium."""
    medium = u32(lanes.medium[i])
    for setting in range(depths.shape[1]):
        add(tally, row, setting, amount * decay(depths[i, setting] + world.mua[medium, setting] * path))
