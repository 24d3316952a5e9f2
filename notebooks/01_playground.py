# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Playground: can you tell what was planted?
#
# **With a few labels, a fitted picture shows whichever shape you ask for, even one that is not there.**
# So a picture alone proves nothing, and we need a test.
#
# Before we look inside a model, here is data whose truth we know. You will hide a
# [shape](../book/glossary.md#shape) in noise, and ask a linear map to bring it back out. The page needs
# no model, and runs in about 20 seconds.

# %% tags=["parameters"]
profile = "book"  # every chapter has this: the size of the stored runs that it reads
n = 240  # points in each data set
d = 40  # dimensions

# %% [markdown]
# ## Plant a shape, and guess at it
#
# Each point has a **label** from 1 to 12; think of a month. We place the labels along a shape, turn the
# shape into a random corner of a 40-dimensional space, and add noise to every dimension.

# %%
import numpy as np

import shapehappens as sh

rng = np.random.default_rng(0)
labels = np.arange(n) % 12 + 1
hypotheses = ["linear", "log_linear", "semicircular", "circular"]
truths = {shape: sh.plant(shape, labels, d, 0, rng) for shape in hypotheses}
truths["twelve clusters"] = rng.normal(size=(12, d))[labels - 1] / np.sqrt(d)
truths["nothing"] = np.zeros((n, d))
noise = rng.normal(size=(n, d))  # [points, dimensions]

# %% [markdown]
# Now we forget the truth. For each guess, `sweep` fits the linear map that brings the points closest to
# that shape, which is all that the paper's method does. Its [**score**](../book/glossary.md#score) says
# how well new points then match the shape.

# %%
data = truths["circular"] + 0.15 * noise
sh.sweep(data, labels, hypotheses)[["shape", "score"]].round(1)

# %% [markdown]
# The circle wins, as it should. Does the right guess always win?

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.experiments.method.playground import playground
from shapehappens.experiments.pages.notebook import figure

levels, shown, rows = [0.05, 0.15, 0.5, 1.5, 5], 48, []
redrawn = [noise, *np.random.default_rng(1).normal(size=(len(levels) - 1, n, d))]
for truth, signal in truths.items():
    for level, sigma in enumerate(levels):
        # With nothing planted, more of the same noise would only change the units.
        X = signal + sigma * (noise if signal.any() else redrawn[level])
        found = sh.discover(X, labels, hypotheses, n_permutations=499)
        for row in found.table.to_dict("records"):
            fit = sh.SMDS(row["shape"], 2).fit(X[shown:], labels[shown:])
            points = fit.transform(X[:shown]) / np.abs(fit.embedding_).max()
            case = {"truth": truth, "level": level, "sigma": sigma, "points": points}
            rows.append({**case, **row, "verdict": found.best or "none"})
cases = pd.DataFrame(rows)
figure(
    playground(cases, labels[:shown]),
    "Choose what is planted, how much noise hides it, and what you guess. The dark bar is your guess, and a white dot is the score on shuffled labels.",
    "An interactive projection, beside bars for two scores of each hypothesis. It opens on a planted circle.",
)

# %% [markdown]
# The upper bars are the score. The lower ones are [**alignment**](../book/glossary.md#alignment), which
# fits nothing. It asks whether labels that the guess puts near each other already lie near each other.
#
# The [verdict](../book/glossary.md#verdict) comes from our function `discover`. It names a shape only if
# the true labels align better than shuffled ones do. Try these:
#
# 1. Plant `circular`, and raise the noise until the verdict gives up.
# 2. Put the noise back to 0. Plant `twelve clusters`, which have no order at all, and guess `circular`.
#    You get a fine ring and a high score. Only alignment notices.
# 3. Plant `nothing`. The slider now deals new noise at each step. The circle has the best
# score every time, but so it has on shuffled labels, the white dots.
#
# ## Take-aways
#
# - A fitted picture shows what can be read out, which may not be what is there.
# - Each shape scores something by chance, and some score more than others.
#
# ## Exercises
#
# **Why can twelve clusters be drawn as anything?** (Medium, 10 minutes.) Give 200 labels a random vector
# each, in place of twelve, and score the circle. *Hint:* a linear map can send $k$ vectors anywhere, as
# long as $k$ is no more than the number of dimensions. You should see the score fall to chance.

# %% tags=["hide-cell", "solution"]
# Solution
by_count = {}
for count in (12, 200):
    many = np.arange(5 * count) % count
    clusters = rng.normal(size=(count, d))[many]
    by_count[count] = sh.sweep(clusters, many, "circular")["score"].item()
    print(f"{count} clusters score {by_count[count]:.1f} as a circle.")

# %% [markdown]
# **Does more data beat more noise?** (Medium, 10 minutes.) Plant a circle under noise of σ = 5, and ask
# `sh.discover` for a verdict on 120 points and on 1,800. *Hint:*
# `sh.plant("circular", labels, d, 5, rng)`.

# %% tags=["hide-cell", "solution"]
# Solution
for size in (120, 1800):
    more = np.arange(size) % 12 + 1
    noisy = sh.plant("circular", more, d, 5, rng)
    judged = sh.discover(noisy, more, hypotheses, n_permutations=199)
    print(f"{size} points: {judged.verdict}")
# More points find an order. In this much noise they cannot yet show that its ends meet.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (n, d) == (240, 40):
    with checking(
        "It names a shape only if the true labels align better than shuffled ones do"
    ):
        quiet = cases.query("level == 0").set_index(["truth", "shape"])
        assert all(
            quiet.loc[(shape, shape), "verdict"] == shape for shape in hypotheses
        )
    with checking("You get a fine ring and a high score. Only alignment notices"):
        fooled = quiet.loc["twelve clusters", "circular"]
        assert fooled["score"] > 3 and fooled["verdict"] == "cluster"
    with checking("raise the noise until the verdict gives up"):
        assert set(cases.query("truth == 'nothing' or sigma == 5")["verdict"]) == {
            "none"
        }
    with checking(
        "The circle has the best score every time, but so it has on shuffled labels"
    ):
        empty = cases.query("truth == 'nothing'").set_index("shape").groupby("level")
        assert (empty[["score", "chance"]].idxmax() == "circular").all(axis=None)
    with checking("The circle wins, as it should"):
        assert sh.sweep(data, labels, hypotheses)["score"].idxmax() == 3
    with checking("You should see the score fall to chance"):
        assert by_count[200] < 1.3
    with checking("More points find an order"):
        assert judged.best == "ordered"
