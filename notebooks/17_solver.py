# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A model that can do the task
#
# **A small model that has learned the task carries the answer's date to the last token, and its
# answer follows the dates' circle.** That is the circle of least squares: edits in the plane that SMDS finds
# do next to nothing. Its geometry does change with the question, but the question's own words do as much.
# The paper's noise does about as much harm as other noise of the same length.
#
# The paper is about models that *reason* with their shapes. But every small model so far has been at chance
# on its three-person tasks, and a model that cannot answer tells us little about how answers are
# reached. So we teach one. [The next chapter](18_larger.ipynb) tries a larger model as it comes.
#
# You will see how it is taught, and then ask it ten questions. The rule for each verdict was written
# down before the runs. The chapter reads stored tables only, and runs in about 20 seconds.
#
# As [before](02_datasets.ipynb), we read three [sites](../book/glossary.md#site). TE is the last token of the temporal
# expression, LP the last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]
import altair as alt
import numpy as np
import pandas as pd

from shapehappens.causal.damage import PUBLISHED, SMDS
from shapehappens.data.tasks.intervals import PERIODS
from shapehappens.experiments import results
from shapehappens.experiments.claim import span
from shapehappens.experiments.measures import verdicts_of
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.claim_tables import show_claims
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.experiments.solver import figures as solver_plots
from shapehappens.experiments.solver.claims import (
    as_in_figure_7,
    best_alignments,
    over_training,
)
from shapehappens.experiments.solver.cue_geometry import ALONE, EXPECTED, WHOLE
from shapehappens.experiments.solver.lessons import lesson, questions
from shapehappens.plots.theme import SCORE
from shapehappens.profiles import get_profile

settings = get_profile(profile).solvers
tables = {
    "teaching": results("teaching", profile),
    "forming": results("forming", profile),
    "reshaping": results("reshaping", profile),
    "keeping": results("keeping", profile),
    "breaking": results("breaking", profile),
    "solved": results("solved", profile),
    "closing": results("closing", profile),
    "binding": results("binding", profile),
    "calendars": results("calendars", profile),
    "periods": results("periods", profile),
    "durations": results("durations", profile),
    "hours": results("hours", profile),
    "calibration": results("calibration", profile),
}
board = scoreboard(tables, get_profile(profile))


def rows(experiment, name):
    """Return the rows of the first solver, and of the model that it began as."""
    both = tables[experiment][name].query("solver in ['before', 'seed 0']")
    return both.assign(
        model=both["solver"].map({"before": "before", "seed 0": "solver"})
    )


# %% [markdown]
# ## Teaching it
#
# We *fine-tune* SmolLM2-135M-Instruct: we train it a little further, on lessons like the one below. A
# lesson is three statements, and every question that singles out one of the three people.


# %%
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


show_lesson("dates")

# %% [markdown]
# The three dates are independent. The loss looks only at which name comes next, so nothing tells the
# model what shape to use.
#
# The word vectors and the first six of its 30 blocks stay as they were. We call the result the
# [**solver**](../book/glossary.md#solver).
#
# We teach it three times, with *seeds* that draw different lessons. Has it learned the task, or only
# its lessons? Its exam uses names that it was never taught, and combinations of months that it was
# never taught.


# %% tags=["hide-input"]
def show_training(curve, description):
    chart = charts.curves(
        curve, "accuracy", "accuracy", by="skill", x="step", width=175, height=150
    )
    figure(
        charts.panels(chart, curve, "solver"),
        f"Accuracy on {settings.course.exam} held-out lessons during training. A step has {settings.course.batch} lessons, and chance is a third.",
        description,
    )


curve, exam = (
    tables["teaching"][name].query("solver != 'control'") for name in ("curve", "exam")
)
show_training(
    curve,
    "For each seed, six curves rise from a third. The question about the month is the first to rise.",
)
table(
    exam.pivot_table("share", "solver", "skill", sort=False),
    f"Each seed's accuracy in the final exam, on {settings.exam} further lessons.",
)

