# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab: SMDS from its equations
#
# **Three short functions read a calendar out of a language model.** They are the whole method of the
# paper *Shape Happens*: Supervised Multi-Dimensional Scaling, or SMDS.
#
# You will write the three, check them on data whose answer is known, and then use them on a real model.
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
from scipy.spatial.distance import pdist, squareform

import shapehappens as sh

# %% tags=["hide-input"]
# Tools for the figures: run this cell.
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.pages.portraits import portrait
from shapehappens.plots.theme import cycle_colour

# %% [markdown]
# ## The plan
#
# When a model reads "We met in May", it holds a vector for the word "May". We call that vector a
# *state*. The month that it stands for is its *label*.
#
# Do the states of the months lie on a circle? They have hundreds of dimensions, so we cannot just look.
# SMDS asks instead whether some linear map sends them onto a circle.
#
# First we must say what a circle is. A *shape* is a rule for how far apart two labels ought to be. On a
# circle of radius 1, months $a$ and $b$ are a chord apart, of length $2 \, |\sin(\pi (a - b) / 12)|$.


# %%
def circle(months):
    """Return the ideal distances [n, n] of months numbered from 0 to 11."""
    return 2 * np.abs(np.sin(np.pi * (months[:, None] - months) / 12))


circle(np.array([0, 1, 6, 11])).round(2)  # January, February, July, December

# %% [markdown]
# The first row says that January is as close to December as to February, and furthest from July.
#
# SMDS now takes three steps. It turns the distances into points, maps the states onto those points, and
# measures the error on new states.
#
# ## 1. From distances to points
#
# Say that we have $n$ states. Their labels give an $n \times n$ table of ideal distances, and we want a
# point for each state. States of the same month will share a point.
#
# Which points have those distances? Suppose that they are the rows $y_i$ of a matrix $Y$, with their mean
# at the origin. Then the squared distances are
#
# $$D_{ij} = \lVert y_i \rVert^2 + \lVert y_j \rVert^2 - 2 \, y_i \cdot y_j .$$
#
# The first term is the same all along a row of $D$, and the second all down a column. Subtracting the means
# of the rows and of the columns removes both. The *centring matrix* $H$ does that, and leaves the inner
# products $B = Y Y^\top$:
#
# $$H = I - \tfrac1n \mathbf{1}\mathbf{1}^\top, \qquad B = -\tfrac12 H D H .$$
#
# It remains to factor $B$. Put its $m$ largest eigenvalues on the diagonal of $\Lambda$, and their
# eigenvectors in the columns of $V$. Then
#
# $$Y = V \Lambda^{1/2}$$
#
# holds the points, in $m$ dimensions. This recipe is called *classical multi-dimensional scaling*.
#
# **Write `ideal_points`.** (Medium, 20 minutes.)
#
# *Hint:* $\mathbf{1}\mathbf{1}^\top$ is an $n \times n$ matrix of ones. `np.linalg.eigh` returns the
# eigenvalues smallest first, and the eigenvectors as columns.
#
# *What you should see:* the check hides some points, gives you their distances, and says that you found
# them again. Yours may be turned or mirrored, since that changes no distance.


