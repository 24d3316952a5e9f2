"""The search for the order that suits some inner products, and the test that pays for it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.linalg import helmert
from scipy.spatial.distance import squareform
from sklearn.utils import gen_batches

from ..design.limits import LEVEL, ROUNDING
from .permutation import share_as_high, standard_scores, u_centred

KINDS = ("ring", "path")
WIDTHS = np.array([0.1, 0.16, 0.25, 0.4, 1.5])  # as a share of the whole length
MOST_MISFIT = 2 / 3  # of a rival's: real words form loose groups, which an order can mimic
_CELLS_AT_ONCE = 2**18  # for speed: this changes no result


class Candidate(NamedTuple):
    """The best order of one matrix, whether or not it is a finding.

    Attributes
    ----------
    kind : {"ring", "path"}
    order : ndarray of shape (n,)
    alignment, tree, tokens : float
        How well the order fits, and its two rivals: nested clusters, and shared tokens.
    z : float
        By how many standard deviations the order beats those of clouds.
    p_cloud : float
        How often the best cloud of the whole search does as well.
    """

    kind: str
    order: np.ndarray
    alignment: float
    tree: float
    z: float
    p_cloud: float
    tokens: float = 0.0

    def beats(self, rival: float) -> bool:
        """Say whether the order leaves clearly less unexplained than a rival of some alignment."""
        return 1 - self.alignment**2 < MOST_MISFIT * (1 - rival**2)

    @property
    def p(self) -> float:
        """The p-value of the order, which is 1 if a rival fits about as well."""
        return self.p_cloud if self.beats(max(self.tree, self.tokens)) else 1.0

    @property
    def passes(self) -> bool:
        """Whether the order is a finding."""
        return self.p <= LEVEL


def standardised(matrices: np.ndarray) -> np.ndarray:
    """U-centre matrices ``[..., n, n]``, and scale them to unit length. Rounding alone gives 0."""
    n = matrices.shape[-1]
    left = u_centred(matrices, np.full(n, 1 / n))
    length, size = (np.linalg.norm(each, axis=(-2, -1), keepdims=True) for each in (left, matrices))
    return np.asarray(left / np.where(length > ROUNDING * size, length, np.inf))


@lru_cache(128)
def _ideals(kind: str, n: int) -> np.ndarray:
    """Return ``[widths, n, n]`` for evenly spaced places: likeness is a Gaussian of distance."""
    apart = np.subtract.outer(np.arange(n), np.arange(n)) / n
    distances = np.sin(np.pi * apart) / np.pi if kind == "ring" else apart
    return standardised(np.exp(-((distances / WIDTHS[:, None, None]) ** 2) / 2)).astype(np.float32)


def _reordered(matrices: np.ndarray, orders: np.ndarray) -> np.ndarray:
    count, n = orders.shape
    rows = n * (orders + n * np.arange(count)[:, None])
    return np.asarray(matrices.take(rows[:, :, None] + orders[:, None]))


def _by_width(matrices: np.ndarray, kind: str) -> np.ndarray:
    n = matrices.shape[-1]
    return np.asarray(matrices.reshape(-1, n * n) @ _ideals(kind, n).reshape(-1, n * n).T)


def _climbed(matrices: np.ndarray, orders: np.ndarray, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Swap the two items that gain most, until none do. Return the alignments and the orders."""
    count, n = orders.shape
    ideals, alignments, rising = _ideals(kind, n), np.zeros(count), np.arange(count)
    while len(rising):
        current = _reordered(matrices[rising], orders[rising])
        by_width = _by_width(current, kind)
        alignments[rising], ideal = by_width.max(axis=1), ideals[by_width.argmax(axis=1)]
        moved = current @ ideal  # what each item would add in each place
        moved -= moved.diagonal(axis1=1, axis2=2).copy()[:, :, None]
        gains = (moved + moved.mT + 2 * current * ideal).reshape(-1, n * n)
        is_rising = gains.max(axis=1) > ROUNDING
        rising, (one, other) = rising[is_rising], np.divmod(gains.argmax(axis=1)[is_rising], n)
        orders[rising, one], orders[rising, other] = orders[rising, other], orders[rising, one]
    return alignments, orders


