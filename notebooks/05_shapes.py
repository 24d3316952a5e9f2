# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F1: do models agree on the shapes of time?
#
# The paper's first finding is that each kind of temporal expression has a shape that suits it, and
# that different models arrive at the same one. We test this on eight tasks, first in one small
# model and then across families, sizes and instruction tuning.
#
# You will learn which shapes recur, where in the prompt they are found, and which of them an
# untrained network also shows. The live example takes about a minute; the rest comes from stored
# tables, and the prose describes the `book` profile.
#
# As [before](02_datasets.ipynb), TE is the last token of the temporal expression, LP the last token of the
# prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"
n = None  # prompts in the live example; None takes the profile's number

# %% tags=["hide-input"]
import altair as alt
import pandas as pd
from sklearn.model_selection import GroupKFold

import shapehappens as sh
from shapehappens.experiments import published, results
from shapehappens.experiments.activations import recorded
from shapehappens.experiments.summary import summarise
from shapehappens.experiments.temporal import prompts_of
from shapehappens.plots import charts
from shapehappens.plots.charts import SCORE
from shapehappens.plots.gallery import projection, task_colour
from shapehappens.plots.notebook import figure, say, table
from shapehappens.profiles import SMALL, get_profile

settings = get_profile(profile)
n = n or settings.n
lead, control = settings.families[0].label, settings.control.label
compared = [*(model.label for model in settings.families), control]

# %% [markdown]
# ## One cell of the grid, live
#
# The paper's search fits every shape at every layer, and scores it over five folds. Here it is for
# frequencies such as "every 3 weeks", read at the expression's last token.

# %%
prompts = sh.make_task("periodic", n=n, seed=0)
states = recorded(SMALL, prompts)["TE"]  # [prompts, layers + 1, dimensions]
swept = sh.sweep(states, prompts["label"], alpha=0.1, cv=5)

# %% tags=["hide-input"]
figure(
    charts.curves(swept, "score", SCORE, width=480, height=230),
    f"The paper's score for periodic at TE, in {SMALL.label}.",
    "Seven curves over layers. The two logarithmic shapes lie far above the rest.",
)

# %%
say(sh.discover(states, prompts["label"], groups=prompts["group"]).verdict)

# %% [markdown]
# Both measures put frequency on a logarithmic scale. The score prefers the straight version, which
# is easier to read out, and `discover` finds that the curve is bent.
#
# ## The whole grid for the 135M model

# %% tags=["hide-input"]
tables = results("temporal", profile)
summary = summarise(tables)
sites, smallest = ["TE", "LP", "A"], settings.sizes[0]
small = tables["layers"].query("model == @smallest.label and site in @sites")
lines = charts.curves(
    small[["task", "site", "layer", "shape", "paper_score"]],
    "paper_score",
    "score",
    floor=0,
    width=165,
    height=75,
)
figure(
    lines.facet(
        row=alt.Row("task:N", title=None, header=alt.Header(labelFontSize=10)),
        column=alt.Column("site:N", sort=sites, title=None),
        spacing=10,
    ).resolve_scale(y="independent"),
    f"The paper's score (−log S) in {smallest.label}: every task, site, layer and shape, on {settings.n} "
    "prompts. Each panel has its own scale, and scores below 0 are drawn at 0.",
    "Twenty-four panels of curves. Most scores are high at TE; at LP only the class tasks score high.",
)

# %% [markdown]
# Most labels can be read well at TE. At LP only the three class tasks score high, and
# [the next finding](07_cues.ipynb) shows why. Deep in the model many curves at LP and A sink to 0:
# with 400 training prompts in 576 dimensions, the paper's penalty
# [collapses](04_is_it_real.ipynb). The `cluster` curve rises there on shuffled labels too, and means
# nothing: with dozens of classes in three dimensions, noise of the right size fits it.
#
# The top of such a curve is partly luck. So from here on, each fold chooses its layer on a split of
# its own training prompts, and is scored on prompts that had no say in that choice.


