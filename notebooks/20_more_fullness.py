# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # More on the poster
#
# These results stand behind [How full is the space?](11_fullness.ipynb) and [What does training do to
# it?](12_pretraining.ipynb)

# %% tags=["parameters"]
profile = "book"
corpus = None  # as in the chapter on training
scores = None

# %% tags=["hide-input"]

import altair as alt
import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.poster import published
from shapehappens.experiments.poster.layer_spectra import twonn
from shapehappens.experiments.poster.word_classes import CONTENT, FUNCTION
from shapehappens.profiles import get_profile

settings = get_profile(profile)
poster, tables = settings.poster, results("fullness", profile)

# %% [markdown]
# ## Is the cloud a thin, curved sheet?
#
# Linear-ID takes a winding curve for a full space. So could the words lie on a curved surface of few
# dimensions, as the **manifold hypothesis** says? That takes a measure which looks only nearby.
#
# [**TwoNN**](../book/glossary.md#twonn) (Facco et al., 2017) compares each point's distances to its two nearest
# neighbours. On a line the second is often much further than the first. The more dimensions there
# are, the more alike the two become. We use the version in scikit-dimension.

# %% tags=["hide-input"]
rng, d = np.random.default_rng(0), 50
ball, along = rng.normal(size=(2000, d)), rng.uniform(0, 2 * np.pi, (2000, 1))
clouds = {
    "a ball": ball,
    "a flat disc of 10 dimensions": ball * (np.arange(d) < 10),
    "a curve that winds through every axis": np.cos(along * np.arange(1, d + 1)),
}
both = pd.DataFrame(
    {name: [sh.linear_id(X), twonn(X)] for name, X in clouds.items()},
    index=["Linear-ID", "TwoNN"],
).T
table(both, f"Three known clouds in {d} dimensions.", digits=0)

# %% [markdown]
# TwoNN sees that the curve has one dimension, and gets the disc about right. But it gives the ball
# far fewer dimensions than it has: a few thousand points are too few to fill it.
#
# So a low TwoNN needs a control. Ours is a Gaussian cloud with the words' own covariance, which is as
# uneven as they are, and not curved at all.
#
# A second trap is that a word's nearest neighbour is usually the same word in another sentence. So we
# also measure a cloud that has each word once.

# %% tags=["hide-input"]
near = tables["neighbours"]
figure(
    alt.vconcat(
        *(
            charts.panels(
                charts.curves(near, column, title, by="cloud", height=140),
                near,
                "model",
            )
            for column, title in (
                ("twonn", "TwoNN (dimensions)"),
                ("linear_id", "Linear-ID (dimensions)"),
            )
        )
    ),
    f"Both estimates on {near['n'].max():,} points of each cloud, without first words.",
    "TwoNN is far below Linear-ID in both models, and lowest for words as they come.",
)

# %% [markdown]
# **By this measure the manifold hypothesis holds.** With each word taken once, TwoNN finds 9 to 19
# dimensions, where Linear-ID finds over 500. The Gaussian control has 63 or more.
#
# Read that as a comparison, and not as a count. TwoNN sees only the smallest scale, so tight clumps
# of related words would lower it just as a smooth sheet would.
#
# ## Where is the calendar in the spectrum?
#
# The two halves of the book meet here. How much of the variance among dates does the circle explain?
# We take the `date` prompts at TE, and regress the activations on the circle's two coordinates.
#
# Twelve month vectors span 11 dimensions, so by luck a plane holds 2/11 of their variance. So the
# control moves the months to random places in the year.

# %% tags=["hide-input"]
calendar = tables["calendar"]
names = {
    "months": "which month it is",
    "circle": "the circle",
    "control": "a circle of shuffled months",
}
shares = calendar.melt(["model", "layer"], list(names), "part", "share").replace(
    {"part": names}
)
figure(
    charts.panels(
        charts.curves(
            shares, "share", "share of the variance", by="part", width=185, height=160
        ),
        shares,
        "model",
    ),
    "What the variance among dates at TE is made of. The control is the median over 200 orders of the months.",
    "In trained models the circle starts at about 0.3, well above its control. In the untrained one the two coincide.",
)
spectrum = tables["spectrum"].rename(
    columns={"variance": "all the variance", "circle": "the circle's part"}
)
spectrum = spectrum.query("axis <= 20").melt(
    ["model", "axis"], ["all the variance", "the circle's part"], "part", "share"
)
figure(
    charts.panels(
        charts.curves(
            spectrum,
            "share",
            "share of the variance",
            by="part",
            x="axis",
            x_title="principal axis",
            width=185,
            height=160,
        ),
        spectrum,
        "model",
    ),
    "The spectrum at the middle layer, and how much of each axis belongs to the circle.",
    "In trained models the circle lies in the first three axes. The untrained spectrum is flat, with no circle.",
)

