# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own manifold: does the alphabet have a shape?
#
# **Yes, faintly: letters that are close in the alphabet are close in the model.** An untrained
# network and a made-up alphabet show no such order.
#
# The paper studies time and place. The same tools work on any feature that you can put in a prompt
# and give a [label](../book/glossary.md#label), such as a letter's position in the alphabet.
#
# You will make a table, get a verdict from one command, and run the controls that any such finding
# needs. It takes about a minute.

# %% tags=["parameters"]
profile = "book"
model = "HuggingFaceTB/SmolLM2-135M-Instruct"

# %% [markdown]
# ## 1. Write a table
#
# It needs a column of prompts and a column of labels. A third column names the word to read;
# without it, the last token is read. Use several sentences for each value, so that the result is
# not about one phrasing, and use the same sentences for all values, so that they give nothing away.

# %%
from string import ascii_uppercase

import numpy as np
import pandas as pd

import shapehappens as sh

sentences = [
    "Her name begins with the letter {}.",
    "We were seated in row {} of the theatre.",
    "Look it up under {} in the index.",
    "The child learned to write the letter {} today.",
    "The files are kept in drawer {}.",
    "Please turn to appendix {} now.",
]
letters = pd.DataFrame(
    {"prompt": sentence.format(letter), "letter": letter, "position": position}
    for position, letter in enumerate(ascii_uppercase, start=1)
    for sentence in sentences
)
letters.iloc[[0, 7, 155]]

# %% [markdown]
# ## 2. Ask for a verdict
#
# In a terminal, this is `shapehappens discover letters.csv` followed by the options below.

# %%
import subprocess
import sys
import tempfile

options = f"--model {model} --text prompt --label position --site letter --out letters"
command = [
    sys.executable,
    "-m",
    "shapehappens",
    "discover",
    "letters.csv",
    *options.split(),
]
with tempfile.TemporaryDirectory() as folder:
    letters.to_csv(f"{folder}/letters.csv", index=False)
    print(subprocess.check_output(command, cwd=folder, text=True))

# %% [markdown]
# The last line is the verdict. It names the shape that fits best, here a half circle on a logarithmic scale, and then
# the rivals that fit about as well. The figure in brackets is the lower end of a 95% interval, and the six "frames" are
# our six sentences. `report.html` is a page that you can send to someone, and
# `scores.csv` holds every layer and shape. [The manual](../book/your_data.md) lists the kinds of
# file and label that the command reads.
#
# ## 3. Look at the evidence
#
# The same analysis from Python is two calls. `locate` finds each letter in its prompt, and makes that a site.
# The recording knows which rows share a letter or a sentence, and `discover` allows for both.

# %%
spans = sh.locate(letters["prompt"], letters["letter"]).add_prefix("letter_")
prompts = spans.assign(text=letters["prompt"])
states = sh.record(model, prompts)["letter"]  # [prompts, layers + 1, dimensions]
found = sh.discover(states, letters["position"])
print(found.verdict)

# %% tags=["hide-input"]
from shapehappens.experiments.pages.notebook import figure

figure(
    found.plot(),
    "The prompts along their principal components, and placed by a fit to the best shape. The curves give each shape's alignment between letters, and the paper's score.",
    "Two views of the letters, of which the fitted one is an arc, and curves over layers for six shapes.",
    title="A fit shows a tidy arc, of which little can be seen without it",
)

# %% [markdown]
# The alphabet is ordered: letters that are close in it are close in the model, but with 26 values the
# data cannot say along which curve. An arc that gives the first letters more room leads, and other
# shapes tie with it. The left curves give each shape's [alignment](../book/glossary.md#alignment), on which the verdict
# rests. The paper's score hardly tells the ordered shapes apart.
#
# The order is also faint. It explains about 6% of the variance between letters, and the rest is each
# letter's own. A fit magnifies that small part into a tidy arc. The first view uses no label, and shows how faint it
# really is.
#
# ## 4. Try to make it go away
#
# Each letter is its own token, so any network can tell the 26 apart. Two controls should therefore
# keep the structure and lose the order: an untrained network, and the alphabet in a made-up order.

# %%
network, tokenizer = sh.load_model(model, untrained=True)
untrained = sh.record(network, prompts, tokenizer=tokenizer)["letter"]
made_up = np.random.default_rng(0).permutation(26)[letters["position"] - 1] + 1
controls = {
    "untrained network": sh.discover(untrained, letters["position"]),
    "made-up order": sh.discover(states, made_up),
}
for name, control in controls.items():
    print(f"{name}: {control.verdict}")

# %% tags=["hide-input"]
from sklearn.decomposition import PCA

from shapehappens.experiments.pages.charts import panels
from shapehappens.experiments.pages.portraits import portrait
from shapehappens.plots.theme import amount_colour

