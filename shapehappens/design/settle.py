"""`Design`: from what a recording knows and a user says, to the rows that a test may use."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import as_array, design_of, layer_numbers
from ..labels.columns import Labels, join
from ..manifolds.checks import check_activations, check_same_rows
from .limits import FEWEST_VALUES
from .nuisance import is_uniform, read_covariates, read_sets, renumbered
from .recorded import BESIDE
from .sample import Sample
from .screening import far_out, huge_rows
from .shared_tokens import slots_of

SAME_ORDER = 0.999  # the rank correlation of one label in two units, which rounding keeps below 1


class Design:
    """What a recording knows of its rows, and what a user says. `blocks` override frames and words.

    Attributes
    ----------
    states : ndarray of shape (n, layers, d)
    given, baseline
        The columns by argument, and the baseline: as passed, or as taken from a recording.
    """

    def __init__(self, X: Any, site: str | None, baseline: Any = None, **columns: Any) -> None:
        if isinstance(baseline, str):
            raise TypeError(
                f"baseline={baseline!r} must be the activations themselves. Record the same "
                "prompts with load_model(name, untrained=True), and pass that recording."
            )
        columns = {name: _column(X, name, given) for name, given in columns.items()}
        X, self.baseline = _at_site(X, site), baseline
        if isinstance(baseline, Mapping):
            self.baseline = _at_site(baseline, site)
        check_same_rows(X=X, **columns, baseline=self.baseline)
        given, known = as_array(X), design_of(X)
        self.states, self.has_layers = check_activations(given), given.ndim == 3
        self.layers, n = layer_numbers(X, self.states.shape[1]), len(given)
        self.given, self._covariates = columns, columns.get("covariates")
        self._is_huge = huge_rows(self.states)

        groups, blocks = columns.get("groups"), columns["blocks"]
        self._groups = None if groups is None else read_sets(groups, n, "group")
        known = pd.DataFrame() if known is None else known
        self._spelled = known.drop(columns=["template", "around"], errors="ignore")
        self._words = [name for name in self._spelled if blocks is None and BESIDE not in name]
        blocks = known.get("template") if blocks is None else blocks
        if blocks is None and "around" in known:  # what is left of a prompt without its word
            recurs = known["around"].duplicated(keep=False)
            blocks = known["around"] if (recurs | self._is_huge).all() else None
        self._blocks = None if blocks is None else renumbered(read_sets(blocks, n, "block"))

    def sample(self, labels: Labels) -> Sample:
        """Return all the rows under some labels, which decide what is independent."""
        rows, ranks = np.arange(len(labels)), labels.distinct()[1]
        sets = [] if self._groups is None else [("groups", renumbered(self._groups))]
        sets += [("words", renumbered(self._spelled[name].to_numpy())) for name in self._words]
        # A set that is no finer than the labels is what the tests compare.
        finer = (each for each in sets if each[1].max() > ranks.max())
        sets = [each for each in finer if _in_items(each[1], ranks).any()]
        frames = np.zeros_like(rows)
        if self._blocks is not None and _in_items(self._blocks, ranks).any():
            sets = [*(each for each in sets if each[0] == "words"), ("blocks", self._blocks)]
        elif self._blocks is not None:
            frames = self._blocks
        noun, items = min(sets, key=lambda each: each[1].max(), default=("rows", rows))
        removed, slots = read_covariates(self._covariates, ranks), slots_of(self._spelled, labels)
        return Sample(self.states, rows, labels, removed, frames, items, noun, self._groups, slots)

    def screened(self, *columns: Labels) -> tuple[Sample, list[str]]:
        """Return the rows that no reason sets aside, and a sentence on each reason."""
        labels = join(columns)
        _check_columns_differ(labels.parts)
        is_huge, ranks = self._is_huge, labels.distinct()[1]
        if ranks.max() + 1 < FEWEST_VALUES:  # a whole class of long rows is a finding
            is_huge = is_huge & ~is_uniform(ranks, is_huge)
        named = _listed(np.flatnonzero(is_huge))
        reasons = {f"were far longer than the rest, as first tokens are (rows {named})": is_huge}
        is_mixed = np.zeros(len(labels), bool)
        for column in columns:
            is_far = far_out(column)
            reasons[f"had a far-out label ({_listed(column.given[is_far])})"] = is_far
            if self._blocks is not None:
                is_item = _in_items(self._blocks, column.distinct()[1])
                is_mixed |= ~is_item & is_item.any()
        reasons["shared a block with another label, which most do not"] = is_mixed
        said = [
            f"{rows.sum()} of {len(rows)} rows {reason}, and went untested."
            for reason, rows in reasons.items()
            if rows.any()
        ]
        return self.sample(labels).take(np.flatnonzero(~np.any([*reasons.values()], 0))), said


def _at_site(X: Any, site: str | None) -> Any:
    """Return a recording's activations at a site, which may be left out if it is plain which."""
    if not isinstance(X, Mapping):
        if site is not None:
            raise ValueError(f"site={site!r} needs a whole Recording, and not an array.")
        return X
    own = [name for name in X if name not in ("LP", "A")] or list(X)
    if site not in X and (site is not None or len(own) > 1):
        raise ValueError(f"Choose one of the recording's sites with site=: {', '.join(X)}.")
    return X[site or own[0]]


def _column(X: Any, argument: str, given: Any) -> Any:
    """Return the columns of a recording's prompts that an argument names, or else the argument."""
    prompts = getattr(X, "prompts", None)
    known = [] if prompts is None else list(prompts)
    if isinstance(given, str) and given not in known:
        listed = f"Its columns are: {', '.join(known)}." if known else "Pass the values."
        raise ValueError(f"{argument}={given!r} is no column of a recording's prompts. {listed}")
    names = [given] if isinstance(given, str) else given if isinstance(given, list) else []
    are_columns = names and all(isinstance(name, str) and name in known for name in names)
    return X.prompts[given] if are_columns else given


def _in_items(sets: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Mark the rows whose set is one observation: it has one label, as the sets of most rows do."""
    is_pure = is_uniform(sets, ranks)
    return np.asarray(is_pure & (is_pure.mean() > 1 / 2))


def _listed(things: np.ndarray, most: int = 5) -> str:
    names = list(dict.fromkeys(map(str, things)))
    return ", ".join(names[:most]) + ", …" * (len(names) > most)


def _check_columns_differ(columns: tuple[Labels, ...]) -> None:
    """Refuse two ordered labels that are one, since each would be removed with the other."""
    ordered = [each for each in columns if each.kind != "category" and np.ptp(each.values)]
    for first, second in combinations(ordered, 2):
        if abs(pd.Series(first.values).corr(pd.Series(second.values), "spearman")) > SAME_ORDER:
            names = f" {first.name!r} and {second.name!r}" * bool(first.name and second.name)
            raise ValueError(
                f"The two columns{names} are one label: they put the rows in the same order. "
                "Pass one of them."
            )
