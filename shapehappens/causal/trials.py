"""The edits that `causal_test` makes to a set of prompts at one layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..manifolds.ridge import Alpha
from ..manifolds.subspaces import Subspace, as_long_as
from .damage import RANDOM, SMDS, TOP, ablations, dealt, noises
from .values import Values

NOISE_SIZE = 1.5  # times the typical distance of a state from the mean state
DRAWS = 20
MOST_STOPS = 5
SHAPE, SHUFFLED, WHOLE = "the shape", "shuffled orders", "the whole value"
NOISE, ABLATE, STEER, HELD_OUT = "noise", "ablation", "steering", "steering to held-out values"
ALONG, ACROSS = "along the shape", "straight across"

# The kind of edit, the shape or its control, and what to add to each state.
Trial = tuple[str, str, np.ndarray]


def damage(
    orders: Sequence[Values],
    codes: np.ndarray,
    fitted_on: np.ndarray,
    states: np.ndarray,
    alpha: Alpha,
    rng: np.random.Generator,
) -> Iterator[Trial]:
    """Yield noise and ablation for `states`. The first order is true; `codes` go with the fit."""
    own, *others = (Subspace(fitted_on, order.points[codes], alpha) for order in orders)
    first, second = rng.integers(2**31, size=2)
    noisy = noises(own, fitted_on, NOISE_SIZE, len(states), DRAWS, first)
    steps = rng.normal(size=(len(states), len(own.weights)))
    for edit, kinds, shuffled in (
        (NOISE, noisy, [o.move(steps) for o in others]),
        (
            ABLATE,
            ablations(own, fitted_on, states, DRAWS, second),
            [o.ablation(states) for o in others],
        ),
    ):
        yield edit, SHAPE, kinds[SMDS]
        yield from ((edit, control, kinds[control]) for control in (RANDOM, TOP))
        if others:
            yield edit, SHUFFLED, as_long_as(dealt(shuffled), kinds[SMDS])


@dataclass(frozen=True)
class Moves:
    """Take each prompt's own value out of its state, and put a target value in.

    Attributes
    ----------
    means : ndarray of shape (values, d)
        The mean state of each value.
    starts, targets : ndarray of shape (n,)
    """

    means: np.ndarray
    starts: np.ndarray
    targets: np.ndarray

    def whole(self) -> np.ndarray:
        """Put in the target's own mean state: the most that any shape could give."""
        return np.asarray(self.means[self.targets] - self.means[self.starts])

    def by_shape(self, orders: Sequence[Values], held_out: bool) -> np.ndarray:
        """Put in the state that the shape predicts for the target. Prompts share out `orders`."""
        weights = [
            orders[row % len(orders)].mixture(target, held_out)
            for row, target in enumerate(self.targets)
        ]
        return np.asarray(np.stack(weights) @ self.means - self.means[self.starts])

    def steering(self, orders: Sequence[Values]) -> Iterator[Trial]:
        """Yield steering by the true order, which is the first, beside its controls."""
        for edit in (STEER, HELD_OUT):
            yield edit, SHAPE, self.by_shape(orders[:1], edit == HELD_OUT)
            if orders[1:]:
                yield edit, SHUFFLED, self.by_shape(orders[1:], edit == HELD_OUT)
        yield STEER, WHOLE, self.whole()


def other_values(values: Values, starts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each prompt a value with another answer than its own, and use each about as often."""
    cycle, count = rng.permutation(len(values.counts)), len(values.counts)
    turns = (np.roll(cycle, -(row % count)) for row in range(len(starts)))
    return np.array([t[~values.alike(own)[t]][0] for t, own in zip(turns, starts, strict=True)])


def stops_from(starts: np.ndarray, count: int) -> np.ndarray:
    """Return ``[n, stops]``: the values on the way from each start to one a third of all away."""
    span = max(2, round(count / 3))
    steps = np.linspace(0, span, min(span + 1, MOST_STOPS)).round().astype(int)
    return np.asarray(starts[:, None] + np.where(starts + span < count, 1, -1)[:, None] * steps)


def paths(values: Values, means: np.ndarray, stops: np.ndarray) -> dict[str, np.ndarray]:
    """Return edits ``[stops, n, d]`` for two ways from the first stop's mean state to the last's.

    The shape is fitted without the values in between, so only their order can lead it to them.
    """
    numbers, along, across = np.arange(len(means)), [], []
    for way in stops:
        between = (way.min() < numbers) & (numbers < way.max())
        share = ((way - way[0]) / (way[-1] - way[0]))[:, None]
        fitted = values.mixtures(between)[way] @ means
        bulge = fitted - fitted[0] - share * (fitted[-1] - fitted[0])
        across.append(share * (means[way[-1]] - means[way[0]]))
        along.append(across[-1] + bulge)
    return {ALONG: np.stack(along, axis=1), ACROSS: np.stack(across, axis=1)}
