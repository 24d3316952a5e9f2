"""Charts of what `causal_test` measured."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .theme import CATEGORICAL, in_order

OWN, CONTROL = CATEGORICAL[3], "#777777"
SHARE = alt.Scale(domain=[0, 1], clamp=True)
NO_EDIT = "No edit was made"
STEERING, GAIN = "Moving the shape to the farthest value", "gain of that value's answer (nats)"
ON_THE_WAY = "The answers after each move, at layer {}"
MOVED, ANSWERED = "steps that the state was moved", "steps that the answer moved"


def accuracies(found: Any) -> pd.DataFrame:
    """Return the model's accuracy beside that of guessing."""
    return pd.DataFrame(
        {"who": ["the model", "guessing"], "accuracy": [found.accuracy, found.chance]}
    )


def causal_chart(found: Any) -> Any:
    """Stack the two charts below. If no edit was made, show the model's accuracy."""
    if found.table.empty:
        return (
            alt.Chart(accuracies(found), width=260, title=NO_EDIT)
            .mark_bar(color=CONTROL)
            .encode(alt.X("accuracy:Q", scale=SHARE), alt.Y("who:N", sort=None, title=None))
        )
    parts = true_among_orders(found.orders), path_grid(found.path)
    return alt.vconcat(*parts, spacing=28).resolve_scale(color="independent")


def true_among_orders(orders: pd.DataFrame) -> Any:
    """Draw each order's gain, with the true order marked."""
    data = orders.assign(
        order=np.where(orders["order"] == 0, "true order", "shuffled"),
        layer="layer " + orders["layer"].astype(str),
    )
    kinds = ["true order", "shuffled"]
    return (
        alt.Chart(data[::-1], width=300, height=alt.Step(24), title=STEERING)
        .mark_tick(thickness=2.5, size=16, opacity=0.8)
        .encode(
            alt.X("gain:Q", title=GAIN),
            alt.Y("layer:N", sort=in_order(data["layer"]), title=None),
            alt.Color(
                "order:N", scale=alt.Scale(domain=kinds, range=[OWN, CONTROL]), title=None
            ).legend(orient="top"),
            tooltip=["order", alt.Tooltip("gain:Q", format=".2f")],
        )
    )


def path_grid(path: pd.DataFrame) -> Any:
    """Draw which answers the model gives after each move. Following it exactly is the diagonal."""
    shade = alt.Color("probability:Q", scale=alt.Scale(scheme="blues", domain=[0, 1]))
    cells = alt.Chart(path, width=170, height=170).mark_rect()
    return cells.encode(
        alt.X("stop:O", title=MOVED).axis(labelAngle=0),
        alt.Y("answer:O", title=ANSWERED, sort="descending"),
        shade.title("prompts").legend(format="%"),
        tooltip=alt.Tooltip("probability:Q", format=".0%"),
    ).facet(column=alt.Column("path:N", title=None), title=ON_THE_WAY.format(path["layer"].iloc[0]))
