"""The paper's claims on a model that can do the task. Every seed counts."""

import numpy as np
import pandas as pd
from scipy import stats

from shapehappens.causal.damage import PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.inference.model_selection import UNORDERED
from shapehappens.inference.permutation import LEVEL

from ..claim import OURS, Claims, Evidence, Finding, NoEvidence, listed, span
from ..measures import N_FOLDS, verdicts_of
from .cue_geometry import ALONE, EXPECTED, alignments
from .cue_geometry import WHOLE as WHOLE_PROMPT
from .date_swaps import OWN_WAY, SHUFFLED, STRETCHED, WHOLE
from .date_swaps import SMDS as PLANE
from .made_up_calendar import ENGLISH, MADE_UP, by_layer
from .shape_over_training import ENDS
from .solvers import BEFORE, Control

CLAIMS = Claims[Finding]()
CHANCE = 1 / 3
KEPT_MORE = 0.2  # the difference in R² that counts as stripping the date
ADDED = 0.1  # the alignment that the context must add to the cue's own words
OWN_EXAM = ("periods", "durations", "hours")


def _rows(e: Evidence, experiment: str, table: str, *skills: str) -> pd.DataFrame:
    """Return a table, unless the solvers only guess at a skill which it rests on."""
    exam = e.table(experiment if experiment in OWN_EXAM else "teaching", "exam")
    best = exam[exam["skill"].isin(skills)].groupby("skill")["low"].max()
    if best.empty or best.min() <= CHANCE:
        raise NoEvidence(f"No solver is clearly above chance on all of {listed(skills)}")
    return e.table(experiment, table)


def _taught(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["solver"] != BEFORE]


def best_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep the best shape of each reading in the ``scores`` of `forming`."""
    reading = ["solver", "step", "cue", "site", "date"]
    return scores.sort_values("score").groupby(reading, as_index=False).last()


@CLAIMS.add(
    "Fig. 6",
    "08_cues#does-the-answers-date-reach-the-last-token",
    "Weaker copies of the shape pass from TE to LP and A",
)
def flow(e: Evidence) -> Finding:
    """Per seed, cue and later site: `discover` finds an order that is clearer than before
    fine-tuning, at 1%, and the date that was asked for outscores the other by two standard errors.
    """
    verdicts = verdicts_of(_rows(e, "forming", "geometry", *ENDS))
    verdicts = verdicts.set_index(["solver", "cue", "site"]).sort_index()
    is_new = ~verdicts["verdict"].isin([*UNORDERED, "none"]) & (verdicts["p_baseline"] <= LEVEL)
    best = best_scores(_rows(e, "forming", "scores", *ENDS)).query("step == step.max()")
    wide = best.query("site != 'TE'").pivot(index=["solver", "cue", "site"], columns="date")
    score, error = wide["score"], np.sqrt((wide["score_std"] ** 2).sum(axis=1) / N_FOLDS)
    leads = score["asked"] - score["not asked"] > 2 * error
    parts = (
        f"at {site}, {span(rows['asked'], 1)} against {span(rows['not asked'], 1)}"
        for site in ("LP", "A")
        for rows in [score.xs(site, level="site")]
    )
    return Finding(
        f"The date that was asked for scores, against the other: {'; '.join(parts)}. It leads by "
        f"two standard errors in {leads.sum()} of {len(leads)} cases, and `discover` finds a new "
        f"order in {is_new.sum()}",
        score.index.unique("solver"),
        is_new & leads,
        detectable=f"A lead of {span(2 * error)} in score. For `discover`, we do not know",
    )


@CLAIMS.add(
    "Table 4", "06_shapes#is-the-shape-there-at-the-last-token", "On `date`, the circle wins at LP"
)
def at_the_last_token(e: Evidence) -> Finding:
    """Per seed, on `date`: the shape that the paper reports there, the circle, wins at LP, 0.3
    above shuffled labels."""
    rows = _taught(_rows(e, "solved", "scores", *ENDS)).query("task == 'date'")
    circle = rows.query("shape == 'circular'").set_index("solver")
    winner = rows.sort_values("score").groupby("solver").last()
    return Finding(
        f"The circle scores {span(circle['score'])}. The winner is {listed(winner['shape'])}, "
        f"with {span(winner['score'])}",
        circle.index,
        (winner["shape"] == "circular") & (circle["score"] > circle["shuffled"] + 0.3),
        e.planted("circular", "paper"),
        f"A circle that scores {span(winner['score'])}",
    )


def best_alignments(geometries: pd.DataFrame) -> pd.DataFrame:
    """Return each hypothesis' alignment at its best layer, by reading, solver and cue."""
    rows = alignments(geometries)
    return rows.pivot_table("alignment", ["reading", "solver", "cue"], "hypothesis", aggfunc="max")


