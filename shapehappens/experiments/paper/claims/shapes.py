"""The paper's claims about which shapes there are, and where."""

from collections.abc import Callable
from itertools import chain

import pandas as pd

from shapehappens.data.tasks.dates import WINDOW_DAYS
from shapehappens.experiments.claim import OURS, Claims, Evidence, Finding, NoEvidence, listed, span
from shapehappens.manifolds.ridge import PAPER_ALPHA

from ..date_windows import PRETRAINED, UNTRAINED
from ..temporal_shapes import FEATURES, QUANTITIES
from ..temporal_summary import summarise

CLAIMS = Claims[Finding]()
UNORDERED = ["cluster", "none"]


@CLAIMS.add(
    "Fig. 2", "04_is_it_real#does-the-shape-need-training", "SMDS recovers the calendar as a circle"
)
def recovers(e: Evidence) -> Finding:
    """Per model, at TE: on months that the fit never saw, the circle scores 0.3 or more above
    shuffled labels, on average over the layers."""
    rows = e.rows("temporal", "layers").query("task == 'date' and site == 'TE'")
    mean = rows.query("shape == 'circular'").groupby("model")[["held_out", "chance"]].mean()
    measured = (
        f"Score {span(mean['held_out'], 1)} on unseen months, {span(mean['chance'], 1)} by chance"
    )
    return Finding(measured, e.families, mean["held_out"] >= mean["chance"] + 0.3)


@CLAIMS.add(
    "Table 1, Eq. 4", "04_is_it_real#how-often-is-it-right", "Comparing scores identifies the shape"
)
def score_names_the_shape(e: Evidence) -> Finding:
    """Per planted shape and level of noise: the score names it in nine runs of ten."""
    runs = e.table("calibration", "planted")
    paper, ours = (runs[column] == runs["truth"] for column in ("paper", "nearest"))
    theirs, own = (
        ", ".join(right.groupby(runs["noise"]).mean().map("{:.0%}".format))
        for right in (paper, ours)
    )
    levels = ", ".join(f"{noise:g}" for noise in sorted(set(runs["noise"])))
    measured = (
        f"At σ = {levels} it is right in {theirs} of runs, and `discover`'s nearest shape in {own}"
    )
    cases = paper.groupby([runs["truth"], runs["noise"]]).mean() >= 0.9
    return Finding(measured, ["planted data"], cases)


@CLAIMS.add(
    "Table 6, D.5",
    "04_is_it_real#what-does-the-papers-control-show",
    "Shuffled labels score about 1 or less, so the manifolds are no artefacts",
)
def shuffled(e: Evidence) -> Finding:
    """Per model and task: the published shape scores under 1.2 at LP on shuffled labels."""
    scores = e.summary.query("site == 'LP'")["expected_shuffled"]
    return Finding(f"Scores of {span(scores)}", e.families, scores < 1.2)


@CLAIMS.add(
    "F1, Fig. 1",
    "06_shapes#do-models-agree-where-a-value-is-read",
    "Model families agree on each feature's shape",
)
def families_agree(e: Evidence) -> Finding:
    """Per task with a quantity for its label: all families get one verdict at TE."""
    rows = e.summary[e.summary["task"].isin(QUANTITIES)].query("site == 'TE'")
    agree = rows.groupby("task")["verdict"].nunique() == 1
    everyone = summarise(e.of("temporal")).query("site == 'TE'").set_index(["model", "task"])
    twin, lead = (everyone.loc[m, "verdict"] for m in (e.profile.control.label, e.families[0]))
    measured = (
        f"One verdict on {agree.sum()} of {len(agree)} tasks. The untrained network shares it on "
        f"{(agree & (twin == lead)).sum()}"
    )
    return Finding(measured, e.families, agree if len(set(e.families)) > 1 else [])


@CLAIMS.add(
    "Fig. 2",
    "06_shapes#do-models-agree-where-a-value-is-read",
    "Dates lie on a circle, at the date's own token",
)
def dates(e: Evidence) -> Finding:
    """Per model, at TE: the verdict is `circular`."""
    found = e.summary.query("task == 'date' and site == 'TE'")["verdict"]
    return Finding(f"The verdict is {listed(found)}", e.families, found == "circular")


