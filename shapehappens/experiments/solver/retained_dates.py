"""F2 with the cue held fixed: under each question, what does LP keep of the dates?"""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from shapehappens.manifolds.shapes import Circular
from shapehappens.manifolds.sweep import out_of_fold_points
from shapehappens.models.recording import Recording
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint
from ..measures import row_folds
from .lessons import Lesson, lesson, questions
from .solvers import Solver, solvers_of, with_before

VERSION = 2
CUES = {"first": "order", "last": "order", "season": "season", "warmth": "warmth"}


def shared_contexts(n: int) -> pd.DataFrame:
    """Return n contexts, each under three cues that have one and the same answer.

    ``classes`` holds all that the cues' words give away, and ``other`` the date at the far end.
    """
    prompts = questions(islice(filter(None, map(_with_one_answer, count())), n))
    words = prompts["text"].str.extract(r"\b(first|last|spring|summer|autumn|winter|warm|cold)\b")
    days = np.array(prompts["values"].tolist())
    return prompts.assign(
        skill=prompts["skill"].map(CUES),
        classes=words[0].groupby(prompts["lesson"]).transform(" ".join),
        other=days.min(axis=1) + days.max(axis=1) - prompts["label"],
    )


def _with_one_answer(seed: int) -> Lesson | None:
    drawn = lesson(seed, "study")
    for person in range(3):
        if len(cues := [c for c in drawn.cues if c.person == person and c.skill in CUES]) == 3:
            return drawn._replace(cues=cues)
    return None


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per seed, and one for the pretrained model."""
    prompts = shared_contexts(profile.solvers.n)
    key = {"version": VERSION, "prompts": fingerprint(prompts)}
    for solver, step, about in with_before(solvers_of(profile.solvers)):
        yield solver.unit("keeping", about, key, _analyse, step, prompts)


def _analyse(solver: Solver, step: int | None, prompts: pd.DataFrame) -> Tables:
    return {"kept": kept(prompts, solver.record(prompts, step, ["LP"]))}


def kept(prompts: pd.DataFrame, recording: Recording) -> pd.DataFrame:
    """Return the held-out R² of either date at LP, among prompts whose cues are worded alike."""
    assert recording.answers is not None
    rows = []
    for cue, numbers in prompts.groupby("skill", sort=False).indices.items():
        asked, folds = prompts.iloc[numbers], row_folds(len(numbers))
        classes = asked["classes"].to_numpy()
        places = [Circular(365).coordinates(asked[column]) for column in ("label", "other")]
        targets = _less_their_means(np.hstack(places), classes)
        accuracy = recording.answers["correct"].iloc[numbers].mean()
        for layer, X in enumerate(np.asarray(recording["LP"])[numbers].swapaxes(0, 1)):
            read = out_of_fold_points(_less_their_means(X, classes), targets, folds, "auto")
            for date, axes in (("the answer's", [0, 1]), ("another's", [2, 3])):
                r2 = r2_score(targets[:, axes], read[:, axes], multioutput="variance_weighted")
                rows.append((cue, accuracy, date, layer, round(r2, 3)))
    return pd.DataFrame(rows, columns=["cue", "accuracy", "date", "layer", "r2"])


def _less_their_means(rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    table = pd.DataFrame(rows, dtype=float)
    return np.asarray(table - table.groupby(classes).transform("mean"))
