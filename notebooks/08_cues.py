# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # F2: does the question reshape it?
#
# **We cannot tell. The paper's clusters do appear, but they are there with the question alone, with no
# dates at all.** One fairer test finds no reshaping. In another, a question
# closes the year into a circle, in two seeds of three.
#
# The paper's second finding, F2, comes from giving a model the same three dates under different
# [cues](../book/glossary.md#cue). At [LP](../book/glossary.md#site), the last token, it sees a circle
# when the cue is about order, and clusters when it is about seasons. It concludes that the model reshapes
# its context to suit the question.
#
# You will reproduce that picture, see a control explain it, and try those tests on [the
# solver](05_solver.ipynb). The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
n = 80  # prompts in the live example

# %% [markdown]
# ## The paper's picture, and the cue alone
#
# If the clusters come from the dates, they should go when the dates do. So we read each prompt twice:
# whole, and with its three statements deleted.

# %%
import numpy as np

import shapehappens as sh

model, tokenizer = sh.load_model("HuggingFaceTB/SmolLM2-135M-Instruct")
prompts = sh.make_task("date_season", n=n, seed=0)


def last_states(texts):
    return sh.record(model, list(texts), tokenizer=tokenizer, layers=[15])["LP"]


scores = {}
for column in ("text", "cue"):
    swept = sh.sweep(
        last_states(prompts[column]), prompts["label"], "cluster", alpha=0.1
    )
    scores[column] = swept["score"].item()
    print(f"Score {scores[column]:.1f}, on prompts like: {prompts[column][0]}")

# %% [markdown]
# The cue alone scores no lower. It says "in summer", and the label *is* summer, so LP only has to
# remember the word before it.
#
# Here is the same under each of the paper's three cues. With 500 prompts and the best layer, the scores are higher.

# %% tags=["hide-input"]
import altair as alt
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.claim import span
from shapehappens.experiments.measures import verdicts_of
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.paper.cue_effects import CUES
from shapehappens.experiments.solver.claims import best_alignments
from shapehappens.experiments.solver.cue_geometry import ALONE, EXPECTED, WHOLE
from shapehappens.experiments.solver.made_up_calendar import by_layer
from shapehappens.plots.theme import SCORE, cycle_colour
from shapehappens.profiles import get_profile

settings, cued = get_profile(profile), results("cues", profile)
lead, papers = (
    settings.cue_models[0].label,
    [name for name, cue in CUES["dates"].items() if cue.papers],
)
days = CUES["dates"][papers[0]].prompts(settings.n)["day"]
points = cued["points"].query("model == @lead and cue in @papers and site != 'TE'")
points = points[["cue", "site", "x", "y"]].assign(label=days[points["row"]].to_numpy())


def under(cue):
    draw, rows = (
        charts.strip if "warm" in cue else charts.scatter,
        points[points["cue"] == cue],
    )
    cloud = draw(rows, cycle_colour("label", 365, "day of year"), size=150)
    return charts.panels(cloud, rows, "site", columns=1).properties(
        title=alt.Title(cue, anchor="middle")
    )


figure(
    alt.hconcat(*map(under, papers)),
    f"Held-out prompts in {lead}, projected onto the shape that suits each question, as in the paper's Fig. 5. Warm and cold have one component, so the height of their points is random.",
    "A loose cloud, four clusters and two bands. With the cue alone, the clusters and bands remain.",
)
own = {name: cue.hypothesis for family in CUES.values() for name, cue in family.items()}
suited = cued["scores"][cued["scores"]["hypothesis"] == cued["scores"]["cue"].map(own)]
alone = suited.query("cue == 'who in spring?'").pivot_table(
    "score", "model", "site", sort=False
)
table(
    alone,
    "The score of the four seasons. The paper's three main models have 6.9 to 8.2 at LP.",
    digits=1,
)

# %% [markdown]
# The clusters reproduce, with scores as high as the published ones. But they are just as
# clean with no dates at all, and then even the untrained network has them.
#
# ## Is a model that can do the task any different?
#
# The small models only guess, so they may have nothing to reshape. The solver answers all three cues.
#
# We give each context those cues, with one and the same answer. Under each, we measure how well LP
# [aligns](../book/glossary.md#alignment) with three geometries of the answer's date. "Dates" is the best
# of a line, a half circle and a circle. The other two are clusters.

# %% tags=["hide-input"]
aligned = best_alignments(results("reshaping", profile)["geometry"])
readers = {
    "the solvers": aligned.loc[WHOLE].drop("before"),
    "given the cue alone": aligned.loc[ALONE].drop("before"),
    "before fine-tuning": aligned.loc[WHOLE].loc[["before"]],
}
table(
    pd.concat({name: each.groupby("cue").agg(span) for name, each in readers.items()}),
    f"Alignment at LP, each at its best layer, on {settings.solvers.n} contexts. Ranges are over the seeds.",
)

