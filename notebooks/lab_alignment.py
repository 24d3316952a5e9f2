# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab: catch a false circle
#
# **A fitted map draws a clean ring for a calendar that we made up. A test that fits nothing rejects that
# calendar, and accepts the true one.**
#
# You will write a measure of how well some vectors follow a shape, and a test of whether luck could explain
# it. Then you will use both on a real model. This lab follows [the one on SMDS](lab_smds.ipynb), but
# needs none of its code.
#
# Allow 60 to 90 minutes. You need the `shapehappens` package and a laptop. The first run downloads a
# model of 270 MB.
#
# Run the cells in order, the folded ones too. Where a function raises `NotImplementedError`, replace
# that line with your code. Run its cell, and then the check below it. If your copy has a folded solution
# between the two, delete that cell, or it will replace your function.

# %%
import numpy as np
import pandas as pd

import shapehappens as sh

# %% tags=["hide-input"]
# Tools for the figures: run this cell.
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.pages.portraits import portrait
from shapehappens.plots.theme import cycle_colour

# %% [markdown]
# ## Two rings, one of them false
#
# When a model reads "We met in May", it holds a vector for the word "May", which we call a *state*. The
# model passes it through 30 blocks, and we read it halfway, after the 15th.
#
# A *prompt* is a text that we give the model. We put each month into 16 phrases, which makes 192 prompts.

# %%
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MONTHS = """January February March April May June July
August September October November December""".split()
phrases = [
    f"{event} {when} {{month}}"
    for event in ("We met", "She left", "It opened", "They moved")
    for when in ("in", "last", "in early", "in late")
]
prompts = sh.from_templates(phrases, month=MONTHS)
months = prompts["month"].map(MONTHS.index).to_numpy()  # 0 is January

states = sh.record(MODEL, prompts, layers=[15])["month"][:, 0].astype(float)
states.shape  # [prompts, dimensions]

# %% [markdown]
# A *calendar* gives each month one of twelve places on a circle. Beside the true one, we invent one with
# the months in a random order.
#
# Supervised Multi-Dimensional Scaling, or SMDS, fits a linear map that sends each state to its month's
# place. Its *score* is 0 for a map that sends everything to one spot, and rises as the fit gets better. We
# fit on eight phrases and score on the other eight. Would we notice that a calendar is false?

# %%
calendars = {
    "true": np.arange(12),
    "invented": np.random.default_rng(0).permutation(12),
}
train, test = np.split(np.arange(len(states)), 2)

scores, rings = {}, {}
for name, places in calendars.items():
    smds = sh.SMDS(sh.shapes.Circular(period=12), alpha=0.1)
    smds.fit(states[train], places[months[train]])
    scores[name] = smds.score(states[test], places[months[test]])
    rings[name] = smds.transform(states[test])

# %% tags=["hide-input"]
# Draw the two rings.
views = pd.concat(
    pd.DataFrame(points, columns=["x", "y"]).assign(
        number=months[test] + 1,
        month=prompts["month"].str[:3].to_numpy()[test],
        title=f"{name} calendar: score {scores[name]:.1f}",
    )
    for name, points in rings.items()
)
ring = portrait(views, cycle_colour("number", 12, "month"), "month")
figure(
    charts.panels(ring, views, "title"),
    "The same test prompts, under maps fitted to the true calendar and to an invented one.",
    "Two clean rings of twelve clusters. In the invented calendar the months are out of order.",
    title="A fit draws a ring for any calendar",
)

