"""The `genmc` command, for users' own files. Each subcommand loads its libraries only when it runs."""

import argparse
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import MISSING
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from genmc.cli.errors import one_message
from genmc.io.requests import ExampleRequest, ExportRequest, FluenceRequest, ScanRequest
from genmc.io.settings import build, expanded, flag, list_settings, renamed, yes_or_no

# Each name is also a module beside this one, with a `run(request, output)`.
_COMMANDS: dict[str, tuple[type, str]] = {
    "fluence": (FluenceRequest, "turn a mask of tissue labels into fluence maps and a figure"),
    "so2": (ScanRequest, "turn a scan into sO2 maps, a table of vessels and a report"),
    "example": (ExampleRequest, "write a simulated scan, with known truth, to try `genmc so2` on"),
    "export": (ExportRequest, "write a surrogate as ONNX, for MATLAB or scanner software"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # A flag that takes a list swallows a file that follows it.
        message += ", before the flags" * message.endswith("required: mask")
        # A value that starts with a minus is taken for a flag.
        if re.search("(axes|roles): expected", message):
            message += ", joined by = if it starts with a minus"
        # The usage of a command with this many flags would bury the message.
        self.exit(2, f"Error: {message}. See {self.prog} --help.\n")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the subcommand that `arguments`, by default those of the process, name."""
    values = vars(_parser().parse_args(arguments))
    command = values.pop("command")
    output = values.pop("output") or Path("outputs", f"{command}-{datetime.now():%Y-%m-%d-%H%M%S}")
    with one_message("-o"), _naming_flags(values):
        request: Any = build(_COMMANDS[command][0], values)
        import_module(f"genmc.cli.{command}").run(request, expanded(output))


@contextmanager
def _naming_flags(names: Container[str]) -> Iterator[None]:
    """Call settings by their flags in any ValueError, also where the library's message starts with one."""
    try:
        yield
    except ValueError as error:
        message = renamed(str(error), lambda name: flag(name) if name in names else None)
        subject = re.match(r"(?:The )?([\w ]+?) (is None|is|must)\b", message)
        if subject and (name := subject[1].replace(" ", "_")) in names:
            message = f"{flag(name)} {subject[2].replace('None', 'missing')}{message[subject.end() :]}"
        raise ValueError(message) from None


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="genmc",
        description="Light fluence and blood oxygen saturation for photoacoustic imaging. Research software, "
        "not a medical device.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command, (kind, purpose) in _COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        flags = commands.add_parser(
            command, help=purpose, description=description, usage="%(prog)s [flags]", allow_abbrev=False
        )
        flags.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="new folder for the results")
        _add_settings(flags, kind)
    return parser


def _add_settings(parser: argparse.ArgumentParser, kind: type) -> None:
    groups: dict[str, Any] = {"": parser}
    for title, name, field in list_settings(kind):
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        parse, text = field.metadata["parse"], field.metadata["help"]
        if field.default is MISSING:
            parser.add_argument(name, help=text)
            parser.usage = f"%(prog)s {name} [flags]"
            continue
        if field.default:
            default = " ".join(f"{v:g}" for v in field.default) if field.metadata["many"] else field.default
            text += f" (default: {default})"
        options: dict[str, Any] = {"metavar": {Path: "FILE"}.get(parse, "X")}
        if parse is yes_or_no:
            options = {"action": argparse.BooleanOptionalAction}
        elif field.metadata["many"]:
            options |= {"nargs": "+", "action": "extend"}
        groups[title].add_argument(flag(name), help=text.replace("%", "%%"), **options)
