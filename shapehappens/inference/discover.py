"""`discover`: from what a user passes to a verdict, and the `Discovery` that holds it."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from html import escape
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..design.limits import LEVEL, USUAL_LEVEL
from ..design.nuisance import set_means
from ..design.sample import Sample
from ..design.screening import distinct_rows
from ..design.settle import Design
from ..labels.columns import Labels
from ..manifolds.checks import check_activations, check_labels, check_settings
from ..manifolds.layout import Layout, has_formula
from ..manifolds.ridge import Alpha, centred
from ..manifolds.shapes import Circular, Product, Shape, ShapeLike, as_shapes, titles
from ..plots import Backend, draw
from .geometry import Geometry
from .model_selection import UNORDERED, ShapeSearch, default_shapes
from .order import for_order
from .permutation import N_PERMUTATIONS
from .reduce import doubts, features_of, has_muted_order, is_drowned, reduce, with_periods
from .scores import Rows, fitted_view, rows_view, scores, values_view
from .sentences import verdict_of
from .trends import Smooth

MOST_ROWS = 2000  # for a shape with no formula, if there are more distinct labels than this too
LEAST_BETWEEN = 0.25  # of a shape's variance: groups that hold less do not carry the label
SMALL_LEAD = 0.1  # in alignment: a shape that is shown to lead by less does not exceed a baseline


class Discovery:
    """The outcome of a search for a shape.

    Attributes
    ----------
    best : str or None
        A shape's name. Or ``"curve"``, an order that no named shape follows; ``"ordered"``, an
        order whose ends may or may not meet; ``"cluster"``, no order shown, though rows with one
        label are alike; or None.
    nearest : str or None
        The named shape that aligns best, if `best` is ``"curve"`` or ``"ordered"``. Else `best`.
    gap : tuple of (estimate, low, high)
        How far the two ends fall short of meeting, as a share of the period, with its 95%
        interval. 0 is a closed loop, 1 a half circle, and 8 the most that is tried. NaN unless
        one label has an order.
    layer : int
        Where the shape aligns most. If there is none, where any came closest.
    ties : tuple of str
        Other shapes that the data cannot tell from `nearest`.
    fit : float
        What `nearest` predicts of unseen values, as a share of what the best flexible curve
        does. 1 at best, and NaN unless there is an order that predicts them.
    share : float
        The part of the variance between values, noise included, that their order predicts.
        NaN if there is no structure, or the labels have no order.
    p_order : float
        For the true order against shuffles, of all values and within their clusters. It pays for
        the search over layers and shapes, and is NaN if the labels have no order or too few values.
    p_structure : float
        Likewise, for the independent observations following their labels at all.
    too_few_values : bool
        Whether there were too few values, or independent observations, to decide.
    exceeds_baseline : bool or None
        Whether the shape is clearer than in the baseline. None if the data cannot tell, or if
        nothing was compared.
    p_baseline : float
        The p-value of that, and NaN if nothing was compared.
    beside_baseline : tuple of float
        The shape's best alignment here, and in the baseline.
    reading : {"place", "features"} or None
        How two columns of labels were taken.
    column_shapes : tuple
        For two features, the shape of each, or None where it has none.
    table : DataFrame
        Per ``layer`` and ``shape``: the paper's ``score``, its ``chance`` level, the score on
        ``held_out`` values or groups, the ``alignment`` of observations with its
        ``p_structure``, and the ``order_alignment`` of values or groups with its ``p_order``. A
        ``baseline`` with as many layers adds its own order alignment. The scores need the rows.
    components : DataFrame
        Each row's place along the principal components at `layer`, which use no label.
    projection : DataFrame or None
        Each row's place (``x``, ``y``, perhaps ``z``) at `layer`, by a fit that did not see it.
    projected_shape : str
        The shape that the projection was fitted to.
    shapes : dict
        The shape behind each name in `table`, with the period or range that it took.
    geometry : Geometry
        What the verdict was read from.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> days = np.arange(70) % 7
    >>> noise = np.random.default_rng(0).normal(0, 0.1, (70, 2))
    >>> found = sh.discover(sh.shapes.Circular(7).coordinates(days) + noise, days)
    >>> found.best, found.shapes[found.best], found.n_values
    ('circular', Circular(period=7.0), 7)
    """

    def __init__(self, geometry: Geometry, search: ShapeSearch, rows: Rows | None = None) -> None:
        self._search, self.geometry, self.shapes = search, geometry, search.asked
        shapes, at = search.asked, search.layer
        self.layer = geometry.layers[at]
        self.best, self.nearest, self.gap, self.reading, self.column_shapes = search.at(at)
        self.p_order = search.order.best_p
        self.too_few_values = search.are_too_few(self.best)
        # Two features have a name that no one shape has, and a verdict with no order has none.
        leader = search.leader(at) if search.shapes else next(iter(shapes))
        shown = self.nearest if self.nearest in shapes else leader
        self.projected_shape = "curve" if self.best == "curve" else shown
        self.components = rows_view(rows.sample, at) if rows else values_view(geometry, at)
        self.projection = self._fitted(rows) if rows else None
        self._scores = scores(rows, geometry) if rows else None

        is_ordered = self.best not in UNORDERED
        self.fit = self.share = nan
        if self.best is not None and not np.isnan(self.p_order):
            fit = search.fit(at, shown if shown in search.shapes else leader)
            self.fit, self.share = fit.fit if is_ordered else nan, fit.share
        ties = search.ties(at, shown) if is_ordered and not self.column_shapes else []
        if self.best == self.nearest and not np.isnan(self.gap.estimate):
            # The gap has decided, so a shape from its other side is no rival.
            ties = [name for name in ties if shapes[name].closed == shapes[shown].closed]
        self.ties = tuple(ties)

        self._baseline: dict[str, np.ndarray] = {}
        compared, n = geometry.baseline_rows if self.best else (), geometry.n_independent
        if geometry.baseline is not None and is_ordered:
            ordered, n = list(search.shapes.values()), len(search.gram)
            theirs = for_order(geometry.baseline).align(ordered)
            compared = search.gram.align(ordered).against(theirs, list(search.shapes).index(shown))
            if len(theirs.observed) == len(geometry.layers):
                self._baseline = {"baseline": theirs.observed}
        self.beside_baseline = compared[:2]
        self.exceeds_baseline, self.p_baseline = _lead(n, *compared) if compared else (None, nan)

    def _fitted(self, rows: Rows) -> pd.DataFrame:
        """Place the rows by a fit to the shape that is shown. Classes have no such points."""
        sample, at = rows.sample, self._search.layer
        if self.best == "curve":
            traced = self._search.fit(at, str(self.nearest)).traced
            curve = Smooth("curve", nan, self.geometry.gram.labels.values, traced)
            return fitted_view(sample, at, curve.columns(sample.labels.values), None, rows.alpha)
        shape = self.shapes[self.projected_shape]
        ideal = Layout(shape, sample.labels).points() if shape.ordered else None
        groups = sample.grouping.codes if self.best in UNORDERED else None
        return fitted_view(sample, at, ideal, groups, rows.alpha)

    @property
    def p_structure(self) -> float:
        """The p-value of the rows, whose shuffles are counted when first needed."""
        return float(np.nan_to_num(self._search.structure.best_p, nan=1.0))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Both tests, and the paper's scores, which are computed when first needed."""
        table = self._search.table(list(self.shapes), **self._baseline)
        if self._scores is None:
            return table
        scored = self._scores()
        self._scores = scored.copy  # this lets go of the rows
        return scored.merge(table)

    @property
    def n_values(self) -> int:
        """The number of distinct values, or groups, whose order was tested."""
        return len(self.geometry.values)

    @property
    def n_rows(self) -> int:
        """The rows that were tested, with identical ones counted once."""
        return self.geometry.n_rows

    @property
    def n_given(self) -> int:
        """The rows that were given."""
        return self.geometry.n_given

    @property
    def warnings(self) -> tuple[str, ...]:
        """Rows that were left out, and reasons for doubt. The verdict repeats them."""
        return self.geometry.warnings

    @property
    def has_layers(self) -> bool:
        """False if the activations were ``[n, d]``. `layer` is then 0, and is never mentioned."""
        return self.geometry.has_layers

    def title(self, name: str) -> str:
        """Return what a reader is shown for a shape's name, such as ``circular(7)``."""
        return titles(self.shapes).get(name, name)

    @property
    def at_layer(self) -> str:
        """The words that name `layer` inside a sentence, if there are layers."""
        return f" at layer {self.layer}" if self.has_layers else ""

    @property
    def verdict(self) -> str:
        """A few sentences on the shape, the evidence for it, and its main limit."""
        return verdict_of(self)

    @cached_property
    def by_layer(self) -> pd.DataFrame:
        """For each ``layer``, its ``best``, ``nearest``, ``gap`` and p-values.

        The p-values pay for the search over all layers, so the rows can be read together.
        """
        verdicts = map(self._search.at, range(len(self.geometry.layers)))
        best, nearest, gaps, *_ = zip(*verdicts, strict=True)
        tests = self._search.table(list(self.shapes)).groupby("layer", sort=False)
        table = tests[["p_order", "p_structure"]].min().reset_index()
        table.insert(1, "best", pd.Series(best, dtype=object))
        table.insert(2, "nearest", pd.Series(nearest, dtype=object))
        return table.join(pd.DataFrame(gaps, columns=["gap", "gap_low", "gap_high"]))

    def summary(self) -> pd.DataFrame:
        """Return the rows of `table` at `layer`, indexed by shape."""
        rows = self.table[self.table["layer"] == self.layer]
        return rows.drop(columns="layer").set_index("shape")

    def summary_html(self) -> str:
        """Return `summary` as an HTML table."""
        rows = self.summary().rename(index=self.title)
        return str(rows.to_html(float_format="{:.3f}".format, na_rep="", border=0))

    def plot(self, backend: Backend = "altair", layer: int | None = None) -> Any:
        """Draw the rows as seen without the labels and with them, and the evidence over layers.

        With `layer`, it draws the values' means at that layer in place of the rows. Returns an
        Altair chart, or a Figure with ``backend="matplotlib"``.
        """
        shown = self
        if layer is not None:
            at, shown = self.geometry.index_of(layer), copy(self)
            shown.best, shown.layer, shown.table = self._search.at(at).best, layer, self.table
            shown.components, shown.projection = values_view(self.geometry, at), None
        return draw("discovery", shown, backend)

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        table = self.summary_html()
        rows = f"{self.n_rows} of {self.n_given} rows were tested. The shapes{self.at_layer}:"
        return f"<p><strong>{escape(self.verdict)}</strong></p>\n<p>{rows}</p>\n{table}"