# %% [markdown]
# All three have learned the task: each gets 90% or more on every skill. Every seed counts in every verdict.
#
# The question about the month is learned first. It is the stepping stone, as it needs only to match a
# word to a person.
#
# From here on, figures show seed 0. Tables and the boxes with verdicts cover all three.
#
# Training one solver takes about 20 minutes on one AMD EPYC core with bfloat16. The book does not repeat it
# unless [you ask](../book/scale.md#solvers).
#
# ## Does the answer's date reach the last token?
#
# The paper says that a date's shape flows from TE to LP and on to A. To test that, we read each
# context twice: once asking who was first, and once who was last.
#
# Under either cue we try to read out both the earliest and the latest date. One of them is the
# answer's. The other was not asked for, and is our control.

# %% tags=["hide-input"]
last_step = settings.course.checkpoints[-1]
layers = (
    rows("forming", "layers")
    .groupby(["step", "site", "date", "layer"], as_index=False, sort=False)[
        "paper_score"
    ]
    .mean()
)
layers["panel"] = layers["site"] + layers["step"].map(
    {0: ", before", last_step: ", solver"}
)
figure(
    charts.panels(
        charts.curves(
            layers, "paper_score", SCORE, by="date", floor=0, width=175, height=130
        ),
        layers,
        "panel",
    ),
    f"The paper's score for the best of a line, a half circle and a circle, on {settings.n} contexts, averaged over the two cues. TE is the date of whoever is the answer.",
    "Six panels. Before fine-tuning both dates score low at LP and A. In the solver, the date that was asked for rises above the other in the later layers.",
)

# %% [markdown]
# **By the paper's score, it does.** Before fine-tuning, both dates score near chance at LP. In the
# solver the answer's date pulls ahead from layer 17, peaks at layer 20, and stays well above the other
# date. A weaker copy appears at A.
#
# Our rule asks for more: that `discover` finds the months in order there, more clearly than before fine-tuning.

# %% tags=["hide-input"]
arrived = verdicts_of(tables["forming"]["geometry"])
table(
    arrived.set_index(["site", "cue", "solver"]).sort_index()[
        ["verdict", "p_order", "p_baseline"]
    ],
    "The verdict on the answer's month. p_baseline tests whether its order is clearer than before fine-tuning.",
    digits=3,
)

# %% [markdown]
# At LP every seed has the months in order. But that order is clearly new only under "last", and at A it is found in
# one case of six. So the rule is met in three cases of twelve, and we cannot tell that the shape flows on to A.

# %% tags=["remove-input"]
show_claims(board, "flow", solver=True)

# %% [markdown]
# ## Does the question change the geometry?
#
# F2 says that one context takes a different geometry under different cues. So each context gets three cues
# with one and the same answer: about order, about the season, and about warmth.
#
# Under each cue, we measure how well LP [aligns](../book/glossary.md#alignment) with three geometries of the answer's
# date. "Dates" is the best of a line, a half circle and a circle. The other two are clusters: four seasons, and warm or cold.

# %% tags=["hide-input"]
aligned = best_alignments(tables["reshaping"]["geometry"])
readers = {
    "the solvers": aligned.loc[WHOLE].drop("before"),
    "the solvers, given the cue alone": aligned.loc[ALONE].drop("before"),
    "before fine-tuning": aligned.loc[WHOLE].loc[["before"]],
}
table(
    pd.concat({name: each.groupby("cue").agg(span) for name, each in readers.items()}),
    f"Alignment at LP, each at its best layer, on {settings.n} contexts. Ranges are over the seeds.",
)

# %% [markdown]
# **The paper's picture reproduces.** Under each cue, the geometry that it asks about aligns best, in every seed.
#
# **But it does not survive its controls.** It is as clear with the three statements deleted, and in the model
# before fine-tuning, which only guesses. "In spring" names its class, and whoever is "first" tends to be early.
# So this picture would appear whether or not the model reshapes its context, and it cannot tell us which.

# %% tags=["remove-input"]
show_claims(board, "clusters", "reshaping", solver=True)

