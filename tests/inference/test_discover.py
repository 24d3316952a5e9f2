import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapehappens import discover, shapes, sweep
from shapehappens.manifolds.planted import plant

WEEK = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def quick(X, y, **options):
    return discover(X, y, n_permutations=99, **options)


def months_as_arbitrary_vectors(rng, n=150):
    days = rng.integers(0, 360, n)
    return rng.normal(size=(12, 40))[days // 30] + 0.1 * rng.normal(size=(n, 40)), days


@pytest.mark.parametrize(
    "shape",
    [
        "linear",
        "log_linear",
        "semicircular",
        "log_semicircular",
        "circular",
        "cluster",
        "sphere",
        "cylinder",
        "flat",
    ],
)
def test_a_planted_shape_is_found_in_its_layer(shape, rng, draw_labels):
    y = draw_labels(shape, 120)
    X = rng.normal(size=(120, 3, 30))
    X[:, 1] = plant(shape, y, 30, 0.1, rng)
    found = quick(X, y)
    assert (found.best, found.layer) == (shape, 1)
    assert shape in found.verdict
    row = found.summary().loc[shape]
    assert row["score"] > row["chance"] + 1


@pytest.mark.parametrize(
    ("layers", "repeats", "jitter"), [(1, 1, 0), (10, 1, 0), (2, 5, 0), (2, 5, 1e-5)]
)
def test_noise_has_no_shape(layers, repeats, jitter, rng):
    def run():
        rows = np.repeat(np.arange(40 // repeats), repeats)
        X = rng.normal(size=(40, layers, 8))[rows] + jitter * rng.normal(size=(40, layers, 8))
        return quick(X, rng.uniform(1, 9, 40)[rows], shapes=["linear", "circular"])

    results = [run() for _ in range(60)]
    assert np.mean([found.best is not None for found in results]) <= 0.05
    assert 0.35 < np.mean([found.p_structure for found in results]) < 0.65
    assert results[0].n_rows == 40 // repeats


def test_arbitrary_month_vectors_are_clusters_once_grouped(rng):
    X, days = months_as_arbitrary_vectors(rng)
    found = quick(X, days, groups=days // 30)
    assert (found.best, found.n_values, found.too_few_values) == ("cluster", 12, False)
    circle = found.summary().loc["circular"]
    assert circle["score"] > 3 > 1.2 > circle["held_out"]  # the paper's score is fooled


def test_dates_are_grouped_by_month_without_being_told(rng):
    dates = pd.Series(pd.date_range("2023-01-01", "2023-12-31", freq="3D"))
    X = rng.normal(size=(12, 40))[dates.dt.month - 1] + 0.1 * rng.normal(size=(len(dates), 40))
    assert quick(X, dates).best == "cluster"
    assert (
        quick(plant(shapes.Circular(365), dates.dt.day_of_year, 20, 0.1, rng), dates).best
        == "circular"
    )


def test_dates_with_a_weekly_period_are_not_grouped_by_month(rng):
    dates = pd.Series(pd.date_range("2023-01-01", "2023-12-31", freq="3D"))
    X = plant(shapes.Circular(7), dates.dt.day_of_week, 20, 0.1, rng)
    assert quick(X, dates, period=7).best == "circular"


def test_unequal_groups_do_not_invent_an_order(rng):
    def p_order():
        y = np.clip(np.round(rng.normal(0, 2.5, 90)), -6, 6).astype(int)
        X = 0.5 * rng.normal(size=(13, 30))[y] + rng.normal(size=(90, 30))
        return quick(X, y, shapes=["linear", "semicircular"]).p_order

    assert np.mean([p_order() <= 0.1 for _ in range(100)]) <= 0.18


def test_classes_are_not_ordered_by_the_groups_inside_them(rng):
    months = rng.integers(0, 12, 100)
    found = quick(plant("cluster", months // 3, 20, 0.1, rng), months // 3, groups=months)
    assert (found.best, found.n_values) == ("cluster", 4)
    assert "too few" in found.verdict


@pytest.mark.parametrize("labels", [np.arange(7), np.arange(1, 8), np.array(WEEK)])
@pytest.mark.parametrize(("repeats", "noise"), [(1, 0), (10, 0), (20, 0.3)])
def test_seven_weekdays_on_a_circle(labels, repeats, noise, rng):
    days = np.repeat(np.arange(7), repeats)
    assert quick(plant(shapes.Circular(7), days, 20, noise, rng), labels[days]).best == "circular"


@given(
    st.integers(0, 1000),
    st.floats(0.01, 1000),
    st.integers(-2, 3),
    st.sampled_from(["f2", "f4", "f8"]),
)
def test_the_verdict_ignores_row_order_units_scale_and_precision(seed, unit, power, dtype):
    rng = np.random.default_rng(seed)
    y = rng.integers(1, 25, 70)
    X = plant(rng.choice(["linear", "log_linear", "circular"]), y, 15, 0.5, rng)
    order = rng.permutation(70)
    before, after = quick(X, y), quick((X * 10.0**power).astype(dtype)[order], unit * y[order])
    assert (after.best, after.ties, after.p_order) == (before.best, before.ties, before.p_order)


def test_close_shapes_are_named_as_ties_only_when_the_data_cannot_decide(rng):
    y = rng.uniform(0, 1, 100) - 0.5
    noisy = [quick(plant("linear", y, 200, 0.85, rng), y) for _ in range(5)]
    assert sum({"linear", "semicircular"} <= {found.best, *found.ties} for found in noisy) >= 3
    assert quick(plant("linear", y, 200, 0.05, rng), y).ties == ()


def test_categories_and_two_classes(rng):
    kinds = rng.choice(["cat", "dog"], 60)
    found = quick(plant("cluster", kinds, 10, 0.3, rng), kinds)
    assert (found.best, list(found.table["shape"])) == ("cluster", ["cluster"])
    binary = quick(plant("cluster", kinds, 10, 0.3, rng), kinds == "cat")
    assert (binary.best, binary.too_few_values) == ("cluster", True)


def test_a_period_a_function_and_a_sample(rng):
    hours = rng.uniform(0, 72, 200)
    X = plant(shapes.Circular(24), hours, 10, 0.1, rng)
    assert quick(X, hours, period=24).best == "circular"

    def chord(a, b):
        return abs(np.sin(np.pi * (a - b) / 24))

    found = quick(X, hours, shapes=["linear", chord], max_rows=50)
    assert (found.best, found.n_rows, found.n_given) == ("chord", 50, 200)


def test_the_score_is_that_of_sweep_and_the_projection_keeps_the_rows(rng):
    y = np.sort(rng.uniform(1, 9, 60))
    X = plant("linear", y, 80, 0.1, rng)
    found = quick(X, y, alpha=0.1)
    assert found.table["score"].to_numpy() == pytest.approx(
        sweep(X, y, found.table["shape"], 0.1)["score"]
    )
    order = rng.permutation(60)
    assert np.corrcoef(quick(X[order], y[order]).projection["x"], y[order])[0, 1] > 0.95


def test_many_rows_cost_no_more_than_their_sample(rng):
    y = rng.integers(1, 200_000, 100_000)
    assert quick(plant("linear", y, 4, 0.1, rng), y, max_rows=60).best == "linear"


def test_constant_activations_have_no_shape():
    assert quick(np.ones((30, 2, 4)), np.arange(30)).best is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": np.arange(5)}, "60 labels but 5 groups"),
        ({"groups": [None] * 60}, "group at index 0 is missing"),
        ({"groups": np.arange(60) % 6}, "word that carries the label"),
        ({"groups": np.zeros(60)}, "one group"),
        ({"period": -1}, "must be positive"),
        ({"alpha": "big"}, "alpha must be"),
    ],
)
def test_bad_options_name_the_cause(options, message, rng):
    with pytest.raises(ValueError, match=message):
        quick(rng.normal(size=(60, 4)), np.arange(60), **options)
