# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # More on the shapes
#
# These results stand behind [F1](06_shapes.ipynb), [F2](08_cues.ipynb) and [Shapes nobody asked
# for](14_unnamed.ipynb), or take up questions that the authors leave open.
# [Sites](../book/glossary.md#site) are as before: TE is the last token of the temporal expression, LP the
# last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"

# %%
import numpy as np

import shapehappens as sh

rng = np.random.default_rng(0)

# %% tags=["hide-input"]
import altair as alt
import pandas as pd

from shapehappens.data.tasks.dates import SEASONS
from shapehappens.experiments import results
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.paper import published
from shapehappens.experiments.paper.circle_transfer import PERIODS
from shapehappens.experiments.paper.temporal_shapes import QUANTITIES
from shapehappens.experiments.paper.temporal_summary import summarise
from shapehappens.plots.theme import amount_colour
from shapehappens.profiles import get_profile

settings = get_profile(profile)
trained, control = [model.label for model in settings.families], settings.control.label
lead, compared = trained[0], [*trained, control]
tables, scale = results("temporal", profile), results("scale", profile)

# %% [markdown]
# ## The whole grid for the 135M model

# %% tags=["hide-input"]
summary = summarise(tables)
sites, smallest = ["TE", "LP", "A"], settings.sizes[0]
small = tables["layers"].query("model == @smallest.label and site in @sites")
lines = charts.curves(
    small[["task", "site", "layer", "shape", "paper_score"]],
    "paper_score",
    "score",
    floor=0,
    width=165,
    height=75,
)
figure(
    lines.facet(
        row=alt.Row("task:N", title=None, header=alt.Header(labelFontSize=10)),
        column=alt.Column("site:N", sort=sites, title=None),
        spacing=10,
    ).resolve_scale(y="independent"),
    f"The paper's score (−log S) in {smallest.label}: every task, site, layer and shape, on {settings.n} "
    "prompts. Each panel has its own scale, and scores below 0 are drawn at 0.",
    "Twenty-four panels of curves. Most scores are high at TE; at LP only the class tasks score high.",
)

# %% [markdown]
# Most labels can be read well at TE. At LP only the three *class tasks* score high: those whose label
# is a season, a warmth or a part of the day. [F2](08_cues.ipynb) shows why.
#
# Deep in the model many curves at LP and A sink to 0. With 400 training prompts in 576 dimensions,
# the paper's fit [collapses](04_is_it_real.ipynb#exercises).
#
# The `cluster` curve rises there, but it does so on shuffled labels too, and means nothing.
#
# The top of such a curve is partly luck. So everywhere else, each fold chooses its layer on a split of
# its own training prompts, and is scored on prompts that had no say in that choice.


# %% tags=["hide-input"]
def cells(models, site, source=summary):
    rows = (
        source.query("site == @site")
        .set_index("model")
        .loc[list(dict.fromkeys(models))]
    )
    return rows.reset_index()


def side_by_side(chosen):
    titles = (
        "The winner by the paper's score",
        "The verdict of discover, and p of the order",
    )
    return alt.hconcat(
        charts.shape_grid(chosen, "winner", "score", titles[0], step=92),
        charts.shape_grid(chosen, "verdict", "p_order", titles[1], step=92),
    ).resolve_scale(color="independent", y="shared")


by_site = (
    summary.query("model == @smallest.label").set_index("site").loc[sites].reset_index()
)
by_site = by_site.assign(model=by_site["site"])
figure(
    side_by_side(by_site),
    f"The shapes of {smallest.label} at each site. Two classes fit any shape. Here and below, a star marks a verdict that ties with another shape.",
    "Two grids of eight tasks by three sites, each cell naming a shape.",
)

# %% [markdown]
# At TE the two measures agree on the logarithm. They disagree on the calendar, because
# [a line is easier to read out](04_is_it_real.ipynb#what-does-the-papers-control-show).
#
# A class task has two or four values, too few to test an order. So `discover` can only say `cluster`,
# or `none` where it cannot even tell the classes apart.
#
# ## Every family at the last token
#
# [F1](06_shapes.ipynb#is-the-shape-there-at-the-last-token) scores the authors' shapes, whose
# `log_semicircular` is [nearly a plain half circle](../book/deviations.md). Ours really is logarithmic,
# and takes the lengths of time from the straight logarithmic line. Here are our shapes, and the verdicts
# of `discover`.


