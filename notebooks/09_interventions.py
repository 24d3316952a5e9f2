# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F3: does the model use the shape?
#
# **In our small models the paper's test cannot show it. Its random control is far shorter than the noise
# that it is compared with, and at equal length we find no difference.** Turning the circle does turn the
# answer, on an easier task than the paper's.
#
# A shape can sit in the states and play no part in the answer. To find out, change the shape and watch
# the answer. That is the paper's third finding, F3. It adds noise inside the
# [subspace](../book/glossary.md#subspace) that SMDS found, such as the plane of the circle, and sees
# accuracy fall. Noise in a random subspace does nothing.
#
# You will run that test, make its control fair, and then try a sharper one. The chapter runs in about a
# minute, and [a lab](lab_editing.ipynb) has you write the edit yourself.

# %% tags=["parameters"]
profile = "book"
n = 48  # prompts to edit in the live examples

# %% [markdown]
# ## The paper's test
#
# Noise needs some accuracy to take away. So for the small models we use tasks of one statement, such as
# "Ian was born on the 9th of May. One month later, it was".
#
# The paper fits the SMDS map $W$ on half of the prompts. In the other half it draws $m$ numbers $\epsilon
# \sim \mathcal{N}(0, \sigma^2)$, and edits the state at [TE](../book/glossary.md#site), the date's token,
# in the first layer:
#
# $$x' = x + W^{+} \epsilon .$$
#
# The pseudo-inverse $W^{+}$ gives the shortest edit that moves the projection by $\epsilon$. The paper's
# control does the same with a Gaussian matrix in place of $W$.
#
# A σ does not carry over between models. So we set the noise by its *size*: its length as a multiple of
# the [**spread**](../book/glossary.md#spread), the typical distance of a state from the mean. We also add
# three controls that are as long as the SMDS edit. The hardest lies among the 20 **top components**, the
# directions in which the states vary most.

# %% tags=["study"]
from itertools import product

import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.measures import accuracy, share_with_interval
from shapehappens.profiles import get_profile

OURS, PAPERS, PUBLISHED = "SMDS subspace", "SMDS, α = 0.1", "random, as published"
RANDOM, FULL, TOP = "random subspace", "full space", "top components"


def length(vectors):
    return np.sqrt(np.mean(np.sum(vectors**2, axis=1)))


def as_long_as(edits, others):
    ratios = np.linalg.norm(others, axis=1) / np.linalg.norm(edits, axis=1)
    return edits * ratios[:, None]


def through_random_maps(epsilon, axes, draws, rng):
    """The paper's control, within some axes. The prompts take turns among the draws."""
    size = epsilon.shape[1], len(axes)
    maps = [np.linalg.pinv(rng.normal(size=size)) for _ in range(draws)]
    within = [maps[row % draws] @ each for row, each in enumerate(epsilon)]
    return np.array(within) @ axes


def noise_of(kind, X, points, size, draws):
    """Return σ, and an edit for each of as many prompts as X has states."""
    subspace = sh.Subspace(X, points, alpha=0.1 if kind == PAPERS else "auto")
    rng, centred = np.random.default_rng(0), X - X.mean(axis=0)
    sigma = size * length(centred) / np.linalg.norm(subspace.back["pseudo-inverse"])
    epsilon = sigma * rng.normal(size=points.shape)
    own = subspace.move(epsilon)
    top = np.linalg.svd(centred, full_matrices=False).Vh[: min(20, len(X) - 1)]
    top *= np.sign(top.sum(axis=1, keepdims=True))  # the same on every processor
    edits = {OURS: own, PAPERS: own}
    edits[PUBLISHED] = through_random_maps(epsilon, np.eye(X.shape[1]), draws, rng)
    edits[RANDOM] = as_long_as(edits[PUBLISHED], own)
    edits[FULL] = as_long_as(rng.normal(size=X.shape), own)
    edits[TOP] = as_long_as(through_random_maps(epsilon, top, draws, rng), own)
    return sigma, edits[kind]


# %% [markdown]
# The authors also raise $m$ from 2 to 500. A circle has only two dimensions, so in their code the rest do
# nothing. We fill them with the circle's [**harmonics**](../book/glossary.md#harmonic): the circles
# traced at two, three and more times the angle. That is our experiment, and not theirs.
#
# `Replay` reads the prompts once, and can then run them again under any edit. The study notes what each
# edit does to the answers, and to the shape at LP, the last token.

