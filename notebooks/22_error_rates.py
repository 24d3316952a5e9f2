# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How often the tools err
#
# **`discover` seldom finds what is not there. The price is caution: of a curve whose ends nearly
# meet, it often says only that there is an order.**
#
# You will see how often `discover`, `decompose` and `arrange` are right on data whose truth is known. No option
# is passed unless a row says so, and the seeds were not used while the tools were written.
#
# Until [the last section](#how-does-it-compare-with-the-papers-score), each row counts 100 runs, or 200 for the random curves. A planted signal has a total variance of 1, and
# σ is the noise in each of its 64 dimensions. So at σ = 0.6 the noise has 23 times the signal's variance.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from shapehappens.causal.scoring import share_with_interval
from shapehappens.experiments import results
from shapehappens.experiments.method import calibration
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table

trials = results("recovery", profile)
OPEN = ["linear", "log_linear", "semicircular", "log_semicircular", "curve"]
ORDERS = [*OPEN, "ordered", "circular"]


def rates(runs, **outcomes):
    """Return the share of each case's runs that pass each test."""
    cases = [runs["case"], runs["noise"].rename("σ")]
    hits = pd.DataFrame(
        {name: test(runs) * runs["runs"] for name, test in outcomes.items()}
    )
    totals = runs["runs"].groupby(cases, sort=False).sum()
    return hits.groupby(cases, sort=False).sum().div(totals, axis=0)


def show(shares, caption):
    table(shares.map("{:.0%}".format), caption)


def says(*names):
    return lambda runs: runs["verdict"].isin(names)


BY_GAP = {
    "circular": says("circular"),
    "ordered": says("ordered"),
    "an open shape": says(*OPEN),
    "no order": says("cluster", "none"),
}

# %% [markdown]
# ## Does it find what is not there?
#
# An untrained network knows no order. But it reads "1951" and "1952" as nearly the same tokens, so
# neighbouring values look alike to it. Each run draws a new network of four blocks, and a new range of values.

# %% tags=["hide-input"]
untrained = rates(trials["untrained"], **{"an order": says(*ORDERS)}).droplevel("σ")
show(untrained, "Untrained networks, recorded with record.")

# %% [markdown]
# Next come plain arrays, which say nothing of their design. One is noise. The others hold 24 items in five
# sentence frames, with two classes by coin flip, so even `cluster` would be a false finding.

# %% tags=["hide-input"]
nothing = rates(trials["nothing"], **{"a finding": says(*ORDERS, "cluster")})
show(nothing, "Plain arrays with nothing to find.")

# %% [markdown]
# An untrained network gets an order in at most 1% of the runs. Plain arrays are harder, since `discover` must guess
# which rows are copies of one item. With frames as long as the items it is fooled in 9%, and more often under heavier noise.
# A recording, or `blocks`, spares it the guess.
#
# ## Does it call an open curve a circle?
#
# We draw random smooth curves through 40 values, unless a row says twelve. A curve's *true*
# [gap](../book/glossary.md#gap) is what `discover` estimates on it without noise. Some curves all but close by chance, so we count those whose true
# gap is over 0.25.
#
# A *word* is a value that also has a vector of its own, as a month has. Here that is half as long again as the curve.

# %% tags=["hide-input"]
curves = rates(trials["curves"].query("is_open"), **BY_GAP)
show(curves, "What discover says of curves that are truly open.")
with_interval = (
    trials["curves"].astype({"covered": str}).query("covered != 'no interval'")
)
covered = rates(
    with_interval, covered=lambda runs: runs["covered"].str.lower() == "true"
)
show(
    covered,
    "How often the gap's 95% interval holds the true gap, over all the curves with an order.",
)

# %% [markdown]
# One open curve in 662 is called a circle. But in four to six runs of ten the verdict is only `ordered`.
#
# The interval holds the true gap in 98% of the runs, and in 92% for words. It is too narrow in one case that we know: a clean
# circle whose gap is close to 0.25. There it holds the truth in about seven runs of ten.
#
# ## Does it still find circles?
#
# The *closed loop* is a circle of 40 values with two weaker ripples. The twelve words have vectors of their own, as
# long as the shape. The long frames hold a circle, and are five times as long as it.

