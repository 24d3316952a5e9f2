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
# **Learning to predict a reader's eye movements empties a model's last layer, but meaningless targets go much of the way too.**
# The layer starts with 548 dimensions in use. True movements leave 2 to 7, and shuffled movements 89 to 200.
#
# **At our small scale, the order of the training sentences matters little.** In 160 steps from a pretrained model, sorting them costs at most a fifth of the
# space's evenness. The poster trains from scratch, for far longer, and loses half.
#
# The poster follows [two measures](11_fullness.ipynb) through training. *IsoScore* says how evenly a layer's vectors spread, and *Linear-ID* counts the
# dimensions that they use. To *pre-train* is to train on plain text, at first from random weights. To *fine-tune* is to train a little further,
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
# words. Only their mean can then be learned, so whatever happens to the space has nothing to do with reading. We say
# that a run *empties* a layer if it halves its Linear-ID. The claim survives if the control does not do so, and fails
# if the control goes as far as true gaze.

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
# are shuffled.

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
# The columns are the layers. The first ones hardly move, and the last loses many of its dimensions. So such a collapse
# need not mean that anything was learned about the text.
#
# The stored runs follow the poster for three Italian readers, each with its own seed: 50
# [epochs](../book/glossary.md#epoch), or passes over the data. The English runs are shorter. Their gaze targets are
# *centred*, with the mean taken off, so that no time goes on learning that mean, and five epochs are enough.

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
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.pages.verdicts import show_claim

runs, marks = (
    each.assign(
        task=each["task"].replace("nothing", "pretrained").str.replace("centred ", "")
    )
    for each in (tuned["layers"], tuned["scores"])
)
runs["unit"] += " vectors"
gaze = runs.query("language == 'it'")


def over_layers(rows, column, title):
    lines = rows[["task", "reader", "unit", "layer", column]]
    return charts.curves(
        lines, column, title, by="task", each="reader", control="shuffled gaze"
    )


figure(
    charts.per_measure(
        lambda column, title: charts.panels(
            over_layers(gaze, column, title), gaze, "unit"
        ),
        stacked=True,
    ),
    f"{settings.multilingual.label} on Italian sentences that no run trained on, as in the poster's Fig. 4. Each reader has a line. A word vector is that of its first token, and a sentence vector is the mean of its tokens' vectors.",
    "Four panels over layers. The curves for true and for shuffled gaze both fall far below the pretrained one in the upper layers.",
    title="True gaze empties the upper layers, and shuffled gaze goes much of the way",
)


def at_the_end(rows):
    run = ["language", "task", "reader"]
    last = rows.query("layer == layer.max()")
    ends = last.pivot_table("linear_id", run, "unit", sort=False).astype(int)
    ends["held-out score"] = marks.set_index(run)["value"]
    tasks = list(rows["task"].unique())
    return ends.droplevel("language").loc[tasks].rename(index={"none": ""})


ends = at_the_end(gaze)
table(
    ends,
    "Linear-ID at the last layer. The score is the rank correlation of predicted with true gaze, on two texts that each run held out.",
)
show_claim("gaze", profile)

# %% [markdown]
# **The collapse reproduces.** The pretrained model matches the poster almost exactly. All three readers' models learn to
# predict gaze on new texts, and their last layers keep 2 to 7 of 548 dimensions. That is far below even the poster's 80.
#
# **But much of it needs no reading.** The shuffled runs learn nothing that carries over to new texts, and still end at
# 89 to 200
# dimensions. In the middle layers they even lose more than the true runs do.
#
# **True gaze does go further at the very end**, for every reader, and leaves over twenty times fewer dimensions. On sentence vectors the lead is much smaller: 42 to 62
# dimensions, against 55 to 110. The control empties the layer too, but not as far, so by our rule we cannot tell.
#
# ## Do other tasks empty it?
#
# In English we add four tasks: whether a review is positive (*sentiment*), which of two sentences is harder (*complexity*), which words
# are names (*named entities*), and each word's *part of speech*.

# %% tags=["hide-input"]
others = runs.query("language == 'en'")
by_sentence = others.query("unit == 'sentence vectors'")
figure(
    charts.per_measure(partial(over_layers, by_sentence)),
    f"{settings.encoder.label}, as in the poster's Fig. 3, on the vectors of {by_sentence['n'].max():,} English sentences that no run trained on.",
    "Two panels over layers. All curves start alike, and those of real tasks fall below the pretrained one in the upper layers. Those of shuffled gaze stay above it.",
    title="In short runs every real task lowers both measures, and shuffled gaze does not",
)
theirs = {
    "pretrained": "308",
    "sentiment": "4",
    "complexity": "249",
    "gaze": "145 to 230",
}
last = at_the_end(others).drop(columns="word vectors")
last.insert(1, "the poster's", last.index.get_level_values("task").map(theirs))
table(
    last,
    "Linear-ID at the last layer. The score is the rank correlation for gaze, and otherwise the accuracy. Two texts are a small test: one shuffled run reaches 0.2 by luck.",
)

