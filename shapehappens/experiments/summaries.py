"""What both a chapter and the scoreboard derive from stored tables."""

import numpy as np
import pandas as pd

from ..causal.scoring import Estimate
from ..store import Tables
from .published import REPORTED

TIE = 0.01  # in score: two classes fit every shape alike
CASE = ["model", "task", "site"]
READERS = ("the model", "the angle", "the nearest month")


def span(values: pd.Series, digits: int = 2) -> str:
    """Write the range of some numbers."""
    if values.isna().all():
        return "unknown size"
    ends = dict.fromkeys(f"{x:z,.{digits}f}" for x in (values.min(), values.max()))
    return " to ".join(ends).replace("-", "\N{MINUS SIGN}")


def reported_shape(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of `temporal`'s scores that are for the shape which the paper reports.

    They gain the ``winner``, how far they are ``behind`` it, and whether the shape ``wins``.
    """
    cases = scores.groupby([*CASE, "prompts", "seed"])["score"]
    behind = cases.transform("max") - scores["score"]
    winner = scores["shape"][cases.transform("idxmax")].to_numpy()
    rows = scores.assign(winner=winner, behind=behind, wins=behind <= TIE)
    return rows[rows["shape"] == rows["task"].map(REPORTED)]


def held_out_scores(layers: pd.DataFrame) -> pd.Series:
    """Return the score on held-out values at TE, averaged over the layers after the embeddings."""
    rows = layers.query("site == 'TE' and layer > 0")
    return rows.groupby(["shape", "model", "task"])["held_out"].mean()


def with_interval(values: pd.Series, by: list[str]) -> pd.DataFrame:
    """Return each group's ``mean``, with its 95% interval from ``low`` to ``high``."""
    estimates = values.groupby(by, sort=False).agg(lambda each: Estimate.of(each.to_numpy()))
    return pd.DataFrame(list(estimates), estimates.index, list(Estimate._fields))


def bends(questions: Tables) -> pd.DataFrame:
    """Return the ``mean`` bend with its interval over wordings, and the other measures' means."""
    case = ["model", "question", "reading"]
    rows = questions["bends"].set_index(case).drop(columns="wording")
    return with_interval(rows.pop("bend"), case).join(rows.groupby(case).mean())


def right_answers(noise: Tables) -> pd.DataFrame:
    """Return 1 or 0 for each prompt, in a column for each kind of noise, its m and its σ."""
    runs = noise["runs"].astype({"correct": float})
    return runs.pivot(index=[*CASE, "row"], columns=["kind", "m", "sigma"], values="correct")


def telling_prompts(noise: Tables) -> pd.DataFrame:
    """Keep `right_answers` where a model beats chance. Of a time, keep the hour's edits alone."""
    clean, right = noise["clean"], right_answers(noise)
    has_hour = clean["task"].isin(clean.query("site == 'HR'")["task"])
    telling = clean[clean["above_chance"] & (~has_hour | (clean["site"] == "HR"))]
    return right[right.index.droplevel("row").isin(telling.set_index(CASE).index)]


def followed(steering: Tables) -> pd.DataFrame:
    """Return 1 where a turn brought the intended month, in a column for each reader.

    Only the prompts count that the model gets right with no edit.
    """
    runs = steering["runs"].query("was_right == 1")
    runs = runs.set_index(["model", "ahead", "edit", "turn", "row"])
    return runs[list(READERS)].eq(runs["intended"], axis=0).astype(float)


def change_by_order(pretraining: Tables, baseline: str, measure: str = "isoscore") -> pd.DataFrame:
    """Return how far each order ends from a baseline at the last layer, in per cent.

    Runs are paired by seed, and the interval is taken on the logarithms of their ratios.
    """
    last = pretraining["checkpoints"].query("layer == layer.max() and step == step.max()")
    ends = np.log(last.set_index(["order", "seed"])[measure])
    ratios = ends.drop(baseline, level="order").sub(ends[baseline], level="seed")
    return 100 * np.expm1(with_interval(ratios, ["order"]))
