"""The same pictures as matplotlib figures, at the width of a page. They leave pyplot alone."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from . import causal
from .names import shortened
from .theme import CATEGORICAL, CYCLIC, RISING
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

WIDTH = 7.0  # inches
FONT = 8
MOST_JOINED = 300  # values whose means are joined by a line, which shows a helix as one
MARKS = "os^DPv"


def discovery_figure(found: Any) -> Figure:
    """Draw a `Discovery`: the rows without their labels and with them, above the evidence."""
    figure = Figure(figsize=(WIDTH, 5.4), layout="constrained")
    top, bottom = _halves(figure, 3, 2)
    views = discovery_views(found)
    is_solid = found.projection is not None and "z" in found.projection
    for at, view in enumerate(views, 1):
        _view(top, (1, len(views), at), view, is_solid, has_key=at == len(views))
    table, colours, measures = evidence(found)
    panels = bottom.subplots(1, len(measures), squeeze=False)[0]
    for axes, (column, title, control) in zip(panels, measures, strict=True):
        _evidence(axes, table, colours, column, title, control or "")
    if table["layer"].nunique() > 1:
        _legend(panels[-1], 1)
    return figure


def decomposition_figure(found: Any) -> Figure:
    """Draw a `Decomposition`: its shares and spectrum, above the rows as each part places them."""
    views = decomposition_views(found)
    rows = (len(views) + 1) // 2
    figure = Figure(figsize=(WIDTH, 2 + 2.7 * rows), layout="constrained")
    top, bottom = _halves(figure, 2, 2.7 * rows)
    axes = top.subplots(1, 1 + (found.spectrum is not None), squeeze=False)[0]
    axes[0].barh(range(len(found.parts)), found.parts["share"], color=CATEGORICAL[0])
    axes[0].set_yticks(range(len(found.parts)), found.titles, parse_math=False)
    axes[0].invert_yaxis()
    axes[0].xaxis.set_major_formatter(PercentFormatter(1))
    _style(axes[0], "No part was found" * found.parts.empty, "share of the variance", "")
    if found.spectrum is not None:
        for at, (label, table) in enumerate(found.spectrum.groupby("label", sort=False)):
            colour = CATEGORICAL[at % len(CATEGORICAL)]
            axes[1].semilogx(
                table["period"], table["ratio"], lw=0.8, color=colour, label=str(label)
            )
        axes[1].xaxis.set_major_formatter("{x:g}")
        axes[1].xaxis.set_minor_formatter(lambda x, _: f"{x:g}" * (f"{x:e}"[0] in "25"))
        _style(axes[1], "", "period", "power ÷ its neighbours'")
        _legend(axes[1], 1)
    for at, view in enumerate(views, 1):
        _view(bottom, (rows, 2, at), view, at > 1, has_key=True)
    return figure


def comparison_figure(compared: Any) -> Figure:
    """Draw a `Comparison`: the agreement and the order by depth, above each result's values."""
    views, curves, table = comparison_views(compared), order_by_depth(compared), compared.agreement
    rows, panels = (len(views) + 1) // 2, (not table.empty) + (not curves.empty)
    heights = max(2.2, 1 + 0.25 * len(table)) if panels else 0.01, 2.4 * rows
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    top, bottom = _halves(figure, *heights)
    if not table.empty:
        axes = top.add_subplot(1, panels, 1)
        _grid(axes, table, "{:z.2f}", 1)
        axes.set_xticklabels(list(map(str, table)), rotation=30, ha="right", parse_math=False)
        _style(axes, "Agreement", "", "")
    if not curves.empty:
        axes = top.add_subplot(1, panels, panels)
        for at, (name, own) in enumerate(curves.groupby("result", sort=False)):
            turn, colour = divmod(at, len(CATEGORICAL))
            style = {"color": CATEGORICAL[colour], "marker": MARKS[turn % len(MARKS)], "ms": 2.5}
            axes.plot(own["depth"], own["alignment"], lw=1.2, label=name, **style)
        _style(axes, "", DEPTH, BEST_ALIGNMENT)
        _legend(axes, 1)
    for at, view in enumerate(views, 1):
        _view(bottom, (rows, 2, at), view, is_solid=False, has_key=True)
    return figure


def causal_figure(found: Any) -> Figure:
    """Draw a `CausalResult`: the orders, and the answers after each move."""
    if found.table.empty:
        figure = Figure(figsize=(WIDTH, 1.4), layout="constrained")
        axes, bars = figure.subplots(), causal.accuracies(found)[::-1]
        axes.barh(bars["who"], bars["accuracy"], color=causal.CONTROL)
        axes.set(xlim=(0, 1))
        _style(axes, causal.NO_EDIT, "accuracy", "")
        return figure
    heights = 0.9 + 0.25 * found.orders["layer"].nunique(), 3.2
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    top, bottom = _halves(figure, *heights)
    _orders(top.subplots(), found.orders)
    _paths(bottom, found.path)
    return figure


def _orders(axes: Any, orders: pd.DataFrame) -> None:
    layers, is_true = "layer " + orders["layer"].astype(str), orders["order"] == 0
    for rows, name, colour in (
        (~is_true, "shuffled", causal.CONTROL),
        (is_true, "true order", causal.OWN),
    ):
        style = {"color": colour, "ms": 10, "mew": 2, "alpha": 0.8, "clip_on": False}
        axes.plot(orders.loc[rows, "gain"], layers[rows], "|", label=name, **style)
    axes.set_ylim(layers.nunique() - 0.5, -0.5)
    _style(axes, causal.STEERING, causal.GAIN, "")
    _legend(axes, 1)


