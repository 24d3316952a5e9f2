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
# **Fine-tuning can empty the last layer, even when there is nothing to learn.** One reader's gaze leaves
# 3 of 548 dimensions, and shuffled gaze 89. Whether the order of pre-training matters, our runs are too
# short to tell.
#
# The poster follows [IsoScore and Linear-ID](11_fullness.ipynb) through two kinds of training. To
# *pre-train* is to start from random weights, on plain text. To *fine-tune* is to train a little further,
# on one task.
#
# You will run both kinds of training for a few steps, and set each of the poster's two results beside a
# control. The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"
corpus = None  # to pre-train on a UTF-8 file of your own, with a sentence on each line
scores = None  # a file with a difficulty for each of those lines, such as READ-IT's

# %% [markdown]
# ## The study of fine-tuning
#
# The poster fine-tunes on ordinary tasks, and on *gaze*: where a reader's eyes rest as they read. In the
# MECO corpus, eyes were tracked over twelve short texts. One model per reader learns to predict five
# measures of how long and how often they looked at each word, each scaled from 0 to 100.
#
# The poster has no control, so we add one: the same training, with the targets **shuffled** among the
# words. We also try **centred** targets, which have their mean taken off, so that the output need not
# first climb to it.

# %% tags=["study"]
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import shapehappens as sh
from shapehappens.experiments import results, study
from shapehappens.experiments.catalogue import MINI
from shapehappens.experiments.corpora import labelled
from shapehappens.experiments.corpora.sentences import OwnText, Wikipedia
from shapehappens.experiments.corpora.treebanks import probe_sentences
from shapehappens.experiments.measures import share_with_interval
from shapehappens.experiments.training.schedule import Schedule
from shapehappens.profiles import get_profile

TASKS = {
    "sentiment": labelled.sentiment,
    "complexity": labelled.complexity,
    "named entities": labelled.entities,
    "part of speech": labelled.parts_of_speech,
}


def examples(task, reader, corpus, most):
    """Return the sentences to train on, and those to test on."""
    if task in TASKS:
        parts = TASKS[task](corpus)
        return [
            part.sample(frac=1, random_state=0)[:count]
            for part, count in zip(parts, most, strict=True)
        ]
    seen, unseen = labelled.gaze(reader, corpus)
    mean = np.concatenate(list(seen["targets"])).mean(axis=0) * ("centred" in task)
    seen, unseen = (
        part.assign(targets=[row - mean for row in part["targets"]])
        for part in (seen, unseen)
    )
    if "shuffled" in task:
        targets = np.random.default_rng(0).permutation(
            np.concatenate(list(seen["targets"]))
        )
        seen["targets"] = np.split(
            targets, seen["targets"].map(len).cumsum().to_numpy()[:-1]
        )
    return seen, unseen


def learned(truth, predicted):
    """Score classes by accuracy, and numbers by their rank correlation, with a 95% interval."""
    if truth.ndim == 1:
        right = share_with_interval(int(np.sum(truth == predicted)), len(truth))
        return {"score": "accuracy", "value": right.pop("share")} | right
    rho = np.mean(
        [spearmanr(a, b).statistic for a, b in zip(truth.T, predicted.T, strict=True)]
    )
    low, high = np.tanh(
        np.arctanh(rho) + np.array([-1.96, 1.96]) / np.sqrt(len(truth) - 3)
    )
    return {
        "score": "Spearman",
        "value": rho,
        "low": low,
        "high": high,
        "n": len(truth),
    }


@study
def finetuning(
    model, language, task, reader, corpus, schedule, sentences, seen=None, unseen=None
):
    from shapehappens.experiments.training.finetune import finetune

    network, tokenizer = model.load_copy()
    tables = {}
    if task != "nothing":
        outcome = finetune(
            network,
            tokenizer,
            *examples(task, reader, corpus, (seen, unseen)),
            schedule,
        )
        tables["scores"] = pd.DataFrame([learned(*outcome)])
    texts = probe_sentences(language, corpus, sentences)
    return tables | {
        "layers": sh.layer_profile(
            network, texts, tokenizer=tokenizer, unit=["word", "sentence"]
        )
    }


# %% [markdown]
# The live run trains a small encoder for 24 steps, on a toy grammar and a simulated reader. The targets
# are shuffled, so there is nothing to learn.

# %%
toy = get_profile("smoke").corpus("")


def linear_ids(task, rate=2e-4):
    tables = finetuning(
        MINI, "en", task, "en_3", toy, Schedule(3, 8, rate), sentences=40
    )
    return tables["layers"].query("unit == 'word'")["linear_id"].to_numpy()


before, after = linear_ids("nothing"), linear_ids("shuffled gaze")
pd.DataFrame({"share of Linear-ID that is left": after / before}).round(1).T

