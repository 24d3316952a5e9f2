# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A model of the paper's size
#
# **A model of the paper's size can do four of its eight tasks as it comes. On one, its last token
# holds the paper's logarithmic scale.** On `date`, noise in the circle's plane harms its answers a little, and
# more than random noise of equal length does. Against noise among the top directions, we cannot tell.
#
# [The solver](17_solver.ipynb) had to be taught the task. The paper's models were not, and its main
# ones have about 3 billion parameters. So we now take a model of that size, SmolLM3-3B, and change
# none of its weights.
#
# You will see which tasks it can do, and then test the paper's three claims on them. The
# rules were written down before the runs. The chapter reads stored tables only, and runs in a few
# seconds.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.causal.damage import PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.causal.scoring import share_with_interval
from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.claim_tables import show_claims
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.plots.theme import SCORE
from shapehappens.profiles import get_profile

settings = get_profile(profile).larger
trial, larger = results("formats", profile)["answers"], results("larger", profile)
board = scoreboard({"larger": larger}, get_profile(profile))
SIZES = {1: ", shorter", 2: ", longer"}


def accuracy_by(column, answers):
    """Return the share of right answers in each group, with its interval."""
    groups = answers.groupby(column, sort=False)["correct"]
    rows = {name: share_with_interval(int(c.sum()), len(c)) for name, c in groups}
    return pd.DataFrame(rows).T.rename_axis(column).reset_index()


# %% [markdown]
# ## How should we ask?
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
formats = accuracy_by("format", trial)
figure(
    charts.bars(formats, "share", "accuracy", by="format", width=260),
    f"Accuracy on {settings.trial} prompts of each task, with 95% intervals. Chance is a third.",
    "Four bars with wide intervals. The template with examples has the longest.",
)

# %% [markdown]
# The template with examples does best, and we use it from here on. The intervals overlap, so another
# trial might have chosen the template alone.
#
# ## Which tasks can it do?
#
# Next comes an exam, on new prompts. A task is passed if its whole interval lies above chance.

# %% tags=["hide-input"]
exam = larger["exam"]
table(
    exam.set_index("task")[["share", "low", "high"]].rename(
        columns={"share": "accuracy"}
    ),
    f"Accuracy on {settings.exam} prompts of each task, with 95% intervals. Chance is a third.",
)

# %% [markdown]
# **It passes four of the eight:** `date`, `date_temperature`, `duration` and `periodic`. The exam is
# short, so it may well be above chance on some of the others too.
#
# A pass among eight tries could be luck, so we measure each of the four again on further prompts.

# %% tags=["hide-input"]
again = larger["accuracy"].set_index(["model", "task"])
table(
    again[["share", "low", "high", "n"]].rename(
        columns={"share": "accuracy", "n": "prompts"}
    ),
    "Accuracy on the further prompts, with 95% intervals. The second model is the control below.",
)

# %% [markdown]
# All four passes stand. But the model is far from perfect: it gets about half of `date` and of `duration` right.
#
# ## Does the last token hold the paper's shape?
#
# In the small models, the circle at [LP](../book/glossary.md#site), the last token of the prompt,
# [went away](05_shapes.ipynb#the-prompts-alone-can-draw-the-circle) once a prompt's three dates were
# independent. But those models could not find the answer. This one often can, and its dates are
# independent too.
#
# We score the authors' shapes as they do, at LP and at TE, the date's own token. TE is the [positive
# control](../book/glossary.md#positive-control): it shows whether so few prompts can reveal a circle
# at all. An untrained network reads the same text, to show what the words alone give.

# %% tags=["hide-input"]
scores = larger["scores"].assign(panel=lambda t: t["model"] + ", " + t["site"])
on_dates = scores.query("task == 'date'")
figure(
    charts.panels(
        charts.bars(on_dates, "score", SCORE, control="shuffled", width=170),
        on_dates,
        "panel",
        2,
    ),
    f"The paper's score on {settings.n} prompts of the task on dates. The white dot is the score with shuffled labels.",
    "Four panels of bars, for two models and two sites. The bars are long at TE and short at LP.",
)

