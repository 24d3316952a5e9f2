"""The search behind `decompose`: each label with the others removed, then their combinations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import lgamma, log
from typing import Any

import numpy as np
import pandas as pd

from ..design.limits import FEWEST_POINTS, LEVEL
from ..design.nuisance import (
    MOST_LEVELS,
    any_function_of,
    averaging,
    basis,
    indicators,
    is_uniform,
    renumbered,
)
from ..design.sample import Sample
from ..design.screening import distinct_rows
from ..design.settle import Design
from ..design.shared_tokens import Grouping
from ..labels.columns import Labels, join
from ..manifolds.shapes import Cluster
from .gram import Gram, Ideal
from .kernels import unit_spread, wave
from .model_selection import suitable_shapes
from .periods import FEWEST_SEARCHED, Period, Periodogram
from .permutation import N_PERMUTATIONS
from .reduce import doubts, is_drowned, rows_tested
from .trends import CLOSE, Smooth, cycle_of, trend_of

FEWEST_REPEATS = 3  # rows to a value: with fewer, an effect for each would use up most of the rows
MOST_CLASSES = 12  # in a smooth interaction, which has an axis for each pair of them
LEAST_REMAINDER = 0.02  # of a label's smooth parts: less is what their fit leaves behind


@dataclass(frozen=True, eq=False)
class Column:
    """One of the labels."""

    name: Any
    labels: Labels

    @cached_property
    def codes(self) -> np.ndarray:
        return self.labels.distinct()[1]

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def is_discrete(self) -> bool:
        """Whether each value is met often enough to have an effect of its own."""
        most = len(self.codes) / (1 if self.labels.kind == "category" else FEWEST_REPEATS)
        return self.count <= min(most, MOST_LEVELS)

    def fixes(self, other: "Column") -> bool:
        """Say whether a row's value here settles its value there, as a leaf does its branch."""
        is_few = self.is_discrete or self.labels.kind == "category" or self.count <= FEWEST_SEARCHED
        return self is not other and is_few and bool(is_uniform(self.codes, other.codes).all())

    def crosses(self, other: "Column") -> bool:
        return self is not other and not self.fixes(other) and not other.fixes(self)

    def effect(self, rows: np.ndarray) -> np.ndarray:
        """Return columns that span what this label can do on its own, in some rows."""
        if self.is_discrete:
            return indicators(self.codes[rows])
        return any_function_of(self.labels.values[rows], np.arange(len(rows)))

    def main_axes(self, rows: np.ndarray) -> np.ndarray:
        """Return a few centred columns for it: a line and a circle, or its commonest classes."""
        labels, codes = self.labels.take(rows), self.codes[rows]
        if labels.kind == "category":
            axes = 1.0 * (codes[:, None] == np.argsort(-np.bincount(codes))[:MOST_CLASSES])
        else:
            loop = wave(labels.values, cycle_of(self.labels))
            axes = np.hstack([unit_spread(labels.values[:, None]), loop])
        return basis(axes - axes.mean(axis=0))


@dataclass(frozen=True)
class Part:
    """A significant part, at the layer where it holds the largest share."""

    label: Any
    shape: str
    period: float
    layer: int
    p: float
    share: float
    sample: Sample  # with the parts before it removed
    columns: np.ndarray | None  # None where each value has a place of its own


