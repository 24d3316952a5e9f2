"""The rule that names a shape. It reads a `Geometry`, and nothing else."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..design.limits import FEWEST_VALUES, LEVEL
from ..labels.columns import Labels
from ..manifolds.layout import Layout
from ..manifolds.shapes import (
    CITY_SHAPES,
    PAPER_SHAPES,
    Circular,
    Cluster,
    Linear,
    Product,
    Shape,
    shapes_for,
)
from ..manifolds.sweep import tabulate
from .curves import Prediction, Predictor, best_of
from .gap import CLOSED, Gap, estimate_gap, extent, places_along
from .geometry import Geometry
from .gram import Gram
from .order import for_order, order_tests
from .periods import Periodogram

TWO_FEATURES = tuple(Product(*pair) for pair in product([Linear(), Circular()], repeat=2))
STRAIGHT_RATIO = 2  # over labels that do not even double, as years do not, a logarithm is straight
WIDEST_GRID = 90  # degrees: whole numbers that span more than a quarter of the globe are places
BEND = 0.02  # of the variance: a piece of a globe whose third axis holds less is a flat map
UNORDERED = (None, "cluster")


def suitable_shapes(labels: Labels) -> list[Shape]:
    """Return the paper's shapes for these labels, less those that would only copy another."""
    # Distances along a circle or a globe have all but the same inner products as those through it.
    copies = {"discrete_circular", "geodesic"}
    if labels.values.max() < STRAIGHT_RATIO * labels.values.min():
        copies |= {"log_linear", "log_semicircular"}
    if labels.kind != "category" and len(labels.distinct()[0]) == len(labels):
        copies.add("cluster")
    return [shape for shape in shapes_for(labels) if shape.name not in copies]


def default_shapes(labels: Labels) -> list[Shape]:
    """Return `suitable_shapes`, but try two columns as two features too unless they say "place"."""
    if any(part.kind == "category" for part in labels.parts):
        return [Cluster()]
    if len(labels.parts) != 2 or labels.is_place:
        return suitable_shapes(labels)
    are_degrees = (np.abs(labels.values) <= (90, 360)).all()
    is_place = are_degrees and all(part.kind == "number" for part in labels.parts)
    both_vary = np.ptp(labels.values, axis=0).all()
    shapes = [*(suitable_shapes(labels) if is_place else ()), *(TWO_FEATURES if both_vary else ())]
    return shapes or [Linear()]


class Verdict(NamedTuple):
    """What one layer holds. The fields are those of `Discovery`."""

    best: str | None
    nearest: str | None
    gap: Gap = Gap()
    reading: str | None = None
    column_shapes: tuple[Shape | str | None, ...] = ()


class Fit(NamedTuple):
    """A named shape beside the best flexible curve, which `traced` follows through the values."""

    fit: float
    share: float
    is_short: bool
    traced: np.ndarray


