"""Do a solver's months lie in the order that it was taught, or in the English one?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shapehappens.data.tasks.dates import MONTHS
from shapehappens.inference.discover import discover
from shapehappens.manifolds.shapes import Circular, Linear, Semicircular
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint
from ..measures import discovered, geometry_table, stack
from .lessons import MADE_UP_MONTHS, PEOPLE
from .shape_over_training import ENDS, under_both_ends
from .solvers import Solver, control_of, solvers_of, with_before

VERSION = 2
ENGLISH, MADE_UP = "English", "made-up"
ORDERS = {ENGLISH: MONTHS, MADE_UP: MADE_UP_MONTHS}
SHAPES = (Linear(), Semicircular(), Circular(12))


def units(profile: Profile) -> Iterator[Unit]:
    """Yield the control solver, the pretrained model, and the English solvers."""
    settings = profile.solvers
    for solver, step, about in with_before([control_of(settings), *solvers_of(settings)]):
        prompts = under_both_ends(settings.n, solver.months)
        key = {"version": VERSION, "prompts": fingerprint(prompts)}
        yield solver.unit("calendars", about, key, _analyse, step, prompts)


def _analyse(solver: Solver, step: int | None, prompts: pd.DataFrame) -> Tables:
    """TE is the first date told, which has seen no other. LP is labelled by the answer's month."""
    recording, first = solver.record(prompts, step, [PEOPLE[0], "LP"]), PEOPLE[0]
    told = prompts["text"].str.extract(r"(\w+)\.")[0]
    readings = {"TE": (first, told, ENDS[0])} | {cue: ("LP", prompts["group"], cue) for cue in ENDS}
    tables = {}
    for reading, (site, months, cue) in readings.items():
        rows = np.flatnonzero(prompts["skill"] == cue)
        tables[reading] = in_both_orders(recording[site][rows], months.iloc[rows])
    return stack(tables, "reading")


def in_both_orders(states: np.ndarray, months: pd.Series) -> Tables:
    """Return the months' geometry, labelled by either order."""
    orders = {}
    for order, calendar in ORDERS.items():
        labels = months.map(calendar.index).to_numpy()
        each_row = np.arange(len(labels))  # the contexts are drawn independently
        found = discover(np.asarray(states), labels, SHAPES, labels, blocks=each_row)
        orders[order] = {"geometry": geometry_table(found)}
    return stack(orders, "order")


def by_layer(geometries: pd.DataFrame) -> pd.DataFrame:
    """Return each layer's best ``alignment`` with an order, and its corrected ``p``."""
    tables = [
        discovered(row.pop("geometry"))
        .table.groupby("layer", as_index=False)
        .agg(alignment=("order_alignment", "max"), p=("p_order", "min"))
        .assign(**row)
        for row in geometries.to_dict("records")
    ]
    return pd.concat(tables, ignore_index=True)