class PartSearch:
    """One run of `decompose`."""

    def __init__(self, design: Design, columns: list[Column], rng: np.random.Generator) -> None:
        self.design, self.columns, self.rng = design, columns, rng
        self.drowned: list[Any] = []  # the labels with no part that a probe can read
        self.spectra: list[tuple[int, pd.DataFrame]] = []
        whole, self.warnings = design.screened(*(each.labels for each in columns))
        whole = whole.in_canonical_order(None, rng)
        self.plain = whole.take(distinct_rows(whole))

    def sample(self, labels: Labels, *removed: Column) -> Sample:
        """Return the distinct rows under some labels, less what some other labels explain."""
        sample = self.design.sample(labels).take(self.plain.rows)
        return sample.without(*(column.effect(sample.rows) for column in removed))

    def parts(self) -> Iterator[Part]:
        """Yield the significant parts."""
        branches: list[Column] = []
        for column in sorted(self.columns, key=lambda each: each.count):
            for part in self._of_one(column, branches):
                branches += [column] * (part.shape == "hierarchy")
                yield part
        leaves = [each for each in self.columns if self._leaf_of(each) is None]
        for first, second in combinations(leaves, 2):
            if first.crosses(second):
                yield from self._interaction(first, second)

    def _leaf_of(self, column: Column) -> Column | None:
        finer = [each for each in self.columns if each.fixes(column) and each.count > column.count]
        return min(finer, key=lambda each: each.count, default=None)

    def _of_one(self, column: Column, branches: list[Column]) -> list[Part]:
        sample = self.sample(column.labels, *filter(column.crosses, self.columns))
        if leaf := self._leaf_of(column):  # rows of one leaf are one observation of its branch
            leaves = renumbered(leaf.codes[sample.rows])
            if sample.items.max() >= leaves.max():
                sample = replace(sample, items=leaves, noun="leaves")
        parts, count = [], sample.ranks.max() + 1
        if column.labels.kind != "category" and count >= FEWEST_POINTS:
            parts = list(self._smooth(column, sample))
        removed = [each.effect(sample.rows) for each in branches if column.fixes(each)]
        rest = sample.without(
            *removed, *(part.columns for part in parts if part.columns is not None)
        )
        if 1 < count <= rest.items.max():
            name = f"{column.name} > {leaf.name}" if leaf else column.name
            least = LEAST_REMAINDER * sum(part.share for part in parts)
            parts += self._clusters(name, "hierarchy" if leaf else "cluster", rest, least)
        self.warnings += [f"for {column.name}, {words}" for words in doubts(sample)]
        if not parts and count > 1:
            shapes = [shape.scaled(sample.labels) for shape in suitable_shapes(sample.labels)]
            self.drowned += [column.name] * is_drowned(sample, shapes, self.rng)
        return parts

    def _smooth(self, column: Column, sample: Sample) -> Iterator[Part]:
        values = sample.labels.values
        spectrum = Periodogram(Gram.of(sample, Grouping(sample.ranks)))
        periods = self._not_spelled(column, sample, spectrum.periods())
        rest = sample.without(*(wave(values, each.length) for each in periods))
        gram = Gram.of(rest, sample.grouping)
        trend, test = trend_of(gram, cycle_of(sample.labels), self.rng)
        if spectrum.is_searchable:
            layer = min(periods, key=lambda each: each.p).layer if periods else test.peak[0]
            turns, ratios = spectrum.contrast
            table = {"label": column.name, "period": spectrum.span / turns, "ratio": ratios[layer]}
            self.spectra.append((layer, pd.DataFrame(table)))
        found = [(each, test.layers, test.best_p) for each in trend]
        found += [(Smooth("circular", length), [layer], p) for length, layer, p in periods]
        for each, layers, p in found:
            layer, share = self._clearest(sample, layers, columns := each.columns(values))
            yield Part(column.name, each.shape, each.period, layer, p, share, sample, columns)
            sample = sample.without(columns)

    def _not_spelled(self, column: Column, sample: Sample, periods: list[Period]) -> list[Period]:
        """Drop the periods that one token would give in any order, as a last digit gives ten."""
        for codes in map(renumbered, sample.slots.T):
            waves = {each: unit_spread(wave(sample.labels.values, each.length)) for each in periods}
            means = {each: averaging(codes) @ columns for each, columns in waves.items()}
            spelled = [each for each in periods if means[each][codes].var(axis=0).sum() > CLOSE]
            if not spelled or codes.max() >= sample.ranks.max() / 2:
                continue
            tokens = Gram.of(sample, Grouping(codes))
            ideals: list[Ideal] = [means[each][codes[tokens.rows]] for each in spelled]
            p = tokens.test(ideals, N_PERMUTATIONS, self.rng).p.min(axis=0)
            if dropped := [each for each, own in zip(spelled, p, strict=True) if not own <= LEVEL]:
                periods = [each for each in periods if each not in dropped]
                lengths = ", ".join(f"{each.length:.3g}" for each in sorted(dropped, reverse=True))
                self.warnings.append(
                    f"for {column.name}, periods of {lengths} are left out. A shared token, such "
                    "as the last digit, gives those in any network."
                )
        return periods

    def _clusters(self, name: Any, shape: str, sample: Sample, least: float) -> Iterator[Part]:
        sample, test = rows_tested(sample, [Cluster()], N_PERMUTATIONS, self.rng)
        p, layers = test.best_p, test.layers
        if shape == "hierarchy" and p > LEVEL:
            p, layers = _rotation_p(Gram.of_items(sample), self.rng), [test.peak[0]]
        if p <= LEVEL:
            layer, share = self._clearest(sample, layers, None)
            if share > least:
                yield Part(name, shape, np.nan, layer, p, share, sample, None)

    def _interaction(self, first: Column, second: Column) -> Iterator[Part]:
        alone = [each for each in self.columns if not (each.fixes(first) and each.fixes(second))]
        sample = self.sample(join((first.labels, second.labels)), *alone)
        axes = [each.main_axes(sample.rows) for each in (first, second)]
        products = unit_spread(np.einsum("ni,nj->nij", *axes).reshape(len(sample), -1))
        has_repeats = sample.ranks.max() + 1 <= (sample.items.max() + 1) / 2
        by_cell = first.is_discrete and second.is_discrete and has_repeats
        items = Gram.of_items(sample)
        ideals: list[Ideal] = [products[items.rows], *[Cluster()] * bool(by_cell)]
        if (test := items.test(ideals, N_PERMUTATIONS, self.rng)).passes:
            layer, share = self._clearest(sample, test.layers, None if by_cell else products)
            name = f"{first.name} × {second.name}"
            yield Part(name, "interaction", np.nan, layer, test.best_p, share, sample, None)

    def _clearest(
        self, sample: Sample, layers: list[int], columns: np.ndarray | None
    ) -> tuple[int, float]:
        """Return the layer with most of its variance in some columns, or between values, and that.

        The share is less what chance gives.
        """
        if columns is None:
            counts = np.bincount(sample.ranks)
            onto = averaging(sample.ranks) * np.sqrt(counts)[:, None]
            used = sample.nuisance.freedom_in(onto)
        else:
            onto = basis(sample.nuisance.remove(columns)).T
            used = len(onto)

        def share(layer: int) -> float:
            X, whole = sample.layer(layer), self.plain.layer(layer)
            gain, free = np.sum((onto @ X) ** 2), sample.nuisance.freedom - used
            chance = used * (np.vdot(X, X) - gain) / free if free >= 1 else 0.0
            return float(np.clip((gain - chance) / (np.vdot(whole, whole) or 1.0), 0, 1))

        return max(((layer, share(layer)) for layer in layers), key=lambda each: each[1])


