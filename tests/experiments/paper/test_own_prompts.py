"""The studies on the authors' prompts, on inputs whose answer is known."""

import numpy as np
import pandas as pd
import pytest

from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.paper import deciding_run
from shapehappens.experiments.paper.claims.own_prompts import reported_shape
from shapehappens.experiments.paper.table_four import word_counts
from shapehappens.models.recording import Recording


def test_word_counts_know_each_word_and_number_but_not_their_order():
    texts = ["Al naps at 7:30. Bo naps at 9.", "Bo naps at 7:30. Al naps at 9.", "Al naps at 8:30."]
    first, second, third = word_counts(pd.DataFrame({"text": texts}))
    assert list(first) == list(second) and first.sum() == 9 and first @ third == 6


def test_reading_stops_once_enough_answers_are_right(monkeypatch):
    def answers_every_third(model, prompts):
        rows = prompts["row"].to_numpy()
        return Recording({"TE": rows, "LP": rows}, pd.DataFrame({"correct": rows % 3 == 0}))

    monkeypatch.setattr(deciding_run, "recorded", answers_every_third)
    prompts = pd.DataFrame({"row": np.arange(60)})
    rows, read = deciding_run.until_correct(SMALL, prompts, 5, 10)
    assert list(rows) == list(read["LP"][rows]) == [0, 3, 6, 9, 12] and len(read.answers) == 20
    with pytest.raises(ValueError, match="20 of 60"):
        deciding_run.until_correct(SMALL, prompts, 21, 10)


def test_the_reported_shape_wins_alone_or_in_a_tie():
    scores = pd.DataFrame(
        {
            "reader": "any",
            "task": "date",
            "sample": [0, 0, 1, 1, 2, 2],
            "shape": ["linear", "circular"] * 3,
            "score": [1, 2, 2, 1.995, 2, 1.9],
        }
    )
    rows = reported_shape(scores)
    assert rows["wins"].tolist() == [True, True, False]
    assert rows["winner"].tolist() == ["circular", "linear", "linear"]