def _best_orders(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return alignments ``[m, kinds]`` and orders ``[m, kinds, n]``, for matrices ``[m, n, n]``.

    A ring starts from the items' angles in the two strongest directions. A path starts from their
    places along the strongest or, if that fits better, from the ring cut at its weakest link.
    """
    standard, n = standard.astype(np.float32), standard.shape[-1]
    axes = np.linalg.eigh(standard)[1]
    as_ring, ring = _climbed(standard, np.arctan2(axes[..., -1], axes[..., -2]).argsort(), "ring")
    links = standard[np.arange(len(ring))[:, None], ring, np.roll(ring, 1, axis=1)]
    cut = np.take_along_axis(ring, (links.argmin(axis=1)[:, None] + np.arange(n)) % n, axis=1)
    line = axes[..., -1].argsort()
    bent, straight = (_by_width(_reordered(standard, each), "path").max(1) for each in (cut, line))
    as_path, path = _climbed(standard, np.where((bent > straight)[:, None], cut, line), "path")
    return np.stack([as_ring, as_path], axis=1), np.stack([ring, path], axis=1)


def _from_lowest(order: np.ndarray, kind: str) -> np.ndarray:
    """Fix where an order starts and which way it runs, which the data cannot say."""
    if kind == "path":
        return order if order[0] < order[-1] else order[::-1]
    order = np.roll(order, -order.argmin())
    return order if order[1] < order[-1] else np.roll(order[::-1], 1)


def _as_tree(standard: np.ndarray) -> float:
    """Return the alignment of nested clusters, as joined by average linkage."""
    heights = cophenet(linkage(squareform(1 - standard, checks=False), "average"))
    return float(np.vdot(standard, standardised(-squareform(heights))))


def _chance(matrices: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the alignments ``[m, count, kinds]`` of clouds, with the same rotations for all."""
    n = matrices.shape[-1]
    contrasts = helmert(n)
    axes, upper = np.linalg.qr(rng.normal(size=(count, n - 1, n - 1)))
    rotations = contrasts.T @ (axes * np.sign(upper.diagonal(axis1=1, axis2=2))[:, None])
    alignments = np.empty((len(matrices), count, len(KINDS)))
    for own, cloud in zip(alignments, contrasts @ matrices @ contrasts.T, strict=True):
        for some in gen_batches(count, _CELLS_AT_ONCE // n**2):
            own[some] = _best_orders(standardised(rotations[some] @ cloud @ rotations[some].mT))[0]
    return alignments


def search_orders(
    sets: Iterable[np.ndarray], count: int, rng: np.random.Generator
) -> list[Candidate]:
    """Find and test the best order of each matrix, for some sets ``[layers, n, n]`` of items.

    A rotation mixes the items, and keeps the strength of each direction. If they are a Gaussian
    cloud, every rotation is as likely as the data. Each gets the same search, and the best over
    all sets, layers and kinds is what an order must beat.
    """
    found: list[tuple[np.ndarray, np.ndarray, float]] = []
    scores = []
    for matrices in sets:
        standard = standardised(matrices)
        alignments, orders = _best_orders(standard)
        found += zip(alignments, orders, map(_as_tree, standard), strict=True)
        both = np.concatenate([alignments[:, None], _chance(matrices, count, rng)], axis=1)
        scores.append(standard_scores(np.arctanh(both.clip(0, 1 - ROUNDING)), axis=1))
    z = np.concatenate(scores)
    p = share_as_high(z.swapaxes(0, 1))
    candidates = []
    for (alignments, orders, tree), own, own_p in zip(found, z[:, 0], p, strict=True):
        at = alignments.argmax()
        order = _from_lowest(orders[at], KINDS[at])
        candidates.append(Candidate(KINDS[at], order, alignments[at], tree, own[at], own_p[at]))
    return candidates
