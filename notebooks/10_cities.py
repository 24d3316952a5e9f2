# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Is there a globe in the model?
#
# **Small models hold a real, round map of the world, but it fits a cylinder as well as a sphere.** The
# paper's sphere wins against the cylinder of the authors' code, which has no height.
#
# A [label](../book/glossary.md#label) can have more than one number. The paper tries four shapes for the
# latitude and longitude of cities: a flat map, a cylinder, a sphere, and a sphere with distances along
# its surface (`geodesic`). The sphere fits best.
#
# You will see where a model puts cities that the fit has never seen, and what the sphere's lead is worth.
# The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
n = 240  # prompts in the live example

# %% [markdown]
# ## Seen cities and unseen ones
#
# A city comes up in several prompts, so ordinary [folds](../book/glossary.md#fold) test on cities that
# the fit has memorised. `GroupKFold` keeps each city on one side. We read the model at CC, the last token
# of the correct person's city.

# %%
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

import shapehappens as sh

prompts = sh.make_task("cities", n=n, seed=0).drop(columns=["answer", "choices"])
states = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", prompts, layers=[0, 15])["CC"]
places, by_city = (
    prompts[["latitude", "longitude"]],
    GroupKFold(5, shuffle=True, random_state=0),
)
swept = {
    "prompts": sh.sweep(states, places),
    "cities": sh.sweep(states, places, cv=by_city, groups=prompts["group"]),
}
live = pd.concat(swept, names=["held out"]).pivot_table(
    "score", ["layer", "held out"], "shape"
)
live.round(1)

# %% [markdown]
# At layer 0 the model has seen only the last piece of a name, and yet scores well on held-out prompts.
# That is memory. Held-out cities give the honest measure.
#
# ## Does the sphere win?
#
# That depends on its rival. The authors' code gives the cylinder a radius of 6371 and a height in
# radians, so that the height vanishes and only a ring of longitudes is left. Ours has a radius of 1, and
# so keeps its height. We score both, by the method of the paper's Table 5. The live example used ours.

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.paper import published
from shapehappens.experiments.paper.figures.world import city_map
from shapehappens.plots.theme import SCORE
from shapehappens.profiles import get_profile

settings = get_profile(profile)
lead, control = settings.families[0].label, settings.control.label
compared = [*(model.label for model in settings.families), control]
tables, replica = results("cities", profile), results("replica", profile)
scores, shapes = tables["scores"], ["cylinder", "flat", "geodesic", "sphere"]
ours = scores.query("site == 'RC' and test != 'unseen cities'").pivot(
    index="model", columns="shape", values="score"
)
replicated = replica["scores"].query("task == 'cities'")
replicated = replicated.pivot(index="model", columns="shape", values="score").loc[
    compared
]
table_5 = pd.concat(
    {
        "published": published.city_scores(),
        "our models": replicated.assign(
            accuracy=tables["accuracy"].set_index("model")["share"]
        ),
    }
)
table_5["cylinder with height"] = pd.concat({"our models": ours["cylinder"]})
table(
    table_5,
    "The paper's score at RC, the reference city, with the authors' shapes. The last column is our own cylinder. It alone includes layer 0, where the untrained network scores from memory. Chance accuracy is 0.5.",
)

# %% [markdown]
# **With the authors' shapes, their table reproduces.** The sphere wins in all three of our models,
# with scores as high as the published ones.
#
# **Against a cylinder with height, it does not win.** That cylinder is a shade ahead in each model,
# by less than the scores vary between folds. So the sphere's lead does not show a globe.
#
# Nor does the lead alone show learning. The untrained network has it too, though at far lower scores.
#
# ## Cities that the fit never saw
#
# The paper's folds test on cities that the fit has seen. What is left when they are held out?

# %% tags=["hide-input"]
sites = ["CC", "RC", "LP", "A"]
unseen = charts.with_spread(scores.query("test == 'unseen cities'"))
at_city = unseen.query("site == 'CC'").set_index("model").loc[compared].reset_index()
ranking = charts.bars(at_city, "score", SCORE, control="shuffled", width=125, step=14)
figure(
    charts.panels(ranking, at_city, "model", 4),
    "Scores on unseen cities at CC, with the default penalty. Whiskers are one standard deviation over folds; the white dot is the score on shuffled labels.",
    "Four panels of four bars. In the trained models the bars pass their dots.",
)
verdicts = tables["verdicts"].fillna({"ties": ""}).set_index(["model", "site"])
words = verdicts["verdict"] + verdicts["ties"].map(
    lambda ties: f" (or {ties.replace(' ', ', ')})" if ties else ""
)
table(
    words.unstack().loc[compared, sites],
    "The verdict of discover, with the shapes that it cannot tell from it. LP is the prompt's last token, and A the answer.",
)

# %% [markdown]
# Now training shows. Every trained model is well past its dots, and the
# untrained one sits on them.
#
# The round shapes beat the flat map, but most of their lead is there on shuffled labels too.
#
# `discover` has no such bias, and it also prefers a round shape: longitude wraps around. At the city
# tokens it cannot choose between the sphere and our cylinder. They differ most near the poles, where
# no cities are.
#
# The untrained network gets no shape: it can only tell the cities' names apart.
#
# ## The model's map
#
# Each city is placed by a fit that never saw it, and its point is pushed out onto the globe.

