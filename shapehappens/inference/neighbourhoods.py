"""The search behind `scan`: find neighbourhoods among word vectors, and arrange each."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches
from tqdm.auto import tqdm

from ..design.limits import FEWEST_VALUES
from .orders import search_orders

MOST_NEIGHBOURS = 32  # enough for an alphabet, or the days of a month
MOST_NEIGHBOURHOODS = 150  # each costs time, and raises the bar for all
N_ROTATIONS = 499
COLUMNS = ["kind", "order", "p", "nearest", "z", "alignment", "tree"]


def scan_vectors(
    vectors: np.ndarray, words: list[str], rng: np.random.Generator, progress: bool = False
) -> pd.DataFrame:
    """Do the work of `scan`, on a vector for each word, less the mean of the whole vocabulary."""
    if not np.isfinite(vectors).all():
        raise ValueError("The embeddings contain NaN or infinity.")
    stems = pd.factorize(np.array([_stem(word) for word in words], dtype=object))[0]
    if (distinct := len(set(stems))) < FEWEST_VALUES:
        raise ValueError(
            f"scan needs {FEWEST_VALUES} different words of one token each, and has {distinct}. "
            "The spellings and inflections of a word count once."
        )
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions = (vectors / lengths.clip(1e-30)).astype(np.float32)
    sets = [
        sorted(each, key=words.__getitem__)
        for each in islice(_neighbourhoods(directions, stems, progress), MOST_NEIGHBOURHOODS)
    ]
    if not sets:
        return pd.DataFrame(columns=COLUMNS)
    bar = tqdm(sets, desc="Arranging", unit="neighbourhood", disable=not progress)
    points = (vectors[each].astype(float) for each in bar)
    found = search_orders(((each @ each.T)[None] for each in points), N_ROTATIONS, rng)
    table = pd.DataFrame(found).assign(
        kind=pd.Series([each.kind if each.passes else None for each in found], dtype=object),
        order=[
            [words[own[at]] for at in each.order] for own, each in zip(sets, found, strict=True)
        ],
        p=[each.p for each in found],
        nearest=[each.kind for each in found],
    )
    return table.sort_values(["p", "z"], ascending=[True, False], ignore_index=True)[COLUMNS]


def _neighbourhoods(
    directions: np.ndarray, stems: np.ndarray, progress: bool
) -> Iterator[np.ndarray]:
    """Yield sets of words, those most clearly set apart first, each mostly of new words.

    The choice looks at a set's edge, and never at how the words lie inside it.
    """
    reach = min(4 * MOST_NEIGHBOURS, len(stems))  # leaves room for the forms of each word
    found = []
    batches = list(gen_batches(len(stems), 500))
    for some in tqdm(batches, desc="Finding neighbours", unit="batch", disable=not progress):
        for cosines in directions[some] @ directions.T:
            near = np.argpartition(cosines, -reach)[-reach:]
            near = near[np.argsort(-cosines[near], stable=True)]
            near = near[np.sort(np.unique(stems[near], return_index=True)[1])]
            # Past the end of a short list lies an unrelated word, whose cosine is 0.
            drops = -np.diff(np.append(cosines[near], 0))[FEWEST_VALUES - 1 : MOST_NEIGHBOURS]
            if len(drops):
                found.append((drops.max(), near[: FEWEST_VALUES + drops.argmax()]))
    is_used = np.zeros(len(stems), bool)
    for _, near in sorted(found, key=lambda each: -each[0]):
        if is_used[stems[near]].mean() < 0.5:
            is_used[stems[near]] = True
            yield near


def _stem(word: str) -> str:
    """Return what the spellings and the regular English inflections of a word have in common."""
    stem = re.sub(r"(?<=\w\w[^su])s$", "", word.casefold())
    stem = re.sub(r"(?<=\w{3})(ing|ed|e)$", "", stem)
    return re.sub(r"([a-z])\1$", r"\1", re.sub(r"(?<=\w\w)y$", "i", stem))
