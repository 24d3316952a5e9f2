"""Recordings on disk: those that a user saves, and the experiments' cache."""

import json
from datetime import UTC
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

import shapehappens as sh
from shapehappens._support.arrays import layer_numbers
from shapehappens._support.sealed import write_sealed
from shapehappens.experiments.catalogue import MINI
from shapehappens.experiments.subjects import Model

PROMPTS = sh.make_task("date", 3)


@pytest.fixture
def folder(make_model, tokenizer, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPEHAPPENS_CACHE", str(tmp_path / "cache"))
    for part in (make_model(), tokenizer):
        part.save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


def flip_a_bit(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "index",
    [[7, 7, 2], pd.Index(list("abc"), name="text"), pd.MultiIndex.from_product([["a"], [1, 2, 3]])],
)
def test_a_recording_comes_back_whole(index, folder, tmp_path):
    when = pd.date_range("2024-01-31", periods=3, unit="ns")
    prompts = PROMPTS.assign(when=when, code=["007", "1", "NA"], size=[1e-20, 0.1, np.nan])
    prompts = prompts.set_axis(index)
    saved = sh.record(folder, prompts, layers=[2, 0], logits=True, generate=True)
    saved.revision = "abc"
    saved.save(tmp_path / "states.safetensors")
    again = sh.Recording.load(str(tmp_path / "states.safetensors"))
    assert (list(again), again.model, again.revision) == (["TE", "LP", "A"], str(folder), "abc")
    assert again.layers == layer_numbers(again["TE"], 2) == [2, 0]
    for site in saved:
        assert_array_equal(again[site], saved[site])
    assert_array_equal(again.logits, saved.logits)
    assert_array_equal(load_file(tmp_path / "states.safetensors")["TE"], saved["TE"])
    pd.testing.assert_frame_equal(again.prompts, prompts, check_exact=True)
    pd.testing.assert_frame_equal(again.answers, saved.answers, check_exact=True)
    pd.testing.assert_frame_equal(again.tokens, saved.tokens)
    pd.testing.assert_frame_equal(again["TE"].design, saved["TE"].design)


def three(cells, dtype):
    return st.lists(cells, min_size=3, max_size=3).map(lambda x: pd.Series(x, dtype=dtype))


ZONES = st.sampled_from([None, UTC, ZoneInfo("Europe/Rome")])
WORDS = st.text(max_size=4)
SCALARS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), WORDS, st.binary(max_size=2)),
    *(st.dates(), st.times(), st.datetimes(timezones=ZONES), st.timedeltas(), st.fractions()),
    st.decimals(allow_nan=False),
    st.sampled_from([pd.NA, pd.NaT, np.float32(0.1), np.str_("a"), np.datetime64("1066-10-14")]),
    st.sampled_from([pd.Timedelta(1), pd.Period("1066-10"), pd.Interval(0, 1.5), range(3), {1}]),
    st.sampled_from([pd.Timestamp("1066-10-14"), pd.Timestamp(1, tz="Europe/Rome")]),
)
CELLS = st.recursive(
    SCALARS,
    lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(WORDS | st.dates(), x),
    max_leaves=3,
)
MOMENTS = three(st.datetimes() | st.none(), "datetime64[us]")
COLUMNS = {
    "numbers": three(st.floats(), float)
    | three(st.floats(width=32), "float32")
    | three(st.complex_numbers(), complex),
    "whole numbers": three(st.integers(0, 2**64 - 1), "uint64")
    | three(st.integers(-9, 9) | st.none(), "Int8"),
    "truths": three(st.booleans(), bool) | three(st.booleans() | st.none(), "boolean"),
    "text": three(WORDS, str) | three(WORDS | st.none(), "string"),
    "moments": MOMENTS
    | MOMENTS.map(lambda x: x.dt.tz_localize("UTC"))
    | MOMENTS.map(lambda x: x.dt.as_unit("s")),
    "periods": MOMENTS.map(lambda x: x.dt.to_period("M")),
    "spans": three(st.integers(-(2**62), 2**62), "timedelta64[ns]"),
    "categories": MOMENTS.map(lambda x: x.astype("category"))
    | three(st.integers(0, 9), int).map(lambda x: pd.cut(x, 2)),
    "lists": three(st.lists(WORDS, max_size=2), pd.ArrowDtype(pa.list_(pa.string()))),
    "objects": three(CELLS, object),
}
INDEXES = [
    pd.RangeIndex(3),
    pd.Index([1, "a", (2, 3)], name=0),
    pd.date_range("1066-10-14", periods=3, unit="s"),
    pd.interval_range(0, 3),
    pd.MultiIndex.from_product([["a"], pd.Categorical(list("xyz"))], names=["n", None]),
]


