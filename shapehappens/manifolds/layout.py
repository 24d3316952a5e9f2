"""Lay a shape over a set of labels: the ideal distances, and points that have them."""

from copy import copy
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import squareform

from ..labels.columns import Labels
from .ridge import Pairs, apart
from .shapes import Cluster, Shape

# For shapes with no dimension of their own. Three hold the paper's four seasons exactly.
DEFAULT_COMPONENTS = 3
MOST_FOR_ALL_EIGENVALUES = 1000
MOST_WITHOUT_FORMULA = 10_000  # distinct labels: the table of their distances takes 800 MB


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
        self._apart = None
        if points is None and type(shape) is not Cluster:
            if len(first) > MOST_WITHOUT_FORMULA:
                raise ValueError(
                    f"The {shape.name} shape has no formula, and takes {MOST_WITHOUT_FORMULA:,} "
                    f"distinct labels at most, not {len(first):,}. Round them, or leave it out."
                )
            self._apart = self.shape.distances(labels.take(first))

    @property
    def has_coordinates(self) -> bool:
        """Whether `points` comes from a formula, and holds the whole shape."""
        return self._points is not None

    def take(self, rows: np.ndarray) -> Self:
        """Return the layout of some rows."""
        subset = copy(self)
        subset._codes = self._codes[rows]
        return subset

    def distances(self, pairs: Pairs | None = None) -> np.ndarray:
        """Return the ideal distances of some pairs, or of each i < j in the order of `pdist`."""
        if self._points is not None:
            return apart(self._points[self._codes], pairs)
        codes = self._codes
        first, second = (codes[pairs[0]], codes[pairs[1]]) if pairs else (codes[:, None], codes)
        found = first != second if self._apart is None else self._apart[first, second]
        return np.asarray(found if pairs else squareform(found, checks=False), float)

    def points(self, n_components: int | None = None) -> np.ndarray:
        """Return the points of `embed`. Of many distinct labels, it finds only the axes needed."""
        if self._apart is None:
            return self.embed(n_components)[0]
        present, codes, counts = np.unique(self._codes, return_inverse=True, return_counts=True)
        count = n_components or DEFAULT_COMPONENTS
        if len(present) <= max(MOST_FOR_ALL_EIGENVALUES, 10 * count):
            return self.embed(n_components)[0]
        return leading_mds(self._apart[np.ix_(present, present)], counts, count)[codes]

    def embed(self, n_components: int | None = None) -> tuple[np.ndarray, float]:
        """Return the centred points Y of Eq. 8, and the share of negative eigenvalue mass.

        A closed form that fits in `n_components` is used as it is. It differs from Eq. 8 by a
        rotation, which changes no distance and keeps its axes meaningful.
        """
        if self._points is None:
            present, codes, counts = np.unique(self._codes, return_inverse=True, return_counts=True)
            count = n_components or DEFAULT_COMPONENTS
            if self._apart is None:
                return _with_columns(cluster_mds(counts, count), count)[codes], 0.0
            points, lost = classical_mds(self._apart[np.ix_(present, present)], counts)
            return _with_columns(points, count)[codes], lost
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
    weights = _nudged(counts)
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


def _nudged(counts: np.ndarray) -> np.ndarray:
    """Equal clusters have equal eigenvalues. This settles which come first on any processor."""
    return np.asarray(counts * (1 + 1e-8 * np.linspace(1, 0, len(counts))))


def cluster_mds(counts: np.ndarray, count: int) -> np.ndarray:
    """Return the first `count` columns of `classical_mds` for points all at distance 1.

    Axis by axis, a point of weight w lies at 1 / (w - m), where m is the root between two
    neighbouring weights that centres the axis (Golub, 1973). No matrix is formed.
    """
    weights = _nudged(counts)

    def axis(upper: float, lower: float) -> np.ndarray:
        steps = (weights - lower) / (upper - lower)
        root = brentq(lambda m: weights @ (1 / (steps - m)), 1e-300, 1 - 1e-16, xtol=1e-300)
        places = 1 / (steps - root)
        size = np.sqrt((lower + root * (upper - lower)) / 2 / (weights @ places**2))
        return np.asarray(size * places)

    largest = np.sort(weights)[::-1][: count + 1]
    points = np.array([axis(*pair) for pair in pairwise(largest)]).reshape(-1, len(counts)).T
    return _with_fixed_signs(points - counts @ points / counts.sum())


def has_formula(shape: Shape, labels: Labels) -> bool:
    """Say whether a shape needs no table of the distances between all the distinct labels."""
    return type(shape) is Cluster or shape.scaled(labels).coordinates(labels) is not None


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
    return np.hstack([points[:, :count], np.zeros((len(points), max(0, count - points.shape[1])))])
