"""IsoScore and Linear-ID: two summaries of the eigenvalues of a cloud's covariance."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ._support.arrays import as_array

MEASURES = ("isoscore", "linear_id")
_ROWS_AT_ONCE = 4096
# Batches move a model's float32 states by up to this share of their length.
_ROUNDING = 4e-6


@dataclass(frozen=True)
class Spectrum:
    """The variance along each principal axis of a cloud.

    Attributes
    ----------
    variances : ndarray of shape (d,)
        The eigenvalues of the covariance, largest first.
    n : int
        The number of points.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> spectrum = sh.Spectrum.of(np.array([[3, 0], [-3, 0], [0, 1], [0, -1]]))
    >>> spectrum.shares.round(2), spectrum.linear_id(threshold=0.8)
    (array([0.9, 0.1]), 1)
    """

    variances: np.ndarray
    n: int

    @classmethod
    def of(cls, X: Any) -> "Spectrum":
        """Return the spectrum of points `X`, ``[n, d]``."""
        points = _as_points(X)
        n, d = points.shape
        if n >= d or n < 2:
            return Covariance().update(points).spectrum()
        # The smaller Gram matrix has the same eigenvalues, less the zeros.
        shifted = _shifted(points, points[0])
        shifted -= shifted.mean(axis=0)
        return _from_scatter(shifted @ shifted.T, n, points[0])

    @property
    def shares(self) -> np.ndarray:
        """Each axis's share of the total variance."""
        return np.asarray(self.variances / self.variances.sum())

    def isoscore(self, rescale: bool = True) -> float:
        """Return the published IsoScore, or with ``rescale=False`` the poster's 1 - δ."""
        d = len(self.variances)
        if d < 2:
            raise ValueError("IsoScore compares dimensions, so it needs 2 columns or more.")
        if rescale:
            participation_ratio = 1 / np.sum(self.shares**2)
            return float(np.clip((participation_ratio - 1) / (d - 1), 0, 1))
        normalised = self.shares * np.sqrt(d) / np.linalg.norm(self.shares)
        defect = np.linalg.norm(normalised - 1) / np.sqrt(2 * (d - np.sqrt(d)))
        return float(max(1 - defect, 0))

    def linear_id(self, threshold: float = 0.99) -> int:
        """Return the fewest principal axes that hold a share `threshold` of the variance."""
        if not 0 < threshold <= 1:
            raise ValueError(f"threshold is a share above 0 and at most 1, not {threshold!r}.")
        # A sum that meets the threshold exactly must not miss it by rounding.
        return int(np.searchsorted(np.cumsum(self.shares), threshold - 1e-10)) + 1

    def summary(self) -> dict[str, float]:
        """Return both measures and `n`, as a row of a table."""
        return {"isoscore": self.isoscore(), "linear_id": self.linear_id(), "n": self.n}


class Covariance:
    """A covariance built up batch by batch, in memory that does not grow with the rows.

    Batches are merged as in Chan, Golub and LeVeque (1983), so a large mean costs no precision.

    Attributes
    ----------
    n : int
        The rows seen so far.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> X, covariance = np.random.default_rng(0).normal(size=(100, 3)), sh.Covariance()
    >>> np.allclose(covariance.update(X[:60]).update(X[60:]).matrix, np.cov(X.T))
    True
    """

    def __init__(self) -> None:
        self.n = 0
        self._origin = self._mean = self._scatter = np.empty(0)

    def update(self, X: Any) -> Self:
        """Add points `X`, ``[n, d]``. A batch that is refused leaves the covariance as it was."""
        points = _as_points(X)
        d = points.shape[1]
        if self.n and d != len(self._mean):
            raise ValueError(f"This batch has {d} columns, and the earlier ones {len(self._mean)}.")
        if len(points) and not self.n:
            self._origin, self._mean = points[0].copy(), np.zeros(d)
            self._scatter = np.zeros((d, d))
        for start in range(0, len(points), _ROWS_AT_ONCE):
            batch = _shifted(points[start : start + _ROWS_AT_ONCE], self._origin)
            count, mean = len(batch), batch.mean(axis=0)
            step, total = mean - self._mean, self.n + count
            # Centred this far from its own mean, the batch brings the between-batch term with it.
            batch -= mean - step * np.sqrt(self.n / total)
            self._scatter += batch.T @ batch
            self._mean, self.n = self._mean + step * count / total, total
        return self

    @property
    def matrix(self) -> np.ndarray:
        """The covariance ``[d, d]``."""
        self._check_rows()
        return np.asarray(self._scatter / (self.n - 1))

    def spectrum(self) -> Spectrum:
        """Return the spectrum of all the points so far."""
        self._check_rows()
        return _from_scatter(self._scatter, self.n, self._origin)

    def _check_rows(self) -> None:
        if self.n < 2:
            raise ValueError(f"A covariance needs 2 rows or more, not {self.n}.")


def isoscore(X: Any, rescale: bool = True) -> float:
    """Measure how evenly a cloud uses its dimensions: 0 for a line, 1 for a ball.

    The value depends on n unless n is far above d. Compare clouds of equal size.

    Parameters
    ----------
    X : array of shape (n, d)
        The points.
    rescale : bool, default=True
        True gives the IsoScore of Rudman et al. (2022). False stops a step earlier, at the
        formula that the poster prints: one minus the isotropy defect.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> ball = np.random.default_rng(0).normal(size=(5000, 10))
    >>> round(sh.isoscore(ball), 2), round(sh.isoscore(ball * ([1] + [0] * 9)), 2)
    (1.0, 0.0)
    """
    return Spectrum.of(X).isoscore(rescale)


