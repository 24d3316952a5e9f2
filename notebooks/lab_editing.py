# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab: edit a state, and control the edit
#
# **Noise in the plane of the months' circle harms a model's answer. Here, so does equally long noise in a
# random direction.** A control says something about direction only if it has the same length.
#
# You will write a function that changes a vector inside a running model, and another that makes a fair
# control. Then you will repeat, in small, an experiment of the paper *Shape Happens*. The lab uses a little
# PyTorch, and explains it. It needs no code from the other labs.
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
import torch
from scipy.special import softmax

import shapehappens as sh

# %% tags=["hide-input"]
# Tools for the figures: run this cell.
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, say, table

# %% [markdown]
# ## The plan
#
# A language model cuts a text into *tokens*, which are words or pieces of words. It holds a vector for each
# token, called a *state*, and passes the states through a stack of *blocks*. At the end it gives a number,
# a *logit*, to each token in its *vocabulary*. The higher the logit, the likelier that token is to come next.
#
# A linear map can send the states of the twelve months onto a circle, in the calendar's order. But does the
# model use that circle? To find out, we change a state on its way through, and watch the answer.
#
# ## 1. A hook
#
# A *hook* is a function that PyTorch calls each time a part of a model has run. It is given the part, its
# inputs and its output. If it returns something, the model goes on with that in place of the output.
#
# Here is a hook on a part that does nothing by itself. Putting it on returns a *handle*, by which we take
# it off.


# %%
def doubling(part, inputs, output):
    return 2 * output


part = torch.nn.Identity()
handle = part.register_forward_hook(doubling)
print("With the hook:", part(torch.ones(3)))
handle.remove()
print("Without it:   ", part(torch.ones(3)))

# %% [markdown]
# A hook stays until it is removed. One that is left behind spoils every later run, and gives no warning. So
# remove it even if the run fails.
#
# The output of a block is a *tensor*, PyTorch's kind of array, of shape `[n, length, d]`. That is $n$ texts,
# each of `length` tokens, with a state of $d$ numbers for each token. An *edit* is a vector that we add to
# one of those states.
#
# **Write `run_edited`.** (Hard, 25 minutes.) It puts a hook on a block, runs the model, and takes the hook
# off again.
#
# *Hint:* define the hook inside your function, so that it can see `position` and `edits`. Use `try` and
# `finally` for the handle. These pieces of PyTorch are all that you need:
#
# | Code | What it does |
# | --- | --- |
# | `output.clone()` | Copies a tensor. Index it as in NumPy |
# | `torch.tensor(a).float()` | Makes a tensor of an array `a`, in the model's precision |
# | `with torch.no_grad():` | Runs without keeping what training would need |
# | `model(tokens).logits` | Runs the model. The shape is `[n, length, vocabulary]` |
# | `tensor.numpy()` | Makes an array of a tensor |
#
# *What you should see:* the check runs your function on a toy model, whose edited output it can work out
# with no hook. It also makes the toy fail, to see that you still clean up.


