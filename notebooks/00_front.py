# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Shape happens, sometimes

# %% tags=["parameters", "remove-cell"]
profile = "book"
n = None  # prompts; None takes the profile's number

# %% tags=["remove-input"]
import altair as alt
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

import shapehappens as sh
from shapehappens.experiments import results
from shapehappens.experiments.activations import loaded
from shapehappens.experiments.catalogue import SMALL, UNTRAINED
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure
from shapehappens.plots.theme import cycle_colour
from shapehappens.profiles import get_profile

prompts = sh.make_task("date", n=n or get_profile(profile).n, seed=0)
prompts = prompts.drop(columns=["answer", "choices"])  # so the model stops at our layer
views = []
for title, model in {
    "a trained model": SMALL,
    "the same network, untrained": UNTRAINED,
}.items():
    network, tokenizer = loaded(model)
    states = sh.record(network, prompts, tokenizer=tokenizer, layers=[15])
    X = pd.DataFrame(states["TE"][:, 0], dtype=float)
    plane = PCA(2, svd_solver="full").fit(X.groupby(prompts["group"]).mean())
    x, y = plane.transform(X).T / np.sqrt(plane.explained_variance_.sum())
    views.append(prompts.assign(x=x, y=y, month=prompts["group"].str[:3], title=title))
points = pd.concat(views).rename(columns={"text": "prompt"})
shown = points[["x", "y", "label", "month", "title", "prompt"]]
cloud = charts.scatter(
    shown,
    cycle_colour("label", 365, "day of year").legend(orient="bottom"),
    size=290,
    marked="month",
    tooltip=["prompt"],
)
path = (
    alt.Chart(shown)
    .transform_aggregate(x="mean(x)", y="mean(y)", day="mean(label)", groupby=["month"])
    .mark_line(color="#999999", strokeWidth=1.5)
    .encode(x="x:Q", y="y:Q", order="day:Q")
)
figure(
    charts.panels(path + cloud, shown, "title"),
    f"Each point is the state of {SMALL.label} on reading one date, in its middle layer. The axes are the two directions in which the months differ most. The line runs from January to December.",
    "In the trained model the twelve months form a ring, in order. In the untrained one the line through them is a tangle.",
)

# %% [markdown]
# Read a date to a language model, and its *state*, the vector that it computes for that word, lands on a
# ring. Nobody asked for this ring: the axes were chosen with no knowledge of the months' order.
#
# The paper *Shape Happens* (Tiblias et al., 2025) gives a method for finding such shapes, and a *score*
# for how well one fits: 1 or less by chance. It gives a model three people's dates, asks a question about
# them, and makes three findings. We recompute those on open models, and set each beside a *control*: a
# run that ought to fail.
#
# ## Does the paper hold?
#
# **[F1](06_shapes.ipynb): each kind of time has its own shape. It holds in part.** Where a model reads a
# date or a length of time, the shape is real. But the paper's main table is read at the end of the
# prompt. There, counting how often each word occurs, with no model, [reaches its
# scores](07_table_four.ipynb) on **six tasks of eight**.
#
# **[F2](08_cues.ipynb): the question reshapes it. We cannot tell.** Asked about seasons, our models do
# show the paper's clusters, with a score of 7.4 to 9.2. But the question names the season, and alone,
# with no dates at all, it scores **7.5 to 8.9**.
#
# **[F3](09_interventions.ipynb): the model uses the shape. It holds in a small model that we taught, but
# the paper's own test mostly cannot show it.** That test compares strong noise with far weaker noise.
# When we swap two dates on the circle instead, **61% to 66%** of the answers swap, against 24% to 28% for
# a control. That takes our way of finding the circle: the paper's gives 16% to 19%.
#
# We also test a second source, **[a poster](11_fullness.ipynb) on how much of its space a model uses.
# Much of it reproduces.** Nouns spread more evenly than articles. Training on one reader's eye movements
# [empties the last layer](12_pretraining.ipynb), from 548 dimensions to 3. But shuffled movements empty
# most of it too, to **89**. Whether the order of training matters, our runs are too short to tell.
#
# The [scoreboard](15_scoreboard.ipynb) has twelve claims on one page. Our models have at most 3 billion
# parameters, and the paper's have 2 to 70 billion, so what fails here [may hold
# there](../book/limits.md). This book is independent of the authors of [both
# sources](../book/sources.md).
#
# ## Try it
#
# ```python
# import shapehappens as sh
#
# prompts = sh.make_task("date", n=500, seed=0)
# states = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", prompts)
# found = sh.discover(states["TE"], prompts["label"], groups=prompts["group"])
# found.best  # "circular"; found.gap says how nearly it closes
# found.plot()
# ```
#
# `TE` is the token of the date. The example takes about a minute on two cores, once
# you have [installed the package](../book/running.md). Read
# on from the [playground](01_playground.ipynb), build the method in [four labs](../book/teaching.md), or
# test [a feature of your own](13_your_own.ipynb). Linear algebra is all that you need.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.claim import Evidence, span
from shapehappens.experiments.pages.checks import checking
from shapehappens.experiments.paper.claims import own_prompts, shapes
from shapehappens.experiments.poster.claims import last_layer
from shapehappens.experiments.solver.date_swaps import OWN_WAY, SHUFFLED, STRETCHED

if (profile, n) == ("book", None):
    with checking("the twelve months form a ring, in order"):
        middles = points.groupby(["title", "month"])[["x", "y", "label"]].mean()
        for title, months in middles.sort_values("label").groupby("title"):
            places = months[["x", "y"]].to_numpy() @ [1, 1j]
            turns = np.angle(places / np.roll(places, 1))
            goes_round = (
                np.isclose(np.abs(turns).sum(), 2 * np.pi) and abs(turns.sum()) > 6
            )
            assert goes_round == (title == "a trained model")
    stored = {
        "wordcounts": results("wordcounts", profile),
        "cues": results("cues", profile),
        "finetuning": results("finetuning", profile),
    }
    evidence = Evidence(stored, get_profile(profile))
    with checking("on six tasks of eight"):
        assert own_prompts.words_reach(evidence).tally == "6 of 8"
    with checking(
        "a score of 7.4 to 9.2. But the question names the season, and alone, with no dates at all, it scores 7.5 to 8.9"
    ):
        seasons = shapes.cue_scores(evidence, {"who in spring?": "seasons"}).groupby(
            "site"
        )["score"]
        assert seasons.agg(span, digits=1).tolist() == ["7.4 to 9.2", "7.5 to 8.9"]
    with checking("61% to 66% of the answers swap, against 24% to 28%"):
        swaps = (
            results("binding", profile)["swaps"]
            .query("layer == 1")
            .groupby("kind")["share"]
            .agg(span)
        )
        assert swaps[[OWN_WAY, OWN_WAY + SHUFFLED]].tolist() == [
            "0.61 to 0.66",
            "0.24 to 0.28",
        ]
    with checking("the paper's gives 16% to 19%"):
        assert swaps.filter(like=STRETCHED).item() == "0.16 to 0.19"
    with checking(
        "from 548 dimensions to 3. But shuffled movements empty most of it too, to 89"
    ):
        left = last_layer(evidence, ["Italian"]).groupby("task")["linear_id"].mean()
        assert left[["nothing", "gaze", "shuffled gaze"]].tolist() == [548, 3, 89]
