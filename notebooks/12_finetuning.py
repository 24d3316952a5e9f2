# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What does fine-tuning do to the space?
#
# The poster fine-tunes encoders on language tasks, and on where readers' eyes rest as they read. In the
# upper layers the vectors then crowd into far fewer dimensions.
#
# You will watch that happen, and test whether it has anything to do with reading, by training on gaze
# that has been shuffled. The live example takes about half a minute, and the prose describes the `book`
# profile.

# %% tags=["parameters"]
profile = "book"
epochs = 2  # of the live example

# %% tags=["hide-input"]
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.data.corpora import labelled
from shapehappens.data.corpora.stand_in import stand_in
from shapehappens.experiments import published, results
from shapehappens.experiments.activations import load_afresh
from shapehappens.models.finetune import finetune
from shapehappens.models.schedule import Schedule
from shapehappens.plots import charts
from shapehappens.plots.notebook import figure, say, table
from shapehappens.profiles import MINI, get_profile

poster = get_profile(profile).poster

# %% [markdown]
# ## A small run, live
#
# We teach a small encoder to tag the words of a toy grammar with their part of speech. A linear head reads
# each word's first token, and every weight is trained. We measure the layers before and after, on sentences
# that were held out.

# %%
seen, held_out = labelled.parts_of_speech(stand_in)


def tuned_on(seen, held_out, epochs=epochs):
    """Return the held-out targets, the predictions, and the layers after training."""
    model, tokenizer = load_afresh(MINI)
    with tempfile.TemporaryDirectory() as folder:
        schedule = Schedule(epochs, batch_size=8, learning_rate=2e-4)
        outcome = finetune(
            model, tokenizer, seen, held_out, schedule, Path(folder, "run")
        )
    return *outcome, sh.layer_profile(model, held_out, tokenizer=tokenizer)


model, tokenizer = load_afresh(MINI)
before = sh.layer_profile(model, held_out, tokenizer=tokenizer)
truth, predicted, after = tuned_on(seen, held_out)

# %% tags=["hide-input", "nbval-ignore-output"]
live = pd.concat([before.assign(model="before"), after.assign(model="after")])
figure(
    charts.per_measure(
        lambda column, title: charts.curves(live, column, title, by="model")
    ),
    f"{MINI.label} before and after learning to tag. It then gets {np.mean(truth == predicted):.0%} of the held-out words right.",
    "In both panels the curves start together, and the fine-tuned one ends far lower.",
)

# %% [markdown]
# The first layer hardly moves, and the last collapses. That is what the loss asks for: it rewards the last
# layer for keeping eight tags apart, and for nothing else.
#
# ## Five tasks in English
#
# A run that learned nothing would tell us nothing, so first the held-out scores.

# %% tags=["hide-input"]
tables = results("finetuning", profile)
layers, scores = (
    t.assign(
        run=t["task"].replace("nothing", "pretrained")
        + (", " + t["reader"]).replace(", none", "")
    )
    for t in (tables["layers"], tables["scores"])
)


def learned(studies):
    rows = scores[scores["study"].isin(studies)]
    main = rows[rows["score"].isin(["accuracy", "Spearman"])].set_index("run")
    second = rows[~rows["score"].isin(["accuracy", "Spearman"])].set_index("run")
    also = (
        second["score"]
        + second["value"].map(" {:.2f}".format)
        + second["baseline"].map(" ({:.2f})".format)
    )
    return main[["steps", "score", "value", "low", "high", "baseline"]].assign(
        also=also
    )


table(
    learned(["tasks"]),
    f"{poster.english.label} on held-out data, with 95% intervals. The baseline, also in brackets, ignores the text. Spearman's correlation is the mean over five gaze measures.",
)

# %% [markdown]
# Four of the five runs learned their task. **Complexity did not**: an advanced sentence and its
# rewrite often differ by a word or two, and in 80 steps the model got no further than guessing. We
# keep its row, but it shows what a failed run does, and says nothing about complexity.

