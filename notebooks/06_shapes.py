# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F1: does each kind of time have its own shape?
#
# **In part. Where a date or a length of time is read, three model families hold much the same shape, and
# an untrained network does not.** The hours do not close into a circle. At the last token, which the paper's
# Table 4 reads, only the logarithmic scale for frequencies wins in every trained model.
#
# The paper's first finding, F1, is that each kind of time has a shape that suits it, and that different
# models arrive at the same one.
#
# You will test that at two [sites](../book/glossary.md#site): TE, where the value is read, and LP, the
# last token of the prompt. Here the prompts are ours, and [the next chapter](07_table_four.ipynb) takes
# the authors'. The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
n = 200  # prompts in the live example

# %% [markdown]
# ## One case, live
#
# Is a frequency such as "every 3 weeks" held on a straight scale or on a logarithmic one, where each
# doubling is an equal step? We use both controls of [the chapter on tests](04_is_it_real.ipynb): whole
# expressions are held out, and the [untrained twin](../book/glossary.md#untrained-twin) reads the same
# prompts.

# %%
import pandas as pd
from sklearn.model_selection import GroupKFold

import shapehappens as sh

prompts = sh.make_task("periodic", n=n, seed=0).drop(columns=["answer", "choices"])
by_expression = GroupKFold(5, shuffle=True, random_state=0)
states, scores = {}, {}
for name in ("trained", "untrained"):
    model, tokenizer = sh.load_model(
        "HuggingFaceTB/SmolLM2-135M-Instruct", untrained=name == "untrained"
    )
    states[name] = sh.record(model, prompts, tokenizer=tokenizer, layers=[15])["TE"]
    scores[name] = sh.sweep(
        states[name],
        prompts["label"],
        ["linear", "log_linear"],
        cv=by_expression,
        groups=prompts["group"],
    ).set_index("shape")["score"]
pd.DataFrame(scores).round(1)

# %% [markdown]
# Only the trained model can place an expression that the fit never saw, and only on the logarithmic
# scale.
#
# ## Do models agree, where a value is read?
#
# Now the same at full size: 500 prompts of each task, at every layer of three families. Each cell is the
# [verdict](../book/glossary.md#verdict) of `discover` at TE.

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments import results
from shapehappens.experiments.claim import span
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.paper import published
from shapehappens.experiments.paper.figures.gallery import projection, task_colour
from shapehappens.experiments.paper.temporal_shapes import (
    FEATURES,
    QUANTITIES,
    prompts_of,
)
from shapehappens.experiments.paper.temporal_summary import summarise
from shapehappens.plots.theme import CATEGORICAL, SCORE
from shapehappens.profiles import get_profile

settings, tables = get_profile(profile), results("temporal", profile)
trained, control = [each.label for each in settings.families], settings.control.label
compared, summary = [*trained, control], summarise(tables)
at_te = (
    summary[summary["task"].isin(QUANTITIES)]
    .query("site == 'TE'")
    .set_index("model")
    .loc[compared]
    .reset_index()
)
has_order = ~at_te["verdict"].isin(["cluster", "none"])
figure(
    charts.shape_grid(
        at_te.assign(strength=at_te["strength"].where(has_order)),
        "verdict",
        "strength",
        "The verdict at TE, and its alignment",
    ),
    "The last column is the untrained control. “curve” is an open path that no named shape follows, and “ordered” an order whose ends may or may not meet. A star marks a tie with another shape.",
    "A grid of five tasks by four models. The trained models mostly agree with each other.",
)

# %% [markdown]
# **The three families get the same verdict on every task but dates.** Both lengths
# of time are a logarithmic arc, and the hours an open curve.
#
# On `notable`, the historical events, they agree on having no shape. The paper finds a half circle. But we
# do not know that models this small can date those events, so we cannot tell.
#
# The untrained network has no order for dates or hours. It has one for lengths, if only because "3 weeks"
# and "6 weeks" share a word.
#
# Dates are in order in every trained model. Do they close? The [gap](../book/glossary.md#gap) between
# December and January is at most 0.25 in a closed loop.

