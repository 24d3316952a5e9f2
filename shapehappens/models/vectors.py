"""Stream a model's vectors for the tokens, words or sentences of any amount of text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch

from .batches import in_batches
from .forward import batch_inputs, evaluating, tapping
from .load import check_length
from .packing import Tree

UNITS = ("token", "word", "sentence")
SUBWORDS = ("first", "last", "mean")
TEXTS_AT_ONCE = 1024
TOKENS_PER_BATCH = 1024

Spans = Sequence[tuple[int, int]]


class Vectors(NamedTuple):
    """The vectors of one batch.

    Attributes
    ----------
    states : ndarray of shape (k, layers + 1, d)
    places : ndarray of shape (k, 2)
        For each vector the number of its text, and its number among that text's units.
    """

    states: np.ndarray
    places: np.ndarray


def word_spans(text: str) -> Spans:
    """Find the words of a text: what stands between spaces, with punctuation marks set apart."""
    marks = r"!-/:-@\[-`{-~¡«»¿\u2010-\u2027、。，！？"
    return [found.span() for found in re.finditer(rf"[^\s{marks}]+|\S", text)]


def tokens_of(offsets: Sequence[tuple[int, int]], spans: Spans) -> np.ndarray:
    """Return which tokens overlap each span, as booleans ``[spans, tokens]``."""
    starts, ends = np.reshape(offsets, (-1, 2)).T
    edges = np.reshape(spans, (-1, 2))
    return np.asarray((starts < edges[:, 1:]) & (ends > edges[:, :1]) & (ends > starts))


def stream_vectors(
    model: Any,
    tokenizer: Any,
    texts: Iterable[tuple[str, Spans | None]],
    units: Sequence[str],
    subword: str = "first",
) -> Iterator[dict[str, Vectors]]:
    """Yield each unit's vectors, batch by batch and not in the order of the texts.

    A text comes with its words' spans, or with None to have them found. Tokens that the
    tokenizer adds belong to no unit, and a word that it drops has no vector.
    """
    if unknown := sorted(set(units) - set(UNITS)):
        raise ValueError(f"Unknown unit {unknown[0]!r}. The units are: {', '.join(UNITS)}.")
    if subword not in SUBWORDS:
        raise ValueError(f"subword is one of {', '.join(SUBWORDS)}, not {subword!r}.")
    if not tokenizer.is_fast:
        raise ValueError("Words are found by character offsets, which need a fast tokenizer.")
    numbered = enumerate(texts)
    while chunk := list(islice(numbered, TEXTS_AT_ONCE)):
        waiting = [_Text(model, tokenizer, number, *item) for number, item in chunk]
        waiting.sort(key=lambda text: -len(text.ids))
        while waiting and waiting[0].ids:
            size = max(TOKENS_PER_BATCH // len(waiting[0].ids), 1)
            batch, waiting = [text for text in waiting[:size] if text.ids], waiting[size:]
            for part, states in in_batches(partial(_all_states, model), batch, size):
                yield {unit: _pooled(part, states, unit, subword) for unit in units}


class _Text:
    def __init__(
        self, model: Any, tokenizer: Any, number: int, text: str, spans: Spans | None
    ) -> None:
        if not isinstance(text, str):
            raise ValueError(f"Text {number} is not a string: {text!r}.")
        tokens = tokenizer(
            text, return_offsets_mapping=True, return_special_tokens_mask=True, verbose=False
        )
        self.number, self.ids = number, tokens["input_ids"] if text.strip() else []
        check_length(model, len(self.ids), f"Text {number}")
        self._own = ~np.array(tokens["special_tokens_mask"], dtype=bool)
        self._offsets = tokens["offset_mapping"]
        self._spans = word_spans(text) if spans is None else spans

    def members(self, unit: str, subword: str) -> np.ndarray:
        """Return which tokens are averaged into each unit, as booleans ``[units, tokens]``."""
        if unit != "word":
            return self._own[None] if unit == "sentence" else np.diag(self._own)[self._own]
        inside = tokens_of(self._offsets, self._spans)
        if subword == "mean":
            return inside
        rank = inside.cumsum(axis=1)
        return np.asarray(inside & (rank == (1 if subword == "first" else rank[:, -1:])))


def _all_states(model: Any, batch: Sequence[_Text]) -> torch.Tensor:
    layers: list[torch.Tensor] = []
    trees = [Tree(text.ids, {0: list(range(len(text.ids)))}) for text in batch]
    inputs = {name: x.to(model.device) for name, x in batch_inputs(trees, model.dtype).items()}
    with evaluating(model), tapping(model, lambda _, x: layers.append(x.float().cpu())):
        model.base_model(**inputs, use_cache=False)
    return torch.stack(layers, dim=2)


def _pooled(batch: Sequence[_Text], states: torch.Tensor, unit: str, subword: str) -> Vectors:
    vectors, places = [], []
    for text, own in zip(batch, states, strict=True):
        members = text.members(unit, subword)
        present = np.flatnonzero(members.any(axis=1))
        weights = members[present] / members[present].sum(axis=1, keepdims=True)
        vectors.append(torch.tensordot(torch.from_numpy(weights).float(), own[: len(text.ids)], 1))
        places.append(np.column_stack([np.full(len(present), text.number), present]))
    return Vectors(torch.cat(vectors).numpy(), np.concatenate(places))
