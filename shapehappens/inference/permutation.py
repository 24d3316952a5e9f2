"""Unbiased kernel alignment between activations and shapes, and its permutation test.

Nothing is fitted here. Alignment asks whether the distances that the activations already have
follow the shape's, and so it cannot bend twelve arbitrary vectors into a circle as SMDS can.
"""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import permutations, product
from math import factorial, prod

import numpy as np
from scipy import stats
from scipy.linalg.blas import strmm
from sklearn.utils import gen_batches

from ..design.limits import FEWEST_VALUES, LEVEL, USUAL_LEVEL
from ..design.nuisance import renumbered
from .kernels import factor

N_PERMUTATIONS = 999
TIE = 1e-5  # in alignment: mirror images of the true order must not lose to it by rounding
_LOW_RANK, _POINTS_AT_ONCE, _PAIRS_AT_ONCE = 4, 32768, 8192  # for speed: these change no result


def shuffles(
    words: np.ndarray, blocks: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the true order and shuffled ones, in which point i has the label of ``order[i]``.

    A shuffle sorts the points of each block by a new alphabet for each column of `words`
    ``[n, columns]``. Where every point is a word of its own, that is a plain shuffle. With few
    words every alphabet is tried, and p-values are exact.
    """
    sizes = words.max(axis=0) + 1
    if sizes.max() <= FEWEST_VALUES and prod(map(factorial, sizes)) <= factorial(FEWEST_VALUES):
        every = list(product(*(permutations(range(size)) for size in sizes)))
        alphabets = [np.array(each)[1:] for each in zip(*every, strict=True)]
    else:
        alphabets = [rng.permuted(np.tile(np.arange(size), (count, 1)), axis=1) for size in sizes]
    # There are few enough points for 16 bits, which sort fastest.
    keys = [each.astype(np.int16)[:, word] for each, word in zip(alphabets, words.T, strict=True)]
    keys.insert(0, np.broadcast_to(renumbered(blocks).astype(np.int16), keys[0].shape))
    orders = np.tile(np.arange(len(words)), (1 + len(keys[0]), 1))
    np.put_along_axis(orders[1:], np.lexsort(keys[::-1]), np.argsort(blocks, stable=True), axis=1)
    return orders


def share_as_high(scores: np.ndarray) -> np.ndarray:
    """Return p-values for scores ``[orders, ...]``, of which the true order's come first.

    Each is compared with every order's best, which pays for the search (Westfall and Young, 1993).
    """
    best = scores.reshape(len(scores), -1).max(axis=1)
    return np.asarray((best >= scores[0][..., None] - TIE).mean(axis=-1))


def standard_scores(scores: np.ndarray, axis: int) -> np.ndarray:
    """Put each layer's chance on one scale, so that the one with the most drowns no other."""
    spread = scores.std(axis, keepdims=True).clip(TIE)
    return np.asarray((scores - scores.mean(axis, keepdims=True)) / spread)


@lru_cache(1)
def _to_offsets(weights: tuple[float, ...]) -> np.ndarray:
    """Return what takes a matrix's weighted row sums to the a_i of its best additive fit."""
    return np.asarray(np.linalg.inv(np.diag(1 - 2 * np.array(weights)) + weights).T)


def u_centred(matrices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return what the best fit of the form a_i + a_j leaves off the diagonal. Weights sum to 1."""
    left, each = matrices.astype(float), np.arange(len(weights))
    left[..., each, each] = 0
    offsets = left @ weights @ _to_offsets(tuple(weights))
    left -= offsets[..., None]
    left -= offsets[..., None, :]
    left[..., each, each] = 0
    return left


class Test:
    """Arrays ``[layers, shapes]``, which are NaN if there were too few points to test."""

    def __init__(self, alignment: np.ndarray, p: np.ndarray | Callable[[], np.ndarray]) -> None:
        self.alignment, self._p = alignment, p

    @property
    def p(self) -> np.ndarray:
        """Counted when first read: a verdict on an order does not wait for the rows' shuffles."""
        self._p = p = self._p() if callable(self._p) else self._p
        return p

    @property
    def best_p(self) -> float:
        """The p-value of the whole search."""
        return float(np.fmin.reduce(self.p, axis=None, initial=np.nan))

    @property
    def passes(self) -> bool:
        """Whether anything beats chance."""
        return self.best_p <= LEVEL

    @property
    def layers(self) -> list[int]:
        """The layers that pass, the best aligned first."""
        passing = np.flatnonzero((self.p <= LEVEL).any(axis=1))
        return sorted(map(int, passing), key=lambda layer: -self.alignment[layer].max())

    @property
    def peak(self) -> tuple[int, int]:
        """The layer and the shape that align best."""
        flat = np.nan_to_num(self.alignment, nan=-np.inf).argmax()
        return divmod(int(flat), int(self.alignment.shape[1]))


class Alignment:
    """The cosine between two sets of inner products, over pairs of different points.

    Both are first U-centred (Székely and Rizzo, 2014): what is left after the best fit of the form
    a_i + a_j. Unrelated matrices then align at 0 on average, whatever their size and rank.

    Parameters
    ----------
    layers : iterable of ndarray of shape (n, n)
        Inner products of activations.
    shapes : collection of ndarray of shape (n, n)
        Inner products of ideal points, or minus half their squared distances.
    weights : ndarray of shape (n,)
        How many rows each point stands for.

    Attributes
    ----------
    observed : ndarray of shape (layers, shapes)
    """

    def __init__(
        self, layers: Iterable[np.ndarray], shapes: Collection[np.ndarray], weights: np.ndarray
    ) -> None:
        self._weights = weights = weights / weights.sum()
        self._pair_weights = np.outer(weights, weights)
        self._layers = [
            (self._standardise(layer)[0] * self._pair_weights).astype(np.float32)
            for layer in layers
        ]
        # The layers are U-centred, so their products with a shape ignore its offsets. The shape
        # can then stay as it came: a few coordinates, or a few pairs that are not zero.
        self._shapes, self._coordinates, self._listed = [], {}, {}
        for index, shape in enumerate(shapes):
            standard, scale = self._standardise(shape)
            self._shapes.append(standard.astype(np.float32))
            points = factor(shape, 1e-10)[:, :_LOW_RANK]
            if np.abs(points @ points.T - shape).max() <= 1e-8 * np.abs(shape).max():
                points = (points - weights @ points) * np.sqrt(scale)
                self._coordinates[index] = points.astype(np.float32)
            else:
                self._listed[index] = np.triu(shape * scale, 1).astype(np.float32)
        self.observed = self.under(np.arange(len(weights))[None])[0]

    def _standardise(self, matrix: np.ndarray) -> tuple[np.ndarray, float]:
        """U-centre a matrix and scale it to unit length, or to zero if nothing is left of it."""
        size = self._length(matrix) * np.sqrt(2)
        matrix = u_centred(matrix, self._weights)
        length = self._length(matrix)
        scale = 1 / length if length > 1e-6 * size else 0.0
        matrix *= scale
        return matrix, scale

    def _length(self, matrix: np.ndarray) -> float:
        return float(np.sqrt(self._weights @ np.square(matrix, dtype=float) @ self._weights / 2))

    def under(self, orders: np.ndarray) -> np.ndarray:
        """Return ``[orders, layers, shapes]``, with point i given the label of ``order[i]``."""
        products = np.zeros((len(orders), len(self._layers), len(self._shapes)))
        if self._coordinates:
            products[..., list(self._coordinates)] = self._by_coordinates(orders)
        if self._listed:
            products[..., list(self._listed)] = self._by_pairs(orders)
        return np.asarray(products / self._lengths(orders)[:, None])

    def _by_coordinates(self, orders: np.ndarray) -> np.ndarray:
        """Sum over pairs as a quadratic form in each coordinate, by one triangle of the layer."""
        axes = np.hstack(shapes := list(self._coordinates.values())).T
        sums = np.empty((len(orders), len(self._layers), len(axes)))
        for some in gen_batches(len(orders), _POINTS_AT_ONCE // axes.shape[1]):
            moved = axes.take(orders[some], axis=1).reshape(-1, axes.shape[1])
            for index, layer in enumerate(self._layers):
                forms = np.vecdot(strmm(1.0, layer.T, moved.T).T, moved)
                sums[some, index] = forms.reshape(len(axes), -1).T
        starts = np.cumsum([0, *(points.shape[1] for points in shapes[:-1])])
        return np.add.reduceat(sums, starts, axis=2)

    def _by_pairs(self, orders: np.ndarray) -> np.ndarray:
        """Sum over the pairs at which some shape is not zero: for clusters, those of one class."""
        n, shapes = len(self._weights), np.stack(list(self._listed.values()))
        first, second = np.nonzero(shapes.any(axis=0))
        values, holders = shapes[:, first, second], np.argsort(orders, axis=1)
        # The layers lie side by side, so that one look-up fetches a pair's cell from all of them.
        flat = np.empty((n * n, len(self._layers)), np.float32)
        for row in range(n):  # a row at a time stays in the cache
            flat[row * n : (row + 1) * n] = np.array([layer[row] for layer in self._layers]).T
        sums = np.zeros((len(orders), len(shapes), len(self._layers)))
        for some in gen_batches(len(orders), max(1, _PAIRS_AT_ONCE // (len(first) or 1))):
            for start in range(0, len(first), _PAIRS_AT_ONCE):
                pairs, holder = slice(start, start + _PAIRS_AT_ONCE), holders[some]
                cells = n * holder.take(first[pairs], axis=1) + holder.take(second[pairs], axis=1)
                sums[some] += values[:, pairs] @ flat.take(cells, axis=0)
        return sums.swapaxes(1, 2)

    def _lengths(self, orders: np.ndarray) -> np.ndarray:
        """Return the length of each reordered shape once U-centred: unequal weights change it."""
        lengths = np.ones((len(orders), len(self._shapes)))
        if np.ptp(self._weights) == 0:
            return lengths
        moved = self._weights.astype(np.float32)[np.argsort(orders, axis=1)]
        to_offsets = _to_offsets(tuple(self._weights)).astype(np.float32)
        for index, shape in enumerate(self._shapes):
            sums = np.take_along_axis(moved @ shape, orders, axis=1)
            additive = (sums @ to_offsets * sums) @ self._weights
            lengths[:, index] = np.vecdot(moved @ shape**2, moved) / 2 - additive
        return np.sqrt(np.where(lengths > 0, lengths, np.inf))

    def p_values(self, orders: np.ndarray, widen: float = 1.0) -> np.ndarray:
        """Count how often the best of all layers and shapes, over the `orders`, does as well.

        `widen` is how many times wider chance really is than the shuffles make it.
        """
        scores = self.under(orders)
        scores[1:] = np.maximum(scores[1:], widen * scores[1:])
        return share_as_high(scores)

    def leads(self, layer: int, shape: int, rival: int) -> bool:
        """Say whether a shape at a layer beats a rival at its best layer, in a one-sided test."""
        lead = self.observed[layer, shape] - self.observed[:, rival].max()
        return self._is_clear(lead, self.standard_error(layer, shape, rival), USUAL_LEVEL)

    def rules_out(self, layer: int, shape: int, rival: int) -> bool:
        """Say whether a shape does better than it could if the rival were the truth."""
        alike = np.vdot(self._shapes[shape], self._shapes[rival] * self._pair_weights) / 2
        surplus = self.observed[layer, shape] - alike * self.observed[layer, rival]
        return self._is_clear(surplus, self.standard_error(layer, shape, rival), LEVEL)

    def _is_clear(self, lead: float, error: float, level: float) -> bool:
        return bool(lead > stats.t.isf(level, len(self._weights) - 1) * error + 1e-6)

    def standard_error(self, layer: int, shape: int, rival: int) -> float:
        """Return the uncertainty of one shape's lead over another, by a jackknife over points.

        Only what the leading shape leaves unexplained counts as noise.
        """
        leader, other, n = self._shapes[shape], self._shapes[rival], len(self._weights)
        residual = self._layers[layer] - self.observed[layer, shape] * leader * self._pair_weights
        terms = residual * (leader - other)
        return float(np.sqrt(np.var(terms.sum(axis=1)) * n * (n - 1) / (n - 3)))

    def without_each(self, shape: int) -> np.ndarray:
        """Return a shape's alignment at its best layer, with each point left out in turn."""
        weighted = self._layers[self.observed[:, shape].argmax()].astype(float)
        ideal = self._shapes[shape].astype(float)
        terms = (weighted * ideal, weighted**2 / self._pair_weights, ideal**2 * self._pair_weights)
        product, first, second = (each.sum() / 2 - each.sum(axis=1) for each in terms)
        return np.asarray(product / np.sqrt(np.maximum(first * second, 1e-12)))

    def against(self, other: "Alignment", shape: int) -> tuple[float, float, float]:
        """Return a shape's best alignment here and in another model, and the lead's error."""
        differences = self.without_each(shape) - other.without_each(shape)
        error = np.sqrt((len(differences) - 1) * np.var(differences))
        ours, theirs = (float(each.observed[:, shape].max()) for each in (self, other))
        return ours, theirs, float(max(error, 1e-4))
