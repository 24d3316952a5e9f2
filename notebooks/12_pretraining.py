# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What does training do to the space?
#
# **Fine-tuning can empty the last layer, even when there is nothing to learn.** One reader's gaze leaves 3
# of 548 dimensions, and shuffled gaze 89. Whether the order of pre-training matters, our runs are too
# short to tell.
#
# The poster follows [IsoScore and Linear-ID](11_fullness.ipynb) through two kinds of training. To
# *pre-train* is to start from random weights, on plain text. To *fine-tune* is to train a little further,
# on one task.
#
# You will watch a layer collapse, and set each of the poster's two results beside a control. The chapter
# runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
corpus = None  # to pre-train on a UTF-8 file of your own, with a sentence on each line
scores = None  # a file with a difficulty for each of those lines, such as READ-IT's

# %% [markdown]
# ## A collapse, live
#
# We fine-tune a small encoder to predict a number for each token, through one linear layer. The numbers
# are random, from 0 to 100, so there is nothing to learn. We measure the layers before and after, on
# sentences that were held out.

# %% tags=["nbval-ignore-output"]
import torch

import shapehappens as sh

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
texts = sh.make_task("notable", n=100, seed=0)["text"]
sentences = [part + "." for text in texts for part in text.split(". ")[:3]]
seen, held_out = sentences[:200], sentences[200:]


def linear_ids(steps, rate=2e-4):
    model, tokenizer = sh.load_model(ENCODER, device="cpu")
    torch.manual_seed(0)
    head = torch.nn.Linear(model.config.hidden_size, 1)
    optimiser = torch.optim.AdamW([*model.parameters(), *head.parameters()], lr=rate)
    for step in range(steps):
        batch = tokenizer(
            seen[8 * step : 8 * step + 8], padding=True, return_tensors="pt"
        )
        guesses = head(model(**batch).last_hidden_state)[batch.attention_mask == 1]
        ((guesses - 100 * torch.rand(guesses.shape)) ** 2).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
    return sh.layer_profile(model, held_out, tokenizer=tokenizer)["linear_id"].tolist()


before, after = linear_ids(steps=0), linear_ids(steps=25)
print("Linear-ID by layer, before:", *before)
print("Linear-ID by layer, after: ", *after)

# %% [markdown]
# The first layers hardly move, and the last ones lose over half of their dimensions. So a collapse need
# not mean that anything was learned.
#
# ## Does a reader's gaze empty the space?
#
# The poster fine-tunes on *gaze*: where a reader's eyes rest as they read. In the MECO corpus, eyes were
# tracked over twelve short texts. One model per reader learns to predict five measures of how long and
# how often they looked at each word.
#
# The poster scales each measure from 0 to 100, and trains for 50 [epochs](../book/glossary.md#epoch).
# That takes half an hour a reader, so we do it for one Italian reader only.
#
# Our other runs are **centred**: the targets' mean is taken off, so the output need not first climb to
# it. They learn in five epochs, and cover three readers in English and three in Italian.
#
# The poster has no control, so we add one. It is the same training, with the targets **shuffled** among
# the words. Every run on true gaze [predicts new
# texts](20_more_fullness.ipynb#did-the-runs-on-gaze-learn), and each shuffled run does worse.

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.poster import published
from shapehappens.profiles import get_profile

poster, tuned = get_profile(profile).poster, results("finetuning", profile)["layers"]
tuned["run"] = tuned["task"].replace("nothing", "pretrained") + (
    ", " + tuned["reader"]
).replace(", none", "")
gaze = tuned.query("study != 'tasks' and unit == 'word'")
gaze = gaze[["study", "run", "layer", "isoscore", "linear_id"]].assign(
    trained=gaze["task"].replace("nothing", "pretrained")
)
figure(
    charts.per_measure(
        lambda column, title: charts.panels(
            charts.curves(gaze, column, title, by="trained", each="run", height=160),
            gaze,
            "study",
        ),
        stacked=True,
    ),
    f"{poster.multilingual.label}, as in the poster's Fig. 4, with a line for each reader, on treebank words.",
    "In both languages the fine-tuned curves fall below the pretrained one in the upper layers. Only the centred shuffled runs stay close to it.",
)
final = gaze[gaze["layer"] == gaze["layer"].max()].groupby(
    ["study", "trained"], sort=False
)
ends = final[["isoscore", "linear_id"]].mean()
theirs = published.POSTER_GAZE.rename({"nothing": "pretrained"})
ends = pd.concat([ends, pd.concat({"Italian, on the poster": theirs})])
table(
    ends.round({"linear_id": 0}).astype({"linear_id": int}),
    "The last layer, averaged over readers.",
    digits=4,
)

