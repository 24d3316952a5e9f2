"""Pictures of the points that the study `temporal` stores."""

import altair as alt
import pandas as pd

from shapehappens.data.tasks import make_task
from shapehappens.data.tasks.clock import PHASES
from shapehappens.data.tasks.dates import SEASONS, TEMPERATURES
from shapehappens.plots.theme import amount_colour, cycle_colour
from shapehappens.store import Tables

from ..summaries import reported_shape

CLASSES = {"date_season": SEASONS, "date_temperature": TEMPERATURES, "time_of_day_phase": PHASES}
CYCLES = {"date": (365, "day of year"), "time_of_day": (24, "hour")}
LOGS = {"duration": "days long", "periodic": "days between"}
STRIPS = [*LOGS, "date_temperature"]  # lines and two classes have one component


def task_colour(task: str) -> alt.Color:
    """Colour a column ``label`` as suits a task; class tasks use the column ``name``."""
    if task in CLASSES:
        return alt.Color("name:N", scale=alt.Scale(domain=list(CLASSES[task])), title=None)
    if task in CYCLES:
        return cycle_colour("label", *CYCLES[task])
    return amount_colour("label", LOGS.get(task, "year"), log=task in LOGS)


def shown_prompts(tables: Tables, model: str, task: str) -> pd.DataFrame:
    """Return those of our prompts that a model's points stand for, with each label's ``name``."""
    shown = tables["shown"]
    rows = shown["row"][(shown["model"] == model) & (shown["task"] == task)]
    prompts = make_task(task, int(rows.max()) + 1).iloc[rows].reset_index(drop=True)
    if task in CLASSES:
        return prompts.assign(name=prompts["label"].map(dict(enumerate(CLASSES[task]))))
    year = prompts["label"].map(" ({})".format) if task == "notable" else ""
    return prompts.assign(name=prompts["group"] + year)


def projection(tables: Tables, model: str, task: str, site: str) -> pd.DataFrame:
    """Return the held-out points of one model, task and site, at the layer that scores best."""
    cell = "model == @model and task == @task and site == @site"
    layer = reported_shape(tables["scores"].query(cell))["layer"].item()
    shown = shown_prompts(tables, model, task)
    cloud = tables["points"].query(f"{cell} and layer == @layer").set_index("axis")
    axes = cloud[[str(point) for point in shown.index]].T.set_axis(shown.index) / 100
    y = 0.0 if task in STRIPS else axes["y"]
    return shown[["label", "name", "text"]].assign(x=axes["x"], y=y, layer=layer)