# %% tags=["hide-input"]
loops = rates(trials["loops"], **BY_GAP)
shares = loops.reset_index().melt(["case", "σ"], var_name="verdict", value_name="share")
shares["data"] = shares["case"].str.replace("circle under ", "") + shares["σ"].map(
    ", σ = {:g}".format
)
figure(
    charts.confusion(
        shares.rename(columns={"data": "truth", "verdict": "answer"}),
        list(shares["data"].unique()),
        list(BY_GAP),
        step=60,
    ),
    "What discover says of planted loops, half circles and lines.",
    "A grid of seven kinds of data by four verdicts. The loops fall under circular, and the others under an open shape.",
)

# %% [markdown]
# Caution does not cost the true circles: at least 95% of each kind are `circular`, and no half circle or line is.
#
# ## Does it see through a confound?
#
# In these runs the label has no order of its own, unless we add a circle. It travels with a
# [covariate](../book/glossary.md#covariate), or its rows come in [blocks](../book/glossary.md#block). The arrays are plain, and `discover`
# is either told of the confound, or not.

# %% tags=["hide-input"]
confounds = rates(
    trials["confounds"],
    **{
        "an order": says(*ORDERS),
        "cluster": says("cluster"),
        "circular": says("circular"),
    },
).droplevel("σ")
show(
    confounds,
    "With a covariate of values, each value also has a vector of its own, so cluster is the right answer.",
)

# %% [markdown]
# Left untold, `discover` reports a false order in 89% to 100% of the runs. Only blocks of one label show in the rows, as
# near-copies, and they still fool it in 11%. Told, it is fooled in at most 2%, and it finds every real circle.
#
# ## Does `decompose` find the right parts?
#
# We ask whether it finds a period that is there, and none where there is none. Then we ask the same of
# two circles at once, and of a *hierarchy*: values, or leaves, that are grouped into branches.

# %% tags=["hide-input"]
periods = rates(
    trials["periods"],
    **{
        "the true period, within 3%": lambda runs: runs["true_period"],
        "a false period": lambda runs: runs["false_period"],
        "one closed turn": lambda runs: runs["loop"],
    },
)
show(
    periods,
    "A helix has a period between 3 and 30, or turns once. Token identity is an arbitrary vector for each value.",
)
circles = {"no circle": "none", "the hour's": "hour", "both": "day hour"}
grids = rates(
    trials["grids"],
    **{
        name: lambda runs, found=found: runs["circles"] == found
        for name, found in circles.items()
    },
).droplevel("σ")
show(grids, "Circles found in planted weekdays by hours.")
trees = rates(trials["trees"], hierarchy=lambda runs: runs["hierarchy"]).droplevel("σ")
show(trees, "Hierarchies found among eight leaves.")

# %% [markdown]
# It finds every helix, circle and hierarchy, and no false period. A random curve is called one closed turn in a fifth of the
# runs. That need not be an error, as the ends of such a curve do often meet.
#
# ## Does `arrange` find the right order?
#
# We plant a ring or a path of 12 to 24 items, and give each item a random vector of its own, as long as the shape.
# A run is *right* if it names the true kind, and has four fifths of the true neighbours side by side.

# %% tags=["hide-input"]
orders = results("arranging", profile)


def share_of(runs, is_hit, by):
    totals = runs.assign(hits=is_hit * runs["runs"]).groupby(by, sort=False)
    return totals["hits"].sum() / totals["runs"].sum()


drawn = orders["planted"]
is_kind, by = drawn["kind"] == drawn["truth"], ["layers", "dimensions", "shape"]
arranged = pd.DataFrame(
    {
        "the true kind": share_of(drawn, is_kind, by),
        "right": share_of(drawn, is_kind & drawn["in_order"], by),
    }
)
show(arranged, "Planted orders. Where there are 13 layers, twelve of them are noise.")

