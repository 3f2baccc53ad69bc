"""Checks of single values, with messages that name the value."""

import math
from numbers import Integral, Real


def check_number(name: str, value: object, low: float, high: float, hint: str = "") -> float:
    """Return `value` as a float, or raise ValueError unless it is a finite number in [low, high]."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} is {float(value):g}, outside {low:g} to {high:g}. {hint}".rstrip())
    return float(value)


def check_count(name: str, value: object, low: int, high: float, hint: str = "") -> int:
    """Return `value` as an int, or raise ValueError unless it is whole (1e6 is) and in [low, high]."""
    number = check_number(name, value, low, high, hint)
    if not number.is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    return int(value) if isinstance(value, Integral) else int(number)


def check_flag(name: str, value: object) -> bool:
    """Return `value`, or raise ValueError unless it is a bool. A typed "no" would otherwise count as true."""
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {value!r}.")
    return value