# %% [markdown]
# The circle is no faint trace. It holds about 30% of the variance among dates in the early layers,
# and a quarter in the middle. That is about twice what shuffled months get.
#
# In the middle layer, nine tenths of it lies in the top three principal axes. That is why [noise in
# the top components](09_interventions.ipynb) is such a hard control. It is also why `discover`, which
# weighs directions by their variance, can see the circle at all.
#
# This is the variance among prompts that are all about dates. Among all the words of a corpus, the circle
# would be a far smaller part.
#
# ## Every tag and distance, at every layer
#
# The first five tags are content words: nouns, names (PROPN), verbs, adjectives and adverbs. The
# numerals, which we count with them, are next. Below come the function words: pronouns, auxiliaries,
# prepositions (ADP), determiners, two kinds of conjunction, and punctuation. A word of several tokens is
# read at its first.

# %% tags=["hide-input"]
classes = results("subspaces", profile)
full = classes["full"]
equal = (
    classes["equal"]
    .pivot_table("value", ["language", "grouping", "group", "layer"], "measure")
    .reset_index()
)
table(
    classes["corpus"].set_index(["model", "language"]),
    "The dev and test parts of UD English EWT and Italian ISDT, in sentences of six words or more.",
)


def ordered(rows, grouping):
    rows = rows[rows["grouping"] == grouping]
    if grouping == "part of speech":
        return rows.sort_values(
            "group",
            key=lambda tags: tags.map((CONTENT + FUNCTION).index),
            kind="stable",
        )
    distance = rows["group"].str.split().str[0].astype(int)
    names = distance.map("{:+d}".format).replace("+0", "root")
    return rows.assign(distance=distance, group=names).sort_values(
        "distance", kind="stable"
    )


def maps(rows, grouping, measure):
    rows, title = ordered(rows, grouping), charts.MEASURE_TITLES[measure]
    if measure == "isoscore":
        rows, title = rows.assign(isoscore=100 * rows["isoscore"]), "IsoScore × 100"
    return alt.hconcat(
        *(
            charts.heat_map(
                part, "group", measure, f"{language}: {title}", ".0f", step=24
            )
            for language, part in rows.groupby("language")
        )
    )


figure(
    charts.per_measure(
        lambda measure, _: maps(full, "part of speech", measure), stacked=True
    ),
    "Every word of each tag, as the poster has it.",
    "Four heat maps of tags by layers. Nouns, names, verbs and adjectives are bright. Function words are dark in IsoScore, and brighten with depth in Linear-ID.",
)

# %% [markdown]
# Linear-ID is less to be trusted than IsoScore. Italian has only 214 subordinating conjunctions (SCONJ)
# here, so their row cannot pass 213, whatever the model does. Now the same at equal size.

# %% tags=["hide-input"]
figure(
    charts.per_measure(
        lambda measure, _: maps(equal, "part of speech", measure), stacked=True
    ),
    f"The mean over {poster.resamples} samples of {poster.group_n} words of each tag.",
    "Four heat maps. IsoScore keeps its pattern. Linear-ID is nearly the same for all tags after the first layers.",
)

# %% [markdown]
# The gap in Linear-ID nearly closes by the middle layers. That is partly the price of a fair test, since
# 150 points allow 149 dimensions at most.
#
# The groups by distance to the head differ in size by a factor of 50 and more.

# %% tags=["hide-input"]
figure(
    charts.per_measure(
        lambda measure, _: maps(full, "head distance", measure), stacked=True
    ),
    "Every word at each distance from its head.",
    "Four heat maps of distances by layers. Linear-ID falls towards both ends. IsoScore peaks at minus 2, minus 3 and the root.",
)
figure(
    charts.per_measure(
        lambda measure, _: maps(equal, "head distance", measure), stacked=True
    ),
    "The same at equal size. Distances with too few words are left out.",
    "Four heat maps. Linear-ID is now level across distances, and IsoScore keeps its peaks.",
)

