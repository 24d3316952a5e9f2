"""A rule for each claim: does it reproduce, and does it survive its control?

Each case, such as one model on one task, counts for the claim, against it, or neither way. It
counts against only if the opposite is clearly measured, or if a positive control shows that the
test would have found the effect.
"""

from typing import NamedTuple

import pandas as pd

from ..design.limits import LEVEL
from ..profiles import Profile
from ..store import Tables
from . import published
from .subjects import WordCounts
from .summaries import (
    bends,
    change_by_order,
    followed,
    held_out_scores,
    reported_shape,
    span,
    telling_prompts,
    with_interval,
)

MAJORITY = 2 / 3  # of the cases, for a yes or a no
CLEAR_SCORE = 0.3  # a lead in score that is several times its usual spread over folds
REPLACED = 0.9  # of the variance: classes that hold so much leave nothing of the ring
CLEAR_FALL = -25  # per cent of IsoScore: half of the least that the poster reports
CHANGED = ("bends", "replaces")
UNDECIDED = ("circular", "ordered")  # the verdicts that leave a closed loop possible


class Answer(NamedTuple):
    """``"Yes"``, ``"No"`` or ``"Cannot tell"``, and the figures from which it follows."""

    word: str
    figures: str


Answers = tuple[Answer, Answer]


def _answer(is_for: pd.Series, is_against: pd.Series, figures: str) -> Answer:
    if is_for.empty:
        return Answer("Cannot tell", "There is no case in which to test it")
    cases, supporting, opposing = len(is_for), is_for.sum(), (is_against & ~is_for).sum()
    if 0 < max(supporting, opposing) < cases:
        verb = "counts" if supporting == 1 else "count"
        figures = f"Of {cases} cases, {supporting} {verb} for it and {opposing} against. {figures}"
    if supporting >= MAJORITY * cases:
        return Answer("Yes", figures)
    return Answer("No" if opposing >= MAJORITY * cases else "Cannot tell", figures)


def _by_lead(lead: pd.Series, margin: pd.Series | float, figures: str) -> Answer:
    return _answer(lead > margin, lead < -margin, figures)


def _judged(settings: Profile) -> list[str]:
    return [model.label for model in ([settings.own] if settings.own else settings.families)]


