"""How far the two ends of an ordered label fall short of meeting."""

from typing import NamedTuple

import numpy as np

from ..design.limits import FEWEST_POINTS, USUAL_LEVEL
from ..manifolds.shapes import Shape
from .gram import Gram
from .permutation import u_centred

CLOSED = 0.25  # the widest gap of a loop, as a share of the period: a ring that lacks a quarter
GAPS = np.r_[0:0.2:0.025, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.75, 1, 1.5, 2, 3, 5, 8].round(3)
STRAIGHT = GAPS[-1]  # an arc of 40 degrees, which no test tells from a line
WIDTHS = np.array([0.06, 0.09, 0.13, 0.19, 0.28, 0.45, 1.5])  # in periods
MOST_BINS, N_SHUFFLES = 32, 400  # for speed: enough to resolve the steps of GAPS


class Gap(NamedTuple):
    """A share of the period, with its 95% interval. 0 is a closed loop, and 1 a half circle."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def __str__(self) -> str:
        if self.estimate == STRAIGHT:
            return f"that of a straight line ({self.low:.2f} or more)"
        high = "or more" if self.high == STRAIGHT else f"to {self.high:.2f}"
        return f"{self.estimate:.2f} ({self.low:.2f} {high})"


def places_along(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Return labels on a shape's scale. A cycle is cut where they start, or at a wider hole."""
    if shape.logarithmic:
        return np.asarray(np.log(values))
    if not (period := getattr(shape, "period", None)):
        return values
    turns = ((values - values.min()) / period).round(9) % 1
    distinct = np.unique(turns)
    holes = np.diff(distinct, prepend=distinct[-1] - 1)
    start = distinct[holes.argmax()] if holes.max() > max(CLOSED, holes[0]) else 0
    return np.asarray((turns - start) % 1 * period)


def extent(places: np.ndarray) -> float:
    """Return the period of the loop on which the last place is one usual step from the first."""
    return float(np.ptp(places) + np.median(np.diff(np.unique(places))))


def estimate_gap(gram: Gram, layer: int, shape: Shape) -> Gap:
    """Put the values on rings with a gap between the last and the first, and see which align.

    On each ring, likeness falls off as a Gaussian of the chord. A gap stays in the interval
    unless it loses more against the best ring than it would if it were true: to see how much that
    is, its own ring is laid under the residuals, with the values shuffled.
    """
    gram, places = gram.at(layer).pooled(places_along(gram.labels.values, shape), MOST_BINS)
    if (n := len(gram)) <= FEWEST_POINTS:
        return Gap()
    around = 1 + GAPS[:, None, None, None]
    chords = around / np.pi * np.sin(np.pi * (places[:, None] - places) / extent(places) / around)
    rings = np.exp(-((chords / WIDTHS[:, None, None]) ** 2) / 2).reshape(-1, n, n)
    spread, weights = gram.noise * gram.counts, gram.counts / gram.counts.sum()
    matrices = np.concatenate([[*gram.between()], spread @ rings @ spread.T])
    flat = (u_centred(matrices, weights) * np.sqrt(np.outer(weights, weights))).reshape(-1, n * n)
    flat /= np.linalg.norm(flat, axis=1, keepdims=True).clip(1e-300)
    observed, rings = flat[0], flat[1:]

    def losses(alignments: np.ndarray) -> np.ndarray:
        by_gap = alignments.reshape(*alignments.shape[:-1], len(GAPS), -1).max(axis=-1)
        return np.asarray(by_gap.max(axis=-1, keepdims=True) - by_gap)

    aligned = rings @ observed
    residual = (observed - aligned.max() * rings[aligned.argmax()]).reshape(n, n)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(n), (N_SHUFFLES, 1)), axis=1)
    # Noise that moves a value within the ring's plane must stay in that plane when it is shuffled.
    plane = np.linalg.eigh(rings[aligned.argmax()].reshape(n, n)).eigenvectors[:, -2:]
    outside = np.eye(n) - plane @ plane.T
    rest = outside @ (outside @ residual @ outside)[orders[:, :, None], orders[:, None]] @ outside
    moves = (residual @ plane)[orders] @ plane.T
    noise = (rest + 2 * moves).reshape(N_SHUFFLES, -1) @ rings.T
    each = np.arange(len(GAPS))
    best = aligned.reshape(len(GAPS), -1).argmax(axis=1) + len(WIDTHS) * each
    if_true = aligned[best, None] * (rings[best] @ rings.T)
    as_large = losses(if_true + noise[:, None])[:, each, each] >= losses(aligned)
    kept = GAPS[as_large.mean(axis=0) > USUAL_LEVEL]
    return Gap(*map(float, (GAPS[losses(aligned).argmin()], kept.min(), kept.max())))
