"""Measurements that several experiments share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..causal.scoring import share_with_interval
from ..inference.discover import Discovery, discover
from ..inference.geometry import Geometry
from ..manifolds.layout import Layout
from ..manifolds.ridge import Alpha, Fold, to_score
from ..manifolds.shapes import Circular, Linear, Semicircular
from ..manifolds.sweep import fold_stresses, out_of_fold_points, shuffled_folds, tabulate
from ..models.recording import Recording

N_FOLDS = 5
DATE_SHAPES = (Linear(), Semicircular(), Circular(365))


def row_folds(n: int) -> list[Fold]:
    """Return the folds of `sweep`."""
    return list(shuffled_folds(N_FOLDS).split(np.arange(n)))


@dataclass(frozen=True)
class NestedScores:
    """The paper's score at every layer, and at a layer chosen without the rows that score it.

    Attributes
    ----------
    stresses : ndarray of shape (2, layers, shapes, folds)
        With the true labels, then with shuffled ones.
    chosen : ndarray of shape (2, shapes, folds)
        Each fold's layer: the best on a split of that fold's training rows.
    """

    names: list[str]
    stresses: np.ndarray
    chosen: np.ndarray

    def by_layer(self) -> pd.DataFrame:
        """Return ``paper_score`` for each layer and shape."""
        return tabulate(self.names, paper_score=to_score(np.nanmean(self.stresses[0], axis=2)))

    def reported(self) -> pd.DataFrame:
        """Return each shape's score, its spread over folds, its control and its usual layer."""
        true, shuffled = np.take_along_axis(self.stresses, self.chosen[:, None], axis=1)[:, 0]
        return pd.DataFrame(
            {
                "shape": self.names,
                "score": to_score(np.nanmean(true, axis=1)),
                "score_std": np.nanstd(to_score(true), axis=1),
                "shuffled": to_score(np.nanmean(shuffled, axis=1)),
                "layer": np.median(self.chosen[0], axis=1).astype(int),
            }
        )

    def layers(self, name: str) -> np.ndarray:
        """Return the layer that each fold chose for a shape."""
        return np.asarray(self.chosen[0, self.names.index(name)])


def nested_scores(
    states: np.ndarray, layouts: Mapping[str, Layout], folds: Sequence[Fold], alpha: Alpha
) -> NestedScores:
    """Score shapes and their shuffled controls, choosing layers inside each training set."""
    shuffle = np.random.default_rng(0).permutation(len(states))
    targets = [*layouts.values(), *(layout.take(shuffle) for layout in layouts.values())]
    following = [*folds[1:], folds[0]]
    inner = [
        (np.setdiff1d(train, validation), validation)
        for (train, _), (_, validation) in zip(folds, following, strict=True)
    ]
    stresses = fold_stresses(states, targets, [*folds, *inner], alpha)
    stresses = stresses.reshape(states.shape[1], 2, len(layouts), 2, len(folds)).swapaxes(0, 1)
    chosen = np.nan_to_num(stresses[..., 1, :], nan=np.inf).argmin(axis=1)
    return NestedScores(list(layouts), stresses[..., 0, :], chosen)


def unseen_points(
    states: np.ndarray, layout: Layout, folds: Sequence[Fold], layers: Sequence[int] | np.ndarray
) -> np.ndarray:
    """Place each fold's test rows by a fit on its training rows, at that fold's layer."""
    points = np.full(layout.embed()[0].shape, np.nan)
    for fold, layer in zip(folds, layers, strict=True):
        points[fold[1]] = out_of_fold_points(states[:, layer], layout, [fold], "auto")[fold[1]]
    return points


def verdict_row(found: Discovery) -> dict[str, Any]:
    """Return a verdict as a row of a table."""
    return {
        "verdict": found.best or "none",
        "nearest": found.nearest or "none",
        "ties": " ".join(found.ties),
        "layer": found.layer,
        **dict(zip(("gap", "gap_low", "gap_high"), found.gap, strict=True)),
        "p_structure": found.p_structure,
        "p_order": found.p_order,
        "too_few_values": found.too_few_values,
    }


def geometry_table(found: Discovery) -> pd.DataFrame:
    """Return a table that holds a geometry. A better rule then needs no new run of the model."""
    return pd.DataFrame({"geometry": [found.geometry]})


@cache
def discovered(geometry: Geometry) -> Discovery:
    """Return the verdict on a stored geometry."""
    return discover(geometry)


def verdicts_of(geometries: pd.DataFrame) -> pd.DataFrame:
    """Return a table with each geometry's verdict in its place."""
    found = map(discovered, geometries["geometry"])
    rows = [verdict_row(each) | {"p_baseline": each.p_baseline} for each in found]
    return geometries.drop(columns="geometry").join(pd.DataFrame(rows, geometries.index))


def accuracy_table(recording: Recording) -> pd.DataFrame:
    """Return the forced-choice accuracy with its interval and chance, and the generated one."""
    assert recording.answers is not None
    correct = recording.answers["correct"].dropna()
    row = share_with_interval(int(correct.sum()), len(correct))
    chance = recording.answers["chance"].mean()
    return pd.DataFrame([{**row, "chance": chance, "generated": recording.generated_accuracy}])


def stack(parts: Mapping[Any, Mapping[str, pd.DataFrame]], column: str) -> dict[str, pd.DataFrame]:
    """Stack the tables of several parts by name, with a column that says which part."""
    names = dict.fromkeys(name for tables in parts.values() for name in tables)
    return {
        name: pd.concat({part: t[name] for part, t in parts.items() if name in t}, names=[column])
        .reset_index(column)
        .reset_index(drop=True)
        for name in names
    }
