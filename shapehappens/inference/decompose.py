"""`decompose`: the parts of some activations that their labels account for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from ..design.settle import Design
from ..manifolds.checks import check_labels
from ..plots import Backend, draw
from .kernels import unit_spread
from .parts import Column, Part, PartSearch
from .scores import fitted_view, rows_view
from .sentences import DROWNED, within_frames

MOST_VIEWS = 5
COLUMNS = ["label", "shape", "period", "layer", "share", "p"]


@dataclass(frozen=True, repr=False, eq=False)
class Decomposition:
    """The parts of some activations that their labels account for.

    Attributes
    ----------
    parts : DataFrame
        The significant parts, the largest first. ``label`` is a column's name, ``"a > b"`` for a
        hierarchy or ``"a × b"`` for an interaction. ``shape`` is ``"linear"``, ``"curve"``,
        ``"circular"``, ``"cluster"``, ``"hierarchy"`` or ``"interaction"``. A circle has a
        ``period``, in the label's unit. ``layer`` is where the part is clearest, and ``share``
        how much of that layer's variance it holds, after covariates and blocks. ``p`` pays for
        the search over layers, shapes and periods.
    warnings : tuple of str
        Rows and periods that were left out, and reasons for doubt.
    notes : tuple of str
        What was taken as independent, and any label that is undecided.
    n_rows : int
        The rows that were tested, with identical ones counted once.
    n_given : int
        The rows that were given.
    has_layers : bool
        False if the activations were ``[n, d]``. Every ``layer`` is then 0.
    layer : int
        That of the largest part, or the last if there is none.
    components : DataFrame
        Each row's place along the principal components at `layer`, which use no label.
    views : tuple of DataFrame
        For the first few parts, each row's place by a fit that did not see it.
    spectrum : DataFrame or None
        For each ``label`` with 16 values or more, at one ``layer``: the ``ratio`` of each
        ``period``'s power to that of its neighbours.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> noise = np.random.default_rng(0).normal(size=(60, 10))
    >>> sh.decompose(noise, np.arange(60))
    No part: nothing follows the labels more than chance would. 60 rows were taken as independent.
    """

    parts: pd.DataFrame
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    n_rows: int
    n_given: int
    has_layers: bool
    layer: int
    components: pd.DataFrame
    views: tuple[pd.DataFrame, ...]
    spectrum: pd.DataFrame | None

    @property
    def titles(self) -> list[str]:
        """A short name for each part, such as ``hour: circular(24)``."""
        return [
            f"{part.label}: {part.shape}"
            + ("" if isnan(part.period) else f"({_short(part.period)})")
            for part in self.parts.itertuples()
        ]

    @property
    def verdict(self) -> str:
        """One line that names the parts, and says why to doubt them."""
        count = len(self.parts)
        listed = f"{count} part{'s' * (count > 1)}: {'; '.join(self.titles)}."
        return " ".join([listed] * bool(count) + self._remarks())

    def summary(self) -> pd.DataFrame:
        """Return `parts` as text for a reader."""
        table = self.parts[["layer"] * self.has_layers].set_axis(self.titles)
        shares = [f"{share:.1%}" for share in self.parts["share"]]
        p = ["< 0.0001" if p < 1e-4 else f"{p:.2g}" for p in self.parts["p"]]
        return table.assign(share=shares, p=p)

    def summary_html(self) -> str:
        """Return `summary` as an HTML table."""
        return str(self.summary().to_html(border=0))

    def plot(self, backend: Backend = "altair") -> Any:
        """Draw the parts' shares, the spectrum, and the rows without the labels and by part.

        Returns an Altair chart, or a Figure with ``backend="matplotlib"``.
        """
        return draw("decomposition", self, backend)

    def _remarks(self) -> list[str]:
        return [*self.notes, *(f"Warning: {warning}" for warning in self.warnings)]

    def __repr__(self) -> str:
        if self.parts.empty:
            return self.verdict
        return "\n".join([self.summary().to_string(), *self._remarks()])

    def _repr_html_(self) -> str:
        if self.parts.empty:
            return f"<p><strong>{escape(self.verdict)}</strong></p>"
        return "\n".join([self.summary_html(), *(f"<p>{escape(w)}</p>" for w in self._remarks())])


def _short(period: float) -> str:
    return f"{period:.3g}" if period < 100 else f"{period:.0f}"


def decompose(
    X: Any,
    y: Any,
    *,
    covariates: Any = None,
    blocks: Any = None,
    random_state: int | np.random.Generator | None = 0,
    site: str | None = None,
) -> Decomposition:
    """Find everything that the labels account for: trends, periods, clusters and how they combine.

    Each label is examined with the others removed. Its periods come first, then a line, a slow
    circle or a curve, and last whatever else tells its values apart. A column that is nested in
    another is tested for a hierarchy, and two that are crossed for an interaction. Every test
    pays for its search over layers, shapes and periods, and passes at p <= 0.01.

    Parameters
    ----------
    X : Recording, or array of shape (n, d) or (n, layers, d)
        The activations.
    y : array, Series or DataFrame, or one or more names of the recording's columns
        The n labels, or a column of them for each kind of label.
    covariates, blocks, random_state, site
        As for `discover`.

    Returns
    -------
    Decomposition

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> numbers = np.arange(100)
    >>> X = np.random.default_rng(0).normal(0, 0.1, (100, 20))
    >>> X[:, 0] += numbers / 20
    >>> X[:, 1:3] += sh.shapes.Circular(10).coordinates(numbers)
    >>> parts = sh.decompose(X, numbers).parts
    >>> parts["shape"].tolist(), round(parts["period"].max())
    (['linear', 'circular'], 10)
    """
    design = Design(X, site, y=y, blocks=blocks, covariates=covariates)
    columns, numbers = _columns(design.given["y"], len(design.states)), design.layers
    search = PartSearch(design, columns, np.random.default_rng(random_state))
    parts = sorted(search.parts(), key=lambda part: -part.share)
    rows = [(p.label, p.shape, p.period, numbers[p.layer], p.share, p.p) for p in parts]
    kinds = {"period": float, "layer": int, "share": float, "p": float}

    labels = parts[0].sample.labels if parts else columns[0].labels.take(search.plain.rows)
    layer = parts[0].layer if parts else -1
    spectra = [table.assign(layer=numbers[at]) for at, table in search.spectra]
    return Decomposition(
        parts=pd.DataFrame(rows, columns=COLUMNS).astype(kinds),
        warnings=tuple(dict.fromkeys(search.warnings)),
        notes=tuple(_notes(search, parts)),
        n_rows=len(labels),
        n_given=len(design.states),
        has_layers=design.has_layers,
        layer=numbers[layer],
        components=rows_view(replace(search.plain, labels=labels), layer),
        views=tuple(_view(part, parts) for part in parts[:MOST_VIEWS]),
        spectrum=pd.concat(spectra, ignore_index=True) if spectra else None,
    )


def _notes(search: PartSearch, parts: list[Part]) -> Iterator[str]:
    yield from (f"The shape of {name} is undecided: {DROWNED}" for name in search.drowned)
    if not parts and not search.drowned:
        yield "No part: nothing follows the labels more than chance would."
    yield f"{search.plain.independent} were taken as independent."
    yield from within_frames(search.plain.nuisance.n_blocks)


def _columns(y: Any, n: int) -> list[Column]:
    if not isinstance(y, pd.DataFrame):
        labels = check_labels(y, n)
        if not labels.parts:
            name = getattr(y, "name", None)
            return [Column("label" if name is None else name, labels)]
        return [Column(p.name or at, check_labels(p, n)) for at, p in enumerate(labels.parts)]
    columns = []
    for name, column in y.items():
        try:
            columns.append(Column(name, check_labels(column, n)))
        except ValueError as error:
            raise ValueError(f"In the column {name!r}: {error}") from error
    if not columns:
        raise ValueError("y holds no labels.")
    return columns


def _view(part: Part, parts: list[Part]) -> pd.DataFrame:
    """Place rows by a fit to one part that saw neither them nor, if it is smooth, their value."""
    sample, layer = part.sample, part.layer
    if part.columns is None:
        return fitted_view(sample, layer, None, None, "auto")
    # Values are dealt at random, since dealing in turn could hide a whole phase of a period.
    dealt = np.random.default_rng(0).permutation(sample.ranks.max() + 1)[sample.ranks]
    axes = part.columns[:, part.columns.std(axis=0) > 1e-6][:, :3]  # period 2 has no sine
    view = fitted_view(sample, layer, unit_spread(axes), dealt, "auto")
    for trend in parts:
        is_axis = trend.label == part.label and trend.shape in ("linear", "curve")
        if part.shape == "circular" and axes.shape[1] == 2 and is_axis and "z" not in view:
            height = unit_spread(sample.labels.values[:, None])  # together, a helix
            view.insert(2, "z", fitted_view(trend.sample, layer, height, dealt, "auto")["x"])
    return view
