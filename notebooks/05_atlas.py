# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The atlas
#
# **In a trained model a date stays readable through all the layers, at the token that carries it.** An untrained network
# starts with as clean a ring, and loses it.
#
# Before we judge the paper's findings, look at the shapes yourself. You will pick a model, a task and a token, and
# slide through the layers, with an untrained network alongside.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]
import hashlib

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.pages.charts import GREY
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.pages.portraits import across_a_line, named_dots
from shapehappens.experiments.pages.tasks import AS_GIVEN, LINES, REACH, shown_values
from shapehappens.plots.theme import in_order
from shapehappens.profiles import get_profile

settings = get_profile(profile)
tables = results("temporal", profile, where={"prompts": "authors", "seed": 0})
subjects = [*settings.families, *settings.sizes, *settings.bases]
offered = list(dict.fromkeys(model.label for model in subjects))
control = settings.control.label

# A coordinate travels as one of these characters, which keeps the page small.
DIGITS = "".join(chr(code) for code in range(40, 127) if chr(code) not in "<>\\")
EDGE = 1.05 * REACH  # what lies further out is not drawn
SHOWN = ["name", "colour", "landmark", "offset"]


def encode(values):
    shares = (np.clip(values.ravel(), -EDGE, EDGE) / EDGE + 1) / 2
    steps = np.round(shares * (len(DIGITS) - 1)).astype(int)
    return "".join(DIGITS[step] for step in steps)


def decode(axis):
    digit = f"slice(datum.{axis}, datum.at, datum.at + 1)"
    return f"(2 * indexof('{DIGITS}', {digit}) / {len(DIGITS) - 1} - 1) * {EDGE:.4g}"


def packed(points):
    """Return a row per model, task and site, and each sample of prompts once."""
    frames, labels = [], {}
    for (model, task), of_task in points.groupby(["model", "task"], sort=False):
        shown = shown_values(tables, model, task)
        names = task + "".join(shown["name"])
        sample = hashlib.sha256(names.encode()).hexdigest()[:6]
        ids = [f"{sample}-{point}" for point in shown.index]
        labels[sample] = shown.assign(id=ids, offset=across_a_line(len(shown)))
        for site, rows in of_task.groupby("site", sort=False):
            frame = {"model": model, "task": task, "site": site, "sample": sample}
            for axis, column in zip("x" if task in LINES else "xy", "uv", strict=False):
                values = rows.loc[rows["axis"] == axis, shown.index.astype(str)]
                frame[column] = encode(values.to_numpy() / 100)
            frames.append(frame | {"n": len(shown), "last": int(rows["layer"].max())})
    return pd.DataFrame(frames), pd.concat(labels.values())[["id", *SHOWN]]


def panel(model, ink, title):
    """Draw the chosen task and site in a model, which a Vega expression names, at the chosen depth."""
    is_chosen = "datum.task == chosen_task && datum.site == chosen_site"
    placed = (
        alt.Chart(frames)
        .transform_filter(f"datum.model == {model} && {is_chosen}")
        .transform_calculate(point="sequence(datum.n)")
        .transform_flatten(["point"])
        .transform_calculate(
            at="round(depth * datum.last) * datum.n + datum.point",
            id="datum.sample + '-' + datum.point",
        )
        .transform_lookup("id", alt.LookupData(labels, "id", SHOWN))
        .transform_calculate(
            x=f"datum.v ? {decode('u')} : datum.offset",
            y=f"datum.v ? {decode('v')} : {decode('u')}",
        )
    )
    dots = named_dots(placed, ink, "landmark", 270, REACH, tooltip=["name"])
    return dots.properties(title=alt.Title(title, fontSize=13))


def menu(name, options):
    bind = alt.binding_select(options=options, name=name)
    return alt.param(name=f"chosen_{name}", value=options[0], bind=bind)


def by_model(values):
    return f"{values.tolist()}[indexof({values.index.tolist()}, chosen_model)]"