# %% [markdown]
# **We find no circle at LP.** It scores 1.00 there, and 0.96 with shuffled labels. At TE it stands
# far above its shuffled score, so these prompts can reveal a strong circle. A faint one could be missed:
# [the run on 500 right answers](20_table_four.ipynb#does-the-circle-win-in-a-model-of-the-papers-size) is the better test.
#
# The half circle wins at LP, and it and the line do stand above their shuffled scores. But they do so
# in the untrained network too. The cue's own word can do that: the date of whoever was "first" tends to be early.
#
# On `duration` and `periodic` the paper finds a logarithmic scale at LP, `log_linear`. Does this model
# have one?

# %% tags=["hide-input"]
at_lp = scores.query("site == 'LP'")
table(
    at_lp.pivot_table("score", "shape", ["task", "model"], sort=False).drop(
        columns=["date", "date_temperature"], level="task", errors="ignore"
    ),
    "The paper's score at LP on the two tasks about intervals.",
)

# %% [markdown]
# **On `periodic` it does.** The logarithmic scale wins with 2.55, where the untrained network has 0.97.
# The paper's three main models score 3.66 to 3.83.
#
# On `duration` the scale can be read too, but a logarithmic half circle scores a little higher. So our
# rule is not met there.
#
# The two models also differ in size, so not all of their difference need come from training.
#
# On `date_temperature` both models have the paper's clusters at LP, with scores of 6.27 and 1.99. That gives no
# verdict: the cue names the class, and two classes [fit every shape](04_is_it_real.ipynb#6-two-classes-fit-every-shape).

# %% tags=["remove-input"]
show_claims(board, "larger_at_the_last_token")

# %% [markdown]
# ## Does the question change what is kept?
#
# Does a question that needs less of the date keep less of it? We ask that [as we did of the
# solver](17_solver.ipynb#does-the-question-change-what-is-kept), on the same contexts. Each is read under two cues that
# this model can answer: one about order, and one about warmth.
#
# Order needs the exact date, and warmth needs one bit. So LP should keep more of the date under
# order. We measure that by [R²](../book/glossary.md#r²), among prompts whose cues have the same words.

# %% tags=["hide-input"]
kept = larger["kept"][larger["kept"]["date"] == "the answer's"]
figure(
    charts.panels(
        charts.curves(kept, "r2", "R² at LP", by="cue", floor=0, height=140),
        kept,
        "model",
        2,
    ).resolve_scale(x="independent"),
    f"How much of the answer's date can be read at LP, on {settings.contexts} contexts. Values below 0 are drawn at 0.",
    "Two panels. In the trained model the curve for warmth rises in the later layers, and that for order stays near zero. In the untrained network both stay near zero.",
)

# %% [markdown]
# **This test cannot tell.** Under order, almost none of the date can be read, so there is nothing
# for another question to strip away.
#
# More of it is there under warmth, which is the reverse of what our rule looks for. But the model also
# answers that cue better, in 66% of these prompts against 47%. So the curves differ in more than the question.

# %% tags=["remove-input"]
show_claims(board, "larger_date_kept")

# %% [markdown]
# ## Does noise in the shape hurt?
#
# As in [the paper's test of F3](08_interventions.ipynb), we add noise to TE in the first layer, within the
# [subspace](../book/glossary.md#subspace) that SMDS finds. That is a plane for `date`, and a line for the other three tasks.
#
# The paper's control is a random subspace at the same σ, which makes a far shorter edit. The
# other two controls are as long as the SMDS edit.
#
# We use two sizes of noise, about 4 and 24 times the [spread](../book/glossary.md#spread). We added the longer one after the
# shorter had done no clear harm on `date`.
#
# With few prompts, accuracy is a coarse measure. So we look at the log-probability of the right
# answer: it falls if the noise does harm.

# %% tags=["hide-input"]
noise = larger["noise"].assign(
    low=lambda t: t["change_low"],
    high=lambda t: t["change_high"],
    panel=lambda t: t["task"] + t["size"].rank(method="dense").map(SIZES),
)
figure(
    charts.panels(
        charts.intervals(noise, "change", "change in log-probability", by="kind"),
        noise,
        "panel",
        2,
    ),
    f"The effect of each kind of noise on {settings.edited} prompts of each task, with 95% intervals. Left of the line is harm.",
    "Eight panels of four intervals. Most cross zero. Those for date_temperature lie furthest left, except for the published control.",
)

