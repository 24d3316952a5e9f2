"""Turn a date along the calendar circle, and see whether the answer turns with it."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.tasks.dates import MONTHS
from ..manifolds import edits
from ..manifolds.edits import Route
from ..models.recording import Recording
from ..profiles import Edits, Model, Profile
from ..store import Tables, Unit
from .activations import fingerprint, identity, loaded, noted, recorded, task_prompts
from .interventions import baseline, edited_layers
from .measures import share_with_interval

VERSION = 1
ROUTES: tuple[Route, ...] = ("least squares", "pseudo-inverse")


class Turn(NamedTuple):
    """A way to turn a date. It uses two dimensions for each harmonic."""

    layer: int
    route: Route
    harmonics: int
    gain: float

    def edit(
        self, states: np.ndarray, known: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> np.ndarray:
        """Fit to states ``[n, layers, d]`` of `known` months. Return edits, `start` to `end`."""

        def place(months: np.ndarray) -> np.ndarray:
            return edits.harmonics(2 * np.pi * np.asarray(months) / 12, self.harmonics)

        subspace = edits.Subspace(states[:, self.layer], place(known))
        return subspace.move(self.gain * (place(end) - place(start)), self.route)


def months_of(names: pd.Series) -> np.ndarray:
    """Number months from 0."""
    return np.asarray(names.map(MONTHS.index))


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per model."""
    settings = profile.edits
    prompts = task_prompts("next_month", 2 * settings.n + settings.validation)
    used = ("n", "validation", "depths", "harmonics", "gains")
    for model in settings.models:
        key = {"version": VERSION, "model": identity(model), "prompts": fingerprint(prompts)}
        key |= {name: asdict(settings)[name] for name in used}
        yield Unit(
            "steering", {"model": model.label}, key, partial(_steer, model, prompts, settings)
        )


def _steer(model: Model, prompts: pd.DataFrame, settings: Edits) -> Tables:
    from ..models.intervene import Replay

    n, rng = settings.n, np.random.default_rng(0)
    states, known = recorded(model, prompts[:n])["TE"], months_of(prompts["group"][:n])
    layers = edited_layers(settings, states.shape[1] - 1)
    # Turns of 1 to 11 months. The answer to score is the one that the turned date would have.
    start = months_of(prompts["group"])
    end = (start + rng.integers(1, 12, len(prompts))) % 12
    turned = prompts.assign(answer=[MONTHS[(month + 1) % 12] for month in end])
    test, validation = slice(n, 2 * n), slice(2 * n, None)
    network, tokenizer = loaded(model)
    with noted(network):
        replay = Replay(network, turned[validation], layers=layers, tokenizer=tokenizer)
        tried = []
        for choice in product(layers, ROUTES, settings.harmonics, settings.gains):
            turn = Turn(*choice)
            run = replay.run(
                turn.edit(states, known, start[validation], end[validation]), turn.layer
            )
            tried.append({**turn._asdict(), **_outcome(run)})
        grid = pd.DataFrame(tried)

        replay = Replay(network, turned[test], layers=layers, tokenizer=tokenizer)
        subsets = {
            "best turn": grid,
            "circle alone": grid.query("harmonics == 1"),
            "through W⁺": grid.query("route == 'pseudo-inverse'"),
        }
        trials = {}
        for name, subset in subsets.items():
            turn = Turn(*subset.loc[subset["probability"].idxmax(), list(Turn._fields)])
            trials[name] = (turn._asdict(), turn.edit(states, known, start[test], end[test]))
        layer, best = trials["best turn"][0]["layer"], trials["best turn"][1]
        clean = replay.clean["TE"][:, layer]
        # A small fitting set may lack a month, and then its nearest stands in.
        apart = np.abs((known - end[test, None] + 6) % 12 - 6) + rng.random((n, n))
        trials |= {
            "whole activation": ({"layer": layer}, states[apart.argmin(axis=1), layer] - clean),
            "random edit": ({"layer": layer}, edits.as_long_as(rng.normal(size=best.shape), best)),
            "no edit": ({"layer": layer}, np.zeros_like(best)),
        }
        rows, counts = [], []
        for name, (about, edit) in trials.items():
            run = replay.run(edit, about["layer"]) if edit.any() else replay.clean
            assert run.answers is not None
            pairs = pd.DataFrame(
                {
                    "intended": turned["answer"][test].to_numpy(),
                    "produced": run.answers["predicted"],
                }
            )
            off = (months_of(pairs["produced"]) - months_of(pairs["intended"]) + 6) % 12 - 6
            facts = {
                "within_one": np.mean(np.abs(off) <= 1),
                "original": np.mean(pairs["produced"].to_numpy() == prompts["answer"][test]),
                "length": edits.typical_length(edit),
            }
            rows.append({"edit": name, **about, **_outcome(run), **facts})
            counts.append(pairs.value_counts(sort=False).reset_index().assign(edit=name))
    assert replay.clean.answers is not None
    right = replay.clean.answers["predicted"].to_numpy() == prompts["answer"][test].to_numpy()
    unturned = Recording({}, replay.clean.answers.assign(correct=right))
    return {
        "clean": baseline(prompts[test], unturned),
        "validation": grid,
        "test": pd.DataFrame(rows),
        "answers": pd.concat(counts),
    }


def _outcome(run: Recording) -> dict[str, float]:
    assert run.answers is not None
    hits = share_with_interval(int(run.answers["correct"].sum()), len(run.answers))
    return {**hits, "probability": run.answers["probability"].mean()}
