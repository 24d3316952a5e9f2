# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab: how full is a space?
#
# **IsoScore and Linear-ID measure how much of its space a cloud of points uses. Both also measure how many
# points you took.** So two clouds can be compared only at equal size.
#
# You will write both measures, see them misjudge a cloud whose answer is known, and write a fair comparison.
# Then you will use it on a real model. This lab needs no code from the others.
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

# %% [markdown]
# ## 1. The spectrum
#
# A language model holds a vector for each word that it reads. Many words make a *cloud*: $n$ points in $d$
# dimensions, the rows of a matrix $X$. Does the cloud spread in all directions like a ball, or is it flat?
#
# Subtract the mean row from each row, and call the result $X_c$. The *covariance* is the $d \times d$ matrix
#
# $$C = \frac{X_c^\top X_c}{n - 1} .$$
#
# Its eigenvectors are the cloud's *principal axes*. Each eigenvalue is the variance along one of them. The
# list of all $d$ eigenvalues, $\lambda_1 \ge \dots \ge \lambda_d$, is the *spectrum*. A ball has them all
# equal, and a line has only one above 0.
#
# **Write `spectrum`.** (Easy, 10 minutes.)
#
# *Hint:* `np.linalg.eigvalsh` returns the eigenvalues smallest first. Rounding can push a zero just below 0,
# so raise any negative one to 0.
#
# *What you should see:* the check builds a cloud with variances 9, 4, 1 and 0, and turns and moves it. You
# find the four numbers again.


# %% tags=["stub"]
def spectrum(X):
    """Find the variance of a cloud along each of its principal axes.

    X: array [n, d] of points, not yet centred. Leave it unchanged.
    Returns an array [d], largest first, with nothing below 0.
    """
    raise NotImplementedError("Write spectrum, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def spectrum(X):
    centred = X - X.mean(axis=0)
    covariance = centred.T @ centred / (len(X) - 1)
    variances = np.linalg.eigvalsh(covariance)[::-1]
    return np.maximum(variances, 0)


# %% tags=["hide-input", "stub-check"]
# Check spectrum: run this cell.
def cloud_with(variances):
    """Put two points on each axis, and then turn and move them all."""
    d = len(variances)
    arms = np.diag(np.sqrt(np.array(variances) * (2 * d - 1) / 2))
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(d, d))).Q
    return np.vstack([arms, -arms]) @ turn + np.arange(d)


def check_spectrum():
    wanted = np.array([9, 4, 1, 0])
    X = cloud_with(wanted)
    given = X.copy()
    found = spectrum(given)
    assert np.shape(found) == (4,), (
        f"Four dimensions have 4 variances, not {np.shape(found)}. Is C d by d?"
    )
    assert np.array_equal(given, X), "X has changed. Centre a copy: avoid -=."
    assert np.allclose(found, spectrum(X + np.array([5, 0, 0, 0]))), (
        "Moving the cloud changes the result. Did you subtract the mean row (axis=0)?"
    )
    ordered = np.sort(found)[::-1]
    assert np.allclose(9 * ordered / ordered[0], wanted), (
        f"The variances are 9, 4, 1 and 0, not {np.round(found, 2)}. Did you take "
        "the eigenvalues of C, and not its diagonal?"
    )
    assert np.allclose(found, ordered), "Put the largest first."
    assert np.allclose(found, wanted), "Divide by n - 1, where n is the number of rows."
    few = spectrum(np.random.default_rng(0).normal(size=(3, 30)))
    assert len(few) == 30 and min(few) >= 0, (
        "Three points in 30 dimensions should give 30 variances, with none below 0."
    )
    print("spectrum is right: it found the variances 9, 4, 1 and 0.")


check_spectrum()

# %% [markdown]
# ## 2. Two summaries
#
# A spectrum has hundreds of numbers. Each of our two measures turns it into one.
#
# *Linear-ID*, short for linear intrinsic dimension, counts the axes that are needed to hold 99% of the
# variance. It is the smallest $k$ for which
#
# $$\lambda_1 + \dots + \lambda_k \ge 0.99 \, (\lambda_1 + \dots + \lambda_d) .$$
#
# *IsoScore* asks how evenly the variance is spread. It starts from the *participation ratio*,
#
# $$\text{PR} = \frac{(\lambda_1 + \dots + \lambda_d)^2}{\lambda_1^2 + \dots + \lambda_d^2} .$$
#
# Try it with $k$ equal eigenvalues and the rest 0: you get $k$. So PR runs from 1 for a line to $d$ for a
# ball. IsoScore rescales that to run from 0 to 1:
#
# $$\text{IsoScore} = \frac{\text{PR} - 1}{d - 1} .$$
#
# **Write `fullness`.** (Medium, 15 minutes.)
#
# *Hint:* call your `spectrum`. `np.cumsum` gives the running sums. An index counts from 0, and a number of axes
# from 1.
#
# *What you should see:* a line gets IsoScore 0 and Linear-ID 1. A ball in five dimensions gets 1 and 5.


