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
    network, tokenizer = model.load()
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
# for how well one fits, which is about 1 by chance. It gives a model three people's dates, asks a question about
# them, and makes three findings. We recompute those on open models, and set each beside a *control*: a
# run that ought to fail.
#
# ## Does the paper hold?
#
# **[F1](06_shapes.ipynb): each kind of time has its own shape. Mostly yes.** Where a model reads a
# date, a length of time or a year, the shape is real. But the paper's main table is read at the end of the
# prompt. There, counting how often each word occurs, with no model, [reaches its
# scores](07_table_four.ipynb) on **six tasks of eight**, though never its circle of dates.
#
# **[F2](08_cues.ipynb): the question reshapes it. In part.** A question about the weather bends the ring of
# months in all three families, by **10% to 14%** of its variance, and no question replaces it. The paper's own
# clusters of seasons need no dates at all, since its question names the season.
#
# **[F3](09_interventions.ipynb): the model uses the shape. Yes, though it does not read the angle.** Turn the
# ring by half a year, and **61% to 92%** of the answers turn with it, but small turns do little. The paper's
# noise hurts mostly because it is far longer than its control, and keeps a small lead at equal length.
#
# We also test a second source, **[a poster](11_fullness.ipynb) on how much of its space a model uses.
# Much of it reproduces.** Nouns spread more evenly than articles. Training on one reader's eye movements
# [empties the last layer](12_pretraining.ipynb), from 548 dimensions to 3. But shuffled movements empty
# most of it too, to **89**. Whether the order of training matters, our runs are too short to tell.
#
# The [scoreboard](15_scoreboard.ipynb) has thirteen claims on one page. Our three families have 1.5 to 3
# billion parameters, and F1 rests on the smallest. None is the paper's own, so what fails here [may hold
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
# found = sh.discover(states, "label")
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
from shapehappens.experiments import results
from shapehappens.experiments.pages.checks import checking
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.experiments.summaries import bends, followed, span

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
    rows = {
        name: " ".join(answer.figures for answer in answers)
        for name, answers in scoreboard(profile).items()
    }
    with checking("on six tasks of eight"):
        assert "on 6 tasks of 8" in rows["scores"]
    with checking("by 10% to 14% of its variance"):
        weather = bends(results("questions", profile)).xs(
            ("weather", "LP"), level=(1, 2)
        )
        assert weather["mean"][:3].between(0.095, 0.145).all()
    with checking("61% to 92% of the answers turn with it"):
        hits = followed(results("steering", profile))
        half = hits.query("ahead == 1 and edit == 'the ring' and turn == 6")
        assert span(100 * half["the model"].groupby("model").mean(), 0) == "61 to 92"
    with checking("thirteen claims"):
        assert len(rows) == 13
    with checking(
        "from 548 dimensions to 3. But shuffled movements empty most of it too, to 89"
    ):
        assert "from 548 to 3." in rows["gaze"] and "leaves 89." in rows["gaze"]