def _of(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    return table[table["model"].isin(labels)]


def circle(tables: Tables, settings: Profile) -> Answers:
    """At TE. The positive control is the same model, with a circle added to its states."""
    models = list(_of(tables["verdicts"], _judged(settings))["model"].unique())
    twin = settings.control.label
    planted = [f"{model} + circle" for model in models]
    scores = tables["scores"].query("site == 'TE' and shape == 'circular'").set_index("model")
    is_read = scores["score"] > scores["shuffled"] + CLEAR_SCORE
    own = scores.loc[models]
    read = (
        f"The circle scores {span(own['score'], 1)}, against {span(own['shuffled'], 1)} on "
        f"shuffled labels. An untrained network scores {scores['score'][twin]:.1f}"
    )
    verdicts = tables["verdicts"].query("site == 'TE'").set_index("model")
    closes, found = verdicts["verdict"] == "circular", verdicts.loc[models, "verdict"]
    would_show = closes[planted].to_numpy()
    closing = (
        f"`discover` says {' or '.join(f'“{word}”' for word in found.unique())}, with a gap of "
        f"{span(verdicts.loc[models, 'gap'])}, and “{verdicts['verdict'][twin]}” for an untrained "
        f"network. It finds a planted circle in {would_show.sum()} of {len(models)} models"
    )
    is_undecided = found.isin(UNDECIDED) | verdicts.loc[models, "too_few_values"]
    is_open = ~is_undecided & would_show
    return (
        _answer(is_read[models], ~is_read[models] & is_read[planted].to_numpy(), read),
        _answer(closes[models] & ~closes[twin], is_open | closes[twin], closing),
    )


def logarithm(tables: Tables, settings: Profile) -> Answers:
    """At TE. The control is the untrained network, on expressions that the fit never saw."""
    models = _judged(settings)
    tasks = [task for task, shape in published.REPORTED.items() if shape == "log_linear"]
    rows = _of(tables["scores"], models).query("site == 'TE'")
    rows = rows[rows["task"].isin(tasks)].set_index(["shape", "model", "task"]).sort_index()
    logs, lines = rows.loc["log_linear"], rows.loc["linear"]
    fitted = f"It scores {span(logs['score'], 1)}, and a straight scale {span(lines['score'], 1)}"
    unseen = held_out_scores(tables["layers"])["log_linear"]
    own = unseen[logs.index]
    twin = unseen[settings.control.label][logs.index.get_level_values("task")]
    control = f"On unseen lengths it scores {span(own, 1)}, and untrained {span(twin, 1)}"
    return (
        _by_lead(logs["score"] - lines["score"], CLEAR_SCORE, fitted),
        _by_lead(own - twin.to_numpy(), CLEAR_SCORE, control),
    )


def _at_last_token(tables: Tables, settings: Profile) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the models' rows of Table 4, and for each task the word counts' mean over samples."""
    rows = reported_shape(tables["scores"]).query("site == 'LP'")
    counts = _of(rows, [WordCounts().label]).groupby("task")[["score", "wins"]].mean()
    return _of(rows, _judged(settings)), counts


def table_scores(tables: Tables, settings: Profile) -> Answers:
    """On the authors' prompts. The control is a count of each prompt's words."""
    own, counts = _at_last_token(tables, settings)
    theirs = published.main_scores().set_index("task")["score"]
    scored = (
        f"They score {span(own['score'], 1)}, against {span(own['shuffled'], 1)} on shuffled "
        f"labels. The paper has {span(theirs, 1)}"
    )
    reached = (counts["score"] >= theirs.groupby("task").min()[counts.index]).sum()
    counted = (
        f"A count of the words, with no model, scores {span(counts['score'], 1)}. It reaches the "
        f"published score on {reached} tasks of {len(counts)}"
    )
    return (
        _by_lead(own["score"] - own["shuffled"], CLEAR_SCORE, scored),
        _by_lead(own["score"] - own["task"].map(counts["score"]), own["score_std"], counted),
    )


def table_winners(tables: Tables, settings: Profile) -> Answers:
    """As `table_scores`, without the task of two classes, which fit any shape."""
    own, counts = _at_last_token(tables, settings)
    own = own[own["task"] != "date_temperature"]
    won = own[own["wins"]]
    by_counts = won["task"].map(counts["wins"] > 0.5).astype(bool)
    missed = ", ".join(f"`{task}`" for task in won["task"][~by_counts].unique()) or "none"
    ours = f"It wins in some model on {won['task'].nunique()} tasks"
    counted = f"Word counts pick the same shape in {by_counts.sum()} of those. They miss {missed}"
    return (
        _answer(own["wins"], own["behind"] > own["score_std"], ours),
        _answer(~by_counts, by_counts, counted),
    )


def clusters(tables: Tables, settings: Profile) -> Answers:
    """The control is the cue alone. The positive control is the date, which no cue names."""
    rows = _of(tables["scores"], _judged(settings))
    rows = rows.set_index(["task", "reading", "model"]).sort_index()
    whole, alone = rows.loc["date_season", "whole prompt"], rows.loc["date_season", "cue alone"]
    theirs = published.main_scores().query("task == 'date_season'")["score"]
    ours = f"They score {span(whole['score'], 1)}. The paper has {span(theirs, 1)}"
    gains = rows["score"].unstack("reading").eval("`whole prompt` - `cue alone`")
    needs_dates = gains > CLEAR_SCORE
    control = (
        f"The question names the season. Alone, with no dates, it scores {span(alone['score'], 1)}"
        f". The circle does need the dates, in {needs_dates['date'].sum()} of {len(whole)} models"
    )
    return (
        _by_lead(whole["score"] - whole["shuffled"], CLEAR_SCORE, ours),
        _answer(needs_dates["date_season"], needs_dates["date"], control),
    )


def reshaping(tables: Tables) -> pd.Series:
    """Say what each question does to the ring, in each reading of the study `questions`.

    It leaves the ring alone only if the wordings show no bend, and clusters with a tenth of the
    variance would have been seen.
    """
    rows = bends(tables)
    is_bent = (rows["low"] > 0) & (rows["p"] <= LEVEL)
    would_show = is_bent.xs("10% planted", level="reading")[rows.index.droplevel("reading")]
    return pd.Series("cannot tell", rows.index).case_when(
        [
            (is_bent & (rows["in_classes"] >= REPLACED), "replaces"),
            (is_bent, "bends"),
            ((rows["low"] <= 0) & would_show.to_numpy(), "leaves alone"),
        ]
    )


def questions(tables: Tables, settings: Profile) -> Answers:
    """Where the model can answer. The control is the untrained network."""
    able = _of(tables["accuracy"], _judged(settings)).query("question != 'next month'")
    cases = able[able["above_chance"]].set_index(["model", "question"]).index
    said, gains = (each.xs("LP", level="reading") for each in (reshaping(tables), bends(tables)))
    own = said[said.index.isin(cases)]
    is_changed, is_alone = own.isin(CHANGED), own == "leaves alone"
    changed = is_changed.groupby("question").sum()
    counts = ", ".join(f"{n} for the {name}" for name, n in changed.items())
    ours = (
        f"Its answers take {span(100 * gains['mean'][own.index], 0)}% more of the variance. "
        f"Models in which that is clear: {counts}"
    )
    twins = said[said.index.get_level_values("model").str.contains("untrained")]
    by_luck = twins.isin(CHANGED).groupby("question").any()
    is_luck = by_luck[own.index.get_level_values("question")].to_numpy()
    control = (
        f"In untrained networks they take {span(100 * gains['mean'][twins.index], 0)}% more, "
        f"which is clear in {twins.isin(CHANGED).sum()} of {len(twins)} cases"
    )
    return (
        _answer(is_changed, is_alone, ours),
        _answer(is_changed & ~is_luck, is_alone | is_luck, control),
    )


def _by_model(effect: pd.Series, positive: pd.Series, figures: str) -> Answer:
    """A model counts against if the effect is unseen, and clearly below its positive control."""
    if effect.empty:
        return _answer(effect, effect, figures)
    own, other = with_interval(effect, ["model"]), with_interval(positive, ["model"])
    figures = figures.format(span(100 * own["mean"], 0), span(100 * other["mean"], 0))
    return _answer(own["low"] > 0, other["low"] > own["high"].clip(0), figures)


def noise(tables: Tables, settings: Profile) -> Answers:
    """Over all of a model's tasks. The positive control is noise in the shape's own plane."""
    right = telling_prompts(tables)
    right = right[right.index.isin(_judged(settings), level="model")]
    smds, random, plane = (
        right[kind][2] for kind in ("SMDS", "random, as long", "the shape's own plane")
    )
    theirs, most = right["random, as published"][2].iloc[:, 0], smds.columns.max()
    ours = f"At σ = {most:g} it costs {{}} points of accuracy more than the paper's random noise"
    control = (
        "Over all σ it costs {} points more than random noise of equal length. Noise in the "
        "shape's own plane costs {} more"
    )
    return (
        _by_model(theirs - smds[most], theirs - plane[most], ours),
        _by_model((random - smds).mean(axis=1), (random - plane).mean(axis=1), control),
    )


def turning(tables: Tables, settings: Profile) -> Answers:
    """Over all eleven turns, on the next month. The positive control exchanges the whole month."""
    able = _of(tables["clean"], _judged(settings)).query("above_chance and ahead == 1")["model"]
    hits = followed(tables)["the model"].xs(1, level="ahead")
    hits = hits.groupby(["model", "row", "edit"]).mean().unstack("edit")
    hits = hits[hits.index.isin(able, level="model")]
    ring, shuffled, whole = (
        hits[edit] for edit in ("the ring", "a shuffled calendar", "the whole month")
    )
    shares = [span(100 * each.groupby("model").mean(), 0) for each in (ring, whole, shuffled)]
    ours = (
        "Asked for the next month, the answer follows {}% of the ring's turns, and {}% of swaps "
        "of the month's whole vector"
    )
    control = f"It follows {shares[2]}% of the same turns in a shuffled calendar"
    return (
        _by_model(ring - 1 / 12, whole - 1 / 12, ours.format(*shares)),
        _by_model(ring - shuffled, whole - shuffled, control),
    )


def sphere(tables: Tables, settings: Profile) -> Answers:
    """At RC. The control is a cylinder that has height."""
    rows = _of(tables["scores"], _judged(settings))
    rows = rows.query("site == 'RC' and held_out == 'prompts'").set_index(["model", "shape"])
    scores, spread = rows["score"].unstack(), rows["score_std"].unstack()["sphere"]
    lead = scores["sphere"] - scores[["flat", "cylinder", "geodesic"]].max(axis=1)
    theirs = published.city_scores()["sphere"]
    ours = f"The sphere scores {span(scores['sphere'], 1)}. The paper has {span(theirs, 1)}"
    rival = scores["cylinder with height"]
    control = f"The authors' cylinder has no height. One with height scores {span(rival, 1)}"
    return (
        _answer(lead > 0, lead < -spread, ours),
        _by_lead(scores["sphere"] - rival, spread, control),
    )


def content_words(tables: Tables, _: Profile) -> Answers:
    """In the middle layer, for each language. The control is groups of equal size."""

    def compared(rows: pd.DataFrame, column: str, opening: str) -> Answer:
        middle = rows[rows["layer"] == rows["layer"].max() // 2]
        content, function = (
            middle[middle["group"].isin(tags)].set_index("language")[column]
            for tags in (published.OPEN_CLASSES, published.FUNCTION_CLASSES)
        )
        figures = f"{opening} {span(content)}, against {span(function)}"
        own, other = content.groupby("language"), function.groupby("language")
        return _answer(own.min() > other.max(), own.max() < other.min(), figures)

    equal = tables["equal"].query("measure == 'isoscore'")
    return (
        compared(
            tables["full"], "isoscore", "Nouns, names, verbs and adjectives have an IsoScore of"
        ),
        compared(equal, "value", "At equal size it is"),
    )


def gaze(tables: Tables, settings: Profile) -> Answers:
    """To empty is to halve Linear-ID. The positive control is that the run learned its reader."""
    rows = _of(tables["layers"], [settings.multilingual.label]).query("language == 'it'")
    last = rows.query("layer == layer.max()").set_index(["unit", "task", "reader"]).sort_index()
    words, sentences = last.loc["word", "linear_id"], last.loc["sentence", "linear_id"]
    before, true, shuffled = words["nothing"].item(), words["gaze"], words["shuffled gaze"]
    has_learned = tables["scores"].query("task == 'gaze'").set_index("reader")["low"] > 0
    ours = f"Of {before} dimensions, {span(true, 0)} are left. The poster has 80 of 540"
    control = (
        f"Shuffled gaze leaves {span(shuffled, 0)}. On sentence vectors it leaves "
        f"{span(sentences['shuffled gaze'], 0)}, and true gaze {span(sentences['gaze'], 0)}"
    )
    is_emptied = true < before / 2
    return (
        _answer(is_emptied, ~is_emptied & has_learned, ours),
        _answer(is_emptied & (shuffled > before / 2), is_emptied & (shuffled <= true), control),
    )


def curricula(tables: Tables, _: Profile) -> Answers:
    """An order must lower IsoScore by a quarter. The positive control is the narrow ending."""

    def judge(changes: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.DataFrame]:
        falls = (changes["mean"] <= CLEAR_FALL) & (changes["high"] < 0)
        holds = (changes["low"] > CLEAR_FALL) & falls["narrow ending"]
        is_sorted = changes.index.str.startswith(("length", "gulpease"))
        return falls[is_sorted], holds[is_sorted], changes[is_sorted]

    every_order = change_by_order(tables, "random")
    falls, holds, from_random = judge(every_order)
    falls_further, is_level, from_uniform = judge(change_by_order(tables, "batches of one length"))
    steps = tables["checkpoints"]["step"].max()
    narrow = every_order["mean"][["narrow ending"]]
    ours = (
        f"In runs of {steps:,} steps IsoScore changes by {span(from_random['mean'], 0)}%, with "
        f"intervals within {span(from_random[['low', 'high']].stack(), 0)}%. The positive control "
        f"changes it by {span(narrow, 0)}%. In the poster's runs it halves"
    )
    control = f"Against batches of one length, it changes by {span(from_uniform['mean'], 0)}%"
    return _answer(falls, holds, ours), _answer(falls & falls_further, holds | is_level, control)