def _faintest(e: Evidence, task: str, is_found: Callable[[pd.Series], pd.Series]) -> str:
    """Say how much of the variance a planted shape needs, if every model then shows it."""
    rows = e.rows("sensitivity", "verdicts")
    rows = rows[rows["task"] == task].sort_values("share", ascending=False)
    from_here_on = is_found(rows["verdict"]).groupby(rows["model"]).cummin()
    least = rows[from_here_on].groupby("model")["share"].min().reindex(e.families)
    if least.isna().any():
        return ""
    return f"An added shape that holds {span(100 * least, 1)}% of the middle layer's variance"


@CLAIMS.add("Fig. 13", "06_shapes#is-the-clock-round", "Hours lie on a circle, at TE")
def hours(e: Evidence) -> Finding:
    """Per model, at TE: the verdict is `circular`."""
    found = e.summary.query("task == 'time_of_day' and site == 'TE'")["verdict"]
    faintest = _faintest(e, "time_of_day", lambda verdicts: verdicts == "circular")
    control = "A circle that is added to these states is found" if faintest else ""
    measured = f"The verdict is {listed(found)}"
    return Finding(measured, e.families, found == "circular", control, faintest)


@CLAIMS.add(
    "Fig. 3, 10",
    "06_shapes#do-models-agree-where-a-value-is-read",
    "Historical events lie on a half circle",
)
def events(e: Evidence) -> Finding:
    """Per model: there is any order at TE. Nothing shows that our models know these years."""
    found = e.summary.query("task == 'notable' and site == 'TE'")["verdict"]
    faintest = _faintest(e, "notable", lambda verdicts: ~verdicts.isin(UNORDERED))
    measured = f"The verdict is {listed(found)}"
    return Finding(measured, e.families, ~found.isin(UNORDERED), detectable=faintest)


@CLAIMS.add(
    "Fig. 4",
    "06_shapes#long-intervals-are-compressed",
    "Long intervals are compressed logarithmically",
)
def logarithm(e: Evidence) -> Finding:
    """Per model and task: on unseen expressions at TE, the log line beats the line by 1."""
    rows = e.rows("temporal", "layers").query("site == 'TE' and task in ['periodic', 'duration']")
    mean = rows.query("layer > 0").pivot_table("held_out", ["model", "task"], "shape")
    measured = f"Score {span(mean['log_linear'], 1)}, against {span(mean['linear'], 1)}"
    return Finding(measured, e.families, mean["log_linear"] > mean["linear"] + 1)


@CLAIMS.add(
    "Table 4",
    "06_shapes#is-the-shape-there-at-the-last-token",
    "Circles, half circles and log lines win at LP, with scores of 1.1 to 3.9",
)
def at_the_last_token(e: Evidence) -> Finding:
    """Per model and task with a quantity, among the authors' shapes: the published one wins, 0.3
    above shuffled labels."""
    rows = e.rows("replica", "scores").query("task != 'cities'")
    rows = rows.assign(best=rows.groupby(["model", "task"])["score"].transform("max"))
    rows = rows[rows["shape"] == rows["task"].map(lambda task: FEATURES[task].expected)]
    wins = (rows["score"] >= rows["best"]) & (rows["score"] > rows["shuffled"] + 0.3)
    where = " and ".join(dict.fromkeys(rows["task"][wins])) or "no task"
    return Finding(
        f"Scores of {span(rows['score'], 1)}; met on {where}",
        e.families,
        wins,
        e.planted("circular", "paper"),
        "A lead of 0.3 over shuffled labels",
    )


@CLAIMS.add(
    "Table 4",
    "07_table_four#why-is-a-count-enough",
    "On `date`, the circle wins at LP with 2.40 to 2.98",
)
def windowed_circle(e: Evidence) -> Finding:
    """Per network, with a prompt's dates within 30 days, as the authors' are: the circle wins, and
    scores 2 or more."""
    rows, reader = e.table("windows", "scores"), UNTRAINED if e.of_twin else PRETRAINED
    rows = rows[(rows["reader"] == reader) & (rows["alpha"] == str(PAPER_ALPHA))]
    if rows.empty:
        raise NoEvidence(f"No {reader} network read these prompts")
    wide = rows.pivot(index=["days", "model", "seed"], columns="shape", values="score")
    close, apart = wide.loc[WINDOW_DAYS], wide.loc[rows["days"].max()]
    measured = (
        f"With close dates the circle scores {span(close['circular'])}, and the best shape "
        f"{span(close.max(axis=1))}. With independent dates the circle scores "
        f"{span(apart['circular'])}"
    )
    cases = (close.idxmax(axis=1) == "circular") & (close["circular"] >= 2)
    return Finding(measured, rows["model"], cases, detectable="A circle that wins with 2 or more")


