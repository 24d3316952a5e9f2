# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Every claim
#
# This is the full list behind the [scoreboard](15_scoreboard.ipynb): each claim of the paper and the
# poster that we test, and each question of our own. A claim links to the section that shows it.
#
# Each has a rule, which splits it into cases, such as one per model. A count of cases is no verdict,
# since many lie near their rule's limit. Read the measured range beside it.
#
# A rule that fails refutes nothing unless it has a [positive
# control](../book/glossary.md#positive-control). And a rule that the [untrained
# twin](../book/glossary.md#untrained-twin) meets too shows no learning.
#
# The rules are ours. Those for the solvers, the 3B model and the authors' own prompts were written before
# their runs, but for [a few changes](../book/deviations.md). Most others were written with the results in
# view, so they are no fresh test.

# %% tags=["parameters", "remove-cell"]
profile = "book"
corpus = None  # as in the chapter on training
scores = None

# %% tags=["remove-input"]
from shapehappens.experiments import results
from shapehappens.experiments.every_claim import every_claim
from shapehappens.experiments.pages.claim_tables import show_claims
from shapehappens.profiles import get_profile

tables = {
    "calibration": results("calibration", profile),
    "temporal": results("temporal", profile),
    "replica": results("replica", profile),
    "windows": results("windows", profile),
    "sensitivity": results("sensitivity", profile),
    "teaching": results("teaching", profile),
    "forming": results("forming", profile),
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
    "scale": results("scale", profile),
    "solved": results("solved", profile),
    "keeping": results("keeping", profile),
    "closing": results("closing", profile),
    "calendars": results("calendars", profile),
    "periods": results("periods", profile),
    "durations": results("durations", profile),
    "hours": results("hours", profile),
    "composition": results("composition", profile),
    "fullness": results("fullness", profile),
    "pretraining": results("pretraining", profile, corpus=corpus, scores=scores),
}
claims = every_claim(tables, get_profile(profile))

# %% [markdown]
# ## Shapes in the small models

# %% tags=["remove-input"]
show_claims(claims.loc["shapes"])

# %% [markdown]
# ## The authors' own prompts

# %% tags=["remove-input"]
show_claims(claims.loc["own prompts"])

# %% [markdown]
# ## Edits in the small models

# %% tags=["remove-input"]
show_claims(claims.loc["edits"])

# %% [markdown]
# ## The solvers

# %% tags=["remove-input"]
show_claims(claims.loc["solvers"])

# %% [markdown]
# ## The 3B model

# %% tags=["remove-input"]
show_claims(claims.loc["larger"])

# %% [markdown]
# ## The poster

# %% tags=["remove-input"]
show_claims(claims.loc["poster"])

# %% [markdown]
# ## Claims that we do not test
#
# | Source | Claim | Why not |
# | --- | --- | --- |
# | Fig. 11, Table 4 | The shapes persist from 3B to 70B parameters | Those models need a GPU. The `paper` profile lists them |
# | D.1 | Llama 3B beats 8B; chains of thought may help | The same |
# | D.6 | Tuned models have tighter rings, and accuracy changes unpredictably | We have one pair, and both are at chance |
# | D.2 | Two times in one prompt interfere at LP | We do not vary their number |
# | 5.4 | The plane of length and start arises as information flows between tokens | We show only that both can be read |
# | Section 1 | Reasoning goes by representing, transforming and selecting | We test the first two steps, and not how an answer is selected |
# | Fig. 2 | PCA, LDA and PLS fail where SMDS succeeds | [Shown](03_smds.ipynb#pca-lda-and-pls-on-the-same-activations), but a picture has no rule |
# | Poster, introduction | Clouds have loops, pockets and bottlenecks | We measure no topology |
# | Poster, Fig. 3 | The results on GECO readers, CoLA and SST-2 | We use [other corpora](../book/deviations.md) |
#
# The paper also states limits of its own, in its section 6. Its scores for different shapes often lie
# close together, so a better measure may be needed. And a model may hold several geometries of one
# feature, and not one preferred shape. [Is the shape real?](04_is_it_real.ipynb) takes up the first,
# and [Shapes nobody asked for](14_unnamed.ipynb) the second.
