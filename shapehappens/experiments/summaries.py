"""What both a chapter and the scoreboard derive from stored tables."""

import pandas as pd

from ..causal.scoring import Estimate
from ..store import Tables
from .published import REPORTED

TIE = 0.01  # in score: two classes fit every shape alike
CASE = ["model", "task", "site"]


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


def losses(noise: Tables, kind: str, size: float, rival: str | None = None) -> pd.DataFrame:
    """Return the accuracy that noise in a plane costs, or its cost beyond that of a rival.

    A draw has its own subspace and its own prompts, so the 95% interval is over draws.
    """
    rows = noise["draws"][(noise["draws"]["m"] == 2) & (noise["draws"]["size"] == size)]
    changes = rows.pivot(index=[*CASE, "draw"], columns="kind", values="correct_change")
    lost = (changes[rival] if rival else 0) - changes[kind]
    estimates = lost.groupby(CASE).agg(lambda draws: Estimate.of(draws.to_numpy()))
    return pd.DataFrame(list(estimates), estimates.index, ["loss", "low", "high"])


def telling_cases(noise: Tables) -> pd.MultiIndex:
    """Return where a model beats chance, at the token of the label: for a time, the hour's."""
    clean = noise["clean"]
    has_hour = clean["task"].isin(clean.query("site == 'HR'")["task"])
    is_telling = clean["above_chance"] & (~has_hour | (clean["site"] == "HR"))
    return clean[is_telling].set_index(CASE).index