# %% tags=["hide-input"]
maps = tables["map"]
panels = [
    city_map(maps.query("model == @lead"), placed=False).properties(
        title="where the cities are"
    )
]
panels += [
    city_map(maps.query("model == @model")).properties(title=model)
    for model in compared
]
figure(
    alt.concat(*panels, columns=2),
    "Unseen cities as placed from CC, coloured by their true continent, as in the paper's Fig. 16.",
    "World maps. The trained models keep continents roughly apart; the untrained one mixes them.",
)
errors = tables["errors"].set_index(["quantile", "model", "site"]).sort_index()
km = errors.loc[0.5, "km"].unstack().loc[compared, sites]
km.loc["always the mean place"] = errors.loc[(0.5, lead), "baseline_km"]
table(km, "The median error over unseen cities, in kilometres.", digits=0)

# %% [markdown]
# SmolLM2 and Pythia miss an unseen city by a median of about 2,000 km, a third of the error of
# always guessing the same spot, and GPT-2 by about 3,800 km. The untrained network is worse than that
# guess.
#
# ## Take-aways
#
# - Small models hold a real map, which extends to cities that the fit never saw.
# - It is round, but our data cannot tell a sphere from a cylinder.
#
# ## Exercises
#
# **Why do the sphere and the cylinder tie?** (Easy, 10 minutes.) With no model, correlate the two shapes'
# distances over the cities of the task. *Hint:* `sh.shapes.Sphere().distances(places)`. You should see
# that they ask for almost the same thing.

# %% tags=["hide-cell", "solution"]
# Solution
pairs = np.triu_indices(n, 1)
apart = pd.DataFrame(
    {
        shape.name: shape.distances(places)[pairs]
        for shape in (sh.shapes.Sphere(), sh.shapes.Cylinder(), sh.shapes.Flat())
    }
)
apart.corr().round(2)

# %% [markdown]
# **Can the map reach a continent that it never saw?** (Medium, 15 minutes.) Hold out whole continents,
# and compare with holding out cities. *Hint:* pass `groups=prompts["continent"]` with `GroupKFold(3)`.
# You should see the score fall: a linear map fills gaps better than it extends.

# %% tags=["hide-cell", "solution"]
# Solution
splits = {"cities": (by_city, "group"), "continents": (GroupKFold(3), "continent")}
reached = {}
for name, (cv, column) in splits.items():
    by_layer = sh.sweep(states, places, "sphere", cv=cv, groups=prompts[column])
    reached[name] = by_layer["score"].iloc[-1]
    print(f"With {name} held out: {reached[name]:.1f}")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (profile, n) == ("book", 240):
    with checking("That cylinder is a shade ahead in each model"):
        trained, city_tokens = (compared[:-1], ["CC", "RC"])
        assert set(ours[shapes].idxmax(axis=1)) == {"cylinder"}
        assert (
            len({tuple(np.argsort(row)[[2, 3]]) for row in ours[shapes].to_numpy()})
            == 1
        )
    with checking("most of their lead is there on shuffled labels too"):
        chance = unseen.groupby("shape")["shuffled"].mean()
        assert 0.35 < chance["sphere"] - chance["flat"] < 0.6
    with checking("it cannot choose between the sphere and our cylinder"):
        assert set(words.unstack().loc[trained, city_tokens].stack()) == {
            "sphere (or cylinder)",
            "cylinder (or sphere)",
        }
    with checking("The untrained network gets no shape"):
        assert set(verdicts.loc[control, "verdict"]) <= {"cluster", "none"}
    with checking("miss an unseen city by a median of about 2,000 km"):
        assert np.allclose(km["CC"].iloc[:3], [2100, 3800, 2100], atol=150)
        assert (
            km.loc[control, "CC"]
            > km.loc["always the mean place", "CC"]
            > 2.8 * km.loc[lead, "CC"]
        )
    with checking("The sphere wins in all three of our models"):
        assert set(replicated.loc[trained].idxmax(axis=1)) == {"sphere"}
    with checking("by less than the scores vary between folds"):
        spread = scores.query(
            "site == 'RC' and test != 'unseen cities' and shape == 'sphere'"
        )
        spread = spread.set_index("model")
        assert (ours["cylinder"] - ours["sphere"] - spread["score_std"])[
            trained
        ].max() < 0
    with checking("scores well on held-out prompts. That is memory"):
        assert live["sphere"][0, "prompts"] > live["sphere"][0, "cities"] + 0.3
    with checking("You should see that they ask for almost the same thing"):
        assert apart.corr().loc["sphere", "cylinder"] > 0.95
    with checking("You should see the score fall"):
        assert reached["continents"] < reached["cities"] - 0.3
    with checking(
        "Every trained model is well past its dots, and the untrained one sits on them"
    ):
        gains = at_city.set_index("model").eval("score - shuffled")
        assert gains[trained].min() > 0.3 and gains[control].abs().max() < 0.1