@settings(max_examples=60)
@given(
    st.fixed_dictionaries(COLUMNS),
    st.sampled_from(INDEXES),
    st.lists(st.sampled_from(["a", "index", 1, 2.5]), min_size=10, max_size=10),
)
def test_any_table_comes_back_exactly(tmp_path_factory, columns, index, names):
    table = pd.DataFrame(columns)[list(COLUMNS)].set_axis(index).set_axis(names, axis=1)
    path = tmp_path_factory.getbasetemp() / "table.safetensors"
    sh.Recording({"LP": np.ones((3, 1, 2))}, prompts=table).save(path)
    again = sh.Recording.load(path).prompts
    pd.testing.assert_frame_equal(again.iloc[:, :-1], table.iloc[:, :-1], check_exact=True)
    assert repr(again.iloc[:, -1].tolist()) == repr(table.iloc[:, -1].tolist())


def test_a_cell_that_would_not_come_back_is_refused_and_the_file_kept(tmp_path):
    recording, path = sh.Recording({"LP": np.ones((1, 1, 2))}), tmp_path / "states.safetensors"
    recording.save(path)
    recording.prompts = pd.DataFrame({"how": [[len]]})
    with pytest.raises(ValueError, match="Cannot save the column 'how': a builtin"):
        recording.save(path)
    assert sh.Recording.load(path).prompts is None


def test_a_recording_of_format_1_opens_though_its_own_release_could_not():
    old = sh.Recording.load(Path(__file__).parent / "stored/recording-format-1.safetensors")
    assert_array_equal(old["LP"], np.arange(12).reshape(2, 2, 3))
    assert (old.layers, old.model, old.revision, old.accuracy) == ([4, 1], "tiny", "abc", 0.5)
    assert list(old.answers["log_probabilities"]) == [{"a": -0.5, "b": -1.0}, {"c": -2.0}]
    pd.testing.assert_index_equal(old.prompts.index, pd.Index([7, 7], name="row"))
    assert old.prompts.iloc[0].to_dict() == {
        "text": "Hastings",
        "when": pd.Timestamp("1066-10-14"),
        "zoned": pd.Timestamp("2020-01-01 00:00:00.123456", tz="Europe/Rome"),
        "month": pd.Period("1066-10"),
        "span": "(0, 1]",  # format 1 wrote these two as text
        "complex": "1j",
        "big": 10**30,
        "size": "small",
        "count": 1,
        "choices": ["a", "b"],
    }
    assert old.prompts["size"].max() == "large" and old.prompts["count"].dtype == "Int64"


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: flip_a_bit(path, -5), "damaged"),
        (lambda path: flip_a_bit(path, path.read_bytes().index(b"Zanzibar")), "damaged"),
        (lambda path: save_file({"weight": np.ones(3)}, path), ".*not a saved recording"),
        (lambda path: write_sealed(path, {}, {"recording": '{"format": 3}'}), "from a newer"),
    ],
)
def test_a_file_that_is_not_what_was_saved_is_refused(harm, message, tmp_path):
    path, prompts = tmp_path / "states.safetensors", pd.DataFrame({"text": ["Zanzibar"]})
    sh.Recording({"LP": np.ones((1, 2, 3))}, prompts=prompts).save(path)
    harm(path)
    with pytest.raises(ValueError, match=f"states.safetensors is {message}"):
        sh.Recording.load(path)


def test_a_recording_names_the_commit_that_was_loaded():
    recording = sh.record(MINI.name, ["In May"], revision=MINI.revision, layers=[0])
    assert (recording.model, recording.revision) == (MINI.name, MINI.revision)


def test_a_damaged_cache_is_recorded_again(folder, tmp_path):
    expected = Model(str(folder)).record(PROMPTS)
    (path,) = (tmp_path / "cache").rglob("*.safetensors")
    flip_a_bit(path, -2)
    again = Model(str(folder)).record(PROMPTS)
    for site in expected:
        assert_array_equal(again[site], expected[site])


def test_a_cache_of_format_1_is_served(folder, tmp_path):
    Model(str(folder)).record(PROMPTS)
    (path,) = (tmp_path / "cache").rglob("*.safetensors")
    answers = pd.DataFrame({"correct": [1.0, 0.0, np.nan]}).to_json(orient="table", index=False)
    provenance = json.dumps({"device": "cpu", "precision": "float32", "seconds": 1})
    save_file({"LP": np.ones((3, 3, 32))}, path, {"provenance": provenance, "answers": answers})
    for old in (Model(str(folder)).record(PROMPTS), sh.Recording.load(path)):
        assert (old["LP"] == 1).all() and old.accuracy == 0.5 and old.layers == [0, 1, 2]


@pytest.mark.parametrize("revision", [None, "main"])
def test_a_rewritten_folder_is_another_model(revision, folder, make_model, tokenizer):
    model, other = Model(str(folder), revision), make_model(initializer_range=0.1)
    before = model.key
    model.record(PROMPTS)
    assert model.load() is model.load()
    other.save_pretrained(folder)
    assert model.key != before
    expected = sh.record(other, PROMPTS, tokenizer=tokenizer)["LP"]
    assert_allclose(model.record(PROMPTS)["LP"], expected, atol=1e-5)
