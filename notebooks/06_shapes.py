# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F1: does each kind of time have its own shape?
#
# **Mostly yes. Where a value is read, all three of our model families put dates on a circle, lengths of time on a logarithmic
# scale, and years, faintly, on an open arc.** For the hours of the day we cannot tell.
#
# The paper's first finding, F1, is that each kind of time has a shape that suits it, and that different
# models arrive at the same one. [The atlas](05_atlas.ipynb) has every picture behind this chapter.
#
# You will write the experiment that tests this, run it on a small model, and then read its stored results
# for three families of the paper's size. The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
n = 100  # prompts in the live example

# %% [markdown]
# ## The study
#
# An experiment in this book is a [**study**](../book/glossary.md#study): a function that returns tables.
# This one asks three things of each [site](../book/glossary.md#site). The first is the paper's own
# question: which of its seven shapes scores best, with the penalty and the layers of the authors' code?

# %% tags=["study"]
import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.corpora.labelled import wikineural
from shapehappens.experiments.measures import read, stack, verdict_table
from shapehappens.experiments.prompts import AuthorsPrompts, OurPrompts
from shapehappens.experiments.published import PERIODS, REPORTED
from shapehappens.experiments.subjects import WordCounts
from shapehappens.profiles import get_profile


def papers_shapes(period):
    shapes = [
        sh.shapes.Linear(),
        sh.shapes.LogLinear(),
        sh.shapes.Semicircular(),
        sh.shapes.LogSemicircular(as_published=True),
        sh.shapes.Circular(period),
        sh.shapes.DiscreteCircular(period),
        sh.shapes.Cluster(),
    ]
    return {shape.name: shape for shape in shapes}


# %% [markdown]
# The second is a picture. At every layer we fit the shape that the paper reports to four fifths of the
# prompts, and keep the places where the other fifth land.


# %% tags=["study"]
def held_out_points(states, labels, shape, split):
    """Return a row per layer and axis, in hundredths of the shape's radius."""
    rows = {}
    for at in range(states.shape[1]):
        fit = sh.SMDS(shape).fit(states[:split, at], labels[:split])
        placed = fit.transform(states[split:, at]) / np.abs(fit.embedding_).max()
        for axis, values in zip("xy", placed.T, strict=False):
            rows[at, axis] = np.round(100 * values).astype(int)
    return pd.DataFrame(rows).T.rename_axis(["layer", "axis"]).reset_index()


# %% [markdown]
# The third is the [verdict](../book/glossary.md#verdict) of `discover`, which fits nothing. The study has
# a model read the prompts, and then asks all three. With a `pool`, it draws more prompts than it needs
# and keeps those that the model answers correctly, as the paper does.


# %% tags=["study"]
@study
def temporal(model, task, prompts, n, seed=0, pool=0, permutations=499):
    recording, tables = read(model, prompts(task, max(n, pool), seed), n)
    kept, period = recording.prompts, PERIODS.get(task)
    labels = kept["label"].to_numpy()
    if task == "time_of_day" or REPORTED[task] == "cluster":
        labels = labels + 1  # these start at 0, which has no logarithm
    shapes, split = papers_shapes(period), 4 * len(kept) // 5
    sites = {}
    for site, states in recording.items():
        found = sh.discover(
            states,
            labels,
            groups=kept.get("group"),
            n_permutations=permutations,
            period=period,
        )
        sites[site] = {
            "scores": sh.best_scores(
                states, labels, shapes.values(), alpha=0.1, first_layer=1
            ),
            "points": held_out_points(states, labels, shapes[REPORTED[task]], split),
            "verdicts": verdict_table(found),
            "layers": found.table.drop(columns=["p_structure", "p_order"]).round(3),
        }
        if site == "TE" and found.n_values <= 40:  # more would take megabytes
            sites[site]["geometry"] = pd.DataFrame({"geometry": [found.geometry]})
    shown = kept.filter(["label", "day"])[split:]
    return tables | stack(sites, "site") | {"shown": shown}


# %% [markdown]
# Let us run it. Is a frequency such as "every 3 weeks" held on a straight scale, or on a logarithmic one,
# where each doubling is an equal step? The table has the score on expressions that the fit never saw, in
# the middle layer.

