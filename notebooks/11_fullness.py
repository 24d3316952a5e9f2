# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How full is the space?
#
# **A layer's vectors vary unevenly, yet they spread over most of their dimensions. Nouns spread more
# evenly than articles, as the poster finds.** Both of its measures are easily misled, by too few points
# or by a few huge coordinates.
#
# So far we have asked about one feature at a time. Our second source, [a
# poster](../book/sources.md), asks about all of a layer's vectors at once. In its models
# they have 768 numbers each, but how much of that room do they use?
#
# You will derive its two measures, learn three ways in which they mislead, and apply them to classes of
# words. The chapter runs in about 20 seconds, and [a lab](lab_fullness.ipynb) has you write them
# yourself.

# %% tags=["parameters"]
profile = "book"
d = 50  # dimensions of the synthetic clouds

# %% [markdown]
# ## Two summaries of one spectrum
#
# Centre a cloud of points, and take the eigenvalues $\lambda_1 \ge \dots \ge \lambda_D$ of its
# covariance: its variance along each principal axis. That list is its
# **spectrum**. A ball has them all equal, and a line has just one.
#
# [**Linear-ID**](../book/glossary.md#linear-id) counts how many axes it takes to hold 99% of the variance:
#
# $$\text{Linear-ID} = \min \Big\{ k : \sum_{i \le k} \lambda_i \ge 0.99 \sum_i \lambda_i \Big\}.$$
#
# [**IsoScore**](../book/glossary.md#isoscore) asks how far the eigenvalues are
# from being equal. Scale them to the length of a ball's,
# $\tilde\lambda = \sqrt{D}\, \lambda / \lVert \lambda \rVert$, and measure the gap, as a share of a
# line's. That is the *isotropy defect*:
#
# $$\delta = \frac{\lVert \tilde\lambda - \mathbf{1} \rVert}{\sqrt{2 (D - \sqrt{D})}}.$$
#
# The poster's text has $1 - \delta$. Its figures use the published IsoScore (Rudman et al., 2022), which goes a step
# further. Expanding the square gives $\sum_i \tilde\lambda_i = D - \delta^2 (D - \sqrt D)$,
# and that sum, squared and divided by $D$, is the *participation ratio*:
#
# $$\text{PR} = \frac{(\sum_i \lambda_i)^2}{\sum_i \lambda_i^2}, \qquad \text{IsoScore} = \frac{\text{PR} - 1}{D - 1}.$$
#
# With $k$ equal axes PR is $k$, so IsoScore reads as the share of the dimensions in use. The two formulas
# rank clouds alike, but their values cannot be mixed. This book uses the published one.

# %%
import numpy as np
import pandas as pd

import shapehappens as sh

rng = np.random.default_rng(0)
X = rng.normal(size=(5000, d)) * np.geomspace(1, 0.05, d)  # [points, dimensions]
variances = np.linalg.eigvalsh(np.cov(X.T))[::-1]

ratio = variances.sum() ** 2 / np.sum(variances**2)
needed = np.argmax(variances.cumsum() >= 0.99 * variances.sum()) + 1
print(f"By hand: IsoScore {(ratio - 1) / (d - 1):.3f}, Linear-ID {needed}")
print(f"Package: IsoScore {sh.isoscore(X):.3f}, Linear-ID {sh.linear_id(X)}")

# %% [markdown]
# ## Where the measures break
#
# Try them on clouds whose shape we know.

# %%
ball, along = rng.normal(size=(5000, d)), rng.uniform(0, 2 * np.pi, (5000, 1))
clouds = {
    "a ball": ball,
    "a line": ball * (np.arange(d) < 1),
    "a flat disc of 10 dimensions": ball * (np.arange(d) < 10),
    "a ball far from the origin": ball + 5,
    "a curve that winds through every axis": np.cos(along * np.arange(1, d + 1)),
    "a ball with one axis 10 times as long": ball * np.where(np.arange(d) < 1, 10, 1),
    "a ball of only 20 points": ball[:20],
}
known = pd.DataFrame(
    [
        {"IsoScore": sh.isoscore(X), "Linear-ID": sh.linear_id(X)}
        for X in clouds.values()
    ],
    list(clouds),
)
known.round(2)