# %% tags=["hide-input"]
def cells(models, site, source=summary):
    rows = (
        source.query("site == @site")
        .set_index("model")
        .loc[list(dict.fromkeys(models))]
    )
    return rows.reset_index()


def side_by_side(chosen):
    titles = (
        "The paper's winner, and its score",
        "The verdict of discover, and p of the order",
    )
    return alt.hconcat(
        charts.shape_grid(chosen, "winner", "score", titles[0], step=92),
        charts.shape_grid(chosen, "verdict", "p_order", titles[1], step=92),
    ).resolve_scale(color="independent", y="shared")


by_site = (
    summary.query("model == @smallest.label").set_index("site").loc[sites].reset_index()
)
by_site = by_site.assign(model=by_site["site"])
figure(
    side_by_side(by_site),
    f"The shapes of {smallest.label} at each site. Two classes fit any shape. Here and below, a star marks a verdict that ties with another shape.",
    "Two grids of eight tasks by three sites, each cell naming a shape.",
)

# %% [markdown]
# At TE the two measures agree on the logarithm and disagree on the calendar, for the reason that
# [the last chapter](04_is_it_real.ipynb) gave. The three class tasks can only ever be `cluster` for
# `discover`: two or four values are too few to test an order.
#
# ## Three families, and a network that knows nothing
#
# We compare SmolLM2, GPT-2 and Pythia, which differ in architecture, tokenizer and training data.
# First at TE, where the expression has just been read.


# %% tags=["hide-input"]
def both_measures(models, site, source=summary):
    chosen = cells(models, site, source)
    return alt.vconcat(
        charts.shape_grid(
            chosen, "winner", "score", f"The paper's winner at {site}, and its score"
        ),
        charts.shape_grid(
            chosen.assign(
                strength=chosen["strength"].where(
                    ~chosen["verdict"].isin(["cluster", "none"])
                )
            ),
            "verdict",
            "strength",
            f"The verdict of discover at {site}, and its alignment between groups",
        ),
    ).resolve_scale(color="independent")


figure(
    both_measures(compared, "TE"),
    "Shapes at TE. The last column is the untrained control.",
    "Two grids of tasks by models. The trained models mostly agree with each other.",
)

# %% [markdown]
# **At TE, the finding holds.** The three families get the same verdict on every task:
#
# - Dates lie on a circle, which the untrained network lacks. With only twelve months to go on, an
#   open curve cannot be ruled out for GPT-2 and Pythia.
# - Hours lie on an open arc, which it also lacks. The paper has a circle; in these models 23:00 does
#   not come back round to 0:00 strongly enough for that.
# - Durations and frequencies lie on a bent logarithmic line. Here the untrained network gets the same
#   verdict, because "3 weeks" and "6 weeks" share a word. We separate the two below.
# - Notable events are told apart, but not ordered by year. The paper's half circle is missing.
#
# The paper reports its shapes at LP, so that is where we can set ours beside its Table 4.

# %% tags=["hide-input"]
table_4 = published.best_shapes()
figure(
    alt.vconcat(
        charts.shape_grid(
            table_4,
            "shape",
            "score",
            "Published: the winner at LP, and its score",
            step=100,
        ),
        both_measures(compared, "LP"),
    ).resolve_scale(color="independent"),
    "The paper's Table 4 (top), above our two measures at the same site.",
    "Three grids of tasks by models. Our scores match the published ones only on the class tasks.",
)

# %% [markdown]
# **At LP, little of it is left at this scale.** The class tasks score as high as published, but
# [their cues give the class away](07_cues.ipynb). On the other five our scores are lower than the
# published ones, or as close to chance as they are. `discover` does find an order in most cells, but
# it finds one in the untrained network too, since the cue and the other statements
# [carry a trace of the label](02_datasets.ipynb). The line for `date`, for one, is what "first"
# against "last" would give. Two differences could explain the gap to the paper: its models are
# larger, and the three dates of its prompts lie close together. What does survive, weakly, is the
# logarithmic scale of `periodic` and `duration`, as the next table shows.

