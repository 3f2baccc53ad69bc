"""Tables of results as plain text, Markdown, LaTeX and CSV. Names stay text in each."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

import numpy as np
from numpy.typing import ArrayLike
from tabulate import tabulate

from genmc.io.atomic import atomic_file
from genmc.io.tables import write_csv

MISSING = "-"


@dataclass(frozen=True)
class Numbers:
    """A cell that is rounded for reading, but keeps each value whole and in a column of its own in CSV.

    Attributes:
        parts: Values by the word that follows the column's name in CSV.
        spec: Format of each, such as ".2f".
        joint: Printed between them.
    """

    parts: Mapping[str, float]
    spec: str
    joint: str = " / "

    def __str__(self) -> str:
        shown = [MISSING if np.isnan(value) else format(value, self.spec) for value in self.parts.values()]
        # A missing value keeps its place, or those after it would be read as others.
        while shown and shown[-1] == MISSING:
            shown.pop()
        return self.joint.join(shown) or MISSING


Cell = str | int | Numbers
Row = Mapping[str, Cell]


def number(value: float, spec: str) -> Numbers:
    """Return a cell of one value. NaN is printed as a dash."""
    return Numbers({"": float(value)}, spec)


def span(low: float, high: float, spec: str) -> Numbers:
    """Return a cell of a range or an interval."""
    return Numbers({"low": float(low), "high": float(high)}, spec, " to ")


def mean_and_sd(values: ArrayLike, spec: str) -> Numbers:
    """Return a cell of the mean ± the sample standard deviation, leaving out NaN."""
    array = np.asarray(values, dtype=float)
    array = array[~np.isnan(array)]
    mean, sd = array.mean() if array.size else np.nan, array.std(ddof=1) if array.size > 1 else np.nan
    return Numbers({"mean": float(mean), "SD": float(sd)}, spec, " ± ")


@dataclass(frozen=True)
class Table:
    """Rows of cells by column name, under a title and over a note. A cell left out is printed as a dash."""

    title: str
    rows: Sequence[Row]
    note: str = ""

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [self.title, self._grid("simple", str), fill(self.note, 110)]))

    def markdown(self) -> str:
        """Return the table as GitHub's Markdown."""
        parts = [f"**{_markdown(self.title)}**", self._grid("github", _markdown), _markdown(self.note)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        """Return a LaTeX tabular, which needs the booktabs package."""
        # tabulate escapes the rest. A bracket that starts a row would be read as an option of the line break.
        grid = self._grid("latex_booktabs", str).replace("[", "{[}").replace("|", r"\textbar{}")
        return "".join(f"% {_one_line(text)}\n" for text in (self.title, self.note) if text) + grid + "\n"

    def records(self) -> list[dict[str, str | float | None]]:
        """Return the rows with the same keys, and one unrounded value or None under each."""
        records = [dict(_values(row)) for row in self.rows]
        header = _columns(records)
        return [{column: record.get(column) for column in header} for record in records]

    def save(self, folder: Path, name: str) -> None:
        """Write `name`.md, `name`.tex and `name`.csv."""
        for suffix, text in ((".md", self.markdown()), (".tex", self.latex())):
            with atomic_file(folder / f"{name}{suffix}") as partial:
                partial.write_text(text, encoding="utf-8")
        write_csv(folder / f"{name}.csv", self.records())

    def _grid(self, style: str, escape: Callable[[str], str]) -> str:
        header = _columns(self.rows)
        cells = [[escape(_one_line(row.get(column, MISSING))) for column in header] for row in self.rows]
        return tabulate(cells, [escape(_one_line(column)) for column in header], style, disable_numparse=True)


def _values(row: Row) -> Iterator[tuple[str, str | float | None]]:
    for column, cell in row.items():
        if isinstance(cell, Numbers):
            for word, value in cell.parts.items():
                yield f"{column} {word}".strip(), None if np.isnan(value) else value
        else:
            yield column, cell


def _columns(rows: Sequence[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def _one_line(cell: object) -> str:
    return " ".join(str(cell).split())


def _markdown(text: str) -> str:
    # An underscore inside a word, as in genmc_fast, is already plain.
    return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", text)