# %% [markdown]
# The first three rows are as they should be. The next two show what the measures cannot see. The far
# ball's vectors all point the same way, in a **narrow cone**, but both measures centre the cloud first.
# And the curve has one dimension, but counts as full.
#
# The last two rows are traps.
#
# **A few rogue dimensions.** Transformers tend to have a handful of coordinates far larger than the rest
# (Timkey and van Schijndel, 2021). One is enough to make IsoScore collapse, while Linear-ID hardly moves.
# IsoScore mostly reports the top of the spectrum, and Linear-ID the tail.
#
# **Too few points.** With $n$ points there are at most $n - 1$ axes. Even with many more points than
# dimensions, chance makes the eigenvalues unequal. So compare clouds only at equal $n$.
#
# ## How full is a real model?
#
# RoBERTa is an *encoder*, in which each token sees the whole sentence. GPT-2 is a *decoder*, in which it
# sees only what came before. `sh.layer_profile` measures every layer of either kind. Here it has read web
# text, from the English EWT treebank.

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.poster import published
from shapehappens.experiments.poster.word_classes import CONTENT, FUNCTION
from shapehappens.profiles import get_profile

poster, tables = get_profile(profile).poster, results("fullness", profile)
layers = tables["layers"][
    ["model", "cloud", "layer", "isoscore", "linear_id", "cosine", "n"]
]
figure(
    charts.per_measure(
        lambda column, title: charts.panels(
            charts.curves(layers, column, title, by="cloud", height=150),
            layers,
            "model",
        ),
        stacked=True,
    ),
    f"{layers['n'].max():,} words. The second curve drops each sentence's first word, and the third also the three coordinates of most variance.",
    "RoBERTa's curves stay high. GPT-2's lie near zero for all words, and rise to RoBERTa's level once first words and three coordinates are dropped.",
)
halfway = layers[
    layers["layer"] == layers.groupby("model")["layer"].transform("max") // 2
]
halfway = halfway.set_index(["model", "cloud"])[["isoscore", "linear_id", "cosine"]]
table(halfway, "The middle layer, with the mean cosine between two words.", digits=3)

# %% [markdown]
# Both models lie in a cone: two random words have a mean cosine above 0.5.
#
# RoBERTa's variance is uneven, with an IsoScore of 0.2 at most. But it is not confined: 99% of it takes
# over 640 of the 768 dimensions.
#
# GPT-2 seems to be the opposite, with a Linear-ID of **1** in its middle layers. That is the third trap:
# **a few rogue tokens**. GPT-2 gives the first token of any text a huge vector. Without first words, and
# without three coordinates, its middle layers are as full as RoBERTa's.
#
# Could the words still lie on a thin, curved sheet, like our winding curve? A measure that looks only at
# near neighbours [says that they may](20_more_fullness.ipynb#is-the-cloud-a-thin-curved-sheet).
#
# ## Do nouns fill more space than articles?
#
# The poster splits a corpus's words by their part of speech, and measures each group alone. It finds that
# **content words**, such as nouns and verbs, spread far more evenly than **function words**, such as
# articles and prepositions.
#
# **This reproduces**, in English and Italian. The poster has nouns, names, verbs and adjectives at an
# IsoScore of 0.10 to 0.19 through layer 7, and most function words under 0.05. So do we, except that our
# nouns start higher. [An appendix](20_more_fullness.ipynb#every-tag-and-distance-at-every-layer) has
# every layer.
#
# But there are more nouns than conjunctions, and both measures grow with $n$. So the control is to draw
# samples of one size from each group, as `sh.compare_groups` does.

