"""Whether a loop closes, and with which period."""

import numpy as np
import pandas as pd
import pytest

from shapehappens import decompose, discover, plant, shapes

MONTHS = np.arange(120) % 12


def quick(X, y, **options):
    return discover(X, y, n_permutations=99, **options)


@pytest.mark.parametrize(
    ("gap", "best"), [(0, "circular"), (0.175, "circular"), (1, "semicircular")]
)
def test_an_arc_gets_the_gap_that_was_left(gap, best, rng):
    y = np.arange(160) % 40
    found = quick(plant(shapes.Circular(40 * (1 + gap)), y, 30, 0.1, rng), y)
    assert found.gap.low <= gap <= found.gap.high and found.gap.estimate == pytest.approx(
        gap, abs=0.03
    )
    assert (found.best, found.warnings) == (best, ())


def test_a_gap_near_the_limit_is_mostly_left_undecided(rng):
    runs = [
        quick(plant(shapes.Circular(12 * 1.27), MONTHS, 30, 0.5, rng), MONTHS) for _ in range(10)
    ]
    undecided = [found for found in runs if found.best == "ordered"]
    assert len(undecided) >= 7
    for found in undecided:
        assert found.gap.low <= 0.25 < found.gap.high and "cannot say whether" in found.verdict


def test_labels_with_no_order_have_no_gap(rng):
    assert np.isnan(quick(plant("cluster", MONTHS, 30, 0.1, rng), MONTHS).gap).all()


@pytest.mark.parametrize("months", [[1, 2, 3, 4, 5, 6, 7], [10, 11, 12, 1, 2, 3, 4]])
def test_part_of_a_named_cycle_is_not_a_loop(months, rng):
    y = np.tile(months, 6)
    names = pd.date_range("2023-01-01", periods=12, freq="MS").month_name()[y - 1]
    found = discover(plant(shapes.Circular(12), y, 20, 0.02, rng), names)
    assert found.best not in ("circular", "cluster", None)
    assert found.gap.estimate == pytest.approx(5 / 7, abs=0.15)


@pytest.mark.parametrize("last", [24, 35, 47, 167])
def test_hours_that_go_round_more_than_once_have_a_period_of_24(last, rng):
    hours = np.tile(np.arange(last + 1), 3)
    X = plant(shapes.Circular(24), hours, 30, 0.1, rng)
    found = quick(X, hours)
    assert found.best == "circular"
    assert found.shapes["circular"].period == pytest.approx(24, rel=0.02)
    assert decompose(X, hours).parts["period"].item() == pytest.approx(24, rel=0.02)


def test_a_period_that_the_data_cannot_tell_from_a_whole_one_is_whole(rng):
    hours = np.arange(144) % 48
    assert "circular(24)" in quick(plant(shapes.Circular(24), hours, 30, 0.3, rng), hours).verdict


@pytest.mark.parametrize("apart", [0, 0.75, 1.5, 3])
def test_discover_and_decompose_agree_on_whether_a_loop_closes(apart, rng):
    angles = 2 * np.pi * MONTHS / 12
    loop = np.c_[np.cos(angles) + apart * MONTHS / 12, np.sin(angles), 0.7 * np.cos(2 * angles)]
    closes = []
    for _ in range(4):
        X = loop @ np.eye(3, 64) + 0.15 * rng.normal(size=(120, 64))
        closes.append(quick(X, MONTHS).best == "circular")
        assert closes[-1] == decompose(X, MONTHS).parts["shape"].eq("circular").any()
    assert apart not in (0, 3) or set(closes) == {apart == 0}