def discover(
    X: Any,
    y: Any = None,
    shapes: ShapeLike | Iterable[ShapeLike] | None = None,
    groups: Any = None,
    n_permutations: int = N_PERMUTATIONS,
    random_state: int | np.random.Generator | None = 0,
    *,
    period: float | None = None,
    alpha: Alpha = "auto",
    max_rows: int | None = None,
    covariates: Any = None,
    blocks: Any = None,
    baseline: Any = None,
    site: str | None = None,
) -> Discovery:
    """Find which shape, if any, the activations give to their labels.

    If the values are in order at p <= 0.01, the gap between its ends says whether it is a loop,
    and alignment says which shape. A recording knows its frames and tokens, so it needs no option.

    Parameters
    ----------
    X : Recording, array of shape (n, d) or (n, layers, d), or Geometry
        A torch tensor will do, or transformers' tuple of hidden states for one position. A
        `Geometry` holds its labels and its design already.
    y : array, Series or DataFrame of n labels, or the name of a column of the recording's prompts
        Numbers, dates, times, month or weekday names, or categories. Two columns of numbers are
        tried as a place and as two features, unless they are named latitude and longitude.
    shapes : list of shapes, optional
        By default those that suit the labels.
    groups : array of shape (n,), optional
        The word that carries each label, such as the month of a date. Order is then tested between
        groups. By default, values are grouped by the tokens that they share.
    n_permutations : int, default=999
        The shuffles of each test. At least 99 are used, since with fewer no test could pass.
    random_state : int or Generator, default=0
        The seed of the shuffles, and of any sample of the rows.
    period : float, optional
        The length of the cycle, in the labels' unit (days for dates, hours for times). For plain
        numbers it is otherwise found from the activations.
    alpha : float or "auto", default="auto"
        As for `SMDS`. It affects the scores and the projection, never the verdict.
    max_rows : int, optional
        Test a random sample of this many rows. By default all are used, unless a shape with no
        formula meets more than 2,000 distinct labels: then 2,000 rows are.
    covariates : array of shape (n,) or (n, k), or DataFrame, optional
        Nuisances such as token count, frequency or template. Whatever they explain, as categories
        or as smooth functions of numbers, is removed first.
    blocks : array of shape (n,), optional
        The rows that belong together: an item, a sentence frame, a document. Blocks that hold one
        label each are shuffled whole. Otherwise each loses its mean, and is shuffled within. By
        default they are the frames and the words of a recording, or else any near-copies.
    baseline : Recording or array, optional
        The same prompts in another model, such as the untrained one. The verdict says whether
        the shape is clearer in `X`.
    site : str, optional
        The recording's site. It may be left out if there is only one besides LP and A.

    Returns
    -------
    Discovery

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> months = np.arange(120) % 12
    >>> X = np.random.default_rng(0).normal(size=(120, 30))
    >>> print(sh.discover(X, months).best)
    None
    >>> X[:, :2] += 3 * sh.shapes.Circular(12).coordinates(months)
    >>> sh.discover(X, months).best
    'circular'
    """
    check_settings(alpha, None)
    count, rng = max(n_permutations, round(1 / LEVEL) - 1), np.random.default_rng(random_state)
    if isinstance(X, Geometry):
        options = (y, groups, period, max_rows, covariates, blocks, baseline, site)
        if any(each is not None for each in options):
            raise ValueError(
                "A Geometry has its labels and its design. Pass it alone, or with shapes."
            )
        search = ShapeSearch(X, _shapes_for_saved(X, shapes), count, rng)
        return Discovery(X, search)
    if y is None:
        raise ValueError("discover needs y, the labels, unless X is a Geometry.")
    design = Design(X, site, baseline, y=y, groups=groups, blocks=blocks, covariates=covariates)
    labels = _with_period(check_labels(design.given["y"], len(design.states)), period)
    baseline = None if baseline is None else check_activations(design.baseline, "baseline")
    if baseline is not None and len(baseline) != len(labels):
        raise ValueError(
            f"X has {len(labels)} rows but the baseline has {len(baseline)}. "
            "It must hold the same prompts, in the same order."
        )

    sample, left_out = design.screened(labels)
    named = as_shapes(default_shapes(sample.labels) if shapes is None else shapes)
    if max_rows is None and sample.ranks.max() >= MOST_ROWS:
        has_formulas = all(has_formula(shape, sample.labels) for shape in named.values())
        max_rows = None if has_formulas else MOST_ROWS
    sample = sample.in_canonical_order(max_rows, rng)
    tested = sample.take(distinct_rows(sample))
    if groups is not None:
        _check_groups_carry_labels(tested, named.values())
    geometry = reduce(tested, _scaled(named, sample.labels), baseline, count, rng)
    has_features = shapes is None and any(isinstance(each, Product) for each in named.values())
    geometry = replace(
        geometry,
        layers=design.layers,
        has_layers=design.has_layers,
        features=features_of(tested, count, rng) if has_features else (),
        warnings=(*left_out, *doubts(tested)),
    )
    search = ShapeSearch(geometry, geometry.shapes, count, np.random.default_rng(random_state))
    if not (search.order.passes or search.structure.passes):
        is_readable = is_drowned(tested, list(geometry.shapes.values()), rng)
        geometry = replace(geometry, is_drowned=is_readable)
    elif not search.order.passes and search.shapes:
        geometry = replace(geometry, is_drowned=has_muted_order(tested, [*search.shapes.values()]))
    return Discovery(geometry, search, Rows(sample, alpha, rng))


