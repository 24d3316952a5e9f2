"""Universal Dependencies: sentences as written, with each word's tag and head."""

from typing import Any

import conllu
import pandas as pd

from .files import Corpus

TREEBANKS = {"en": "ud_english_ewt/en_ewt-ud", "it": "ud_italian_isdt/it_isdt-ud"}
FEWEST_WORDS = 6


def treebank(language: str, part: str, corpus: Corpus) -> pd.DataFrame:
    """Return the sentences of six words or more in a treebank's ``dev`` or ``test`` part."""
    return read_treebank(corpus(f"{TREEBANKS[language]}-{part}.conllu").decode())


def probe_sentences(language: str, corpus: Corpus, count: int) -> pd.DataFrame:
    """Return a fixed sample on which to measure layers. No model here is trained on it."""
    return treebank(language, "test", corpus).sample(frac=1, random_state=0)[:count]


def read_treebank(text: str) -> pd.DataFrame:
    """Read CoNLL-U into ``text``, and per word ``spans``, ``tags`` and ``distances``.

    A distance is the head's index minus the word's, and 0 for the root.
    """
    sentences = [s for s in conllu.parse(text) if len(_words(s)) >= FEWEST_WORDS]
    return pd.DataFrame(map(_sentence, sentences))


def _words(tokens: Any) -> dict[int, Any]:
    return {token["id"]: token for token in tokens if isinstance(token["id"], int)}


def _sentence(tokens: Any) -> dict[str, Any]:
    words, text, done = _words(tokens), "", 0
    spans: dict[int, tuple[int, int]] = {}
    for token in tokens:
        first, mark, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", 0)
        if mark != "-" or first <= done:  # an empty node, or part of a token already written
            continue
        done = last or first
        forms = {index: words[index]["form"] for index in range(first, done + 1)}
        # "don't" divides into its words. "della" does not, and stands for the first: "di".
        if "".join(forms.values()) != token["form"]:
            forms = {first: token["form"]}
        for index, form in forms.items():
            spans[index] = (len(text), len(text) + len(form))
            text += form
        text += "" if (token["misc"] or {}).get("SpaceAfter") == "No" else " "
    return {
        "text": text.rstrip(),
        "spans": list(spans.values()),
        "tags": [words[index]["upos"] for index in spans],
        "distances": [words[index]["head"] and words[index]["head"] - index for index in spans],
    }
