"""What a claim is, and the evidence by which it is judged."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import pandas as pd

from ..profiles import Profile
from ..store import Tables
from .method.calibration import NOISES
from .paper.noise_effects import NotAboveChance
from .paper.temporal_summary import summarise

Outcome = TypeVar("Outcome")


class NoEvidence(LookupError):
    """A claim cannot be judged, for the reason given."""


@dataclass(frozen=True)
class Evidence:
    """The tables of every experiment, under one profile.

    Attributes
    ----------
    of_twin
        Put the untrained network in the place of the trained ones.
    """

    tables: Mapping[str, Tables]
    profile: Profile
    of_twin: bool = False

    @property
    def families(self) -> list[str]:
        """The models that are compared."""
        models = [self.profile.control] if self.of_twin else self.profile.families
        return [model.label for model in models]

    def of(self, experiment: str) -> Tables:
        """Return an experiment's tables."""
        if experiment not in self.tables:
            raise NoEvidence(f"The tables of `{experiment}` were not given")
        return self.tables[experiment]

    def table(self, experiment: str, name: str) -> pd.DataFrame:
        """Return one of them."""
        if name not in self.of(experiment):
            raise NoEvidence(f"`{experiment}` has no table `{name}`")
        return self.tables[experiment][name]

    def rows(self, experiment: str, table: str) -> pd.DataFrame:
        """Return the families' rows of a table."""
        rows = self.table(experiment, table)
        return rows[rows["model"].isin(self.families)]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The families' rows of `summarise`."""
        rows = summarise(self.of("temporal"))
        return rows[rows["model"].isin(self.families)]

    def planted(self, shape: str, method: str) -> str:
        """Describe, if it succeeds, the positive control of finding a shape that was planted.

        `method` is "paper" for the paper's score, and "verdict" for `discover`.
        """
        runs = self.table("calibration", "planted")
        runs = runs[(runs["truth"] == shape) & (runs["noise"] == min(NOISES))]
        who = "The score" if method == "paper" else "`discover`"
        right = int((runs[method] == shape).sum())
        said = f"{who} names a planted `{shape}` in {right} of {len(runs)} runs, in light noise"
        return said if right >= 0.9 * len(runs) else ""


class Finding(NamedTuple):
    """What was measured, on which models, and whether each case met the rule.

    Attributes
    ----------
    control
        A positive control that succeeded. Without one, a failure refutes nothing.
    detectable
        The smallest effect that would have met the rule.
    """

    measured: str
    models: Iterable[str]
    cases: Collection[bool]
    control: str = ""
    detectable: str = ""

    @property
    def passed(self) -> int:
        """How many cases met the rule."""
        return sum(map(bool, self.cases))

    @property
    def tally(self) -> str:
        """That number, out of all cases."""
        return f"{self.passed} of {len(self.cases)}"


Rule = Callable[[Evidence], Outcome]


class Claim(NamedTuple, Generic[Outcome]):
    """A published claim, or a question of our own.

    Attributes
    ----------
    source
        Where the source makes it. A question of ours has none.
    link
        The page and the heading under which the book shows it.
    """

    source: str
    statement: str
    link: str
    rule: Rule[Outcome]

    def judged(self, evidence: Evidence, refused: Callable[[str], Outcome]) -> Outcome:
        """Apply the rule. Where it has nothing to judge, hand the reason to `refused`."""
        try:
            return self.rule(evidence)
        except (NoEvidence, NotAboveChance) as refusal:
            return refused(str(refusal).removesuffix("."))


class Claims(list[Claim[Outcome]]):
    """A list that a decorator adds to."""

    def add(
        self, source: str, place: str, statement: str
    ) -> Callable[[Rule[Outcome]], Rule[Outcome]]:
        """Make the function that follows the rule of a claim. `place` is ``chapter#section``."""

        def added(rule: Rule[Outcome]) -> Rule[Outcome]:
            self.append(Claim(source, statement, place.replace("#", ".ipynb#"), rule))
            return rule

        return added


OURS = ""  # the source of a question that we ask


def span(values: pd.Series, digits: int = 2) -> str:
    """Write the range of some numbers."""
    ends = dict.fromkeys(f"{x:z,.{digits}f}" for x in (values.min(), values.max()))
    return " to ".join(ends).replace("-", "\N{MINUS SIGN}")


def listed(values: Iterable[str]) -> str:
    """Write each different word once."""
    return " or ".join(dict.fromkeys(values))
