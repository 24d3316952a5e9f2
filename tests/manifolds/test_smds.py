"""`SMDS` and `sweep` against the paper's equations, written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import GroupKFold, KFold
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from shapehappens import SMDS, best_scores, shapes, sweep
from shapehappens.manifolds.planted import plant
from shapehappens.manifolds.shapes import CITY_SHAPES, PAPER_SHAPES


def paper_weights(X, ideal, m, alpha):
    n, d = X.shape
    H = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-0.5 * H @ ideal**2 @ H)  # Eq. 5 to 7
    Y = vectors[:, -m:] * np.sqrt(np.maximum(values[-m:], 0))  # Eq. 8
    Xc, Yc = X - X.mean(axis=0), Y - Y.mean(axis=0)  # Eq. 9
    return Yc.T @ Xc @ np.linalg.inv(Xc.T @ Xc + alpha * np.eye(d))  # Eq. 13


def paper_stress(W, X, ideal):
    pairs = [(i, j) for i in range(len(X)) for j in range(i)]
    error = sum((np.linalg.norm(W @ X[i] - W @ X[j]) - ideal[i, j]) ** 2 for i, j in pairs)
    return error / sum(ideal[i, j] ** 2 for i, j in pairs)  # Eq. 4


@parametrize_with_checks([SMDS(), SMDS(shape="circular", alpha=0.1), SMDS(shape="cluster")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("d", [12, 90], ids=["n above d", "n below d"])
@pytest.mark.parametrize("shape", [*PAPER_SHAPES, *CITY_SHAPES], ids=lambda shape: shape.name)
def test_sweep_and_estimator_equal_the_paper(shape, d, rng, draw_labels):
    y = draw_labels(shape.name, 50)
    X = 40 + np.stack([plant(shape, y, d, noise, rng) for noise in (0.1, 1)], axis=1)
    X[:, :, 0] *= 300  # as in a residual stream
    ideal, folds = shape.distances(y), list(KFold(5).split(X))
    table = sweep(X, y, [shape], alpha=0.1, cv=folds, n_components=3)
    for layer in range(2):
        expected, estimated = [], []
        for train, test in folds:
            W = paper_weights(X[train, layer], ideal[np.ix_(train, train)], 3, 0.1)
            expected.append(paper_stress(W, X[test, layer], ideal[np.ix_(test, test)]))
            fitted = SMDS(shape.scaled(y), 3, 0.1).fit(X[train, layer], y[train])
            estimated.append(fitted.stress(X[test, layer], y[test]))
        assert_allclose(estimated, expected, rtol=1e-6)
        summary = [
            np.mean(expected),
            np.std(expected),
            -np.log(np.mean(expected)),
            np.std(np.log(expected)),
        ]
        assert_allclose(
            table.loc[layer, ["stress", "stress_std", "score", "score_std"]].astype(float),
            summary,
            atol=1e-6,
        )


@pytest.mark.parametrize(("m", "alpha"), [(1, 0.1), (2, 0.1), (5, 0.1), (2, 0)])
def test_components_are_the_papers_up_to_rotation(m, alpha, rng):
    X, y = rng.normal(size=(40, 9)), rng.uniform(size=40)
    fitted = SMDS("semicircular", m, alpha).fit(X, y)
    W = paper_weights(X, shapes.Semicircular().distances(y), m, alpha)
    assert fitted.transform(X).shape == (40, m)
    assert_allclose(fitted.components_.T @ fitted.components_, W.T @ W, atol=1e-9)


@given(st.integers(-8, 8), st.sampled_from([10, 80]))
def test_the_default_ignores_scale_and_agrees_between_sweep_and_estimator(power, d):
    rng = np.random.default_rng(0)
    y = rng.uniform(size=40)
    X, split = plant("linear", y, d, 0.3, rng), [(np.arange(30), np.arange(30, 40))]
    expected = SMDS().fit(X[:30], y[:30]).score(X[30:], y[30:])
    assert sweep(X * 10.0**power, y, "linear", cv=split)["score"].item() == pytest.approx(expected)


def test_the_default_does_not_collapse_when_n_is_near_d(rng):
    y = rng.uniform(size=125)
    X = 30 * plant("circular", y, 100, 0.4, rng)
    assert sweep(X, y, "circular", alpha=0.1)["score"].item() < 0
    assert sweep(X, y, "circular")["score"].item() > 1.2


def test_negative_mass_is_reported_for_curved_distances(rng, draw_labels):
    X, y = rng.normal(size=(60, 4)), draw_labels("sphere", 60)
    H = np.eye(60) - 1 / 60
    values = np.linalg.eigvalsh(-0.5 * H @ shapes.Geodesic().distances(y) ** 2 @ H)
    lost = -values[values < 0].sum() / np.abs(values).sum()
    assert SMDS("geodesic").fit(X, y).negative_mass_ == pytest.approx(lost, abs=1e-6)
    assert SMDS("sphere").fit(X, y).negative_mass_ == 0


def test_a_constant_layer_scores_zero(rng):
    table = sweep(np.full((20, 30), 0.1), rng.uniform(size=20), ["linear", "circular"])
    assert_allclose(table["score"], 0, atol=1e-12)


def test_cv_takes_a_splitter_with_groups(rng):
    X, y, groups = rng.normal(size=(30, 5)), rng.uniform(size=30), np.arange(30) % 6
    listed = sweep(X, y, cv=list(GroupKFold(3).split(X, y, groups)))
    assert sweep(X, y, cv=GroupKFold(3), groups=groups).equals(listed)
    assert len(listed) == 7


@pytest.mark.parametrize("run", [lambda X, y: SMDS().fit(X, y), sweep], ids=["SMDS", "sweep"])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.full((20, 2), np.nan), np.arange(20), "NaN"),
        (np.eye(20), np.r_[np.nan, 1:20], "NaN"),
        (np.eye(20), np.ones(20), "constant"),
        (np.eye(20), np.arange(19), "20 rows but y has 19"),
    ],
)
def test_bad_input_names_the_cause(run, X, y, message):
    with pytest.raises(ValueError, match=message):
        run(X, y)


def test_a_fold_of_one_label_is_refused():
    with pytest.raises(ValueError, match="fold 0 are constant"):
        sweep(np.eye(20), np.repeat([1, 2], 10), cv=KFold(4))


@pytest.mark.parametrize("shape", ["discrete_circular", "geodesic"])
def test_the_leading_axes_of_many_labels_are_those_of_the_full_decomposition(
    shape, rng, monkeypatch
):
    y = rng.uniform(-80, 80, (150, 2) if shape == "geodesic" else 150)
    X, y = rng.normal(size=(200, 20)), y[np.arange(200) % 150]
    expected = sweep(X, y, shape)
    monkeypatch.setattr("shapehappens.manifolds.layout.MOST_FOR_ALL_EIGENVALUES", 0)
    np.testing.assert_allclose(sweep(X, y, shape)["stress"], expected["stress"], rtol=1e-6)


@pytest.mark.parametrize("d", [8, 80])
@pytest.mark.parametrize("outlier", [0, 1e4])
def test_shared_moments_on_two_threads_give_each_folds_own_fit(d, outlier, rng):
    X, y = rng.normal(size=(50, 3, d)), rng.uniform(size=50)
    X[0] += outlier
    folds = list(KFold(5).split(y))
    with threadpool_limits(2):
        swept = sweep(X, y, "linear", cv=folds)
    for layer, stress in enumerate(swept["stress"]):
        own = [SMDS().fit(X[a, layer], y[a]).stress(X[b, layer], y[b]) for a, b in folds]
        assert stress == pytest.approx(np.mean(own), rel=1e-5)


def test_a_best_score_does_not_profit_from_choosing_its_layer(rng):
    y, noise = rng.uniform(size=60), rng.normal(size=(60, 300, 20))
    by_layer = sweep(noise, y, "linear")["score"]
    luck = best_scores(noise, y, "linear")["score"].item() - by_layer.mean()
    assert abs(luck) < 0.6 * (by_layer.max() - by_layer.mean())


def test_a_best_score_is_that_of_the_planted_layer(rng):
    y, X = rng.uniform(size=60), rng.normal(size=(60, 5, 20))
    X[:, 0], X[:, 3] = plant("linear", y, 20, 0.01, rng), plant("linear", y, 20, 0.1, rng)
    by_layer = sweep(X, y, "linear")["score"]
    for first_layer, layer in {0: 0, 1: 3}.items():
        (best,) = best_scores(X, y, "linear", first_layer=first_layer).itertuples()
        assert (best.layer, best.score) == (layer, pytest.approx(by_layer[layer]))
        assert best.shuffled < 1 < best.score
    with pytest.raises(ValueError, match="a layer from 5 on"):
        best_scores(X, y, "linear", first_layer=5)
