"""Read the tables of a recording of format 1, which are in pandas' JSON."""

import json
from typing import Any

import pandas as pd


def table_from_json(text: str) -> pd.DataFrame:
    """Read a table with its index, or a bare one. `pd.read_json` refuses some that pandas wrote."""
    parts = json.loads(text)
    if "schema" not in parts:
        rows, levels = table_from_json(parts["rows"]), table_from_json(parts["index"])
        return rows.set_axis(levels.set_index(list(levels)).index.set_names(parts["names"]))
    return pd.DataFrame(
        {
            field["name"]: _column([row[field["name"]] for row in parts["data"]], field)
            for field in parts["schema"]["fields"]
        }
    )


def _column(cells: list[Any], field: dict[str, Any]) -> pd.Series:
    if "constraints" in field:
        return pd.Series(pd.Categorical(cells, field["constraints"]["enum"], field["ordered"]))
    if "freq" in field:
        return pd.Series(
            pd.PeriodIndex(cells, freq=pd.tseries.frequencies.to_offset(field["freq"]))
        )
    if field["type"] == "datetime":
        # Every time was written to the nanosecond, in which pandas cannot count back to 1066.
        short = [cell and cell.removesuffix("Z").removesuffix("000") for cell in cells]
        unit = (
            "us" if all(len(cell.rpartition(".")[2]) <= 6 for cell in filter(None, short)) else "ns"
        )
        times = pd.Series(short, dtype=object).astype(f"datetime64[{unit}]")
        return times.dt.tz_localize("UTC").dt.tz_convert(field["tz"]) if "tz" in field else times
    is_plain = field["type"] in ("integer", "number", "boolean")
    return pd.Series(cells, dtype=field.get("extDtype") if is_plain else None)
