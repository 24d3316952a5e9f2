"""Does swapping two people's dates inside the circle's subspace swap the answer?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shapehappens.causal.damage import dealt
from shapehappens.causal.scoring import share_with_interval
from shapehappens.causal.values import mean_by
from shapehappens.data.tasks.dates import MONTHS, month_of
from shapehappens.manifolds.ridge import PAPER_ALPHA, centred
from shapehappens.manifolds.subspaces import Subspace, as_long_as, harmonics, typical_length
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit, significant

from ..activations import fingerprint, noted
from .lessons import PEOPLE
from .settings import Solvers
from .shape_over_training import ENDS, under_both_ends
from .solvers import Solver, solvers_of

VERSION = 2
ORDERS = 20
WHOLE, SMDS, OWN_WAY = "the whole month", "SMDS plane", "the circle, by least squares"
SHUFFLED, STRETCHED = ", months shuffled", ", as long as the circle"


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per seed."""
    settings = profile.solvers
    for solver in solvers_of(settings):
        prompts = under_both_ends(settings.n)
        key = {"version": VERSION, "prompts": fingerprint(prompts), "edited": settings.edited}
        key["layers"] = settings.swap_layers
        yield solver.unit("binding", {}, key, _analyse, prompts, settings)


def _analyse(solver: Solver, prompts: pd.DataFrame, settings: Solvers) -> Tables:
    from shapehappens.models.intervene import Replay
    from shapehappens.models.record import record

    # One cue per context, each in turn. The edited contexts have three different months.
    prompts = prompts[prompts["skill"] == prompts["lesson"].map(lambda n: ENDS[n % 2])]
    months = np.array([[MONTHS.index(month_of(d)) for d in days] for days in prompts["values"]])
    test = np.flatnonzero([len(set(own)) == 3 for own in months])[: settings.edited]
    fit, rng = np.setdiff1d(np.arange(len(prompts)), test), np.random.default_rng(0)
    answers = prompts["person"].to_numpy()[test]
    rivals = (answers + rng.integers(1, 3, len(test))) % 3
    partners = np.tile(np.arange(3), (len(test), 1))
    partners[range(len(test)), answers], partners[range(len(test)), rivals] = rivals, answers

    network, tokenizer = solver.load()
    edited, layers, rows = prompts.iloc[test], settings.swap_layers, []
    with noted(network):
        unanswered = prompts.iloc[fit].drop(columns=["answer", "choices"])
        read = record(network, unanswered, tokenizer=tokenizer, sites=PEOPLE, layers=layers)
        replay = Replay(network, edited, site=PEOPLE, layers=layers, tokenizer=tokenizer)
        for at, layer in enumerate(layers):
            fitted_on = np.stack([read[site][:, at] for site in PEOPLE], axis=1)
            states = np.stack([replay.clean[site][:, layer] for site in PEOPLE], axis=1)
            spread = typical_length(centred(np.concatenate(fitted_on)))
            parts = _parts(fitted_on, months[fit], states, months[test], rng)
            for kind, swap in swaps(parts, partners).items():
                run = replay.run(swap, layer).answers
                assert run is not None
                chosen = np.array([*map(list.index, edited["choices"], run["predicted"])])
                swapped = share_with_interval(int(np.sum(chosen == rivals)), len(test))
                length = significant(typical_length(swap[range(len(test)), answers]) / spread)
                about = {"layer": layer, "kind": kind, "length": length}
                rows.append(about | swapped | {"kept": np.mean(chosen == answers)})
    return {"swaps": pd.DataFrame(rows)}


def swaps(parts: dict[str, np.ndarray], partners: np.ndarray) -> dict[str, np.ndarray]:
    """Return the edits that exchange partners' parts. Each control is as long as its swap."""
    edits = {
        kind: np.take_along_axis(part, partners[..., None], axis=1) - part
        for kind, part in parts.items()
    }

    def matched(kind: str, model: str) -> np.ndarray:
        rows = (edits[each].reshape(len(partners), -1) for each in (kind, model))
        return as_long_as(*rows).reshape(edits[kind].shape)

    controls = {kind + SHUFFLED: matched(kind + SHUFFLED, kind) for kind in (OWN_WAY, SMDS)}
    return edits | controls | {SMDS + STRETCHED: matched(SMDS, OWN_WAY)}


def _parts(
    fitted_on: np.ndarray,
    fitted_months: np.ndarray,
    states: np.ndarray,
    months: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Return, for each kind of swap, the part ``[n, 3, d]`` of each date's state that moves."""
    X, codes = fitted_on.reshape(-1, states.shape[-1]), fitted_months.ravel()
    circle = harmonics(2 * np.pi * np.arange(12) / 12, 1)
    planes, predictions = [], []
    for points in (circle, *(rng.permutation(circle) for _ in range(ORDERS))):
        subspace = Subspace(X, points[codes], PAPER_ALPHA)
        planes.append(subspace.move(subspace.read(states)))
        predictions.append(subspace.move(points[months], "least squares"))
    return {
        WHOLE: np.nan_to_num(mean_by(codes, X, 12))[months],
        OWN_WAY: predictions[0],
        OWN_WAY + SHUFFLED: dealt(predictions[1:]),
        SMDS: planes[0],
        SMDS + SHUFFLED: dealt(planes[1:]),
    }
