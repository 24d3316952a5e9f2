"""The pictures of the library's results, in Altair."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .causal import causal_chart as causal_chart
from .names import WRAPPED, shortened, widening, written
from .theme import CATEGORICAL, CONFIG, amount_colour, cycle_colour, in_order
from .views import (
    BEST_ALIGNMENT,
    DEPTH,
    View,
    comparison_views,
    decomposition_views,
    discovery_views,
    evidence,
    order_by_depth,
)

SIZE = 250
NAME_SIZE = 10
POWER = "power ÷ its neighbours'"
MARKS = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]


def discovery_chart(found: Any, prompts: pd.Series | None = None) -> Any:
    """Draw the rows without their labels and with them, above the evidence.

    `prompts` go into the tooltips.
    """
    table, colours, measures = evidence(found)
    over = _curves if table["layer"].nunique() > 1 else _dots
    panels = [over(table, colours, *measure) for measure in measures]
    views = [_view(view, prompts) for view in discovery_views(found)]
    rows = alt.vconcat(alt.hconcat(*views), alt.hconcat(*panels))
    return rows.resolve_scale(color="independent", shape="independent").properties(config=CONFIG)


def decomposition_chart(found: Any, prompts: pd.Series | None = None) -> Any:
    """Draw the parts' shares and the spectrum, above the rows as each part places them."""
    panels = [] if found.parts.empty else [_shares(found)]
    if found.spectrum is not None:
        panels += [_spectrum(found, *each) for each in found.spectrum.groupby("label", sort=False)]
    views = [_view(view, prompts, 200) for view in decomposition_views(found)]
    return _above_views(panels, views)


def comparison_chart(compared: Any) -> Any:
    """Draw the agreement and the order by depth, above each result's values."""
    panels = [_agreement(compared.agreement)] if len(compared.agreement) else []
    if len(curves := order_by_depth(compared)):
        lines = alt.Chart(curves, width=200, height=150).mark_line(point=True)
        panels.append(
            lines.encode(
                alt.X("depth:Q", title=DEPTH),
                alt.Y("alignment:Q", title=BEST_ALIGNMENT),
                alt.Color("result:N", sort=in_order(curves["result"]), title=None).legend(
                    labelExpr=WRAPPED
                ),
                tooltip=["result", "depth", alt.Tooltip("alignment:Q", title=BEST_ALIGNMENT)],
            )
        )
    top = [alt.hconcat(*panels).resolve_scale(color="independent")] if panels else []
    return _above_views(top, [_view(view, None, 200) for view in comparison_views(compared)])


def _agreement(table: pd.DataFrame) -> Any:
    names = [*shortened(map(str, table.index), 22).values()]
    pairs = pd.MultiIndex.from_product([names, names], names=["row", "column"])
    cells = pd.DataFrame({"agreement": table.to_numpy().ravel()}, pairs).reset_index().dropna()
    base = alt.Chart(cells, title="Agreement", width=alt.Step(38), height=alt.Step(38)).encode(
        alt.X("column:N", sort=names, title=None).axis(labelAngle=-45),
        alt.Y("row:N", sort=names, title=None),
    )
    scale = alt.Scale(scheme="blues", domain=[0, 1], clamp=True)
    is_dark = alt.when(alt.datum.agreement > 0.55)
    numbers = base.mark_text(fontSize=10).encode(
        text=alt.Text("agreement:Q", format=".2f"),
        color=is_dark.then(alt.value("white")).otherwise(alt.value("black")),
    )
    return base.mark_rect().encode(alt.Color("agreement:Q", scale=scale, legend=None)) + numbers


def _above_views(panels: list[Any], views: list[Any]) -> Any:
    apart: dict[str, Any] = {"color": "independent", "shape": "independent"}
    rows = [
        alt.hconcat(*views[at : at + 2]).resolve_scale(**apart) for at in range(0, len(views), 2)
    ]
    return alt.vconcat(*panels, *rows).resolve_scale(**apart).properties(config=CONFIG)


def _view(view: View, prompts: pd.Series | None, size: int = SIZE) -> Any:
    points, names = view.points[["x", "y", "label", "value"]], view.names()
    if prompts is not None:
        points = points.assign(prompt=prompts.iloc[points.index].str.slice(0, 300).to_numpy())
    reach = 1.08 * np.abs(points[["x", "y"]].to_numpy())[:, : 2 - view.is_strip].max()
    if len(names):
        reach *= widening(names["name"], NAME_SIZE, size)
    reach = float(f"{reach:.2g}") or 1.0
    scale, axis = alt.Scale(domain=[-reach, reach], nice=False), alt.Axis(tickCount=4)
    x = alt.X("x:Q", title=f"{view.axis} 1", scale=scale, axis=axis)
    y = alt.Y("y:Q", title=f"{view.axis} 2", scale=scale, axis=axis)
    if view.is_strip:
        blank = alt.Axis(labels=False, ticks=False, grid=False)
        y = alt.Y("y:Q", title="random height", scale=alt.Scale(domain=[-2, 2]), axis=blank)
    tooltip = [f"{name}:N" for name in ("label", "prompt") if name in points]
    dots = alt.Chart(points).mark_point(filled=True, size=28, opacity=0.8)
    chart = dots.encode(x, y, tooltip=tooltip, **_by_label(view))
    if len(names):  # under the points, so that they hide none
        places, away = alt.Chart(names[["x", "y", "name"]]), float(names["radius"].median())
        chart = written(places, "name", 2 * reach / size, NAME_SIZE, away) + chart
    return chart.properties(title=view.title, width=size, height=size)


