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
# **A layer's vectors reach into most of their dimensions, but a few directions hold much of the variance. Nouns spread
# more evenly than articles.** Both measures of this are easily misled, by too few points
# or by a few huge coordinates.
#
# So far we have asked about one feature at a time. Our second source is Lucia Domenichelli's poster [*Shaping
# Representation Space*](../book/sources.md), which is unrelated to the paper. It asks about all of a layer's vectors at
# once. In its models they have 768 numbers each, but how much of
# that room do they use?
#
# You will derive its two measures, learn three ways in which they mislead, and apply them to classes of
# words. The chapter runs in about half a minute, and [a lab](lab_fullness.ipynb) has you write them
# yourself.

# %% tags=["parameters"]
profile = "book"
d = 50  # dimensions of the synthetic clouds

# %% [markdown]
# ## Two summaries of one spectrum
#
# Centre a cloud of points, and take the eigenvalues $\lambda_1 \ge \dots \ge \lambda_D$ of its
# covariance: its variance along each principal axis. That list is its **spectrum**. A ball has them all
# equal, and a line has just one.
#
# [**Linear-ID**](../book/glossary.md#linear-id) counts how many axes it takes to hold 99% of the
# variance:
#
# $$\text{Linear-ID} = \min \Big\{ k : \sum_{i \le k} \lambda_i \ge 0.99 \sum_i \lambda_i \Big\}.$$
#
# [**IsoScore**](../book/glossary.md#isoscore) asks how far the eigenvalues are from being equal. Scale the spectrum to
# $\tilde\lambda = \sqrt{D}\, \lambda / \lVert \lambda \rVert$, so that a ball's is all ones. Then take its distance
# from all ones, and divide by the largest that this can be, which is that of a line. That is the *isotropy defect*:
#
# $$\delta = \frac{\lVert \tilde\lambda - \mathbf{1} \rVert}{\sqrt{2 (D - \sqrt{D})}}.$$
#
# The poster's text has $1 - \delta$. Its figures use the published IsoScore (Rudman et al., 2022), which
# goes a step further. Expanding the square gives $\sum_i \tilde\lambda_i = D - \delta^2 (D - \sqrt D)$,
# and that sum, squared and divided by $D$, is the *participation ratio*:
#
# $$\text{PR} = \frac{(\sum_i \lambda_i)^2}{\sum_i \lambda_i^2}, \qquad \text{IsoScore} = \frac{\text{PR} - 1}{D - 1}.$$
#
# With $k$ equal axes PR is $k$, so IsoScore reads as the share of the dimensions in use. The two formulas
# rank clouds alike, but their values cannot be mixed. This book uses the published one.

# %% tags=["study"]
import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import MINI
from shapehappens.experiments.corpora.treebanks import (
    TREEBANKS,
    probe_sentences,
    treebank,
)
from shapehappens.experiments.measures import stack
from shapehappens.experiments.published import CONTENT_CLASSES, FUNCTION_CLASSES
from shapehappens.profiles import get_profile

# %%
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
# sees only what came before. The first study has each read web text, from the English EWT treebank. It
# measures every layer three times: on all words, without each sentence's first word, and also without the
# three coordinates of most variance.


# %% tags=["study"]
def fullness(X, is_first):
    later = X[~is_first]
    clouds = {
        "all words": X,
        "without first words": later,
        "and without 3 dimensions": later[:, np.argsort(later.var(axis=0))[:-3]],
    }
    for name, cloud in clouds.items():
        total = np.sum(cloud / np.linalg.norm(cloud, axis=1, keepdims=True), axis=0)
        cosine = (total @ total - len(cloud)) / (
            len(cloud) * (len(cloud) - 1)
        )  # over all pairs
        yield {"cloud": name, "cosine": cosine} | sh.Spectrum.of(cloud).summary()


# %% [markdown]
# It also asks the poster's opening question. Could the words lie on a thin, curved sheet, like our
# winding curve, as the **manifold hypothesis** says? That takes a measure which looks only nearby.
#
# [**TwoNN**](../book/glossary.md#twonn) (Facco et al., 2017) compares each point's distances to its two
# nearest neighbours. In $k$ dimensions, their ratio exceeds $r$ with a probability of $r^{-k}$. So the
# more dimensions there are, the more alike the two distances become.
#
# A word's nearest neighbour is usually the same word in another sentence, so we take each word once. The
# control is a Gaussian cloud with the same covariance, which is as uneven as the words, and not curved at
# all.


# %% tags=["study"]
def twonn(X):
    """Fit k to the smallest nine tenths of the ratios, as Facco et al. do."""
    distances = NearestNeighbors(n_neighbors=2).fit(X).kneighbors()[0]
    ratios = np.sort(np.log(distances[:, 1] / distances[:, 0]))[: int(0.9 * len(X))]
    surprises = -np.log(1 - np.arange(len(ratios)) / len(X))
    return ratios @ surprises / (ratios @ ratios)