# %% tags=["study"]
TRIALS = (  # kind, m, size
    *product([OURS, RANDOM, FULL, TOP], [2], [0.5, 1.5, 4.5]),
    (PAPERS, 2, 1.5),
    (PUBLISHED, 2, 4.5),  # so short that its longest stands for all
    *product([OURS], [16, 128], [1.5]),
    (PUBLISHED, 128, 1.5),
)


def ideal_points(task, prompts):
    """Return the shape that the paper reports, its own coordinates, and then higher harmonics."""
    turns = prompts["day"] / 365 if "day" in prompts else prompts["hour"] / 24
    shape, labels = sh.shapes.Circular(1), turns
    if task in ("date_season", "time_of_day_phase"):
        shape, labels = sh.shapes.Cluster(), prompts["label"]
    own = sh.SMDS(shape).fit(np.eye(len(labels)), labels).embedding_
    return shape, labels, np.hstack([own, sh.harmonics(2 * np.pi * turns, 128)[:, 2:]])


@study
def noise(model, task, site, n, draws, trials=TRIALS):
    prompts = sh.make_task(task, 2 * n)
    fitted = model.record(prompts[:n])
    shape, labels, points = ideal_points(task, prompts)
    X = np.asarray(fitted[site][:, 1], dtype=float)
    layer = sh.sweep(fitted["LP"], labels[:n], shape)["score"].idxmax()
    at_last_token = sh.Subspace(fitted["LP"][:, layer], points[:n, :2])

    def cloud(run, kind):
        placed = at_last_token.read(run["LP"][:100, layer])
        rows = pd.DataFrame(placed, columns=["x", "y"]).round(2)
        return rows.assign(kind=kind).reset_index(names="row")

    network, tokenizer = model.load()
    replay = sh.Replay(network, prompts[n:], site=site, layers=[1], tokenizer=tokenizer)
    conditions, changes, clouds = [], [], [cloud(replay.clean, "clean")]
    for kind, m, size in trials:
        sigma, edits = noise_of(kind, X, points[:n, :m], size, draws)
        run = replay.run(edits, layer=1)
        about = {"kind": kind, "m": m, "size": size}
        in_spreads = length(edits) / length(X - X.mean(axis=0))
        conditions.append(about | {"sigma": sigma, "length": in_spreads})
        change = run.answers["correct"] - replay.clean.answers["correct"]
        by_draw = change.groupby(np.arange(n) % draws).mean().rename_axis("draw")
        changes.append(
            by_draw.round(3).reset_index(name="correct_change").assign(**about)
        )
        if size == 4.5:
            clouds.append(cloud(run, kind))
    return {
        "clean": accuracy(prompts[n:], replay.clean),
        "conditions": pd.DataFrame(conditions),
        "draws": pd.concat(changes),
        "points": pd.concat(clouds),
    }


# %% [markdown]
# Here are three trials of one size, with the paper's [penalty](../book/glossary.md#penalty), α = 0.1.

# %%
three = [(kind, 2, 3) for kind in (PAPERS, PUBLISHED, RANDOM)]
live = noise(SMALL, "next_month", "TE", n, draws=1, trials=three)
tried = live["conditions"].merge(live["draws"]).set_index("kind")
tried[["length", "correct_change"]].round(1)

# %% [markdown]
# The first two rows are the paper's result: noise in the shape costs accuracy, and its control costs
# none. But look at the lengths. $W$ shrinks large states onto a circle of radius 1, so $W^{+}$ stretches.
# A Gaussian matrix stretches, so its inverse shrinks. So short an edit would do little in whatever
# direction it pointed.
#
# Stretched to the same length, in the third row, the random edit does harm too. This is one draw on 48
# prompts, so we turn to the stored runs.

# %% tags=["study"]
settings = get_profile(profile)
for task in settings.noise_tasks:
    sites = ["TE", "HR"] if task in ("recall_hour", "time_of_day_phase") else ["TE"]
    noise.over(
        model=settings.edited,
        task=[task],
        site=sites,
        n=settings.n_edited,
        draws=settings.draws,
    )

# %%
noised = results("noise", profile)

# %% [markdown]
# ## Does it survive a control of equal length?
#
# The three tasks ask for the next month, for a date's season, and for the hour of a time that was just
# given. Both models can do all three.

# %% tags=["hide-input"]

from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.verdicts import show_accuracy, show_claim
from shapehappens.experiments.summaries import CASE, losses
from shapehappens.plots.theme import cycle_colour


def with_names(rows):
    rows = rows.reset_index()
    short = rows["model"].str.removeprefix("SmolLM2-").str.removesuffix("-Instruct")
    return rows.assign(case=short + ", " + rows["task"] + " at " + rows["site"])


