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
# **Yes, though it follows only large changes. Turn the ring of months by half a year, and most answers turn with it,
# but small
# turns do little.** The paper's noise reproduces. It hurts mostly because it is far longer than its control, and at equal length
# it keeps a small lead in two families of three.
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
# The paper fits the SMDS map $W$ on some prompts. In others it draws $m$ numbers $\epsilon \sim \mathcal{N}(0,
# \sigma^2)$, and edits the state at [TE](../book/glossary.md#site), the date's token, in the first layer:
#
# $$x' = x + W^{+} \epsilon .$$
#
# The pseudo-inverse $W^{+}$ gives the shortest edit that moves the projection by $\epsilon$. The paper's
# control does the same with a Gaussian matrix in place of $W$.
#
# We add two edits that are exactly as long as the SMDS one. The first points in a random direction. The second is
# our [positive control](../book/glossary.md#positive-control). It lies in **the shape's own plane**: the directions along which the
# states really move as the label changes. It is not the plane of SMDS. SMDS predicts the shape from the states, and may
# use any direction that tells the label, however little the states vary in it. To find the shape's own plane we do the
# reverse, and predict the states from the shape.

# %% tags=["study"]
from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.measures import accuracy
from shapehappens.experiments.prompts import AuthorsPrompts, OurPrompts, with_examples
from shapehappens.experiments.published import NOISED
from shapehappens.profiles import get_profile

SMDS, PUBLISHED = "SMDS", "random, as published"
RANDOM, PLANE = "random, as long", "the shape's own plane"


def length(vectors):
    return np.sqrt(np.mean(np.sum(vectors**2, axis=1)))


def as_long_as(edits, others):
    ratios = np.linalg.norm(others, axis=1) / np.linalg.norm(edits, axis=1)
    return edits * ratios[:, None]


def through_random_maps(epsilon, d, rng):
    """The paper's control, with a new Gaussian matrix for each prompt."""
    size = epsilon.shape[1], d
    return np.array([np.linalg.pinv(rng.normal(size=size)) @ each for each in epsilon])


def noise_of(kind, X, points, epsilon, rng):
    """Fit to states X and their points on the shape, and return an edit for each ε."""
    if kind == PUBLISHED:
        return through_random_maps(epsilon, X.shape[1], rng)
    subspace = sh.Subspace(X, points, alpha=0.1)
    own = subspace.move(epsilon)
    if kind == RANDOM:
        return as_long_as(rng.normal(size=own.shape), own)
    if kind == PLANE:
        return as_long_as(subspace.move(epsilon, "least squares"), own)
    return own


# %% [markdown]
# Noise needs some accuracy to take away. So the study first tries the task on prompts that it then sets aside:
# plainly, and if that fails, in the model's chat template after three solved examples. It runs one of the
# paper's tasks only where the model is clearly above chance.


# %% tags=["study"]
def first_way_that_works(model, prompts, n):
    """Return the prompts as they are best asked, the `chat` for that, and what was tried."""
    tried = []
    for way in ("plain", "template and examples"):
        asked, chat = prompts[3:], False
        if way != "plain":
            asked = with_examples(asked, prompts[:3])
            chat = bool(model.load()[1].chat_template) and {"enable_thinking": False}
        screened = model.record(asked[:n], sites=["LP"], chat=chat)
        tried.append(accuracy(asked[:n], screened).assign(way=way))
        if tried[-1]["above_chance"].item():
            break
    return asked, chat, screened, pd.concat(tried)


# %% [markdown]
# `Replay` reads the prompts once, and can then run them again under any edit. The study notes what each
# edit does to the answers, and to the shape at LP, the last token.

# %% tags=["study"]
SHAPES = {
    "date": sh.shapes.Circular(365),
    "next_month": sh.shapes.Circular(365),
    "recall_hour": sh.shapes.Circular(24),
}


