# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scoreboard
#
# **Most of what the sources show at an expression's own token reproduces. Much of what the paper
# reads from the last token needs no trained model, or needs one that can do the task.**
#
# You will find here each claim of the paper and the poster that we test, beside what we measured. The
# numbers and the verdicts are computed from the stored tables, in a few seconds. A claim links to the
# section that shows it.
#
# Each claim has a rule, which splits it into cases, such as one per model.
#
# | Verdict | When |
# | --- | --- |
# | **holds** | Nine cases in ten meet the rule, or more |
# | **holds in part** | Over a quarter do |
# | **not supported** | A quarter or fewer do, and a [positive control](../book/glossary.md#positive-control) shows that we could have found the effect |
# | **not tested** | There is no case to judge; or the claim fails with no positive control; or the [untrained twin](../book/glossary.md#untrained-twin) passes too, so that the rule shows no learning |
#
# The [solver](17_solver.ipynb) is a small model that we fine-tuned to do some of the tasks. It is
# not a large instruction-tuned model, so it has a column of its own.
#
# The rules are ours. Those for the solver, the larger model and the authors' own prompts were written before their runs.
# Most others were written with the results in view, so they summarise the chapters and are no fresh test. [Read the
# limits](../book/limits.md) before you quote one.

# %% tags=["parameters", "remove-cell"]
profile = "book"
corpus = None  # as in the chapter on pre-training
scores = None

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments import results
from shapehappens.experiments.pages.claim_tables import show_part
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.scoreboard import VERDICTS, scoreboard
from shapehappens.profiles import get_profile

tables = {
    "calibration": results("calibration", profile),
    "temporal": results("temporal", profile),
    "scale": results("scale", profile),
    "replica": results("replica", profile),
    "windows": results("windows", profile),
    "sensitivity": results("sensitivity", profile),
    "teaching": results("teaching", profile),
    "solved": results("solved", profile),
    "forming": results("forming", profile),
    "reshaping": results("reshaping", profile),
    "keeping": results("keeping", profile),
    "closing": results("closing", profile),
    "breaking": results("breaking", profile),
    "binding": results("binding", profile),
    "calendars": results("calendars", profile),
    "periods": results("periods", profile),
    "durations": results("durations", profile),
    "hours": results("hours", profile),
    "larger": results("larger", profile),
    "wordcounts": results("wordcounts", profile),
    "deciding": results("deciding", profile),
    "cues": results("cues", profile),
    "cities": results("cities", profile),
    "composition": results("composition", profile),
    "interventions": results("interventions", profile),
    "fullness": results("fullness", profile),
    "subspaces": results("subspaces", profile),
    "finetuning": results("finetuning", profile),
    "pretraining": results("pretraining", profile, corpus=corpus, scores=scores),
}
board = scoreboard(tables, get_profile(profile))
claims, ours = board[board["source"] != ""], board[board["source"] == ""]
counts = (
    claims.groupby(["part", "verdict"], sort=False).size().reset_index(name="claims")
)
colours = alt.Scale(domain=VERDICTS, range=["#0072B2", "#56B4E9", "#D55E00", "#bbbbbb"])
figure(
    alt.Chart(
        counts.assign(rank=counts["verdict"].map(VERDICTS.index)), width=460, height=140
    )
    .mark_bar()
    .encode(
        alt.X("claims:Q", axis=alt.Axis(tickMinStep=1)),
        alt.Y("part:N", sort=None, title=None),
        alt.Color(
            "verdict:N", scale=colours, title=None, legend=alt.Legend(orient="top")
        ),
        alt.Order("rank:Q"),
    ),
    f"The verdicts of {len(claims)} tests of published claims, on the models as they come.",
    "Five stacked bars, one for each part of the scoreboard, divided by verdict.",
)

# %% [markdown]
# ## The paper: which shapes, and where

# %% tags=["remove-input"]
show_part(claims[claims["part"] == "Shapes"], "Published")

# %% [markdown]
# ## The paper, on its own prompts

# %% tags=["remove-input"]
show_part(claims[claims["part"] == "The authors' own prompts"], "Published")

# %% [markdown]
# ## The paper: does the model use them?

# %% tags=["remove-input"]
show_part(claims[claims["part"] == "Interventions"], "Published")

# %% [markdown]
# ## The paper, on a model of its size

