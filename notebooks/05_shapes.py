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
# **At the token of a date, a time or an interval, three model families hold much the same shape. At the last token,
# where the paper looks, the circle's score can come from the prompts alone.** Untrained networks
# reach the published scores for dates there, and so does a mere count of the words.
#
# The paper's first finding, F1, is that each kind of temporal expression has a shape that suits it,
# and that different models arrive at the same one. We test this on eight tasks.
#
# You will learn which shapes recur, where in the prompt they are found, and which of them an
# untrained network also shows. The live example takes about a minute; the rest comes from stored
# tables, and the prose describes the `book` profile.
#
# As [before](02_datasets.ipynb), we read three [sites](../book/glossary.md#site). TE is the last token of the temporal
# expression, LP the last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"
n = None  # prompts in the live example; None takes the profile's number

# %% tags=["hide-input"]
import altair as alt
import pandas as pd
from sklearn.model_selection import GroupKFold

import shapehappens as sh
from shapehappens.experiments import results
from shapehappens.experiments.activations import recorded
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.claim_tables import show_claims
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.paper import published
from shapehappens.experiments.paper.figures import windows as window_plots
from shapehappens.experiments.paper.figures.gallery import projection, task_colour
from shapehappens.experiments.paper.temporal_shapes import QUANTITIES, prompts_of
from shapehappens.experiments.paper.temporal_summary import summarise
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.plots.theme import SCORE
from shapehappens.profiles import get_profile

settings = get_profile(profile)
n = n or settings.n
lead, control = settings.families[0].label, settings.control.label
compared = [*(model.label for model in settings.families), control]
tables, scale = results("temporal", profile), results("scale", profile)
replica, windows = results("replica", profile), results("windows", profile)
board = scoreboard(
    {
        "temporal": tables,
        "scale": scale,
        "replica": replica,
        "windows": windows,
        "sensitivity": results("sensitivity", profile),
        "calibration": results("calibration", profile),
    },
    settings,
)

# %% [markdown]
# ## One cell of the grid, live
#
# The paper's search fits every shape at every layer, and scores it over five
# [folds](../book/glossary.md#fold). Here it is for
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
# Most labels can be read well at TE. At LP only the three *class tasks* score high: those whose label
# is a season, a warmth or a part of the day. [The next finding](07_cues.ipynb) shows why.
#
# Deep in the model many curves at LP and A sink to 0. With 400 training prompts in 576 dimensions,
# the paper's fit [collapses](04_is_it_real.ipynb).
#
# The `cluster` curve rises there, but it does so on shuffled labels too, and means nothing.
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
        "The winner by the paper's score",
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
# At TE the two measures agree on the logarithm. They disagree on the calendar, for the reason that
# [the last chapter](04_is_it_real.ipynb) gave.
#
# A class task has two or four values, too few to test an order. So `discover` can only say `cluster`,
# or `none` where it cannot even tell the classes apart.
#
# Two verdicts name no shape. `curve` is an open path that no named shape follows, and `ordered` is an order whose
# ends may or may not meet.
#
# ## Three families, at the expression's own token
#
# Do different models agree? We compare SmolLM2, GPT-2 and Pythia, which differ in architecture,
# tokenizer and training data. Beside them stands an [untrained twin](../book/glossary.md#untrained-twin), which knows
# nothing.


