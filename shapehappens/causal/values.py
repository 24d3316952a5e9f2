"""A user's table, as values that a shape places. Prompts that share an answer are one value."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from ..labels.columns import read_labels
from ..manifolds.layout import Layout
from ..manifolds.shapes import Shape, ShapeLike, as_shape
from ..models.tokens import check_columns

FEWEST_PROMPTS = 12
MOST_EDITED = 24  # each is run about a hundred times
DECIDES = 0.5  # of the shape's variance lies between the answers, if the value decides the answer
TRIES_PER_ORDER = 50


@dataclass(frozen=True)
class Values:
    """Prompts, and their values, which are numbered in the order of their labels.

    Attributes
    ----------
    codes : ndarray of shape (n,)
        Each prompt's value.
    ideal : ndarray of shape (n, m)
        Where the shape puts each prompt.
    """

    prompts: pd.DataFrame
    shape: Shape
    codes: np.ndarray
    ideal: np.ndarray

    @classmethod
    def of(cls, prompts: pd.DataFrame, shape: ShapeLike) -> Self:
        """Read a table of prompts as `causal_test` describes it."""
        prompts = _checked(prompts)
        labels = read_labels(prompts["label" if "label" in prompts else ["latitude", "longitude"]])
        ranks = labels.distinct()[1]
        if not ranks.any():
            raise ValueError("Every prompt has the same label, so there is no shape to test.")
        layout = Layout(as_shape(shape), labels)
        answers = pd.factorize(prompts["answer"].map(str))[0]
        places = pd.Series(ranks).groupby(answers).median().rank(method="first")
        codes = places.to_numpy(dtype=int)[answers] - 1
        return cls(prompts, layout.shape, codes, layout.embed()[0])

    @property
    def answers(self) -> list[Any]:
        """Each value's answer."""
        return list(self.prompts["answer"].groupby(self.codes).first())

    def means(self, rows: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Average some array, with a row per prompt, over each value's `chosen` prompts."""
        table = pd.DataFrame(np.asarray(rows[chosen], dtype=float))
        return np.asarray(table.groupby(self.codes[chosen]).mean())

    def split(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows to fit on and those to edit. Both meet each value in turn."""
        rows = rng.permutation(len(self.codes))
        turns = pd.Series(rows).groupby(self.codes[rows]).cumcount().to_numpy()
        rows, turns = rows[turns.argsort(kind="stable")], np.sort(turns)
        edited = rows[turns % 2 == 1][:MOST_EDITED]
        return rows[~np.isin(rows, edited)], edited

    def orders(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Return the values' points, and up to `count` shuffles. A turn or a mirror is not one."""
        true = self.means(self.ideal)
        unit = np.abs(true).max() or 1.0
        found: dict[bytes, np.ndarray] = {}
        for attempt in range(TRIES_PER_ORDER * count + 1):
            points = rng.permutation(true) if attempt else true
            found.setdefault((pdist(points[:100]) / unit).round(5).tobytes(), points)
            if len(found) > count:
                break
        return list(found.values())

    def obstacle(self, site: str) -> str | None:
        """Say why these prompts could give no verdict on any model, if they could not."""
        if not self.shape.ordered:
            return f"The {self.shape} shape has no order, so there is none to shuffle."
        spare = len(self.codes) - len(self.answers)
        if spare < FEWEST_PROMPTS / 2:
            return "Too few prompts share an answer. Put each value in two sentences or more."
        within = np.sum((self.ideal - self.means(self.ideal)[self.codes]) ** 2) / spare
        if within > (1 - DECIDES) * self.ideal.var(axis=0).sum() or self._compares(site):
            return (
                "The answer does not follow from one value alone. A task that compares several can "
                "be passed by a lookup with no shape, so ask for something like the next value."
            )
        return None

    def _compares(self, site: str) -> bool:
        """Tell whether most prompts name another value too. Shared examples do not count."""
        texts = self.prompts["text"]
        ends = self.prompts.get(f"{site}_end", texts.str.len()).astype(int)
        own = [
            set(re.findall(r"\w+", text[:end])[-1:]) for text, end in zip(texts, ends, strict=True)
        ]
        known = set().union(*own)
        named = [known.intersection(re.findall(r"\w+", text)) for text in texts]
        shared = set.intersection(*named)
        return bool(np.mean([bool(a - b - shared) for a, b in zip(named, own, strict=True)]) > 0.5)


def _checked(prompts: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(prompts, pd.DataFrame):
        raise ValueError("The prompts must be a DataFrame with `text`, `answer` and `label`.")
    check_columns(prompts)
    is_place = "label" not in prompts and {"latitude", "longitude"} <= set(prompts)
    for column in ["text", "answer"] if is_place else ["text", "answer", "label"]:
        if column not in prompts:
            raise ValueError(f"The prompts have no column `{column}`. They have {list(prompts)}.")
        if (empty := prompts[column].isna()).any():
            raise ValueError(f"The prompt at index {empty.idxmax()!r} has no `{column}`.")
    if len(prompts) < FEWEST_PROMPTS:
        raise ValueError(f"There are {len(prompts)} prompts, and it takes {FEWEST_PROMPTS}.")
    if not prompts["answer"].map(pd.api.types.is_scalar).all():
        raise ValueError("Each `answer` must be one word or phrase. A list goes under `choices`.")
    if "choices" in prompts:
        return prompts
    return prompts.assign(choices=[prompts["answer"].drop_duplicates().tolist()] * len(prompts))
