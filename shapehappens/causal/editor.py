"""Run a study's edits through the model, and gather the answers into tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import softmax
from tqdm.auto import tqdm

from ..manifolds.ridge import Alpha
from . import trials
from .scoring import Estimate, choice_scores, outcomes, pick, share_with_interval
from .split import SplitPrompts
from .trials import ABLATE, HELD_OUT, NOISE, SHAPE, SHUFFLED, STEER, WHOLE, Moves
from .values import Values
from .verdict import Carried

if TYPE_CHECKING:
    from ..models.intervene import Replay

FEW_PROMPTS = 24  # meet every order, and walk the paths
LEAST_LEAD = 0.1  # over guessing, as a share of the whole value's lead


class Editor:
    """A study's test prompts, each with a value to be steered to.

    Where the table does not say which answer a value should give, the target is the prompt's own
    value: it is taken out, and the shape has to put it back.

    Parameters
    ----------
    every, few
        All the test prompts and the first of them, ready to be edited.
    states
        All the prompts' states at the site, by layer.
    orders
        The true order of the values, and then shuffled ones.
    """

    def __init__(
        self,
        study: SplitPrompts,
        every: "Replay",
        few: "Replay",
        states: dict[int, np.ndarray],
        orders: Sequence[Values],
        rng: np.random.Generator,
    ) -> None:
        self._study, self._states, self._orders, self._rng = study, states, orders, rng
        self._means = {layer: study.means(X) for layer, X in states.items()}
        self._all, self._few = every, few
        self._starts = self._targets = study.codes[study.test]
        self._right = self._intended = study.answers[study.test]
        if study.values.steerable and study.values.answers is not None:
            self._targets = trials.other_values(study.values, self._starts, rng)
            self._intended = study.values.answers[self._targets]
        self.few_targets = self._targets[:FEW_PROMPTS]
        self._hits: dict[tuple[int, str, str], pd.Series] = {}

    def table(self, alpha: Alpha) -> pd.DataFrame:
        """Return a row per layer, edit and control, with intervals paired by prompt."""
        fit, test, made = self._study.fit, self._study.test, []
        for layer, X in self._states.items():
            some = list(
                Moves(self._means[layer], self._starts, self._targets).steering(self._orders)
            )
            if np.ptp(X[fit], axis=0).any():  # LP's embedding, for one, has nothing to damage
                codes = self._study.codes[fit]
                some[:0] = trials.damage(self._orders, codes, X[fit], X[test], alpha, self._rng)
            made += [(layer, *trial) for trial in some]
        rows, own = [], {}
        for layer, edit, control, change in tqdm(made, "Editing", unit="edit"):
            intended = self._right if edit in (NOISE, ABLATE) else self._intended
            before = outcomes(self._all.clean, intended)
            after = outcomes(self._all.run(change, layer), intended)
            self._hits[layer, edit, control] = after["accuracy"]
            row = {"layer": layer, "edit": edit, "control": control}
            for name in ("accuracy", "log_probability"):
                row[name] = after[name].mean()
                row |= Estimate.of(after[name] - before[name]).columns(f"{name}_change")
            if control == SHAPE:
                own[layer, edit] = after["log_probability"]
            else:
                row |= Estimate.of(own[layer, edit] - after["log_probability"]).columns("gap")
            rows.append(row)
        return pd.DataFrame(rows)

    def carried(self, layer: int) -> Carried:
        """Judge the runs of `table`. The share is NaN if the whole value has no clear effect."""
        assert self._all.clean.answers is not None
        shape, whole = self._hits[layer, HELD_OUT, SHAPE], self._hits[layer, STEER, WHOLE]
        without = outcomes(self._all.clean, self._intended)["accuracy"]
        if self._targets is self._starts:  # the unedited prompts have the value already
            without = self._hits[layer, HELD_OUT, SHUFFLED]
        gain, most = Estimate.of(shape - without), Estimate.of(whole - without)
        share = Estimate(*np.divide(gain, most.mean if most.low > 0 else np.nan).tolist())

        chance = self._all.clean.answers["chance"].mean()
        is_clear = share_with_interval(int(shape.sum()), len(shape))["low"] > chance
        is_large = shape.mean() - chance >= LEAST_LEAD * (whole.mean() - chance)
        return Carried(share, is_clear and is_large)

    def standings(self) -> tuple[np.ndarray, np.ndarray]:
        """Steer a few prompts to held-out values under every order, and then by whole values."""
        made = []
        for layer, means in self._means.items():
            moves = Moves(means, self._starts[:FEW_PROMPTS], self.few_targets)
            made += [(layer, moves.by_shape([order], held_out=True)) for order in self._orders]
            made.append((layer, moves.whole()))
        found = [
            outcomes(self._few.run(change, layer), self._intended[:FEW_PROMPTS])["standing"]
            for layer, change in tqdm(made, "Shuffling", unit="order")
        ]
        by_layer = np.reshape(found, (len(self._means), len(self._orders) + 1, -1))
        return by_layer[:, :-1], by_layer[:, -1]

    def by_order(self, standings: np.ndarray) -> pd.DataFrame:
        """Return the mean standing for each layer and order. Order 0 is the true one."""
        means = pd.DataFrame(standings.mean(axis=2), list(self._states)).stack()
        return means.rename_axis(["layer", "order"]).reset_index(name="standing")

    def path(self, layer: int) -> pd.DataFrame:
        """Return the probability of each ``answer`` on the way, counted like the ``stop``s."""
        values = self._study.values
        if values.answers is None or not values.steerable or self._study.shape.n_columns != 1:
            return pd.DataFrame()
        stops, rows = trials.stops_from(self._starts[:FEW_PROMPTS], len(values.counts)), []
        for name, changes in trials.paths(values, self._means[layer], stops).items():
            for stop, change in enumerate(changes):
                scores = choice_scores(self._few.run(change, layer)).fillna(-np.inf)
                shares = pd.DataFrame(softmax(scores, axis=1), columns=scores.columns)
                rows += [
                    (layer, name, stop, answer, pick(shares, values.answers[at]).mean())
                    for answer, at in enumerate(stops.T)
                ]
        return pd.DataFrame(rows, columns=["layer", "path", "stop", "answer", "probability"])
