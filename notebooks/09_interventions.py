# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F3: does the model use the shape?
#
# **In a model that we taught, yes: swap two dates on the circle, and most
# answers swap. But the paper's own test mostly cannot show
# it.** Its random control is far shorter than the noise that it is compared with. At equal length the
# difference goes, except on one task in the 3B model.
#
# A shape can sit in the states and play no part in the answer. To find out, change the shape and watch
# the answer. That is the paper's third finding, F3. It adds noise inside the
# [subspace](../book/glossary.md#subspace) that SMDS found, such as the plane of the circle, and sees
# accuracy fall. Noise in a random subspace does nothing.
#
# You will run that test, make its control fair, and then try sharper ones. The chapter
# runs in about half a minute, and [a lab](lab_editing.ipynb) has you
# write the edit yourself.

# %% tags=["parameters"]
profile = "book"
sigma = 50  # the size of the live noise: the largest that the authors use

# %% [markdown]
# ## The paper's test, live
#
# Noise needs some accuracy to take away. So for the small models we use tasks of one statement, such as
# naming the next month.
#
# The paper fits the SMDS map $W$ on half of the prompts. In the other half it draws $m$ numbers
# $\epsilon \sim \mathcal{N}(0, \sigma^2)$, and edits the state at [TE](../book/glossary.md#site), the
# date's token, in the first layer:
#
# $$x' = x + W^{+} \epsilon .$$
#
# The pseudo-inverse $W^{+}$ gives the shortest edit that moves the projection by $\epsilon$. The control
# does the same with a Gaussian matrix in place of $W$.

# %%
import numpy as np

import shapehappens as sh

model, tokenizer = sh.load_model("HuggingFaceTB/SmolLM2-135M-Instruct")
prompts = sh.make_task("next_month", n=96, seed=0)
fitted, edited = prompts[:48], prompts[48:]
X = sh.record(model, fitted, tokenizer=tokenizer, layers=[1])["TE"][:, 0]
W = sh.SMDS(sh.shapes.Circular(365), alpha=0.1).fit(X, fitted["label"]).components_

rng = np.random.default_rng(0)
noise = sigma * rng.normal(size=(len(edited), 2))
in_shape = noise @ np.linalg.pinv(W).T  # [prompts, dimensions]
at_random = noise @ np.linalg.pinv(rng.normal(size=W.shape)).T

# %% [markdown]
# `Replay` reads the prompts once, and can then run them again under any edit. We also note how long each
# edit is.

# %%
replay = sh.Replay(model, edited, site="TE", layers=[1], tokenizer=tokenizer)


def lengths(edits):
    return np.linalg.norm(edits, axis=1, keepdims=True)


def tried(name, edits):
    accuracy = replay.run(edits, layer=1).accuracy
    print(f"{name}: length {lengths(edits).mean():.0f}, accuracy {accuracy:.2f}")
    return accuracy


print(f"No edit: accuracy {replay.clean.accuracy:.2f}")
harmed, spared = tried("In the shape", in_shape), tried("At random", at_random)

# %% [markdown]
# That is the paper's result. But look at the lengths. $W$ shrinks large states onto a circle of radius 1,
# so $W^{+}$ stretches. A Gaussian matrix stretches, so its inverse shrinks.
#
# So short an edit would do little in whatever direction it pointed. What if we stretch it to the same
# length?

# %%
matched = tried(
    "At random, as long", at_random * lengths(in_shape) / lengths(at_random)
)

# %% [markdown]
# Now the random edit does as much harm. This is one draw on 48 prompts, so we turn to the full runs.
#
# ## Does the paper's result reproduce?
#
# [The solver](05_solver.ipynb) gets two of the paper's own tasks, with its penalty and its
# σ of up to 50. The authors also raise $m$ from 2 to 500. A circle has only two dimensions,
# so we fill the rest with its [**harmonics**](../book/glossary.md#harmonic): the circles
# traced at two, three and more times the angle.

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.causal.damage import PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.experiments import results
from shapehappens.experiments.claim import Evidence, span
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.paper.claims.editing import beside
from shapehappens.experiments.paper.subspace_noise import PAPERS
from shapehappens.experiments.solver.date_swaps import OWN_WAY, SHUFFLED
from shapehappens.profiles import get_profile

