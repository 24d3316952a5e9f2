# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the paper says
#
# **A language model lays out what it knows in shapes that suit the subject: dates on a circle, lengths of time on a
# logarithmic line, cities on a globe. It reshapes them to suit the question, and it reasons with them.** That is the thesis of
# *Shape Happens* (Tiblias et al., 2025).
#
# You will meet the idea, the method and the three findings as the authors present them. The pictures are from our own
# runs. We raise no doubt in this chapter, and show no control: the rest of the book does that.

# %% tags=["parameters"]
profile = "book"
n = 100  # prompts in the live example

# %% [markdown]
# ## From directions to shapes
#
# A language model cuts its text into **tokens**, which are words or pieces of words. It turns each token into a vector of a
# few thousand numbers, and refines that vector in a stack of **layers**. The vector for one token at one layer is called an
# **activation**, or a **state**. Whatever the model knows about that token has to be somewhere in those numbers.
#
# Where? The **linear representation hypothesis** (Park et al., 2024) says that a concept is a direction. The further a state lies
# along the direction for "plural", say, the more plural the word. A linear map is then enough to read the concept out.
#
# But one direction cannot hold a cycle: December must lie next to January, and also eleven steps after it. Engels et al.
# (2025) found that models use two directions for the months, and place them round a circle. A curve or a surface along
# which a model lays out the values of one feature is called a **feature manifold**. This book mostly says **shape**.
#
# Other shapes were known too. Numbers lie on a line that crowds the large ones together (AlquBoj et al., 2025), categories form
# separate clusters (Park et al., 2024), and places lie on a map (Gurnee and Tegmark, 2023). But each of these was found with a tool of
# its own, so nobody could ask which of several shapes fits best. Nor was it clear whether a model uses them.
#
# ## The method: guess a shape, and score it
#
# The paper has a model read many prompts like this one. Each hides one quantity, its **label**. Here that is the season
# that the question asks about.

# %%
import numpy as np

import shapehappens as sh

prompts = sh.make_task("date_season", n=n, seed=0)
print(prompts["text"][0], "…", prompts["answer"][0])

# %% [markdown]
# We keep one state from each prompt, here at its last token. Then we guess a shape. A guess is just a rule for how far apart two
# labels should lie: round a circle, along a line, or all equally far apart, as clusters are.
#
# The paper's method, **Supervised Multi-Dimensional Scaling** or SMDS, finds the linear view of the states that comes closest to those
# distances. Its **score** says how well that view works on prompts that it has not seen, and higher is better. Since any shape
# gets a score, finding a manifold becomes a contest between guesses.

# %%
texts, seasons = prompts[["text"]], prompts["label"].to_numpy()
recording = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", texts, layers=[15])
states = recording["LP"][:, 0]  # the last token, in the middle layer
contest = sh.sweep(states, seasons + 1, ["linear", "circular", "cluster"])
contest[["shape", "score"]].round(1)

# %% [markdown]
# Labels that mean nothing would score 1 or less, so all three guesses do well, and clusters lead by a little. The paper
# runs this contest at every layer, for seven shapes and eight tasks about time. Its main models are three
# chat models, from different makers, of 2 to 3 billion parameters.
#
# ## Finding 1: each kind of time has its own shape
#
# The winning shapes are the ones that a person would draw. Dates wrap round a circle, because the year does. The years of history do not
# wrap round, and lie on an open arc. Lengths of time, such as the wait between two repeats of a habit, lie on a
# logarithmic line. There the step from a day to a week is about as
# long as that from a week to a month. Seasons, which are categories, form clusters.

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.data.tasks.dates import SEASONS
from shapehappens.experiments import results
from shapehappens.experiments.pages.globes import as_placed, globes
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.pages.tasks import projection, side_by_side
from shapehappens.plots.theme import CATEGORICAL
from shapehappens.profiles import get_profile

settings = get_profile(profile)
lead = settings.families[0].label
tables = results("temporal", profile, where={"model": lead, "prompts": "authors"})
KINDS = {
    "date": "dates: a circle",
    "periodic": "lengths of time: a logarithmic line",
    "notable": "years: a half circle",
}
pictures = [
    projection(tables, lead, task, "TE").assign(kind=kind)
    for task, kind in KINDS.items()
    if task in settings.tasks
]

