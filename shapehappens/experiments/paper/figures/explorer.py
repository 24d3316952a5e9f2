"""The chart that slides through the layers of any model, on any task."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shapehappens.experiments.pages.charts import second_axis, spread
from shapehappens.plots.theme import in_order

# A coordinate travels as one of these characters, which keeps the page small.
_DIGITS = "".join(chr(code) for code in range(40, 127) if chr(code) not in "<>\\")
_REACH = 1.5
_SIZE = 380
_SHOWN = ["text", "name", "colour", "height"]


def explorer_chart(
    points: pd.DataFrame,
    samples: Mapping[tuple[str, str], pd.DataFrame],
    keys: pd.DataFrame,
    strips: Sequence[str],
) -> Any:
    """Draw the stored `points` of the model, task, site and layer that the reader chooses.

    `samples` gives each point's ``text``, ``name`` and ``colour``, by model and task. `keys` gives
    each ``task`` its legend. The tasks in `strips` have one component.
    """
    frames, labels = _packed(points, samples, strips)
    depths = frames.groupby("model", sort=False)["last"].max()
    tasks = frames.groupby("model", sort=False)["task"].agg(in_order)

    def by_model(values: pd.Series) -> str:
        return f"{values.tolist()}[indexof({values.index.tolist()}, chosen_model)]"

    def menu(name: str, options: list[str]) -> Any:
        bind = alt.binding_select(options=options, name=f"{name} ")
        return alt.param(name=f"chosen_{name}", value=options[0], bind=bind)

    slider = alt.binding_range(min=0, max=int(depths.max()), step=1, name="layer ")
    # The site does not offer a task that the model lacks, but a notebook's menus cannot change.
    state = (
        "indexof(its_tasks, chosen_task) < 0 "
        "? 'This model was run only on ' + join(its_tasks, ', ') "
        ": chosen_task + ' at ' + chosen_site + ', layer ' + min(chosen_layer, last_layer) "
        "+ ' of ' + last_layer"
    )
    title = alt.Title(alt.ExprRef(f"[chosen_model, {state}]"), fontSize=14, offset=10)
    limits = {"chosen_layer": "last_layer", "chosen_task": "its_tasks"}
    is_strip = f"indexof({list(strips)}, chosen_task) >= 0"
    return (
        (_cloud(frames, labels, is_strip) + _legend(keys))
        .add_params(
            menu("model", in_order(frames["model"])),
            menu("task", in_order(frames["task"])),
            menu("site", ["TE", "LP", "A"]),
            alt.param(name="chosen_layer", value=min(6, int(depths.min())), bind=slider),
            alt.param(name="last_layer", expr=by_model(depths)),
            alt.param(name="its_tasks", expr=by_model(tasks)),
        )
        .properties(title=title, width=_SIZE, height=_SIZE, usermeta={"limits": limits})
    )


def _packed(
    points: pd.DataFrame, samples: Mapping[tuple[str, str], pd.DataFrame], strips: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row per model, task and site, and each sample of prompts once."""
    frames, labels = [], {}
    for (model, task, site), rows in points.groupby(["model", "task", "site"], sort=False):
        shown = samples[model, task]
        sample = hashlib.sha256((task + "".join(shown["text"])).encode()).hexdigest()[:6]
        ids = [f"{sample}-{point}" for point in shown.index]
        labels[sample] = shown.assign(id=ids, height=spread(len(shown)))
        frame = {"model": model, "task": task, "site": site, "sample": sample, "n": len(shown)}
        for axis in "x" if task in strips else "xy":
            values = rows.loc[rows["axis"] == axis, [str(point) for point in shown.index]]
            frame[axis] = _encode(values.to_numpy() / 100)
        frames.append({**frame, "last": int(rows["layer"].max())})
    return pd.DataFrame(frames), pd.concat(labels.values())[["id", *_SHOWN]]


def _encode(values: np.ndarray) -> str:
    shares = (np.clip(values.ravel(), -_REACH, _REACH) / _REACH + 1) / 2
    return "".join(_DIGITS[step] for step in np.round(shares * (len(_DIGITS) - 1)).astype(int))


def _decode(axis: str) -> str:
    digit = f"slice(datum.{axis}, datum.at, datum.at + 1)"
    return f"(2 * indexof('{_DIGITS}', {digit}) / {len(_DIGITS) - 1} - 1) * {_REACH}"


def _cloud(frames: pd.DataFrame, labels: pd.DataFrame, is_strip: str) -> Any:
    chosen = "datum.model == chosen_model && datum.task == chosen_task && datum.site == chosen_site"
    placed = (
        alt.Chart(frames)
        .transform_filter(chosen)
        .transform_calculate(point="sequence(datum.n)")
        .transform_flatten(["point"])
        .transform_calculate(
            at="min(chosen_layer, datum.last) * datum.n + datum.point",
            id="datum.sample + '-' + datum.point",
        )
        .transform_lookup("id", alt.LookupData(labels, "id", _SHOWN))
        .transform_calculate(across=_decode("x"), up=f"datum.y ? {_decode('y')} : datum.height")
    )
    scale = alt.Scale(domain=[-_REACH, _REACH], nice=False)
    height, height_title = second_axis(is_strip, scale, _SIZE)
    dots = placed.mark_circle(size=70, opacity=0.85).encode(
        alt.X("across:Q", scale=scale, title="component 1"),
        height,
        alt.Color("colour:N", scale=None),
        tooltip=[alt.Tooltip("text:N", title="prompt"), alt.Tooltip("name:N", title="label")],
    )
    why = [
        "All prompts coincide: this token is the same in each,",
        "and before the first block it has seen no other.",
    ]
    alike = (
        placed.transform_aggregate(places="distinct(across)")
        .transform_filter("datum.places == 1 && chosen_layer == 0")
        .mark_text(text=why, align="left", x=8, y=14, fontSize=13)
    )
    return dots + alike + height_title


def _legend(keys: pd.DataFrame) -> Any:
    """Draw the legend as marks, because Vega-Lite cannot change a legend's kind with a menu."""
    base = alt.Chart(keys).transform_filter("datum.task == chosen_task")
    left = alt.ExprRef(f"8 + datum.place * {_SIZE}")
    swatches = base.mark_square(size=120, opacity=1, x=left, y=-14, aria=False)
    names = base.mark_text(align="left", x=left, dx=9, y=-14, fontSize=12)
    return swatches.encode(alt.Color("colour:N", scale=None)) + names.encode(text="name:N")
