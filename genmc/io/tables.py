"""CSV files as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genmc.io.atomic import atomic_file

MAX_TABLE_BYTES = 50_000_000
_SEPARATORS = ",;\t| "
_MAX_TITLE_ROWS = 100
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Table:
    """The rows under a header, with empty rows and `#` comments left out.

    Attributes:
        columns: The cells under each heading, by its `plain_name`. Missing cells are "".
        lines: The line of the file on which each row ends.
    """

    path: Path
    columns: Mapping[str, Sequence[str]]
    lines: Sequence[int]
    separator: str

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        """Return the place of a row, to start a message with."""
        return f"{self.path}, line {self.lines[row]}"

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Return a column in which every cell must be a finite number."""
        return np.array([self.number(column, row) for row in range(len(self))])

    def number(self, column: str, row: int) -> float:
        """Return one cell as a finite number, with a decimal point or a decimal comma."""
        cell = self.columns[column][row].replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
            raise ValueError(
                f"{self.where(row)}: {column} is {cell!r}. Write a plain number, such as 1234.5, with no "
                "unit or thousands separator."
            )
        if MAYBE_THOUSANDS.fullmatch(cell) and cell[-4] != self._decimal_mark:
            raise ValueError(
                f"{self.where(row)}: {column} is {cell!r}, which could be {value:g} or {1000 * value:g}. "
                "Save the numbers without thousands separators, or with another number of decimals."
            )
        return value

    @cached_property
    def _decimal_mark(self) -> str:
        """The mark that the unambiguous numbers use, or else the one that goes with the separator."""
        cells = (cell for column in self.columns.values() for cell in column)
        clear = "".join(c for c in cells if _NUMBER.fullmatch(c) and not MAYBE_THOUSANDS.fullmatch(c))
        marks = {".", ","}.intersection(clear)
        return marks.pop() if len(marks) == 1 else "," if self.separator == ";" else "."


def plain_name(heading: str) -> str:
    """Return a heading in lower case with underscores, so that "Depth (mm)" is "depth_mm"."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def read_table(path: str | Path, required: Sequence[str], aliases: Mapping[str, str] | None = None) -> Table:
    """Read the table under the first row that has all the `required` headings.

    Args:
        path: Text with any usual separator, and perhaps a title above the header.
        required: Plain names of the columns that must be there, in any order.
        aliases: For a column's name, a regular expression of other plain names that mean it.
    """
    from charset_normalizer import from_path

    path = Path(path)
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_TABLE_BYTES / 1e6:g} MB for a table.")
    text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()

    def name_of(heading: str) -> str:
        name = plain_name(heading)
        return next((key for key, pattern in (aliases or {}).items() if re.fullmatch(pattern, name)), name)

    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(str(text), newline=None), delimiter=separator, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        try:
            for _, cells in islice(rows, _MAX_TITLE_ROWS):
                header = [name_of(cell) for cell in cells]
                if set(required) <= set(header) and len(header) >= 2:
                    return _collect(path, header, (row for row in rows if row[1] != cells), separator)
        except csv.Error as error:
            raise ValueError(f"{path} could not be read ({error}). Save it as CSV.") from error
    raise ValueError(
        f"{path} has no header with the columns {', '.join(required)}. Save it as CSV, with those headings "
        "above values in those units."
    )


def _collect(path: Path, header: list[str], rows: Iterable[tuple[int, list[str]]], separator: str) -> Table:
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise ValueError(f"{path} has more than one column for {', '.join(repeated)}. Keep one.")
    width = max(position for position, name in enumerate(header) if name) + 1
    lines, kept = [], []
    for line, cells in rows:
        if any(cells[width:]):
            raise ValueError(
                f"{path}, line {line}: there are more cells than the {width} headings. Give each column a "
                f"heading, and put quotes around a cell that contains {separator!r}."
            )
        if any(cells) and not (cells[0].startswith("#") and not any(cells[1:])):
            lines.append(line)
            kept.append(cells + [""] * width)
    if not kept:
        raise ValueError(f"{path} has a header, but no rows under it. Add the values.")
    columns = {name: [cells[position] for cells in kept] for position, name in enumerate(header) if name}
    return Table(path, columns, lines, separator)


def write_csv(path: str | Path, rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> None:
    """Write `rows` under `columns`, by default the keys that they have, for a spreadsheet to open.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. None and NaN are empty.
    """
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    with atomic_file(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.7g}"
    if isinstance(value, str | Path) and str(value).lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
