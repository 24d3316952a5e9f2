# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Is the shape real?
#
# **A high [score](../book/glossary.md#score) shows that a label can be read out. It does not show which
# shape the model holds.** An invented calendar scores almost as well as the true one. A test that fits
# nothing tells them apart, and finds that the model's calendar is a circle.
#
# You will see how a score can fool you, and meet the [controls](../book/glossary.md#control) that the
# rest of the book uses. Then we build `discover`, a test that can answer "there is no shape here". The
# chapter runs in about a minute, and [a lab](lab_alignment.ipynb) has you write that test yourself.

# %% tags=["parameters"]
profile = "book"
n = 240  # prompts in the live example

# %%
import numpy as np
import pandas as pd

import shapehappens as sh

prompts = sh.make_task("date", n=n, seed=0)
recording = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", prompts, sites=["TE"])
states = recording["TE"]  # at the month's token: [prompts, layers + 1, dimensions]
X, days = states[:, 15], prompts["label"].to_numpy()  # the middle layer
month = pd.to_datetime(prompts["group"], format="%B").dt.month.to_numpy() - 1
rng = np.random.default_rng(0)

# %% [markdown]
# ## What does the paper's control show?
#
# The paper's control (its Table 6) gives each prompt another prompt's label. What a shape then scores is
# its [**chance level**](../book/glossary.md#chance-level).

# %%
circle = sh.shapes.Circular(period=365)
rivals = ["log_linear", "linear", "semicircular", circle]
scores = pd.DataFrame(
    {
        name: sh.sweep(X, y, rivals, alpha=0.1).set_index("shape")["score"]
        for name, y in {"true labels": days, "shuffled": rng.permutation(days)}.items()
    }
)
scores.round(1)

# %% [markdown]
# The control reproduces: here shuffled labels score about 1 or less, and true ones far more. But the table
# holds two warnings.
#
# **Each shape has its own chance level.** The circle's is the highest. Points scattered at random lie at
# fairly similar distances from each other, and so do points on a circle. So where the signal is weak, the
# circle wins by default.
#
# **Where the signal is strong, the easiest shape wins.** Here dates score higher as a line or a half
# circle than as a circle. Is the year then no loop? The score cannot say.
#
# ## Any order of the months makes a circle
#
# Shuffling destroys *everything*, including the fact that two prompts about May share a word. That makes
# it easy to beat.
#
# Twelve distinct vectors in hundreds of dimensions can be sent anywhere by a linear map. So let us invent
# a calendar, with the months in a random order, and fit a circle to that.