# %% [markdown]
# ## Does the question change what is kept?
#
# To get past the cue's words, we ask a question of our own. Among prompts whose cues are worded alike,
# how much of the *exact* date does LP hold?
#
# The measure is [R²](../book/glossary.md#r²), the share of the variance that a fit predicts. If the model keeps only
# what the question needs, the exact date should be there for order, and not for the other two.

# %% tags=["hide-input"]
kept = rows("keeping", "kept")
kept["panel"] = kept["model"] + ", " + kept["date"] + " date"
figure(
    charts.panels(
        charts.curves(kept, "r2", "R² at LP", by="cue", floor=0, height=140),
        kept,
        "panel",
        2,
    ),
    f"How much of a date can be read at LP under each cue, on {settings.n} contexts. Values below 0 are drawn at 0.",
    "Four panels. The answer's date stays at zero before fine-tuning, and in the solver peaks at layer 20 under all three cues. Another's date fades with depth in both.",
)

# %% [markdown]
# **About as much of the date is there under every cue.** A question about warmth needs one bit. Yet at
# its best layer LP predicts 30% to 44% of the date's variance, against 33% to 38% under a question about
# order. We find no sign that the question strips the rest away.
#
# Another person's date is there too, in the earlier layers, and is gone by layer 24. That was so before
# fine-tuning as well. What the solver has learned is to fetch the *answer's* date.

# %% tags=["remove-input"]
show_claims(board, "date_kept", solver=True)

# %% [markdown]
# ## Does noise in the shape destroy the answer?
#
# Now we can run [the paper's test of F3](08_interventions.ipynb) on two of its own tasks, with its
# own settings. Noise of size σ goes into TE in the first layer, in a [subspace](../book/glossary.md#subspace) of m
# dimensions.

# %% tags=["hide-input"]
noise = rows("breaking", "noise")
as_drawn = noise.sort_values(["task", "m", "sigma"], kind="stable")
as_drawn["panel"] = as_drawn["task"] + ", m = " + as_drawn["m"].astype(str)
figure(
    charts.panels(
        charts.curves(
            as_drawn,
            "accuracy",
            "accuracy",
            by="kind",
            x="sigma",
            x_title="σ",
            log_x=True,
            width=175,
            height=130,
        ),
        as_drawn,
        "panel",
        len(settings.dimensions),
    ),
    f"The solver, drawn as in the paper's Fig. 7: both kinds of noise at equal σ, on {settings.edited} prompts.",
    "Six panels of two curves. Noise in the SMDS subspace lowers accuracy as it grows, and sooner than the control does.",
)
every_seed = tables["breaking"]["noise"]
grid = as_in_figure_7(every_seed).groupby(["m", "sigma"])
sizes = every_seed.groupby(["m", "sigma", "kind"])["length"].agg(span).unstack()
table(
    grid[[SMDS, PUBLISHED]]
    .agg(span)
    .add_suffix(": accuracy")
    .join(sizes.add_suffix(": length"))
    .query("sigma >= 5"),
    "Ranges over the seeds and the two tasks. An edit's length is in spreads: the typical distance of a state from the mean state.",
)

# %% [markdown]
# **With 100 or 500 dimensions, the paper's result appears within the authors' range**, which ends at σ = 50. In every seed
# and task, SMDS noise halves the lead over chance at a σ where the control costs under 0.05.
#
# **In a plane it does not.** There σ = 50 costs under a tenth. The result needs σ = 300, which we added
# afterwards, and then it appears in five cases of six.
#
# The lengths say why. In every subspace, the harm comes once the edit is 3 to 6 spreads long. A σ does not carry over between
# models, so the paper's own may reach that length sooner.
#
# Accuracy can fall below a third, because only the right person's date is damaged. The solver then
# prefers the other two.

# %% tags=["remove-input"]
show_claims(board, "noise", solver=True)

# %% [markdown]
# ### With controls of equal length
#
# At equal σ the random edit is far shorter than the SMDS one. So we stretch it to the same length,
# and add a harder control: a random plane among the directions in which the states vary most.

