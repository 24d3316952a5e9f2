"""Where a study's prompts come from: our generators, or the authors' files."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import pandas as pd

from ..data.tasks import make_task
from .corpora.files import Corpus


@dataclass(frozen=True)
class OurPrompts:
    """Those of `make_task`. With a `window`, a prompt's dates lie within that many days."""

    window: int | None = None

    @property
    def label(self) -> str:
        """The name used in tables and figures."""
        return f"within {self.window} days" if self.window else "ours"

    def __call__(self, task: str, n: int, seed: int = 0) -> pd.DataFrame:
        """Return `n` prompts of a task."""
        options: dict[str, Any] = {"windowed": self.window} if self.window else {}
        return make_task(task, n, seed, **options)


def _when(rows: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(rows["correct_date"])


# Each task's file, and how its label follows from the file's columns.
_FILES: dict[str, tuple[str, Callable[[pd.DataFrame], object]]] = {
    "date": ("date_3way", lambda rows: _when(rows).day_of_year),
    "date_season": ("date_3way_season", lambda rows: rows["correct_season_label"]),
    "date_temperature": ("date_3way_temperature", lambda rows: rows["correct_temperature_label"]),
    "duration": ("duration_3way", lambda rows: rows["correct_duration_length"]),
    "notable": ("notable_3way", lambda rows: _when(rows).year),
    "periodic": ("periodic_3way", lambda rows: rows["correct_period_length"]),
    "time_of_day": ("time_of_day_3way", lambda rows: rows["correct_time"].str[:2].astype(int)),
    "time_of_day_phase": ("time_of_day_3way_phase", lambda rows: rows["correct_phase_label"]),
}


@dataclass(frozen=True)
class AuthorsPrompts:
    """The paper's own (Tiblias et al., 2025; Apache 2.0). For a toy `corpus`, ours stand in."""

    corpus: Corpus
    label = "authors"

    def __call__(self, task: str, n: int, seed: int = 0) -> pd.DataFrame:
        """Return a sample of at most `n` prompts. ``date`` also has its ``group`` and TE."""
        if self.corpus.is_toy:
            return make_task(task, n, seed)
        file, label_of = _FILES[task]
        rows = pd.read_csv(BytesIO(self.corpus(f"shape_happens/{file}.csv")))
        rows = rows.sample(frac=1, random_state=seed)[:n].reset_index(drop=True)
        prompts = pd.DataFrame(
            {
                "text": rows["context"],
                "answer": rows["correct_answer"],
                "choices": rows[["name_1", "name_2", "name_3"]].to_numpy().tolist(),
                "label": label_of(rows),
            }
        )
        if task != "date":
            return prompts
        # "1st of May" is also the end of "21st of May", so the words round it are sought too.
        dates = zip(rows["context"], rows["correct_date_str"], strict=True)
        starts = pd.Series([text.index(f" {date}.") + 1 for text, date in dates])
        ends = starts + rows["correct_date_str"].str.len()
        return prompts.assign(group=_when(rows).month_name(), TE_start=starts, TE_end=ends)