# %% tags=["hide-input"]
def both_measures(models, site, source=summary):
    chosen = cells(models, site, source)
    return alt.vconcat(
        charts.shape_grid(
            chosen, "winner", "score", f"The winner at {site} by the paper's score"
        ),
        charts.shape_grid(
            chosen.assign(
                strength=chosen["strength"].where(
                    ~chosen["verdict"].isin(["cluster", "none"])
                )
            ),
            "verdict",
            "strength",
            f"The verdict of discover at {site}, and its alignment between groups",
        ),
    ).resolve_scale(color="independent")


figure(
    both_measures(compared, "LP"),
    "Shapes at LP, with our own set of shapes.",
    "Two grids of tasks by models. Only the class tasks score high, and the untrained network has ordered verdicts too.",
)

# %% [markdown]
# `discover` finds an order in most cells, but it finds one in the untrained network too. The cue and
# the other statements [carry a trace of the label](02_datasets.ipynb), and any network passes that
# on.
#
# That goes for the logarithm as well. On `periodic` the untrained network aligns with it at 0.86,
# against 0.80 to 0.92 for the trained ones. So a logarithmic scale at LP shows no learning.
#
# Here is each score beside its shuffled control, and the same figure for the answer token.

# %% tags=["hide-input"]
expected = cells(compared, "LP").assign(
    pair=lambda t: (
        t["expected"].map("{:.2f}".format)
        + t["expected_shuffled"].map(" ({:.2f})".format)
    )
)
table_6 = expected.pivot(index="task", columns="model", values="pair")[compared]
table_6["published, shuffled"] = published.shuffled_ranges()
table(
    table_6,
    "Our scores at LP for the shape that the paper reports, with shuffled labels in brackets. Only the last column is from its Table 6.",
)
figure(
    both_measures(compared, "A"),
    "Shapes at A, the answer token.",
    "Two grids of tasks by models, with lower scores than at LP.",
)

# %% [markdown]
# ## Size and instruction tuning
#
# Does a larger model hold other shapes? And does *instruction tuning*, the training that turns a base
# model into a chat model?

# %% tags=["hide-input"]
sizes = summarise(scale)
labels = [model.label for model in settings.sizes]
both_sites = pd.concat([cells(labels, site, sizes) for site in ("TE", "LP")])
both_sites["task"] += " at " + both_sites["site"]
figure(
    side_by_side(both_sites),
    f"One family at several sizes, each on the same {settings.scale_n} prompts.",
    "Two grids of three tasks at two sites by model size.",
)

# %% [markdown]
# From 135M to 1.7B parameters dates stay a circle at TE, and LP stays as weak as it was. One verdict at TE
# changes: the largest model's intervals are `ordered`, since the interval of their gap just reaches the limit.

# %% tags=["hide-input"]
pairs = [model.label for pair in settings.tuning for model in pair]
tuned = pd.concat([cells(pairs, site) for site in ("TE", "LP")])
tuned["cell"] = (
    tuned["winner"] + tuned["score"].map(" {:.1f} / ".format) + tuned["verdict"]
)
table(
    tuned.pivot(index=["site", "task"], columns="model", values="cell").loc[
        ["TE", "LP"], pairs
    ],
    "A base model and its instruction-tuned twin: the winner and its score / the verdict.",
)

# %% tags=["hide-input"]
figure(
    charts.shape_grid(
        published.best_shapes(base=True),
        "shape",
        "score",
        "Published: base models at LP",
    ),
    "Published figures: the paper's Table 7.",
    "A grid of tasks by three base models, each cell naming a shape.",
)

# %% [markdown]
# Instruction tuning changes next to nothing at 360M. The winning shape is the same in every cell. So is
# the verdict, but for two swaps between open shapes at LP. The paper's base models differ
# more from their tuned twins, mostly on `duration` and `notable`.
#
# ## From the expression to the answer
#
# The paper's Fig. 6 follows a manifold from TE to LP and on to A, as the layers go by. We plot the
# score above its own chance level, with the default
# [penalty](../book/glossary.md#penalty), since the paper's collapses in the
# deep layers of the smaller models.