def _paths(figure: Any, table: pd.DataFrame) -> None:
    figure.suptitle(causal.ON_THE_WAY.format(table["layer"].iloc[0]), size=FONT + 1)
    for axes, (name, rows) in zip(figure.subplots(1, 2), table.groupby("path"), strict=True):
        cells = rows.pivot(index="answer", columns="stop", values="probability")[::-1]
        _grid(axes, (100 * cells).mask(cells == 0), "{:.0f}", 100)
        _style(axes, f"{name} (% of prompts)", causal.MOVED, causal.ANSWERED)


def _grid(axes: Any, table: pd.DataFrame, form: str, darkest: float) -> None:
    axes.imshow(table, cmap="Blues", vmin=0, vmax=darkest, aspect="auto")
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        if not np.isnan(value):
            colour = "white" if value > 0.55 * darkest else "black"
            style = {"ha": "center", "va": "center", "size": FONT - 1, "color": colour}
            axes.text(column, row, form.format(value), **style)
    axes.set_xticks(range(table.shape[1]), table.columns, parse_math=False)
    axes.set_yticks(range(table.shape[0]), table.index, parse_math=False)


def _halves(figure: Figure, top: float, bottom: float) -> Any:
    return figure.subfigures(2, height_ratios=[top, bottom])


def _view(
    figure: Any, place: tuple[int, int, int], view: View, is_solid: bool, has_key: bool
) -> None:
    names = ["x", "y", "z"] if is_solid and "z" in view.points else ["x", "y"]
    axes = figure.add_subplot(*place, projection="3d" if len(names) == 3 else None)
    style = {"s": 9 if len(view.points) > 50 else 24, "alpha": 0.85, "linewidths": 0}
    if (colours := view.legend) is None:
        palette = LinearSegmentedColormap.from_list("labels", CYCLIC if view.period else RISING)
        norm = Normalize(0, view.period) if view.period else LogNorm() if view.is_log else None
        columns = view.points[names].to_numpy().T
        dots = axes.scatter(*columns, c=view.points["value"], cmap=palette, norm=norm, **style)
        if has_key and view.is_ordered:
            bar = figure.colorbar(dots, ax=axes, shrink=0.7, pad=0.14 if len(names) == 3 else 0.04)
            bar.set_label(view.unit, size=FONT)
            bar.ax.tick_params(labelsize=FONT - 1)
    else:
        short = shortened(colours, 20)
        for at, (label, colour) in enumerate(colours.items()):
            columns = view.points.loc[view.points["label"] == label, names].to_numpy().T
            mark = MARKS[0 if view.is_ordered else at // len(CATEGORICAL)]
            axes.scatter(*columns, color=colour, marker=mark, label=short[label], **style)
        if has_key:
            _legend(axes, 1 + (len(colours) - 1) // 16)
    name = view.axis.removesuffix(" component") if len(names) == 3 else view.axis
    titles = [f"{name} {number}" for number in (1, 2, 3)]
    _style(axes, "\n".join(view.title), titles[0], "random height" if view.is_strip else titles[1])
    for axis in names:
        getattr(axes, f"{axis}axis").set_major_locator(MaxNLocator(4))
    if len(names) == 3:
        if view.is_ordered and view.is_one_label and view.points["rank"].nunique() <= MOST_JOINED:
            path = view.points.groupby("rank")[names].mean().to_numpy().T
            axes.plot(*path, color="grey", lw=0.4, alpha=0.7)
        axes.set_zlabel(titles[2], size=FONT, labelpad=-4)
        axes.tick_params(pad=-2)
        axes.xaxis.labelpad = axes.yaxis.labelpad = -4
        axes.set_box_aspect(np.ptp(view.points[names].to_numpy(), axis=0) + 1e-3, zoom=0.8)
    elif view.is_strip:
        axes.set(ylim=(-2, 2), yticks=[])
    else:
        axes.set_aspect("equal", "datalim")


def _evidence(
    axes: Any, table: pd.DataFrame, colours: dict[str, str], column: str, title: str, control: str
) -> None:
    if table["layer"].nunique() == 1:
        axes.barh(range(len(table)), table[column], color=list(colours.values()))
        axes.set_yticks(range(len(table)), table["shape"], parse_math=False)
        if control:
            axes.plot(table[control], range(len(table)), "o", mfc="white", mec="black", ms=4)
        axes.invert_yaxis()
        return _style(axes, f"White dot: {control}" * bool(control), title, "")
    for shape, rows in table.groupby("shape", sort=False):
        axes.plot(rows["layer"], rows[column].clip(-1), color=colours[shape], lw=1.2, label=shape)
        if control:
            axes.plot(rows["layer"], rows[control].clip(-1), "--", color=colours[shape], lw=0.7)
    axes.axhline(0, color="grey", lw=0.5)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _style(axes, f"Dashed: {control}" * bool(control), "layer", title)


def _style(axes: Any, title: str, across: str, up: str) -> None:
    # Labels are the user's text, in which a dollar sign is no formula.
    axes.set_title(title, size=FONT + 1, parse_math=False)
    axes.set_xlabel(across, size=FONT)
    axes.set_ylabel(up, size=FONT)
    axes.tick_params(which="both", labelsize=FONT - 1)


def _legend(axes: Any, columns: int) -> None:
    place = (1.15 if axes.name == "3d" else 1, 0.5)
    style = {"frameon": False, "fontsize": FONT - 1, "columnspacing": 0.5, "handletextpad": 0.3}
    legend = axes.legend(loc="center left", bbox_to_anchor=place, ncols=columns, **style)
    for text in legend.get_texts():
        text.set_parse_math(False)
