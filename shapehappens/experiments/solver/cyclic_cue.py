"""The months at LP under a cue that goes round the year, beside "first" and "last"."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shapehappens.inference.discover import discover
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint
from ..measures import DATE_SHAPES, accuracy_table, geometry_table, stack
from .solvers import Solver, new_prompts, solvers_of, with_before

VERSION = 2


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per seed, and one for the pretrained model."""
    n = profile.solvers.n
    prompts = {end: new_prompts("date", n, end=end) for end in ("first", "last")}
    prompts["next"] = new_prompts("date_next", n)
    key = {"version": VERSION, "prompts": {cue: fingerprint(t) for cue, t in prompts.items()}}
    for solver, step, about in with_before(solvers_of(profile.solvers)):
        yield solver.unit("closing", about, key, _analyse, step, prompts)


def _analyse(solver: Solver, step: int | None, prompts: dict[str, pd.DataFrame]) -> Tables:
    """The month that a cue names is taken out, and the pretrained model is the baseline."""
    cues = {}
    for cue, table in prompts.items():
        recording = solver.record(table, step, ["LP"])
        found = discover(
            np.asarray(recording["LP"]),
            table["label"],
            DATE_SHAPES,
            table["group"],
            covariates=table.get("after"),
            blocks=np.arange(len(table)),  # the contexts are drawn independently
            baseline=None if step == 0 else np.asarray(solver.record(table, 0)["LP"]),
        )
        cues[cue] = {"accuracy": accuracy_table(recording), "geometry": geometry_table(found)}
    return stack(cues, "cue")