# %% tags=["hide-input"]
words = results("subspaces", profile)
full, facts = words["full"], words["dealt"]
middle, tags = int(facts["layer"].iloc[0]), CONTENT + FUNCTION
equal = words["equal"].query("layer == @middle")
spread = equal.query("measure == 'isoscore' and group in @tags")
spread = spread.sort_values(
    "group", key=lambda each: each.map(tags.index), kind="stable"
)
spread = spread.assign(
    kind=np.where(spread["group"].isin(CONTENT), "content", "function")
)
figure(
    charts.panels(
        charts.intervals(
            spread, "value", "IsoScore", by="group", colour="kind", width=250
        ),
        spread,
        "language",
    ),
    f"Layer {middle} of {poster.multilingual.label}, in samples of {poster.group_n} words. The intervals hold 95% of such samples. PROPN are names, ADP prepositions, DET articles, and CCONJ and SCONJ conjunctions.",
    "In both languages nouns, names, verbs and adjectives lie to the right of every function word.",
)

# %% [markdown]
# The gap in IsoScore survives for nouns, names, verbs and adjectives: their intervals overlap with no
# function word's. The adverbs and the numerals lie in between.
#
# ## Does syntax matter?
#
# The poster also groups words by the distance to their *head*, the word that they depend on. It is +1 for
# "the" in "the dog", and −2 for "dog" in "saw the dog".
#
# Linear-ID falls steeply with that distance, as if long dependencies lived in a smaller space. But far
# heads are rare. What do groups of the same sizes give, if their words are drawn **at random**?

# %% tags=["hide-input"]
sizes = pd.concat(
    [
        full.query("layer == @middle").assign(words="true groups"),
        facts.assign(words="random words"),
    ]
).query("grouping == 'head distance'")
sizes = sizes[["language", "words", "linear_id"]].assign(
    distance=sizes["group"].str.split().str[0].astype(int)
)
arches = charts.curves(
    sizes,
    "linear_id",
    "Linear-ID (dimensions)",
    by="words",
    x="distance",
    x_title="head's position minus word's",
)
figure(
    charts.panels(arches, sizes, "language"),
    f"Layer {middle}: the true groups, and random groups of the same sizes.",
    "In each language two arches lie almost on top of each other.",
)

# %% [markdown]
# **The fall comes from the sizes of the groups.** Random groups fall in the same way, and at equal size
# most of it is gone.
#
# IsoScore does differ between groups. But a group with few different words has few different vectors to
# start from. We count each group's *effective number of word forms*: one over the chance that two of its
# words are the same. That needs no model.

# %% tags=["hide-input"]
varied = equal.query("measure == 'isoscore'").merge(
    facts[["language", "group", "forms"]]
)
points = varied[["language", "grouping", "group"]].assign(
    x=np.log10(varied["forms"]), y=varied["value"]
)
dots = charts.scatter(
    points,
    alt.Color("grouping:N", title=None),
    size=250,
    titles=("effective word forms (log₁₀)", "IsoScore at equal size"),
    tooltip=["group"],
    square=False,
)
figure(
    charts.panels(dots, points, "language"),
    f"Each point is a part of speech or a head distance, at layer {middle}.",
    "In both languages the points rise along one line.",
)

# %% [markdown]
# This number predicts over four fifths of the variance in IsoScore at this layer. That does not show
# that vocabulary is the cause, since content words differ from function words in other ways too. But it
# makes these measures weak evidence about syntax.
#
# ## Take-aways
#
# - IsoScore and Linear-ID summarise one spectrum: the first its top, the second its tail.
# - Both move with $n$, rogue dimensions and rogue tokens. A low score calls for a look at what causes it.
# - Content words fill their space more evenly than function words. Most of that goes with how many
#   different words a group has.
#
# ## Exercises
#
# **Predict the bias.** (Medium, 10 minutes.) For $n$ points from a ball in $D$ dimensions, PR is about
# $nD / (n + D)$. Check this for 500 points in 768 dimensions, and find the $n$ at which a ball scores
# 0.95. *Hint:* IsoScore is close to PR$/D$.

