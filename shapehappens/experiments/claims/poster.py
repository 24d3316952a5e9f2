"""The poster's claims."""

import pandas as pd

from ...spectrum import MEASURES
from ..published import POSTER_GAZE, POSTER_OPEN_CLASSES
from ..subspaces import FUNCTION
from .claim import Claims, Evidence, Finding, span

CLAIMS = Claims()


def _words(e: Evidence) -> pd.DataFrame:
    return e.tables["fullness"]["layers"].query("cloud == 'without first words' and layer > 0")


@CLAIMS.add("Introduction", "10_fullness", "Vectors lie in a narrow cone")
def cone(e: Evidence) -> Finding:
    """Per model and layer after the embedding: two words have a mean cosine above 0.3."""
    rows = _words(e)
    return Finding(f"Mean cosine {span(rows['cosine'])}", rows["model"], rows["cosine"] > 0.3)


@CLAIMS.add("Introduction", "10_fullness", "They lie on a manifold of far fewer dimensions")
def manifold(e: Evidence) -> Finding:
    """No rule: a linear measure only bounds a curved manifold's dimension from above."""
    rows = _words(e)
    return Finding(f"Linear-ID {span(rows['linear_id'], 0)}", rows["model"], [])


def _last_layer(e: Evidence, studies: list[str]) -> pd.DataFrame:
    """Return the last layer's words, with each measure also as a share of the pretrained one."""
    rows = e.tables["finetuning"]["layers"].query("unit == 'word'")
    rows = rows[rows["study"].isin(studies)]
    rows = rows[rows["layer"] == rows["layer"].max()]
    before = rows.groupby("study")[list(MEASURES)].transform("first")
    return rows.join((rows[list(MEASURES)] / before).add_suffix("_kept"))


@CLAIMS.add("Formulas, Fig. 4", "12_finetuning", "Pretrained XLM-R ends at 0.031 and 540")
def pretrained(e: Evidence) -> Finding:
    """Per measure, on Italian words: within a tenth of the poster's value."""
    row = _last_layer(e, ["Italian"]).iloc[0]
    close = (row[list(MEASURES)] / POSTER_GAZE.loc["nothing"] - 1).abs() < 0.1
    measured = f"IsoScore {row['isoscore']:.3f}, Linear-ID {row['linear_id']}"
    return Finding(measured, [row["model"]], close if "xlm-roberta" in row["model"] else [])


@CLAIMS.add("Fig. 3", "12_finetuning", "Fine-tuning cuts Linear-ID from 308 to as low as 4")
def tuned(e: Evidence) -> Finding:
    """Per run, on words: the last layer's Linear-ID falls by a tenth or more."""
    rows = _last_layer(e, ["tasks"])
    after = rows.iloc[1:]
    measured = f"{rows['linear_id'].iloc[0]} before, and {span(after['linear_id'], 0)} after"
    return Finding(measured, rows["model"], after["linear_id_kept"] <= 0.9)


@CLAIMS.add("Fig. 4", "12_finetuning", "Training on gaze lowers both measures, to 0.001 and 80")
def gaze(e: Evidence) -> Finding:
    """Per Italian run and measure: the last layer falls by a tenth or more."""
    rows = _last_layer(e, ["Italian"]).query("task in ['gaze', 'centred gaze']")
    measured = f"IsoScore {span(rows['isoscore'], 4)}, Linear-ID {span(rows['linear_id'], 0)}"
    return Finding(measured, rows["model"], rows.filter(like="_kept").stack() <= 0.9)


@CLAIMS.add("Fig. 4, our control", "12_finetuning", "That fall needs true gaze")
def needs_gaze(e: Evidence) -> Finding:
    """Per shuffled run and measure: the last layer keeps half of its value or more."""
    rows = _last_layer(e, ["English", "Italian"])
    rows = rows[rows["task"].str.startswith("shuffled")]
    measured = (
        f"Shuffled: IsoScore {span(rows['isoscore'], 4)}, Linear-ID {span(rows['linear_id'], 0)}"
    )
    return Finding(measured, rows["model"], rows.filter(like="_kept").stack() >= 0.5)


