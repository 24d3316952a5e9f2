# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # See for yourself: every model, task and layer
#
# **Training keeps a date readable through the layers, at the token that carries it.** An untrained
# network starts with as clean a ring, and loses it.
#
# This page holds the projections behind [F1](06_shapes.ipynb). Watch shapes form and fade
# with depth, and see what a fitted picture can hide. It reads stored tables only, and runs in about
# 20 seconds.
#
# Every point is one of the authors' prompts, held out and projected onto the shape that the paper reports for its task.
# Remember that such a map is *fitted*. Before you trust a ring, look at the
# [untrained twin](../book/glossary.md#untrained-twin).
#
# As [before](02_datasets.ipynb), we read three [sites](../book/glossary.md#site). TE is the last token of the temporal
# expression, LP the last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]
import hashlib

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.charts import second_axis, spread
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.pages.tasks import (
    CLASSES,
    CYCLES,
    LOGS,
    STRIPS,
    clouds,
    projection,
    shown_values,
)
from shapehappens.experiments.published import REPORTED
from shapehappens.plots.theme import CATEGORICAL, CYCLIC, RISING, SCORE, blend, in_order
from shapehappens.profiles import get_profile

settings = get_profile(profile)
tables = results("temporal", profile, where={"prompts": "authors", "seed": 0})
subjects = [*settings.surveyed, *settings.sizes, *settings.bases, settings.control]
offered = list(dict.fromkeys(model.label for model in subjects))

# A coordinate travels as one of these characters, which keeps the page small.
DIGITS = "".join(chr(code) for code in range(40, 127) if chr(code) not in "<>\\")
REACH = 1.5
SIZE = 380
SHOWN = ["name", "colour", "height"]


def explorer(points, samples, keys):
    """Draw the stored `points` of the model, task, site and layer that the reader chooses.

    `samples` gives each point's ``name`` and ``colour``, by model and task. `keys` gives
    each ``task`` its legend.
    """
    frames, labels = packed(points, samples)
    depths = frames.groupby("model", sort=False)["last"].max()
    tasks = frames.groupby("model", sort=False)["task"].agg(in_order)

    def by_model(values):
        return f"{values.tolist()}[indexof({values.index.tolist()}, chosen_model)]"

    def menu(name, options):
        bind = alt.binding_select(options=options, name=f"{name} ")
        return alt.param(name=f"chosen_{name}", value=options[0], bind=bind)

    slider = alt.binding_range(min=0, max=int(depths.max()), step=1, name="layer ")
    # The site does not offer a task that the model lacks, but a notebook's menus cannot change.
    state = (
        "indexof(its_tasks, chosen_task) < 0 "
        "? 'This model was run only on ' + join(its_tasks, ', ') "
        ": chosen_task + ' at ' + chosen_site + ', layer ' + min(chosen_layer, last_layer) "
        "+ ' of ' + last_layer"
    )
    title = alt.Title(alt.ExprRef(f"[chosen_model, {state}]"), fontSize=14, offset=10)
    limits = {"chosen_layer": "last_layer", "chosen_task": "its_tasks"}
    is_strip = f"indexof({STRIPS}, chosen_task) >= 0"
    return (
        (cloud(frames, labels, is_strip) + legend(keys))
        .add_params(
            menu("model", in_order(frames["model"])),
            menu("task", in_order(frames["task"])),
            menu("site", ["TE", "LP", "A"]),
            alt.param(
                name="chosen_layer", value=min(6, int(depths.min())), bind=slider
            ),
            alt.param(name="last_layer", expr=by_model(depths)),
            alt.param(name="its_tasks", expr=by_model(tasks)),
        )
        .properties(title=title, width=SIZE, height=SIZE, usermeta={"limits": limits})
    )


def packed(points, samples):
    """Return a row per model, task and site, and each sample of prompts once."""
    frames, labels = [], {}
    for (model, task, site), rows in points.groupby(
        ["model", "task", "site"], sort=False
    ):
        shown = samples[model, task]
        sample = hashlib.sha256((task + "".join(shown["name"])).encode()).hexdigest()[
            :6
        ]
        ids = [f"{sample}-{point}" for point in shown.index]
        labels[sample] = shown.assign(id=ids, height=spread(len(shown)))
        frame = {
            "model": model,
            "task": task,
            "site": site,
            "sample": sample,
            "n": len(shown),
        }
        for axis in "x" if task in STRIPS else "xy":
            values = rows.loc[
                rows["axis"] == axis, [str(point) for point in shown.index]
            ]
            frame[axis] = encode(values.to_numpy() / 100)
        frames.append({**frame, "last": int(rows["layer"].max())})
    return pd.DataFrame(frames), pd.concat(labels.values())[["id", *SHOWN]]


