"""What a picture of labelled rows shows, whichever library draws it."""

from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from .names import shortened
from .theme import CATEGORICAL, CYCLIC, RISING, SCORE, SHAPE_COLOURS, blend

MOST_DRAWN = 2000
MOST_NAMED = 12  # ordered values in a legend; more get a colour bar
MOST_CLASSES = 42  # seven colours times six marks
MOST_WRITTEN = 31
LONGEST_NAME = 10  # characters of a label that is written beside its points
UNSUPERVISED = "principal component"
SUPERVISED = "fitted component"
DEPTH, BEST_ALIGNMENT = "layer ÷ last layer recorded", "alignment with the best shape"


@dataclass(frozen=True)
class View:
    """Rows in two or three dimensions, coloured by their label.

    Attributes
    ----------
    points : DataFrame
        ``x``, ``y``, perhaps ``z``, the ``label`` as text, its ``rank``, and a ``value`` to colour.
    axis : str
        What the axes are called. With no ``y``, the rows are a strip, spread at random.
    period : float or None
        The cycle that the colours follow.
    """

    points: pd.DataFrame
    title: list[str]
    axis: str
    unit: str
    is_ordered: bool
    period: float | None
    is_log: bool
    is_strip: bool
    is_one_label: bool

    @property
    def legend(self) -> dict[str, str] | None:
        """The colour of each label in its order, unless there are too many to list."""
        values = self.points.sort_values("rank").groupby("label", sort=False)["value"].first()
        if not self.is_ordered:
            colours = islice(cycle(CATEGORICAL), len(values))
            is_few = len(values) <= MOST_CLASSES
            return dict(zip(values.index, colours, strict=True)) if is_few else None
        if len(values) > MOST_NAMED:
            return None
        shares = values / self.period if self.period else np.linspace(0, 1, len(values))
        palette = CYCLIC if self.period else RISING
        return dict(zip(values.index, blend(palette, np.asarray(shares)), strict=True))

    def names(self) -> pd.DataFrame:
        """Return each label's middle, short ``name`` and ``radius``, if they keep to themselves."""
        points, labels = self.points[["x", "y"]], self.points["label"]
        middles = points.groupby(labels).median()
        gaps = np.hypot(*(points - points.groupby(labels).transform("median")).to_numpy().T)
        radii = pd.Series(gaps).groupby(labels.to_numpy()).quantile(0.9).to_numpy()
        reach = np.abs(points).max(axis=None)
        is_crowded = not 1 < len(middles) <= MOST_WRITTEN or pdist(middles).min() < 0.15 * reach
        if self.is_strip or is_crowded or np.median(radii) > 0.25 * reach:
            return middles.iloc[:0].reset_index()
        short = shortened(middles.index, LONGEST_NAME)
        return middles.assign(name=[*short.values()], radius=radii).reset_index()


def _as_text(label: Any) -> str:
    if isinstance(label, float):
        return f"{label:.10g}"
    text = str(label).removesuffix(" 00:00:00")
    return text if len(text) <= 80 else f"{text[:80]}…"


def view_of(
    table: pd.DataFrame,
    title: list[str],
    axis: str,
    period: float | None = None,
    is_log: bool = False,
    as_classes: bool = False,
) -> View:
    """Prepare a `projection`, or a table like it."""
    kind = table.attrs["kind"]
    points = table.sample(MOST_DRAWN, random_state=0) if len(table) > MOST_DRAWN else table.copy()
    points["label"] = [_as_text(label) for label in points["label"]]
    points["rank"] = points["value"].rank()
    unit = {"time": "hour", "columns": "last column"}.get(kind, "label")
    if kind == "date":
        points["value"] -= 1 if period else points["value"].min()
        unit = "day of the cycle" if period else "days after the first"
    if period:
        unit = f"label modulo {period:.3g}" if points["value"].max() > 1.5 * period else unit
        unit = "day of the cycle" if kind == "date" else unit
        points["value"] %= period
    if is_strip := bool(points["y"].isna().all()):
        points["y"] = np.random.default_rng(0).uniform(-1, 1, len(points))
    has_classes = as_classes and MOST_NAMED < points["label"].nunique() <= MOST_CLASSES
    is_ordered = kind != "category" and not has_classes
    return View(points, title, axis, unit, is_ordered, period, is_log, is_strip, kind != "columns")


