"""Does the answer's date reach LP and A, and when in training does it start to?

Every context is read under "first" and under "last". Its earliest and its latest date are both
read out under either cue, so the date that was not asked for is the control for the one that was.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from shapehappens.data.tasks.dates import MONTHS
from shapehappens.inference.discover import discover
from shapehappens.labels.columns import read_labels
from shapehappens.manifolds.layout import Layout
from shapehappens.manifolds.ridge import PAPER_ALPHA
from shapehappens.manifolds.shapes import Circular
from shapehappens.manifolds.sweep import out_of_fold_points
from shapehappens.models.recording import Recording
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint
from ..measures import DATE_SHAPES, geometry_table, nested_scores, row_folds, stack
from .lessons import PEOPLE
from .solvers import Solver, questions_for, solvers_of

VERSION = 2
ENDS = ("first", "last")
MOST_POINTS = 120


def under_both_ends(n: int, months: Sequence[str] = MONTHS) -> pd.DataFrame:
    """Return n contexts, each with the cue "first" and with the cue "last"."""
    prompts = questions_for("study", range(n), months)
    return prompts[prompts["skill"].isin(ENDS)].reset_index(drop=True)


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per seed."""
    for solver in solvers_of(profile.solvers):
        prompts = under_both_ends(profile.solvers.n)
        key = {"version": VERSION, "prompts": fingerprint(prompts)}
        yield solver.unit("forming", {}, key, _analyse, prompts)


def _analyse(solver: Solver, prompts: pd.DataFrame) -> Tables:
    rows = {cue: np.flatnonzero(prompts["skill"] == cue) for cue in ENDS}
    asked = {cue: prompts.iloc[rows[cue]] for cue in ENDS}
    first, *between, last = solver.course.checkpoints
    steps, shown_layer, before = {}, None, solver.record(prompts, first)
    for step in (last, *between, first):  # the last step chooses the layer of every picture
        recording = before if step == first else solver.record(prompts, step)
        sites = ["TE", "LP", "A"] if step in (first, last) else ["LP"]
        cues = {}
        for cue in ENDS:
            states = {site: _states(recording, prompts, site)[rows[cue]] for site in sites}
            cues[cue] = stack({site: _scores(X, asked, cue) for site, X in states.items()}, "site")
            if step == last:
                cues[cue] |= _geometries(recording, before, prompts, rows[cue])
            if shown_layer is None:
                shown_layer = int(cues[cue]["scores"].query("site == 'LP'")["layer"].iloc[0])
            cues[cue]["points"] = _points(states["LP"], asked["first"], shown_layer)
            assert recording.answers is not None
            accuracy = recording.answers["correct"].iloc[rows[cue]].mean()
            cues[cue]["accuracy"] = pd.DataFrame({"accuracy": [accuracy]})
        steps[step] = stack(cues, "cue")
    tables = stack(dict(sorted(steps.items())), "step")
    return tables | {"layers": tables["layers"].query("step in (@first, @last)")}


def _geometries(
    recording: Recording, before: Recording, prompts: pd.DataFrame, rows: np.ndarray
) -> Tables:
    """Return the months' geometry at each later site, with the pretrained model's beside it."""
    asked, sites = prompts.iloc[rows], {}
    for site in ("LP", "A"):
        X, baseline = (np.asarray(each[site])[rows] for each in (recording, before))
        # The contexts are drawn independently, so each is a block of its own.
        found = discover(
            X, asked["label"], DATE_SHAPES, asked["group"], blocks=rows, baseline=baseline
        )
        sites[site] = {"geometry": geometry_table(found)}
    return stack(sites, "site")


def _states(recording: Recording, prompts: pd.DataFrame, site: str) -> np.ndarray:
    """TE is at the date of whoever is the answer."""
    if site != "TE":
        return np.asarray(recording[site])
    return np.stack([recording[PEOPLE[p]][row] for row, p in enumerate(prompts["person"])])


def _scores(states: np.ndarray, asked: dict[str, pd.DataFrame], cue: str) -> Tables:
    """Score every shape for the date that the cue asks for, and then for the other."""
    dates = {"asked": asked[cue], "not asked": asked[ENDS[cue == "first"]]}
    layouts = {
        f"{date}/{shape.name}": Layout(shape, read_labels(dates[date]["label"]))
        for date, shape in product(dates, DATE_SHAPES)
    }
    paper = nested_scores(states, layouts, row_folds(len(states)), PAPER_ALPHA)
    scores, layers = paper.reported(), paper.by_layer()
    for table in (scores, layers):
        table[["date", "shape"]] = table["shape"].str.split("/", expand=True)
    best = layers.groupby(["date", "layer"], as_index=False)["paper_score"].max()
    return {"scores": scores, "layers": best.round(3)}


def _points(states: np.ndarray, earliest: pd.DataFrame, layer: int) -> pd.DataFrame:
    circle = Layout(Circular(365), read_labels(earliest["label"]))
    x, y = out_of_fold_points(states[:, layer], circle, row_folds(len(states)), "auto").T
    points = pd.DataFrame({"layer": layer, "day": earliest["label"].to_numpy(), "x": x, "y": y})
    return points[:MOST_POINTS].round(2)
