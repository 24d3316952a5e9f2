"""Pictures of the points and the geometries that the study `temporal` stores."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes

from shapehappens.data.tasks.clock import PHASES
from shapehappens.data.tasks.dates import SEASONS, TEMPERATURES, season_index
from shapehappens.plots.theme import CATEGORICAL, CYCLIC, RISING, blend
from shapehappens.store import Tables

from ..published import PERIODS
from ..summaries import reported_shape
from .charts import panels
from .portraits import across_a_line, portrait

CLASSES = {"date_season": SEASONS, "date_temperature": TEMPERATURES, "time_of_day_phase": PHASES}
LOGS = ["duration", "periodic"]
LINES = [*LOGS, "date_temperature"]  # lines and two classes have one component
UNITS = {"duration": "{:g} days", "periodic": "every {:g} days", "time_of_day": "{:g} h"}
INTERVALS = {1: "a day", 7: "a week", 30: "a month", 365: "a year", 1461: "4 years"}
REACH = 1.3  # of the shape's radius
ROW_WIDTH = 540  # pixels that a row of panels shares, without their names
AS_GIVEN = alt.Color("colour:N", scale=None)


def shown_values(tables: Tables, model: str, task: str) -> pd.DataFrame:
    """Return each of a model's points' ``name``, its ``colour`` and the nearest ``landmark``."""
    shown = tables["shown"].query("model == @model and task == @task").reset_index(drop=True)
    labels = shown["label"]
    if task == "date_season":  # the authors count the seasons from winter, and we from spring
        labels = shown["day"].astype(int).map(season_index)
    if task in CLASSES:
        names = landmarks = labels.map(dict(enumerate(CLASSES[task])))
    elif task == "date":
        dates = pd.to_datetime(labels.astype(int).astype(str), format="%j").dt
        names, landmarks = dates.strftime("%d %B"), dates.strftime("%b")
    else:
        names = labels.map(UNITS.get(task, "{:g}").format)
        landmarks = labels.map(lambda label: _landmark(task, label))
    return pd.DataFrame({"name": names, "colour": _colours(task, labels), "landmark": landmarks})


def _landmark(task: str, label: float) -> str:
    if task in LOGS:
        return next((name for days, name in INTERVALS.items() if 0.8 < label / days < 1.25), "")
    if task == "time_of_day":
        return f"{3 * round(label / 3) % 24}:00"
    return str(20 * round(label / 20))


def _colours(task: str, labels: pd.Series) -> list[str]:
    if task in CLASSES:
        return [CATEGORICAL[int(label)] for label in labels]
    if task in PERIODS:
        return blend(CYCLIC, labels.to_numpy() / PERIODS[task])
    amounts = np.log(labels) if task in LOGS else labels
    # The last tenth of the palette is too pale for a white page.
    return blend(RISING, np.interp(amounts, [amounts.min(), amounts.max()], [0, 0.9]))


def projection(tables: Tables, model: str, task: str, site: str) -> pd.DataFrame:
    """Return the held-out points of one model, task and site, at the layer that scores best."""
    cell = "model == @model and task == @task and site == @site"
    layer = reported_shape(tables["scores"].query(cell))["layer"].item()
    shown = shown_values(tables, model, task)
    cloud = tables["points"].query(f"{cell} and layer == @layer").set_index("axis")
    axes = cloud[[str(point) for point in shown.index]].T.set_axis(shown.index) / 100
    x, y = (across_a_line(len(shown)), axes["x"]) if task in LINES else (axes["x"], axes["y"])
    return shown.assign(x=x, y=y, layer=layer, model=model, site=site)


def months_seen(tables: Tables, model: str) -> pd.DataFrame:
    """Place the months' mean states, in the middle layer, along their two principal components.

    Their order is used only to turn the page, so that January lies at the top.
    """
    geometry = tables["geometry"].query("model == @model")["geometry"].item()
    count, middle = len(geometry.values), len(geometry.layers) // 2
    centring = np.eye(count) - 1 / count
    variances, axes = np.linalg.eigh(centring @ geometry.inner_products[middle] @ centring)
    points = axes[:, -2:] * np.sqrt(variances[-2:])
    points *= 0.9 * REACH / np.linalg.norm(points, axis=1).max()
    turns = np.arange(count) / count
    clock = np.column_stack([np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)])
    x, y = (points @ orthogonal_procrustes(points, clock)[0]).T.round(2)
    names = [str(value) for value in geometry.values]
    shown = {"name": names, "colour": blend(CYCLIC, turns + 0.5 / count), "step": turns}
    return pd.DataFrame(shown).assign(
        landmark=[name[:3] for name in names], x=x, y=y, layer=geometry.layers[middle], model=model
    )


def side_by_side(parts: Sequence[pd.DataFrame], by: str = "model", columns: int = 2) -> Any:
    """Draw some `projection`s, or some `months_seen`, in a panel each."""
    points = pd.concat(parts)
    points["is_control"] = points["model"].str.contains("untrained")
    size = ROW_WIDTH // max(min(columns, len(parts)), 2)
    joined = "step" if "step" in points else None
    tooltip = ["name", "layer"]
    drawn = portrait(
        points, AS_GIVEN, "landmark", size=size, reach=REACH, joined=joined, tooltip=tooltip
    )
    return panels(drawn, points, by, columns)
