"""The poster's claims."""

import pandas as pd

from shapehappens.spectrum import MEASURES

from ..claim import OURS, Claims, Evidence, Finding, span
from .published import POSTER_GAZE, POSTER_OPEN_CLASSES
from .word_classes import FUNCTION

CLAIMS = Claims[Finding]()


def _words(e: Evidence) -> pd.DataFrame:
    return e.table("fullness", "layers").query("cloud == 'without first words' and layer > 0")


@CLAIMS.add("Introduction", "11_fullness#how-full-is-a-real-model", "Vectors lie in a narrow cone")
def cone(e: Evidence) -> Finding:
    """Per model and layer after the embedding: two words have a mean cosine above 0.3."""
    rows = _words(e)
    return Finding(f"Mean cosine {span(rows['cosine'])}", rows["model"], rows["cosine"] > 0.3)


@CLAIMS.add(
    "Introduction",
    "20_more_fullness#is-the-cloud-a-thin-curved-sheet",
    "They lie on a manifold of far fewer dimensions",
)
def manifold(e: Evidence) -> Finding:
    """Per model and layer, with each word taken once: TwoNN finds under a tenth of the dimensions,
    and fewer than in a Gaussian cloud with the words' covariance."""
    rows = e.table("fullness", "neighbours")
    wide = rows.pivot(index=["model", "layer", "dimensions"], columns="cloud", values="twonn")
    once, width = wide["each word once"], wide.index.get_level_values("dimensions")
    measured = f"TwoNN {span(once, 0)}, against {span(wide['Gaussian'], 0)} for the Gaussian"
    return Finding(measured, rows["model"], (once < width / 10) & (once < wide["Gaussian"]))


def last_layer(e: Evidence, studies: list[str]) -> pd.DataFrame:
    """Return the last layer's words, with each measure also as a share of the pretrained one."""
    rows = e.table("finetuning", "layers").query("unit == 'word'")
    rows = rows[rows["study"].isin(studies)]
    rows = rows[rows["layer"] == rows["layer"].max()]
    before = rows.groupby("study")[list(MEASURES)].transform("first")
    return rows.join((rows[list(MEASURES)] / before).add_suffix("_kept"))


@CLAIMS.add(
    "Formulas, Fig. 4",
    "12_pretraining#does-a-readers-gaze-empty-the-space",
    "Pretrained XLM-R ends at 0.031 and 540",
)
def pretrained(e: Evidence) -> Finding:
    """Per measure, on Italian words: within a tenth of the poster's value."""
    row = last_layer(e, ["Italian"]).iloc[0]
    close = (row[list(MEASURES)] / POSTER_GAZE.loc["nothing"] - 1).abs() < 0.1
    measured = f"IsoScore {row['isoscore']:.3f}, Linear-ID {row['linear_id']}"
    return Finding(measured, [row["model"]], close if "xlm-roberta" in row["model"] else [])


@CLAIMS.add(
    "Fig. 3",
    "20_more_fullness#fine-tuning-on-five-tasks",
    "Fine-tuning cuts Linear-ID from 308 to as low as 4",
)
def tuned(e: Evidence) -> Finding:
    """Per run, on words: the last layer's Linear-ID falls by a tenth or more."""
    rows = last_layer(e, ["tasks"])
    after = rows.iloc[1:]
    measured = f"{rows['linear_id'].iloc[0]} before, and {span(after['linear_id'], 0)} after"
    return Finding(measured, rows["model"], after["linear_id_kept"] <= 0.9)


@CLAIMS.add(
    "Fig. 4",
    "12_pretraining#does-a-readers-gaze-empty-the-space",
    "Training on gaze lowers both measures (there, to 0.001 and 80)",
)
def gaze(e: Evidence) -> Finding:
    """Per Italian reader trained as on the poster, and measure: the last layer falls by a tenth or
    more."""
    rows = last_layer(e, ["Italian"]).query("task == 'gaze'")
    measured = (
        f"IsoScore {span(rows['isoscore'], 4)}, Linear-ID {span(rows['linear_id'], 0)}, on "
        f"{_readers(rows)}"
    )
    return Finding(measured, rows["model"], rows.filter(like="_kept").stack() <= 0.9)


def _readers(rows: pd.DataFrame) -> str:
    count = rows["reader"].nunique()
    return f"{count} reader{'s' * (count != 1)}"


@CLAIMS.add(
    OURS,
    "12_pretraining#does-a-readers-gaze-empty-the-space",
    "Does shuffled gaze leave the space whole?",
)
def needs_gaze(e: Evidence) -> Finding:
    """Per shuffled run and measure: the last layer keeps half of its value or more."""
    rows = last_layer(e, ["English", "Italian"])
    rows = rows[rows["task"].str.startswith("shuffled")]
    measured = "; ".join(
        f"{task} leaves a Linear-ID of {span(runs['linear_id'], 0)}, on {_readers(runs)}"
        for task, runs in rows.groupby("task")
    )
    measured = measured[0].upper() + measured[1:]
    return Finding(measured, rows["model"], rows.filter(like="_kept").stack() >= 0.5)


