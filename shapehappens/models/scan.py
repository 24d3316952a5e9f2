"""`scan`: search a vocabulary for neighbourhoods of words that have an order."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch

from .._support.arrays import as_array
from ..design.limits import FEWEST_VALUES
from ..inference.neighbourhoods import scan_vectors
from .anatomy import input_device
from .hooks import evaluating
from .load import resolve_model

MOST_WORDS = 15_000  # every word is compared with every other


def scan(
    model: Any,
    *,
    tokenizer: Any = None,
    words: Iterable[str] | None = None,
    device: str | None = None,
    revision: str | None = None,
    progress: bool = True,
    random_state: int | np.random.Generator | None = 0,
) -> pd.DataFrame:
    """Search a model's input embeddings for sets of words that lie on a ring or a path.

    A word's neighbourhood is its nearest 7 to 32 words, cut where their likeness drops most. The
    150 with the largest drops are tested as `arrange` tests layers. Within each, the spellings and
    the regular English inflections of a word count once.

    Parameters
    ----------
    model : str, path or transformers model
        A hub name, a folder, or a loaded model together with `tokenizer`.
    tokenizer : optional
        The tokenizer of a loaded model.
    words : list of str, optional
        At most 15,000 words. Those of several tokens are left out, with a warning. By default,
        the first 15,000 whole words of the vocabulary, which are usually the commonest.
    device, revision : str, optional
        As for `record`.
    progress : bool
        Show progress bars.
    random_state : int or Generator, default=0
        The seed of the test.

    Returns
    -------
    DataFrame
        A row for each neighbourhood, strongest first. ``kind`` is ``"ring"``, ``"path"`` or, if
        it is no finding, None. ``order`` lists the words. ``p`` pays for all the neighbourhoods
        that were tried, and is 1 if clusters fit about as well. ``nearest`` is the kind that fits
        better, ``z`` its lead over random clouds in standard deviations, ``alignment`` its fit,
        and ``tree`` that of clusters.

    Examples
    --------
    >>> import shapehappens as sh
    >>> days = ["Friday", "Monday", "Saturday", "Sunday", "Thursday", "Tuesday", "Wednesday"]
    >>> sh.scan("openai-community/gpt2", words=days, progress=False)["order"][0][:3]
    ['Monday', 'Tuesday', 'Wednesday']
    """
    listed = None if words is None else _check_words(words)
    model, tokenizer = resolve_model(model, tokenizer, device, revision)
    ids = _whole_words(tokenizer) if listed is None else _single_tokens(tokenizer, listed)
    embed = model.get_input_embeddings()  # called, since an adapter's part is not in its weight
    every = torch.arange(len(embed.weight), device=input_device(model))
    with evaluating(model):
        total = sum(embed(some).sum(0, dtype=torch.float32) for some in every.split(4096))
        vectors = as_array(embed(every[list(ids.values())]) - total / len(every))
    return scan_vectors(vectors, list(ids), np.random.default_rng(random_state), progress)


def _check_words(words: Iterable[str]) -> list[str]:
    if isinstance(words, str):
        raise ValueError("words must be a list of words, not one string.")
    words = list(words)
    if wrong := [word for word in words if not isinstance(word, str) or not word.strip()]:
        raise ValueError(f"Every word must be a string that is not empty, unlike {wrong[0]!r}.")
    words = list(dict.fromkeys(word.strip() for word in words))
    if not FEWEST_VALUES <= len(words) <= MOST_WORDS:
        raise ValueError(
            f"scan takes {FEWEST_VALUES} to {MOST_WORDS:,} different words, not {len(words):,}."
        )
    return words


def _ids_of(tokenizer: Any, words: list[str]) -> dict[str, int]:
    """Return the id of each word that is one known token, as it is written after a space."""
    spaced, bare = (
        tokenizer([space + word for word in words], add_special_tokens=False)["input_ids"]
        for space in (" ", "")
    )
    # Some tokenizers add the space themselves, and make a token of a second one.
    adds_space = tokenizer.tokenize("the")[0].startswith("▁")
    special = set(tokenizer.all_special_ids)
    return {
        word: ids[0]
        for word, ids in zip(words, bare if adds_space else spaced, strict=True)
        if len(ids) == 1 and ids[0] not in special
    }


def _whole_words(tokenizer: Any) -> dict[str, int]:
    texts = tokenizer.batch_decode([[index] for index in range(len(tokenizer))])
    ids = _ids_of(tokenizer, list(filter(str.isalnum, dict.fromkeys(map(str.strip, texts)))))
    return dict(sorted(ids.items(), key=lambda each: each[1])[:MOST_WORDS])


def _single_tokens(tokenizer: Any, words: list[str]) -> dict[str, int]:
    ids = _ids_of(tokenizer, words)
    if left_out := [word for word in words if word not in ids]:
        listed = ", ".join(left_out[:5]) + ", …" * (len(left_out) > 5)
        warnings.warn(
            f"{len(left_out)} of {len(words)} words are not one token, and were left out "
            f"({listed}). To include them, record them and use arrange.",
            stacklevel=3,
        )
    return ids