def _by_label(view: View) -> dict[str, Any]:
    if (colours := view.legend) is None:
        if view.period:
            return {"color": cycle_colour("value", view.period, view.unit)}
        if view.is_ordered:
            return {"color": amount_colour("value", view.unit, log=view.is_log)}
        return {"color": alt.Color("label:N", legend=None)}
    names = list(colours)
    legend = alt.Legend(
        title="label",
        columns=1 + (len(names) - 1) // 16,
        symbolLimit=0,
        labelExpr=WRAPPED,
        rowPadding=4,
    )
    scale = alt.Scale(domain=names, range=list(colours.values()))
    channels: dict[str, Any] = {"color": alt.Color("label:N", scale=scale, legend=legend)}
    if not view.is_ordered and len(names) > len(CATEGORICAL):
        marks = [MARKS[at // len(CATEGORICAL)] for at in range(len(names))]
        channels["shape"] = alt.Shape(
            "label:N", scale=alt.Scale(domain=names, range=marks), legend=legend
        )
    return channels


def _by_shape(colours: dict[str, str], legend: alt.Legend | None) -> alt.Color:
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return alt.Color("shape:N", scale=scale, legend=legend)


def _curves(
    table: pd.DataFrame, colours: dict[str, str], column: str, title: str, control: str | None
) -> Any:
    data = table[["layer", "shape", column, *filter(None, [control])]]
    across = alt.X(
        "layer:Q",
        scale=alt.Scale(nice=False, zero=False),
        axis=alt.Axis(tickMinStep=1, tickCount=min(6, int(np.ptp(data["layer"]))), format="d"),
    )
    base = alt.Chart(data).encode(
        across, _by_shape(colours, alt.Legend(title="shape", symbolOpacity=1))
    )
    lines = base.mark_line(point=data["layer"].nunique() < 10)
    tooltip = ["shape", "layer", alt.Tooltip(f"{column}:Q", title=title)]
    chart = lines.encode(alt.Y(f"{column}:Q", title=title), tooltip=tooltip)
    if control:
        dashes = base.mark_line(strokeDash=[3, 3], strokeWidth=1).encode(y=f"{control}:Q")
        chart = (chart + dashes).properties(title=f"Dashed: {control}")
    return chart.properties(width=SIZE, height=140)


def _dots(
    table: pd.DataFrame, colours: dict[str, str], column: str, title: str, control: str | None
) -> Any:
    """Stand in for `_curves` where there is one layer."""
    rows = alt.Y("shape:N", sort=list(colours), title=None)
    base = alt.Chart(table[["shape", column, *filter(None, [control])]]).encode(rows)
    along = alt.X(f"{column}:Q", title=title, axis=alt.Axis(tickCount=4))
    tooltip = ["shape", alt.Tooltip(f"{column}:Q", title=title)]
    chart = base.mark_bar().encode(along, _by_shape(colours, None), tooltip=tooltip)
    if control:
        marks = base.mark_point(size=28, fill="white", stroke="black", strokeWidth=1, opacity=1)
        chart = (chart + marks.encode(x=f"{control}:Q")).properties(title=f"White dot: {control}")
    return chart.properties(width=SIZE - 60, height=alt.Step(18))


def _shares(found: Any) -> Any:
    data = found.parts[["share", "p"]].assign(part=found.titles)
    title = "share of the variance" + " at its layer" * found.has_layers
    return (
        alt.Chart(data)
        .mark_bar(color=CATEGORICAL[0])
        .encode(
            alt.X("share:Q", title=title, axis=alt.Axis(format="~%", tickCount=5)),
            alt.Y("part:N", sort=found.titles, title=None, axis=alt.Axis(labelExpr=WRAPPED)),
            tooltip=["part", alt.Tooltip("share:Q", format=".1%"), "p"],
        )
        .properties(width=380, height=alt.Step(18 + 13 * (max(map(len, found.titles)) // 20)))
    )


def _spectrum(found: Any, label: Any, table: pd.DataFrame) -> Any:
    where = f" at layer {table['layer'].iloc[0]}" * found.has_layers
    across = alt.X("period:Q", scale=alt.Scale(type="log", nice=False), axis=alt.Axis(format="~g"))
    up = alt.Y("ratio:Q", title=POWER)
    line = alt.Chart(table[["period", "ratio"]]).mark_line(strokeWidth=1, color=CATEGORICAL[0])
    tooltip = ["period", alt.Tooltip("ratio:Q", title=POWER)]
    title = f"Periods of {label}{where}"
    return line.encode(across, up, tooltip=tooltip).properties(title=title, width=480, height=120)
