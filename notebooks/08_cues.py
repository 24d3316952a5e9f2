# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F2: does the question reshape it?
#
# **In part. A question about the weather bends the ring of months in all three families, and no question that we asked
# replaces it.** The paper's own clusters reproduce, but they are there with the question alone, with no dates at all.
#
# The paper's second finding, F2, is that a model reshapes what it has read to suit the question: a circle to put dates
# in order, and clusters to sort them into seasons.
#
# You will reproduce that picture, see a control explain it, and then test the idea with questions that give nothing away.
# The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
n = 60  # prompts in the live example

# %% [markdown]
# ## The paper's cues
#
# A prompt gives three people's dates, and ends in a question, its [cue](../book/glossary.md#cue). The paper
# reads the model at [LP](../book/glossary.md#site), the last token. It fits a circle when the cue asks who was
# first, and clusters when it asks about a season or the weather.
#
# If those shapes are made of the dates, they should go when the dates do. So the study reads each prompt
# twice: whole, and with its three statements deleted.

# %% tags=["study"]
import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import PCA

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.measures import accuracy, stack
from shapehappens.experiments.prompts import AuthorsPrompts, OurPrompts
from shapehappens.profiles import get_profile


def shape_at_last_token(states, prompts, shape):
    """Score a shape as the paper does, and place a fifth of the prompts at its best layer."""
    scores = sh.best_scores(states, prompts["label"], shape, alpha=0.1, first_layer=1)
    X, split = states[:, scores["layer"].item()], 4 * len(prompts) // 5
    fit = sh.SMDS(shape, 2).fit(X[:split], prompts["label"][:split])
    points = pd.DataFrame(fit.transform(X[split:]), columns=["x", "y"]).round(2)
    return {
        "scores": scores,
        "points": points.assign(day=prompts["day"].to_numpy()[split:]),
    }


@study
def cues(model, task, prompts, n):
    asked = prompts(task, n)
    shape = sh.shapes.Circular(365) if task == "date" else sh.shapes.Cluster()
    whole = model.record(asked)
    alone = model.record(pd.DataFrame({"text": asked["cue"]}))
    readings = {
        "whole prompt": shape_at_last_token(whole["LP"], asked, shape),
        "cue alone": shape_at_last_token(alone["LP"], asked, shape),
    }
    return stack(readings, "reading") | {"accuracy": accuracy(asked, whole)}


# %%
seasons = sh.make_task("date_season", n)
print(seasons["text"][0])
live = cues(SMALL, "date_season", OurPrompts(), n)["scores"].set_index("reading")
live[["score", "shuffled"]].round(1)

# %% [markdown]
# The cue alone scores no lower. It names a season, and the label *is* that season, so LP only has to remember the
# word before it. The stored runs have 500 of the authors' own prompts under each of their three cues.

# %% tags=["study"]
settings = get_profile(profile)
cues.over(
    model=[*settings.families, settings.control],
    task=["date", "date_season", "date_temperature"],
    prompts=AuthorsPrompts(settings.corpus("shape_happens/")),
    n=settings.n,
)

# %% tags=["hide-input"]
from shapehappens.data.tasks.dates import (
    SEASONS,
    TEMPERATURES,
    season_index,
    temperature_index,
)
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.portraits import across_a_line, portrait
from shapehappens.experiments.pages.verdicts import show_accuracy, show_claim
from shapehappens.experiments.rules import reshaping
from shapehappens.experiments.summaries import bends
from shapehappens.plots.theme import cycle_colour

CUES = {
    "date": "who was first?",
    "date_season": "who in spring?",
    "date_temperature": "who in a warm month?",
}
cued, lead = results("cues", profile), settings.families[0].label


points = cued["points"].query("model == @lead")
days = points["day"].astype(int)
names = {
    "date": pd.to_datetime(days.astype(str), format="%j").dt.strftime("%b"),
    "date_season": days.map(lambda day: SEASONS[season_index(day)]),
    "date_temperature": days.map(lambda day: TEMPERATURES[temperature_index(day)]),
}
is_line = points["task"] == "date_temperature"  # two classes have one component
points = points.assign(
    name=np.select([points["task"] == task for task in names], names.values(), ""),
    x=np.where(is_line, across_a_line(len(points)), points["x"]),
    y=points["x"].where(is_line, points["y"]),
    is_control=points["reading"] == "cue alone",
    panel=points["reading"] + ": " + points["task"].map(CUES),
).sort_values("is_control", kind="stable")[
    ["panel", "name", "x", "y", "day", "is_control"]
]
colour = cycle_colour("day", 365, "day of year")
figure(
    charts.panels(
        portrait(points, colour, "name", size=180, reach=1.2), points, "panel"
    ),
    f"Held-out prompts in {lead}, on axes that were fitted to the shape that suits each cue, as in the paper's Fig. 5. Four clusters need three dimensions, so two seasons overlap in this view. The lower row is the control.",
    "A ring, tight clusters and two groups. With the cue alone the ring goes, and the clusters and groups remain.",
    title="Delete the dates, and the ring goes, but the clusters stay",
)
scores = cued["scores"].pivot_table("score", ["task", "model"], "reading", sort=False)
table(scores, "The score at LP of the shape that suits each cue.", digits=1)
show_claim("clusters", profile)

