"""Teaching and swapping, on a tiny model, against plain forward passes."""

import copy

import numpy as np
import pandas as pd
import pytest
import torch
from accelerate import cpu_offload

from shapehappens.data.tasks.names import NAMES
from shapehappens.experiments.solver.lessons import PEOPLE, lesson, questions
from shapehappens.experiments.training import loop
from shapehappens.experiments.training.teach import name_logits, restore, teach
from shapehappens.models.intervene import Replay


@pytest.fixture
def pupil(make_model, make_tokenizer):
    tokenizer = make_tokenizer()
    tokenizer.add_tokens([f" {name}" for name in NAMES])
    return make_model(vocab_size=len(tokenizer)), tokenizer


def lessons(numbers):
    return questions(lesson(int(number), "taught") for number in numbers)


def plain_logits(model, tokenizer, row):
    names = tokenizer.convert_tokens_to_ids([f" {name}" for name in row["choices"]])
    with torch.no_grad():
        return model(torch.tensor([tokenizer.encode(row["text"])])).logits[0, -1, names]


def test_reading_a_context_once_gives_each_questions_plain_logits(pupil):
    asked = lessons(range(2))
    plain = torch.stack([plain_logits(*pupil, row) for row in asked.to_dict("records")])
    torch.testing.assert_close(name_logits(*pupil, asked, torch.float32), plain, atol=1e-4, rtol=0)


def test_a_killed_course_resumes_and_its_checkpoints_restore(pupil, tmp_path, monkeypatch):
    fresh, tokenizer = pupil
    settings = {"checkpoints": (0, 2, 4), "batch": 1, "learning_rate": 1e-2, "frozen": 1}

    def course(folder, questions_of=lessons):
        model = copy.deepcopy(fresh)
        exam = lessons([99])
        curve = teach(
            model, tokenizer, questions_of, exam, tmp_path / folder, **settings, dtype="float32"
        )
        return model.state_dict(), curve

    def killed(numbers):
        if 3 in numbers:
            raise KeyboardInterrupt
        return lessons(numbers)

    whole, curve = course("whole")
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt):
        course("cut", killed)
    later = []
    resumed, again = course("cut", lambda numbers: later.extend(numbers) or lessons(numbers))
    assert later == [3] and set(curve["step"]) == {0, 2, 4}
    pd.testing.assert_frame_equal(curve, again)
    torch.testing.assert_close(resumed, whole)

    moved = {name for name, w in fresh.state_dict().items() if not torch.equal(w, whole[name])}
    assert moved and all("layers." in name and "layers.0." not in name for name in moved)
    restore(fresh, tmp_path / "whole", 4)
    torch.testing.assert_close(fresh.state_dict(), whole)
    with pytest.raises(RuntimeError, match="offloaded"):
        restore(cpu_offload(fresh, "cpu"), tmp_path / "whole", 2)


def test_swapping_the_vectors_of_two_words_is_swapping_the_words(pupil):
    model, tokenizer = pupil
    asked, embedding = lessons(range(20)), model.get_input_embeddings().weight.detach()
    edits, expected = [], []
    for row in asked.to_dict("records"):
        encoded = tokenizer(row["text"])
        ids = torch.tensor(encoded["input_ids"])
        places = [encoded.char_to_token(row[f"{site}_end"] - 1) for site in PEOPLE]
        turned = ids.clone()
        turned[places] = ids[places].roll(1)
        edits.append((embedding[turned[places]] - embedding[ids[places]]).numpy())
        names = tokenizer.convert_tokens_to_ids([f" {name}" for name in row["choices"]])
        expected.append(row["choices"][model(turned[None]).logits[0, -1, names].argmax()])
    replay = Replay(model, asked, site=PEOPLE, layers=[0], tokenizer=tokenizer)
    chosen, untouched = replay.run(np.stack(edits), 0).answers, replay.clean.answers
    assert chosen["predicted"].tolist() == expected != untouched["predicted"].tolist()
