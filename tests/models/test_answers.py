"""Whole answers and chat templates, against the log-probabilities of one plain pass."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

import shapehappens as sh
from shapehappens.models.reading import forced_choice
from shapehappens.models.tokens import encode

pytestmark = pytest.mark.filterwarnings("error:Running .* one prompt at a time")

TEMPLATE = (
    "<s>{{ date | default('today') }} User: {{ messages[0].content | trim | replace('&', 'and') }}"
    "</s>{% if enable_thinking is not false %}<think>{% endif %}Bot:"
)


def plainly(model, ids, start):
    """Return the log-probability of the tokens from `start` on."""
    each = model(torch.tensor([ids])).logits[0].log_softmax(-1)
    return sum(each[at - 1, ids[at]].item() for at in range(start, len(ids)))


def asking(text, choices):
    return pd.DataFrame({"text": [text], "answer": choices[0], "choices": [choices]})


@pytest.mark.parametrize("kind", ["llama", "opt"])
def test_choices_that_begin_alike_are_all_scored(kind, make_model, tokenizer):
    model, cities = make_model(kind), ["New York", "New Delhi"]
    rows = [asking(f"Flight {number} goes to", cities) for number in range(9)]
    prompts = pd.concat([*rows, asking("It was", ["May", "June"])]).set_axis(list("abcdefghij"))
    recording, right = sh.record(model, prompts, tokenizer=tokenizer), []
    for row in prompts.itertuples():
        start, answer = len(tokenizer.encode(row.text)), recording.answers.loc[row.Index]
        scores = {
            c: plainly(model, tokenizer.encode(f"{row.text} {c}"), start) for c in row.choices
        }
        assert answer["log_probabilities"] == pytest.approx(scores, abs=1e-3)
        assert answer["log_probability"] == pytest.approx(scores[row.answer], abs=1e-3)
        right.append(max(scores, key=scores.get) == row.answer)
    assert recording.answers["correct"].tolist() == right
    assert recording.accuracy == np.mean(right)


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        *((text, "") for text in ["Answer:\n", "Answer:\n\n", 'He said "', "He said '", "It is “"]),
        *((text, "") for text in ['{"month":"', "It is (", "It costs $", "答案是", "Go.</s>"]),
        ("<s>User: When?</s><think>Bot:", ""),
        *((text, " ") for text in ["Answer:", "2+2 =", 'After "April"', "It is the boys'"]),
    ],
)
@pytest.mark.parametrize("choices", [["May", "June"], ["4", "5"]])
def test_the_tokens_scored_are_those_of_the_text_as_written(text, gap, choices, make_tokenizer):
    tokenizer = make_tokenizer(chat_template=TEMPLATE)
    (prompt,) = encode(tokenizer, asking(text, choices))
    for choice in choices:
        written = tokenizer.encode(f"{text.removeprefix('<s>')}{gap}{choice}")
        assert prompt.ids[: prompt.stem] + prompt.replies[choice] == written


def test_site_a_is_not_a_space_that_every_answer_shares(make_model, tokenizer):
    model, ids = make_model(), tokenizer.encode("2-2 = 0")
    assert [tokenizer.decode(token) for token in ids[-2:]] == [" ", "0"]
    recording = sh.record(model, asking("2-2 =", ["0", "x"]), tokenizer=tokenizer)
    states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states[1].detach()
    assert_allclose(recording["A"][0, 1], states[0, -1], atol=1e-4)
    wanted = plainly(model, ids, len(ids) - 2)
    assert recording.answers["log_probability"].item() == pytest.approx(wanted, abs=1e-3)


def test_a_choice_can_beat_one_that_is_its_beginning(tokenizer):
    (encoded,) = encode(tokenizer, asking("It is in", ["May first", "May", "June"]))
    answer = forced_choice(encoded, np.log([0.5, 0.6, 0.2]))
    assert (answer["predicted"], answer["probability"]) == ("May first", pytest.approx(0.5 / 0.8))


@pytest.mark.parametrize("task", ["date", "recall_hour"])
def test_prompts_that_went_through_a_csv_file(task, make_model, tokenizer):
    model, prompts = make_model(), sh.make_task(task, 6)
    again = pd.read_csv(io.StringIO(prompts.to_csv()))
    pd.testing.assert_frame_equal(
        *(sh.record(model, table, tokenizer=tokenizer).answers for table in (prompts, again))
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"choices": "May|June"}, "choices must be a list"),
        ({"choices": np.nan}, "choices must be a list"),
        ({"answer": np.nan}, "answer must be one word or phrase"),
        ({"choices": [["May", " May"]]}, "'May' and ' May' are the same"),
    ],
)
def test_a_row_that_cannot_be_scored_is_refused(columns, message, tokenizer):
    with pytest.raises(ValueError, match=f"Prompt 0: .*{message}"):
        encode(tokenizer, asking("It was", ["May", "June"]).assign(**columns))


@pytest.mark.parametrize("chat", [True, {"date": "9 May", "enable_thinking": False}])
def test_chat_goes_through_the_template(chat, make_model, make_tokenizer):
    model, tokenizer = make_model(), make_tokenizer(chat_template=TEMPLATE)
    prompts = sh.from_templates("  Ian & Eva met in {TE} once \n", TE=["May"])
    messages = [{"role": "user", "content": prompts["text"][0]}]
    options = {"add_generation_prompt": True, **({} if chat is True else chat)}
    ids = tokenizer.apply_chat_template(messages, **options)["input_ids"]
    with torch.no_grad():
        output = model(torch.tensor([ids]), output_hidden_states=True)
    at = len(ids) - 1 - ids[::-1].index(tokenizer.encode(" May")[1])
    given = {"tokenizer": tokenizer, "chat": chat, "logits": True}
    for run in (
        sh.record(model, prompts, **given),
        sh.intervene(model, prompts, np.zeros(32), layer=1, **given),
    ):
        assert_allclose(run["TE"][0, 1], output.hidden_states[1][0, at], atol=1e-4)
        assert_allclose(run.logits[0], output.logits[0, -1], atol=1e-4)


def test_a_site_that_the_template_repeats_is_refused(make_tokenizer):
    tokenizer = make_tokenizer(chat_template="{{ messages[0].content * 2 }}")
    with pytest.raises(ValueError, match="drops, repeats or rewrites 'May'"):
        encode(tokenizer, sh.from_templates("In {TE}", TE=["May"]), chat=True)


def test_a_macro_pins_the_date_of_a_template_that_asks_the_clock(make_tokenizer):
    tokenizer = make_tokenizer(chat_template="{{ strftime_now('%Y') }} {{ messages[0].content }}")
    pinned = "{% macro strftime_now(format) %}1 May 1999{% endmacro %}" + tokenizer.chat_template
    (prompt,) = encode(tokenizer, pd.DataFrame({"text": ["Hi"]}), chat={"chat_template": pinned})
    assert tokenizer.decode(prompt.ids) == "1 May 1999 Hi"
