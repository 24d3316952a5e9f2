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
# **Table 4 mostly reproduces. But on the authors' own prompts, a count of each prompt's words reaches the range of the
# paper's scores on six of its eight tasks, and often picks the same shape.** The count never picks the circle of dates.
#
# The paper's Table 4 gives, for each task, the shape that fits best at [LP](../book/glossary.md#site),
# the last token of the prompt, and its [score](../book/glossary.md#score). It is read as a picture of how
# a model holds the answer's value. What would the table show with no model at all?
#
# You will build that control, and set it beside three models and the published table. The stored numbers come
# from the study of [the last chapter](06_shapes.ipynb#the-study). This one runs in about ten seconds.

# %% tags=["parameters"]
profile = "book"

# %% [markdown]
# ## A reader that only counts words
#
# Replace a model's state by a vector with one entry for each word: how often the prompt has it. This
# reader does not know the order of the words, nor whose date is whose. So it cannot answer any question.
#
# SMDS takes those vectors as it takes any others. Here it is on prompts of our own, whose three dates lie
# close together, as the authors' do.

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
# The paper's models score 2.4 to 3.0 on this task. The counts do better, because the months that a prompt
# names give its answer's date away.
#
# ## Do the scores need a model?
#
# Now we take 500 prompts from each of [the authors' own files](../book/sources.md#corpora), with their
# shapes and their penalty, α = 0.1. Two more readers get them beside our three models: an
# untrained network, and the word counts. The counts are cheap, so they also read two more samples.

# %% tags=["hide-input"]
import altair as alt
import pandas as pd

from shapehappens.experiments import published, results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.charts import GREY
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.verdicts import show_accuracy, show_claim
from shapehappens.experiments.summaries import reported_shape, span
from shapehappens.plots.theme import CATEGORICAL, SCORE
from shapehappens.profiles import get_profile

tables = results("temporal", profile, where={"prompts": "authors"})
settings = get_profile(profile)
trained = [model.label for model in settings.families]
subjects = [*trained, settings.control.label, "word counts"]
ours = reported_shape(tables["scores"]).query("site == 'LP' and model in @subjects")
theirs = published.main_scores().query("task in @ours.task")
together = pd.concat([theirs.assign(model="published"), ours])
READERS = {
    "the paper's models": CATEGORICAL[2],
    "our models": CATEGORICAL[0],
    "word counts": CATEGORICAL[3],
    "untrained": GREY,
}
names = dict.fromkeys(trained, "our models")
names |= {"published": "the paper's models", settings.control.label: "untrained"}
dots = together[["task", "model", "score"]].assign(
    reader=together["model"].replace(names)
)
palette = alt.Scale(domain=list(READERS), range=list(READERS.values()))
compared = alt.Chart(dots).mark_circle(size=60, opacity=0.8)
compared = compared.encode(
    alt.X("score:Q", title=SCORE),
    alt.Y("reader:N", sort=list(READERS), title=None),
    alt.Color("reader:N", scale=palette, legend=None),
    tooltip=["model", "score"],
).properties(width=230, height=alt.Step(15))
figure(
    charts.panels(compared, dots, "task", columns=2),
    "The score at LP. A dot is one model, or one sample of prompts for the word counts.",
    "Eight panels, one for each task. In six the word counts lie level with the paper's models, or to their right.",
    title="A count of the words scores as high as the paper's models on most tasks",
)
ranges = together.groupby(["task", "model"], sort=False)["score"]
table_4 = ranges.agg(span).unstack(sort=False)
table_6 = pd.Series(published.shuffled_ranges(), list(published.REPORTED))
table_4["shuffled, published"] = table_6
table_4["shuffled, ours"] = ours.groupby("task")["shuffled"].agg(span)
table(
    table_4,
    "The score at LP of the shape that the paper reports. Published ranges are over its three main models, each with its own best shape. The last two columns are its control, Table 6, and ours.",
)
show_claim("scores", profile)

# %% [markdown]
# Our models' scores lie among the published ones, or a little below. **But scores of that size need no model.** On six tasks
# the word counts score
# at least as high as the lowest of the paper's three main models, on average over the samples.
#
# On `duration` they come close. On `time_of_day` they stay at chance, about 1, and the models are only a little above it.
# The untrained network's low scores say little: with 500 prompts in 576 dimensions, the paper's penalty
# [collapses](04_is_it_real.ipynb#exercises).
#
# The paper keeps only the prompts that a model answers correctly. Guessing gets a third right. Granite does well on
# three tasks and SmolLM3 on `date`, but mostly our models are near chance, like two of the paper's three. That filter
# would then keep lucky guesses, so we keep every prompt.

