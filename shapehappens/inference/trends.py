"""The simplest account of an ordered label's slow part: a line, a circle, both, or a curve."""

from typing import NamedTuple

import numpy as np

from ..design.limits import FEWEST_VALUES
from ..design.nuisance import basis
from ..labels.columns import Labels
from ..manifolds.shapes import Circular, Linear, Shape
from .curves import CLEARLY, Predictor, best_of
from .gap import CLOSED, estimate_gap
from .gram import Gram
from .kernels import unit_spread, wave
from .model_selection import suitable_shapes
from .order import for_order, order_tests
from .periods import FEWEST_TURNS, Periodogram
from .permutation import N_PERMUTATIONS, Test

COMPLETE = 0.995  # of what the best curve predicts: a simple account that has this much stands
CLOSE = 0.9  # nor does one stand on less, however noisy the data
ROUND = 0.4  # the least ratio of a circle's variances along its two axes


class Smooth(NamedTuple):
    """A smooth part. A curve has the columns ``[values, k]`` that span it, at some `values`."""

    shape: str
    period: float = np.nan
    values: np.ndarray | None = None
    traced: np.ndarray | None = None

    def columns(self, values: np.ndarray) -> np.ndarray:
        """Return columns that span this part at any labels."""
        if self.traced is not None and self.values is not None:
            return np.column_stack([np.interp(values, self.values, axis) for axis in self.traced.T])
        return (
            wave(values, self.period) if self.shape == "circular" else unit_spread(values[:, None])
        )


def cycle_of(labels: Labels) -> float:
    """Return the labels' own period, or else that of one turn over their range."""
    return float(Circular().scaled(labels).period or 0)


def trend_of(gram: Gram, cycle: float, rng: np.random.Generator) -> tuple[list[Smooth], Test]:
    """Return the slow parts, and the test of order behind them. `cycle` is the labels' own."""
    shapes = [shape for shape in suitable_shapes(gram.labels) if shape.ordered and not shape.closed]
    shapes.append(Circular(cycle))
    turns = np.arange(1.5, min(FEWEST_TURNS, len(gram) / FEWEST_VALUES + 0.1), 0.5)
    slow = [Circular(np.ptp(gram.labels.values) / each) for each in turns]
    _, test = order_tests(for_order(gram), [*shapes, *slow], N_PERMUTATIONS, rng)
    if not test.passes:
        return [], test
    layer = test.layers[0]
    leader = test.alignment[layer].argmax()
    return _simplest(gram.at(layer), cycle, [*shapes, *[Linear()] * len(slow)][leader]), test


def _simplest(gram: Gram, cycle: float, leader: Shape) -> list[Smooth]:
    """Choose the first account that predicts all that a flexible curve does.

    Whether one turn closes is for the gap to say, as in `discover`. One turn beside a line is
    nearly any gentle bend. So a helix must clearly beat its own circle and a half circle, and be
    round, and at right angles to its line.
    """
    values, spectrum, predictor = gram.labels.values, Periodogram(gram), Predictor(gram, 0)
    is_closed = estimate_gap(gram, 0, leader).high <= CLOSED
    shorter = _plainest(
        gram, spectrum, min(spectrum.slow(degree=0), cycle), cycle, cycle - spectrum.step
    )
    line, loop = Smooth("linear"), Smooth("circular", cycle)
    accounts = [[line]]
    if (
        shorter < cycle - spectrum.step / 2
        and estimate_gap(gram, 0, Circular(shorter)).high <= CLOSED
    ):
        accounts.append([Smooth("circular", shorter)])
    accounts += [[loop]] * is_closed
    helices = (each for each in (cycle, spectrum.slow(degree=1)) if spectrum.span >= CLOSE * each)
    accounts += [[line, Smooth("circular", period)] for period in helices]
    fits = [predictor.by(np.hstack([part.columns(values) for part in each])) for each in accounts]
    curve = predictor.open_curve()
    best = best_of([curve, *fits])
    for account, fit in zip(accounts, fits, strict=True):
        if not fit.explained >= CLOSE * best.explained > 0 or predictor.beats(best, fit, COMPLETE):
            continue
        if len(account) == 2:
            rivals = map(predictor.by, (fit.features[:, 1:], wave(values, 2 * spectrum.span)))
            if any(predictor.lead(fit, rival) < CLEARLY for rival in rivals):
                continue
        if account[-1] is line or _is_round(predictor.directions(fit.features)):
            return account
    if is_closed:
        return [loop]
    if not predictor.beats(best, fits[0], COMPLETE) and best_of(fits) is fits[0]:
        return [line]
    traced = predictor.traced(curve, max(1, round(curve.shrinkage.sum())))
    return [Smooth("curve", values=values, traced=traced)]


def _plainest(gram: Gram, spectrum: Periodogram, estimate: float, *plainer: float) -> float:
    """Prefer some periods, and then a whole number of steps, unless the data rule them out."""
    periods = [*plainer, max(2, round(estimate / spectrum.step)) * spectrum.step, estimate]
    engine = gram.align([wave(gram.labels.values, period) for period in periods])
    best = int(engine.observed.argmax())
    return next(each for at, each in enumerate(periods) if not engine.rules_out(0, best, at))


def _is_round(directions: np.ndarray) -> bool:
    """Judge a circle from the last two of its directions ``[2 or 3, d]``, after any line's."""
    plane = directions[-2:]
    short, long = np.linalg.eigvalsh(plane @ plane.T)
    leaning = np.sum((directions[:-2] @ basis(plane.T, 0)) ** 2)
    return bool(short > ROUND * long and leaning <= ROUND / 2 * np.sum(directions[:-2] ** 2))


def period_of(gram: Gram, cycle: float) -> float:
    """Return the period of the one loop that the values go round, if that is not `cycle`."""
    if len(gram) <= FEWEST_VALUES or not gram.is_free:
        return cycle
    spectrum = Periodogram(gram)
    if periods := spectrum.periods():
        length, layer, _ = max(periods)
        predictor = Predictor(gram, layer)
        loop = predictor.flexible(wave(gram.labels.values, length))
        if not predictor.beats(predictor.open_curve([each.length for each in periods]), loop):
            return _plainest(gram.at(layer), spectrum, length)
    parts = trend_of(gram, cycle, np.random.default_rng(0))[0]
    return parts[0].period if [part.shape for part in parts] == ["circular"] else cycle