# %% tags=["hide-input"]
layers = tables["layers"]
flows = {"date": "circular", "periodic": "log_linear", "date_season": "cluster"}
flow = layers[layers["shape"] == layers["task"].map(flows)].query(
    "model in [@lead, @control]"
)
flow = flow[["model", "task", "site", "layer"]].assign(
    gain=flow["score"] - flow["chance"]
)
flow = flow.set_index("site").loc[["TE", "LP", "A"]].reset_index()
lines = charts.curves(
    flow, "gain", "score above chance", by="site", width=175, height=130
)
figure(
    lines.facet(
        row=alt.Row(
            "model:N",
            sort=[lead, control],
            title=None,
            header=alt.Header(labelFontSize=10),
        ),
        column=alt.Column("task:N", sort=list(flows), title=None),
    ),
    "How well each task's shape can be read at the three sites.",
    "For date and periodic, TE lies far above LP, and LP above A. For the season, LP leads.",
)

# %% [markdown]
# For `periodic` the order is the paper's. The shape is strongest at TE, a weaker copy sits at LP, and
# it builds up at A in the later layers.
#
# But the untrained network also has a copy at LP, in the early layers half as high as the trained
# one's. So part of this flow needs no learning: attention mixes words such as "weeks" into every
# later token.
#
# For `date` very little leaves TE. For the season, LP leads from the first layers, which is the cue's
# own word again.
#
# ## Does "in the southern hemisphere" move the seasons?
#
# We use the one-statement task: "Ian was born on the 9th of May. In the northern hemisphere, the
# season in which Ian was born is". We fit a circle to LP on half of those prompts, change "northern"
# to "southern" in the other half, and measure how far the dates have turned. A model that swaps the
# seasons should turn them by 180°.

# %% tags=["hide-input"]
probes = results("probes", profile)
turns = (
    probes["turns"]
    .assign(degrees=probes["turns"]["turn"].abs())
    .query("model != @control")
)
figure(
    charts.panels(
        charts.curves(turns, "degrees", "turn (degrees)", by="hemisphere", height=140),
        turns,
        "model",
    ),
    "The turn of the calendar at LP. The northern curve is the control, and shows the noise.",
    "All curves stay far below 180 degrees. The larger model's southern curve has one spike of about 40.",
)
answers = probes["answers"]
opposite = answers["northern_season"].map(
    dict(zip(SEASONS, np.roll(SEASONS, 2), strict=True))
)
kinds = np.select(
    [
        answers["answered"] == answers["northern_season"],
        answers["answered"] == opposite,
    ],
    ["northern season", "southern season"],
    "another",
)
replies = pd.crosstab(
    [answers["model"], answers["hemisphere"]],
    kinds,
    answers["count"],
    aggfunc="sum",
    normalize="index",
)
table(
    replies.rename_axis(columns="answers with"),
    "The share of answers of each kind, by the hemisphere that the prompt names.",
)

# %% [markdown]
# It does not. In the 135M model the calendar stays where it was. In the 360M model it turns by about
# 10° in the later layers, and by more in just one.
#
# The answers agree: told "southern", both models still give the northern season far more often than
# the southern one. We tried this one wording.
#
# ## Where does "early spring" land?
#
# The paper leaves out vague expressions, as they have no exact label. But a circle that was fitted
# to exact dates can place them anyway. The layer is chosen on the exact dates alone. The expected
# positions are model-written: for the seasons, the middle of each third.

# %% tags=["hide-input"]
vague = probes["vague"].assign(period=lambda t: t["cycle"].map(PERIODS))
vague["landed"] = np.arctan2(vague["y"], vague["x"]) / (2 * np.pi) % 1 * vague["period"]
half = vague["period"] / 2
vague["error"] = (
    (vague["landed"] - vague["expected"] + half) % vague["period"] - half
).abs()
plots = []
for cycle, unit in (("year", "day of year"), ("day", "hour")):
    rows = vague.query("cycle == @cycle")
    scale = alt.Scale(domain=[0, PERIODS[cycle]], nice=False)
    base = alt.Chart(rows, width=185).encode(
        alt.Y("expression:N", sort=charts.in_order(rows["expression"]), title=None)
    )
    wanted = base.mark_tick(color="black", thickness=2).encode(
        alt.X("expected:Q", scale=scale, title=unit)
    )
    colour = alt.Color(
        "model:N",
        sort=charts.in_order(vague["model"]),
        title=None,
        legend=alt.Legend(orient="top"),
    )
    plots.append(
        wanted
        + base.mark_circle(size=55, opacity=0.85).encode(
            alt.X("landed:Q", scale=scale), colour
        )
    )
