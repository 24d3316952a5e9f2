"""The paper's grid search over layers and shapes."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, check_cv

from .._support.arrays import layer_numbers
from .._support.threads import over_layers
from .checks import check_activations, check_labels, check_same_rows, check_settings
from .layout import MOST_WITHOUT_FORMULA, Layout, has_formula
from .ridge import Alpha, Fold, project_folds, some_pairs, stress, to_score
from .shapes import ShapeLike, as_shapes, shapes_for

MOST_PAIRED = 2000  # test rows in a fold, above which stress is taken on a sample of the pairs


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
        A torch tensor will do, or transformers' tuple of hidden states for one position.
    y : array, Series or DataFrame of n labels
        As for `discover`.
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
        Layers have the model's own numbers, if `X` was recorded with ``layers=``.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> hours = np.arange(96) % 24
    >>> X = np.random.default_rng(0).normal(size=(96, 3, 30))
    >>> X[:, 2, :2] += 10 * sh.shapes.Circular(24).coordinates(hours)
    >>> scores = sh.sweep(X, hours, shapes=["linear", "circular"])
    >>> scores.nlargest(1, "score")[["layer", "shape"]].to_numpy().tolist()
    [[2, 'circular']]
    """
    check_settings(alpha, n_components)
    states, named, folds = _prepared(X, y, shapes, cv, groups)
    stresses = fold_stresses(states, list(named.values()), folds, alpha, n_components)
    if np.isnan(stresses).any():
        _, shape, fold = np.argwhere(np.isnan(stresses))[0]
        raise ValueError(
            f"The test labels of fold {fold} are constant on the {list(named)[shape]} shape, so "
            "their stress is undefined. Use fewer folds, or shuffled ones."
        )
    return tabulate(
        list(named),
        layer_numbers(X, states.shape[1]),
        stress=stresses.mean(axis=2),
        stress_std=stresses.std(axis=2),
        score=to_score(stresses.mean(axis=2)),
        score_std=to_score(stresses).std(axis=2),
    )


def best_scores(
    X: Any,
    y: Any,
    shapes: ShapeLike | Iterable[ShapeLike] | None = None,
    alpha: Alpha = "auto",
    cv: Any = 5,
    *,
    groups: Any = None,
    first_layer: int = 0,
) -> pd.DataFrame:
    """Score each shape at its best layer, beside shuffled labels, as the paper's tables do.

    The top of `sweep`'s curve is partly luck. Here each fold chooses its layer on a split of its
    own training rows, and is scored on rows that had no say in that choice.

    Parameters
    ----------
    X, y, shapes, alpha, cv, groups
        As for `sweep`. It takes three folds or more.
    first_layer : int, default=0
        Earlier layers are not tried. The authors' code starts at 1.

    Returns
    -------
    DataFrame
        One row per ``shape``: its ``score``, the standard deviation ``score_std`` over folds, the
        score on ``shuffled`` labels, and the median ``layer`` that the folds chose.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> hours = np.arange(96) % 24
    >>> X = np.random.default_rng(0).normal(size=(96, 3, 30))
    >>> X[:, 2, :2] += 10 * sh.shapes.Circular(24).coordinates(hours)
    >>> sh.best_scores(X, hours, "circular")["layer"].item()
    2
    """
    check_settings(alpha, None)
    states, layouts, folds = _prepared(X, y, shapes, cv, groups)
    layers = np.array(layer_numbers(X, states.shape[1]))
    is_tried = layers >= first_layer
    if len(folds) < 3 or not is_tried.any():
        raise ValueError(f"This takes three folds or more, and a layer from {first_layer} on.")
    inner = [
        (np.setdiff1d(train, following), np.intersect1d(train, following))
        for (train, _), (_, following) in pairwise([*folds, folds[0]])
    ]
    shuffle = np.random.default_rng(0).permutation(len(states))
    targets = [*layouts.values(), *(layout.take(shuffle) for layout in layouts.values())]
    stresses = fold_stresses(states[:, is_tried], targets, [*folds, *inner], alpha)
    tested, validated = np.split(stresses, 2, axis=2)
    chosen = np.nan_to_num(validated, nan=np.inf).argmin(axis=0)  # [targets, folds]
    true, shuffled = np.split(np.take_along_axis(tested, chosen[None], axis=0)[0], 2)
    usual = np.quantile(chosen[: len(layouts)], 0.5, axis=1, method="lower")
    return pd.DataFrame(
        {
            "shape": list(layouts),
            "score": to_score(np.nanmean(true, axis=1)),
            "score_std": np.nanstd(to_score(true), axis=1),
            "shuffled": to_score(np.nanmean(shuffled, axis=1)),
            "layer": layers[is_tried][usual],
        }
    )


