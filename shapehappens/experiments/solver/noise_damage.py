"""F3 on the solvers: the paper's Figure 7, controls of equal length, and `causal_test`."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any

import pandas as pd

from shapehappens.causal.damage import PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.causal.run import causal_test
from shapehappens.manifolds.ridge import PAPER_ALPHA
from shapehappens.manifolds.shapes import Circular
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint, noted
from ..paper.causal_verdicts import FEWEST_PROMPTS, tables_of
from ..paper.noise_trials import LAYER, NoiseTrials
from ..paper.subspace_noise import ideal_points
from .settings import Solvers
from .solvers import Solver, new_prompts, solvers_of

VERSION = 2
TASKS = ("date", "date_season")
DRAWS = 20  # the grid has no intervals, and a subspace of 500 dimensions is slow to draw


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per seed and task."""
    settings, orders = profile.solvers, profile.edits.orders
    used = ("edited", "compared", "fitted", "sigmas", "dimensions", "plane_sigma")
    for solver, task in product(solvers_of(settings), TASKS):
        prompts = new_prompts(task, settings.fitted + settings.compared)
        key = {"version": VERSION, "prompts": fingerprint(prompts), "orders": orders}
        key |= {name: asdict(settings)[name] for name in used}
        arguments = task, prompts, settings, orders
        yield solver.unit("breaking", {"task": task}, key, _analyse, *arguments)


def _analyse(
    solver: Solver, task: str, prompts: pd.DataFrame, settings: Solvers, orders: int
) -> Tables:
    """Seasons are too few to have an order to test, so they get the grid alone."""
    network, tokenizer = solver.load()
    fit, rest = prompts[: settings.fitted], prompts[settings.fitted :]
    with noted(network):
        trials = NoiseTrials(network, tokenizer, fit, rest[: settings.edited])
        tables = {"noise": _figure_7(trials, task, fit, settings)}
        if task == "date":
            tables["fair"] = NoiseTrials(network, tokenizer, fit, rest).effects(
                ideal_points(task, fit, 2), (SMDS, RANDOM, TOP), sigmas=[settings.plane_sigma]
            )
            tested = prompts[: max(2 * settings.edited, FEWEST_PROMPTS)]
            tables |= _causal_test(network, tokenizer, tested, orders)
    return tables


def _figure_7(trials: NoiseTrials, task: str, fit: pd.DataFrame, settings: Solvers) -> pd.DataFrame:
    grid = []
    for m in settings.dimensions:
        sigmas = [*settings.sigmas, *[settings.plane_sigma] * (m == 2)]
        points = ideal_points(task, fit, m)
        grid.append(trials.effects(points, (SMDS, PUBLISHED), sigmas=sigmas, draws=DRAWS))
    return pd.concat(grid)[["kind", "m", "sigma", "length", "clean", "accuracy"]]


def _causal_test(network: Any, tokenizer: Any, prompts: pd.DataFrame, orders: int) -> Tables:
    options: dict[str, Any] = {"layers": [LAYER], "alpha": PAPER_ALPHA, "n_orders": orders}
    return tables_of(
        causal_test(network, prompts, Circular(365), site="TE", tokenizer=tokenizer, **options)
    )
