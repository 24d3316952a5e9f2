"""The test of order: against all shuffles of the values, and against those within clusters."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import gammaln

from ..design.limits import FEWEST_POINTS, USUAL_LEVEL
from ..design.shared_tokens import date_parts
from ..labels.columns import YEAR_DAYS, Labels
from ..manifolds.shapes import Shape
from .gram import Gram
from .permutation import (
    N_PERMUTATIONS,
    TIE,
    Alignment,
    Test,
    share_as_high,
    shuffles,
    standard_scores,
)

MOST_ORDERED = 128  # points along one label: more add no power to a test of smooth shapes
NEAR = 1 / 16  # of the values, on each side: less than half of the smallest of six even clusters
MOST_CLUSTERS = 12  # more than the groups that there are, since Ward's method splits some wrongly
SMALLEST_CLUSTER = 3  # values, on average: any curve falls into pairs
FEWEST_ORDERS = 500  # with fewer, a little noise puts a true order behind 5% of them


def for_order(gram: Gram) -> Gram:
    """Return the points whose order is tested."""
    is_one_scale = gram.labels.kind not in ("columns", "category")
    if len(gram) > MOST_ORDERED and gram.is_free and is_one_scale:
        return gram.pooled(gram.labels.values, MOST_ORDERED)[0]
    return gram


def order_tests(
    gram: Gram, shapes: Sequence[Shape], count: int, rng: np.random.Generator
) -> tuple[Test, Test]:
    """Test whether the values follow their labels at all, and whether they are in order.

    Two groups of words with no order inside them, one with the low labels and one with the high,
    beat most shuffles. So an order must also beat 95% of those that keep values in their clusters.
    """
    follows = gram.test(shapes, count, rng)
    p = follows.p.copy()
    is_yearly = [abs(getattr(shape, "period", 0) - YEAR_DAYS) < 1 for shape in shapes]
    if gram.labels.kind == "date" and np.ptp(gram.labels.values) > YEAR_DAYS and any(is_yearly):
        by_month = gram.align(shapes).p_values(_month_shuffles(gram.labels, count, rng))
        p[:, is_yearly] = by_month[:, is_yearly]
    follows = Test(follows.alignment, p)
    if not follows.passes:
        return follows, follows
    within = _p_within_clusters(gram, shapes, follows.layers, rng)
    fails = np.where(within > USUAL_LEVEL, within, 0)
    return follows, Test(follows.alignment, np.maximum(p, fails[:, None]))


def _month_shuffles(labels: Labels, count: int, rng: np.random.Generator) -> np.ndarray:
    """Move each month, of all years together: twelve unrelated words would recur yearly too."""
    months = date_parts(labels)[:, 1]
    orders = shuffles(np.c_[months, np.arange(len(months))], 0 * months, count, rng)
    orders[1:] = np.argsort(months, stable=True)[orders[1:]]
    return orders


def _p_within_clusters(
    gram: Gram, shapes: Sequence[Shape], layers: list[int], rng: np.random.Generator
) -> np.ndarray:
    """Return each layer's largest p-value, over every number of clusters.

    The search over `layers` must pass as a whole, and then each layer on its own.
    """
    # Within a cluster, a curve that follows no named shape still shows in its near neighbours.
    steps = np.abs(np.subtract.outer(*[np.arange(len(gram))] * 2))
    neighbours = 1.0 * (steps <= max(1, NEAR * len(gram)))
    aligned = Alignment(gram.between(), [*map(gram.ideal, shapes), neighbours], gram.counts)
    tree = _ward(gram.inner[layers])
    own_words, p = np.arange(len(gram))[:, None], np.zeros(len(gram.inner))
    for n_clusters in range(2, min(MOST_CLUSTERS, len(gram) // SMALLEST_CLUSTER) + 1):
        clusters = fcluster(tree, n_clusters, "maxclust")
        if gammaln(np.bincount(clusters) + 1).sum() < np.log(FEWEST_ORDERS):
            break
        under = aligned.under(shuffles(own_words, clusters, N_PERMUTATIONS, rng))
        both = np.stack([under[..., :-1].max(axis=2), under[..., -1]])
        best = standard_scores(both, axis=1).max(axis=0)
        of_layer = np.mean(best >= best[0] - TIE, axis=0)
        within = of_layer.clip(share_as_high(best[:, layers]).min())
        if clusters.max() > FEWEST_POINTS:  # enough to show an order among themselves too
            between = gram.pooled(clusters, n_clusters)[0].test(shapes, N_PERMUTATIONS, rng)
            within = _combined(within, np.nan_to_num(between.best_p, nan=1))
        p = np.maximum(p, within)
    return p


def _combined(first: np.ndarray, second: float) -> np.ndarray:
    """Join independent p-values by Fisher's method."""
    return np.asarray(first * second * (1 - np.log(first * second)))


def _ward(layers: np.ndarray) -> np.ndarray:
    """Join the points into a tree by Ward's method, which sees no label. Each layer counts once."""
    inner = np.mean([each / each.trace() for each in layers.astype(float)], axis=0)
    lengths = inner.diagonal()
    squares = squareform(lengths[:, None] + lengths - 2 * inner, checks=False)
    return np.asarray(linkage(np.sqrt(squares.clip(0)), "ward"))
