"""The paper's noise at TE in the first layer, beside its controls, in a model that can answer."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from shapehappens.causal.damage import SMDS, Condition, noise_conditions
from shapehappens.causal.scoring import Estimate, outcomes
from shapehappens.manifolds.ridge import PAPER_ALPHA, centred
from shapehappens.manifolds.subspaces import Subspace, typical_length
from shapehappens.store import significant

LAYER = 1


class NoiseTrials:
    """Prompts to edit, and the states of other prompts, to which a subspace is fitted."""

    def __init__(self, network: Any, tokenizer: Any, fit: pd.DataFrame, edited: pd.DataFrame):
        from shapehappens.models.intervene import Replay
        from shapehappens.models.record import record

        unanswered = fit.drop(columns=["answer", "choices"])
        read = record(network, unanswered, tokenizer=tokenizer, sites=["TE"], layers=[LAYER])
        self._fitted_on = np.asarray(read["TE"])[:, 0]
        self._spread = typical_length(centred(self._fitted_on))
        self._replay = Replay(network, edited, layers=[LAYER], tokenizer=tokenizer)
        self._right = edited["answer"].to_numpy()

    def effects(
        self,
        points: np.ndarray,
        kinds: Collection[str],
        *,
        sizes: Iterable[float] = (),
        sigmas: Iterable[float] = (),
        draws: int | None = None,
    ) -> pd.DataFrame:
        """Return a row per amount and kind of noise, in the subspace that fits some points.

        An amount is a size, in spreads of the states, or the paper's σ. ``change`` and ``gap`` are
        in log-probability: from the clean run, and of SMDS noise from this kind. By default each
        prompt draws its own random subspace, so that the prompts are independent.
        """
        subspace, n = Subspace(self._fitted_on, points, PAPER_ALPHA), len(self._right)
        per_sigma = float(np.linalg.norm(subspace.back["pseudo-inverse"])) / self._spread
        clean, rows = outcomes(self._replay.clean, self._right), []
        for size in [*sizes, *(sigma * per_sigma for sigma in sigmas)]:
            made = noise_conditions(subspace, self._fitted_on, size, n, draws or n)
            runs = {each.kind: self._after(each) for each in made if each.kind in kinds}
            rows += [self._row(each, runs, clean) for each in made if each.kind in kinds]
        return pd.DataFrame(rows)

    def _after(self, condition: Condition) -> pd.DataFrame:
        return outcomes(self._replay.run(condition.edit, LAYER), self._right)

    def _row(
        self, condition: Condition, runs: dict[str, pd.DataFrame], clean: pd.DataFrame
    ) -> dict[str, Any]:
        after = runs[condition.kind]
        row = dict(zip(Condition._fields[:4], condition, strict=False)) | {
            "length": significant(typical_length(condition.edit) / self._spread),
            "clean": clean["accuracy"].mean(),
            "accuracy": after["accuracy"].mean(),
        }
        differences = {
            "change": (after - clean)["log_probability"],
            "gap": (runs[SMDS] - after)["log_probability"],
            "accuracy_gap": (runs[SMDS] - after)["accuracy"],
        }
        for name, values in differences.items():
            row |= Estimate.of(values).columns(name)
        return row