show_accuracy({"accuracy": noised["clean"]})
rivals = {rival: 100 * losses(noised, PAPERS, 1.5, rival) for rival in (RANDOM, TOP)}
fair = with_names(pd.concat(rivals, names=["against"]))[
    ["case", "against", "loss", "low", "high"]
]
extra = charts.intervals(
    fair,
    "loss",
    "extra loss of accuracy (points)",
    by="case",
    colour="against",
    width=190,
)
figure(
    charts.panels(extra, fair, "against", 2),
    "How much more accuracy SMDS noise of size 1.5 costs than each control of its length, with paired 95% intervals. Right of the line favours the paper. HR is the hour's token, and TE of a time is its minutes'.",
    "Two panels of eight intervals. None lies wholly to the right of zero.",
)
show_claim("noise", profile)

# %% [markdown]
# **With the paper's penalty, we find no difference.** This noise shows that the model needs the token. It
# does not single out the shape, and noise among the top components mostly does more harm.
#
# Why does the SMDS plane matter so little? The paper's small penalty lets $W$ put large weights on faint
# directions, which the model hardly reads. The next figure uses our penalty, which is scaled to the
# layer. We chose it after seeing the first run.

# %% tags=["hide-input"]
curves = {
    (kind, size): losses(noised, kind, size)
    for kind in (OURS, RANDOM, FULL, TOP)
    for size in (0.5, 1.5, 4.5)
}
curves = with_names(100 * pd.concat(curves, names=["kind", "size"]))[
    ["case", "kind", "size", "loss", "low", "high"]
]
lines = charts.curves(
    curves, "loss", "points lost", by="kind", x="size", band=True, width=130, height=120
)
figure(
    charts.panels(lines, curves, "case", 4),
    f"The loss of accuracy as the noise grows, as in the paper's Fig. 7 and 15, on {settings.n_edited} prompts. Bands are 95% intervals.",
    "Eight panels. Every kind of noise costs accuracy as it grows, except at the minutes. SMDS noise costs most.",
)
wider = noised["draws"].query("size == 1.5 and kind in [@OURS, @PUBLISHED]")
by_m = -100 * wider.pivot_table("correct_change", CASE, ["kind", "m"])
table(
    by_m,
    "Points of accuracy lost to noise of size 1.5, in subspaces of m dimensions.",
    digits=0,
)

# %% [markdown]
# **With our penalty, the SMDS plane is special:** at equal length it costs more than a random plane. Two
# dimensions are enough, as the paper says.
#
# At the minutes of a time no noise matters much, while at the hour it does. That is the explanation which
# the paper offers for its Fig. 15.
#
# The paper's Fig. 8 shows the shape at LP breaking up. We fit a circle to LP on clean prompts, and
# project edited ones through it.

# %% tags=["hide-input"]
lead = settings.edited[0].label
cloud = noised["points"].query(
    "model == @lead and task == 'next_month' and kind != @FULL"
)
days = sh.make_task("next_month", 2 * settings.n_edited)["day"].to_numpy()
cloud = cloud[["kind", "x", "y"]].assign(day=days[settings.n_edited + cloud["row"]])
figure(
    charts.panels(
        charts.scatter(cloud, cycle_colour("day", 365, "day of year"), size=150),
        cloud,
        "kind",
    ),
    f"LP in {lead} on next_month, after the longest noise at TE.",
    "An ordered ring when clean and under the published control. SMDS noise gives a wider ring with its colours mixed, and the other edits a blur.",
)

# %% [markdown]
# The damage does travel, under every edit of this length. Random noise blurs the ring. SMDS noise leaves
# the dates in the wrong places: the model passes on a month that it never read.
#
# ## Steering: does the answer follow?
#
# Noise shows only that something breaks. If the model reads the month from the circle, then turning the
# circle by $k$ months should turn the answer by $k$, though the text never changes.
#
# A turn has four settings: the layer, the number of harmonics, a gain that multiplies the step, and how a
# step on the circle becomes an edit. That is either through $W^{+}$, or by least squares, which follows
# how the months' states themselves differ.
#
# A turn could work without any circle. Three harmonics have six dimensions, which go a long way towards
# telling twelve months apart in any order. So the control is the same turn in **made-up calendars**, with
# the months shuffled before the fit. The harder test is a **held-out month**, which the fit never saw:
# only the order of the others can say where it lies.

# %% tags=["study"]
MONTHS = "January February March April May June July August September October November December".split()


