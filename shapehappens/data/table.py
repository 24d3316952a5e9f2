"""Read the user's table of prompts and labels, as a spreadsheet or a program saved it."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.parquet

from .sheets import DELIMITERS, MOST_CHARACTERS, Rows, Unsplittable, split_text, workbook_sheets
from .text import read_text

MOST_ROWS = 100_000
MOST_BYTES = 200_000_000
_HEADER_WITHIN = 50
_ERROR_VALUES = ["#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!"]
_SUMMARY = re.compile(r"(?i)((grand |sub-?)?totals?|sum|average):?")
_MARKDOWN = re.compile(r"[-:]*--[-:]*|```")  # the rule under a header, or a closing fence


def name_rows(rows: Iterable[int]) -> str:
    """List row numbers for a message, as in "rows 2, 5 and 3 more"."""
    numbers = [str(row) for row in rows]
    more = f" and {len(numbers) - 20} more" if len(numbers) > 20 else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(numbers[:20])}{more}"


def read_table(path: Path, columns: Sequence[str], encoding: str | None = None) -> pd.DataFrame:
    """Return the named columns, indexed by the row numbers that the user's own tool shows.

    JSON Lines and Parquet keep their types; all else is text. ``attrs`` holds the ``delimiter``
    or ``sheet``, if there is one.
    """
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path.name} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    wanted, suffix = list(dict.fromkeys(columns)), path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        table = _parquet(path, wanted)
    elif suffix in (".xlsx", ".xlsm"):
        table = _under_header(path, workbook_sheets(path), "sheet", wanted)
    else:
        text = read_text(path, encoding)
        if suffix in (".jsonl", ".ndjson", ".json"):
            table = _json_lines(path, text, wanted)
        else:
            readings = ((delimiter, split_text(text, delimiter)) for delimiter in DELIMITERS)
            table = _under_header(path, readings, "delimiter", wanted)
    if table.empty:
        raise ValueError("The table has a header but no rows.")
    for name in wanted:
        _check_cells(table[name])
    return table


def _parquet(path: Path, wanted: list[str]) -> pd.DataFrame:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            _check_length(file.metadata.num_rows)
            names = _columns(path, file.schema_arrow.names, wanted)
        table = pd.read_parquet(path, columns=list(dict.fromkeys(names)))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"{path.name} is not a Parquet file, or is damaged: {error}") from error
    table = table.reset_index(drop=not set(table.index.names) & set(names))
    return table[names].set_axis(wanted, axis=1).set_axis(range(1, len(table) + 1))


def _json_lines(path: Path, text: str, wanted: list[str]) -> pd.DataFrame:
    lines = {
        row: line for row, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()
    }
    _check_length(len(lines))
    records = []
    for row, line in lines.items():  # one by one, because pandas does not name a bad line
        problem = f"Line {row} of {path.name} is not one JSON object, as JSON Lines needs"
        try:
            records.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{problem}: {getattr(error, 'msg', error)}.") from error
        if not isinstance(records[-1], dict):
            raise ValueError(f"{problem}.")
    table = pd.json_normalize(records)
    names = _columns(path, list(table), wanted)
    return table[names].set_axis(wanted, axis=1).set_axis(list(lines))


def _columns(path: Path, header: list[str], wanted: list[str]) -> list[str]:
    if not _holds(header, wanted):
        raise _no_header(path, header, wanted)
    return [header[_place(header, name)] for name in wanted]


def _under_header(
    path: Path, readings: Iterable[tuple[str, Rows]], differ_in: str, wanted: list[str]
) -> pd.DataFrame:
    """Find the first row that holds all the names: it tells the delimiter, or the sheet."""
    closest: list[str] = []
    for choice, rows in readings:
        header = None
        try:
            for number, cells in rows:
                if _holds(cells, wanted):
                    header = cells
                    break
                closest = max(closest, [cell for cell in cells if cell], key=len)
                if number >= _HEADER_WITHIN:
                    break
        except Unsplittable:
            continue  # a wrong delimiter makes nonsense of the quotes
        if header:
            table = _body(rows, header, wanted, ragged=differ_in == "sheet")
            table.attrs[differ_in] = choice
            return table
    raise _no_header(path, closest, wanted)


def _holds(header: list[str], wanted: list[str]) -> bool:
    return {name.strip().casefold() for name in wanted} <= {c.strip().casefold() for c in header}


def _no_header(path: Path, closest: list[str], wanted: list[str]) -> ValueError:
    seen = ", ".join(cell[:40] for cell in closest[:30])
    return ValueError(
        f"{path.name} has no header row with the columns {', '.join(map(repr, wanted))}. "
        + (f"Its columns seem to be: {seen}." if seen else "It holds no table.")
    )


def _place(header: list[str], name: str) -> int:
    name, header = name.strip(), [cell.strip() for cell in header]
    places = [at for at, cell in enumerate(header) if cell == name]
    places = places or [at for at, cell in enumerate(header) if cell.casefold() == name.casefold()]
    if len(places) > 1:
        raise ValueError(f"{len(places)} columns are called {name!r}. Rename all but one.")
    return places[0]


def _body(rows: Rows, header: list[str], wanted: list[str], ragged: bool) -> pd.DataFrame:
    places = [_place(header, name) for name in wanted]
    kept, openings = {}, []
    for number, cells in rows:
        if not any(cells) or cells == header:
            continue
        if _MARKDOWN.fullmatch("".join(cells)):
            raise ValueError(f"Row {number} is Markdown, not data. Delete it, or save as CSV.")
        if any(cells[len(header) :]) and not ragged:
            raise ValueError(
                f"Row {number} has more cells than the header. Put quotation marks around "
                "text that contains the delimiter."
            )
        kept[number] = [cells[place] if place < len(cells) else "" for place in places]
        openings.append(next(filter(None, cells)))
        _check_length(len(kept))
    if openings and _SUMMARY.fullmatch(openings[-1]) and openings.count(openings[-1]) == 1:
        raise ValueError(
            f"The last row, row {max(kept)}, begins with {openings[-1]!r} and seems to sum up the "
            "others. Delete it, or move it up if it is data."
        )
    return pd.DataFrame(list(kept.values()), list(kept), wanted, dtype=object)


def _check_length(count: int) -> None:
    if count > MOST_ROWS:
        raise ValueError(f"The table has more than {MOST_ROWS:,} rows, which is the limit.")


def _check_cells(column: pd.Series) -> None:
    cells = column.astype(object)
    texts = cells.map(str)
    faults = {
        "is empty": cells.isna() | (texts.str.strip() == ""),
        "holds a list, not one value,": ~cells.map(pd.api.types.is_scalar),
        "holds a spreadsheet's error value, such as #N/A,": texts.isin(_ERROR_VALUES),
        f"has a cell over the limit of {MOST_CHARACTERS:,} characters": (
            texts.str.len() > MOST_CHARACTERS
        ),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise ValueError(f"Column {column.name!r} {fault} in {name_rows(column.index[rows])}.")
