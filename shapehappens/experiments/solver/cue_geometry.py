"""F2 as the paper states it: does one context take another geometry at LP under another cue?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shapehappens.data.tasks.dates import DAYS, month_of, season_index, temperature_index
from shapehappens.inference.discover import discover
from shapehappens.inference.geometry import Geometry
from shapehappens.manifolds.shapes import Cluster, Distances, Shape
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint
from ..measures import DATE_SHAPES, geometry_table, stack
from .lessons import PEOPLE
from .retained_dates import shared_contexts
from .solvers import Solver, solvers_of, with_before

VERSION = 1
WHOLE, ALONE = "the whole prompt", "the cue alone"
# What the paper expects under each cue.
EXPECTED = {"order": "dates", "season": "seasons", "warmth": "warm or cold"}

# Seasons begin inside a month, so the year has 16 stretches. Each is named by its middle day.
_days = pd.Series(DAYS, DAYS)
MIDDLES = _days.groupby([_days.map(month_of), _days.map(season_index)]).transform("mean").round()


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per seed, and one for the pretrained model."""
    prompts = shared_contexts(profile.solvers.n)
    key = {"version": VERSION, "prompts": fingerprint(prompts)}
    for solver, step, about in with_before(solvers_of(profile.solvers)):
        yield solver.unit("reshaping", about, key, _analyse, step, prompts)


def _analyse(solver: Solver, step: int | None, prompts: pd.DataFrame) -> Tables:
    ends = prompts[f"{PEOPLE[-1]}_end"] + len(". ")
    cues = pd.DataFrame({"text": [t[end:] for t, end in zip(prompts["text"], ends, strict=True)]})
    stretches, readings = prompts["label"].map(MIDDLES).to_numpy(), {}
    for reading, table in {WHOLE: prompts, ALONE: cues}.items():
        states = np.asarray(solver.record(table, step, ["LP"])["LP"])
        by_cue = {
            # The contexts are drawn independently, so each is a block of its own.
            cue: discover(states[rows], stretches[rows], DATE_SHAPES, blocks=rows)
            for cue, rows in prompts.groupby("skill").indices.items()
        }
        tables = {cue: {"geometry": geometry_table(found)} for cue, found in by_cue.items()}
        readings[reading] = stack(tables, "cue")
    return stack(readings, "reading")


def alignments(geometries: pd.DataFrame) -> pd.DataFrame:
    """Return each ``hypothesis``'s alignment at each layer. "dates" is the best of its shapes."""
    tables = [_aligned(row.pop("geometry")).assign(**row) for row in geometries.to_dict("records")]
    return pd.concat(tables, ignore_index=True)


def _aligned(geometry: Geometry) -> pd.DataFrame:
    days = MIDDLES.unique()
    shapes: list[Shape] = [*DATE_SHAPES]
    for name, class_of in (("seasons", season_index), ("warm or cold", temperature_index)):
        apart = Cluster().distances([class_of(int(day)) for day in days])
        shapes.append(Distances(pd.DataFrame(apart, days, days), name))
    table = discover(geometry, shapes=shapes, n_permutations=99).table
    hypothesis = table["shape"].where(table["shape"].isin(EXPECTED.values()), "dates")
    best = table.groupby([hypothesis.rename("hypothesis"), "layer"])["order_alignment"].max()
    return best.reset_index(name="alignment")
