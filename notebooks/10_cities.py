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
# **All three models hold a real, round map of the world, but a cylinder fits it as well as a sphere.** The
# paper's sphere wins against the cylinder of the authors' code, which has no height.
#
# A [label](../book/glossary.md#label) can have more than one number. The paper tries four shapes for the
# latitude and longitude of cities: a flat map, a cylinder, a sphere, and a sphere with distances along
# its surface (`geodesic`). The sphere fits best.
#
# You will see what the sphere's lead is worth, where a model puts cities that the fit has never seen, and
# how two features of time share one plane. The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
n = 120  # prompts in the live example

# %% [markdown]
# ## The study
#
# A prompt says where three people live, and asks who lives closest to the first. We read the model at RC,
# the last token of that reference city, and at CC, that of the correct person's city.
#
# The authors' code gives the cylinder a radius of 6371 and a height in radians, so that only a ring of
# longitudes is left. We add a cylinder that keeps its height.
#
# A city comes up in several prompts, so ordinary [folds](../book/glossary.md#fold) test on cities that
# the fit has memorised. `GroupKFold` keeps each city on one side. The study scores both ways.

# %% tags=["study"]
import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, KFold

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.measures import read, stack, verdict_table
from shapehappens.experiments.prompts import AuthorsPrompts, OurPrompts
from shapehappens.profiles import get_profile

SHAPES = {
    "flat": sh.shapes.Flat(),
    "sphere": sh.shapes.Sphere(),
    "geodesic": sh.shapes.Geodesic(),
    "cylinder": sh.shapes.Cylinder(radius=6371),
    "cylinder with height": sh.shapes.Cylinder(),
}


def globe_at(states, rows, permutations):
    """Measure one site. `rows` has each prompt's city, continent, latitude and longitude."""
    places = rows[["latitude", "longitude"]]
    folds = list(
        GroupKFold(5, shuffle=True, random_state=0).split(rows, groups=rows["city"])
    )
    scores = {
        "prompts": sh.best_scores(
            states, places, SHAPES.values(), alpha=0.1, first_layer=1
        ),
        "cities": sh.best_scores(states, places, SHAPES.values(), cv=folds),
    }
    named = {
        name: {"scores": each.assign(shape=list(SHAPES))}
        for name, each in scores.items()
    }
    layer = scores["cities"].set_index("shape")["layer"]["sphere"]
    return stack(named, "held_out") | {
        "verdicts": verdict_table(
            sh.discover(states, places, n_permutations=permutations)
        ),
        "map": city_map(states[:, layer], rows, folds),
    }


# %% [markdown]
# For the map, each city is placed by a fit that never saw it, and its point is pushed out onto the globe.


# %% tags=["study"]
def unseen_points(X, ideal, folds):
    placed = np.empty_like(ideal)
    for train, test in folds:
        placed[test] = sh.Subspace(X[train], ideal[train]).read(X[test])
    return placed


def city_map(X, rows, folds):
    truth = SHAPES["sphere"].coordinates(rows[["latitude", "longitude"]])
    placed = unseen_points(X, truth, folds)
    cosines = np.sum(placed * truth, axis=1) / np.linalg.norm(placed, axis=1)
    rows = rows.assign(km=6371 * np.arccos(cosines.clip(-1, 1)))
    rows[["x", "y", "z"]] = placed
    return rows.groupby(["city", "continent"], as_index=False).mean().round(2)


@study
def cities(model, prompts, n, pool=0, permutations=499):
    asked = prompts("cities", max(n, pool))
    recording, tables = read(model, asked, n, sites=["CC", "RC"])
    columns, sites = ["group", "continent", "latitude", "longitude"], {}
    for site, prefix in {"CC": "", "RC": "reference_"}.items():
        rows = recording.prompts[[prefix + column for column in columns]]
        rows = rows.set_axis(["city", *columns[1:]], axis=1)
        sites[site] = globe_at(recording[site], rows, permutations)
    return tables | stack(sites, "site")


