"""What reads prompts, and the paper's filter on what it answers."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import shapehappens as sh
from shapehappens.data.tasks.names import NAMES, single_token_names
from shapehappens.experiments.catalogue import SMALL
from shapehappens.experiments.measures import read
from shapehappens.experiments.subjects import Model, WordCounts
from shapehappens.store import Store, Unit, open_unit

PROMPTS = sh.make_task("date", 60)


@pytest.fixture
def tiny(make_model, tokenizer, tmp_path):
    for part in (make_model(), tokenizer):
        part.save_pretrained(tmp_path / "tiny")
    return Model(str(tmp_path / "tiny"))


def test_every_name_is_one_token_for_the_books_model():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(SMALL.name, revision=SMALL.revision)
    assert single_token_names(tokenizer) == list(NAMES)


def test_the_cache_keeps_prompts_options_and_twins_apart(tiny):
    for _ in range(2):
        for model in (tiny, tiny.twin(), tiny.twin(1)):
            network, tokenizer = sh.load_model(
                tiny.name, untrained=model.untrained, seed=model.seed
            )
            for prompts, options in ((PROMPTS[:3], {}), (PROMPTS[3:6], {"layers": [1]})):
                expected = sh.record(network, prompts, tokenizer=tokenizer, **options)
                found = model.record(prompts, **options)
                np.testing.assert_allclose(found["LP"], expected["LP"], atol=1e-4)


def test_an_added_circle_takes_its_share_of_the_variance(tiny):
    plain = np.asarray(tiny.record(PROMPTS)["TE"])
    added = np.asarray(tiny.with_circle(365, 0.25).record(PROMPTS)["TE"]) - plain
    np.testing.assert_allclose(3 * added.var(0).sum(1), plain.var(0).sum(1), rtol=1e-3)
    assert (
        sh.sweep(added[:, 1], PROMPTS["label"], sh.shapes.Circular(365), 1e-6)["score"].item() > 8
    )


def test_word_counts_know_nothing_of_order():
    texts = pd.DataFrame({"text": ["Al saw Bo.", "Bo saw Al.", "Bo saw Bo."]})
    counts = np.asarray(WordCounts().record(texts)["LP"])[:, 0]
    assert counts.tolist() == [[1, 1, 1], [1, 1, 1], [0, 2, 1]]


def test_provenance_names_the_precision_that_ran(tiny, tmp_path):
    def compute():
        network, _ = replace(tiny, dtype="bfloat16").load()
        return {"t": pd.DataFrame({"dtype": [str(network.dtype)]})}

    unit = Unit("study", {}, {}, compute)
    ran = Store(tmp_path).get(unit)["t"]["dtype"].item()
    (noted,) = open_unit(tmp_path / unit.path).provenance["recordings"]
    assert ran == f"torch.{noted['precision']}"


def writing(reply):
    """A subject that writes `reply(row)` after each prompt."""

    def record(prompts, **_):
        written = [reply(row) for row in prompts.itertuples()]
        answers = pd.DataFrame({"generated": written, "correct": 0.0, "chance": 1 / 3})
        return sh.Recording({"LP": np.zeros((len(prompts), 1, 1))}, answers, prompts=prompts)

    return Mock(record=Mock(side_effect=record), label="writer")


def wrong(row):
    return next(name for name in row.choices if name != row.answer)


def test_the_filter_keeps_the_first_prompts_whose_answer_is_written_anywhere():
    subject = writing(lambda row: f" not {wrong(row)} but {row.answer}" if row.Index % 2 else " hm")
    recording, tables = read(subject, PROMPTS, 25)
    assert list(recording.prompts.index) == list(range(1, 50, 2))
    assert tables["filter"][["share", "kept"]].to_numpy().tolist() == [[0.5, 25]]
    assert subject.record.call_args_list[0].kwargs["layers"] == [0]  # no states of the whole pool
    with pytest.raises(ValueError, match="writer answers only 15 of 30"):
        read(subject, PROMPTS[:30], 25)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (lambda row: row.answer, "above chance"),
        (lambda row: wrong(row) if row.Index % 3 else row.answer, "at chance"),
        (lambda row: ", ".join(row.choices), "at chance"),
    ],
    ids=["knows", "guesses", "names everyone"],
)
def test_the_filter_says_whether_luck_could_pass_as_many(reply, verdict):
    assert read(writing(reply), PROMPTS, 20)[1]["filter"]["verdict"].item() == verdict
