"""Inputs that a first attempt at a verdict gets wrong, each with no option passed."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import shapehappens as sh
from shapehappens._support.arrays import Activations

MONTHS = np.arange(120) % 12
VALUES = np.arange(120) % 24


def quick(X, y, **options):
    return sh.discover(X, y, n_permutations=199, **options)


@pytest.mark.parametrize("group", [VALUES // 12, (VALUES + 6) // 12 % 2, VALUES // 6])
def test_groups_with_no_order_inside_are_clusters(group, rng):
    def draw():
        X = rng.normal(size=(4, 60))[group] + rng.normal(size=(24, 60))[VALUES]
        return X + 0.3 * rng.normal(size=X.shape)

    results = [quick(draw(), VALUES) for _ in range(20)]
    assert [found.best for found in results].count("cluster") >= 17  # 19 are expected
    assert sum(found.verdict.startswith("No order is shown") for found in results) >= 17
    assert any("a few groups" in found.verdict for found in results)
    assert sh.decompose(draw(), VALUES).parts["shape"].tolist() == ["cluster"]


def test_an_order_inside_two_groups_still_shows(rng):
    X = rng.normal(size=(2, 60))[VALUES // 12] / 4 + sh.plant("linear", VALUES, 60, 0.1, rng)
    assert quick(X, VALUES).best not in (None, "cluster")


def test_a_few_huge_rows_are_set_aside_at_every_layer_and_named(rng):
    X = np.stack([sh.plant("circular", MONTHS, 40, 0.2, rng) for _ in range(3)], axis=1)
    X[[5, 30, 77], 1] += 10 * rng.normal(size=40)
    found = quick(X, MONTHS)
    assert set(found.by_layer["best"]) == {"circular"} and found.n_rows == 117
    for result in (found, sh.decompose(X, MONTHS), sh.arrange(X, MONTHS, n_rotations=99)):
        assert "(rows 5, 30, 77)" in result.verdict
    assert sh.arrange(X[:, 1], MONTHS, n_rotations=99).kind == "ring"


def test_a_rare_class_far_from_the_rest_is_kept(rng):
    is_rare = np.arange(100) < 10
    found = quick(rng.normal(size=(100, 20)) + 30 * is_rare[:, None], is_rare)
    assert (found.best, found.n_rows) == ("cluster", 100)


@pytest.mark.parametrize("loudness", [20, 200])
def test_a_label_that_can_be_read_is_never_said_to_have_no_shape(loudness, rng, tmp_path):
    X = sh.plant("circular", MONTHS, 40, 0.2, rng)
    X += loudness * np.outer(rng.normal(size=120), rng.normal(size=40) / 6)
    found = quick(X, MONTHS)
    assert found.best is None and "undecided" in found.verdict and "blocks" in found.verdict
    assert "undecided" in sh.decompose(X, MONTHS).verdict
    found.geometry.save(tmp_path / "geometry")
    assert sh.discover(sh.Geometry.load(tmp_path / "geometry")).verdict == found.verdict
    assert quick(X, rng.permutation(MONTHS)).verdict.startswith("No shape")


def test_one_dimension_in_which_words_differ_loudly_leaves_the_order_undecided(rng):
    X = sh.plant("circular", MONTHS, 40, 0.2, rng)
    X[:, 0] += 10 * rng.normal(size=12)[MONTHS]
    assert "undecided: one appears if you divide" in quick(X, MONTHS).verdict
    assert quick(X / X.std(axis=0), MONTHS).best == "circular"


def test_what_only_a_covariate_lets_a_probe_read_is_no_shape(rng):
    z = MONTHS + rng.normal(0, 2, 120)
    X = sh.plant("linear", z, 300, 0.05, rng)
    assert quick(X, MONTHS, covariates=z).verdict.startswith("No shape")


def test_long_frames_in_a_plain_array_do_not_hide_two_classes(rng):
    frame, word = np.divmod(np.arange(192), 24)
    for _ in range(4):
        X = rng.normal(size=(24, 100))[word] + 0.5 * rng.normal(size=(2, 100))[word // 12]
        X += 8 * rng.normal(size=(8, 100))[frame] + 0.5 * rng.normal(size=X.shape)
        found = quick(X, np.where(word < 12, "animal", "object"))
        assert found.best == "cluster" or "blocks" in found.verdict


def test_cluster_claims_no_more_than_repeats_would_give(rng):
    verdict = quick(
        sh.plant("cluster", MONTHS, 30, 0.1, rng), [f"class {m}" for m in MONTHS]
    ).verdict
    assert verdict.startswith("No order") and "as repeats would be" in verdict


@pytest.mark.parametrize(
    ("held", "best"),
    [("line", "linear"), ("ring", "circular"), ("years", "cluster"), ("months", "cluster")],
)
def test_dates_over_decades(held, best, rng):
    dates = pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(0, 365 * 72, 400), "D")
    X = {
        "line": sh.plant("linear", dates.year + dates.day_of_year / 366, 30, 0, rng),
        "ring": sh.plant(sh.shapes.Circular(365), dates.day_of_year, 30, 0, rng),
        "years": rng.normal(size=(72, 30))[dates.year - 1950],
        "months": rng.normal(size=(13, 30))[dates.month],
    }[held]
    assert quick(X + 0.1 * rng.normal(size=X.shape), dates).best == best


def test_a_unit_that_values_far_apart_share_hides_no_order(rng):
    counts, units = np.tile([1, 2, 3, 5, 8, 12], 4), np.repeat([1, 7, 30, 365], 6)
    words = pd.DataFrame({"word": [f"{a} {1000 + b}" for a, b in zip(counts, units, strict=True)]})
    X = sh.plant("log_linear", counts * units, 100, 0.05, rng)
    assert quick(Activations.of(X, None, words), counts * units).best == "log_linear"


def test_a_geometry_finds_its_period_again(rng):
    y = np.arange(180) % 60
    found = quick(sh.plant(sh.shapes.Circular(20), y, 30, 0.1, rng), y)
    again = sh.discover(found.geometry, shapes=["circular"])
    assert (again.best, again.shapes["circular"].period) == ("circular", 20)


@pytest.mark.parametrize("shape", ["circular", "linear"])
def test_the_unit_of_the_labels_does_not_matter(shape, rng):
    X = sh.plant(shape, VALUES, 30, 0.1, rng)
    found, tiny = quick(X, VALUES), quick(X, 1e-10 * VALUES)
    assert (tiny.best, tiny.gap) == (shape, found.gap)


def test_a_line_and_a_long_period_are_written_for_a_reader(rng):
    assert "straight line" in quick(sh.plant("linear", VALUES, 30, 0.01, rng), VALUES).verdict
    assert str(sh.shapes.Circular(100_010.0)) == "circular(100010)"


def test_many_narrow_rows_take_a_few_times_their_own_memory(rng):
    y = rng.integers(0, 24, 100_000)
    X = sh.plant("circular", y, 16, 1, rng).astype(np.float32)
    tracemalloc.start()
    best = quick(X, y).best
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert best == "circular" and peak < 150e6


@pytest.mark.parametrize("size", [1e3, 1e7])
def test_one_huge_coordinate_makes_no_rows_copies(size, rng):
    y = np.arange(2000) % 12
    X = sh.plant("circular", y, 16, 0.3, rng)
    X[::2, 0] += size
    found = quick(X, y)
    assert found.n_rows == 2000 and "undecided" in found.verdict


@pytest.fixture
def recording(rng):
    """Twelve words on a circle, in four long frames."""
    prompts = sh.from_templates([f"{start} {{word}}" for start in "ABCD"], word=range(12))
    prompts["label"] = prompts["word"]
    X = sh.plant("circular", prompts["word"], 40, 0.1, rng)
    X += rng.normal(size=(4, 40)).repeat(12, axis=0)
    tokens = pd.DataFrame(dict.fromkeys(["word", "LP"], prompts["word"].astype(str)))
    return sh.Recording({"word": X[:, None], "LP": 0 * X[:, None]}, prompts=prompts, tokens=tokens)


@pytest.mark.parametrize("tool", [sh.discover, sh.decompose, sh.arrange])
def test_a_whole_recording_gives_what_its_site_does(tool, recording):
    expected = tool(recording["word"], recording.prompts["label"]).verdict
    assert "within 4 frames" in expected
    assert tool(recording, "label").verdict == expected
    assert tool(recording, "label", site="word", blocks="template").verdict == expected
    assert tool(recording, "label", site="LP").verdict != expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: sh.discover(r, "lable"), "y='lable' is no column.*text, template, word"),
        (lambda r: sh.discover(r, "label", site="TE"), "sites with site=: word, LP"),
        (lambda r: sh.discover({"a": r["word"], "b": r["LP"]}, MONTHS[:48]), "site=: a, b"),
        (lambda r: sh.discover(r["word"], MONTHS[:48], site="word"), "needs a whole Recording"),
        (lambda r: sh.discover(r, "label", baseline="untrained"), "untrained=True"),
        (lambda r: sh.discover(r, "label", [sh.discover(r, "label")]), r"found\.shapes"),
        (lambda r: sh.from_templates("{day}", day={"Monday": 1}), r"list\(day\)"),
    ],
)
def test_a_wrong_argument_says_what_to_pass(call, message, recording):
    with pytest.raises((ValueError, TypeError), match=message):
        call(recording)


def test_a_baseline_may_be_a_recording_too(recording):
    assert sh.discover(recording, "label", baseline=recording).exceeds_baseline is False


def test_the_design_follows_rows_that_are_shuffled_in_place(recording):
    states, y = recording["word"].copy(), recording.prompts["label"].to_numpy().copy()
    expected, view = quick(states, y).verdict, states[:, 0]
    for each in (states, y):
        np.random.default_rng(1).shuffle(each)
    assert quick(view, y).best == "circular"
    states *= 2
    assert quick(states, y).verdict == expected


def test_two_recordings_of_natural_text_keep_their_documents_apart(rng):
    def recorded(words):
        texts = [f"On {word}, and again on {word}." for word in words]
        prompts = sh.occurrences(texts, range(12))
        X = sh.plant(sh.shapes.Circular(12), prompts["word"], 30, 0.2, rng)
        X += rng.normal(size=(len(texts), 30))[prompts["document"]] / 5
        tokens = prompts[["word"]].astype(str)
        return sh.Recording({"word": X}, prompts=prompts, tokens=tokens)["word"], prompts["word"]

    (first, a), (second, b) = (recorded(rng.permutation(36) % 12) for _ in range(2))
    found = quick(np.concatenate([first, second]), np.r_[a, b])
    assert (found.best, found.geometry.independent) == ("circular", "72 blocks")
