"""`Sample`: the rows that are tested, under a design that has been settled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..labels.columns import Labels
from ..manifolds.ridge import centred
from .limits import FEWEST_POINTS, ROUNDING
from .nuisance import Nuisance, renumbered
from .shared_tokens import Grouping, by_tokens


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
    is_muted : bool
        Whether dimensions that vary more than the usual one are scaled down to it.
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
    is_muted: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def depth(self) -> int:
        """The number of layers."""
        return int(self.states.shape[1])

    @property
    def independent(self) -> str:
        """What counts as separate evidence, such as ``24 words``."""
        return f"{self.items.max() + 1:,} {self.noun}"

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
        if np.vecdot(X, X).max() <= (ROUNDING * length) ** 2:
            return np.zeros_like(X)
        if self.is_muted and (usual := np.median(spreads := X.std(axis=0))):
            X /= np.maximum(spreads / usual, 1)
        return X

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
