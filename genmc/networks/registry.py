"""Generators by plain name, so that neither a config nor a model file holds an import path.

A generator is a torch module from (batch, 4, depth, lateral) property maps at 0.1 mm to a (batch, 1, depth,
lateral) map in its target scale. Its constructor's arguments are its settings. Two things are optional:

- An argument named `probe` receives the dataset's probe, as a dict.
- A class attribute `returns_fluence = True` says that the output is absolute fluence, whatever the scale in
  which the loss compares it.
"""

import pkgutil
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from genmc.optics.checks import call_with, choose

if TYPE_CHECKING:
    from torch import nn

Built = TypeVar("Built")
Generator = TypeVar("Generator", bound="type[nn.Module]")

PIXEL_MM = 0.1
"""Pitch of the grid on which every network works."""
MAX_SIDE_PIXELS = 480

_GENERATORS: dict[str, "type[nn.Module]"] = {}


def register(name: str) -> Callable[[Generator], Generator]:
    """Return a class decorator that makes a module of this package the generator `name`."""

    def record(generator: Generator) -> Generator:
        _GENERATORS[name] = generator
        return generator

    return record


def find_generator(name: str) -> "type[nn.Module]":
    """Return the class registered as `name`, or raise ValueError."""
    for module in pkgutil.iter_modules(import_module("genmc.networks").__path__):
        import_module(f"genmc.networks.{module.name}")
    return choose("generator", name, _GENERATORS)


def build_generator(name: str, settings: Mapping[str, Any]) -> "nn.Module":
    """Return an untrained generator, or raise ValueError for an unknown name or bad settings."""
    return call_with(f"the generator {name}", find_generator(name), settings)


def build_named(kind: str, options: Mapping[str, Callable[..., Built]], settings: Mapping[str, Any]) -> Built:
    """Call the option that `settings["name"]` names with the other settings, or raise ValueError."""
    arguments = dict(settings)
    name = arguments.pop("name", None)
    return call_with(f"the {kind} {name}", choose(kind, name, options), arguments)
