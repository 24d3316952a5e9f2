"""The paper's own experiment on `date`, in a model of its size, and with independent dates."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from shapehappens.causal.scoring import baseline
from shapehappens.inference.discover import discover
from shapehappens.models.recording import Recording
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint, identity, recorded, task_prompts
from ..catalogue import Model
from ..measures import DATE_SHAPES, geometry_table, stack
from . import prompt_formats
from .authors_shapes import authors_scores
from .table_four import TWIN, WORD_COUNTS, own_prompts, own_prompts_key, word_counts

VERSION = 1
AUTHORS, INDEPENDENT = "the authors'", "independent"


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per way of drawing the dates."""
    own, larger = profile.own_prompts, profile.larger
    key = {"version": VERSION, "formats": prompt_formats.VERSION, "format": larger.chosen}
    key |= {"model": identity(larger.model), "twin": identity(TWIN)}
    key |= {name: asdict(own)[name] for name in ("n", "at_once")}
    sources = {AUTHORS: own_prompts_key(own, "date"), INDEPENDENT: fingerprint(_independent(own.n))}
    for dates, prompts in sources.items():
        compute = partial(_analyse, dates, profile)
        yield Unit("deciding", {"dates": dates}, key | {"prompts": prompts}, compute)


def _independent(n: int) -> pd.DataFrame:
    return task_prompts("date", 4 * n)


def until_correct(
    model: Model, prompts: pd.DataFrame, n: int, at_once: int
) -> tuple[np.ndarray, Recording]:
    """Return the first n rows that a model answers correctly, and its recording of all it read.

    Each part is cached as soon as it is read, so a run that was stopped goes on from there.
    """
    parts: list[Recording] = []
    for start in range(0, len(prompts), at_once):
        parts.append(recorded(model, prompts[start : start + at_once].reset_index(drop=True)))
        answers = pd.concat([part.answers for part in parts], ignore_index=True)
        if len(rows := np.flatnonzero(answers["correct"])) >= n:
            states = {site: np.concatenate([part[site] for part in parts]) for site in ("TE", "LP")}
            return rows[:n], Recording(states, answers)
    raise ValueError(
        f"{model.label} answers {len(rows)} of {len(prompts)} prompts correctly, short of {n}."
    )


def _analyse(dates: str, profile: Profile) -> Tables:
    own, model = profile.own_prompts, profile.larger.model
    plain = own_prompts(own, "date") if dates == AUTHORS else _independent(own.n)
    put = prompt_formats.formatted(model, profile.larger.chosen, ["date"], plain)
    rows, read = until_correct(model, put, own.n, own.at_once)
    kept = put.iloc[rows].reset_index(drop=True)
    readers = {
        model.label: read["LP"][rows],
        TWIN.label: recorded(TWIN, kept)["LP"],
        WORD_COUNTS: word_counts(plain.iloc[rows]),
    }
    at_te = authors_scores("date", kept, read["TE"][rows])
    return {
        "accuracy": baseline(put[: len(read["LP"])], read),
        "expression": at_te,
        **stack({name: _at_lp(kept, X) for name, X in readers.items()}, "reader"),
    }


def _at_lp(prompts: pd.DataFrame, states: np.ndarray) -> Tables:
    """Whoever is "first" tends to be early, so the geometry is that within each cue."""
    cues = prompts["text"].str.extract(r"The (first|last) [^.]*$")[0]
    blocks = cues if cues.nunique() > 1 else np.arange(len(cues))
    found = discover(states, prompts["label"], DATE_SHAPES, prompts["group"], blocks=blocks)
    return {"scores": authors_scores("date", prompts, states), "geometry": geometry_table(found)}
