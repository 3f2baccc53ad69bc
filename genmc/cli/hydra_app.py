"""What the three Hydra commands share: plain configs in, and one message out for a user's mistake."""

import functools
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, InstantiationException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from genmc.cli.errors import one_message
from genmc.cli.hydra_keys import CONFIG_MODULE, check_keys

Config = dict[str, Any]

_VERSION_BASE = "1.3"
# One path, not quoted yet. A comma makes a sweep, and a bracket a list.
_PATH_OVERRIDE = re.compile(
    r"([\w.+]*(?:path|folder|dir|cache|unpacked|resume|init|models))=([^'\"\[,][^,]*)"
)
_PLAIN_TEXT = re.compile(r"[A-Za-z/][\w./-]*", re.ASCII)
_OUTPUT_SETTINGS = "hydra.run.dir, data.path or results_dir"
_UNKNOWN_KEY_HINT = (
    "Check its spelling: --cfg job lists the settings. A key that is new on purpose, such as another "
    "argument of the trainer, takes a plus in front."
)


def hydra_command(config_name: str) -> Callable[[Callable[[Config], Any]], Callable[[], None]]:
    """Return a decorator that makes a function of a plain config into the command for conf/NAME.yaml.

    The function runs once for each job of a sweep, and what it returns is the sweeper's objective.
    """

    def decorate(function: Callable[[Config], Any]) -> Callable[[], None]:
        @hydra.main(f"pkg://{CONFIG_MODULE}", config_name, _VERSION_BASE)
        @functools.wraps(function)
        def job(config: DictConfig) -> Any:
            # Hydra would add a line that names the failed job, which only a sweep needs.
            with nullcontext() if in_sweep() else one_message(_OUTPUT_SETTINGS), _as_value_errors():
                overrides = [*HydraConfig.get().overrides.hydra, *task_overrides()]
                return function(_plain(config, config_name, overrides))

        def command() -> None:
            # Otherwise Hydra reports every error itself, with a traceback.
            os.environ["HYDRA_FULL_ERROR"] = "1"
            sys.argv[1:] = map(_with_quoted_path, sys.argv[1:])
            with one_message(_OUTPUT_SETTINGS), _as_value_errors():
                job()

        return command

    return decorate


def compose(config_name: str, overrides: Sequence[str] = ()) -> Config:
    """Return the plain config that a command would get from these overrides, inside a command or not."""
    running = GlobalHydra.instance().is_initialized()
    search_path = (
        nullcontext()
        if running
        else hydra.initialize_config_module(CONFIG_MODULE, version_base=_VERSION_BASE)
    )
    with _as_value_errors(), search_path:
        return _plain(hydra.compose(config_name, list(overrides)), config_name, overrides)


def build(node: Mapping[str, Any], **arguments: Any) -> Any:
    """Call a config's `_target_` with its other keys and `arguments`, as plain containers."""
    with _as_value_errors():
        return hydra.utils.instantiate(node, **arguments, _convert_="all")


def task_overrides() -> list[str]:
    """Return the overrides of the running job, without Hydra's own."""
    return list(HydraConfig.get().overrides.task)


def in_sweep() -> bool:
    """Return whether the running job is part of a sweep."""
    return HydraConfig.get().mode == RunMode.MULTIRUN


def output_dir() -> Path:
    """Return the folder that Hydra made for the running job."""
    return Path(HydraConfig.get().runtime.output_dir)


def _with_quoted_path(argument: str) -> str:
    """Quote a path, in which Hydra would refuse an accent or an "=", and read 2024_01 as a number."""
    match = _PATH_OVERRIDE.fullmatch(argument)
    if not match or _PLAIN_TEXT.fullmatch(match[2]):
        return argument
    # A shell leaves the ~ of an override alone. Path would raise on one that names no user.
    path = os.path.expanduser(match[2])  # noqa: PTH111
    return f"{match[1]}={QuotedString(path, Quote.single).with_quotes()}"


def _plain(config: DictConfig, config_name: str, overrides: Sequence[str]) -> Config:
    check_keys(config, config_name, overrides)
    return cast(Config, OmegaConf.to_container(config, resolve=True, throw_on_missing=True))


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except InstantiationException as error:
        cause = error.__cause__
        if isinstance(cause, ValueError | OSError):
            raise cause from None
        raise ValueError(str(cause or error)) from None
    except YAMLError as error:
        raise ValueError(f"A config file is not valid YAML: {' '.join(str(error).split())}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"A file is not UTF-8 text ({error}). Save config files as UTF-8.") from None
    except OverrideParseException as error:
        reason = " ".join(str(error).split("See https")[0].split())
        raise ValueError(
            f"The override {error.override} could not be read ({reason}). Write key=value, and put text with "
            "accents or signs in two pairs of quotes: \"key='value'\"."
        ) from None
    except (HydraException, OmegaConfBaseException) as error:
        # What follows these marks is for debugging Hydra itself.
        message = str(error).split("Config search path:")[0].split("object_type=")[0]
        if options := getattr(error, "options", None):
            message = f"{message.split('Available options')[0].strip()}. Choose from {', '.join(options)}."
        # Hydra's own advice, a plus, would add a mistyped key that nothing reads.
        message = re.sub(r"To append to your config use \+.*", _UNKNOWN_KEY_HINT, message, flags=re.DOTALL)
        raise ValueError(" ".join(message.split())) from None
