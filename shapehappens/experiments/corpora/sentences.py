"""Text to pre-train on: a public corpus, or a reader's own files."""

from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path

import numpy as np
import pandas as pd

from .files import Corpus
from .labelled import wikineural


@dataclass(frozen=True)
class Wikipedia:
    """The English sentences of WikiNEuRal's test part. Settings were chosen on its other part."""

    corpus: Corpus

    def __call__(self) -> pd.DataFrame:
        """Return a table with a ``text`` in each row."""
        return wikineural("test", self.corpus)[["text"]]


@dataclass(frozen=True)
class OwnText:
    """A file with a sentence on each line, and perhaps another with a difficulty for each."""

    corpus: str | None
    scores: str | None = None

    @property
    def key(self) -> list[str]:
        """The sha256 of each file."""
        if self.corpus is None:
            raise ValueError(
                "Name a corpus to pre-train on, with a sentence on each line: -p corpus FILE"
            )
        return [_checksum(Path(file)) for file in (self.corpus, self.scores) if file]

    def __call__(self) -> pd.DataFrame:
        """Return a table with a ``text`` in each row, and its ``own score`` if there is one."""
        table = pd.DataFrame({"text": read_lines(Path(str(self.corpus)))})
        if self.scores is None:
            return table
        scores = read_scores(Path(self.scores))
        if len(scores) != len(table):
            raise ValueError(
                f"There are {len(scores)} scores for {len(table)} sentences. "
                "Give one score for each line of the corpus."
            )
        return table.assign(**{"own score": scores})


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def read_lines(path: Path) -> list[str]:
    """Return the lines of a UTF-8 file that are not blank."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8. Save it as UTF-8 text. ({error})") from error
    return [line.strip() for line in text.split("\n") if line.strip()]


def read_scores(path: Path) -> list[float]:
    """Read one number per line."""
    lines = read_lines(path)
    scores = pd.to_numeric(pd.Series(lines), errors="coerce").to_numpy(dtype=float)
    if (wrong := ~np.isfinite(scores)).any():
        raise ValueError(
            f"Score {wrong.argmax() + 1} in {path} is {lines[wrong.argmax()]!r}. Give one number "
            "per line, with a point as the decimal mark and no header."
        )
    return list(scores)
