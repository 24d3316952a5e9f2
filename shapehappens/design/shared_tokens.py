"""Values that share a token are alike in any network, so that must not pass for an order."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..labels.columns import Labels
from .limits import FEWEST_VALUES, ROUNDING
from .nuisance import is_uniform, renumbered

MOSTLY = 0.9  # of the way from chance to unbroken runs: a stray label must not hide the rest
BEYOND_CHANCE = 5  # standard deviations: in a long list, even ragged runs pass for an order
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
        slots.append(date_parts(labels))
    elif labels.kind == "time":
        hours, minutes = np.divmod(np.round(60 * labels.values).astype(int), 60)
        slots.append(np.column_stack([hours, *np.divmod(minutes, 10)]))
    return np.hstack(slots)


def date_parts(labels: Labels) -> np.ndarray:
    """Return ``[n, 4]``: each date's year, its month, and the two digits of its day."""
    days = np.datetime64("0000-12-31") + labels.values.astype("timedelta64[D]")
    months = days.astype("datetime64[M]")
    day = (days - months).astype(int) + 1
    return np.column_stack([*np.divmod(months.astype(int) + 12 * 1970, 12), *np.divmod(day, 10)])


def by_tokens(slots: np.ndarray, labels: Labels) -> Grouping:
    """Group the values by the tokens that neighbours share, the slowest to change first.

    Years that are read digit by digit become decades. A token that makes too few groups, as the
    century does, keeps its values together in every shuffle, and the next token is tried.
    """
    first, ranks = labels.distinct()
    if labels.kind == "category" or not slots.size:
        return Grouping(ranks)
    spellings = np.unique(np.column_stack([ranks, slots]), axis=0)
    slots = spellings[np.unique(spellings[:, 0], return_index=True)[1], 1:]
    n, own = len(first), np.arange(len(first))
    # A month says nothing of a weekly cycle, so a group must be a small part of the period.
    turns = np.ptp(labels.values) / (labels.period or np.inf)
    groups, cells = own, np.zeros(n, int)
    shared: list[np.ndarray] = []
    for slot in sorted(slots.T, key=lambda slot: np.count_nonzero(np.diff(slot))):
        has_token = slot != _NO_TOKEN
        apart = np.where(has_token, slot, own + slot.max() + 1)
        if not _are_runs(slot[has_token], cells[has_token]):
            continue
        sizes = np.bincount(finer := _combined(cells, apart))
        needed = FEWEST_VALUES * max(np.sum(np.bincount(cells) > 1), turns)
        if np.sum(sizes > 1) >= needed and len(sizes) <= n / 2 and slot.max() >= 0:
            groups = finer
            break
        tokens = slot if _are_runs(slot, cells) else apart
        if np.sum(np.bincount(finer := _combined(cells, tokens)) > 1) > 1:
            cells = finer
            shared.append(renumbered(tokens))
    noun = "values" if groups is own else "groups of values that share a token"
    if not shared:
        return Grouping(groups[ranks], noun)
    # A token must get the same new place in every cell, as it has the same true one.
    tells = [is_uniform(groups, slot) & ~is_uniform(cells, slot) & (slot >= 0) for slot in slots.T]
    told = zip(slots, np.transpose(tells), strict=True)
    words = np.column_stack([*shared, renumbered(np.array([str(x[kept]) for x, kept in told]))])
    return Grouping(groups[ranks], noun, words[ranks])


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.unique(np.column_stack([first, second]), axis=0, return_inverse=True)[1].ravel()


def _are_runs(tokens: np.ndarray, cells: np.ndarray) -> bool:
    """Say whether the values of a cell that share a token are neighbours, as May's days are."""
    finer = _combined(cells, tokens)
    alike = np.bincount(finer)[finer] - 1
    by_chance = np.sum(alike / np.bincount(cells)[cells])
    at_best = len(finer) - len(set(finer))
    neighbours = np.sum(np.diff(finer) == 0)
    deviation = np.sqrt(len(finer)) / 2  # at most, for a count of so many coin tosses
    enough = min(MOSTLY * (at_best - by_chance), BEYOND_CHANCE * deviation)
    return bool(neighbours - by_chance > enough + ROUNDING)