figure(
    alt.hconcat(*plots),
    "Where vague expressions land on circles fitted to exact ones, at TE. Black ticks mark the expected places; both axes wrap around.",
    "For the seasons the trained models' dots follow the ticks in four steps. For the hours they mostly do not.",
)
errors = vague.pivot_table("error", "model", "cycle", sort=False).rename(
    columns={"year": "days", "day": "hours"}
)
errors.loc["a random guess"] = [PERIODS["year"] / 4, PERIODS["day"] / 4]
table(errors, "The mean distance around the cycle from the expected place.", digits=1)

# %% [markdown]
# The names of seasons land on the calendar. A circle that was fitted only to month names puts
# "spring" and "autumn" about five weeks from where we expect them, while the untrained network does
# no better than a guess. But "early" and "late" hardly move the point: it is the season's word that
# is placed.
#
# Times of day do not transfer. A circle fitted to the digits of clock times places "around noon" and
# its kin no better than chance.
#
# ## Two features on one plane
#
# A `duration` statement holds a start date and a length. `shapes.Product` gives each its own axis,
# with equal spread: a logarithmic line for the length, and a straight one for the day.

# %% tags=["hide-input"]
planes = results("composition", profile)
points = planes["points"].query("model == @lead and site == 'TE'")
titles = ("component 1 (length)", "component 2 (start)")
colours = [
    amount_colour("label", "days long", log=True),
    amount_colour("day", "start day"),
]
figure(
    alt.hconcat(
        *(
            charts.scatter(
                points, colour, size=220, titles=titles, tooltip=["group", "day"]
            )
            for colour in colours
        )
    ).resolve_scale(color="independent"),
    f"The same held-out prompts at TE in {lead}, coloured by each feature, as in the paper's Fig. 14.",
    "Two copies of one scatter plot. Length changes along one axis, and the start day along the other.",
)
plane = (
    planes["scores"]
    .set_index(["site", "model"])
    .loc[["TE", "LP", "A"], ["score", "shuffled", "r2_length", "r2_start"]]
)
table(
    plane.rename(columns={"r2_length": "R² of length", "r2_start": "R² of start"}),
    "The plane's score, and the share of each feature's variance that it recovers on held-out prompts.",
)

# %% [markdown]
# The plane is there at TE, in all three families. At LP both of its axes are much weaker.
#
# The length is the easy axis: even the untrained network has most of it, from the unit's word. The
# start date was read a few tokens earlier, and only the trained models carry it along.
#
# This shows that both features can be read from one token. It does not show that the model combines
# them, and its accuracy on the task is at chance.
#
# ## Do the scan's finds hold in natural text?
#
# [A scan](14_unnamed.ipynb#what-does-a-whole-vocabulary-hold) only suggests. To test a find we
# need new data, so `sh.occurrences` collects up to 20 uses of each word from
# Wikipedia sentences. We arrange the words again at the model's middle
# layer, and count the **neighbours kept**: the share of
# the scan's pairs of neighbours that are side by side again. A random order of eight words keeps about a quarter.

# %% tags=["hide-input"]
orders, unnamed = results("orders", profile), results("unnamed", profile)
first = orders["scan"].query("network == 'trained'").set_index(["model", "row"])
in_text = orders["text"].set_index(["model", "row"]).sort_index()
learnt, twin = (
    in_text[in_text["network"] == name] for name in ("trained", "untrained")
)
again = (
    pd.DataFrame(
        {
            "the find": first["order"].str.split().str[:3].str.join(" ") + " …",
            "in text": learnt["kind"],
            "p": learnt["p"],
            "neighbours kept": learnt["neighbours"],
            "by the twin": twin["neighbours"],
        }
    )
    .dropna(subset="in text")
    .sort_index()
)
table(
    again,
    "Each scan's first three rows, in natural text. A test needs seven words that occur three times or more.",
    digits=3,
)

# %% [markdown]
# Only gpt2's months are a finding in text, as a path from January to December. Its decades come back in
# exactly the same order, but clusters fit about as well. Pythia's years do not come back. Four finds could not be
# tested, because their words are rare in our text.
#
# The middle layer still carries the embedding, so this is no independent proof. It shows which orders survive
# the sentences around them.
#
# ## Can spelling make a trend?
#
# Label the chemical elements by atomic number. Late ones, such as
# "darmstadtium", take more tokens than "carbon" does. `covariates=` removes whatever that count explains.

