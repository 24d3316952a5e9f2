"""A table as bytes that give it back exactly: Arrow, with JSON for columns of Python objects.

Arrow would turn a list into an array, give every dict the keys of all the others, and refuse a
column of numbers and words. So such cells are JSON, each with the name of its type.
"""

import datetime
import json
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa

# By the name of a type: a cell as simpler cells, and the way back.
_CELLS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (list, tuple),
    "set": (list, set),
    "frozenset": (list, frozenset),
    "range": (lambda x: [x.start, x.stop, x.step], lambda x: range(*x)),
    "dict": (lambda x: [list(pair) for pair in x.items()], dict),
    "bytes": (bytes.hex, bytes.fromhex),
    "complex": (str, complex),
    "Decimal": (str, Decimal),
    "Fraction": (str, Fraction),
    "date": (str, datetime.date.fromisoformat),
    "time": (
        lambda x: [str(x.replace(tzinfo=None)), x.tzinfo, x.fold],
        lambda x: datetime.time.fromisoformat(x[0]).replace(tzinfo=x[1], fold=x[2]),
    ),
    "datetime": (lambda x: [x.date(), x.timetz()], lambda x: datetime.datetime.combine(*x)),
    "timezone": (lambda x: x.utcoffset(None), datetime.timezone),
    "ZoneInfo": (str, ZoneInfo),
    "BaseTzInfo": (str, ZoneInfo),  # pytz's, which pandas 2 uses
    "timedelta": (lambda x: [x.days, x.seconds, x.microseconds], lambda x: datetime.timedelta(*x)),
    "Timestamp": (
        lambda x: [x.asm8, x.tz],
        lambda x: pd.Timestamp(x[0], tz="UTC").tz_convert(x[1]),
    ),
    "Timedelta": (lambda x: x.asm8, pd.Timedelta),
    "Period": (lambda x: [x.ordinal, x.freqstr], lambda x: pd.Period(ordinal=x[0], freq=x[1])),
    "Interval": (lambda x: [x.left, x.right, x.closed], lambda x: pd.Interval(*x)),
    "NAType": (str, lambda _: pd.NA),
    "NaTType": (str, lambda _: pd.NaT),
    "ndarray": (lambda x: [x.tolist(), x.dtype.str], lambda x: np.array(*x)),
    "generic": (np.asarray, lambda x: x[()]),
}


def table_to_bytes(table: pd.DataFrame) -> bytes:
    """Write a table as an Arrow stream: its columns in order, and then the levels of its index."""
    index, stored, kinds = table.index, {}, []
    levels = (pd.Series(index.get_level_values(level)) for level in range(index.nlevels))
    for at, column in enumerate([*(column for _, column in table.items()), *levels]):
        try:
            stored[str(at)], kind = _for_arrow(column.reset_index(drop=True))
            kinds.append(_tagged(kind))
        except TypeError as error:
            raise ValueError(
                f"Cannot save the column {column.name!r}: {error}. Convert it, as with astype(str)."
            ) from error
    layout = {
        "columns": _labels(table.columns),
        "levels": list(index.names),
        "frequency": index.freqstr
        if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)
        else None,
    }
    arrow = pa.Table.from_pandas(pd.DataFrame(stored), preserve_index=False)
    ours = {"layout": json.dumps(_tagged(layout)), "kinds": json.dumps(kinds)}
    arrow, sink = (
        arrow.replace_schema_metadata(arrow.schema.metadata | ours),
        pa.BufferOutputStream(),
    )
    with pa.ipc.new_stream(sink, arrow.schema) as stream:
        stream.write_table(arrow)
    data = bytes(sink.getvalue())
    table_from_bytes(data)  # if it cannot be read, fail while the caller still has the table
    return data


def table_from_bytes(data: bytes) -> pd.DataFrame:
    """Read what `table_to_bytes` wrote."""
    arrow = pa.ipc.open_stream(data).read_all()
    layout, kinds = (_untagged(arrow.schema.metadata[part]) for part in (b"layout", b"kinds"))
    # pandas cannot read its own name for a column of Arrow's lists.
    frame = arrow.to_pandas(
        types_mapper=lambda x: pd.ArrowDtype(x) if pa.types.is_nested(x) else None
    )
    stored = zip(frame.items(), kinds, strict=True)
    table = pd.DataFrame({at: _from_arrow(column, kind) for (at, column), kind in stored})
    table = table.set_index(list(table)[-len(layout["levels"]) :])
    if layout["frequency"]:
        table.index.freq = layout["frequency"]
    return table.rename_axis(layout["levels"]).set_axis(_index(*layout["columns"]), axis=1)


def _for_arrow(column: pd.Series) -> tuple[pd.Series, Any]:
    """Return a column that Arrow keeps as it is, and what `_from_arrow` needs beside it."""
    if isinstance(column.dtype, pd.CategoricalDtype):  # Arrow loses the bins of `pd.cut`
        return column.cat.codes, [_labels(column.cat.categories), column.cat.ordered]
    if column.dtype == object or column.dtype.kind == "c":
        return pd.Series([json.dumps(_tagged(cell)) for cell in column]), str(column.dtype)
    return column, None


def _from_arrow(column: pd.Series, kind: Any) -> pd.Series:
    if isinstance(kind, list):
        return pd.Series(pd.Categorical.from_codes(column, _index(*kind[0]), ordered=kind[1]))
    return column if kind is None else pd.Series(list(map(_untagged, column)), dtype=kind)


def _labels(index: pd.Index) -> list[Any]:
    return [list(index), str(index.dtype), list(index.names)]


def _index(labels: list[Any], dtype: str, names: list[Any]) -> pd.Index:
    return pd.Index(labels, dtype, tupleize_cols=len(names) > 1).set_names(names)


def _tagged(cell: Any) -> Any:
    """Return a cell as JSON values, in which an object is ``{name of a type: simpler cell}``."""
    if cell is None or type(cell) in (str, int, float, bool):
        return cell
    if isinstance(cell, list):
        return list(map(_tagged, cell))
    for kind in type(cell).__mro__:
        if kind.__name__ in _CELLS:
            return {kind.__name__: _tagged(_CELLS[kind.__name__][0](cell))}
    raise TypeError(f"a {type(cell).__name__} would not come back as it is")


def _untagged(text: str | bytes) -> Any:
    def restore(tagged: dict[str, Any]) -> Any:
        ((name, simpler),) = tagged.items()
        return _CELLS[name][1](simpler)

    return json.loads(text, object_hook=restore)
