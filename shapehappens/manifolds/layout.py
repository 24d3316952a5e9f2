"""Lay a shape over a set of labels: the ideal distances, and points that have them."""

from copy import copy
from typing import Self

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import pdist, squareform

from .labels import Labels
from .shapes import Shape

# For shapes with no dimension of their own. Three hold the paper's four seasons exactly.
DEFAULT_COMPONENTS = 3
MOST_FOR_ALL_EIGENVALUES = 1000


class Layout:
    """A shape over fixed labels, worked out once for each distinct label.

    Parameters
    ----------
    shape : Shape
        Scaled here to all the labels, so that every fold sees the same shape.
    labels : Labels
    """

    def __init__(self, shape: Shape, labels: Labels) -> None:
        self.shape = shape.scaled(labels)
        first, self._codes = labels.distinct()
        points = self.shape.coordinates(labels)
        self._points = None if points is None else points[first]
        self._apart = self.shape.distances(labels.take(first)) if points is None else np.empty(0)

    def take(self, rows: np.ndarray) -> Self:
        """Return the layout of some rows."""
        subset = copy(self)
        subset._codes = self._codes[rows]
        return subset

    def distances(self) -> np.ndarray:
        """Return the ideal distance of each pair i < j, in the order of SciPy's `pdist`."""
        if self._points is not None:
            return np.asarray(pdist(self._points[self._codes]))
        return np.asarray(squareform(self._apart[np.ix_(self._codes, self._codes)], checks=False))

    def points(self, n_components: int | None = None) -> np.ndarray:
        """Return the points of `embed`. Of many distinct labels, it finds only the axes needed."""
        present, codes, counts = np.unique(self._codes, return_inverse=True, return_counts=True)
        count = n_components or DEFAULT_COMPONENTS
        if self._points is not None or len(present) <= max(MOST_FOR_ALL_EIGENVALUES, 10 * count):
            return self.embed(n_components)[0]
        return leading_mds(self._apart[np.ix_(present, present)], counts, count)[codes]

    def embed(self, n_components: int | None = None) -> tuple[np.ndarray, float]:
        """Return the centred points Y of Eq. 8, and the share of negative eigenvalue mass.

        A closed form that fits in `n_components` is used as it is. It differs from Eq. 8 by a
        rotation, which changes no distance and keeps its axes meaningful.
        """
        if self._points is None:
            present, codes, counts = np.unique(self._codes, return_inverse=True, return_counts=True)
            apart = self._apart[np.ix_(present, present)]
            points, lost = classical_mds(apart, counts)
            return _with_columns(points, n_components or DEFAULT_COMPONENTS)[codes], lost
        points = self._points[self._codes]
        points = points - points.mean(axis=0)
        if n_components is not None and n_components < points.shape[1]:
            points = _with_fixed_signs(points @ np.linalg.svd(points, full_matrices=False).Vh.T)
        return _with_columns(points, n_components or points.shape[1]), 0.0


def classical_mds(distances: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Embed distinct labels that occur `counts` times each (Eq. 5 to 8).

    Returns
    -------
    points : ndarray of shape (labels, dimensions)
        One column per positive eigenvalue, largest first.
    lost : float
        The share of eigenvalue mass that is negative and so dropped: 0 for a Euclidean shape.
    """
    # Equal clusters have equal eigenvalues. This nudge settles which come first on any processor.
    weights = counts * (1 + 1e-8 * np.linspace(1, 0, len(counts)))
    share = weights / weights.sum()
    squared = distances**2
    mean = squared @ share
    inner = -0.5 * (squared - mean[:, None] - mean + share @ mean)
    root = np.sqrt(weights)
    values, vectors = np.linalg.eigh(root[:, None] * inner * root)
    floor = 1e-10 * np.abs(values).max()
    kept = np.flatnonzero(values > floor)[::-1]
    points = vectors[:, kept] * np.sqrt(values[kept]) / root[:, None]
    lost = np.abs(values[values < -floor]).sum() / (np.abs(values).sum() or 1.0)
    return _with_fixed_signs(points - counts @ points / counts.sum()), float(lost)


def leading_mds(distances: np.ndarray, counts: np.ndarray, count: int) -> np.ndarray:
    """Return the first `count` columns of `classical_mds`, overwriting `distances`."""
    squared, root = np.square(distances, out=distances), np.sqrt(counts)
    mean = root / np.linalg.norm(root)

    def centre(vector: np.ndarray) -> np.ndarray:
        return np.asarray(vector - mean * (mean @ vector))

    inner = LinearOperator(
        squared.shape, lambda v: -0.5 * centre(root * (squared @ (root * centre(v)))), dtype=float
    )
    start = np.random.default_rng(0).normal(size=len(counts))
    values, vectors = eigsh(inner, count, which="LA", v0=start, tol=1e-10)
    values = np.where(values > 1e-10 * values.max(), values, 0)
    return _with_fixed_signs((vectors * np.sqrt(values) / root[:, None])[:, ::-1])


def _with_fixed_signs(points: np.ndarray) -> np.ndarray:
    """Flip each axis so that the first point that is clearly off its origin is positive."""
    clear = np.abs(points) > 0.3 * np.abs(points).max(axis=0, initial=0)
    return np.asarray(points * np.sign(points[clear.argmax(axis=0), range(points.shape[1])]))


def _with_columns(points: np.ndarray, count: int) -> np.ndarray:
    return np.pad(points[:, :count], [(0, 0), (0, max(0, count - points.shape[1]))])
