# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How often the tools err
#
# **`discover` finds an order that is not there in about one run of a hundred, and in about one of twenty
# where the values form separate groups.** It finds the months, the weekdays and the small numbers every time. It
# often misses years that a model reads digit by digit.
#
# You will see how often `discover`, `decompose` and `arrange` are right on data whose truth is known. No
# option is passed unless a row says so. A planted signal has a total variance of 1, and σ is the noise in
# each dimension.

# %% tags=["parameters"]
profile = "book"

# %% [markdown]
# ## The study
#
# A *case* is a function that draws one data set, and returns what each tool says of it. The study only
# repeats a case and counts the answers. To test a tool on data like yours, write one more case.

# %% tags=["study"]
import zlib

import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.profiles import get_profile

settings = get_profile(profile)


@study
def error_rates(case, kind, noise, runs):
    rng = np.random.default_rng(zlib.crc32(f"{case.__name__} {kind} {noise}".encode()))
    said = pd.DataFrame([case(kind, noise, rng) for _ in range(runs)])
    answers = said.melt(var_name="tool", value_name="answer")
    return {"answers": answers.value_counts(sort=False).reset_index(name="runs")}


def verdict(X, y, rng, **options):
    found = sh.discover(X, y, n_permutations=199, random_state=rng, **options)
    is_undecided = "undecided" in found.verdict and not found.too_few_values
    return {"discover": "undecided" if is_undecided else found.best or "none"}


def unit_variance(X):
    return X / np.sqrt(X.var(axis=0).sum())


def vectors(count, rng, d=64):
    """Arbitrary vectors which, like real ones, vary far more in some directions."""
    return rng.normal(size=(count, d)) * np.arange(1, d + 1) ** -rng.uniform(0, 1)


# %% [markdown]
# ## Does it find what is not there?
#
# Pure noise has no shape, and twelve arbitrary vectors have no order. The other cases hold 24 items in
# five sentence frames, with two classes by coin flip, so even `cluster` would be a false finding.


# %% tags=["study"]
def nothing(kind, noise, rng):
    months = rng.integers(1, 13, 200)
    signal = vectors(13, rng)[months] if kind == "12 arbitrary vectors" else 0
    return verdict(signal + noise * vectors(200, rng), months, rng)


def items(kind, noise, rng):
    """`kind` is the length of a frame's vector, where an item's is 1."""
    frame, item = np.divmod(np.arange(120), 24)
    X = unit_variance(vectors(24, rng)[item]) + kind * unit_variance(
        vectors(5, rng)[frame]
    )
    classes = np.array(["heads", "tails"])[rng.permutation(24)[item] % 2]
    return verdict(X + noise * rng.normal(size=X.shape), classes, rng)


error_rates.over(
    case=[nothing],
    kind=["noise", "12 arbitrary vectors"],
    noise=[0.3],
    runs=settings.runs,
)
error_rates.over(case=[items], kind=[0, 1, 5], noise=[0.1], runs=settings.runs)

# %%
error_rates(nothing, "12 arbitrary vectors", 0.3, runs=5)["answers"]

# %% [markdown]
# Those five runs were computed now. The stored ones are 100 for each row.

# %% tags=["hide-input"]
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table

OPEN = ["linear", "log_linear", "semicircular", "log_semicircular", "curve"]


def shares(*cases, renamed=None):
    rows = pd.concat(
        results("error_rates", profile, where={"case": case})["answers"]
        for case in cases
    )
    rows = rows.replace(
        {"answer": dict.fromkeys(OPEN, "an open shape") | (renamed or {})}
    )
    rows = rows.rename(columns={"noise": "σ"}).astype({"kind": str})
    by = ["case", "kind", "σ"] + ["tool"] * (rows["tool"].nunique() > 1)
    counts = rows.pivot_table("runs", by, "answer", "sum", 0, sort=False)
    return counts.div(counts.sum(axis=1), axis=0)


