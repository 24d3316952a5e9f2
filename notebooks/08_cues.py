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
# **We cannot tell. The paper's clusters do appear, but they are there with the question alone, with no
# dates at all.**
#
# The paper's second finding, F2, comes from giving a model the same three dates under different
# [cues](../book/glossary.md#cue). At [LP](../book/glossary.md#site), the last token, it sees a circle
# when the cue is about order, and clusters when it is about seasons. It concludes that the model reshapes
# its context to suit the question.
#
# You will reproduce that picture, and see a control explain it. The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
n = 60  # prompts in the live example

# %% [markdown]
# ## The study
#
# Three tasks share their statements and their answer, and differ only in the cue. If a shape comes from
# the dates, it should go when the dates do. So the study reads each prompt twice: whole, and with its
# three statements deleted.

# %% tags=["study"]
import pandas as pd

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.measures import accuracy, stack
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
def cues(model, task, n):
    prompts = sh.make_task(task, n, shared_context=True)
    shape = sh.shapes.Circular(365) if task == "date" else sh.shapes.Cluster()
    whole = model.record(prompts, sites=["LP"])
    alone = model.record(pd.DataFrame({"text": prompts["cue"]}))
    readings = {
        "whole prompt": shape_at_last_token(whole["LP"], prompts, shape),
        "cue alone": shape_at_last_token(alone["LP"], prompts, shape),
    }
    return stack(readings, "reading") | {"accuracy": accuracy(prompts, whole)}


# %%
seasons = sh.make_task("date_season", n, shared_context=True)
print(seasons["text"][0])
live = cues(SMALL, "date_season", n)["scores"].set_index("reading")
live[["score", "shuffled"]].round(1)

# %% [markdown]
# The cue alone scores no lower. It names a season, and the label *is* that season, so LP only has to
# remember the word before it.
#
# ## The paper's picture, and the cue alone
#
# The stored runs have 500 prompts under each of the paper's three cues.

# %% tags=["study"]
settings = get_profile(profile)
QUESTIONS = {
    "date": "who was first?",
    "date_season": "who in spring?",
    "date_temperature": "who in a warm month?",
}
cues.over(
    model=[*settings.models, settings.control], task=list(QUESTIONS), n=settings.n
)

# %%
tables = results("cues", profile)

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.verdicts import show_accuracy, show_claim
from shapehappens.plots.theme import cycle_colour

lead = settings.models[0].label


def under(task):
    rows = tables["points"].query("model == @lead and task == @task")[
        ["reading", "x", "y", "day"]
    ]
    draw = charts.strip if task == "date_temperature" else charts.scatter
    cloud = draw(rows, cycle_colour("day", 365, "day of year"), size=150)
    title = alt.Title(QUESTIONS[task], anchor="middle")
    return charts.panels(cloud, rows, "reading", columns=1).properties(title=title)


figure(
    alt.hconcat(*map(under, QUESTIONS)),
    f"Held-out prompts in {lead}, projected onto the shape that suits each question, as in the paper's Fig. 5. Warm and cold have one component, so the height of their points is random.",
    "A loose cloud, four clusters and two bands. With the cue alone, the clusters and bands remain.",
)
scores = tables["scores"].pivot_table("score", ["task", "model"], "reading", sort=False)
table(scores, "The score at LP of the shape that suits each question.", digits=1)
show_claim("clusters", profile)

# %% [markdown]
# The clusters reproduce, with a score as high as the published ones. But they are just as clean with no
# dates at all, and then even the untrained network has them. So this picture cannot show that the dates
# were reshaped.
#
# ## What this does not show
#
# Why is the answer "cannot tell", and not "no"? The control would have to be able to fail. Under the
# question about order, the cue names no date, so deleting the statements should harm the circle. In this
# model there is hardly any circle at LP to harm. It only guesses, and so may have nothing to reshape.

# %% tags=["hide-input"]
show_accuracy(tables)

# %% [markdown]
# A fair test needs a model that can answer, and questions that never name their answer.
#
# ## Take-aways
#
# - The paper's clusters need no context, because its cues name the class.
# - Delete the context before you credit it.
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
    with checking("they are just as clean with no dates at all"):
        assert scores.loc["date_season", "cue alone"].min() > 6
        assert scores.loc[("date_season", lead), "whole prompt"] > 6.9
    with checking("there is hardly any circle at LP to harm"):
        assert scores.loc["date", "whole prompt"].max() < 1.4
    with checking("It only guesses"):
        assert not tables["accuracy"]["above_chance"].any()
    with checking("You should see the cue win"):
        assert follows["the cue"] > follows["the statements"] + 0.5