views = []
for title, each in {"trained": states, "untrained": untrained}.items():
    X = pd.DataFrame(np.asarray(each)[:, found.layer], dtype=float)
    means = X.groupby(letters["letter"]).mean()
    placed = PCA(2, svd_solver="full").fit_transform(means)
    x, y = placed.T / np.abs(placed).max()
    named = {"letter": means.index, "position": range(1, 27), "title": title}
    views.append(pd.DataFrame(named).assign(x=x, y=y, is_control=each is untrained))
points = pd.concat(views)
colour = amount_colour("position", "position")
figure(
    panels(portrait(points, colour, "letter", size=300, reach=1.1), points, "title"),
    f"Each letter's mean state at layer {found.layer}, along the two principal components. The axes were fitted to no shape.",
    "In the trained model the letters run roughly from early to late, with the vowels and Q, X, Y and Z off to the sides. In the untrained network they are mixed.",
    title="With no fit, the trained model's letters are only roughly in order",
)

# %% [markdown]
# The picture also shows what competes with the order: the vowels keep together, and so do the rare Q, X, Y and Z.
#
# Both controls come out as clusters, which means that the letters can be told apart and have no order. So the order that we
# found was learned, and is the alphabet's.
#
# One call can make the first comparison for you. `baseline` takes the untrained network's activations.

# %%
careful = sh.discover(states, letters["position"], baseline=untrained)
print(careful.verdict)

# %% [markdown]
# It does not follow that position is the *cause*. Early letters name rows and appendices far more
# often than late ones, and frequency alone could order them. A verdict tells you that the geometry
# follows your label; ruling out the labels that travel with it is your part. If you can measure one,
# pass it as `covariates`, as [an appendix](22_error_rates.ipynb#does-it-see-through-a-confound) does.
#
# ## 5. Does the model use it?
#
# A shape that can be read may still go unused. [`causal_test`](../book/causal.md) edits the shape and
# watches the answer, so it needs a question whose answer depends on the letter. It first checks that
# the model can answer it.

# %%
asked = sh.from_templates(
    [
        "In the alphabet, the letter after {letter} is",
        "The letter that follows {letter} is",
    ],
    letter=list(ascii_uppercase[:-1]),
)
place = asked["letter"].map(ascii_uppercase.index)
asked = asked.assign(label=place, answer=[ascii_uppercase[at + 1] for at in place])
used = sh.causal_test(model, asked, "semicircular", site="letter", layers=[0])
print(used)

# %% [markdown]
# This model cannot name the next letter, so no edit could tell us anything, and the test says so.
# "Not tested" is not "not used". We tried only these two wordings.
#
# [F3](09_interventions.ipynb#turn-the-ring-does-the-answer-follow) makes edits of this kind on a task that the
# model can do.
#
# ## Take-aways
#
# - A table of prompts and labels is all that `shapehappens discover` needs.
# - Have at least seven distinct values, and put each in the same few sentences.
# - Run an untrained network and a made-up order before you believe a shape.
#
# ## Exercises
#
# **Do the days of the week close into a ring?** (Medium, 10 minutes.) Write a few sentences for
# each weekday and run `sh.discover`. *Hint:* the names themselves work as labels, and a list of
# strings is read at its last token.

# %% tags=["hide-cell", "solution"]
# Solution
week = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
openings = [
    "The meeting is on",
    "She left last",
    "It rained on",
    "See you next",
    "Today is",
]
days = [day for day in week for _ in openings]
texts = [f"{opening} {day}" for day in week for opening in openings]
print(sh.discover(sh.record(model, texts)["LP"], days).verdict)

# %% [markdown]
# **Test a rival label.** (Medium, 10 minutes.) Perhaps the model lays letters out as a keyboard does.
# Label each by its place in `QWERTYUIOPASDFGHJKLZXCVBNM`. *Hint:* the activations stay as they are.

# %% tags=["hide-cell", "solution"]
# Solution
keys = letters["letter"].map("QWERTYUIOPASDFGHJKLZXCVBNM".index) + 1
print(sh.discover(states, keys).verdict)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if model == "HuggingFaceTB/SmolLM2-135M-Instruct":
    with checking(
        "An arc that gives the first letters more room leads, and other shapes tie with it"
    ):
        assert found.best == "log_semicircular" and found.ties
    with checking("It explains about 6% of the variance between letters"):
        assert round(found.share, 2) == 0.06 and careful.exceeds_baseline
    with checking("Both controls come out as clusters"):
        assert [control.best for control in controls.values()] == ["cluster", "cluster"]
    with checking("This model cannot name the next letter"):
        assert used.verdict == "not tested" and used.accuracy < 0.1
