"""The paper's claims on a model of its size, on the tasks whose exam that model passes."""

import pandas as pd

from shapehappens.causal.damage import PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.experiments.catalogue import UNTRAINED
from shapehappens.experiments.claim import OURS, Claims, Evidence, Finding, NoEvidence, span
from shapehappens.experiments.solver.claims import KEPT_MORE

from ..temporal_shapes import FEATURES, QUANTITIES

CLAIMS = Claims[Finding]()
MARGIN = 0.3


def _of_solved(e: Evidence, name: str) -> pd.DataFrame:
    solved, rows = e.table("larger", "exam").query("above_chance")["task"], e.table("larger", name)
    if not rows["task"].isin(solved).any():
        raise NoEvidence("It is not clearly above chance on any task that this was run on")
    return rows[rows["task"].isin(solved)]


def _of_model(e: Evidence, name: str) -> pd.DataFrame:
    model, rows = UNTRAINED if e.of_twin else e.profile.larger.model, _of_solved(e, name)
    return rows[rows["model"] == model.label]


def _reported_shape(e: Evidence, site: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return, by task, the row of the shape that the paper reports and that of the winner."""
    rows = _of_model(e, "scores")
    rows = rows[(rows["site"] == site) & rows["task"].isin(QUANTITIES)]
    is_reported = rows["shape"] == rows["task"].map(lambda task: FEATURES[task].expected)
    winners = rows.sort_values("score").groupby("task").last()
    return rows[is_reported].set_index("task").sort_index(), winners


@CLAIMS.add(
    "F1, Table 4",
    "06_shapes#is-the-shape-there-at-the-last-token",
    "The feature's shape reaches the last token",
)
def larger_at_the_last_token(e: Evidence) -> Finding:
    """Per task that it can do, with a quantity for its label: the shape that the paper reports
    wins at LP, 0.3 above shuffled labels."""
    (own, winner), (at_te, _) = _reported_shape(e, "LP"), _reported_shape(e, "TE")
    parts = (
        f"on `{task}`, {row['shape']} scores {row['score']:.2f} against {row['shuffled']:.2f} "
        f"shuffled, and the winner is {winner['shape'][task]}"
        for task, row in own.iterrows()
    )
    can_find = (at_te["score"] > at_te["shuffled"] + MARGIN).all()
    return Finding(
        f"At LP {'; '.join(parts)}",
        own["model"],
        (winner["shape"] == own["shape"]) & (own["score"] > own["shuffled"] + MARGIN),
        "The same prompts show that shape at TE, 0.3 above shuffled labels" if can_find else "",
        f"A winning score of {span((own['shuffled'] + MARGIN).clip(winner['score']))}",
    )


@CLAIMS.add(
    OURS,
    "08_cues#does-the-question-change-what-is-kept",
    "Does a question about warmth strip the exact date?",
)
def larger_date_kept(e: Evidence) -> Finding:
    """At the best layer, LP keeps 0.2 more of the answer's date (R²) under a question about order
    than under one about warmth."""
    rows = _of_model(e, "kept")
    best = rows[rows["date"] == "the answer's"].groupby("cue")["r2"].max()
    return Finding(
        f"R² {best['order']:z.2f} under order and {best['warmth']:z.2f} under warmth",
        rows["model"],
        [best["order"] - best["warmth"] >= KEPT_MORE],
        "The date can be read under a question about order" if best["order"] > KEPT_MORE else "",
        f"A difference of {KEPT_MORE} in R²",
    )


def _against(e: Evidence, rival: str) -> Finding:
    first, again = _of_solved(e, "noise"), e.table("larger", "repeat")
    first = first[(first["size"] == first["size"].min()) & ~first["task"].isin(again["task"])]
    rows = pd.concat([again, first]).set_index(["kind", "task"])
    is_felt = rows["change_high"].lt(0).groupby("task").any().all()
    own, other = rows.loc[SMDS], rows.loc[rival]
    return Finding(
        f"Accuracy is {span(own['clean'])} without noise, {span(own['accuracy'])} with it, and "
        f"{span(other['accuracy'])} under the control. The log-probability changes by "
        f"{span(own['change'])}, against {span(other['change'])}",
        own["model"],
        (other["gap_high"] < 0) & (own["change_high"] < 0),
        "Noise of this length does harm the answer" if is_felt else "",
        f"A gap of {span(other['gap_high'] - other['gap'])} in log-probability",
    )


@CLAIMS.add(
    "F3, Fig. 7",
    "09_interventions#does-the-papers-result-reproduce",
    "Noise in the shape hurts more than in a random subspace",
)
def larger_noise(e: Evidence) -> Finding:
    """Per task that it can do, with α = 0.1, at a size of 4.5 spreads: noise in the shape's own
    one or two dimensions lowers the answer's log-probability, and more than the published control,
    by paired 95% intervals. On `date` it is the repeat that counts."""
    return _against(e, PUBLISHED)


@CLAIMS.add(
    OURS,
    "09_interventions#does-it-survive-a-control-of-equal-length",
    "Does it beat random noise of equal length?",
)
def larger_fair_random(e: Evidence) -> Finding:
    """The same, against equally long noise in a random subspace."""
    return _against(e, RANDOM)


@CLAIMS.add(
    OURS,
    "09_interventions#does-it-survive-a-control-of-equal-length",
    "Does it beat noise among the top directions?",
)
def larger_fair_top(e: Evidence) -> Finding:
    """The same, against an equally long one within the top 20 principal components."""
    return _against(e, TOP)
