"""The playground: a planted shape, a level of noise and a hypothesis, as the reader chooses."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.plots.theme import CATEGORICAL, cycle_colour, in_order

from ..pages.charts import second_axis, spread

_REACH = 1.5


def playground(cases: pd.DataFrame, labels: np.ndarray) -> Any:
    """Draw one case at a time. `cases` has `discover`'s table, and ``points`` for the `labels`."""
    measures = ["score", "chance", "order_alignment"]
    data = cases[["truth", "level", "sigma", "shape", "verdict", *measures]].round(2)
    for index, axis in enumerate("xy"):
        data[axis] = [" ".join(f"{v:.2f}" for v in points[:, index]) for points in cases["points"]]

    def menu(column: str, title: str) -> Any:
        bind = alt.binding_select(options=in_order(cases[column]), name=title)
        return alt.param(name=f"chosen_{column}", value="circular", bind=bind)

    slider = alt.binding_range(min=0, max=int(cases["level"].max()), step=1, name="noise level")
    case = alt.Chart().transform_filter("datum.truth == chosen_truth && datum.level == level")
    guess = case.transform_filter("datum.shape == chosen_shape")
    scale = alt.Scale(domain=[-_REACH, _REACH], clamp=True, nice=False)
    is_line = "indexof(chosen_shape, 'linear') >= 0"
    height, height_title = second_axis(is_line, scale, 280)
    cloud = (
        guess.transform_calculate(
            across="split(datum.x, ' ')",
            up=f"{is_line} ? {spread(len(labels)).tolist()} : split(datum.y, ' ')",
            label=str(labels.tolist()),
        )
        .transform_flatten(["across", "up", "label"])
        .transform_calculate(across="+datum.across", up="+datum.up")
        .mark_circle(size=60, opacity=0.85)
        .encode(
            alt.X("across:Q", scale=scale, title="component 1"),
            height,
            cycle_colour("label", 12, "label").legend(orient="bottom"),
            tooltip="label:Q",
        )
    )
    words = (
        "['Planted: ' + datum.truth + ', under noise of σ = ' + datum.sigma, "
        "'Guess: ' + datum.shape, 'Verdict: ' + datum.verdict]"
    )
    note = (
        guess.transform_calculate(words=words)
        .mark_text(align="left", x=-40, y=-50, fontSize=13, lineHeight=17)
        .encode(text="words:N")
    )
    rows = case.encode(alt.Y("shape:N", sort=in_order(cases["shape"]), title=None))
    is_chosen = alt.when("datum.shape == chosen_shape")
    bars = rows.mark_bar(color=CATEGORICAL[0]).encode(
        opacity=is_chosen.then(alt.value(1)).otherwise(alt.value(0.35))
    )

    def along(column: str, title: str, top: float) -> alt.X:
        return alt.X(f"{column}:Q", title=title, scale=alt.Scale(domain=[0, top], clamp=True))

    top, title = float(np.ceil(cases["score"].max())), "the paper's score"
    dots = rows.mark_point(fill="white", stroke="black", strokeWidth=1, opacity=1)
    scores = bars.encode(along("score", title, top)) + dots.encode(along("chance", title, top))
    aligned = bars.encode(along("order_alignment", "alignment", 1))
    sides = alt.vconcat(*(chart.properties(width=170, height=110) for chart in (scores, aligned)))
    return alt.hconcat(
        (cloud + note + height_title).properties(width=280, height=280), sides, data=data
    ).add_params(
        menu("truth", "planted"),
        alt.param(name="level", value=1, bind=slider),
        menu("shape", "guess"),
    )