def show(rates, caption):
    table(rates.map("{:.0%}".format), caption)


empty = shares("nothing", "items")
show(empty, "What discover says of plain arrays with nothing to find.")
twins = results("temporal", profile, where={"prompts": "ours", "task": "date"})[
    "verdicts"
]
twins = twins.query("site == 'TE' and model.str.contains('untrained')").set_index(
    "model"
)
table(twins[["verdict", "p_order"]], "Untrained networks, on dates at TE.", digits=3)

# %% [markdown]
# Plain arrays say nothing of their design, so `discover` must guess which rows are copies of one item. It
# seldom finds false clusters. But a probe can learn the items by heart, so it mostly calls the matter
# undecided, and asks for `blocks`.
#
# No untrained network is given an order. The first, which is the twin used throughout this book, comes
# close: its twelve random month vectors happen to lie somewhat in line, and a test at 5% would have
# called that a shape. We set the level at 1% knowing this, so that row is no independent check.
#
# ## Does it take groups for a curve?
#
# Here 24 values fall into groups, such as animals and objects, with no order within any. Of two groups,
# one has the lower half of the labels, or the middle half. Four or six groups each have a run of labels.
# Neighbouring labels do tend to share a group, and that beats most shuffles, but the right verdict is `cluster`.


# %% tags=["study"]
def groups(kind, noise, rng):
    y = np.arange(120) % 24
    group = {
        "halves": y // 12,
        "middle": (y + 6) // 12 % 2,
        "four": y // 6,
        "six": y // 4,
    }
    X = unit_variance(vectors(6, rng)[group[kind]])
    X += unit_variance(vectors(24, rng)[y])
    X += noise * rng.normal(size=X.shape)
    parts = sh.decompose(X, y, random_state=rng).parts["shape"]
    return verdict(X, y, rng) | {
        "decompose": "an order" if any(parts != "cluster") else "cluster"
    }


error_rates.over(
    case=[groups],
    kind=["halves", "middle", "four", "six"],
    noise=[0.1],
    runs=settings.runs,
)

# %% tags=["hide-input"]
fooled = shares(
    "groups", renamed=dict.fromkeys([*OPEN, "ordered", "circular"], "an order")
)
show(fooled, "What the tools say of groups with no order within them.")

# %% [markdown]
# Two groups pass for an order at most once in a hundred. Four or six do in up to a tenth of the runs,
# because each value's own vector is as long as its group's, and the groups are then hard to find without
# labels. If you know them, pass them as `groups`.
#
# ## Can something loud hide a shape?
#
# We plant a circle, and then spoil it in two ways that real models do. A decoder gives the first token of
# a text a huge vector, so three rows get one that is 40 times as long as the rest. Or one dimension gets
# 30 times the noise of the others.


# %% tags=["study"]
def loud(kind, noise, rng):
    y = np.arange(120) % 12
    X = sh.plant("circular", y, 64, noise, rng)
    if kind == "first tokens":
        X[rng.choice(120, 3, replace=False)] += 40 * X.std() * rng.normal(size=64)
    else:
        X[:, 0] += 30 * noise * rng.normal(size=120)
    return verdict(X, y, rng)


error_rates.over(
    case=[loud], kind=["first tokens", "one dimension"], noise=[0.2], runs=settings.runs
)

# %% tags=["hide-input"]
hidden = shares("loud")
show(hidden, "What discover says of a circle beside something much louder.")

# %% [markdown]
# The huge rows are set aside, and the circle is found every time. The loud dimension mostly hides it. The
# verdict is then "undecided", and never "no shape".
#
# ## Real words in real models
#
# Synthetic data has only the faults that we thought of. So two trained models, and the same two untrained,
# read lists of words. Each run takes four of six sentence frames. An ordered list is labelled by its true
# order. The others get their labels at random, within each group if there are several.

