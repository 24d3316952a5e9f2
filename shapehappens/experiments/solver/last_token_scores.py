"""The paper's Table 4 for the solvers: its own task, shapes and penalty, at LP."""

from collections.abc import Iterator

import pandas as pd

from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint
from ..measures import accuracy_table
from ..paper.authors_shapes import authors_scores
from .solvers import Solver, new_prompts, solvers_of, with_before

VERSION = 2
TASKS = ("date",)  # the cues of the class tasks name their class


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per task and seed, and one per task for the pretrained model."""
    settings = profile.solvers
    for task in TASKS:
        prompts = new_prompts(task, settings.n)
        key = {"version": VERSION, "prompts": fingerprint(prompts)}
        for solver, step, about in with_before(solvers_of(settings)):
            arguments = step, task, prompts
            yield solver.unit("solved", {**about, "task": task}, key, _analyse, *arguments)


def _analyse(solver: Solver, step: int | None, task: str, prompts: pd.DataFrame) -> Tables:
    recording = solver.record(prompts, step, ["LP"])
    return {
        "scores": authors_scores(task, prompts, recording["LP"]),
        "accuracy": accuracy_table(recording),
    }