def _prepared(
    X: Any, y: Any, shapes: Any, cv: Any, groups: Any
) -> tuple[np.ndarray, dict[str, Layout], list[Fold]]:
    check_same_rows(X=X, y=y, groups=groups)
    states = check_activations(X)
    labels = check_labels(y, len(states))
    if shapes is None:
        are_few = len(labels.distinct()[0]) <= MOST_WITHOUT_FORMULA
        shapes = [shape for shape in shapes_for(labels) if are_few or has_formula(shape, labels)]
    layouts = {name: Layout(shape, labels) for name, shape in as_shapes(shapes).items()}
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
    return states, layouts, folds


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
    trials = [FoldTargets(fold, layouts, n_components, MOST_PAIRED) for fold in folds]
    by_layer = over_layers(lambda at: run_trials(states[:, at], trials, alpha), states.shape[1])
    return np.array(by_layer).swapaxes(1, 2)


class FoldTargets:
    """One fold, with what each shape wants of its training rows and of its test rows."""

    def __init__(
        self, fold: Fold, layouts: Sequence[Layout], n_components: int | None, most_paired: int
    ) -> None:
        self.fold, self._pairs = fold, some_pairs(len(fold[1]), most_paired)
        points = [layout.take(fold[0]).points(n_components) for layout in layouts]
        self.targets = np.hstack(points)
        self._edges = np.cumsum([0, *(each.shape[1] for each in points)])
        self._ideals = [layout.take(fold[1]).distances(self._pairs) for layout in layouts]

    def stresses(self, projected: np.ndarray) -> np.ndarray:
        """Return each shape's stress, from the test rows as placed by a fit to `targets`."""
        shapes = zip(pairwise(self._edges), self._ideals, strict=True)
        return np.array([stress(projected[:, a:b], ideal, self._pairs) for (a, b), ideal in shapes])


def run_trials(X: np.ndarray, trials: Sequence[FoldTargets], alpha: Alpha) -> list[np.ndarray]:
    """Return the stresses of each trial on one layer."""
    placed = project_folds(X, [t.fold for t in trials], [t.targets for t in trials], alpha)
    return [trial.stresses(points) for trial, points in zip(trials, placed, strict=True)]


def out_of_fold_points(
    X: np.ndarray, layout: Layout | np.ndarray, folds: Sequence[Fold], alpha: Alpha
) -> np.ndarray:
    """Place each row of one layer by a fit that did not see it, among a layout's points."""
    ideal = layout.points() if isinstance(layout, Layout) else layout
    centres = [ideal[train].mean(axis=0) for train, _ in folds]
    targets = [ideal[train] - centre for (train, _), centre in zip(folds, centres, strict=True)]
    points = np.full(ideal.shape, np.nan)
    for (_, test), centre, projected in zip(
        folds, centres, project_folds(X, folds, targets, alpha), strict=True
    ):
        points[test] = projected + centre
    return points


def tabulate(
    shapes: Sequence[str], layers: Sequence[int] | None = None, **columns: np.ndarray
) -> pd.DataFrame:
    """Turn arrays ``[layers, shapes]`` into a table with one row per layer and shape."""
    layers = layers or range(len(next(iter(columns.values()))))
    index = pd.MultiIndex.from_product([layers, shapes], names=["layer", "shape"])
    return pd.DataFrame({name: x.ravel() for name, x in columns.items()}, index).reset_index()
