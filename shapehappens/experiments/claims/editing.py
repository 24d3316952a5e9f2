"""The paper's claims that the model uses its manifolds."""

import pandas as pd

from ..effects import PAIR, against, correlations, effects, quality_and_accuracy
from ..interventions import FULL, PUBLISHED, RANDOM, SMDS, TOP
from .claim import Claims, Evidence, Finding, span

CLAIMS = Claims()
CHAPTER = "08_interventions"


def _carrying(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the site that carries the label: for a time the hour, and not the minutes."""
    has_hour = rows["task"].isin(rows.query("site == 'HR'")["task"])
    return rows[~has_hour | (rows["site"] == "HR")]


def _longest(e: Evidence, kind: str) -> pd.DataFrame:
    rows = effects(e.tables["interventions"]).query("layer == 1 and m == 2")
    return rows[(rows["kind"] == kind) & (rows["size"] == rows["size"].max())].set_index(
        PAIR, drop=False
    )


@CLAIMS.add("Fig. 1, 7", CHAPTER, "Noise in a 2-D SMDS subspace hurts, and random noise does not")
def noise(e: Evidence) -> Finding:
    """Per model and task, at our largest σ: SMDS noise lowers accuracy by its whole interval, and
    the published control changes it by under 0.05."""
    own, control = (_carrying(_longest(e, kind)) for kind in (SMDS, PUBLISHED))
    ratio = span(own["length"] / control["length"], 0)
    measured = f"Accuracy falls by {span(-own['change'])}, but the control is {ratio} times shorter"
    return Finding(measured, own["model"], (own["high"] < 0) & (control["change"].abs() < 0.05))


def _fair(e: Evidence, rival: str) -> Finding:
    sizes = e.profile.edits.sizes
    rows = _carrying(against(e.tables["interventions"], rival))
    rows = rows[rows["size"] == sizes[len(sizes) // 2]]
    measured = f"Accuracy ends {-rows['change'].mean():.2f} lower on average than under the control"
    return Finding(measured, rows["model"], rows["outcome"] == "more harm")


@CLAIMS.add("F3", CHAPTER, "The SMDS subspace matters more than a random one")
def fair_random(e: Evidence) -> Finding:
    """Per model, task and layer: SMDS noise does more harm than equally long noise in a random
    plane, by a paired 95% interval."""
    return _fair(e, RANDOM)


@CLAIMS.add("F3, our control", CHAPTER, "… and more than other directions in which the data varies")
def fair_top(e: Evidence) -> Finding:
    """The same, against a random plane within the top 20 principal components."""
    return _fair(e, TOP)


@CLAIMS.add("Fig. 8", CHAPTER, "Noise at TE damages the shape at LP")
def downstream(e: Evidence) -> Finding:
    """Per model and task, at our largest σ: the score at LP falls by 0.5 or more."""
    rows = _carrying(_longest(e, SMDS))
    clean = e.tables["interventions"]["clean"].set_index(PAIR).loc[rows.index, "lp_score"]
    measured = f"Score {span(clean, 1)} before, and {span(rows['lp_score'], 1)} after"
    return Finding(measured, rows["model"], rows["lp_score"] <= clean - 0.5)


@CLAIMS.add("Fig. 15", CHAPTER, "Times resist noise, because TE holds only the minutes")
def minutes(e: Evidence) -> Finding:
    """Per model: full-space noise harms the hour's token more than the minutes', with intervals
    that do not overlap."""
    rows = _longest(e, FULL).reset_index(drop=True)
    both = rows.query("site == 'HR'").merge(rows.query("site == 'TE'"), on=["model", "task"])
    if both.empty:
        return Finding("No task on times was solved", [], [])
    measured = f"A fall of {span(-both['change_x'])} at the hour, {span(-both['change_y'])} at TE"
    return Finding(measured, both["model"], both["high_x"] < both["low_y"])


@CLAIMS.add("Section 5.3", CHAPTER, "Above chance, score and accuracy correlate (ρ = 0.51)")
def correlation(e: Evidence) -> Finding:
    """Spearman's pooled interval lies above 0. It takes 15 pairs above chance to test this."""
    pairs = quality_and_accuracy(e.tables["temporal"], e.tables["interventions"])
    row = correlations(pairs).query("pairs == 'above chance' and how == 'pooled'").iloc[0]
    measured = f"ρ = {row['value']:.2f} ({row['low']:.2f} to {row['high']:.2f})"
    measured = f"{measured if pd.notna(row['value']) else 'No estimate'} over {row['n']} pairs"
    models = pairs.query("above_chance")["model"]
    return Finding(measured, models, [row["low"] > 0] if row["n"] >= 15 else [])