# %% [markdown]
# As on the poster, the lower layers keep their dimensions, and the last ones lose some. Complexity ends
# within a few dimensions of the poster's value, and the three gaze runs in its range or a little
# above. Sentiment does not match. The poster's model ends at 4, and ours keeps most of its dimensions while
# getting 86% right.
#
# **Here the control is on the poster's side.** Every real task cuts IsoScore to under a quarter, while shuffled gaze lowers neither
# measure. Why did it in Italian? The model, the language and the length of training all differ. Our guess is the targets: those were not centred, and neither were
# those of the live run.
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
# We try both, and both *inverted*, with the hardest sentences first. Three more orders are controls:
#
# - **Random** order is the baseline.
# - **Batches of one length** come in random order. Sorting also makes the sentences of each training step alike, and
#   this control has that likeness without the progression.
# - **A narrow ending** spends the second half of the run on one batch of the shortest sentences, over and over. It is the
#   [positive control](../book/glossary.md#positive-control): if even this changes nothing, our runs cannot tell.
#
# The poster trains from scratch on ten million sentences, which takes a GPU. We go on from DistilBERT, which is already
# pretrained, for 160 steps on English Wikipedia. Each order has five seeds, and a seed draws the same sentences for every order.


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
# Here is how some orders begin and end on the toy grammar. Then a tiny new BERT trains on one of them for a few steps.

# %%
toy_text = with_difficulty(Wikipedia(toy)())
for order in ("length", "gulpease, inverted"):
    lessons = in_order(toy_text, order, batch=16, seed=0)["text"]
    print(f"{order}:\n  {lessons.iloc[0]}\n  …\n  {lessons.iloc[-1]}")

tiny, schedule = get_profile("smoke").bert, Schedule(2, 16, 1e-3)
live = pretraining("length", 0, Wikipedia(toy), tiny, schedule, None, 24, 1)
live["checkpoints"].query("layer == 1").set_index("step")[["loss"]].round(1)

# %% [markdown]
# ## Does the order of the lessons matter?
#
# In random order the poster's model ends at an IsoScore of 0.12. Sorted by length or by Gulpease, in either direction, it
# ends at 0.03 to 0.06. That is a fall of a half or more. (A third score, READ-IT, has no such effect. We do not have it.)
#
# We chose the learning rate in trials of the positive control, on other sentences. Then we fixed the rule. An order counts for the claim if it ends a quarter below the random order's IsoScore, with an
# interval that excludes 0. It counts against if its interval rules out such a fall, provided that the positive control shows one.

# %% tags=["hide-input"]
import altair as alt

from shapehappens.experiments.summaries import change_by_order, span

tables = results("pretraining", profile, corpus=corpus, scores=scores)
log = tables["checkpoints"]
means = log.groupby(["order", "step", "layer"], sort=False, as_index=False)[
    ["isoscore", "linear_id"]
].mean()


def by_order(rows, x):
    return charts.per_measure(
        lambda column, title: charts.curves(
            rows, column, title, by="order", control="random", x=x
        )
    )


figure(
    alt.vconcat(
        by_order(means.query("layer == layer.max()"), "step"),
        by_order(means.query("step == step.max()"), "layer"),
    ),
    f"As in the poster's Fig. 2: the last layer during training (top), and every layer at the end (bottom). Each line is the mean of {log['seed'].nunique()} seeds, which train on {log['sentences'].max():,} sentences each and are measured on the vectors of {log['n'].max():,} others.",
    "Four panels. IsoScore dips and then recovers to about the same value in every order but the narrow ending. Linear-ID is the same in all.",
    title="Only the narrow ending finishes with a clearly lower IsoScore",
)
changes = change_by_order(tables, "random")
figure(
    charts.intervals(
        changes.reset_index(),
        "mean",
        "change in IsoScore from random order (%)",
        by="order",
        width=420,
        step=28,
    ),
    "The last layer at the end. Each run is compared with the random order of its own seed, and the whiskers are 95% intervals.",
    "Six intervals. That of the narrow ending lies far below 0. The other five include 0.",
    title="No sorted order ends clearly below the random one",
)
reached = log.query("layer == layer.max() and step == step.max()").groupby(
    "order", sort=False
)
digits = {"isoscore": 3, "linear_id": 0, "loss": 1}
table(
    reached.agg({name: partial(span, digits=count) for name, count in digits.items()}),
    "The range over all seeds. The loss is the error in filling in blanks, on held-out sentences.",
)
show_claim("curricula", profile, corpus=corpus, scores=scores)