# %% [markdown]
# With 256 dimensions or more, at least 98% of the runs are right. With 64, rings are right in 92%, and paths in
# only 19% to 58%. There an item's own vector often carries it past its neighbour, and a half circle is often no finding at all.
#
# Does it find an order that is not there? These runs have 7 to 24 items. A *cloud* is Gaussian, and a flat one has two dimensions.
# The nouns are drawn from one list of 80, so their runs overlap. Each scan covers 2,000 random vectors, and is run 50 times.

# %% tags=["hide-input"]
unordered = pd.concat([orders[name] for name in ("unordered", "words", "scanned")])
unordered = unordered.assign(model=unordered["model"].fillna("")).reset_index()
invented = share_of(unordered, unordered["kind"] != "none", ["case", "model"])
show(
    invented.to_frame("an order"), "Data with no order. The last two rows are for scan."
)

# %% [markdown]
# No row has an order in more than 1% of its runs.
#
# ## How does it compare with the paper's score?
#
# These are the runs behind [Is the shape real?](04_is_it_real.ipynb#how-often-is-it-right): 500 rows in 768 dimensions.
# At σ = 1 the noise has 768 times the variance of the signal.

# %% tags=["hide-input"]
study = results("calibration", profile)
methods = {"verdict": "discover", "paper": "the paper's score"}
runs = study["planted"].melt(["truth", "noise"], list(methods), "method", "answer")
runs["panel"] = (
    runs["method"].map(methods) + ", σ = " + runs["noise"].map("{:g}".format)
)
shares = (
    runs.groupby(["noise", "panel", "truth"])["answer"]
    .value_counts(normalize=True)
    .reset_index(name="share")
)
answers = [
    *calibration.PLANTED,
    *sorted(set(runs["answer"]) - {*calibration.PLANTED, "none"}),
    "none",
]
counts = study["planted"].groupby("noise").size() // len(calibration.PLANTED)
figure(
    charts.panels(
        charts.confusion(shares, calibration.PLANTED, answers),
        shares,
        "panel",
        columns=2,
    ),
    f"What each method reports for each planted shape: {counts.max()} runs a row at σ = 1, and {counts.min()} elsewhere.",
    "Confusion matrices. With more noise, discover moves to 'none' and the paper's score to 'circular'.",
)

# %% tags=["hide-input"]
at_one = study["planted"].query("noise == 1").fillna({"ties": ""})
at_one = at_one.assign(
    right=at_one["verdict"] == at_one["truth"],
    named=[
        row.truth in (row.nearest, *row.ties.split()) for row in at_one.itertuples()
    ],
    paper_right=at_one["paper"] == at_one["truth"],
)


def rate(is_hit):
    return "{share:.0%} ({low:.0%} to {high:.0%})".format(
        **share_with_interval(int(is_hit.sum()), len(is_hit))
    )


hits = at_one.groupby("truth", sort=False)[["right", "named", "paper_right"]].agg(rate)
hits.columns = [
    "discover is right",
    "named as nearest, or as a tie",
    "the paper's score is right",
]
table(hits, "At σ = 1, with 95% intervals.")

# %% [markdown]
# At σ = 1 its misses are of two kinds. It says `ordered` of some circles and half circles, whose gap it
# cannot measure well enough. And it takes a shape for a near twin, such as a half circle for a line, and
# then nearly always names the truth as a tie.
#
# Next, data with nothing to find: noise, where any shape is a false alarm, and twelve arbitrary
# vectors, where any *ordered* shape is. The paper's score has no way to abstain.

# %% tags=["hide-input"]
nulls = study["null"].assign(
    alarm=lambda t: (
        t["verdict"] != np.where(t["truth"].str.contains("noise"), "none", "cluster")
    )
)
alarms = nulls.groupby("truth", sort=False).agg(
    **{
        "false alarms": ("alarm", rate),
        "the paper's score says": ("paper", lambda said: said.mode()[0]),
    }
)
table(
    alarms.rename_axis("data"),
    f"{counts.max()} runs of each, with 200 rows in 64 dimensions.",
)

