import numpy as np
import pandas as pd
import pytest
import torch

import shapehappens as sh
from shapehappens.models import vectors
from shapehappens.models.vectors import stream_vectors, word_spans

# Falling back on the plain pass would hide a fault in the fast one.
pytestmark = pytest.mark.filterwarnings("error:Running .* one prompt at a time")

TEXTS = ["Unbelievably, Ian took a bus.", "A zebra crossed", "Perché no? The 9th of May was warm."]


def plain_states(model, tokenizer, text):
    tokens = tokenizer(text, return_tensors="pt")
    with torch.no_grad():
        return tokens, model(input_ids=tokens.input_ids, output_hidden_states=True).hidden_states[
            1
        ][0]


@pytest.mark.parametrize("kind", ["bert", "llama"])
@pytest.mark.parametrize("subword", ["first", "last", "mean"])
def test_words_and_sentences_match_a_plain_pass(kind, subword, make_model, make_tokenizer):
    model, tokenizer = make_model(kind), make_tokenizer("<s> $A </s>", trim=True)
    texts = [(text, None) for text in TEXTS]
    (batch,) = stream_vectors(model, tokenizer, texts, ["word", "sentence", "token"], subword)
    for vector, (number, word) in zip(*batch["word"], strict=True):
        tokens, states = plain_states(model, tokenizer, TEXTS[number])
        start, end = word_spans(TEXTS[number])[word]
        own = [
            i
            for i, (a, b) in enumerate(tokens.encodings[0].offsets)
            if a < end and b > start and b > a
        ]
        wanted = {"first": states[own[0]], "last": states[own[-1]], "mean": states[own].mean(0)}
        np.testing.assert_allclose(vector[1], wanted[subword], atol=1e-4)
    for vector, (number, _) in zip(*batch["sentence"], strict=True):
        states = plain_states(model, tokenizer, TEXTS[number])[1]
        np.testing.assert_allclose(vector[1], states[1:-1].mean(0), atol=1e-4)
    assert len(batch["word"].states) == 7 + 3 + 10
    assert len(batch["token"].states) == sum(len(tokenizer.tokenize(text)) for text in TEXTS)


def test_word_vectors_come_in_the_order_of_reading(make_model, tokenizer):
    model, texts = make_model(), ["the first of May was born", "in June"]
    states, words = sh.word_vectors(model, texts, tokenizer=tokenizer, subword="last")
    assert list(words["word"]) == " ".join(texts).split()
    assert words[["text", "position"]][-3:].to_numpy().tolist() == [[0, 5], [1, 0], [1, 1]]
    for row, text in zip((5, 7), texts, strict=True):
        expected = plain_states(model, tokenizer, text)[1][-1]
        np.testing.assert_allclose(states[row, 1], expected, atol=1e-4)


def test_a_profile_is_that_of_the_stacked_vectors(make_model, tokenizer, monkeypatch):
    model, texts = make_model("bert"), list(sh.make_task("date", 9)["text"])
    X = np.concatenate([plain_states(model, tokenizer, text)[1][1:] for text in texts])
    monkeypatch.setattr(vectors, "TEXTS_AT_ONCE", 4)
    row = sh.layer_profile(model, iter(texts), tokenizer=tokenizer, unit="token").iloc[1]
    assert (row["layer"], row["n"], row["linear_id"]) == (1, len(X), sh.linear_id(X))
    assert row["isoscore"] == pytest.approx(sh.isoscore(X), abs=1e-5)


@pytest.mark.parametrize("template", ["<s> $A", "<s> $A </s>"])
def test_a_bos_that_is_written_out_is_not_doubled(template, make_model, make_tokenizer):
    given = {"tokenizer": make_tokenizer(template), "unit": vectors.UNITS}
    written = sh.layer_profile(make_model(), [f"<s>{text}" for text in TEXTS], **given)
    pd.testing.assert_frame_equal(written, sh.layer_profile(make_model(), TEXTS, **given))


def test_chinese_that_is_split_or_only_quoted_is_read(make_model, tokenizer):
    texts = ["今天 天气 很 好。", "The sign read 今天天气 in large red letters"]
    assert sh.layer_profile(make_model(), texts, tokenizer=tokenizer)["n"][0] == 5 + 8


def test_a_model_set_up_for_training_gives_the_same_profile(make_model, tokenizer):
    model = make_model()
    expected = sh.layer_profile(model, TEXTS, tokenizer=tokenizer)
    model.train().gradient_checkpointing_enable()
    model.enable_input_require_grads()
    pd.testing.assert_frame_equal(sh.layer_profile(model, TEXTS, tokenizer=tokenizer), expected)


def test_a_file_as_saved_on_windows_gives_the_same_profile(make_model, tokenizer, tmp_path):
    model, path = make_model(), tmp_path / "text.txt"
    path.write_bytes(("\ufeff" + "\r\n\r\n".join(TEXTS) + "\r\n").encode())
    with path.open(encoding="utf-8") as lines:
        read = sh.layer_profile(model, lines, tokenizer=tokenizer)
    pd.testing.assert_frame_equal(read, sh.layer_profile(model, TEXTS, tokenizer=tokenizer))


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no text"),
        (["", " "], {}, "no text"),
        (["One text"], {"unit": "sentence"}, "sentences at layer 0.*2 rows or more"),
        (["fine", None], {}, "Text 1 is not a string"),
        (["fine", "far too long " * 40], {}, "Text 1 has .* at most 64"),
        (["fine", "今天天气很好。"], {}, "Text 1 .* must be split first"),
        (TEXTS, {"unit": "letter"}, "Unknown unit 'letter'"),
        (TEXTS, {"subword": "middle"}, "not 'middle'"),
    ],
)
def test_bad_text_is_named(texts, options, message, make_model, tokenizer):
    with pytest.raises(ValueError, match=message):
        sh.layer_profile(
            make_model(max_position_embeddings=64), texts, tokenizer=tokenizer, **options
        )


def test_a_texts_own_first_token_is_left_out_unless_it_is_asked_for(make_model, make_tokenizer):
    model, bare = make_model(), make_tokenizer("$A")
    X = np.concatenate([plain_states(model, bare, text)[1][1:] for text in TEXTS])
    given = {"tokenizer": bare, "unit": "token"}
    row = sh.layer_profile(model, TEXTS, **given).iloc[1]
    assert row["n"] == len(X) and row["isoscore"] == pytest.approx(sh.isoscore(X), abs=1e-5)
    assert sh.layer_profile(model, TEXTS, first_token=True, **given)["n"][0] == len(X) + len(TEXTS)