# %% tags=["hide-input"]
english = layers.query("study == 'tasks'")
words = english.query("unit == 'word'")
figure(
    charts.per_measure(
        lambda column, title: charts.heat_map(
            words, "run", column, title, ".3f" if column == "isoscore" else ".0f"
        ),
        stacked=True,
    ),
    f"The counterpart of the poster's Fig. 3, on {words['n'].max():,} words of English EWT that no run trained on.",
    "Two heat maps of runs by layers. All rows start alike, and most darken in the last layers.",
)
top = english[english["layer"] == english["layer"].max()]
last = (
    top.pivot_table("linear_id", "run", "unit", sort=False)
    .astype(int)
    .add_suffix(" vectors")
)
last["poster"] = (
    top.groupby("run", sort=False)["task"].first().map(published.POSTER_TUNED)
)
table(
    last,
    f"Linear-ID at the last layer. A sentence is the mean of its tokens, and there are {top['n'].min()} of them.",
)

# %% [markdown]
# The poster's starting value of 308 is close to that of our sentence vectors.
#
# As on the poster, the lower layers hardly change, and the last ones lose dimensions. How many they
# lose does not match. The poster's sentiment model ends at 4, and ours keeps nine tenths of its
# dimensions while getting 86% right: a task can be learned long before the space collapses. And the
# run that collapses furthest is the one that learned nothing.
#
# ## Reading in English and Italian
#
# In MECO, readers' eyes were tracked over twelve short texts. We train one model per reader to predict
# five measures of how long and how often they looked at each word.
#
# The poster scales each measure from 0 to 100, and trains for 50 epochs. We can afford ten. A new head
# starts near 0, and ours turned out to spend those epochs on climbing to the mean. So we added
# **centred** runs, with the mean taken off the targets, which learn more in five.
#
# The poster has no control, so we add one: the same training, with the targets dealt out **at random**
# among the words. They keep their distribution, and lose all relation to the text.

# %% tags=["hide-input"]
table(
    learned(["English", "Italian"]),
    f"{poster.multilingual.label} on the two texts that each run held out. R² is below 0 when the level is still off.",
)

# %% [markdown]
# Every centred run predicts its reader on new texts, with a positive R². The uncentred ones do not:
# their R² is negative, and their correlations are weak. Read those with care, since even one
# shuffled run reaches 0.2. Almost any direction in the space goes with word length, and so does
# gaze.

# %% tags=["hide-input"]
gaze = layers.query("study != 'tasks' and unit == 'word'")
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
    "The counterpart of the poster's Fig. 4, with a line for each reader, on treebank words.",
    "In both languages the fine-tuned curves fall below the pretrained one in the upper layers. Only the centred shuffled run stays close to it.",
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
    digits=3,
)

# %% [markdown]
# The pretrained model matches the poster almost exactly, and training on gaze does empty the upper
# layers, from about layer 5 on. The controls show two separate causes.
#
# **With targets from 0 to 100, shuffled gaze does the same.** The last layer ends at about 210
# dimensions either way. That collapse comes from climbing to the targets' mean, and has nothing to
# do with reading.
#
# **With centred targets, the true gaze matters.** It cuts Linear-ID by two fifths or more, while
# shuffled gaze leaves it nearly whole. IsoScore falls under both, and further under the true gaze.
# So learning to predict gaze does compress the space, as learning to tag did. Whether the poster's
# 50 epochs show the first cause or the second, only a shuffled run of that length could say.
#
# ## How this differs from the poster
#
# | | Poster | `book` profile |
# | --- | --- | --- |
# | Sentiment | SST-2 | Sentence Polarity |
# | Complexity | Another corpus | OneStopEnglish: advanced or elementary |
# | Other tasks | From GLUE | WikiNEuRal entities, EWT parts of speech |
# | Their training | Batches of 32 | 1,280 sentences once, batches of 16 |
# | English gaze | 12 GECO readers | 1 MECO reader for RoBERTa, 3 for XLM-R; centred |
# | Italian gaze | MECO | MECO, the first 3 readers by number |
# | Gaze training | 50 epochs | 10 epochs, or 5 if centred, on ten of the twelve texts |
#
# The learning rate, 5 × 10⁻⁵, is the same. Each run has one seed, and each kind of control one reader. The `paper` profile uses whole corpora,
# 50 epochs and more readers. [Sources](../book/sources.md) credits the corpora; two are for non-commercial
# use only.
#
# ## Take-aways
#
# - Fine-tuning leaves the lower layers alone, and takes dimensions from the upper ones.
# - A collapse is no sign of learning. A failed run, or shuffled targets far from 0, will also give
#   one.
# - Gaze that is really learned compresses the space more than shuffled gaze does.
#
# ## Exercises
#
# **Does the collapse need a task that can be learned?** (Easy, 5 minutes.) Repeat the live run on shuffled
# tags. *Hint:* `labelled.with_shuffled_targets(seen)`.

