"""Move some prompts' states towards other values, and see how far the answers follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ..manifolds.ridge import Alpha, centred, fit_weights
from .scoring import Estimate

if TYPE_CHECKING:
    from ..models.intervene import Replay

SHAPE, SHUFFLED, WHOLE = "the shape", "shuffled orders", "the whole value"
MOST_STOPS = 12

Outcomes = dict[str, np.ndarray]  # each [edits, prompts]


@dataclass(frozen=True)
class Moves:
    """The moves at one layer.

    Attributes
    ----------
    replay
        The prompts to edit. Their choices are the values' answers, in order.
    starts : ndarray of shape (n,)
        Their own values.
    means : ndarray of shape (values, d)
        Each value's mean state in other prompts.
    """

    replay: "Replay"
    starts: np.ndarray
    means: np.ndarray
    layer: int
    alpha: Alpha

    def part(self, points: np.ndarray) -> np.ndarray:
        """Return the shape's part of each value's state: a regression on the values' points."""
        places, penalty = centred(points), 0 if self.alpha == "auto" else self.alpha
        return np.asarray(places @ fit_weights(places, centred(self.means), penalty).T)

    def farthest(self, points: np.ndarray) -> np.ndarray:
        """Return the value that lies farthest from each prompt's own."""
        return np.asarray(cdist(points[self.starts], points).argmax(axis=1))

    def towards(self, states: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the edits from each prompt's own row of `states` to its target's."""
        return np.asarray(states[targets] - states[self.starts])

    def whole(self, true: np.ndarray) -> Outcomes:
        """Move all that tells the values apart, to the farthest value."""
        targets = self.farthest(true)[None]
        return self.outcomes(self.towards(self.means, targets), targets)

    def by_order(self, orders: list[np.ndarray]) -> Outcomes:
        """Move each order's part to its farthest values, by as much as the first order's."""
        targets = np.array([self.farthest(points) for points in orders])
        edits = np.array(list(map(self.towards, map(self.part, orders), targets)))
        lengths = np.linalg.norm(edits, axis=(1, 2), keepdims=True).clip(1e-30)
        return self.outcomes(edits * lengths[0] / lengths, targets)

    def outcomes(self, edits: np.ndarray, targets: np.ndarray) -> Outcomes:
        """Return how the answers of the `targets`, ``[k, n]``, fare under k edits."""
        scores = self.replay.log_probabilities(edits, self.layer)
        given, changes = self.replay.predicted(scores), scores - self._clean
        edit, prompt = np.indices(targets.shape)
        is_hit = (given == targets).astype(float)
        return {
            "given": given,
            "accuracy": is_hit,
            "accuracy_change": is_hit - (self.replay.predicted(self._clean) == targets),
            "log_probability": scores[edit, prompt, targets],
            "log_probability_change": changes[edit, prompt, targets],
            "gain": changes[edit, prompt, targets] - changes[edit, prompt, self.starts],
        }

    @cached_property
    def _clean(self) -> np.ndarray:
        assert self.replay.clean.answers is not None
        return np.array(
            [[[*row.values()] for row in self.replay.clean.answers["log_probabilities"]]]
        )

    def path(self, true: np.ndarray) -> tuple[pd.DataFrame, float]:
        """Move by each number of steps. Return the answers, and how much the shape carries."""
        count, rows, gains = len(true), [], {}
        stops = np.unique(np.arange(MOST_STOPS) * count // MOST_STOPS)
        targets = (self.starts + stops[:, None]) % count
        for name, states in {SHAPE: self.part(true), WHOLE: self.means}.items():
            moved = self.outcomes(self.towards(states, targets), targets)
            for stop, steps in zip(stops, (moved["given"] - self.starts) % count, strict=True):
                rows += [(self.layer, name, stop, at, np.mean(steps == at)) for at in stops]
            gains[name] = Estimate.of(moved["accuracy_change"].sum(axis=0))
        carried = gains[SHAPE].mean / gains[WHOLE].mean if gains[WHOLE].low > 0 else np.nan
        columns = ["layer", "path", "stop", "answer", "probability"]
        return pd.DataFrame(rows, columns=columns), carried


def table_rows(layer: int, by_order: Outcomes, whole: Outcomes) -> Iterator[dict[str, Any]]:
    """Summarise a layer's outcomes, with intervals over the prompts. The first order is true."""
    parts = {
        SHAPE: (by_order, slice(1)),
        SHUFFLED: (by_order, slice(1, None)),
        WHOLE: (whole, slice(1)),
    }
    for control, (outcomes, edits) in parts.items():
        by_prompt = {name: each[edits].mean(axis=0) for name, each in outcomes.items()}
        by_prompt["gap"] = by_order["log_probability"][0] - by_prompt["log_probability"]
        row = {"layer": layer, "edit": "steering", "control": control}
        row |= {name: by_prompt[name].mean() for name in ("accuracy", "log_probability")}
        for name in ("gain", "accuracy_change", "log_probability_change", "gap"):
            row |= Estimate.of(by_prompt[name]).columns(name)
        yield row
