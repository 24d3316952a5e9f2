"""``shapehappens arrange``."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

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

    from shapehappens.inference.arrange import Arrangement
    from shapehappens.plots.report import Section

# They suit any word and hint at no topic. None opens with the word: a first token's state is odd.
TEMPLATES = (
    "The next word is {word}",
    "I was thinking about {word}",
    "She wrote down {word}",
    "Let us talk about {word}",
    "One example is {word}",
    "He said it was {word}",
)
_TERMS = {
    "layer": "0 is the model's input, and k the output of its k-th block.",
    **TERMS,
    "tokens": "The alignment of a rival in which words are alike if they share tokens, the pieces "
    "that the model splits them into.",
    "p": p_defined("the search over orders and layers", "a rival"),
}


def arrange(
    words: Annotated[list[str], Argument(help=WORDS_HELP)],
    model: Model,
    out: Out,
    template: Annotated[
        list[str] | None,
        Option(help="A sentence frame such as 'We met in {word}'. May repeat. By default, six."),
    ] = None,
    column: Column = None,
    encoding: Encoding = None,
    device: Device = None,
) -> None:
    """Find whether a model puts some words on a ring or a path. The last line is the verdict."""
    from shapehappens.data.templates import from_templates
    from shapehappens.inference.arrange import MOST_ITEMS
    from shapehappens.inference.arrange import arrange as arrange_items

    from .outputs import Facts, Findings, check_folder, deliver

    check_folder(out, source_of(words))
    facts, templates = Facts(), list(dict.fromkeys(template or TEMPLATES))
    prompts = from_templates(templates, word=words_of(words, column, encoding, MOST_ITEMS, facts))
    facts.tell("Sentence frames", "; ".join(templates))
    facts.tell("Activations", f"{model}, at the last token of each word")

    from shapehappens.models.record import record  # slow, so it waits for the checks

    states = record(model, prompts, sites=["word"], device=device)["word"]
    found = arrange_items(states, prompts["word"])
    table = found.table.assign(order=found.table["order"].map(", ".join))
    deliver(Findings(found.verdict, table, facts, [lambda: _sections(found, table)]), out)


def _sections(found: "Arrangement", table: "pd.DataFrame") -> list["Section"]:
    from shapehappens.plots.report import Section

    picture = (
        "Each word was put into each sentence frame, and its activations, the model's vectors for "
        "it, were averaged. They are drawn along their principal components, the two directions "
        "in which they differ most. That view knows nothing of any order."
    )
    joined = " The line joins them in the order that was found." * bool(found.kind)
    return [
        Section("Rings and paths", KINDS),
        Section(f"The words at layer {found.layer}", picture + joined, chart=found.plot()),
        Section("The best order at each layer", table=table, terms=_TERMS),
    ]
