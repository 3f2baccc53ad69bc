"""Checks of settings, with messages that name the setting."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

Option = TypeVar("Option")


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


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value`, or raise a ValueError that lists the choices unless it is one of them."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} cannot be {value!r}. Choose from {', '.join(choices)}.")
    return value


def choose(name: str, value: object, options: Mapping[str, Option]) -> Option:
    """Return `options[value]`, or raise a ValueError that lists the options."""
    return options[check_choice(name, value, options)]


def call_with(name: str, make: Callable[..., Option], settings: Mapping[str, Any]) -> Option:
    """Return `make(**settings)`, or raise ValueError for a setting that is missing or unknown."""
    signature = inspect.signature(make)
    try:
        signature.bind(**settings)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "no settings"
        raise ValueError(f"Bad settings for {name}: {error}. It takes {known}.") from None
    return make(**settings)


def build(group: str, node: Mapping[str, Any], kinds: Mapping[str, Callable[..., Any]]) -> Any:
    """Call the maker of a config's `kind` with its other keys. Null keeps the maker's default."""
    if not isinstance(node, Mapping):
        raise ValueError(f"{group} is a group of settings, not {node!r}. Set its keys, such as {group}.kind.")
    make = choose(f"{group}.kind", node.get("kind"), kinds)
    settings = {name: value for name, value in node.items() if name != "kind" and value is not None}
    return call_with(f"{group} of kind {node['kind']}", make, settings)