# %% tags=["hide-input"]
expected = cells(compared, "LP").assign(
    pair=lambda t: (
        t["expected"].map("{:.2f}".format)
        + t["expected_shuffled"].map(" ({:.2f})".format)
    )
)
table_6 = expected.pivot(index="task", columns="model", values="pair")[compared]
table_6["published, shuffled"] = published.shuffled_ranges()
table(
    table_6,
    "The paper's Table 6: the score at LP of the shape that it reports, with shuffled labels in brackets.",
)

# %% [markdown]
# For the trained models, the shuffled scores are close to the published ones. Where a true score is
# hardly above its bracket, the "winner" is only the shape with the highest chance level.

# %% tags=["hide-input", "hide-output"]
figure(
    both_measures(compared, "A"),
    "Shapes at A, the answer token.",
    "Two grids of tasks by models, with lower scores than at LP.",
)

# %% [markdown]
# The hidden figure above gives the same for the answer token. The projections behind all of these
# are in [the gallery](06_explorer.ipynb).
#
# ## Long intervals are compressed
#
# The paper's Fig. 4 shows days, weeks, months and years evenly spaced. A projection that was fitted
# to the logarithm will look like that by design, so we add a test on *expressions that the fit never
# saw*, with a straight scale as the rival.

# %% tags=["hide-input"]
prompts_behind = prompts_of(profile)
placed = pd.concat(
    projection(tables, prompts_behind, model, "periodic", "TE").assign(model=model)
    for model in compared
)
days = alt.X(
    "label:Q",
    title="days between",
    scale=alt.Scale(type="log", nice=False),
    axis=alt.Axis(values=[1, 7, 30, 365]),
)
dots = (
    alt.Chart(placed, width=135, height=135)
    .mark_circle(size=18)
    .encode(
        days,
        alt.Y("x:Q", title="component 1"),
        task_colour("periodic").legend(None),
        tooltip=["name"],
    )
)
figure(
    charts.panels(dots, placed, "model", columns=4),
    "Held-out prompts on the fitted logarithmic line, at TE.",
    "In each model the points rise along a straight line against a logarithmic axis.",
)
intervals = tables["layers"].query(
    "site == 'TE' and task in ['periodic', 'duration'] and layer > 0"
)
unseen = (
    intervals.query("shape in ['linear', 'log_linear']")
    .pivot_table("held_out", "model", ["task", "shape"])
    .loc[compared]
)
table(
    unseen,
    "The score on held-out expressions at TE, averaged over all layers after the embedding.",
)

# %% [markdown]
# **This holds.** The trained models place an unseen expression far better on a logarithmic scale than
# on a straight one. The untrained network manages only a staircase, with a step for each unit, and its
# score on unseen expressions is below 1 against their 4 or so.
#
# ## The time of day, site by site

# %% tags=["hide-input"]
clock_sites = ["HR", "TE", "LP", "A"]
clock = pd.concat(
    projection(tables, prompts_behind, lead, "time_of_day", site).assign(site=site)
    for site in clock_sites
)
figure(
    charts.panels(
        charts.scatter(clock, task_colour("time_of_day"), size=125, tooltip=["name"]),
        clock,
        "site",
        4,
    ),
    f"Held-out times projected onto a circle in {lead}, as in the paper's Fig. 13. HR is the hour's token, and TE the minutes'.",
    "A ring at the hour and the minutes, and a shapeless cloud at the last prompt token and the answer.",
)
hours = summary.query("task == 'time_of_day'").set_index(["model", "site"])
hours["cell"] = hours["expected"].map("{:.2f}, ".format) + hours["verdict"]
table(
    hours["cell"].unstack().loc[compared, clock_sites],
    "The circle's score, and the verdict.",
)

