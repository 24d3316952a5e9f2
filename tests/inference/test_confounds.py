import numpy as np
import pandas as pd
import pytest

from shapehappens import discover, plant, shapes

Y = np.random.default_rng(0).permutation(np.arange(120) % 20 + 1)


def quick(X, y, **options):
    return discover(X, y, n_permutations=99, **options)


def nuisances(design, rng):
    """Return rows in which only a nuisance acts, and the option that names it."""
    if design == "smooth covariate":
        z = Y + rng.normal(0, 4, 120)
        return plant("circular", z, 300, 0, rng), {"covariates": z}
    if design == "covariate of values":
        z = np.digitize(np.arange(21) + rng.normal(0, 3, 21), [7, 14])[Y]
        return rng.normal(size=(3, 300))[z] / 17, {"covariates": pd.DataFrame({"tokens": z})}
    if design == "items":
        blocks = 2 * Y + rng.integers(0, 2, 120)
    else:
        blocks = np.argsort(np.argsort(Y + rng.normal(0, 3, 120))) // 6
    return rng.normal(size=(42, 300))[blocks] / 17, {"blocks": blocks}


DESIGNS = pytest.mark.parametrize(
    "design", ["smooth covariate", "covariate of values", "items", "documents"]
)


@DESIGNS
def test_a_nuisance_fakes_a_shape_until_it_is_named_and_hides_none(design, rng):
    X, options = nuisances(design, rng)
    X = X + 0.05 * rng.normal(size=X.shape)
    assert quick(X, Y).best is not None
    assert quick(X, Y, **options).best is None
    assert quick(X + plant("circular", Y, 300, 0, rng), Y, **options).best == "circular"


@DESIGNS
@pytest.mark.parametrize("test", ["structure", "order"])
def test_p_values_stay_valid_with_more_dimensions_than_rows(design, test, rng):
    def p():
        X, options = nuisances(design, rng)
        X = X + rng.normal(size=X.shape) * rng.uniform(0.02, 0.1, (120, 1))
        if test == "order":  # each value has a vector of its own, in no order
            X += rng.normal(size=(21, 300))[Y] / 17
        found = quick(X, Y, shapes=["linear", shapes.Circular(20)], **options)
        return getattr(found, f"p_{test}")

    values = np.array([p() for _ in range(40)])
    assert np.mean(values <= 0.1) <= 0.2 and values.mean() > 0.4


def test_covariates_that_use_up_many_of_few_values_fake_no_order(rng):
    months = np.arange(48) % 12

    def p_order():
        X = rng.normal(size=(12, 60))[months] + 0.1 * rng.normal(size=(48, 60))
        covariates = rng.normal(size=(12, 3))[months]
        return quick(X, months, shapes=["linear"], covariates=covariates).p_order

    assert np.mean([p_order() <= 0.1 for _ in range(60)]) <= 0.1


def test_a_covariate_that_is_the_label_leaves_nothing_and_says_so(rng):
    found = quick(plant("linear", Y, 20, 0.1, rng), Y, covariates=[f"word {y}" for y in Y])
    assert found.best is None and "all but fix the label" in found.verdict


def test_the_verdict_says_whether_the_baseline_is_exceeded(rng):
    X = plant("circular", Y, 40, 0.1, rng)
    twin = rng.normal(size=(21, 40))[Y] + rng.normal(size=X.shape)
    above, level = (quick(X, Y, baseline=B) for B in (twin, plant("circular", Y, 40, 0.1, rng)))
    assert above.exceeds_baseline and "It exceeds the baseline" in above.verdict
    assert level.exceeds_baseline is False and "does not exceed" in level.verdict
    assert level.summary().loc["circular", "baseline"] > 0.9
    assert quick(X, Y, baseline=X).exceeds_baseline is False
    assert quick(X, Y).exceeds_baseline is None


def test_clean_data_gets_no_warning(rng):
    for y in (Y, np.sort(Y), np.arange(120), np.geomspace(1, 1500, 120).round()):
        assert quick(plant("log_linear", y + 1, 30, 0.1, rng), y + 1).warnings == ()


def test_two_columns_are_a_place_or_two_features(rng):
    grid = np.c_[np.arange(168) // 24, np.arange(168) % 24]
    day, hour = (plant("circular", column, 30, 0.1, rng) for column in grid.T)
    found = quick(day + hour, grid)
    assert (found.best, found.reading) == ("circular*circular", "features")
    assert "circular(7)*circular(24)" in found.verdict and "two features" in found.verdict
    words = rng.normal(size=(7, 30))[grid[:, 0]] + rng.normal(size=(24, 30))[grid[:, 1]]
    assert quick(words + rng.normal(size=words.shape), grid).best == "cluster"

    places = np.c_[rng.uniform(-60, 70, 100), rng.uniform(-180, 180, 100)]
    globe = plant("sphere", places, 30, 0.2, rng)
    assert (quick(globe, places).best, quick(globe, places).reading) == ("sphere", "place")
    named = quick(globe, pd.DataFrame(places, columns=["lat", "lon"]))
    assert list(named.summary().index) == ["flat", "sphere", "cylinder"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"blocks": [1, 2]}, "120 labels but 2 blocks"),
        ({"blocks": [None] * 120}, "block at index 0 is missing"),
        ({"blocks": np.ones((120, 2))}, "one block for each row"),
        ({"covariates": np.ones((5, 2))}, "120 labels but 5 rows of covariates"),
        ({"covariates": pd.DataFrame({"f": [np.nan] * 120})}, "covariate 'f' is missing"),
        ({"covariates": [f"row {row}" for row in range(120)]}, "pass them as blocks"),
        ({"baseline": np.ones((7, 4))}, "120 rows but the baseline has 7"),
        ({"baseline": np.full((120, 4), np.nan)}, "baseline contains NaN"),
    ],
)
def test_bad_nuisances_name_the_cause(options, message, rng):
    with pytest.raises(ValueError, match=message):
        quick(rng.normal(size=(120, 4)), Y, **options)
