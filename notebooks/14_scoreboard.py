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
# You will find here every claim, figure and table of the paper and the poster, beside what we measured.
# The numbers and the verdicts are computed from the stored tables, in a few seconds.
#
# Each claim has a rule, which splits it into cases such as one per model. It **holds** if nine cases in
# ten meet the rule, is **not supported here** if a quarter or fewer do, and otherwise **holds in part**.
# With no case to judge, it is **not tested at this scale**.
#
# The rules are ours, and most were written with the results in view, so they summarise the chapters and
# are no fresh test. "Here" means small models: [read the limits](../book/limits.md) before you quote one.

# %% tags=["parameters", "remove-cell"]
profile = "book"
corpus = None  # as in the chapter on pre-training
scores = None

# %% tags=["hide-input"]
from dataclasses import replace

import altair as alt
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.claims import VERDICTS, scoreboard
from shapehappens.plots.notebook import figure, say, table
from shapehappens.profiles import get_profile

tables = {
    "calibration": results("calibration", profile),
    "temporal": results("temporal", profile),
    "scale": results("scale", profile),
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
counts = (
    board.groupby(["part", "verdict"], sort=False).size().reset_index(name="claims")
)
colours = alt.Scale(domain=VERDICTS, range=["#0072B2", "#56B4E9", "#D55E00", "#bbbbbb"])
figure(
    alt.Chart(
        counts.assign(rank=counts["verdict"].map(VERDICTS.index)), width=460, height=110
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
    f"The verdicts on {len(board)} claims.",
    "Three stacked bars, one for each part of the scoreboard, divided by verdict.",
)


def show(part):
    lines = ["| Published | Measured | Verdict |", "| --- | --- | --- |"]
    for row in board[board["part"] == part].itertuples():
        models = f"On {row.models}. " if row.models else ""
        count = f"<br>{row.passed} of {row.cases} cases" if row.cases else ""
        lines.append(
            f"| [{row.published}]({row.chapter}.ipynb)<br>*{row.source}* "
            f"| {row.measured}.<br><small>{models}{row.rule}</small> "
            f"| **{row.verdict}**{count} |"
        )
    say("\n".join(lines))


# %% [markdown]
# ## The paper: which shapes, and where

# %% tags=["remove-input"]
show("Shapes")

# %% [markdown]
# ## The paper: does the model use them?

# %% tags=["remove-input"]
show("Interventions")

# %% [markdown]
# ## The poster

# %% tags=["remove-input"]
show("The poster")

# %% [markdown]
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
# **Judge the untrained network.** (Medium, 10 minutes.) A rule is worth little if random weights pass it. Score
# the claims about shapes with the control as the only family. *Hint:* `dataclasses.replace` on the profile.

# %% tags=["hide-cell", "solution"]
# Solution
settings = get_profile(profile)
control = scoreboard(tables, replace(settings, families=(settings.control,)))
both = pd.DataFrame({"trained": board["verdict"], "untrained": control["verdict"]})
table(
    both[control["models"] == settings.control.label],
    "The claims that are judged model by model.",
)

# %% [markdown]
# **Write a stricter rule.** (Medium, 10 minutes.) Count a model's dates as a circle at TE only if no other shape
# ties with it. *Hint:* `tables["temporal"]["verdicts"]` has a column `ties`.

# %% tags=["hide-cell", "solution"]
# Solution
dates = tables["temporal"]["verdicts"].query("task == 'date' and site == 'TE'")
alone = dates[(dates["verdict"] == "circular") & dates["ties"].isna()]
say(f"The circle stands alone in: {', '.join(alone['model']) or 'no model'}.")

# %% tags=["remove-cell", "checks"]
# What the prose above, the front page and the README claim.
if (profile, corpus) == ("book", None):
    assert board["verdict"].value_counts().idxmax() == "holds"
    headlines = {
        "dates": "holds in part",
        "score_names_the_shape": "holds in part",
        "reshaping": "not supported here",
        "fair_random": "holds",
        "sphere": "holds in part",
        "tags": "holds",
        "gaze": "holds",
        "needs_gaze": "holds in part",
        "gaze_itself": "holds",
        "curricula": "not supported here",
    }
    assert board["verdict"][list(headlines)].to_dict() == headlines
