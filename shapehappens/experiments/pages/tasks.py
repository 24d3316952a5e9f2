"""Pictures of the points that the study `temporal` stores."""

from typing import Any

import altair as alt
import pandas as pd

from shapehappens.data.tasks.clock import PHASES
from shapehappens.data.tasks.dates import SEASONS, TEMPERATURES, season_index
from shapehappens.plots.theme import amount_colour, cycle_colour
from shapehappens.store import Tables

from ..summaries import reported_shape
from . import charts

CLASSES = {"date_season": SEASONS, "date_temperature": TEMPERATURES, "time_of_day_phase": PHASES}
CYCLES = {"date": (365, "day of year"), "time_of_day": (24, "hour")}
LOGS = {"duration": "days long", "periodic": "days between"}
UNITS = {"duration": "{:g} days", "periodic": "every {:g} days", "time_of_day": "{:g} h"}
STRIPS = [*LOGS, "date_temperature"]  # lines and two classes have one component


def task_colour(task: str) -> alt.Color:
    """Colour a column ``label`` as suits a task; class tasks use the column ``name``."""
    if task in CLASSES:
        return alt.Color("name:N", scale=alt.Scale(domain=list(CLASSES[task])), title=None)
    if task in CYCLES:
        return cycle_colour("label", *CYCLES[task])
    return amount_colour("label", LOGS.get(task, "year"), log=task in LOGS)


def shown_values(tables: Tables, model: str, task: str) -> pd.DataFrame:
    """Return the ``label`` and its ``name`` for each of a model's points."""
    shown = tables["shown"].query("model == @model and task == @task").reset_index(drop=True)
    labels = shown["label"]
    if task == "date_season":  # the authors count the seasons from winter, and we from spring
        labels = shown["day"].astype(int).map(season_index)
    if task in CLASSES:
        names = labels.map(dict(enumerate(CLASSES[task])))
    elif task == "date":
        names = pd.to_datetime(labels.astype(int).astype(str), format="%j").dt.strftime("%d %B")
    else:
        names = labels.map(UNITS.get(task, "{:g}").format)
    return pd.DataFrame({"label": labels, "name": names})


def projection(tables: Tables, model: str, task: str, site: str) -> pd.DataFrame:
    """Return the held-out points of one model, task and site, at the layer that scores best."""
    cell = "model == @model and task == @task and site == @site"
    layer = reported_shape(tables["scores"].query(cell))["layer"].item()
    shown = shown_values(tables, model, task)
    cloud = tables["points"].query(f"{cell} and layer == @layer").set_index("axis")
    axes = cloud[[str(point) for point in shown.index]].T.set_axis(shown.index) / 100
    y = 0.0 if task in STRIPS else axes["y"]
    return shown.assign(x=axes["x"], y=y, layer=layer, model=model, site=site)


def clouds(points: pd.DataFrame, task: str, size: int) -> Any:
    """Draw some of a task's `projection`s, ready to be parted into panels."""
    draw = charts.strip if task in STRIPS else charts.scatter
    return draw(points, task_colour(task), size=size, tooltip=["name", "layer"])