def _expected(best: pd.DataFrame) -> pd.DataFrame:
    """Return, by solver and cue, the alignment of what the paper expects under that cue."""
    return pd.DataFrame({cue: best[own].xs(cue, level="cue") for cue, own in EXPECTED.items()})


def _by_cue(expected: pd.DataFrame) -> str:
    return ", ".join(f"{span(expected[cue])} under {cue}" for cue in EXPECTED)


@CLAIMS.add(
    "Fig. 5",
    "08_cues#is-a-model-that-can-do-the-task-any-different",
    "Each question gives its own geometry at LP",
)
def clusters(e: Evidence) -> Finding:
    """Per seed and cue, at LP, each at its best layer: of dates, seasons and warm or cold, the one
    that the cue asks about aligns best."""
    best = best_alignments(_rows(e, "reshaping", "geometry", *ENDS, "season", "warmth"))
    whole = best.loc[WHOLE_PROMPT]
    own, expected = whole.drop(BEFORE), _expected(whole)
    return Finding(
        f"What the cue asks about aligns by {_by_cue(expected.drop(BEFORE))}. Before fine-tuning, "
        f"by {_by_cue(expected.loc[[BEFORE]])}",
        own.index.unique("solver"),
        own.idxmax(axis=1) == own.index.get_level_values("cue").map(EXPECTED),
        detectable="Any lead in alignment",
    )


@CLAIMS.add(
    "F2",
    "08_cues#is-a-model-that-can-do-the-task-any-different",
    "The model reshapes its context to suit the question",
)
def reshaping(e: Evidence) -> Finding:
    """Per seed and cue: what the cue asks about aligns 0.1 better than with the cue alone, and than
    before fine-tuning."""
    best = best_alignments(_rows(e, "reshaping", "geometry", *ENDS, "season", "warmth"))
    whole, alone = (_expected(best.loc[reading]) for reading in (WHOLE_PROMPT, ALONE))
    own, alone = whole.drop(BEFORE), alone.drop(BEFORE)
    cases = (own - alone >= ADDED) & (own - whole.loc[BEFORE] >= ADDED)
    return Finding(
        f"The cue alone gives {_by_cue(alone)}. The rule is met under "
        f"{' and '.join(cases.columns[cases.any()]) or 'no cue'}",
        own.index,
        cases.stack(),
        detectable=f"A lead of {ADDED} in alignment",
    )


@CLAIMS.add(
    OURS,
    "08_cues#does-the-question-change-what-is-kept",
    "Does a question about a class strip the exact date?",
)
def date_kept(e: Evidence) -> Finding:
    """Per seed and class cue, at the best layer: LP keeps 0.2 more of the answer's date (R²) under
    a question about order than under this cue, and did not before fine-tuning."""
    rows = _rows(e, "keeping", "kept", *ENDS, "season", "warmth")
    best = rows[rows["date"] == "the answer's"].pivot_table("r2", "solver", "cue", aggfunc="max")
    gaps, own = best[["season", "warmth"]].rsub(best["order"], axis=0), best.drop(BEFORE)
    is_read = own["order"].min() > KEPT_MORE
    return Finding(
        f"R² {span(own['order'])} under order, {span(own['season'])} under season and "
        f"{span(own['warmth'])} under warmth; before fine-tuning, {span(best.loc[BEFORE])}",
        own.index,
        ((gaps.drop(BEFORE) >= KEPT_MORE) & (gaps.loc[BEFORE] < KEPT_MORE)).stack(),
        "The date can be read under a question about order" if is_read else "",
        f"A difference of {KEPT_MORE} in R²",
    )