def linear_id(X: Any, threshold: float = 0.99) -> int:
    """Count the principal axes that hold a given share of a cloud's variance.

    Parameters
    ----------
    X : array of shape (n, d)
        The count cannot exceed n - 1. Compare clouds of equal size.
    threshold : float, default=0.99
        The share of the variance.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> rng = np.random.default_rng(0)
    >>> sh.linear_id(rng.normal(size=(500, 3)) @ rng.normal(size=(3, 50)))
    3
    """
    return Spectrum.of(X).linear_id(threshold)


def compare_groups(
    X: Any, groups: Any, n: int | None = None, resamples: int = 50, random_state: int = 0
) -> pd.DataFrame:
    """Measure each group of points on samples of one size, so that size cannot tell them apart.

    Parameters
    ----------
    X : array of shape (rows, d)
        The points.
    groups : array of shape (rows,)
        The name of each point's group.
    n : int, optional
        Rows per sample, fewer than any group has. By default half of the smallest group.
    resamples : int, default=50
        Samples per group. They are drawn without replacement, since a repeated row adds no
        dimension and would lower both measures.
    random_state : int, default=0
        The seed of the samples.

    Returns
    -------
    DataFrame
        A row per ``group`` and ``measure``: the mean ``value``; ``low`` and ``high``, between which
        95% of fresh samples of ``n`` rows would fall; and the group's ``size``.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> X = np.random.default_rng(0).normal(size=(300, 6))
    >>> X[:100, 2:] = 0
    >>> table = sh.compare_groups(X, ["flat"] * 100 + ["full"] * 200)
    >>> table.query("measure == 'linear_id'")[["group", "value", "n"]]
      group  value   n
    1  flat    2.0  50
    3  full    6.0  50
    """
    points, names = _as_points(X), pd.Series(list(groups))
    if len(names) != len(points):
        raise ValueError(f"X has {len(points)} rows but there are {len(names)} groups.")
    if names.isna().any():
        raise ValueError(f"The group at index {names.isna().argmax()} is missing (NaN).")
    if resamples < 2:
        raise ValueError(f"An interval needs 2 resamples or more, not {resamples}.")
    sizes = names.value_counts()
    n = int(sizes.min()) // 2 if n is None else n
    if not 2 <= n < sizes.min():
        raise ValueError(
            f"Cannot draw samples of n={n}: they need 2 rows or more, and fewer than the "
            f"{sizes.min()} of group '{sizes.idxmin()}'."
        )
    rng, rows = np.random.default_rng(random_state), []
    ranges = {"isoscore": (0, 1), "linear_id": (1, points.shape[1])}
    for group, members in names.groupby(names).indices.items():
        try:
            drawn = pd.DataFrame(
                Spectrum.of(points[rng.choice(members, n, replace=False)]).summary()
                for _ in range(resamples)
            )
        except ValueError as error:
            raise ValueError(f"Group '{group}': {error}") from error
        # Samples of one finite group overlap, and so vary less than fresh ones would.
        reach = 1.96 * drawn.std() / np.sqrt(1 - n / len(members))
        for measure in MEASURES:
            value = drawn[measure].mean()
            low, high = np.clip([value - reach[measure], value + reach[measure]], *ranges[measure])
            row = {"group": group, "measure": measure, "value": value, "low": low, "high": high}
            rows.append({**row, "n": n, "size": len(members)})
    return pd.DataFrame(rows)


def _as_points(X: Any) -> np.ndarray:
    points = as_array(X)
    if points.dtype.kind == "c":
        raise ValueError("X holds complex numbers. Give the real and imaginary parts as columns.")
    if points.dtype.kind not in "fiub":
        points = points.astype(np.float64)
    if points.ndim != 2 or not points.shape[1]:
        hint = " Choose one layer, or one position." if points.ndim == 3 else ""
        raise ValueError(f"X must have shape [n, d], not {list(points.shape)}.{hint}")
    if (wrong := ~np.isfinite(points).all(axis=1)).any():
        raise ValueError(f"X contains NaN or infinity, first in row {wrong.argmax()}.")
    return points


def _shifted(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Measure from one of the points, in float64, so that identical rows give exact zeros."""
    return np.asarray(np.subtract(points, origin, dtype=np.float64))


def _from_scatter(scatter: np.ndarray, n: int, point: np.ndarray) -> Spectrum:
    """Return the spectrum of n points, of which one is given to say how large they are."""
    if np.sqrt(scatter.trace() / (n - 1)) <= _rounding(point):
        raise ValueError(f"X has no variance: all of its {n} rows are the same, up to rounding.")
    variances = np.maximum(np.linalg.eigvalsh(scatter)[::-1], 0) / (n - 1)
    return Spectrum(np.pad(variances, (0, len(point) - len(variances))), n)


def _rounding(point: np.ndarray) -> float:
    """Return how far apart two copies of a point may lie. Whole numbers are exact."""
    if point.dtype.kind != "f":
        return 0.0
    exact = point.astype(np.float64)
    # A constant added to every column is an offset, which costs only the last digits.
    last_digits = 2 * np.finfo(np.result_type(point, np.float32)).eps * np.linalg.norm(exact)
    return float(max(_ROUNDING * np.linalg.norm(exact - exact.mean()), last_digits))
