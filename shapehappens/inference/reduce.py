"""Reduce activations to their `Geometry`, running the one test that needs the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..design.nuisance import read_covariates
from ..design.sample import Sample
from ..design.screening import with_near_copies_joined
from ..labels.columns import Labels
from ..manifolds.shapes import Circular, Shape, as_shapes
from .geometry import Geometry
from .gram import Gram, Ideal
from .model_selection import suitable_shapes
from .order import for_order, order_tests
from .permutation import N_PERMUTATIONS, Test
from .trends import cycle_of, period_of


def rows_tested(
    sample: Sample, shapes: Sequence[Ideal], count: int, rng: np.random.Generator
) -> tuple[Sample, Test]:
    """Test whether the independent observations follow their labels, and say what those were."""
    test = Gram.of_items(sample).test(shapes, count, rng)
    if (joined := with_near_copies_joined(sample, test.peak[0])) is not sample:
        return joined, Gram.of_items(joined).test(shapes, count, rng)
    return sample, test


def is_drowned(sample: Sample, shapes: Sequence[Ideal], rng: np.random.Generator) -> bool:
    """Say whether observations follow their labels once no direction is louder than the rest."""
    items = Gram.of_items(replace(sample, is_muted=True))
    return items.levelled().test(shapes, N_PERMUTATIONS, rng).passes


def has_muted_order(sample: Sample, shapes: Sequence[Shape]) -> bool:
    """Say whether the values are in order once no dimension is louder than the usual one."""
    gram = for_order(Gram.of(replace(sample, is_muted=True), sample.grouping))
    return order_tests(gram, shapes, N_PERMUTATIONS, np.random.default_rng(0))[1].passes


def doubts(sample: Sample) -> list[str]:
    """Say if the design left nothing to test."""
    if len(sample) == 1:
        return ["all the rows are the same, up to rounding."]
    if not sample.nuisance.leaves(sample.ranks[:, None] * 1.0):
        return ["the covariates or blocks all but fix the label, so little was left to test."]
    return []


def with_periods(shapes: Mapping[str, Shape], gram: Gram, labels: Labels) -> dict[str, Shape]:
    """Give a circle that has no period the one that the activations show."""
    if Circular() not in shapes.values():
        return dict(shapes)
    cycle = cycle_of(labels) if np.ptp(labels.values) else 1.0  # with one label left, any will do
    circle = Circular(period_of(gram, cycle))
    return {name: circle if shape == Circular() else shape for name, shape in shapes.items()}


def reduce(
    sample: Sample,
    shapes: Mapping[str, Shape],
    baseline: np.ndarray | None,
    count: int,
    rng: np.random.Generator,
) -> Geometry:
    """Return the geometry of distinct rows."""
    labels, grouping = sample.labels, sample.grouping
    gram = Gram.of(sample, grouping)
    scaled = with_periods(shapes, gram, labels)
    structure, ideals = None, list(scaled.values())
    n_sets = grouping.codes.max() + 1
    if n_sets < len(sample) or labels.parts or not all(shape.ordered for shape in ideals):
        sample, structure = rows_tested(sample, ideals, count, rng)
    geometry = Geometry(
        gram,
        values=_names(sample, gram),
        layers=list(range(sample.depth)),
        has_layers=True,
        shapes=scaled,
        noun=grouping.noun if n_sets == len(gram) else f"bundles of neighbouring {grouping.noun}",
        independent=sample.independent,
        n_rows=len(sample),
        n_given=len(sample.states),
        n_independent=int(sample.items.max()) + 1,
        n_frames=sample.nuisance.n_blocks,
        structure=structure,
    )
    if baseline is not None:
        other = replace(sample, states=baseline)
        rows: tuple[float, ...] = ()
        if structure is not None and structure.passes:
            ours, theirs = (Gram.of_items(each).align(ideals) for each in (sample, other))
            rows = ours.against(theirs, structure.peak[1])
        geometry = replace(geometry, baseline=Gram.of(other, grouping), baseline_rows=rows)
    return geometry


def features_of(sample: Sample, count: int, rng: np.random.Generator) -> tuple[Geometry, ...]:
    """Return the geometry of each of two labels, with the other removed."""
    features = []
    for part, other in zip(sample.labels.parts, sample.labels.parts[::-1], strict=True):
        alone = replace(sample, labels=part, groups=None)
        alone = alone.without(read_covariates(other.values, alone.ranks))
        shapes = as_shapes(shape.scaled(part) for shape in suitable_shapes(part))
        features.append(reduce(alone, shapes, None, count, rng))
    return tuple(features)


def _names(sample: Sample, gram: Gram) -> list[object]:
    if sample.groups is not None and sample.grouping.noun == "groups":
        return list(sample.groups[gram.rows])
    given = gram.labels.given
    return list(map(tuple, given)) if gram.labels.parts else list(pd.Series(given))