# %% [markdown]
# The paper's pictures reproduce, with scores near the published ones. The control works: with the dates deleted, the
# circle goes. **But the clusters are just as clean with no dates at all,** and then even the untrained network has them. So
# they cannot show that the dates were reshaped.
#
# ## Questions that never name their answer
#
# A fair test keeps the question the same for every month, so that whatever differs between the months at LP
# has come from the context. We write one sentence about a month in twelve ways, and follow each with three
# questions. The same five solved examples come first, and name only holidays.

# %% tags=["study"]
MONTHS = "January February March April May June July August September October November December".split()
EXAMPLES = """Ann was born on Christmas Day. The time of year was winter.
Bo was born on Midsummer's Day. Outside it was warm.
Cy was born at Easter. The time of year was spring.
Di was born on New Year's Day. Outside it was cold.
Ed was born at Halloween. The time of year was autumn.
"""
WORDINGS = [  # model-written
    "Lena moved house in {month}.",
    "The shop opened in early {month}.",
    "We met on the 9th of {month}.",
    "Omar sold his car last {month}.",
    "The letter came on {month} 12.",
    "It was {month} when Tess left.",
    "In {month}, the bridge was finished.",
    "Ravi got married in mid {month}.",
    "The trial began on a Tuesday in {month}.",
    "Nora lost her key one {month} morning.",
    "The contract was signed on 6 {month}.",
    "By then it was already {month}.",
]
QUESTIONS = {
    "next month": "The month after that is",
    "season": "The time of year was",
    "weather": "Outside it was",
}
ANSWERS = {  # from January to December
    "next month": np.roll(MONTHS, -1),
    "season": np.roll(np.repeat(["winter", "spring", "summer", "autumn"], 3), -1),
    "weather": np.roll(np.repeat(["warm", "cold"], 6), 4),
}


def under_each_question(wordings):
    """Return a prompt for each question, wording and month, in that order."""
    tables = []
    for name, question in QUESTIONS.items():
        texts = [f"{EXAMPLES}{wording} {question}" for wording in wordings]
        rows = sh.from_templates(texts, month=MONTHS)
        rows["answer"] = np.tile(ANSWERS[name], len(wordings))
        rows["choices"] = [list(rows["answer"].unique())] * len(rows)
        tables.append(rows.assign(question=name))
    return pd.concat(tables, ignore_index=True)


# %% [markdown]
# For one wording and one question, we now have twelve states, one for each month. How much of their variance
# lies on a ring, and how much between the four seasons, or between the warm and the cold months?
#
# A plain ring already separates any arcs that we cut it into. So we compare the true seasons with false ones, whose
# borders are shifted by a month or two, and note how much more variance the true ones explain. We do that twice: under
# the question about the seasons, and under the neutral one about the next month. The difference is the **bend**. The
# weather is treated in the same way.
#
# All wordings share the months' word vectors, so a bend can repeat in every wording and still be luck. We therefore
# also measure it in 999 shuffled calendars, which gives a [p-value](../book/glossary.md#p-value).

# %% tags=["study"]
RING = sh.harmonics(2 * np.pi * np.arange(12) / 12, 1)


def onto(columns):
    return columns @ np.linalg.pinv(columns)


def share(states, projection):
    """The share of each wording's variance that a projection of the twelve months keeps."""
    return np.sum(projection * (states @ states.swapaxes(1, 2)), axis=(1, 2))


def members_of(classes):
    return pd.get_dummies(ANSWERS[classes]).to_numpy(dtype=float)


