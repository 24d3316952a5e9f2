"""Few columns that stand for a kernel: of activations, of a shape, or of any smooth function."""

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.spatial.distance import cdist


def factor(kernel: np.ndarray, tolerance: float) -> np.ndarray:
    """Return F, its strongest columns first, such that F Fᵀ is near a kernel: pivoted Cholesky."""
    upper, order, rank, _ = dpstrf(kernel.T, tolerance * kernel.diagonal().max())
    return np.asarray(np.triu(upper[: max(rank, 1)])[:, np.argsort(order)].T)


def bumps(points: np.ndarray, width: float, most: int = 96) -> np.ndarray:
    """Return features of points ``[n, k]`` from which any function smooth at `width` is made."""
    distinct, codes = np.unique(points / width, axis=0, return_inverse=True)
    kernel = np.exp(-cdist(distinct, distinct, "sqeuclidean") / 2)
    return np.asarray(factor(kernel, 1e-4)[codes.ravel(), :most])


def wave(values: np.ndarray, period: float) -> np.ndarray:
    """Return the cosine and the sine of one period."""
    angles = 2 * np.pi * (values - values.min()) / period
    return np.column_stack([np.cos(angles), np.sin(angles)])


def unit_spread(points: np.ndarray) -> np.ndarray:
    """Centre points, and give them a total variance of 1 unless they have none."""
    return np.asarray((points - points.mean(axis=0)) / (np.sqrt(points.var(axis=0).sum()) or 1.0))