# %% [markdown]
# The pretrained model matches the poster almost exactly, and training on gaze does empty the upper
# layers. What do the controls say?
#
# **Shuffled gaze empties the space too.** Under the poster's protocol, targets that have nothing to
# do with the text take the last layer from 548 dimensions to 89. So a collapse is, by itself, no
# evidence about reading.
#
# The centred shuffled runs leave Linear-ID nearly whole. They are also ten times shorter, so the
# cause may be the targets' distance from 0, or the length of training.
#
# **At the last layer, true gaze goes much further.** The matched run, with the same reader and the
# same training, ends at 3 dimensions against those 89. For the two readers who have a centred control, true gaze cuts
# Linear-ID by about two fifths.
#
# Each of these three comparisons rests on one reader and one seed. The poster's 80 comes from other
# runs, so it cannot be set against our shuffled one.
#
# On [other tasks](20_more_fullness.ipynb#fine-tuning-on-five-tasks) the last layers lose dimensions too,
# as on the poster. Sentiment does not match: the poster's model ends at 4, and ours keeps most of its
# dimensions.
#
# ## Does the order of the lessons matter?
#
# A [*curriculum*](../book/glossary.md#curriculum) shows a model easy sentences first. The poster
# pre-trains BERT, an encoder that learns by filling in blanks, on one corpus in several orders.
#
# One order is by length. Another is by the Gulpease index of readability, made for Italian, which is high
# for short sentences of short words:
#
# $$\text{Gulpease} = 89 + \frac{300 \cdot \text{sentences} - 10 \cdot \text{letters}}{\text{words}}.$$
#
# In random order the poster's model ends at an IsoScore of 0.12, and sorted in either way at 0.03 to
# 0.06. A third score, READ-IT, has no such effect. We have no READ-IT scores, so we do not test that.
#
# We try both orders, and both *inverted*, with the hardest sentences first. The control is a second
# random order, which shows what the seed alone does.

# %% tags=["hide-input"]
tables = results("pretraining", profile, corpus=corpus, scores=scores)
facts, log = tables["corpus"].iloc[0], tables["checkpoints"]
log["run"] = log["order"].where(
    log["order"] != "random", "random, seed " + log["seed"].astype(str)
)
top = log[log["layer"] == log["layer"].max()][
    ["run", "epoch", "loss", "isoscore", "linear_id"]
]
say(
    f"Each run trains a BERT of {poster.bert.layers} layers and {poster.bert.width} dimensions for "
    f"{poster.pretraining.epochs} epochs on {facts['sentences']:,} sentences. It is measured on {log['n'].max():,} others."
)
figure(
    charts.per_measure(
        lambda column, title: charts.curves(
            top, column, title, by="run", x="epoch", zero=False
        )
    ),
    "The last layer during training, as in the top row of the poster's Fig. 2.",
    "Two panels of six curves over five epochs. IsoScore rises early and Linear-ID dips, and then the runs stay close together.",
)
reached = top.groupby("run", sort=False)[["loss", "isoscore", "linear_id"]].last()
later = top[top["epoch"] >= 1].groupby("run", sort=False)["isoscore"]
reached["typical step"] = later.agg(lambda values: values.diff().abs().mean())
table(
    reached,
    f"The last layer at the end. Guessing from token frequencies has a loss of {facts['unigram_loss']:.1f}. The step is IsoScore's mean change between measurements, after the first epoch.",
    digits=3,
)