def turn(states, known, start, end, how, calendar):
    """Fit to states of `known` months, each at its place in `calendar`, and return the edits."""
    places = sh.harmonics(2 * np.pi * calendar / 12, how["harmonics"])
    subspace = sh.Subspace(states[:, how["layer"]], places[known])
    return subspace.move(how["gain"] * (places[end] - places[start]), how["route"])


def turn_to_unseen(states, known, start, end, how, calendar):
    edits = np.empty((len(end), states.shape[2]))
    for month in np.unique(end):
        seen, rows = known != month, end == month
        edits[rows] = turn(states[seen], known[seen], start[rows], month, how, calendar)
    return edits


def in_made_up_calendars(move, arguments, draws):
    rng = np.random.default_rng(0)
    edits = [move(*arguments, rng.permutation(12)) for _ in range(draws)]
    return np.array([edits[row % draws][row] for row in range(len(edits[0]))])


def outcome(replay, edits, layer):
    answers = replay.run(edits, layer).answers
    hits = share_with_interval(int(answers["correct"].sum()), len(answers))
    return hits | {"probability": answers["probability"].mean()}


# %% [markdown]
# The study chooses the four settings on some prompts, and then tests them on others. Swapping in the
# whole activation of the intended month is its [positive control](../book/glossary.md#positive-control).


# %% tags=["study"]
@study
def steering(
    model,
    n,
    validation,
    draws,
    depths=(0, 1 / 3, 2 / 3),
    harmonics=(1, 3),
    gains=(1, 2, 3),
):
    prompts = sh.make_task("next_month", 2 * n + validation)
    rng = np.random.default_rng(0)
    start = prompts["group"].map(MONTHS.index).to_numpy()
    end = (start + rng.integers(1, 12, len(prompts))) % 12
    turned = prompts.assign(answer=[MONTHS[(month + 1) % 12] for month in end])
    states = model.record(prompts[:n])["TE"]
    known, true = start[:n], np.arange(12)
    layers = sorted({max(round(depth * (states.shape[1] - 1)), 1) for depth in depths})
    network, tokenizer = model.load()

    replay = sh.Replay(network, turned[2 * n :], layers=layers, tokenizer=tokenizer)
    tried = []
    for values in product(
        layers, ["least squares", "pseudo-inverse"], harmonics, gains
    ):
        how = dict(zip(["layer", "route", "harmonics", "gain"], values, strict=True))
        edits = turn(states, known, start[2 * n :], end[2 * n :], how, true)
        tried.append(how | outcome(replay, edits, how["layer"]))
    how = max(tried, key=lambda row: row["probability"])

    rows, layer = slice(n, 2 * n), how["layer"]
    replay = sh.Replay(network, turned[rows], layers=[layer], tokenizer=tokenizer)
    given = (states, known, start[rows], end[rows], how)
    apart = np.abs((known - end[rows, None] + 6) % 12 - 6)
    # For each prompt, another of the intended month.
    donors = (apart + rng.random(apart.shape)).argmin(axis=1)
    best = turn(*given, true)
    edits = {
        "best turn": best,
        "made-up calendars": in_made_up_calendars(turn, given, draws),
        "to a held-out month": turn_to_unseen(*given, true),
        "held out, made-up calendars": in_made_up_calendars(
            turn_to_unseen, given, draws
        ),
        "whole activation": states[donors, layer] - replay.clean["TE"][:, layer],
        "random edit": as_long_as(rng.normal(size=best.shape), best),
    }
    test = [
        {"edit": name} | outcome(replay, edit, layer) for name, edit in edits.items()
    ]
    return {
        "clean": accuracy(prompts[rows], model.record(prompts[rows])),
        "validation": pd.DataFrame(tried),
        "test": pd.DataFrame(test),
    }


steering.over(
    model=settings.edited,
    n=settings.n_edited,
    validation=settings.n_validation,
    draws=settings.draws,
)

# %%
steered = steering(
    SMALL, n, validation=6, draws=4, depths=[0], harmonics=[3], gains=[2]
)
steered["test"].set_index("edit")[["share"]].round(1)

# %% [markdown]
# That is the share of prompts that get the intended month. The stored runs search all the settings, and
# have more prompts.

# %% tags=["hide-input"]
outcomes = results("steering", profile)["test"]
figure(
    charts.panels(
        charts.bars(outcomes, "share", "intended month given", by="edit"),
        outcomes,
        "model",
    ),
    f"Turns of 1 to 11 months on {settings.n_edited} prompts, with 95% intervals. The turn's settings were chosen on other prompts.",
    "For each model, the best turn beats made-up calendars, and the way to a held-out month beats its control by more.",
)
show_claim("turning", profile)