# %% [markdown]
# **The paper's picture reproduces.** Under each cue, the geometry that it asks about aligns best, in
# every seed.
#
# **But its controls show the same.** It is as clear with the three statements deleted, and in the model before
# fine-tuning. Even "first" or "last" hints at the date, so the cue's words alone draw this picture.
#
# ## Does the question change what is kept?
#
# We need a test that the cue's words cannot pass. One is to ask for the class instead of naming it: "The
# season in which Ian took a bus is". In the small models the season's score then falls to its chance
# level of about 1. But they cannot answer that question, so this proves little.
#
# For models that can answer, we compare prompts whose cues are worded alike, and ask how much of the
# *exact* date LP holds. Order needs the exact date, and warmth needs one bit. A model that reshaped would
# keep less under warmth.
#
# The measure is [R²](../book/glossary.md#r²), the share of the date's variance that a fit predicts.

# %% tags=["hide-input"]
larger = results("larger", profile)["kept"].query(
    "model == @settings.larger.model.label"
)
kept = pd.concat(
    [results("keeping", profile)["kept"].rename(columns={"solver": "model"}), larger]
)
kept = kept[kept["date"] == "the answer's"].pivot_table(
    "r2", "model", "cue", aggfunc="max", sort=False
)
table(
    kept,
    "R² of the answer's date at LP, at its best layer. “before” is the solver before fine-tuning. The 3B model cannot answer the cue about seasons.",
)

# %% [markdown]
# **In the solvers, about as much of the date is there under every cue.** We find no sign that the
# question strips the rest away.
#
# The 3B model cannot tell us. Under order almost none of the date can be read, so there is nothing for
# another question to strip.
#
# ## Does the answer's date reach the last token?
#
# The paper also says that a shape flows from TE, where the date is read, to LP and on to A, the answer.
# In the small models [very little of a date leaves
# TE](17_more_shapes.ipynb#from-the-expression-to-the-answer).
#
# The solver reads each context twice: once asked who was first, and once who was last. We try to read out
# both the earliest and the latest date. One of them is the answer's. The other was not asked for, and is
# our control.

# %% tags=["hide-input"]
forming = results("forming", profile)
layers = forming["layers"].query("solver == 'seed 0' and site != 'TE'")
layers = layers.groupby(["step", "site", "date", "layer"], as_index=False, sort=False)[
    "paper_score"
].mean()
layers["panel"] = layers["site"] + np.where(
    layers["step"] == 0, ", before fine-tuning", ", solver"
)
figure(
    charts.panels(
        charts.curves(
            layers, "paper_score", SCORE, by="date", floor=0, width=220, height=120
        ),
        layers,
        "panel",
        2,
    ),
    f"Seed 0: the score of the best of a line, a half circle and a circle, on {settings.solvers.n} contexts, averaged over the two cues.",
    "Four panels. Before fine-tuning both dates score low. In the solver, the date that was asked for rises above the other in the later layers.",
)

# %% [markdown]
# **By the paper's score, it does.** At LP the answer's date scores 2.2 to 2.7 over the seeds and cues,
# and the other 1.3 to 1.7. A weaker copy appears at A.
#
# Before the run we had asked for more: that `discover` finds the months in order, and more clearly than before
# fine-tuning. At LP every seed passes under "last", and none under "first". At A none does.
#
# ## Does the task choose the shape?
#
# The paper explains its circle by the year's looping. One of the solver's skills does need a loop: "The
# next person that took a bus after November was" may have a January date as its answer. Do the months at
# LP then close? Their [gap](../book/glossary.md#gap) is near 0 if they do.

# %% tags=["hide-input"]
closing = results("closing", profile)
by_cue = (
    verdicts_of(closing["geometry"])
    .merge(closing["accuracy"])
    .query("solver != 'before'")
)
by_cue["cell"] = by_cue["verdict"] + by_cue["gap"].map(", {:.2f}".format)
table(
    by_cue.pivot(index="solver", columns="cue", values="cell"),
    "The verdict on the answer's month at LP, and its gap. The month that a cue names is taken out first.",
)

# %% [markdown]
# **In two seeds of three, the year closes when the question needs it to.** Under "first" and "last" it is
# open in every seed. That is the one place where we see a question change a shape. Seed 1 keeps an open
# arc, and answers as well as seed 2.
#
# Is the order at LP there because the task needs it, or is it inherited from English? To tell, we take
# seed 0, and teach it a made-up calendar, whose year runs June, February, September, and so on. After a
# second course of 400 steps, this **control solver** passes on every skill.

# %% tags=["hide-input"]
orders = by_layer(results("calendars", profile)["geometry"])
shown = orders.query("solver in ['control', 'seed 0']")
places = {"TE": "TE", "first": "LP, “first”", "last": "LP, “last”"}
shown = shown.assign(panel=shown["solver"] + ", " + shown["reading"].map(places))
figure(
    charts.panels(
        charts.curves(
            shown, "alignment", "alignment", by="order", width=175, height=120
        ),
        shown,
        "panel",
    ),
    f"How well the months align with either order, on {settings.solvers.n} contexts. The control solver began as seed 0.",
    "Six panels of two curves. Only in the control solver does the made-up order rise to near 1, while the English order falls.",
)

