# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The other solvers, and the 3B model's format
#
# [The solver](05_solver.ipynb) of the main chapters knows dates. Here three more tasks get three solvers
# each. [Sites](../book/glossary.md#site) are as before: TE is the last token of the temporal expression,
# LP the last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]

import numpy as np
import pandas as pd

from shapehappens.causal.scoring import share_with_interval
from shapehappens.data.tasks.intervals import PERIODS as INTERVALS
from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.solver.lessons import lesson, questions
from shapehappens.profiles import get_profile

settings = get_profile(profile).solvers


def show_lesson(subject):
    example = questions([lesson(seed=1, role="taught", subject=subject)])
    # A cue can be two sentences, so split where the last statement ends.
    end = example.loc[0, "P3_end"] + len(".")
    print(example.loc[0, "text"][:end])
    cues = example["text"].str[end:].str.strip()
    table(
        example[["skill", "answer"]].assign(cue=cues).set_index("cue"),
        "The questions of one lesson.",
    )


def show_training(curve, description):
    chart = charts.curves(
        curve, "accuracy", "accuracy", by="skill", x="step", width=175, height=150
    )
    figure(
        charts.panels(chart, curve, "solver"),
        f"Accuracy on {settings.course.exam} held-out lessons during training. A step has {settings.course.batch} lessons, and chance is a third.",
        description,
    )


# %% [markdown]
# ## Is a length of time carried on a log scale?
#
# In `periodic` three people each have a habit, such as
# going swimming every 2 weeks, and the cue asks who does it most often. At LP the paper finds the
# answer's period on a logarithmic line, on which each doubling is an equal step.
#
# We teach this task to three new solvers. They share a start of 200 steps on dates, which takes 12
# minutes on two cores of an Intel Ice Lake. Each then spends 16 to 19 minutes on lessons like this.

# %% tags=["hide-input"]
show_lesson("periodic")

# %% [markdown]
# The cue "just less than" is a *stepping stone*, an easier question on the way. It names a period that nobody has, and the
# answer is whoever has the next longer one. A match is then not enough, but a near match helps. We
# added it after [trials without it](../book/deviations.md) learned no comparison.


# %% tags=["hide-input"]
def show_exam(exam):
    shares = exam.pivot_table("share", "solver", "skill", sort=False)
    table(shares, f"Accuracy in the final exam, on {settings.exam} further lessons.")
    return shares


periods = results("periods", profile)
show_training(
    periods["curve"],
    "For each seed, four curves. The one for matching a period starts near 1, and “least” rises last or not at all.",
)
final = show_exam(periods["exam"])

# %% [markdown]
# All three pass on "most", which is the paper's task and the only one that we analyse. Seed 0 never
# learns "least": a model can find the shortest period and still not find the longest.
#
# Which shape does the answer's period have at LP?


# %% tags=["hide-input"]
def show_scores(scores):
    wide = scores.pivot_table("score", "solver", "shape", sort=False)
    table(
        wide.T,
        f"The paper's score at LP for each of the authors' shapes, on {settings.n} prompts.",
        digits=1,
    )
    return wide


by_shape = show_scores(periods["scores"])

# %% [markdown]
# **The log line wins, but it won before we taught anything.** Its score is 2.0 in the model that
# only guesses, and 3.0 to 3.1 in the solvers. So finding this shape does not show that a model can do
# the task.
#
# How can it be there without the skill? The answer has the shortest of the three periods, so a mere
# blend of all three would say much about it. That fits the depth: the score peaks at layer 2 before
# fine-tuning, and at layers 18 to 20 after it, about where the solvers of dates fetch their answer.
#
# One caution applies to any result on these prompts. Their periods are spread almost evenly on a log
# scale. A model that only kept them in order, at equal steps, would look the same.
#
# **What if the length must be added to a date?** The paper finds the same log line on `duration`.
# There each person starts something on a date, it lasts for some time, and the cue asks whose ends
# first. Neither the earliest start nor the shortest length gives the answer away, so the two must be
# combined.
#
# We teach it from the same start, with "just over" as the stepping stone. This course is twice as
# long. It takes about 42 minutes a seed, on two AMD EPYC cores without bfloat16.

# %% tags=["hide-input"]
show_lesson("duration")

# %% tags=["hide-input"]
durations = results("durations", profile)
show_training(
    durations["curve"],
    "For each seed, seven curves rise to near 1. The two about when something ends are among the slowest.",
)
on_lengths = show_exam(durations["exam"])

# %% [markdown]
# All three pass on every skill, and "ends first" is the paper's task. Which shape does the answer's
# length have at LP?

# %% tags=["hide-input"]
by_length = show_scores(durations["scores"])

