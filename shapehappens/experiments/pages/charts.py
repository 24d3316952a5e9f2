"""The general charts: scatter plots, curves over layers, bars, and grids."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.plots.theme import CATEGORICAL, SHAPE_COLOURS, in_order, shape_colour

GREY = "#9a9a9a"  # for a control
_BAR = CATEGORICAL[5]  # light, so that a whisker shows on it
MEASURE_TITLES = {"isoscore": "IsoScore", "linear_id": "Linear-ID (dimensions)"}


def scatter(
    points: pd.DataFrame,
    colour: alt.Color,
    *,
    size: int = 300,
    tooltip: Sequence[str] = (),
    titles: tuple[str, str] = ("component 1", "component 2"),
    square: bool = True,
) -> Any:
    """Draw the columns ``x`` and ``y``, on equal scales if `square`."""
    scale = alt.Scale(zero=False)
    if square:
        reach = float(np.round(1.08 * np.nanquantile(np.abs(points[["x", "y"]]), 0.995), 1)) or 1
        scale = alt.Scale(domain=[-reach, reach], clamp=True, nice=False)
    axis = alt.Axis(tickCount=4)
    x = alt.X("x:Q", title=titles[0], scale=scale, axis=axis)
    y = alt.Y("y:Q", title=titles[1], scale=scale, axis=axis)
    base = alt.Chart(points).properties(width=size, height=size)
    chart = base.mark_circle(size=max(28, size // 9), opacity=0.8).encode(x, y, colour)
    return chart.encode(tooltip=list(tooltip)) if tooltip else chart


def panels(chart: Any, data: pd.DataFrame, by: str, columns: int = 3) -> Any:
    """Repeat a chart for each value of a column, in the order of the data."""
    if data.empty:  # as when no model beats chance; Vega cannot draw no panels
        return alt.Chart(pd.DataFrame({"once": [0]})).mark_text(text="There is no case to show.")
    facet = alt.Facet(f"{by}:N", sort=in_order(data[by]), title=None)
    return chart.facet(facet, columns=columns, spacing=12)


def _colour(data: pd.DataFrame, by: str, control: str | None = None, **options: Any) -> alt.Color:
    values = in_order(data[by])
    if set(values) & set(SHAPE_COLOURS):
        return shape_colour(values, by, title=None, **options)
    spare = cycle(CATEGORICAL)
    colours = [GREY if value == control else next(spare) for value in values]
    return alt.Color(
        f"{by}:N", scale=alt.Scale(domain=values, range=colours), title=None, **options
    )


def curves(
    data: pd.DataFrame,
    y: str,
    title: str,
    *,
    by: str = "shape",
    control: str | None = None,
    x: str = "layer",
    x_title: str | None = None,
    band: bool = False,
    width: int = 280,
    height: int = 190,
    each: str | None = None,
    log_x: bool = False,
) -> Any:
    """Draw a line for each value of `by`, in grey for the one that is the `control`.

    `band` shades from ``low`` to ``high``. `each` names a column that parts lines of one colour.
    """
    colour = _colour(data, by, control, legend=alt.Legend(orient="top", columns=4, symbolOpacity=1))
    across = alt.X(
        f"{x}:Q",
        title=x_title or x,
        scale=alt.Scale(nice=False, type="log" if log_x else "linear"),
        axis=alt.Axis(tickCount=3 if log_x else 6, tickMinStep=1, format="~f"),
    )
    base = alt.Chart(data).encode(across, colour).properties(width=width, height=height)
    if each:
        base = base.encode(detail=f"{each}:N")

    def up(column: str) -> alt.Y:
        return alt.Y(f"{column}:Q", title=title, scale=alt.Scale(zero=True))

    chart: Any = base.mark_line(point=data[x].nunique() < 10).encode(up(y), tooltip=[by, x, y])
    if band:
        chart += base.mark_area(opacity=0.18).encode(up("low"), y2="high:Q")
    return chart


def bars(
    data: pd.DataFrame,
    value: str,
    title: str,
    *,
    by: str = "shape",
    control: str | None = None,
    width: int = 180,
    step: int = 16,
) -> Any:
    """Draw a bar per row, with a whisker from ``low`` to ``high`` and a hollow dot at `control`.

    The axis starts at 0, and anything lower is drawn there.
    """
    scale = alt.Scale(domainMin=0, clamp=True)
    rows = alt.Y(f"{by}:N", sort=in_order(data[by]), title=None, axis=alt.Axis(labelLimit=220))
    base = alt.Chart(data).encode(rows).properties(width=width, height=alt.Step(step))

    def along(column: str) -> alt.X:
        return alt.X(f"{column}:Q", title=title, scale=scale, axis=alt.Axis(tickCount=3))

    chart: Any = base.mark_bar(color=_BAR).encode(along(value), tooltip=[by, value])
    if "low" in data:
        chart += base.mark_rule(strokeWidth=1.5).encode(along("low"), x2="high:Q")
    if control:
        chart += base.mark_point(
            size=28, fill="white", stroke="black", strokeWidth=1, opacity=1
        ).encode(along(control))
    return chart


def with_spread(scores: pd.DataFrame) -> pd.DataFrame:
    """Add ``low`` and ``high``, a standard deviation over folds either side of the score."""
    return scores.assign(
        low=scores["score"] - scores["score_std"], high=scores["score"] + scores["score_std"]
    )


def heat_map(cells: pd.DataFrame, rows: str, value: str, title: str, number: str, step: int) -> Any:
    """Draw a value for each row and layer, in colour and as a number in the format given."""
    base = alt.Chart(cells[[rows, "layer", value]]).encode(
        alt.X("layer:O", axis=alt.Axis(labelAngle=0)),
        alt.Y(f"{rows}:N", sort=in_order(cells[rows]), title=None, axis=alt.Axis(labelLimit=220)),
    )
    scale = alt.Scale(scheme="blues", domainMin=0)  # more ink for more, in either theme
    shade = alt.Color(f"{value}:Q", scale=scale, legend=None)
    is_dark = alt.when(alt.datum[value] > 0.6 * float(cells[value].max()))
    ink = is_dark.then(alt.value("white")).otherwise(alt.value("black"))
    words = base.mark_text(fontSize=10).encode(
        text=alt.Text(f"{value}:Q", format=number), color=ink
    )
    return (base.mark_rect().encode(shade) + words).properties(
        title=title, width=alt.Step(step), height=alt.Step(19)
    )


def intervals(
    data: pd.DataFrame,
    value: str,
    title: str,
    *,
    by: str,
    colour: str | None = None,
    width: int = 170,
    step: int = 15,
) -> Any:
    """Draw a dot per row with a whisker from ``low`` to ``high``, and a line at 0."""
    rows = alt.Y(f"{by}:N", sort=in_order(data[by]), title=None, axis=alt.Axis(labelLimit=220))
    base = alt.Chart(data).properties(width=width, height=alt.Step(step))
    marks = base.encode(rows, _colour(data, colour) if colour else _colour(data, by, legend=None))
    axis = alt.Axis(tickCount=4)
    return (
        base.mark_rule(color="#888888").encode(x=alt.datum(0))
        + marks.mark_rule(strokeWidth=1.5).encode(alt.X("low:Q", title=title), x2="high:Q")
        + marks.mark_circle(size=40, opacity=1).encode(alt.X(f"{value}:Q", title=title, axis=axis))
    )


def per_measure(draw: Callable[[str, str], Any], stacked: bool = False) -> Any:
    """Draw a chart for IsoScore and one for Linear-ID, from each one's column and title."""
    parts = [draw(column, title) for column, title in MEASURE_TITLES.items()]
    return (
        alt.vconcat(*parts).resolve_scale(color="independent") if stacked else alt.hconcat(*parts)
    )