def curvature(X, rng):
    gaussian = rng.normal(size=(len(X), len(X))) @ (X - X.mean(axis=0))
    for name, cloud in {"each word once": X, "Gaussian": gaussian}.items():
        yield {
            "cloud": name,
            "n": len(X),
            "linear_id": sh.linear_id(cloud),
            "twonn": twonn(cloud),
        }


@study
def spectra(model, corpus, sentences):
    network, tokenizer = model.load()
    texts = probe_sentences("en", corpus, sentences)
    states, words = sh.word_vectors(network, texts, tokenizer=tokenizer, subword="last")
    is_first, rng = words["position"].to_numpy() == 0, np.random.default_rng(0)
    once = words["word"][~is_first].str.lower().drop_duplicates().index
    layers, neighbours = [], []
    for layer in range(states.shape[1]):
        X = states[:, layer].astype(float)
        layers += [{"layer": layer} | row for row in fullness(X, is_first)]
        neighbours += [
            {"layer": layer} | row for row in curvature(X[once], rng) if layer > 0
        ]
    return {"layers": pd.DataFrame(layers), "neighbours": pd.DataFrame(neighbours)}


settings, toy = get_profile(profile), get_profile("smoke").corpus("")
english = settings.corpus(f"{TREEBANKS['en']}-test")
spectra.over(
    model=[settings.encoder, settings.decoder],
    corpus=english,
    sentences=settings.sentences,
)

# %% [markdown]
# The live run has a small encoder read sentences from a toy grammar, which needs no download.

# %%
live = spectra(MINI, toy, sentences=40)["layers"].query("layer == 3")
live.set_index("cloud")[["isoscore", "cosine"]].round(2)

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.verdicts import show_claim
from shapehappens.experiments.published import OPEN_CLASSES

tables = results("spectra", profile)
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
    title="GPT-2 looks empty until its first words and three coordinates are dropped",
)
halfway = layers[
    layers["layer"] == layers.groupby("model")["layer"].transform("max") // 2
]
halfway = halfway.set_index(["model", "cloud"])[["isoscore", "linear_id", "cosine"]]
table(halfway, "The middle layer, with the mean cosine between two words.", digits=3)

# %% [markdown]
# Both models lie in a cone: two random words have a mean cosine above 0.5. In RoBERTa, three coordinates make most of
# that cone.
#
# On all words, RoBERTa's variance is uneven, with an IsoScore that peaks near 0.2. But it is not confined: 99% of it takes
# over 640 of the 768 dimensions.
#
# GPT-2 seems to be the opposite, with a Linear-ID of **1** in its middle layers. That is the third trap:
# **a few rogue tokens**. GPT-2 gives the first token of any text a huge vector. Without first words, and
# without three coordinates, its middle layers are as full as RoBERTa's.
#
# ## Is the cloud a thin, curved sheet?

# %% tags=["hide-input"]
near = tables["neighbours"]
estimates = {"twonn": "TwoNN (dimensions)", "linear_id": "Linear-ID (dimensions)"}
rows = [
    charts.curves(near, column, title, by="cloud", control="Gaussian", height=140)
    for column, title in estimates.items()
]
figure(
    alt.vconcat(*(charts.panels(row, near, "model") for row in rows)),
    f"Both estimates on {near['n'].max():,} different words, and on a Gaussian cloud with their covariance.",
    "TwoNN is far below Linear-ID in both models, and lower for the words than for the Gaussian cloud.",
    title="Seen from nearby, the words have far fewer dimensions",
)

# %% [markdown]
# **By this measure it is.** TwoNN finds under 25 dimensions, where Linear-ID finds over 400. In the Gaussian control,
# TwoNN finds at least twice as many as in the words.
#
# Read that as a comparison, and not as a count. A few thousand points are too few to fill many
# dimensions, which is why the control falls short too. And TwoNN sees only the smallest scale, so tight
# clumps of related words would lower it just as a smooth sheet would.
#
# ## Do nouns fill more space than articles?
#
# The poster splits a corpus's words by their part of speech, and measures each group alone. It finds that
# **content words**, such as nouns and verbs, spread far more evenly than **function words**, such as
# articles and prepositions.
#
# It also groups words by the distance to their *head*, the word that they depend on. That is +1 for "the"
# in "the dog", and −2 for "dog" in "saw the dog".
#
# But the groups differ in size, and both measures grow with $n$. So the second study has two controls:
# samples of one size from each group, and groups of the true sizes whose words are drawn at random.