@CLAIMS.add(
    "Fig. 7",
    "09_interventions#does-the-papers-result-reproduce",
    "Noise in a 2-D SMDS subspace hurts, and random noise does not",
)
def noise(e: Evidence) -> Finding:
    """Per seed and task, with m = 2 and a σ of the authors' grid: SMDS noise takes half of the
    accuracy above chance or more, while the published control costs under 0.05."""
    rows = _rows(e, "breaking", "noise", *ENDS, "season")
    sigmas, wide = e.profile.solvers.sigmas, as_in_figure_7(rows)
    within = wide.query("sigma in @sigmas").groupby(["m", "solver", "task"])["appears"].any()
    counts = (f"{m} dimensions in {sum(own)} of {len(own)}" for m, own in within.groupby("m"))
    plane = wide[wide["m"] == wide["m"].min()]
    at_end, beyond = (plane[plane["sigma"] == s] for s in (max(sigmas), plane["sigma"].max()))
    return Finding(
        f"Within the authors' grid the result appears with {', '.join(counts)} cases. In a plane, "
        f"accuracy is {span(rows['clean'])} without noise, {span(at_end[SMDS])} at the grid's end, "
        f"and {span(beyond[SMDS])} at σ = {span(beyond['sigma'], 0)}, where the control leaves "
        f"{span(beyond[PUBLISHED])}",
        rows["solver"],
        within.loc[wide["m"].min()],
        "It does appear with more dimensions" if within.any() else "",
        "A loss of half of the accuracy above chance",
    )


def as_in_figure_7(noise: pd.DataFrame) -> pd.DataFrame:
    """Return the accuracy under either noise at each σ, and if the paper's result ``appears``."""
    index = ["solver", "task", "m", "sigma", "clean"]
    wide = noise.pivot(index=index, columns="kind", values="accuracy").reset_index()
    is_halved = wide[SMDS] <= (wide["clean"] + CHANCE) / 2
    return wide.assign(appears=is_halved & (wide["clean"] - wide[PUBLISHED] < 0.05))


def _fair(e: Evidence, rival: str) -> Finding:
    rows = _rows(e, "breaking", "fair", *ENDS)
    own, other = (rows[rows["kind"] == kind] for kind in (SMDS, rival))
    is_felt = rows["change_high"].lt(0).groupby(rows["solver"]).any().all()
    return Finding(
        f"Accuracy {span(own['accuracy'])}, against {span(other['accuracy'])} under the control",
        rows["solver"],
        other["accuracy_gap_high"] < 0,
        "Noise of this length does harm the answer" if is_felt else "",
        f"A gap of {span(other['accuracy_gap_high'] - other['accuracy_gap'])} in accuracy",
    )


@CLAIMS.add(
    "F3",
    "09_interventions#does-it-survive-a-control-of-equal-length",
    "The same noise matters more in the SMDS subspace than in a random one",
)
def fair_random_as_published(e: Evidence) -> Finding:
    """Per seed, on `date`, in the first layer with α = 0.1 and σ = 300: SMDS noise lowers accuracy
    more than equally long noise in a random plane, by a paired 95% interval."""
    return _fair(e, RANDOM)


@CLAIMS.add(
    OURS,
    "09_interventions#does-it-survive-a-control-of-equal-length",
    "Does it hurt more than noise in other directions in which the data varies?",
)
def fair_top(e: Evidence) -> Finding:
    """The same, still with α = 0.1, against a plane within the top 20 principal components."""
    return _fair(e, TOP)


