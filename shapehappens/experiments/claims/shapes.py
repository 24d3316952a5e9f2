"""The paper's claims about which shapes there are, and where."""

from itertools import chain

import pandas as pd

from ..summary import summarise
from ..temporal import FEATURES
from .claim import Claims, Evidence, Finding, listed, span

CLAIMS = Claims()
UNORDERED = ["cluster", "none"]
QUANTITIES = [task for task, feature in FEATURES.items() if feature.expected != "cluster"]


@CLAIMS.add("Fig. 2", "03_smds", "SMDS recovers the calendar as a circle")
def recovers(e: Evidence) -> Finding:
    """Per model: the circle at TE scores 1 or more above shuffled labels."""
    rows = e.summary.query("task == 'date' and site == 'TE'")
    measured = f"Score {span(rows['expected'], 1)}, shuffled {span(rows['expected_shuffled'], 1)}"
    return Finding(measured, e.families, rows["expected"] >= rows["expected_shuffled"] + 1)


@CLAIMS.add("Table 1, Eq. 4", "04_is_it_real", "The best score picks out the shape")
def score_names_the_shape(e: Evidence) -> Finding:
    """Per planted shape, at σ = 1: the score names it in nine runs of ten."""
    runs = e.tables["calibration"]["planted"].query("noise == 1")
    paper, ours = (runs[column] == runs["truth"] for column in ("paper", "verdict"))
    measured = f"Right in {paper.mean():.0%} of runs, against {ours.mean():.0%} for `discover`"
    return Finding(measured, ["planted data"], paper.groupby(runs["truth"]).mean() >= 0.9)


@CLAIMS.add("Table 6", "04_is_it_real", "Shuffled labels score about 1 or less")
def shuffled(e: Evidence) -> Finding:
    """Per model and task: the published shape scores under 1.2 at LP on shuffled labels."""
    scores = e.summary.query("site == 'LP'")["expected_shuffled"]
    return Finding(f"Scores of {span(scores)}", e.families, scores < 1.2)


@CLAIMS.add("F1, Fig. 1", "05_shapes", "Model families agree on each feature's shape")
def families_agree(e: Evidence) -> Finding:
    """Per task with a quantity for its label: all families get one verdict at TE."""
    rows = e.summary[e.summary["task"].isin(QUANTITIES)].query("site == 'TE'")
    agree = rows.groupby("task")["verdict"].nunique() == 1
    measured = f"One verdict on {agree.sum()} of {len(agree)} tasks"
    return Finding(measured, e.families, agree if len(set(e.families)) > 1 else [])


@CLAIMS.add("Fig. 3, 10", "05_shapes", "Dates lie on a circle")
def dates(e: Evidence) -> Finding:
    """Per model, at TE and at LP: the verdict is `circular`."""
    rows = e.summary.query("task == 'date' and site in ['TE', 'LP']")
    at = rows.groupby("site")["verdict"].agg(listed)
    return Finding(f"At TE {at['TE']}; at LP {at['LP']}", e.families, rows["verdict"] == "circular")


@CLAIMS.add("Fig. 3, 10", "05_shapes", "Hours lie on a circle")
def hours(e: Evidence) -> Finding:
    """Per model, at TE, two cases: there is an order, and it is `circular`."""
    found = e.summary.query("task == 'time_of_day' and site == 'TE'")["verdict"]
    return Finding(
        f"At TE {listed(found)}", e.families, [*~found.isin(UNORDERED), *(found == "circular")]
    )


@CLAIMS.add("Fig. 3, 10", "05_shapes", "Historical events lie on a half circle")
def events(e: Evidence) -> Finding:
    """Per model: there is any order at TE."""
    found = e.summary.query("task == 'notable' and site == 'TE'")["verdict"]
    return Finding(f"At TE {listed(found)}", e.families, ~found.isin(UNORDERED))


@CLAIMS.add("Fig. 4", "05_shapes", "Long intervals are compressed logarithmically")
def logarithm(e: Evidence) -> Finding:
    """Per model and task: on unseen expressions at TE, the log line beats the line by 1."""
    rows = e.rows("temporal", "layers").query("site == 'TE' and task in ['periodic', 'duration']")
    mean = rows.query("layer > 0").pivot_table("held_out", ["model", "task"], "shape")
    measured = f"Score {span(mean['log_linear'], 1)}, against {span(mean['linear'], 1)}"
    return Finding(measured, e.families, mean["log_linear"] > mean["linear"] + 1)


@CLAIMS.add("Table 4", "05_shapes", "These shapes win at LP, with scores of 1.1 to 3.8")
def at_the_last_token(e: Evidence) -> Finding:
    """Per model and task with a quantity: the published shape wins, 0.3 above shuffled."""
    rows = e.summary[e.summary["task"].isin(QUANTITIES)].query("site == 'LP'")
    wins = (rows["expected"] >= rows["score"]) & (
        rows["expected"] > rows["expected_shuffled"] + 0.3
    )
    where = listed(rows["task"][wins]) or "no task"
    return Finding(f"Scores of {span(rows['expected'], 1)}; met on {where}", e.families, wins)


@CLAIMS.add("Fig. 11", "05_shapes", "The shapes persist across model sizes (there, 3B to 70B)")
def sizes(e: Evidence) -> Finding:
    """Per task: every size that we have gets one verdict at TE."""
    rows = summarise(e.tables["scale"]).query("site == 'TE'")
    agree = rows.groupby("task")["verdict"].nunique() == 1
    measured = f"One verdict on {agree.sum()} of {len(agree)} tasks"
    return Finding(measured, rows["model"], agree if rows["model"].nunique() > 1 else [])


