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
# **If each of a few labels has a vector of its own, a fitted picture shows whichever shape you ask for,
# even one that is not there.** So a picture alone proves nothing, and we need a test.
#
# Before we look inside a model, here is data whose truth we know. You will hide a
# [shape](../book/glossary.md#shape) in noise, and ask a linear map to bring it back out. The page needs
# no model, and runs in about 20 seconds.

# %% tags=["parameters"]
profile = "book"  # the scale at which the book runs; this page does not need it
n = 240  # points in each data set
d = 40  # dimensions

# %% [markdown]
# ## Plant a shape, and guess at it
#
# Each point has a **label** from 1 to 12; think of a month. We place the labels along a shape, lay that shape in a
# 40-dimensional space at a random angle, and add noise to every dimension.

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
import altair as alt
import pandas as pd

from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.pages.portraits import across_a_line, named_dots
from shapehappens.plots.theme import CATEGORICAL, cycle_colour, in_order


def playground(cases, labels):
    """Draw one case at a time. `cases` has `discover`'s table, and ``points`` for the `labels`."""
    measures = ["score", "chance", "order_alignment"]
    data = cases[["truth", "level", "sigma", "shape", "verdict", *measures]].round(2)
    for index, axis in enumerate("xy"):
        data[axis] = [
            " ".join(f"{v:.2f}" for v in points[:, index]) for points in cases["points"]
        ]

    def menu(column, title):
        bind = alt.binding_select(options=in_order(cases[column]), name=title)
        return alt.param(name=f"chosen_{column}", value="circular", bind=bind)

    slider = alt.binding_range(
        min=0, max=int(cases["level"].max()), step=1, name="noise level"
    )
    case = alt.Chart().transform_filter(
        "datum.truth == chosen_truth && datum.level == level"
    )
    guess = case.transform_filter("datum.shape == chosen_shape")
    is_line = "indexof(chosen_shape, 'linear') >= 0"
    first, second = "split(datum.x, ' ')", "split(datum.y, ' ')"
    placed = (
        guess.transform_calculate(
            across=f"{is_line} ? {across_a_line(len(labels)).tolist()} : {first}",
            up=f"{is_line} ? {first} : {second}",
            label=str(labels.tolist()),
        )
        .transform_flatten(["across", "up", "label"])
        .transform_calculate(x="+datum.across", y="+datum.up")
    )
    colour = cycle_colour("label", 12, "label").legend(None)
    cloud = named_dots(placed, colour, "label", size=280, reach=1.4)
    words = (
        "['Planted: ' + datum.truth + ', under noise of σ = ' + datum.sigma, "
        "'Guess: ' + datum.shape, 'Verdict: ' + datum.verdict]"
    )
    note = (
        guess.transform_calculate(words=words)
        .mark_text(align="left", x=0, y=-50, fontSize=13, lineHeight=17)
        .encode(text="words:N")
    )
    rows = case.encode(alt.Y("shape:N", sort=in_order(cases["shape"]), title=None))
    is_chosen = alt.when("datum.shape == chosen_shape")
    bars = rows.mark_bar(color=CATEGORICAL[0]).encode(
        opacity=is_chosen.then(alt.value(1)).otherwise(alt.value(0.35))
    )

    def along(column, title, top):
        return alt.X(
            f"{column}:Q", title=title, scale=alt.Scale(domain=[0, top], clamp=True)
        )

    top, title = float(np.ceil(cases["score"].max())), "the paper's score"
    dots = rows.mark_point(fill="white", stroke="black", strokeWidth=1, opacity=1)
    scores = bars.encode(along("score", title, top)) + dots.encode(
        along("chance", title, top)
    )
    aligned = bars.encode(along("order_alignment", "alignment", 1))
    sides = alt.vconcat(
        *(chart.properties(width=170, height=110) for chart in (scores, aligned))
    )
    return alt.hconcat(
        cloud + note,
        sides,
        data=data,
    ).add_params(
        menu("truth", "planted"),
        alt.param(name="level", value=1, bind=slider),
        menu("shape", "guess"),
    )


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
    "Choose what is planted, how much noise hides it, and what you guess. The picture has a fifth of the points, on axes that were fitted to your guess on the others. Your guess has the solid bar, and a hollow dot is the score on shuffled labels.",
    "An interactive projection, beside bars for two scores of each hypothesis. It opens on a planted circle.",
    title="Plant a shape, and see whether your guess finds it",
)

# %% [markdown]
# The upper bars are the score. The lower ones are [**alignment**](../book/glossary.md#alignment), which
# fits nothing. It takes the labels that the guess puts near each other, and asks whether their points already lie near
# each other in all 40 dimensions.
#
# The [verdict](../book/glossary.md#verdict) comes from our function `discover`. It names a shape only if
# the true labels align better than shuffled ones do. Try these:
#
# 1. Plant `circular`, and raise the noise until the verdict gives up.
# 2. Put the noise back to 0. Plant `twelve clusters`, which have no order at all, and guess `circular`.
#    You get a fine ring and a high score. Only alignment notices.
# 3. Plant `nothing`. Each step of the slider now draws fresh noise. The circle has the best score every time, but it
#    also wins on shuffled labels, the hollow dots.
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
        "The circle has the best score every time, but it also wins on shuffled labels"
    ):
        empty = cases.query("truth == 'nothing'").set_index("shape").groupby("level")
        assert (empty[["score", "chance"]].idxmax() == "circular").all(axis=None)
    with checking("The circle wins, as it should"):
        assert sh.sweep(data, labels, hypotheses)["score"].idxmax() == 3
    with checking("You should see the score fall to chance"):
        assert by_count[200] < 1.3
    with checking("More points find an order"):
        assert judged.best == "ordered"