def _rotation_p(leaves: Gram, rng: np.random.Generator) -> float:
    """Compare the branches' share of the leaves' variance with that of random contrasts.

    Eight leaves fall into two branches in only 35 ways, too few for shuffles to reach 1%, but can
    be rotated in any number (Langsrud, 2005). This takes the leaves to be Gaussian, so it is not
    used where shuffles will do.
    """
    sizes = np.bincount(branches := leaves.labels.distinct()[1])
    alike = np.bincount(sizes)[1:]
    if lgamma(len(leaves) + 1) - sum(lgamma(n + 1) for n in (*sizes, *alike)) >= log(2 / LEVEL):
        return 1.0
    kept, axes = np.linalg.eigh(leaves.noise)
    kept, axes = kept[kept > 1e-9], axes[:, kept > 1e-9]
    whiten = axes / np.sqrt(kept)
    true = basis(whiten.T @ leaves.left_of(indicators(branches)))
    # Drawn among the leaves, since the choice of axes differs between processors.
    drawn = np.linalg.qr(axes.T @ rng.normal(size=(N_PERMUTATIONS, len(axes), true.shape[1]))).Q
    frames, best = np.concatenate([true[None], drawn]), np.zeros(N_PERMUTATIONS + 1)
    for inner in whiten.T @ leaves.inner @ whiten:
        best = np.maximum(best, np.sum(inner @ frames * frames, axis=(1, 2)) / (inner.trace() or 1))
    return float(np.mean(best >= best[0] - 1e-9))