@CLAIMS.add("Fig. 12, Table 7", "05_shapes", "Base models mostly share their tuned twins' shapes")
def tuning(e: Evidence) -> Finding:
    """Per pair and task: the same shape wins at LP."""
    winners = summarise(e.tables["temporal"]).query("site == 'LP'").set_index(["model", "task"])
    pairs = [[model.label for model in pair] for pair in e.profile.tuning]
    same = pd.concat(winners.loc[a, "winner"] == winners.loc[b, "winner"] for a, b in pairs)
    return Finding(f"The same winner in {same.sum()} of {len(same)}", chain(*pairs), same)


@CLAIMS.add("Tables 2, 3, Fig. 9", "05_shapes", "Llama models solve the tasks above chance")
def accuracy(e: Evidence) -> Finding:
    """Per Llama Instruct model and task: the interval lies above chance."""
    rows = e.tables["temporal"]["accuracy"]
    llamas = rows[rows["model"].str.fullmatch("Llama.*Instruct")]
    ours = e.rows("temporal", "accuracy")["share"]
    measured = f"Accuracy {span(ours)}, where chance is a third"
    return Finding(measured, e.families, llamas["low"] > llamas["chance"])


def _cue_scores(e: Evidence, cues: dict[str, str]) -> pd.DataFrame:
    rows = e.tables["cues"]["scores"]
    is_trained = rows["model"] != e.profile.control.label
    return rows[is_trained & (rows["hypothesis"] == rows["cue"].map(cues))]


@CLAIMS.add("Fig. 5", "07_cues", "A question about seasons or warmth gives clusters at LP")
def clusters(e: Evidence) -> Finding:
    """Per model and cue, as the paper words it: the clusters score 3 above shuffled labels."""
    rows = _cue_scores(e, {"who in spring?": "seasons", "who in a warm month?": "warm or cold"})
    whole, alone = rows.query("site == 'LP'"), rows.query("site == 'LP, cue alone'")
    measured = f"Score {span(whole['score'], 1)}, but {span(alone['score'], 1)} with no dates"
    return Finding(measured, whole["model"], whole["score"] > whole["shuffled"] + 3)


@CLAIMS.add("F2, Fig. 1", "07_cues", "The model reshapes its context to suit the question")
def reshaping(e: Evidence) -> Finding:
    """Per model and cue that does not name the class: its clusters score 0.5 above shuffled."""
    cues = {"which season?": "seasons", "what weather?": "warm or cold"}
    rows = _cue_scores(e, {**cues, "which part of the day?": "phases"}).query("site == 'LP'")
    gains = rows["score"] - rows["shuffled"]
    return Finding(f"Score {span(gains)} above shuffled", rows["model"], gains > 0.5)


@CLAIMS.add("Fig. 6", "07_cues", "Weaker copies of the shape pass from TE to LP and A")
def flow(e: Evidence) -> Finding:
    """Per model, later site, `date` and `periodic`: 0.5 above shuffled, and under TE's score."""
    rows = e.summary.query("task in ['date', 'periodic']")
    gains = rows.assign(gain=rows["expected"] - rows["expected_shuffled"])
    wide = gains.pivot(index=["task", "model"], columns="site", values="gain")
    copies = (wide[["LP", "A"]] > 0.5) & wide[["LP", "A"]].lt(wide["TE"], axis=0)
    parts = (f"{span(wide.loc[task, 'LP'], 1)} for {task}" for task in ("date", "periodic"))
    return Finding(f"Above shuffled at LP: {', '.join(parts)}", e.families, copies.stack())


@CLAIMS.add("Fig. 13", "05_shapes", "The time of day is readable at TE, and not at LP or A")
def clock(e: Evidence) -> Finding:
    """Per model: the circle scores above 3 at TE, and under 1.5 at both later sites."""
    wide = e.summary.query("task == 'time_of_day'").pivot_table("expected", "model", "site")
    later = wide[["LP", "A"]].max(axis=1)
    measured = f"Score {span(wide['TE'], 1)} at TE, and {span(later, 1)} later"
    return Finding(measured, e.families, (wide["TE"] > 3) & (later < 1.5))


@CLAIMS.add("Fig. 14", "09_cities", "One plane holds a duration and its start date")
def plane(e: Evidence) -> Finding:
    """Per model, at TE: both axes have a held-out R² above 0.5."""
    rows = e.rows("composition", "scores").query("site == 'TE'")
    measured = f"R² {span(rows['r2_length'])} for length, {span(rows['r2_start'])} for start"
    return Finding(measured, e.families, rows[["r2_length", "r2_start"]].min(axis=1) > 0.5)


@CLAIMS.add("Table 5", "09_cities", "Cities fit a sphere best")
def sphere(e: Evidence) -> Finding:
    """Per model, at RC, two cases: the sphere beats the flat map, and it beats the cylinder."""
    rows = e.rows("cities", "scores").query("site == 'RC' and test != 'unseen cities'")
    wide = rows.pivot_table("score", "model", "shape")
    measured = "; ".join(f"{name} {span(wide[name], 1)}" for name in ("sphere", "cylinder", "flat"))
    cases = [*(wide["sphere"] > wide["flat"]), *(wide["sphere"] > wide["cylinder"])]
    return Finding(measured.capitalize(), e.families, cases)


@CLAIMS.add("Fig. 16", "09_cities", "The projection recovers where the continents are")
def world(e: Evidence) -> Finding:
    """Per model, at CC: the median error on unseen cities is under 3/4 of a constant guess's."""
    rows = e.rows("cities", "errors").query("site == 'CC' and quantile == 0.5")
    measured = f"{span(rows['km'], 0)} km, against {span(rows['baseline_km'], 0)} km"
    return Finding(measured, e.families, rows["km"] < 0.75 * rows["baseline_km"])
