"""Globes that a reader can turn, of the places that the study `cities` stores."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.plots.theme import CATEGORICAL

from .portraits import NAME_SIZE

CONTINENTS = ["Europe", "South America", "Asia", "Africa", "North America", "Oceania"]
TILT = 15  # degrees north: the latitude that faces the reader
_SINE, _COSINE = np.sin(np.radians(TILT)), np.cos(np.radians(TILT))
_IS_IN_FRONT = (
    f"{_SINE:.4f} * sin(datum.latitude * PI / 180) + {_COSINE:.4f}"
    " * cos(datum.latitude * PI / 180) * cos((datum.longitude - facing) * PI / 180) > 0"
)


def as_placed(points: pd.DataFrame) -> pd.DataFrame:
    """Push the points ``x``, ``y`` and ``z`` out onto the globe."""
    x, y, z = (points[axis] for axis in "xyz")
    latitude, longitude = np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)
    return points.assign(latitude=np.degrees(latitude), longitude=np.degrees(longitude))


def globes(places: Mapping[str, pd.DataFrame], columns: int = 2, width: int = 600) -> Any:
    """Draw a globe of cities under each title, and one slider that turns them all.

    The first globe names the continents, and so serves as the key to the colours.
    """
    slider = alt.binding_range(min=-180, max=180, step=5, name="longitude")
    drawn = [
        _globe(cities, width // columns, is_key=not at).properties(title=title)
        for at, (title, cities) in enumerate(places.items())
    ]
    whole = alt.concat(*drawn, columns=columns)
    return whole.add_params(alt.param(name="facing", value=-15, bind=slider))


def _globe(cities: pd.DataFrame, size: int, is_key: bool) -> Any:
    outline = alt.Chart(alt.sphere()).mark_geoshape(stroke="#999999", fill="#f6f8fa", aria=False)
    grid = alt.Chart(alt.graticule(step=[30, 30])).mark_geoshape(
        stroke="#dddddd", strokeWidth=0.7, filled=False, aria=False
    )
    rows = cities[["city", "continent", "latitude", "longitude"]].round(1)
    places = alt.Longitude("longitude:Q"), alt.Latitude("latitude:Q")
    palette = alt.Scale(domain=CONTINENTS, range=CATEGORICAL)
    dots = alt.Chart(rows).transform_filter(_IS_IN_FRONT).mark_circle(size=size // 8, opacity=0.85)
    colour = alt.Color("continent:N", scale=palette, legend=None)
    layers = [outline, grid, dots.encode(*places, colour, tooltip=["city", "continent"])]
    if is_key:
        middles = rows.groupby("continent", as_index=False)[["latitude", "longitude"]].median()
        names = (
            alt.Chart(middles).transform_filter(_IS_IN_FRONT).encode(*places, text="continent:N")
        )
        style: dict[str, Any] = {"fontSize": NAME_SIZE, "fontWeight": "bold", "clip": False}
        halo = names.mark_text(stroke="white", strokeWidth=3, aria=False, **style)
        layers += [halo, names.mark_text(**style)]
    view: dict[str, Any] = {"scale": size / 2 - 2, "translate": [size / 2, size / 2]}
    turned = alt.layer(*layers).project(
        "orthographic", rotate=alt.ExprRef(f"[-facing, {-TILT}]"), **view
    )
    return turned.properties(width=size, height=size, view={"stroke": None})
