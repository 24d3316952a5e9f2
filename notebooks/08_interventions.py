# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F3: does the model use the manifold?
#
# **The model does use the order of the months, but the paper's test cannot show it.** The paper's
# random control is far shorter than the noise that it is compared with. At equal length, and with the
# paper's settings, most of the difference goes.
#
# A shape can sit in the activations and play no part in the answer. To find out, change the shape and
# watch the answer.
#
# That is the paper's third finding, F3. It adds noise inside the [subspace](../book/glossary.md#subspace) that SMDS
# found, the plane of the circle, and sees accuracy fall. Noise in a random subspace does nothing.
#
# You will turn a date along its circle, see why that random control says little, replace it with
# fair ones, and get a verdict from `causal_test`. The live example takes half a minute, and the prose describes the `book` profile.
#
# As [before](02_datasets.ipynb), we read three [sites](../book/glossary.md#site). TE is the last token of the temporal
# expression, LP the last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"
month = "May"  # the month that the live prompt names
turn = 3  # how many months to turn it by

# %% tags=["hide-input"]
from functools import partial

import altair as alt
import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.causal.damage import FULL, PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.data.tasks.dates import MONTHS
from shapehappens.experiments import results
from shapehappens.experiments.activations import loaded, recorded
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.claim_tables import show_claims
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.paper import published
from shapehappens.experiments.paper.noise_effects import (
    against,
    correlations,
    effects,
    quality_and_accuracy,
)
from shapehappens.experiments.paper.steering import months_of
from shapehappens.experiments.paper.subspace_noise import PAPERS, angles_of
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.manifolds import subspaces
from shapehappens.plots import causal
from shapehappens.plots.theme import cycle_colour
from shapehappens.profiles import get_profile

