"""What `discover` shows beside its verdict: the paper's scores, and pictures of the rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from .._support.threads import over_layers
from ..labels.columns import Labels
from ..manifolds.layout import Layout, has_formula
from ..manifolds.ridge import Alpha, Fold, centred, to_score
from ..manifolds.sweep import FoldTargets, out_of_fold_points, run_trials, shuffled_folds, tabulate
from .design import Sample
from .geometry import Geometry
from .gram import Gram
from .kernels import unit_spread, wave
from .nuisance import indicators

N_FOLDS = 5
N_SHUFFLES = 3
MOST_CLASSES = 100
MOST_PAIRED = 512  # test rows in a fold, above which stress is taken on a sample of the pairs
MOST_COPIED = 64e6  # bytes of activations that a result may keep, to put off its scores


def group_folds(codes: np.ndarray) -> list[Fold]:
    """Deal whole groups into folds in turn, so that each fold spans the range of the labels."""
    count = min(N_FOLDS, (int(codes.max()) + 1) // 2)
    if count < 2:
        return []
    dealt = codes % count
    return [(np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold)) for fold in range(count)]


def _item_folds(sample: Sample) -> list[Fold]:
    """Return the folds of `sweep`, or folds that keep each item whole."""
    sets = sample.items if sample.items.max() >= 3 else np.arange(len(sample))
    count = int(sets.max()) + 1
    splits = shuffled_folds(min(N_FOLDS, count // 2)).split(np.arange(count))
    tests = (np.isin(sets, test) for _, test in splits)
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]


def scores(
    sample: Sample, geometry: Geometry, alpha: Alpha, rng: np.random.Generator
) -> Callable[[], pd.DataFrame]:
    """Return what gives the paper's score on the true labels, shuffled ones and unseen groups.

    It works on a copy, since the user may change X first. Where that copy or a shape's table of
    distances could be large, the work is done now.
    """
    layouts = [Layout(shape, sample.labels) for shape in geometry.shapes.values()]
    shuffles = [rng.permutation(len(sample)) for _ in range(N_SHUFFLES)]
    work = partial(_scores, geometry, layouts, shuffles, alpha)
    has_formulas = all(has_formula(shape, sample.labels) for shape in geometry.shapes.values())
    if has_formulas and sample.states.nbytes <= MOST_COPIED:
        return partial(work, replace(sample, states=sample.states.copy()))
    return partial(pd.DataFrame.copy, work(sample))


def _scores(
    geometry: Geometry, layouts: list[Layout], shuffles: list[Any], alpha: Alpha, sample: Sample
) -> pd.DataFrame:
    shuffled = [layout.take(rows) for layout in layouts for rows in shuffles]
    seen = [
        FoldTargets(fold, [*layouts, *shuffled], None, MOST_PAIRED) for fold in _item_folds(sample)
    ]
    unseen = [
        FoldTargets(fold, layouts, None, MOST_PAIRED) for fold in group_folds(sample.grouping.codes)
    ]

    def at(layer: int) -> list[np.ndarray]:
        stresses = run_trials(sample.layer(layer), [*seen, *unseen], alpha)
        true, chance = np.split(np.array(stresses[: len(seen)]).T, [len(layouts)])
        held_out = np.reshape(stresses[len(seen) :], (len(unseen), len(layouts))).T
        return [_mean(each) for each in (true, chance.reshape(len(layouts), -1), held_out)]

    means = np.array(over_layers(at, sample.depth)).swapaxes(0, 1)
    columns = dict(zip(("score", "chance", "held_out"), to_score(means), strict=True))
    return tabulate(list(geometry.shapes), geometry.layers, **columns)


def _mean(stresses: np.ndarray) -> np.ndarray:
    """Average each row over the folds, less those whose labels are all alike: they have NaN."""
    counts = np.sum(~np.isnan(stresses), axis=1)
    return np.asarray(np.nansum(stresses, axis=1) / np.where(counts, counts, np.nan))


def rows_view(sample: Sample, layer: int) -> pd.DataFrame:
    """Place the rows along their principal components, which use no label."""
    return _picture(_principal_components(sample.layer(layer)), sample.labels, sample.rows)


def values_view(geometry: Geometry, layer: int) -> pd.DataFrame:
    """Place the values' means along their principal components, which do not use their order."""
    gram = geometry.gram
    view = _picture(places_of(gram, layer), gram.labels, np.arange(len(gram)))
    return view.assign(label=geometry.values) if geometry.noun == "groups" else view


def places_of(gram: Gram, layer: int) -> np.ndarray:
    """Return the points of one layer along their principal components."""
    return _principal_components(centred(gram.points(layer) / np.sqrt(gram.counts)[:, None]))


def fitted_view(
    sample: Sample, layer: int, ideal: np.ndarray | None, groups: np.ndarray | None, alpha: Alpha
) -> pd.DataFrame:
    """Place each row among `ideal` points, or classes, by a map that did not see its group."""
    X = sample.layer(layer)
    if ideal is None:
        return _picture(_among_classes(X, sample, alpha), sample.labels, sample.rows)
    folds = ([] if groups is None else group_folds(groups)) or _item_folds(sample)
    return _picture(out_of_fold_points(X, ideal, folds, alpha), sample.labels, sample.rows)


def _among_classes(X: np.ndarray, sample: Sample, alpha: Alpha) -> np.ndarray:
    """Give each class a place in the plane, and put each unseen row near the class it resembles.

    No linear map keeps many equally distant classes apart in two dimensions. The places follow a
    sunflower's seeds, which lie evenly and in no ring.
    """
    codes, folds = sample.ranks, _item_folds(sample)
    if codes.max() < 2:
        return out_of_fold_points(X, unit_spread(codes[:, None]), folds, alpha)
    seeds = np.arange(codes.max() + 1)
    places = unit_spread(np.sqrt(seeds + 0.5)[:, None] * wave(seeds, 2 / (3 - np.sqrt(5))))
    if len(places) > MOST_CLASSES:
        return out_of_fold_points(X, places[codes], folds, alpha)
    likeness = out_of_fold_points(X, indicators(codes), folds, alpha)
    pull = likeness.clip(1e-9) ** 3
    return np.asarray((0.7 * pull / pull.sum(axis=1, keepdims=True) + 0.3 * likeness) @ places)


def _principal_components(X: np.ndarray) -> np.ndarray:
    """Return centred rows along their three main axes, scaled to a total variance of 1."""
    axes, sizes, _ = randomized_svd(X, min(3, *X.shape), n_iter=4, random_state=0)
    return unit_spread(axes * sizes)


def _picture(points: np.ndarray, labels: Labels, rows: np.ndarray) -> pd.DataFrame:
    """Return points ``x``, ``y`` and perhaps ``z`` with their labels, in the order given."""
    table = pd.DataFrame({"x": 0.0, "y": np.nan} | dict(zip("xyz", points.T, strict=False)))
    table["label"] = (
        [", ".join(map(str, row)) for row in labels.given] if labels.parts else labels.given
    )
    table["value"] = labels.parts[-1].values if labels.parts else labels.values
    table.attrs.update(kind=labels.kind, period=labels.period)
    return table.set_axis(rows).sort_index()
