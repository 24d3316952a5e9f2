"""The picture of an `Arrangement`, in both libraries."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .names import LINE, shortened, written
from .theme import CATEGORICAL, CONFIG

NAME_SIZE = 11
AXES = "principal component 1", "principal component 2"


def _parts(found: Any) -> tuple[pd.DataFrame, pd.DataFrame, str, list[list[float]]]:
    """Return the named points, the line through them, the title, and each axis's limits."""
    points = found.components.astype({"item": str})
    points["name"] = points["item"].map(shortened(points["item"], 12))
    steps = {"ring": len(points) + 1, "path": len(points), None: 0}[found.kind]
    line = points.iloc[np.arange(steps) % len(points)].assign(step=range(steps))
    title = f"A {found.kind}" if found.kind else "No order found"
    where = f" at layer {found.layer}" * (len(found.table) > 1)
    low, high = points[["x", "y"]].agg(["min", "max"]).to_numpy()
    reach = 0.95 * (high - low).max() or 1.0  # the same on both axes, with room for the names
    limits = ((low + high)[:, None] / 2 + [-reach, reach]).round(2).tolist()
    return points, line, f"{title}{where} (p = {found.p:.2g})", limits


def arrangement_chart(found: Any) -> Any:
    """Draw the items by name in Altair, joined in their order if they have one."""
    points, line, title, limits = _parts(found)
    across, up = (alt.Scale(domain=each, nice=False) for each in limits)
    axis = alt.Axis(tickCount=4)
    x = alt.X("x:Q", title=AXES[0], scale=across, axis=axis)
    y = alt.Y("y:Q", title=AXES[1], scale=up, axis=axis)
    size = max(280, round(LINE * NAME_SIZE * len(points) / 1.6))  # half of them on each side
    dots = alt.Chart(points[["x", "y", "item", "name"]])
    return alt.layer(
        alt.Chart(line).mark_line(color=CATEGORICAL[1]).encode(x, y, order="step:Q"),
        written(dots, "name", float(np.ptp(limits[0])) / size, NAME_SIZE),
        dots.mark_point(filled=True, size=40, opacity=1, color=CATEGORICAL[0]).encode(
            x, y, tooltip=["item:N"]
        ),
    ).properties(title=title, width=size, height=size, config=CONFIG)


def arrangement_figure(found: Any) -> Any:
    """Draw the same as a matplotlib figure, half a page wide."""
    from matplotlib.figure import Figure

    points, line, title, limits = _parts(found)
    figure = Figure(figsize=(3.5, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(line["x"], line["y"], color=CATEGORICAL[1], lw=1.2)
    axes.plot(points["x"], points["y"], "o", color=CATEGORICAL[0], ms=4)
    style: dict[str, Any] = {"textcoords": "offset points", "va": "center", "parse_math": False}
    for name, x, y in points[["name", "x", "y"]].to_numpy():
        angle = np.arctan2(y, x)  # away from the middle, where a ring has room
        away, side = (4 * np.cos(angle), 6 * np.sin(angle)), "right" if x < 0 else "left"
        axes.annotate(name, (x, y), away, size=8, ha=side, **style)
    axes.set(xlim=limits[0], ylim=limits[1])
    axes.set_title(title, size=9)
    axes.set_xlabel(AXES[0], size=8)
    axes.set_ylabel(AXES[1], size=8)
    axes.tick_params(labelsize=7)
    return figure