# %% tags=["hide-input"]
everyone = pd.concat([tables["verdicts"], results("scale", profile)["verdicts"]])
gaps = (
    everyone.query("task == 'date' and site == 'TE' and model != @control")
    .drop_duplicates("model")
    .set_index("model")
)
ring = pd.concat([tables["layers"], results("scale", profile)["layers"]]).query(
    "task == 'date' and site == 'TE' and shape == 'circular'"
)
ring = ring.drop_duplicates(["model", "layer"]).groupby("model")["order_alignment"]
gaps = gaps[["verdict", "gap"]].assign(
    interval=gaps["gap_low"].map("{:.2f} to ".format)
    + gaps["gap_high"].map("{:.2f}".format),
    **{"layer 0": ring.first(), "best layer": ring.max()},
)
table(
    gaps.sort_index(),
    "The gap as a share of a year, with its 95% interval. The last two columns are the months' alignment with a circle.",
)

# %% [markdown]
# **Dates are a circle in GPT-2, and in SmolLM2 at every size.** Pythia's gap is about a quarter of a
# year, so twelve months cannot say on which side of the limit it lies.
#
# Most of the circle is already in the word vectors, at layer 0. The layers add at most 0.15. Nor do [size
# and instruction tuning](17_more_shapes.ipynb#size-and-instruction-tuning) change much.
#
# ## Long intervals are compressed
#
# The paper's Fig. 4 shows days, weeks, months and years evenly spaced. A projection that was fitted to
# the logarithm looks like that by design, so we repeat the live test in every model.

# %% tags=["hide-input"]
intervals = tables["layers"].query(
    "site == 'TE' and task in ['periodic', 'duration'] and layer > 0"
)
unseen = (
    intervals.query("shape in ['linear', 'log_linear']")
    .pivot_table("held_out", "model", ["task", "shape"])
    .loc[compared]
)
table(
    unseen,
    "The score on held-out expressions at TE, averaged over all layers after the word vectors.",
    digits=1,
)

# %% [markdown]
# **This holds.** The trained models place an unseen expression far better on a logarithmic scale than on
# a straight one. The untrained network manages only a step for each unit: its score on unseen expressions
# is below 1 against their 4 or so.
#
# ## Is the clock round?
#
# The paper finds a clear circle for the time of day at TE, and little at the later sites.

# %% tags=["hide-input"]
lead, clock_sites = trained[0], ["HR", "TE", "LP", "A"]
clock = pd.concat(
    projection(tables, prompts_of(profile), lead, "time_of_day", site).assign(site=site)
    for site in clock_sites
)
figure(
    charts.panels(
        charts.scatter(clock, task_colour("time_of_day"), size=125, tooltip=["text"]),
        clock,
        "site",
        4,
    ),
    f"Held-out times projected onto a circle in {lead}, as in the paper's Fig. 13. HR is the hour's token, TE the minutes', and A the answer.",
    "A ring at the hour and the minutes, and a shapeless cloud at the last prompt token and the answer.",
)

# %% [markdown]
# The picture reproduces, in all three families and in [solvers of this
# task](18_other_solvers.ipynb#does-the-time-of-day-stay-where-it-is-written). The circle scores over 4 at
# TE, and under 1.5 at LP and A.
#
# **But their main shape is open.** With no fit, the hours have a gap of 0.75 to 1, like a
# half circle. We see no sign that 23:00 comes back round to 0:00.
#
# Could `discover` have seen a circle here? For a [positive control](../book/glossary.md#positive-control)
# we add one to each model's states. It is found once it holds 20% to 50% of the variance, so a fainter one would be missed.
#
# ## Is the shape there at the last token?
#
# The paper reports its shapes at LP, in its Table 4. That is the stronger claim: the model has fetched
# the *answer's* value, and kept its shape.
#
# So we score the authors' shapes as their code does, in [all three kinds of model](05_solver.ipynb). Does
# the shape that they report win?