# %% tags=["stub"]
def run_edited(model, block, tokens, position, edits):
    """Run a model, adding an edit to one token's state as it leaves a block.

    model, block: a model, and one of its blocks.
    tokens: tensor [n, length] of token numbers, a row for each text.
    position: the index of the token to edit, the same in every text.
    edits: NumPy array [n, d], an edit for each text.
    Returns the logits at the last token, as a NumPy array [n, vocabulary].
    """
    raise NotImplementedError("Write run_edited, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def run_edited(model, block, tokens, position, edits):
    def add_edits(part, inputs, output):
        edited = output.clone()
        edited[:, position] += torch.tensor(edits).float()
        return edited

    handle = block.register_forward_hook(add_edits)
    try:
        with torch.no_grad():
            logits = model(tokens).logits
    finally:
        handle.remove()
    return logits[:, -1].numpy()


# %% tags=["hide-input", "stub-check"]
# Check run_edited: run this cell.
def check_run_edited():
    from contextlib import suppress
    from types import SimpleNamespace

    rng, block = np.random.default_rng(0), torch.nn.Tanh()
    words, head = (rng.normal(size=size).astype("float32") for size in ((6, 4), (4, 6)))
    tokens, edits = rng.integers(0, 6, (3, 5)), rng.normal(size=(3, 4))

    class Toy(torch.nn.Module):
        def forward(self, input_ids, **options):
            states = block(torch.tensor(words, requires_grad=True)[input_ids])
            weighted = states * torch.arange(1, 6)[:, None]  # so that position matters
            return SimpleNamespace(logits=weighted.cumsum(1) @ torch.tensor(head))

    class Broken(torch.nn.Module):
        def forward(self, input_ids, **options):
            raise InterruptedError

    found = run_edited(Toy(), block, torch.tensor(tokens), 1, edits.copy())
    assert isinstance(found, np.ndarray) and found.shape == (3, 6), (
        "Return a NumPy array [n, vocabulary], with the last token's logits only."
    )
    assert not block._forward_hooks, "The hook is still on. Remove it by its handle."
    states = np.tanh(words[tokens])
    unedited = np.arange(1, 6) @ states @ head
    mistakes = {
        "Nothing changed. Does your hook return the edited tensor?": 0 * edits,
        "Every token was edited. Edit only the one at position.": 15 * edits,
        "The state was replaced. Add the edit to it.": 2 * (edits - states[:, 1]),
    }
    for message, change in mistakes.items():
        assert not np.allclose(found, unedited + change @ head, atol=1e-3), message
    assert np.allclose(found, unedited + 2 * edits @ head, atol=1e-3), (
        "The logits are wrong. Did you give each text its own edit, at position, and "
        "read the logits at the last token?"
    )
    with suppress(InterruptedError):
        run_edited(Broken(), block, torch.tensor(tokens), 1, edits)
    assert not block._forward_hooks, (
        "The hook stays on when the model fails. Remove it under finally."
    )
    print("run_edited is right: it edits one state, and leaves no hook behind.")


check_run_edited()

# %% [markdown]
# ## 2. Does the hook work on a real model?
#
# We use SmolLM2, a model with 135 million weights and 30 blocks. Its task is to name the next month. We
# write one text for each month, and look for the month's token.

# %%
model, tokenizer = sh.load_model("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu")
MONTHS = """January February March April May June July
August September October November December""".split()

prompts = sh.from_templates("It was {month}. One month later, it was", month=MONTHS)
tokens = tokenizer(list(prompts["text"]), return_tensors="pt").input_ids
print([tokenizer.decode(token) for token in tokens[4]])

# %% [markdown]
# The month is at position 2, counting from 0. We edit it as it leaves the first block, as the paper does.
# `sh.record` runs the model and returns those states, which it calls layer 1.
#
# To read the answer, we keep the logits of the twelve months. The *softmax* turns them into probabilities:
# it takes their exponentials, and scales those to sum to 1.

# %%
X = sh.record(model, prompts, tokenizer=tokenizer, layers=[1])["month"][:, 0]  # [12, d]
month_tokens = [tokenizer.encode(" " + month)[0] for month in MONTHS]


def answers(edits):
    """Make edit i in the text of month i % 12. Return [n, 12] probabilities."""
    texts = tokens[np.arange(len(edits)) % 12]
    logits = run_edited(model, model.model.layers[0], texts, 2, edits)
    return softmax(logits[:, month_tokens], axis=1)


# %% [markdown]
# Start with an edit whose effect we can predict. We turn each month's state into that of the month three
# later. If the hook works, the answers should move by three months too.

# %%
months = np.arange(12)
clean = answers(np.zeros_like(X))
swapped = answers(X[(months + 3) % 12] - X)

# %% tags=["hide-input"]
# Show the answers.
short = np.array([month[:3] for month in MONTHS])
table(
    pd.DataFrame(
        {
            "no edit": short[clean.argmax(axis=1)],
            "swapped": short[swapped.argmax(axis=1)],
        },
        index=short,
    ).rename_axis(columns="month in the text"),
    "The likeliest month, with no edit and with the state of the month three later.",
)

# %% [markdown]
# With no edit the model is right for ten months of twelve, so it has something to lose. After the swap it
# answers as if the text had named the later month, mistakes included. The hook works, and the answer depends
# on this state.
#
# ## 3. The paper's experiment
#
# Which part of the state matters? The paper's method, SMDS, fits a $2 \times d$ matrix $W$ that sends each
# month's state to its place on a circle of radius 1.
#
# To disturb the circle, the paper draws two Gaussian numbers $\epsilon$, with standard deviation $\sigma$.
# It adds the shortest edit that moves the point on the circle by $\epsilon$. That edit is $W^{+} \epsilon$,
# where $W^{+}$ is the *pseudo-inverse* of $W$. All such edits lie in one plane.
#
# Any edit might do harm, so we need a *control*: an edit that is the same in every way but the one being
# tested. The paper's control puts a matrix of Gaussian numbers in place of $W$. Is it the same in every other
# way?

# %%
W = sh.SMDS(sh.shapes.Circular(period=12), alpha=0.1).fit(X, months).components_

rng = np.random.default_rng(0)
noise = rng.normal(size=(24, 2))  # σ = 1, two draws for each month
in_plane = noise @ np.linalg.pinv(W).T  # [24, d]
papers_control = noise @ np.linalg.pinv(rng.normal(size=W.shape)).T


def mean_length(vectors):
    return np.linalg.norm(vectors, axis=1).mean()


print(f"From a state to the mean state: {mean_length(X - X.mean(axis=0)):.1f}")
print(f"An edit in the circle's plane:  {mean_length(in_plane):.1f}")
print(f"The paper's control:            {mean_length(papers_control):.3f}")

# %% [markdown]
# Their lengths differ: here the control is hundreds of times shorter than the edit. $W$ shrinks long states
# onto a small circle, so its pseudo-inverse stretches. A Gaussian matrix stretches, so its pseudo-inverse
# shrinks.
#
# The ratio depends on the model and on the states that $W$ is fitted to, so the paper's own may be far
# smaller. But unless it is 1, the two edits differ in length as well as in direction. We cannot then tell
# which did the harm.
#
# ## 4. A control of equal length
#
# A fair control keeps the length of each edit, and draws a new direction at random.
#
# From which directions? We leave that open, and take a *basis*: $k$ orthonormal vectors that span the
# directions allowed. A sum of them with independent Gaussian weights is equally likely to point any way in
# their span.
#
# **Write `matched_control`.** (Medium, 15 minutes.)
#
# *Hint:* draw the weights as an array `[n, k]`. To rescale each row, take its norm with `axis=1` and
# `keepdims=True`.
#
# *What you should see:* the check finds each control as long as its own edit, and inside the span. Over
# thousands of rows, no direction is preferred.


# %% tags=["stub"]
def matched_control(edits, basis, rng):
    """Draw a random edit of the same length for each edit.

    edits: array [n, d].
    basis: array [k, d], whose orthonormal rows span the directions allowed.
    rng: a NumPy random generator.
    Returns an array [n, d], with a new direction in each row.
    """
    raise NotImplementedError("Write matched_control, and run its cell again.")


# %% tags=["hide-cell", "solution"]
# Solution
def matched_control(edits, basis, rng):
    weights = rng.normal(size=(len(edits), len(basis)))
    directions = weights @ basis
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    lengths = np.linalg.norm(edits, axis=1, keepdims=True)
    return lengths * directions


# %% tags=["hide-input", "stub-check"]
# Check matched_control: run this cell.
def check_matched_control():
    from scipy.stats import kstest

    rng = np.random.default_rng(0)
    basis = np.linalg.qr(rng.normal(size=(8, 3))).Q.T
    edits = rng.normal(size=(20_000, 8))
    found = matched_control(edits.copy(), basis.copy(), rng)
    assert np.shape(found) == edits.shape, (
        f"The controls should have shape {edits.shape}, not {np.shape(found)}."
    )
    lengths = np.linalg.norm(edits, axis=1, keepdims=True)
    assert np.allclose(np.linalg.norm(found, axis=1, keepdims=True), lengths), (
        "The lengths differ. Did you scale each row to 1, and then to the length of "
        "its own edit, with axis=1?"
    )
    assert np.allclose(found @ basis.T @ basis, found), (
        "The controls leave the span. Build them from the rows of basis."
    )
    assert abs(np.mean(np.sum(found * edits, axis=1) / lengths[:, 0] ** 2)) < 0.05, (
        "The controls lean towards their edits. Take only the length from an edit."
    )
    # On a sphere in three dimensions, each coordinate is uniform from -1 to 1.
    heights = (found / lengths) @ basis.T
    assert all(kstest(h, "uniform", (-1, 2)).statistic < 0.02 for h in heights.T), (
        "Some directions are preferred. Draw Gaussian weights, anew for each row."
    )
    print("matched_control is right: equal lengths, and no preferred direction.")


check_matched_control()

# %% [markdown]
# ## 5. Which edit does the harm?
#
# We make two controls of equal length. The one called "anywhere" may point in any direction. The one called
# "among months" keeps to the directions in which the months differ. Those are spanned by the 11 steps from
# January's state to the others, and a QR decomposition makes the steps orthonormal.
#
# We try two of the paper's values of $\sigma$, and measure the probability of the right month. Before you run
# the cell, write down how you expect the four edits to rank.

# %%
everywhere = np.eye(X.shape[1])
among_months = np.linalg.qr((X[1:] - X[0]).T).Q.T  # [11, d]
kinds = {
    "circle's plane": in_plane,
    "paper's control": papers_control,
    "equal, anywhere": matched_control(in_plane, everywhere, rng),
    "equal, among months": matched_control(in_plane, among_months, rng),
}


def of_month(probabilities, later):
    """Pick each row's probability for the month that is `later` after its own."""
    rows = np.arange(len(probabilities))
    return probabilities[rows, (rows + later) % 12]


right = {
    (sigma, kind): of_month(answers(sigma * edits), later=1)
    for sigma in (1, 5)
    for kind, edits in kinds.items()
}

# %% tags=["hide-input"]
# Draw the probabilities.
from scipy.stats import sem

unedited = of_month(clean, later=1).mean()
harm = pd.DataFrame(
    {"panel": f"σ = {sigma}", "edit": kind, "mean": p.mean(), "reach": 2 * sem(p)}
    for (sigma, kind), p in right.items()
).eval("low = mean - reach\nhigh = mean + reach")
bars = charts.bars(
    harm, "mean", "probability of the right month", by="edit", width=420, step=22
)
figure(
    charts.panels(bars, harm, "panel", columns=1),
    f"The mean over 24 edits, with two standard errors either side. With no edit it is {unedited:.2f}, and guessing gives {1 / 12:.2f}.",
    "Two panels of four bars. At σ = 1 they are of similar length. At σ = 5 the paper's control stays long, and the other three are far shorter.",
    title="A control of equal length hurts too",
)

# %% [markdown]
# Look first at $\sigma = 5$, and at the first two bars. Noise in the circle's plane takes away about half of
# the probability, and the paper's control takes away nothing. Alone, those two would suggest that the plane
# is special.
#
# The controls of equal length do about as much harm as the plane, or more. So this experiment gives no reason
# to single out the circle. At $\sigma = 1$ no edit does much.
#
# If your function draws its random numbers in another order than ours, your last two bars will differ a little.
#
# ## 6. Where it breaks
#
# This does not show that the model ignores the circle. We tried one small model, one phrase and 24 edits of
# each kind, so a modest difference would be lost in the error bars.
#
# Noise is also a blunt test. At $\sigma = 5$ an edit is about three times as long as the distance from a state to
# the mean state, and so long an edit may wreck any state. The first exercise asks a sharper question.
#
# ## Take-aways
#
# - Test a hook first with an edit whose effect you can predict.
# - Measure the length of an edit and of its control. An equal $\sigma$ does not make them equal.
# - Say which directions the control was drawn from. [The chapter on edits](09_interventions.ipynb) does all
#   this with more prompts, tasks and models.
#
# ## Exercises
#
# **Can you steer the answer?** (Medium, 15 minutes.) In place of noise, move each state's point three months
# round the circle. May should then act like August, and the answer be September. What probability does
# that new answer get? Compare with no edit, with the swap, and with a control of equal length among the months.
# *Hint:* the points are `X @ W.T`. Use the step from each to the point three months later as $\epsilon$, and
# `of_month` with `later=4`. You should see a small gain, far less than the swap's.

# %% tags=["hide-cell", "solution"]
# Solution
points = X @ W.T
steer = (points[(months + 3) % 12] - points) @ np.linalg.pinv(W).T
control = matched_control(
    np.tile(steer, (2, 1)), among_months, np.random.default_rng(0)
)
runs = (clean, answers(steer), answers(control), swapped)
before, steered, controlled, whole = (of_month(run, later=4).mean() for run in runs)
say(
    f"The month that we aim for has a probability of {before:.2f} with no edit, {steered:.2f} after the "
    f"step, and {controlled:.2f} after the control. Swapping the whole state gives {whole:.2f}. So "
    "the answer depends on much more than this plane. Twelve texts are too few to say that the step beats "
    "its control."
)

# %% [markdown]
# **Why two fair controls?** (Easy, 10 minutes.) What share of the squared length of "equal, anywhere" lies
# in the directions in which the months differ? Predict it, and then measure it. What could that control
# tell us about the circle? *Hint:* a random direction spreads evenly over all dimensions, so look at
# `among_months.shape`. You should see a few per cent at most.

# %% tags=["hide-cell", "solution"]
# Solution
anywhere = kinds["equal, anywhere"]
share = np.sum((anywhere @ among_months.T) ** 2) / np.sum(anywhere**2)
say(
    f"The share is {share:.1%}, and 11/576 is {11 / 576:.1%}. So this control hardly changes which month a "
    "state resembles. Beating it would show only that the months' directions matter. To show that the "
    "circle matters, an edit must beat the control that stays among them."
)

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

small, large = ({kind: right[sigma, kind].mean() for kind in kinds} for sigma in (1, 5))
with checking("The month is at position 2"):
    assert tokens[:, 2].tolist() == month_tokens
with checking("the model is right for ten months of twelve"):
    assert np.sum(clean.argmax(axis=1) == (months + 1) % 12) == 10
with checking("as if the text had named the later month, mistakes included"):
    assert (swapped.argmax(axis=1) == np.roll(clean.argmax(axis=1), -3)).all()
with checking("the control is hundreds of times shorter"):
    assert 200 < mean_length(in_plane) / mean_length(papers_control) < 1000
with checking("takes away about half of the probability"):
    assert_near(large["circle's plane"] / unedited, 0.5, within=0.1)
with checking("the paper's control takes away nothing"):
    assert_near(large["paper's control"], unedited, within=0.005)
with checking("do about as much harm as the plane, or more"):
    fair = large["equal, anywhere"], large["equal, among months"]
    assert max(fair) < large["circle's plane"] + 0.03
with checking("no edit does much"):
    assert min(small.values()) > 0.7 * unedited
with checking("about three times as long"):
    assert_near(
        5 * mean_length(in_plane) / mean_length(X - X.mean(axis=0)), 3, within=0.5
    )
with checking("You should see a small gain, far less than the swap's"):
    assert 0 < steered - before < (whole - before) / 4
with checking("You should see a few per cent at most"):
    assert X.shape[1] == 576
    assert_near(share, 0.02, within=0.005)
