"""Train each solver, and examine it on names and combinations of months that it never saw."""

from collections.abc import Iterator

import pandas as pd

from shapehappens.causal.scoring import share_with_interval
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from .solvers import Solver, control_of, solvers_of

VERSION = 1


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per solver, the control last."""
    exam = profile.solvers.exam
    for solver in [*solvers_of(profile.solvers), control_of(profile.solvers)]:
        yield solver.unit("teaching", {}, {"version": VERSION, "exam": exam}, examined, exam)


def examined(solver: Solver, lessons: int) -> Tables:
    """Return the curve and the final exam. The curve may guide choices, so its lessons differ."""
    curve = solver.curve()
    exam = solver.questions("exam", (f"final/{n}" for n in range(lessons)))
    answers = solver.record(exam, sites=["LP"]).answers
    assert answers is not None
    by_skill = answers["correct"].groupby(exam["skill"], sort=False)
    rows = [{"skill": s, **share_with_interval(int(c.sum()), len(c))} for s, c in by_skill]
    return {"curve": curve, "exam": pd.DataFrame(rows)}