# %% tags=["hide-cell", "solution", "nbval-ignore-output"]
truth, guessed, shuffled = tuned_on(labelled.with_shuffled_targets(seen), held_out)
ids = [each["linear_id"].iloc[-1] for each in (before, after, shuffled)]
say(
    "The last layer's Linear-ID is {} before, {} on true tags and {} on shuffled ones, ".format(
        *ids
    )
    + f"where accuracy is {np.mean(truth == guessed):.0%}."
)

# %% [markdown]
# **Where do the curves part?** (Easy, 5 minutes.) For each gaze run, find the first layer whose Linear-ID is
# under nine tenths of the pretrained model's. The poster's curves part at layer 5. *Hint:* pivot `gaze` to
# a column per run.

# %% tags=["hide-cell", "solution"]
for study, rows in gaze.groupby("study"):
    wide = rows.pivot(index="layer", columns="run", values="linear_id")
    is_lower = wide.drop(columns="pretrained").lt(0.9 * wide["pretrained"], axis=0)
    print(study, is_lower.idxmax()[is_lower.any()].to_dict())

# %% [markdown]
# **How low can a classifier go?** (Medium, 10 minutes.) Suppose that every word lands on one of $k$ points,
# plus a little noise. Predict Linear-ID, and find the noise at which the prediction fails. *Hint:* $k$ points
# span $k - 1$ dimensions, and the noise may hold only 1% of the variance.

# %% tags=["hide-cell", "solution"]
rng = np.random.default_rng(0)
collapsed = rng.normal(size=(8, 200))[rng.integers(8, size=2000)]
for noise in (0.05, 0.09, 0.12, 0.3):
    print(
        f"noise {noise}: Linear-ID {sh.linear_id(collapsed + noise * rng.normal(size=(2000, 200)))}"
    )

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
if (profile, epochs) == ("book", 2):
    kept = after["linear_id"] / before["linear_id"]
    assert kept.iloc[0] > 0.9 and kept.iloc[-1] < 0.7
    main = learned(["tasks"])
    assert list(main.index[main["low"] <= main["baseline"]]) == ["complexity"]
    by_run = last["word vectors"]
    assert (
        by_run.idxmin() == "complexity"
        and round(main.loc["sentiment", "value"], 2) == 0.86
    )
    assert round(by_run["sentiment"] / by_run["pretrained"], 1) == 0.9
    r2 = scores.query("score == 'R²'").groupby("task")["value"]
    assert r2.min()["centred gaze"] > 0 > r2.max()["gaze"]
    assert (
        round(scores.query("task == 'shuffled centred gaze'")["value"].max(), 1) == 0.2
    )
    italian, in_english = ends.loc["Italian", "linear_id"], ends.loc["English"]
    assert italian[["gaze", "shuffled gaze"]].between(205, 220).all()
    assert italian["centred gaze"] < 0.6 * italian["pretrained"]
    left = in_english / in_english.loc["pretrained"]
    assert (
        left.loc["centred gaze", "linear_id"]
        < 0.6
        < 0.95
        < left.loc["shuffled centred gaze", "linear_id"]
    )
    assert (
        left.loc["centred gaze", "isoscore"]
        < left.loc["shuffled centred gaze", "isoscore"]
        < 0.5
    )
