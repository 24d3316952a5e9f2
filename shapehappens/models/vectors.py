"""Stream a model's vectors for the tokens, words or sentences of any amount of text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .anatomy import check_layers, check_length
from .checked import run_checked
from .packing import Request

UNITS = ("token", "word", "sentence")
SUBWORDS = ("first", "last", "mean")
TEXTS_AT_ONCE = 1024

# Thai, Lao, Burmese, Khmer, Japanese and Chinese are written without spaces between words.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"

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


def _is_unsplit(text: str) -> bool:
    """Tell whether a text is mostly in a script without spaces, and nobody has put any in."""
    runs = [len(run) for run in re.findall(f"{_UNSPACED}+", text)]
    is_spaced = re.search(rf"{_UNSPACED}\s+{_UNSPACED}", text)
    return 3 * sum(runs) > len(text) and max(runs) > (12 if is_spaced else 2)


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
    first_token: bool = True,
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
    numbered, layers = enumerate(texts), check_layers(model, None)
    while chunk := list(islice(numbered, TEXTS_AT_ONCE)):
        read = [_Text(tokenizer, number, *item, first_token) for number, item in chunk]
        waiting = sorted((text for text in read if text.ids), key=lambda text: -len(text.ids))
        if not waiting:
            continue
        check_length(model, len(waiting[0].ids), f"Text {waiting[0].number}")
        requests = [Request(text.ids, range(len(text.ids))) for text in waiting]
        for _, outcomes in run_checked(model, requests, layers):
            numbers = sorted(number for number in outcomes if number >= 0)
            batch, states = [waiting[n] for n in numbers], [outcomes[n].states for n in numbers]
            yield {unit: _pooled(batch, states, unit, subword) for unit in units}


class _Text:
    def __init__(
        self, tokenizer: Any, number: int, text: str, spans: Spans | None, first_token: bool
    ) -> None:
        if not isinstance(text, str):
            raise ValueError(f"Text {number} is not a string: {text!r}.")
        tokens = tokenizer(
            text, return_offsets_mapping=True, return_special_tokens_mask=True, verbose=False
        )
        ids, added, offsets = (
            tokens[part] for part in ("input_ids", "special_tokens_mask", "offset_mapping")
        )
        first = added.index(0) if 0 in added else None
        if first is not None and ids[first] in (tokenizer.bos_token_id, tokenizer.cls_token_id):
            # A BOS that is written out takes the place of the tokenizer's, and is no word.
            added[first], offsets[first] = 1, (0, 0)
            ids, added, offsets = ids[first:], added[first:], offsets[first:]
        self.number, self.ids = number, ids if text.strip() else []
        self._own, self._offsets = ~np.array(added, dtype=bool), offsets
        self._text, self._spans = text, spans
        self.is_read = np.arange(len(ids)) >= (0 if first_token else 1)

    def members(self, unit: str, subword: str) -> np.ndarray:
        """Return which tokens are averaged into each unit, as booleans ``[units, tokens]``."""
        if unit != "word":
            return self._own[None] if unit == "sentence" else np.diag(self._own)[self._own]
        if self._spans is None and _is_unsplit(self._text):
            raise ValueError(
                f"Text {self.number} ({self._text[:20]!r}) has no spaces between its words, so it "
                "must be split first. Give each word's place in a 'spans' column, or use "
                "unit='token'."
            )
        spans = word_spans(self._text) if self._spans is None else self._spans
        inside = tokens_of(self._offsets, spans)
        if subword == "mean":
            return inside
        rank = inside.cumsum(axis=1)
        return np.asarray(inside & (rank == (1 if subword == "first" else rank[:, -1:])))


def _pooled(batch: Sequence[_Text], states: list[np.ndarray], unit: str, subword: str) -> Vectors:
    vectors, places = [], []
    for text, own in zip(batch, states, strict=True):
        members = text.members(unit, subword) & text.is_read
        present = np.flatnonzero(members.any(axis=1))
        weights = members[present] / members[present].sum(axis=1, keepdims=True)
        vectors.append(np.tensordot(weights.astype(np.float32), own, 1))
        places.append(np.column_stack([np.full(len(present), text.number), present]))
    return Vectors(np.concatenate(vectors), np.concatenate(places))
