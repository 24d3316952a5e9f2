"""The scoreboard and the list of every claim, as Markdown."""

from collections.abc import Iterable, Sequence

import pandas as pd

from ..claim import Finding
from .notebook import say


def show_scoreboard(board: pd.DataFrame) -> None:
    """Show each claim with its two answers, under a heading for its part."""
    rows = []
    for part, claims in board.groupby("part", sort=False):
        rows.append([f"**{part}**", "", ""])
        for row in claims.itertuples():
            rows.append([_claim(row.statement, row.link, row.source), row.reproduces, row.survives])
    _table(["Claim", "Does it reproduce?", "Does it survive its control?"], rows)


def show_claims(claims: pd.DataFrame) -> None:
    """Show rows of `every_claim`."""
    rows = (
        [_claim(row.statement, row.link, row.source), _measured(row.found, row.twin), _rule(row)]
        for _, row in claims.iterrows()
    )
    _table(["Claim", "Measured", "Rule"], rows)


def _claim(statement: str, link: str, source: str) -> str:
    return f"[{statement}]({link}) ({source or 'our question'})"


def _measured(found: Finding, twin: Finding | None) -> str:
    return f"{found.measured}." + (f" *Untrained twin:* {twin.measured}." if twin else "")


def _rule(row: pd.Series) -> str:
    found: Finding = row["found"]
    if not len(found.cases):
        return f"**Not tested.** {row['rule']}"
    twin = f", and by the twin in {row['twin'].tally}" if row["twin"] else ""
    notes = {"On": ", ".join(dict.fromkeys(found.models))}
    if not all(found.cases):
        notes["Positive control"] = found.control or "None"
        notes["Smallest effect that would show"] = found.detectable
    small = " ".join(f"*{name}:* {note}." for name, note in notes.items() if note)
    return f"**Met in {found.tally}{twin}.** {row['rule']} <small>{small}</small>"


def _table(titles: list[str], rows: Iterable[Sequence[object]]) -> None:
    lines: list[Sequence[object]] = [titles, ["---"] * len(titles), *rows]
    say("\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines))
