"""What ``arrange`` and ``scan`` share: options, words, and the terms of their reports."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from .outputs import Facts

WORDS_HELP = "The words, or one file with a word on each line."

Model = Annotated[str, Option(help="A hub name or a folder.")]
Out = Annotated[Path, Option(help="The folder for scores.csv and report.html.", file_okay=False)]
Column = Annotated[str | None, Option(help="The heading of the words, if the file is a table.")]
Encoding = Annotated[
    str | None, Option(help="The file's encoding, such as cp1251, if it is not Unicode.")
]
Device = Annotated[str | None, Option(help="cpu, cuda or mps. By default the fastest.")]

KINDS = (
    "In a ring, each word lies nearest its two neighbours and the last meets the first, as hours "
    "do on a clock. A path is the same with two loose ends. Where an order starts, and which way "
    "it runs, mean nothing."
)
TERMS = {
    "nearest": "Whichever of a ring and a path fits better, even if neither is a finding.",
    "alignment": "How well the distances between the words follow that ring or path. 1 is a "
    "perfect fit. The order was picked to fit, so even noise is well above 0.",
    "tree": "The alignment of a rival with no order: groups of words within groups.",
    "order": "The best order. Noise has one too, so read it only if p is 0.01 or less.",
}


def p_defined(search: str, rival: str) -> str:
    """Define p for a report, given what it pays for and which rival sets it to 1."""
    return (
        "How often random points, with no order, do as well. A finding needs 0.01 or less. "
        f"It allows for {search}, and is 1 if {rival} fits about as well."
    )


def source_of(given: list[str] | None) -> Path | None:
    """Return the file that the arguments name. One word is no list, so it must be a file."""
    return Path(given[0]) if given and len(given) == 1 else None


def words_of(
    given: list[str], column: str | None, encoding: str | None, most: int, facts: "Facts"
) -> list[str]:
    """Return the distinct words of the arguments or of their file, and say how they were read."""
    from shapehappens.data.words import read_words, single_words
    from shapehappens.design.limits import FEWEST_VALUES

    if path := source_of(given):
        if not path.exists() or path.is_dir():
            raise ValueError(
                f"There is no file {given[0][:200]!r}. Name a file of words, or give "
                f"{FEWEST_VALUES} words or more, parted by spaces."
            )
        read = read_words(path, column, encoding)
    elif column or encoding:
        raise ValueError("--column and --encoding are for a file of words.")
    else:
        read = single_words((f"Word {at}", word) for at, word in enumerate(given, 1))
    words = list(dict.fromkeys(read))
    if not FEWEST_VALUES <= len(words) <= most:
        raise ValueError(
            f"Give {FEWEST_VALUES} to {most:,} different words, not {len(words):,}."
            + " A file has one on each line." * bool(path)
        )
    repeats = ", with repeats counted once" * (len(words) < len(read))
    facts.tell(
        "Words", f"{len(words):,}{repeats}: {', '.join(words[:24])}" + ", …" * (len(words) > 24)
    )
    return words