def encode(values):
    shares = (np.clip(values.ravel(), -REACH, REACH) / REACH + 1) / 2
    return "".join(
        DIGITS[step] for step in np.round(shares * (len(DIGITS) - 1)).astype(int)
    )


def decode(axis):
    digit = f"slice(datum.{axis}, datum.at, datum.at + 1)"
    return f"(2 * indexof('{DIGITS}', {digit}) / {len(DIGITS) - 1} - 1) * {REACH}"


def cloud(frames, labels, is_strip):
    chosen = "datum.model == chosen_model && datum.task == chosen_task && datum.site == chosen_site"
    placed = (
        alt.Chart(frames)
        .transform_filter(chosen)
        .transform_calculate(point="sequence(datum.n)")
        .transform_flatten(["point"])
        .transform_calculate(
            at="min(chosen_layer, datum.last) * datum.n + datum.point",
            id="datum.sample + '-' + datum.point",
        )
        .transform_lookup("id", alt.LookupData(labels, "id", SHOWN))
        .transform_calculate(
            across=decode("x"), up=f"datum.y ? {decode('y')} : datum.height"
        )
    )
    scale = alt.Scale(domain=[-REACH, REACH], nice=False)
    height, height_title = second_axis(is_strip, scale, SIZE)
    dots = placed.mark_circle(size=70, opacity=0.85).encode(
        alt.X("across:Q", scale=scale, title="component 1"),
        height,
        alt.Color("colour:N", scale=None),
        tooltip=[alt.Tooltip("name:N", title="label")],
    )
    why = [
        "All prompts coincide: this token is the same in each,",
        "and before the first block it has seen no other.",
    ]
    alike = (
        placed.transform_aggregate(places="distinct(across)")
        .transform_filter("datum.places == 1 && chosen_layer == 0")
        .mark_text(text=why, align="left", x=8, y=14, fontSize=13)
    )
    return dots + alike + height_title


def legend(keys):
    """Draw the legend as marks, because Vega-Lite cannot change a legend's kind with a menu."""
    base = alt.Chart(keys).transform_filter("datum.task == chosen_task")
    left = alt.ExprRef(f"8 + datum.place * {SIZE}")
    swatches = base.mark_square(size=120, opacity=1, x=left, y=-14, aria=False)
    names = base.mark_text(align="left", x=left, dx=9, y=-14, fontSize=12)
    return swatches.encode(alt.Color("colour:N", scale=None)) + names.encode(
        text="name:N"
    )


INTERVALS = {1: "a day", 7: "a week", 30: "a month", 365: "a year", 1461: "4 years"}
LEGENDS = {
    **{task: dict(enumerate(names)) for task, names in CLASSES.items()},
    "date": {15: "Jan", 74: "Mar", 135: "May", 196: "Jul", 258: "Sep", 319: "Nov"},
    "time_of_day": {hour: f"{hour}:00" for hour in range(0, 24, 4)},
    "notable": {year: str(year) for year in range(1900, 2001, 25)},
    **dict.fromkeys(LOGS, INTERVALS),
}


def colours(task, labels):
    if task in CLASSES:
        return [CATEGORICAL[int(label)] for label in labels]
    if task in CYCLES:
        return blend(CYCLIC, np.array(labels) / CYCLES[task][0])
    scale = np.log if task in LOGS else np.array
    ends = scale([min(LEGENDS[task]), max(LEGENDS[task])])
    return blend(RISING, np.interp(scale(labels), ends, [0, 1]))


# %% [markdown]
# ## Slide through the layers

# %% tags=["hide-input"]
points = tables["points"].query("model in @offered")
points = points.sort_values(
    "model", key=lambda each: each.map(offered.index), kind="stable"
)
samples = {}
for model, task in points[["model", "task"]].drop_duplicates().to_numpy():
    shown = shown_values(tables, model, task)
    samples[model, task] = shown.assign(colour=colours(task, list(shown["label"])))
