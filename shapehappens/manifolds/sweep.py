"""The paper's grid search over layers and shapes."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, check_cv

from .checks import check_labels, check_layers, check_settings
from .layout import Layout
from .ridge import Alpha, Fold, project_folds, stress, to_score
from .shapes import ShapeLike, as_shapes, shapes_for
from .threads import over_layers


def sweep(
    X: Any,
    y: Any,
    shapes: ShapeLike | Iterable[ShapeLike] | None = None,
    alpha: Alpha = "auto",
    cv: Any = 5,
    *,
    n_components: int | None = None,
    groups: Any = None,
) -> pd.DataFrame:
    """Score every shape at every layer by cross-validated stress.

    A high score shows that the label can be read out, not which shape the model holds: for
    that, see `discover`.

    Parameters
    ----------
    X : array of shape (n, d) or (n, layers, d)
    y : array, Series or DataFrame of n labels
    shapes : list of shapes, optional
        By default those of the paper's shapes that are defined for the labels. Each is scaled
        once, to all the labels.
    alpha, n_components
        As for `SMDS`. ``alpha=0.1`` is the paper's setting.
    cv : int, splitter or list of (train, test) index pairs, default=5
        A count gives shuffled folds, the same on every call.
    groups : array of shape (n,), optional
        Passed to a splitter that needs them, such as ``GroupKFold``.

    Returns
    -------
    DataFrame
        One row per ``layer`` and ``shape``: ``stress`` (the mean over folds), ``score`` (-log of
        that), and the standard deviation of each over folds, ``stress_std`` and ``score_std``.
    """
    check_settings(alpha, n_components)
    states = check_layers(X)
    labels = check_labels(y, len(states))
    named = as_shapes(shapes_for(labels) if shapes is None else shapes)
    layouts = [Layout(shape, labels) for shape in named.values()]
    if isinstance(cv, Integral) and groups is not None:
        raise ValueError("groups need a splitter that uses them, such as cv=GroupKFold(5).")
    splitter = shuffled_folds(int(cv)) if isinstance(cv, Integral) else check_cv(cv)
    rows = np.arange(len(states))
    splits = splitter.split(rows, labels.values, **({} if groups is None else {"groups": groups}))
    folds = [(rows[train], rows[test]) for train, test in splits]
    if min(len(part) for fold in folds for part in fold) < 2:
        raise ValueError(
            "Stress compares pairs, so each fold needs 2 rows or more. Use fewer folds."
        )
    stresses = fold_stresses(states, layouts, folds, alpha, n_components)
    if np.isnan(stresses).any():
        _, shape, fold = np.argwhere(np.isnan(stresses))[0]
        raise ValueError(
            f"The test labels of fold {fold} are constant on the {list(named)[shape]} shape, so "
            "their stress is undefined. Use fewer folds, or shuffled ones."
        )
    return tabulate(
        list(named),
        stress=stresses.mean(axis=2),
        stress_std=stresses.std(axis=2),
        score=to_score(stresses.mean(axis=2)),
        score_std=to_score(stresses).std(axis=2),
    )


def shuffled_folds(count: int) -> KFold:
    """Return the splitter that a count of folds stands for."""
    return KFold(count, shuffle=True, random_state=0)


def fold_stresses(
    states: np.ndarray,
    layouts: Sequence[Layout],
    folds: Sequence[Fold],
    alpha: Alpha,
    n_components: int | None = None,
) -> np.ndarray:
    """Return the test stress ``[layers, layouts, folds]``, with one solve per layer and fold."""
    embeddings = [[each.take(train).points(n_components) for each in layouts] for train, _ in folds]
    ideals = [[each.take(test).distances() for each in layouts] for _, test in folds]
    targets = [np.hstack(points) for points in embeddings]
    edges = np.cumsum([0, *(points.shape[1] for points in embeddings[0])])

    def at(layer: int) -> np.ndarray:
        stresses = np.empty((len(layouts), len(folds)))
        for fold, projected in enumerate(project_folds(states[:, layer], folds, targets, alpha)):
            for index, ideal in enumerate(ideals[fold]):
                points = projected[:, edges[index] : edges[index + 1]]
                stresses[index, fold] = stress(points, ideal)
        return stresses

    return np.stack(over_layers(at, states.shape[1]))


def out_of_fold_points(
    X: np.ndarray, layout: Layout, folds: Sequence[Fold], alpha: Alpha
) -> np.ndarray:
    """Place each row of one layer by a fit that did not see it, in the frame of `layout.embed`."""
    ideal = layout.points()
    centres = [ideal[train].mean(axis=0) for train, _ in folds]
    targets = [ideal[train] - centre for (train, _), centre in zip(folds, centres, strict=True)]
    points = np.full(ideal.shape, np.nan)
    for (_, test), centre, projected in zip(
        folds, centres, project_folds(X, folds, targets, alpha), strict=True
    ):
        points[test] = projected + centre
    return points


def tabulate(shapes: Sequence[str], **columns: np.ndarray) -> pd.DataFrame:
    """Turn arrays ``[layers, shapes]`` into a table with one row per layer and shape."""
    layers = range(len(next(iter(columns.values()))))
    index = pd.MultiIndex.from_product([layers, shapes], names=["layer", "shape"])
    return pd.DataFrame({name: x.ravel() for name, x in columns.items()}, index).reset_index()
