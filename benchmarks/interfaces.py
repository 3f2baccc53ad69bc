"""Time and peak memory of every public call and command, at a small, the usual and ten times the usual size.

Each cell is a new process. The largest scan needs 8 GB of temporary disk.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import calls
import commands
from processes import Cost, measure
from tabulate import tabulate

SIZES = ("Small", "Usual", "Ten times")


def _duration(seconds: float) -> str:
    value, unit = (1000 * seconds, "ms") if seconds < 1 else (seconds, "s")
    return f"{float(f'{value:.2g}'):g} {unit}"


def _cell(cost: Cost) -> str:
    return f"{_duration(cost.seconds)}, {cost.peak_mb:,.0f} MB"


def _label(unit: str, sizes: Sequence[float]) -> str:
    return f"{' / '.join(f'{size:,.0f}' for size in sizes)} {unit}"


def _call_rows(names: Sequence[str], sizes: int, folder: Path) -> Iterator[list[str]]:
    for name in names:
        case, cells = calls.CASES[name], []
        for size in case.sizes[:sizes]:
            cost = measure([calls.__file__, name, str(size)], folder)
            first_s, again_s = map(float, cost.printed.split()[-2:])
            cells.append(f"{_duration(again_s)} ({_duration(first_s)}), {cost.peak_mb:,.0f} MB")
        print(name, *cells, sep="; ", file=sys.stderr)
        yield [f"`{name}`", _label(case.unit, case.sizes[:sizes]), *cells]


def _command_rows(names: Sequence[str], sizes: int, folder: Path) -> Iterator[list[str]]:
    for name in names:
        case = commands.CASES[name]
        cells = [_cell(measure(case.prepare(folder, size), folder)) for size in case.sizes[:sizes]]
        print(name, *cells, sep="; ", file=sys.stderr)
        yield [f"`{name}`", _label(case.unit, case.sizes[:sizes]) if case.unit else "", *cells]


def main() -> None:
    """Print a table of the calls and one of the commands."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*calls.CASES, *commands.CASES], metavar="NAME")
    parser.add_argument("--sizes", type=int, choices=[1, 2, 3], default=3, help="how many, from the smallest")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure([calls.__file__], folder)
        for kind, cases, rows in (
            ("Call", calls.CASES, _call_rows),
            ("Command", commands.CASES, _command_rows),
        ):
            if names := [name for name in cases if name in (options.only or cases)]:
                table = list(rows(names, options.sizes, folder))
                print(tabulate(table, [kind, "Size", *SIZES[: options.sizes]], "github"), end="\n\n")


if __name__ == "__main__":
    main()
