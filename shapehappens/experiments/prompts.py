"""Where a study's prompts come from: our generators, or the authors' files."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

import pandas as pd

from ..data.tasks import make_task
from .corpora.files import Corpus


@dataclass(frozen=True)
class OurPrompts:
    """Those of `make_task`."""

    label = "ours"

    def __call__(self, task: str, n: int, seed: int = 0) -> pd.DataFrame:
        """Return `n` prompts of a task."""
        return make_task(task, n, seed)


def with_examples(prompts: pd.DataFrame, examples: pd.DataFrame) -> pd.DataFrame:
    """Put an instruction and some solved examples before each prompt, and move its spans."""
    solved = [f"{row.text} {row.answer}." for row in examples.itertuples()]
    opening = "\n\n".join(["Finish the last sentence. Reply with one word.", *solved, ""])
    spans = prompts.filter(regex="_(start|end)$") + len(opening)
    return prompts.assign(text=opening + prompts["text"], **spans)


def _when(rows: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(rows["correct_date"])


def _hours(rows: pd.DataFrame) -> pd.Series:
    return rows["correct_time"].str[:2].astype(int)


class _File(NamedTuple):
    """A file of the authors'. Each named group of `sites` is sought in the answer's statement."""

    name: str
    sites: str
    label: str | Callable[[pd.DataFrame], object]


# Some of the events lack their full stop, and one is told of Superman, whatever the row's name.
_STATEMENT = r"((?:{name}\b|\w+ was born).+?)(?:\. | (?=\w+ was born on|The oldest))"
_DATE = r"(?P<TE>\d+\w\w of \w+)"
_TIME = r"(?P<TE>(?P<HR>\d+):\d\d)"
_LENGTH = r"(?P<TE>\d+ (day|week|month|year)s?)"
_PERIOD = r"(?P<TE>daily|monthly|every .+|(twice|\w+ times) a \w+)$"
_FILES = {
    "date": _File("date_3way", _DATE, lambda rows: _when(rows).day_of_year),
    "date_season": _File("date_3way_season", _DATE, "correct_season_label"),
    "date_temperature": _File("date_3way_temperature", _DATE, "correct_temperature_label"),
    "duration": _File("duration_3way", _LENGTH, "correct_duration_length"),
    "notable": _File("notable_3way", "born on (?P<TE>.+)", lambda rows: _when(rows).year),
    "periodic": _File("periodic_3way", _PERIOD, "correct_period_length"),
    "time_of_day": _File("time_of_day_3way", _TIME, _hours),
    "time_of_day_phase": _File("time_of_day_3way_phase", _TIME, "correct_phase_label"),
    "cities": _File("cities_3way", "lives in (?P<CC>.+)", "correct_city"),
}


def _people(row: pd.Series) -> list[str]:
    return list(row[["name_1", "name_2", "name_3"]])


def _spans(row: pd.Series, person: str, sites: str) -> dict[str, int]:
    """Look in one person's statement alone, since "1 day" is also the end of "21 days"."""
    statements = (_STATEMENT.format(name=re.escape(name)) for name in _people(row))
    text = re.match("".join(statements) + "(The|It is now) ", row["context"])
    start, end = text.span(_people(row).index(person) + 1) if text else (0, 0)
    found = re.compile(sites).search(row["context"], start, end)
    if not found:
        raise ValueError(f"Cannot find {person}'s expression in {row['context']!r}.")
    starts = {f"{site}_start": found.start(site) for site in found.groupdict()}
    return starts | {f"{site}_end": found.end(site) for site in found.groupdict()}


def _with_cities(prompts: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of our own ``cities``. The person in the question is not a choice."""
    asked = [(row, row["reference_name"]) for _, row in rows.iterrows()]
    spans = [_spans(row, person, "lives in (?P<RC>.+)") for row, person in asked]
    choices = [[name for name in _people(row) if name != person] for row, person in asked]
    prompts = prompts.drop(columns="label").assign(choices=choices).join(pd.DataFrame(spans))
    columns = {"group": "city", "continent": "continent", "latitude": "lat", "longitude": "lon"}
    for ours, theirs in columns.items():
        prompts[ours] = rows[f"correct_{theirs}"]
        prompts[f"reference_{ours}"] = rows[f"reference_{theirs}"]
    return prompts


@dataclass(frozen=True)
class AuthorsPrompts:
    """The paper's own (Tiblias et al., 2025; Apache 2.0). For a toy `corpus`, ours stand in."""

    corpus: Corpus
    label = "authors"

    def __call__(self, task: str, n: int, seed: int = 0) -> pd.DataFrame:
        """Return a sample of at most `n` prompts, with the sites of our own task of that name."""
        if self.corpus.is_toy:
            return make_task(task, n, seed)
        file = _FILES[task]
        rows = pd.read_csv(BytesIO(self.corpus(f"shape_happens/{file.name}.csv")))
        rows = rows.sample(frac=1, random_state=seed)[:n].reset_index(drop=True)
        spans = [_spans(row, row["correct_answer"], file.sites) for _, row in rows.iterrows()]
        prompts = pd.DataFrame(
            {
                "text": rows["context"],
                "answer": rows["correct_answer"],
                "choices": [_people(row) for _, row in rows.iterrows()],
                "label": file.label(rows) if callable(file.label) else rows[file.label],
                "cue": rows["context"].str.extract(".* (The .+)", expand=False),
            }
        ).join(pd.DataFrame(spans))
        if "correct_date" in rows:
            prompts["day"] = _when(rows).day_of_year
        return _with_cities(prompts, rows) if task == "cities" else prompts