settings, breaking = get_profile(profile), results("breaking", profile)
grid = breaking["noise"].sort_values(["task", "m", "sigma"], kind="stable")
grid["panel"] = grid["task"] + ", m = " + grid["m"].astype(str)
lines = charts.curves(
    grid,
    "accuracy",
    "accuracy",
    by="kind",
    each="solver",
    x="sigma",
    x_title="σ",
    log_x=True,
    width=175,
    height=130,
)
figure(
    charts.panels(lines, grid, "panel", len(settings.solvers.dimensions)),
    f"As in the paper's Fig. 7: both kinds of noise at equal σ, on {settings.solvers.edited} prompts, with a line for each seed. Accuracy can fall below a third, since only the right person's date is damaged.",
    "Six panels. Noise in the SMDS subspace lowers accuracy as it grows, and sooner than the control does.",
)

# %% [markdown]
# **With 100 or 500 dimensions, it does.** In every seed and task, SMDS noise halves the lead over chance
# at a σ where the control costs under 0.05.
#
# **In a plane it needs σ = 300**, which we added afterwards. A σ does not carry over between models, so
# the paper's own may be more sensitive.
#
# The other models agree, more weakly. In the small ones SMDS noise costs 0 to 15 points of
# accuracy, and the control none. Those edits are half as long as the live one. On `date` in the
# 3B model it lowers the probability of the right answer, and the
# control does not.
#
# But at the paper's settings, that control is 15 to 36 times shorter in the small models, and at least 6
# times in the others.
#
# ## Does it survive a control of equal length?
#
# We stretch two controls to the SMDS edit's length, prompt by prompt. One is a random plane. The other is
# a random plane among the 20 **top components**, the directions in which the states vary most. That is
# the harder one to beat, since it too points where the data is.

# %% tags=["hide-input"]
evidence = Evidence({"interventions": results("interventions", profile)}, settings)
rivals, gap = (
    [RANDOM, TOP],
    {"accuracy_gap": "change", "accuracy_gap_low": "low", "accuracy_gap_high": "high"},
)
small = pd.concat(
    beside(evidence, PAPERS, rival).assign(kind=rival) for rival in rivals
).query("layer == 1")
larger = results("larger", profile)
readers = {
    "small models": small.assign(
        model=small["model"].str.removeprefix("SmolLM2-").str.removesuffix("-Instruct")
    ),
    "solver": breaking["fair"]
    .drop(columns="change")
    .rename(columns=gap | {"solver": "model"}),
    "3B model": larger["repeat"].drop(columns="change").rename(columns=gap),
}
fair = (
    pd.concat(readers, names=["reader"]).reset_index("reader").query("kind in @rivals")
)
fair = fair[["reader", "kind"]].assign(
    case=fair["model"] + ", " + fair["task"],
    extra=-100 * fair["change"],
    low=-100 * fair["high"],
    high=-100 * fair["low"],
)
figure(
    charts.panels(
        charts.intervals(
            fair,
            "extra",
            "extra loss of accuracy (points)",
            by="case",
            colour="reader",
            width=190,
        ),
        fair,
        "kind",
        2,
    ),
    "How much more accuracy SMDS noise costs than each control of its length, with paired 95% intervals. Right of the line favours the paper. All use its penalty, in the first layer.",
    "Two panels of ten intervals. Against a random subspace, only that of the 3B model lies wholly to the right of zero.",
)

# %% [markdown]
# **In the small models and the solver, the difference is gone.** This noise shows that they need the
# token. It does not single out the shape, and noise among the top components mostly does more harm.
#
# **In the 3B model it survives on one task.** On 160 prompts of `date`, SMDS noise costs 7 points more than a
# random plane. We had chosen to judge by the answer's log-probability, which falls by 0.22 more (0.11 to 0.34).
# But the noise itself costs only 2 points: the random noise happens to help.
#
# Against the top components, the log-probability cannot tell, though accuracy again favours the paper. On
# [three other tasks](19_more_edits.ipynb#the-3b-model-on-four-tasks) we had too few prompts to tell.
#
# Why does the SMDS plane matter so little? The paper's small [penalty](../book/glossary.md#penalty) lets
# $W$ put large weights on faint directions, which the model hardly reads. With a penalty that is scaled
# to the layer, SMDS noise [does beat a random
# plane](19_more_edits.ipynb#later-layers-and-another-penalty) in the small models, by 6 to 49 points. We
# chose that penalty after seeing the first run.
#
# ## Steering: does the answer follow?
#
# Noise shows only that something breaks. If the model reads the month from the circle, then turning the
# circle by $k$ months should turn the answer by $k$.
#
# A circle has two coordinates, $\cos\theta$ and $\sin\theta$. Adding those of $2\theta$ and $3\theta$ lets
# neighbouring months differ more sharply. We regress the states on all six, and add the step from one
# month's place to another's. It is doubled, as that worked best on other prompts.
# The text never changes.

