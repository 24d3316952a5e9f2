"""Show the scoreboard's rows, and how well the models behind some tables answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from shapehappens.store import Tables

from ..rules import Answers
from ..scoreboard import CLAIMS
from ..tables import Choice
from .notebook import say, table

MARKS = {"Yes": "✓", "No": "✗", "Cannot tell": "?"}


def show_rows(board: Mapping[str, Answers]) -> None:
    """Show some claims with their two answers."""
    lines = ["| Claim | Does it reproduce? | Does it survive its control? |", "| --- | --- | --- |"]
    for name, answers in board.items():
        claim = CLAIMS[name]
        first, second = (f"{_marked(word)} {figures.rstrip('.')}." for word, figures in answers)
        lines.append(f"| [{claim.statement}]({claim.link}) ({claim.source}) | {first} | {second} |")
    say("\n".join(lines))


def _marked(word: str) -> str:
    return f'<strong class="verdict {word.split()[0].lower()}">{MARKS[word]} {word}</strong>'


def show_claim(name: str, profile: Choice, **parameters: Any) -> None:
    """Show one row of the scoreboard."""
    show_rows({name: CLAIMS[name].answers(profile, **parameters)})


def starred(accuracy: pd.DataFrame) -> pd.Series:
    """Write each accuracy, with a star if it is clearly above chance."""
    stars = accuracy["above_chance"].map({True: "*", False: ""})
    return accuracy["share"].map("{:.2f}".format) + stars


def show_accuracy(tables: Tables, models: Sequence[str], by: str = "task") -> None:
    """Show some models' accuracy, and say where the paper's filter kept only lucky guesses."""
    rows = tables["accuracy"].query("model in @models")
    rows = rows.assign(cell=starred(rows), **{by: rows.get(by, "accuracy")})
    cells = rows.pivot_table("cell", by, "model", aggfunc="first", sort=False)
    table(cells, "Accuracy among the choices. A star marks one that is clearly above chance.")
    if "filter" not in tables:
        return
    lucky = tables["filter"].query("model in @models and verdict == 'at chance'")
    if len(lucky):
        cases = lucky.filter(["model", "task"]).drop_duplicates().agg(" on ".join, axis=1)
        say(f"**The filter kept no more than luck would give for:** {', '.join(cases)}.")