@study
def noise(model, task, prompts, site, n, fitted, trials):
    drawn = prompts(task, 3 + 2 * n + fitted)
    asked, chat, screened, tried = first_way_that_works(model, drawn, n)
    if task in NOISED and not tried["above_chance"].any():
        return {"tried": tried}
    edited, known = asked[n : 2 * n], asked[2 * n :].drop(columns=["answer", "choices"])
    X = model.record(known, sites=[site], layers=[1], chat=chat)[site][:, 0]
    X, shape = np.asarray(X, dtype=float), SHAPES.get(task, sh.shapes.Cluster())
    late = 7 * screened.layers[-1] // 8
    at_last_token = sh.SMDS(shape, 2).fit(screened["LP"][:, late], asked["label"][:n])

    def outcomes(run):
        x, y = at_last_token.transform(run["LP"][:, late]).T.round(2)
        rows = edited[["label"]].assign(correct=run.answers["correct"], x=x, y=y)
        return rows.reset_index(names="row")

    network, tokenizer = model.load()
    replay = sh.Replay(
        network, edited, site=site, layers=[1], tokenizer=tokenizer, chat=chat
    )
    runs = [outcomes(replay.clean).assign(kind="clean", m=0, sigma=0, length=0)]
    for kind, m, sigma in trials:
        rng = np.random.default_rng(0)
        points = sh.SMDS(shape, m).fit(X, known["label"]).embedding_
        edits = noise_of(kind, X, points, sigma * rng.normal(size=(n, m)), rng)
        in_spreads = round(length(edits) / length(X - X.mean(axis=0)), 3)
        rows = outcomes(replay.run(edits, layer=1))
        runs.append(rows.assign(kind=kind, m=m, sigma=sigma, length=in_spreads))
    clean = accuracy(edited, replay.clean)
    return {"tried": tried, "clean": clean, "runs": pd.concat(runs)}


# %% [markdown]
# Here are three trials on the small model. It is asked to finish sentences such as "Ian was born on the 9th of
# May. One month later, it was". An edit's length is given in [**spreads**](../book/glossary.md#spread), the
# typical distance of a state from the mean.

# %%
three = [(kind, 2, 150) for kind in (SMDS, PUBLISHED, RANDOM)]
live = noise(SMALL, "next_month", OurPrompts(), "TE", n, fitted=200, trials=three)
harmed = live["runs"].groupby("kind", sort=False)[["length", "correct"]].mean()
harmed.round(1)

# %% [markdown]
# The SMDS noise costs accuracy, and the published control costs none. But look at the lengths. $W$ shrinks large
# states onto a circle of radius 1, so $W^{+}$ stretches. A Gaussian matrix stretches, so its inverse shrinks. So
# short an edit would do little in whatever direction it pointed.
#
# The stored runs have the three families, on the paper's three tasks and on three of one statement. Those ask for
# the next month, for a date's season, and for the hour of a time.

# %% tags=["study"]
settings = get_profile(profile)
authors = AuthorsPrompts(settings.corpus("shape_happens/"))
of_equal_length = product([SMDS, RANDOM, PLANE], [2], settings.sigmas)
as_published = product([SMDS, PUBLISHED], settings.widths, [max(settings.sigmas)])
trials = dict.fromkeys([*of_equal_length, *as_published])  # one unit runs them all
for task in settings.noise_tasks:
    noise.over(
        model=settings.families,
        task=[task],
        prompts=authors if task in NOISED else OurPrompts(),
        site=["TE", "HR"] if task == "recall_hour" else ["TE"],
        n=settings.n_edited,
        fitted=settings.n,
        trials=trials,
    )

# %%
noised = results("noise", profile)

# %% [markdown]
# ## Does the paper's result reproduce?

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.charts import GREY
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.portraits import named_dots, portrait
from shapehappens.experiments.pages.verdicts import show_claim, starred
from shapehappens.experiments.summaries import (
    CASE,
    READERS,
    followed,
    telling_prompts,
    with_interval,
)
from shapehappens.plots.theme import cycle_colour

screened = noised["tried"].query("task in @NOISED")
screened = screened.assign(cell=starred(screened))
table(
    screened.pivot_table("cell", ["task", "way"], "model", "first", "", sort=False),
    "Accuracy on the paper's three tasks, on prompts that are then set aside. A star marks one that is clearly above chance, and only those get noise.",
)
most = max(settings.sigmas)
means = noised["runs"].groupby([*CASE, "kind", "m", "sigma"], sort=False)
means = means[["correct", "length"]].mean().unstack(["kind", "m", "sigma"])
recipe = {("accuracy", "no noise", ""): means["correct", "clean", 0, 0]}
for m, kind in product((2, 100), (SMDS, PUBLISHED)):
    recipe["accuracy", f"m = {m}", kind] = means["correct", kind, m, most]
