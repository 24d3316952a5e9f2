"""Projections of the temporal tasks: the gallery, and what the explorer shows."""

from collections.abc import Callable, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.experiments.pages.charts import bars, scatter, strip, with_spread
from shapehappens.manifolds.ridge import PAPER_ALPHA
from shapehappens.plots.theme import (
    CATEGORICAL,
    CYCLIC,
    RISING,
    SCORE,
    amount_colour,
    blend,
    cycle_colour,
)

from ..temporal_shapes import FEATURES
from .explorer import explorer_chart

Prompts = Callable[[str, str], pd.DataFrame]

_CLASSES = {
    "date_season": ["spring", "summer", "autumn", "winter"],
    "date_temperature": ["cold", "warm"],
    "time_of_day_phase": ["night", "morning", "afternoon", "evening"],
}
_CYCLES = {"date": (365, "day of year"), "time_of_day": (24, "hour")}
_LOGS = {"duration": "days long", "periodic": "days between"}
_INTERVALS = {1: "a day", 7: "a week", 30: "a month", 365: "a year"}
_LEGENDS = {
    **{task: dict(enumerate(names)) for task, names in _CLASSES.items()},
    "date": {15: "Jan", 74: "Mar", 135: "May", 196: "Jul", 258: "Sep", 319: "Nov"},
    "time_of_day": {hour: f"{hour}:00" for hour in range(0, 24, 4)},
    "notable": {year: str(year) for year in range(1900, 2001, 25)},
    **dict.fromkeys(_LOGS, _INTERVALS | {1461: "4 years"}),
}
_STRIPS = [*_LOGS, "date_temperature"]  # lines and two classes have one component


def task_colour(task: str) -> alt.Color:
    """Colour a column ``label`` as suits a task; class tasks use the column ``name``."""
    if task in _CLASSES:
        return alt.Color("name:N", scale=alt.Scale(domain=_CLASSES[task]), title=None)
    if task in _CYCLES:
        return cycle_colour("label", *_CYCLES[task])
    return amount_colour("label", _LOGS.get(task, "year"), log=task in _LOGS)


def named(task: str, prompts: pd.DataFrame) -> pd.DataFrame:
    """Add the ``name`` of each label: its class, or else its group, with an event's year."""
    if task in _CLASSES:
        return prompts.assign(name=prompts["label"].map(dict(enumerate(_CLASSES[task]))))
    year = prompts["label"].map(" ({})".format) if task == "notable" else ""
    return prompts.assign(name=prompts["group"] + year)


def _shown(
    tables: dict[str, pd.DataFrame], prompts: Prompts, model: str, task: str
) -> pd.DataFrame:
    """Return the held-out prompts of a model and task, in the order of their stored points."""
    rows = tables["shown"].query("model == @model and task == @task")["row"]
    return named(task, prompts(model, task).iloc[rows]).reset_index(drop=True)


def projection(
    tables: dict[str, pd.DataFrame], prompts: Prompts, model: str, task: str, site: str
) -> pd.DataFrame:
    """Return the held-out points of one cell of the grid, at the layer chosen without them."""
    cell = "model == @model and task == @task and site == @site"
    layer = tables["verdicts"].query(cell)["shown_layer"].item()
    shown = _shown(tables, prompts, model, task)
    cloud = tables["points"].query(f"{cell} and layer == @layer").set_index("axis")
    axes = cloud[[str(point) for point in shown.index]].T.set_axis(shown.index) / 100
    y = 0.0 if task in _STRIPS else axes["y"]
    return shown[["label", "name", "text"]].assign(x=axes["x"], y=y, layer=layer)


def gallery(
    tables: dict[str, pd.DataFrame], prompts: Prompts, task: str, site: str, models: Sequence[str]
) -> Any:
    """Draw a task's projection above its scores, for each model side by side."""
    size = min(190, 480 // len(models))
    cells = [projection(tables, prompts, model, task, site).assign(model=model) for model in models]
    points = pd.concat(cells)
    # The models share their prompts, so each travels once.
    points["id"], texts = pd.factorize(points.pop("text"))
    lookup = alt.LookupData(
        pd.DataFrame({"id": range(len(texts)), "prompt": texts}), "id", ["prompt"]
    )
    scores = with_spread(
        tables["scores"].query("task == @task and site == @site and model in @models")
    )
    draw = strip if task in _STRIPS else scatter
    cloud = draw(points, task_colour(task), size=size, tooltip=["prompt:N", "name", "layer"])
    cloud = cloud.transform_lookup("id", lookup)
    ranking = bars(
        scores[["model", "shape", "score", "low", "high", "shuffled"]],
        "score",
        SCORE,
        control="shuffled",
        width=size,
        step=12,
    )

    def side_by_side(chart: Any, *title: str) -> Any:
        header = alt.Header(title=None, labelFontSize=10)
        column = alt.Column("model:N", sort=list(models), header=header)
        return chart.facet(column=column, spacing=14, title=alt.Title(list(title), anchor="start"))

    fit = f'fitted to {FEATURES[task].expected} with our penalty, alpha="auto"'
    return alt.vconcat(
        side_by_side(cloud, f"{task} at {site}: held-out prompts,", fit),
        side_by_side(ranking, f"Scores with the paper's penalty, α = {PAPER_ALPHA}"),
    ).resolve_scale(color="independent")


def explorer(tables: dict[str, pd.DataFrame], prompts: Prompts) -> Any:
    """Draw any model, task, site and layer, as the reader chooses."""
    samples = {}
    for model, task in tables["shown"][["model", "task"]].drop_duplicates().to_numpy():
        shown = _shown(tables, prompts, model, task)
        samples[model, task] = shown.assign(colour=_colours(task, shown["label"].tolist()))
    keys = [
        {"task": task, "name": name, "colour": colour, "place": at / len(legend)}
        for task, legend in _LEGENDS.items()
        for at, (name, colour) in enumerate(
            zip(legend.values(), _colours(task, list(legend)), strict=True)
        )
    ]
    return explorer_chart(tables["points"], samples, pd.DataFrame(keys), _STRIPS)


def _colours(task: str, labels: Sequence[float]) -> list[str]:
    if task in _CLASSES:
        return [CATEGORICAL[int(label)] for label in labels]
    if task in _CYCLES:
        return blend(CYCLIC, np.array(labels) / _CYCLES[task][0])
    scale: Any = np.log if task in _LOGS else np.array
    ends = scale([min(_LEGENDS[task]), max(_LEGENDS[task])])
    return blend(RISING, np.interp(scale(labels), ends, [0, 1]))
