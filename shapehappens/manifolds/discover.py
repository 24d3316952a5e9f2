"""The calibrated search: is there structure, is it ordered, and in which shape?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import squareform

from .alignment import FEWEST_POINTS, Alignment
from .checks import check_labels, check_layers, check_settings
from .discovery import FEWEST_VALUES, Discovery
from .labels import Labels
from .layout import Layout
from .ridge import Alpha, Fold, to_score
from .sample import canonical_rows, distinct_grams, group_codes, group_means
from .shapes import Shape, ShapeLike, as_shapes, shapes_for
from .sweep import fold_stresses, out_of_fold_points, shuffled_folds, tabulate

# Well under the usual 5%: a verdict rests on two tests, and one study draws many verdicts.
LEVEL = 0.01
MOST_ROWS = 2000
N_FOLDS = 5
N_SHUFFLES = 3


class _Test(NamedTuple):
    """Arrays ``[layers, shapes]``, NaN for what was not tested."""

    alignment: np.ndarray
    p: np.ndarray
    engine: Alignment | None = None

    @property
    def best_p(self) -> float:
        return float(np.fmin.reduce(self.p, axis=None))

    @property
    def peak(self) -> tuple[int, int]:
        flat = np.nan_to_num(self.alignment, nan=-np.inf).argmax()
        return divmod(int(flat), int(self.alignment.shape[1]))


def discover(
    X: Any,
    y: Any,
    shapes: ShapeLike | Iterable[ShapeLike] | None = None,
    groups: Any = None,
    n_permutations: int = 999,
    random_state: int | np.random.Generator | None = 0,
    *,
    period: float | None = None,
    alpha: Alpha = "auto",
    max_rows: int = MOST_ROWS,
) -> Discovery:
    """Find which shape, if any, the activations give to their labels.

    Three questions are asked in turn. Do the activations follow the labels more than they follow
    shuffled ones? Does the true order of the values, or groups, beat a shuffled order? And which
    ordered shape aligns best? Both tests pay for the search over layers and shapes, and pass at
    p <= 0.01.

    Parameters
    ----------
    X : array of shape (n, d) or (n, layers, d)
    y : array, Series or DataFrame of n labels
        Numbers, dates, times, month or weekday names, categories, or latitude-longitude pairs.
    shapes : list of shapes, optional
        By default those that suit the labels.
    groups : array of shape (n,), optional
        The word that carries each label, such as the month of a date. Rows that share a word
        resemble each other in any network, so order is tested between groups only. Dates default
        to their month, times to their hour, and other labels to their distinct values.
    n_permutations : int, default=999
        At least 99 are used, since with fewer no test could pass.
    random_state : int, default=0
    period : float, optional
        The length of the cycle, in the labels' unit (days for dates, hours for times).
    alpha : float or "auto", default="auto"
        As for `SMDS`. It affects the scores and the projection, never the verdict.
    max_rows : int, default=2000
        Larger data is sampled down to this, because time and memory grow with its square.

    Returns
    -------
    Discovery
    """
    check_settings(alpha, None)
    states = check_layers(X)
    labels = check_labels(y, len(states))
    if min(len(states), max_rows) < FEWEST_POINTS:
        raise ValueError(
            f"discover needs {FEWEST_POINTS} rows or more, not {min(len(states), max_rows)}."
        )
    n_permutations = max(n_permutations, round(1 / LEVEL) - 1)
    if period is not None:
        if not 0 < period < np.inf or labels.kind in ("category", "columns"):
            raise ValueError(
                f"period={period} must be positive, and needs one column of ordered labels."
            )
        labels = replace(labels, period=period)
    named = as_shapes(suitable_shapes(labels) if shapes is None else shapes)
    rng = np.random.default_rng(random_state)

    codes = group_codes(labels, groups)
    rows = canonical_rows(states, labels, codes, max_rows, rng)
    n_given, labels = len(labels), labels.take(rows)
    layouts = [Layout(shape, labels) for shape in named.values()]
    states, codes = states[rows], np.unique(codes[rows], return_inverse=True)[1]
    ordered = np.array([shape.ordered for shape in named.values()])

    structure, order, counts = _both_tests(
        states, layouts, codes, ordered, groups is not None, n_permutations, rng
    )
    n_values, n_distinct = len(counts), int(counts.sum())

    names = list(named)
    ties: tuple[str, ...] = ()
    layer, shown = structure.peak
    best = "cluster" if structure.best_p <= LEVEL else None
    is_ordered = best is not None and order.best_p <= LEVEL
    if is_ordered:
        layer, shown = order.peak
        best = names[shown]
        ties = tuple(names[rival] for rival in _ties(order, ordered, n_values))
    elif best and "cluster" in named:
        shown = names.index("cluster")
        layer = int(structure.alignment[:, shown].argmax())

    folds = list(shuffled_folds(min(N_FOLDS, len(rows) // 2)).split(rows))
    points = out_of_fold_points(states[:, layer], layouts[shown], folds, alpha)
    table = tabulate(
        names,
        **_scores(states, layouts, folds, codes, alpha, rng),
        alignment=structure.alignment,
        p_structure=structure.p,
        order_alignment=order.alignment,
        p_order=order.p,
    )
    undecided = ordered.any() or n_distinct < FEWEST_VALUES
    return Discovery(
        best=best,
        layer=layer,
        ties=ties,
        p_structure=float(np.nan_to_num(structure.best_p, nan=1.0)),
        p_order=order.best_p,
        n_values=n_values,
        too_few_values=bool(undecided and not is_ordered and n_values < FEWEST_VALUES),
        n_rows=n_distinct,
        n_given=n_given,
        table=table,
        projection=_projection(points, labels).set_axis(rows).sort_index(),
        projected_shape=names[shown],
    )


def suitable_shapes(labels: Labels) -> list[Shape]:
    """Return the paper's shapes for these labels, less those that would only copy another."""
    # Distances along a circle or a globe have all but the same inner products as those through it.
    copies = {"discrete_circular", "geodesic"}
    if labels.values.max() < 2 * labels.values.min():  # as with years, the logarithm is straight
        copies |= {"log_linear", "log_semicircular"}
    if labels.kind != "category" and len(labels.distinct()[0]) == len(labels):
        copies.add("cluster")
    return [shape for shape in shapes_for(labels) if shape.name not in copies]


