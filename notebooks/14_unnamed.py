# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Shapes nobody asked for
#
# **Given twelve words in any order, a search with no labels puts the months on a ring, in the calendar's
# order.** Given only a model, it finds a few true orders among much junk.
#
# So far we have named a feature, labelled every prompt, and offered a list of shapes. That finds only
# what we already suspect. What if we supply nothing?
#
# You will arrange a shuffled list, scan three vocabularies, and find the periods in which models hold
# numbers. Each model stands beside its [untrained twin](../book/glossary.md#untrained-twin). The chapter
# runs in about half a minute.

# %% tags=["parameters"]
profile = "book"

# %% [markdown]
# ## Can a shuffled list put itself in order?
#
# The model reads twelve words, each in two sentences. `arrange` gets their vectors, and a name for each.
# It does not know what a month is.

# %% tags=["study"]
import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.measures import stack
from shapehappens.profiles import get_profile

# %%
model, tokenizer = SMALL.load()


def arranged(words):
    frames = ["I was thinking about {word}", "The next word is {word}"]
    prompts = sh.from_templates(frames, word=words.split())
    states = sh.record(model, prompts, tokenizer=tokenizer)["word"]
    return sh.arrange(states, prompts["word"])


months = arranged(
    "June December March September January July October April February November May August"
)
nouns = arranged("apple bird car egg house milk plane opera box sand sun rock")
print(months.verdict, nouns.verdict, sep="\n\n")

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.plots.theme import CATEGORICAL

left, right = months.plot(), nouns.plot()
left.config = right.config = alt.Undefined  # only a whole figure may have one
figure(
    left | right,
    "The months, and twelve arbitrary nouns, along their two strongest directions. The view uses no order; only the line does.",
    "The months form a loop, joined in the calendar's order. The nouns are scattered, with no line.",
    title="The months find their own order, and the nouns have none",
)

# %% [markdown]
# How does it work? On a **ring**, each word is most like its two neighbours, and the last meets the
# first. A **path** is the same with two loose ends. `arrange` swaps words until their likenesses follow
# one of the two as well as they can. That fit is the [alignment](../book/glossary.md#alignment).
#
# But twelve words can go round a ring in 20 million ways, so even noise has an order that fits well. We therefore take
# twelve random combinations of the twelve vectors, which keep their covariance and lose any order: a **cloud**. Each
# of 999 clouds gets the same search, at every layer. The p-value is the share that do as well, and a
# **finding** needs 0.01 or less.
#
# A few tight groups can pass for a ring too. So the order must also fit clearly better than **clusters**:
# groups within groups, with no order. If it does not, p is set to 1.
#
# ## The study
#
# Does this hold in other models, and only after training? The study has a model arrange three lists,
# which it reads in alphabetical order. It also does two things that the next sections explain: it scans
# the model's vocabulary, and it looks for periods in numbers and in years.

# %% tags=["study"]
FRAMES = [
    "I was thinking about {word}",
    "The next word is {word}",
    "He said only: {word}",
]
LISTS = {
    "months": "January February March April May June July August September October November December",
    "weekdays": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "nouns": "apple bird car egg house milk plane opera box sand sun rock",
}
COUNTING = {
    "numbers": (
        1,
        ["The number is {number}", "Turn to page {number}", "She counted to {number}"],
    ),
    "years": (1821, ["It happened in {number}", "She was born in {number}"]),
}


def order_of(model, words):
    prompts = sh.from_templates(FRAMES, word=sorted(words.split()))
    found = sh.arrange(model.record(prompts)["word"], prompts["word"])
    return {"kind": found.kind or "none", "p": found.p, "order": " ".join(found.order)}


