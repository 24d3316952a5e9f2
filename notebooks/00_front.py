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

import shapehappens as sh
from shapehappens.experiments.activations import recorded
from shapehappens.plots import charts
from shapehappens.plots.notebook import figure
from shapehappens.plots.theme import cycle_colour
from shapehappens.profiles import SMALL, get_profile

prompts = sh.make_task("date", n=n or get_profile(profile).n, seed=0)
found = sh.discover(
    recorded(SMALL, prompts)["TE"],
    prompts["label"],
    groups=prompts["group"],
    period=365,
)
points = found.projection.assign(month=prompts["group"].str[:3], prompt=prompts["text"])
figure(
    charts.scatter(
        points,
        cycle_colour("label", 365, "day of year"),
        size=420,
        marked="month",
        tooltip=["prompt"],
    ),
    f"The calendar inside {SMALL.label}. Each point is the model's state on reading one date, at layer "
    f"{found.layer}, seen through a linear map that was fitted on other prompts.",
    "Twelve clusters of points form a ring, with the months in order and December beside January.",
)

# %% [markdown]
# Read a date to a language model, and its activations land on a ring. The paper *Shape Happens*
# (Tiblias et al., 2025) gives a method for finding such shapes, Supervised Multi-Dimensional
# Scaling, and reports rings, lines and clusters for many kinds of time.
#
# But the method will also draw a ring from months in a made-up order, or from a network that was
# never trained. So this book recomputes the paper's observations on open models that run on a
# laptop, and sets each one beside a control. It is independent of the paper's authors.
#
# ## What the book finds
#
# | Claim | What we measure | Chapter |
# | --- | --- | --- |
# | Dates lie on a circle | **Holds** at the date's own token, in three model families | [F1](05_shapes.ipynb) |
# | Intervals are compressed logarithmically | **Holds**, even for expressions that the fit never saw | [F1](05_shapes.ipynb) |
# | Hours lie on a circle | **In part**: they lie on an open arc | [F1](05_shapes.ipynb) |
# | The same shapes reach the prompt's last token | **In part**: only the logarithmic scale, and weakly | [F1](05_shapes.ipynb) |
# | The question reshapes the manifold | **Not supported here**: the cue alone gives the same clusters | [F2](07_cues.ipynb) |
# | Cities lie on a sphere | **In part**: the map is real, but a cylinder fits as well | [Cities](09_cities.ipynb) |
# | The best score names the shape | **No**: it finds a circle in pure noise. `discover` can say "none" | [Is the shape real?](04_is_it_real.ipynb) |
#
# Our models have at most 1.7 billion parameters, and the paper's have 2 to 70 billion. A finding
# that fails here may still hold there. The paper's interventions, and the
# [poster](../book/sources.md) on IsoScore and Linear-ID, are not covered.
#
# ## Try it
#
# ```python
# import shapehappens as sh
#
# prompts = sh.make_task("date", n=500, seed=0)
# states = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", prompts)
# found = sh.discover(states["TE"], prompts["label"], groups=prompts["group"])
# found.best  # "circular"
# found.plot()
# ```
#
# That takes about a minute on two cores. [Running the book](../book/running.md) covers the set-up.
# To play first, [slide through the layers](06_explorer.ipynb). To test a feature of your own, go to
# [Your own manifold](15_your_own.ipynb). Otherwise read on: linear algebra is all that you need.

# %% tags=["remove-cell", "checks"]
# What the prose above claims. The chapters that it links to check the rest.
if (profile, n) == ("book", None):
    assert found.best == "circular"