@CLAIMS.add("Fig. 4, our control", "12_finetuning", "True gaze goes further than shuffled gaze")
def gaze_itself(e: Evidence) -> Finding:
    """Per shuffled run and measure: true gaze ends a tenth or more below it."""
    rows = _last_layer(e, ["English", "Italian"])
    named = rows.set_index([rows["task"].str.removeprefix("shuffled "), "reader"])
    is_shuffled = named["task"].str.startswith("shuffled")
    true, dealt = named[~is_shuffled], named[is_shuffled]
    true, measures = true.loc[dealt.index], list(MEASURES)
    measured = f"Linear-ID {span(true['linear_id'], 0)}; shuffled {span(dealt['linear_id'], 0)}"
    return Finding(measured, rows["model"], (true[measures] <= 0.9 * dealt[measures]).stack())


def _by_order(e: Evidence, values: pd.Series) -> tuple[pd.Series, pd.Series, list[str]]:
    """Part a value per run into the random runs' and the curricula's, and name the model."""
    orders, bert = values.index.get_level_values("order"), e.profile.poster.bert
    own = orders.str.startswith("own score")
    model = f"a BERT of {bert.layers} × {bert.width}"
    return values[orders == "random"], values[(orders != "random") & ~own], [model]


def _checkpoints(e: Evidence) -> pd.DataFrame:
    log = e.tables["pretraining"]["checkpoints"]
    return log[log["layer"] == log["layer"].max()]


@CLAIMS.add("Fig. 2, top", "13_pretraining", "Sorted orders make the measures jump")
def jumps(e: Evidence) -> Finding:
    """Per curriculum: after the first epoch, IsoScore moves 1.5 times as much between checkpoints
    as under either random seed."""
    runs = _checkpoints(e).query("epoch >= 1").groupby(["order", "seed"])["isoscore"]
    random, ordered, model = _by_order(e, runs.agg(lambda values: values.diff().abs().mean()))
    measured = f"Steps of {span(ordered, 3)}, against {span(random, 3)}"
    return Finding(measured, model, ordered >= 1.5 * random.max())


@CLAIMS.add(
    "Fig. 2, bottom", "13_pretraining", "They end less full: IsoScore 0.03 to 0.06, not 0.12"
)
def curricula(e: Evidence) -> Finding:
    """Per curriculum and measure: it ends below both random seeds by more than their gap."""
    ends, cases, parts = _checkpoints(e).groupby(["order", "seed"]).last(), [], []
    for measure, title, digits in (("isoscore", "IsoScore", 2), ("linear_id", "Linear-ID", 0)):
        random, ordered, model = _by_order(e, ends[measure])
        cases += list(ordered < 2 * random.min() - random.max())
        parts.append(f"{title} {span(ordered, digits)}, against {span(random, digits)}")
    return Finding("; ".join(parts), model, cases)


@CLAIMS.add("Fig. 2", "13_pretraining", "The READ-IT order behaves like a random one")
def read_it(e: Evidence) -> Finding:
    """Per order by your own scores: IsoScore ends within a fifth of the random runs' mean."""
    ends = _checkpoints(e).groupby(["order", "seed"])["isoscore"].last()
    random, _, model = _by_order(e, ends)
    own = ends.filter(like="own score")
    if own.empty:
        return Finding("No READ-IT scores are at hand", [], [])
    measured = f"IsoScore {span(own)}, against {span(random)}"
    return Finding(measured, model, (own / random.mean() - 1).abs() < 0.2)


@CLAIMS.add(
    "Parts of speech", "11_subspaces", "Open classes spread more evenly than function words"
)
def tags(e: Evidence) -> Finding:
    """Per language and layer, at equal n: each open class has a higher IsoScore than every
    function class."""
    rows = e.tables["subspaces"]["equal"].query("measure == 'isoscore'")
    open_, closed = (
        rows[rows["group"].isin(group)].groupby(["language", "layer"])["value"]
        for group in (POSTER_OPEN_CLASSES, FUNCTION)
    )
    measured = f"IsoScore {open_.mean().mean():.3f} against {closed.mean().mean():.3f}"
    return Finding(measured, rows["model"], open_.min() > closed.max())


@CLAIMS.add("Head distance", "11_subspaces", "Both measures vary with the distance to the head")
def distances(e: Evidence) -> Finding:
    """Per language and measure, at equal n in the middle layer: the highest group is 1.2 times
    the lowest."""
    rows = e.tables["subspaces"]["equal"].query("grouping == 'head distance'")
    values = rows[rows["layer"] == rows["layer"].max() // 2].groupby(["measure", "language"])[
        "value"
    ]
    ratio = values.max() / values.min()
    isoscore, linear_id = (span(ratio[measure], 1) for measure in MEASURES)
    measured = f"Ratios of {isoscore} in IsoScore, and {linear_id} in Linear-ID"
    return Finding(measured, rows["model"], ratio >= 1.2)