# %% tags=["hide-input"]
fair = tables["breaking"]["fair"].set_index(["solver", "kind"])
gaps = {
    "accuracy_gap": "SMDS less this",
    "accuracy_gap_low": "low",
    "accuracy_gap_high": "high",
}
table(
    fair[["length", "clean", "accuracy", *gaps]].rename(columns=gaps),
    f"Accuracy on {settings.compared} prompts of date, under noise in a plane at σ = {settings.plane_sigma:.0f}. The difference has a paired 95% interval.",
)

# %% [markdown]
# **The difference is gone.** At equal length, the SMDS plane costs at most 0.03 more accuracy than a random one, and the
# intervals rule out a gap above 0.09. A plane among the top directions does at least as much harm.
#
# So this noise shows that the solver needs the token. It does not single out the shape. We used only
# the paper's penalty here, and [ours did
# better](08_interventions.ipynb#at-later-layers-and-with-the-papers-penalty) on easier tasks.
#
# [`causal_test`](../book/causal.md) asks a sharper question: can the circle put in a month that its
# fit never saw?

# %% tags=["hide-input"]
used = tables["breaking"]["verdicts"].set_index("solver")
table(
    used[["verdict", "accuracy", "p", "carried"]],
    "The verdict of causal_test on the circle, in the first layer.",
    digits=3,
)

# %% [markdown]
# In each seed the true order leads most shuffled ones, but not by enough for a verdict.

# %% tags=["remove-input"]
show_claims(board, "fair_random_as_published", "fair_top", solver=True)

# %% [markdown]
# ## Which comes first, the shape or the skill?
#
# The paper finds that better shapes go with better accuracy, across models. We can ask it of one
# model as it learns, from the [checkpoints](../book/glossary.md#checkpoint) that we kept along the way.

# %% tags=["hide-input"]
scores, accuracy = rows("forming", "scores"), rows("forming", "accuracy")
course = over_training(scores, accuracy)
by_date = course.melt("step", ["asked", "not asked"], "date", "score")
figure(
    alt.hconcat(
        charts.curves(
            course.assign(of="first and last"),
            "accuracy",
            "accuracy",
            by="of",
            x="step",
        ),
        charts.curves(by_date, "score", "best score at LP", by="date", x="step"),
    ).resolve_scale(color="independent"),
    "Accuracy and the shape's score at each checkpoint.",
    "Accuracy rises from a third to near 1. The score of the date that was asked for rises over the same steps.",
)
points = rows("forming", "points")
figure(
    solver_plots.forming(points, accuracy),
    f"Move the slider through training. Held-out contexts at LP, layer {points['layer'].iloc[0]}, projected onto a circle of their earliest date. That date is the answer's on the left, and the control on the right.",
    "Two scatter plots with a slider. At the last checkpoint the colours on the left are in order along an arc.",
)

# %% [markdown]
# **They come together.** Up to step 150 the solver guesses on "first" and "last", and LP has no
# shape. By step 200 both have jumped, and in seed 2 both wait until step 250. Our checkpoints are 50 steps apart,
# so a smaller lead would be missed.
#
# The checkpoints of one run are not independent, so the correlation below describes this run, and no
# more.

# %% tags=["remove-input"]
show_claims(board, "correlation", solver=True)

# %% [markdown]
# ## Does the task choose the shape?
#
# The paper finds a circle at LP, and explains it by the year's looping. But "first" and "last" need
# only a line: nothing in them joins December to January. Which shape wins for the solver?

# %% tags=["hide-input"]
table_4 = tables["solved"]["scores"].pivot_table("score", "solver", "shape", sort=False)
table(
    table_4,
    f"The paper's score at LP for each of the authors' shapes, on {settings.n} prompts.",
    digits=1,
)

# %% [markdown]
# The half circle wins in every seed. The circle has risen too, as a circle can be read from a half circle.
#
# One skill does join them. "The next person that took a bus after November was" may have a January
# date as its answer. Do the months at LP then close into a circle? Their [gap](../book/glossary.md#gap) says so if it is near 0.

