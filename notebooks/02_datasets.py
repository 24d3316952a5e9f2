# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What does the model read?
#
# **The way in which prompts are written can fake a shape.** The paper's prompts give three people's dates. If those lie
# close together, any one of them gives the answer's date away, and no learning is needed to find it.
#
# You will see the prompts behind every result in the book, the places in them where we read the model,
# and two traps in their design. The chapter runs in about 20 seconds.

# %% tags=["parameters"]
profile = "book"
n = 500  # prompts per task

# %% [markdown]
# ## Each prompt has one quantity behind it
#
# The paper writes prompts about times that point at an exact quantity. That quantity is the **label**. A
# prompt makes three statements, and ends on a [**cue**](../book/glossary.md#cue): an unfinished sentence
# that one of the names completes.

# %%
import re

import numpy as np
import pandas as pd

import shapehappens as sh

prompts = sh.make_task("date", n=n, seed=0)
first = prompts.iloc[0]
print(first["text"])
print(f"Answer: {first['answer']}. Label: day {first['label']} of the year.")

# %% [markdown]
# The label is the date of whoever is the answer. The paper has eight such tasks about time, and a ninth,
# `cities`, about space.
#
# | Kind | Label | Tasks | Shape that the paper reports |
# | --- | --- | --- | --- |
# | A date: the 9th of May | day of the year | `date` | circle |
# | A date | season; warm or cold | `date_season`, `date_temperature` | clusters |
# | A time: 16:15 | hour | `time_of_day` | circle |
# | A time | night, morning, afternoon or evening | `time_of_day_phase` | clusters |
# | A duration: 3 weeks | days | `duration` | logarithmic line |
# | A frequency: every 2 years | days between | `periodic` | logarithmic line |
# | An event: the day the Titanic sank | year | `notable` | half circle |
#
# Most models of the paper's size do no better than chance on these, though the shapes are there all the same. To test
# whether a shape is used we need right answers, so we add three easier tasks, of one statement: `next_month`,
# `season_of` and
# `recall_hour`. One more, `date_next`, asks a question that goes round the end of the year.

# %% tags=["hide-input"]
import altair as alt
from IPython.display import HTML
from transformers import AutoTokenizer

from shapehappens.data.tasks import TASKS
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, say
from shapehappens.models.tokens import encode

tasks = {name: sh.make_task(name, n=n, seed=0) for name in TASKS}
# A task's answers take turns among the three places, so take another row from each.
examples = {name: each.iloc[at] for at, (name, each) in enumerate(tasks.items())}
rows = (f"| `{name}` | {row.text} | {row.answer} |" for name, row in examples.items())
say("\n".join(["| Task | A prompt | Its answer |", "| --- | --- | --- |", *rows]))

# %% [markdown]
# These prompts are ours. Their names, actions and events are model-written, and the cities come from
# GeoNames. Where we test the paper's findings, we use the authors' own files.
#
# ## We read the model at three sites
#
# A model cuts its text into [**tokens**](../book/glossary.md#token), which are words or pieces of words.
# It turns each token into one vector per [layer](../book/glossary.md#layer). That vector is called a
# **state**, or an activation. We keep those of three tokens, our [**sites**](../book/glossary.md#site):
#
# - **TE**, the last token of the answer's temporal expression. The model has just read the date.
# - **LP**, the last token of the prompt. The model is about to answer. The paper reports its shapes here.
# - **A**, the answer itself, appended to the prompt.
#
# Times add **HR**, the hour, because their last token holds only the minutes. Cities have **CC** and
# **RC**, the correct person's city and the reference city.

# %% tags=["hide-input"]
from html import escape

SITE_COLOURS = {
    "TE": "#f5c869",
    "HR": "#e9b8d4",
    "LP": "#9fd4f3",
    "A": "#8fd3bf",
    "CC": "#f5c869",
    "RC": "#e9b8d4",
}
BOX = "display:inline-block;margin:1px;padding:0 3px;border-radius:3px;color:black;white-space:pre"


def tokens_html(title, tokens, positions):
    """Return a line of boxes, one per token. A site's token is coloured and carries its name."""
    sites = {position: site for site, position in positions.items()}
    boxes = []
    for position, token in enumerate(tokens):
        site = sites.get(position, "")
        tag = f"<sup><b> {escape(site)}</b></sup>" if site else ""
        colour = SITE_COLOURS.get(site, "#eeeeee")
        boxes.append(
            f'<span style="{BOX};background:{colour}">{escape(token.strip() or "␣")}{tag}</span>'
        )
    return f"<p><code>{escape(title)}</code><br>{''.join(boxes)}</p>"


tokenizer = AutoTokenizer.from_pretrained(SMALL.name, revision=SMALL.revision)
lines = []
for name in ("date", "time_of_day", "duration", "cities"):
    (prompt,) = encode(tokenizer, tasks[name].tail(1))
    tokens = [tokenizer.decode(token) for token in prompt.ids + prompt.answer]
    lines.append(tokens_html(name, tokens, prompt.positions))
