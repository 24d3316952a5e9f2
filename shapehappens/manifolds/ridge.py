"""The regression from activations to a shape (Eq. 12 and 13), and its stress (Eq. 4).

All of it runs in float64, because a few dimensions of a residual stream are huge.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from scipy.linalg.lapack import dpotrs
from scipy.spatial.distance import pdist

Alpha = float | Literal["auto"]
Fold = tuple[np.ndarray, np.ndarray]

PAPER_ALPHA = 0.1
AUTO_SHARE = 0.1


def stress(projected: np.ndarray, ideal: np.ndarray) -> float:
    """Return S of Eq. 4, from points and their ideal pairwise distances. NaN if those are all 0."""
    errors, size = pdist(projected) - ideal, ideal @ ideal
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
    products -= products[: len(train)].mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    return products[: len(train)], Y, products[len(train) :]


def _by_columns(
    X: np.ndarray, gram: np.ndarray, train: np.ndarray, test: np.ndarray, Y: np.ndarray
) -> _System:
    """Take the few rows that are left out away from the whole, in place of summing the rest."""
    seen = X[train]
    mean, left_out = seen.mean(axis=0), np.delete(X, train, axis=0)
    if len(left_out) + len(train) == len(X) and len(left_out) < len(train):
        moments = gram - left_out.T @ left_out - len(train) * np.outer(mean, mean)
        # An outlier among those left out leaves little but its own rounding behind.
        if moments.trace() > 1e-3 * gram.trace():
            return moments, seen.T @ Y - np.outer(mean, Y.sum(axis=0)), X[test] - mean
    seen -= mean
    return seen.T @ seen, seen.T @ Y, X[test] - mean
