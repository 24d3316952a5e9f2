"""Values that share a token are alike in any network, so that must not pass for an order."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..labels.columns import Labels
from .nuisance import is_uniform, renumbered
from .permutation import FEWEST_VALUES, LEVEL

_NO_TOKEN = -1  # counts of tokens are written as numbers below it


class Grouping(NamedTuple):
    """The sets of rows whose order is tested. Each array has a row for each row.

    Attributes
    ----------
    noun
        What the sets are.
    words, blocks
        As in `shuffles`. By default each set is a word of its own, and all are in one block.
    """

    codes: np.ndarray
    noun: str = "values"
    words: np.ndarray | None = None
    blocks: np.ndarray | None = None


def slots_of(words: pd.DataFrame, labels: Labels) -> np.ndarray:
    """Return ``[n, slots]``: for each word its count of tokens, and its tokens lined up at its end.

    Dates and times also get the parts that they are always written in.
    """
    slots = [np.empty((len(labels), 0), int)]
    for _, column in words.items():
        codes, distinct = pd.factorize(column)
        ids = [list(map(int, word.split())) for word in distinct]
        width = max(map(len, ids))
        lined_up = [[_NO_TOKEN - len(own), *[_NO_TOKEN] * (width - len(own)), *own] for own in ids]
        slots.append(np.array(lined_up)[codes])
    if labels.kind == "date":
        days = np.datetime64("0000-12-31") + labels.values.astype("timedelta64[D]")
        months = days.astype("datetime64[M]")
        parts = *np.divmod(months.astype(int) + 12 * 1970, 12), (days - months).astype(int) + 1
        slots.append(np.column_stack([*parts[:2], *np.divmod(parts[2], 10)]))
    elif labels.kind == "time":
        hours, minutes = np.divmod(np.round(60 * labels.values).astype(int), 60)
        slots.append(np.column_stack([hours, *np.divmod(minutes, 10)]))
    return np.hstack(slots)


def by_tokens(slots: np.ndarray, labels: Labels) -> Grouping:
    """Group the values by the tokens that follow the label, the slowest to change first.

    Years that are read digit by digit become decades. A token that makes too few groups, as the
    century does, makes blocks instead: shuffles stay inside them, and the next token is tried.
    """
    first, ranks = labels.distinct()
    if labels.kind == "category" or not slots.size:
        return Grouping(ranks)
    spellings = np.unique(np.column_stack([ranks, slots]), axis=0)
    slots = spellings[np.unique(spellings[:, 0], return_index=True)[1], 1:]
    n, own = len(first), np.arange(len(first))
    # A month says nothing of a weekly cycle, so a group must be a small part of the period.
    needed = FEWEST_VALUES * max(1, np.ptp(labels.values) / (labels.period or np.inf))
    groups, blocks = own, np.zeros(n, int)
    for slot in sorted(slots.T, key=lambda slot: np.count_nonzero(np.diff(slot))):
        cells = _combined(blocks, np.where(slot == _NO_TOKEN, own + slot.max() + 1, slot))
        if not _follows_the_label(cells, blocks):
            continue
        is_most = _spread(cells) / (n - cells.max() - 1) < np.var(own) / 2
        if needed <= cells.max() + 1 <= n / 2 and slot.max() >= 0 and is_most:
            groups = cells
            break
        blocks = _combined(blocks, np.where(np.bincount(cells)[cells] > 1, cells, -1))
    noun = "values" if groups is own else "groups of values that share a token"
    if not blocks.any():
        return Grouping(groups[ranks], noun)
    # A token must get the same new place in every block, as it has the same true one.
    tells = [is_uniform(groups, slot) & ~is_uniform(blocks, slot) & (slot >= 0) for slot in slots.T]
    told = zip(slots, np.transpose(tells), strict=True)
    words = renumbered(np.array([str(each[kept]) for each, kept in told]))
    return Grouping(groups[ranks], noun, words[ranks, None], blocks[ranks])


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.unique(np.column_stack([first, second]), axis=0, return_inverse=True)[1].ravel()


def _spread(sets: np.ndarray) -> float:
    """Return the sum of squares of the values' ranks, about the mean of each set."""
    ranks = np.arange(len(sets))
    return float(np.sum((ranks - (np.bincount(sets, ranks) / np.bincount(sets))[sets]) ** 2))


def _follows_the_label(cells: np.ndarray, blocks: np.ndarray) -> bool:
    """Say whether a cell's values lie closer together than others of their block do: an F-test."""
    added, left = cells.max() - blocks.max(), len(cells) - cells.max() - 1
    if not added or not left:
        return False
    ratio = (_spread(blocks) / _spread(cells) - 1) * left / added
    return bool(stats.f.sf(ratio, added, left) <= LEVEL)
