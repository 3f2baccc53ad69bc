"""Settings that Hydra accepts, but that the commands would ignore or trip over."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

CONFIG_MODULE = "genmc.conf"
_COMMANDS = ("simulate", "train", "evaluate")


def check_keys(config: DictConfig, config_name: str, overrides: Sequence[str]) -> None:
    """Raise ValueError for a setting that was removed, a group made into one value, or an unread key.

    A key of any command is allowed in all, and so is a preset's own key that a ${...} refers to.
    """
    for override in overrides:
        if override.startswith("~") and not override.startswith("~hydra"):
            raise ValueError(f"{override} would remove a setting. Give it another value instead, or null.")
    if "experiment" in config:  # Its settings have landed under that key, where nothing reads them.
        raise ValueError(
            "The experiment's file must start with the line '# @package _global_', and be saved as UTF-8 "
            "without a byte order mark."
        )
    values: Any = OmegaConf.to_container(config)
    for group in _groups():
        if not isinstance(value := values.pop(group, None), Mapping):
            raise ValueError(
                f"{group} is a group of settings, not {value!r}. Choose one with {group}=NAME, or in a "
                f"preset with '- override /{group}: NAME' under defaults."
            )
    if undeclared := list(_undeclared(values, _declared())):
        referred = _referred_to(config, config_name, overrides)
        for key in undeclared:
            if not any(f"{key}.".startswith(f"{name}.") for name in referred):
                known = [*_groups(), *_leaves(_declared()), *referred]
                close = difflib.get_close_matches(key, known, n=1, cutoff=0.7)
                advice = f"Is it {close[0]}?" if close else "--cfg job lists the settings."
                raise ValueError(f"There is no setting {key}, and no ${{{key}}} refers to it. {advice}")


def _read(name: str) -> dict[str, Any]:
    return yaml.safe_load((files(CONFIG_MODULE) / f"{name}.yaml").read_bytes())


@cache
def _groups() -> list[str]:
    """The config groups. Whatever is built from one checks its keys."""
    entries = (entry for entry in _read("shared")["defaults"] if isinstance(entry, dict))
    return [group for entry in entries for group, default in entry.items() if default]


@cache
def _declared() -> dict[str, Any]:
    values = {key: value for command in _COMMANDS for key, value in _read(command).items()}
    return {key: value for key, value in values.items() if key not in ("defaults", "hydra")}


def _undeclared(values: Mapping[Any, Any], declared: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        name, usual = f"{prefix}{key}", declared.get(key)
        if key not in declared:
            if not (prefix and isinstance(value, Mapping) and "_target_" in value):  # A study of its own.
                yield from _leaves({name: value})
        elif isinstance(usual, Mapping):
            if not isinstance(value, Mapping):
                example = next((each for each in usual if each != "_target_"), "NAME")
                raise ValueError(
                    f"{name} is a group of settings, not {value!r}. Set its keys, such as {name}.{example}."
                )
            # Any name is allowed where none is declared, and a target checks its own arguments.
            if usual and "_target_" not in usual:
                yield from _undeclared(value, usual, f"{name}.")


def _leaves(values: Mapping[Any, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        if value and isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


def _referred_to(config: DictConfig, config_name: str, overrides: Sequence[str]) -> set[str]:
    """Return the keys in any ${...} of the config, the preset and each preset that it builds on.

    Each is composed alone, since a later one may have replaced the only use of a key.
    """
    loader = GlobalHydra.instance().config_loader()
    entries = loader.compute_defaults_list(config_name, list(overrides), RunMode.RUN).defaults
    search_path = [override for override in overrides if override.startswith("hydra.searchpath")]
    presets = [
        hydra.compose(config_name, [*search_path, f"experiment={name}"], return_hydra_config=True)
        for group, _, name in (str(entry.config_path).partition("/") for entry in entries)
        if group == "experiment"
    ]
    return set(re.findall(r"\$\{(?:oc\.select:)?\.*(\w+(?:\.\w+)*)", str([config, *presets, *overrides])))