# %% tags=["hide-input"]
show_accuracy(tables, trained)

# %% [markdown]
# ## Why is a count enough?
#
# In the three tasks about classes, the question itself names the class. In four more, a prompt's three
# values lie close together, so that any of them tells the answer's. If all three dates are near May, LP
# can place the answer's by just averaging the words that it has seen.
#
# To test that, the same readers also get `date` prompts of our own, whose three dates are independent.

# %% tags=["hide-input"]
drawn = {"authors": "the authors' close dates", "ours": "independent dates"}
windows = results("temporal", profile, where={"task": "date", "seed": 0})["scores"]
windows = windows.query("site == 'LP' and shape == 'circular' and model in @subjects")
windows = charts.with_spread(windows.replace({"prompts": drawn}))
circles = charts.bars(
    windows, "score", SCORE, by="model", control="shuffled", width=220, step=24
)
figure(
    charts.panels(circles, windows, "prompts"),
    "The circle's score at LP. Whiskers are one standard deviation over folds, and the hollow dot is the score on shuffled labels. The paper's models have 2.4 to 3.0.",
    "Two panels of five bars. With close dates all pass their dots, and with independent dates all end near them.",
    title="The score on dates comes from the close dates of each prompt",
)

# %% [markdown]
# **A high score on `date` needs no learning.** With close dates every reader is well above its own chance level. With
# independent dates, all fall to 1.3 or less.
#
# ## Do the winners need a model?
#
# The paper's finding is not only that scores are high. It is that each task has its *own* best shape. So which shape
# wins for our readers?

# %% tags=["hide-input"]
scores = tables["scores"].query(
    "site == 'LP' and model in @subjects and task != 'date_temperature'"
)
ranked = scores.sort_values("score", ascending=False).groupby(["task", "model", "seed"])
first, second = (
    ranked.nth(place).set_index(["task", "model", "seed"]) for place in (0, 1)
)
is_clear = (first["score"] - second["score"]).reindex(first.index) > first["score_std"]
is_starred = is_clear & is_clear.index.isin(trained, level="model")
winners = (first["shape"] + is_starred.map({True: "*", False: ""})).sort_index()
winners = winners.groupby(["task", "model"]).agg(
    lambda each: " or ".join(each.unique())
)
table(
    winners.unstack()[subjects].assign(published=pd.Series(published.REPORTED)),
    "The winner at LP. In our three models, a star marks a lead that is larger than the winner's standard deviation over folds. The word counts have a winner for each of their samples. Two classes fit every shape, so date_temperature is left out.",
)
show_claim("winners", profile)

# %% [markdown]
# The paper's shape wins in 16 of our 21 cases, and 10 of those wins are clear. The three families agree on the four tasks about
# lengths, years and hours. On the tasks about classes they differ, which says little: four points can be read out as any shape.
#
# But in 12 of the 16, the word counts mostly pick the same shape. That count is generous to them. On three tasks their
# samples disagree. On `time_of_day` they know nothing, and the circle wins only because it has the highest chance
# level.
#
# **On `date` the counts never pick the circle.** They prefer a half circle by a wide margin, since no prompt crosses New Year.
# In SmolLM3 the circle wins, and in Granite the paper's other closed shape, though only Granite's lead is clear. In
# OLMo the circle and the half circle are level. So the words
# explain the size of that score, and whatever closes the year comes from the models. That is a point for the paper.
#
# It still does not show reasoning. The models' [months lie on a circle](06_shapes.ipynb#do-dates-close-into-a-circle)
# where they are read, and a mere blend of three close dates would carry that circle to LP.
#
# ## Do better shapes go with better answers?
#
# The paper has one more argument that the shapes are used. Over the tasks of its three Llama models, the score rises
# with accuracy (Spearman's ρ = 0.51). We repeat that on the published table and on ours. As a control, we put the word
# counts' score for each task in place of the model's.

# %% tags=["hide-input"]
from scipy.stats import spearmanr