# %% [markdown]
# **By the paper's score, the log line does not win here.** It rises from 1.1 before fine-tuning to
# between 1.7 and 2.0. But the straight line and both half circles rise further, to 2.3 or more. One of
# those is called `log_semicircular`, but [the authors' version of it](../book/deviations.md) is nearly
# a plain half circle.
#
# ## Does the time of day stay where it is written?
#
# In `time_of_day` three people each do something at a fixed time. The cue says what time it is now,
# and asks who did it last. That can mean counting back through midnight, so a circle would help.
#
# The paper finds the clock's circle at TE, but hardly at LP or A, and [so did
# we](06_shapes.ipynb#is-the-clock-round). Is that only because the models could not do the task?
#
# Three more solvers go on from the same start, for about 20 minutes each. Their stepping stone is
# the skill "minutes ago", in which someone acted less than a quarter of an hour before.

# %% tags=["hide-input"]
show_lesson("time_of_day")

# %% tags=["hide-input"]
hours = results("hours", profile)
show_training(
    hours["curve"],
    "For each seed, five curves rise from a third to near 1. That of the paper's task is the slowest.",
)
on_the_clock = show_exam(hours["exam"])

# %% [markdown]
# All three pass on every skill, the paper's own among them. Where can the answer's time now be read?

# %% tags=["hide-input"]
by_site = (
    hours["scores"]
    .query("shape == 'circular'")
    .pivot_table("score", "solver", "site", sort=False)
)
table(
    by_site,
    f"The paper's score for the circle at each site, on {settings.n} prompts.",
)

# %% [markdown]
# **By the paper's score, the time stays at TE.** The circle scores over 4 there, and under 1.5 at LP
# and A. That meets our rule, though one seed meets it by under 0.02.
#
# ## How should we ask the 3B model?
#
# A model's accuracy depends on how a question is put. We try two additions to the plain prompt,
# alone and together.
#
# One is three solved **examples**, written before the prompt. The other is the model's **chat
# template**, the markup that it was trained to see round a user's message. There the three facts are
# the user's message, and the cue begins the model's reply. Its "thinking" is switched off.
#
# Trying formats on the prompts that we go on to study would flatter the winner. So the trial has
# prompts of its own. Our rule takes the shortest format that comes within 0.05 of the best.

# %% tags=["hide-input"]
larger = get_profile(profile).larger
trial = results("formats", profile)["answers"].groupby("format", sort=False)["correct"]
formats = pd.DataFrame(
    {"format": name, **share_with_interval(int(right.sum()), len(right))}
    for name, right in trial
)
figure(
    charts.bars(formats, "share", "accuracy", by="format", width=260),
    f"Accuracy on {larger.trial} prompts of each task, with 95% intervals. Chance is a third.",
    "Four bars with wide intervals. The template with examples has the longest.",
)

# %% [markdown]
# The template with examples does best, and we use it throughout. The intervals overlap, so another
# trial might have chosen the template alone.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if profile == "book":
    with checking("Seed 0 never learns"):
        missed = final.stack().loc[lambda share: share < 0.9]
        assert missed.index.tolist() == [("seed 0", "least")] and missed.item() < 0.4
    with checking(
        "Its score is 2.0 in the model that only guesses, and 3.0 to 3.1 in the solvers"
    ):
        assert set(by_shape.idxmax(axis=1)) == {"log_linear"}
        assert by_shape["log_linear"].round(1).tolist() == [2.0, 3.0, 3.1, 3.0]
        assert periods["accuracy"].set_index("solver").loc["before", "high"] < 0.4
    with checking(
        "the score peaks at layer 2 before fine-tuning, and at layers 18 to 20 after it"
    ):
        peaks = periods["scores"].query("shape == 'log_linear'")["layer"]
        assert peaks.tolist() == [2, 20, 20, 18]
    with checking("All three pass on every skill, and"):
        assert on_lengths.min(axis=None) > 0.9
    with checking("It rises from 1.1 before fine-tuning to between 1.7 and 2.0"):
        assert by_length["log_linear"].round(1).tolist() == [1.1, 1.7, 2.0, 1.9]
    with checking("rise further, to 2.3 or more"):
        plain = by_length.drop("before")[["linear", "semicircular", "log_semicircular"]]
        assert plain.round(1).min(axis=None) == 2.3
    with checking("the paper's own among them"):
        assert on_the_clock.min(axis=None) > 0.95
    with checking("The circle scores over 4 there, and under 1.5"):
        clocks = by_site.drop("before")
        assert (
            clocks["TE"].min() > 4 and 1.48 < clocks[["LP", "A"]].max(axis=None) < 1.5
        )
    with checking("spread almost evenly on a log scale"):
        days = pd.Series(INTERVALS)
        assert days.rank().corr(np.log(days)) > 0.99
    by_format = formats.set_index("format")
    with checking("The template with examples does best"):
        assert by_format["share"].idxmax() == larger.chosen
    with checking("The intervals overlap"):
        assert by_format.loc["template", "high"] > by_format["share"].max()