# %% [markdown]
# The columns are the layers. The first ones hardly move, and the last loses many of its dimensions. So a
# collapse need not mean that anything was learned.
#
# The poster trains for 50 [epochs](../book/glossary.md#epoch). That takes half an hour a reader, so we do
# it for one Italian reader only. Centred runs learn in five epochs, and cover three readers in each
# language.

# %% tags=["study"]
settings = get_profile(profile)
corpora = settings.corpus(
    "meco", "ud_", "sentence_polarity", "onestopenglish", "wikineural/en"
)
declare = partial(finetuning.over, corpus=corpora, sentences=settings.sentences)

italian = partial(declare, model=[settings.multilingual], language=["it"])
italian(task=["nothing"], reader=["none"], schedule=None)
for seed, reader in enumerate(labelled.readers("it")[: settings.readers]):
    italian(
        task=["gaze", "shuffled gaze"],
        reader=[reader],
        schedule=replace(settings.gaze_schedule, seed=seed),
    )

english = partial(declare, model=[settings.encoder], language=["en"])
english(task=["nothing"], reader=["none"], schedule=None)
english(
    task=list(TASKS),
    reader=["none"],
    schedule=settings.task_schedule,
    seen=settings.task_sentences,
    unseen=settings.test_sentences,
)
english(
    task=["centred gaze", "shuffled centred gaze"],
    reader=labelled.readers("en")[: settings.readers],
    schedule=settings.centred_schedule,
)

# %%
tuned = results("finetuning", profile)

# %% [markdown]
# ## Does a reader's gaze empty the space?

# %% tags=["hide-input"]
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, say, table
from shapehappens.experiments.pages.verdicts import show_claim

layers, marks = (
    each.assign(
        trained=each["task"].replace("nothing", "pretrained"),
        run=each["task"].replace("nothing", "pretrained")
        + (", " + each["reader"]).replace(", none", ""),
        language=each["language"].map({"en": "English", "it": "Italian"}),
    )
    for each in (tuned["layers"], tuned["scores"])
)
gaze = layers.query("model == @both.label and task not in @TASKS")
words = gaze.query("unit == 'word'")[
    ["language", "trained", "run", "layer", "isoscore", "linear_id"]
]


def by_language(column, title):
    lines = charts.curves(words, column, title, by="trained", each="run", height=160)
    return charts.panels(lines, words, "language")


figure(
    charts.per_measure(by_language, stacked=True),
    f"{both.label}, as in the poster's Fig. 4, with a line for each reader, on treebank words.",
    "In both languages the fine-tuned curves fall below the pretrained one in the upper layers. Only the centred shuffled runs stay close to it.",
)
ends = gaze.query("layer == layer.max()").pivot_table(
    "linear_id", ["language", "run"], "unit", sort=False
)
ends = ends.astype(int).add_suffix(" vectors")
correlations = marks.query("model == @both.label").set_index(["language", "run"])[
    "value"
]
table(
    ends.assign(correlation=correlations),
    "Linear-ID at the last layer. A sentence is the mean of its tokens. The correlation is between predicted and true gaze, on two texts that each run held out.",
)
show_claim("gaze", profile)

# %% [markdown]
# The pretrained model matches the poster almost exactly, and training on gaze does empty the upper
# layers. Every run on true gaze predicts new texts, and each shuffled run does worse. What do the
# controls say?
#
# **Shuffled gaze empties the space too.** Under the poster's protocol, targets that have nothing to do
# with the text take the last layer from 548 dimensions to 89. So a collapse is, by itself, no evidence
# about reading.
#
# The centred shuffled runs leave Linear-ID nearly whole. They are also ten times shorter, so the cause
# may be the targets' distance from 0, or the length of training.
#
# **True gaze goes further.** The matched run, with the same reader and the same training, ends at 3
# dimensions against those 89. On sentence vectors the two are much closer, at 42 and 55.
#
# That comparison rests on one reader and one seed. The poster's 80 comes from other runs, so it cannot be
# set against our shuffled one.
#
# ## Do other tasks empty it?

# %% tags=["hide-input"]
others = layers.query(
    "model == @english.label and language == 'English' and not task.str.contains('shuffled')"
)
by_word = others.query("unit == 'word'")
figure(
    charts.per_measure(
        lambda column, title: charts.heat_map(
            by_word, "run", column, title, ".3f" if column == "isoscore" else ".0f"
        ),
        stacked=True,
    ),
    f"{english.label}, as in the poster's Fig. 3, on {by_word['n'].max():,} words of English EWT that no run trained on.",
    "Two heat maps of runs by layers. All rows start alike, and most darken in the last layers.",
)
last = others.query("layer == layer.max() and unit == 'sentence'").set_index("run")
theirs = {
    "nothing": "308",
    "sentiment": "4",
    "complexity": "249",
    "centred gaze": "145 to 230",
}
held_out = marks.query("model == @english.label").set_index("run")[["score", "value"]]
table(
    last[["linear_id"]].assign(poster=last["task"].map(theirs)).join(held_out),
    "Linear-ID of sentence vectors at the last layer, beside the poster's, and each run's score on held-out data.",
)