# %% tags=["stub"]
def fullness(X):
    """Measure how much of its space a cloud uses.

    X: array [n, d] of points.
    Returns two numbers: the IsoScore, and then the Linear-ID.
    """
    raise NotImplementedError("Write fullness, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def fullness(X):
    variances = spectrum(X)
    ratio = variances.sum() ** 2 / np.sum(variances**2)
    isoscore = (ratio - 1) / (len(variances) - 1)
    held = np.cumsum(variances) / variances.sum()
    linear_id = np.argmax(held >= 0.99) + 1
    return isoscore, linear_id


# %% tags=["hide-input", "stub-check"]
# Check fullness: run this cell.
def check_fullness():
    known = {  # worked out by hand
        (1, 0, 0, 0, 0): (0, 1),
        (1, 1, 1, 1, 1): (1, 5),
        (70, 28.2, 0.9, 0.6, 0.3): ((100**2 / 5696.5 - 1) / 4, 3),
    }
    for variances, (isoscore, linear_id) in known.items():
        found = fullness(cloud_with(variances))
        assert np.shape(found) == (2,), "Return two numbers: IsoScore and Linear-ID."
        assert not np.allclose(found, (linear_id, isoscore)), "Put IsoScore first."
        assert np.isclose(found[0], isoscore), (
            f"Variances {variances} have IsoScore {isoscore:.3f}, not {found[0]:.3f}. "
            "Did you square the whole sum, subtract 1, and divide by d - 1, where d "
            "is the number of columns?"
        )
        assert found[1] == linear_id, (
            f"Variances {variances} have Linear-ID {linear_id}, not {found[1]}. "
            "Did you count from 1, and stop when the running sum is 99% of the total?"
        )
    print("fullness is right on a line, a ball and an uneven cloud.")


check_fullness()

# %% [markdown]
# ## 3. How many points does it take?
#
# Now for a real cloud. SmolLM2 is a language model with 135 million weights. It cuts a text into *tokens*,
# which are words or pieces of words. Its first step is to look up a vector for each token, in a table that it
# learnt in training.
#
# We take two clouds from that table: the words in lower case, and those all in capitals. By a word we mean a
# token that starts with a space, though some are only the beginnings of longer words.

# %%
model, tokenizer = sh.load_model("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu")
vectors = model.get_input_embeddings().weight.detach().numpy()  # [tokens, d]
tokens = pd.Series(tokenizer.batch_decode([[i] for i in range(len(vectors))]))

is_lower = tokens.str.fullmatch(" [a-z]{2,}")
lower = vectors[is_lower].astype(float)
capitals = vectors[tokens.str.fullmatch(" [A-Z]{2,}")].astype(float)
print(f"Lower case: {lower.shape}. Capitals: {capitals.shape}.")

# %% [markdown]
# Beside the words we set a cloud whose answer we know. Independent Gaussian numbers spread equally in all
# directions, so they make a ball, with a true IsoScore of 1. What do the measures say if they see only $n$ of
# its points?

# %%
rng = np.random.default_rng(0)
clouds = {
    "a ball": rng.normal(size=(10_000, lower.shape[1])),
    "lower-case words": rng.permutation(lower),
}
by_n = pd.DataFrame(
    [
        (name, n, *fullness(X[:n]))
        for name, X in clouds.items()
        for n in (30, 100, 300, 1000, 3000, 10_000)
    ],
    columns=["cloud", "n", "isoscore", "linear_id"],
)

# %% tags=["hide-input"]
# Draw both measures against n.
figure(
    charts.per_measure(
        lambda column, title: charts.curves(
            by_n,
            column,
            title,
            by="cloud",
            control="a ball",
            x="n",
            x_title="points, n",
            log_x=True,
        )
    ),
    "Both measures on more and more points of the same two clouds, in 576 dimensions.",
    "Two panels. The ball's IsoScore climbs from near 0 to near 1, while that of the words stays below 0.1. Linear-ID climbs for both clouds, from under 30 to over 500.",
    title="Both measures grow with the number of points",
)

# %% [markdown]
# The ball never changes, yet its IsoScore climbs from 0.05 to 0.95. With few points, chance makes some axes
# longer than others.
#
# Linear-ID has a hard limit too. After centring, $n$ points span at most $n - 1$ axes. Up to 100 points it
# can hardly tell the words from the ball.
#
# The words' IsoScore stays below 0.1 however many we take. That unevenness is real.
#
# ## 4. A fair comparison
#
# Do the words in capitals use fewer dimensions than those in lower case? There are far fewer of them, so the
# plain numbers cannot say.
#
# The cure is to draw the same number of points from each cloud. Draw them *without replacement*, so that no
# point comes twice: a repeated point adds no new direction. Then draw again a few times, to see how much the
# result depends on the draw.
#
# **Write `sampled_fullness`.** (Medium, 15 minutes.)
#
# *Hint:* `rng.choice` can draw row numbers. Look up its argument `replace`.
#
# *What you should see:* the check uses points that lie each on an axis of its own. Any 20 different ones
# span exactly 19 axes.


# %% tags=["stub"]
def sampled_fullness(X, n, repeats, rng):
    """Measure random samples of a cloud.

    X: array [points, d].
    n: the number of different points in each sample.
    repeats: the number of samples.
    rng: a NumPy random generator.
    Returns an array [repeats, 2]: each sample's IsoScore and Linear-ID.
    """
    raise NotImplementedError("Write sampled_fullness, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def sampled_fullness(X, n, repeats, rng):
    measured = []
    for _ in range(repeats):
        rows = rng.choice(len(X), n, replace=False)
        measured.append(fullness(X[rows]))
    return np.array(measured)


# %% tags=["hide-input", "stub-check"]
# Check sampled_fullness: run this cell.
def check_sampled_fullness():
    rng = np.random.default_rng(0)
    found = sampled_fullness(np.eye(30), 20, 5, rng)
    assert isinstance(found, np.ndarray) and found.shape == (5, 2), (
        "Return a NumPy array with a row for each repeat, and two columns."
    )
    assert found[:, 1].max() <= 19, (
        "20 points span 19 axes at most. Did you draw n rows?"
    )
    assert np.allclose(found, [18 / 29, 19]), (
        "20 different points should span 19 equal axes. Did you draw without "
        "replacement, and put IsoScore first?"
    )
    found = sampled_fullness(rng.normal(size=(100, 10)), 20, 5, rng)
    assert len(set(found[:, 0].round(9))) == 5, (
        "Some samples are the same. Draw new random rows for each repeat."
    )
    print("sampled_fullness is right: n different points, drawn anew each time.")


check_sampled_fullness()

# %% [markdown]
# We measure both clouds whole, and then on samples of 900 words, nearly as many as the smaller one has.

# %%
rng, rows = np.random.default_rng(0), {}
for name, X in {"lower case": lower, "capitals": capitals}.items():
    samples = sampled_fullness(X, 900, 10, rng)
    rows[name, "all words"] = fullness(X)
    rows[name, "900: mean"] = samples.mean(axis=0)
    rows[name, "900: st. dev."] = samples.std(axis=0, ddof=1)
compared = pd.DataFrame(rows, index=["IsoScore", "Linear-ID"]).T

# %% tags=["hide-input"]
# Show the comparison.
table(
    compared.assign(**{"Linear-ID": compared["Linear-ID"].map("{:.1f}".format)}),
    "Each cloud whole, and the mean and standard deviation over ten samples of 900 words.",
    digits=3,
)

# %% [markdown]
# Taken whole, the capitals seem to use about 60 fewer dimensions. At equal $n$ the gap is about 10. Most of it
# came from the number of words.
#
# The gap in IsoScore survives, and it points the other way: the capitals spread more evenly. The two measures
# need not agree. IsoScore squares the eigenvalues, so it mostly reports the largest. Linear-ID depends on the
# many small ones.
#
# The capitals' samples share nearly all of their words. So their standard deviation understates how much
# another set of words would differ.
#
# ## 5. Where it breaks
#
# Equal $n$ is not always enough. So far we have used only the model's table of words. The vectors then pass
# through 30 blocks, and we now look halfway, after the 15th.
#
# The model reads "The word …" with 300 random words. `sh.record` returns the vectors of the tokens that we
# name. We measure the cloud of the 300 words. Then we replace just one point, by the vector of the first token,
# "The".

# %%
words = np.random.default_rng(0).choice(
    tokens[is_lower].str.strip(), 300, replace=False
)
prompts = sh.from_templates("{first} word {word}", first=["The"], word=words)
states = sh.record(model, prompts, tokenizer=tokenizer, layers=[15])

deep = states["word"][:, 0].astype(float)  # [300, d]
spoilt = deep.copy()
spoilt[0] = states["first"][0, 0]
for name, X in {"300 words": deep, "299 words and 'The'": spoilt}.items():
    isoscore, linear_id = fullness(X)
    print(f"{name}: IsoScore {isoscore:.3f}, Linear-ID {linear_id:.0f}")

# %% [markdown]
# One point in 300 takes Linear-ID down to 1, and IsoScore to 0. By both measures the cloud is now a line,
# though the other 299 points have not moved. The first exercise finds out why.
#
# ## Take-aways
#
# - Both measures summarise the spectrum of the covariance.
# - Both depend on the number of points. Compare at equal $n$, and say what $n$ was.
# - A low value calls for a look at the points. [The chapter on fullness](11_fullness.ipynb) measures every
#   layer of two models, on real text.
#
# ## Exercises
#
# **What is special about that point?** (Easy, 5 minutes.) Compare its length with those of the others. Then
# scale every point to length 1, and measure again. *Hint:* variance grows with the square of a distance. You
# should see a point over 100 times as long as the rest, and Linear-ID recover.

# %% tags=["hide-cell", "solution"]
# Solution
lengths = np.linalg.norm(spoilt, axis=1)
longer = lengths[0] / lengths[1:].mean()
_, recovered = fullness(spoilt / lengths[:, None])
say(
    f"It is {longer:.0f} times as long as the others' mean, so its direction holds nearly all the variance. "
    f"With all lengths set to 1, Linear-ID is {recovered}. Before you measure a cloud, look at its longest "
    "points."
)

# %% [markdown]
# **How many points does a ball need?** (Medium, 10 minutes.) A ball's IsoScore is close to $n / (n + d)$.
# Check that against your curve. How many points would give 0.9 in a model with 4,096 dimensions? *Hint:* the
# curve is in `by_n`. You should see the formula hold to within 0.01.

# %% tags=["hide-cell", "solution"]
# Solution
ball = by_n[by_n["cloud"] == "a ball"]
error = np.abs(ball["isoscore"] - ball["n"] / (ball["n"] + lower.shape[1])).max()
say(
    f"The formula is out by {error:.3f} at most. It gives 0.9 at $n = 9d$, which is {9 * 4096:,} points. So "
    "at equal $n$, a wider model can score lower just because it is wider."
)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

curves = by_n.set_index(["cloud", "n"])
gaps = compared.loc["lower case"] - compared.loc["capitals"]
with checking("in 576 dimensions"):
    assert lower.shape[1] == 576
with checking("its IsoScore climbs from 0.05 to 0.95"):
    assert_near(ball["isoscore"].iloc[[0, -1]], [0.05, 0.95], within=0.01)
with checking("Up to 100 points it can hardly tell the words from the ball"):
    counts = curves["linear_id"].unstack().loc[:, :100]
    assert_near(counts.iloc[0], counts.iloc[1], within=3)
with checking("stays below 0.1 however many we take"):
    assert curves.loc["lower-case words", "isoscore"].max() < 0.1
with checking("about 60 fewer dimensions"):
    assert_near(gaps.loc["all words", "Linear-ID"], 60, within=5)
with checking("the gap is about 10"):
    assert_near(gaps.loc["900: mean", "Linear-ID"], 10, within=3)
with checking("the capitals spread more evenly"):
    assert gaps.loc["900: mean", "IsoScore"] < -0.03
with checking("takes Linear-ID down to 1, and IsoScore to 0"):
    assert_near(fullness(spoilt), [0, 1], within=0.0005)
with checking("over 100 times as long as the rest, and Linear-ID recover"):
    assert longer > 100 and recovered > 0.9 * fullness(deep)[1]
with checking("the formula hold to within 0.01"):
    assert error < 0.01
