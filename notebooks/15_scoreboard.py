# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scoreboard
#
# **F1 holds in part. On F2 we cannot tell. F3 holds in a model that we
# taught, by another test than the paper's.** Most of the
# published pictures reproduce. Fewer survive their control, a run that ought to fail.
#
# A *score* says how well a shape can be read from a model, and is about 1 or less by chance.
# The *gap* between a shape's ends is 0 in a circle, and 1 in a half circle. The *solver* is
# the model that we taught. Ranges are over models and seeds.

# %% tags=["parameters", "remove-cell"]
profile = "book"
corpus = None  # as in the chapter on training
scores = None

# %% tags=["remove-input"]
from shapehappens.experiments import results
from shapehappens.experiments.pages.claim_tables import show_scoreboard
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.profiles import get_profile

tables = {
    "calibration": results("calibration", profile),
    "temporal": results("temporal", profile),
    "replica": results("replica", profile),
    "sensitivity": results("sensitivity", profile),
    "teaching": results("teaching", profile),
    "closing": results("closing", profile),
    "reshaping": results("reshaping", profile),
    "breaking": results("breaking", profile),
    "binding": results("binding", profile),
    "larger": results("larger", profile),
    "wordcounts": results("wordcounts", profile),
    "deciding": results("deciding", profile),
    "cues": results("cues", profile),
    "cities": results("cities", profile),
    "interventions": results("interventions", profile),
    "subspaces": results("subspaces", profile),
    "finetuning": results("finetuning", profile),
    "pretraining": results("pretraining", profile, corpus=corpus, scores=scores),
}
board = scoreboard(tables, get_profile(profile))
show_scoreboard(board)

# %% [markdown]
# "No" needs a [positive control](../book/glossary.md#positive-control), a case in which our test does find the
# effect. Without one, we cannot tell. The words are our reading, and the figures are computed from
# the stored tables.
#
# Our models have at most 3 billion parameters, and none is the paper's own, so [read the
# limits](../book/limits.md) before you quote a row. An appendix lists [every
# claim](21_every_claim.ipynb), with its rule.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (profile, corpus) == ("book", None):
    with checking("The words are our reading"):
        assert all(
            answer.is_borne_out for answer in [*board["reproduces"], *board["survives"]]
        )
