"""What the report says about each kind of result."""

import pandas as pd

from shapehappens.inference.decompose import Decomposition
from shapehappens.inference.discover import Discovery
from shapehappens.inference.gap import STRAIGHT
from shapehappens.plots.altair_charts import decomposition_chart, discovery_chart
from shapehappens.plots.report import Section

from ..outputs import Facts
from .terms import PART_COLUMNS, SHAPE_COLUMNS, VERDICT_COLUMNS, used_in

_WORDS = "What the words mean"
_DRAWN = (
    "Each point is one row. A view without the labels shows the principal components, the two "
    "directions in which the activations differ most."
)


def discovery_sections(found: Discovery, prompts: pd.Series | None, facts: Facts) -> list[Section]:
    """Return a verdict's words, its picture, and its table with the deciding columns first."""
    summary = found.summary().rename(index=found.title)
    table = summary[[name for name in SHAPE_COLUMNS if name in summary]].dropna(axis=1, how="all")
    layers = found.by_layer.dropna(axis=1, how="all").drop(
        columns=["layer"] * (not found.has_layers)
    )
    named = layers.filter(["best", "nearest"]).fillna("no shape").map(found.title)
    for name in {"gap", "gap_high"} & set(layers):
        named[name] = ["a straight line" if x == STRAIGHT else _figure(x) for x in layers[name]]
    said = [found.verdict, *facts, *table.index, *named.to_numpy().ravel()]
    return [
        Section(_WORDS, terms=used_in(" ".join(said))),
        Section(
            "The evidence",
            f"{_DRAWN} The second view comes from a linear map that was fitted on other rows. It "
            "can bend any set of distinct words into any shape, so read it beside the first. The "
            "verdict comes from alignment, which fits nothing and is defined under the next table.",
            chart=discovery_chart(found, prompts),
        ),
        Section(f"Each shape{found.at_layer}", table=table.reset_index(), terms=SHAPE_COLUMNS),
        Section(
            "The verdict" + " at each layer" * found.has_layers,
            table=layers.assign(**named),
            terms=VERDICT_COLUMNS,
        ),
    ]


def _figure(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.3f}"


def decomposition_sections(
    found: Decomposition, parts: pd.DataFrame, prompts: pd.Series | None, facts: Facts
) -> list[Section]:
    """Return the table of `parts`, which may hold a baseline's shares too, and their picture."""
    table = found.summary().reset_index(names="part")
    if "baseline_share" in parts:
        shares = parts["baseline_share"]
        table["baseline_share"] = ["not found" if pd.isna(x) else f"{x:.1%}" for x in shares]
    words = Section(_WORDS, terms=used_in(" ".join([found.verdict, *facts, "variance"])))
    listed = Section(
        "The parts",
        "Each label was examined with the others removed. Only significant parts are listed.",
        table=table,
        terms=PART_COLUMNS,
    )
    periods = (
        " In a chart of periods, a peak is a period at which the activations repeat more strongly "
        "than at the periods near it."
    )
    drawn = Section(
        "The evidence",
        f"{_DRAWN} Any other view comes from a linear map that was fitted to one part, so it shows "
        "that part at its best." + periods * (found.spectrum is not None),
        chart=decomposition_chart(found, prompts),
    )
    return [words, listed, drawn] if len(table) else [words, drawn]