# %% [markdown]
# As on the poster, the lower layers keep their dimensions, and the last ones lose some. Complexity ends
# within a few dimensions of the poster's value, and the readers at the top of its range or a little
# above.
#
# Sentiment does not match. The poster's model ends at 4, and ours keeps most of its dimensions while
# getting 86% right. So a task can be learned long before the space collapses.
#
# ## The study of pre-training
#
# A [*curriculum*](../book/glossary.md#curriculum) shows a model easy sentences first. The poster
# pre-trains BERT, an encoder that learns by filling in blanks, on one corpus in several orders.
#
# One order is by length. Another is by the Gulpease index of readability, made for Italian, which is high
# for short sentences of short words:
#
# $$\text{Gulpease} = 89 + \frac{300 \cdot \text{sentences} - 10 \cdot \text{letters}}{\text{words}}.$$
#
# We try both, and both *inverted*, with the hardest sentences first. The control is a second random
# order, which shows what the seed alone does.


# %% tags=["study"]
def with_difficulty(table):
    """Keep each sentence of 5 to 60 words once, with two measures of how hard it is."""
    length = table["text"].map(
        lambda text: sum(bool(re.search(r"\w", word)) for word in text.split())
    )
    letters = table["text"].map(lambda text: sum(map(str.isalnum, text)))
    table = table.assign(length=length, gulpease=-(89 + (300 - 10 * letters) / length))
    return (
        table[length.between(5, 60)]
        .drop_duplicates("text")
        .sample(frac=1, random_state=0)
    )