# %% tags=["study"]
FRAMES = [
    "My answer is {word}",
    "She wrote down {word}",
    "The card just said {word}",
    "Somebody mentioned {word}",
    "It all comes back to {word}",
    "The last entry was {word}",
]
ORDERED = {
    "months": "January February March April May June July August September October November December",
    "weekdays": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "number words": "one two three four five six seven eight nine ten eleven twelve",
    "ordinals": "first second third fourth fifth sixth seventh eighth ninth tenth",
    "1 to 40": " ".join(map(str, range(1, 41))),
    "1950 to 2020": " ".join(map(str, range(1950, 2021))),
    "letters": " ".join("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
}
KINDS = {
    "animals": "dog cat horse cow pig sheep goat lion tiger bear wolf fox",
    "objects": "chair table lamp door spoon cup clock pen box bottle knife shoe",
    "foods": "bread cheese rice soup apple butter honey pasta bacon onion cake lemon",
    "jobs": "doctor teacher lawyer farmer nurse pilot chef judge soldier artist priest banker",
}
UNORDERED = [*KINDS, "animals, objects", "foods, jobs", "jobs, animals, foods"]


def order_in(model, words, labels, rng, openings=0):
    """`openings` more sentences begin with their word, and then the middle layer is judged alone."""
    prompts = sh.from_templates([*FRAMES, "{word} it is"], word=words)
    frame, word = np.divmod(np.arange(len(prompts)), len(words))
    is_kept = np.isin(frame, rng.choice(len(FRAMES), 4, replace=False))
    is_kept[
        rng.choice(np.flatnonzero(frame == len(FRAMES)), openings, replace=False)
    ] = True
    states = model.record(prompts, sites=["word"])["word"][is_kept]
    states = states[:, states.shape[1] // 2] if openings else states
    return verdict(states, labels[word[is_kept]], rng)["discover"]


def word_lists(kind, noise, rng):
    said = {}
    for name, words in ORDERED.items():
        words = words.split()
        said[name] = order_in(kind, words, np.arange(len(words)) + 1, rng)
    months = ORDERED["months"].split()
    said["months, 3 as first tokens"] = order_in(kind, months, np.arange(12), rng, 3)
    for name in UNORDERED:
        lists = [KINDS[each].split() for each in name.split(", ")]
        labels = np.hstack([12 * at + rng.permutation(12) for at in range(len(lists))])
        said[name] = order_in(kind, np.hstack(lists).tolist(), labels + 1, rng)
    return said


trained = list(dict.fromkeys([settings.sizes[0], settings.decoder]))
error_rates.over(
    case=[word_lists],
    kind=[*trained, *(model.twin() for model in trained)],
    noise=[0],
    runs=max(settings.runs // 5, 1),
)

# %% tags=["hide-input"]
NO_ORDER = ["cluster", "none", "undecided"]
said = results("error_rates", profile, where={"case": "word_lists"})["answers"]
said["ordered"] = said["runs"] * ~said["answer"].isin(NO_ORDER)
counts = said.groupby(["tool", "kind"], sort=False)[["ordered", "runs"]].sum()
lists = (counts["ordered"] / counts["runs"]).unstack(sort=False)
lists = lists.rename_axis(index="list", columns=None)
show(
    lists,
    "How often discover finds an order, in 20 runs. The first eight lists have one.",
)

# %% [markdown]
# **Misses.** The trained models get an order for every ordered list in every run, with one exception.
# SmolLM2 reads a year digit by digit, so only the eight decades and the last digits can speak for an order,
# and a third of the runs end without one.
#
# **False findings.** The other cells should be empty: the lower rows have no order, and an untrained network
# knows none. None of them is above 15%, and taken together they hold 1% of their runs. Among the lists of
# several groups it is 3%.
#
# These runs are not 20 independent trials, since they share their words. And we set the test within
# clusters with most of these lists in view, in other frames. Foods and jobs were new to it.
#
# ## Does it tell a loop from an open curve?
#
# We draw random smooth curves through 40 values, and keep those whose ends are clearly apart before any
# noise is added. The loop is a circle with two weaker ripples. *Words* are twelve values that also have a
# vector of their own, as long as the shape, as months do.


# %% tags=["study"]
def random_curve(y, rng):
    """A Gaussian process in 3 to 10 dimensions, smooth over 1/10 to 1/3 of the range."""
    values, codes = np.unique(y, return_inverse=True)
    steps = (values[:, None] - values) / np.ptp(values) / rng.uniform(0.1, 1 / 3)
    root = np.linalg.cholesky(np.exp(-(steps**2) / 2) + 1e-8 * np.eye(len(values)))
    axes = np.linalg.qr(rng.normal(size=(64, rng.integers(3, 11)))).Q
    return unit_variance(root @ rng.normal(size=(len(values), axes.shape[1])) @ axes.T)[
        codes
    ]


def curve(kind, noise, rng):
    y = rng.permutation(200) % 40 + 1
    if kind == "loop":
        ripples = [
            sh.plant(sh.shapes.Circular(40 / k), y, 64, 0, rng) for k in (1, 2, 3)
        ]
        X = unit_variance(ripples[0] + 0.6 * ripples[1] + 0.36 * ripples[2])
    else:
        X = random_curve(y, rng)
        while not sh.discover(X, y, n_permutations=199).gap.estimate > 0.25:
            X = random_curve(y, rng)
    return verdict(X + noise * rng.normal(size=X.shape), y, rng)


def words(kind, noise, rng):
    y = rng.permutation(200) % 12 + 1
    X = sh.plant(kind, y, 64, noise, rng) + unit_variance(vectors(13, rng)[y])
    return verdict(X, y, rng)


error_rates.over(
    case=[curve], kind=["open", "loop"], noise=[0.1, 0.6], runs=settings.runs
)
error_rates.over(
    case=[words],
    kind=["circular", "semicircular", "linear"],
    noise=[0.1],
    runs=settings.runs,
)

# %% tags=["hide-input"]
loops = shares("curve", "words")
show(loops, "At σ = 0.6 the noise has 23 times the variance of the signal.")

# %% [markdown]
# A loop is never called open, and an open curve is never called a circle. The price is
# paid on open curves: a third to a half of them get only `ordered`.
#
# ## Does it see through a confound?
#
# Here the label has no order of its own, unless we add a circle. But it travels with a nuisance, such as
# a word's frequency, that has one. `discover` is either told of this
# [covariate](../book/glossary.md#covariate), or not.


# %% tags=["study"]
def confound(kind, noise, rng):
    y = rng.permutation(200) % 20 + 1
    nuisance = y + rng.normal(0, 4, 200)
    X = random_curve(nuisance, rng) + noise * rng.normal(size=(200, 64))
    if kind == "told, with a circle":
        X += sh.plant(sh.shapes.Circular(20), y, 64, 0, rng)
    return verdict(X, y, rng, covariates=None if kind == "not told" else nuisance)


error_rates.over(
    case=[confound],
    kind=["not told", "told", "told, with a circle"],
    noise=[0.1],
    runs=settings.runs,
)

# %% tags=["hide-input"]
confounded = shares("confound")
show(confounded, "What discover says of a label that travels with a nuisance.")

# %% [markdown]
# If it is not told, `discover` finds an order in nine runs of ten. That order is really there, and it is the
# nuisance's. Once told, it finds none, and still finds the added circle.
#
# ## Do `decompose` and `arrange` find the right parts?
#
# `decompose` should find the period of a helix, to within 3%, and none in a random walk. `arrange` gets
# 12 to 24 items, each with a random vector of its own. It should name a ring or a path where one is
# planted, and nothing in a cloud or in clusters.


# %% tags=["study"]
def periods(kind, noise, rng):
    y, period = np.arange(1, 201), 3 * 10 ** rng.uniform(0, 1)
    X = vectors(200, rng).cumsum(axis=0)
    if kind == "helix":
        X = sh.plant("linear", y, 64, 0, rng) + sh.plant(
            sh.shapes.Circular(period), y, 64, 0, rng
        )
    X = unit_variance(X) + noise * rng.normal(size=X.shape)
    found = sh.decompose(X, y, random_state=rng).parts["period"]
    found = found[
        found < 200
    ]  # one turn is no period: a random curve's ends may well meet
    if found.empty:
        return {"decompose": "no period"}
    is_right = kind == "helix" and np.allclose(found, period, rtol=0.03)
    return {"decompose": "the true period" if is_right else "a false period"}


def orders(kind, noise, rng):
    y = rng.permutation(rng.integers(12, 25))
    if kind in ("circular", "linear"):
        X = sh.plant(kind, y, 256, 0, rng)
    else:
        count = rng.integers(2, 7) if kind == "clusters" else len(y)
        X = unit_variance(vectors(count, rng, 256)[y % count])
    X = X + noise * rng.normal(size=X.shape)
    return {
        "arrange": sh.arrange(X, y, n_rotations=199, random_state=rng).kind or "none"
    }


error_rates.over(
    case=[periods], kind=["helix", "random walk"], noise=[0.3], runs=settings.runs
)
error_rates.over(
    case=[orders],
    kind=["circular", "linear", "cloud", "clusters"],
    noise=[1 / 16],
    runs=settings.runs,
)

# %% tags=["hide-input"]
decomposed, arranged = shares("periods"), shares("orders")
show(decomposed, "What decompose finds. The helix has a period between 3 and 30.")
show(
    arranged,
    "What arrange finds, in 256 dimensions. An item's own vector is as long as the shape.",
)

# %% [markdown]
# Both find every planted shape. `arrange` names none where there is none, and `decompose` finds a false
# period in 2% of the random walks.
#
# ## How does it compare with the paper's score?
#
# These are the runs behind [Is the shape real?](04_is_it_real.ipynb#how-often-is-it-right): 500 rows in
# 768 dimensions, and 20 runs for each shape and level of noise. At σ = 1 the noise has 768 times the
# variance of the signal.

# %% tags=["study"]
SHAPES = ["linear", "log_linear", "semicircular", "circular", "cluster"]


def planted(kind, noise, rng):
    y = rng.uniform(1, 100, 500)
    if kind == "log_linear":
        y = 100 ** (y / 100)
    if kind == "cluster":
        y = rng.integers(1, 5, 500)
    X = sh.plant(kind, y, 768, noise, rng)
    scores = sh.sweep(X, y, SHAPES, alpha=0.1).set_index("shape")["score"]
    return verdict(X, y, rng, shapes=SHAPES) | {"the paper's score": scores.idxmax()}


error_rates.over(
    case=[planted], kind=SHAPES, noise=[0.25, 1.0, 2.0], runs=max(settings.runs // 5, 1)
)

# %% tags=["hide-input"]
import altair as alt


def confusion(
    counts,
    rows,
    columns,
    titles=("planted", "reported"),
    step=29,
):
    """Draw the ``share`` of runs in which each ``truth`` was given each ``answer``."""
    base = alt.Chart(counts).encode(
        alt.X(
            "answer:N",
            scale=alt.Scale(domain=list(columns)),
            title=titles[1],
            axis=alt.Axis(labelAngle=-45),
        ),
        alt.Y("truth:N", scale=alt.Scale(domain=list(rows)), title=titles[0]),
    )
    shade = alt.Color(
        "share:Q", scale=alt.Scale(scheme="blues", domain=[0, 1]), legend=None
    )
    ink = (
        alt.when(alt.datum.share > 0.55)
        .then(alt.value("white"))
        .otherwise(alt.value("black"))
    )
    words = base.mark_text(fontSize=10).encode(
        text=alt.Text("share:Q", format=".0%"), color=ink
    )
    return (base.mark_rect().encode(shade) + words).properties(
        width=alt.Step(step), height=alt.Step(19)
    )


runs = results("error_rates", profile, where={"case": "planted"})["answers"]
runs["panel"] = runs["tool"] + ", σ = " + runs["noise"].map("{:g}".format)
runs["share"] = runs["runs"] / runs.groupby(["panel", "kind"])["runs"].transform("sum")
cells = runs.sort_values(["noise", "tool"]).rename(columns={"kind": "truth"})
cells = cells[["panel", "truth", "answer", "share"]]
answers = [*SHAPES, *sorted(set(runs["answer"]) - set(SHAPES))]
figure(
    charts.panels(confusion(cells, SHAPES, answers), cells, "panel", columns=2),
    "What each method reports for each planted shape.",
    "Confusion matrices. With more noise, discover moves to 'ordered' and 'none', and the paper's score to 'circular'.",
    title="In heavy noise, discover stops naming a shape",
)

# %% [markdown]
# As the noise grows, `discover` falls back on `ordered`, on undecided and on no shape. The paper's score has no way to
# abstain, and names the shapes with high chance levels.
#
# ## Take-aways
#
# - When the data cannot say whether a loop closes, the verdict is `ordered`, and seldom a guess.
# - Many loose groups can still pass for an order, so look at the picture without labels.
# - No test sees a confound that nobody measured.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    with checking("No untrained network is given an order"):
        assert (
            set(twins["verdict"]) == {"cluster"}
            and 0.01 < twins["p_order"].iloc[0] < 0.05
        )
    with checking("It seldom finds false clusters"):
        assert empty.loc["items", "cluster"].max() <= 0.05
        assert empty.loc["items", "undecided"].min() > 0.5
    with checking(
        "A loop is never called open, and an open curve is never called a circle"
    ):
        assert loops.xs("loop", level="kind")["an open shape"].max() == 0
        assert loops.xs("open", level="kind")["circular"].max() == 0
    with checking("a third to a half of them get only `ordered`"):
        assert loops.xs("open", level="kind")["ordered"].between(0.33, 0.5).all()
    with checking("finds an order in nine runs of ten"):
        without = confounded[["none", "cluster", "undecided"]].sum(axis=1)
        assert_near(without, [0.1, 1, 0], within=0.02)
        assert confounded["circular"].iloc[2] == 1
    with checking("Both find every planted shape"):
        assert decomposed["the true period"].iloc[0] == 1
        assert_near(arranged[["ring", "path"]], np.eye(4, 2), within=0)
    with checking("a false period in 2% of the random walks"):
        assert_near(decomposed["a false period"], [0, 0.02], within=0.005)
    with checking("Two groups pass for an order at most once in a hundred"):
        false = fooled["an order"].groupby("kind").max()
        assert false[["halves", "middle"]].max() <= 0.01 and false.max() < 0.115
    with checking("the circle is found every time"):
        assert hidden["circular"].iloc[0] == 1 and hidden["undecided"].iloc[1] > 0.5
        assert "none" not in hidden
    is_trained = ~lists.columns.str.contains("untrained")
    has_order = np.outer(~lists.index.isin(UNORDERED), is_trained)
    with checking("an order for every ordered list in every run, with one exception"):
        assert_near(np.sort(lists.to_numpy()[has_order])[:2], [2 / 3, 1], within=0.04)
        assert lists.loc["1950 to 2020", "SmolLM2-135M-Instruct"] < 1
    with checking("None of them is above 15%"):
        assert lists.to_numpy()[~has_order].max() <= 0.15
        assert_near(lists.to_numpy()[~has_order].mean(), 0.01, within=0.005)
        assert_near(lists.loc[UNORDERED[-3:]].mean(axis=None), 0.03, within=0.005)