# %% [markdown]
# **The test can see a fall.** The narrow ending lowers IsoScore by a third, and does so with every seed.
#
# **The sorted orders do not fall like that.** They end between 9% below the random order and 1% above it. Every interval includes
# 0, and none reaches a fall of a fifth. Batches of one length end in the same range. Easy-first orders do dip further
# early in the run, and then catch up at the last layer. They stay a little lower at layer 0.
#
# About Linear-ID we cannot tell, since even the positive control does not lower it.
#
# The "No" is about our scale. It does not refute the poster, which starts from random weights, on Italian, with 4,000
# times the text. We also needed a high learning rate to make
# the positive control work. That undoes much of DistilBERT's pretraining: its loss starts at 2.6, and ends near 4.5. `--profile paper`
# runs the same study from scratch, on [a corpus of yours](../book/scale.md#your-own-corpus).
#
# ## Take-aways
#
# - Fine-tuning takes dimensions from the upper layers, and few from the lower ones.
# - A collapse need not be learning: shuffled targets caused one in our long runs, though not in our short ones.
# - "No effect" needs an interval, and a positive control that the same test does find.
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
    ranges = ends.groupby("task").agg(partial(span, digits=0))
    with checking(
        "548 dimensions in use. True movements leave 2 to 7, and shuffled movements 89 to 200"
    ):
        assert ranges["word vectors"].tolist() == ["2 to 7", "548", "89 to 200"]
    with checking("42 to 62 dimensions, against 55 to 110"):
        assert ranges["sentence vectors"].tolist()[::2] == ["42 to 62", "55 to 110"]
    with checking("True gaze does go further at the very end, for every reader"):
        lead = ends.loc["shuffled gaze"] - ends.loc["gaze"]
        assert (lead.filter(like="vectors") > 0).all(axis=None)
    with checking("leaves over twenty times fewer dimensions"):
        assert (ends.loc["shuffled gaze"] / ends.loc["gaze"])["word vectors"].min() > 20
    with checking("The shuffled runs learn nothing that carries over to new texts"):
        has_learned = marks.query("language == 'it'").set_index("task")["low"] > 0
        assert has_learned["gaze"].all() and not has_learned["shuffled gaze"].any()
    with checking("In the middle layers they even lose more than the true runs do"):
        halfway = gaze.query("layer == 6").groupby(["task", "unit"])["linear_id"]
        assert (halfway.max()["shuffled gaze"] < halfway.min()["gaze"]).all()
    left = last["sentence vectors"]
    with checking("Complexity ends within a few dimensions of the poster's value"):
        assert_near(left["complexity"], 249, within=9)
        assert left["gaze"].between(200, 250).all()
    with checking(
        "Every real task cuts IsoScore to under a quarter, while shuffled gaze lowers neither measure"
    ):
        even = by_sentence.query("layer == layer.max()").set_index("task")["isoscore"]
        assert even.drop(["pretrained", "shuffled gaze"]).max() < even["pretrained"] / 4
        assert even["shuffled gaze"].min() > even["pretrained"]
        assert left["shuffled gaze"].min() >= left["pretrained"].item()
    with checking("ours keeps most of its dimensions while getting 86% right"):
        assert left["sentiment"].item() > 240
        assert_near(last["held-out score"]["sentiment"], 0.86, within=0.005)
    with checking("lowers IsoScore by a third, and does so with every seed"):
        assert_near(changes["mean"]["narrow ending"], -33, within=2)
        lowest = reached["isoscore"].min().drop("narrow ending").min()
        assert reached["isoscore"].max()["narrow ending"] < lowest
    with checking("They end between 9% below the random order and 1% above it"):
        assert span(changes["mean"].drop("narrow ending"), 0) == "\N{MINUS SIGN}9 to 1"
    with checking("Every interval includes 0, and none reaches a fall of a fifth"):
        assert changes["low"][curricula].between(-20, 0).all()
        assert changes["high"][curricula].min() > 0
    with checking("Easy-first orders do dip further early in the run"):
        early = means.query("layer == layer.max() and step == 40").set_index("order")
        assert set(early["isoscore"].nsmallest(2).index) == {"length", "gulpease"}
    with checking("even the positive control does not lower it"):
        assert (
            change_by_order(tables, "random", "linear_id")["low"]["narrow ending"] > -1
        )
    with checking("its loss starts at 2.6, and ends near 4.5"):
        assert_near(log.query("step == 0")["loss"], 2.6, within=0.05)
        assert_near(reached["loss"].mean().drop("narrow ending"), 4.5, within=0.2)