# %% [markdown]
# Each run has learned to use context: its loss ends about 2 below that of a guess from token frequencies.
#
# **The poster's gap does not appear at this scale.** The last layers of all six runs end within 10% of one another
# on both measures. [One layer down](20_more_fullness.ipynb#the-curricula-layer-by-layer),
# the two Gulpease orders trail by about a sixth, which is the poster's direction.
#
# **Sorted runs are bumpier**, as on the poster. After the first epoch, every sorted run moves more
# between measurements than either random one, by up to twice as much.
#
# This does not refute the poster. Its corpus is 500 times larger, and nothing shows that runs as short as
# ours could reveal a difference. Our BERT also [starts differently](../book/deviations.md).
#
# ## Take-aways
#
# - Fine-tuning takes dimensions from the upper layers, and few from the lower ones.
# - A collapse need not be learning. Shuffle the targets, and train again.
# - A second seed tells you how large a difference has to be.
#
# ## Exercises
#
# **Is the collapse a matter of haste?** (Easy, 10 minutes.) Repeat the live run with a tenth of the
# learning rate. *Hint:* pass `rate`. You should see the last layer keep more of its dimensions.

# %% tags=["hide-cell", "solution", "nbval-ignore-output"]
# Solution
gently = linear_ids(steps=25, rate=2e-5)
print("Linear-ID by layer:", *gently)

# %% [markdown]
# **How low can a classifier go?** (Medium, 15 minutes.) Suppose that every word lands on one of $k$
# points, plus a little noise. Predict Linear-ID, and find the noise at which the prediction fails.
# *Hint:* $k$ points span $k - 1$ dimensions, and the noise may hold only 1% of the variance.

# %% tags=["hide-cell", "solution"]
# Solution
import numpy as np

rng = np.random.default_rng(0)
collapsed = rng.normal(size=(8, 200))[rng.integers(8, size=2000)]
for noise in (0.05, 0.09, 0.12, 0.3):
    noisy = collapsed + noise * rng.normal(size=collapsed.shape)
    print(f"noise {noise}: Linear-ID {sh.linear_id(noisy)}")

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if (profile, corpus) == ("book", None):
    with checking(
        "The first layers hardly move, and the last ones lose over half of their dimensions"
    ):
        assert after[1] > 0.9 * before[1] and after[-1] < before[-1] / 2
    with checking("You should see the last layer keep more of its dimensions"):
        assert gently[-1] > after[-1]
    with checking("One reader's gaze leaves 3 of 548 dimensions, and shuffled gaze 89"):
        assert_near(
            ends.loc["Italian", "linear_id"][["gaze", "pretrained", "shuffled gaze"]],
            [3, 548, 89],
            within=0.5,
        )
    for _, runs in gaze.query("layer == 12").set_index("run").groupby("study"):
        left = runs["linear_id"] / runs.loc["pretrained", "linear_id"]
        with checking("The centred shuffled runs leave Linear-ID nearly whole"):
            assert (left.filter(like="shuffled centred") > 0.95).all()
        with checking("true gaze cuts Linear-ID by about two fifths"):
            assert (left.filter(regex="^centred") < 0.61).all()
    with checking("its loss ends about 2 below that of a guess"):
        assert_near(facts["unigram_loss"] - reached["loss"], 2, within=0.15)
    with checking("all six runs end within 10% of one another on both measures"):
        measures = reached[["isoscore", "linear_id"]]
        assert (measures.min() > 0.9 * measures.max()).all()
    with checking("the two Gulpease orders trail by about a sixth"):
        below = (
            log.query("epoch == epoch.max() and layer == layer.max() - 1")
            .groupby("order")["isoscore"]
            .mean()
        )
        assert_near(below.filter(like="gulpease") / below["random"], 5 / 6, within=0.06)
    with checking("than either random one, by up to twice as much"):
        steps = reached["typical step"][2:] / reached["typical step"][:2].max()
        assert steps.min() > 1
        assert_near(steps.max(), 2, within=0.5)
