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
from shapehappens.experiments.activations import recorded
from shapehappens.experiments.catalogue import SMALL, UNTRAINED
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.claim_tables import show_headlines
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.plots.theme import cycle_colour
from shapehappens.profiles import get_profile

prompts = sh.make_task("date", n=n or get_profile(profile).n, seed=0)
views = []
for title, model in {
    "a trained model": SMALL,
    "the same network, untrained": UNTRAINED,
}.items():
    X = pd.DataFrame(recorded(model, prompts)["TE"][:, 15], dtype=float)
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
    "On the left the twelve months form a ring, in order. On the right the line through them is a tangle.",
)

# %% [markdown]
# Read a date to a language model, and its *state*, the vector that it computes for that word, lands
# on a ring, with a gap at New Year. Nobody asked for this ring: the axes were chosen with no
# knowledge of the months' order. In a network that was never trained, the same recipe gives a tangle.
#
# The paper *Shape Happens* (Tiblias et al., 2025) gives a method, SMDS, for finding such shapes, and
# makes three findings:
#
# - **F1.** Each kind of time has its own shape, and different models agree on it.
# - **F2.** A model reshapes it to suit the question that it is asked.
# - **F3.** The model uses the shape to reach its answer.
#
# This book recomputes the paper on open models that run on a laptop, and sets each claim beside a
# [control](../book/glossary.md#control): a run that ought to fail. Then it does the same for a
# [poster](../book/sources.md) on how much of its space a model uses. It is independent of the authors
# of both.
#
# ## What the book finds
#
# **The shapes are real where a date is read. At the end of the prompt, where the paper looks, its
# scores can come from the prompts alone.** On the authors' own prompts, a count of the words scores
# as high as their models do on six tasks of eight.
#
# Each question below links to the section that answers it. A *score* says how well a shape fits, and
# a circle scores up to about 1 by chance. The *solver* is a small model that we taught the paper's
# task, and *Linear-ID* counts the dimensions that a model's states use.

# %% tags=["remove-input"]
tables = {
    "calibration": results("calibration", profile),
    "temporal": results("temporal", profile),
    "wordcounts": results("wordcounts", profile),
    "deciding": results("deciding", profile),
    "larger": results("larger", profile),
    "teaching": results("teaching", profile),
    "reshaping": results("reshaping", profile),
    "cues": results("cues", profile),
    "binding": results("binding", profile),
    "interventions": results("interventions", profile),
    "finetuning": results("finetuning", profile),
}
board = scoreboard(tables, get_profile(profile))
show_headlines(
    board,
    {
        "words_reach": (
            "F1. Do the paper's scores at the last token need a model?",
            "Mostly not. A count of the words reaches them on six tasks of eight.",
        ),
        "own_circle": (
            "F1. On the authors' dates, does the circle win in a model of the paper's size?",
            "Not in ours. The half circle is a little ahead.",
        ),
        "families_agree": (
            "F1. Do models agree on the shapes, where a date or an interval is read?",
            "Mostly. In one model of three, we cannot tell whether the dates close into a circle.",
        ),
        "clusters": (
            "F2. Does a question about seasons turn dates into clusters?",
            "The clusters appear, but the question alone gives them too.",
        ),
        "solver_reshaping": (
            "F2. In the solver, does the geometry follow the question?",
            "Yes, but the question alone gives the same geometry.",
        ),
        "fair_random_as_published": (
            "F3. Does noise in the shape hurt more than random noise of equal length?",
            "With the paper's fit, in 5 of 18 combinations of model, task and layer.",
        ),
        "fair_random": (
            "F3. And with a fit that is scaled to the layer?",
            "In 17 of 18.",
        ),
        "larger_fair_random": (
            "F3. And in a model of the paper's size, with the paper's fit?",
            "On dates, yes, by a little. On three other tasks we cannot tell.",
        ),
        "solver_binding": (
            "F3. Does swapping two dates within the circle swap the solver's answer?",
            "Mostly, in the plane of least squares. Not in the SMDS plane.",
        ),
        "gaze_itself": (
            "The poster. Does training on readers' eye movements, their gaze, empty a model's space?",
            "Yes, and further than shuffled gaze, which can also empty much of it.",
        ),
    },
)

# %% [markdown]
# The [scoreboard](14_scoreboard.ipynb) has every claim that we test, with its rule. Our models have
# at most 3 billion parameters, and the paper's have 2 to 70 billion, so a finding that fails here
# [may still hold there](../book/limits.md).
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
# That takes about a minute on two cores. [Running the book](../book/running.md) covers the set-up.
# To test a feature of your own, go to
# [Your own manifold](15_your_own.ipynb). Otherwise read on, from the
# [playground](01_playground.ipynb): linear algebra is all that you need.

# %% tags=["remove-cell", "checks"]
# What the prose above claims. The chapters that it links to check the rest.
from shapehappens.experiments.pages.checks import checking

if (profile, n) == ("book", None):
    with checking("On the left the twelve months form a ring, in order"):
        middles = points.groupby(["title", "month"])[["x", "y", "label"]].mean()
        for title, months in middles.sort_values("label").groupby("title"):
            places = months[["x", "y"]].to_numpy() @ [1, 1j]
            turns = np.angle(places / np.roll(places, 1))
            goes_round = (
                np.isclose(np.abs(turns).sum(), 2 * np.pi) and abs(turns.sum()) > 6
            )
            assert goes_round == (title == "a trained model")
    with checking("With the paper's fit, in 5 of 18 combinations"):
        counts = board["count"][["fair_random_as_published", "fair_random"]]
        assert counts.tolist() == ["5 of 18", "17 of 18"]