for kind in (SMDS, PUBLISHED):
    recipe["length", "m = 2", kind] = means["length", kind, 2, most]
recipe = pd.DataFrame(recipe)
table(
    recipe,
    f"The paper's recipe at σ = {most:g}, as in its Fig. 7 and 15, on {settings.n_edited} prompts each. In a time, HR is the token of the hour, and TE that of the minutes.",
)

# %% [markdown]
# **It does, on the tasks of one statement and on `date`.** Two dimensions of SMDS noise cost accuracy there, and the published
# control costs none. Two of Granite's losses are only three prompts, so we pool the tasks below. And the SMDS edit is 6
# to 46 times as long. With m = 100 the control gets longer too, and can then hurt.
#
# On the paper's two tasks about classes we cannot tell. Granite can do them, but no noise that we tried harms it much.
# SmolLM3 passed the first try, but was near chance, which is a third, on the prompts that we then edited.
#
# The paper's noise did little on times of day (its Fig. 15), and the authors suspect that it hit the wrong token. They
# are right. At the minutes of a time, noise does no harm, and can even help. At the hour it hurts.
#
# ## Does it survive a control of equal length?

# %% tags=["hide-input"]
right = telling_prompts(noised)
equal = right.xs(2, level="m", axis=1)[[SMDS, RANDOM, PLANE]]
lost = equal.rsub(right["clean", 0, 0], axis=0).stack(["kind", "sigma"])
lost = 100 * with_interval(lost, ["model", "kind", "sigma"]).round(3)
trained = [model.label for model in settings.families]
curves = lost.reindex(trained, level="model").reset_index()
lines = charts.curves(
    curves,
    "mean",
    "points of accuracy lost",
    by="kind",
    control=RANDOM,
    x="sigma",
    x_title="σ",
    band=True,
    width=190,
)
figure(
    charts.panels(lines, curves, "model"),
    "Three kinds of noise of the same length, in two dimensions. The tasks on which a model beats chance are pooled, without the noise at the minutes. Bands are 95% intervals.",
    "In each model, noise in the shape's own plane costs most. SMDS noise and random noise lie close together.",
    title="At equal length, SMDS noise is little worse than random noise",
)
show_claim("noise", profile)

# %% [markdown]
# **Narrowly.** At equal length, random noise does most of the harm that SMDS noise does. A small lead is left in SmolLM3 and OLMo,
# and none in Granite.
#
# Noise in the shape's own plane costs far more, in every family. So the paper's claim is right about the shape, and its own edit
# understates it. The paper's ridge [penalty](../book/glossary.md#penalty) is small, so $W$ leans on directions of
# little variance, and the model may hardly read those.
#
# The paper's Fig. 8 shows the damage travel to the end of the prompt. We fit a circle to LP on clean prompts, and
# project edited ones through it.

# %% tags=["hide-input"]
lead = settings.families[0].label
cloud = noised["runs"].query(
    "model == @lead and task == 'next_month' and m <= 2 and sigma in [0, @most]"
)
days = OurPrompts()("next_month", 3 + 2 * settings.n_edited + settings.n)["day"]
cloud = cloud[["kind", "x", "y"]].assign(day=days[cloud["row"]].to_numpy())
cloud["month"] = pd.to_datetime(cloud["day"].astype(str), format="%j").dt.strftime("%b")
dots = portrait(cloud, cycle_colour("day", 365, "day of year"), "month", size=170)
figure(
    charts.panels(dots, cloud, "kind"),
    f"LP in {lead}, asked for the next month, after noise of σ = {most:g} at TE. The axes were fitted to a circle.",
    "An ordered ring when clean and under the published control. The three long edits mix its colours.",
    title="Any long edit breaks the ring at the last token",
)

# %% [markdown]
# ## Turn the ring: does the answer follow?
#
# Noise shows only that something breaks. If the model reads the month from the ring, then turning the ring by
# three months should turn its answer by three, though the text never changes. That is **steering**.
#
# We regress the twelve months' mean states, in the first layer, on the cosine and sine of their angle. That gives
# each month's *part on the ring*. To turn a state, we exchange that part for another month's, and leave the rest.
#
# Two controls have the same length. The first puts the months in a random order, fits a ring to that, and turns it. The
# second leaves the ring as it is, and exchanges the rest of the state. Exchanging the whole month is the positive
# control.