def discovery_views(found: Any) -> list[View]:
    """Return a `Discovery`'s rows as they lie, and as a fit to its shape places them."""
    shape = found.shapes.get(found.projected_shape)
    style = {
        "period": getattr(shape, "period", None),
        "is_log": getattr(shape, "logarithmic", False),
        "as_classes": found.best == "cluster",
    }
    aim = found.title(found.projected_shape)
    if shape is not None and not shape.ordered:
        aim = "an arbitrary place for each label"
    if found.projection is None:
        verdict = found.title(found.best) if found.best else "no shape"
        title = [f"The values{found.at_layer} ({verdict}),", "seen without their order"]
        return [view_of(found.components, title, UNSUPERVISED, **style)]
    title = [f"The rows{found.at_layer},", "seen without their labels"]
    fitted = [f"Held-out rows{found.at_layer},", f"fitted to {aim}"]
    return [
        view_of(found.components, title, UNSUPERVISED, **style),
        view_of(found.projection, fitted, SUPERVISED, **style),
    ]


def decomposition_views(found: Any) -> list[View]:
    """Return a `Decomposition`'s rows as they lie, and as a fit to each part places them."""

    def where(layer: int) -> str:
        return f" at layer {layer}" if found.has_layers else ""

    title = [f"The rows{where(found.layer)},", "seen without their labels"]
    views = [view_of(found.components, title, UNSUPERVISED)]
    for table, name, part in zip(found.views, found.titles, found.parts.itertuples(), strict=False):
        period = None if np.isnan(part.period) else part.period
        title = [f"Held-out rows{where(part.layer)}, fitted to", name]
        views.append(view_of(table, title, SUPERVISED, period, as_classes=part.shape == "cluster"))
    return views


def comparison_views(compared: Any) -> list[View]:
    """Return the values of each result in a `Comparison`, at the layer that was compared."""
    views = []
    for name, found in compared.results.items():
        layer = compared.layers[name]
        verdict = found.title(found.best) if found.best else "no shape"
        # The verdict belongs to the result's own layer.
        where = f"layer {layer}" if found.has_layers else ""
        title = [_as_text(name), ", ".join(filter(None, [where, verdict * (layer == found.layer)]))]
        table = compared.components(name)
        period = table.attrs["period"] or getattr(found.shapes.get(found.nearest), "period", None)
        views.append(view_of(table, title, UNSUPERVISED, period))
    return views


def order_by_depth(compared: Any) -> pd.DataFrame:
    """Return each ``result``'s best ``alignment`` of values at each ``depth``, from 0 to 1."""
    rows = [
        (str(name), layer / max(found.geometry.layers), alignment)
        for name, found in compared.results.items()
        if len(found.geometry.layers) > 1
        for layer, alignment in found.table.groupby("layer")["order_alignment"].max().items()
    ]
    return pd.DataFrame(rows, columns=["result", "depth", "alignment"]).dropna()


class Panel(NamedTuple):
    """A column of a `Discovery`'s table to draw, its title, and the column of its control."""

    column: str
    title: str
    control: str | None


def evidence(found: Any) -> tuple[pd.DataFrame, dict[str, str], list[Panel]]:
    """Return a `Discovery`'s table for a reader, each shape's colour, and what to draw of it."""
    table = found.table.assign(shape=found.table["shape"].map(found.title))
    taken = set(map(SHAPE_COLOURS.get, found.shapes))
    spare = cycle(sorted(CATEGORICAL[::-1], key=taken.__contains__))
    colours = {found.title(name): SHAPE_COLOURS.get(name) or next(spare) for name in found.shapes}
    panels = [Panel("alignment", "alignment between rows", None)]
    if found.nearest not in (None, "cluster"):
        control = "baseline" if "baseline" in table else None
        panels = [Panel("order_alignment", "alignment between values", control)]
    if "score" in table:
        table["score"] = table["score"].clip(-1)
        panels.append(Panel("score", f"paper's {SCORE}", "chance"))
    return table, colours, panels