# %%
angles = 2 * np.pi * prompts["label"].to_numpy() / 365
calendar = sh.Subspace(X, sh.harmonics(angles[:48], 3))


def turned(months):
    start = angles[48:]
    step = sh.harmonics(start + 2 * np.pi * months / 12, 3) - sh.harmonics(start, 3)
    return replay.run(2 * calendar.move(step, "least squares"), layer=1).answers


steered = edited[["group", "answer"]].assign(turned=turned(3)["predicted"].to_numpy())
steered.rename(columns={"group": "read", "turned": "turned by 3 months"}).head(5)

# %% [markdown]
# The answer moves, though not always to the very month.
#
# But a turn could work without any circle. Six dimensions go a long way towards telling twelve months
# apart, in whatever order they are put. So the control is the same turn in **made-up calendars**, with
# the months shuffled before the fit.
#
# The harder test is a **held-out month**: one that the fit never saw. Only the order of the other months
# can say where it lies.

# %% tags=["hide-input"]
steering = results("steering", profile)
solved = steering["clean"].query("above_chance")["model"].tolist()
edits = [
    "whole activation",
    "best turn",
    "made-up calendars",
    "to a held-out month",
    "held out, made-up calendars",
    "random edit",
]
outcomes = pd.DataFrame({"edit": edits}).merge(
    steering["test"].query("model in @solved")
)
figure(
    charts.panels(
        charts.bars(outcomes, "share", "intended month given", by="edit"),
        outcomes,
        "model",
    ),
    f"Turns of 1 to 11 months on {settings.edits.n} prompts, with 95% intervals. Swapping in the whole activation of another month is the ceiling. The turn's settings were chosen on other prompts.",
    "For each model, the best turn beats made-up calendars, and the way to a held-out month beats its control by more.",
)

# %% [markdown]
# **Much of the steering needs no real order.** This turn brings the intended month in 61% and 70% of
# prompts, and made-up calendars reach about 41%.
#
# **What survives is the way to a held-out month.** The true order reaches it in 26% and 22% of prompts,
# and made-up calendars in 4%. Guessing gives 8%. The misses are near: the order gives the time of year,
# and the exact month takes more.
#
# ## Is it use, or only likeness?
#
# Similar states give similar outputs. So a state near May's would raise "May" even in a task that needs
# no order, and only *copies* the month.
#
# [`causal_test`](../book/causal.md) runs the held-out test on any prompts, and allows for that. It says
# "used" only if the true order beats 39 shuffled ones, and the model then *gives* the held-out answer
# clearly more often than a guesser would. "Not tested" means that it cannot tell.

# %% tags=["hide-input"]
usage = results("usage", profile)["verdicts"].query("accuracy > 2 * chance")
tested = pd.concat([usage, breaking["verdicts"].rename(columns={"solver": "model"})])
table(
    tested.set_index(["model", "task"])[["verdict", "accuracy", "p", "carried"]],
    "same_month only copies, and the seeds are the solver's. “carried” is the circle's effect, as a share of that of the month's own state.",
    digits=3,
)

# %% [markdown]
# **Both small models use the order to find the next month, and neither is shown to use it to copy.** The
# margin is not wide, and we drew the line [after seeing these runs](../book/deviations.md).
#
# In the solver the true order leads most shuffled ones, but not by enough for a verdict. And one test
# goes against us: as a state moves along the circle, the answer [does not pass through the months in
# between](19_more_edits.ipynb#along-the-circle-or-across-it).
#
# ## Does swapping two dates swap the answer?
#
# The sharpest test uses the paper's own task. If the solver compares people by their places on the
# circle, then exchanging two people's places should exchange the answer.
#
# We exchange only the two dimensions that lie in the circle. The control does the same with a circle of
# shuffled months, stretched to the same length. The [positive
# control](../book/glossary.md#positive-control) exchanges all that marks the month.
#
# There are two ways to say which dimensions lie in the circle. SMDS regresses the circle on the states,
# which gives the plane that is best to *read* from. The reverse, "least squares", regresses the states
# on the circle, and gives the plane along which the months differ.

