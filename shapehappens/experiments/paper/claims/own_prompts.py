"""The paper's Table 4, on the authors' own prompts."""

import pandas as pd

from shapehappens.experiments.claim import OURS, Claims, Evidence, Finding, NoEvidence, span

from ..deciding_run import AUTHORS, INDEPENDENT
from ..published import best_shapes
from ..table_four import WORD_COUNTS
from ..temporal_shapes import FEATURES
from .larger import MARGIN

CLAIMS = Claims[Finding]()
CHAPTER = "07_table_four"
MAIN_MODELS = ("Llama-3.2-3B-Instruct", "Qwen2.5-3B-Instruct", "gemma-2-2b-it")
TIE = 0.01  # two classes fit every shape alike


def published_scores() -> pd.DataFrame:
    """Return the rows of Table 4 for the paper's three main models."""
    return best_shapes().query("model in @MAIN_MODELS")


def reported_shape(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep the row of the shape that the paper reports, with the ``winner`` and if it ``wins``."""
    samples = scores.groupby(["reader", "task", "sample"])["score"]
    rows = scores.assign(
        winner=scores["shape"][samples.transform("idxmax")].to_numpy(),
        wins=scores["score"] >= samples.transform("max") - TIE,
    )
    return rows[rows["shape"] == rows["task"].map(lambda task: FEATURES[task].expected)]


def read_by(e: Evidence, reader: str) -> pd.DataFrame:
    """Return one reader's rows of `reported_shape`."""
    rows = reported_shape(e.table("wordcounts", "scores"))
    return rows[rows["reader"] == reader]


def _tasks(is_met: pd.Series) -> str:
    return ", ".join(f"`{task}`" for task in is_met.index[~is_met]) or "none"


@CLAIMS.add(
    OURS,
    f"{CHAPTER}#do-the-scores-need-a-model",
    "Does a count of the words reach Table 4's scores?",
)
def words_reach(e: Evidence) -> Finding:
    """Per task, averaged over the samples: the published shape scores at least as high on word
    counts as in the lowest of the paper's three main models."""
    own = read_by(e, WORD_COUNTS).groupby("task", sort=False)["score"].mean()
    is_met = own >= published_scores().groupby("task")["score"].min()[own.index]
    measured = f"Word counts score {span(own, 1)}. They fall short on {_tasks(is_met)}"
    return Finding(measured, [WORD_COUNTS], is_met, detectable="The lowest published score")


@CLAIMS.add(
    OURS,
    f"{CHAPTER}#do-the-winners-need-a-model",
    "Does a count of the words pick Table 4's shapes?",
)
def words_pick(e: Evidence) -> Finding:
    """Per task: the published shape wins on word counts, or ties within 0.01, in most samples."""
    is_met = read_by(e, WORD_COUNTS).groupby("task", sort=False)["wins"].mean() > 0.5
    measured = f"They pick another shape on {_tasks(is_met)}"
    return Finding(measured, [WORD_COUNTS], is_met, detectable="A win in most samples")


def _circle(e: Evidence, dates: str) -> pd.DataFrame:
    """Return each reader's row of the circle at LP, with its ``winner`` and whether it ``wins``."""
    if not e.table("deciding", "accuracy").set_index("dates")["above_chance"][dates]:
        raise NoEvidence("The model is not clearly above chance, so its right answers may be luck")
    rows = e.table("deciding", "scores").query("dates == @dates").assign(task="date", sample=0)
    rows = reported_shape(rows).set_index("reader")
    return rows.assign(wins=rows["wins"] & (rows["score"] > rows["shuffled"] + MARGIN))


def _in_the_model(e: Evidence, dates: str) -> Finding:
    model = e.profile.larger.model.label
    own = _circle(e, dates).loc[model]
    at_te = e.table("deciding", "expression").query("dates == @dates and shape == 'circular'")
    can_find = (at_te["score"] > at_te["shuffled"] + MARGIN).all()
    return Finding(
        f"The circle scores {own['score']:.2f}, against {own['shuffled']:.2f} shuffled, and the "
        f"winner is {own['winner']}",
        [model],
        [own["wins"]],
        e.planted("circular", "paper") if can_find else "",
        f"A winning score of over {own['shuffled'] + MARGIN:.2f}",
    )


CIRCLE = f"{CHAPTER}#does-the-circle-win-in-a-model-of-the-papers-size"


@CLAIMS.add("F1, Table 4", CIRCLE, "On the authors' `date` prompts, the circle wins at LP")
def own_circle(e: Evidence) -> Finding:
    """On the first 500 prompts that the model answers correctly: among the authors' shapes the
    circle wins, 0.3 above shuffled labels."""
    return _in_the_model(e, AUTHORS)


@CLAIMS.add(OURS, CIRCLE, "Does that win need a trained model?")
def own_circle_needs_a_model(e: Evidence) -> Finding:
    """On the same rows, per control: the circle does not win there. If it does not win in the
    model either, there is nothing to test."""
    rows, model = _circle(e, AUTHORS), e.profile.larger.model.label
    controls = rows.drop(model)
    parts = (
        f"{row.score:.2f} in {row.Index}, where {row.winner} wins" for row in controls.itertuples()
    )
    cases = ~controls["wins"] if rows.loc[model, "wins"] else []
    return Finding(
        f"The circle scores {', and '.join(parts)}", [model], cases, "", "Another winner"
    )


@CLAIMS.add(
    OURS,
    f"{CHAPTER}#does-it-go-when-the-dates-are-independent",
    "Does it win with independent dates?",
)
def independent_circle(e: Evidence) -> Finding:
    """The same rule as on the authors' prompts."""
    return _in_the_model(e, INDEPENDENT)
