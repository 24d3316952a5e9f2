import calendar

import numpy as np
import pytest
import torch

import shapehappens as sh
from shapehappens.inference import neighbourhoods
from shapehappens.inference.neighbourhoods import scan_vectors

MONTHS = list(calendar.month_name)[1:]


@pytest.fixture(autouse=True)
def few_neighbourhoods(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "MOST_NEIGHBOURHOODS", 15)


@pytest.fixture
def planted(make_model, tokenizer, rng):
    """Random embeddings, but for a ring of twelve words that are near one another."""
    model = make_model(hidden_size=256)
    ring = rng.permutation(MONTHS).tolist()
    vectors = 2 * rng.normal(size=256) / 16 + sh.plant("circular", np.arange(12), 256, 0.03, rng)
    ids = [tokenizer.convert_tokens_to_ids(f"Ġ{word}") for word in ring]
    model.get_input_embeddings().weight.data[ids] = torch.tensor(vectors, dtype=torch.float32)
    return model, ring


def is_same_ring(found, ring):
    return any(" ".join(each) in " ".join(2 * ring) for each in (found, found[::-1]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_planted_ring_is_the_only_finding_in_a_vocabulary(dtype, planted, tokenizer):
    model, ring = planted
    found = sh.scan(model.to(dtype), tokenizer=tokenizer, progress=False)
    assert list(found["kind"]) == ["ring"] + [None] * 14 and found["p"].is_monotonic_increasing
    assert len(found["order"][0]) == 12 and is_same_ring(found["order"][0], ring)


def test_a_list_is_scanned_without_its_words_of_several_tokens(planted, tokenizer):
    model, ring = planted
    with pytest.warns(UserWarning, match=r"1 of 13 .*\(xylophone\)"):
        found = sh.scan(model, tokenizer=tokenizer, words=[*MONTHS, "xylophone"], progress=False)
    assert len(found) == 1 and is_same_ring(found["order"][0], ring)


def test_random_embeddings_have_no_finding(make_model, tokenizer):
    assert sh.scan(make_model(), tokenizer=tokenizer, progress=False)["kind"].isna().all()


def test_the_forms_of_a_word_count_once(rng):
    forms = [
        "walk Walk WALK walks walked walking",
        "city cities City",
        "stop stops stopped stopping",
        "bake bakes baked baking",
        "box boxes",
        "class classes",
        "carry carries carried carrying",
        "need needs needed",
        "see sees seeing",
        "100",
        "1000",
        "May",
        "March",
    ]
    words = " ".join(forms).split()
    (order,) = scan_vectors(3 + rng.normal(size=(len(words), 64)), words, rng)["order"][:1]
    assert [len(set(order) & set(each.split())) for each in forms] == [1] * len(forms)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("January February", "not one string"),
        (MONTHS[:6] * 2, "7 to 15,000 different words, not 6"),
        (map(str, range(15_001)), "not 15,001"),
        ([*MONTHS, 3], "unlike 3"),
    ],
)
def test_a_bad_list_is_refused_before_a_model_is_loaded(words, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        sh.scan(tmp_path, words=words)
