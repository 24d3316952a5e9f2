"""Find the rows that would mislead a test: huge ones, stray labels, repeats and near-copies."""

from dataclasses import replace

import numpy as np
from scipy import stats
from scipy.cluster.hierarchy import fclusterdata
from scipy.linalg import svd
from scipy.spatial import KDTree
from sklearn.utils import gen_batches

from ..labels.columns import Labels
from .limits import LEVELLED, ROUNDING, USUAL_LEVEL
from .nuisance import renumbered, set_means
from .sample import Sample

HUGE = 5  # times the next row's length: a first token's is 40 times, and words differ by about 2
MOST_HUGE = 0.25  # of the rows: more are part of the data
STRAYS = 0.05  # the most rows, at either end, whose labels can be typing errors
HOLE = 3  # times the steps before it: labels that are drawn at random seldom leave a wider one
SAME = 2e-3  # of a number's usual spread: half precision tells no smaller steps apart
MOST_JOINED = 4096  # rows of one label, whose clumps take the square of their number in memory
PROBES = 256  # rows that stand for all


def huge_rows(states: np.ndarray) -> np.ndarray:
    """Mark the few rows that, in some layer, are many times as long as any of the rest."""
    is_huge = np.zeros(len(states), bool)
    for X in states.swapaxes(0, 1):
        lengths = np.sqrt(np.einsum("nd,nd->n", X, X, dtype=float))
        longest = np.sort(lengths)[-1 - int(MOST_HUGE * len(X)) :]
        is_jump = (longest[1:] > HUGE * longest[:-1]) & (longest[:-1] > 0)
        is_huge |= lengths >= longest[1:][is_jump].min(initial=np.inf)
    return is_huge


def far_out(labels: Labels) -> np.ndarray:
    """Mark the few labels that lie beyond a wide hole.

    The hole is half as wide as all that lies before it, and `HOLE` times any of the last three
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
            if is_wide and steps[at] > HOLE * steps[at - 3 : at].max():
                is_far |= values > distinct[at]
    return is_far


def distinct_rows(sample: Sample) -> np.ndarray:
    """Return one row of each set that agrees in every layer, up to rounding."""
    states, rows = sample.states, sample.rows
    probes = states[rows[:: 1 + len(rows) // 32]].astype(float)
    centre = np.median(probes, axis=0)
    spread = np.median(np.abs(probes - centre), axis=(0, 2))[:, None]
    size = np.median(np.abs(centre), axis=1, keepdims=True)
    step = (SAME * spread + ROUNDING * size).clip(1e-30)

    def in_steps(X: np.ndarray, layers: int | slice = slice(None)) -> np.ndarray:
        """A huge number rounds coarsely, and must not make the others count as rounding."""
        return np.asarray(np.arcsinh(ROUNDING * (X - centre[layers]) / step[layers]) / ROUNDING)

    # A few random directions of the last layer that varies narrow the search to neighbours.
    for layer in reversed(range(sample.depth)):
        if np.abs(X := in_steps(states[rows, layer], layer)).max() > 1:
            break
    width = X.shape[1]
    sketch = X @ np.random.default_rng(0).normal(0, (8 * width) ** -0.5, (width, 8))
    tree, reach = KDTree(sketch), 3
    is_open = tree.query(sketch, 2, distance_upper_bound=reach)[0][:, 1] <= reach
    kept = list(np.flatnonzero(~is_open))
    for row in np.flatnonzero(is_open):
        if is_open[row]:
            near = np.sort(tree.query_ball_point(sketch[row], reach))
            near, own = near[is_open[near]], in_steps(states[rows[row]])
            gaps = (in_steps(states[rows[near[some]]]) - own for some in gen_batches(len(near), 64))
            same = near[np.hstack([(np.vecdot(g, g) <= width).all(axis=1) for g in gaps])]
            is_open[same] = False
            kept.append(same[len(same) // 2])  # rows are sorted, so it has the median label
    return np.sort(kept)


def with_near_copies_joined(sample: Sample, layer: int) -> Sample:
    """If rows lie nearer to some of their own label than to any others, join each such clump.

    Each label first loses its mean, so that a real difference between labels cannot count. The
    strongest directions are capped, so that a frame which many rows share hides no item which few
    do. A clump's mean cosine is a quarter of the usual one to the nearest row of another label.
    """
    ranks, sizes = sample.ranks, np.bincount(sample.ranks)
    is_known = sample.noun != "rows" or (sample.slots.size and sample.nuisance.n_blocks > 1)
    if is_known or sizes.max() < 3 or len(sizes) < 2:
        return sample
    points = sample.layer(layer).astype(np.float32)
    floor = ROUNDING * np.linalg.norm(points)
    points -= set_means(ranks, points)
    points, strengths, _ = svd(points, full_matrices=False, overwrite_a=True)
    if len(used := strengths[strengths > floor]) < 2:
        return sample
    points = points[:, : len(used)] * np.minimum(used, np.quantile(used, 1 - LEVELLED))
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    probes = np.flatnonzero(sizes[ranks] > 1)[:: 1 + len(sample) // PROBES]
    surplus, nearest_other = np.zeros((2, len(probes)))
    for at, row in enumerate(probes):
        cosines, is_alike = (points @ points[row]).clip(0), ranks == ranks[row]
        nearness = np.square(np.square(cosines))  # so that the nearest few rows decide
        own = (nearness[is_alike].sum() - nearness[row]) / (is_alike.sum() - 1)
        surplus[at], nearest_other[at] = own - nearness[~is_alike].mean(), cosines[~is_alike].max()
    # Near rows come in pairs, so each counts as half a trial.
    if surplus.mean() <= stats.norm.isf(USUAL_LEVEL) * surplus.std() * np.sqrt(2 / len(probes)):
        return sample
    items, reach = ranks * len(sample), np.sqrt(2 - np.median(nearest_other) / 2)
    for rank in np.flatnonzero(sizes > 1):
        rows = np.flatnonzero(ranks == rank)
        if len(rows) <= MOST_JOINED:  # a larger label stays whole, and so undecided
            items[rows] += fclusterdata(points[rows], reach, "distance", method="average") - 1
    return replace(sample, items=renumbered(items), noun="sets of near-copies")
