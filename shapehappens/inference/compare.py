"""`compare`: several results side by side, and how well their geometries agree."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ..design.limits import FEWEST_POINTS
from ..manifolds.shapes import label_key
from ..plots import Backend, draw
from .discover import Discovery, discover
from .geometry import Geometry
from .permutation import Alignment
from .scores import values_view

_FIELDS = ("best", "nearest", "layer", "p_order", "p_structure", "fit", "share", "n_values")


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Several results of `discover`, side by side.

    Attributes
    ----------
    table : DataFrame
        A row for each result, under its name: the fields of its `Discovery`, and its ``gap`` with
        ``gap_low`` and ``gap_high``.
    agreement : DataFrame
        Square, over the results that have the same values as another. It is the alignment of
        their inner products: 1 if they are the same up to a rotation and a scale, and 0 on average
        if they are unrelated. It is NaN between results whose values differ.
    layers : dict
        The layer at which each result was compared.
    results : dict of Discovery
        What was compared, by name.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> days, rng = np.arange(70) % 7, np.random.default_rng(0)
    >>> found = {d: sh.discover(sh.plant("circular", days, d, 0.05, rng), days) for d in (20, 50)}
    >>> sh.compare(found).table[["best", "n_values"]]
              best  n_values
    name
    20    circular         7
    50    circular         7
    """

    table: pd.DataFrame
    agreement: pd.DataFrame
    layers: dict[Any, int]
    results: dict[Any, Discovery]

    @property
    def verdict(self) -> str:
        """How well the geometries agree, at which layers, and which could not be compared."""
        said = []
        above = self.agreement.where(~np.tri(len(self.agreement), dtype=bool))
        if len(pairs := above.stack().dropna().sort_values()):
            ends = [
                f"{value:z.2f} ({self._at_layer(first)} and {self._at_layer(second)})"
                for (first, second), value in pairs.iloc[[0, -1][: len(pairs)]].items()
            ]
            said.append(f"The geometries agree by {' to '.join(ends)}.")
            said.append("1 is the same geometry, and unrelated ones scatter around 0.")
        if alone := [str(name) for name in self.results if name not in self.agreement]:
            said.append(
                f"No agreement was measured for {', '.join(alone)}: that takes two results with "
                f"the same values, {FEWEST_POINTS} or more, whose distances vary."
            )
        return " ".join(said)

    def _at_layer(self, name: Any) -> str:
        return f"{name}" + f" at layer {self.layers[name]}" * self.results[name].has_layers

    def components(self, name: Any) -> pd.DataFrame:
        """Return one result's values along their principal components, at the layer compared."""
        geometry = self.results[name].geometry
        return values_view(geometry, geometry.index_of(self.layers[name]))

    def plot(self, backend: Backend = "altair") -> Any:
        """Draw each result's values, their agreement, and how well each is ordered by depth.

        Returns an Altair chart, or a Figure with ``backend="matplotlib"``.
        """
        return draw("comparison", self, backend)

    def __repr__(self) -> str:
        return f"{self.table.to_string(float_format='{:.3f}'.format)}\n{self.verdict}"

    def _repr_html_(self) -> str:
        table = self.table.to_html(float_format="{:.3f}".format, na_rep="", border=0)
        return f"<p><strong>{escape(self.verdict)}</strong></p>\n{table}"


def compare(results: Mapping[Any, Discovery | Geometry], *, layer: int | None = None) -> Comparison:
    """Set the results of several models, sites or checkpoints side by side.

    Geometries are compared by the inner products between their values, so the models' widths
    and depths, and the order of the rows, do not matter.

    Parameters
    ----------
    results : dict
        Two or more results of `discover`, or their geometries, by name.
    layer : int, optional
        Compare all at this layer. By default each is taken where its own shape is clearest.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> days, rng = np.arange(70) % 7, np.random.default_rng(0)
    >>> narrow = sh.discover(sh.plant("circular", days, 8, 0.05, rng), days)
    >>> wide = sh.discover(sh.plant("circular", days, 80, 0.05, rng), days)
    >>> sh.compare({"narrow": narrow, "wide": wide}).agreement.round(1)
            narrow  wide
    narrow     1.0   1.0
    wide       1.0   1.0
    """
    if not isinstance(results, Mapping) or len(results) < 2:
        raise ValueError('compare takes two results or more by name: {"small": a, "large": b}.')
    for name, each in results.items():
        if not isinstance(each, Discovery | Geometry):
            raise TypeError(f"{name!r} is a {type(each).__name__}, not a result of discover.")
        geometry = each if isinstance(each, Geometry) else each.geometry
        if layer is not None and layer not in geometry.layers:
            raise ValueError(f"{name!r} has no layer {layer!r}. Its layers are {geometry.layers}.")
    found = {
        name: each if isinstance(each, Discovery) else discover(each)
        for name, each in results.items()
    }
    names = pd.Index(list(found), name="name", tupleize_cols=False)
    rows = [[*(getattr(each, field) for field in _FIELDS), *each.gap] for each in found.values()]
    table = pd.DataFrame(rows, names, [*_FIELDS, "gap", "gap_low", "gap_high"], dtype=object)
    table[table.columns[2:]] = table.iloc[:, 2:].infer_objects()  # a `best` of None stays None
    layers = {name: each.layer if layer is None else layer for name, each in found.items()}
    agreement = _agreement([(each.geometry, layers[name]) for name, each in found.items()])
    is_paired = np.isfinite(agreement).sum(axis=1) > 1
    paired = names[is_paired].rename(None)
    square = pd.DataFrame(agreement[np.ix_(is_paired, is_paired)], paired, paired)
    return Comparison(table, square, layers, found)


def _agreement(layers: list[tuple[Geometry, int]]) -> np.ndarray:
    """Align every two layers that have the same values. Each value counts once."""
    by_values: dict[tuple[str, ...], dict[int, np.ndarray]] = {}
    for index, (geometry, layer) in enumerate(layers):
        keys = np.array([label_key(value) for value in geometry.values])
        order, (inner,) = keys.argsort(), geometry.gram.at(geometry.index_of(layer)).between()
        if len(keys) >= FEWEST_POINTS:
            by_values.setdefault(tuple(keys[order]), {})[index] = inner[np.ix_(order, order)]
    agreement = np.full((len(layers), len(layers)), np.nan)
    for values, alike in by_values.items():
        aligned = Alignment(alike.values(), alike.values(), np.ones(len(values))).observed
        # Values that are all equally far apart leave nothing to align, even with themselves.
        lengths = np.sqrt(np.where(aligned.diagonal() > 0.5, aligned.diagonal(), np.nan))
        cosines = (aligned + aligned.T) / 2 / np.outer(lengths, lengths)
        agreement[np.ix_(list(alike), list(alike))] = cosines.round(6).clip(-1, 1)
    return agreement
