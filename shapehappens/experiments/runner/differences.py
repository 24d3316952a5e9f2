"""Measure how far the numbers of two sets of tables are apart."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from shapehappens.causal.verdict import LEVEL as CAUSAL_LEVEL
from shapehappens.design.limits import LEVEL, USUAL_LEVEL
from shapehappens.store import Tables

TOLERANCE = 0.01  # of a column's largest value

# A p-value's column is called p or p_…. Some are also tested at a level of their own.
_OWN_LEVELS = {"p": [CAUSAL_LEVEL], "p_baseline": [USUAL_LEVEL]}


class Difference(NamedTuple):
    """The place where two sets of tables are furthest apart.

    Attributes
    ----------
    share
        The gap as a share of its column's largest value, less what rounding can explain.
        It is infinite where text, a verdict or the layout differs.
    gap
        The same in the column's own unit, with rounding included.
    """

    share: float = 0.0
    gap: float = 0.0
    where: str = ""

    def __str__(self) -> str:
        if not self.gap:
            return "largest difference 0"
        if np.isinf(self.gap):
            return self.where
        return f"largest difference {self.gap:.4g} ({self.share:.2%} beyond rounding) {self.where}"


def unlike(how: str) -> Difference:
    """Return a difference that no tolerance covers."""
    return Difference(np.inf, np.inf, how)


def largest_difference(stored: Tables, recomputed: Tables) -> Difference:
    """Compare two sets of tables, cell by cell."""
    if stored.keys() != recomputed.keys():
        return unlike(f"the tables {list(stored)} became {list(recomputed)}")
    found = [Difference()]
    for name, old in stored.items():
        new = recomputed[name]
        if set(old) != set(new) or len(old) != len(new):
            layouts = (f"{len(table)} rows of {', '.join(table)}" for table in (old, new))
            return unlike(f"{name}.csv had {', and has '.join(layouts)}")
        for column in old if len(old) else ():
            compare = _in_geometries if column == "geometry" else _in_column
            found.append(compare(f"{name}.csv", old[column], new[column]))
    return max(found)


def _in_geometries(file: str, old: pd.Series, new: pd.Series) -> Difference:
    """Compare each layer's inner products as a share of its largest, since layers grow."""
    found = []
    for line, (a, b) in enumerate(zip(old, new, strict=True), 2):
        where = f"in {file}, geometry, line {line}"
        if (a.values, a.layers) != (b.values, b.layers):
            return unlike(f"{where}: the values or the layers changed")
        gaps, sizes = (
            np.abs(each).max(axis=(1, 2))
            for each in (a.inner_products - b.inner_products, a.inner_products)
        )
        found.append(Difference((gaps / sizes.clip(1e-6 * sizes.max())).max(), gaps.max(), where))
    return max(found)


def _in_column(file: str, old: pd.Series, new: pd.Series) -> Difference:
    is_same = ((old == new) | (old.isna() & new.isna())).to_numpy()
    gaps, rounding, scale = np.where(is_same, 0, np.inf), 0.0, 1.0
    crossed = np.zeros_like(is_same)
    if {old.dtype.kind, new.dtype.kind} <= set("iuf"):
        a, b = old.to_numpy(float), new.to_numpy(float)
        gaps[~is_same] = np.nan_to_num(np.abs(a[~is_same] - b[~is_same]), nan=np.inf, posinf=np.inf)
        crossed = _crosses_level(str(old.name), a, b)
        gaps[crossed] = np.inf
        values = np.concatenate([a, b])
        values = values[np.isfinite(values)]
        rounding, scale = _last_digit(values), np.abs(values).max(initial=1e-300)
    row = int(gaps.argmax())
    where = f"in {file}, {old.name}, line {row + 2}: {old.iloc[row]} became {new.iloc[row]}"
    where += ", so a verdict changed" if crossed[row] else ""
    return Difference(max(gaps[row] - 1.001 * rounding, 0) / scale, gaps[row], where)


def _crosses_level(column: str, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Mark the p-values that pass their test in only one of two runs."""
    levels = [LEVEL, *_OWN_LEVELS.get(column, ())] if column.partition("_")[0] == "p" else []
    return np.asarray(np.searchsorted(sorted(levels), old) != np.searchsorted(sorted(levels), new))


def _last_digit(values: np.ndarray) -> float:
    """Return the step to which a column was rounded. A few round values do not show one."""
    if len(np.unique(values)) < 10:
        return 1e-4
    return next((10.0**-d for d in range(4) if np.array_equal(values, values.round(d))), 1e-4)