# %% [markdown]
# Both rings are clean, and both scores are high. The invented calendar scores less, but seen alone it would
# convince us.
#
# A linear map can send twelve independent vectors anywhere, so that ring came from the fit. We need a measure
# that fits nothing.
#
# ## 1. Which months are alike?
#
# Give each of $k$ months one vector, such as the mean of its states, as a row of a matrix $X$. The table
# of their inner products, $A = X X^\top$, says which months are alike. If they lie on a circle, $A_{ij}$
# is large for neighbours and small for opposite months.
#
# Two parts of that table say nothing about the order. The diagonal is large for any vectors, since each is
# like itself. And a month can be a little more like all the others, which adds the same amount to its whole
# row and column.
#
# *U-centring* removes both. First set the diagonal of $A$ to 0. Let $r_i$ be the sum of row $i$ after that,
# and $t$ the sum of all entries. Then, for $i \ne j$,
#
# $$U_{ij} = A_{ij} - \frac{r_i + r_j}{k - 2} + \frac{t}{(k - 1)(k - 2)} ,$$
#
# and $U_{ii} = 0$. The divisors are chosen to make every row of $U$ sum to 0.
#
# **Write `u_centre`.** (Medium, 15 minutes.)
#
# *Hint:* `np.fill_diagonal` changes an array in place, so work on a copy. `r[:, None] + r` is the table of
# all $r_i + r_j$.
#
# *What you should see:* the check gets the same table another way. It fits $a_i + a_j$ to the entries off
# the diagonal by least squares, and keeps what is left over.


