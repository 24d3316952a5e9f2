"""The rows that are tested, and which of them belong together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from .._support.arrays import as_array, design_of, layer_numbers
from ..labels.columns import Labels
from ..manifolds.checks import check_activations
from ..manifolds.ridge import centred
from .nuisance import Nuisance, is_uniform, read_covariates, read_sets, renumbered
from .permutation import FEWEST_POINTS
from .shared_tokens import Grouping, by_tokens, slots_of

# Of a row's length. The same prompt gives slightly different numbers in different batches.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Sample:
    """Some rows of the activations, with all that is known about them. It copies no activations.

    Attributes
    ----------
    states : ndarray of shape (given, layers, d)
    rows : ndarray of shape (n,)
        Which of those, in what order. The other fields follow it.
    removed : ndarray of shape (n, q)
        Columns whose effect is taken out, such as those of the covariates.
    frames : ndarray of shape (n,)
        The blocks that hold several labels, and lose their mean. By default all rows are one.
    items : ndarray of shape (n,)
        The independent observations. Rows that share a word, or a block of one label, are one.
    noun : str
        What those are.
    groups : ndarray of shape (n,) or None
        The user's name for each row's group.
    slots : ndarray of shape (n, slots)
        How each row's value is written: see `slots_of`.
    """

    states: np.ndarray
    rows: np.ndarray
    labels: Labels
    removed: np.ndarray
    frames: np.ndarray
    items: np.ndarray
    noun: str
    groups: np.ndarray | None
    slots: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def depth(self) -> int:
        """The number of layers."""
        return int(self.states.shape[1])

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each row's place among the distinct labels."""
        return self.labels.distinct()[1]

    @cached_property
    def nuisance(self) -> Nuisance:
        """The projection that takes out `removed` and the means of `frames`."""
        return Nuisance(self.removed, self.frames)

    @cached_property
    def grouping(self) -> Grouping:
        """The sets of rows whose order is tested, and how they may be shuffled."""
        if self.groups is None and not self.labels.parts:
            return by_tokens(self.slots, self.labels)
        codes = self.ranks if self.groups is None else renumbered(self.groups)
        # Twelve months that fall into four seasons say no more about their order than the four do.
        if codes.max() < self.ranks.max():
            return Grouping(codes, "groups")
        # Two labels are shuffled each on its own, since values that share one of them are alike.
        return Grouping(self.ranks, "values", self.labels.values if self.labels.parts else None)

    def take(self, some: np.ndarray) -> Self:
        """Return some of these rows."""
        return replace(
            self,
            rows=self.rows[some],
            labels=self.labels.take(some),
            removed=self.removed[some],
            frames=self.frames[some],
            items=renumbered(self.items[some]),
            groups=None if self.groups is None else self.groups[some],
            slots=self.slots[some],
        )

    def without(self, *columns: np.ndarray) -> Self:
        """Return these rows, less what some columns ``[n, k]`` explain."""
        return replace(self, removed=np.hstack([self.removed, *columns]))

    def layer(self, index: int) -> np.ndarray:
        """Return one layer in float64, less its mean and the nuisance. Rounding alone gives 0."""
        X = centred(self.states[self.rows, index])
        X = self.nuisance.remove(X) if self.nuisance.is_active else X
        length = np.linalg.norm(self.states[self.rows[0], index].astype(float))
        return X if np.vecdot(X, X).max() > (ROUNDING * length) ** 2 else np.zeros_like(X)

    def in_canonical_order(self, most: int | None, rng: np.random.Generator) -> Self:
        """Return at most `most` rows, in an order that does not depend on the order given."""
        last = centred(self.states[self.rows, -1])
        order = np.lexsort((np.linalg.norm(last, axis=1), self.ranks))
        if most is not None and len(order) > most:
            order = order[np.sort(rng.choice(len(order), max(most, 0), replace=False))]
        if len(order) < FEWEST_POINTS:
            raise ValueError(f"A test needs {FEWEST_POINTS} rows or more, not {len(order)}.")
        sample = self.take(order)
        return replace(sample, items=pd.factorize(sample.items)[0])


class Inputs:
    """Activations, with their recorded design and a user's. `blocks` override frames and words.

    Attributes
    ----------
    states : ndarray of shape (n, layers, d)
    blocks : ndarray of shape (n,) or None
        Each row's block, or else its frame.
    is_plain : bool
        Whether nothing says which rows belong together.
    """

    def __init__(self, X: Any, groups: Any, covariates: Any, blocks: Any) -> None:
        given, design = as_array(X), design_of(X)
        self.states, self.has_layers = check_activations(given), given.ndim == 3
        self.layers, n = layer_numbers(X, self.states.shape[1]), len(given)
        self.is_plain, self._has_blocks = design is None and blocks is None, blocks is not None
        design = pd.DataFrame() if design is None else design
        blocks = design.get("template") if blocks is None else blocks
        self.blocks = None if blocks is None else renumbered(read_sets(blocks, n, "block"))
        self._groups = None if groups is None else read_sets(groups, n, "group")
        self._words, self._covariates = design.drop(columns="template", errors="ignore"), covariates

    def sample(self, labels: Labels) -> Sample:
        """Return all the rows under some labels, which decide what is independent."""
        rows, ranks = np.arange(len(labels)), labels.distinct()[1]
        sets = [] if self._groups is None else [("groups", renumbered(self._groups))]
        if not self._has_blocks:
            sets += [("words", renumbered(each.to_numpy())) for _, each in self._words.items()]
        # A set that is no finer than the labels is what the tests compare.
        finer = (each for each in sets if each[1].max() > ranks.max())
        sets = [each for each in finer if in_items(each[1], ranks).any()]
        frames = np.zeros_like(rows)
        if self.blocks is not None and in_items(self.blocks, ranks).any():
            sets = [*(each for each in sets if each[0] == "words"), ("blocks", self.blocks)]
        elif self.blocks is not None:
            frames = self.blocks
        noun, items = min(sets, key=lambda each: each[1].max(), default=("rows", rows))
        removed, slots = read_covariates(self._covariates, ranks), slots_of(self._words, labels)
        return Sample(self.states, rows, labels, removed, frames, items, noun, self._groups, slots)


def in_items(sets: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Mark the rows whose set is one observation: it has one label, as the sets of most rows do."""
    is_pure = is_uniform(sets, ranks)
    return np.asarray(is_pure & (is_pure.mean() > 0.5))