# %% [markdown]
# The peaks at −2, −3 and the root, the word that has no head, are where nouns and verbs stand.
#
# ## Fine-tuning on five tasks
#
# A run that learned nothing would tell us nothing, so first the held-out scores.

# %% tags=["hide-input"]
tuned = results("finetuning", profile)
layers, marks = (
    t.assign(
        run=t["task"].replace("nothing", "pretrained")
        + (", " + t["reader"]).replace(", none", "")
    )
    for t in (tuned["layers"], tuned["scores"])
)


def learned(studies):
    rows = marks[marks["study"].isin(studies)]
    is_main = rows["score"].isin(["accuracy", "Spearman"])
    main, second = rows[is_main].set_index("run"), rows[~is_main].set_index("run")
    also = (
        second["score"]
        + second["value"].map(" {:z.2f}".format)
        + second["baseline"].map(" ({:z.2f})".format)
    )
    return main[["steps", "score", "value", "low", "high", "baseline"]].assign(
        also=also.to_numpy()
    )


table(
    learned(["tasks"]),
    f"{poster.english.label} on held-out data, with 95% intervals. The baseline, also in brackets, ignores the text. Spearman's correlation is the mean over five gaze measures.",
)

# %% [markdown]
# Every run learned its task. For complexity, the corpus only says which of two versions of a sentence
# is the harder. So the model sees both, and the output layer reads the difference of their mean
# vectors. It beats the obvious shortcut too: picking the longer sentence gets 76% right.

# %% tags=["hide-input"]
english = layers.query("study == 'tasks'")
words = english.query("unit == 'word'")
figure(
    charts.per_measure(
        lambda column, title: charts.heat_map(
            words, "run", column, title, ".3f" if column == "isoscore" else ".0f"
        ),
        stacked=True,
    ),
    f"The counterpart of the poster's Fig. 3, on {words['n'].max():,} words of English EWT that no run trained on.",
    "Two heat maps of runs by layers. All rows start alike, and most darken in the last layers.",
)
top = english[english["layer"] == english["layer"].max()]
last = (
    top.pivot_table("linear_id", "run", "unit", sort=False)
    .astype(int)
    .add_suffix(" vectors")
)
last["poster"] = (
    top.groupby("run", sort=False)["task"].first().map(published.POSTER_TUNED)
)
table(
    last,
    f"Linear-ID at the last layer. A sentence is the mean of its tokens, and there are {top['n'].min()} of them.",
)

# %% [markdown]
# The poster's starting value of 308 is close to that of our sentence vectors, so compare that column.
# Our rule uses words, as 400 sentences put a low ceiling on Linear-ID.
#
# As on the poster, the lower layers keep their dimensions, and the last ones lose some. Complexity
# ends within a few dimensions of the poster's value, and the readers at the top of its range or a
# little above.
#
# Sentiment does not match. The poster's model ends at 4, and ours keeps most of its dimensions while
# getting 86% right. So a task can be learned long before the space collapses.
#
# ## Did the runs on gaze learn?

# %% tags=["hide-input"]
table(
    learned(["English", "Italian"]),
    f"{poster.multilingual.label} on the two texts that each run held out. Readers are named by their language and number.",
)

# %% [markdown]
# Every run on true gaze ranks its reader's words on new texts, and beats the constant guess. Each
# shuffled run does worse than its twin. One reaches a correlation of 0.2 all the same, perhaps
# because gaze and many directions of the space both go with word length.
#
# ## The curricula, layer by layer

# %% tags=["hide-input"]
pretraining = results("pretraining", profile, corpus=corpus, scores=scores)
log = pretraining["checkpoints"]
log["run"] = log["order"].where(
    log["order"] != "random", "random, seed " + log["seed"].astype(str)
)
losses = log[log["layer"] == log["layer"].max()][["run", "order", "epoch", "loss"]]
losses["unigram"] = pretraining["corpus"]["unigram_loss"].iloc[0]
figure(
    charts.curves(
        losses,
        "loss",
        "held-out loss (nats)",
        by="run",
        x="epoch",
        dashed="unigram",
        zero=False,
        width=520,
        height=220,
    ),
    "The loss on masked tokens. The dashed line is that of guessing from token frequencies alone.",
    "Six curves fall from the dashed line, and end close to one another.",
)
final = log[log["epoch"] == log["epoch"].max()]
figure(
    charts.per_measure(
        lambda column, title: charts.curves(
            final[["run", "layer", column]], column, title, by="run", zero=False
        )
    ),
    "Every layer at the end, as in the bottom row of the poster's Fig. 2.",
    "Two panels of six curves over layers.",
)