# %% [markdown]
# **This holds too.** As in the paper, the clock can be read where the time is written, and is all but
# gone at LP and A. The hour's token holds it a little better than the minutes'. The ring in the
# picture is the fit's doing, though: left to itself, the clock is an open arc.
#
# ## Size and instruction tuning

# %% tags=["hide-input"]
scale = results("scale", profile)
sizes = summarise(scale)
labels = [model.label for model in settings.sizes]
both_sites = pd.concat([cells(labels, site, sizes) for site in ("TE", "LP")])
both_sites["task"] += " at " + both_sites["site"]
figure(
    side_by_side(both_sites),
    f"One family at several sizes, each on the same {settings.scale_n} prompts.",
    "Two grids of three tasks at two sites by model size.",
)

# %% [markdown]
# From 135M to 1.7B parameters the verdicts at TE do not change, and LP stays as weak as it was. If the
# paper's circle at LP comes with size, it comes above this range.

# %% tags=["hide-input"]
pairs = [model.label for pair in settings.tuning for model in pair]
tuned = pd.concat([cells(pairs, site) for site in ("TE", "LP")])
tuned["cell"] = (
    tuned["winner"] + tuned["score"].map(" {:.1f} / ".format) + tuned["verdict"]
)
table(
    tuned.pivot(index=["site", "task"], columns="model", values="cell").loc[
        ["TE", "LP"], pairs
    ],
    "A base model and its instruction-tuned twin: the paper's winner and its score / the verdict.",
)

# %% tags=["hide-input"]
figure(
    charts.shape_grid(
        published.best_shapes(base=True),
        "shape",
        "score",
        "Published: base models at LP",
    ),
    "The paper's Table 7, for comparison.",
    "A grid of tasks by three base models, each cell naming a shape.",
)

# %% [markdown]
# Instruction tuning changes next to nothing at 360M. The paper's winner is the same in every cell, and
# so is the verdict, but for one swap between a line and a half circle. The paper's base models differ
# more from their tuned twins, mostly on `duration` and `notable`.
#
# ## None of these models can do the tasks

# %% tags=["hide-input"]
accuracy = pd.concat([tables["accuracy"], scale["accuracy"]]).drop_duplicates(
    ["model", "task"]
)
figure(
    charts.panels(
        charts.bars(
            accuracy,
            "share",
            "accuracy",
            by="model",
            control="chance",
            width=105,
            step=13,
        ),
        accuracy,
        "task",
        4,
    ),
    "Forced-choice accuracy with 95% intervals, as in the paper's Fig. 9. The white dot is chance.",
    "Eight panels of bars. Nearly all of them end close to one third.",
)

# %% [markdown]
# Chance is one in three, and no model reaches 0.4 on any task. The paper finds much the same of
# its Qwen and Gemma models; its Llamas do better.
#
# That forces a change to the paper's protocol, which keeps only the prompts that a model
# answers correctly. For a model at chance, that would discard two prompts in three, and select the
# rest by the model's habits, such as favouring one position, rather than by its reasoning. So the
# `book` profile keeps every prompt. The `paper` profile applies the filter, by generated answers.
#
# ## Take-aways
#
# - Where an expression is read, three model families agree: a circle for dates, an arc for hours, and
#   a logarithmic scale for intervals. Size and instruction tuning change little.
# - At the last prompt token, the paper's site, these small models keep a weak logarithmic scale, and
#   little else that the prompt's wording does not explain.
# - We find no timeline of historical events at the token that ends the event.
#
# ## Exercises
#
# **Does the penalty change the winner?** (Easy, 5 minutes.) Repeat the live sweep with the default
# penalty, and compare each shape's best score. *Hint:* leave out `alpha`. You should see the same
# shape on top.

# %% tags=["hide-cell", "solution"]
# Solution
default = sh.sweep(states, prompts["label"])
best = pd.DataFrame(
    {
        name: t.groupby("shape")["score"].max()
        for name, t in (("alpha = 0.1", swept), ("auto", default))
    }
)
table(best, "Each shape's best score over layers, under the two penalties.")

