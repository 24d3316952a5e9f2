"""A `Discovery` in a few plain sentences: the shape, the evidence, and the main limit."""

from collections.abc import Iterator
from math import isnan
from typing import Any

from ..design.limits import FEWEST_VALUES, LEVEL, USUAL_LEVEL
from .gap import CLOSED
from .model_selection import UNORDERED

NEAR_MISS = 5  # times a test's level: real orders of a dozen noisy values often end there
DROWNED = (
    "a probe can read the label, but louder directions may hide its shape, or the rows may be "
    "repeats. Pass what else they share, such as a frame or a word, as blocks or covariates, or "
    "divide each dimension by its spread."
)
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
    said += within_frames(found.geometry.n_frames)
    said += [_READINGS[found.reading]] if found.reading else []
    if found.beside_baseline:
        both = "it aligns by {:z.2f} against {:z.2f}".format(*found.beside_baseline)
        said.append(f"{_BASELINE[found.exceeds_baseline]}: {both} {_p(found.p_baseline)}.")
    return " ".join([*said, *(f"Warning: {warning}" for warning in found.warnings)])


def within_frames(count: int) -> list[str]:
    """Say that each frame or block lost its mean, if there were several."""
    return [f"Rows were compared within {count:,} frames or blocks."] if count > 1 else []


def _p(p: float) -> str:
    return "(p < 0.001)" if p < 0.00095 else f"(p = {p:.2g})"


def _without_order(found: Any) -> Iterator[str]:
    geometry = found.geometry
    evidence = f"with {geometry.independent} taken as independent {_p(found.p_structure)}."
    if found.best:
        rows = "similar labels" if geometry.structure is None else "one label"
        yield _why_no_order(found)
        yield f"The verdict, cluster, says only that rows with {rows} are alike{found.at_layer},"
        yield f"as repeats would be, {evidence}"
    elif geometry.n_independent < FEWEST_VALUES:
        yield f"The shape is undecided: {geometry.independent} are too few to test."
    elif found.too_few_values and not geometry.gram.is_free:
        yield _why_no_order(found)
    elif geometry.is_drowned:
        yield f"The shape is undecided: {DROWNED}"
    else:
        nothing = "no layer follows" if found.has_layers else "nothing follows"
        yield f"No shape: {nothing} the labels more than chance would, {evidence}"


def _why_no_order(found: Any) -> str:
    gram, p = found.geometry.gram, _p(found.p_order)
    values = f"{found.n_values} {found.geometry.noun}"
    undecided = "No order is shown, and the shape is undecided:"
    tokens = "values that share a token, such as a digit, are alike in any network"
    if found.best and found.geometry.is_drowned:
        return f"{undecided} one appears if you divide each dimension by its spread."
    if found.too_few_values and found.n_values < FEWEST_VALUES:
        few = f"{undecided} {values} are too few, since it takes {FEWEST_VALUES}."
        odds = f"1 in {1 / found.p_order:.3g} orders does as well as the true one."
        return f"{few} {odds}" if found.p_order <= NEAR_MISS * USUAL_LEVEL else few
    if isnan(found.p_order):
        return "No order was tested."
    if found.too_few_values:
        reason = "each column has too few values" if gram.labels.parts else tokens
        return f"{undecided} {reason}, and too little else is left to decide on {p}."
    if LEVEL < found.p_order <= NEAR_MISS * (USUAL_LEVEL if found._search.is_grouped else LEVEL):
        return f"{undecided} the true order comes close {p}. More values would decide."
    if found.reading:
        return "No order is shown, in either column."
    if found._search.is_grouped:
        return f"No order is shown: the {values} form a few groups, with none inside those {p}."
    shuffled = f"the true order of the {values} does no better than a shuffled one {p}."
    both = f"{tokens}, and {shuffled}"
    return f"No order is shown: {both if 'token' in values else shuffled}"


def _with_order(found: Any) -> Iterator[str]:
    name = "a curve that no named shape fits" if found.best == "curve" else found.title(found.best)
    name = "*".join(str(shape or "none") for shape in found.column_shapes) or name
    yield f"The shape is {name}" + f", clearest{found.at_layer}" * found.has_layers + "."
    values = f"{found.n_values} {'places' if found.reading == 'place' else found.geometry.noun}"
    yield f"With {values} taken as independent, the true order beats shuffles {_p(found.p_order)}."
    if not isnan(found.gap.estimate):
        so = "the loop closes" if found.gap.high <= CLOSED else "they do not meet"
        so = "the data cannot say whether they meet" if found.best == "ordered" else so
        yield f"The gap between its ends is {found.gap}, so {so}."
        yield "A circle has 0, and a half circle 1."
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
