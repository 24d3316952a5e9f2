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
# never trained. So this book recomputes the paper on open models that run on a laptop, and sets each
# claim beside a control. Then it does the same for a [poster](../book/sources.md) on how much of its
# space a model uses. It is independent of the authors of both.
#
# ## What the book finds
#
# | Question | What we measure | Chapter |
# | --- | --- | --- |
# | Do dates lie on a circle? | **Yes**, at the date's own token, in three model families. Little of it reaches the prompt's last token | [F1](05_shapes.ipynb) |
# | Does the best score name the shape? | **Not reliably**: it finds a circle in pure noise. Our `discover` can say "none" | [Is the shape real?](04_is_it_real.ipynb) |
# | Does the question reshape the manifold? | **Not here**: the cue alone gives the same clusters | [F2](07_cues.ipynb) |
# | Does the model use the circle? | **Yes**. The published control is far too weak, but the claim survives fair ones, and turning a date turns the answer | [F3](08_interventions.ipynb) |
# | Do cities lie on a sphere? | **In part**: the map is real, but a cylinder fits as well | [Cities](09_cities.ipynb) |
# | Do nouns fill more space than articles? | **Yes**, mostly because there are more different nouns | [Subspaces](11_subspaces.ipynb) |
# | Does learning readers' gaze empty the space? | **Yes**, but under the poster's protocol shuffled gaze empties it as far as the poster reports | [Fine-tuning](12_finetuning.ipynb) |
# | Does a curriculum leave it less full? | **Not here**: in a small BERT, all orders end within a tenth of one another | [Pre-training](13_pretraining.ipynb) |
#
# The [scoreboard](14_scoreboard.ipynb) judges every claim, figure and table by a stated rule. Our
# models have at most 1.7 billion parameters, and the paper's have 2 to 70 billion, so a finding that
# fails here [may still hold there](../book/limits.md).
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
# To test a feature of your own, go to
# [Your own manifold](15_your_own.ipynb). Otherwise read on, from the
# [playground](01_playground.ipynb): linear algebra is all that you need.

# %% tags=["remove-cell", "checks"]
# What the prose above claims. The chapters that it links to check the rest.
if (profile, n) == ("book", None):
    assert found.best == "circular"
