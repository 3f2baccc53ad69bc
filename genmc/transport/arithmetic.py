"""Single-precision functions without calls or branches, so that loops over photons vectorise.

Each is a truncated series on a reduced range, good to about 1e-6. Numba widens mixed arithmetic to 64 bits,
which halves the vector width, so every constant in the photon code is cast.
"""

import math

import numba
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32

# No "reassoc", "nnan" or "ninf": range reduction depends on the order of its sums.
FAST_MATH = {"contract", "arcp", "nsz", "afn"}
inlined = numba.njit(fastmath=FAST_MATH, error_model="numpy", forceinline=True, _nrt=False)

ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)
_LN2 = math.log(2)
_SQRT_HALF_BITS = int(f32(math.sqrt(0.5)).view(i32))


@inlined
def smaller(a: f32, b: f32) -> f32:
    """Return the minimum in one instruction; the built-in also orders NaNs."""
    return a if a < b else b


@inlined
def larger(a: f32, b: f32) -> f32:
    """Return the maximum in one instruction."""
    return a if a > b else b


@inlined
def root(x: f32) -> f32:
    """Return the square root, of zero where rounding has made `x` negative."""
    return f32(math.sqrt(larger(x, ZERO)))


@inlined
def negative_log(x: f32) -> f32:
    """Return -ln x for a positive normal number."""
    bits = f32(x).view(i32)
    exponent = i32(i32(bits - _SQRT_HALF_BITS) >> 23)
    mantissa = i32(bits - (exponent << 23)).view(f32)
    s = (ONE - mantissa) / (ONE + mantissa)
    s2 = s * s
    return s * (TWO + s2 * (f32(2 / 3) + s2 * (f32(2 / 5) + s2 * f32(2 / 7)))) - f32(exponent) * f32(_LN2)


@inlined
def decay(x: f32) -> f32:
    """Return exp(-x) for x above -80, levelling off at 2e-35."""
    x = smaller(x, f32(80))
    halvings = i32(x * f32(1 / _LN2) + f32(128.5)) - 128
    r = f32(halvings) * f32(_LN2) - x
    tail = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    return (ONE + r * (ONE + r * (HALF + r * tail))) * i32((127 - halvings) << 23).view(f32)


@inlined
def sin_cos(half_turns: f32) -> tuple[f32, f32]:
    """Return the sine and cosine of π x `half_turns`, which lies in [-1, 1]."""
    a = half_turns * f32(math.pi / 4)
    a2 = a * a
    sin = a + a * a2 * (f32(-1 / 6) + a2 * (f32(1 / 120) + a2 * f32(-1 / 5040)))
    cos = ONE + a2 * (-HALF + a2 * (f32(1 / 24) + a2 * (f32(-1 / 720) + a2 * f32(1 / 40320))))
    sin, cos = TWO * sin * cos, ONE - TWO * sin * sin
    return TWO * sin * cos, ONE - TWO * sin * sin


@inlined
def rotate_bits(word: u32, bits: int) -> u32:
    """Rotate a 32-bit word left."""
    return u32(u32(word << u32(bits)) | u32(word >> u32(32 - bits)))


@inlined
def to_uniform(word: u32) -> f32:
    """Map the top 23 bits of a random word to the open interval (0, 1)."""
    return f32(i32(word >> u32(9))) * f32(2.0**-23) + f32(2.0**-24)
