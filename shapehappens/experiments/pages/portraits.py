"""Pictures of a shape: no axes, its points named, and its control in grey."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.plots.names import written

from .charts import GREY

NAME_SIZE = 12
LINE_WIDTH = 0.07  # of the shape's radius


def portrait(
    points: pd.DataFrame,
    colour: alt.Color,
    names: str,
    *,
    size: int = 280,
    reach: float | None = None,
    joined: str | None = None,
    tooltip: Sequence[str] = (),
) -> Any:
    """Draw the columns ``x`` and ``y`` on equal scales, out to `reach`.

    Each value of the column `names` is written beside the middle of its points, and those middles
    are `joined` in the order of another column. Rows whose ``is_control`` is true are grey.
    """
    reach = reach or float(1.1 * np.nanquantile(np.abs(points[["x", "y"]]), 0.98)) or 1.0
    ink = alt.when("datum.is_control").then(alt.value(GREY)).otherwise(colour.legend(None))
    return named_dots(alt.Chart(points), ink, names, size, reach, joined, tooltip)


def named_dots(
    placed: Any,
    ink: Any,
    names: str,
    size: int,
    reach: float,
    joined: str | None = None,
    tooltip: Sequence[str] = (),
) -> Any:
    """Draw a `portrait` of a chart's rows, which may be computed in the browser."""
    scale = alt.Scale(domain=[-reach, reach], nice=False)
    places = alt.X("x:Q", scale=scale, axis=None), alt.Y("y:Q", scale=scale, axis=None)
    dots = placed.mark_circle(size=size // 4, opacity=0.85, clip=True).encode(
        *places, color=ink, tooltip=[f"{column}:N" for column in tooltip or [names]]
    )
    within = {axis: f"clamp(datum.{axis}, {-reach:.4g}, {reach:.4g})" for axis in "xy"}
    middles = (
        placed.transform_filter(f"datum.{names}")
        .transform_aggregate(
            x="median(x)", y="median(y)", step=f"mean({joined or 'x'})", groupby=[names]
        )
        .transform_calculate(**within)
    )
    layers = [dots, written(middles, names, 2 * reach / size, NAME_SIZE)]
    if joined:
        path = middles.mark_line(color=GREY, strokeWidth=1.2, aria=False)
        layers.insert(0, path.encode(*places, order="step:Q"))
    return alt.layer(*layers).properties(width=size, height=size, view={"stroke": None})


def across_a_line(count: int) -> np.ndarray:
    """Return small offsets that keep the points of an upright line apart, and mean nothing."""
    return np.random.default_rng(0).uniform(-LINE_WIDTH, LINE_WIDTH, count).round(2)
