"""Settings that are declared once, and then serve as flags, keywords and the columns of a table.

A set of settings is a frozen dataclass of `setting` and `group` fields. None means "not given", so that each
default stays with the code that uses it.
"""

import difflib
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import MISSING, Field, field, fields
from pathlib import Path
from typing import Any, TypeVar

from genmc.io.tables import MAYBE_THOUSANDS

Settings = TypeVar("Settings")
_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def setting(parse: Callable[[Any], Any], help: str, many: bool = False, default: Any = None) -> Any:
    """Declare a field whose value, or with `many` each of its values, is read by `parse`."""
    return field(default=default, metadata={"parse": parse, "help": help, "many": many})


def group(kind: type, title: str, prefix: str = "") -> Any:
    """Declare a field that holds further settings, whose names start with `prefix`."""
    return field(default_factory=kind, metadata={"title": title, "prefix": prefix})


def list_settings(kind: Any, title: str = "", prefix: str = "") -> Iterator[tuple[str, str, Field[Any]]]:
    """Yield the group title, full name and field of each setting of `kind`."""
    for each in fields(kind):
        if each.default_factory is MISSING:
            yield title, prefix + each.name, each
        else:
            yield from list_settings(each.default_factory, each.metadata["title"], each.metadata["prefix"])


def build(kind: type[Settings], values: Mapping[str, Any], folder: str | Path = "") -> Settings:
    """Return the settings that `values` give by full name, as Python values or as text.

    Args:
        kind: The dataclass to fill.
        values: None and "" are not given. In text, semicolons part a list, and spaces also part
            numbers.
        folder: Relative paths start here.
    """
    names = [name for _, name, _ in list_settings(kind)]
    for name in sorted(values.keys() - names):
        close = difflib.get_close_matches(name, names, n=1)
        raise ValueError(f"There is no setting called {name!r}." + "".join(f" Is it `{c}`?" for c in close))

    def fill(kind: Any, prefix: str) -> Any:
        filled = {}
        for each in fields(kind):
            if each.default_factory is not MISSING:
                filled[each.name] = fill(each.default_factory, each.metadata["prefix"])
            elif (value := values.get(prefix + each.name)) is not None and str(value) != "":
                try:
                    filled[each.name] = _parse(value, each, Path(folder))
                except (TypeError, ValueError) as error:
                    raise ValueError(f"`{prefix}{each.name}`: {error}") from None
            elif each.default is MISSING:
                raise ValueError(f"Give `{prefix}{each.name}`: {each.metadata['help']}.")
        return kind(**filled)

    return fill(kind, "")


def given(settings: Any, *names: str) -> dict[str, Any]:
    """Return those of `names`, by default all the fields, that have a value."""
    values = {name: getattr(settings, name) for name in names or [each.name for each in fields(settings)]}
    return {name: value for name, value in values.items() if value is not None}


def flatten(settings: Any, prefix: str = "") -> dict[str, Any]:
    """Return every setting that is not at its default, by its full name."""
    values: dict[str, Any] = {}
    for each in fields(settings):
        value = getattr(settings, each.name)
        if each.default_factory is not MISSING:
            values |= flatten(value, each.metadata["prefix"])
        elif value != each.default:
            values[prefix + each.name] = value
    return values


def flag(name: str) -> str:
    """Return a setting's name on the command line."""
    return f"--{name.replace('_', '-')}"


def renamed(message: str, rename: Callable[[str], str | None]) -> str:
    """Replace each `setting` in a message with what the user calls it, where `rename` knows."""
    return re.sub(r"`(\w+)`", lambda name: rename(name[1]) or name[0], message)


@contextmanager
def renaming(rename: Callable[[str], str | None]) -> Iterator[None]:
    """Apply `renamed` to the message of any ValueError."""
    try:
        yield
    except ValueError as error:
        error.args = (renamed(str(error), rename),)
        raise


def expanded(path: str | Path) -> Path:
    """Return a path with a leading ~ as the home folder, unless it starts a name such as "~scan.raw"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on such a name)


def number(value: Any) -> float:
    """Read a finite number, with a decimal point or a decimal comma."""
    text = str(value).strip()
    ambiguous = "," in text and MAYBE_THOUSANDS.fullmatch(text)
    if not ambiguous:
        with suppress(ValueError):
            if math.isfinite(parsed := float(text.replace(",", "."))):
                return parsed
    raise ValueError(f"{text!r} is not one plain number. Leave out units, and put spaces between numbers.")


def number_or_file(value: Any) -> float | Path:
    """Read a number, or else the path of a file."""
    return number(value) if re.fullmatch(r"[\d.,eE+-]+|nan|inf", str(value)) else Path(value)


def yes_or_no(value: Any) -> bool:
    """Read a switch."""
    if (answer := str(value).lower()) not in _ANSWERS:
        raise ValueError(f"{value!r} is neither yes nor no.")
    return _ANSWERS[answer]


def one_of(*choices: str, or_file: bool = False) -> Callable[[Any], str | Path]:
    """Return a reader of a word among `choices`, or with `or_file` of a path that has a suffix."""

    def parse(value: Any) -> str | Path:
        if (word := str(value).lower().replace("_", "-")) in choices:
            return word
        if or_file and Path(value).suffix:
            return Path(value)
        raise ValueError(f"{value!r} is not {' or '.join([*choices, *['a file'] * or_file])}.")

    return parse


def _parse(value: Any, declared: Field[Any], folder: Path) -> Any:
    parse = declared.metadata["parse"]

    def one(item: Any) -> Any:
        parsed = parse(item)
        return folder / expanded(parsed) if isinstance(parsed, Path) else parsed

    if not declared.metadata["many"]:
        return one(value)
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    elif isinstance(value, str):
        # A space is part of a name, but never of a number.
        separators = r"[;\s]+" if re.fullmatch(r"[\d.,eE+;\s-]+", value) else ";"
        value = [item.strip() for item in re.split(separators, value) if item.strip()]
    return tuple(map(one, value if isinstance(value, Iterable) else [value]))