# %% tags=["remove-input"]
show_part(claims[claims["part"] == "A larger model"], "Published")

# %% [markdown]
# ## The poster

# %% tags=["remove-input"]
show_part(claims[claims["part"] == "The poster"], "Published")

# %% [markdown]
# ## Our own questions
#
# The sources do not make these claims. They are the controls that we added.

# %% tags=["remove-input"]
show_part(ours, "Question")

# %% [markdown]
# ## Claims that we do not test
#
# | Source | Claim | Why not |
# | --- | --- | --- |
# | Fig. 11, Table 4 | The shapes persist from 3B to 70B parameters | Those models need a GPU. The `paper` profile lists them |
# | D.1 | Llama 3B beats 8B; chains of thought may help | The same |
# | D.6 | Tuned models have tighter rings, and accuracy changes unpredictably | We have one pair, and both are at chance |
# | D.2 | Two times in one prompt interfere at LP | We do not vary their number |
# | 5.4 | The plane of length and start arises as information flows between tokens | We show only that both can be read |
# | Section 1 | Reasoning goes by representing, transforming and selecting | We test the first two steps, and not how an answer is selected |
# | Fig. 2 | PCA, LDA and PLS fail where SMDS succeeds | [Shown](03_smds.ipynb#pca-lda-and-pls-on-the-same-activations), but a picture has no rule |
# | Poster, introduction | Clouds have loops, pockets and bottlenecks | We measure no topology |
# | Poster, Fig. 3 | The results on GECO readers, CoLA and SST-2 | We use [other corpora](../book/deviations.md) |
#
# The paper also states limits of its own, in its section 6. Its scores for different shapes often lie
# close together, so a better measure may be needed. And a model may hold several geometries of one
# feature, and not one preferred shape. [Is the shape real?](04_is_it_real.ipynb) takes up the first,
# and [Shapes nobody asked for](16_unnamed.ipynb) the second.
#
# ## Take-aways
#
# - Most of the published pictures reproduce, even in models a tenth of the size.
# - What they *mean* changes more often, once each stands beside a control.
#
# ## Exercises
#
# **Which verdicts are close calls?** (Easy, 5 minutes.) List the claims whose verdict one case could change.
# *Hint:* `board` has the columns `passed` and `cases`, and the thresholds are 0.25 and 0.9.

# %% tags=["hide-cell", "solution"]
# Solution
tested = board.query("cases > 0")
lower, higher = (
    (tested["passed"] + step).clip(0, tested["cases"]) / tested["cases"]
    for step in (-1, 1)
)
is_close = ((lower <= 0.25) & (higher > 0.25)) | ((lower < 0.9) & (higher >= 0.9))
say(
    f"One case would change {is_close.sum()} of the {len(tested)} verdicts, as most claims have few cases."
)

# %% [markdown]
# **Which rules does an untrained network pass?** (Easy, 5 minutes.) List the claims for which the
# twin meets the rule in any case. *Hint:* `board` has a column `twin_count`.

# %% tags=["hide-cell", "solution"]
# Solution
twinned = board[board["twin_count"].str.match("[1-9]")]
table(
    twinned.set_index("published")[["count", "twin_count", "verdict"]],
    "Cases met by the trained models, and by the untrained ones.",
)

# %% [markdown]
# **Write a kinder rule.** (Medium, 10 minutes.) Count a model's dates as a circle at TE even if
# their loop is not shown to close. Would the twin pass? *Hint:* `tables["temporal"]["verdicts"]` has a
# column `nearest`.

# %% tags=["hide-cell", "solution"]
# Solution
dates = tables["temporal"]["verdicts"].query("task == 'date' and site == 'TE'")
round_ = dates[dates["nearest"] == "circular"]
say(f"The circle leads in: {', '.join(round_['model']) or 'no model'}.")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (profile, corpus) == ("book", None):
    with checking(
        "Most of what the sources show at an expression's own token reproduces"
    ):
        at_te = ["recovers", "logarithm", "clock", "plane", "world"]
        assert set(board["verdict"][at_te]) == {"holds"}
    with checking("needs no trained model, or needs one that can do the task"):
        assert set(board["verdict"][["windowed_circle", "reshaping"]]) == {"not tested"}
    with checking("beside what we measured"):
        assert not board["measured"].str.contains("\\bnan\\b|not given").any()