# %% tags=["stub"]
def ideal_points(distances, m):
    """Find points that lie at given distances from each other.

    distances: array [n, n] of plain distances, not yet squared.
    m: the number of dimensions to keep.
    Returns an array [n, m], with a point in each row.
    """
    raise NotImplementedError("Write ideal_points, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def ideal_points(distances, m):
    n = len(distances)
    H = np.eye(n) - np.ones((n, n)) / n
    B = -0.5 * H @ distances**2 @ H
    values, vectors = np.linalg.eigh(B)
    largest = np.argsort(values)[::-1][:m]
    return vectors[:, largest] * np.sqrt(values[largest])


# %% tags=["hide-input", "stub-check"]
# Check ideal_points: run this cell.
def check_ideal_points():
    hidden = np.random.default_rng(0).normal(size=(9, 3)) * [3, 2, 1]
    distances = squareform(pdist(hidden))
    found = ideal_points(distances.copy(), 3)
    assert np.shape(found) == (9, 3), (
        f"Nine points in three dimensions have shape (9, 3), not {np.shape(found)}."
    )
    assert np.isrealobj(found), "The points are complex. Use eigh, and not eig."
    assert np.isfinite(found).all() and np.abs(found).max() > 1e-4, (
        "The points are 0 or NaN. Did you take the largest eigenvalues? Does B have "
        "its minus sign, and an H on each side?"
    )
    assert np.allclose(found.mean(axis=0), 0), (
        "The points' mean is not 0. Did you centre D on both sides, with @? Did you "
        "pick the same columns of the eigenvectors as entries of the eigenvalues?"
    )
    assert not np.allclose(np.linalg.norm(found, axis=0), 1), (
        "These are bare eigenvectors. Scale each by the root of its eigenvalue."
    )
    assert not np.allclose(pdist(found), np.sqrt(2) * pdist(hidden)), (
        "Every distance is too long by the root of 2. Did you leave out the 1/2?"
    )
    assert np.allclose(pdist(found), pdist(hidden)), (
        "The distances are wrong. Did you square each entry of the table, and take "
        "the root of each eigenvalue?"
    )
    left, sizes, _ = np.linalg.svd(hidden - hidden.mean(axis=0))
    assert np.allclose(
        pdist(ideal_points(distances, 2)), pdist(left[:, :2] * sizes[:2])
    ), "With m = 2 this is not the widest plane. Keep the m largest eigenvalues."
    assert np.allclose(pdist(ideal_points(1 - np.eye(12), 11)), 1), (
        "Equal eigenvalues go wrong. Use eigh, whose eigenvectors are at right angles."
    )
    print("ideal_points is right: it found the hidden points from their distances.")


check_ideal_points()

# %% [markdown]
# ## 2. From states to points
#
# Step 1 used only the labels. Now the states come in, as the rows $x_i$ of a matrix $X$ with $d$ columns.
# Subtract the mean row from each, and call the result $X_c$.
#
# We want a matrix $W$ that sends each centred state close to its point $y_i$. With more dimensions than
# states, many matrices do that exactly, some by means of huge entries. So we add a *penalty* $\alpha$ on
# the sum of the squared entries, and minimise
#
# $$\lVert X_c W^\top - Y \rVert^2 + \alpha \lVert W \rVert^2 .$$
#
# This is *ridge regression*. Setting the gradient to zero gives
#
# $$W = Y^\top X_c \left( X_c^\top X_c + \alpha I \right)^{-1} .$$
#
# **Write `fit_map`.** (Medium, 15 minutes.)
#
# *Hint:* transpose the equation. The bracket is symmetric, so $W^\top$ solves a linear system, which
# `np.linalg.solve` does with no inverse.
#
# *What you should see:* the check says that your map equals that of scikit-learn's ridge regression.


# %% tags=["stub"]
def fit_map(X, Y, alpha):
    """Fit the linear map from states to points.

    X: array [n, d] of states, not yet centred.
    Y: array [n, m] of points, whose mean is 0.
    alpha: the penalty.
    Returns W, an array [m, d].
    """
    raise NotImplementedError("Write fit_map, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def fit_map(X, Y, alpha):
    centred = X - X.mean(axis=0)
    bracket = centred.T @ centred + alpha * np.eye(X.shape[1])
    return np.linalg.solve(bracket, centred.T @ Y).T


# %% tags=["hide-input", "stub-check"]
# Check fit_map: run this cell.
def check_fit_map():
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    for n, alpha in ((20, 3.0), (5, 0.1)):
        X, Y = rng.normal(size=(n, 8)) + np.arange(8), rng.normal(size=(n, 2))
        Y -= Y.mean(axis=0)
        given = X.copy()
        found = fit_map(given, Y.copy(), alpha)
        assert np.shape(found) == (2, 8), (
            f"W should have shape (2, 8), not {np.shape(found)}. Is it transposed?"
        )
        assert np.array_equal(given, X), "X has changed. Centre a copy: avoid -=."
        uncentred = Ridge(alpha, fit_intercept=False).fit(X, Y).coef_
        assert not np.allclose(found, uncentred), "Did you centre X?"
        assert np.allclose(found, Ridge(alpha).fit(X, Y).coef_), (
            "W is wrong. Did you subtract the mean row (axis=0), and add alpha to "
            "the diagonal only?"
        )
    print("fit_map is right: it equals scikit-learn's ridge regression.")


check_fit_map()

# %% [markdown]
# ## 3. How good is the fit?
#
# A map is good if the points $p_i = W x_i$ lie at the ideal distances $\delta_{ij}$ from each other.
# *Stress* is the squared error of those distances, as a share of their squared size:
#
# $$S = \frac{\sum_{i<j} \left( \lVert p_i - p_j \rVert - \delta_{ij} \right)^2}{\sum_{i<j} \delta_{ij}^2} .$$
#
# A perfect fit has stress 0. A map that sends every state to one spot has stress 1. The paper reports the
# *score* $-\log S$, with the natural logarithm, so that higher is better.
#
# **Write `stress`.** (Easy, 10 minutes.)
#
# *Hint:* `pdist` lists the distances between points, one for each pair $i < j$. `np.triu_indices(n, 1)`
# picks the same pairs from a table, in the same order.
#
# *What you should see:* the check agrees with you on a triangle that was worked out by hand.


# %% tags=["stub"]
def stress(points, distances):
    """Measure how far some points are from having the ideal distances.

    points: array [n, m].
    distances: array [n, n] of ideal distances.
    Returns the number S, and not its logarithm.
    """
    raise NotImplementedError("Write stress, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def stress(points, distances):
    ideal = distances[np.triu_indices(len(points), 1)]
    errors = pdist(points) - ideal
    return np.sum(errors**2) / np.sum(ideal**2)


# %% tags=["hide-input", "stub-check"]
# Check stress: run this cell.
def check_stress():
    triangle = np.array([[0.0, 0], [3, 0], [0, 4]])
    found = stress(triangle, squareform([2.0, 4, 7]))
    assert isinstance(found, int | float | np.number), "Return one number."
    assert not np.isclose(abs(found), np.log(69 / 5)), "Return S, with no logarithm."
    assert not np.isclose(found, 5 / 50), (
        "Divide by the squares of the ideal distances, not of the points' own."
    )
    assert not np.isclose(found, [10 / 69, 5 / 138]).any(), (
        "This is out by a factor of 2. Does one sum count each pair twice?"
    )
    assert np.isclose(found, 5 / 69), (
        "Sides of 3, 4 and 5 that should be 2, 4 and 7 have a stress of "
        f"(1 + 0 + 4) / (4 + 16 + 49) = 0.072, not {found:.3f}. Subtract the "
        "distances first and then square, and take no root."
    )
    four = np.array([[0.0, 0], [1, 0], [3, 0], [7, 0]])
    assert np.isclose(stress(four, squareform(pdist(four))), 0), (
        "Four points at their ideal distances should have stress 0. Do both lists "
        "take the pairs in the same order? pdist follows the upper triangle."
    )
    print("stress is right: it gives 5/69 on a triangle worked out by hand.")


check_stress()

# %% [markdown]
# ## 4. A real model
#
# We use SmolLM2, a language model with 135 million weights. It cuts a text into *tokens*, which are words
# or pieces of words, and passes a vector for each through 30 blocks. *Layer* 15 is what comes out of the
# 15th block, halfway through.
#
# A *prompt* is a text that we give the model. Ours put each month into 16 phrases. `sh.record` runs the
# model, and returns the states at the month's token, as an array `[prompts, layers, dimensions]`. We ask for
# one layer.

# %%
MONTHS = """January February March April May June July
August September October November December""".split()
phrases = [
    f"{event} {when} {{month}}"
    for event in ("We met", "She left", "It opened", "They moved")
    for when in ("in", "last", "in early", "in late")
]
prompts = sh.from_templates(phrases, month=MONTHS)
states = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", prompts, layers=[15])

X = states["month"][:, 0].astype(float)  # [prompts, dimensions]
months = prompts["month"].map(MONTHS.index).to_numpy()  # 0 is January
print(X.shape, list(prompts["text"][::65]))

# %% [markdown]
# A fit must be judged on states that it has not seen. So we fit on the first eight phrases, and test on
# the other eight. The penalty is the paper's, 0.1.
#
# The package has its own SMDS. Do your three functions give the same score?

# %%
train, test = np.split(np.arange(len(X)), 2)

Y = ideal_points(circle(months[train]), m=2)
W = fit_map(X[train], Y, alpha=0.1)
points = (X[test] - X[train].mean(axis=0)) @ W.T
yours = -np.log(stress(points, circle(months[test])))

smds = sh.SMDS(sh.shapes.Circular(period=12), alpha=0.1).fit(X[train], months[train])
print(f"Yours: {yours:.2f}. The package's: {smds.score(X[test], months[test]):.2f}.")

# %% tags=["hide-input"]
# Draw the test points.
turned = points @ [1, 1j]  # as complex numbers, to fix the turn and the mirror
turned /= np.exp(1j * np.angle(turned[months[test] == 0].mean()))
mirror = np.sign(turned[months[test] == 3].mean().imag)
view = pd.DataFrame(
    {
        "x": turned.real,
        "y": mirror * turned.imag,
        "number": months[test] + 1,
        "month": prompts["month"].str[:3].to_numpy()[test],
    }
)
figure(
    portrait(view, cycle_colour("number", 12, "month"), "month"),
    "The test prompts under your map, turned so that January is on the right.",
    "Twelve tight clusters on a ring, with the months in the calendar's order.",
    title="Your map puts the months on a ring",
)

# %% [markdown]
# Both scores should be about 5.5. The months form a clean ring, in phrases that the fit never saw.
#
# ## 5. Where it breaks
#
# Does the model hold a circle, then? Try two rival shapes. On a *line*, December is far from January. As
# *clusters*, all months are equally far apart, which takes 11 dimensions.
#
# We also need to know what a fit scores when there is nothing to find. So we shuffle the labels among the
# prompts, and fit again. The mean score over shuffles is the shape's *chance level*.


# %%
def line(months):
    return np.abs(months[:, None] - months) / 11


def clusters(months):
    return (months[:, None] != months).astype(float)


def score(shape, m, labels, alpha=0.1, on=test):
    """Fit on the training rows, and score on the rows `on`."""
    W = fit_map(X[train], ideal_points(shape(labels[train]), m), alpha)
    points = X[on] @ W.T  # not centred, since a shift changes no distance
    return -np.log(stress(points, shape(labels[on])))


rng = np.random.default_rng(0)
shuffles = [rng.permutation(months) for _ in range(10)]
scores = pd.DataFrame(columns=["true labels", "chance level"], dtype=float)
for shape, m in ((circle, 2), (line, 1), (clusters, 11)):
    chance = np.mean([score(shape, m, labels) for labels in shuffles])
    scores.loc[shape.__name__] = score(shape, m, months), chance

# %% tags=["hide-input"]
# Show the scores.
table(scores, "The score of three shapes on the same test prompts.")

# %% [markdown]
# The chance levels are below 0: a fit to nonsense does worse on new prompts than a map to one spot.
#
# All three shapes score far above their chance levels. The line does about as well as the circle, and the
# clusters do better. Yet the months cannot be a circle, a line and unordered clusters all at once.
#
# The reason is the freedom of $W$. Twelve independent vectors can be sent to any twelve points by a linear
# map. A high score shows that the month can be read out of the state. It does not show how the months are
# laid out.
#
# ## Take-aways
#
# - SMDS is classical scaling on the labels, and then ridge regression from the states.
# - Judge it on states that it has not seen, and against the shape's own chance level.
# - SMDS draws the shape that you ask for. [The next lab](lab_alignment.ipynb) builds a test that can refuse.
#
# ## Exercises
#
# **Why keep test prompts apart?** (Easy, 5 minutes.) Fit a circle to shuffled labels, and score it on the
# prompts that it was fitted to. Explain the result. *Hint:* use `shuffles[0]` and `on=train`, and count
# the equations and the unknowns. You should see a score above that of the true labels in the table.

# %% tags=["hide-cell", "solution"]
# Solution
memorised = score(circle, 2, shuffles[0], on=train)
say(
    f"Nonsense scores {memorised:.0f}. Each row of $W$ has {X.shape[1]} unknowns and only "
    f"{len(train)} equations to meet, so it can put every training prompt wherever we like."
)

# %% [markdown]
# **What does the penalty do?** (Medium, 10 minutes.) Predict the score for a huge $\alpha$. Then try
# powers of ten from $10^{-2}$ to $10^{8}$. *Hint:* what happens to $W$, and what stress does that give?
# You should see the score hold level, and then fall to the value that you predicted.

# %% tags=["hide-cell", "solution"]
# Solution
by_alpha = {k: score(circle, 2, months, alpha=10.0**k) for k in range(-2, 9, 2)}
for k, value in by_alpha.items():
    print(f"alpha = 1e{k}: {value:.2f}")
say(
    "A huge penalty shrinks $W$ to 0. All points then land on one spot, so the stress is 1 and the "
    "score 0. A small one does next to nothing, because the states are long: what counts is its size "
    r"beside the eigenvalues of $X_c^\top X_c$."
)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

with checking("Both scores should be about 5.5"):
    assert_near(yours, smds.score(X[test], months[test]), within=1e-4)
    assert_near(yours, 5.5, within=0.1)
with checking("All three shapes score far above their chance levels"):
    assert (scores["true labels"] > scores["chance level"] + 2).all()
with checking("The chance levels are below 0"):
    assert (scores["chance level"] < 0).all()
with checking("The line does about as well as the circle, and the clusters do better"):
    assert scores.loc["clusters", "true labels"] > yours
    assert_near(scores.loc["line", "true labels"], yours, within=0.3)
with checking("You should see a score above that of the true labels"):
    assert memorised > yours
with checking("You should see the score hold level, and then fall"):
    assert_near(
        [by_alpha[-2], by_alpha[0], by_alpha[8]], [yours, yours, 0], within=0.05
    )