# %% tags=["study"]
MONTHS = "January February March April May June July August September October November December".split()
RING = sh.harmonics(2 * np.pi * np.arange(12) / 12, 1)


def turned(means, month, turn, places):
    """Return the month `turn` steps on in a calendar, and the edit that turns its ring so far."""
    part = sh.Subspace(means, RING[places]).move(RING[places], "least squares")
    target = np.argsort(places)[(places[month] + turn) % 12]
    return target, part[target] - part[month]


def turns_of(means, months, turn):
    """Return each prompt's intended month and its edit, for the ring and for each control."""
    rng = np.random.default_rng(0)
    true = [turned(means, month, turn, np.arange(12)) for month in months]
    shuffled = [turned(means, month, turn, rng.permutation(12)) for month in months]
    targets, ring = map(np.array, zip(*true, strict=True))
    others, made_up = map(np.array, zip(*shuffled, strict=True))
    whole = means[targets] - means[months]
    return {
        "the ring": (targets, ring),
        "a shuffled calendar": (others, as_long_as(made_up, ring)),
        "all but the ring": (targets, as_long_as(whole - ring, ring)),
        "the whole month": (targets, whole),
    }


# %% [markdown]
# What should we expect of a model that uses the ring? To know, we give the same edited states to two readers whose
# workings we have written ourselves. One reads **the angle** on the ring, and nothing else. The other knows no
# ring: it picks **the nearest month**, among the twelve mean states.

# %% tags=["study"]
TO_FIT = [
    "It began in {month}",
    "She left last {month}",
    "We met on the 3rd of {month}",
]
TO_EDIT = ["Omar moved house in {month}", "The shop opened in {month}"]


def months_with(cue, ahead):
    prompts = sh.from_templates([frame + cue for frame in TO_EDIT], month=MONTHS)
    prompts["label"] = prompts["month"].map(MONTHS.index)
    prompts["answer"] = np.roll(MONTHS, -ahead)[prompts["label"]]
    return prompts.assign(choices=[MONTHS] * len(prompts))


@study
def steering(model, cue, ahead, turns=range(1, 12), orders=39):
    """The `cue` asks for the month that lies `ahead` of the one in the text."""
    known = model.record(sh.from_templates(TO_FIT, month=MONTHS), layers=[1])["month"]
    means = np.asarray(known, dtype=float).reshape(len(TO_FIT), 12, -1).mean(axis=0)
    prompts, (network, tokenizer) = months_with(cue, ahead), model.load()
    where = {"site": "month", "layers": [1], "tokenizer": tokenizer}
    replay, months = sh.Replay(network, prompts, **where), prompts["label"].to_numpy()
    plane, runs = sh.Subspace(means, RING), []
    for turn in turns:
        for name, (targets, edits) in turns_of(means, months, turn).items():
            (answers,) = replay.predicted(replay.log_probabilities(edits[None], 1))
            states = replay.clean["month"][:, 1] + edits
            x, y = plane.read(states).T
            rows = pd.DataFrame({"month": months, "intended": targets, "x": x, "y": y})
            rows["the model"] = (answers - ahead) % 12
            rows["the angle"] = np.round(np.arctan2(y, x) * 6 / np.pi).astype(int) % 12
            rows["the nearest month"] = cdist(states, means).argmin(axis=1)
            rows["was_right"] = replay.clean.answers["correct"]
            runs.append(rows.round(2).assign(turn=turn, edit=name))
    circle = sh.shapes.Circular(12)
    used = sh.causal_test(network, prompts, circle, n_orders=orders, **where)
    verdict = {"verdict": used.verdict, "p": used.p, "carried": used.carried}
    return {
        "clean": accuracy(prompts, replay.clean),
        "runs": pd.concat(runs).reset_index(names="row"),
        "verdict": pd.DataFrame([verdict]),
    }


steering.over(model=settings.families, cue=". The month after that is", ahead=[1])
steering.over(model=settings.families, cue=". That month was", ahead=[0])

# %%
steered = results("steering", profile)

# %% [markdown]
# The model finishes "Omar moved house in March. The month after that is". If we turn the ring by three months, March
# lands where June lay. Does the model then say July? Move the slider to see.