HTML("".join(lines))

# %% [markdown]
# These are the tokens of SmolLM2, the small model that we use most. Look at what TE is: a month for
# `date`, but a lone 0 or 5 for `time_of_day`, and a unit for `duration`.
#
# Prompts that share that word have similar states in *any* network, trained or not. So each prompt notes its
# [**group**](../book/glossary.md#group): the word that carries its label, such as "May". Later tests allow for it.
#
# ## The other statements can leak the label
#
# In the authors' prompts the three dates lie within two months of each other. `make_task` copies that if
# you ask for `windowed=True`, and otherwise draws them independently. How much does another date say
# about the answer's?


# %%
def days_in(text):
    found = re.findall(r"(\d+)\w\w of (\w+)", text)
    return [pd.Timestamp(f"{day} {month} 2023").day_of_year for day, month in found]


samplings = {"independent": prompts, "windowed": sh.make_task("date", n, windowed=True)}
pairs = pd.DataFrame(
    {"dates": name, "answer": row.label, "other": day, "cue": row.cue.split()[1]}
    for name, rows in samplings.items()
    for row in rows.itertuples()
    for day in days_in(row.text)
    if day != row.label
)
for name, rows in pairs.groupby("dates"):
    print(f"{name}: the correlation is {rows['answer'].corr(rows['other']):.2f}")

# %% tags=["hide-input"]
points = pairs.rename(columns={"answer": "x", "other": "y"})
titles = ("the answer's day of the year", "another day in the prompt")
colour = alt.Color("cue:N", title="cue asks for the")
figure(
    charts.panels(
        charts.scatter(points, colour, size=240, titles=titles, square=False),
        points,
        "dates",
    ),
    "Each point pairs the answer's date with one of the two others in its prompt.",
    "With independent dates the points fill the square. With windowed ones they hug the diagonal.",
    title="In a windowed prompt, the other dates give the answer's date away",
)

# %% [markdown]
# With windowed dates, March is usually read beside February and April. Any network that mixes its context
# will then place neighbouring months near each other, with no knowledge of the calendar. [A later
# chapter](07_table_four.ipynb) shows that this is enough to reach the paper's scores.
#
# ## So can the cue
#
# Independent dates have a price. If the cue always asked who was *first*, the answer
# would always be the earliest of three. So our cue asks for the first person in some prompts and for the last in
# others, as the colours above show.
#
# The word "first" then hints at an early date. This cannot touch TE, since a model reads from left to
# right and TE comes before the cue. It does reach LP.
#
# The other tasks keep the paper's single cue. In `notable` and `periodic` the answer is the least of three values, so
# two small ones beside it mean that it is small too. And in the tasks about classes, the cue names the
# class, as in "in spring". That will matter for [the paper's second finding](08_cues.ipynb).
#
# ## Take-aways
#
# - TE shows how an expression is stored, and LP what has been gathered for the answer.
# - Shared words, close dates and the cue can each order the states of a network that knows nothing.
#
# ## Exercises
#
# **How much does the word "first" give away?** (Medium, 10 minutes.) With no model, predict each `date`
# label from whether its cue says "first" or "last", and find the share of variance explained. *Hint:* the
# best prediction is each group's mean. You should get a third or more.

# %% tags=["hide-cell", "solution"]
# Solution
word = prompts["cue"].str.split().str[1]
explained = (
    prompts["label"].groupby(word).transform("mean").var() / prompts["label"].var()
)
print(f"One word explains {explained:.0%} of the variance.")

# %% [markdown]
# **Is there a shortcut through `duration`?** (Medium, 15 minutes.) Each person starts something on a
# date, and the cue asks whose ends first. If "whoever started first" were usually right, a model could
# pass without adding anything up. Score that rule. *Hint:* use `days_in`. The column `choices` has the
# names in the order of the text. You should get under a half.

# %% tags=["hide-cell", "solution"]
# Solution
durations = sh.make_task("duration", n)
shortcut = np.mean(
    [
        row.choices[np.argmin(days_in(row.text))] == row.answer
        for row in durations.itertuples()
    ]
)
print(f"The rule is right in {shortcut:.0%} of the prompts. Chance is 33%.")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if n == 500:
    with checking("A task's answers take turns among the three places"):
        places = [row.choices.index(row.answer) for row in list(examples.values())[:9]]
        assert set(places) == {0, 1, 2}
    with checking(
        "With independent dates the points fill the square. With windowed ones they hug the diagonal"
    ):
        related = pairs.groupby("dates")["answer"].corr(pairs["other"])
        assert abs(related["independent"]) < 0.1 and related["windowed"] > 0.9
    with checking("You should get a third or more"):
        assert explained > 1 / 3
    with checking("You should get under a half"):
        assert shortcut < 0.5
