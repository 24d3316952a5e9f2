"""Split a workbook or delimited text into rows of cells, numbered as a spreadsheet shows them."""

import csv
import datetime as dt
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

DELIMITERS = ",;\t|"
MOST_CHARACTERS = 20_000

Rows = Iterator[tuple[int, list[str]]]

_QUOTED = re.compile(r' *"(?:[^"]|"")*" *')
# Formats under which Excel shows a date as a name alone.
_NAMES = {"ddd": "%a", "dddd": "%A", "mmm": "%b", "mmmm": "%B"}


class Unsplittable(ValueError):
    """The text is not a table under the delimiter that was tried."""


def workbook_sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    """Yield the name and the rows of each sheet, the visible ones first."""

    # openpyxl has no error of its own: it passes on whatever the zip or XML reader raised.
    def damaged(error: Exception) -> ValueError:
        return ValueError(f"{path.name} is not an Excel workbook, or is damaged: {error}.")

    def rows_of(name: str) -> Rows:
        try:
            book[name].reset_dimensions()  # some programs record a wrong size
            for row, cells in enumerate(book[name].rows, 1):
                yield row, clean(map(_shown, cells))
        except Exception as error:
            raise damaged(error) from error

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(
                io.BytesIO(path.read_bytes()), read_only=True, data_only=True
            )
    except Exception as error:
        raise damaged(error) from error
    for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
        yield sheet.title, rows_of(sheet.title)


def _shown(cell: Any) -> str:
    """Return what a cell means to one who sees it in Excel. A length of time is in hours."""
    if isinstance(cell.value, dt.timedelta):
        return f"{cell.value / dt.timedelta(hours=1):.10g}"
    if isinstance(cell.value, dt.date):
        without_locale = re.sub(r"\[.*?\]|;@", "", cell.number_format).lower()
        return format(cell.value, _NAMES.get(without_locale, ""))
    return "" if cell.value is None else unescape(str(cell.value)).replace("\r\n", "\n")


def split_text(text: str, delimiter: str) -> Rows:
    """Yield the rows of text under one delimiter."""
    text = re.sub(r"\Asep=.\r?\n", "", text)  # a spreadsheet obeys this line, and hides it
    is_literal = delimiter == "\t" and _quotes_are_text(text)
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    row = 0
    try:
        for row, cells in enumerate(reader, 1):
            yield row, clean(cells)
    except csv.Error as error:
        raise Unsplittable(
            f"Row {row + 1} cannot be read ({error}). Look for a stray quotation mark, or a cell "
            f"over the limit of {MOST_CHARACTERS:,} characters."
        ) from error


def _quotes_are_text(text: str) -> bool:
    """Tell a TSV that quotes nothing, as scripts write it, from one that quotes as CSV does.

    In the first, a line with a quotation mark is a whole row, and some mark wraps no cell.
    """
    lines = [line.split("\t") for line in io.StringIO(text, newline=None).read().split("\n")]
    width = next((len(cells) for cells in lines if len(cells) > 1), 0)
    marked = [(len(cells), cell) for cells in lines for cell in cells if '"' in cell]
    return all(count == width for count, _ in marked) and not all(
        _QUOTED.fullmatch(cell) for _, cell in marked
    )


def clean(cells: Iterable[str]) -> list[str]:
    """Drop the differences between cells that nobody can see."""
    return [unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip() for cell in cells]