@CLAIMS.add(
    "Fig. 11", "17_more_shapes#size-and-instruction-tuning", "The shapes persist across model sizes"
)
def sizes(e: Evidence) -> Finding:
    """Per task: every size that we have gets one verdict at TE. The paper's are 3B to 70B."""
    rows = summarise(e.of("scale")).query("site == 'TE'")
    agree = rows.groupby("task")["verdict"].nunique() == 1
    measured = f"One verdict on {agree.sum()} of {len(agree)} tasks"
    return Finding(measured, rows["model"], agree if rows["model"].nunique() > 1 else [])


@CLAIMS.add(
    "Fig. 12, Table 7",
    "17_more_shapes#size-and-instruction-tuning",
    "Base models mostly share their tuned twins' shapes",
)
def tuning(e: Evidence) -> Finding:
    """Per pair and task: the same shape wins at LP."""
    winners = summarise(e.of("temporal")).query("site == 'LP'").set_index(["model", "task"])
    pairs = [[model.label for model in pair] for pair in e.profile.tuning]
    same = pd.concat(winners.loc[a, "winner"] == winners.loc[b, "winner"] for a, b in pairs)
    return Finding(f"The same winner in {same.sum()} of {len(same)}", chain(*pairs), same)


@CLAIMS.add(
    "Tables 2, 3, Fig. 9",
    "05_solver#small-models-only-guess",
    "Llama models solve the tasks above chance",
)
def accuracy(e: Evidence) -> Finding:
    """Per Llama Instruct model and task: the interval lies above chance. We ran no Llama."""
    rows = e.table("temporal", "accuracy")
    llamas = rows[rows["model"].str.fullmatch("Llama.*Instruct")]
    ours = e.rows("temporal", "accuracy")["share"]
    measured = f"Accuracy {span(ours)}, where chance is a third"
    return Finding(measured, e.families, [] if e.of_twin else llamas["low"] > llamas["chance"])


def cue_scores(e: Evidence, cues: dict[str, str]) -> pd.DataFrame:
    """Return the scores under some cues, each for the hypothesis given with it."""
    rows = e.table("cues", "scores")
    is_trained = rows["model"] != e.profile.control.label
    return rows[(is_trained != e.of_twin) & (rows["hypothesis"] == rows["cue"].map(cues))]


@CLAIMS.add(
    "Fig. 5",
    "08_cues#the-papers-picture-and-the-cue-alone",
    "A question about seasons or warmth gives clusters at LP",
)
def clusters(e: Evidence) -> Finding:
    """Per model and cue, as the paper words it: the clusters score 3 above shuffled labels."""
    rows = cue_scores(e, {"who in spring?": "seasons", "who in a warm month?": "warm or cold"})
    whole, alone = rows.query("site == 'LP'"), rows.query("site == 'LP, cue alone'")
    measured = f"Score {span(whole['score'], 1)}, but {span(alone['score'], 1)} with no dates"
    return Finding(measured, whole["model"], whole["score"] > whole["shuffled"] + 3)


@CLAIMS.add(
    "F2, Fig. 1",
    "08_cues#does-the-question-change-what-is-kept",
    "The model reshapes its context to suit the question",
)
def reshaping(e: Evidence) -> Finding:
    """Per model and cue that does not name the class: its clusters score 0.5 above shuffled.
    These models cannot do the paper's tasks, so they may have nothing to reshape."""
    cues = {"which season?": "seasons", "what weather?": "warm or cold"}
    rows = cue_scores(e, {**cues, "which part of the day?": "phases"}).query("site == 'LP'")
    gains = rows["score"] - rows["shuffled"]
    measured = f"Score {span(gains)} above shuffled"
    return Finding(measured, rows["model"], gains > 0.5, detectable="A lead of 0.5 in score")