# %%
print(sh.make_task("periodic", 1)["text"][0])
live = temporal(SMALL, "periodic", OurPrompts(), n)
middle = live["layers"].query("layer == 15 and shape in ['linear', 'log_linear']")
middle.pivot(index="site", columns="shape", values="held_out").round(1)

# %% [markdown]
# At TE, where the expression is read, only the logarithmic scale places a new one. At LP, the last token
# of the prompt, and at A, the answer, the scale is fainter.
#
# Larger runs take too long for a page, so they are stored. `over` declares one stored
# [unit](../book/glossary.md#unit) for each combination of its lists. A control is just one more
# **subject** in such a list: an [untrained twin](../book/glossary.md#untrained-twin), a model with a
# circle added to its states, or a count of the words.

# %% tags=["study"]
settings = get_profile(profile)
ours, authors = OurPrompts(), AuthorsPrompts(settings.corpus("shape_happens/"))
sizes = {"n": settings.n, "pool": settings.pool, "permutations": settings.permutations}


def declare(models, tasks, prompts=authors, seeds=(0,)):
    temporal.over(model=models, task=tasks, prompts=[prompts], seed=seeds, **sizes)


untrained = [settings.control.twin(seed) for seed in range(settings.samples)]
declare([*settings.families, settings.control], settings.tasks)
declare([WordCounts()], settings.tasks, seeds=range(settings.samples))
declare([*settings.sizes, *settings.bases], settings.size_tasks)
declare(
    [*settings.families, settings.sizes[0], *untrained, WordCounts()], ["date"], ours
)
for task, prompts in {"date": ours, "time_of_day": authors}.items():
    circles = [model.with_circle(PERIODS[task], 0.25) for model in settings.families]
    declare(circles, [task], prompts)

# %% [markdown]
# `results` reads the stored tables. They are filed under the study's code and arguments. So if you edit a
# cell above, it will not show you the old numbers, and tells you how to compute the new.

# %%
tables = results("temporal", profile, where={"prompts": "authors", "seed": 0})
dates = results("temporal", profile, where={"prompts": "ours"})

# %% [markdown]
# ## The paper's picture
#
# The paper's Fig. 3 shows each task at LP, projected onto the shape that it reports. Here is ours, on 500 of the
# authors' own prompts per task. We keep every prompt, where the paper keeps those that are answered correctly.

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments import published
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.tasks import months_seen, projection, side_by_side
from shapehappens.experiments.pages.verdicts import show_claim
from shapehappens.experiments.summaries import CASE, held_out_scores, reported_shape
from shapehappens.plots.theme import in_order, shape_colour

trained, control = [each.label for each in settings.families], settings.control.label
compared = [*trained, control]


def across_models(task, site, columns):
    parts = [projection(tables, model, task, site) for model in compared]
    return side_by_side(parts, columns=columns)


pictured = [
    across_models(task, "LP", columns=4).properties(
        title=alt.Title(
            f"{task}, fitted to {REPORTED[task]}", anchor="start", fontWeight="bold"
        ),
        bounds="flush",  # so that the rows line up, whatever their names' lengths
        spacing=26,
    )
    for task in ("date", "periodic", "notable", "date_season")
    if task in settings.tasks
]
figure(
    alt.vconcat(*pictured),
    "Held-out prompts at LP, in the layer that scores best. The axes were fitted to the shape. The grey column is the untrained network. Four clusters need three dimensions, so two seasons overlap in this view.",
    "In each trained model dates form a ring, frequencies a line, years a rough arc and seasons tight clusters. The untrained network has blurred copies.",
    title="Three families give the paper's pictures, and an untrained network blurred copies",
)

# %% [markdown]
# The pictures reproduce. But their axes were fitted, and the untrained network has blurred copies of them.
# [The next chapter](07_table_four.ipynb) shows how much of the shape at LP the prompts put there.
#
# ## Which shape is there, with no fit?
#
# So we read each value where it first enters the model, at TE, and ask `discover`, which fits nothing.


