"""Reduce activations to their `Geometry`, running the one test that needs the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..manifolds.shapes import Circular, Shape, as_shapes
from .design import Sample
from .geometry import Geometry
from .gram import Gram, Ideal
from .model_selection import suitable_shapes
from .nuisance import read_covariates
from .permutation import Test
from .screening import with_near_copies_joined
from .trends import cycle_of, period_of


def rows_tested(
    sample: Sample, shapes: Sequence[Ideal], count: int, rng: np.random.Generator
) -> tuple[Sample, Test]:
    """Test whether the independent observations follow their labels, and say what those were."""
    test = Gram.of_items(sample).test(shapes, count, rng)
    if (joined := with_near_copies_joined(sample, test.peak[0])) is not sample:
        return joined, Gram.of_items(joined).test(shapes, count, rng)
    return sample, test


def reduce(
    sample: Sample,
    shapes: Mapping[str, Shape],
    baseline: np.ndarray | None,
    count: int,
    rng: np.random.Generator,
) -> Geometry:
    """Return the geometry of distinct rows. A circle with no period gets one here."""
    labels, grouping = sample.labels, sample.grouping
    gram, scaled = Gram.of(sample, grouping), dict(shapes)
    for name, shape in shapes.items():
        if shape == Circular():  # with one label left, any period will do
            cycle = cycle_of(labels) if sample.ranks.any() else 1.0
            scaled[name] = Circular(period_of(gram, cycle, count, np.random.default_rng(0)))
    structure, ideals = None, list(scaled.values())
    n_sets = grouping.codes.max() + 1
    if n_sets < len(sample) or labels.parts or not all(shape.ordered for shape in ideals):
        sample, structure = rows_tested(sample, ideals, count, rng)
    observations = int(sample.items.max()) + 1
    geometry = Geometry(
        gram,
        values=_names(sample, gram),
        layers=list(range(sample.depth)),
        has_layers=True,
        shapes=scaled,
        noun=grouping.noun if n_sets == len(gram) else f"bundles of neighbouring {grouping.noun}",
        independent=f"{observations:,} {sample.noun}",
        n_rows=len(sample),
        n_given=len(sample.states),
        n_independent=observations,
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
