"""Show the scoreboard's rows, and how well the models behind some tables answer."""

from collections.abc import Mapping
from typing import Any

from shapehappens.store import Tables

from ..rules import Answers
from ..scoreboard import CLAIMS
from ..tables import Choice
from .notebook import say, table


def show_rows(board: Mapping[str, Answers]) -> None:
    """Show some claims with their two answers."""
    lines = ["| Claim | Does it reproduce? | Does it survive its control? |", "| --- | --- | --- |"]
    for name, answers in board.items():
        claim = CLAIMS[name]
        first, second = (f"**{word}.** {figures.rstrip('.')}." for word, figures in answers)
        lines.append(f"| [{claim.statement}]({claim.link}) ({claim.source}) | {first} | {second} |")
    say("\n".join(lines))


def show_claim(name: str, profile: Choice, **parameters: Any) -> None:
    """Show one row of the scoreboard."""
    show_rows({name: CLAIMS[name].answers(profile, **parameters)})


def show_accuracy(tables: Tables, by: str = "task") -> None:
    """Show each model's accuracy, and say where the paper's filter kept only lucky guesses."""
    rows = tables["accuracy"].assign(**{by: tables["accuracy"].get(by, "accuracy")})
    stars = rows["above_chance"].map({True: "*", False: ""})
    rows["cell"] = rows["share"].map("{:.2f}".format) + stars
    cells = rows.pivot_table("cell", by, "model", aggfunc="first", sort=False)
    table(cells, "Accuracy among the choices. A star marks one that is clearly above chance.")
    if "filter" in tables and len(lucky := tables["filter"].query("verdict == 'at chance'")):
        cases = lucky.filter(["model", "task"]).drop_duplicates().agg(" on ".join, axis=1)
        say(f"**The filter kept no more than luck would give for:** {', '.join(cases)}.")