# %%
year = sh.shapes.Circular(period=12)
calendars = {"the true calendar": month, "an invented one": rng.permutation(12)[month]}
train, test = np.split(np.arange(n), [n // 2])
fits = {
    name: sh.SMDS(year, alpha=0.1).fit(X[train], place[train])
    for name, place in calendars.items()
}

# %% tags=["hide-input"]
from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.pages.portraits import portrait
from shapehappens.plots.theme import SCORE, cycle_colour

views = pd.concat(
    pd.DataFrame(fit.transform(X[test]), columns=["x", "y"]).assign(
        label=days[test],
        month=prompts["group"].str[:3].to_numpy()[test],
        title=f"{name}: score {fit.score(X[test], calendars[name][test]):.1f}",
    )
    for name, fit in fits.items()
)
rings = portrait(views, cycle_colour("label", 365, "day of year"), "month")
figure(
    charts.panels(rings, views, "title"),
    "Held-out prompts, on axes that were fitted to a circle of the true months, and to one of the months in a random order.",
    "Two equally clean rings of twelve clusters. In the invented one the months are out of order.",
    title="An invented calendar makes as clean a ring as the true one",
)

# %% [markdown]
# Both rings are clean, on prompts that the fit never saw. Holding out prompts is no protection when the
# same twelve words return in them.
#
# The remedy is to hold out whole **months**. If the model has a circle, an unseen June must land between
# May and July.

# %%
from sklearn.model_selection import GroupKFold

unseen = {
    name: sh.sweep(X, place, year, cv=GroupKFold(4), groups=month)["score"].item()
    for name, place in calendars.items()
}
pd.Series(unseen).round(1).to_frame("score on held-out months")

# %% [markdown]
# Now only the true calendar stands clear of the circle's chance level.
#
# ## Does the shape need training?
#
# A second control is the model's [**untrained twin**](../book/glossary.md#untrained-twin): the same
# architecture, with the random weights that training starts from. Whatever it shows was not learned.

# %% tags=["hide-input"]
from shapehappens.profiles import get_profile

settings = get_profile(profile)
pair = [settings.sizes[0].label, settings.control.label]
dates = results("temporal", profile, where={"task": "date", "prompts": "ours"})
circles = dates["layers"].query(
    "model in @pair and site == 'TE' and shape == 'circular'"
)
measures = {"score": "prompts held out", "held_out": "months held out"}
long = circles.melt(["model", "layer"], list(measures), "test", "value")
long["test"] = long["test"].map(measures)
figure(
    charts.panels(
        charts.curves(long, "value", SCORE, by="model", control=pair[1]), long, "test"
    ),
    "The circle's score over layers on 500 prompts, for the trained model and the same network with random weights.",
    "With prompts held out both networks start high. With months held out only the trained one does.",
    title="Only the trained model can place a month that the fit never saw",
)

# %% [markdown]
# Layer 0 is only a table of word vectors. There the twin scores as well as the trained model, since it
# too has twelve distinct vectors. With whole months held out, it falls to about its chance level or
# below.
#
# ## A test that fits nothing
#
# These traps come from fitting. So `discover` decides without a fit, by
# [**alignment**](../book/glossary.md#alignment).
#
# Average the states of each month. For every two months, note how alike their averages are, by their
# inner product. Note too how alike the shape says that they should be. Alignment is the correlation
# between the two lists.


# %%
def likeness(points):
    """Return the inner product of every two different rows, about their mean."""
    centred = points - points.mean(axis=0)
    return (centred @ centred.T)[np.triu_indices(len(points), 1)]


means = np.array([X[month == m].mean(axis=0) for m in range(12)])
ring = year.coordinates(np.arange(12))  # [12, 2]
orders = [ring, *(rng.permutation(ring) for _ in range(999))]
true, *shuffled = (np.corrcoef(likeness(means), likeness(o))[0, 1] for o in orders)
print(f"The true order: {true:.2f}. The best of 999 shuffles: {max(shuffled):.2f}.")

# %% [markdown]
# Here we shuffle which *month* sits where, and not which prompt has which label. So sharing a word earns
# nothing. The share of orders that do as well as the true one is its
# [**p-value**](../book/glossary.md#p-value): here 1 in 1,000.
#
# `discover` uses a form of this correlation that is 0 by chance for every shape. It asks three questions.
#
# 1. **Is there an order?** The true order gets to try every layer and shape, so to be fair each shuffle does too. An
#    order needs a p-value of 0.01 or less. But two blobs, one for each half of the year, would pass that with no order
#    inside them. So we also find any blobs, and shuffle the months within each. With no order, the verdict
#    is `cluster` if the months can at least be told apart.
# 2. **Do its ends meet?** We lay the year on a ring, and leave an empty arc after December, the
#    [**gap**](../book/glossary.md#gap). With no gap the year is a circle. With a gap as long as the year, a gap of 1,
#    it is a half circle. If the gap's 95% interval lies under 0.25 the loop is closed, and if it lies above, the path
#    is open. If the data allow both, the verdict
#    is `ordered`.
# 3. **Which shape?** Of the closed shapes, or of the open ones, the one that aligns best. A rival within the
#    noise is a **tie**. If a smooth curve of any form does clearly better than all, the
#    verdict is `curve`.

# %%
found = sh.discover(states, days, groups=prompts["group"], period=365)
print(found.verdict)

# %% tags=["hide-input"]
figure(
    found.plot(),
    "The prompts along their principal components, and placed by a fit to the circle. The curves give each shape's alignment between months, and the paper's score.",
    "Twelve clusters, which only the fitted view shows as a clean ring. The circle leads in alignment at every layer, while a line or a half circle mostly leads in the paper's score.",
    title="Alignment picks the circle, where the score mostly picks an open shape",
)

# %% [markdown]
# At most layers the paper's score prefers an open shape, a line or a half circle. Alignment says circle, at every
# layer. That is the shape
# that the paper reports, on other grounds.
#
# The ring is real, but it is a small part of how the months differ. Most of a month's vector is its own, and unlike any
# other month's. Alignment compares different months, so it does not see that part. Counting it, their order explains
# about a sixth of the variance between them. That is why the view without labels is a rougher ring, and opens between
# December and January.
#
# ## How often is it right?
#
# We plant a known shape, with a total variance of 1, in 768 dimensions of Gaussian noise of size σ, and
# draw 500 rows. Both methods choose among the same five shapes.

# %% tags=["hide-input"]
planted = results("error_rates", profile, where={"case": "planted"})["answers"]
planted = planted.rename(columns={"kind": "truth", "tool": "method"})
case = ["truth", "method", "noise"]
planted["share"] = planted["runs"] / planted.groupby(case)["runs"].transform("sum")
planted["right"] = planted["share"].where(planted["answer"] == planted["truth"], 0)
by_noise = planted.groupby(case, sort=False, as_index=False)["right"].sum()
lines = charts.curves(
    by_noise,
    "right",
    "share of runs right",
    by="method",
    x="noise",
    x_title="noise σ",
    width=165,
    height=110,
)
figure(
    charts.panels(lines, by_noise, "truth"),
    "How often each method names the planted shape, as the noise grows.",
    "Five panels. discover stays high up to a noise of 1, and then falls. The paper's score stays at 1 for the circle and the clusters, and falls to 0 for the other three.",
    title="As the noise grows, the score sees circles, and discover gives up",
)

# %% [markdown]
# With little noise both methods are right. As the noise grows, the paper's score drifts to the shapes
# with high chance levels. That makes it always right about circles and clusters, and mostly
# wrong about lines and arcs.
#
# `discover` mostly holds on up to σ = 1. Beyond that it mostly says `ordered` or "no shape", where the paper's
# score always names something. So in heavy noise it seldom names the right shape, and seldom a wrong one. [An
# appendix](22_error_rates.ipynb) counts its errors.
#
# ## What a verdict does not show
#
# - **That the order was learned.** On the paper's prompts about frequencies, even the untrained twin gets
#   an ordered shape. The order is really there, but the prompts put it there: similar frequencies share words, and occur together.
# - **That there is nothing, when it says "no shape".** Alignment weighs directions by their variance, so
#   it can miss a faint feature. If a linear probe can still read the label, it says "undecided" instead. To believe a
#   "no" we need a [**positive
#   control**](../book/glossary.md#positive-control): a case in which the effect is known to be there, and
#   is found.
# - **Anything about a few values.** Two classes are a line, an arc and a circle all at once. An order
#   takes seven values or more.
#
# ## Take-aways
#
# - Hold out values, and not only prompts. Compare each shape with its own chance level, and with an
#   untrained twin.
# - The small model's calendar is a circle, by a test that invented calendars fail.
#
# ## Exercises
#
# **Fool `discover`.** (Medium, 10 minutes.) Give each of the 52 weeks a random vector, label the rows by
# day, and run it with and without `groups`. *Hint:* `rng.normal(size=(53, 64))[days // 7]`, plus a little
# noise. You should see an order appear from nothing.

# %% tags=["hide-cell", "solution"]
# Solution
week = np.asarray(days) // 7
arbitrary = rng.normal(size=(53, 64))[week] + 0.3 * rng.normal(size=(n, 64))
careless, careful = (
    sh.discover(arbitrary, days, groups=groups, n_permutations=99)
    for groups in (None, week)
)
# Days of one week are both near and alike, which looks like an order. Twelve groups would have been noticed.
print(f"Without groups: {careless.best}. With them: {careful.best}.")

# %% [markdown]
# **Hide a shape from `discover`.** (Hard, 15 minutes.) Make data in which a circle can be read out
# perfectly, and yet the verdict is undecided. *Hint:* alignment weighs directions by their variance, and a
# regression with a small penalty does not.

# %% tags=["hide-cell", "solution"]
# Solution
labels = rng.uniform(0, 365, 200)
faint = np.hstack([0.01 * circle.coordinates(labels), rng.normal(size=(200, 20))])
readable = sh.sweep(faint, labels, circle, alpha=1e-6)["score"].item()
hidden = sh.discover(faint, labels, circle, n_permutations=99)
print(f"The score is {readable:.0f}. {hidden.verdict}")

# %% [markdown]
# **Make the paper's fit collapse.** (Hard, 20 minutes.) Plant a noisy line in 200 points, multiply them
# by 10, and score it in 40 to 640 dimensions, with `alpha=0.1` and with the default. *Hint:* a fold
# trains on 160 points. What does a regression do with as many unknowns as rows? You should see the score
# dive below 0.

# %% tags=["hide-cell", "solution"]
# Solution
wide = 10 * sh.plant("linear", labels, 640, 0.2, rng)
collapse = pd.DataFrame(
    {
        alpha: {
            d: sh.sweep(wide[:, :d], labels, "linear", alpha)["score"].item()
            for d in (40, 160, 640)
        }
        for alpha in (0.1, "auto")
    }
)
# It fits its noise exactly, with huge weights. Small models have about that many dimensions.
collapse.rename_axis(index="dimensions", columns="alpha").round(1)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if (profile, n) == ("book", 240):
    with checking("Alignment says circle, at every layer"):
        leaders = found.table.set_index("shape").groupby("layer")
        assert found.best == "circular" and set(
            leaders["order_alignment"].idxmax()
        ) == {"circular"}
    with checking(
        "At most layers the paper's score prefers an open shape, a line or a half circle"
    ):
        assert (
            leaders["score"].idxmax().str.endswith(("linear", "semicircular")).mean()
            > 0.8
        )
    with checking("their order explains about a sixth of the variance"):
        assert 0.14 < found.share < 0.19
    with checking("You should see an order appear from nothing"):
        assert careless.best != careful.best == "cluster"
    with checking("a circle can be read out perfectly"):
        assert readable > 10 and hidden.best is None and "undecided" in hidden.verdict
    with checking("shuffled labels score about 1 or less, and true ones far more"):
        assert scores["shuffled"].max() < 1.1 and scores["true labels"].min() > 2
    with checking("The circle's is the highest"):
        assert scores["shuffled"].idxmax() == "circular"
    with checking("dates score higher as a line or a half circle than as a circle"):
        assert scores["true labels"].nlargest(3).index[-1] == "circular"
    with checking("Now only the true calendar stands clear"):
        assert unseen["the true calendar"] > 1.3 and unseen["an invented one"] < 1
    with checking(
        "With whole months held out, it falls to about its chance level or below"
    ):
        untrained = circles.query("model == @pair[1]")
        assert untrained["score"].iloc[0] > 4
        assert (untrained["held_out"] < untrained["chance"] + 0.15).all()
    with checking("here 1 in 1,000"):
        assert true > max(shuffled)
    with checking("always right about circles and clusters"):
        curve = by_noise.pivot(
            index=["method", "noise"], columns="truth", values="right"
        )
        noisy = curve.loc["the paper's score"].loc[1:]
        assert_near(noisy, noisy.columns.isin(["circular", "cluster"]), within=0.4)
    with checking("holds on up to σ = 1"):
        assert curve.loc["discover"].loc[:1].min(axis=None) >= 0.75
    with checking("Beyond that it mostly says"):
        heavy = planted.query("noise > 1 and method == 'discover'")
        abstains = heavy["answer"].isin(["ordered", "none", "undecided"])
        assert heavy["runs"][abstains].sum() > heavy["runs"].sum() / 2
    with checking("With little noise both methods are right"):
        assert curve.xs(0.25, level="noise").min(axis=None) >= 0.9
    with checking("even the untrained twin gets an ordered shape"):
        close = results("temporal", profile, where={"task": "periodic"})
        close = close["verdicts"].query("site == 'TE' and model == @pair[1]")
        assert len(close) and not close["verdict"].isin(["none", "cluster"]).any()
    with checking("You should see the score dive below 0"):
        assert collapse.loc[160, 0.1] < 0 < collapse["auto"].min()
