"""How much of the circle at LP comes from drawing a prompt's three dates close together?"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from shapehappens.labels.columns import read_labels
from shapehappens.manifolds.layout import Layout
from shapehappens.manifolds.ridge import PAPER_ALPHA
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint, identity, recorded
from ..catalogue import Model
from ..measures import DATE_SHAPES, accuracy_table, nested_scores, row_folds, stack
from ..solver.solvers import Solver, new_prompts, solvers_of

VERSION = 1
BAG, UNTRAINED, PRETRAINED, SOLVER = "bag of words", "untrained", "pretrained", "solver"

PromptsByWindow = dict[int, pd.DataFrame]


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per reader, which covers every width. At 365 days the dates are independent."""
    prompts = {days: new_prompts("date", profile.n, windowed=days) for days in profile.windows.days}
    key = {"version": VERSION, "prompts": {str(d): fingerprint(t) for d, t in prompts.items()}}
    yield Unit("windows", {"reader": BAG, "model": BAG, "seed": 0}, key, partial(_bag, prompts))
    for model in profile.windows.models:
        about = {"reader": UNTRAINED if model.untrained else PRETRAINED, "model": model.label}
        work = partial(_network, model, prompts)
        yield Unit("windows", about | {"seed": model.seed}, key | {"model": identity(model)}, work)
    solver = solvers_of(profile.solvers)[0]
    about = {"reader": SOLVER, "model": SOLVER}
    yield replace(solver.unit("windows", {}, key, _solver, prompts), about=about | {"seed": 0})


def _bag(prompts: PromptsByWindow) -> Tables:
    """Count each prompt's words, and know nothing else: not their order, nor whose they are."""

    def counts(table: pd.DataFrame) -> tuple[np.ndarray, Tables]:
        return CountVectorizer().fit_transform(table["text"]).toarray()[:, None], {}

    return _by_width(prompts, counts)


def _network(model: Model, prompts: PromptsByWindow) -> Tables:
    def states(table: pd.DataFrame) -> tuple[np.ndarray, Tables]:
        return recorded(model, table[["text"]])["LP"][:, 1:], {}

    return _by_width(prompts, states)


def _solver(solver: Solver, prompts: PromptsByWindow) -> Tables:
    def states(table: pd.DataFrame) -> tuple[np.ndarray, Tables]:
        recording = solver.record(table, sites=["LP"])
        return recording["LP"][:, 1:], {"accuracy": accuracy_table(recording)}

    return _by_width(prompts, states)


def _by_width(
    prompts: PromptsByWindow, read: Callable[[pd.DataFrame], tuple[np.ndarray, Tables]]
) -> Tables:
    widths = {}
    for days, table in prompts.items():
        states, tables = read(table)
        layouts = {shape.name: Layout(shape, read_labels(table["label"])) for shape in DATE_SHAPES}
        penalties = {
            str(alpha): {
                "scores": nested_scores(np.asarray(states), layouts, row_folds(len(table)), alpha)
                .reported()
                .drop(columns="layer")
            }
            for alpha in (PAPER_ALPHA, "auto")
        }
        widths[days] = stack(penalties, "alpha") | tables
    return stack(widths, "days")