# %% tags=["hide-input"]
by_cue = verdicts_of(tables["closing"]["geometry"]).merge(tables["closing"]["accuracy"])
by_cue = (
    by_cue.rename(columns={"share": "accuracy"})
    .set_index(["cue", "solver"])
    .sort_index()
)
table(
    by_cue[["accuracy", "verdict", "gap", "gap_low", "gap_high"]],
    f"The answer's month at LP under each cue, on {settings.n} prompts. The month that a cue names is taken out first.",
)

# %% [markdown]
# **In two seeds of three, the year closes when the question needs it to.** Under "first" and "last" it is open in every seed.
# That is the paper's explanation at work. Seed 1 keeps an open arc under "next", and answers as well as seed 2.

# %% tags=["remove-input"]
show_claims(board, "at_the_last_token", "closes", solver=True)

# %% [markdown]
# ## Does the shape follow a made-up calendar?
#
# The months were in order before we taught anything. So is their shape at LP there because the task
# needs it, or is it only inherited from English?
#
# To tell, we teach a **control solver** a made-up calendar. Its year runs June, February, September,
# and so on, and its seasons follow that order. All else is the same, but its course is twice as long,
# as it has a calendar to unlearn.

# %% tags=["hide-input"]
made_up = tables["teaching"]["exam"].query("solver == 'control'").set_index("skill")
table(
    made_up[["share", "low", "high"]].rename(columns={"share": "accuracy"}),
    f"The control solver's final exam, after {settings.control_checkpoints[-1]} steps, with 95% intervals.",
)

# %% [markdown]
# It passes on every skill. We now measure how well its months [align](../book/glossary.md#alignment)
# with either order, at each layer.

# %% tags=["hide-input"]
orders = tables["calendars"]["layers"]
places = {"TE": "TE", "first": "LP, “first”", "last": "LP, “last”"}
orders = orders.assign(panel=orders["solver"] + ", " + orders["reading"].map(places))
figure(
    charts.panels(
        charts.curves(
            orders, "alignment", "alignment", by="order", width=175, height=120
        ),
        orders,
        "panel",
    ),
    f"The best alignment of a line, a half circle and a circle, on {settings.n} contexts. The rows are the model before fine-tuning, the control solver, and the three solvers that were taught English dates. The first two read the same prompts.",
    "Fifteen panels of two curves. Only in the control solver does the made-up order rise to near 1, while the English order falls.",
)

# %% [markdown]
# **It follows the calendar that it was taught.** At TE the months enter in the English order, since
# the first six blocks were not trained. By layer 14 the made-up order has replaced it.
#
# At LP only the made-up order appears. The solvers that were taught English dates show the reverse. So
# the order at LP serves the task, and is no mere inheritance.
#
# Before fine-tuning, the made-up order reaches 0.52 under "first". With only twelve months to compare,
# that is within chance (p = 0.11).
#
# This is one run of one made-up calendar, and its alignment does not say which of the three shapes it uses.

# %% tags=["remove-input"]
show_claims(board, "own_calendar", solver=True)

# %% [markdown]
# ## Does swapping two dates swap the answer?
#
# The paper suggests that a model *binds* each person to a place on the shape. If so, then exchanging
# two people's places should exchange the answer, with the text unchanged.
#
# We exchange only the part of their states that lies in the circle. The [positive
# control](../book/glossary.md#positive-control) exchanges all that marks the month. The other control uses a circle of
# shuffled months, and is stretched to the same length in each prompt.
#
# There are two ways to say which part lies in the circle. One is the plane that SMDS *reads* from.
# The other, by least squares, is the plane along which the months themselves differ.

# %% tags=["hide-input"]
swaps = rows("binding", "swaps").assign(at=lambda t: "layer " + t["layer"].astype(str))
figure(
    charts.panels(
        charts.bars(swaps, "share", "answers swapped", by="kind", width=170),
        swaps,
        "at",
        2,
    ),
    f"How often the other person becomes the answer, in {settings.edited} prompts, with 95% intervals.",
    "Four panels of six bars. Swapping the whole month has the longest bar in the early layers.",
)