@CLAIMS.add(
    OURS,
    "12_pretraining#does-a-readers-gaze-empty-the-space",
    "Does true gaze go further than shuffled gaze?",
)
def gaze_itself(e: Evidence) -> Finding:
    """Per shuffled run and measure: true gaze ends a tenth or more below it."""
    rows = last_layer(e, ["English", "Italian"])
    named = rows.set_index([rows["task"].str.removeprefix("shuffled "), "reader"])
    is_shuffled = named["task"].str.startswith("shuffled")
    true, dealt = named[~is_shuffled], named[is_shuffled]
    true, measures = true.loc[dealt.index], list(MEASURES)
    pairs = zip(true.index, true["linear_id"], dealt["linear_id"], strict=True)
    measured = "Linear-ID, true against shuffled: " + "; ".join(
        f"{own} against {other} ({task}, reader {reader})" for (task, reader), own, other in pairs
    )
    return Finding(measured, rows["model"], (true[measures] <= 0.9 * dealt[measures]).stack())


def by_order(e: Evidence, values: pd.Series) -> tuple[pd.Series, pd.Series, list[str]]:
    """Part a value per run into the random runs' and the curricula's, and name the model."""
    orders, bert = values.index.get_level_values("order"), e.profile.poster.bert
    own = orders.str.startswith("own score")
    model = f"a BERT of {bert.layers} × {bert.width}"
    return values[orders == "random"], values[(orders != "random") & ~own], [model]


def checkpoints(e: Evidence) -> pd.DataFrame:
    """Return the last layer of every run, over its training."""
    log = e.table("pretraining", "checkpoints")
    return log[log["layer"] == log["layer"].max()]


@CLAIMS.add(
    "Fig. 2, top",
    "12_pretraining#does-the-order-of-the-lessons-matter",
    "Sorted orders make the measures jump",
)
def jumps(e: Evidence) -> Finding:
    """Per curriculum: after the first epoch, IsoScore moves 1.5 times as much between checkpoints
    as under either random seed."""
    runs = checkpoints(e).query("epoch >= 1").groupby(["order", "seed"])["isoscore"]
    random, ordered, model = by_order(e, runs.agg(lambda values: values.diff().abs().mean()))
    measured = f"Steps of {span(ordered, 3)}, against {span(random, 3)}"
    least = f"Steps of {1.5 * random.max():.3f}"
    return Finding(measured, model, ordered >= 1.5 * random.max(), detectable=least)


@CLAIMS.add(
    "Fig. 2, bottom",
    "12_pretraining#does-the-order-of-the-lessons-matter",
    "They end less full: IsoScore 0.03 to 0.06, not 0.12",
)
def curricula(e: Evidence) -> Finding:
    """Per curriculum and measure: it ends below both random seeds by more than their gap.
    Nothing shows that a run this short can tell orders apart."""
    ends, cases, parts = checkpoints(e).groupby(["order", "seed"]).last(), [], []
    for measure, title, digits in (("isoscore", "IsoScore", 2), ("linear_id", "Linear-ID", 0)):
        random, ordered, model = by_order(e, ends[measure])
        cases += list(ordered < 2 * random.min() - random.max())
        parts.append(f"{title} {span(ordered, digits)}, against {span(random, digits)}")
    random = by_order(e, ends["isoscore"])[0]
    fall = 1 - (2 * random.min() - random.max()) / random.mean()
    return Finding("; ".join(parts), model, cases, detectable=f"A fall of {fall:.0%} in IsoScore")


@CLAIMS.add(
    "Fig. 2",
    "12_pretraining#does-the-order-of-the-lessons-matter",
    "The READ-IT order behaves like a random one",
)
def read_it(e: Evidence) -> Finding:
    """Per order by your own scores: IsoScore ends within a fifth of the random runs' mean."""
    ends = checkpoints(e).groupby(["order", "seed"])["isoscore"].last()
    random, _, model = by_order(e, ends)
    own = ends.filter(like="own score")
    if own.empty:
        return Finding("No READ-IT scores are at hand", [], [])
    measured = f"IsoScore {span(own)}, against {span(random)}"
    return Finding(measured, model, (own / random.mean() - 1).abs() < 0.2)


@CLAIMS.add(
    "Parts of speech",
    "11_fullness#do-nouns-fill-more-space-than-articles",
    "Content words spread more evenly than function words",
)
def tags(e: Evidence) -> Finding:
    """Per language and layer, at equal n: each open class has a higher IsoScore than every
    function class."""
    rows = e.table("subspaces", "equal").query("measure == 'isoscore'")
    open_, closed = (
        rows[rows["group"].isin(group)].groupby(["language", "layer"])["value"]
        for group in (POSTER_OPEN_CLASSES, FUNCTION)
    )
    measured = f"IsoScore {open_.mean().mean():.3f} against {closed.mean().mean():.3f}"
    return Finding(measured, rows["model"], open_.min() > closed.max())


@CLAIMS.add(
    "Head distance",
    "11_fullness#does-syntax-matter",
    "Both measures vary with the distance to the head",
)
def distances(e: Evidence) -> Finding:
    """Per language and measure, at equal n in the middle layer: the highest group is 1.2 times
    the lowest."""
    rows = e.table("subspaces", "equal").query("grouping == 'head distance'")
    values = rows[rows["layer"] == rows["layer"].max() // 2].groupby(["measure", "language"])[
        "value"
    ]
    ratio = values.max() / values.min()
    isoscore, linear_id = (span(ratio[measure], 1) for measure in MEASURES)
    measured = f"Ratios of {isoscore} in IsoScore, and {linear_id} in Linear-ID"
    return Finding(measured, rows["model"], ratio >= 1.2)
