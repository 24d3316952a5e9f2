"""Means and accuracies, with their intervals."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..models.recording import Recording


class Estimate(NamedTuple):
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Estimate":
        """Estimate the mean of independent values, by Student's t."""
        reach = values.std(ddof=1) / np.sqrt(len(values)) * stats.t.ppf(0.975, len(values) - 1)
        return cls(values.mean(), values.mean() - reach, values.mean() + reach)

    def columns(self, name: str) -> dict[str, float]:
        """Return it as three columns of a table: the name, and the name with _low and _high."""
        return {name: self.mean, f"{name}_low": self.low, f"{name}_high": self.high}

    def __str__(self) -> str:
        return f"{self.mean:z.2f} ({self.low:z.2f} to {self.high:z.2f})"


def share_with_interval(hits: int, n: int) -> dict[str, float]:
    """Return a proportion and its 95% Wilson interval, or NaN if there was nothing to count."""
    if not n:
        return {"share": np.nan, "low": np.nan, "high": np.nan, "n": 0}
    interval = stats.binomtest(hits, n).proportion_ci(method="wilson")
    return {"share": hits / n, "low": interval.low, "high": interval.high, "n": n}


def baseline(prompts: pd.DataFrame, recording: Recording) -> pd.DataFrame:
    """Return the clean accuracy, and whether its whole interval lies above guessing.

    A guesser picks among the choices at random, or always gives the commonest answer.
    """
    assert recording.answers is not None
    correct = recording.answers["correct"].dropna()
    row = share_with_interval(int(correct.sum()), len(correct))
    commonest = prompts["answer"].value_counts(normalize=True).max()
    chance = np.fmax(recording.answers["chance"].mean(), commonest)
    return pd.DataFrame([{**row, "chance": chance, "above_chance": row["low"] > chance}])