# %% tags=["stub"]
def u_centre(A):
    """Remove a table's diagonal, and what each row and column has in common.

    A: symmetric array [k, k], with k at least 4. Leave it unchanged.
    Returns U, an array [k, k].
    """
    raise NotImplementedError("Write u_centre, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def u_centre(A):
    k = len(A)
    A = A.copy()
    np.fill_diagonal(A, 0)
    r = A.sum(axis=1)
    U = A - (r[:, None] + r) / (k - 2) + r.sum() / ((k - 1) * (k - 2))
    np.fill_diagonal(U, 0)
    return U


# %% tags=["hide-input", "stub-check"]
# Check u_centre: run this cell.
def left_by_least_squares(A):
    i, j = np.triu_indices(len(A), 1)
    design = np.eye(len(A))[i] + np.eye(len(A))[j]
    return A[i, j] - design @ np.linalg.lstsq(design, A[i, j])[0]


def check_u_centre():
    from scipy.spatial.distance import squareform

    vectors = np.random.default_rng(0).normal(size=(7, 4)) + 1
    A = vectors @ vectors.T
    given = A.copy()
    found = u_centre(given)
    assert np.shape(found) == (7, 7), f"U should be (7, 7), not {np.shape(found)}."
    assert np.array_equal(given, A), "A has changed. Work on a copy."
    assert np.allclose(np.diag(found), 0), "Set the diagonal to 0 again at the end."
    assert np.allclose(found, u_centre(A + np.eye(7))), (
        "The diagonal of A still matters. Set it to 0 before you take the sums."
    )
    assert np.allclose(found, squareform(left_by_least_squares(A))), (
        "U is wrong. Do its rows sum to 0? Use sums and not means, and divide by "
        "k - 2 and by (k - 1)(k - 2)."
    )
    print("u_centre is right: it leaves what least squares leaves.")


check_u_centre()

# %% [markdown]
# ## 2. Alignment
#
# The places on the circle are vectors too, in two dimensions. Put them in the rows of $Y$. Their inner
# products say which months *ought* to be alike.
#
# Let $U$ be $X X^\top$ after U-centring, and $V$ the same for $Y Y^\top$. *Alignment* is the correlation
# between the two tables:
#
# $$\text{alignment} = \frac{\sum_{ij} U_{ij} V_{ij}}{\sqrt{\sum_{ij} U_{ij}^2} \; \sqrt{\sum_{ij} V_{ij}^2}} .$$
#
# It is 1 if the vectors are the shape itself, however it is turned, moved or scaled. With the months in a
# random order it is 0 on average.
#
# **Write `alignment`.** (Easy, 10 minutes.)
#
# *Hint:* both tables are $k \times k$, whatever the number of columns in $X$ and $Y$. On a matrix,
# `np.linalg.norm` gives the root of the sum of squares.
#
# *What you should see:* the check hides a circle in 20 dimensions, and you get 1. On other vectors you agree
# with NumPy's correlation.


# %% tags=["stub"]
def alignment(X, Y):
    """Measure how well some vectors follow a shape.

    X: array [k, d], a vector for each month.
    Y: array [k, m], the place of each month on the shape.
    Returns a number from -1 to 1.
    """
    raise NotImplementedError("Write alignment, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def alignment(X, Y):
    U = u_centre(X @ X.T)
    V = u_centre(Y @ Y.T)
    return np.sum(U * V) / (np.linalg.norm(U) * np.linalg.norm(V))


# %% tags=["hide-input", "stub-check"]
# Check alignment: run this cell.
def check_alignment():
    rng = np.random.default_rng(0)
    Y = sh.shapes.Circular(9).coordinates(np.arange(9))
    hidden = Y @ np.linalg.qr(rng.normal(size=(20, 2))).Q.T
    found = alignment(hidden, Y)
    assert isinstance(found, int | float | np.number), "Return one number."
    assert np.isclose(alignment(5 * hidden, Y), found), (
        "Longer vectors change the result. Did you divide by both norms?"
    )
    assert found < 1.001, (
        f"A correlation cannot be {found:.2f}. Divide by the product of the norms, in "
        "brackets. Each is the root of a sum of squares."
    )
    assert np.isclose(found, 1), (
        f"A perfect circle gets {found:.2f}. Did you U-centre both tables, and "
        "multiply them entry by entry, with * and not @?"
    )
    X, Y = rng.normal(size=(9, 20)), rng.normal(size=(9, 2))
    left = [left_by_least_squares(each @ each.T) for each in (X, Y)]
    assert np.isclose(alignment(X, Y), np.corrcoef(left)[0, 1]), (
        "On random vectors this is not the correlation. Did you U-centre both tables, "
        "and keep the result's sign?"
    )
    print(
        "alignment is right: 1 for a hidden circle, and NumPy's correlation elsewhere."
    )


check_alignment()

# %% [markdown]
# ## 3. Could it be luck?
#
# Twelve random vectors will align a little with any circle. How much is too much for luck?
#
# If the order means nothing, the calendar that we test is just one order among all the others. So shuffle
# which month gets which place, $N$ times, and compute the alignment each time. This is a *permutation test*.
#
# Let $b$ count the shuffles that do at least as well as our calendar. The *p-value* is
#
# $$p = \frac{b + 1}{N + 1} .$$
#
# The 1 counts our calendar as one of the orders, so $p$ is never 0.
#
# If the order means nothing, $p$ is 0.01 or less at most once in a hundred tests. So we accept an order
# only if $p$ is that small. This threshold is the test's *level*.
#
# Ties count towards $b$. A calendar that is only turned or mirrored ties with ours, but rounding can put
# it just below. So count every shuffle whose alignment is at least ours minus $10^{-9}$.
#
# **Write `order_test`.** (Medium, 15 minutes.)
#
# *Hint:* `rng.permutation(Y)` returns a copy of `Y` with its rows shuffled. Leave `X` as it is, and call your
# `alignment` on the two.
#
# *What you should see:* five points on a perfect circle get a $p$ near 1/12. Of their 120 orders, five are
# turns of the true one, and five are mirror images.


# %% tags=["stub"]
def order_test(X, Y, n_shuffles, rng):
    """Test whether vectors follow a shape better than they do its shuffles.

    X, Y: as for alignment. Leave them unchanged.
    n_shuffles: the number N.
    rng: a NumPy random generator.
    Returns the p-value, and an array [n_shuffles] of the shuffles' alignments.
    """
    raise NotImplementedError("Write order_test, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def order_test(X, Y, n_shuffles, rng):
    observed = alignment(X, Y)
    shuffled = np.empty(n_shuffles)
    for i in range(n_shuffles):
        shuffled[i] = alignment(X, rng.permutation(Y))
    as_good = np.sum(shuffled >= observed - 1e-9)
    return (as_good + 1) / (n_shuffles + 1), shuffled


# %% tags=["hide-input", "stub-check"]
# Check order_test: run this cell.
def check_order_test():
    from itertools import permutations

    rng = np.random.default_rng(0)
    twelve, five = (sh.shapes.Circular(k).coordinates(np.arange(k)) for k in (12, 5))
    X, Y = twelve.copy(), twelve.copy()
    found = order_test(X, Y, 19, rng)
    assert isinstance(found, tuple | list) and [*map(np.shape, found)] == [(), (19,)], (
        "Return two things: p, and then an alignment for each shuffle."
    )
    p, shuffled = found
    assert np.array_equal(X, twelve) and np.array_equal(Y, twelve), (
        "X or Y has changed. rng.shuffle works in place: use rng.permutation."
    )
    assert np.ptp(shuffled) > 0.01, (
        "All shuffles align alike. Shuffle anew each time, and only the rows of Y."
    )
    assert p < 0.5, (
        "A perfect circle fails. Count the shuffles that do as well or better."
    )
    assert np.isclose(p, 1 / 20), (
        f"If none of 19 shuffles does as well, p is 1/20, not {p:.3f}. Add 1 above "
        "and below the line."
    )
    star = five[[0, 2, 4, 1, 3]]  # the worst order: no neighbours stay side by side
    p, shuffled = order_test(five, star, 99, rng)
    possible = [alignment(five, np.array(rows)) for rows in permutations(five)]
    assert all(np.isclose(value, possible).any() for value in shuffled), (
        "Some shuffles are not orders of Y. Keep each row whole, and use it once."
    )
    assert p > 0.5, (
        f"The worst order should get a p near 1, not {p:.2f}. Count the better "
        "shuffles as well as the ties, and take no absolute value."
    )
    # A nudge far below the tolerance puts the true order just ahead of its nine ties.
    nudged = five + 1e-6 * rng.normal(size=five.shape)
    p, _ = order_test(nudged, nudged.copy(), 1999, rng)
    assert abs(p - 1 / 12) < 0.025, (
        f"Five points on a circle should get about 0.083, not {p:.3f}. Did you "
        "count the ties, to within 1e-9?"
    )
    print(f"order_test is right: five points get p = {p:.2f}, and 1/12 is 0.08.")


check_order_test()

# %% [markdown]
# ## 4. Back to the two rings
#
# We average each month's states over the 16 phrases, which gives the twelve vectors.
#
# We also add a *control*: a case that lacks what we are looking for, and so ought to fail. Ours is the same
# network before training, with random weights. It cannot know the calendar.


# %%
def month_means(states):
    return np.stack([states[months == month].mean(axis=0) for month in range(12)])


def on_circle(places):
    angles = 2 * np.pi * places / 12
    return np.column_stack([np.cos(angles), np.sin(angles)])


network, tokenizer = sh.load_model(MODEL, untrained=True, seed=0)
untrained = sh.record(network, prompts, tokenizer=tokenizer, layers=[15])["month"][:, 0]

cases = {
    "true calendar": (states, calendars["true"]),
    "invented calendar": (states, calendars["invented"]),
    "untrained network": (untrained.astype(float), calendars["true"]),
}
tested, shuffles = pd.DataFrame(columns=["alignment", "p"], dtype=float), {}
for name, (rows, places) in cases.items():
    X, Y = month_means(rows), on_circle(places)
    p, shuffles[name] = order_test(X, Y, 999, np.random.default_rng(0))
    tested.loc[name] = alignment(X, Y), p

# %% tags=["hide-input"]
# Draw each alignment among its shuffles.
import altair as alt

edges = np.linspace(-1, 1, 41)
counted = pd.concat(
    pd.DataFrame(
        {"low": edges[:-1], "high": edges[1:], "count": np.histogram(values, edges)[0]}
    ).assign(case=name, found=tested.loc[name, "alignment"])
    for name, values in shuffles.items()
).query("count > 0")
base = alt.Chart(counted).properties(width=520, height=80)
across = {"title": "alignment", "scale": alt.Scale(domain=[-0.5, 1])}
bars = base.mark_rect(color="#999999").encode(
    alt.X("low:Q", **across),
    alt.Y("count:Q", title="shuffles"),
    x2="high:Q",
    y2=alt.datum(0),
)
marks = base.mark_rule(color="#D55E00", strokeWidth=2).encode(
    alt.X("found:Q", **across)
)
figure(
    charts.panels(bars + marks, counted, "case", columns=1),
    "The alignment of each case (orange line) among those of 999 shuffles (grey bars).",
    "Three histograms around 0. The line lies far beyond the shuffles for the true calendar, among them for the invented one, and in their upper tail for the untrained network.",
    title="Only the true calendar lies far beyond its shuffles",
)
table(tested, "Alignment with the circle, and its p-value.", digits=3)

# %% [markdown]
# The true calendar aligns at 0.9, and no shuffle comes near it. The invented calendar lies among the
# shuffles. The false circle is caught.
#
# The untrained network fails too, but not by much: its $p$ is about 0.03. Its random vectors happen to lie
# somewhat in order, and a test at the common level of 0.05 would have accepted them. This book uses 0.01,
# and chose that level knowing of this network.
#
# ## 5. Where it breaks
#
# Why did we average? It seems a waste to turn 192 states into twelve. Let us test the invented calendar
# again, with a row for each prompt.

# %%
Y = on_circle(calendars["invented"][months])  # [prompts, 2]
p_by_prompt, _ = order_test(states, Y, 199, np.random.default_rng(0))
print(f"The invented calendar, shuffled by prompt: p = {p_by_prompt:.3f}")

# %% [markdown]
# Now the false circle passes, with the smallest $p$ that 199 shuffles can give.
#
# Prompts about May share a word, so their states are alike. Any calendar puts them in one place, and these
# shuffles scatter them. So this test shows only that the months differ from each other.
#
# A permutation test detects whatever its shuffles destroy. To test an order, shuffle the order and nothing
# else.
#
# ## Take-aways
#
# - A fit can draw any calendar. Alignment fits nothing, so it can tell them apart.
# - Shuffle the months, and not the prompts.
# - Keep an untrained network in view. [Is the shape real?](04_is_it_real.ipynb) has more ways to be fooled, and
#   builds this test into `sh.discover`.
#
# ## Exercises
#
# **Does a small p prove a circle?** (Easy, 5 minutes.) Test the trained model's months against a straight
# line from January to December. *Hint:* use `month_means(states)`, and a `Y` with the numbers 0 to 11 in
# one column. You should see the line pass too, with a lower alignment.

# %% tags=["hide-cell", "solution"]
# Solution
X, straight = month_means(states), np.arange(12.0)[:, None]
p_line, _ = order_test(X, straight, 999, np.random.default_rng(0))
say(
    f"The line aligns at {alignment(X, straight):.2f}, with p = {p_line:.3f}. It too puts most neighbours "
    "side by side, which is enough to beat a shuffle. A small p shows that there is an order. To choose "
    "among shapes, compare their alignments."
)

# %% [markdown]
# **How often does luck pass?** (Medium, 10 minutes.) Draw twelve Gaussian vectors in 50 dimensions, and
# test them against the circle. Do that 200 times. In what share is $p$ at most 0.05? *Hint:* 19 shuffles
# are enough for that level. You should see about one in twenty.

# %% tags=["hide-cell", "solution"]
# Solution
rng, Y = np.random.default_rng(0), on_circle(np.arange(12))
lucky = np.mean(
    [order_test(rng.normal(size=(12, 50)), Y, 19, rng)[0] <= 0.05 for _ in range(200)]
)
say(
    f"{lucky:.1%} pass, with nothing to find. So a result like the untrained network's is no great "
    "surprise. And if you test many layers and report the best, you must allow for that search."
)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

with checking("Both rings are clean, and both scores are high"):
    assert scores["true"] > scores["invented"] > 4
with checking("The true calendar aligns at 0.9, and no shuffle comes near it"):
    assert_near(tested.loc["true calendar", "alignment"], 0.9, within=0.05)
    assert shuffles["true calendar"].max() < 0.7
with checking("The invented calendar lies among the shuffles"):
    assert 0.1 < tested.loc["invented calendar", "p"] < 0.9
with checking("its $p$ is about 0.03"):
    assert_near(tested.loc["untrained network", "p"], 0.03, within=0.01)
with checking("the smallest $p$ that 199 shuffles can give"):
    assert p_by_prompt == 1 / 200
with checking("You should see the line pass too, with a lower alignment"):
    assert p_line <= 0.01
    assert alignment(X, straight) < tested.loc["true calendar", "alignment"]
with checking("You should see about one in twenty"):
    assert_near(lucky, 0.05, within=0.03)