# %%
print(sh.make_task("cities", 1)["text"][0])
live = cities(SMALL, OurPrompts(), n, permutations=99)["scores"].query(
    "site == 'CC' and held_out == 'cities'"
)
live.set_index("shape")[["score", "shuffled"]].round(1)

# %% [markdown]
# Even with so few prompts, every shape beats its shuffled labels on cities that the fit never saw. But
# each has its own chance level, and the stored runs are needed to compare them.

# %% tags=["study"]
settings = get_profile(profile)
subjects = [*settings.families, settings.control]
authors = AuthorsPrompts(settings.corpus("shape_happens/"))
sizes = {"n": settings.n, "pool": settings.pool}
cities.over(
    model=subjects, prompts=authors, permutations=settings.permutations, **sizes
)

# %%
tables = results("cities", profile)

# %% [markdown]
# ## Does the sphere win?
#
# That depends on its rival. Here is the paper's Table 5 above ours, by the same method.

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments import published
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.globes import as_placed, globes
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.verdicts import show_accuracy, show_claim
from shapehappens.plots.theme import SCORE, amount_colour

compared = [model.label for model in subjects]
at_rc = tables["scores"].query("site == 'RC' and held_out == 'prompts'")
ours = at_rc.pivot(index="model", columns="shape", values="score").loc[compared]
table(
    pd.concat(
        {
            "published": published.city_scores().drop(columns="accuracy"),
            "our models": ours,
        }
    ),
    "The paper's score at RC. The last column is our own cylinder.",
)
show_accuracy(tables, compared[:-1])
show_claim("cities", profile)

# %% [markdown]
# **With the authors' shapes, their winner reproduces.** The sphere wins in all three families, with scores a little
# below the paper's. None of our models answers the question better than a guess, which gets half right.
#
# **Against a cylinder with height, it does not win.** The two differ by less than the scores vary between folds. So the
# sphere's lead does not show a globe.
#
# Nor does the lead alone show learning. The untrained network has it too, though at far lower scores.
#
# ## Cities that the fit never saw
#
# The paper's folds test on cities that the fit has seen. What is left when they are held out?