# %% tags=["hide-input"]
early = tables["binding"]["swaps"].query("layer == layer.min()")
table(
    early.groupby("kind", sort=False)[["share", "length"]]
    .agg(span)
    .rename(columns={"share": "answers swapped"}),
    "The same in the first of those layers, as ranges over the seeds. An edit's length is in spreads.",
)

# %% [markdown]
# **In the plane of least squares, yes.** Up to layer 12, exchanging two dimensions exchanges the answer in 55% to 66% of
# the prompts. An equally long exchange of shuffled months does so in 23% to 30%.
#
# **In the SMDS plane, no.** It swaps at most 1%. That edit is much shorter, but stretched to the same length it still stays
# under a fifth. A direction from which a feature can be read need not be one that the model listens to.
#
# By layer 18 even the whole month has no effect. LP has already fetched what it needs.

# %% tags=["remove-input"]
show_claims(board, "binding", solver=True)

# %% [markdown]
# ## Is a length of time carried on a log scale?
#
# Not all of the paper's shapes are circles. In `periodic` three people each have a habit, such as
# going swimming every 2 weeks, and the cue asks who does it most often. At LP the paper finds the
# answer's period on a logarithmic line, on which each doubling is an equal step.
#
# We teach this task to three new solvers. They share a start of 200 steps on dates, which takes 12
# minutes on two cores of an Intel Ice Lake. Each then spends 16 to 19 minutes on lessons like this.

# %%
show_lesson("periodic")

# %% [markdown]
# The cue "just less than" is a second stepping stone. It names a period that nobody has, and the
# answer is whoever has the next longer one. A match is then not enough, but a near match helps. We
# added it after [trials without it](../book/deviations.md) learned no comparison.


# %% tags=["hide-input"]
def show_exam(exam):
    shares = exam.pivot_table("share", "solver", "skill", sort=False)
    table(shares, f"Accuracy in the final exam, on {settings.exam} further lessons.")
    return shares


periods = tables["periods"]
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

# %%
show_lesson("duration")

# %% tags=["hide-input"]
durations = tables["durations"]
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

# %% tags=["remove-input"]
show_claims(board, "logarithm", solver=True)

# %% [markdown]
# ## Does the time of day stay where it is written?
#
# In `time_of_day` three people each do something at a fixed time. The cue says what time it is now,
# and asks who did it last. That can mean counting back through midnight, so a circle would help.
#
# The paper finds the clock's circle at TE, but hardly at LP or A, and [so did
# we](05_shapes.ipynb#is-the-clock-round). Is that only because the models could not do the task?
#
# Three more solvers go on from the same start, for about 20 minutes each. Their stepping stone is
# the skill "minutes ago", in which someone acted less than a quarter of an hour before.

# %%
show_lesson("time_of_day")

# %% tags=["hide-input"]
hours = tables["hours"]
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

# %% tags=["remove-input"]
show_claims(board, "clock", solver=True)

# %% [markdown]
# ## What this does not show
#
# **A fine-tuned small model is not a large instruction-tuned one.** The solver learned these
# questions and nothing else, and may answer them in a way of its own.
#
# **It is one recipe.** Its three runs on dates agree on most questions, but not on whether the year closes.
#
# ## Take-aways
#
# - A model that can do the task carries the answer's date to the last token. The shape and the skill
#   arrive together.
# - The task sets the order: taught a made-up calendar, a solver puts its months in that order.
# - The geometry at LP follows the question, but the question's words alone give it too. About as much of the date
#   comes along whatever was asked.
# - The paper's log line for `periodic` wins before the task is learned, and scores higher after. On
#   `duration` it loses to a plain line.
# - A solver of the clock, like the paper's models, scores high only where the time is written.
# - The paper's noise test is met with its own control, though in a plane only beyond its range of σ. It is
#   not met with a control of equal length.
# - Swapping two dates within the circle of least squares swaps the answer, and within the SMDS plane it does not. The first is the best evidence in this book that
#   the shape is used on the paper's own task.
#
# ## Exercises
#
# **In which order do the skills arrive?** (Easy, 5 minutes.) Find the first step at which each skill
# passes 80%. *Hint:* `curve` has a row per seed, step and skill.