# %% [markdown]
# **So few prompts settle little.** Only on `date_temperature` does SMDS noise do clear harm, and equally long noise
# among the top components does as much there.
#
# One comparison favours the paper. On `date`, the shorter SMDS edit leaves a log-probability 0.155 lower than an equally long
# random one, and that interval excludes 0. Among so many comparisons, it could be luck. So we repeat it on new prompts.

# %% tags=["hide-input"]
repeat = larger["repeat"].set_index("kind")
gaps = {"gap": "SMDS less this", "gap_low": "low", "gap_high": "high"}
table(
    repeat[["length", "clean", "accuracy", "change", *gaps]].rename(columns=gaps),
    f"The shorter noise on {settings.repeated} new prompts of date. Clean is the accuracy without noise. The last four columns are in log-probability, with a paired 95% interval.",
)

# %% [markdown]
# **It holds.** SMDS noise lowers the log-probability by 0.22 more than random noise of equal length (0.11 to 0.34). It beats the
# published control too. This is our one result in which the paper's own edit survives that control on the paper's own task.
#
# The harm is small. Accuracy goes from 0.46 to 0.44, and part of the gap arises because the random noise helps a little.
#
# Against noise among the top components, the log-probability cannot tell: the gap is 0.06 (−0.07 to 0.18). By accuracy SMDS noise does
# worse than that control too, but our rule named the log-probability.

# %% tags=["remove-input"]
show_claims(board, "larger_noise", "larger_fair_random", "larger_fair_top")

# %% [markdown]
# ## What this does not show
#
# **It is one model, on few prompts.** It is not among the paper's models, and in this chapter we keep the prompts that
# it gets wrong, where the paper drops them.
#
# **Of the tasks that the paper edits, it can do only `date`,** and it gets under half of the edited prompts right. So the noise has
# little accuracy to take away.
#
# **Its control is small.** The boxes call the untrained network a twin, but it has only 135 million
# parameters.
#
# ## Take-aways
#
# - A model of 3 billion parameters can do some of the paper's tasks as it comes.
# - Of the paper's shapes at the last token, we find the logarithmic scale, and not the circle.
# - On `date`, noise in the circle's plane does a little more harm than random noise of equal length. On the other
#   tasks our prompts are too few to tell.
#
# ## Exercises
#
# **Did the trial predict the exam?** (Easy, 5 minutes.) For the chosen format, set each task's
# accuracy in the trial beside that in the exam. Why should the trial be the higher on average?
# *Hint:* `trial` has a row per prompt, and we picked the format that did best on it.

# %% tags=["hide-cell", "solution"]
# Solution
chosen = trial[trial["format"] == settings.chosen].groupby("task")["correct"].mean()
both = pd.DataFrame({"trial": chosen, "exam": exam.set_index("task")["share"]})
both.loc["mean"] = both.mean()
table(both, "The winner of a noisy trial was partly lucky, and the luck does not last.")

# %% [markdown]
# **How hard is the exam?** (Easy, 5 minutes.) Find the fewest right answers that pass it. *Hint:*
# `share_with_interval(right, n)` returns the interval's lower end as `low`.

# %% tags=["hide-cell", "solution"]
# Solution
passing = [
    right
    for right in range(settings.exam + 1)
    if share_with_interval(right, settings.exam)["low"] > 1 / 3
]
say(f"It takes {min(passing)} of {settings.exam}.")

# %% [markdown]
# **How many prompts would the noise need?** (Medium, 10 minutes.) Suppose that on `date` the shorter SMDS
# edit's true change is the one that we measured. Estimate how many prompts would put its interval below zero.
# *Hint:* an interval narrows with the square root of their number.