# %% tags=["hide-input"]
unseen = charts.with_spread(
    tables["scores"].query("held_out == 'cities' and site == 'CC'")
)
ranking = charts.bars(
    unseen,
    "score",
    SCORE,
    control="shuffled",
    width=min(230, 460 // len(compared)),
    step=18,
)
figure(
    charts.panels(ranking, unseen, "model", 4),
    "Scores on unseen cities at CC, with the default penalty. Whiskers are one standard deviation over folds; the hollow dot is the score on shuffled labels.",
    "A panel of five bars for each model. Only with training do the bars pass their dots.",
    title="Only trained models can place a city that the fit never saw",
)
verdicts = tables["verdicts"].set_index(["model", "site"])
ties = verdicts["ties"].map(
    lambda ties: "" if pd.isna(ties) else f" (or {ties.replace(' ', ', ')})"
)
words = (verdicts["verdict"] + ties).unstack().loc[compared]
table(
    words,
    "The verdict of discover, with the shapes that it cannot tell from it. Its cylinder has height.",
)

# %% [markdown]
# Now training shows. A dot is what a shape scores by chance. The trained models are well past their dots, and the
# untrained one sits on them.
#
# The round shapes beat the flat map, but most of their lead is there on shuffled labels too.
#
# `discover` has no such bias, and it also prefers a round shape: longitude wraps around. It mostly leans to our
# cylinder, which differs from the sphere most near the poles, where no cities are.
#
# But it finds a shape in the untrained network too, in the word vectors. The authors' cities are mostly small
# towns, and names that end alike, such as Icatu and Manhuaçu, tend to share a language and a region. So a
# verdict alone does not show that a map was learned.
#
# ## The model's map

# %% tags=["hide-input"]
maps = tables["map"].query("site == 'CC'")
places = {"where the cities are": maps[maps["model"] == compared[0]]}
places |= {model: as_placed(maps[maps["model"] == model]) for model in compared}
figure(
    globes(places, columns=3, width=690),
    "Each city is placed from CC by a fit that never saw it, and coloured by its true continent, as in the paper's Fig. 16. The axes were fitted to a sphere. Move the slider to turn the globes.",
    "Five globes. The trained models keep the continents roughly apart, and the untrained one mixes them.",
    title="Cities that the fit never saw land near where they are",
)
km = tables["map"].pivot_table("km", "model", "site", "median").loc[compared]
table(km.round(-1), "The median error over unseen cities, in kilometres.", digits=0)

# %% [markdown]
# At CC the models miss an unseen city by a median of 1,500 to 2,000 km, and keep the continents roughly apart. The untrained
# network misses by over 5,000 km.
#
# ## Two features on one plane
#
# Two numbers need not be a place. A `duration` statement holds a start date and a length, and the paper's
# Fig. 14 finds both in one plane. `shapes.Product` gives each its own axis: a logarithmic line for the
# length, and a straight one for the day.


# %% tags=["study"]
def plane_at(states, prompts):
    shape, labels = sh.shapes.Product("log_linear", "linear"), prompts[["label", "day"]]
    scores = sh.best_scores(states, labels, shape, alpha=0.1, first_layer=1)
    ideal = shape.scaled(labels).coordinates(labels)
    folds = KFold(5, shuffle=True, random_state=0).split(ideal)
    placed = unseen_points(states[:, scores["layer"].item()], ideal, folds)
    length, start = r2_score(ideal, placed, multioutput="raw_values")
    points = labels.assign(
        x=placed[:, 0] - ideal[:, 0].mean(), y=placed[:, 1] - ideal[:, 1].mean()
    )
    return {
        "scores": scores.assign(r2_length=length, r2_start=start),
        "points": points[:100].round(2),
    }


@study
def duration_plane(model, prompts, n, pool=0):
    recording, tables = read(model, prompts("duration", max(n, pool)), n)
    sites = {
        site: plane_at(recording[site], recording.prompts) for site in ("TE", "LP")
    }
    return tables | stack(sites, "site")


duration_plane.over(model=subjects, prompts=authors, **sizes)

# %%
recovered = duration_plane(SMALL, OurPrompts(), n // 2)["scores"].set_index("site")
recovered[["r2_length", "r2_start"]].round(1)

# %% [markdown]
# [R²](../book/glossary.md#r²) is the share of a feature's variance that the plane recovers on held-out
# prompts. Sixty prompts are enough for the length. The start date takes more.

# %% tags=["hide-input"]
planes = results("duration_plane", profile)
points = planes["points"].query("model in @compared and site == 'TE'")
titles = ("component 1 (length)", "component 2 (start)")
colours = [
    amount_colour("label", "days long", log=True),
    amount_colour("day", "start day"),
]
views = [charts.scatter(points, colour, size=125, titles=titles) for colour in colours]
views = [charts.panels(view, points, "model", 4) for view in views]
figure(
    alt.vconcat(*views).resolve_scale(color="independent"),
    "The same held-out prompts at TE, coloured by each feature, as in the paper's Fig. 14. The axes were fitted to the plane, and the last column is the untrained control.",
    "Two copies of each model's scatter plot. Length changes sharply along one axis, and the start day roughly along the other.",
    title="One token holds a length, and in two families its start date too",
)
plane = (
    planes["scores"]
    .set_index(["site", "model"])
    .loc[["TE", "LP"], ["score", "shuffled", "r2_length", "r2_start"]]
)
table(
    plane.rename(columns={"r2_length": "R² of length", "r2_start": "R² of start"}),
    "The plane's score, and how much of each feature it recovers.",
)

# %% [markdown]
# The length is the easy axis: even the untrained network has most of it, from the unit's word.
#
# **The start date is there in two families of three.** At TE, Granite and OLMo give over half of its variance, and SmolLM3 no more than the
# untrained network. LP tells us little: there the untrained network has most of the start, since a prompt's three dates lie close together.
#
# So both features can be read from one token. That does not show that a model combines them,
# and all three are [at chance on this task](07_table_four.ipynb#do-the-scores-need-a-model).
#
# ## Take-aways
#
# - Each model holds a real map, which extends to cities that the fit never saw.
# - It is round, but our data cannot tell a sphere from a cylinder.
# - One token can hold two features of time, each on an axis of its own.
#
# ## Exercises
#
# **Why do the sphere and the cylinder tie?** (Easy, 10 minutes.) With no model, correlate the two shapes'
# distances over the cities of the task. *Hint:* `sh.shapes.Sphere().distances(places)`. You should see
# that they ask for almost the same thing.

# %% tags=["hide-cell", "solution"]
# Solution
towns = sh.make_task("cities", n)
places, pairs = towns[["latitude", "longitude"]], np.triu_indices(n, 1)
apart = pd.DataFrame(
    {name: shape.distances(places)[pairs] for name, shape in SHAPES.items()}
)
apart.corr()[["sphere"]].round(2)

# %% [markdown]
# **Can the map reach a continent that it never saw?** (Medium, 15 minutes.) Hold out whole continents,
# and compare with holding out cities. *Hint:* pass `groups=towns["continent"]` and `GroupKFold(3)` to
# `sh.sweep`. You should see the score fall: a linear map fills gaps better than it extends.

# %% tags=["hide-cell", "solution"]
# Solution
X = SMALL.record(towns, sites=["CC", "RC"])["CC"][:, 15]
reached = {}
for name, column in {"cities": "group", "continents": "continent"}.items():
    reached[name] = sh.sweep(
        X, places, "sphere", cv=GroupKFold(3), groups=towns[column]
    )["score"].item()
    print(f"With {name} held out: {reached[name]:.1f}")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if (profile, n) == ("book", 120):
    trained, control = compared[:-1], compared[-1]
    with checking("every shape beats its shuffled labels"):
        assert (live["score"] > live["shuffled"]).all()
    with checking("The sphere wins in all three families"):
        assert set(ours.drop(columns="cylinder with height").idxmax(axis=1)) == {
            "sphere"
        }
    with checking("The two differ by less than the scores vary between folds"):
        spread = at_rc.query("shape == 'sphere'").set_index("model")["score_std"]
        assert (
            ((ours["cylinder with height"] - ours["sphere"]) / spread)[trained]
            .between(-1, 1)
            .all()
        )
    with checking("most of their lead is there on shuffled labels too"):
        chance = unseen.groupby("shape")["shuffled"].mean()
        leads = unseen.query("model in @trained").groupby("shape")["score"].mean()
        assert chance["sphere"] - chance["flat"] > (leads["sphere"] - leads["flat"]) / 2
    with checking(
        "The trained models are well past their dots, and the untrained one sits on them"
    ):
        gains = unseen.set_index("model").eval("score - shuffled")
        assert gains[trained].min() > 0.3 and gains[control].abs().max() < 0.1
    with checking("It mostly leans to our cylinder"):
        assert sorted(verdicts["verdict"][trained]) == ["cylinder"] * 5 + ["sphere"]
    with checking("it finds a shape in the untrained network too, in the word vectors"):
        assert verdicts.loc[control].eval("verdict == 'sphere' and layer == 0").all()
    with checking("miss an unseen city by a median of 1,500 to 2,000 km"):
        assert_near(km["CC"][trained].agg(["min", "max"]), [1500, 2000], within=50)
        assert km.loc[control].min() > 5000
    with checking("Sixty prompts are enough for the length"):
        assert recovered["r2_length"]["TE"] > 0.8 > 0.5 > recovered["r2_start"]["TE"]
    with checking("The start date is there in two families of three"):
        starts = plane["r2_start"]["TE"]
        assert starts[trained[1:]].min() > 0.5 > starts[control] > starts[trained[0]]
    with checking("there the untrained network has most of the start"):
        assert plane["r2_length"].min() > 0.7
        assert plane.loc[("LP", control), "r2_start"] > 0.5
    with checking("You should see that they ask for almost the same thing"):
        assert apart.corr().loc["sphere", "cylinder with height"] > 0.95
    with checking("You should see the score fall"):
        assert reached["continents"] < reached["cities"] - 0.2