# %% tags=["hide-cell", "solution"]
# Solution
measured = sh.isoscore(rng.normal(size=(500, 768)))
print(f"Predicted {500 / (500 + 768):.2f}, measured {measured:.2f}.")
print(f"For 0.95 it takes 19 points per dimension: {19 * 768:,}.")

# %% [markdown]
# **Make a vocabulary.** (Medium, 15 minutes.) Give each of 8 "articles" and 200 "nouns" a random vector,
# draw 1,000 uses of each class, and add a little noise for the context. Compare the classes at equal
# size. *Hint:* `sh.compare_groups(X, groups, n=150)`. You should see the poster's gap, with no language
# in it.

# %% tags=["hide-cell", "solution"]
# Solution
uses = [
    rng.normal(size=(count, 768))[rng.integers(count, size=1000)] for count in (8, 200)
]
in_context = np.vstack(uses) + 0.5 * rng.normal(size=(2000, 768))
classes = sh.compare_groups(in_context, np.repeat(["articles", "nouns"], 1000), n=150)
toy = classes.query("measure == 'isoscore'").set_index("group")["value"]
toy.round(2).to_frame("IsoScore")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if (profile, d) == ("book", 50):
    with checking("but both measures centre the cloud first"):
        assert known["IsoScore"].iloc[3:5].min() > 0.95
    with checking(
        "One is enough to make IsoScore collapse, while Linear-ID hardly moves"
    ):
        assert known["IsoScore"].iloc[5] < 0.05 and known["Linear-ID"].iloc[5] > 45
    with checking("two random words have a mean cosine above 0.5"):
        assert halfway.xs("all words", level="cloud")["cosine"].min() > 0.5
    encoder, decoder = poster.english.label, poster.decoder.label
    every_word = layers.query("model == @encoder and cloud == 'all words'")
    with checking("with an IsoScore of 0.2 at most"):
        assert_near(every_word["isoscore"].max(), 0.2, within=0.01)
    with checking("99% of it takes over 640 of the 768 dimensions"):
        assert every_word["linear_id"].min() > 640
    with checking("with a Linear-ID of 1 in its middle layers"):
        assert halfway.loc[decoder, "linear_id"].iloc[0] == 1
    with checking("its middle layers are as full as RoBERTa's"):
        assert halfway["isoscore"][decoder].iloc[2] > halfway["isoscore"][encoder].max()
    open_classes = list(published.POSTER_OPEN_CLASSES)
    with checking(
        "0.10 to 0.19 through layer 7, and most function words under 0.05. So do we"
    ):
        early = full.query("layer <= 7")
        assert (
            early.query("group in @open_classes and group != 'NOUN'")["isoscore"]
            .between(0.095, 0.195)
            .all()
        )
        assert (early[early["group"].isin(FUNCTION)]["isoscore"] < 0.05).mean() > 0.9
    with checking("their intervals overlap with no function word's"):
        for _, rows in spread.groupby("language"):
            assert (
                rows.query("group in @open_classes")["low"].min()
                > rows.query("kind == 'function'")["high"].max()
            )
    with checking(
        "Random groups fall in the same way, and at equal size most of it is gone"
    ):
        assert (
            sizes.pivot_table("linear_id", ["language", "distance"], "words")
            .corr()
            .min(axis=None)
            > 0.97
        )
        level = equal.query("measure == 'linear_id' and grouping == 'head distance'")[
            "value"
        ]
        assert level.min() > 0.88 * level.max()
    with checking("predicts over four fifths of the variance in IsoScore"):
        assert (points.groupby("language")["x"].corr(points["y"]) ** 2).min() > 0.8
    with checking("You should see the poster's gap"):
        assert toy["nouns"] > 3 * toy["articles"]
