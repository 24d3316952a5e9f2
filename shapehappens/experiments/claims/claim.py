"""What a claim is, and how its cases become a verdict."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from ...profiles import Profile
from ...store import Tables
from ..summary import summarise

VERDICTS = ("holds", "holds in part", "not supported here", "not tested at this scale")
MOST, FEW = 0.9, 0.25


@dataclass(frozen=True)
class Evidence:
    """The tables of every experiment, under one profile."""

    tables: Mapping[str, Tables]
    profile: Profile

    @property
    def families(self) -> list[str]:
        """The trained models that are compared."""
        return [model.label for model in self.profile.families]

    def rows(self, experiment: str, table: str) -> pd.DataFrame:
        """Return the families' rows of a table."""
        rows = self.tables[experiment][table]
        return rows[rows["model"].isin(self.families)]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The families' rows of `summarise`."""
        rows = summarise(self.tables["temporal"])
        return rows[rows["model"].isin(self.families)]


class Finding(NamedTuple):
    """What was measured, on which models, and whether each case met the rule."""

    measured: str
    models: Iterable[str]
    cases: Collection[bool]

    @property
    def verdict(self) -> str:
        """Holds in nine cases of ten or more, and is not supported in a quarter or fewer."""
        if not len(self.cases):
            return VERDICTS[3]
        share = sum(map(bool, self.cases)) / len(self.cases)
        return VERDICTS[0 if share >= MOST else 1 if share > FEW else 2]


Judge = Callable[[Evidence], Finding]


class Claim(NamedTuple):
    """A published claim. The docstring of `judge` is its rule."""

    source: str
    published: str
    chapter: str
    judge: Judge


class Claims(list[Claim]):
    """A list that a decorator adds to."""

    def add(self, source: str, chapter: str, published: str) -> Callable[[Judge], None]:
        """Make the function that follows the judge of a claim."""
        return lambda judge: self.append(Claim(source, published, chapter, judge))


def span(values: pd.Series, digits: int = 2) -> str:
    """Write the range of some numbers."""
    return " to ".join(dict.fromkeys(f"{x:,.{digits}f}" for x in (values.min(), values.max())))


def listed(values: Iterable[str]) -> str:
    """Write each different word once."""
    return " or ".join(dict.fromkeys(values))