@CLAIMS.add(
    "Fig. 6",
    "17_more_shapes#from-the-expression-to-the-answer",
    "Weaker copies of the shape pass from TE to LP and A",
)
def flow(e: Evidence) -> Finding:
    """Per model, later site, `date` and `periodic`: 0.5 above shuffled, and under TE's score."""
    rows = e.summary.query("task in ['date', 'periodic']")
    gains = rows.assign(gain=rows["expected"] - rows["expected_shuffled"])
    wide = gains.pivot(index=["task", "model"], columns="site", values="gain")
    copies = (wide[["LP", "A"]] > 0.5) & wide[["LP", "A"]].lt(wide["TE"], axis=0)
    parts = (f"{span(wide.loc[task, 'LP'], 1)} for {task}" for task in ("date", "periodic"))
    measured = f"Above shuffled at LP: {', '.join(parts)}"
    return Finding(measured, e.families, copies.stack(), detectable="A lead of 0.5 in score")


@CLAIMS.add(
    "Fig. 13",
    "06_shapes#is-the-clock-round",
    "The time of day is readable at TE, and not at LP or A",
)
def clock(e: Evidence) -> Finding:
    """Per model: the circle scores above 3 at TE, and under 1.5 at both later sites."""
    wide = e.summary.query("task == 'time_of_day'").pivot_table("expected", "model", "site")
    later = wide[["LP", "A"]].max(axis=1)
    measured = "Score " + ", ".join(f"{span(wide[at], 1)} at {at}" for at in ("TE", "LP", "A"))
    return Finding(measured, e.families, (wide["TE"] > 3) & (later < 1.5))


@CLAIMS.add(
    "Fig. 14",
    "17_more_shapes#two-features-on-one-plane",
    "One plane holds a duration and its start date",
)
def plane(e: Evidence) -> Finding:
    """Per model, at TE: both axes have a held-out R² above 0.5."""
    rows = e.rows("composition", "scores").query("site == 'TE'")
    measured = f"R² {span(rows['r2_length'])} for length, {span(rows['r2_start'])} for start"
    return Finding(measured, e.families, rows[["r2_length", "r2_start"]].min(axis=1) > 0.5)


def _globes(e: Evidence, rows: pd.DataFrame) -> Finding:
    wide = rows.pivot_table("score", "model", "shape")
    globe = rows.query("shape == 'sphere'").set_index("model").loc[wide.index]
    measured = "; ".join(f"{name} {span(wide[name])}" for name in ("sphere", "cylinder", "flat"))
    return Finding(
        measured.capitalize(),
        e.families,
        (wide.idxmax(axis=1) == "sphere") & (globe["score"] > globe["shuffled"] + 0.3),
        e.planted("sphere", "paper"),
        f"A lead of about {span(globe['score_std'])}, the spread over folds",
    )


@CLAIMS.add("Table 5", "10_cities#does-the-sphere-win", "Cities fit a sphere best")
def sphere_as_published(e: Evidence) -> Finding:
    """Per model, at RC, with the authors' cylinder and without layer 0: the sphere wins, 0.3
    above shuffled labels."""
    return _globes(e, e.rows("replica", "scores").query("task == 'cities'"))


@CLAIMS.add(
    OURS, "10_cities#does-the-sphere-win", "Does the sphere beat a cylinder that has height?"
)
def sphere(e: Evidence) -> Finding:
    """Per model, at RC, with our cylinder and with layer 0: the sphere wins, 0.3 above shuffled
    labels."""
    rows = e.rows("cities", "scores")
    return _globes(e, rows.query("site == 'RC' and test != 'unseen cities'"))


@CLAIMS.add(
    "Fig. 16", "10_cities#the-models-map", "The projection recovers where the continents are"
)
def world(e: Evidence) -> Finding:
    """Per model, at CC: the median error on unseen cities is under 3/4 of a constant guess's."""
    rows = e.rows("cities", "errors").query("site == 'CC' and quantile == 0.5")
    measured = f"{span(rows['km'], 0)} km, against {span(rows['baseline_km'], 0)} km"
    return Finding(measured, e.families, rows["km"] < 0.75 * rows["baseline_km"])