# %% tags=["hide-input"]
SHORT = [month[:3] for month in MONTHS]
seen = steered["runs"].query("ahead == 1 and was_right == 1")
seen = seen.assign(answer=(seen["the model"] + 1) % 12)
ring, rest = (
    seen.query("edit == @edit").set_index(["model", "turn", "row"])
    for edit in ("the ring", "all but the ring")
)
seen = ring[["month", "x", "y", "answer"]].assign(control=rest["answer"]).reset_index()
before = rest.reset_index().drop_duplicates(["model", "row"])
before = before.assign(
    turn=0, **dict.fromkeys(["answer", "control"], (before["month"] + 1) % 12)
)
seen = pd.concat([before[seen.columns], seen]).drop(columns="row")

chosen = (
    alt.Chart(seen)
    .transform_filter("datum.model == chosen_model && datum.turn == turn")
    .transform_calculate(name=f"{SHORT}[datum.month]")
    .transform_calculate(intended="(datum.month + turn + 1) % 12")
)
colour = cycle_colour("month", 12, "month").legend(None)
names = alt.Axis(labelExpr=f"{SHORT}[datum.value]", ticks=False, domain=False)
months = alt.Scale(domain=list(range(12)))
grid = chosen.encode(
    alt.X("month:O", scale=months, axis=names, title="the month in the text")
)


def saying(column):
    return alt.Y(f"{column}:O", scale=months, axis=names, title="the model's answer")


said = (
    grid.mark_rect(fill="#eeeeee", stroke=GREY).encode(saying("intended"))
    + grid.mark_point(shape="cross", color=GREY, filled=True, size=60).encode(
        saying("control")
    )
    + grid.mark_circle(size=170, opacity=0.7).encode(saying("answer"), colour)
)
menu = alt.binding_select(options=trained, name="model")
slider = alt.binding_range(min=0, max=11, step=1, name="turn")
figure(
    alt.hconcat(
        named_dots(chosen, colour, "name", size=260, reach=1.3).properties(
            title="the states, after the turn"
        ),
        said.properties(width=240, height=240, title="the answers"),
    ).add_params(
        alt.param(name="chosen_model", value=lead, bind=menu),
        alt.param(name="turn", value=6, bind=slider),
    ),
    "The ring is the month's token in the first layer, named by the month in the text, on axes that were fitted to a circle. In the grid, a dot in a shaded square is an answer that followed the turn. Grey crosses are the answers under a control, which exchanges all but the ring.",
    "A ring of twelve months that a slider turns, beside a grid of the answers. At half a turn most answers lie in the shaded squares.",
    title="Turn the ring by half a year, and the answers turn with it",
)

# %% [markdown]
# Now we count the answers that follow at every turn, and ask the same of our two readers.

# %% tags=["hide-input"]
hits = followed(steered)
by_turn = hits.query("edit == 'the ring' and ahead == 1").groupby(
    ["model", "turn"], sort=False
)
by_turn = by_turn.mean()
turns = by_turn.reset_index().melt(["model", "turn"], READERS, "reader", "share")
lines = charts.curves(
    turns.round(2),
    "share",
    "share of answers that follow",
    by="reader",
    x="turn",
    x_title="turn, in months",
    width=190,
)
figure(
    charts.panels(lines, turns, "model"),
    "How often the answer moves by exactly the turn, in the model and in our two readers. Of 24 prompts, those count that the model gets right with no edit.",
    "The reader of the angle follows every turn. The models follow half a turn best, as does the reader of the nearest month.",
    title="The models follow large turns, and not small ones",
)
ASKED = {1: "next month", 0: "same month"}
overall = hits["the model"].groupby(["ahead", "model", "edit"], sort=False).mean()
overall = overall.unstack("edit", sort=False)
tested = steered["verdict"].set_index(["ahead", "model"])
table(
    overall.assign(causal_test=tested["verdict"]).rename(index=ASKED),
    "The share of answers that follow each edit, over all eleven turns. The last column is the verdict of causal_test, which compares the true calendar with 39 shuffled ones.",
)
show_claim("turning", profile)

