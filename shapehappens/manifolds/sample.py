"""Prepare the rows that `discover` tests: a fixed order, no repeats, and their groups."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .discovery import FEWEST_VALUES
from .labels import Labels
from .ridge import centred


def natural_groups(labels: Labels) -> np.ndarray | None:
    """Return the month of each date or the hour of each time, which are what a model reads."""
    period = labels.period or 0
    # A month says nothing of a weekly cycle, so a group must be a small part of the period.
    if labels.kind == "time" and period >= FEWEST_VALUES:
        groups = np.floor(labels.values)
    elif labels.kind == "date" and period >= 31 * FEWEST_VALUES:
        days = np.datetime64("0000-12-31") + labels.values.astype("timedelta64[D]")
        groups = days.astype("datetime64[M]").astype(int)
    else:
        return None
    return np.asarray(groups) if len(np.unique(groups)) >= FEWEST_VALUES else None


def group_codes(labels: Labels, groups: Any) -> np.ndarray:
    """Number the units whose order is tested, by rising label.

    They are the groups or the distinct labels, whichever are fewer: twelve months that fall
    into four seasons say no more about the order of the seasons than the four do.
    """
    _, ranks = labels.distinct()
    groups = natural_groups(labels) if groups is None else groups
    if groups is None:
        return ranks
    names = pd.Series(list(groups))
    if len(names) != len(labels):
        raise ValueError(
            f"There are {len(labels)} labels but {len(names)} groups: the lengths must match."
        )
    if names.isna().any():
        raise ValueError(f"The group at index {names.isna().argmax()} is missing (NaN).")
    codes = np.unique(names.astype(str), return_inverse=True)[1]
    if codes.max() >= ranks.max():
        return ranks
    mean_ranks = np.bincount(codes, ranks) / np.bincount(codes)
    return np.asarray(np.argsort(np.argsort(mean_ranks, kind="stable"))[codes])


def canonical_rows(
    states: np.ndarray, labels: Labels, codes: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """Return at most `most` rows, in an order that does not depend on the order given."""
    reach = np.linalg.norm(centred(states[:, -1]), axis=1)
    rows = np.lexsort((reach, codes, labels.distinct()[1]))
    return rows if len(rows) <= most else rows[np.sort(rng.choice(len(rows), most, replace=False))]


def distinct_grams(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return one row of each set of identical rows, and their Gram matrices ``[layers, n, n]``.

    Rows are identical if they agree in every layer up to rounding: the same prompt gives
    slightly different numbers in different batches.
    """
    n, depth, _ = states.shape
    grams = np.empty((depth, n, n), dtype=np.float32)
    same = np.ones((n, n), dtype=bool)
    for layer in range(depth):
        X = centred(states[:, layer])
        gram = X @ X.T
        gram /= gram.diagonal().max() or 1.0
        same &= 2 * gram >= (1 - 1e-6) * (gram.diagonal()[:, None] + gram.diagonal())
        grams[layer] = gram
    twin = same.argmax(axis=1)
    # Rows are sorted by label, so the middle one of a set has the median label.
    sets = [np.flatnonzero(twin == first) for first in np.unique(twin)]
    rows = np.sort([members[len(members) // 2] for members in sets])
    return rows, grams if len(rows) == n else grams[:, rows[:, None], rows]


def group_means(matrices: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Average matrices ``[k, n, n]`` over the rows and the columns of each group."""
    averaging = sparse.csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes)))))
    means = np.empty((len(matrices), averaging.shape[0], averaging.shape[0]), matrices.dtype)
    for index, matrix in enumerate(matrices):
        means[index] = averaging @ (averaging @ matrix).T
    return means