def bend_of(before, after, classes):
    """`before` and `after` are [wording, month, d], centred and with a variance of 1."""
    members, rng = members_of(classes), np.random.default_rng(0)
    shifts = range(1, 12 // members.shape[1])
    shifted = np.mean([onto(np.roll(members, by, axis=0)) for by in shifts], axis=0)
    change = after @ after.swapaxes(1, 2) - before @ before.swapaxes(1, 2)
    orders = [np.arange(12), *(rng.permutation(12) for _ in range(999))]
    beyond = np.array([(onto(members) - shifted)[np.ix_(o, o)] for o in orders])
    bends = np.einsum("oij,wij->ow", beyond, change)  # [order, wording]
    measures = {
        "bend": bends[0],
        "p": np.mean(bends.mean(axis=1) >= bends[0].mean() - 1e-6),
        "in_classes": share(after, onto(members)),
        "ring_before": share(before, onto(RING)),
        "ring_after": share(after, onto(RING)),
    }
    return pd.DataFrame(measures).round(3).reset_index(names="wording")


# %% [markdown]
# The test has two negative controls: the untrained network, and the month's own token, which is read before the
# question. For a [positive control](../book/glossary.md#positive-control), we plant clusters in the states, which
# hold a known share of the variance. We read every model at seven eighths of its depth.


# %% tags=["study"]
def standardised(states):
    centred = states - states.mean(axis=-2, keepdims=True)
    return centred / np.linalg.norm(centred, axis=(-2, -1), keepdims=True)


def with_clusters(states, classes, strength):
    members, rng = members_of(classes), np.random.default_rng(0)
    clusters = members @ rng.normal(size=(members.shape[1], states.shape[-1]))
    added = np.sqrt(strength) * standardised(clusters)
    return standardised(np.sqrt(1 - strength) * states + added)


def picture(by_wording):
    """Place the months along their two principal components, and only then turn the page."""
    plane = PCA(2, svd_solver="full").fit(by_wording.mean(axis=0))
    points = by_wording @ plane.components_.T
    points = points @ orthogonal_procrustes(points.mean(axis=0), RING)[0]
    rows = pd.DataFrame(points.reshape(-1, 2), columns=["x", "y"]).round(3)
    return rows.assign(month=rows.index % 12, wording=rows.index // 12)


@study
def questions(model, wordings):
    prompts = under_each_question(WORDINGS[:wordings])
    recording = model.record(prompts, sites=["month", "LP"])

    def late(site):
        states = np.asarray(recording[site][:, 7 * recording.layers[-1] // 8], float)
        by_question = standardised(states.reshape(len(QUESTIONS), wordings, 12, -1))
        return dict(zip(QUESTIONS, by_question, strict=True))

    at_end, at_month, bends = late("LP"), late("month"), []
    for classes in ("season", "weather"):
        readings = {
            "LP": (at_end["next month"], at_end[classes]),
            "the month's token": (at_month["next month"], at_month[classes]),
        }
        for strength in (0.1, 0.5, 0.9):
            planted = with_clusters(at_end[classes], classes, strength)
            readings[f"{strength:.0%} planted"] = (at_end["next month"], planted)
        for reading, (before, after) in readings.items():
            rows = bend_of(before, after, classes)
            bends.append(rows.assign(question=classes, reading=reading))
    by_question = {}
    for name, states in at_end.items():
        rows = prompts["question"] == name
        answered = accuracy(prompts[rows], sh.Recording({}, recording.answers[rows]))
        by_question[name] = {"points": picture(states), "accuracy": answered}
    return {"bends": pd.concat(bends)} | stack(by_question, "question")


untrained = [settings.control.twin(seed) for seed in range(settings.samples)]
questions.over(model=[*settings.families, *untrained], wordings=settings.wordings)

# %%
asked = results("questions", profile)

# %% [markdown]
# ## Does the question bend the ring?

# %% tags=["hide-input"]
trained = [model.label for model in settings.families]
shown = [*trained, settings.control.label]
months = asked["points"].groupby(["model", "question", "month"], sort=False)
months = months[["x", "y"]].mean().round(2).loc[shown].reset_index()
months["name"] = [MONTHS[month][:3] for month in months["month"]]
months["is_control"] = months["model"] == settings.control.label
months["panel"] = months.pop("model") + ": " + months.pop("question")
rings = portrait(
    months,
    cycle_colour("month", 12, "month"),
    "name",
    size=180,
    joined="month",
    reach=1.1 * months[["x", "y"]].abs().max(axis=None),
)
figure(
    charts.panels(rings, months, "panel"),
    "The twelve months at LP under each question, averaged over the wordings. The axes are the two directions in which the months differ most, and were fitted to no shape. The line runs from January to December.",
    "In each trained model the months go round in order under all three questions. In the untrained network they are a tangle.",
    title="One ring under three questions: it bends, and never breaks",
)

# %% [markdown]
# In the trained models the ring reaches the last token under every question. It never falls apart into four seasons, or into
# two kinds of weather. But asked about the weather, it grows longer from
# winter to summer.
#
# The table puts a number on that. A question **bends** the ring if the bend is clearly above 0,
# with p at most 0.01, and **replaces** it if its classes also hold 90% of the variance. It **leaves** the ring
# **alone** if there is no bend, and the test does find faint clusters that we plant. Otherwise we cannot tell.

# %% tags=["hide-input"]
show_accuracy(asked, trained, by="question")
measured = bends(asked).assign(verdict=reshaping(asked))
at_lp = measured.xs("LP", level="reading").swaplevel().loc[["season", "weather"]]
report = pd.DataFrame(
    {
        "bend": at_lp["mean"],
        "from": at_lp["low"],
        "to": at_lp["high"],
        "p": at_lp["p"].map("{:.3f}".format),
        "in the classes": at_lp["in_classes"],
        "on the ring": at_lp["ring_after"],
        "verdict": at_lp["verdict"],
    }
)
table(
    report,
    "Shares of the variance among the twelve months, at LP. The bend has its 95% interval over the wordings.",
)
controls = measured["verdict"].unstack("reading", sort=False).drop(columns="LP")
table(
    controls.loc[trained],
    "The same verdict on the month's own token, and on states in which we planted clusters.",
)
show_claim("questions", profile)

# %% [markdown]
# All three models answer all three questions well. **Asked about the weather, each bends its ring:** the difference between warm
# and cold months gains 10% to 14% of the variance. That is far from two clusters. Most of the variance stays on the ring.
#
# **For the seasons we cannot tell.** SmolLM3 and Granite lean towards them, with p-values that just miss our level of 1%. So
# does one untrained network, by luck. OLMo does not lean at all, but there the test also misses the faintest planted clusters.
# The last table, which is this claim's row of [the scoreboard](15_scoreboard.ipynb), asks for both questions together.
# So it stays undecided.
#
# ## What this does not show
#
# We read one layer, and prompts of one statement. The paper's prompts are harder, and might call for more reshaping. Nor does a
# bend show that the answer depends on it: for that, see [the next chapter](09_interventions.ipynb).
#
# ## Take-aways
#
# - The paper's clusters need no context, because its cues name the class. Delete the context before you credit it.
# - A question that names no class can still bend the ring towards its answer.
#
# ## Exercises
#
# **Set the cue against the context.** (Medium, 15 minutes.) Join each live prompt's statements to another
# prompt's cue. Which prompt's season does LP follow? *Hint:* pass a table of the new texts to
# `SMALL.record`, and score `cluster` under both sets of labels. You should see the cue win.

# %% tags=["hide-cell", "solution"]
# Solution
moved = pd.concat([seasons[1:], seasons[:1]], ignore_index=True)
statements = [row.text.removesuffix(row.cue) for row in seasons.itertuples()]
crossed = SMALL.record(pd.DataFrame({"text": statements + moved["cue"]}), layers=[15])[
    "LP"
]
follows = {}
for name, rows in {"the cue": moved, "the statements": seasons}.items():
    follows[name] = sh.sweep(crossed, rows["label"], "cluster")["score"].item()
    print(f"The season of {name} scores {follows[name]:.1f}.")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (profile, n) == ("book", 60):
    with checking("The cue alone scores no lower"):
        assert live["score"]["cue alone"] >= live["score"]["whole prompt"] > 2
    with checking("with the dates deleted, the circle goes"):
        circle = scores.loc["date"].loc[trained]
        assert circle["whole prompt"].min() > 1.6 > 1 > circle["cue alone"].max()
    with checking("the clusters are just as clean with no dates at all"):
        clusters = scores.loc["date_season"]
        assert (clusters["cue alone"] >= clusters["whole prompt"]).all()
        assert clusters["cue alone"].min() > 4
    with checking("the ring reaches the last token under every question"):
        rings = at_lp[["ring_before", "ring_after"]].query("model in @trained")
        assert rings.min(axis=None) > 0.4
    verdicts = at_lp["verdict"].unstack("question")
    with checking("bends the ring of months in all three families"):
        assert set(verdicts["weather"][trained]) == {"bends"}
        assert "replaces" not in set(at_lp["verdict"])
    with checking("All three models answer all three questions well"):
        assert asked["accuracy"].query("model in @trained")["share"].min() > 0.8
    with checking("gains 10% to 14% of the variance"):
        weather = at_lp.loc["weather"].loc[trained]
        assert weather["mean"].between(0.095, 0.145).all()
        assert weather["ring_after"].min() > 0.6
    with checking("For the seasons we cannot tell"):
        assert set(verdicts["season"][trained]) == {"cannot tell"}
        assert at_lp.loc["season", "p"].between(0.01, 0.05).sum() == 3
    with checking("You should see the cue win"):
        assert follows["the cue"] > follows["the statements"] + 0.5
