from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from shapehappens.inference.permutation import Alignment, shuffles


def gram(rng, n, d=3):
    X = rng.normal(size=(n, d))
    return X @ X.T


def plain_shuffles(n, rng):
    return shuffles(np.arange(n)[:, None], np.zeros(n), 99, rng)


def unbiased_hsic(K, L):
    """Song et al. (2012), less its constant factor."""
    n = len(K)
    K, L = K - np.diag(np.diag(K)), L - np.diag(np.diag(L))
    return np.sum(K * L) + K.sum() * L.sum() / ((n - 1) * (n - 2)) - 2 * (K @ L).sum() / (n - 2)


def by_least_squares(K, L, weights):
    i, j = np.triu_indices(len(K), 1)
    root = np.sqrt(weights[i] * weights[j])
    design = (np.eye(len(K))[i] + np.eye(len(K))[j]) * root[:, None]
    a, b = (M[i, j] * root - design @ np.linalg.lstsq(design, M[i, j] * root)[0] for M in (K, L))
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_equal_weights_give_unbiased_kernel_alignment(rng):
    K, L = gram(rng, 25), gram(rng, 25)
    expected = unbiased_hsic(K, L) / np.sqrt(unbiased_hsic(K, K) * unbiased_hsic(L, L))
    assert Alignment(K[None], L[None], np.ones(25)).observed.item() == pytest.approx(
        expected, abs=1e-6
    )


def test_weighted_p_values_equal_a_full_enumeration(rng):
    layers, ideals = (np.stack([gram(rng, 5) for _ in range(2)]) for _ in range(2))
    weights = np.array([1.0, 2, 9, 3, 3])  # one point holds half of the weight

    def align(order):
        return [
            [by_least_squares(K, L[np.ix_(order, order)], weights) for L in ideals] for K in layers
        ]

    everything = np.array([align(order) for order in permutations(range(5))])
    engine = Alignment(layers, ideals, weights)
    assert_allclose(engine.observed, everything[0], atol=1e-6)
    expected = (everything.max(axis=(1, 2)) >= everything[0][..., None] - 1e-9).mean(axis=-1)
    assert_allclose(engine.p_values(plain_shuffles(5, rng)), expected)


def test_p_values_of_many_points_equal_a_plain_loop_over_the_same_shuffles(rng):
    n = 70  # enough pairs, and shuffles, for several tiles of each
    K, L, same = gram(rng, n), gram(rng, n), np.random.default_rng(1)
    orders = [np.arange(n), *(same.permutation(n) for _ in range(99))]
    plain = np.array([by_least_squares(K, L[np.ix_(o, o)], np.ones(n)) for o in orders])
    engine = Alignment(K[None], L[None], np.ones(n))
    assert engine.observed.item() == pytest.approx(plain[0], abs=1e-6)
    assert engine.p_values(plain_shuffles(n, np.random.default_rng(1))).item() == np.mean(
        plain >= plain[0]
    )


def test_the_standard_error_matches_the_spread_over_fresh_noise(rng):
    y = np.linspace(-1, 1, 60)[:, None]
    ideals = np.stack([y @ y.T, y**3 @ y.T**3])
    leads, errors = [], []
    for _ in range(150):
        X = np.pad(y, [(0, 0), (0, 99)]) + 0.4 * rng.normal(size=(60, 100))
        engine = Alignment((X @ X.T)[None], ideals, np.ones(60))
        leads.append(engine.observed[0, 0] - engine.observed[0, 1])
        errors.append(engine.standard_error(0, 0, 1))
    assert np.mean(errors) == pytest.approx(np.std(leads), rel=0.25)