# %% tags=["hide-input"]
swaps = results("binding", profile)["swaps"]
early = swaps.query("layer == layer.min()")
short = {OWN_WAY: "least squares", OWN_WAY + SHUFFLED: "least squares, months shuffled"}
figure(
    charts.panels(
        charts.bars(
            early.replace({"kind": short}),
            "share",
            "answers swapped",
            by="kind",
            width=120,
        ),
        early,
        "solver",
    ),
    f"How often the other person becomes the answer, in {settings.solvers.edited} prompts, with 95% intervals. The edit is in layer {early['layer'].min()}.",
    "For each seed, the whole month has the longest bar, then the circle by least squares. The SMDS plane has none.",
)

# %% [markdown]
# **In the plane of least squares, yes.** Two dimensions swap the answer in 61% to 66% of the prompts, and
# shuffled months in 24% to 28%. This is the best evidence in the book that the shape is
# used. It does not show that the loop matters: we did not try a line.
#
# **In the SMDS plane, no.** It swaps none as it is, since that edit is much shorter.
# Stretched to the same length it swaps 16% to 19%, fewer than the control. A direction
# from which a feature can be read need not be one that the model
# listens to.
#
# The swap works up to layer 12. By layer 18 even the whole month has no
# effect, because LP has already fetched what it needs.
#
# The paper has a second argument for F3: better shapes go with better accuracy. We have [too
# few able models](19_more_edits.ipynb#do-better-shapes-go-with-better-answers) to test that.
# In the solver, the shape and the skill do arrive together.
#
# ## Take-aways
#
# - A control edit must be as long as the edit that it stands beside.
# - With that control, the paper's noise singles out the circle's plane only in our largest model, or with another penalty.
# - Steering and swaps do show use: the answer follows the true order of the months more than a made-up
#   one.
#
# ## Exercises
#
# **Predict the length of the published control.** (Medium, 10 minutes.) Work it out for any $m$, $d$ and
# σ, and compare with `at_random`. *Hint:* for a Gaussian $m \times d$ matrix, $G G^\top \approx d I$.

# %% tags=["hide-cell", "solution"]
# Solution
predicted = sigma * np.sqrt(
    2 / X.shape[1]
)  # σ √(m / d): the states' size plays no part
measured = np.sqrt(np.mean(lengths(at_random) ** 2))
print(f"Predicted {predicted:.1f}, measured {measured:.1f}.")

# %% [markdown]
# **When is it too late?** (Hard, 20 minutes.) Exchange the states at TE of two prompts about different
# months, at each of several layers. *Hint:* `Replay.run` also takes a function of the states. You should
# see the exchange stop working near the top.

# %% tags=["hide-cell", "solution"]
# Solution
pair = edited.drop_duplicates("group")[:2]
both = sh.Replay(model, pair, site="TE", tokenizer=tokenizer)
print("No edit:", *both.clean.answers["predicted"])
answers = {}
for layer in (1, 10, 20, 25, 30):
    answers[layer] = list(both.run(lambda x: x[::-1], layer).answers["predicted"])
    print(f"Layer {layer}:", *answers[layer])

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking
from shapehappens.experiments.paper.noise_effects import effects
from shapehappens.experiments.solver.claims import as_in_figure_7

