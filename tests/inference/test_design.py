"""The designs that a researcher writes first, with no option passed."""

import numpy as np
import pandas as pd
import pytest

import shapehappens as sh
from shapehappens._support.arrays import Activations
from shapehappens.inference.permutation import shuffles

FRAMES, ITEMS = np.divmod(np.arange(120), 24)
MONTHS = np.arange(48) % 12 + 1


def quick(X, y, **options):
    return sh.discover(X, y, n_permutations=199, **options)


def spelled(words, rng):
    """A network that knows nothing: each character at each place has a vector of its own."""
    words = list(map(str, words))
    vectors = rng.normal(size=(8, 128, 300))
    X = np.array([sum(vectors[at, ord(c)] for at, c in enumerate(word[::-1])) for word in words])
    design = pd.DataFrame({"word": [" ".join(str(ord(c)) for c in word) for word in words]})
    return Activations.of(X + 0.1 * rng.normal(size=X.shape), None, design)


def test_a_frame_cancels_however_long_it_is(rng):
    X = sh.plant("circular", MONTHS, 40, 0.05, rng) + rng.normal(size=(4, 40))[np.arange(48) // 12]
    assert quick(X, MONTHS).best == "circular"


@pytest.mark.parametrize("frame", [0, 1, 5])
def test_near_copies_count_once_and_a_real_class_still_shows(frame, rng):
    X = rng.normal(size=(24, 60))[ITEMS] + frame * rng.normal(size=(5, 60))[FRAMES]
    X += 0.3 * rng.normal(size=X.shape)
    classes = np.array(["a", "b"])[ITEMS % 2]
    assert quick(X, classes).best is None
    found = quick(X + rng.normal(size=(2, 60))[ITEMS % 2], classes)
    assert found.best == "cluster" and "sets of near-copies" in found.verdict
    assert found.geometry.n_independent <= 24


def test_independent_rows_are_not_joined(rng):
    X = rng.normal(size=(2, 60))[ITEMS % 2] + rng.normal(size=(120, 60))
    assert "120 rows taken as independent" in quick(X, ITEMS % 2).verdict


def test_a_recording_knows_its_words_and_frames(make_model, tokenizer, tmp_path):
    words = [f"{a}{b}{a}" for a in "bcdfgh" for b in "aeio"]
    prompts = sh.from_templates([f"{start} {{word}}" for start in "ABCDE"], word=words)
    labels = pd.Series(np.random.default_rng(0).permutation(24)[ITEMS] % 2).map(str) + "x"
    sh.record(make_model(), prompts, tokenizer=tokenizer).save(tmp_path / "states.safetensors")
    states = sh.Recording.load(tmp_path / "states.safetensors")
    for X, y in [
        (states["word"], labels),
        (states["LP"][:, -1], labels),
        (states["word"][FRAMES > 1, 1:], labels[FRAMES > 1]),
    ]:
        assert "24 words taken as independent" in quick(X, y).verdict
    assert "120 blocks" in quick(states["word"], labels, blocks=np.arange(120)).verdict


def test_a_token_that_every_row_has_says_nothing(make_model, tokenizer):
    prompts = sh.make_task("date", 60)
    states = sh.record(make_model(), prompts, tokenizer=tokenizer)["LP"]
    assert quick(states, prompts["group"]).geometry.independent == "60 rows"


@pytest.mark.parametrize(
    "numbers", [range(1900, 2001), range(1950, 2021), range(1, 201), range(1, 301), range(1, 41)]
)
def test_shared_digits_are_no_order_and_hide_none(numbers, rng):
    y = np.array(numbers)
    networks = [spelled(y, rng) for _ in range(8)]
    results = [quick(X, y) for X in networks]
    assert sum(found.best in (None, "cluster") for found in results) >= 7
    assert any("such as a digit" in found.verdict for found in results)
    X = networks[-1]
    assert quick(np.asarray(X), y).best not in (None, "cluster")  # without its design
    assert quick(X + 15 * sh.plant("linear", y, 300, 0, rng), y).best not in (None, "cluster")


def test_a_token_that_most_early_years_share_is_no_order(rng):
    """Common years have a token of their own, and rare ones begin with their century's."""
    y = np.arange(1821, 2021)
    is_rare = (y < 1885) & (rng.random(len(y)) < 0.75)
    words = [f"18 {year}" if rare else str(year) for year, rare in zip(y, is_rare, strict=True)]
    X = rng.normal(size=(200, 1000)) + 0.25 * np.outer(is_rare, rng.normal(size=1000))
    known = Activations.of(X, None, pd.DataFrame({"word": words}))
    assert quick(known, y).best in (None, "cluster")
    assert set(sh.decompose(known, y).parts["shape"]) <= {"cluster"}
    assert quick(known + 15 * sh.plant("linear", y, 1000, 0, rng), y).best == "linear"


def test_decompose_names_the_digits_behind_a_period(rng):
    y = np.arange(1900, 2000)
    for X in [spelled(y, rng) for _ in range(3)]:
        found = sh.decompose(X, y)
        assert not found.parts["period"].le(10.5).any()
        assert "5, 3.33, 2.5, 2 are left out" in found.verdict and "digit" in found.verdict
    circle = 40 * sh.plant(sh.shapes.Circular(10), y, 300, 0, rng)
    assert sh.decompose(X + circle, y).parts["period"].max() == pytest.approx(10, rel=0.01)


def test_half_a_year_and_six_hours_are_undecided(rng):
    days = pd.date_range("2023-01-01", "2023-06-30")
    times = [f"{hour}:{minute:02}" for hour in range(9, 15) for minute in range(0, 60, 5)]
    dates = spelled([f"{day.day}{'abcdef'[day.month - 1]}" for day in days], rng)
    for X, y in [(dates, days), (dates, days.day_of_year), (np.asarray(dates), days)]:
        assert "undecided" in quick(X, y).verdict
    assert "undecided" in quick(spelled(times, rng), times).verdict


def test_a_shuffle_keeps_blocks_and_gives_a_word_one_place_in_all_of_them(rng):
    blocks, words = np.divmod(np.arange(30), 10)
    orders = shuffles(words[:, None], blocks, 50, rng)
    assert (orders // 10 == blocks).all() and (orders[:, :10] == orders[:, 20:] - 20).all()
    assert len(np.unique(orders, axis=0)) == 51


@pytest.mark.parametrize(
    ("shape", "y", "typed"), [("circular", MONTHS, 21), ("linear", np.arange(1900, 2000), 19050)]
)
def test_a_mistyped_label_is_left_out_and_named(shape, y, typed, rng):
    X = sh.plant(shape, y, 30, 0.1, rng)
    found = quick(X, np.r_[y[:-1], typed])
    assert (found.best, found.n_rows) == (shape, len(y) - 1) and f"({typed})" in found.verdict


def test_decompose_leaves_it_out_too(rng):
    y = np.arange(1, 151)
    X = sh.plant("linear", y, 30, 0.1, rng) + sh.plant(sh.shapes.Circular(10), y, 30, 0, rng)
    found = sh.decompose(X, np.where(y == 55, 555, y))
    assert sorted(found.parts["shape"]) == ["circular", "linear"] and "555" in found.verdict


def test_a_series_that_doubles_has_no_far_out_label(rng):
    y = 2.0 ** np.arange(12)
    found = sh.discover(sh.plant("log_linear", y, 30, 0.02, rng), y)
    assert (found.best, found.warnings) == ("log_linear", ())


@pytest.mark.parametrize(
    "call", [sh.discover, sh.decompose, sh.sweep, lambda X, y: sh.SMDS().fit(X, y)]
)
def test_pandas_rows_in_another_order_are_refused(call, rng):
    X, y = pd.DataFrame(sh.plant("linear", MONTHS, 5, 0.1, rng)), pd.Series(MONTHS)
    with pytest.raises(ValueError, match=r"different indexes.*y\.loc\[X\.index\]"):
        call(X, y.sample(frac=1, random_state=0))
    call(X, y.set_axis(y.index + 100))


def test_a_small_grid_is_sixteen_places(rng):
    cells = np.tile(np.c_[np.arange(16) // 4, np.arange(16) % 4], (4, 1))
    found = sh.discover(sh.plant("flat", cells, 30, 0.1, rng), cells)
    assert (found.best, found.n_values) == ("flat", 16) and "16 places" in found.verdict
    words = sum(rng.normal(size=(4, 200))[column] for column in cells.T)
    assert sh.discover(words + rng.normal(size=words.shape), cells).best == "cluster"


@pytest.mark.parametrize("squeeze", [1, np.cos(np.radians(47))])
def test_the_map_of_a_country_is_flat(squeeze, rng):
    for _ in range(4):
        places = pd.DataFrame({"lat": rng.uniform(43, 51, 80), "lon": rng.uniform(-4, 8, 80)})
        X = (places * [1, squeeze]).to_numpy() @ np.eye(2, 30) + 0.5 * rng.normal(size=(80, 30))
        assert quick(X, places).best == "flat"


def test_five_values_get_their_exact_p(rng):
    y = np.arange(40) % 5
    found = quick(sh.plant("linear", y, 20, 0.01, rng), y)
    assert found.p_order == pytest.approx(1 / 60) and "1 in 60" in found.verdict


@pytest.mark.parametrize("call", [sh.discover, sh.decompose])
def test_one_label_in_two_units_is_refused(call, rng):
    celsius = rng.uniform(-10, 35, 60)
    y = pd.DataFrame({"C": celsius, "F": np.round(1.8 * celsius + 32, 1)})
    with pytest.raises(ValueError, match="'C' and 'F' are one label"):
        call(sh.plant("linear", celsius, 10, 0.1, rng), y)


def test_a_lead_over_the_baseline_that_is_not_shown_is_not_denied(rng):
    days = np.arange(28) % 7
    X = sh.plant("circular", days, 20, 0.05, rng)
    twins = (rng.normal(size=(7, 30, 4))[days] for _ in range(10))
    outcomes = {quick(X, days, baseline=twin).exceeds_baseline for twin in twins}
    assert False not in outcomes and None in outcomes


def test_a_part_is_reported_where_its_share_is_largest(rng):
    y = np.arange(60)
    line = sh.plant("linear", y, 20, 0.01, rng)
    drowned = line + 30 * np.repeat([1, -1], 60)[:, None].reshape(2, 60, 1) * np.eye(1, 20)
    X = np.stack(
        [np.tile(line, (2, 1)) + 0.1 * rng.normal(size=(120, 20)), drowned.reshape(120, 20)], 1
    )
    trend = sh.decompose(X, np.tile(y, 2)).parts.iloc[0]
    assert trend["layer"] == 0 and trend["share"] > 0.7


@pytest.mark.parametrize("share", [0.35, 0.7])
def test_documents_of_one_label_and_of_two_neither_hide_a_ring_nor_fake_one(share, rng):
    is_pure = np.arange(150) < 150 * share
    first = rng.integers(12, size=150)
    y = np.r_[first, np.where(is_pure, first, (first + rng.integers(1, 12, 150)) % 12)]
    documents = np.tile(np.arange(150), 2)
    X = rng.normal(size=(150, 40))[documents] / 3 + rng.normal(size=(300, 40)) / 6
    assert quick(X + rng.normal(size=(12, 40))[y] / 6, y, blocks=documents).best == "cluster"
    found = quick(X + sh.plant(sh.shapes.Circular(12), y, 40, 0, rng), y, blocks=documents)
    assert found.nearest == "circular"
    assert ("90 of 300 rows shared a block" in found.verdict) == (share > 0.5)