# %% tags=["hide-cell", "solution"]
# Solution
arrives = (
    rows("teaching", "curve")
    .query("accuracy > 0.8")
    .groupby("skill")["step"]
    .min()
    .sort_values()
)
say(", ".join(f"{skill} at {step}" for skill, step in arrives.items()) or "None does.")

# %% [markdown]
# **Could the exam be passed from memory?** (Easy, 5 minutes.) Draw 500 lessons of each role, and
# count the names and the sets of months that they share. *Hint:* a lesson has `names` and `groups`.

# %% tags=["hide-cell", "solution"]
# Solution
taught, held_out = (
    [lesson(seed, role) for seed in range(500)] for role in ("taught", "exam")
)
names, sets = (
    set.intersection(
        *(
            {part for each in some for part in parts(each)}
            for some in (taught, held_out)
        )
    )
    for parts in (lambda each: each.names, lambda each: [tuple(sorted(each.groups))])
)
say(f"They share {len(names)} names and {len(sets)} sets of months.")

# %% [markdown]
# **How much shorter is the published control?** (Medium, 10 minutes.) Compare the lengths of the two
# edits at equal σ, for each m. *Hint:* `noise` has a column `length`. You should see a factor of 6 or
# more at every m.

# %% tags=["hide-cell", "solution"]
# Solution
lengths = noise.query("sigma == @settings.sigmas[-1]").pivot_table(
    "length", ["task", "m"], "kind"
)
table(
    (lengths[SMDS] / lengths[PUBLISHED]).dropna().unstack(),
    "How many times longer the SMDS edit is.",
    digits=1,
)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    with checking("Its exam uses names that it was never taught"):
        assert not names and (not sets)
    with checking("each gets 90% or more on every skill"):
        assert exam["share"].min() >= 0.9
    with checking("that order is clearly new only under"):
        ordered = arrived[~arrived["verdict"].isin(["none", "cluster"])]
        assert ordered["site"].value_counts().to_dict() == {"LP": 6, "A": 1}
        assert ordered.query("p_baseline <= 0.01")["cue"].tolist() == ["last"] * 3
    with checking("the geometry that it asks about aligns best, in every seed"):
        assert board.loc["clusters", "solver_count"] == "9 of 9"
    with checking("It is as clear with the three statements deleted"):
        for cue, own in EXPECTED.items():
            assert (
                np.ptp(aligned[own].xs(cue, level="cue").drop((ALONE, "before"))) < 0.1
            )
    with checking("The question about the month is learned first"):
        assert arrives.index[0] == "month"
    with checking("It passes on every skill"):
        assert made_up["share"].min() > 0.9
    with checking("the made-up order reaches 0.52"):
        untaught = orders.query("solver == 'before' and order == 'made-up'")
        assert (round(untaught["alignment"].max(), 2), untaught["p"].min()) == (
            0.52,
            0.11,
        )
    with checking("By layer 14 the made-up order has replaced it"):
        at_te = orders.query("solver == 'control' and reading == 'TE'").pivot(
            index="layer", columns="order", values="alignment"
        )
        assert (
            at_te.loc[6, "English"] > 0.9
            and at_te.loc[14, "English"] < 0.2 < 0.8 < at_te.loc[14, "made-up"]
        )
    with checking("At LP only the made-up order appears"):
        at_lp = orders.query("reading != 'TE' and p <= 0.01")
        assert set(zip(at_lp["solver"], at_lp["order"], strict=True)) == {
            ("control", "made-up"),
            *((f"seed {seed}", "English") for seed in range(3)),
        }
    with checking("pulls ahead from layer 17, peaks at layer 20"):
        solver = layers.query("step == @last_step").pivot_table(
            "paper_score", "layer", ["site", "date"]
        )
        lead = solver["LP", "asked"] - solver["LP", "not asked"]
        assert solver["LP", "asked"].idxmax() == 20 and lead[16] < 0.1 < 0.3 < lead[17]
    with checking("A weaker copy appears at A"):
        assert 1.5 < solver["A", "asked"].max() < solver["LP", "asked"].max()
    with checking("Before fine-tuning, both dates score near chance at LP"):
        assert layers.query("step == 0 and site == 'LP'")["paper_score"].max() < 1.3
    with checking("LP predicts 30% to 44% of the date's variance"):
        r2 = tables["keeping"]["kept"].query("solver != 'before'")
        best = r2.pivot_table("r2", "solver", ["date", "cue"], aggfunc="max")[
            "the answer's"
        ]
        assert [span(best["warmth"]), span(best["order"])] == [
            "0.30 to 0.44",
            "0.33 to 0.38",
        ]
    with checking("is gone by layer 24"):
        assert kept.query('layer == 24 and date != "the answer\'s"')["r2"].max() < 0.05
    with checking("By step 200 both have jumped"):
        runs = over_training(tables["forming"]["scores"], tables["forming"]["accuracy"])
        for jumped in ("accuracy > 0.5", "asked > 1.4"):
            assert runs.query(jumped).groupby("solver")["step"].min().tolist() == [
                200,
                200,
                250,
            ]
    with checking("The half circle wins in every seed"):
        assert set(table_4.idxmax(axis=1)) == {"semicircular"}
    with checking("In two seeds of three, the year closes"):
        closed = by_cue.index[by_cue["verdict"] == "circular"]
        assert closed.tolist() == [("next", "seed 0"), ("next", "seed 2")]
        assert_near(
            by_cue.loc["next", "accuracy"][["seed 1", "seed 2"]], 0.83, within=0.005
        )
    with checking("exchanges the answer in 55% to 66% of"):
        shares = tables["binding"]["swaps"].pivot(
            index=["layer", "solver"], columns="kind", values="share"
        )
        circle, shuffled = shares.loc[:12].filter(like="least squares").T.to_numpy()
        assert (span(circle), span(shuffled)) == ("0.55 to 0.66", "0.23 to 0.30")
    with checking("It swaps at most 1%"):
        assert max(shares["SMDS plane"].max(), shares.loc[18].max(axis=None)) < 0.015
        assert shares.filter(like="SMDS").max(axis=None) < 0.2
    with checking("the paper's result appears within the authors' range"):
        cases = as_in_figure_7(every_seed).query("appears")
        assert len(cases.query("m > 2").groupby(["solver", "task", "m"])) == 12
    with checking("and then it appears in five cases of six"):
        assert cases.query("m == 2")["sigma"].tolist() == [300] * 5
        assert (
            every_seed.query("m == 2 and sigma <= 50").eval("clean - accuracy").max()
            < 0.1
        )
    with checking("the harm comes once the edit is 3 to 6 spreads long"):
        harmful = cases.merge(every_seed.query("kind == @SMDS"))
        assert (
            harmful.groupby(["solver", "task", "m"])["length"].min().between(3, 6).all()
        )
    with checking("the SMDS plane costs at most 0.03 more accuracy"):
        random, top = (
            fair.xs(kind, level="kind")
            for kind in ("random subspace", "top components")
        )
        assert (
            random["accuracy_gap"].min() > -0.035
            and random["accuracy_gap_low"].min() > -0.09
        )
        assert top["accuracy_gap"].min() > 0
    with checking("a factor of 6 or more at every m"):
        assert (lengths[SMDS] / lengths[PUBLISHED]).min() > 6
    with checking("but not by enough for a verdict"):
        assert set(used["verdict"]) == {"not tested"} and used["p"].max() < 0.1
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
    with checking("spread almost evenly on a log scale"):
        days = pd.Series(PERIODS)
        assert days.rank().corr(np.log(days)) > 0.99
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
