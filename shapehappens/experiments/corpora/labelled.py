"""Corpora to fine-tune on, each split into sentences to train on and sentences to hold out.

Every table has ``text`` and ``targets``. With ``spans`` there is a target for each word, and
without it one for the sentence. With ``rival`` the target compares the sentence with that one.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from itertools import cycle, permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .files import CHECKSUMS, Corpus
from .treebanks import treebank

Split = tuple[pd.DataFrame, pd.DataFrame]

GAZE_MEASURES = ["firstfix_dur", "firstrun_dur", "dur", "firstrun_nfix", "nfix"]
HELD_OUT_TEXTS = (6, 12)


def joined(words: Sequence[str]) -> dict[str, Any]:
    """Return words as a ``text`` with spaces between them, and the ``spans`` of each."""
    ends = np.cumsum([len(word) + 1 for word in words]) - 1
    spans = [(int(end) - len(word), int(end)) for word, end in zip(words, ends, strict=True)]
    return {"text": " ".join(words), "spans": spans}


def _halves(table: pd.DataFrame, items: pd.Series) -> Split:
    """Hold out a fifth of the items, each with all of its rows."""
    held = items.isin(items.drop_duplicates().sample(frac=0.2, random_state=0))
    return table[~held], table[held]


def sentiment(corpus: Corpus) -> Split:
    """Sentence Polarity: is a snippet of a film review for or against?"""
    with zipfile.ZipFile(io.BytesIO(corpus("sentence_polarity/sentence_polarity.zip"))) as archive:
        rows = [
            {"text": line.strip(), "targets": [side]}
            for side in ("pos", "neg")
            for line in archive.read(f"sentence_polarity/rt-polarity.{side}").decode().split("\n")
            if line.strip()
        ]
    table = pd.DataFrame(rows)
    return _halves(table, table["text"])


def complexity(corpus: Corpus) -> Split:
    """OneStopEnglish: of an advanced sentence and its elementary rewrite, which is the harder?

    The corpus gives levels only within a pair: one text's rewrite can be harder than another's
    original.
    """
    lines = corpus("onestopenglish/ADV-ELE.txt").decode().splitlines()
    pairs = pd.DataFrame({"harder": lines[0::3], "easier": lines[1::3]})
    pairs = pairs.drop_duplicates("harder").drop_duplicates("easier")
    pairs = pairs[~pairs["easier"].isin(pairs["harder"])]
    table = pd.DataFrame(
        {"text": pair[side], "rival": pair[other], "targets": [side]}
        for pair, (side, other) in zip(pairs.to_dict("records"), cycle(permutations(pairs.columns)))
    )
    return _halves(table, table["text"])


def wikineural(part: str, corpus: Corpus) -> pd.DataFrame:
    """Return the Wikipedia sentences of WikiNEuRal's ``val`` or ``test``, with entity tags."""
    text = corpus(f"wikineural/en/{part}.conllu").decode()
    rows = []
    for block in re.split(r"\n\n+", text.strip()):
        _, words, tags = zip(*(line.split("\t") for line in block.split("\n")), strict=True)
        rows.append({**joined(words), "targets": list(tags)})
    return pd.DataFrame(rows)


def entities(corpus: Corpus) -> Split:
    """WikiNEuRal: which words name a person, a place, an organisation or something else?"""
    train, held = wikineural("val", corpus), wikineural("test", corpus)
    return train, held[~held["text"].isin(train["text"])]


def parts_of_speech(corpus: Corpus) -> Split:
    """English EWT: which part of speech is each word?"""
    train, held = (
        treebank("en", part, corpus).rename(columns={"tags": "targets"}) for part in ("dev", "test")
    )
    return train, held[~held["text"].isin(train["text"])]


def readers(language: str) -> list[str]:
    """Return a language's MECO readers, such as ``en_3``, in the order of their numbers."""
    names = [Path(name).stem for name in CHECKSUMS if name.startswith(f"meco/{language}/")]
    return sorted(names, key=lambda name: int(name.partition("_")[2]))


def gaze(reader: str, corpus: Corpus) -> Split:
    """MECO: how long and how often did one reader look at each word?

    Two whole texts of the twelve are held out. Each measure is scaled so that a skipped word is
    0 and the largest training value is 100.
    """
    file = f"meco/{reader.partition('_')[0]}/{reader}.csv"
    words = pd.read_csv(io.BytesIO(corpus(file)), keep_default_na=False)
    words = words.sort_values(["trialid", "ianum"])
    largest = words.loc[~words["trialid"].isin(HELD_OUT_TEXTS), GAZE_MEASURES].max()
    table = pd.DataFrame(
        {
            **joined(list(sentence["ia"])),
            "targets": (100 * sentence[GAZE_MEASURES] / largest).to_numpy().tolist(),
            "held": text in HELD_OUT_TEXTS,
        }
        for (text, _), sentence in words.groupby(["trialid", "sentnum"])
    )
    return table[~table["held"]], table[table["held"]]
