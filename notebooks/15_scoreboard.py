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
# **Most of the published pictures reproduce. Fewer survive their control.** A *control* is a run that ought to
# fail, such as an untrained network. If it succeeds too, the result does not show what it seemed to.
#
# [The paper](00_paper.ipynb) makes three findings about a language model's vectors:
#
# - **F1: each kind of time has its own shape.** This holds for dates and for lengths of time, where the model reads
#   them. The paper's table of scores at the prompt's last token needs no model.
# - **F2: the question reshapes it.** One of our two questions does. The paper's own evidence fails its control.
# - **F3: the model uses the shape.** It does, but small turns of the ring do little.
#
# The last three rows are from [a poster](11_fullness.ipynb) on how much of its space a model uses. *IsoScore* says how
# evenly vectors spread, from 0 to 1, and *Linear-ID* counts their dimensions.

# %% tags=["parameters", "remove-cell"]
profile = "book"
corpus = None  # as in the chapter on training
scores = None

# %% tags=["remove-input"]
from shapehappens.experiments.pages.notebook import say
from shapehappens.experiments.pages.verdicts import show_rows
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.profiles import get_profile

settings = get_profile(profile)
judged = [settings.own] if settings.own else settings.families
say(f"We test the paper's claims on {', '.join(model.label for model in judged)}.")
board = scoreboard(profile, corpus=corpus, scores=scores)
show_rows(board)

# %% [markdown]
# A shape's *score* is about 1 by chance, and each point above that cuts its error by a factor of 2.7. `discover` is our
# [test that fits no axes](04_is_it_real.ipynb#a-test-that-fits-nothing). Its *gap* between a shape's ends is 0 in a
# circle, and 1 in a half circle. "Ordered" means that it cannot tell those two apart, and "cluster" that it sees no
# order. Ranges are over models and tasks.
#
# ## How a row is decided
#
# Nobody writes these answers: a rule computes each from the stored tables. So if you [run the book on
# other models](../book/scale.md), the table may change its mind.
#
# A rule looks at each *case*, such as one model on one task. The case counts **for** the claim if the
# effect is clear. It counts **against** if the opposite is clear, or if the effect is absent while a
# [positive control](../book/glossary.md#positive-control) shows that the test would have found it. Two
# thirds of the cases make a yes or a no. With anything less, we cannot tell. The rules themselves are in
# `shapehappens/experiments/rules.py`.
#
# None of the published book's models is the paper's own. So [read the limits](../book/limits.md) before you
# quote a row.

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import checking

if (profile, corpus) == ("book", None):
    words = {
        name: [answer.word for answer in answers] for name, answers in board.items()
    }
    with checking("This holds for dates and for lengths of time"):
        assert words["dates"] == words["lengths"] == ["Yes", "Yes"]
        assert words["hours"][1] != "Yes" != words["scores"][1]
    with checking("One of our two questions does"):
        assert words["clusters"] == ["Yes", "No"]
        assert "3 for the weather" in board["questions"][0].figures
    with checking("It does, but small turns of the ring do little"):
        assert words["turning"] == words["noise"] == ["Yes", "Yes"]
    with checking(
        "Most of the published pictures reproduce. Fewer survive their control"
    ):
        reproduce, survive = (
            each.count("Yes") for each in zip(*words.values(), strict=True)
        )
        assert reproduce > max(survive, len(words) / 2)