settings = get_profile(profile).edits
lead, middle = settings.models[-1].label, settings.sizes[len(settings.sizes) // 2]
temporal, tables = results("temporal", profile), results("interventions", profile)
board = scoreboard(
    {"temporal": temporal, "interventions": tables}, get_profile(profile)
)

# %% [markdown]
# ## Turn a date, live
#
# We use a task that the 135M model can do: read a date, and name the next month. First we learn where
# the months lie at TE, after the first block. A circle has two coordinates, $\cos\theta$ and
# $\sin\theta$. Adding those of $2\theta$ and $3\theta$, its next two
# [**harmonics**](../book/glossary.md#harmonic), makes six, and
# lets neighbouring months differ more sharply.

# %%
model, tokenizer = loaded(SMALL)
prompts = sh.make_task("next_month", n=72, seed=0)
X = recorded(SMALL, prompts)["TE"][:, 1]  # [prompts, dimensions]


def place(months):
    """Return [months, 6] for months that are numbered from 0."""
    return sh.harmonics(2 * np.pi * np.atleast_1d(months) / 12, 3)


calendar = sh.Subspace(X, place(months_of(prompts["group"])))

# %% [markdown]
# Now take a new prompt, and add the step from one month's place to another's. The text never changes.
# Set `month` and `turn` at the top of the page to try your own.

# %%
start = MONTHS.index(month)
statement = f"Ian was born on the 9th of {month}"
one = {
    "text": f"{statement}. One month later, it was the 9th of",
    "TE_start": len(statement) - len(month),
    "TE_end": len(statement),
    "answer": MONTHS[(start + 1) % 12],
    "choices": MONTHS,
}
replay = sh.Replay(model, pd.DataFrame([one]), site="TE", tokenizer=tokenizer)


def turned(by, layer=1, gain=2):
    step = calendar.move(place(start + by) - place(start), "least squares")
    return replay.run(gain * step, layer).answers["predicted"].item()


say(
    f'"{one["text"]}" **{turned(0)}**. Turned by {turn} months, the model says '
    f"**{turned(turn)}**, where we aimed for {MONTHS[(start + turn + 1) % 12]}."
)

# %% [markdown]
# The answer moves, though not always to the very month. One prompt proves little, so
# we return to steering with hundreds. First, the paper's test.
#
# ## Noise needs something to take away
#
# The paper edits Llama-3.2-3B-Instruct on the three tasks that it does best. The models of this chapter
# are at or near chance on them.

# %% tags=["hide-input"]
hard = ["date", "date_season", "time_of_day_phase"]
labels = [each.label for each in settings.models]
near = temporal["accuracy"].query("task in @hard and model in @labels")
clean = tables["clean"].query("site == 'TE'")
accuracy = pd.concat([near, clean]).drop_duplicates(["model", "task"], keep="last")
table(
    accuracy.set_index(["task", "model"])
    .sort_index()[["share", "low", "high", "chance"]]
    .rename(columns={"share": "accuracy"}),
    "Accuracy without any edit, with 95% intervals. For the edited tasks, chance is that of always giving the commonest answer.",
)

# %% [markdown]
# So we use three one-statement tasks on which both models are well above chance. The code draws no
# conclusion from a model whose interval reaches down to chance. [The solver](17_solver.ipynb) takes
# the paper's own tasks.
#
# `recall_hour` only asks for the hour back: "Ian napped at 7:45. Ian's nap was at".

# %% tags=["remove-input"]
show_claims(board, "binding")

# %% [markdown]
# ## The published control is too short
#
# The paper fits $W$ on half of the prompts. In the other half it draws $m$ numbers
# $\epsilon \sim \mathcal{N}(0, \sigma^2)$, and edits TE in the first layer:
#
# $$x' = x + W^{+} \epsilon .$$
#
# The pseudo-inverse $W^{+}$ gives the shortest edit that moves the projection by $\epsilon$. The
# control does the same with a Gaussian matrix in place of $W$. But $W$ shrinks large activations onto
# a circle of radius 1, so $W^{+}$ stretches. A Gaussian matrix stretches, so its inverse shrinks.
#
# How much $W^{+}$ stretches depends on the ridge [penalty](../book/glossary.md#penalty) $\alpha$ of the fit. The paper sets
# $\alpha = 0.1$. The package's default, `"auto"`, scales the penalty to the layer's activations. We
# show both.

# %%
rng = np.random.default_rng(0)
noise = rng.normal(size=(1000, 2))  # σ = 1
control = subspaces.typical_length(
    subspaces.random_edits(noise, np.eye(X.shape[1]), 10, rng)
)
print(f"The random edit has length {control:.2f}.")
for alpha in (0.1, "auto"):
    circle = sh.Subspace(X, sh.harmonics(angles_of(prompts), 1), alpha)
    own = subspaces.typical_length(circle.move(noise))
    print(f"With α = {alpha}, the SMDS edit has length {own:.1f}.")

# %% tags=["hide-input"]
changes = effects(tables)
first = changes.query("layer == 1 and m == 2")
at_minutes = "task == 'recall_hour' and site == 'TE'"
longest = first.query(f"not ({at_minutes})").sort_values("size")
papers, ours, theirs = (
    longest[longest["kind"] == kind].groupby(["model", "task", "site"]).last()
    for kind in (PAPERS, SMDS, PUBLISHED)
)


def times_longer(edit):
    ratio = (edit["length"] / edit["sigma"]) / (theirs["length"] / theirs["sigma"])
    return ratio.round().astype(int)


unfair = pd.DataFrame(
    {"α = 0.1": times_longer(papers), 'α = "auto"': times_longer(ours)}
)
table(unfair, "How many times longer the SMDS edit is than the random one, at equal σ.")

# %% [markdown]
# At the paper's penalty the random edit is 15 to 36 times shorter than the SMDS edit. At ours it is
# hundreds of times shorter.
#
# It never changes accuracy by as much as 0.02, just as the paper finds. But so short an edit would do
# little in whatever direction it pointed. Its harmlessness says nothing about the subspace.

# %% tags=["remove-input"]
show_claims(board, "noise")

# %% [markdown]
# ## Controls of equal length
#
# We now scale three controls to the SMDS edit's length, prompt by prompt: a **random subspace** of two
# dimensions, the **full space**, and a random plane within the 20 **top components** of the
# activations. The last is the hard one, since it too points where the data really varies.
#
# Lengths are in units of the [**spread**](../book/glossary.md#spread), the typical distance of a state from the mean state, and each
# σ is set to give the length that we want. The held-out prompts are dealt among several draws of the
# random subspaces, and intervals are over those draws. This first comparison uses our penalty.


# %% tags=["hide-input"]
def against_length(measure, title):
    rows = effects(tables, measure).query(
        "layer == 1 and m == 2 and kind in [@SMDS, @RANDOM, @FULL, @TOP]"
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
figure(
    against_length("probability", "probability"),
    "The same runs, measured by the probability of the right answer among the choices.",
    "Eight panels, with the curves in much the same order as for accuracy.",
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

# %% tags=["remove-input"]
show_claims(board, "minutes")

# %% [markdown]
# ### At later layers, and with the paper's penalty

# %% tags=["hide-input"]
kinds = [SMDS, RANDOM, FULL, TOP, PAPERS]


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

# %% tags=["remove-input"]
show_claims(board, "fair_random_as_published", "fair_random", "fair_top")

# %% [markdown]
# ### What does m mean, for a circle?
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
# ### The damage reaches the last token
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

# %% tags=["remove-input"]
show_claims(board, "downstream")

# %% [markdown]
# ## Steering: make the answer follow
#
# Noise shows only that something breaks. If the model reads the month from the circle, then turning the
# circle by $k$ months should turn the answer by $k$. Each test prompt gets a turn of 1 to 11 months.
#
# The turn has four settings: the layer, the number of harmonics, a **gain** that multiplies the step,
# and how a step on the circle becomes an edit. That is either through W⁺, or by *least squares*:
# regressing the activations on the circle. We chose them on prompts that we then set aside.
#
# What is the most that a turn could do? Swapping in the **whole activation** of a prompt about the
# other month gives that ceiling. A **random edit** as long as ours gives the floor.
#
# A turn could work without any circle. Six dimensions go a long way towards telling twelve months
# apart, in whatever order they are put. So we also make the same turn in **made-up calendars**, with
# the months shuffled before the fit.
#
# The harder test is a **held-out month**: one that the fit never saw. Only the order of the other
# months can say where it lies.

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
# **Much of the steering needs no real order.** The best turn brings the intended month in 61% of
# prompts for the 135M model and 70% for the 360M. Made-up calendars reach about 41% in both, though
# the settings were chosen for the true one.
#
# **What survives is the way to a held-out month.** The true order reaches it in 26% and 22% of prompts,
# and made-up calendars in 4% and 4%. Guessing gives 8%.
#
# The misses are near. With the true order, the answer is within a month of the held-out one in 95% of
# prompts or more. So the order gives the time of year, and the exact month takes more than the order
# holds.
#
# ## One call for a verdict
#
# Can you ask this of your own prompts? `causal_test` fits a shape on half of them and edits the rest,
# by adding noise, by removing the shape (*ablation*) and by steering, each beside its controls.
#
# ```python
# prompts = sh.make_task("next_month", n=200)
# used = sh.causal_test(model, prompts, sh.shapes.Circular(365), site="TE", tokenizer=tokenizer)
# ```
#
# Its verdict rests on held-out values. It takes a prompt's month out of the state, and puts in what the
# circle predicts for a month that the fit never saw. It then measures the [**standing**](../book/glossary.md#standing) of that month's
# answer: the share of the other eleven that it beats.
#
# The true order must stand above all of 39 shuffled ones. But is a high rank enough? Our control is a
# task that needs no order: it only *copies* the month, as in "On that day, it was the 9th of". Similar
# states give similar outputs, so there too a state near May's raises "May".
#
# So [the rule](../book/causal.md#the-verdict) also asks that the model *gives* the held-out month's
# answer, clearly more often than a guesser would. `carried` says how much of the effect of that month's
# own state the circle alone has.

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
# **Both models use the order of the months to find the next one, and neither is shown to use it to
# copy.** The true order beats every shuffled one in both tasks, so the rank alone would have called all
# four "used". The last three rows are "not tested" too: the 135M model cannot do `next_day`, and the
# untrained network can do neither task.
#
# The margin is not wide. In the 135M model the held-out month's answer is given in 22% to 26% of the prompts
# about the next month, and in 10% to 13% of those that copy. A guesser gets 8%. We drew the line
# between them [after seeing these runs](../book/deviations.md).
#
# In gpt2, `carried` passes 1. That model gets only 40% of the task right, and the circle's prediction
# steers it no worse than a month's own state does.
#
# ### Along the circle, or across it?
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
# ## Do better manifolds go with better answers?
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
# whose [cue names the class](07_cues.ipynb).

# %% tags=["remove-input"]
show_claims(board, "correlation", "no_correlation")

# %% [markdown]
# ## Take-aways
#
# - At the paper's penalty, its random control is 15 to 36 times shorter than its SMDS edit.
# - Against a random edit of equal length, its conclusion holds in 5 of 18 cases at that penalty, and
#   in 17 of 18 at one scaled to the layer. These are tasks that our models can do, not the paper's.
# - Turning a date turns the answer, but made-up calendars steer it too. Only the true order leads
#   towards a month that the fit never saw.
#
# ## Exercises
#
# **Go all the way round.** (Easy, 5 minutes.) Turn the live prompt by 0 to 11 months. *Hint:* call
# `turned`. You should see the answers walk through the year, often a month off.

# %% tags=["hide-cell", "solution"]
# Solution
print(*(turned(by)[:3] for by in range(12)))

# %% [markdown]
# **Predict the length of the published control.** (Medium, 10 minutes.) Work it out for any $m$, $d$ and
# σ, and compare with `control` above. *Hint:* for a Gaussian $m \times d$ matrix, $G G^\top \approx d I$.

# %% tags=["hide-cell", "solution"]
# Solution
say(
    rf"It is $\sigma \sqrt{{m / d}}$, here {np.sqrt(2 / X.shape[1]):.3f} against the measured "
    f"{control:.3f}. It takes no account of how large the activations are."
)

# %% [markdown]
# **When is it too late?** (Hard, 15 minutes.) Replace the live prompt's state at TE with that of another
# month, at each of several layers. *Hint:* `replay.run` also takes a function of the states. You should
# see the swap stop working near the top, where LP has already fetched the month.

# %% tags=["hide-cell", "solution"]
# Solution
other = prompts.query("group != @month").iloc[:1]
donor = sh.record(model, other, tokenizer=tokenizer)[
    "TE"
]  # [1, layers + 1, dimensions]
print(f"Swapping in {other['group'].item()}:")
for layer in (1, 10, 20, 25, 30):
    answers = replay.run(lambda _, at=layer: donor[:, at], layer).answers
    print(f"at layer {layer}, the answer is {answers['predicted'].item()}")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    with checking("The models of this chapter are at or near chance on them"):
        assert near["share"].max() < 0.4
    with checking(
        "three one-statement tasks on which both models are well above chance"
    ):
        assert clean["above_chance"].all()
    with checking("the random edit is 15 to 36 times shorter than the SMDS edit"):
        assert_near(unfair["α = 0.1"].agg(["min", "max"]), [15, 36], within=0.5)
    with checking("At ours it is hundreds of times shorter"):
        assert own > 100 * control and unfair['α = "auto"'].min() > 400
    with checking("It never changes accuracy by as much as 0.02"):
        assert theirs["change"].abs().max() < 0.02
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
    best = report.xs("best turn", level="edit")
    percent = 100 * report["share"].unstack("model")
    with checking("Six dimensions go a long way towards telling twelve months apart"):
        assert set(best["harmonics"]) == {3} and set(best["gain"]) == {2}
        assert_near(percent.loc["circle alone"], 25, within=5)
    with checking("A random edit as long as ours gives the floor"):
        assert percent.loc["random edit"].max() < 10
    with checking("in 61% of prompts for the 135M model and 70% for the 360M"):
        assert_near(100 * best["share"], [61, 70], within=0.51)
    with checking("Made-up calendars reach about 41% in both"):
        assert_near(percent.loc[shown[1]], 41, within=1)
    with checking(
        "reaches it in 26% and 22% of prompts, and made-up calendars in 4% and 4%"
    ):
        assert_near(percent.loc[shown[2:]], [[26, 22], [4, 4]], within=0.51)
    with checking(
        "the answer is within a month of the held-out one in 95% of prompts or more"
    ):
        assert best["within_one"].min() > 0.95
        assert report.xs(shown[2], level="edit")["within_one"].min() > 0.95
    with checking("Both models use the order of the months to find the next one"):
        verdicts = usage["verdicts"]
        assert (
            verdicts["verdict"].tolist()
            == ["used", "not tested"] * 2 + ["not tested"] * 3
        )
    with checking("The true order beats every shuffled one in both tasks"):
        assert set(verdicts["p"][:4]) == {0.025}
    with checking("in 22% to 26% of the prompts"):
        held_out = usage["edits"].query(
            "edit.str.contains('held') and control == 'the shape'"
        )
        given = held_out[held_out["model"] == settings.models[0].label]
        assert given["accuracy"].tolist() == [0.26, 0.22, 0.1, 0.13]
    with checking("That model gets only 40% of the task right"):
        assert verdicts.loc[2, "accuracy"] == 0.4 and verdicts.loc[2, "carried"] > 1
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