# %% [markdown]
# **Two dimensions can set the answer.** Turn the ring by half a year, and 61% to 92% of the answers turn with it. Over all turns,
# the true ring does better than a shuffled calendar in every family, and `causal_test` agrees.
#
# **But the models do not read the angle.** Our reader of the angle follows every turn, and no model follows a turn of one month
# forward. SmolLM3 and Granite behave much like the reader of the nearest month. That reader follows half a turn because the ring is
# most of what separates opposite months. OLMo lies between the two.
#
# ## What this does not show
#
# The answer follows the ring, but that does not show that the model *computes* on it. A model that only copies the month follows
# too, and so does a reader that knows no ring. [Feucht et al. (2026)](../book/sources.md) look further into that question.
#
# We also edit one token in one layer, and the turns use an easier task than the paper's. Its other argument for F3, that better
# shapes go with better answers, is [in the chapter on Table 4](07_table_four.ipynb#do-better-shapes-go-with-better-answers).
#
# ## Take-aways
#
# - A control edit must be as long as the edit that it stands beside.
# - The answer depends on the plane of the ring, and follows its large turns.
# - Give a causal test to a reader whose workings you know, before you say what it shows.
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
measured = length(through_random_maps(epsilon, 576, generator))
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

if (profile, n) == ("book", 48):
    with checking(
        "The SMDS noise costs accuracy, and the published control costs none"
    ):
        assert harmed["correct"][SMDS] < harmed["correct"]["clean"] - 0.15
        assert harmed["correct"][PUBLISHED] > harmed["correct"]["clean"] - 0.05
        assert harmed["length"][SMDS] > 5 * harmed["length"][PUBLISHED]
    costs = means["correct"].rsub(means["correct", "clean", 0, 0], axis=0)
    with checking("It does, on the tasks of one statement and on `date`"):
        hurt = costs.query(
            "task in ['next_month', 'season_of', 'date'] or site == 'HR'"
        )
        assert hurt[SMDS, 2, most].min() > 0.05 > hurt[PUBLISHED, 2, most].max()
    with checking("the SMDS edit is 6 to 46 times as long"):
        ratios = means["length", SMDS, 2, most] / means["length", PUBLISHED, 2, most]
        assert_near([ratios.min(), ratios.max()], [6, 46], within=0.5)
    with checking("With m = 100 the control gets longer too, and can then hurt"):
        assert costs[PUBLISHED, 100, most].max() > 0.2
    with checking("On the paper's two tasks about classes we cannot tell"):
        assert costs.query("task in @NOISED[1:]").max(axis=None) < 0.1
        lucky = noised["clean"].query("not above_chance")
        assert list(lucky["model"]) == [lead] * 2
    with checking("At the minutes of a time, noise does no harm, and can even help"):
        minutes = costs.query("task == 'recall_hour' and site == 'TE'")[SMDS, 2, most]
        assert minutes.max() < 0.01 and minutes.min() < -0.1
    with checking("A small lead is left in SmolLM3 and OLMo, and none in Granite"):
        extra = with_interval((equal[RANDOM] - equal[SMDS]).mean(axis=1), ["model"])
        assert list(extra["low"][trained] > 0) == [True, False, True]
    strongest = lost["mean"].xs(most, level="sigma").unstack("kind")
    with checking("random noise does most of the harm that SMDS noise does"):
        assert (strongest[RANDOM] > 0.75 * strongest[SMDS]).all()
    with checking("Noise in the shape's own plane costs far more, in every family"):
        overall_cost = lost["mean"].groupby(["model", "kind"]).mean().unstack("kind")
        assert (overall_cost[PLANE] > 1.4 * overall_cost[SMDS]).all()
    by_model = by_turn["the model"].unstack("turn")
    with checking("61% to 92% of the answers turn with it"):
        assert_near([by_model[6].min(), by_model[6].max()], [0.61, 0.92], within=0.005)
    with checking("the true ring does better than a shuffled calendar in every family"):
        assert (overall["the ring"] > overall["a shuffled calendar"]).all()
        assert set(tested["verdict"]) == {"used"}
    with checking("no model follows a turn of one month forward"):
        assert by_turn["the angle"].min() == 1 and by_model[1].max() == 0
    with checking("A model that only copies the month follows too"):
        assert overall.loc[0, "the ring"].min() > 0.15
    with checking("You should see the exchange stop working near the top"):
        clean = list(both.clean.answers["predicted"])
        assert answers[1] == clean[::-1] and answers[30] == clean
