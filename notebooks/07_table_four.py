# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 4 without a model
#
# **On the authors' own prompts, a count of each prompt's words reaches the paper's scores on six of its
# eight tasks, and the paper's shape wins or ties on six.** It does not pick the circle on `date`, so that winner
# may be a model's own. But in our model of the paper's size, the circle does not win.
#
# The paper's Table 4 gives, for each task, the shape that fits best at [LP](../book/glossary.md#site),
# the last token of the prompt, and its [score](../book/glossary.md#score). It is read as a picture of how
# a model holds the answer's value. What would the table show with no model at all?
#
# You will build that control, and then see the paper's whole experiment on `date` repeated in the 3B
# model. We fixed what would count as a result before each run. The chapter runs in about ten seconds.

# %% tags=["parameters"]
profile = "book"

# %% [markdown]
# ## A reader that only counts words
#
# Replace a model's state by a vector with one entry for each word: how often the prompt has it. This
# reader does not know the order of the words, nor whose date is whose. So it cannot answer any question.
#
# SMDS takes those vectors as it takes any others. Here it is on prompts of our own, whose three
# dates lie close together, as the authors' do.

# %%
from sklearn.feature_extraction.text import CountVectorizer

import shapehappens as sh

prompts = sh.make_task("date", n=500, windowed=True)
counts = CountVectorizer(token_pattern=r"\w+").fit_transform(prompts["text"]).toarray()
circle = sh.shapes.Circular(365)
counted = sh.sweep(counts, prompts["label"], [circle], alpha=0.1)["score"].item()
print(prompts["text"][0])
print(f"The circle scores {counted:.1f}.")

# %% [markdown]
# The paper's models score 2.4 to 3.0 on this task. The counts do better, because the months that a
# prompt names give its answer's date away.
#
# ## Do the scores need a model?
#
# Now we take [the authors' own files](../book/sources.md#corpora), with their shapes and their penalty, α = 0.1.
# From each file we draw three samples of 500 prompts, which share none.
#
# Three readers get each sample: the word counts, SmolLM2-135M-Instruct, and that network
# untrained. None of them can do the tasks, so we keep every prompt, where the paper keeps those that are answered
# correctly.

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.claim import span
from shapehappens.experiments.measures import verdicts_of
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.paper.claims.own_prompts import (
    published_scores,
    reported_shape,
)
from shapehappens.experiments.paper.deciding_run import AUTHORS, INDEPENDENT
from shapehappens.experiments.paper.figures.windows import circle_by_window
from shapehappens.experiments.paper.table_four import TRAINED, TWIN, WORD_COUNTS
from shapehappens.plots.theme import SCORE
from shapehappens.profiles import get_profile

settings = get_profile(profile)
tables = {
    "wordcounts": results("wordcounts", profile),
    "deciding": results("deciding", profile),
}
names = {TRAINED.label: "135M", TWIN.label: "135M, untrained"}
ours = reported_shape(tables["wordcounts"]["scores"]).replace({"reader": names})
published = published_scores().assign(reader="published")
together = pd.concat([published[published["task"].isin(ours["task"])], ours])
ranges = together.groupby(["task", "reader"], sort=False)["score"]
table(
    ranges.agg(span).unstack(sort=False),
    "The score of the shape that the paper reports, at LP. Published ranges are over its three main models, each with its own best shape. Ours are over the samples.",
)

# %% [markdown]
# **Mostly they do not.** On six tasks the word counts score at least as high as the lowest of the paper's
# three main models, and on all six they beat the highest too.
#
# On `duration` the two ranges overlap, and the counts' mean falls 0.02 short
# of the lowest published score. On `time_of_day` they
# stay at chance, about 1, and the paper's models are only a little above it.
#
# ## Why is a count enough?
#
# In the three tasks about classes, the question itself names the class. In four more, a prompt's three values lie
# close together, so that any of them tells the answer's. If all three dates are near May, LP
# can place the answer's by just averaging the words that it has seen.
#
# To test that, we vary the [**window**](../book/glossary.md#window): the most days by which the other two
# dates may differ from the answer's. A window of 30 days is like the authors' prompts, and one of 365
# makes the dates independent.

# %% tags=["hide-input"]
circles = results("windows", profile)["scores"].query("shape == 'circular'")
penalties = {"0.1": "the paper's penalty, α = 0.1", "auto": 'ours, α = "auto"'}
on_date = published.query("task == 'date'")["score"]
figure(
    circle_by_window(circles.assign(penalty=circles["alpha"].map(penalties)), on_date),
    f"The circle's score at LP, on {settings.n} prompts per window. The bag of words is the count. Each of five untrained networks has a line. The grey band is the range of the paper's Table 4.",
    "Two panels. Every reader's score is high with narrow windows, and falls as the window widens. At 30 days several reach the paper's band or pass it.",
)

