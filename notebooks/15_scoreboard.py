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
# **F1 mostly holds, and F2 holds in part. F3 holds, though the models follow only large changes.** Most of the
# published pictures reproduce. Fewer survive their control, a run that ought to fail.
#
# A *score* says how well a shape can be read from a model, and shuffled labels show what it is by chance. The *gap*
# between a shape's ends is 0 in a circle, and 1 in a half circle. Ranges are over models and tasks.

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
say(f"The rows on the paper are about {', '.join(model.label for model in judged)}.")
board = scoreboard(profile, corpus=corpus, scores=scores)
show_rows(board)

# %% [markdown]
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
    with checking("F1 mostly holds"):
        assert words["dates"] == words["lengths"] == ["Yes", "Yes"]
        assert words["hours"][1] != "Yes" != words["scores"][1]
    with checking("F2 holds in part"):
        assert words["clusters"] == ["Yes", "No"]
        assert "3 for the weather" in board["questions"][0].figures
    with checking("F3 holds"):
        assert words["turning"] == words["noise"] == ["Yes", "Yes"]
    with checking(
        "Most of the published pictures reproduce. Fewer survive their control"
    ):
        reproduce, survive = (
            each.count("Yes") for each in zip(*words.values(), strict=True)
        )
        assert reproduce > max(survive, len(words) / 2)