# %% tags=["study"]
def measure_groups(states, groups, forms, n, resamples):
    """Measure groups of words. `groups` and `forms` are indexed by the rows of `states`."""
    sizes = groups.map(groups.value_counts())
    large = groups[sizes >= 1.25 * n]  # so that the samples differ
    groups = groups[sizes > 1]
    random = pd.Series(np.random.default_rng(0).permutation(groups), groups.index)
    middle = states.shape[1] // 2
    full, equal, controls = [], [], []
    for layer in range(states.shape[1]):
        for group, rows in groups.groupby(groups).groups.items():
            full.append(
                {"layer": layer, "group": group}
                | sh.Spectrum.of(states[rows, layer]).summary()
            )
        compared = sh.compare_groups(states[large.index, layer], large, n, resamples)
        equal.append(compared.drop(columns="size").assign(layer=layer))
    for group, rows in groups.groupby(groups).groups.items():
        shares = forms[rows].value_counts(normalize=True)
        control = sh.Spectrum.of(
            states[random.index[random == group], middle]
        ).summary()
        controls.append(
            {"layer": middle, "group": group, "forms": 1 / np.sum(shares**2)} | control
        )
    return {
        "full": pd.DataFrame(full),
        "equal": pd.concat(equal),
        "random": pd.DataFrame(controls),
    }


@study
def word_classes(model, language, corpus, n, resamples):
    sentences = pd.concat(treebank(language, part, corpus) for part in ("dev", "test"))
    network, tokenizer = model.load()
    states, words = sh.word_vectors(network, sentences, tokenizer=tokenizer)
    places = words[["text", "position"]].to_numpy()
    tags, distances = (
        pd.Series([lists[text][position] for text, position in places])
        for lists in (list(sentences["tags"]), list(sentences["distances"]))
    )
    groupings = {
        "part of speech": tags[tags.isin(CONTENT_CLASSES + FUNCTION_CLASSES)],
        "head distance": distances[distances.abs() <= 7].map("{:+d} words".format),
    }
    forms = words["word"].str.lower()
    parts = {
        name: measure_groups(states, groups, forms, n, resamples)
        for name, groups in groupings.items()
    }
    return stack(parts, "grouping")


for language, files in TREEBANKS.items():
    word_classes.over(
        model=[settings.multilingual],
        language=[language],
        corpus=settings.corpus(files),
        n=settings.group_n,
        resamples=settings.resamples,
    )

# %%
toy_classes = word_classes(MINI, "en", toy, n=40, resamples=2)["equal"]
chosen = toy_classes.query(
    "layer == 3 and measure == 'isoscore' and group in ['NOUN', 'DET']"
)
chosen.set_index("group")[["value"]].round(2)

# %% [markdown]
# Even in the toy grammar, nouns (NOUN) have a higher IsoScore than articles (DET). The stored runs use
# treebanks of English and Italian.

# %% tags=["hide-input"]
words = results("word_classes", profile)
for each in words.values():
    each["language"] = each["language"].map({"en": "English", "it": "Italian"})
full, facts = words["full"], words["random"]
middle, tags = int(facts["layer"].iloc[0]), CONTENT_CLASSES + FUNCTION_CLASSES


def maps(grouping, measure):
    rows, title = full[full["grouping"] == grouping], charts.MEASURE_TITLES[measure]
    place = (
        tags.index
        if grouping == "part of speech"
        else lambda name: int(name.split()[0])
    )
    rows = rows.sort_values("group", key=lambda each: each.map(place), kind="stable")
    if measure == "isoscore":
        rows, title = rows.assign(isoscore=100 * rows["isoscore"]), "IsoScore × 100"
    parts = rows.groupby("language")
    return alt.hconcat(
        *(
            charts.heat_map(part, "group", measure, f"{name}: {title}", ".0f", step=22)
            for name, part in parts
        )
    )


figure(
    charts.per_measure(
        lambda measure, _: maps("part of speech", measure), stacked=True
    ),
    f"Every word of each tag in {settings.multilingual.label}, as the poster has it. The first six rows are content words. PROPN are names, ADP prepositions, and CCONJ and SCONJ conjunctions.",
    "Four heat maps of tags by layers. Nouns, names, verbs and adjectives have the highest values. Function words stay low in IsoScore, and rise with depth in Linear-ID.",
    title="Content words spread more evenly than function words",
)

# %% [markdown]
# **This reproduces**, in both languages. The poster has nouns, names, verbs and adjectives at an IsoScore of 0.10 to
# 0.19 through layer 7, and most function words under 0.05. So do we, except that our nouns start higher. The maps give
# IsoScore in hundredths, so those values read 10 to 19, and 5.
#
# Linear-ID is less to be trusted. Italian has only 214 subordinating conjunctions here, so their row
# cannot pass 213, whatever the model does. Now the same at equal size.