# %% [markdown]
# **The published scores on `date` need no learning.** At 30 days our small model lands in the paper's
# band. Three of the five untrained networks score above it, and so does the count.
#
# With independent dates, all of these readers fall to 1.3 or less. Only [the solver](05_solver.ipynb)
# stays well above, at 1.8. It is our [positive control](../book/glossary.md#positive-control): a model
# that really fetches the answer's date does not need the window.
#
# ## Do the winners need a model?
#
# The paper's finding is not only that scores are high. It is that each task has its *own* best shape. So
# how often does that shape win for our readers?

# %% tags=["hide-input"]
wins = ours.pivot_table("wins", ["task", "shape"], "reader", aggfunc="sum", sort=False)
table(
    wins,
    f"In how many of {settings.own_prompts.samples} samples the paper's shape wins, or ties within 0.01. Two classes fit every shape, so date_temperature is always a tie.",
)

# %% [markdown]
# **On six tasks the counts pick the paper's shape in most samples.** Some of those wins are narrow. On
# `notable` and `time_of_day_phase` another shape is within 0.05 in most samples, and on `time_of_day` every
# shape is near chance.
#
# **On `date` they never pick the circle, and the trained model always does.** So the words explain the size
# of that score, and not its winner. That is a point for the paper, though a weak one: the untrained network
# picks the circle in two samples too, with a far lower score.
#
# The winner still does not show reasoning. The 135M model answers a third of these prompts correctly,
# which is chance. Its [months lie on a circle](06_shapes.ipynb) where they are read, and a mere blend of
# three close dates would carry that circle to LP.
#
# ## Does the circle win in a model of the paper's size?
#
# So we repeat the paper's experiment on `date`. [The 3B model](05_solver.ipynb#a-model-of-the-papers-size) reads
# the authors' file in batches, and we keep the first 500 prompts that it answers correctly.
#
# We depart from the paper in two ways. On the plain prompt the model is not clearly above chance, so it gets its chat
# template and three solved examples. And its answer is the likeliest of the three names, not a generated text.

# %% tags=["hide-input"]
deciding = tables["deciding"]
larger = settings.larger.model.label
accuracy = deciding["accuracy"].set_index("dates")


def show_run(dates):
    read = accuracy.loc[dates]
    say(f"It reads {read['n']:,} prompts, and gets {read['share']:.0%} of them right.")
    rows = deciding["scores"][deciding["scores"]["dates"] == dates]
    figure(
        charts.panels(
            charts.bars(
                charts.with_spread(rows), "score", SCORE, control="shuffled", width=150
            ),
            rows,
            "reader",
        ),
        f"The paper's score at LP on the {settings.own_prompts.n} prompts that were kept, with a standard deviation over folds. The white dot is the score with shuffled labels.",
        "Three panels of seven bars, one for each reader. In none is the circle's bar the longest.",
    )
    return rows.pivot(index="shape", columns="reader", values="score")


close = show_run(AUTHORS)

# %% [markdown]
# **It does not win.** The circle scores 2.11, a little under the paper's range, and the half circle
# 2.34. That lead is only about as large as the half circle's spread over folds.
#
# On the same rows the untrained network gives the circle 2.40, and the word counts
# 3.87. Both are above the model. Here that network reads the template and the
# examples too, so its score differs from the one before.
#
# The score is a blunt judge of shapes. At TE, the date's own token, this model's circle scores 6.7, and
# yet the line wins. So we also ask `discover`, which estimates the
# [gap](../book/glossary.md#gap) between December and January.

# %% tags=["hide-input"]
verdicts = verdicts_of(deciding["geometry"]).set_index(["dates", "reader"])
table(
    verdicts[["verdict", "p_order", "gap", "gap_low", "gap_high"]],
    "The verdict of discover on the months at LP. A gap of 0 is a closed loop, and 1 a half circle. Cluster means that no order is shown, at 1%.",
    digits=3,
)

# %% [markdown]
# It agrees. With the authors' dates the model's months are in order at LP, and they form an open arc.
#
# ## Does it go when the dates are independent?
#
# The second run differs in its prompts, which are [ours](02_datasets.ipynb). Each of the other two dates is
# independent of the answer's. To allow that, the cue asks for the
# first person or for the last.

# %% tags=["hide-input"]
apart = show_run(INDEPENDENT)

# %% [markdown]
# **Most of it goes.** The circle falls from 2.11 to 1.34, where shuffled labels give 0.97. The word
# counts reach 1.25: one date of the three is still the answer's, and whoever is "first" tends to be early.
#
# The last table's rows for independent dates allow for the cue's word. They show an
# order in the counts. The model just misses one (p = 0.013).
#
# ## What this does not show
#
# **We have not run the paper's own models.** Their circle on `date` may be real, and their own. Our
# 135M model shows that a trained model can have that winner where the counts do not.
#
# **A score that needs no model does not show that the model lacks the shape.** It shows that Table 4
# cannot tell. [The solver](05_solver.ipynb) does carry the answer's date to LP, with independent dates.
#
# **Many of the kept answers are luck.** A model that gets half right, where guessing gets a third,
# knows about a quarter of the answers. A shape in those alone would be diluted.
#
# ## Take-aways
#
# - Before you read a score as a fact about a model, give the same prompts to a count of their words.
# - A count does not give the circle's win on `date`. But the 3B model has an open arc there, and little
#   of that is left with independent dates.
#
# ## Exercises
#
# **Take the shortcut away.** (Easy, 5 minutes.) Score the circle on word counts of prompts with
# independent dates. *Hint:* leave `windowed` out. You should see a score near 1.