by_counts = ours.query("model == 'word counts'").groupby("task")["score"].mean()
llamas = published.best_shapes().query(
    "model.str.startswith('Llama') and task in @ours.task"
)
answered = tables["accuracy"].rename(columns={"share": "accuracy"})
own = ours.query("model in @trained").merge(answered, on=["model", "task"])
correlations = {}
for name, rows in {"the paper's Llamas": llamas, "ours": own}.items():
    rows = rows.query("task != 'date_temperature'")
    for source, values in {
        "its own": rows["score"],
        "the word counts'": rows["task"].map(by_counts),
    }.items():
        rho, p = spearmanr(values, rows["accuracy"])
        correlations[name, source] = {"cases": len(rows), "ρ": rho, "p": p}
correlations = (
    pd.DataFrame(correlations)
    .T.rename_axis(["accuracy of", "score"])
    .astype({"cases": int})
)
table(
    correlations,
    "Spearman's correlation of accuracy with the score, over models and tasks, without date_temperature.",
    digits=3,
)

# %% [markdown]
# The published correlation is there in the published table. But it is at least as strong with the word counts' scores, which know
# nothing of any model. So it may have a plainer cause. The tasks about classes are easier to answer, and they also
# score higher, in any reader.
#
# Our three models show a weaker correlation, which could be luck. The word counts' scores do as well there too.
#
# ## What this does not show
#
# **We have not run the paper's own models.** Their shapes may be real, and their own.
#
# **A score that needs no model does not show that the model lacks the shape.** It shows that the size of
# the scores in Table 4 cannot tell.
#
# ## Take-aways
#
# - Before you read a score as a fact about a model, give the same prompts to a count of their words.
# - A count reaches most of the paper's scores, but not its circle of dates.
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
        assert (
            counted > 3
            and span(theirs.query("task == 'date'")["score"], 1) == "2.4 to 3.0"
        )
    means, lowest = (
        ranges.mean().unstack()["word counts"],
        theirs.groupby("task")["score"].min(),
    )
    with checking("On six tasks the word counts score at least as high"):
        assert list(means.index[means < lowest[means.index]]) == [
            "duration",
            "time_of_day",
        ]
    with checking("they come close"):
        assert_near(means["duration"], lowest["duration"], within=0.15)
        assert_near(means["time_of_day"], 1, within=0.05)
    with checking("Granite does well on three tasks and SmolLM3 on `date`"):
        able = own.query("accuracy > 0.45").groupby("model")["task"].agg(list)
        assert able[trained[0]] == ["date"] and list(able.map(len)) == [1, 3]
    with checking("With close dates every reader is well above its own chance level"):
        close = windows[windows["prompts"] == drawn["authors"]]
        assert len(close) == 5 and close.eval("score - shuffled").min() > 0.7
    with checking("all fall to 1.3 or less"):
        assert windows.groupby("prompts")["score"].max()[drawn["ours"]] < 1.35
    wins = ours.query("task != 'date_temperature'").pivot_table("wins", "task", "model")
    won = wins[trained].astype(bool)
    with checking("wins in 16 of our 21 cases, and 10 of those wins are clear"):
        assert won.sum(axis=None) == 16
        assert (won & is_clear.xs(0, level="seed").unstack()[trained]).sum(
            axis=None
        ) == 10
    with checking("The three families agree on the four tasks"):
        assert list(won.index[won.all(axis=1)]) == [
            "duration",
            "notable",
            "periodic",
            "time_of_day",
        ]
    with checking("in 12 of the 16, the word counts mostly pick the same shape"):
        assert won[wins["word counts"] > 0.5].sum(axis=None) == 12
    on_date = ours.query("task == 'date'").set_index("model")
    with checking("They prefer a half circle by a wide margin"):
        assert on_date.loc["word counts", "behind"].min() > 0.7
        assert on_date.loc["word counts", "winner"].str.endswith("semicircular").all()
    with checking(
        "In SmolLM3 the circle wins, and in Granite the paper's other closed shape"
    ):
        assert list(on_date["winner"][trained[:2]]) == ["circular", "discrete_circular"]
        assert on_date.loc[trained[2], "behind"] < on_date.loc[trained[2], "score_std"]
    with checking("a weaker correlation, which could be luck"):
        by_own, by_words = correlations["ρ"]["ours"]
        assert 0 < by_own <= by_words < 0.5 and correlations["p"]["ours"].min() > 0.05
    with checking("it is at least as strong with the word counts' scores"):
        by_own, by_words = correlations["ρ"]["the paper's Llamas"]
        assert_near(by_own, 0.51, within=0.01)
        assert by_words >= by_own
    with checking("You should see a score near 1"):
        assert without < 1.4
    with checking("you should see the score fall, but stay above chance"):
        assert 1.1 < scrambled < counted - 1