def over_training(scores: pd.DataFrame, accuracy: pd.DataFrame) -> pd.DataFrame:
    """Return each checkpoint's accuracy, and either date's best score at LP, over both cues."""
    best = best_scores(scores).query("site == 'LP'")
    right = accuracy.groupby(["solver", "step"])["accuracy"].mean()
    return best.pivot_table("score", ["solver", "step"], "date").join(right).reset_index()


@CLAIMS.add(
    "Section 5.3",
    "19_more_edits#which-comes-first-the-shape-or-the-skill",
    "Score and accuracy correlate",
)
def correlation(e: Evidence) -> Finding:
    """Per seed, over its checkpoints: the best score at LP and the accuracy have a positive
    Spearman correlation, at 5%."""
    scores, accuracy = (_rows(e, "forming", name, *ENDS) for name in ("scores", "accuracy"))
    runs = over_training(scores, accuracy).groupby("solver")
    tests = pd.DataFrame(
        [stats.spearmanr(run["asked"], run["accuracy"], alternative="greater") for _, run in runs],
        columns=["statistic", "pvalue"],
    )
    count = runs.size().min()
    least = stats.t.ppf(0.95, count - 2)
    return Finding(
        f"ρ = {span(tests['statistic'])} over the {count} checkpoints of a run, "
        "which are not independent",
        accuracy["solver"],
        tests["pvalue"] < 0.05,
        f"Accuracy rises from chance to {span(runs['accuracy'].last())}",
        f"ρ = {least / np.sqrt(least**2 + count - 2):.2f}",
    )


@CLAIMS.add(
    "Section 5.2",
    "08_cues#does-the-task-choose-the-shape",
    "Dates are looped at LP because the task needs the year to loop",
)
def closes(e: Evidence) -> Finding:
    """Per seed: under "next", LP is `circular`, and clearer than before fine-tuning at 1%, while
    under "first" and "last" it is not `circular`."""
    rows = verdicts_of(_taught(_rows(e, "closing", "geometry", *ENDS, "next")))
    rows = rows.set_index(["cue", "solver"])
    wrapping, ends = rows.xs("next"), rows.drop("next", level="cue")
    are_open = (ends["verdict"] != "circular").groupby("solver").all()
    return Finding(
        f"Under “next” the verdict is {listed(wrapping['verdict'])}, with a gap of "
        f"{span(wrapping['gap'])}. Under “first” and “last” it is {listed(ends['verdict'])}, with "
        f"{span(ends['gap'])}",
        wrapping.index,
        (wrapping["verdict"] == "circular") & (wrapping["p_baseline"] <= LEVEL) & are_open,
        e.planted("circular", "verdict"),
        "A gap whose interval ends at 0.25 or below",
    )


@CLAIMS.add(
    OURS,
    "08_cues#does-the-task-choose-the-shape",
    "Do the months at LP follow the calendar that the task uses?",
)
def own_calendar(e: Evidence) -> Finding:
    """For the control solver, per cue, at LP: at their best layers, the months align better with
    the made-up order than with the English one, than before fine-tuning, and than chance at 1%."""
    exam = e.table("teaching", "exam")
    exam = exam[(exam["solver"] == Control.label) & exam["skill"].isin(ENDS)]
    if not exam["low"].min() > CHANCE:
        raise NoEvidence("The control solver is not clearly above chance on “first” and “last”")
    rows = by_layer(e.table("calendars", "geometry").query("reading != 'TE'"))
    best = rows.sort_values("alignment").groupby(["solver", "order", "reading"]).last()
    own, english = (best.loc[Control.label, order] for order in (MADE_UP, ENGLISH))
    before = best.loc[BEFORE, MADE_UP]["alignment"]
    taught_english = best.drop([Control.label, BEFORE]).xs(ENGLISH, level="order")
    return Finding(
        f"Its months align by {span(own['alignment'])} with the made-up order, and by "
        f"{span(english['alignment'])} with the English one. Before fine-tuning they aligned by "
        f"{span(before)} with the made-up order. This is one run",
        [Control.label],
        (own["p"] <= LEVEL) & (own["alignment"] > np.maximum(english["alignment"], before)),
        "An English solver shows its own order" if taught_english["p"].max() <= LEVEL else "",
        f"An alignment of over {span(np.maximum(english['alignment'], before))}",
    )