# %% tags=["hide-input"]
def shape_grid(cells, shape, number, title):
    """Draw tasks against models, each cell naming a shape and coloured by it, above a number.

    A verdict that has ties gets a star.
    """
    stars = (
        cells["ties"].notna().map({True: "*", False: ""}) if shape == "verdict" else ""
    )
    words = (
        cells[shape].str.replace("_", "_|")
        + stars
        + cells[number].map(lambda x: "" if pd.isna(x) else f"|{x:.2f}")
    )
    data = cells[["task", "model", shape]].assign(words=words.str.split("|"))
    lines = "split(replace(datum.label, /-(\\d+[MBb]|untrained)/g, '|$1'), '|')"
    top = alt.Axis(
        orient="top", labelAngle=0, labelExpr=lines, labelOffset=0, labelPadding=28
    )
    base = alt.Chart(data, title=title).encode(
        alt.X("model:N", sort=in_order(cells["model"]), title=None, axis=top),
        alt.Y("task:N", sort=in_order(cells["task"]), title=None),
    )
    fill = base.mark_rect(stroke="white", strokeWidth=2, opacity=0.45).encode(
        shape_colour(in_order(cells[shape]), shape, legend=None)
    )
    text = base.mark_text(fontSize=11, dy=-12).encode(text="words:N")
    return (fill + text).properties(width=520, height=alt.Step(46))


strength = tables["layers"].groupby(CASE)["order_alignment"].max().rename("strength")
verdicts = tables["verdicts"].join(strength, on=CASE)
verdicts["strength"] = verdicts["strength"].mask(
    verdicts["verdict"].isin(["cluster", "none"])
)
quantities = [task for task, shape in REPORTED.items() if shape != "cluster"]
at_te = verdicts.query("site == 'TE' and task in @quantities and model in @compared")
figure(
    shape_grid(at_te, "verdict", "strength", "The verdict at TE, and its alignment"),
    "The last column is the untrained control. “curve” is an open path that no named shape follows, and “ordered” an order whose ends may or may not meet. A star marks a tie with another shape.",
    "A grid of five tasks by the models, each cell naming a shape.",
    title="Dates, durations and years are in order in every family",
)

# %% [markdown]
# **All three families have an order for dates, durations and years, and the untrained network has none.** The years of historical
# events, `notable`, lie on the half circle that the paper reports, though a line fits about as well, and the order is faint.
#
# On the other two tasks the families differ. `discover` finds no order in SmolLM3's frequencies, or in Granite's hours.
# In both it adds that the matter is undecided, and below we see that SmolLM3 does place a new frequency rightly.
#
# The untrained network has an order only on `periodic`. Similar frequencies share words such as "weeks", and occur in the same
# prompts, so any network places them alike. On that task, then, an order alone does not show learning.

# %% [markdown]
# ## Do dates close into a circle?
#
# The authors' prompts name three dates that lie close together, and never cross New Year. To test the circle, we
# take prompts of our own, whose dates are independent. The [gap](../book/glossary.md#gap) between December and
# January says whether the months close: it is at most 0.25 in a closed loop.