# %% tags=["hide-input"]
replica = results("replica", profile)["scores"]
taught = pd.concat(
    [
        results("solved", profile)["scores"],
        results("durations", profile)["scores"],
        results("periods", profile)["scores"],
        results("hours", profile)["scores"].query("site == 'LP'"),
    ]
).rename(columns={"solver": "model"})
larger = results("larger", profile)["scores"].query("site == 'LP'")
readers = {
    "published": published.best_shapes(),
    "small models": replica[replica["model"].isin(trained)],
    "solvers": taught[taught["model"] != "before"],
    "3B model": larger[larger["model"] == settings.larger.model.label],
    "untrained": replica[replica["model"] == control],
}
at_lp = pd.concat(readers, names=["reader"]).reset_index("reader")
at_lp = at_lp[at_lp["task"].isin(QUANTITIES)].reset_index(drop=True)
best = at_lp.groupby(["reader", "model", "task"])["score"].transform("idxmax")
at_lp = at_lp.assign(
    winner=at_lp["shape"][best].to_numpy(),
    reported=at_lp["task"].map(lambda task: FEATURES[task].expected),
)
at_lp = at_lp.query("shape == reported or reader == 'published'")
at_lp = at_lp.assign(
    wins=(at_lp["winner"] == at_lp["reported"]).map(
        {True: "it wins", False: "another shape wins"}
    ),
    panel=at_lp["task"] + ": " + at_lp["reported"],
)
outcomes = ["it wins", "another shape wins"]
dots = (
    alt.Chart(
        at_lp[["reader", "model", "panel", "score", "wins", "winner"]],
        width=170,
        height=alt.Step(18),
    )
    .mark_point(size=55, filled=True, opacity=0.85)
    .encode(
        alt.X("score:Q", title=SCORE, axis=alt.Axis(tickCount=4)),
        alt.Y("reader:N", sort=list(readers), title=None),
        alt.Color(
            "wins:N",
            title=None,
            scale=alt.Scale(domain=outcomes, range=CATEGORICAL[:2]),
            legend=alt.Legend(orient="top"),
        ),
        alt.Shape(
            "wins:N",
            title=None,
            scale=alt.Scale(domain=outcomes, range=["circle", "diamond"]),
        ),
        tooltip=["model", "score", "winner"],
    )
)
figure(
    charts.panels(dots, at_lp, "panel"),
    "The score at LP of the shape that the paper reports, with a mark for each model or seed. Published marks are each model's best shape. A row is empty where we have no model that can do the task.",
    "Five panels. On periodic the reported shape wins in every trained model. On date it wins in none of ours.",
)

# %% [markdown]
# **On `periodic` it does.** The logarithmic line wins in every trained model, and scores highest in the
# solvers.
#
# That shows less than it seems. The small models only guess, and yet have it. The answer has the shortest
# of three periods, so a mere blend of all three says much about it.
#
# **On `duration` it wins only in two small models.** In the solvers and the 3B model, which can do the
# task, a line or a half circle is ahead.
#
# **On our `date` prompts the circle wins in none of our models.** The solvers do fetch the answer's date, but a half
# circle fits it better. "First" and "last" need only a line: nothing in them joins December to January.
#
# On `time_of_day` the circle mostly wins, as in the paper, with a score close to its chance level of 1.
# On `notable` our models are far below the published scores.
#
# Our scores are also lower than the paper's. Is that because its models are larger? There is another
# difference, which [the next chapter](07_table_four.ipynb) takes up.
#
# ## Take-aways
#
# - Where a value is read, lengths of time lie on a logarithmic scale, and dates on a circle, which in Pythia may not close.
# - The hours can be projected onto a circle, but they lie on an open curve.
# - At the last token, with independent values, only one of the paper's five shapes recurs clearly.
#
# ## Exercises
#
# **Is it really the logarithm?** (Medium, 15 minutes.) As $p$ goes to 0, $(y^p - 1)/p$ tends to $\log y$.
# Score a line over several powers, on expressions that the fit never saw. *Hint:* raise the labels to
# the power, and reuse `by_expression`. You should see a peak near 0.

# %% tags=["hide-cell", "solution"]
# Solution
powers = {
    power: sh.sweep(
        states["trained"],
        prompts["label"].astype(float) ** power,
        "linear",
        cv=by_expression,
        groups=prompts["group"],
    )["score"].item()
    for power in (-0.5, -0.25, 0.01, 0.25, 0.5, 1)
}
pd.Series(powers).rename_axis("power").to_frame("score").round(1)

# %% [markdown]
# **What does the twin know?** (Medium, 15 minutes.) Hold out whole units, such as "weeks", and not only
# expressions. Which network can still place them? *Hint:* group by the last word of `prompts["group"]`,
# without its final "s". You should see both scores fall, and the twin's to its chance level of 0.5 or
# less.

