# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # More on the edits
#
# These results stand behind [F3](09_interventions.ipynb). Unless a section says otherwise, they come from
# two small models on three tasks of one statement. `recall_hour` only asks for the hour back: "Ian napped
# at 7:45. Ian's nap was at". [Sites](../book/glossary.md#site) are as before: TE is the last token of the
# temporal expression, LP the last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]
from functools import partial

import altair as alt
import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.causal.damage import FULL, PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.data.tasks.dates import MONTHS
from shapehappens.experiments import results
from shapehappens.experiments.claim import span
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.paper import published
from shapehappens.experiments.paper.noise_effects import (
    against,
    correlations,
    effects,
    quality_and_accuracy,
)
from shapehappens.experiments.paper.subspace_noise import PAPERS, angles_of
from shapehappens.experiments.solver import figures as solver_plots
from shapehappens.experiments.solver.claims import as_in_figure_7, over_training
from shapehappens.plots import causal
from shapehappens.plots.theme import cycle_colour
from shapehappens.profiles import get_profile

settings = get_profile(profile).edits
lead, middle = settings.models[-1].label, settings.sizes[len(settings.sizes) // 2]
temporal, tables = results("temporal", profile), results("interventions", profile)
changes = effects(tables)
first = changes.query("layer == 1 and m == 2")
at_minutes = "task == 'recall_hour' and site == 'TE'"
kinds = [SMDS, RANDOM, FULL, TOP, PAPERS]

# %% [markdown]
# ## Noise of every length
#
# We scale three controls to the SMDS edit's length, prompt by prompt: a random plane, the full space, and
# a random plane within the 20 top components.
#
# Lengths are in units of the [**spread**](../book/glossary.md#spread), the typical distance of a state
# from the mean state. The held-out prompts are dealt among several draws of the random subspaces, and
# intervals are over those draws.
#
# This section uses our [penalty](../book/glossary.md#penalty), `"auto"`, which is scaled to the layer.
# With it, the paper's control at equal σ is hundreds of times shorter than the SMDS edit.


# %% tags=["hide-input"]
def against_length(measure, title):
    rows = effects(tables, measure).query(
        "layer == 1 and m == 2 and kind in @kinds[:4]"
    )
    rows = rows[["model", "kind", "length"]].assign(
        task=rows["task"] + " at " + rows["site"],
        **{name: rows[name] + rows["clean"] for name in ("change", "low", "high")},
    )
    draw = partial(
        charts.curves,
        y="change",
        title=title,
        by="kind",
        x="length",
        x_title="length / spread",
        band=True,
        width=130,
        height=120,
    )
    return alt.vconcat(
        *(
            charts.panels(draw(part.drop(columns="model")), part, "task", 4).properties(
                title=name
            )
            for name, part in rows.groupby("model", sort=False)
        )
    )


figure(
    against_length("correct", "accuracy"),
    f"Noise in the first layer, as in the paper's Fig. 7 and 15, on {settings.n} held-out prompts and {settings.draws} draws. Bands are 95% intervals. HR is the hour's token, and TE of a time is its minutes'.",
    "Eight panels. Every kind of noise lowers accuracy as it grows, except at the minutes.",
)


# %% [markdown]
# **Random noise is not harmless.** At equal length, every control lowers accuracy. The longest noise
# does much of its harm whichever way it points.
#
# **With our penalty, the SMDS subspace is still special.** At half the spread it already costs
# accuracy, where a random plane costs next to none. The top components come in between.
#
# At the minutes of a time, no noise matters much, while at the hour it does. That is the
# explanation which the paper offers for its Fig. 15.
#
# ## Later layers, and another penalty
#
# The paper edits the first layer, with α = 0.1. Does the SMDS plane matter more elsewhere?

# %% tags=["hide-input"]


def by_layer(rows):
    depth = rows.groupby("model")["layer"].rank(method="dense").astype(int)
    rows = rows.query("not (task == 'recall_hour' and site == 'TE')").assign(
        case=rows["model"].str.removeprefix("SmolLM2-").str.removesuffix("-Instruct")
        + ", "
        + rows["task"]
        + " at "
        + rows["site"],
        depth=depth.map(
            dict(
                enumerate(
                    [
                        "first layer",
                        *(f"{share:.0%} deep" for share in settings.depths),
                    ],
                    1,
                )
            )
        ),
    )[["case", "depth", "kind", "change", "low", "high"]]
    return charts.intervals(
        rows, "change", "change in accuracy", by="kind", width=140, step=13
    ).facet(
        row=alt.Row(
            "case:N",
            sort=charts.in_order(rows["case"]),
            title=None,
            header=alt.Header(
                labelAngle=0, labelAlign="left", labelExpr="split(datum.value, ', ')"
            ),
        ),
        column=alt.Column("depth:N", sort=charts.in_order(rows["depth"]), title=None),
        spacing=8,
    )


figure(
    by_layer(changes.query("m == 2 and size == @middle and kind in @kinds")),
    f"Noise of {middle} times the spread at three depths, with 95% intervals.",
    "A grid of dot plots. The SMDS subspace and the top components mostly lie furthest to the left.",
)
gaps = pd.concat(
    {
        (penalty, rival): against(tables, rival, kind=kind)
        for penalty, kind in {"α = 0.1": PAPERS, 'α = "auto"': SMDS}.items()
        for rival in (RANDOM, FULL, TOP)
    },
    names=["penalty", "against"],
)
gaps = gaps.query(f"size == @middle and not ({at_minutes})").reset_index()
tally = pd.crosstab([gaps["penalty"], gaps["against"]], gaps["outcome"])
table(
    tally.rename_axis(columns="SMDS noise does"),
    "How SMDS noise compares with each control of its length, by paired 95% intervals. A case is a model, a task and a layer. The minutes are left out.",
)

# %% [markdown]
# **With the paper's penalty, the claim mostly fails this test.** SMDS noise does more harm than a
# random plane in 5 of 18 cases, and in none of the six in the first layer, which the paper edits. Such
# a small penalty gives $W$ large weights on faint directions, which the model hardly reads.
#
# With our penalty it does more harm than a random plane in 17 of 18 cases, and than the top components
# in 12. That penalty is one of our [departures from the paper](../book/deviations.md).
#
# ## What does m mean, for a circle?
#
# The paper raises $m$ to above 100. A circle has only two dimensions, so further rows of $W$ are zero,
# $W^{+}$ ignores them, and the edit stays exactly what it was. Only the random control grows. To give
# $m$ a meaning, we fill the further rows with higher harmonics.

# %% tags=["hide-input"]
wider = changes.query("layer == 1 and size == @middle and kind == @SMDS")
by_m = wider.pivot(index=["model", "task", "site"], columns="m", values="change")
widest = changes[(changes["kind"] == PUBLISHED) & (changes["m"] == changes["m"].max())]
by_m[f"{changes['m'].max()}, random as published"] = widest.set_index(
    ["model", "task", "site"]
)["change"]
table(
    by_m,
    f"The change in accuracy under SMDS noise of {middle} times the spread, for each m.",
)

# %% [markdown]
# Two dimensions are enough, as the paper says. At the same length, more of them do *less* harm,
# because the noise goes into directions that matter less. The published control stays harmless at
# any $m$.
#
# ## The damage reaches the last token
#
# The paper's Fig. 8 shows the shape at LP breaking up. We fit a circle to LP on clean prompts, and
# project edited ones through it.

# %% tags=["hide-input"]
task = charts.in_order(changes.query("model == @lead")["task"])[0]
held_out = sh.make_task(task, 2 * settings.n)[settings.n :]
cloud = tables["points"].query(
    "model == @lead and task == @task and site == 'TE' and kind != @FULL"
)
cloud = cloud[["kind", "x", "y"]].assign(
    turn=np.degrees(angles_of(held_out))[cloud["row"]]
)
figure(
    charts.panels(
        charts.scatter(
            cloud, cycle_colour("turn", 360, "place in the cycle (°)"), size=150
        ),
        cloud,
        "kind",
    ),
    f"LP in {lead} on {task}, after the longest noise at TE in the first layer.",
    "An ordered ring when clean and under the published control. SMDS noise gives a wider ring with its colours mixed, and the other edits a blur.",
)
at_lp = first.query("size == @middle and kind in @kinds").pivot(
    index=["model", "task", "site"], columns="kind", values="lp_score"
)
at_lp["clean"] = tables["clean"].set_index(["model", "task", "site"])["lp_score"]
table(
    at_lp[["clean", *kinds[:4]]],
    f"The shape's score at LP, after noise of {middle} times the spread.",
    digits=1,
)

# %% [markdown]
# The damage does travel, under every edit of this length. Random noise blurs the ring. SMDS noise
# leaves a ring, but with the dates in the wrong places: the model passes on a month that it never
# read.
#
# ## The solver's noise, and its length
#
# How long are the edits of [the solver's Fig.
# 7](09_interventions.ipynb#does-the-papers-result-reproduce)?

# %% tags=["hide-input"]
every_seed = results("breaking", profile)["noise"]
grid = as_in_figure_7(every_seed)
reach = every_seed.groupby(["m", "sigma", "kind"])["length"].agg(span).unstack()
table(
    grid.groupby(["m", "sigma"])[[SMDS, PUBLISHED]]
    .agg(span)
    .add_suffix(": accuracy")
    .join(reach.add_suffix(": length"))
    .query("sigma >= 5"),
    "Ranges over the seeds and the two tasks. Lengths are in spreads.",
)

# %% [markdown]
# In every subspace, the harm comes once the edit is 3 to 6 spreads long. At σ = 300 the paper's result
# appears in a plane in five cases of six.
#
# ## The 3B model on four tasks
#
# The subspace is a plane for `date`, and a line for the other three tasks. We use two sizes of noise,
# about 4 and 24 times the spread. We added the longer one after the shorter had done no clear harm on
# `date`.
#
# With few prompts, accuracy is a coarse measure. So we look at the log-probability of the right answer:
# it falls if the noise does harm.

# %% tags=["hide-input"]
SIZES = {1: ", shorter", 2: ", longer"}
noise = results("larger", profile)["noise"].assign(
    low=lambda t: t["change_low"],
    high=lambda t: t["change_high"],
    panel=lambda t: t["task"] + t["size"].rank(method="dense").map(SIZES),
)
figure(
    charts.panels(
        charts.intervals(noise, "change", "change in log-probability", by="kind"),
        noise,
        "panel",
        2,
    ),
    f"The effect of each kind of noise on {get_profile(profile).larger.edited} prompts of each task, with 95% intervals. Left of the line is harm.",
    "Eight panels of four intervals. Most cross zero. Those for date_temperature lie furthest left, except for the published control.",
)

# %% [markdown]
# **So few prompts settle little.** Only on `date_temperature` does SMDS noise do clear harm, and equally long noise
# among the top components does as much there.
#
# One comparison favours the paper. On `date`, the shorter SMDS edit leaves a log-probability 0.155 lower
# than an equally long random one. Among so many comparisons it could have been luck, so we repeated it on
# new prompts. [It held](09_interventions.ipynb#does-it-survive-a-control-of-equal-length).
#
# ## Steering, in full
#
# A turn has four settings: the layer, the number of harmonics, a gain that multiplies the step, and how a
# step on the circle becomes an edit. That is either through W⁺, or by least squares.

# %% tags=["hide-input"]
steered = results("steering", profile)
solved = steered["clean"].query("above_chance")["model"].tolist()
outcomes = steered["test"].query("model in @solved")
columns = {
    "share": "intended month",
    "low": "low",
    "high": "high",
    "within_one": "within a month",
    "original": "unturned answer",
}
chosen = outcomes.apply(
    lambda row: (
        f"layer {row.layer}"
        + (
            f", {2 * row.harmonics:.0f} dimensions, gain {row.gain:g}, {row.route}"
            if row.gain > 0
            else ""
        )
    ),
    axis=1,
)
report = outcomes.assign(settings=chosen).set_index(["model", "edit"])
table(
    report[[*columns, "settings"]].rename(columns=columns),
    f"The share of {settings.n} test prompts that get each kind of answer, with a 95% interval.",
)

# %% tags=["hide-input"]
shown = [
    "best turn",
    "made-up calendars",
    "to a held-out month",
    "held out, made-up calendars",
]
counts = steered["answers"].query("model == @lead and edit in @shown")
counts = counts[["edit"]].assign(
    truth=counts["intended"].str[:3],
    answer=counts["produced"].str[:3],
    share=counts["count"]
    / counts.groupby(["edit", "intended"])["count"].transform("sum"),
)
short = [name[:3] for name in MONTHS]
figure(
    charts.panels(
        charts.confusion(counts, short, short, ("intended", "produced"), 26),
        counts,
        "edit",
        2,
    ),
    f"Intended against produced month in {lead}. Each row sums to 100%.",
    "Four matrices. The best turn fills the diagonal, and made-up calendars do so more faintly. Held-out months give a band around it, and in made-up calendars nothing.",
)

# %% [markdown]
# The circle alone brings the intended month in about a quarter of the prompts. It takes the harmonics to
# do better.
#
# ## What `causal_test` measured
#
# The test takes a prompt's month out of the state, and puts in what the circle predicts for a month that
# the fit never saw. It then measures the [**standing**](../book/glossary.md#standing) of that month's
# answer: the share of the other eleven that it beats.

# %% tags=["hide-input"]
usage = results("usage", profile)
table(
    usage["verdicts"].set_index(["model", "task"]).drop(columns="layer"),
    "Verdicts of causal_test at TE, with the accuracy before any edit. same_month is the task that only copies, and next_day is “Adam arrived on Monday. One day later, it was”.",
    digits=3,
)
months = {
    name: rows[
        (rows["model"] == settings.models[0].label) & (rows["task"] == "next_month")
    ]
    for name, rows in usage.items()
}
if len(months.get("orders", ())):
    figure(
        causal.true_among_orders(months["orders"]),
        f"Each tick is one order of the months, in {settings.models[0].label}.",
        "At both layers the true order stands near 76%, and the shuffled ones between 33% and 61%.",
    )
    figure(
        causal.edits(months["edits"]),
        "How often the intended answer comes first, with 95% intervals. The whole value is the other month's own mean state.",
        "Noise and ablation cost most in the shape's subspace. Steering does best with the whole value, then the shape, then shuffled orders.",
    )

# %% [markdown]
# The true order beats every shuffled one in both tasks, so the rank alone would have called copying
# "used" too. The last three rows are "not tested": the 135M model cannot do `next_day`, and the untrained
# network can do neither task.
#
# In the 135M model the held-out month's answer is given in 22% to 26% of the prompts about the next
# month, and in 10% to 13% of those that copy. A guesser gets 8%.
#
# In gpt2, `carried` passes 1. That model gets only 40% of the task right, and the circle's prediction
# steers it no worse than a month's own state does.
#
# ## Along the circle, or across it?
#
# Take two months that are four apart. A state can go from one to the other along the circle, or in a
# straight line across it. If the model read only the angle, the first way would pass through the answers
# for the three months in between (Wurgaft et al., 2026). We leave those three out of the fit.

# %% tags=["hide-input"]
if len(months.get("path", ())):
    figure(
        causal.path_grid(months["path"]),
        "Each column is one stop on the way. An answer that followed the state would darken the diagonal.",
        "Two nearly equal grids. The first answer fades as the last one grows, and the three between stay pale.",
    )

# %% [markdown]
# **The answer does not pass through the months in between.** On both ways it fades from the first month's
# into the last one's. Half way along the circle, the middle month's answer has a probability of 0.09, as it
# has on the straight line.
#
# Both ways keep what else marks the two end months, and here that outweighs the circle. The package's
# tests include a network built to read only a circle, and there the same test does find every month
# on the way.
#
# ## Remove the circle, or clean it up
#
# **Ablating** moves every state to the circle's centre; its control is an edit as long, within the top
# components. **Snapping** moves each state's projection to the nearest point of the shape, which tests
# the paper's suggestion that less noise might mean better answers.

# %% tags=["hide-input"]
figure(
    by_layer(changes.query("size == 0")),
    "Ablation, its control and snapping, with 95% intervals.",
    "A grid of dot plots. Ablation lowers accuracy in some panels. Snapping stays at zero.",
)

# %% [markdown]
# Ablation in the first layer costs the two date tasks a good part of their accuracy, and its control
# costs little. Later the same ablation costs under a tenth: the months' other dimensions are still
# there, and earlier layers of TE can still be read.
#
# That figure depends on the fit. `causal_test`, above, fits its plane to half as many prompts, and
# its ablation at layer 20 costs about a quarter.
#
# Snapping changes nothing. At TE the states already lie so close to the shape that there is hardly
# any noise to remove.
#
# ## Do better shapes go with better answers?
#
# The paper correlates its score at LP with accuracy, over models and tasks.

# %% tags=["hide-input"]
pairs = quality_and_accuracy(temporal, tables)
kind = pairs["above_chance"].map({True: "above chance", False: "at chance"})
points = pairs.assign(x=pairs["paper_score"], y=pairs["share"], kind=kind)
figure(
    charts.scatter(
        points,
        alt.Color("kind:N", title=None),
        size=300,
        titles=("score at LP (−log S)", "accuracy"),
        tooltip=["model", "task"],
        square=False,
    ),
    "Each point is a trained model on a task.",
    "A flat band of points near one third across all scores, and six points well above it.",
)
related = correlations(pairs).set_index(["pairs", "how", "measure"])
table(
    related,
    "Correlations, with 95% intervals from resampling pairs. The paper reports {Spearman} (Spearman) and {Pearson} (Pearson), pooled over its Llama models.".format(
        **published.QUALITY_CORRELATION
    ),
)

# %% [markdown]
# The paper has two results here. Over its three Llama models, which are above chance, score and
# accuracy correlate (ρ = 0.513). Over its three main models they do not (ρ = −0.034, in its Appendix
# D.1).
#
# Over all our pairs there is a weak positive correlation. But most of those accuracies differ from a
# third by no more than noise, so it says little.
#
# Only eight of our pairs are above chance. Their interval runs from strongly negative to strongly
# positive, so we cannot test the claim here.
#
# The plot does show one thing. Some of the highest scores belong to pairs at chance, the tasks
# whose [cue names the class](08_cues.ipynb).
#
# ## Which comes first, the shape or the skill?
#
# We can ask the same of the solver as it learns, from the
# [checkpoints](../book/glossary.md#checkpoint) that we kept along the way.

# %% tags=["hide-input"]
forming = results("forming", profile)
scores, accuracy, points = (
    forming[name].query("solver == 'seed 0'")
    for name in ("scores", "accuracy", "points")
)
course = over_training(scores, accuracy)
by_date = course.melt("step", ["asked", "not asked"], "date", "score")
figure(
    alt.hconcat(
        charts.curves(
            course.assign(of="first and last"),
            "accuracy",
            "accuracy",
            by="of",
            x="step",
        ),
        charts.curves(by_date, "score", "best score at LP", by="date", x="step"),
    ).resolve_scale(color="independent"),
    "Seed 0: accuracy and the shape's score at each checkpoint.",
    "Accuracy rises from a third to near 1. The score of the date that was asked for rises over the same steps.",
)
figure(
    solver_plots.forming(points, accuracy),
    f"Move the slider through training. Held-out contexts at LP, layer {points['layer'].iloc[0]}, projected onto a circle of their earliest date. That date is the answer's under “first”, and the control under “last”.",
    "Two scatter plots with a slider. At the last checkpoint the colours under “first” are in order along an arc.",
)

# %% [markdown]
# **They come together.** Up to step 150 the solver guesses on "first" and "last", and LP has no
# shape. By step 200 both have jumped, and in seed 2 both wait until step 250. Our checkpoints are 50 steps apart,
# so a smaller lead would be missed.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    carrying = changes.query(f"m == 2 and not ({at_minutes})")
    mean = carrying.groupby(["size", "kind"])["change"].mean()
    with checking("At equal length, every control lowers accuracy"):
        assert mean[4.5][[RANDOM, FULL]].max() < -0.2
    with checking(
        "At half the spread it already costs accuracy, where a random plane costs next to none"
    ):
        assert mean[0.5][SMDS] < -0.05 < -0.015 < mean[0.5][RANDOM]
    with checking("The top components come in between"):
        assert mean[1.5][SMDS] < mean[1.5][TOP] < mean[1.5][PAPERS] < 0
    with checking("At the minutes of a time, no noise matters much"):
        assert changes.query(at_minutes)["change"].min() > -0.2
    with checking("With the paper's penalty, the claim mostly fails this test"):
        assert mean[1.5][PAPERS] > mean[1.5][RANDOM] - 0.05
    with checking("in 5 of 18 cases, and in none of the six in the first layer"):
        assert_near(tally.sum(axis=1), 18, within=0)
        assert_near(tally["more harm"]["α = 0.1", RANDOM], 5, within=0)
        shallow = gaps.query(
            "penalty == 'α = 0.1' and against == @RANDOM and layer == 1"
        )
        assert shallow["outcome"].tolist() == ["no difference"] * 6
    with checking(
        "a random plane in 17 of 18 cases, and than the top components in 12"
    ):
        assert_near(tally["more harm"]['α = "auto"'][[RANDOM, TOP]], [17, 12], within=0)
    with checking("At the same length, more of them do less harm"):
        assert (by_m[2] < by_m[128]).drop("recall_hour", level="task").all()
    with checking("The published control stays harmless at any m"):
        assert widest["change"].abs().max() < 0.02
    with checking("SMDS noise leaves a ring, but with the dates in the wrong places"):
        worst = at_lp[kinds[:4]].idxmin(axis=1).drop("recall_hour", level="task")
        assert (worst == SMDS).all()
    with checking("in 22% to 26% of the prompts"):
        held_out = usage["edits"].query(
            "edit.str.contains('held') and control == 'the shape'"
        )
        given = held_out[held_out["model"] == settings.models[0].label]
        assert given["accuracy"].tolist() == [0.26, 0.22, 0.1, 0.13]
    with checking("The answer does not pass through the months in between"):
        likeliest = months["path"].sort_values("probability").groupby(["path", "stop"])
        assert set(likeliest["answer"].last()) == {0, 4}
    with checking("the middle month's answer has a probability of 0.09"):
        halfway = months["path"].query("stop == 2 and answer == 2")
        assert_near(halfway["probability"], 0.09, within=0.005)
    ablated = changes.query("kind == 'ablate' and task != 'recall_hour'")
    with checking(
        "Ablation in the first layer costs the two date tasks a good part of their accuracy"
    ):
        assert ablated.query("layer == 1")["change"].max() < -0.15
    with checking("Later the same ablation costs under a tenth"):
        assert ablated.query("layer > 1")["change"].min() > -0.1
    with checking("Snapping changes nothing"):
        assert_near(changes.query("kind == 'snap'")["change"], 0, within=0.03)
    with checking("Over all our pairs there is a weak positive correlation"):
        assert related.loc["all", "low"].min() > 0
    with checking("Only eight of our pairs are above chance"):
        assert_near(pairs["above_chance"].sum(), 8, within=0)
    with checking("Their interval runs from strongly negative to strongly positive"):
        assert related.loc["above chance", "low"].max() < -0.5
        assert related.loc["above chance", "high"].min() > 0.5
    with checking("hundreds of times shorter than the SMDS edit"):
        longest = first.query("size == size.max()").assign(
            stretch=lambda t: t["length"] / t["sigma"]
        )
        stretch = longest.pivot_table("stretch", ["model", "task", "site"], "kind")
        assert (stretch[SMDS] / stretch[PUBLISHED]).min() > 200
    appears = grid.query("appears")
    with checking("the harm comes once the edit is 3 to 6 spreads long"):
        harmful = appears.merge(every_seed[every_seed["kind"] == SMDS])
        assert (
            harmful.groupby(["solver", "task", "m"])["length"].min().between(3, 6).all()
        )
    with checking("in a plane in five cases of six"):
        assert appears.query("m == 2")["sigma"].tolist() == [300] * 5
    with checking("in about a quarter of the prompts"):
        assert_near(report["share"].xs("circle alone", level="edit"), 0.25, within=0.05)
    with checking("The true order beats every shuffled one in both tasks"):
        assert set(usage["verdicts"]["p"][:4]) == {0.025}
    with checking("That model gets only 40% of the task right"):
        assert (
            usage["verdicts"].loc[2, "accuracy"] == 0.4
            and usage["verdicts"].loc[2, "carried"] > 1
        )
    by_kind = noise.set_index("kind")
    with checking("about 4 and 24 times the spread"):
        assert set(by_kind.loc[SMDS, "length"].round()) == {4, 23, 24}
    with checking("Only on `date_temperature` does SMDS noise do clear harm"):
        assert (
            by_kind.loc[SMDS].query("high < 0")["task"].tolist()
            == ["date_temperature"] * 2
        )
    with checking("among the top components does as much there"):
        assert (by_kind.loc[TOP].query("task == 'date_temperature'")["gap"] > 0).all()
    with checking("leaves a log-probability 0.155 lower"):
        assert_near(by_kind.loc[RANDOM, "gap"].iloc[0], -0.155, within=0.0005)
    with checking("By step 200 both have jumped"):
        runs = over_training(forming["scores"], forming["accuracy"])
        for jumped in ("accuracy > 0.5", "asked > 1.4"):
            assert runs.query(jumped).groupby("solver")["step"].min().tolist() == [
                200,
                200,
                250,
            ]
