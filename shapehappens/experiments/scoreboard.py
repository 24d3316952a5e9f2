"""The scoreboard: twelve claims, and for each whether it reproduces and survives its control."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from ..causal.damage import PUBLISHED, RANDOM, SMDS
from ..profiles import Profile
from ..store import Tables
from .claim import Claims, Evidence, Finding, listed, span
from .measures import verdicts_of
from .paper import published
from .paper.claims import editing, own_prompts, shapes
from .paper.claims.shapes import UNORDERED
from .paper.deciding_run import AUTHORS
from .paper.subspace_noise import PAPERS
from .paper.table_four import TRAINED
from .poster import claims as poster
from .poster.published import POSTER_GAZE, POSTER_OPEN_CLASSES, POSTER_PRETRAINING
from .poster.word_classes import FUNCTION
from .solver import claims as solver
from .solver.date_swaps import OWN_WAY, SHUFFLED, STRETCHED
from .solver.date_swaps import SMDS as PLANE
from .solver.solvers import BEFORE


class Answer(NamedTuple):
    """Our reading of some figures, and whether they bear it out.

    No count against a cut-off can stand in for a reading. So we write the word, and other figures,
    as those of another profile, are shown without it.
    """

    word: str
    figures: str
    is_borne_out: bool

    def __str__(self) -> str:
        return f"**{self.word if self.is_borne_out else 'Not judged'}.** {self.figures}."


Answers = tuple[Answer, Answer]
F1, F2, F3, PLACES, POSTER = (Claims[Answers]() for _ in range(5))
PARTS = {
    "F1. Each kind of time has its own shape": F1,
    "F2. The question reshapes it": F2,
    "F3. The model uses it": F3,
    "Beyond time": PLACES,
    "The poster": POSTER,
}


def scoreboard(tables: Mapping[str, Tables], profile: Profile) -> pd.DataFrame:
    """Return a row per claim, with an `Answer` under ``reproduces`` and under ``survives``."""
    evidence, rows = Evidence(tables, profile), {}
    for part, claims in PARTS.items():
        for claim in claims:
            first, second = claim.judged(evidence, lambda why: (Answer("", why, False),) * 2)
            answers = {"part": part, "reproduces": first, "survives": second}
            rows[claim.rule.__name__] = claim._asdict() | answers
    return pd.DataFrame(list(rows.values()), list(rows))


def _in_some(found: Finding) -> bool:
    return 0 < found.passed < len(found.cases)


def _untested(why: str) -> Answer:
    return Answer("No direct test", why, True)


def _points(shares: pd.Series) -> str:
    return span(100 * shares, 0)


def _read_out(e: Evidence, tasks: list[str], name: str) -> Answer:
    rows = e.summary.query("site == 'TE' and task in @tasks")
    true, chance = rows["expected"], rows["expected_shuffled"]
    figures = f"The {name} scores {span(true, 1)}, against {span(chance, 1)} by chance"
    return Answer("Yes", figures, true.min() > chance.max())


def _verdicts(e: Evidence, task: str) -> pd.DataFrame:
    return e.rows("temporal", "verdicts").query("task == @task and site == 'TE'")


@F1.add("Fig. 2", "06_shapes#do-models-agree-where-a-value-is-read", "Dates lie on a circle")
def dates(e: Evidence) -> Answers:
    """The controls are an open curve, from which a fit can draw a circle too, and the twin."""
    rows, twin = _verdicts(e, "date"), set(_verdicts(replace(e, of_twin=True), "date")["verdict"])
    unsure = listed(rows[rows["verdict"] != "circular"]["model"]) or "no model"
    figures = (
        f"The gap is {span(rows['gap'])}. In {unsure} it may not close. An untrained network has "
        "no order"
    )
    is_mostly = set(rows["verdict"]) == {"circular", "ordered"} and twin.issubset(UNORDERED)
    return _read_out(e, ["date"], "circle"), Answer("Mostly", figures, is_mostly)


@F1.add("Fig. 4", "06_shapes#long-intervals-are-compressed", "Lengths of time lie on a log scale")
def lengths(e: Evidence) -> Answers:
    """The control is the untrained twin, on held-out expressions."""
    tasks = ["duration", "periodic"]
    rows = e.table("temporal", "layers").query("site == 'TE' and task in @tasks and layer > 0")
    mean = rows.query("shape == 'log_linear'").groupby(["model", "task"])["held_out"].mean()
    own, twin = mean[e.families], mean[e.profile.control.label]
    figures = (
        f"On lengths that the fit never saw it scores {span(own, 1)}, and {span(twin, 1)} in an "
        "untrained network"
    )
    return _read_out(e, tasks, "log scale"), Answer("Yes", figures, own.min() > twin.max())


@F1.add("Fig. 13", "06_shapes#is-the-clock-round", "Hours lie on a circle")
def hours(e: Evidence) -> Answers:
    """The control is an open curve. A circle that is added to the states is found."""
    found = shapes.hours(e)
    gaps = span(_verdicts(e, "time_of_day")["gap"])
    figures = f"The ends do not meet: the gap is {gaps}. A faint circle would be missed"
    return (
        _read_out(e, ["time_of_day"], "circle"),
        Answer("No", figures, not found.passed and bool(found.control)),
    )


@F1.add(
    "Table 4",
    "07_table_four#do-the-scores-need-a-model",
    "Each task's own shape wins at the last token",
)
def table_four(e: Evidence) -> Answers:
    """The control is a count of the words."""
    wins = own_prompts.read_by(e, TRAINED.label).groupby("task")["wins"].mean() > 0.5
    larger = e.table("deciding", "scores").groupby(["dates", "reader", "shape"])["score"].mean()
    by_shape = larger.loc[AUTHORS, e.profile.larger.model.label]
    ours = (
        f"On the authors' prompts it does on {wins.sum()} of {len(wins)} tasks in a small model. "
        f"In a 3B model, dates are a half circle ({by_shape['semicircular']:.1f} against "
        f"{by_shape['circular']:.1f})"
    )
    reach, pick = own_prompts.words_reach(e), own_prompts.words_pick(e)
    counted = (
        f"A count of the words, with no model, reaches the published score on {reach.tally} tasks, "
        f"and the shape on {pick.passed}. It misses the circle of dates"
    )
    misses_dates = not pd.Series(pick.cases)["date"]
    return (
        Answer("In part", ours, 0 < wins.sum() < len(wins) and by_shape.idxmax() == "semicircular"),
        Answer("In part", counted, _in_some(reach) and misses_dates),
    )


@F2.add(
    "Fig. 5",
    "08_cues#the-papers-picture-and-the-cue-alone",
    "A question about seasons turns dates into clusters",
)
def clusters(e: Evidence) -> Answers:
    """The control is the cue alone. We have no model that is known to reshape."""
    rows = shapes.cue_scores(e, {"who in spring?": "seasons"})
    whole, alone = (rows[rows["site"] == site]["score"] for site in ("LP", "LP, cue alone"))
    theirs = own_prompts.published_scores().query("task == 'date_season'")["score"]
    own = own_prompts.read_by(e, TRAINED.label).query("task == 'date_season'")["score"]
    ours = (
        f"They score {span(own, 1)} on the authors' prompts, and {span(whole, 1)} on ours. The "
        f"paper has {span(theirs, 1)}"
    )
    control = f"The question names the season. Alone, with no dates, it scores {span(alone, 1)}"
    return (
        Answer("Yes", ours, all(shapes.clusters(e).cases)),
        Answer("Cannot tell", control, not solver.reshaping(e).passed),
    )


@F2.add(
    "Section 5.2",
    "08_cues#does-the-task-choose-the-shape",
    "The year loops because the question needs it to",
)
def loops(e: Evidence) -> Answers:
    """The control is a question that needs no loop."""
    found = solver.closes(e)
    rows = verdicts_of(e.table("closing", "geometry"))
    rows = rows[rows["solver"] != BEFORE]
    looping, ends = (rows[(rows["cue"] == "next") == loop]["gap"] for loop in (True, False))
    figures = (
        f"The solver's gap is {span(looping)} when asked who was next, and {span(ends, 0)} when "
        f"asked who was first or last. It closes in {found.tally} seeds"
    )
    return (
        _untested("The paper offers it as an explanation"),
        Answer("In part", figures, _in_some(found)),
    )


@F3.add(
    "Fig. 7",
    "09_interventions#does-the-papers-result-reproduce",
    "Noise in the shape hurts, and random noise does not",
)
def noise(e: Evidence) -> Answers:
    """The control is random noise of equal length, in the first layer, with the paper's penalty."""
    in_a_plane = solver.noise(e)
    grid = solver.as_in_figure_7(e.table("breaking", "noise"))
    end = grid[grid["sigma"] == max(e.profile.solvers.sigmas)]
    plane, wider = (end[end["m"] == m] for m in e.profile.solvers.dimensions[:2])
    ours = (
        f"With noise in {wider['m'].min()} dimensions the solver loses "
        f"{_points(wider['clean'] - wider[SMDS])} points of accuracy, and with random noise "
        f"{_points(wider['clean'] - wider[PUBLISHED])}. In a plane, only "
        f"{_points(plane['clean'] - plane[SMDS])}"
    )
    small = editing.beside(e, PAPERS, RANDOM).query("layer == 1")
    taught, larger = (
        e.table(*name).query("kind == @RANDOM")
        for name in (("breaking", "fair"), ("larger", "repeat"))
    )
    gaps = pd.concat([small["change"], taught["accuracy_gap"]])
    control = (
        f"That random noise is far weaker. At equal strength, in a plane, the difference is "
        f"{_points(-gaps)} points in small models, and {_points(-larger['accuracy_gap'])} on one "
        "task in a 3B model"
    )
    is_clear = [(small["high"] < 0).any(), (taught["accuracy_gap_high"] < 0).any()]
    return (
        Answer("In part", ours, wider["appears"].any() and not in_a_plane.passed),
        Answer("In part", control, not any(is_clear) and (larger["gap_high"] < 0).all()),
    )