# %% tags=["hide-cell", "solution"]
# Solution
units = prompts["group"].str.split().str[-1].str.removesuffix("s")
without_unit = {
    name: sh.sweep(X, prompts["label"], "log_linear", cv=GroupKFold(3), groups=units)[
        "score"
    ].item()
    for name, X in states.items()
}
pd.Series(without_unit).to_frame("score").round(1)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.claim import Evidence
from shapehappens.experiments.pages.checks import assert_near, checking
from shapehappens.experiments.paper.claims import shapes

if (profile, n) == ("book", 200):
    trained = compared[:-1]
    with checking("its score on unseen expressions is below 1 against their 4 or so"):
        logs, straight = (
            unseen.xs(shape, axis=1, level="shape")
            for shape in ("log_linear", "linear")
        )
        assert logs.loc[trained].min(axis=None) > 3.5 > 2 > straight.max(axis=None)
        assert logs.loc[control].max() < 1
    with checking(
        "Only the trained model can place an expression that the fit never saw"
    ):
        assert (
            scores["trained"]["log_linear"] > 3
            and pd.DataFrame(scores).stack().nlargest(2).min() < 1
        )
    verdicts = at_te.pivot(index="task", columns="model", values="verdict")
    with checking("The three families get the same verdict on every task but dates"):
        agreed = {"notable": "none", "time_of_day": "curve"} | dict.fromkeys(
            ["duration", "periodic"], "log_semicircular"
        )
        assert all(verdicts[name][list(agreed)].to_dict() == agreed for name in trained)
    with checking("The untrained network has no order for dates or hours"):
        assert verdicts[control].drop("notable").to_dict() == {
            "date": "cluster",
            "time_of_day": "cluster",
            "duration": "ordered",
            "periodic": "ordered",
        }
    with checking("Dates are a circle in GPT-2, and in SmolLM2 at every size"):
        assert set(gaps["verdict"].drop("pythia-410m")) == {"circular"}
        assert gaps.loc["pythia-410m", ["verdict", "gap"]].tolist() == ["ordered", 0.25]
    with checking("Most of the circle is already in the word vectors"):
        assert_near((gaps["best layer"] - gaps["layer 0"]).max(), 0.15, within=0.005)
    with checking("The circle scores over 4 at TE, and under 1.5 at LP and A"):
        hours = (
            summary.query("task == 'time_of_day'")
            .pivot_table("expected", "model", "site")
            .loc[trained]
        )
        assert hours["TE"].min() > 4 and hours[["LP", "A"]].max(axis=None) < 1.5
    with checking("have a gap of 0.75 to 1"):
        open_by = tables["verdicts"].query(
            "task == 'time_of_day' and site == 'TE' and model in @trained"
        )
        assert span(open_by["gap"]) == "0.75 to 1.00"
    with checking("It is found once it holds 20% to 50% of the variance"):
        stored = {"temporal": tables, "sensitivity": results("sensitivity", profile)}
        assert "20.0 to 50.0%" in shapes.hours(Evidence(stored, settings)).detectable
    ours = at_lp.query("reader not in ['published', 'untrained']").assign(
        won=lambda t: t["wins"] == "it wins"
    )
    won = ours.groupby("task")["won"]
    with checking(
        "The logarithmic line wins in every trained model, and scores highest in the solvers"
    ):
        assert won.all()["periodic"]
        assert set(ours.query("task == 'periodic'").nlargest(3, "score")["reader"]) == {
            "solvers"
        }
    with checking("it wins only in two small models"):
        assert (
            ours.query("task == 'duration' and won")["reader"].tolist()
            == ["small models"] * 2
        )
    with checking("the circle wins in none of our models"):
        assert set(ours.query("task == 'date'")["winner"]) == {"semicircular"}
    with checking(
        "the circle mostly wins, as in the paper, with a score close to its chance level"
    ):
        assert (
            won.mean()["time_of_day"] > 0.5
            and ours.query("task == 'time_of_day'")["score"].max() < 1.5
        )
    with checking("our models are far below the published scores"):
        assert ours.query("task == 'notable'")["score"].max() < 1.1
    with checking("You should see a peak near 0"):
        assert max(powers, key=powers.get) == 0.01
    with checking(
        "You should see both scores fall, and the twin's to its chance level of 0.5 or less"
    ):
        assert without_unit["untrained"] < 0.5 < 0.8 < without_unit["trained"]