# %% tags=["hide-cell", "solution"]
# Solution
def count_score(texts, labels, shape):
    vectors = CountVectorizer(token_pattern=r"\w+").fit_transform(texts).toarray()
    return sh.sweep(vectors, labels, [shape], alpha=0.1)["score"].item()


independent = sh.make_task("date", n=500)
without = count_score(independent["text"], independent["label"], circle)
print(f"The circle scores {without:.1f}.")

# %% [markdown]
# **Does the count know the calendar?** (Hard, 20 minutes.) Move each month of the windowed prompts to a
# random place in the year, and score the circle on those labels. *Hint:* `prompts["group"]` is the
# answer's month. Neighbouring months no longer have similar labels, so you should see the score fall, but
# stay above chance.

# %% tags=["hide-cell", "solution"]
# Solution
import numpy as np

months = prompts["group"].factorize()[0]
invented = np.random.default_rng(0).permutation(12)[months]
scrambled = count_score(prompts["text"], invented, sh.shapes.Circular(12))
print(f"An invented calendar scores {scrambled:.1f}, and the true one {counted:.1f}.")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    with checking("The counts do better"):
        assert counted > 3
    with checking("and on all six they beat the highest too"):
        means, theirs = (
            ranges.mean().unstack()[WORD_COUNTS],
            published.groupby("task")["score"],
        )
        assert (means >= theirs.min()).sum() == (means > theirs.max()).sum() == 6
    with checking("the counts' mean falls 0.02 short"):
        assert_near(theirs.min()["duration"] - means["duration"], 0.02, within=0.005)
        assert_near(means["time_of_day"], 1, within=0.05)
    with checking("None of them can do the tasks"):
        right = (
            tables["wordcounts"]["accuracy"].groupby(["reader", "task"])["share"].mean()
        )
        assert right.max() < 0.37
        assert_near(right[TRAINED.label, "date"], 1 / 3, within=0.01)
    with checking("On six tasks the counts pick the paper's shape in most samples"):
        assert (wins[WORD_COUNTS] >= 2).sum() == 6
    with checking("another shape is within 0.05 in most samples"):
        by_counts = tables["wordcounts"]["scores"].query("reader == @WORD_COUNTS")
        by_sample = by_counts.groupby(["task", "sample"])["score"]
        leads = by_sample.agg(lambda scores: -scores.nlargest(2).diff().iloc[1])
        assert (
            leads.groupby("task").median()[["notable", "time_of_day_phase"]] < 0.05
        ).all()
    with checking(
        "On `date` they never pick the circle, and the trained model always does"
    ):
        assert wins.loc["date"].to_numpy().tolist() == [[0, 3, 2]]
    with checking("The circle scores 2.11, a little under the paper's range"):
        assert close[larger].idxmax() == "semicircular"
        assert_near(
            close[larger][["circular", "semicircular"]], [2.11, 2.34], within=0.005
        )
    with checking(
        "the untrained network gives the circle 2.40, and the word counts 3.87"
    ):
        assert_near(
            close.loc["circular", [TWIN.label, WORD_COUNTS]], [2.4, 3.87], within=0.005
        )
    with checking("this model's circle scores 6.7, and"):
        at_te = (
            deciding["expression"]
            .query("dates == @AUTHORS")
            .set_index("shape")["score"]
        )
        assert at_te.idxmax() == "linear" and round(at_te["circular"], 1) == 6.7
    with checking("they form an open arc"):
        assert verdicts.loc[(AUTHORS, larger), "verdict"] == "semicircular"
    with checking("The circle falls from 2.11 to 1.34"):
        assert_near(
            apart.loc["circular", [larger, WORD_COUNTS]], [1.34, 1.25], within=0.005
        )
    with checking("just misses one (p = 0.013)"):
        assert_near(
            verdicts.loc[(INDEPENDENT, larger), "p_order"], 0.013, within=0.0005
        )
    by_window = circles.query("alpha == '0.1'").pivot_table(
        "score", ["reader", "model", "seed"], "days"
    )
    with checking("At 30 days our small model lands in the paper's band"):
        assert on_date.min() < by_window[30]["pretrained"].item() < on_date.max()
        assert (by_window[30]["untrained"] > on_date.max()).sum() == 3
        assert by_window[30]["bag of words"].item() > on_date.max()
    with checking("all of these readers fall to 1.3 or less"):
        assert by_window[365].drop("solver").max() < 1.35
        assert_near(by_window[365]["solver"], 1.8, within=0.05)
    with checking("knows about a quarter of the answers"):
        assert_near((3 * accuracy["share"][INDEPENDENT] - 1) / 2, 0.25, within=0.03)
    with checking("You should see a score near 1"):
        assert without < 1.4
    with checking("you should see the score fall, but stay above chance"):
        assert 1.1 < scrambled < counted - 1