def _both_tests(
    states: np.ndarray,
    layouts: Sequence[Layout],
    codes: np.ndarray,
    ordered: np.ndarray,
    check_groups: bool,
    n_permutations: int,
    rng: np.random.Generator,
) -> tuple[_Test, _Test, np.ndarray]:
    """Return the tests of structure and of order, and the count of distinct rows in each group."""
    distinct, grams = distinct_grams(states)
    ideals = np.stack([-0.5 * squareform(each.take(distinct).distances()) ** 2 for each in layouts])
    units = np.unique(codes[distinct], return_inverse=True)[1]
    counts = np.bincount(units)
    if check_groups and ordered.any():
        _check_groups_carry_labels(ideals[ordered], units)
    structure = _test(
        grams, ideals, np.ones(len(units)), np.ones_like(ordered), n_permutations, rng
    )
    if len(counts) == len(units) and ordered.all():
        return structure, structure, counts  # a value to each row: the two questions are one
    structure = structure._replace(engine=None)  # it is large, and ties come from the order's
    ideals = group_means(ideals, units)  # one at a time, so that each frees what it replaces
    grams = group_means(grams, units)
    return structure, _test(grams, ideals, counts, ordered, n_permutations, rng), counts


def _test(
    grams: np.ndarray,
    ideals: np.ndarray,
    weights: np.ndarray,
    tested: np.ndarray,
    n_permutations: int,
    rng: np.random.Generator,
) -> _Test:
    alignment, p = np.full((2, len(grams), len(ideals)), np.nan)
    if len(weights) < FEWEST_POINTS or not tested.any():
        return _Test(alignment, p)
    engine = Alignment(grams, list(compress(ideals, tested)), weights)  # views, not a copy
    alignment[:, tested], p[:, tested] = engine.observed, engine.p_values(n_permutations, rng)
    return _Test(alignment, p, engine)


def _check_groups_carry_labels(ideals: np.ndarray, units: np.ndarray) -> None:
    """Refuse groups that cut across the labels: their order would say nothing of the shape."""
    means, counts = group_means(ideals, units), np.bincount(units)
    if len(counts) < 2 and ideals.any():
        raise ValueError("All rows are in one group. Leave `groups` out.")
    within = np.diagonal(means, axis1=1, axis2=2) @ counts / counts.sum()
    if ideals.any() and (within <= 0.75 * ideals.mean(axis=(1, 2))).all():
        raise ValueError(
            "The labels vary almost as much inside each group as overall. `groups` should be the "
            "word that carries the label, such as the month of a date; leave it out if none does."
        )


def _ties(order: _Test, ordered: np.ndarray, n_values: int) -> list[int]:
    """Return the shapes that the leader does not beat by a one-sided test at 5%."""
    assert order.engine is not None
    peaks = order.engine.observed.max(axis=0)
    layer, leader = order.peak[0], int(ordered[: order.peak[1]].sum())
    errors = [order.engine.standard_error(layer, leader, rival) for rival in range(len(peaks))]
    close = peaks[leader] - peaks <= stats.t.ppf(0.95, n_values - 1) * np.array(errors) + 1e-6
    rivals = [rival for rival in np.argsort(-peaks) if close[rival] and rival != leader]
    return [int(np.flatnonzero(ordered)[rival]) for rival in rivals]


def group_folds(codes: np.ndarray) -> list[Fold]:
    """Deal whole groups into folds in turn, so that each fold spans the range of the labels."""
    count = min(N_FOLDS, (int(codes.max()) + 1) // 2)
    if count < 2:
        return []
    dealt = codes % count
    return [(np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold)) for fold in range(count)]


def _scores(
    states: np.ndarray,
    layouts: Sequence[Layout],
    folds: Sequence[Fold],
    codes: np.ndarray,
    alpha: Alpha,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Return the paper's score on the true labels, on shuffled ones, and on unseen groups."""
    shuffles = [rng.permutation(len(states)) for _ in range(N_SHUFFLES)]
    shuffled = [layout.take(rows) for layout in layouts for rows in shuffles]
    stresses = fold_stresses(states, [*layouts, *shuffled], folds, alpha)
    parts = {
        "score": stresses[:, : len(layouts)],
        "chance": stresses[:, len(layouts) :].reshape(states.shape[1], len(layouts), -1),
        "held_out": np.full((states.shape[1], len(layouts), 1), np.nan),
    }
    if unseen := group_folds(codes):
        parts["held_out"] = fold_stresses(states, layouts, unseen, alpha)
    # A fold whose labels are all alike has no stress, and is left out of the mean.
    means = {name: np.ma.masked_invalid(x).mean(axis=2).filled(np.nan) for name, x in parts.items()}
    return {name: to_score(mean) for name, mean in means.items()}


def _projection(points: np.ndarray, labels: Labels) -> pd.DataFrame:
    given = [", ".join(map(str, row)) for row in labels.given] if labels.parts else labels.given
    table = pd.DataFrame({"x": points[:, 0], "y": points[:, 1] if points.shape[1] > 1 else np.nan})
    table["label"] = given
    table["value"] = labels.parts[-1].values if labels.parts else labels.values
    table.attrs.update(kind=labels.kind, period=labels.period)
    return table
