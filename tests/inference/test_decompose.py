import numpy as np
import pandas as pd
import pytest

from shapehappens import decompose, plant, shapes
from shapehappens._support.arrays import Activations

NUMBERS = np.arange(1, 151)
WEEK = pd.DataFrame({"day": np.arange(168) // 24, "hour": np.arange(168) % 24})


def circle(y, period, rng, noise=0.0):
    return plant(shapes.Circular(period), np.asarray(y), 40, noise, rng)


def named(found):
    return sorted(zip(found.parts["label"], found.parts["shape"], strict=True))


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_helix_gives_its_trend_its_periods_and_their_shares(noise, rng):
    axes = np.linalg.qr(rng.normal(size=(40, 6))).Q.T
    waves = [shapes.Circular(period).coordinates(NUMBERS) for period in (10, 7.3)]
    signal = np.c_[NUMBERS / NUMBERS.std(), waves[0], waves[1] / 2, 0.4 * (-1) ** NUMBERS] @ axes
    X = np.stack([rng.normal(size=(150, 40)), signal + noise * rng.normal(size=(150, 40))], axis=1)
    parts = decompose(Activations.of(X, [2, 9]), NUMBERS).parts.sort_values("period")
    assert list(parts) == ["label", "shape", "period", "layer", "share", "p"]
    assert parts["period"].tolist() == pytest.approx([2, 7.3, 10, np.nan], rel=0.005, nan_ok=True)
    shares = np.array([0.16, 0.25, 1, 1]) / (2.41 + 40 * noise**2)
    assert parts["share"].tolist() == pytest.approx(shares, abs=0.02)
    assert set(parts["layer"]) == {9} and parts["p"].max() <= 0.01


@pytest.mark.parametrize(
    "y", [NUMBERS / 100, np.random.default_rng(0).uniform(0, 1.5, 150), np.arange(3000) / 2000]
)
def test_a_period_is_in_the_labels_unit_however_they_are_spaced(y, rng):
    (period,) = decompose(circle(y, 0.13, rng, 0.2), y).parts["period"]
    assert period == pytest.approx(0.13, rel=0.01)


@pytest.mark.parametrize("y", [np.arange(240) % 12, np.arange(240) % 24, np.arange(200)])
def test_a_noisy_half_circle_is_no_helix(y):
    draws = (plant("semicircular", y, 64, 1, np.random.default_rng(seed)) for seed in range(6))
    shapes = [decompose(X, y).parts["shape"].tolist() for X in draws]
    assert not any("circular" in each for each in shapes)
    assert sum(each in (["curve"], ["linear"]) for each in shapes) >= 4


@pytest.mark.parametrize("period", [150, 60])
def test_a_line_and_a_slow_circle_are_both_found(period, rng):
    found = decompose(
        plant("linear", NUMBERS, 40, 0.1, rng) + circle(NUMBERS, period, rng), NUMBERS
    )
    assert named(found) == [("label", "circular"), ("label", "linear")]
    assert found.parts["period"].max() == pytest.approx(period, rel=0.03)


def test_curves_walks_and_words_have_no_period(rng, open_curve):
    for _ in range(3):
        noise = 0.1 * rng.normal(size=(150, 64))
        words = rng.normal(size=(50, 64))[NUMBERS % 50]
        curve = open_curve(NUMBERS) + noise  # its ends may happen to meet
        assert not decompose(curve, NUMBERS).parts["period"].lt(140).any()
        assert named(decompose(noise.cumsum(axis=0), NUMBERS)) == [("label", "curve")]
        assert named(decompose(words + noise, NUMBERS % 50)) == [("label", "cluster")]


def test_two_circles_are_told_from_one_and_from_none(rng):
    day, hour = circle(WEEK["day"], 7, rng), circle(WEEK["hour"], 24, rng)
    noise = 0.2 * rng.normal(size=(168, 40))
    both = decompose(day + hour + noise, WEEK)
    assert dict(zip(both.parts["label"], both.parts["period"], strict=True)) == {
        "day": 7,
        "hour": 24,
    }
    assert "day: circular(7)" in str(both) and "layer" not in str(both)
    assert named(decompose(hour + noise, WEEK)) == [("hour", "circular")]
    assert named(decompose(noise, WEEK)) == [] and str(decompose(noise, WEEK)).startswith("No part")


@pytest.mark.parametrize("repeats", [1, 3])
def test_an_interaction_is_found_only_where_the_labels_do_not_add_up(repeats, rng):
    y = pd.concat([WEEK[WEEK["hour"] < 10]] * repeats)
    added = rng.normal(size=(7, 40))[y["day"]] + circle(y["hour"], 10, rng, 0.2)
    twist = np.outer((y["day"] - 3) * (y["hour"] - 4.5), rng.normal(size=40)) / 40
    assert named(decompose(added, y)) == [("day", "cluster"), ("hour", "circular")]
    assert ("day × hour", "interaction") in named(decompose(added + twist, y))


def test_an_interaction_that_is_not_smooth_is_found_where_cells_repeat(rng):
    cells = np.arange(300) % 100
    y = pd.DataFrame({"row": cells // 10, "column": cells % 10})
    for _ in range(4):
        X = 0.3 * rng.normal(size=(100, 40))[cells] + rng.normal(size=(300, 40))
        assert ("row × column", "interaction") in named(decompose(X, y))


def test_eight_leaves_make_a_hierarchy_only_if_their_branches_differ(rng):
    leaves = np.arange(80) % 8
    y = pd.DataFrame({"leaf": leaves, "branch": leaves // 4}).map("abcdefgh".__getitem__)
    flat = rng.normal(size=(8, 40))[leaves] + 0.5 * rng.normal(size=(80, 40))
    assert named(decompose(flat, y)) == [("leaf", "cluster")]
    tree = decompose(flat + rng.normal(size=(2, 40))[leaves // 4], y)
    assert named(tree) == [("branch > leaf", "hierarchy"), ("leaf", "cluster")]


def test_a_hierarchy_gets_the_same_p_whichever_eigenvectors_the_processor_picks(rng, monkeypatch):
    leaves = np.arange(80) % 8
    y = pd.DataFrame({"leaf": leaves, "branch": leaves // 4}).map("abcdefgh".__getitem__)
    X = rng.normal(size=(8, 40))[leaves] + 0.5 * rng.normal(size=(80, 40))
    X += 0.6 * rng.normal(size=(2, 40))[leaves // 4]
    eigh = np.linalg.eigh

    def in_other_axes(matrix):
        turn = np.linalg.qr(rng.normal(size=matrix.shape)).Q
        sizes, axes = eigh(turn.mT @ matrix @ turn)
        return sizes, turn @ axes

    expected = decompose(X, y).parts.set_index("shape")["p"]["hierarchy"]
    monkeypatch.setattr(np.linalg, "eigh", in_other_axes)
    again = {decompose(X, y).parts.set_index("shape")["p"]["hierarchy"] for _ in range(5)}
    assert again == {expected} and expected > 0.001


def test_covariates_and_blocks_are_removed_first(rng):
    z, items = NUMBERS + rng.normal(0, 30, 150), NUMBERS % 30
    X = plant("linear", z, 40, 0.1, rng) + circle(NUMBERS, 10, rng)
    assert len(decompose(X, NUMBERS).parts) == 2
    assert named(decompose(X, NUMBERS, covariates=z)) == [("label", "circular")]
    X = rng.normal(size=(30, 40))[items] + 0.2 * rng.normal(size=(150, 40))
    assert decompose(X, items % 2).parts.empty
    assert decompose(X, items % 2, blocks=items).parts.empty


@pytest.mark.parametrize("names", [["size"], ["size", "side"]])
def test_a_few_blocks_with_several_labels_are_left_out(names, rng):
    items = NUMBERS % 30
    y = pd.DataFrame({"size": items % 10, "side": np.array(["left", "right"])[NUMBERS // 76]})
    y.loc[0, "size"] = 7
    X, kept = circle(items % 10, 10, rng, 0.1), items != items[0]
    found = decompose(X, y[names], blocks=items)
    assert (found.n_rows, found.n_given) == (145, 150) and len(found.warnings) == 1
    assert "5 of 150 rows shared a block with another label" in found.verdict
    without = decompose(X[kept], y[names][kept], blocks=items[kept])
    assert found.titles == without.titles and found.titles[0] == "size: circular(10)"


def test_a_label_that_varies_only_in_blocks_that_are_left_out_has_no_part(rng):
    y = pd.DataFrame({"rare": (NUMBERS == 1) * 1, "size": NUMBERS % 10})
    X = circle(y["size"], 10, rng, 0.1)
    assert decompose(X, y["rare"], blocks=NUMBERS % 30).parts.empty
    assert decompose(X, y, blocks=NUMBERS % 30).titles[0] == "size: circular(10)"


@pytest.mark.parametrize("y", [NUMBERS, NUMBERS % 2, WEEK[:150]])
def test_constant_activations_have_no_part(y):
    assert decompose(np.ones((150, 2, 3)), y).parts.empty


def test_a_bad_column_is_named(rng):
    with pytest.raises(ValueError, match=r"column 'same'.*constant"):
        decompose(rng.normal(size=(168, 3)), WEEK.assign(same=1))
