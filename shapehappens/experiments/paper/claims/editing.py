"""The paper's claims that the model uses its manifolds."""

import numpy as np
import pandas as pd

from shapehappens.causal.damage import FULL, PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.experiments.claim import OURS, Claims, Evidence, Finding, span

from ..noise_effects import PAIR, against, correlations, effects, quality_and_accuracy
from ..subspace_noise import PAPERS

CLAIMS = Claims[Finding]()


def _carrying(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the site that carries the label: for a time the hour, and not the minutes."""
    has_hour = rows["task"].isin(rows.query("site == 'HR'")["task"])
    return rows[~has_hour | (rows["site"] == "HR")]


def _longest(e: Evidence, kind: str) -> pd.DataFrame:
    rows = effects(e.of("interventions")).query("layer == 1 and m == 2")
    rows = rows[rows["kind"] == kind]
    return rows[rows["size"] == rows["size"].max()].set_index(PAIR, drop=False)


@CLAIMS.add(
    "Fig. 1, 7",
    "09_interventions#does-the-papers-result-reproduce",
    "Noise in a 2-D SMDS subspace hurts, and random noise does not",
)
def noise(e: Evidence) -> Finding:
    """Per model and task, with the paper's α = 0.1 in the first layer: SMDS noise lowers accuracy
    by its whole interval, and the published control changes it by under 0.05."""
    papers, ours, control = (_carrying(_longest(e, kind)) for kind in (PAPERS, SMDS, PUBLISHED))
    stretch = [each["length"] / each["sigma"] for each in (papers, ours, control)]
    measured = (
        f"Accuracy falls by {span(-papers['change'])}, at one length of noise. At equal σ the "
        f"control is {span(stretch[0] / stretch[2], 0)} times shorter; with our penalty, "
        f"{span(stretch[1] / stretch[2], 0)} times"
    )
    cases = (papers["high"] < 0) & (control["change"].abs() < 0.05)
    return Finding(measured, papers["model"], cases)


def beside(e: Evidence, kind: str, rival: str) -> pd.DataFrame:
    """Compare two kinds of noise at the middle length, where the label is read."""
    sizes = e.profile.edits.sizes
    rows = _carrying(against(e.of("interventions"), rival, kind=kind))
    return rows[rows["size"] == sizes[len(sizes) // 2]]


def _fair(e: Evidence, kind: str, rival: str) -> Finding:
    rows = beside(e, kind, rival)
    measured = f"Accuracy ends {span(-rows['change'])} lower than under the control"
    detectable = f"A gap of {span(rows['high'] - rows['change'])} in accuracy"
    return Finding(measured, rows["model"], rows["outcome"] == "more harm", "", detectable)


@CLAIMS.add(
    "F3",
    "09_interventions#does-it-survive-a-control-of-equal-length",
    "The same noise matters more in the SMDS subspace than in a random one",
)
def fair_random_as_published(e: Evidence) -> Finding:
    """Per model, task and layer, with the paper's α = 0.1: SMDS noise does more harm than equally
    long noise in a random plane, by a paired 95% interval."""
    return _fair(e, PAPERS, RANDOM)


@CLAIMS.add(
    OURS,
    "19_more_edits#later-layers-and-another-penalty",
    "With a penalty scaled to the layer, does SMDS noise hurt more than random noise?",
)
def fair_random(e: Evidence) -> Finding:
    """Per model, task and layer: it does, at equal length, by a paired 95% interval. We chose
    `alpha="auto"` after seeing the first model and task."""
    return _fair(e, SMDS, RANDOM)


@CLAIMS.add(
    OURS,
    "19_more_edits#later-layers-and-another-penalty",
    "Does it hurt more than noise in other directions in which the data varies?",
)
def fair_top(e: Evidence) -> Finding:
    """With our penalty, against a random plane within the top 20 principal components."""
    return _fair(e, SMDS, TOP)


@CLAIMS.add(
    "Fig. 8",
    "19_more_edits#the-damage-reaches-the-last-token",
    "Noise at TE damages the shape at LP",
)
def downstream(e: Evidence) -> Finding:
    """Per model and task, with our penalty and largest σ: the score at LP falls by 0.5 or more."""
    rows = _carrying(_longest(e, SMDS))
    clean = e.table("interventions", "clean").set_index(PAIR).loc[rows.index, "lp_score"]
    measured = f"Score {span(clean, 1)} before, and {span(rows['lp_score'], 1)} at the largest σ"
    return Finding(measured, rows["model"], rows["lp_score"] <= clean - 0.5)


@CLAIMS.add(
    "Fig. 15",
    "19_more_edits#noise-of-every-length",
    "Times resist noise, because TE holds only the minutes",
)
def minutes(e: Evidence) -> Finding:
    """Per model: full-space noise harms the hour's token more than the minutes', with intervals
    that do not overlap."""
    rows = _longest(e, FULL).reset_index(drop=True)
    both = rows.query("site == 'HR'").merge(rows.query("site == 'TE'"), on=["model", "task"])
    if both.empty:
        return Finding("No task on times was solved", [], [])
    measured = f"A fall of {span(-both['change_x'])} at the hour, {span(-both['change_y'])} at TE"
    return Finding(measured, both["model"], both["high_x"] < both["low_y"])


def _pooled(e: Evidence, which: str) -> tuple[pd.DataFrame, pd.Series]:
    """Return every pair of a score and an accuracy, and the correlation over some of them."""
    pairs = quality_and_accuracy(e.of("temporal"), e.of("interventions"))
    return pairs, correlations(pairs).query("pairs == @which and how == 'pooled'").iloc[0]


def _rho(row: pd.Series) -> str:
    value = f"ρ = {row['value']:.2f} ({row['low']:.2f} to {row['high']:.2f})"
    return f"{value if pd.notna(row['value']) else 'No estimate'} over {row['n']} pairs"


@CLAIMS.add(
    "Section 5.3",
    "19_more_edits#do-better-shapes-go-with-better-answers",
    "Score and accuracy correlate (ρ = 0.513 in its Llama models)",
)
def correlation(e: Evidence) -> Finding:
    """Spearman's pooled interval lies above 0. It takes 15 pairs above chance to test this."""
    pairs, row = _pooled(e, "above chance")
    measured, models = _rho(row), pairs.query("above_chance")["model"]
    least = f"ρ = {np.tanh(1.96 / np.sqrt(row['n'] - 3)):.2f}" if row["n"] > 3 else ""
    return Finding(measured, models, [row["low"] > 0] if row["n"] >= 15 else [], "", least)


@CLAIMS.add(
    "D.1",
    "19_more_edits#do-better-shapes-go-with-better-answers",
    "Over the three main models they do not (ρ = −0.034)",
)
def no_correlation(e: Evidence) -> Finding:
    """No rule: most of our accuracies differ from chance by noise alone."""
    pairs, row = _pooled(e, "all")
    return Finding(_rho(row), pairs["model"], [])