# %% [markdown]
# **Does the unit matter?** (Easy, 5 minutes.) Relabel the live prompts in hours instead of days, and
# score the straight and the logarithmic line at one layer. *Hint:* stress is a ratio, and a logarithm
# turns a factor into a shift. You should see no change.

# %% tags=["hide-cell", "solution"]
# Solution
by_unit = {
    unit: sh.sweep(
        states[:, 15], factor * prompts["label"], ["linear", "log_linear"]
    ).set_index("shape")["score"]
    for unit, factor in (("days", 1), ("hours", 24))
}
table(pd.DataFrame(by_unit), "The score at layer 15, with the labels in two units.")

# %% [markdown]
# **Is it really the logarithm?** (Medium, 15 minutes.) The logarithm is the limit of $y^p$ as $p$ goes
# to 0. Score a line over several powers, on expressions that the fit never saw. *Hint:* pass
# `cv=GroupKFold(5)` and `groups=`. You should see a peak near 0.

# %% tags=["hide-cell", "solution"]
# Solution
powers = {
    power: sh.sweep(
        states[:, 15],
        prompts["label"].astype(float) ** power,
        "linear",
        cv=GroupKFold(5, shuffle=True, random_state=0),
        groups=prompts["group"],
    )["score"].item()
    for power in (-0.5, -0.25, 0.01, 0.25, 0.5, 1)
}
table(
    pd.DataFrame(powers, index=["score"]),
    "The score on unseen expressions, for each power.",
)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
if (profile, n) == ("book", 500):
    assert set(best.idxmax()) == {"log_linear"}
    assert max(powers, key=powers.get) == 0.01
    trained = compared[:-1]
    verdicts = summary.pivot(index=["site", "task"], columns="model", values="verdict")
    agreed = dict.fromkeys(verdicts.loc["TE"].index, "cluster")
    agreed |= {"date": "circular", "time_of_day": "semicircular"}
    agreed |= dict.fromkeys(["duration", "periodic"], "log_semicircular")
    assert all(
        verdicts.loc["TE", model].to_dict() == agreed
        for model in [*trained, SMALL.label]
    )
    assert set(verdicts.loc["TE", control][["date", "time_of_day"]]) == {"cluster"}
    assert set(verdicts.loc["TE", control][["duration", "periodic"]]) == {
        "log_semicircular"
    }
    five = ["date", "duration", "notable", "periodic", "time_of_day"]
    assert not verdicts.loc["LP", control][five].isin(["cluster", "none"]).any()
    at_lp = cells(trained, "LP").groupby("task")["score"]
    lowest = table_4.groupby("task")["score"].min()
    assert (at_lp.max() < lowest)[five[:4]].all() and at_lp.max()["time_of_day"] < 1.5
    assert (at_lp.min() > lowest).drop(five).all()
    logs, straight = (
        unseen.xs(shape, axis=1, level="shape") for shape in ("log_linear", "linear")
    )
    assert logs.loc[trained].min(axis=None) > 3.5 > 2 > straight.max(axis=None)
    assert logs.loc[control].max() < 1
    ring = hours["expected"].unstack().loc[trained]
    assert (ring["HR"] > ring["TE"]).all() and ring["TE"].min() > 4 > 1.5 > ring[
        ["LP", "A"]
    ].max(axis=None)
    base, instruct = (tuned[tuned["model"] == model].reset_index() for model in pairs)
    assert base["winner"].equals(instruct["winner"])
    assert (base["verdict"] != instruct["verdict"]).sum() == 1
    assert (cells(labels, "TE", sizes).groupby("task")["verdict"].nunique() == 1).all()
    assert cells(labels, "LP", sizes).query("task == 'date'")["expected"].max() < 1.2
    assert accuracy["share"].max() < 0.4
