"""Find periods that nobody named, as peaks that stand out from the spectrum on both sides.

Smooth curves and random walks have most of their power at low frequencies, so a flat background
would find periods in them. Each frequency is compared with its own neighbours instead.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, optimize, stats

from ..design.limits import LEVEL
from ..design.nuisance import basis
from .gram import Gram

FEWEST_SEARCHED = 16  # values: fewer leave a peak no neighbours to stand out from
FEWEST_TURNS = 3.5  # a slower peak has too few neighbours below it
OVERSAMPLING = 4  # so that a peak between two whole turns loses under 5% of its power
NEIGHBOURS = 12  # on each side: few enough for a random walk's power to be level among them
FEWEST_NEIGHBOURS = 6  # with fewer, their spread cannot be estimated
LEAST_NEW = 0.1  # of a neighbour's length, once the nearer ones are taken out of it
MOST_PEAKS = 12  # tested in each layer, for speed
TREND_DEGREE = 3  # takes out the ends of a trend, which would leak into every frequency
LEAST_SHARE = 1e-3  # of the variance between values: less is rounding in data with no noise


class Period(NamedTuple):
    """A period in the labels' unit, the layer where it stands out most, and its p-value."""

    length: float
    layer: int
    p: float


class Periodogram:
    """The power of each frequency in the mean vectors of one column's values.

    Frequencies are counted in turns over the range of the labels.
    """

    def __init__(self, gram: Gram) -> None:
        values, self._root = gram.labels.values, np.sqrt(gram.counts)[:, None]
        self.step = step = float(np.quantile(np.diff(np.unique(values)), 0.5, method="lower"))
        self.span, self.is_searchable = float(np.ptp(values) + step), len(values) >= FEWEST_SEARCHED
        self._places = (values - values.min()) / self.span
        # Above this, evenly spaced values cannot tell a frequency from a slower one.
        self._is_even = np.allclose(np.diff(values) / step, np.round(np.diff(values) / step))
        self._is_even &= self.span / step <= 2 * len(values)
        self.fastest = (self.span / step if self._is_even else len(values)) / 2
        kept = self._root * gram.noise * self._root.T
        self._nuisance = linalg.eigh(kept, subset_by_value=(-1, 0.5))[1]
        self._means = [gram.points(layer).astype(np.float32) for layer in range(len(gram.inner))]

    def _waves(self, turns: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return ``[turns, 2, values]``: orthonormal pairs, less what is `known`, or zeros."""
        angles = 2 * np.pi * turns[:, None] * self._places
        pairs = np.stack([np.cos(angles), np.sin(angles)], axis=1) * self._root.T
        flat = pairs.reshape(-1, len(self._places))
        flat -= flat @ known @ known.T
        sizes, axes = np.linalg.eigh(pairs @ pairs.mT)
        sizes = np.where(sizes > 1e-6 * np.sum(self._root**2), sizes, np.inf)
        return np.asarray(axes.mT @ pairs / np.sqrt(sizes)[..., None])

    def _known(self, turns: Sequence[float], degree: int = TREND_DEGREE) -> np.ndarray:
        trend = np.polynomial.legendre.legvander(2 * self._places - 1, degree) * self._root
        known = basis(np.hstack([self._nuisance, trend]))
        waves = self._waves(np.array(turns, float), known).reshape(-1, len(known))
        return basis(np.hstack([known, waves.T]))

    def _amplitudes(self, waves: np.ndarray, layer: int) -> np.ndarray:
        return np.asarray(waves.reshape(-1, waves.shape[2]).astype(np.float32) @ self._means[layer])

    def _power(self, waves: np.ndarray, layer: int) -> np.ndarray:
        """Return each frequency's power per dimension: at the fastest, the sine vanishes."""
        amplitudes = self._amplitudes(waves, layer).reshape(len(waves), -1)
        return np.asarray(np.vecdot(amplitudes, amplitudes) / np.sum(waves**2, (1, 2)).clip(1))

    def _strongest(self, layer: int, low: float, high: float, known: np.ndarray) -> float:
        """Return the number of turns with the most power, between two limits."""
        grid = np.linspace(low, high, 2 + int(2 * OVERSAMPLING * (high - low)))
        start, step = grid[self._power(self._waves(grid, known), layer).argmax()], grid[1] - low
        found = optimize.minimize_scalar(
            lambda turns: -float(self._power(self._waves(np.array([turns]), known), layer)[0]),
            bounds=(max(low, start - step), min(high, start + step)),
            options={"xatol": 1e-4},
        )
        return float(found.x)

    def slow(self, degree: int) -> float:
        """Return the first layer's best period of those too long for `periods`, beside a trend."""
        most = min(FEWEST_TURNS + 0.5, self.fastest)
        return self.span / self._strongest(0, 0.5, most, self._known([], degree))

    @cached_property
    def contrast(self) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Return turns, and by layer their power over the median on its stronger side."""
        turns = np.arange(self.fastest, 0.99, -1 / OVERSAMPLING)[::-1]
        waves, reach = self._waves(turns, self._known([])), NEIGHBOURS * OVERSAMPLING
        searched, ratios = turns >= FEWEST_TURNS, {}
        for layer in range(len(self._means)):
            power = self._power(waves, layer)
            padded = np.pad(power, reach, constant_values=np.nan)
            around = sliding_window_view(padded, 2 * reach + 1)[searched, ::OVERSAMPLING]
            sides = [_median(around[:, :NEIGHBOURS]), _median(around[:, -NEIGHBOURS:])]
            ratios[layer] = power[searched] / np.maximum(np.fmax(*sides), 1e-30)
        return turns[searched], ratios

    def periods(self) -> list[Period]:
        """Return the significant periods. Each p-value pays for all frequencies and layers."""
        if not self.is_searchable:
            return []
        grid, ratios = self.contrast
        peaks = []
        for layer, ratio in ratios.items():
            padded = np.pad(ratio, 1)
            tops = np.flatnonzero((ratio > 1) & (ratio >= padded[:-2]) & (ratio >= padded[2:]))
            peaks += sorted(((ratio[at], grid[at], layer) for at in tops), reverse=True)[
                :MOST_PEAKS
            ]
        trials = 2 * len(grid) / OVERSAMPLING * len(ratios)
        found: dict[float, tuple[int, float]] = {}
        known = self._known([])
        for _, turns, layer in sorted(peaks, reverse=True):
            if all(abs(turns - other) >= 1 for other in found):
                p = trials * self._p_value(turns, layer, known)
                if p <= LEVEL:
                    found[self._refined(turns, layer, known)] = layer, p
                    known = self._known(list(found))
        periods = []
        for turns, (layer, p) in found.items():
            others = self._known([other for other in found if other != turns])
            periods.append(Period(self.span / self._refined(turns, layer, others), layer, p))
        return periods

    def _refined(self, turns: float, layer: int, known: np.ndarray) -> float:
        if self._is_even and turns > self.fastest - 0.5:
            return float(self.fastest)  # values that alternate
        return self._strongest(layer, turns - 0.3, turns + 0.3, known)

    def _p_value(self, turns: float, layer: int, known: np.ndarray) -> float:
        """Return the chance that one frequency stands this far above its neighbours."""
        wave = self._waves(np.array([turns]), known)
        power, rank = self._power(wave, layer)[0], round(np.sum(wave**2))
        if power * rank <= LEAST_SHARE * np.vdot(self._means[layer], self._means[layer]):
            return 1.0
        steps = np.delete(np.arange(-NEIGHBOURS, NEIGHBOURS + 1), NEIGHBOURS)
        steps = steps[(turns + steps >= 1) & (turns + steps <= self.fastest - 0.5)]
        # Neighbours are made independent, the nearest first: uneven labels make them overlap.
        steps = steps[np.argsort(np.abs(steps), stable=True)]
        waves = self._waves(turns + steps, np.hstack([known, wave[0].T]))
        apart, overlap = np.linalg.qr(waves.reshape(-1, len(known)).T)
        is_new = np.abs(overlap.diagonal()) > LEAST_NEW
        sides = np.repeat(np.sign(steps), 2)[: len(is_new)][is_new]
        vectors = self._amplitudes(apart.T[is_new][:, None], layer).astype(float)
        if len(vectors) < FEWEST_NEIGHBOURS:
            return 1.0
        return max(_tail(power, rank, vectors, sides == side) for side in set(sides))


def _median(windows: np.ndarray) -> np.ndarray:
    """Return the median of each row's numbers, or NaN if it has none."""
    ordered, counts = np.sort(windows, axis=1), np.sum(~np.isnan(windows), axis=1)
    return np.asarray(ordered[np.arange(len(ordered)), counts // 2])


def _tail(power: float, rank: int, vectors: np.ndarray, side: np.ndarray) -> float:
    """Return the chance of so much power, if it is drawn as the neighbours on one side are.

    Power is a weighted sum of squares. The angles between the neighbours' vectors give its
    spread and its skew, and so the degrees of freedom of a chi-squared that has them.
    """
    lengths, n, m = np.maximum(np.vecdot(vectors, vectors), 1e-30), len(vectors), int(side.sum())
    directions = vectors / np.sqrt(lengths)[:, None]
    products = directions @ directions.T * (1 - np.eye(n))
    second = np.sum(products**2) / (n * (n - 1))
    third = np.sum(products @ products * products) / (n * (n - 1) * (n - 2))
    # The estimate is itself uncertain, and false peaks come when it is too low.
    spread = max(1, 1 / max(second * (1 + 3 / np.sqrt(n)), 1e-6))
    skew = np.clip(second**3 / max(third, 1e-30) ** 2, 1, spread)
    ratio = power / np.median(lengths[side]) * stats.chi2.median(spread) / spread
    worth = max(1, 2 * m / np.pi)  # a median is worth fewer draws than a mean
    # One strong direction among many weak ones gives a longer tail than F has.
    z = (ratio - 1) / np.sqrt(2 / spread * (1 / rank + 1 / worth))
    skewed = stats.chi2.sf(rank * skew + z * np.sqrt(2 * rank * skew), rank * skew)
    return float(max(stats.f.sf(ratio, rank * spread, worth * spread), skewed))