# %% tags=["hide-input"]
equal = words["equal"].query("layer == @middle")
spread = equal.query("measure == 'isoscore' and group in @tags")
spread = spread.sort_values(
    "group", key=lambda each: each.map(tags.index), kind="stable"
)
spread = spread.assign(
    kind=np.where(spread["group"].isin(CONTENT_CLASSES), "content", "function")
)
figure(
    charts.panels(
        charts.intervals(
            spread, "value", "IsoScore", by="group", colour="kind", width=250
        ),
        spread,
        "language",
    ),
    f"Layer {middle}, in samples of {settings.group_n} words. The intervals hold 95% of such samples.",
    "In both languages nouns, names, verbs and adjectives lie to the right of every function word.",
    title="The gap remains in samples of one size",
)
show_claim("word_classes", profile)

# %% [markdown]
# The gap in IsoScore survives for nouns, names, verbs and adjectives: their intervals overlap with no
# function word's. The adverbs and the numerals lie in between.
#
# ## Does syntax matter?

# %% tags=["hide-input"]
figure(
    charts.per_measure(lambda measure, _: maps("head distance", measure), stacked=True),
    "Every word at each distance from its head, as the poster has it. The root, which has no head, is at 0.",
    "Four heat maps of distances by layers. Linear-ID falls towards both ends. IsoScore peaks at minus 2, minus 3 and the root.",
    title="Linear-ID falls with the distance to the head",
)

# %% [markdown]
# Linear-ID falls steeply with the distance to the head, as if long dependencies lived in a smaller space.
# But far heads are rare. What do groups of the same sizes give, if their words are drawn **at random**?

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
    control="random words",
    x="distance",
    x_title="head's position minus word's",
)
figure(
    charts.panels(arches, sizes, "language"),
    f"Layer {middle}: the true groups, and random groups of the same sizes.",
    "In each language two arches lie almost on top of each other.",
    title="Random groups of the same sizes fall in the same way",
)

# %% [markdown]
# **The fall comes from the sizes of the groups.** Random groups fall in the same way.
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
    title="A group with more different words has a higher IsoScore",
)

# %% [markdown]
# A straight line through these points predicts over four fifths of the variance in IsoScore. That does not show that
# vocabulary is the cause, since content words differ from function words in other ways too. But it makes
# these measures weak evidence about syntax.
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
invented = classes.query("measure == 'isoscore'").set_index("group")["value"]
invented.round(2).to_frame("IsoScore")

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
    encoder, decoder = settings.encoder.label, settings.decoder.label
    every_word = layers.query("model == @encoder and cloud == 'all words'")
    with checking("with an IsoScore that peaks near 0.2"):
        assert_near(every_word["isoscore"].max(), 0.2, within=0.01)
    with checking("99% of it takes over 640 of the 768 dimensions"):
        assert every_word["linear_id"].min() > 640
    with checking("with a Linear-ID of 1 in its middle layers"):
        assert halfway.loc[decoder, "linear_id"].iloc[0] == 1
    with checking("its middle layers are as full as RoBERTa's"):
        assert halfway["isoscore"][decoder].iloc[2] > halfway["isoscore"][encoder].max()
    open_classes = list(OPEN_CLASSES)
    with checking(
        "0.10 to 0.19 through layer 7, and most function words under 0.05. So do we"
    ):
        early = full.query("layer <= 7")
        assert (
            early.query("group in @open_classes and group != 'NOUN'")["isoscore"]
            .between(0.095, 0.195)
            .all()
        )
        assert (
            early[early["group"].isin(FUNCTION_CLASSES)]["isoscore"] < 0.05
        ).mean() > 0.9
    with checking("their intervals overlap with no function word's"):
        for _, rows in spread.groupby("language"):
            assert (
                rows.query("group in @open_classes")["low"].min()
                > rows.query("kind == 'function'")["high"].max()
            )
    with checking("Random groups fall in the same way"):
        assert (
            sizes.pivot_table("linear_id", ["language", "distance"], "words")
            .corr()
            .min(axis=None)
            > 0.97
        )
    with checking("predicts over four fifths of the variance in IsoScore"):
        assert (points.groupby("language")["x"].corr(points["y"]) ** 2).min() > 0.8
    with checking("You should see the poster's gap"):
        assert invented["nouns"] > 3 * invented["articles"]
    with checking("TwoNN finds under 25 dimensions, where Linear-ID finds over 400"):
        by_cloud = near.set_index(["cloud", "model", "layer"]).sort_index()
        found, gaussian = by_cloud.loc["each word once"], by_cloud.loc["Gaussian"]
        assert found["twonn"].max() < 25 and found["linear_id"].min() > 400
        assert (gaussian["twonn"] > 2 * found["twonn"]).all()
    with checking("nouns (NOUN) have a higher IsoScore than articles"):
        assert chosen.set_index("group")["value"].idxmax() == "NOUN"
    with checking("Italian has only 214 subordinating conjunctions"):
        assert (
            facts.query("language == 'Italian' and group == 'SCONJ'")["n"].item() == 214
        )