# %% [markdown]
# An inverted order's loss leaps at the end of the first four epochs, when the model has just seen nothing
# but the easiest sentences.
#
# Below the last layer, the Gulpease orders have the lowest IsoScore. The orders by length do not share
# that gap, and our rule looks only at the last layer.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if (profile, corpus) == ("book", None):
    with checking(
        "TwoNN sees that the curve has one dimension, and gets the disc about right"
    ):
        assert_near(both["TwoNN"].iloc[2], 1, within=0.5)
        assert_near(both["TwoNN"].iloc[1], 10, within=1.5)
    with checking("it gives the ball far fewer dimensions than it has"):
        assert both["TwoNN"].iloc[0] < 40
    with checking("TwoNN finds 9 to 19 dimensions, where Linear-ID finds over 500"):
        once = near.query("cloud == 'each word once'")
        assert_near(once["twonn"].agg(["min", "max"]), [9, 19], within=0.5)
        assert once["linear_id"].min() > 500
    with checking("The Gaussian control has 63 or more"):
        assert_near(near.query("cloud == 'Gaussian'")["twonn"].min(), 63, within=0.5)
    trained = [each.label for each in settings.cue_models]
    own = calendar.query("model in @trained").set_index("model")
    middle = own.groupby("model").apply(lambda rows: rows.iloc[len(rows) // 2])
    with checking("The circle is no faint trace"):
        assert (own["circle"] > own["high"]).all()
    with checking(
        "about 30% of the variance among dates in the early layers, and a quarter in the middle"
    ):
        assert_near(own.query("layer <= 5")["circle"], 0.3, within=0.04)
        assert_near(middle["circle"], 0.25, within=0.03)
    with checking("That is about twice what shuffled months get"):
        assert_near(middle["circle"] / middle["control"], 2, within=0.4)
    with checking("nine tenths of it lies in the top three principal axes"):
        for name in trained:
            top_three = tables["spectrum"].query("model == @name")["circle"][:3].sum()
            assert top_three > 0.9 * middle.loc[name, "circle"]
    with checking("Italian has only 214 subordinating conjunctions"):
        assert (
            classes["dealt"]
            .query("language == 'Italian' and group == 'SCONJ'")["n"]
            .item()
            == 214
        )
    main = learned(["tasks", "English", "Italian"])
    is_true, by_run = ~main.index.str.startswith("shuffled"), last["sentence vectors"]
    with checking("Every run learned its task"):
        assert (main["low"] > main["baseline"])[is_true].all()
    with checking("picking the longer sentence gets 76% right"):
        assert_near(marks["by_length"].max(), 0.76, within=0.005)
        assert main.loc["complexity", "low"] > 0.76
    with checking("Complexity ends within a few dimensions of the poster's value"):
        assert_near(by_run["complexity"], 249, within=9)
    with checking("the readers at the top of its range or a little above"):
        assert by_run.filter(like="gaze").between(200, 250).all()
    with checking("ours keeps most of its dimensions while getting 86% right"):
        assert by_run["sentiment"] > 240
        assert_near(main.loc["sentiment", "value"], 0.86, within=0.005)
    with checking(
        "ranks its reader's words on new texts, and beats the constant guess"
    ):
        fits = marks.query("score == 'R²' and ~task.str.startswith('shuffled')")
        assert (fits["value"] > fits["baseline"].clip(0)).all()
    with checking("One reaches a correlation of 0.2 all the same"):
        assert_near(main["value"][~is_true].max(), 0.2, within=0.05)
    with checking("leaps at the end of the first four epochs"):
        for _, run in losses[losses["order"].str.endswith("inverted")].groupby("run"):
            loss = run.set_index("epoch")["loss"]
            assert all(loss[end] > loss[round(end - 0.2, 1)] for end in (1, 2, 3, 4))
