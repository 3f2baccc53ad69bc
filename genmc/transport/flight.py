"""What every photon does at every step: draw, fly and scatter.

Photons live in lanes of a record of arrays. Nothing here branches or reads a table, so the CPU runs a
vector of lanes at once. The GPU runs the same functions with one lane to a thread.
"""

from typing import Any

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32

from genmc.transport.arithmetic import (
    HALF,
    ONE,
    TWO,
    ZERO,
    inlined,
    larger,
    negative_log,
    root,
    rotate_bits,
    sin_cos,
    smaller,
    to_uniform,
)

Lanes = Any  # A record of `lanes_dtype`; only Numba knows its fields.

NO_FACE, X_FACE, Y_FACE, Z_FACE = (i32(face) for face in range(4))
_TINY = f32(1e-12)

_STREAM_FIELDS = {"random0": u32, "random1": u32, "random2": u32, "random3": u32}
_PHOTON_FIELDS = {
    **dict.fromkeys(("x", "y", "z", "ux", "uy", "uz"), f32),
    **dict.fromkeys(("left", "right", "top", "bottom"), f32),  # The box of one medium that it is in.
    **dict.fromkeys(("medium", "face"), i32),  # The face that ended its last step, if any.
    **dict.fromkeys(("free_path", "g"), f32),
    "weight": f32,  # Changed by splitting and roulette alone: absorption is kept apart, for each setting.
    "path": f32,  # Flown since its absorption was last brought up to date.
    "chance": f32,  # A uniform number that its last step did not depend on.
    "azimuth": f32,
}
_STEP_FIELDS = {"step": f32, "in_slice": i32}
STREAM_WORDS = len(_STREAM_FIELDS)
PHOTON_WORDS = len(_PHOTON_FIELDS)


def lanes_dtype(count: int) -> np.dtype:
    """Return the record for `count` lanes: each field is a row of 32-bit words, random streams first."""
    fields = _STREAM_FIELDS | _PHOTON_FIELDS | _STEP_FIELDS
    return np.dtype(
        (np.record, np.dtype([(name, kind, (count,)) for name, kind in fields.items()], align=True))
    )


@inlined
def random_word(lanes: Lanes, i: int) -> u32:
    """Advance a lane's xoshiro128++ generator (Blackman and Vigna), whose period is 2^128 - 1."""
    a, b, c, d = lanes.random0[i], lanes.random1[i], lanes.random2[i], lanes.random3[i]
    lanes.random0[i] = u32(a ^ b ^ d)
    lanes.random1[i] = u32(a ^ b ^ c)
    lanes.random2[i] = u32(a ^ c ^ u32(b << u32(9)))
    lanes.random3[i] = rotate_bits(u32(b ^ d), 11)
    return u32(rotate_bits(u32(a + d), 7) + a)


@inlined
def uniform(lanes: Lanes, i: int) -> f32:
    """Return a lane's next number in (0, 1)."""
    return to_uniform(random_word(lanes, i))


@inlined
def draw(lanes: Lanes, i: int) -> None:
    """Draw the next free path and scattering angles.

    Free paths have no memory, so one that a face cut short is simply drawn again.
    """
    first, second = random_word(lanes, i), random_word(lanes, i)
    lanes.step[i] = negative_log(to_uniform(first)) * lanes.free_path[i]
    lanes.chance[i] = to_uniform(second)
    spare_bits = i32(u32(u32(first & u32(511)) << u32(9)) | u32(second & u32(511)))
    lanes.azimuth[i] = f32(spare_bits) * f32(2.0**-17) - ONE


@inlined
def fly(lanes: Lanes, i: int, y_wall: f32, half_slice: f32) -> None:
    """Move to the next scattering or to a face of the box, whichever is nearer."""
    x, y, z = lanes.x[i], lanes.y[i], lanes.z[i]
    ux, uy, uz = lanes.ux[i], lanes.uy[i], lanes.uz[i]
    left, right, top, bottom = lanes.left[i], lanes.right[i], lanes.top[i], lanes.bottom[i]
    to_x = larger(right - x if ux > ZERO else x - left, _TINY) / abs(ux)
    to_y = larger(y_wall - y if uy > ZERO else y + y_wall, _TINY) / abs(uy)
    to_z = larger(bottom - z if uz > ZERO else z - top, _TINY) / abs(uz)

    step = lanes.step[i]
    face = X_FACE if to_x < step else NO_FACE
    step = smaller(to_x, step)
    face = Y_FACE if to_y < step else face
    step = smaller(to_y, step)
    face = Z_FACE if to_z < step else face
    step = smaller(to_z, step)

    new_y = y + step * uy
    lanes.x[i], lanes.y[i], lanes.z[i] = x + step * ux, new_y, z + step * uz
    lanes.step[i], lanes.face[i] = step, face
    lanes.path[i] += step
    lanes.in_slice[i] = (smaller(y, new_y) < half_slice) & (larger(y, new_y) > -half_slice)


@inlined
def scatter(lanes: Lanes, i: int) -> None:
    """Turn by the Henyey-Greenstein law, unless the last step ended at a face."""
    g, isotropic = lanes.g[i], TWO * lanes.chance[i] - ONE
    # The usual inverse distribution, rearranged so that it holds at g = 0 too.
    leaning = (isotropic + g) / (ONE + g * isotropic)
    cos_polar = leaning + HALF * g * (ONE - leaning * leaning)
    cos_polar = cos_polar if lanes.face[i] == NO_FACE else ONE
    lanes.ux[i], lanes.uy[i], lanes.uz[i] = turn(
        lanes.ux[i], lanes.uy[i], lanes.uz[i], cos_polar, lanes.azimuth[i]
    )


@inlined
def turn(ux: f32, uy: f32, uz: f32, cos_polar: f32, azimuth_half_turns: f32) -> tuple[f32, f32, f32]:
    """Return a unit vector at given angles to another.

    It is drawn about the z axis, then mirrored in the plane that swaps that axis with the old direction.
    """
    sin_polar = root(ONE - cos_polar * cos_polar)
    sin_azimuth, cos_azimuth = sin_cos(azimuth_half_turns)
    a, b = sin_polar * cos_azimuth, sin_polar * sin_azimuth
    pole = ONE if uz > ZERO else -ONE
    along = a * ux + b * uy
    scale = cos_polar - along / (ONE + abs(uz))
    ux, uy, uz = a + scale * ux, b + scale * uy, cos_polar * uz - pole * along
    # One Newton step keeps rounding from building up over thousands of turns.
    norm = f32(1.5) - HALF * (ux * ux + uy * uy + uz * uz)
    return ux * norm, uy * norm, uz * norm