# %% tags=["hide-cell", "solution"]
# Solution
own = noise.query("task == 'date' and kind == @SMDS").iloc[0]
needed = settings.edited * ((own["change_high"] - own["change"]) / own["change"]) ** 2
say(f"About {needed:,.0f}.")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if profile == "book":
    with checking("The template with examples does best"):
        by_format = formats.set_index("format")
        assert by_format["share"].idxmax() == settings.chosen
    with checking("The intervals overlap"):
        assert by_format.loc["template", "high"] > by_format["share"].max()
    with checking("It passes four of the eight"):
        passed = exam.query("above_chance")["task"].tolist()
        assert passed == ["date", "date_temperature", "duration", "periodic"]
    with checking("Why should the trial be the higher on average?"):
        assert both.loc["mean", "trial"] > both.loc["mean", "exam"]
    with checking("Under order, almost none of the date can be read"):
        best = kept.groupby(["model", "cue"], sort=False)[["r2", "accuracy"]].max()
        assert best["r2"].drop((settings.model.label, "warmth")).max() < 0.1
        assert best.loc[(settings.model.label, "warmth"), "r2"] > 0.2
    with checking("in 66% of these prompts against 47%"):
        right = best.loc[settings.model.label, "accuracy"].round(2)
        assert right.to_dict() == {"warmth": 0.66, "order": 0.47}
    with checking("about 4 and 24 times the"):
        by_kind = noise.set_index("kind")
        assert set(by_kind.loc[SMDS, "length"].round()) == {4, 23, 24}
    with checking("That is a plane for"):
        assert by_kind.loc[SMDS, "m"].tolist() == [2, 2, 1, 1, 1, 1, 1, 1]
    with checking("Only on `date_temperature` does SMDS noise do clear harm"):
        for clear in (
            by_kind.loc[SMDS].query("high < 0"),
            by_kind.loc[PUBLISHED].query("gap_high < 0"),
        ):
            assert clear["task"].tolist() == ["date_temperature"] * 2
        warmth = by_kind.query("task == 'date_temperature'")
        assert (warmth.loc[PUBLISHED, "high"] > 0).all()
    with checking("among the top components does as much there"):
        assert (warmth.loc[TOP, "gap"] > 0).all()
        assert (by_kind.loc[TOP, "gap_high"] > 0).all()
    with checking("leaves a log-probability 0.155 lower"):
        first = by_kind.loc[RANDOM].query("task == 'date'").iloc[0]
        assert round(first["gap"], 3) == -0.155 and first["gap_high"] < 0
    with checking("lowers the log-probability by 0.22 more than random noise"):
        assert repeat.loc[RANDOM, list(gaps)].astype(float).round(2).tolist() == [
            -0.22,
            -0.34,
            -0.11,
        ]
        assert repeat.loc[PUBLISHED, "gap_high"] < 0 < repeat.loc[RANDOM, "change"]
    with checking("Accuracy goes from 0.46 to 0.44"):
        assert repeat.loc[SMDS, ["clean", "accuracy"]].astype(float).round(
            2
        ).tolist() == [0.46, 0.44]
    with checking("the gap is 0.06 (−0.07 to 0.18)"):
        assert repeat.loc[TOP, list(gaps)].astype(float).round(2).tolist() == [
            -0.06,
            -0.18,
            0.07,
        ]
        assert repeat.loc[TOP, "accuracy_gap_high"] < 0
    with checking("All four passes stand"):
        confirmed = again.loc[settings.model.label]
        assert confirmed["above_chance"].all()
        assert confirmed["share"][["date", "duration"]].round(1).tolist() == [0.5, 0.5]
    with checking("It scores 1.00 there, and 0.96 with shuffled labels"):
        by_shape = scores.set_index(["model", "task", "site", "shape"])[
            ["score", "shuffled"]
        ]
        trained, untrained = (
            by_shape.xs(model).sort_index() for model in scores["model"].unique()
        )
        assert trained.loc["date", "LP", "circular"].round(2).tolist() == [1.0, 0.96]
    with checking("it and the line do stand above their shuffled scores"):
        for each in (trained, untrained):
            leads = each.xs(("date", "LP")).eval("score - shuffled")
            assert leads[["linear", "semicircular"]].between(0.5, 0.9).all()
    with checking("a logarithmic half circle scores a little higher"):
        winners = trained.xs("LP", level="site")["score"].unstack().idxmax(axis=1)
        winners = winners.drop("date_temperature").tolist()
        assert winners == ["semicircular", "log_semicircular", "log_linear"]
    with checking("with scores of 6.27 and 1.99"):
        warm = by_shape.xs(("date_temperature", "LP", "cluster"), level=(1, 2, 3))
        assert warm["score"].round(2).tolist() == [6.27, 1.99]
    with checking(
        "The logarithmic scale wins with 2.55, where the untrained network has 0.97"
    ):
        logs = [
            each["score"]["periodic", "LP", "log_linear"]
            for each in (trained, untrained)
        ]
        assert [round(score, 2) for score in logs] == [2.55, 0.97]
