"""What to do about rows that would mislead a test: strays, repeats, near-copies and drift."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import stats
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial import KDTree
from sklearn.utils import gen_batches

from ..labels.columns import Labels, join
from .design import ROUNDING, Inputs, Sample, in_items
from .gram import MOST_POINTS
from .nuisance import renumbered, set_means
from .permutation import LEVEL

SAME = 1e-3  # of a row's distance from the mean
STRAYS = 0.05  # the most rows, at either end, that can be far out


def screened(inputs: Inputs, *columns: Labels) -> tuple[Sample, list[str]]:
    """Leave out far-out labels, and blocks that mix labels where most hold one. Say which."""
    labels = join(columns)
    _check_columns_differ(labels.parts)
    is_far, is_mixed = np.zeros((2, len(labels)), bool)
    said = []
    for column in columns:
        if (far := _far_out(column)).any():
            names = list(dict.fromkeys(map(str, column.given[far])))
            listed = ", ".join(names[:3]) + ", …" * (len(names) > 3)
            said.append(f"{far.sum()} of {len(far)} rows had a far-out label ({listed})")
            is_far |= far
        if inputs.blocks is not None:
            is_item = in_items(inputs.blocks, column.distinct()[1])
            is_mixed |= ~is_item & is_item.any()
    if is_mixed.any():
        count = f"{is_mixed.sum()} of {len(labels)} rows"
        said.append(f"{count} shared a block with another label, which most do not")
    sample = inputs.sample(labels).take(np.flatnonzero(~is_far & ~is_mixed))
    return sample, [f"{each}, and went untested." for each in said]


def _far_out(labels: Labels) -> np.ndarray:
    """Mark the few labels that lie beyond a wide hole.

    The hole is half as wide as all that lies before it, and three times any of the last three
    steps. Those are taken as ratios if they can be, so that a series which doubles has no hole.
    """
    is_far = np.zeros(len(labels), bool)
    if labels.kind not in ("number", "date"):
        return is_far
    spare, is_positive = max(1, int(STRAYS * len(labels))), labels.values.min() > 0
    for values in (labels.values, -labels.values):
        distinct, (low, high) = np.unique(values), np.sort(values)[[spare, -1 - spare]]
        steps = np.abs(np.diff(np.log(np.abs(distinct)) if is_positive else distinct))
        for at in range(max(3, int(np.searchsorted(distinct, high))), len(steps)):
            is_wide = distinct[at + 1] - distinct[at] > (distinct[at] - low) / 2
            if is_wide and steps[at] > 3 * steps[at - 3 : at].max():
                is_far |= values > distinct[at]
    return is_far


def _check_columns_differ(columns: Sequence[Labels]) -> None:
    """Refuse two ordered labels that are one, since each would be removed with the other."""
    ordered = [each for each in columns if each.kind != "category" and np.ptp(each.values)]
    for first, second in combinations(ordered, 2):
        if abs(stats.spearmanr(first.values, second.values).statistic) > 1 - SAME:
            names = f" {first.name!r} and {second.name!r}" * bool(first.name and second.name)
            raise ValueError(
                f"The two columns{names} are one label: they put the rows in the same order. "
                "Pass one of them."
            )


def distinct_rows(sample: Sample) -> np.ndarray:
    """Return one row of each set that agrees in every layer, up to rounding."""
    states, rows = sample.states, sample.rows
    mean = states.mean(axis=0, dtype=float)
    rounding = ROUNDING**2 * np.vecdot(mean, mean)
    # A few random directions of the last layer that varies narrow the search to neighbours.
    for index in reversed(range(sample.depth)):
        X = states[rows, index] - mean[index]
        if (lengths := np.vecdot(X, X)).max() > rounding[index]:
            break
    sketch = X @ np.random.default_rng(0).normal(0, 8**-0.5, (X.shape[1], 8))
    tree, reach = KDTree(sketch), 3 * np.sqrt(2 * SAME**2 * lengths + rounding[index])
    is_open = tree.query(sketch, 2, distance_upper_bound=reach.max() + 1e-30)[0][:, 1] <= reach
    kept = list(np.flatnonzero(~is_open))
    for row in np.flatnonzero(is_open):
        if is_open[row]:
            near = np.sort(tree.query_ball_point(sketch[row], reach[row]))
            near, own = near[is_open[near]], states[rows[row]].astype(float)
            allowed = 2 * SAME**2 * np.vecdot(own - mean, own - mean) + rounding
            gaps = (states[rows[near[some]]] - own for some in gen_batches(len(near), 64))
            same = near[np.hstack([(np.vecdot(g, g) <= allowed).all(axis=1) for g in gaps])]
            is_open[same] = False
            kept.append(same[len(same) // 2])  # rows are sorted, so it has the median label
    return np.sort(kept)


def with_near_copies_joined(sample: Sample, layer: int) -> Sample:
    """If rows mostly lie nearest to rows of their own label, make one item of each such clump.

    Each label first loses its mean, so that a real difference between labels cannot count. The
    strongest directions are capped, so that a frame which many rows share hides no item which few
    do. A clump's mean cosine is a quarter of the usual one to the nearest row of another label.
    """
    X, ranks, sizes = sample.layer(layer), sample.ranks, np.bincount(sample.ranks)
    if sample.noun != "rows" or sizes.max() < 3:
        return sample
    left, strengths, _ = np.linalg.svd(X - set_means(ranks, X), full_matrices=False)
    if len(used := strengths[strengths > ROUNDING * np.linalg.norm(X)]) < 2:
        return sample
    points = left[:, : len(used)] * np.minimum(used, np.quantile(used, 0.9))
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    probes = np.arange(0, len(X), 1 + len(X) // MOST_POINTS)
    cosines, is_alike = points[probes] @ points.T, ranks[probes, None] == ranks
    cosines[np.arange(len(probes)), probes] = -1
    own, other = (cosines.max(axis=1, where=each, initial=-1) for each in (is_alike, ~is_alike))
    # Nearest neighbours come in pairs, so each counts as half a trial.
    chance = np.mean((sizes[ranks[probes]] - 1) / (len(X) - 1))
    if stats.binom.sf(np.sum(own > other) // 2 - 1, len(probes) // 2, chance) > LEVEL:
        return sample
    items = ranks * len(X)
    for rank in np.flatnonzero(sizes > 1):
        rows = np.flatnonzero(ranks == rank)
        if len(rows) <= 8 * MOST_POINTS:  # a larger label stays whole, and so undecided
            reach = np.sqrt(2 - np.median(other) / 2)
            items[rows] += fclusterdata(points[rows], reach, "distance", method="average") - 1
    return replace(sample, items=renumbered(items), noun="sets of near-copies")


def doubts(sample: Sample, layer: int, may_drift: bool) -> list[str]:
    """Say if the design left nothing to test, or if the rows' order could pass for a shape."""
    if len(sample) == 1:
        return ["all the rows are the same, up to rounding."]
    ranks = sample.ranks[:, None] * 1.0
    if sample.nuisance.remove(ranks).var() <= LEVEL * ranks.var():
        return ["the covariates or blocks all but fix the label, so little was left to test."]
    if may_drift and _drifts(sample, layer):
        return [
            "the rows are sorted by label, and what it leaves follows the row order. Drift "
            "from row to row would give this verdict too."
        ]
    return []


def _drifts(sample: Sample, layer: int) -> bool:
    """Say whether rows come sorted by label, and neighbours of one label are alike beyond it."""
    in_order = np.argsort(sample.rows)[:MOST_POINTS]
    X, sets = sample.layer(layer)[in_order], renumbered(sample.ranks[in_order])
    counts, steps = np.bincount(sets), np.sign(np.diff(sets))
    if counts.max() < 3 or np.ptp(steps) > 1:
        return False
    X -= set_means(sets, X)
    if not np.ptp(counts):  # the same phrasings in the same order for every label are no drift
        X -= set_means(np.arange(len(X)) % counts[0], X)
    keys = np.r_[0, np.cumsum(steps != 0)] + np.random.default_rng(0).random((499, len(X)))
    orders = np.vstack([np.arange(len(X)), np.argsort(keys, axis=1)])
    lagged = (X @ X.T)[orders[:, 1:], orders[:, :-1]].sum(axis=1)
    return bool(lagged[0] > lagged[1:].max() + LEVEL * np.vdot(X, X))
