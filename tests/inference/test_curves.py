import numpy as np
import pandas as pd
import pytest

from shapehappens import discover, plant, shapes
from shapehappens.inference.curves import Predictor
from shapehappens.inference.kernels import bumps, unit_spread

Y = np.random.default_rng(0).permutation(np.arange(120) % 30 + 1)


def quick(X, y, **options):
    return discover(X, y, n_permutations=99, **options)


def test_a_prediction_equals_refitting_without_each_value(rng):
    y = rng.integers(0, 9, 60)
    X, features = plant("semicircular", y, 6, 0.3, rng), np.c_[y, y**2 / 9]
    fit = Predictor(quick(X, y).geometry.gram, 0).by(features[np.unique(y, return_index=True)[1]])

    counts, table = np.bincount(y), pd.DataFrame(np.c_[features, X]).groupby(y).mean().to_numpy()
    F, means = np.c_[np.ones(9), table[:, :2]], table[:, 2:]
    largest = np.linalg.eigvalsh(np.cov(features.T, ddof=0) * 60)[-1]
    penalty = np.diag([0, 1, 1]) * largest * (1 / fit.shrinkage[-1] - 1)
    missed = total = 0
    for value in range(9):
        w = np.where(np.arange(9) == value, 0, counts)
        slopes = np.linalg.solve(F.T * w @ F + penalty, F.T * w @ means)
        missed += counts[value] * np.sum((means[value] - F[value] @ slopes) ** 2)
        total += counts[value] * np.sum((means[value] - w @ means / w.sum()) ** 2)
    assert fit.explained == pytest.approx(1 - missed / total, abs=1e-5)


def test_bumps_stand_for_the_gaussian_kernel(rng):
    points = rng.uniform(size=(80, 1))
    features = bumps(points, 0.1)
    assert features.shape[1] < 25
    assert features @ features.T == pytest.approx(np.exp(-50 * (points - points.T) ** 2), abs=1e-3)


def test_an_open_curve_that_no_shape_fits_is_called_a_curve(rng, open_curve):
    noise = 0.1 * rng.normal(size=(120, 64))
    results = [quick(open_curve(Y) + noise, Y) for _ in range(8)]
    assert "circular" in {found.nearest for found in results}
    assert not {found.best for found in results} & {"cluster", None}
    worst = min((found for found in results if found.gap.low > 0.25), key=lambda found: found.fit)
    assert worst.best == "curve" and worst.fit < 0.8 and worst.share > 0.8
    assert worst.title(worst.nearest) in worst.verdict


@pytest.mark.parametrize(("d", "noise"), [(2, 0), (2, 0.1), (3, 0.1), (40, 0), (400, 0.1)])
@pytest.mark.parametrize("period", [30, 10])
def test_a_clear_circle_is_seen_to_close(d, noise, period, rng):
    found = quick(plant(shapes.Circular(period), Y, d, noise, rng), Y, period=period)
    assert found.best == "circular" and found.gap.high <= 0.1


def test_a_loop_with_harmonics_stays_a_circle_and_its_fit_is_its_share(rng):
    X = plant(shapes.Circular(30), Y, 40, 0.02, rng) + 0.7 * plant(
        shapes.Circular(15), Y, 40, 0, rng
    )
    found = quick(X, Y)
    assert (found.best, found.nearest) == ("circular", "circular")
    assert found.fit == pytest.approx(1 / 1.49, abs=0.06)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("seed", range(4))
def test_a_clean_loop_closes_though_its_period_is_guessed(noise, seed):
    rng = np.random.default_rng(seed)
    y = rng.uniform(0, 100, 150)
    X = plant(shapes.Circular(100), y, 20, noise, rng)
    found = quick(X + 0.5 * plant(shapes.Circular(50), y, 20, 0, rng), y)
    assert found.shapes["circular"].period != 100
    assert found.best == "circular" and found.gap.high <= 0.1


@pytest.mark.parametrize("noise", [0.1, 0.15])
def test_a_loop_in_many_directions_stays_a_circle(noise, rng):
    def verdict():
        X = sum(0.6**k * plant(shapes.Circular(30 / (k + 1)), Y, 64, 0, rng) for k in range(3))
        return quick(unit_spread(X) + noise * rng.normal(size=X.shape), Y).best

    assert [verdict() for _ in range(20)].count("circular") >= 19


def test_the_ceiling_allows_for_periods(rng):
    y = rng.permutation(100)
    found = quick(plant("linear", y, 40, 0.05, rng) + plant(shapes.Circular(3), y, 40, 0, rng), y)
    assert (found.best, found.nearest) == ("curve", "linear")
    assert found.fit == pytest.approx(0.5, abs=0.05)


def test_share_is_the_ordered_part_of_the_variance_between_values(rng):
    own = rng.normal(size=(31, 200))[Y] * np.sqrt(3 / 200)
    found = quick(plant("linear", Y, 200, 0.01, rng) + own, Y)
    assert found.fit > 0.9 and found.share == pytest.approx(0.25, abs=0.04)
    clusters, nothing = quick(own + 0.01 * rng.normal(size=own.shape), Y), quick(own, Y % 2 == 0)
    assert clusters.share < 0.02 and np.isnan([clusters.fit, nothing.fit, nothing.share]).all()


def test_a_five_point_scale_is_undecided(rng):
    found = quick(plant("linear", Y % 5, 20, 0.1, rng), Y % 5)
    assert found.too_few_values and "undecided" in found.verdict
