"""The scales in which a network can learn fluence. NumPy arrays and torch tensors are treated alike.

| Scale | Value | Keeps absolute fluence |
|---|---|---|
| absolute | Fluence in 1/mm², which peaks near 0.01 | Yes |
| per_cm2 | Fluence in 1/cm², which peaks near 1 and so suits a freshly initialised network | Yes |
| log | Logarithmic above 1e-6 /mm² and linear below; 0 for no light and 1 at 0.01 /mm² | Yes |
| relative | Each map over its own maximum, as in the paper | No |
"""

import math
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from genmc.optics.checks import check_choice

if TYPE_CHECKING:
    from torch import Tensor

Maps = TypeVar("Maps", np.ndarray, "Tensor")

SCALES = ("absolute", "per_cm2", "log", "relative")

_MM2_PER_CM2 = 100.0
_LOG_KNEE_PER_MM2 = 1e-6
_LOG_SPAN = math.log1p(0.01 / _LOG_KNEE_PER_MM2)


def check_scale(scale: str) -> str:
    """Return `scale`, or raise ValueError unless it is one of `SCALES`."""
    return check_choice("scale", scale, SCALES)


def encode(fluence: Maps, scale: str) -> Maps:
    """Return (..., depth, lateral) fluence, given in 1/mm², in a target scale."""
    match check_scale(scale):
        case "per_cm2":
            return fluence * _MM2_PER_CM2
        case "log":
            return _library(fluence).log1p(fluence / _LOG_KNEE_PER_MM2) / _LOG_SPAN
        case "relative":
            return fluence / _library(fluence).amax(fluence, (-2, -1))[..., None, None].clip(min=1e-30)
    return fluence


def decode(maps: Maps, scale: str) -> Maps:
    """Return (..., depth, lateral) maps in a target scale as fluence in 1/mm².

    The relative scale has lost that unit, so its maps come back over their own maxima.
    """
    match check_scale(scale):
        case "per_cm2":
            return maps / _MM2_PER_CM2
        case "log":
            return _library(maps).expm1(maps * _LOG_SPAN) * _LOG_KNEE_PER_MM2
    return encode(maps, scale)


def _library(maps: Any) -> ModuleType:
    if isinstance(maps, np.ndarray):
        return np
    import torch  # Not at the top, since the shipped model starts without it.

    return torch