# Four clusters need three dimensions. From one side, they lie at the corners of a square.
fitted, unseen = np.split(np.arange(n), [3 * n // 5])
clusters = sh.SMDS("cluster", 3).fit(states[fitted], seasons[fitted])
corners = 0.8 * np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])
side = np.linalg.lstsq(clusters.embedding_, corners[seasons[fitted]])[0]
view = pd.DataFrame(clusters.transform(states[unseen]) @ side, columns=["x", "y"])
view["name"] = view["landmark"] = np.array(SEASONS)[seasons[unseen]]
view["colour"] = np.array(CATEGORICAL)[seasons[unseen]]
pictures.append(view.round(2).assign(kind="seasons: clusters", model="", layer=15))
figure(
    side_by_side(pictures, by="kind"),
    f"The axes are the view that SMDS fitted to each shape, and each point is a prompt that it never saw. The first three show one of our models, {lead}, at the token where it reads the value, in the layer that scores best. The seasons are the states of the small model above.",
    "Four panels: a ring of months, an upright line from a day to four years, an arc from 1900 to 2000, and four clusters.",
    title="Four kinds of time, and four shapes",
)

# %% [markdown]
# The same shapes win in all three of the paper's models, in larger ones of up to 70 billion parameters, and mostly also in models
# that were never tuned for chat. So the authors suggest that there is a preferred way to hold each kind of knowledge, on which
# models converge. The paper calls this finding **F1**.
#
# The method is not tied to time. Label each city by its latitude and longitude, and in the paper's contest a sphere
# beats a flat map. Our model's globe is rough, but its continents can be seen.

# %% tags=["hide-input"]
cities = results("cities", profile, where={"model": lead})["map"].query("site == 'CC'")
figure(
    globes(
        {"where the cities are": cities, f"where {lead} puts them": as_placed(cities)}
    ),
    "Each city is placed by a fit that never saw it, on axes that were fitted to a sphere. Move the slider to turn the globes.",
    "Two globes. In the model's, the cities of each continent gather roughly where that continent lies.",
    title="Cities lie on a globe",
)

# %% [markdown]
# ## Finding 2: the question reshapes it
#
# The same three birthdays can be followed by different questions. Ask who was born first, and over many prompts the
# states at the last token form a circle of the answers' dates.
# Ask who was born in spring, and they form four clusters. Ask who was born in a warm month, and they form two.
#
# The authors read this as the model turning what it has stored into the form that the question needs. They also follow the shape through
# the prompt. It appears first at the date itself. In deeper layers it is copied to the last token, and to the name that
# the model then writes. To tie a date to the right person in this way is called **binding** (Feng and Steinhardt,
# 2023). This is **F2**.
#
# ## Finding 3: the model reasons with it
#
# A shape could be a mere by-product, which the model never consults. So the authors add noise to the states, but only within the two
# dimensions in which the circle lies. The model's answers get worse. Noise in two random dimensions does nothing. They also find that where
# a shape scores higher, the answers are more often right. This is **F3**.
#
# Together the findings suggest how a model reasons. It places each person's date on a shape, transforms that shape as the question
# demands, and reads its answer from the result.
#
# ## What comes next
#
# The next four chapters build the method, and show how a fitted picture can mislead. Then we test [F1](06_shapes.ipynb),
# [F2](08_cues.ipynb) and [F3](09_interventions.ipynb) in turn, on three other models of about the paper's size.
# The [bibliography](../book/sources.md) has the works that are cited here.
#
# ## Take-aways
#
# - A feature manifold is the shape along which a model lays out the values of one feature.
# - SMDS gives any guessed shape a score, so that shapes can be compared.
# - The paper finds that the shapes suit their subject (F1), change with the question (F2), and are used (F3).
#
# ## Exercises
#
# **What would change your mind?** (Easy, 5 minutes.) If the clusters are really about seasons, they should go when the labels are
# dealt to the prompts at random. Run the contest on such labels. *Hint:* `np.random.default_rng(0).permutation(seasons)`. You should see
# every score fall, but not to zero. You have just run your first control.

# %% tags=["hide-cell", "solution"]
# Solution
dealt = np.random.default_rng(0).permutation(seasons)
by_chance = sh.sweep(states, dealt + 1, ["linear", "circular", "cluster"])
by_chance[["shape", "score"]].round(1)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (profile, n) == ("book", 100):
    with checking("clusters lead by a little"):
        assert contest.set_index("shape")["score"].idxmax() == "cluster"
    with checking("You should see every score fall, but not to zero"):
        assert by_chance["score"].between(0.05, 1).all() and contest["score"].min() > 2
