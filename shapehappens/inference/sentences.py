"""A `Discovery` in a few plain sentences: the shape, the evidence, and the main limit."""

from collections.abc import Iterator
from math import isnan
from typing import Any

from .gap import CLOSED, GAPS
from .model_selection import UNORDERED
from .permutation import FEWEST_VALUES

_READINGS = {
    "place": "The two columns were read as a place.",
    "features": "The two columns were read as two features, each tested on its own.",
}
_BASELINE = {
    True: "It exceeds the baseline",
    False: "It does not exceed the baseline",
    None: "The data cannot tell whether it exceeds the baseline",
}


def verdict_of(found: Any) -> str:
    """Say what was found, on what evidence, and how far that goes."""
    said = [*(_without_order(found) if found.best in UNORDERED else _with_order(found))]
    said += [_READINGS[found.reading]] if found.reading else []
    if found.beside_baseline:
        both = "it aligns by {:z.2f} against {:z.2f}".format(*found.beside_baseline)
        said.append(f"{_BASELINE[found.exceeds_baseline]}: {both} {_p(found.p_baseline)}.")
    return " ".join([*said, *(f"Warning: {warning}" for warning in found.warnings)])


def _p(p: float) -> str:
    return "(p < 0.001)" if p < 0.00095 else f"(p = {p:.2g})"


def _without_order(found: Any) -> Iterator[str]:
    geometry, p = found.geometry, _p(found.p_order)
    values, has_tokens = f"{found.n_values} {geometry.noun}", "token" in geometry.noun
    evidence = f"with {geometry.independent} taken as independent {_p(found.p_structure)}."
    if found.best is None and geometry.n_independent < FEWEST_VALUES:
        yield f"The shape is undecided: {geometry.independent} are too few to test."
        return
    if found.best is None:
        nothing = "no layer follows" if found.has_layers else "nothing follows"
        yield f"No shape: {nothing} the labels more than chance would, {evidence}"
    else:
        name = "undecided" if found.too_few_values else "cluster"
        yield f"The shape is {name}: the labels form clusters{found.at_layer}, {evidence}"
    if has_tokens or geometry.gram.blocks.any():
        yield "Values that share a token, such as a digit, are alike in any network."
        enough = "too few are left to decide on" if found.too_few_values else "they show no"
        yield f"Beyond that, {enough} order" + ("." if found.too_few_values else f" {p}.")
    elif found.too_few_values:
        yield f"{values} are too few to decide on an order, which takes {FEWEST_VALUES}."
        if found.p_order < 0.1:
            yield f"Only 1 in {1 / found.p_order:.3g} orders does as well as the true one {p}."
    elif found.reading:
        yield "Neither column is in order."
    elif found.best and not isnan(found.p_order):
        yield f"The true order of the {values} does no better than a shuffled one {p}."


def _with_order(found: Any) -> Iterator[str]:
    name = "a curve that no named shape fits" if found.best == "curve" else found.title(found.best)
    name = "*".join(str(shape or "none") for shape in found.column_shapes) or name
    yield f"The shape is {name}" + f", clearest{found.at_layer}" * found.has_layers + "."
    values = f"{found.n_values} {'places' if found.reading == 'place' else found.geometry.noun}"
    yield f"With {values} taken as independent, the true order beats shuffles {_p(found.p_order)}."
    if not isnan(found.gap.estimate):
        so = "the loop closes" if found.gap.high <= CLOSED else "they do not meet"
        so = "the data cannot say whether they meet" if found.best == "ordered" else so
        gap = "{:.2f} ({:.2f} to {:.2f})".format(*found.gap)
        if found.gap.high == GAPS[-1] and found.gap.low:  # no wider gap is tried
            gap = f"{found.gap.low:.2f} or more"
        yield f"The gap between its ends is {gap}, so {so}. A circle has 0, and a half circle 1."
    if found.best != found.nearest:
        fit = (
            "" if isnan(found.fit) else f", and predicts {found.fit:.0%} of what a free curve does"
        )
        yield f"The nearest named shape is {found.title(found.nearest)}{fit}."
    elif found.ties:
        yield f"It cannot be told apart from {' or '.join(map(found.title, found.ties))}."
    if not isnan(found.share):
        share = f"{found.share:.0%}" if found.share >= 0.01 else "under 1%"
        yield f"Order explains {share} of the variance between values."
