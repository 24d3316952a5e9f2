"""``shapehappens scan``."""

import warnings
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from .words import (
    KINDS,
    TERMS,
    WORDS_HELP,
    Column,
    Device,
    Encoding,
    Model,
    Out,
    p_defined,
    source_of,
    words_of,
)

if TYPE_CHECKING:
    import pandas as pd

    from shapehappens.plots.report import Section

MOST_SHOWN = 20  # of the neighbourhoods that are no finding
_TERMS = {
    "kind": "A ring or a path.",
    "p": p_defined("every neighbourhood that was tried", "the tree"),
    "z": "By how many standard deviations the order fits better than random points' best does.",
    **TERMS,
}


def scan(
    model: Model,
    out: Out,
    words: Annotated[
        list[str] | None, Argument(help=f"{WORDS_HELP} By default, the model's vocabulary.")
    ] = None,
    column: Column = None,
    encoding: Encoding = None,
    device: Device = None,
) -> None:
    """Search a model's vocabulary for rings and paths of words. The last line is the verdict."""
    from .outputs import Facts, Findings, check_folder, deliver

    check_folder(out, source_of(words))
    if not words and (column or encoding):
        raise ValueError("--column and --encoding are for a file of words.")

    from shapehappens.models.scan import MOST_WORDS
    from shapehappens.models.scan import scan as scan_model

    facts = Facts()
    if words:
        words = words_of(words, column, encoding, MOST_WORDS, facts)
    else:
        facts.tell("Words", f"the vocabulary's whole words, up to the first {MOST_WORDS:,}")
    facts.tell("Embeddings", f"{model}, at its input")
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        try:
            table = scan_model(model, words=words or None, device=device)
        finally:  # words that were left out may be why it failed
            if said := dict.fromkeys(str(each.message) for each in caught):
                facts.tell("Warning", " ".join(said))
    table["order"] = table["order"].map(", ".join)
    deliver(Findings(_verdict(table), table, facts, [lambda: _sections(table)]), out)


def _verdict(table: "pd.DataFrame") -> str:
    tried = f"{len(table)} neighbourhood{'s' * (len(table) != 1)} of words"
    found = table.dropna(subset="kind")
    if found.empty:
        return f"No order found in {tried}."
    kind, p, order = found.iloc[0][["kind", "p", "order"]]
    return f"An order in {len(found)} of {tried}. The strongest is a {kind} (p = {p:.2g}): {order}."


def _sections(table: "pd.DataFrame") -> list["Section"]:
    from shapehappens.plots.report import Section

    method = (
        "A word's embedding is the vector by which it enters the model. A neighbourhood is a set "
        "of words whose embeddings lie near one another, and apart from the rest. Each was "
        f"searched for a ring or a path. {KINDS}"
    )
    is_found = table["kind"].notna()
    found = table[is_found].drop(columns="nearest")
    others = table[~is_found].drop(columns="kind").head(MOST_SHOWN)
    tables = {"The findings": found, "The strongest of those that are no finding": others}
    listed = [Section(name, table=rows, terms=_TERMS) for name, rows in tables.items() if len(rows)]
    return [Section("The search", method), *listed]
