"""The regression from activations to a shape (Eq. 12 and 13), and its stress (Eq. 4).

All of it runs in float64, because a few dimensions of a residual stream are huge.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from threading import current_thread, main_thread
from typing import Literal

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs
from scipy.spatial.distance import cdist, pdist

Alpha = float | Literal["auto"]
Fold = tuple[np.ndarray, np.ndarray]
Pairs = tuple[np.ndarray, np.ndarray]

AUTO_SHARE = 0.1
PARTNERS = 16


def some_pairs(n: int, most: int) -> Pairs | None:
    """Return None for all pairs of up to `most` rows. Of more, give each row a few partners."""
    if n <= most:
        return None
    order = np.random.default_rng(0).permutation(n)
    partners = [np.roll(order, step) for step in range(1, PARTNERS // 2 + 1)]
    return np.tile(order, len(partners)), np.concatenate(partners)


def apart(points: np.ndarray, pairs: Pairs | None = None) -> np.ndarray:
    """Return the distances of some pairs of points, or of all."""
    if pairs is None and len(points) > 200:
        return np.asarray(pdist(points))
    if pairs is None:  # a call of `pdist` costs more than this much work
        return np.asarray(cdist(points, points).take(_upper_cells(len(points))))
    steps = points.take(pairs[0], axis=0) - points.take(pairs[1], axis=0)
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", steps, steps)))


@cache
def _upper_cells(n: int) -> np.ndarray:
    return np.flatnonzero(~np.tri(n, dtype=bool))


def stress(projected: np.ndarray, ideal: np.ndarray, pairs: Pairs | None = None) -> float:
    """Return S of Eq. 4, from points and their ideal pairwise distances. NaN if those are all 0."""
    errors, size = apart(projected, pairs) - ideal, ideal @ ideal
    return float(errors @ errors / size) if size > 0 else np.nan


def to_score(stresses: np.ndarray | float) -> np.ndarray:
    """Return the paper's score, -log S, which is finite even for a perfect fit."""
    return np.asarray(-np.log(np.maximum(stresses, np.finfo(float).tiny)))


def centred(X: np.ndarray) -> np.ndarray:
    """Return X minus its mean (Eq. 9), in float64. Identical rows give exact zeros."""
    shifted = np.subtract(X, X[0], dtype=np.float64)
    shifted -= shifted.mean(axis=0)
    return np.asarray(shifted)


def penalty(alpha: Alpha, mean_square_norm: float) -> float:
    """Return the ridge penalty: "auto" is a share of the mean diagonal of the Gram matrix."""
    return AUTO_SHARE * mean_square_norm if alpha == "auto" else float(alpha)


def _solve(moments: np.ndarray, right: np.ndarray, ridge: float) -> np.ndarray:
    """Solve (moments + ridge I) x = right, overwriting `moments`."""
    if ridge <= 1e-15 * moments.diagonal().max():  # no penalty, or one that rounding would erase
        return np.asarray(np.linalg.pinv(moments, rcond=1e-13, hermitian=True) @ right)
    moments.flat[:: len(moments) + 1] += ridge
    if current_thread() is main_thread():  # LAPACK's own call is faster, but holds up other threads
        factor, failed = dpotrf(moments.copy().T, clean=False, overwrite_a=True)
        return np.asarray(np.linalg.solve(moments, right) if failed else dpotrs(factor, right)[0])
    try:
        # NumPy's Cholesky, because it lets other threads run. Transposed, it needs no copying.
        factor = np.linalg.cholesky(moments.T)
    except np.linalg.LinAlgError:  # the penalty is smaller than the rounding in the moments
        return np.asarray(np.linalg.solve(moments, right))
    return np.asarray(dpotrs(factor.T, right)[0])


def fit_weights(X: np.ndarray, Y: np.ndarray, alpha: Alpha) -> np.ndarray:
    """Return W ``[m, d]`` of Eq. 13 for centred X and Y, by the smaller of two equal systems."""
    ridge = penalty(alpha, float(np.vdot(X, X)) / len(X))
    if len(X) <= X.shape[1]:
        return np.asarray(_solve(X @ X.T, Y, ridge).T @ X)
    return _solve(X.T @ X, X.T @ Y, ridge).T


def project_folds(
    X: np.ndarray, folds: Sequence[Fold], targets: Sequence[np.ndarray], alpha: Alpha
) -> Iterator[np.ndarray]:
    """For each fold, fit its centred targets on the training rows and project the test rows.

    One Gram matrix, of the rows or of the columns, serves every fold and target.
    """
    X = centred(X)
    is_tall = max(len(train) for train, _ in folds) > X.shape[1]
    gram, project = (X.T @ X, _by_columns) if is_tall else (X @ X.T, _by_rows)
    for (train, test), Y in zip(folds, targets, strict=True):
        moments, right, read = project(X, gram, train, test, Y)
        spread = float(moments.trace()) / len(train)
        if spread <= 1e-12 * gram.trace() / len(X):  # constant training rows teach nothing
            yield np.zeros((len(test), Y.shape[1]))
        else:
            yield read @ _solve(moments, right, penalty(alpha, spread))


# The two sides of a fold's equations, and what turns their solution into the test rows' points.
_System = tuple[np.ndarray, np.ndarray, np.ndarray]


def _by_rows(
    X: np.ndarray, gram: np.ndarray, train: np.ndarray, test: np.ndarray, Y: np.ndarray
) -> _System:
    """Move the origin to the mean of the training rows, without touching X again."""
    products = gram.take(np.concatenate([train, test]), axis=0).take(train, axis=1)
    evenly = np.full(len(train), 1 / len(train))
    products -= evenly @ products[: len(train)]
    products -= (products @ evenly)[:, None]
    return products[: len(train)], Y, products[len(train) :]


def _by_columns(
    X: np.ndarray, gram: np.ndarray, train: np.ndarray, test: np.ndarray, Y: np.ndarray
) -> _System:
    """Take the few rows that are left out away from the whole, in place of summing the rest."""
    left_out = np.delete(X, train, axis=0)
    if len(left_out) + len(train) == len(X) and len(left_out) < len(train):
        mean = -left_out.sum(axis=0) / len(train)  # all the rows sum to zero
        moments = gram - left_out.T @ left_out - len(train) * np.outer(mean, mean)
        # An outlier among those left out leaves little but its own rounding behind.
        if moments.trace() > 1e-3 * gram.trace():
            padded = np.zeros((len(X), Y.shape[1]))
            padded[train] = Y
            return moments, X.T @ padded - np.outer(mean, Y.sum(axis=0)), X[test] - mean
    seen = X[train]
    mean = seen.mean(axis=0)
    seen -= mean
    return seen.T @ seen, seen.T @ Y, X[test] - mean