@F3.add(
    "Section 5.3",
    "09_interventions#does-swapping-two-dates-swap-the-answer",
    "The answer depends on the shape",
)
def use(e: Evidence) -> Answers:
    """The control is an equally long swap within a circle of shuffled months."""
    found = solver.binding(e)
    rows = e.table("binding", "swaps").query("layer == layer.min()")
    share = rows.groupby("kind")["share"].agg(_points)
    figures = (
        f"Swapping two dates on the circle swaps {share[OWN_WAY]}% of the solver's answers. With "
        f"shuffled months, {share[OWN_WAY + SHUFFLED]}%; in the paper's plane, "
        f"{share[PLANE + STRETCHED]}%"
    )
    return (
        _untested("The paper infers it from the noise, and from a correlation with accuracy"),
        Answer("Yes", figures, all(found.cases)),
    )


@PLACES.add("Table 5", "10_cities#does-the-sphere-win", "Cities lie on a sphere")
def cities(e: Evidence) -> Answers:
    """The control is a cylinder that has height."""
    theirs = published.city_scores()["sphere"]
    rows = e.rows("cities", "scores").query("site == 'RC' and test != 'unseen cities'")
    own, rival = (rows[rows["shape"] == name].set_index("model") for name in ("sphere", "cylinder"))
    as_published = e.rows("replica", "scores").query("shape == 'sphere'")["score"]
    ours = f"The sphere wins with {span(as_published, 1)}. The paper has {span(theirs, 1)}"
    lead = rival["score"] - own["score"]
    control = (
        "Its rival in the authors' code is a cylinder with no height. One with height scores "
        f"{span(rival['score'], 1)}"
    )
    return (
        Answer("Yes", ours, all(shapes.sphere_as_published(e).cases)),
        Answer("Cannot tell", control, (lead.abs() < own["score_std"]).all()),
    )