def _shapes_for_saved(geometry: Geometry, shapes: Any) -> dict[str, Shape]:
    if shapes is not None:
        gram = geometry.gram
        return with_periods(_scaled(as_shapes(shapes), gram.labels), gram, gram.labels)
    if lost := [name for name, shape in geometry.shapes.items() if shape is None]:
        raise ValueError(
            f"The shape {lost[0]!r} is your own, and was not saved. Pass shapes= again."
        )
    return geometry.shapes


def _lead(n: int, ours: float, theirs: float, error: float) -> tuple[bool | None, float]:
    """Say whether an alignment over `n` points exceeds the baseline's, and give the p-value."""
    lead = ours - theirs
    p = float(stats.t.sf(lead / error, n - 1))
    is_level = lead <= 0 or lead + stats.t.isf(USUAL_LEVEL, n - 1) * error < SMALL_LEAD
    return True if p <= USUAL_LEVEL else False if is_level else None, p


def _scaled(shapes: dict[str, Shape], labels: Labels) -> dict[str, Shape]:
    """Fix what shapes take from the labels, but for a period that the activations will give."""
    scaled = {name: shape.scaled(labels) for name, shape in shapes.items()}
    if labels.period is None:
        scaled |= {name: shape for name, shape in shapes.items() if shape == Circular()}
    return scaled


def _with_period(labels: Labels, period: float | None) -> Labels:
    if period is None:
        return labels
    if not 0 < period < np.inf or labels.kind in ("category", "columns"):
        raise ValueError(
            f"period={period} must be positive, and needs one column of ordered labels."
        )
    return replace(labels, period=period)


def _check_groups_carry_labels(sample: Sample, shapes: Iterable[Shape]) -> None:
    """Refuse groups that cut across the labels: their order would say nothing of the shape."""
    if not sample.ranks.any() or not (ordered := [shape for shape in shapes if shape.ordered]):
        return
    if not (codes := sample.grouping.codes).any():
        raise ValueError("All rows are in one group. Leave `groups` out.")
    points = (centred(Layout(shape, sample.labels).points()) for shape in ordered)
    if all(set_means(codes, each).var() <= LEAST_BETWEEN * each.var() for each in points):
        raise ValueError(
            "The labels vary almost as much inside each group as overall. `groups` should be the "
            "word that carries the label, such as the month of a date. Rows that share a sentence "
            "frame or a document are `blocks`."
        )