# %% tags=["hide-input"]
removed = {"elements": "nothing", "elements, less tokens": "token count"}
elements = unnamed["verdicts"].assign(removed=lambda t: t["study"].map(removed))
elements = elements.dropna(subset="removed").pivot(
    index=["network", "model"], columns="removed", values=["verdict", "share"]
)
table(
    elements.infer_objects(),
    "The verdict of discover on the elements, and the share of their variance that their order predicts. Cluster means no order.",
    digits=3,
)

# %% [markdown]
# Every twin has an order, and loses it with the token count. The trained
# models keep theirs, with less than half of its share.
#
# Not every shape that we hoped for is there. We also had the models read
# weekdays with hours, as in "We met on Friday at 15:00.".
# Two circles would make a torus, the surface of a doughnut. We find none:
# the hours lie on an open curve in all three models.
#
# ## Can the context alone make a ring?
#
# Put ten arbitrary nouns on a ring. Start anywhere, step left or right at random, and write down each word that you
# pass: "apple bird apple rock apple bird car". Park et al. (2025) report that a large model, as it reads more of
# such a **walk**, comes to arrange the words as the ring does. Does `arrange` recover that ring as the context grows?
#
# First, a control with no model in it (Arditi, 2026). Give each word a
# random vector, and add the vector of the word before it.

# %%
ring = np.array("apple bird car egg house milk plane opera box rock".split())
walk = rng.choice([-1, 1], 400).cumsum() % 10
vectors = rng.normal(size=(10, 768))[walk]
mixed = sh.arrange(vectors[1:] + vectors[:-1], ring[walk[1:]])
print(mixed.verdict)

# %% [markdown]
# The word before is always a neighbour on the ring. So one step of this
# **mixing** makes neighbours alike, with no learning at all.
#
# Now gpt2 and SmolLM2 read walks on five different rings. Each walk is read
# from all ten starting words, with the same steps, so
# that every word stands once at every place. At each length we average each word over
# the latest places: the second half of the walk, and at most 25.

# %% tags=["hide-input"]
walks = orders["walks"].assign(found=lambda t: t["kind"] == "ring")
by_length = walks.groupby(["model", "network", "length"], sort=False, as_index=False)
kept = by_length[["neighbours", "found"]].mean().assign(chance=2 / 9)
curves = charts.curves(
    kept,
    "neighbours",
    "share of the true neighbours found",
    by="network",
    x="length",
    x_title="words read",
    log_x=True,
)
chance = alt.Chart(kept).mark_rule(strokeDash=[3, 3], color="grey").encode(y="chance:Q")
figure(
    charts.panels(curves + chance, kept, "model"),
    "How much of the ring is in the best order, on average over five rings. The dashed line is a random order.",
    "Mixing stays at 1. The twins start near 1 and fall by 400 words. SmolLM2 does the same, and gpt2 stays between 0.3 and 0.7.",
)
rings = walks.pivot_table("found", ["model", "network"], "length", "sum", sort=False)
table(
    rings,
    "In how many of the five runs a ring is a finding, by the number of words read.",
)

