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
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

import shapehappens as sh
from shapehappens.experiments.catalogue import SMALL, UNTRAINED
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.pages.portraits import portrait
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
    placed = plane.transform(X)
    x, y = placed.T / np.quantile(np.abs(placed), 0.99)
    views.append(prompts.assign(x=x, y=y, title=title, is_control=model.untrained))
points = pd.concat(views).rename(columns={"text": "prompt"})
points["month"] = points["group"].str[:3]
shown = points[["x", "y", "label", "month", "title", "is_control", "prompt"]]
colour = cycle_colour("label", 365, "day of year")
ring = portrait(shown, colour, "month", size=300, joined="label", tooltip=["prompt"])
figure(
    charts.panels(ring, shown, "title"),
    f"Each point is the state of {SMALL.label} on reading one date, in its middle layer. The axes are the two directions in which the months differ most, and were fitted to no shape. The line runs from January to December.",
    "In the trained model the twelve months form a ring, in order. In the untrained one the line through them is a tangle.",
)

# %% [markdown]
# Give a language model the words "Ian was born on the 9th of May". At the word "May" it computes a vector, its *state*.
# Do that for many dates, and the states go round a ring in the calendar's order, though the picture was drawn with no
# knowledge of that order.
# The ring has a seam: December and January lie further apart than other neighbours.
#
# The paper *Shape Happens* (Tiblias et al., 2025) gives a method for finding such shapes, with a *score* for how
# well one fits, and makes three findings. We first tell [what it says](00_paper.ipynb). Then we recompute each finding
# on open models from three makers, our three *families*, and set it beside a *control*: a run that ought to fail. [The
# atlas](05_atlas.ipynb)
# lets you look through every model and layer yourself.
#
# ## Does the paper hold?
#
# **[F1](06_shapes.ipynb): each kind of time has its own shape. Mostly yes.** Where a model reads a date, a length of
# time or a year, the shape is real, in all three families. But the paper's main table is read at the end of the
# prompt. There, counting how often each word occurs, with no model, [reaches its
# scores](07_table_four.ipynb) on **six tasks of eight**, though for dates it never picks the circle.
#
# **[F2](08_cues.ipynb): the question reshapes it. In part.** A question about the weather bends the ring of
# months in all three families, by **10% to 14%** of its variance, and no question replaces it. The paper's own
# clusters of seasons need no dates at all, since its question names the season.
#
# **[F3](09_interventions.ipynb): the model uses the shape. Yes, though it follows only large changes.** Turn the
# ring by half a year, and **61% to 92%** of the answers turn with it, but small turns do little. The paper's own test
# adds noise to the shape. That hurts mostly because it is far larger than the noise of its control, and at equal size
# it keeps a small lead.
#
# We also test a second source, **[a poster](11_fullness.ipynb) on how much of its space a model uses.
# Much of it reproduces.** Nouns spread more evenly than articles. Training a model to predict a reader's eye
# movements [flattens its final states](12_pretraining.ipynb): 2 to 7 of their 548 dimensions are left. But shuffled movements do most
# of that too, and leave **89 to 200**. Sorting the training sentences makes the space at most a fifth less even in our short runs,
# where the poster's long ones lose half.
#
# The [scoreboard](15_scoreboard.ipynb) has thirteen claims on one page. Our three families have 1.5 to 3
# billion parameters. None is the paper's own, so what fails here [may hold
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
# The example takes about a minute on two cores, once
# you have [installed the package](../book/running.md). Read
# on from [what the paper says](00_paper.ipynb), build the method in [four labs](../book/teaching.md), or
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
    with checking("December and January lie further apart than other neighbours"):
        months = middles.loc["a trained model"].sort_values("label")
        places = months[["x", "y"]].to_numpy() @ [1, 1j]
        assert np.abs(places - np.roll(places, 1)).argmax() == 0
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
    with checking("2 to 7 of their 548 dimensions are left"):
        assert "Of 548 dimensions, 2 to 7 are" in rows["gaze"]
    with checking("and leave 89 to 200"):
        assert "leaves 89 to 200." in rows["gaze"]
    with checking("at most a fifth less even"):
        assert "within \N{MINUS SIGN}19 to" in rows["curricula"]