if (profile, sigma) == ("book", 50):
    with checking("Now the random edit does as much harm"):
        assert matched < harmed + 0.05 < spared - 0.2
    appears = as_in_figure_7(grid).query("appears")
    with checking("In every seed and task, SMDS noise halves the lead"):
        assert len(appears.query("m > 2").groupby(["solver", "task", "m"])) == 12
    with checking("In a plane it needs σ = 300"):
        assert set(appears.query("m == 2")["sigma"]) == {300}
    first = effects(evidence.of("interventions")).query(
        "layer == 1 and m == 2 and not (task == 'recall_hour' and site == 'TE')"
    )
    papers, theirs = (
        first[first["kind"] == kind].set_index(["model", "task"])
        for kind in (PAPERS, PUBLISHED)
    )
    repeat = larger["repeat"].set_index("kind")
    with checking("SMDS noise costs 0 to 15 points of accuracy, and the control none"):
        assert_near(papers["change"].agg(["max", "min"]), [0, -0.15], within=0.006)
        assert theirs["change"].abs().max() < 0.01
        live = lengths(in_shape).mean() / lengths(X - X.mean(axis=0)).mean()
        assert_near(papers["length"] / live, 0.5, within=0.05)
    with checking(
        "it lowers the probability of the right answer, and the control does not"
    ):
        assert (
            repeat.loc[SMDS, "change_high"] < 0
            and abs(repeat.loc[PUBLISHED, "change"]) < 0.02
        )
    with checking(
        "15 to 36 times shorter in the small models, and at least 6 times in the others"
    ):
        assert (
            span(papers.eval("length / sigma") / theirs.eval("length / sigma"), 0)
            == "15 to 36"
        )
        for rows, by in (
            (grid, ["solver", "task", "m", "sigma"]),
            (larger["noise"], ["task", "size"]),
        ):
            wide = rows.pivot_table("length", by, "kind")
            assert (wide[SMDS] / wide[PUBLISHED]).min() > 6
    with checking("In the small models and the solver, the difference is gone"):
        assert fair.query("low > 0 and kind == @rivals[0]")["reader"].tolist() == [
            "3B model"
        ]
        assert (
            fair.query("reader != '3B model' and kind == @rivals[1]")["extra"] < 0
        ).mean() > 0.75
    with checking("SMDS noise costs 7 points more than a random plane"):
        assert_near(
            repeat.loc[RANDOM, ["accuracy_gap", "gap", "gap_low", "gap_high"]],
            [-0.07, -0.22, -0.34, -0.11],
            within=0.005,
        )
        assert_near(repeat.eval("clean - accuracy")[SMDS], 0.02, within=0.005)
    with checking(
        "the log-probability cannot tell, though accuracy again favours the paper"
    ):
        assert repeat.loc[TOP, "accuracy_gap_high"] < 0 < repeat.loc[TOP, "gap_high"]
    with checking("by 6 to 49 points"):
        assert span(-100 * beside(evidence, SMDS, RANDOM)["change"], 0) == "6 to 49"
    percent = 100 * outcomes.pivot(index="edit", columns="model", values="share")
    with checking("in 61% and 70% of prompts, and made-up calendars reach about 41%"):
        assert_near(percent.loc[edits[1:3]], [[61, 70], [41, 41]], within=1)
    with checking("reaches it in 26% and 22% of prompts, and made-up calendars in 4%"):
        assert_near(percent.loc[edits[3:5]], [[26, 22], [4, 4]], within=0.51)
    with checking("The misses are near"):
        assert outcomes.query("edit == @edits[3]")["within_one"].min() > 0.95
    with checking("Both small models use the order to find the next month"):
        assert usage["verdict"].tolist() == ["used", "not tested"] * 2
    with checking("but not by enough for a verdict"):
        assert (
            set(breaking["verdicts"]["verdict"]) == {"not tested"}
            and breaking["verdicts"]["p"].max() < 0.1
        )
    shares = swaps.pivot(index=["layer", "solver"], columns="kind", values="share")
    with checking("in 61% to 66% of the prompts, and shuffled months in 24% to 28%"):
        assert shares.loc[1, [OWN_WAY, OWN_WAY + SHUFFLED]].agg(span).tolist() == [
            "0.61 to 0.66",
            "0.24 to 0.28",
        ]
    with checking("It swaps none"):
        assert (
            shares.loc[1, "SMDS plane"].max() == 0
            and span(shares.loc[1].filter(like="as long").stack()) == "0.16 to 0.19"
        )
    with checking("The swap works up to layer 12"):
        assert (
            shares.loc[12, OWN_WAY].min() > 0.5
            and shares.loc[18].max(axis=None) < 0.015
        )
    with checking("You should see the exchange stop working near the top"):
        assert answers[1] == answers[30][::-1] != answers[30]