# %% tags=["hide-input"]
def both_measures(models, site, source=summary):
    chosen = cells(models, site, source)
    return alt.vconcat(
        charts.shape_grid(
            chosen, "winner", "score", f"The winner at {site} by the paper's score"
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
# **At TE, the three families get the same verdict on four of the five quantities.** Hours are an open
# curve, and both kinds of interval a bent logarithmic line. Notable events have no shape.
#
# The untrained network has no order for dates or hours. It has one for intervals, if only because "3 weeks" and
# "6 weeks" share a word.
#
# Dates are a circle in SmolLM2 and GPT-2. Do they close in Pythia? We look at the [gap](../book/glossary.md#gap) between
# December and January, which in a closed loop is at most a quarter of a year.

# %% tags=["hide-input"]
gaps = tables["verdicts"].query("task == 'date' and site == 'TE'").set_index("model")
table(
    gaps.loc[compared[:-1], ["verdict", "gap", "gap_low", "gap_high"]],
    "The gap at New Year as a share of a year, with its 95% interval.",
)

# %% [markdown]
# Pythia's gap is about a quarter of a year, so twelve months cannot say on which side of the limit it lies.
#
# And what do the layers add? Layer 0 is only a table of word vectors, so we compare it with the rest.

# %% tags=["hide-input"]
calendar = tables["layers"].query(
    "task == 'date' and site == 'TE' and shape == 'circular'"
)
added = calendar.groupby("model")["order_alignment"].agg(
    **{"at layer 0": "first", "at the best layer": "max", "at the last": "last"}
)
table(added.loc[compared], "How well the twelve months align with a circle.")

# %% [markdown]
# Most of the circle is already in the word vectors. The layers add about a tenth in SmolLM2, and next
# to nothing in the other two. In GPT-2 the last layer has lost over half of it.

# %% tags=["remove-input"]
show_claims(board, "families_agree", "dates")

# %% [markdown]
# ## At the last token, beside the paper's table
#
# The paper reports its shapes at LP, in its Table 4. Do our models give that table?
#
# For this comparison we follow the authors' code, which [differs from ours](../book/deviations.md) in
# two ways. It skips layer 0, and its `log_semicircular` barely compresses large values, so it is
# nearly a plain half circle. We leave out the class tasks, whose [cues give the class
# away](07_cues.ipynb).

# %% tags=["hide-input"]
table_4 = published.best_shapes().query("task in @QUANTITIES")
replicated = replica["scores"].query("task in @QUANTITIES")
winners = replicated.loc[
    replicated.groupby(["model", "task"], sort=False)["score"].idxmax()
]
figure(
    alt.vconcat(
        charts.shape_grid(
            table_4,
            "shape",
            "score",
            "Published: the winner at LP, and its score",
            step=100,
        ),
        charts.shape_grid(
            winners, "shape", "score", "Our models, with the authors' shapes"
        ),
    ).resolve_scale(color="independent"),
    "Above, published figures from the paper's Table 4. Below, ours.",
    "Two grids of five tasks by models. The logarithmic line wins for intervals in both, and our scores are lower.",
)

# %% [markdown]
# Part of the table reproduces. The logarithmic line wins for `periodic` in all three of our models,
# and for `duration` in two. The circle wins for `time_of_day`, with a score as near its chance level
# as the published ones are.
#
# Part does not. On `notable` our models score at most 0.4 above shuffled labels, far below the
# published figures. On `date` the winner is a half circle, at little more than half of the published
# scores. The next section shows why.

# %% tags=["remove-input"]
show_claims(board, "at_the_last_token")

# %% [markdown]
# With our own `log_semicircular`, which really is logarithmic, that shape takes the intervals from
# the straight line. The next figure has our shapes, and the verdicts of `discover`.

# %% tags=["hide-input"]
figure(
    both_measures(compared, "LP"),
    "Shapes at LP, with our own set of shapes.",
    "Two grids of tasks by models. Only the class tasks score high, and the untrained network has ordered verdicts too.",
)

# %% [markdown]
# `discover` finds an order in most cells, but it finds one in the untrained network too. The cue and
# the other statements [carry a trace of the label](02_datasets.ipynb), and any network passes that
# on.
#
# That goes for the logarithm as well. On `periodic` the untrained network aligns with it at 0.86,
# against 0.80 to 0.92 for the trained ones. So a logarithmic scale at LP shows no learning.
#
# The folded cell has each score beside its shuffled control, and the same figure for the answer
# token.

# %% tags=["hide-input", "hide-output"]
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
    "Our scores at LP for the shape that the paper reports, with shuffled labels in brackets. Only the last column is from its Table 6.",
)
figure(
    both_measures(compared, "A"),
    "Shapes at A, the answer token.",
    "Two grids of tasks by models, with lower scores than at LP.",
)

# %% [markdown]
# ## The prompts alone can draw the circle
#
# On `date`, the paper finds a circle at LP, and we find almost none. Is that because its models are
# larger? There is another difference. In the authors' prompts the three dates lie close together, and
# in ours they are independent.
#
# Why would that matter? If all three dates are near May, then May and its neighbours are the only
# months in the prompt. LP can place the answer's date by just averaging the words that it has seen.
#
# So we vary the [**window**](../book/glossary.md#window): the most days by which the other two dates may differ from the
# answer's. A window of 30 days is like the authors' prompts, and one of 365 gives ours.
#
# Each window is read by a trained model, by five untrained networks of three architectures, and by
# [the solver](17_solver.ipynb), a model that we taught the task. The last reader is no network at
# all. A **bag of words** only counts how often each word occurs in the prompt.

# %% tags=["hide-input"]
penalties = {"0.1": "the paper's penalty, α = 0.1", "auto": 'ours, α = "auto"'}
circles = windows["scores"].query("shape == 'circular'")
circles = circles.assign(penalty=circles["alpha"].map(penalties))
on_date = published.best_shapes().query("task == 'date'")["score"]
figure(
    window_plots.circle_by_window(circles, on_date),
    f"The circle's score at LP, on {settings.n} prompts per window. Each untrained network has a line. The grey band is the range of the paper's Table 4, which used α = 0.1.",
    "Two panels. Every reader's score is high with narrow windows, and falls as the window widens. At 30 days several reach the paper's band or pass it.",
)
by_window = circles.pivot_table(
    "score", ["reader", "model", "seed"], ["alpha", "days"], sort=False
)
table(
    by_window.sort_index(axis=1).rename_axis(columns=["penalty", "window"]),
    "The same scores.",
)

# %% [markdown]
# **The published scores on `date` need no learning.** With a window of 30 days and the paper's
# penalty, our trained model lands in the paper's band. Three of the five untrained networks score
# above it, and so does the bag of words.
#
# The other two, of the SmolLM2 architecture, stay below the band. With our own penalty they score
# about what their trained twin does.
#
# With independent dates, all of these readers fall to 1.3 or less. Only the solver stays well above, at 1.8. It
# is our [positive control](../book/glossary.md#positive-control) for the score: a model that really
# fetches the answer's date does not need the window.
#
# What does this not show? The paper also finds that the circle *beats* the other shapes. With close
# dates a line or a half circle wins for all but one of our readers, so the prompts explain the size
# of the score, and not the win. The box judges the win, and we have no reader that is known to
# produce it.
#
# Nor have we run the paper's own models. They may well fetch the date, as the solver does. The point
# is that prompts with close dates cannot tell. [The next chapter](20_table_four.ipynb) takes the
# authors' own prompts, and a model of their size.

# %% tags=["remove-input"]
show_claims(board, "windowed_circle")

# %% [markdown]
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
        tooltip=["text", "name"],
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

# %% tags=["remove-input"]
show_claims(board, "logarithm")

# %% [markdown]
# ## Is the clock round?
#
# The paper finds a clear circle for the time of day at TE. At the later sites its circle scores
# little more than chance.

# %% tags=["hide-input"]
clock_sites = ["HR", "TE", "LP", "A"]
clock = pd.concat(
    projection(tables, prompts_behind, lead, "time_of_day", site).assign(site=site)
    for site in clock_sites
)
figure(
    charts.panels(
        charts.scatter(clock, task_colour("time_of_day"), size=125, tooltip=["text"]),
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
# As in the paper, the clock can be read where the time is written, and is all but gone at LP and A.
# The hour's token holds it a little better than the minutes'.
#
# But the ring in the picture is the fit's doing. Left to itself, the clock is an open
# curve, so we see no sign that 23:00 comes back round to 0:00.
#
# Could `discover` have seen a circle here? For a [**positive control**](../book/glossary.md#positive-control) we add one
# to each model's states, and make it stronger until it is found. The box says how strong that is.

# %% tags=["remove-input"]
show_claims(board, "clock", "hours")

# %% [markdown]
# ## Is there a timeline of events?
#
# The paper lays historical events along a half circle, by their year. At the token that ends the
# event, our models show no order.
#
# An added half circle is found, so the test works. But we lack a second positive control: a model
# this small that is known to know when these events happened. The claim is therefore not tested.

# %% tags=["remove-input"]
show_claims(board, "events")

# %% [markdown]
# ## Size and instruction tuning
#
# Does a larger model hold other shapes? And does *instruction tuning*, the training that turns a base
# model into a chat model?

# %% tags=["hide-input"]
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
# From 135M to 1.7B parameters dates stay a circle at TE, and LP stays as weak as it was. One verdict at TE
# changes: the largest model's intervals are `ordered`, since the interval of their gap just reaches the limit.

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
    "A base model and its instruction-tuned twin: the winner and its score / the verdict.",
)

# %% tags=["hide-input"]
figure(
    charts.shape_grid(
        published.best_shapes(base=True),
        "shape",
        "score",
        "Published: base models at LP",
    ),
    "Published figures: the paper's Table 7.",
    "A grid of tasks by three base models, each cell naming a shape.",
)

# %% [markdown]
# Instruction tuning changes next to nothing at 360M. The winning shape is the same in every cell. So is
# the verdict, but for two swaps between open shapes at LP. The paper's base models differ
# more from their tuned twins, mostly on `duration` and `notable`.

# %% tags=["remove-input"]
show_claims(board, "sizes", "tuning")

# %% [markdown]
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
# The paper keeps only the prompts that a model answers correctly. For a model at chance, that would
# select prompts by its habits, such as favouring one position. So we keep them all.

# %% tags=["remove-input"]
show_claims(board, "accuracy")

# %% [markdown]
# ## Take-aways
#
# - With dates that lie close together, a high score for the circle at the last token needs no
#   training, and no network.
# - Where an expression is read, three model families agree on an open curve for hours, and a logarithmic
#   scale for intervals. Dates are a circle in two, and in the third may or may not close.
#   Most of the circle is already in the word vectors.
# - Size and instruction tuning change little, up to 1.7B parameters.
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
from shapehappens.experiments.pages.checks import assert_near, checking

if (profile, n) == ("book", 500):
    with checking("You should see the same shape on top"):
        assert set(best.idxmax()) == {"log_linear"}
    trained = compared[:-1]
    with checking("You should see a peak near 0"):
        assert max(powers, key=powers.get) == 0.01
    with checking(
        "the three families get the same verdict on four of the five quantities"
    ):
        verdicts = summary.pivot(
            index=["site", "task"], columns="model", values="verdict"
        )
        agreed = {"notable": "none", "time_of_day": "curve"}
        agreed |= dict.fromkeys(["duration", "periodic"], "log_semicircular")
        assert all(
            verdicts.loc["TE", model][list(agreed)].to_dict() == agreed
            for model in trained
        )
    with checking("The untrained network has no order for dates or hours"):
        assert set(verdicts.loc["TE", control][["date", "time_of_day"]]) == {"cluster"}
        assert set(verdicts.loc["TE", control][["duration", "periodic"]]) == {"ordered"}
    with checking("it finds one in the untrained network too"):
        assert (
            not verdicts.loc["LP", control][QUANTITIES].isin(["cluster", "none"]).any()
        )
    with checking("Most labels can be read well at TE"):
        at_lp = cells(trained, "LP").groupby("task")["score"]
        lowest = table_4.groupby("task")["score"].min()
        assert (
            at_lp.max()[QUANTITIES[:4]] < lowest[QUANTITIES[:4]]
        ).all() and at_lp.max()["time_of_day"] < 1.5
    with checking("can only say `cluster`"):
        assert set(by_site.query("task not in @QUANTITIES")["verdict"]) <= {
            "cluster",
            "none",
        }
    with checking("Dates are a circle in SmolLM2 and GPT-2"):
        assert gaps.loc[trained, "verdict"].tolist() == [
            "circular",
            "circular",
            "ordered",
        ]
        assert_near(gaps.loc[trained[-1], "gap"], 0.25, within=0.05)
    with checking("The layers add about a tenth in SmolLM2"):
        gains = (added["at the best layer"] - added["at layer 0"])[trained]
        assert gains.round(2).tolist() == [0.12, 0.01, 0.03]
        assert added.loc["gpt2", "at the last"] < added.loc["gpt2", "at layer 0"] / 2
    with checking("aligns with it at 0.86, against 0.80 to 0.92"):
        frequency = cells(compared, "LP").query("task == 'periodic'")
        assert frequency["strength"].round(2).tolist() == [0.92, 0.8, 0.86, 0.86]
        assert set(frequency["winner"][:3]) == {"log_semicircular"}
    with checking("its score on unseen expressions is below 1 against their 4 or so"):
        logs, straight = (
            unseen.xs(shape, axis=1, level="shape")
            for shape in ("log_linear", "linear")
        )
        assert logs.loc[trained].min(axis=None) > 3.5 > 2 > straight.max(axis=None)
        assert logs.loc[control].max() < 1
    with checking("The hour's token holds it a little better"):
        ring = hours["expected"].unstack().loc[trained]
        assert (ring["HR"] > ring["TE"]).all() and ring["TE"].min() > 4 > 1.5 > ring[
            ["LP", "A"]
        ].max(axis=None)
    with checking("The winning shape is the same in every cell"):
        base, instruct = (
            tuned[tuned["model"] == model].reset_index() for model in pairs
        )
        assert base["winner"].equals(instruct["winner"])
        assert (base["verdict"] != instruct["verdict"]).sum() == 2
    with checking("dates stay a circle at TE, and LP stays as weak as it was"):
        by_size = cells(labels, "TE", sizes).groupby("task")["verdict"].agg(set)
        assert by_size["date"] == {"circular"} and by_size["periodic"] == {
            "log_semicircular",
            "ordered",
        }
        assert (
            cells(labels, "LP", sizes).query("task == 'date'")["expected"].max() < 1.2
        )
    with checking("no model reaches 0.4 on any task"):
        assert accuracy["share"].max() < 0.4
    with checking("The logarithmic line wins for `periodic` in all three"):
        won = winners.pivot(index="task", columns="model", values="shape")[trained]
        assert (won.loc[["periodic", "duration"]] == "log_linear").sum(
            axis=1
        ).tolist() == [3, 2]
        assert set(won.loc["time_of_day"]) == {"circular"} and set(won.loc["date"]) == {
            "semicircular"
        }
    with checking("at most 0.4 above shuffled labels"):
        events = winners.query("task == 'notable' and model in @trained")
        assert (events["score"] - events["shuffled"]).max() < 0.4
    with checking("our trained model lands in the paper's band"):
        close = by_window["0.1", 30]
        assert on_date.min() < close["pretrained"].item() < on_date.max()
        assert (close["untrained"] > on_date.max()).sum() == 3
        assert close["bag of words"].item() > on_date.max()
        assert close["untrained", control].max() < on_date.min()
    with checking("With our own penalty they score about what their trained twin does"):
        assert by_window["auto", 30]["untrained", control].between(2.1, 2.6).all()
    with checking("all of these readers fall to 1.3 or less"):
        apart = by_window["0.1", 365]
        assert (
            apart.drop("solver").max() < 1.35
            and round(apart["solver"].item(), 1) == 1.8
        )
    with checking("a line or a half circle wins for all but one of our readers"):
        rivals = windows["scores"].query("days == 30 and alpha == '0.1'")
        leaders = rivals.sort_values("score").groupby(["model", "seed"])["shape"].last()
        assert (leaders == "circular").sum() == 1
