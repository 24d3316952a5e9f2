"""Unbiased kernel alignment between activations and shapes, with its permutation test.

Nothing is fitted here. Alignment asks whether the distances that the activations already have
follow the shape's, and so it cannot bend twelve arbitrary vectors into a circle as SMDS can.
"""

from collections.abc import Collection
from itertools import permutations
from math import factorial

import numpy as np
from sklearn.utils import gen_batches

FEWEST_POINTS = 4  # with fewer, removing each point's own offset leaves nothing
MOST_ENUMERATED = 7
# A tile of pairs by orders stays in the processor's cache, and is wide enough for a fast product.
_TILE_PAIRS, _TILE_ORDERS = 2048, 16


class Alignment:
    """The cosine between two sets of inner products, over pairs of different points.

    Both are first U-centred (Székely and Rizzo, 2014): what is left after the best fit of the form
    a_i + a_j. Unrelated matrices then align at 0 on average, whatever their size and rank.

    Parameters
    ----------
    layers : ndarray of shape (layers, n, n)
        Inner products of activations.
    shapes : ndarray of shape (shapes, n, n)
        Inner products of ideal points, or minus half their squared distances.
    weights : ndarray of shape (n,)
        How many rows each point stands for.

    Attributes
    ----------
    observed : ndarray of shape (layers, shapes)
    """

    def __init__(
        self, layers: np.ndarray, shapes: Collection[np.ndarray], weights: np.ndarray
    ) -> None:
        self._weights = weights = weights / weights.sum()
        self._pairs = np.triu_indices(len(weights), 1)
        self._pair_weights = weights[self._pairs[0]] * weights[self._pairs[1]]
        # Takes a matrix's weighted row sums to the a_i of its best additive fit.
        self._to_offsets = np.linalg.inv(np.diag(1 - 2 * weights) + weights)
        self._shapes = np.empty((len(shapes), len(weights), len(weights)))
        for index, shape in enumerate(shapes):
            self._shapes[index] = self._standardise(shape)
        self._layers = np.empty((len(layers), len(self._pair_weights)), dtype=np.float32)
        for index, layer in enumerate(layers):
            self._layers[index] = self._standardise(layer)[self._pairs] * self._pair_weights
        self.observed = self._aligned(np.arange(len(weights))[None])[0]

    def _standardise(self, matrix: np.ndarray) -> np.ndarray:
        """U-centre a matrix and give it unit length, or zero if nothing is left of it."""
        matrix = matrix.astype(np.float64)
        size = np.sqrt(self._weights @ matrix**2 @ self._weights)
        np.fill_diagonal(matrix, 0)
        offsets = self._to_offsets @ (matrix @ self._weights)
        matrix -= offsets[:, None] + offsets
        np.fill_diagonal(matrix, 0)
        length = np.sqrt(self._weights @ matrix**2 @ self._weights / 2)
        return matrix / length if length > 1e-6 * size else np.zeros_like(matrix)

    def _aligned(self, orders: np.ndarray) -> np.ndarray:
        """Return ``[orders, layers, shapes]``, with point i given the label of ``order[i]``."""
        n, lengths = len(self._weights), self._lengths(orders)
        # The shapes lie side by side, so that one look-up fetches a pair's cell from all of them.
        flat = self._shapes.reshape(len(self._shapes), -1).T.astype(np.float32, order="C")
        products = np.zeros((len(self._layers), len(orders), len(self._shapes)))
        step = _TILE_ORDERS * max(1, _TILE_PAIRS // len(self._pair_weights))
        for some in gen_batches(len(orders), step):
            columns = orders[some].T.copy()
            rows = n * columns
            for pairs in gen_batches(len(self._pair_weights), _TILE_PAIRS):
                cells = rows.take(self._pairs[0][pairs], axis=0)
                cells += columns.take(self._pairs[1][pairs], axis=0)
                sums = self._layers[:, pairs] @ flat.take(cells, axis=0).reshape(len(cells), -1)
                products[:, some] += sums.reshape(len(sums), -1, len(self._shapes))
        return np.asarray(products / lengths).swapaxes(0, 1)

    def _lengths(self, orders: np.ndarray) -> np.ndarray:
        """Return the length of each reordered shape once U-centred: unequal weights change it."""
        moved = self._weights[np.argsort(orders, axis=1)]
        lengths = np.empty((len(orders), len(self._shapes)))
        for index, shape in enumerate(self._shapes):
            sums = np.take_along_axis(moved @ shape, orders, axis=1)
            additive = (sums @ self._to_offsets.T * sums) @ self._weights
            lengths[:, index] = np.sum(moved @ shape**2 * moved, axis=1) / 2 - additive
        return np.sqrt(np.where(lengths > 0, lengths, np.inf))

    def p_values(self, n_permutations: int, rng: np.random.Generator) -> np.ndarray:
        """Return how often the best of all layers and shapes, with labels shuffled, does as well.

        Comparing with the best pays for the search (Westfall and Young, 1993). With few points
        every order is tried, and the p-values are exact.
        """
        n = len(self._weights)
        if n <= MOST_ENUMERATED or factorial(min(n, 20)) <= n_permutations:
            orders = np.array(list(permutations(range(n))))
        else:
            orders = np.array([np.arange(n), *(rng.permutation(n) for _ in range(n_permutations))])
        best = self._aligned(orders).max(axis=(1, 2))
        # Mirror images tie with the true order, and must not lose to it by rounding.
        return np.asarray((best >= self.observed[..., None] - 1e-5).mean(axis=-1))

    def standard_error(self, layer: int, shape: int, rival: int) -> float:
        """Return the uncertainty of one shape's lead over another, by a jackknife over points.

        Only what the leading shape leaves unexplained counts as noise.
        """
        leader, other = self._shapes[shape][self._pairs], self._shapes[rival][self._pairs]
        residual = self._layers[layer] - self.observed[layer, shape] * leader * self._pair_weights
        terms = residual * (leader - other)
        n = len(self._weights)
        per_point = sum(np.bincount(ends, terms, minlength=n) for ends in self._pairs)
        jackknife = np.var(per_point) * n * (n - 1) / (n - 3)
        # The jackknife counts each pair's own noise twice, once from either end.
        return float(np.sqrt(max(jackknife - np.sum(terms**2), jackknife / 2)))