# %% [markdown]
# **Much of the steering needs no real order.** The best turn brings the intended month in 61% and 70% of
# prompts, and made-up calendars reach about 41%.
#
# **What survives is the way to a held-out month.** The true order reaches it in 26% and 22% of prompts,
# and made-up calendars in 4%. Guessing gives 8%.
#
# ## What this does not show
#
# The answer follows the circle, but that does not show that the model *computes* on it. Similar states
# give similar outputs, so a model that only looks up the nearest month would follow too.
# [`causal_test`](../book/causal.md) runs a test of this kind on any prompts.
#
# These tasks are also easier than the paper's, and its models are larger. It has a second argument for
# F3: in its Llama models, better shapes go with better accuracy. Ours are [at chance on its
# tasks](06_shapes.ipynb#do-models-agree-where-a-value-is-read), so we cannot test that.
#
# ## Take-aways
#
# - A control edit must be as long as the edit that it stands beside.
# - With that control, noise singles out the circle's plane only with another penalty than the paper's.
# - The answer follows a turn of the true calendar more than one of a made-up calendar.
#
# ## Exercises
#
# **Predict the length of the published control.** (Medium, 10 minutes.) Work it out for any $m$, $d$ and
# σ, and compare with `through_random_maps`. *Hint:* for a Gaussian $m \times d$ matrix, $G G^\top \approx
# d I$.

# %% tags=["hide-cell", "solution"]
# Solution
generator = np.random.default_rng(0)
epsilon = 50 * generator.normal(size=(200, 2))
predicted = 50 * np.sqrt(2 / 576)  # σ √(m / d): the states' size plays no part
measured = length(through_random_maps(epsilon, np.eye(576), 20, generator))
print(f"Predicted {predicted:.1f}, measured {measured:.1f}.")

# %% [markdown]
# **When is it too late?** (Hard, 20 minutes.) Exchange the states at TE of two prompts about different
# months, at each of several layers. *Hint:* `Replay.run` also takes a function of the states. You should
# see the exchange stop working near the top.

# %% tags=["hide-cell", "solution"]
# Solution
network, tokenizer = SMALL.load()
pair = sh.make_task("next_month", 96)[48:].drop_duplicates("group")[:2]
both = sh.Replay(network, pair, site="TE", tokenizer=tokenizer)
print("No edit:", *both.clean.answers["predicted"])
answers = {}
for layer in (1, 10, 20, 25, 30):
    answers[layer] = list(both.run(lambda x: x[::-1], layer).answers["predicted"])
    print(f"Layer {layer}:", *answers[layer])

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking
from shapehappens.experiments.summaries import telling_cases

if (profile, n) == ("book", 48):
    with checking("noise in the shape costs accuracy, and its control costs none"):
        assert (
            tried["correct_change"][PAPERS]
            < -0.15
            < -0.05
            < tried["correct_change"][PUBLISHED]
        )
    with checking("the random edit does harm too"):
        assert tried["correct_change"][RANDOM] < -0.15
    telling = telling_cases(noised)
    with checking("Both models can do all three"):
        assert noised["clean"]["above_chance"].all()
    with checking("With the paper's penalty, we find no difference"):
        assert (rivals[RANDOM].loc[telling].eval("low * high") <= 0).all()
    with checking("noise among the top components mostly does more harm"):
        assert (rivals[TOP].loc[telling, "loss"] < 0).mean() > 0.75
    with checking("at equal length it costs more than a random plane"):
        assert (losses(noised, OURS, 1.5, RANDOM).loc[telling, "low"] > 0).mean() > 0.8
    with checking("Two dimensions are enough"):
        assert (by_m[OURS, 2] > by_m[OURS, 128]).drop("recall_hour", level="task").all()
    with checking("At the minutes of a time no noise matters much"):
        assert (
            curves[curves["case"].str.endswith("recall_hour at TE")]["loss"].max() < 20
        )
    percent = 100 * outcomes.pivot_table("share", "edit", "model", sort=False)
    with checking("in 61% and 70% of prompts, and made-up calendars reach about 41%"):
        assert_near(percent[:2], [[61, 70], [41, 41]], within=1)
    with checking("reaches it in 26% and 22% of prompts, and made-up calendars in 4%"):
        assert_near(percent[2:4], [[26, 22], [4, 4]], within=0.51)
    with checking("You should see the exchange stop working near the top"):
        assert answers[1] == answers[30][::-1] != answers[30]