# %% [markdown]
# **It follows the calendar that it was taught.** At TE the months enter in the English order, since the
# first six blocks were not trained. By layer 14 the made-up order has replaced it.
#
# At LP only the made-up order appears, and all three English solvers show the reverse. This is one run of
# one made-up calendar. An [earlier try](../book/deviations.md) never learned the task.
#
# ## Take-aways
#
# - The paper's clusters need no context, because its cues name the class. Delete the context before you
#   credit it.
# - A solver fetches the answer's date, in the order that it was taught. About as much of it comes along whatever was asked.
# - A question that goes round the year can close it into a circle, as the paper suggests.
#
# ## Exercises
#
# **Set the cue against the context.** (Medium, 15 minutes.) Join each live prompt's statements to another
# prompt's cue. Which prompt's season does LP follow? *Hint:* pass the new texts to `last_states`, and
# sweep `cluster` under both sets of labels. You should see the cue win.

# %% tags=["hide-cell", "solution"]
# Solution
moved = prompts.iloc[np.roll(np.arange(n), 1)]
crossed = last_states(
    row.text.removesuffix(row.cue) + cue
    for row, cue in zip(prompts.itertuples(), moved["cue"], strict=True)
)
follows = {}
for name, rows in {"the cue": moved, "the statements": prompts}.items():
    follows[name] = sh.sweep(crossed, rows["label"].to_numpy(), "cluster")[
        "score"
    ].item()
    print(f"The season of {name} scores {follows[name]:.1f}.")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking
from shapehappens.experiments.paper.claims.own_prompts import published_scores
from shapehappens.experiments.solver.claims import best_scores

if (profile, n) == ("book", 80):
    with checking("The cue alone scores no lower"):
        assert scores["cue"] >= scores["text"] > 2
    with checking("The paper's three main models have 6.9 to 8.2"):
        assert (
            span(published_scores().query("task == 'date_season'")["score"], 1)
            == "6.9 to 8.2"
        )
    with checking("they are just as clean with no dates at all"):
        assert (
            alone["LP, cue alone"].min() > 6
            and alone["LP"].drop(settings.control.label).min() > 7
        )
    with checking("the geometry that it asks about aligns best, in every seed"):
        winners = readers["the solvers"].idxmax(axis=1)
        assert (winners == winners.index.get_level_values("cue").map(EXPECTED)).all()
    with checking("It is as clear with the three statements deleted"):
        for cue, expected in EXPECTED.items():
            assert (
                np.ptp(aligned[expected].xs(cue, level="cue").drop((ALONE, "before")))
                < 0.1
            )
    with checking("the season's score then falls to its chance level of about 1"):
        asked = suited.query(
            "cue == 'which season?' and model != @settings.control.label"
        )
        assert_near(asked["score"], 1, within=0.1)
    with checking("about as much of the date is there under every cue"):
        taught = kept.filter(like="seed", axis=0)
        assert (
            taught.min(axis=None) > 0.29
            and (taught["order"] - taught.min(axis=1)).max() < 0.1
        )
    with checking("Under order almost none of the date can be read"):
        assert kept.loc[settings.larger.model.label, "order"] < 0.1
    with checking(
        "scores 2.2 to 2.7 over the seeds and cues, and the other 1.3 to 1.7"
    ):
        at_end = best_scores(forming["scores"]).query(
            "step == step.max() and site == 'LP'"
        )
        assert at_end.groupby("date")["score"].agg(span, digits=1).tolist() == [
            "2.2 to 2.7",
            "1.3 to 1.7",
        ]
    with checking("At LP every seed passes under"):
        arrived = verdicts_of(forming["geometry"]).query(
            "verdict not in ['none', 'cluster']"
        )
        assert (
            arrived.query("p_baseline <= 0.01")[["site", "cue"]].to_numpy().tolist()
            == [["LP", "last"]] * 3
        )
    with checking("In two seeds of three, the year closes"):
        closed = by_cue.query("verdict == 'circular'")[["cue", "solver"]]
        assert closed.to_numpy().tolist() == [["next", "seed 0"], ["next", "seed 2"]]
        assert_near(
            by_cue.query("cue == 'next' and solver != 'seed 0'")["share"],
            0.83,
            within=0.005,
        )
    with checking("passes on every skill"):
        assert (
            results("teaching", profile)["exam"]
            .query("solver == 'control'")["share"]
            .min()
            > 0.9
        )
    with checking("By layer 14 the made-up order has replaced it"):
        at_te = orders.query("solver == 'control' and reading == 'TE'").pivot(
            index="layer", columns="order", values="alignment"
        )
        assert at_te.loc[6, "English"] > 0.9
        assert at_te.loc[14, "English"] < 0.2 < 0.8 < at_te.loc[14, "made-up"]
    with checking("At LP only the made-up order appears"):
        at_lp = orders.query("reading != 'TE' and p <= 0.01")
        assert set(zip(at_lp["solver"], at_lp["order"], strict=True)) == {
            ("control", "made-up"),
            *((f"seed {seed}", "English") for seed in range(3)),
        }
    with checking("You should see the cue win"):
        assert follows["the cue"] > follows["the statements"] + 0.5
