"""What is taken out of the activations before any test: covariates, and the means of blocks."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.interpolate import BSpline

from .._support.arrays import as_array

MOST_LEVELS = 1000  # of a covariate, each of which takes a column
MOST_NUMERIC_LEVELS = 50  # a number with more is a quantity, whose effect is smooth
MOST_SPLINES = 10  # enough for a few bends: more would take the shape out too
ROWS_PER_EFFECT, ROWS_PER_SPLINE = 4, 6  # so that a covariate uses up a small part of the data
LEAST_LEFT = 0.01  # of a label's variance: a test of less would be a test of rounding


def basis(columns: np.ndarray, floor: float = 1e-8) -> np.ndarray:
    """Return orthonormal columns with the same span, less directions shorter than `floor`."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, lengths > floor])


def averaging(codes: np.ndarray) -> sparse.csr_array:
    """Return the matrix that takes rows to the mean of each set, for sets numbered from 0."""
    return sparse.csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes)))))


def renumbered(codes: np.ndarray) -> np.ndarray:
    """Number distinct values from 0, in rising order."""
    return np.asarray(np.unique(codes, return_inverse=True)[1])


def set_means(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Put the mean of its set in each row's place."""
    return np.asarray((averaging(codes) @ values)[codes])


def is_uniform(sets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mark the rows that lie in a set whose rows all have the same value."""
    _, first, codes = np.unique(sets, return_index=True, return_inverse=True)
    return np.asarray(np.bincount(codes, values[first][codes] != values)[codes] == 0)


def read_sets(given: Any, n: int, noun: str) -> np.ndarray:
    """Return the name of the group or the block that each of `n` rows belongs to."""
    given = as_array(given) if hasattr(given, "detach") else given
    if getattr(given, "ndim", 1) == 2 and given.shape[1] == 1:
        given = np.asarray(given)[:, 0]
    if getattr(given, "ndim", 1) != 1 or not pd.api.types.is_list_like(given):
        raise ValueError(f"{noun}s must name one {noun} for each row, as a single column does.")
    names = pd.Series(list(given))
    if len(names) != n:
        raise ValueError(f"There are {n} labels but {len(names)} {noun}s: the lengths must match.")
    if names.isna().any():
        raise ValueError(f"The {noun} at index {names.isna().argmax()} is missing (NaN).")
    return np.asarray(names.astype(str), dtype=object)


def read_covariates(covariates: Any, ranks: np.ndarray) -> np.ndarray:
    """Return columns ``[n, q]`` that span what the covariates could do, given the labels' ranks."""
    if covariates is None:
        return np.empty((len(ranks), 0))
    table = pd.DataFrame(as_array(covariates) if hasattr(covariates, "detach") else covariates)
    if len(table) != len(ranks):
        raise ValueError(
            f"There are {len(ranks)} labels but {len(table)} rows of covariates: "
            "the lengths must match."
        )
    blocks = [np.empty((len(ranks), 0))]
    for name, column in table.items():
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
        if (wrong := column.isna().to_numpy() | np.isinf(numbers)).any():
            raise ValueError(
                f"The covariate {name!r} is missing (NaN) or infinite at index {wrong.argmax()}."
            )
        if column.dtype.kind in "mM":
            numbers = pd.to_numeric(column).to_numpy(float)
        if np.isnan(numbers).any() or isinstance(column.dtype, pd.CategoricalDtype):
            codes = pd.factorize(column.astype(str), sort=True)[0]
            if codes.max() >= min(MOST_LEVELS, len(codes) - 1):
                raise ValueError(
                    f"The covariate {name!r} has {codes.max() + 1} categories in {len(codes)} "
                    "rows, too many to remove. If they are items or documents, pass them as blocks."
                )
            blocks.append(indicators(codes))
        else:
            blocks.append(any_function_of(numbers, ranks))
    return np.hstack(blocks)


def indicators(codes: np.ndarray) -> np.ndarray:
    """Return a column for each distinct code."""
    return np.asarray(codes[:, None] == np.unique(codes), dtype=float)


def any_function_of(numbers: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Give each value its own effect if there is room for that, and otherwise a smooth one."""
    # A number that the label fixes, such as a word's frequency, has one observation per label.
    room = ranks.max() + 1 if is_uniform(ranks, numbers).all() else len(ranks)
    if len(np.unique(numbers)) <= max(2, min(MOST_NUMERIC_LEVELS, room // ROWS_PER_EFFECT)):
        return indicators(numbers)
    count = int(np.clip(room // ROWS_PER_SPLINE, 1, MOST_SPLINES))
    degree = min(3, count)
    knots = np.unique(np.quantile(numbers, np.linspace(0, 1, count - degree + 2)))
    return np.asarray(
        BSpline.design_matrix(numbers, np.pad(knots, degree, "edge"), degree).toarray()
    )


class Nuisance:
    """The projection R that removes from rows what blocks and covariates explain.

    Parameters
    ----------
    columns : ndarray of shape (n, q)
    blocks : ndarray of shape (n,)
        Sets of rows that each lose their own mean.
    """

    def __init__(self, columns: np.ndarray, blocks: np.ndarray) -> None:
        self.blocks = renumbered(blocks)
        self._means = averaging(self.blocks)
        self._basis = basis(columns - set_means(self.blocks, columns))
        self._block_axes = self._means.sqrt()
        self.n_blocks = self._means.shape[0]
        self.freedom = len(columns) - self.n_blocks - self._basis.shape[1]
        self.is_active = self.freedom < len(columns) - 1

    def remove(self, values: np.ndarray) -> np.ndarray:
        """Return R times values ``[n, k]``."""
        left = values - (self._means @ values)[self.blocks]
        left -= self._basis @ (self._basis.T @ left)
        return np.asarray(left)

    def leaves(self, values: np.ndarray) -> bool:
        """Say whether enough of some values ``[n, k]`` is left to test."""
        return bool(self.remove(values).var() > LEAST_LEFT * values.var())

    def noise(self, means: sparse.csr_array) -> np.ndarray:
        """Return M R Mᵀ: the covariance that rows of independent unit noise give the means M."""
        by_block, by_column = means @ self._block_axes.T, means @ self._basis
        return np.asarray(
            (means @ means.T - by_block @ by_block.T).toarray() - by_column @ by_column.T
        )

    def freedom_in(self, axes: sparse.csr_array) -> float:
        """Return how many dimensions are left of some orthonormal axes ``[k, n]``."""
        removed = (axes @ self._block_axes.T).power(2).sum() + np.sum((axes @ self._basis) ** 2)
        return float(axes.shape[0] - removed)
