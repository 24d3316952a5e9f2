"""The paper's own prompts (Tiblias et al., 2025; Apache 2.0), in the columns of `make_task`."""

from collections.abc import Callable
from io import BytesIO

import pandas as pd

from .files import Source, checksums, published


def _when(rows: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(rows["correct_date"])


# Each task's file, and how its label follows from the file's columns.
_TASKS: dict[str, tuple[str, Callable[[pd.DataFrame], object]]] = {
    "date": ("date_3way", lambda rows: _when(rows).day_of_year),
    "date_season": ("date_3way_season", lambda rows: rows["correct_season_label"]),
    "date_temperature": ("date_3way_temperature", lambda rows: rows["correct_temperature_label"]),
    "duration": ("duration_3way", lambda rows: rows["correct_duration_length"]),
    "notable": ("notable_3way", lambda rows: _when(rows).year),
    "periodic": ("periodic_3way", lambda rows: rows["correct_period_length"]),
    "time_of_day": ("time_of_day_3way", lambda rows: rows["correct_time"].str[:2].astype(int)),
    "time_of_day_phase": ("time_of_day_3way_phase", lambda rows: rows["correct_phase_label"]),
    "cities": ("cities_3way", lambda rows: rows["correct_city"]),
}


def _file(task: str) -> str:
    return f"shape_happens/{_TASKS[task][0]}.csv"


def checksum(task: str) -> dict[str, str]:
    """Return a task's file and its sha256. It needs no download."""
    return checksums(_file(task))


def authors_prompts(task: str, source: Source = published) -> pd.DataFrame:
    """Return all of a task's prompts. The files are sorted by label, so the rows are shuffled.

    ``date`` also has its ``group`` and the site TE, and ``cities`` the answer's coordinates.
    """
    rows = pd.read_csv(BytesIO(source(_file(task)))).sample(frac=1, random_state=0)
    rows = rows.reset_index(drop=True)
    prompts = pd.DataFrame(
        {
            "text": rows["context"],
            "answer": rows["correct_answer"],
            "choices": rows[["name_1", "name_2", "name_3"]].to_numpy().tolist(),
            "label": _TASKS[task][1](rows),
        }
    )
    if task == "cities":
        return prompts.assign(latitude=rows["correct_lat"], longitude=rows["correct_lon"])
    if task != "date":
        return prompts
    # "1st of May" is also the end of "21st of May", so the words round it are sought too.
    dates = zip(rows["context"], rows["correct_date_str"], strict=True)
    starts = pd.Series([text.index(f" {date}.") + 1 for text, date in dates])
    ends = starts + rows["correct_date_str"].str.len()
    return prompts.assign(group=_when(rows).month_name(), TE_start=starts, TE_end=ends)