@CLAIMS.add(
    "Section 5.2, 6",
    "09_interventions#does-swapping-two-dates-swap-the-answer",
    "Whole manifolds are bound to entities, and passed between them",
)
def binding(e: Evidence) -> Finding:
    """Per seed, where swapping whole months works best, each of two conditions. A swap within the
    circle, by least squares, (1) beats an equally long one within shuffled months by its whole
    interval, and (2) works half as often as the whole swap."""
    rows = _rows(e, "binding", "swaps", *ENDS)
    best = rows[rows["kind"] == WHOLE].sort_values("share").groupby("solver")["layer"].last()
    at = rows[rows["layer"] == rows["solver"].map(best)].set_index(["kind", "solver"])
    whole, circle, shuffled = (at.loc[kind] for kind in (WHOLE, OWN_WAY, OWN_WAY + SHUFFLED))
    return Finding(
        f"In the plane of least squares the answer swaps in {span(100 * circle['share'], 0)}% of "
        f"prompts, against {span(100 * shuffled['share'], 0)}% with shuffled months and "
        f"{span(100 * whole['share'], 0)}% with whole ones. Within the SMDS plane it does in "
        f"{span(100 * at.loc[PLANE, 'share'], 0)}%, and in "
        f"{span(100 * at.loc[PLANE + STRETCHED, 'share'], 0)}% at the circle's length",
        rows["solver"],
        [*(circle["low"] > shuffled["share"]), *(circle["share"] >= whole["share"] / 2)],
        "Swapping whole months swaps most answers" if whole["low"].min() > 0.5 else "",
        f"A lead of {span(100 * (circle['share'] - circle['low']), 0)} points",
    )


@CLAIMS.add(
    "Fig. 4",
    "18_other_solvers#is-a-length-of-time-carried-on-a-log-scale",
    "Long intervals are compressed logarithmically",
)
def logarithm(e: Evidence) -> Finding:
    """Per seed, on `periodic` and on `duration` at LP: among the authors' shapes the log line wins,
    0.3 above its score before fine-tuning."""
    parts, solvers, cases = [], [], []
    for experiment, skill in (("periods", "most"), ("durations", "ends first")):
        rows = _rows(e, experiment, "scores", skill)
        scores = rows.pivot(index="solver", columns="shape", values="score")
        own, before = scores.drop(BEFORE), scores.loc[BEFORE, "log_linear"]
        winners = own.idxmax(axis=1)
        parts.append(
            f"On `{rows['task'].iloc[0]}` the log line scores {span(own['log_linear'])}, against "
            f"{span(own['linear'])} for the line, and {before:.2f} before fine-tuning. The winner "
            f"is {listed(winners)}"
        )
        solvers += list(own.index)
        cases += list((winners == "log_linear") & (own["log_linear"] > before + 0.3))
    control = e.planted("log_linear", "paper")
    return Finding(". ".join(parts), solvers, cases, control, "A gain of 0.3 in score")


@CLAIMS.add(
    "Fig. 13",
    "18_other_solvers#does-the-time-of-day-stay-where-it-is-written",
    "The time of day is readable at TE, and not at LP or A",
)
def clock(e: Evidence) -> Finding:
    """Per seed: the circle scores above 3 at TE, and under 1.5 at both later sites."""
    rows = _taught(_rows(e, "hours", "scores", "time_of_day")).query("shape == 'circular'")
    wide = rows.pivot(index="solver", columns="site", values="score")
    scores = ", ".join(f"{span(wide[at])} at {at}" for at in ("TE", "LP", "A"))
    return Finding(
        f"Score {scores}",
        wide.index,
        (wide["TE"] > 3) & (wide[["LP", "A"]].max(axis=1) < 1.5),
        e.planted("circular", "paper"),
        "A score of 1.5 at LP or A",
    )