keys = [
    {
        "task": task,
        "name": name,
        "colour": colours(task, [label])[0],
        "place": at / len(names),
    }
    for task, names in LEGENDS.items()
    for at, (label, name) in enumerate(names.items())
]
figure(
    explorer(points, samples, pd.DataFrame(keys)),
    "Choose a model, a task and a site, and move the slider. Point at a dot, or tap it, to read its "
    "label, which also sets its colour. A line and a pair of classes have one component, so there the "
    "height of a dot is random, and only its place from left to right comes from the model.",
    "An interactive scatter plot of held-out prompts. It opens on a ring of dates.",
)

# %% [markdown]
# Some things to try:
#
# - On `date` at TE, go to layer 0 and switch to the untrained network. The ring is just as clean.
#   Now slide: training is what keeps it.
# - On `date_season` at LP, step through the first few layers. Layer 0 is one dot, since every prompt
#   ends in the same word. Clusters appear as soon as that word has read the season in the cue.
# - On `time_of_day`, go from TE to LP, and watch the ring dissolve.
#
# ## The gallery
#
# These are the counterparts of the paper's Fig. 3 and 10. Under each projection are the paper's
# scores: the whisker is one standard deviation over folds, and the white dot is the score on shuffled
# labels. Scores below 0 are drawn at 0.
#
# Each picture is fitted with our penalty, `"auto"`, and the bars with the paper's, α = 0.1.
# A picture shows the layer at which its shape scores best. Shapes with one component are
# drawn as strips, in which height means nothing.


# %% tags=["hide-input"]
def gallery(task, site, models):
    """Draw a task's projection above its scores, for each model side by side."""
    size = min(190, 480 // len(models))
    dots = pd.concat(projection(tables, model, task, site) for model in models)
    scores = charts.with_spread(
        tables["scores"].query("task == @task and site == @site and model in @models")
    )
    scores = scores[["model", "shape", "score", "low", "high", "shuffled"]]
    ranking = charts.bars(
        scores, "score", SCORE, control="shuffled", width=size, step=12
    )

    def side_by_side(chart, *title):
        header = alt.Header(title=None, labelFontSize=10)
        column = alt.Column("model:N", sort=models, header=header)
        return chart.facet(
            column=column, spacing=14, title=alt.Title(list(title), anchor="start")
        )

    fit = f'fitted to {REPORTED[task]} with our penalty, alpha="auto"'
    return alt.vconcat(
        side_by_side(
            clouds(dots, task, size), f"{task} at {site}: held-out prompts,", fit
        ),
        side_by_side(ranking, "Scores with the paper's penalty, α = 0.1"),
    ).resolve_scale(color="independent")


def show(tasks, site, models, across):
    for task in tasks:
        figure(
            gallery(task, site, list(dict.fromkeys(model.label for model in models))),
            f"The {task} task at {site} {across}, fitted to the {REPORTED[task]} shape.",
            f"For each model, a projection of {task} at {site} above a bar for each shape's score.",
        )


show(
    settings.tasks,
    "LP",
    [*settings.surveyed, settings.control],
    "beside the untrained network",
)

# %% [markdown]
# At LP, the paper's site, the class tasks give the crispest pictures, since their cues name the class. The five
# tasks about quantities are clearer at TE.

# %% tags=["hide-input"]
show(
    [task for task in settings.tasks if task not in CLASSES],
    "TE",
    [*settings.surveyed, settings.control],
    "beside the untrained network",
)

# %% [markdown]
# ## Across sizes, and before instruction tuning
#
# These follow the paper's Fig. 11 and 12.

# %% tags=["hide-input"]
show(
    settings.size_tasks,
    "LP",
    [*settings.sizes, *settings.bases],
    "across sizes and before tuning",
)

# %% [markdown]
# Neither size nor instruction tuning changes the pictures much.
# [F1](06_shapes.ipynb#do-size-and-instruction-tuning-matter) gives the numbers.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if profile == "book":
    ring = tables["layers"].query(
        "task == 'date' and site == 'TE' and shape == 'circular' and model in @offered"
    )
    with checking("An untrained network starts with as clean a ring, and loses it"):
        assert ring.query("layer == 0")["score"].min() > 4
        assert ring[ring["model"] == settings.control.label]["score"].iloc[-1] < 2