# %% [markdown]
# The ring does not grow with the context. SmolLM2 has it after 12 words in four runs of five, and in none after 200 or 400.
# gpt2 has it once in 35 tries. The untrained twins have it more often than the trained models, and mixing has it every time.
#
# Why would a *short* walk show the ring? It has visited only the words near
# its start. A network that merely averages what it has
# read then holds a stretch of the ring. Reading the same steps from every start makes that pattern very even.
#
# Our models are small and our walks short, so this does not refute Park et al. It does show that a ring in the context
# is no evidence of learning, until it beats both controls.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    with checking("can only say `cluster`"):
        assert set(by_site.query("task not in @QUANTITIES")["verdict"]) <= {
            "cluster",
            "none",
        }
    with checking("aligns with it at 0.86, against 0.80 to 0.92"):
        frequency = cells(compared, "LP").query("task == 'periodic'")
        assert frequency["strength"].round(2).tolist() == [0.92, 0.8, 0.86, 0.86]
        assert set(frequency["winner"][:3]) == {"log_semicircular"}
    with checking("The winning shape is the same in every cell"):
        base, instruct = (
            tuned[tuned["model"] == model].reset_index() for model in pairs
        )
        assert base["winner"].equals(instruct["winner"])
        assert (base["verdict"] != instruct["verdict"]).sum() == 2
    with checking("dates stay a circle at TE, and LP stays as weak as it was"):
        by_size = cells(labels, "TE", sizes).groupby("task")["verdict"].agg(set)
        assert by_size["date"] == {"circular"} and by_size["periodic"] == {
            "log_semicircular",
            "ordered",
        }
        assert (
            cells(labels, "LP", sizes).query("task == 'date'")["expected"].max() < 1.2
        )
    gains = flow.query("model == @lead").groupby(["task", "site"])["gain"].max()
    with checking(
        "The shape is strongest at TE, a weaker copy sits at LP, and it builds up at A"
    ):
        assert (
            gains["periodic"]["TE"]
            > gains["periodic"]["LP"]
            > gains["periodic"]["A"]
            > 1
        )
    with checking("in the early layers half as high as the trained one's"):
        untrained = flow.query(
            "model == @control and task == 'periodic' and site == 'LP'"
        )
        assert_near(untrained["gain"].max() / gains["periodic"]["LP"], 0.5, within=0.05)
    with checking("For date very little leaves TE. For the season, LP leads"):
        assert gains["date"]["LP"] < 0.2 * gains["date"]["TE"]
        assert gains["date_season"].idxmax() == "LP"
    with checking("it turns by about 10° in the later layers, and by more in just one"):
        assert_near(np.sort(turns["degrees"])[-2], 10, within=5)
    with checking("the untrained network does no better than a guess"):
        assert errors.loc[control, "days"] > 85
    with checking("only the trained models carry it along"):
        at_te = plane.loc["TE"]
        assert at_te["r2_length"].min() > 0.7 and at_te.loc[control, "r2_start"] < 0
        assert (
            at_te.loc[trained, "r2_start"].min()
            > 0.6
            > plane.loc["LP", "r2_start"].max()
        )
    smol, pythia = "SmolLM2-135M-Instruct", "pythia-410m"
    parts = unnamed["parts"]
    with checking("Every twin has an order, and loses it with the token count"):
        is_ordered = ~elements["verdict"].isin(["cluster", "none"])
        assert is_ordered["nothing"].all()
        assert not is_ordered.loc["untrained", "token count"].any()
    with checking("The trained models keep theirs, with less than half of its share"):
        share = elements.loc["trained", "share"]
        assert is_ordered.loc["trained", "token count"].all()
        assert (share["token count"] < share["nothing"] / 2).all()
    with checking("the hours lie on an open curve in all three models"):
        hours = parts.query("network == 'trained' and label == 'hour'")
        assert list(hours.query("shape != 'cluster'")["shape"]) == ["curve"] * 3
    with checking("after 12 words in four runs of five, and in none after 200 or 400"):
        assert list(rings.loc[(smol, "trained"), [12, 200, 400]]) == [4, 0, 0]
    totals = rings.sum(axis=1).unstack()
    with checking("gpt2 has it once in 35 tries"):
        assert totals.loc["gpt2", "trained"] == 1
    with checking("more often than the trained models, and mixing has it every time"):
        assert (totals["untrained"] > totals["trained"]).all()
        assert set(totals["mixing"]) == {35}
    with checking("it finds one in the untrained network too"):
        assert (
            not cells([control], "LP")
            .set_index("task")["verdict"][QUANTITIES]
            .isin(["cluster", "none"])
            .any()
        )
    cue_models = [model.label for model in settings.cue_models]
    with checking("both models still give the northern season far more often"):
        south = replies.xs("southern", level="hemisphere").loc[cue_models]
        assert (south["northern season"] > 2 * south["southern season"]).all()
    with checking("about five weeks from where we expect them"):
        assert_near(errors.loc[cue_models, "days"], 35, within=5)
    with checking("Times of day do not transfer"):
        assert errors.loc[cue_models, "hours"].min() > 6
    with checking("In the 135M model the calendar stays where it was"):
        assert turns[turns["model"] == SMALL.label]["degrees"].max() < 5
    with checking("Only gpt2's months are a finding in text, as a path"):
        assert list(in_text.index[in_text["p"] <= 0.01]) == [("gpt2", 2)]
        assert learnt.loc[("gpt2", 2), "kind"] == "path"
    with checking("exactly the same order, but clusters fit about as well"):
        assert list(learnt.loc[("gpt2", 1), ["neighbours", "p"]]) == [1, 1]
    with checking("Pythia's years do not come back. Four finds could not be tested"):
        assert learnt.loc[("pythia-410m", 1), "neighbours"] < 0.5
        assert learnt["p"].isna().sum() == 4
    with checking("one step of this mixing makes neighbours alike"):
        assert mixed.kind == "ring"
