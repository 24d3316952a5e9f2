# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # SMDS is a ridge regression onto a shape
#
# **The paper's method is an ordinary linear regression, with the points of a guessed shape as its
# target.** It shows what can be read out of a model, and not yet what the model holds.
#
# Supervised Multi-Dimensional Scaling (SMDS) takes a guess such as "dates lie on a circle". It then looks
# for the linear view of the [states](../book/glossary.md#activation) in which that guess comes true.
#
# You will build it in a dozen lines of NumPy, check those against the package, and compare it with three
# older methods. Equation numbers are the paper's. The chapter runs in about half a minute, and [a
# lab](lab_smds.ipynb) has you write the same steps yourself.

# %% tags=["parameters"]
profile = "book"
n = 500  # prompts
layer = 15  # the middle of the model

# %% [markdown]
# ## The data: one vector per date
#
# `sh.record` runs a model, and returns its states at each site. We take the month's token, and hold back
# a fifth of the prompts for testing.

# %%
import numpy as np
from scipy.spatial.distance import pdist, squareform

import shapehappens as sh

# With no answers to score, the model can stop at our layer.
prompts = sh.make_task("date", n=n, seed=0).drop(columns=["answer", "choices"])
states = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", prompts, layers=[layer])
X = states["TE"][:, 0].astype(float)  # [prompts, dimensions]
days = prompts["label"].to_numpy()
train, test = np.split(np.arange(n), [4 * n // 5])
X.shape

# %% [markdown]
# ## From a wish to a formula
#
# A shape is a rule $d(y_i, y_j)$ for how far apart two labels ought to be. For a circle, with
# labels as fractions of a year, it is the chord between them. We wish for a matrix $W$ that
# gives the activations those distances:
#
# $$\mathcal{L}(W) = \sum_{i<j} \left( \lVert W(x_i - x_j) \rVert^2 - d(y_i, y_j)^2 \right)^2. \tag{1}$$
#
# This is quartic in $W$, and has no closed form. SMDS splits it into two problems that do.
#
# **Step 1: find points that have the ideal distances.** This is classical MDS, and it uses the
# labels alone. Since $d_{ij}^2 = \lVert Y_i \rVert^2 + \lVert Y_j \rVert^2 - 2\, Y_i \cdot Y_j$,
# subtracting the row and column means of the squared distances $D$ leaves only the inner products.
# The top $m$ eigenvectors then give $m$ coordinates:
#
# $$B = -\tfrac12 H D H = V \Lambda V^\top, \qquad Y = V_m \Lambda_m^{1/2}, \qquad H = I - \tfrac1n \mathbf{1}\mathbf{1}^\top. \tag{5–8}$$


# %%
def chords(days):
    gap = np.abs(days[:, None] - days) / 365
    return 2 * np.sin(np.pi * np.minimum(gap, 1 - gap))


H = np.eye(len(train)) - 1 / len(train)
eigenvalues, eigenvectors = np.linalg.eigh(-0.5 * H @ chords(days[train]) ** 2 @ H)
Y = eigenvectors[:, -2:] * np.sqrt(eigenvalues[-2:])  # [prompts, 2]
print("The largest eigenvalues:", np.abs(eigenvalues[::-1][:4]).round(1))

# %% [markdown]
# Only two eigenvalues are above zero, because a circle fits in a plane.
#
# **Step 2: map the activations onto those points.** If $W x_i \approx Y_i$ for every prompt, then
# the distances match too. That is a linear regression, and with a ridge [penalty](../book/glossary.md#penalty)
# $\alpha$ that keeps the weights small:
#
# $$W = Y^\top X_c \left( X_c^\top X_c + \alpha I \right)^{-1}, \tag{13}$$
#
# where $X_c$ holds the centred activations. The paper sets $\alpha = 0.1$.
#
# **Step 3: measure the fit on new prompts.** *Stress* is the squared error of the distances, as a
# share of their squared size. The paper reports the score $-\log S$, so higher is better.
#
# $$S = \sum_{i<j} \left( \lVert W x_i - W x_j \rVert - d_{ij} \right)^2 \Big/ \sum_{i<j} d_{ij}^2. \tag{4}$$


# %%
def stress(points, days):
    ideal = squareform(chords(days))
    return np.sum((pdist(points) - ideal) ** 2) / np.sum(ideal**2)


Xc = X[train] - X[train].mean(axis=0)
W = Y.T @ Xc @ np.linalg.inv(Xc.T @ Xc + 0.1 * np.eye(X.shape[1]))  # [2, dimensions]
by_hand = -np.log(stress(X[test] @ W.T, days[test]))

circle = sh.shapes.Circular(period=365)
smds = sh.SMDS(shape=circle, alpha=0.1).fit(X[train], days[train])
assert np.allclose(pdist(smds.transform(X[test])), pdist(X[test] @ W.T), atol=1e-5)
print(
    f"By hand: {by_hand:.3f}. From the package: {smds.score(X[test], days[test]):.3f}."
)

# %% [markdown]
# The two agree, down to every pairwise distance.
#
# A linear map from the states, fitted to predict a label, is what the field calls a **probe**. So SMDS is a
# probe whose target is the label's place on a shape. What it adds is one score on which different shapes
# can be compared.
#
# The package is faster, in ways that change no distance. With fewer prompts than dimensions it solves the
# smaller system $W = Y^\top (X_c X_c^\top + \alpha I)^{-1} X_c$. The matrix $X_c X_c^\top$ then serves
# every shape and every split of the prompts.
#
# The paper's search, `sh.sweep`, does that for each layer and shape. It splits the prompts into five
# [**folds**](../book/glossary.md#fold), and scores each by a fit to the other four. The shape with the
# best score wins.
#
# One default differs from the paper's. A fixed $\alpha$ means something else in each layer, as states get longer with
# depth. Unless told otherwise, the package scales it to the layer. We pass `alpha=0.1` wherever
# we compare with the paper.
#
# ## A gallery of shapes
#
# Step 1 turns any distance rule into a picture. The first seven panels are the paper's shapes, for the labels 1 to 12.
# The eighth joins two lines, for a label that is made of two numbers. The last row has the paper's shapes for places.

# %% tags=["hide-input"]
import altair as alt
import pandas as pd

from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure
from shapehappens.experiments.pages.portraits import portrait
from shapehappens.manifolds.shapes import CITY_SHAPES, PAPER_SHAPES
from shapehappens.plots.theme import amount_colour, cycle_colour


def ideal_points(shape, labels, colour):
    fitted = sh.SMDS(shape).fit(np.eye(len(labels)), labels)
    points = np.pad(fitted.embedding_, [(0, 0), (0, 3)])[:, :3]
    if (
        shape.name == "cluster"
    ):  # eleven equal dimensions have no best three, so draw four classes
        points = sh.SMDS(shape).fit(np.eye(12), labels % 4).embedding_
    if shape.name in (
        "discrete_circular",
        "geodesic",
    ):  # turn it to face the same way as its twin
        twin = sh.shapes.Circular() if labels.ndim == 1 else sh.shapes.Sphere()
        target = np.pad(twin.coordinates(labels), [(0, 0), (0, 1)])[:, :3]
        points = points @ np.linalg.lstsq(points, target)[0]
    if shape.name == "flat":
        points = points[:, [1, 0, 2]]
    elif shape.name in (
        "cluster",
        "sphere",
        "cylinder",
        "geodesic",
    ):  # seen from a little above
        points = points @ np.array([[0.2, -0.3], [0.98, 0.06], [0, 0.95]])
    x, y = (points[:, :2] / np.abs(points).max()).T
    lost = (
        f" ({fitted.negative_mass_:.0%} lost)" if fitted.negative_mass_ > 1e-6 else ""
    )
    return pd.DataFrame({"shape": shape.name + lost, "x": x, "y": y, "label": colour})


months = np.arange(1, 13)
lines = pd.concat(
    ideal_points(
        shape, months, months % 4 * 3 + 1 if shape.name == "cluster" else months
    )
    for shape in PAPER_SHAPES
)
pairs = np.array([(a, b) for a in months for b in (1, 2, 3, 4)])
lines = pd.concat(
    [lines, ideal_points(sh.shapes.Product("log_linear", "linear"), pairs, pairs[:, 0])]
)
grid = np.array(
    [(north, east) for north in range(-75, 76, 25) for east in range(-170, 180, 20)]
)
globes = pd.concat(ideal_points(shape, grid, grid[:, 0]) for shape in CITY_SHAPES)
rows = [
    charts.panels(
        charts.scatter(points, amount_colour("label", title), size=125),
        points,
        "shape",
        4,
    )
    for points, title in ((lines, "label"), (globes, "latitude (°)"))
]
figure(
    alt.vconcat(*rows).resolve_scale(color="independent"),
    "The ideal points of each shape. Clusters are drawn for four classes.",
    "Twelve panels: two lines, two arcs, two rings, four clusters, two grids, two globes and a tube.",
    title="Each rule for distances gives a shape",
)

# %% [markdown]
# The logarithmic shapes give more room to small labels. Clusters are all equally far apart, with no
# order, which a flat drawing distorts.
#
# `discrete_circular` and `geodesic` measure distance *along* a curve, and no points have those distances in a straight
# line. So their matrix $B$ has negative eigenvalues, which are dropped. The title gives their share of the size of all
# eigenvalues. What remains is nearly the
# plain circle or sphere.
#
# ## PCA, LDA and PLS on the same activations
#
# Would an older method find the ring? This is the comparison of the paper's Fig. 2. Each method is fitted
# on the training prompts, and shows the test prompts.

# %%
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA

methods = {
    "PCA": PCA(2, svd_solver="full").fit(X[train]),
    "LDA": LDA(n_components=2).fit(X[train], prompts["group"][train]),
    "PLS": PLSRegression(2, scale=False).fit(X[train], days[train]),
    "SMDS": smds,
}

# %% tags=["hide-input"]
views = []
for name, method in methods.items():
    points = method.transform(X[test])
    # One scale, and no arbitrary flips.
    points *= np.sign(points[0]) / np.abs(points).max(axis=0)
    month = prompts["group"].str[:3].to_numpy()[test]
    views.append(
        pd.DataFrame(points, columns=["x", "y"]).assign(
            method=name, day=days[test], month=month
        )
    )
views = pd.concat(views)
cloud = portrait(views, cycle_colour("day", 365, "day of year"), "month", size=250)

figure(
    charts.panels(cloud, views, "method", columns=2),
    f"Four linear views of the same test prompts, at layer {layer}. Only the axes of SMDS were fitted to a circle. Each axis is scaled to its range.",
    "Four scatter plots coloured by day of the year. Only in SMDS do the months form an even ring.",
    title="Only the method that is told to draw a ring draws an even one",
)

# %% [markdown]
# Principal component analysis (PCA) shows the directions of most variance, and the month is only one of the things that
# vary. So each month falls into several clumps.
#
# Linear discriminant analysis (LDA) pulls the months apart. It knows nothing of their order, and yet it
# puts most of them beside their neighbours. That is a first hint that the order is the model's own.
#
# Partial least squares (PLS) looks for what rises with the day, so it tears the year open at the 1st of
# January.
#
# SMDS draws the most even ring, but it is also the only one that was *told* to draw a ring. Whether the
# model holds a circle, more than any other shape, is the question of [the next
# chapter](04_is_it_real.ipynb).
#
# ## Take-aways
#
# - SMDS is classical MDS on the labels, followed by ridge regression from the states.
# - Its score says how well a shape can be read from new prompts.
#
# ## Exercises
#
# **Bring your own shape.** (Easy, 5 minutes.) A shape can be any function of two labels. Fit one in which
# two days are 1 apart if they lie in different halves of the year, and otherwise coincide. *Hint:* pass
# the function as `shape=`. You should see a score above the circle's. Is the year really two blobs?


# %% tags=["hide-cell", "solution"]
# Solution
def halves(a, b):
    return float((a <= 181) != (b <= 181))


score = sh.SMDS(halves, alpha=0.1).fit(X[train], days[train]).score(X[test], days[test])
print(f"The halves score {score:.1f}, and the circle {by_hand:.1f}.")

# %% [markdown]
# **Show that the two forms of ridge agree.** (Medium, 15 minutes.) Prove that the smaller system gives
# the $W$ of Eq. 13, and check it. *Hint:* multiply out both sides of
# $X^\top (X X^\top + \alpha I) = (X^\top X + \alpha I) X^\top$, then move each bracket across.

# %% tags=["hide-cell", "solution"]
# Solution
# Write G = X Xᵀ + αI and C = Xᵀ X + αI. Both are symmetric, and for α > 0 have inverses.
# Xᵀ G = C Xᵀ, so C⁻¹ Xᵀ = Xᵀ G⁻¹. Transposed, X C⁻¹ = G⁻¹ X. Now multiply by Yᵀ.
dual = np.linalg.solve(Xc @ Xc.T + 0.1 * np.eye(len(Xc)), Y).T @ Xc
print("The two agree:", np.allclose(dual, W, atol=1e-6))

# %% [markdown]
# **What does the shortcut give up?** (Hard, 30 minutes.) The two steps do not minimise Eq. 1 itself.
# Start from their $W$, minimise it with SciPy, and compare the test scores. *Hint:* keep only 20 principal components,
# each scaled to a variance of 1, or either method fits the training set perfectly. You should see the loss fall a
# little, and the score hardly move.

# %% tags=["hide-cell", "solution"]
# Solution
from scipy.optimize import minimize

Z = PCA(20, whiten=True, svd_solver="full").fit(X[train]).transform(X)
wanted = squareform(chords(days[train])) ** 2


def equation_1(flat):
    placed = Z[train] @ flat.reshape(2, -1).T
    return np.mean((pdist(placed, "sqeuclidean") - wanted) ** 2)


closed = sh.SMDS(circle, alpha=0.1).fit(Z[train], days[train]).components_.ravel()
losses, tested = [], []
for flat in (closed, minimize(equation_1, closed).x):
    losses.append(equation_1(flat))
    tested.append(-np.log(stress(Z[test] @ flat.reshape(2, -1).T, days[test])))
    print(f"Loss {losses[-1]:.3f}, score {tested[-1]:.1f}")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (n, layer) == (500, 15):
    with checking("Only two eigenvalues are above zero"):
        assert np.sum(eigenvalues > 1e-8) == 2
    with checking("You should see a score above the circle's"):
        assert score > by_hand
    with checking("You should see the loss fall a little, and the score hardly move"):
        assert 0.7 * losses[0] < losses[1] <= losses[0] and np.ptp(tested) < 0.2
