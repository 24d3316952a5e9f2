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
# Every point is a held-out prompt, projected onto the shape that the paper reports for its task.
# Remember that such a map is *fitted*. Before you trust a ring, look at the
# [untrained twin](../book/glossary.md#untrained-twin).
#
# As [before](02_datasets.ipynb), we read three [sites](../book/glossary.md#site). TE is the last token of the temporal
# expression, LP the last token of the prompt, and A the answer.

# %% tags=["parameters"]
profile = "book"

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.paper import model_sizes
from shapehappens.experiments.paper.figures.gallery import explorer, gallery
from shapehappens.experiments.paper.temporal_shapes import FEATURES, prompts_of
from shapehappens.profiles import get_profile

settings, prompts = get_profile(profile), prompts_of(profile)
tables, sizes = results("temporal", profile), results("scale", profile)
compared = [model.label for model in (*settings.families, settings.control)]

# %% [markdown]
# ## Slide through the layers

# %% tags=["hide-input"]
largest = [model.label for model in settings.scale_only]
every_model = {
    name: pd.concat([tables[name], sizes[name][sizes[name]["model"].isin(largest)]])
    for name in ("points", "shown")
}
figure(
    explorer(every_model, prompts),
    "Choose a model, a task and a site, and move the slider. Point at a dot, or tap it, to read its "
    "prompt. Colour is the true label. A line and a pair of classes have one component, so there the "
    "height of a dot is random, and only its place from left to right comes from the model.",
    "An interactive scatter plot of held-out prompts. It opens on a ring of dates.",
)

# %% [markdown]
# Some things to try:
#
# - On `date` at TE, go to layer 0 and switch to the untrained network. The ring is just as clean.
#   Now slide: training is what keeps it.
# - On `date_season` at LP, step through the first few layers. Layer 0 is one dot, since every prompt
#   ends in the same word. Four clusters appear as soon as that word has read the season in the cue.
# - On `time_of_day`, go from TE to LP, and watch the ring dissolve.
#
# ## The gallery
#
# These are the counterparts of the paper's Fig. 3 and 10. Under each projection are the paper's
# scores: the whisker is one standard deviation over folds, and the white dot is the score on shuffled
# labels. Scores below 0 are drawn at 0.
#
# Each picture is fitted with our penalty, `"auto"`, and the bars with the paper's, α = 0.1.
# A picture shows its best layer, chosen without the prompts that are shown. For the untrained
# network that is often layer 0, where the fit only memorises words. Shapes with one component are
# drawn as strips, in which height means nothing.


# %% tags=["hide-input"]
def show(source, tasks, site, models, across="across families"):
    for task in tasks:
        figure(
            gallery(source, prompts, task, site, models),
            f"The {task} task at {site} {across}, fitted to the {FEATURES[task].expected} shape.",
            f"For each model, a projection of {task} at {site} above a bar for each shape's score.",
        )


show(tables, FEATURES, "LP", compared)

# %% [markdown]
# At LP, the paper's site, only the class tasks give crisp pictures in these small models. The other
# five are clearer at TE, though `notable` is faint at both.

# %% tags=["hide-input"]
show(
    tables,
    [task for task in FEATURES if FEATURES[task].expected != "cluster"],
    "TE",
    compared,
)

# %% [markdown]
# ## Across sizes, and before instruction tuning
#
# These follow the paper's Fig. 11 and 12.

# %% tags=["hide-input"]
show(
    sizes,
    model_sizes.TASKS,
    "LP",
    [model.label for model in settings.sizes],
    "across sizes",
)

# %% tags=["hide-input"]
for pair in settings.tuning:
    show(
        tables,
        model_sizes.TASKS,
        "LP",
        [model.label for model in pair],
        "before and after tuning",
    )

# %% [markdown]
# Neither size nor instruction tuning changes the pictures: the seasons stay crisp, and the dates blurred.
# [The next appendix](17_more_shapes.ipynb#size-and-instruction-tuning) gives the numbers.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if profile == "book":
    ring = tables["layers"].query(
        "task == 'date' and site == 'TE' and shape == 'circular'"
    )
    with checking("An untrained network starts with as clean a ring, and loses it"):
        assert ring.query("layer == 0")["score"].min() > 4
        assert ring[ring["model"] == settings.control.label]["score"].iloc[-1] < 2