def periods_of(model, first, frames, count):
    """Decompose the middle layer, so that all the parts are in one and the same vector."""
    prompts = sh.from_templates(frames, number=range(first, first + count))
    states = model.record(prompts[["text"]])["LP"]
    found = sh.decompose(
        states[:, states.shape[1] // 2], prompts["number"], blocks=prompts["template"]
    )
    return {
        "parts": found.parts,
        "spectrum": found.spectrum[["period", "ratio"]].round(3),
    }


@study
def unlabelled(model, count, words=None):
    lists = [{"list": name} | order_of(model, listed) for name, listed in LISTS.items()]
    counted = {name: periods_of(model, *how, count) for name, how in COUNTING.items()}
    network, tokenizer = model.load()
    scan = sh.scan(network, tokenizer=tokenizer, words=words and words.split())[:10]
    scan = scan.assign(
        row=scan.index + 1,
        kind=scan["kind"].fillna("none"),
        order=scan["order"].str.join(" "),
    )
    return {"lists": pd.DataFrame(lists), "scan": scan} | stack(counted, "sequence")


settings = get_profile(profile)
subjects = [*settings.searched, *(model.twin() for model in settings.searched)]
unlabelled.over(model=subjects, count=settings.largest_number, words=settings.scanned)

# %%
live = unlabelled(SMALL, count=20, words=LISTS["weekdays"])
live["lists"].set_index("list")[["kind"]]

# %% tags=["hide-input"]
tables = results("unlabelled", profile)
for each in tables.values():
    each["network"] = np.where(
        each["model"].str.endswith("-untrained"), "untrained", "trained"
    )
    each["model"] = (
        each["model"].str.removesuffix("-untrained").str.removesuffix("-Instruct")
    )
lists = tables["lists"]
cells = lists.assign(found=lists["kind"] + lists["p"].map(" (p = {:.2g})".format))
table(
    cells.pivot(index=["network", "model"], columns="list", values="found")[
        ["months", "weekdays", "nouns"]
    ],
    "What arrange finds in three lists, over three sentence frames.",
)

# %% [markdown]
# All three models have both the months and the weekdays in exactly the calendar's order. Pythia's months
# fit a path better, from January to December. The nouns have no order, and neither has any list in a
# twin. An [appendix](22_error_rates.ipynb) counts how often `arrange` errs.
#
# ## What does a whole vocabulary hold?
#
# We still chose the words. `sh.scan(model)` takes 15,000 words from the model's own vocabulary, and reads
# their **embeddings**: the vectors that enter the first layer. A word's **neighbourhood** is the 7 to 32
# words nearest to it. The scan arranges the 150 neighbourhoods that stand most clearly apart from the
# rest.
#
# Among 150 tries, something will look good by luck. So each order must now beat the best cloud of *all*
# 150. Here are the first rows of each scan, with nothing removed.

# %% tags=["hide-input"]
scans = tables["scan"].sort_values(["network", "model", "row"])
first = scans.query("network == 'trained' and row <= 5").set_index(["model", "row"])
table(
    first[["order", "nearest", "p"]],
    "The five strongest neighbourhoods of each model. A row is a finding if p is 0.01 or less.",
    digits=3,
)
twins = scans.query("network == 'untrained' and row == 1").set_index("model")
table(
    twins[["order", "nearest", "p"]],
    "The control: the strongest neighbourhood of each twin.",
    digits=3,
)

# %% [markdown]
# Three rows are findings. Two are true orders: gpt2's decades, and Pythia's years from 1938 to 1946. The
# third runs from "reportedly" to "seemingly", perhaps from hearsay to appearance. That reading is ours,
# and nothing here tests it. SmolLM2 has no finding, and neither has any twin.
#
# The ring of months is second in gpt2, with a stray "Feb". At p = 0.014 it just fails to be a finding
# once all 150 tries are allowed for. Pythia's week fails too. Both passed above, where we asked about one list, and
# searched all the layers. A search of everything needs stronger evidence.
#
# Much of the rest is junk, such as near-synonyms in no order that we can name.
#
# A scan only suggests. To test a find, collect new uses of its words with [`occurrences`](../book/compare.md), and arrange those.
#
# ## How do models hold the numbers?
#
# A ring or a path gives each word one place. A **helix** is both at once: it climbs steadily as it turns.
# Kantamneni and Tegmark (2025) report that larger models hold integers so, with periods that include 2, 5
# and 10. Can we find those periods without being told?
#
# We start where the truth is known, with a helix that turns once in every ten numbers.

# %%
rng = np.random.default_rng(0)
numbers = rng.permutation(200) + 1
climb = sh.plant("linear", numbers, d=64, noise=0.1, rng=rng)
turn = sh.plant(sh.shapes.Circular(10), numbers, d=64, noise=0, rng=rng)
guess = sh.discover(climb + turn, numbers)
pieces = sh.decompose(climb + turn, numbers)
print(f"{guess.verdict}\n\n{pieces.verdict}")

# %% [markdown]
# The first verdict is from [`discover`](04_is_it_real.ipynb), which looks for one shape. It hides each number in turn,
# and predicts its vector twice: from the best named shape, and from a curve that is free to bend. The named shape
# predicts only a part of what the free curve does. Here that is about half.
#
# `decompose` finds the other half. It tries every period, and measures its **power**: how much variance a
# circle of that period would hold. It reports a period that stands out from those on both sides of it.
#
# Now each model reads the numbers 1 to 200, as in "Turn to page 47", and we take its middle layer.

# %% tags=["hide-input"]
spectra = (
    tables["spectrum"]
    .query("sequence == 'numbers'")
    .assign(ratio=lambda t: t["ratio"].clip(0.3))
)
lines = (
    alt.Chart(spectra[["model", "network", "period", "ratio"]])
    .mark_line(strokeWidth=1)
    .encode(
        alt.X(
            "period:Q",
            scale=alt.Scale(type="log", nice=False),
            axis=alt.Axis(values=[2, 2.5, 3.33, 4, 5, 10, 20, 50], format="~g"),
        ),
        alt.Y(
            "ratio:Q",
            scale=alt.Scale(type="log", nice=False),
            title="power ÷ its neighbours'",
            axis=alt.Axis(values=[1, 3, 10, 30, 100]),
        ),
        alt.Color("network:N", title=None)
        .scale(range=[CATEGORICAL[0], charts.GREY])
        .legend(orient="top"),
    )
    .properties(width=520, height=130)
)
figure(
    charts.panels(lines, spectra, "model", columns=1),
    "How far each period stands out from its neighbours. At 1 it does not. Values under 0.3 are drawn at 0.3.",
    "All three trained models have sharp peaks at 2, 2.5, 3.33, 5 and 10. Of the twins, only SmolLM2's has.",
    title="Trained models hold numbers in periods of 2, 5 and 10",
)

# %% [markdown]
# Every trained model has peaks at 10, 5 and 2, as the helix predicts. `decompose` also finds a smooth
# trend in each.
#
# But the peaks at 10, 5, 3.33, 2.5 and 2 are what *any* ten vectors for the last digit would give. They
# show that the last digit matters, and not that the digits lie on a circle. The period 4 cannot come from
# the last digit, and all three models have it. SmolLM2 and Pythia also have a peak at 3, just left of 3.33.
#
# Did training put the periods there? In gpt2 and Pythia it did: each number is one token, and the twins
# have no period. SmolLM2 writes a number digit by digit, so its last token *is* the last digit. Its twin
# has the same five peaks. A recording carries its tokens with it, so `decompose` sees that shared digit, and reports no
# period for the twin.
#
# We ran the years from 1821 to 2020 too, and do not draw them. Every trained model has a trend and a period of ten
# years, and no twin has
# either.
#
# ## Take-aways
#
# - An order can be found with no labels. Noise has a best order too, so the control must get the same
#   search.
# - A scan gives leads, and few of them are findings.
# - Spelling makes shapes with no learning. Run the twin before you tell a story.
#
# ## Exercises
#
# **Arrange a list of your own.** (Medium, 15 minutes.) Try the number words from one to twelve, and then
# the planets, or any seven words or more. If there is no finding, look at `.order` and `.table`. *Hint:*
# call `arranged`, and compare the columns `alignment` and `tree`, which is the fit of clusters.

# %% tags=["hide-cell", "solution"]
# Solution
counted = arranged("eight eleven five four nine one seven six ten three twelve two")
print(f"{counted.verdict} The best order is: {', '.join(counted.order)}.")
counted.table.set_index("layer").loc[[counted.layer], ["alignment", "tree"]].round(2)

# %% [markdown]
# **Make periods from nothing but a last digit.** (Easy, 5 minutes.) Give each of the ten digits a random
# vector, give each number the vector of its last digit, and decompose. *Hint:* `rng.normal(size=(10,
# 64))[numbers % 10]`, plus noise. You should see the twin's five peaks.

# %% tags=["hide-cell", "solution"]
# Solution
spelled = rng.normal(size=(10, 64))[numbers % 10] + rng.normal(size=(200, 64))
from_digits = sh.decompose(spelled, numbers)
from_digits

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

MONTHS, WEEKDAYS = LISTS["months"].split(), LISTS["weekdays"].split()


def goes_round(order, truth):
    twice = " ".join([*truth, *truth])
    return len(order) == len(truth) and any(
        " ".join(way) in twice for way in (order, order[::-1])
    )


with checking("Here that is about half"):
    assert guess.best == "curve" and len(pieces.parts) == 2
    assert_near(guess.fit, 0.5, within=0.1)
with checking("You should see the twin's five peaks"):
    assert sorted(from_digits.parts["period"].round(1)) == [2, 2.5, 3.3, 5, 10]
if profile == "book":
    smol, pythia = "SmolLM2-360M", "pythia-410m"
    with checking("puts the months on a ring, in the calendar's order"):
        assert months.kind == "ring" and goes_round(months.order, MONTHS)
        assert nouns.kind is None
    learnt = lists.query("network == 'trained' and list != 'nouns'")
    with checking("the months and the weekdays in exactly the calendar's order"):
        truths = {"months": MONTHS, "weekdays": WEEKDAYS}
        for name, order in learnt[["list", "order"]].to_numpy():
            assert goes_round(order.split(), truths[name])
    with checking("Pythia's months fit a path better, from January to December"):
        (row,) = learnt.query("kind != 'ring'").itertuples()
        assert (row.model, row.kind, row.order.split()) == (
            pythia,
            "path",
            MONTHS[::-1],
        )
    with checking("The nouns have no order, and neither has any list in a twin"):
        assert set(lists.drop(learnt.index)["kind"]) == {"none"}
    with checking("Three rows are findings"):
        finds = scans.query("kind != 'none'")
        assert list(finds["model"]) == ["gpt2", pythia, pythia]
        assert set(finds["network"]) == {"trained"}
        decades, years, hedges = finds["order"].str.split()
        assert decades == sorted(decades) and {year[-1] for year in decades} == {"0"}
        assert years == list(map(str, range(1938, 1947)))
        assert (hedges[0], hedges[-1]) == ("reportedly", "seemingly")
    with checking("At p = 0.014 it just fails to be a finding"):
        second = first.loc["gpt2", 2]
        assert goes_round(second["order"].replace("Feb ", "").split(), MONTHS)
        assert (second["nearest"], second["p"]) == ("ring", 0.014)
    with checking("Pythia's week fails too"):
        assert goes_round(first.loc[(pythia, 4), "order"].split(), WEEKDAYS)
    parts = tables["parts"]
    peaks = spectra.query("ratio > 5").groupby(["network", "model"])["period"]
    peaks = peaks.agg(lambda periods: set(periods.round(1)))
    five = {10, 5, 3.3, 2.5, 2}
    with checking("Every trained model has peaks at 10, 5 and 2"):
        assert [each >= {10, 5, 2} for each in peaks["trained"]] == [True] * 3
    with checking("all three models have it"):
        assert (parts.query("sequence == 'numbers'")["period"].round(1) == 4).sum() == 3
    with checking("SmolLM2 and Pythia also have a peak at 3"):
        assert {name for name, each in peaks["trained"].items() if 3 in each} == {
            smol,
            pythia,
        }
    with checking("Its twin has the same five peaks"):
        assert (
            list(peaks["untrained"].index) == [smol]
            and peaks["untrained"][smol] >= five
        )
    with checking("has a trend and a period of ten years, and no twin has either"):
        learned = parts.query("network == 'trained'")
        assert (learned["shape"] == "curve").sum() == 6  # in numbers and in years
        assert (learned["period"].round() == 10).sum() == 6
        assert set(parts.query("network == 'untrained'")["shape"]) == {"cluster"}
