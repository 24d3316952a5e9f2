"""What `discover` shows beside its verdict: the paper's scores, and pictures of the rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, PredefinedSplit
from sklearn.utils.extmath import randomized_svd

from .._support.threads import over_layers
from ..design.nuisance import indicators
from ..design.sample import Sample
from ..labels.columns import Labels
from ..manifolds.layout import Layout, has_formula
from ..manifolds.ridge import Alpha, Fold, centred, to_score
from ..manifolds.sweep import FoldTargets, out_of_fold_points, run_trials, tabulate
from .geometry import Geometry
from .gram import Gram
from .kernels import unit_spread, wave

N_FOLDS = 5
N_SHUFFLES = 3
MOST_CLASSES = 100
MOST_PAIRED = 512  # test rows in a fold, above which stress is taken on a sample of the pairs
MOST_COPIED = 64e6  # bytes of activations that a result may keep, to put off its scores


class Rows(NamedTuple):
    """The rows behind a verdict, and the settings for their scores."""

    sample: Sample
    alpha: Alpha
    rng: np.random.Generator


def group_folds(codes: np.ndarray) -> list[Fold]:
    """Deal whole groups into folds in turn, so that each fold spans the range of the labels."""
    count = min(N_FOLDS, (int(codes.max()) + 1) // 2)
    return list(PredefinedSplit(codes % count).split()) if count >= 2 else []


def _item_folds(sample: Sample) -> list[Fold]:
    """Return the folds of `sweep`, or folds that keep each item whole."""
    sets = sample.items if sample.items.max() >= 3 else np.arange(len(sample))
    splitter = GroupKFold(min(N_FOLDS, (int(sets.max()) + 1) // 2), shuffle=True, random_state=0)
    return list(splitter.split(sets, groups=sets))


def scores(rows: Rows, geometry: Geometry) -> Callable[[], pd.DataFrame]:
    """Return what gives the paper's score on the true labels, shuffled ones and unseen groups.

    It works on a copy, since the user may change X first. Where that copy or a shape's table of
    distances could be large, the work is done now.
    """
    sample, alpha, rng = rows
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
    shuffled = [*layouts, *(layout.take(rows) for rows in shuffles for layout in layouts)]
    seen, unseen = _item_folds(sample), group_folds(sample.grouping.codes)
    trials = [FoldTargets(fold, shuffled, None, MOST_PAIRED) for fold in seen]
    trials += [FoldTargets(fold, layouts, None, MOST_PAIRED) for fold in unseen]
    kinds = np.array(["score", *["chance"] * N_SHUFFLES] * len(seen) + ["held_out"] * len(unseen))

    def at(layer: int) -> np.ndarray:
        return np.hstack(run_trials(sample.layer(layer), trials, alpha)).reshape(len(kinds), -1)

    # A fold whose labels are all alike has NaN, which the mean skips.
    stresses = pd.DataFrame(np.hstack(over_layers(at, sample.depth)))
    means = {kind: stresses[kinds == kind].mean() for kind in ("score", "chance", "held_out")}
    columns = {kind: to_score(each) for kind, each in means.items()}
    return tabulate(list(geometry.shapes), geometry.layers, **columns)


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
