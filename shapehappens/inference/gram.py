"""The inner products between the means of sets of rows: all that the tests read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ..design.limits import FEWEST_POINTS, LEVELLED, ROUNDING
from ..design.nuisance import LEAST_LEFT, averaging, renumbered
from ..design.sample import Sample
from ..design.shared_tokens import Grouping
from ..labels.columns import Labels
from ..manifolds.shapes import Shape
from .kernels import factor
from .permutation import Alignment, Test, shuffles

MOST_POINTS = 1024  # a test takes the square of their number in time
RESOLVED = 1e-6  # of the strongest direction: weaker ones are rounding in float32


# A shape, or the coordinates ``[points, k]`` of one.
Ideal = Shape | np.ndarray


@dataclass(frozen=True, eq=False)
class Gram:
    """Points, each the mean of some rows, in the order of their labels.

    Attributes
    ----------
    rows, labels
        For each point, the row of the sample that has its median label, and that label.
    counts
        How many rows each point is the mean of.
    inner : ndarray of shape (layers, points, points)
    words, blocks
        As in `shuffles`.
    removal : ndarray of shape (points, points) or None
        The `noise`, if covariates or blocks were removed.
    variances : ndarray of shape (layers,)
        That of a row, if they were.
    frames
        The number of blocks that lost their mean, if the shuffles stay within those.
    """

    rows: np.ndarray
    labels: Labels
    counts: np.ndarray
    inner: np.ndarray
    words: np.ndarray
    blocks: np.ndarray
    removal: np.ndarray | None
    variances: np.ndarray
    frames: int = 1

    @classmethod
    def of(cls, sample: Sample, grouping: Grouping) -> Self:
        """Reduce the rows. Past `MOST_POINTS`, sets with neighbouring labels share a point."""
        codes, _, words, blocks = grouping
        if codes.max() >= MOST_POINTS:
            codes, words, blocks = _bundled(sample, codes, MOST_POINTS), None, None
        rows, codes = _middles(codes, sample.ranks)
        means, nuisance = averaging(codes), sample.nuisance
        inner = np.empty((sample.depth, len(rows), len(rows)), np.float32)
        variances = np.zeros(sample.depth)
        for layer in range(sample.depth):
            X = sample.layer(layer)
            points = (means @ X).astype(np.float32)
            inner[layer], variances[layer] = (
                points @ points.T,
                np.vdot(X, X) / max(nuisance.freedom, 1),
            )
        return cls(
            rows,
            sample.labels.take(rows),
            np.bincount(codes),
            inner,
            np.column_stack(
                [np.arange(len(rows))] if words is None else [*map(renumbered, words[rows].T)]
            ),
            np.zeros(len(rows), int) if blocks is None else blocks[rows],
            nuisance.noise(means) if nuisance.is_active else None,
            variances,
        )

    @classmethod
    def of_items(cls, sample: Sample) -> Self:
        """Reduce the rows to the independent observations. Rows are shuffled within their block."""
        items, nuisance = sample.items, sample.nuisance
        if items.max() >= MOST_POINTS:
            # Two points to a bundle, so that a class which is smaller than one still meets itself.
            halves = _middles(items, sample.ranks)[1] % 2
            items = renumbered(2 * _bundled(sample, items, MOST_POINTS // 4) + halves)
        elif items.max() + 1 == len(sample):
            gram = cls.of(sample, Grouping(items, blocks=nuisance.blocks))
            return replace(gram, frames=nuisance.n_blocks)
        return cls.of(sample, Grouping(items))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def noise(self) -> np.ndarray:
        """The covariance that rows of independent unit noise would give the points."""
        centring = np.diag(1 / self.counts) - 1 / self.counts.sum()
        return np.asarray(centring if self.removal is None else self.removal)

    @property
    def kept(self) -> np.ndarray:
        """The share of each point's own vector that centring and the nuisance leave it."""
        return np.asarray(self.noise.diagonal() * self.counts)

    @property
    def is_free(self) -> bool:
        """Whether the points may be shuffled into any order."""
        return not np.ptp(self.blocks) and self.words[:, 0].max() + 1 == len(self)

    def left_of(self, columns: np.ndarray) -> np.ndarray:
        """Return columns ``[points, k]``, less their mean and the nuisance."""
        return np.asarray(self.noise @ (self.counts[:, None] * columns))

    def points(self, layer: int) -> np.ndarray:
        """Return points that have a layer's inner products, each times the root of its count."""
        root = np.sqrt(self.counts)
        return factor(root[:, None] * self.inner[layer] * root, ROUNDING)

    def pooled(self, places: np.ndarray, most: int) -> tuple["Gram", np.ndarray]:
        """Join points into at most `most` of neighbouring `places`, and return their places too."""
        ranks = renumbered((places / (np.ptp(places) or 1)).round(9))
        size = -(-(ranks.max() + 1) // most)
        middles, codes = _middles(ranks // size, ranks)
        counts = np.bincount(codes, self.counts)
        means = (codes == np.arange(len(counts))[:, None]) * self.counts / counts[:, None]
        gram = Gram(
            self.rows[middles],
            self.labels.take(middles),
            counts,
            means.astype(np.float32) @ self.inner @ means.T.astype(np.float32),
            np.arange(len(counts))[:, None],
            np.zeros(len(counts), int),
            None if self.removal is None else means @ self.removal @ means.T,
            self.variances,
        )
        return gram, means @ places

    def at(self, layer: int) -> Self:
        """Return one layer."""
        return replace(self, inner=self.inner[[layer]], variances=self.variances[[layer]])

    def levelled(self) -> Self:
        """Weaken each layer's strongest directions, so that none drowns what a probe could read."""
        inner = np.empty_like(self.inner)
        for layer, given in enumerate(self.inner):
            strengths, axes = np.linalg.eigh(given)
            strengths = strengths.clip(0)
            used = strengths[strengths >= RESOLVED * strengths[-1]]
            limit = used[-min(len(used), int(LEVELLED * len(self)) + 1)]
            inner[layer] = axes * np.minimum(strengths, limit) @ axes.T
        before, after = (each.trace(axis1=1, axis2=2) for each in (self.inner, inner))
        return replace(self, inner=inner, variances=self.variances * after / before.clip(1e-30))

    def between(self) -> Iterator[np.ndarray]:
        """Yield each layer's inner products, less what removing a nuisance put into them.

        That makes independent rows depend on one another, which in many dimensions would pass for
        a shape. So each point's own vector is taken out as the projection spread it: G − C T Cᵀ,
        for the diagonal T that leaves zeros on the diagonal. U-centring does so for the mean.
        """
        if self.removal is None:
            yield from self.inner
            return
        spread = self.noise * self.counts
        to_own = np.linalg.inv(spread**2 + 1e-9 * np.eye(len(self)))
        for inner, variance in zip(self.inner, self.variances, strict=True):
            inner = inner - variance * self.noise
            inner -= spread * (to_own @ inner.diagonal()) @ spread.T
            yield inner * (np.abs(inner).max() > ROUNDING * variance)

    def ideal(self, shape: Ideal) -> np.ndarray:
        """Return a shape's inner products between the points, up to each point's own offset."""
        points = shape.coordinates(self.labels) if isinstance(shape, Shape) else shape
        if points is None:
            assert isinstance(shape, Shape)
            squares = shape.distances(self.labels) ** 2
            return np.asarray((squares.max() - squares) / 2)
        left = self.left_of(points)
        is_left = left.var(axis=0).sum() > LEAST_LEFT * points.var(axis=0).sum()
        return np.asarray(left @ left.T * is_left)

    def align(self, shapes: Sequence[Ideal]) -> Alignment:
        """Align every layer with every shape."""
        return Alignment(self.between(), [self.ideal(shape) for shape in shapes], self.counts)

    def test(self, shapes: Sequence[Ideal], count: int, rng: np.random.Generator) -> Test:
        """Test whether any layer follows any of the shapes, against `count` shuffles."""
        # Chance alignments spread more widely in the smaller space that the nuisance leaves.
        squares = self.counts @ self.noise**2 @ self.counts
        effective = round(self.kept.sum() ** 2 / max(squares, 1e-12), 6)
        shuffled, left = (
            rank * (rank + 1) / 2 - len(self) for rank in (len(self) - self.frames, effective)
        )
        if len(self) < FEWEST_POINTS or left < 2 or not shapes:
            return Test(*np.full((2, len(self.inner), len(shapes)), np.nan))
        orders = shuffles(self.words, self.blocks, count, rng)
        aligned = self.align(shapes)
        return Test(aligned.observed, partial(aligned.p_values, orders, np.sqrt(shuffled / left)))


def _middles(codes: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each set's row of median rank, and the sets numbered again by those ranks."""
    counts = np.bincount(codes)
    middles = np.lexsort((ranks, codes))[np.cumsum(counts) - counts // 2 - 1]
    order = np.argsort(ranks[middles], stable=True)
    return middles[order], np.argsort(order)[codes]


def _bundled(sample: Sample, codes: np.ndarray, count: int) -> np.ndarray:
    """Join sets into `count` bundles, by halving them along each column of the labels in turn."""
    rows, codes = _middles(codes, sample.ranks)
    columns = sample.labels.values[rows].reshape(len(rows), -1).T
    cells = [np.arange(len(rows))]
    while len(cells) < count:
        along = columns[len(cells).bit_length() % len(columns)]
        sorted_cells = (cell[np.argsort(along[cell], stable=True)] for cell in cells)
        cells = [half for cell in sorted_cells for half in np.array_split(cell, 2)]
    bundles = np.repeat(np.arange(count), list(map(len, cells)))
    return np.asarray(bundles[np.argsort(np.concatenate(cells))][codes])