class ShapeSearch:
    """The test of order over all layers and shapes, and the verdict that it allows at each layer.

    Attributes
    ----------
    asked, shapes
        All the shapes by name, and the ordered ones, which are the columns of `order`.
    features
        For two labels that may be two features, the search for each with the other removed.
    layer
        Where an order, or else any structure, is clearest.
    """

    def __init__(
        self, geometry: Geometry, shapes: Mapping[str, Shape], count: int, rng: np.random.Generator
    ) -> None:
        self.geometry, self.gram = geometry, for_order(geometry.gram)
        self.asked = dict(shapes)
        self.shapes = {name: shape for name, shape in shapes.items() if shape.ordered}
        follows, self.order = order_tests(self.gram, list(self.shapes.values()), count, rng)
        self.features = [ShapeSearch(each, each.shapes, count, rng) for each in geometry.features]
        # With a value to each row, the values' test is the rows' too.
        self.structure = follows if geometry.structure is None else geometry.structure
        self.is_grouped = follows.passes and not self.order.passes
        self.layer = self.order.layers[0] if self.order.passes else self.structure.peak[0]
        self._fits: dict[tuple[int, str], Fit] = {}

    def at(self, layer: int) -> Verdict:
        """Apply the rule to one layer."""
        if not (self.order.p[layer] <= LEVEL).any():
            name = "cluster" if (self.structure.p[layer] <= LEVEL).any() else None
            return Verdict(name, name)
        leader = self.leader(layer)
        if self.gram.labels.parts:
            return self._of_two_labels(layer, [leader, *self.ties(layer, leader)])
        if not _is_built_in(self.shapes[leader]):
            return Verdict(leader, leader)
        gap = estimate_gap(self.geometry.gram, layer, self.shapes[leader])
        if not (gap.high <= CLOSED or gap.low > CLOSED):
            return Verdict("ordered", leader, gap)
        around = extent(places_along(self.gram.labels.values, self.shapes[leader]))

        def suits(shape: Shape) -> bool:
            if not _is_built_in(shape) or shape.closed != (gap.high <= CLOSED):
                return False
            return abs(getattr(shape, "period", around) / around - 1) <= CLOSED

        suited = [name for name, shape in self.shapes.items() if suits(shape)]
        if not suited:
            return Verdict("curve", leader, gap)
        name = self.leader(layer, suited)
        if self.shapes[name].closed or not self.fit(layer, name).is_short:
            return Verdict(name, name, gap)
        return Verdict("curve", leader, gap)

    def leader(self, layer: int, among: Sequence[str] = ()) -> str:
        """Name the shape that aligns best at a layer."""
        aligned = dict(zip(self.shapes, self.order.alignment[layer], strict=True))
        return max(among or aligned, key=aligned.__getitem__)

    def ties(self, layer: int, name: str) -> list[str]:
        """Name the shapes that one does not beat, the best aligned first."""
        names, engine = list(self.shapes), self.gram.align(list(self.shapes.values()))
        rivals = np.argsort(-engine.observed.max(axis=0), stable=True)
        tied = (names[at] for at in rivals if not engine.leads(layer, names.index(name), at))
        return [rival for rival in tied if rival != name]

    def table(self, names: list[str], **of_order: np.ndarray) -> pd.DataFrame:
        """Return both tests by layer and shape, and any other columns for the ordered shapes."""

        def widened(values: np.ndarray, tested: Mapping[str, Shape]) -> np.ndarray:
            return np.asarray(pd.DataFrame(values, columns=list(tested)).reindex(columns=names))

        tested = self.shapes if self.geometry.structure is None else self.geometry.shapes
        of_order = {"order_alignment": self.order.alignment, "p_order": self.order.p, **of_order}
        return tabulate(
            names,
            self.geometry.layers,
            alignment=widened(self.structure.alignment, tested),
            p_structure=widened(self.structure.p, tested),
            **{name: widened(values, self.shapes) for name, values in of_order.items()},
        )

    def are_too_few(self, best: str | None) -> bool:
        """Say whether no order was found for lack of values, blocks to shuffle, or observations."""
        gram = self.geometry.gram
        shares_tokens = not gram.is_free and not gram.labels.parts
        has_few = bool(self.shapes and (gram.words.max() + 1 < FEWEST_VALUES or shares_tokens))
        has_few |= best is None and self.geometry.n_independent < FEWEST_VALUES
        return has_few and best in UNORDERED

    def _of_two_labels(self, layer: int, tied: list[str]) -> Verdict:
        """Read two labels as features, if one of them can be tested alone, or else together."""
        values = self.gram.labels.values
        are_pairs = [isinstance(self.shapes[name], Product) for name in tied]
        is_grid = (values % 1 == 0).all() and np.ptp(values[:, 1]) <= WIDEST_GRID
        is_testable = any(len(each.gram) >= FEWEST_VALUES for each in self.features)
        if is_testable and (any(are_pairs) if is_grid else all(are_pairs)):
            found = {each: each.at(layer).best for each in self.features}
            name = "*".join(best or "none" for best in found.values())
            name = "cluster" if set(found.values()) <= set(UNORDERED) else name
            shapes = tuple(each.shapes.get(str(best), best) for each, best in found.items())
            return Verdict(name, name, Gap(), "features", shapes)
        name = self._place(tied if self.features else tied[:1]) or tied[0]
        reading = "features" if "*" in name else "place"
        return Verdict(name, name, Gap(), reading if self.features else None)

    def _place(self, names: list[str]) -> str | None:
        """Return the first of some shapes that is a map. A region too small to bend is flat."""
        name = next((name for name in names if self.shapes[name] in CITY_SHAPES), None)
        if name is None or "flat" not in self.shapes:
            return name
        points = Layout(self.shapes[name], self.gram.labels).points(3)
        spreads = np.linalg.eigvalsh(np.cov(points.T))
        return "flat" if spreads[0] < BEND * spreads.sum() else name

    def fit(self, layer: int, name: str) -> Fit:
        """Set a shape beside the best flexible curve."""
        if (layer, name) not in self._fits:
            self._fits[layer, name] = self._fit(layer, name)
        return self._fits[layer, name]

    def _fit(self, layer: int, name: str) -> Fit:
        gram, shape = self.geometry.gram.at(layer), self.shapes[name]
        predictor, axes = Predictor(gram, 0), _axes(shape, gram)
        named = predictor.by(axes)
        fits: list[Prediction] = [named, predictor.flexible(axes)]
        if _is_built_in(shape) and not gram.labels.parts:
            periods = [period.length for period in Periodogram(gram).periods()]
            fits.append(predictor.open_curve(periods))
        best = best_of(fits)
        is_predictable = predictor.lead(best, predictor.by(0 * axes)) > 1 and best.explained > 0
        return Fit(
            max(named.explained, 0) / best.explained if is_predictable else np.nan,
            max(best.explained, 0),
            predictor.beats(best, named),
            predictor.traced(best),
        )


def _is_built_in(shape: Shape) -> bool:
    return type(shape) in map(type, PAPER_SHAPES)


def _axes(shape: Shape, gram: Gram) -> np.ndarray:
    layout = Layout(shape, gram.labels)
    return layout.points(None if layout.has_coordinates else len(gram))