def in_order(sentences, order, batch, seed):
    """Return one epoch's sentences, in the order in which the model meets them."""
    if order == "random":
        return sentences
    if order == "narrow ending":
        half = len(sentences) // 2
        few = sentences.nsmallest(batch, "length")
        ending = few.iloc[np.arange(len(sentences) - half) % len(few)]
        return pd.concat([sentences[:half], ending])
    if order == "batches of one length":
        batches = np.arange(len(sentences)) // batch
        turns = np.random.default_rng(seed).permutation(len(sentences) // batch)
        turns = np.append(turns, len(turns))  # a batch that is not full stays last
        by_length = in_order(sentences, "length", batch, seed)
        return by_length.iloc[np.argsort(turns[batches], kind="stable")]
    rising = sentences.sort_values(order.removesuffix(", inverted"), kind="stable")
    return rising[::-1] if order.endswith("inverted") else rising


@study
def pretraining(order, seed, text, start, schedule, most, held_out, measures_per_epoch):
    from shapehappens.experiments.training import pretrain

    sentences = with_difficulty(text())
    if len(sentences) < 2 * held_out:
        raise ValueError(
            f"The corpus has {len(sentences)} distinct lines of 5 to 60 words, and needs {2 * held_out}."
        )
    unseen, rest = sentences["text"][:held_out], sentences[held_out:]
    network, tokenizer = pretrain.starting_point(
        start, list(rest["text"][:200_000]), seed
    )
    tokens = unseen.map(lambda each: len(tokenizer.encode(each, verbose=False)))
    unseen = list(unseen[tokens <= tokenizer.model_max_length])

    def measure():
        layers = sh.layer_profile(
            network, unseen, tokenizer=tokenizer, unit="sentence", progress=False
        )
        loss = pretrain.held_out_loss(network, tokenizer, unseen[: held_out // 4])
        return layers.drop(columns="unit").assign(loss=loss).to_dict("records")

    seen = rest.sample(frac=1, random_state=seed)[:most]
    lessons = list(in_order(seen, order, schedule.batch_size, seed)["text"])
    schedule = replace(schedule, seed=seed)
    log = pretrain.pretrain(
        network, tokenizer, lessons, schedule, measure, measures_per_epoch
    )
    return {"checkpoints": pd.DataFrame(log).assign(sentences=len(seen))}


is_own = corpus or scores or settings.needs_corpus
criteria = ["length", "gulpease", "own score"] if scores else ["length", "gulpease"]
curricula = [name + way for name in criteria for way in ("", ", inverted")]
pretraining.over(
    seed=range(settings.bert_seeds),
    order=["random", "narrow ending", "batches of one length", *curricula],
    text=OwnText(corpus, scores)
    if is_own
    else Wikipedia(settings.corpus("wikineural/en/test")),
    start=settings.bert,
    schedule=settings.bert_schedule,
    most=settings.bert_sentences,
    held_out=settings.bert_held_out,
    measures_per_epoch=settings.measures_per_epoch,
)

# %% [markdown]
# Here are sixteen steps of a tiny BERT on the toy grammar, with the shortest sentences first.

# %%
tiny = get_profile("smoke").bert
steps = pretraining("length", 0, Wikipedia(toy), tiny, Schedule(2, 16, 1e-3), 24, 1)[
    "checkpoints"
]
steps.query("layer == 1").set_index("step")[["loss"]].round(1)

# %% [markdown]
# ## Does the order of the lessons matter?
#
# In random order the poster's model ends at an IsoScore of 0.12, and sorted in either way at 0.03 to
# 0.06. A third score, READ-IT, has no such effect. We have no READ-IT scores, so we do not test that.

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
    f"Each run trains a BERT of {settings.bert.layers} layers and {settings.bert.width} dimensions for "
    f"{settings.bert_schedule.epochs} epochs on {facts['sentences']:,} sentences. It is measured on {log['n'].max():,} others."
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
final = log.query("epoch == epoch.max()")[["run", "layer", "isoscore", "linear_id"]]
figure(
    charts.per_measure(
        lambda column, title: charts.curves(final, column, title, by="run", zero=False)
    ),
    "Every layer at the end, as in the bottom row of the poster's Fig. 2.",
    "Two panels of six curves over layers.",
)
reached = top.groupby("run", sort=False)[["loss", "isoscore", "linear_id"]].last()
later = top[top["epoch"] >= 1].groupby("run", sort=False)["isoscore"]
reached["typical step"] = later.agg(lambda values: values.diff().abs().mean())
table(
    reached,
    f"The last layer at the end. Guessing from token frequencies has a loss of {facts['unigram_loss']:.1f}. The step is IsoScore's mean change between measurements, after the first epoch.",
    digits=3,
)
show_claim("curricula", profile, corpus=corpus, scores=scores)

# %% [markdown]
# Each run has learned to use context: its loss ends about 2 below that of a guess from token frequencies.
#
# **The poster's gap does not appear at this scale.** The last layers of all six runs end within 10% of
# one another on both measures. One layer down, the two Gulpease orders trail by about a sixth, which is
# the poster's direction.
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

# %% tags=["hide-cell", "solution"]
# Solution
gently = linear_ids("shuffled gaze", rate=2e-5)
print(f"The last layer ends with {gently[-1] / before[-1]:.1f} times its Linear-ID.")

# %% [markdown]
# **How low can a classifier go?** (Medium, 15 minutes.) Suppose that every word lands on one of $k$
# points, plus a little noise. Predict Linear-ID, and find the noise at which the prediction fails.
# *Hint:* $k$ points span $k - 1$ dimensions, and the noise may hold only 1% of the variance.

# %% tags=["hide-cell", "solution"]
# Solution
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
        "The first ones hardly move, and the last loses many of its dimensions"
    ):
        assert after[1] > 0.9 * before[1] and after[-1] < 0.7 * before[-1]
    with checking("You should see the last layer keep more of its dimensions"):
        assert gently[-1] > after[-1]
    italian = ends.loc["Italian"].loc[
        ["gaze, it_3", "pretrained", "shuffled gaze, it_3"]
    ]
    with checking("One reader's gaze leaves 3 of 548 dimensions, and shuffled gaze 89"):
        assert italian["word vectors"].tolist() == [3, 548, 89]
    with checking("the two are much closer, at 42 and 55"):
        assert italian["sentence vectors"].tolist()[::2] == [42, 55]
    with checking(
        "Every run on true gaze predicts new texts, and each shuffled run does worse"
    ):
        is_shuffled = marks["task"].str.startswith("shuffled")
        assert marks["low"][~is_shuffled].min() > 0
        assert marks["value"][is_shuffled].max() < marks["value"][~is_shuffled].min()
    with checking("The centred shuffled runs leave Linear-ID nearly whole"):
        left = ends["word vectors"] / ends["word vectors"].xs("pretrained", level="run")
        assert (left.filter(like="shuffled centred") > 0.95).all()
    with checking("Complexity ends within a few dimensions of the poster's value"):
        assert_near(last["linear_id"]["complexity"], 249, within=9)
        assert last["linear_id"].filter(like="gaze").between(200, 250).all()
    with checking("ours keeps most of its dimensions while getting 86% right"):
        assert last["linear_id"]["sentiment"] > 240
        assert_near(held_out["value"]["sentiment"], 0.86, within=0.005)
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
        jumps = reached["typical step"][2:] / reached["typical step"][:2].max()
        assert jumps.min() > 1
        assert_near(jumps.max(), 2, within=0.5)