@POSTER.add(
    "Poster",
    "11_fullness#do-nouns-fill-more-space-than-articles",
    "Content words spread more evenly than function words",
)
def word_classes(e: Evidence) -> Answers:
    """The control is groups of equal size."""

    def compared(rows: pd.DataFrame, column: str, opening: str, more: str = "") -> Answer:
        middle = rows[rows["layer"] == rows["layer"].max() // 2]
        content, function = (
            middle[middle["group"].isin(tags)][column] for tags in (POSTER_OPEN_CLASSES, FUNCTION)
        )
        figures = f"{opening} {span(content)}, against {span(function)}{more}"
        return Answer("Yes", figures, content.min() > function.max())

    equal = e.table("subspaces", "equal").query("measure == 'isoscore'")
    return (
        compared(e.table("subspaces", "full"), "isoscore", "Their evenness, or IsoScore, is"),
        compared(equal, "value", "At equal size it is", ". Most of that goes with vocabulary"),
    )


@POSTER.add(
    "Poster, Fig. 4",
    "12_pretraining#does-a-readers-gaze-empty-the-space",
    "Training on a reader's gaze empties the last layer",
)
def gaze(e: Evidence) -> Answers:
    """The control is the same training on shuffled gaze."""
    left = poster.last_layer(e, ["Italian"]).groupby("task")["linear_id"].agg(span, digits=0)
    before, after = POSTER_GAZE["linear_id"]
    ours = (
        f"From {left['nothing']} dimensions to {left['gaze']}, on one reader. The poster's goes "
        f"from {before} to {after}"
    )
    control = f"Shuffled gaze, which has nothing to teach, leaves {left['shuffled gaze']}"
    is_partly = all(poster.gaze_itself(e).cases) and not all(poster.needs_gaze(e).cases)
    return Answer("Yes", ours, all(poster.gaze(e).cases)), Answer("In part", control, is_partly)


@POSTER.add(
    "Poster, Fig. 2",
    "12_pretraining#does-the-order-of-the-lessons-matter",
    "Training on sorted sentences leaves the space less even",
)
def curricula(e: Evidence) -> Answers:
    """The control is a second seed. Nothing shows that runs this short can tell orders apart."""
    ends = poster.checkpoints(e).groupby(["order", "seed"])["isoscore"].last()
    random, ordered, _ = poster.by_order(e, ends)
    full, emptied = POSTER_PRETRAINING["isoscore"]
    ours = (
        f"Our runs are far shorter. IsoScore ends at {span(ordered)}. The poster has {emptied}, "
        f"and {full} unsorted"
    )
    is_level = ordered.min() > 0.9 * random.max()
    return (
        Answer("Cannot tell", ours, is_level),
        Answer("Cannot tell", f"Two random orders end at {span(random)}", is_level),
    )