frames, labels = packed(
    tables["points"].query("model in @offered or model == @control")
)
depths = frames.groupby("model")["last"].max()[offered]
tasks = frames.groupby("model")["task"].agg(in_order)[offered]
slider = alt.binding_range(min=0, max=int(depths.max()), step=1, name="layer")
# The site does not offer a task that the model lacks, but a notebook's menus cannot change.
state = (
    "indexof(its_tasks, chosen_task) < 0 "
    "? 'was run only on ' + join(its_tasks, ', ') "
    ": chosen_task + ' at ' + chosen_site + ', layer ' + min(chosen_layer, last_layer) "
    "+ ' of ' + last_layer"
)
atlas = alt.hconcat(
    panel("chosen_model", AS_GIVEN, alt.ExprRef(f"[chosen_model, {state}]")),
    panel(repr(control), alt.value(GREY), [control, "at the same share of its depth"]),
).add_params(
    menu("model", offered),
    menu("task", list(settings.tasks)),
    menu("site", ["TE", "LP", "A"]),
    alt.param(name="chosen_layer", value=int(depths.iloc[0]) // 2, bind=slider),
    alt.param(name="last_layer", expr=by_model(depths)),
    alt.param(name="its_tasks", expr=by_model(tasks)),
    alt.param(name="depth", expr="min(chosen_layer / last_layer, 1)"),
)
limits = {"chosen_layer": "last_layer", "chosen_task": "its_tasks"}
figure(
    atlas.properties(usermeta={"limits": limits}),
    "Each point is one of the authors' prompts, which the fit never saw. The axes were fitted to the shape that the paper reports for the task, with our default penalty. Point at a dot, or tap it, to read its label. To share a view, copy the page's address.",
    "Two interactive scatter plots. They open on a ring of dates in a trained model, beside a blurred ring in an untrained one.",
)

# %% [markdown]
# ## What you are looking at
#
# The menu of [sites](02_datasets.ipynb#we-read-the-model-at-three-sites) offers three tokens. TE is the last token of the date or
# the time, LP is the last token of the prompt, and A is the answer. Each task has prompts of one form. Here is one of ours for `periodic`.

# %%
import shapehappens as sh

(prompt,) = sh.make_task("periodic", n=1).itertuples()
print(prompt.text, "…", prompt.answer)
print("TE ends the words:", prompt.text[prompt.TE_start : prompt.TE_end])

# %% [markdown]
# Every picture here is *fitted*, so it shows what can be read out of a model. As [the last chapter](04_is_it_real.ipynb) showed,
# that may be more than the model has learned. So always look at the grey panel too. It is a small network with random
# weights, the same whichever model you choose.
#
# ## Things to try
#
# - On `date` at TE, go to layer 0, which is only the table of word vectors. The untrained ring is just as clean, because twelve
#   different vectors can be sent anywhere. Now slide: only the trained model keeps it.
# - On `date_season` at LP, step through the first few layers. Layer 0 is one dot, since every prompt ends in the same
#   word. Clusters appear as soon as that word's state has taken in the question, which names the season. Four clusters
#   need three dimensions, so two of them overlap.
# - On `time_of_day`, go from TE to LP, and watch the ring dissolve.
# - Choose the menu's three SmolLM2 models in turn. They differ in size, and in whether they were tuned for chat. The
#   paper's Fig. 11 and 12 make the same comparison.
#
# ## Take-aways
#
# - A date or a time is clearest at the token that carries it, and fainter at the end of the prompt.
# - An untrained network can give a fitted picture too, above all in its first layers.
#
# ## Exercises
#
# **Where does the untrained ring fade?** (Easy, 5 minutes.) Find by eye the layer from which you would no longer call the grey panel a
# ring of dates. Then look up the circle's score there. *Hint:* `results` in `shapehappens.experiments` loads the stored
# runs, and `results("temporal")["layers"]` has a score for each model, task, site,
# shape and layer.

# %% tags=["hide-cell", "solution"]
# Solution
from shapehappens.experiments import results

which = {"prompts": "authors", "seed": 0, "task": "date"}
circles = results("temporal", profile, where=which)["layers"]
circles = circles.query("site == 'TE' and shape == 'circular'")
circles = circles.pivot(index="layer", columns="model", values="score")
circles.filter(like="untrained").dropna()[::5].round(1)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if profile == "book":
    with checking("An untrained network starts with as clean a ring, and loses it"):
        assert circles.loc[0].min() > 4 and circles[control].dropna().iloc[-1] < 2
    with checking("only the trained model keeps it"):
        assert circles[offered].ffill().iloc[-1].min() > 2.5