# %% tags=["hide-input"]
figure(
    side_by_side([months_seen(dates, model) for model in compared]),
    "Each month's mean state at TE, in the middle layer. The axes are the two directions in which the months differ most, and were fitted to no shape. The line runs from January to December.",
    "In each trained model the months go round in order, with an opening between December and January. In the untrained network they are a tangle.",
    title="With no fit at all, the months go round in order",
)
months = "site == 'TE' and not model.str.contains('circle')"
gaps = dates["verdicts"].query(months).set_index("model")
ring = dates["layers"].query(f"{months} and shape == 'circular'")
ring = ring.groupby("model")["order_alignment"]
geometries = dates["geometry"].set_index("model")["geometry"]
by_layer = {model: sh.discover(geometries[model]).by_layer for model in trained}
halfway = {model: rows["gap"][len(rows) // 2] for model, rows in by_layer.items()}
gaps = gaps[["verdict", "gap", "gap_low", "gap_high"]].assign(
    **{"gap, middle layer": pd.Series(halfway)},
    **{"layer 0": ring.first(), "best layer": ring.max()},
)
table(
    gaps.rename(columns={"gap_low": "from", "gap_high": "to"}),
    "The gap as a share of a year, with its 95% interval, in the layer where the order is clearest. The last two columns are the months' alignment with a circle.",
)
show_claim("dates", profile)

# %% [markdown]
# **Dates are a circle in every trained model, and in no untrained one.** That is the verdict in each model's clearest
# layer. Most of that circle is already in the word
# vectors, at layer 0. But the year has a seam. In the middle layer, which the picture shows, it opens wider between December and January.
#
# The last table is this claim's row of [the scoreboard](15_scoreboard.ipynb). Its "added circle" is a
# [positive control](../book/glossary.md#positive-control): we plant one that holds a quarter of the
# variance in each model's states, and check that `discover` finds it.
#
# Two rings need not be the same ring. [`compare`](../book/compare.md) asks whether two models place the months alike,
# whatever their widths. 1 is the same geometry, and unrelated ones lie within about 0.3 of 0.

# %%
stored = dates["geometry"].set_index("model")["geometry"]
names = [
    each.label for each in (*settings.families, settings.sizes[0], settings.control)
]
agreement = sh.compare({name: stored[name] for name in names}).agreement
agreement.round(1)

# %% [markdown]
# Every two trained models agree at 0.9, though they come from three makers, and the largest is twenty times the size of
# the smallest.
#
# ## Where does the ring come from?
#
# A word's vector is learned from the words around it. If neighbouring months are often named together, their vectors
# should come out alike (see [Karkada et al., 2026](../book/sources.md)). So we count, in English Wikipedia, the
# sentences that name two months.

# %% tags=["study"]
MONTHS = "January February March April May June July August September October November December".split()


@study
def month_pairs(corpus):
    texts = pd.concat(wikineural(part, corpus)["text"] for part in ("val", "test"))
    names = np.array([texts.str.contains(rf"\b{month}\b") for month in MONTHS], int)
    first, second = np.triu_indices(12, 1)
    shared = (names @ names.T)[first, second]
    pairs = {"first": first, "second": second, "sentences": shared}
    return {"pairs": pd.DataFrame(pairs)}


month_pairs.over(corpus=settings.corpus("wikineural/en/"))

# %% tags=["hide-input"]
pairs = results("month_pairs", profile)["pairs"]


def apart(places):
    steps = np.abs(places[pairs["first"]] - places[pairs["second"]])
    return np.minimum(steps, 12 - steps)


rng = np.random.default_rng(0)
calendars = [np.arange(12), *(rng.permutation(12) for _ in range(999))]
nearness = np.array([-apart(places) @ pairs["sentences"] for places in calendars])
p_near = np.mean(nearness >= nearness[0])
by_distance = pairs.groupby(apart(calendars[0]))["sentences"].mean()
table(
    by_distance.rename_axis("months apart").to_frame().T,
    f"How many sentences of WikiNEuRal name a pair of months, on average. Against 999 shuffled calendars, p = {p_near:.3f}.",
    digits=1,
)

# %% [markdown]
# Near months share about twice as many sentences as distant ones. So the text already holds the order of the year, and
# a ring in the word vectors needs no reasoning. That makes it no less real.
#
# ## Long intervals are compressed
#
# The paper's Fig. 4 shows days, weeks, months and years evenly spaced. A projection that was fitted to
# the logarithm looks like that by design, so we repeat the live test on the stored runs.

# %% tags=["hide-input"]
figure(
    across_models("periodic", "TE", columns=2),
    "Held-out prompts about frequencies at TE, on an axis that was fitted to the logarithm. On a straight scale, a day, a week and a month would lie together at the bottom.",
    "Four upright lines, on which a day, a week, a month and a year are spread out.",
    title="A day, a week, a month and a year are spread along the line",
)
unseen = held_out_scores(tables["layers"].query("task in ['periodic', 'duration']"))
unseen = unseen[["linear", "log_linear"]].unstack(["task", "shape"]).loc[compared]
table(
    unseen.sort_index(axis=1),
    "The score on held-out expressions at TE, averaged over all layers after the word vectors.",
    digits=1,
)
show_claim("lengths", profile)

# %% [markdown]
# **This holds.** Each family places an unseen expression far better on a logarithmic scale than on
# a straight one. The untrained network can place it on neither.
#
# ## Is the clock round?
#
# The paper finds a clear circle for the time of day at TE, and little at the later sites.

# %% tags=["hide-input"]
clocks = [
    projection(tables, model, "time_of_day", site).assign(panel=f"{name} at {site}")
    for name, model in {"trained": trained[0], "untrained": control}.items()
    for site in ("HR", "TE", "LP", "A")
]
figure(
    side_by_side(clocks, by="panel", columns=4),
    f"Held-out times in {trained[0]} and in the untrained network, on axes that were fitted to a circle, as in the paper's Fig. 13. HR is the hour's token, and TE the minutes'.",
    "In the trained model, a ring at the hour and the minutes, and a cloud at the last prompt token and the answer.",
    title="A fit draws a clock where the time is read, and little later",
)
show_claim("hours", profile)

# %% [markdown]
# The picture reproduces, but its axes were fitted to a circle. **With no fit, we see no closure at TE, and cannot rule
# one out.** In SmolLM3 and OLMo the hours are in order. But the gap across midnight is so uncertain that it allows both
# a half circle and a loop. In Granite an order appears only if each dimension is first scaled to the same spread.
#
# ## Does the shape travel to the answer?
#
# The paper's Fig. 6 follows a shape from TE to LP and on to A, as the layers go by. We plot the score
# above its own chance level, with the default [penalty](../book/glossary.md#penalty), since the paper's is too small
# for the deep layers of narrow models. At layer 0 any network scores high on dates, as twelve different vectors can be
# mapped onto any shape.

# %% tags=["hide-input"]
flow = tables["layers"].query(
    "task in ['date', 'periodic'] and model in [@trained[0], @control]"
)
flow = flow[flow["shape"] == flow["task"].map(REPORTED)].eval("gain = score - chance")
flow = flow.assign(panel=flow["task"] + ", " + flow["model"])[
    ["panel", "site", "layer", "gain"]
]
lines = charts.curves(flow, "gain", "score above chance", by="site", height=130)
figure(
    charts.panels(lines, flow, "panel", 2),
    "How well each task's shape can be read at the three sites.",
    "For date, TE lies far above LP, and LP above A. For periodic, TE and LP are level.",
    title="A date is clearest at its own token, and a frequency as clear at the end",
)

# %% [markdown]
# For `date` the order is the paper's. The shape is strongest at TE, a weaker copy sits at LP, and little reaches A. For
# `periodic`, LP is as good as TE. But the untrained network also has a copy at LP, so part of this flow needs no
# learning: attention mixes words such as "weeks" into every later token.
#
# ## Do size and instruction tuning matter?
#
# The paper finds the same shapes at 3 to 70 billion parameters (its Fig. 11). It mostly finds them in
# *base* models too, which have not had the *instruction tuning* that makes a chat model (Fig. 12 and
# Table 7).

# %% tags=["hide-input"]
related = list(dict.fromkeys(each.label for each in (*settings.sizes, *settings.bases)))
cells = reported_shape(tables["scores"]).merge(verdicts[[*CASE, "verdict"]])
cells = cells.query(
    "model in @related and task in @settings.size_tasks and site in ['TE', 'LP']"
)
cells["cell"] = (
    cells["winner"]
    + (cells["score"] + cells["behind"]).map(" {:.1f} / ".format)
    + cells["verdict"]
)
table(
    cells.pivot(index=["site", "task"], columns="model", values="cell")[related],
    "The paper's winner and its score / the verdict of discover, in one family at two sizes and before tuning.",
)
figure(
    shape_grid(
        published.best_shapes(base=True),
        "shape",
        "score",
        "Published: base models at LP",
    ),
    "Published figures: the paper's Table 7.",
    "A grid of tasks by three base models, each cell naming a shape.",
    title="The shapes that the paper finds before instruction tuning",
)

# %% [markdown]
# At TE, neither changes a verdict or a winner. That agrees with the paper, over a far smaller range of sizes. For dates
# the winner there is a line, while the verdict is a circle: [where the signal is strong, the easiest shape
# wins](04_is_it_real.ipynb#what-does-the-papers-control-show). [The atlas](05_atlas.ipynb) has their pictures.
#
# ## Take-aways
#
# - In all three families, where a value is read, dates lie on a circle, and lengths of time on a logarithmic scale.
# - The ring of months is in the word vectors, and its order in the text that they were learned from.
# - The hours can be projected onto a circle, but that does not show that they close.
#
# ## Exercises
#
# **Is it really the logarithm?** (Medium, 15 minutes.) As $p$ goes to 0, $(y^p - 1)/p$ tends to $\log y$.
# Score a line over several powers, on expressions that the fit never saw. *Hint:* raise the labels to the
# power, and pass `GroupKFold` and the column `group` to `sh.sweep`. You should see a peak near 0.

# %% tags=["hide-cell", "solution"]
# Solution
from sklearn.model_selection import GroupKFold

periodic = sh.make_task("periodic", n)
X = SMALL.record(periodic)["TE"][:, 15]
folds = {"cv": GroupKFold(5, shuffle=True, random_state=0), "groups": periodic["group"]}
powers = {
    power: sh.sweep(X, periodic["label"].astype(float) ** power, "linear", **folds)[
        "score"
    ].item()
    for power in (-0.5, -0.25, 0.01, 0.25, 0.5, 1)
}
pd.Series(powers).rename_axis("power").to_frame("score").round(1)

# %% [markdown]
# **Run the control yourself.** (Easy, 5 minutes.) Give the live call a subject that only counts words.
# Can it place an expression that it never saw? *Hint:* pass `WordCounts()`, which has only the site LP.
# You should see a lower score than the model's at TE.

# %% tags=["hide-cell", "solution"]
# Solution
counted = temporal(WordCounts(), "periodic", OurPrompts(), n)["layers"].set_index(
    "shape"
)
print(f"The word counts score {counted.loc['log_linear', 'held_out']:.1f}.")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if (profile, n) == ("book", 100):
    logs = middle.query("shape == 'log_linear'").set_index("site")["held_out"]
    with checking("only the logarithmic scale places a new one"):
        assert (
            logs["TE"] > 2.5
            and middle.query("shape == 'linear'")["held_out"].max() < 1.2
        )
        assert logs.idxmax() == "TE"
    grid = at_te.pivot(index="task", columns="model", values="verdict")
    is_ordered = ~grid.isin(["cluster", "none", "undecided"])
    with checking("All three families have an order for dates, durations and years"):
        assert is_ordered.loc[["date", "duration", "notable"], trained].all(axis=None)
        assert set(grid.loc["notable", trained]) == {"semicircular"}
    with checking("no order in SmolLM3's frequencies, or in Granite's hours"):
        missed = (~is_ordered[trained]).stack()
        assert list(missed.index[missed]) == [
            ("periodic", trained[0]),
            ("time_of_day", trained[1]),
        ]
    with checking("The untrained network has an order only on `periodic`"):
        assert list(grid.index[is_ordered[control]]) == ["periodic"]
    with checking("Dates are a circle in every trained model, and in no untrained one"):
        closed = gaps[gaps["verdict"] == "circular"]
        assert list(closed.index) == names[:-1]
        assert (closed["layer 0"] > 0.8 * closed["best layer"]).all()
    with checking("it opens wider between December and January"):
        assert (gaps["gap, middle layer"] > gaps["gap_high"])[trained].all()
    with checking("Every two trained models agree at 0.9"):
        assert agreement.iloc[:-1, :-1].min(axis=None) > 0.85
    with checking("Near months share about twice as many sentences as distant ones"):
        assert_near(by_distance[1] / by_distance[6], 2, within=0.3)
        assert p_near <= 0.01
    with checking("far better on a logarithmic scale than on a straight one"):
        on_logs = unseen.xs("log_linear", axis=1, level="shape")
        assert (
            on_logs.loc[trained].min(axis=None) > 2.8 > 1 > on_logs.loc[control].max()
        )
        assert (on_logs - unseen.xs("linear", axis=1, level="shape")).loc[trained].min(
            axis=None
        ) > 1
    with checking("it allows both a half circle and a loop"):
        assert list(grid.loc["time_of_day", trained]) == [
            "ordered",
            "cluster",
            "ordered",
        ]
    gains = flow.groupby(["panel", "site"])["gain"].max()
    with checking("The shape is strongest at TE, a weaker copy sits at LP"):
        own = gains[f"date, {trained[0]}"]
        assert own["TE"] > own["LP"] > 1 > own["A"]
    with checking(
        "LP is as good as TE. But the untrained network also has a copy at LP"
    ):
        own = gains[f"periodic, {trained[0]}"]
        assert_near(own["LP"], own["TE"], within=0.4)
        assert gains[f"periodic, {control}"]["LP"] > 1
    with checking("At TE, neither changes a verdict or a winner"):
        kinds = (
            cells.query("site == 'TE'").groupby("task")[["winner", "verdict"]].nunique()
        )
        assert (kinds == 1).all(axis=None)
    with checking("You should see a peak near 0"):
        assert max(powers, key=powers.get) == 0.01
    with checking("You should see a lower score than the model's at TE"):
        assert counted.loc["log_linear", "held_out"] < logs["TE"]
