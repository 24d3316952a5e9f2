"""Read the user's list of words."""

import re
from collections.abc import Iterable
from pathlib import Path

from .sheets import split_text
from .table import read_table
from .text import read_text

MOST_BYTES_OF_WORDS = 2_000_000
LONGEST_WORD = 100  # characters

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", ".pq", ".json", ".jsonl", ".ndjson")
_MARKDOWN = re.compile(r"([-*+•]|#+|\d+[.)])\s+\S|```|---|\|")


def read_words(path: Path, column: str | None = None, encoding: str | None = None) -> list[str]:
    """Return a table's `column`, or else the lines of a text file that are not empty."""
    if column is not None:
        cells = read_table(path, [column], encoding)[column]
        return [_short(f"Row {row} of {path.name}", str(cell)) for row, cell in cells.items()]
    # Nothing tells a heading from a word.
    if path.suffix.lower() in _TABLES:
        raise ValueError(
            f"{path.name} is a table, so name the heading of its words with --column. "
            "A list with no heading must be a .txt file, with one word on each line."
        )
    if path.stat().st_size > MOST_BYTES_OF_WORDS:
        raise ValueError(f"{path.name} is over the limit of {MOST_BYTES_OF_WORDS // 10**6} MB.")
    lines = split_text(read_text(path, encoding), "\t")
    return single_words(
        (f"Line {line} of {path.name}", "\t".join(cells).strip()) for line, cells in lines
    )


def single_words(entries: Iterable[tuple[str, str]]) -> list[str]:
    """Return the words of pairs of a place and a word, unless one looks like a list itself."""
    words = []
    for place, word in entries:
        if _MARKDOWN.match(word):
            raise ValueError(
                f"{place} is {word[:40]!r}, which looks like Markdown. Give each word alone, with "
                "no bullet, number, heading or fence."
            )
        if re.search(r"[\t;|]|(?<!\d),|,(?!\d)", word):
            raise ValueError(
                f"{place} is {word[:40]!r}, which looks like part of a list or a table. Give each "
                "word alone, with no commas, or pass a table and name its --column."
            )
        if word.strip():
            words.append(_short(place, word))
    return words


def _short(place: str, word: str) -> str:
    if len(word) > LONGEST_WORD:
        raise ValueError(f"{place} has {len(word):,} characters. A word may have {LONGEST_WORD}.")
    return " ".join(word.split())