# %% [markdown]
# The last check is on real networks that cannot know the calendar.

# %% tags=["hide-input"]
twins = (
    results("controls", profile)["verdicts"]
    .query(
        "site == 'TE' and model.str.endswith('untrained') and sampling == 'independent'"
    )
    .set_index("seed")
)
table(
    twins[["prompts", "verdict", "p_order"]],
    "Untrained twins of the 135M model, on dates at TE.",
    digits=3,
)

# %% [markdown]
# None is given an order. Seed 0, the twin used throughout this book, comes close: its twelve random
# month vectors happen to lie somewhat in line, and a test at 5% would have called that a shape. We
# set the level at 1% knowing this, so that row is no independent check. The other seeds, and the
# arbitrary vectors above, are.
#
# ## Take-aways
#
# - A recording carries its design, and that keeps spelling from passing for an order.
# - When the data cannot say whether a loop closes, the verdict is `ordered`, and seldom a guess.
# - No test sees a confound that nobody measured.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    right = arranged["right"].droplevel("layers")
    with checking("With 256 dimensions or more, at least 98% of the runs are right"):
        assert right.drop(64).min() == 0.98
    with checking("With 64, rings are right in 92%, and paths in only 19% to 58%"):
        rings = ["circle", "rippled loop"]
        assert list(right[64][rings]) == [0.92, 0.92]
        assert list(right[64].drop(rings).agg(["min", "max"])) == [0.19, 0.58]
    with checking("No row has an order in more than 1% of its runs"):
        assert invented.max() <= 0.01
    with checking("An untrained network gets an order in at most 1% of the runs"):
        assert untrained.max(axis=None) <= 0.01
    with checking("With frames as long as the items it is fooled in 9%"):
        assert nothing["a finding"].tolist() == [0.01, 0.02, 0.09, 0]
    with checking("One open curve in 662 is called a circle"):
        by_verdict = trials["curves"].query("is_open").groupby("verdict")["runs"].sum()
        assert (by_verdict["circular"], by_verdict.sum()) == (1, 662)
    with checking("in four to six runs of ten the verdict is only"):
        assert_near(curves["ordered"], 0.5, within=0.11)
    with checking("in 98% of the runs, and in 92% for words"):
        assert_near(covered["covered"], [0.99] * 4 + [0.92], within=0.011)
    with checking("at least 95% of each kind are"):
        is_open = loops.index.get_level_values("case").str.contains("semi|linear")
        assert loops["circular"][~is_open].min() >= 0.95
        assert loops["circular"][is_open].max() == 0
    with checking("reports a false order in 89% to 100% of the runs"):
        untold = confounds.filter(like="not told", axis=0)
        assert untold["an order"].tolist() == [1, 0.89, 0.01, 0.98]
        assert untold.loc["blocks of one label, not told", "cluster"] == 0.1
    with checking("Told, it is fooled in at most 2%, and it finds every real circle"):
        told = confounds.filter(regex=", told$", axis=0)
        assert (
            told["an order"].max() <= 0.01 and told["cluster"].nlargest(2).min() <= 0.02
        )
        assert confounds["circular"].filter(like="with a circle").min() == 1
    with checking("It finds every helix, circle and hierarchy, and no false period"):
        assert periods.iloc[:4, 0].min() == 1 and periods["a false period"].max() == 0
        assert np.diag(grids).min() == 1 and trees["hierarchy"].tolist() == [0, 1]
    with checking("in a fifth of the runs"):
        assert_near(periods.loc["open curve", "one closed turn"], 0.2, within=0.03)
    with checking("nearly always names the truth as a tie"):
        assert at_one["named"].mean() > 0.97
    with checking("Next, data with nothing to find"):
        assert nulls.groupby("truth")["alarm"].mean().max() <= 0.05
    with checking("None is given an order"):
        assert (
            set(twins["verdict"]) == {"cluster"}
            and 0.01 < twins.loc[0, "p_order"] < 0.05
        )
